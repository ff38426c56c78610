//! Which cells are on screen, and how large.
//!
//! A character is twice as tall as it is wide. At zoom 0 it shows two cells, one above the other. Below 0 a cell is a
//! block of characters. From 1 a character is 2x4 Braille dots, and each further step doubles the cells to a dot.

use ratatui::layout::{Position, Rect as Area};

use crate::geometry::{Cell, Rect, Size};
use crate::picture::shrink_to_fit;

pub const TWO_COLUMNS: i32 = -1;
const ZOOMS: std::ops::RangeInclusive<i32> = -3..=28;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Viewport {
    pub area: Area,
    centre: Cell,
    zoom: i32,
}

impl Viewport {
    pub fn zoom(&self) -> i32 {
        self.zoom
    }

    pub fn centre(&self) -> Cell {
        self.centre
    }

    /// Each pixel is `2^shrink` cells wide.
    pub fn shrink(&self) -> u32 {
        (self.zoom - 1).max(0) as u32
    }

    /// Whether the pointer can pick out single cells.
    pub fn is_paintable(&self) -> bool {
        self.zoom <= 0
    }

    /// The pixel at the top left of a character, both counted from the area's corner.
    pub fn pixel_of(&self, column: i64, row: i64) -> (i64, i64) {
        match self.zoom {
            ..0 => (column >> -self.zoom, row >> (-self.zoom - 1)),
            0 => (column, 2 * row),
            _ => (2 * column, 4 * row),
        }
    }

    /// The pixels on screen.
    pub fn frame(&self) -> Rect {
        let (columns, rows) = (i64::from(self.area.width.max(1)), i64::from(self.area.height.max(1)));
        let ((width, height), (last_x, last_y)) = (self.pixel_of(columns, rows), self.pixel_of(columns - 1, rows - 1));
        let min = self.centre.shrunk(self.shrink()).moved(-(width / 2), -(height / 2));
        Rect { min, max: min.moved(last_x.max(width - 1), last_y.max(height - 1)) }
    }

    /// The cells on screen.
    pub fn window(&self) -> Rect {
        let (Rect { min, max }, shrink) = (self.frame(), self.shrink());
        Rect::new(min.x << shrink, min.y << shrink, ((max.x + 1) << shrink) - 1, ((max.y + 1) << shrink) - 1)
    }

    /// The cell at a character's top left.
    pub fn cell_at(&self, position: Position) -> Cell {
        let offset = |at: u16, start: u16| i64::from(at) - i64::from(start);
        let (x, y) = self.pixel_of(offset(position.x, self.area.x), offset(position.y, self.area.y));
        self.window().min.moved(x << self.shrink(), y << self.shrink())
    }

    pub fn centre_on(&mut self, cell: Cell) {
        let within_table = |value: i64| value.clamp(i32::MIN.into(), i32::MAX.into());
        self.centre = Cell::new(within_table(cell.x), within_table(cell.y));
    }

    pub fn pan(&mut self, dx: i64, dy: i64) {
        self.centre_on(self.centre.moved(dx, dy));
    }

    /// Pans as little as will put `cell` on screen.
    pub fn reveal(&mut self, cell: Cell) {
        let Rect { min, max } = self.window();
        self.pan(cell.x - cell.x.clamp(min.x, max.x), cell.y - cell.y.clamp(min.y, max.y));
    }

    pub fn set_zoom(&mut self, zoom: i32) {
        self.zoom = zoom.clamp(*ZOOMS.start(), *ZOOMS.end());
    }

    /// Zooms so that the cell under the pointer stays there.
    pub fn zoom_at(&mut self, steps: i32, pointer: Position) {
        let before = self.cell_at(pointer);
        self.set_zoom(self.zoom + steps);
        let after = self.cell_at(pointer);
        self.pan(before.x - after.x, before.y - after.y);
    }

    /// Centres `bounds` at the closest zoom, from `closest` on, that shows all of it.
    pub fn fit(&mut self, bounds: Rect, closest: i32) {
        self.centre_on(bounds.centre());
        let dots =
            Size { width: 2 * i64::from(self.area.width.max(1)), height: 4 * i64::from(self.area.height.max(1)) };
        let first_guess = shrink_to_fit(bounds, dots) as i32;
        self.set_zoom(if first_guess > 0 { first_guess.max(closest) } else { closest });
        while !self.window().covers(bounds) && self.zoom < *ZOOMS.end() {
            self.zoom += 1;
        }
    }

    /// Keeps `bounds` in the middle and on screen, without trembling when it only pulses.
    pub fn follow(&mut self, bounds: Rect) {
        let (target, slack) = (bounds.centre(), 3 << self.shrink());
        let pull = |distance: i64| distance - distance.clamp(-slack, slack);
        self.pan(pull(target.x - self.centre.x), pull(target.y - self.centre.y));
        if !self.window().covers(bounds) {
            self.fit(bounds, self.zoom);
        }
    }

    /// The scale, for the status line: characters to cells.
    pub fn scale(&self) -> String {
        if self.zoom <= 0 { format!("{}:1", 1 << -self.zoom) } else { format!("1:{}", 1u64 << self.zoom) }
    }
}
