//! Which cells are on screen, and how large.
//!
//! A character is twice as tall as it is wide, so it is two square halves, or 2x4 Braille dots.

use std::fmt;

use ratatui::layout::{Position, Rect as Area};

use crate::geometry::{Cell, MAX_COORDINATE, Rect};
use crate::text::grouped;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zoom {
    /// A cell is this many halves wide.
    In(i64),
    /// A dot is this many cells wide.
    Out(i64),
}

impl Zoom {
    pub const USUAL: Zoom = Zoom::In(1);
    pub const TWO_COLUMNS: Zoom = Zoom::In(2);
    pub const CLOSEST: Zoom = Zoom::In(16);
    const FURTHEST_SIDE: i64 = 1 << 56;

    /// The next power of two in either direction.
    fn next(self, is_outward: bool) -> Zoom {
        let (above, below) = (|n: i64| 2 << n.ilog2(), |n: i64| 1 << (n - 1).ilog2());
        match (self, is_outward) {
            (Zoom::In(1), true) => Zoom::Out(1),
            (Zoom::Out(1), false) => Zoom::In(1),
            (Zoom::CLOSEST, false) | (Zoom::Out(Zoom::FURTHEST_SIDE), true) => self,
            (Zoom::In(halves), _) => Zoom::In(if is_outward { below(halves) } else { above(halves) }),
            (Zoom::Out(side), _) => Zoom::Out(if is_outward { above(side) } else { below(side) }),
        }
    }
}

/// Columns to cells.
impl fmt::Display for Zoom {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Zoom::In(halves) => write!(f, "{halves}:1"),
            Zoom::Out(side) => write!(f, "1:{}", grouped(2 * side as u64)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Viewport {
    pub area: Area,
    centre: Cell,
    pub zoom: Zoom,
}

impl Viewport {
    pub fn of(area: Area) -> Self {
        Self { area, centre: Cell::default(), zoom: Zoom::USUAL }
    }

    pub fn centre(&self) -> Cell {
        self.centre
    }

    /// How many cells wide a pixel is. A pixel is a dot, or when zoomed in a cell.
    pub fn side(&self) -> i64 {
        if let Zoom::Out(side) = self.zoom { side } else { 1 }
    }

    /// Whether the pointer can pick out single cells.
    pub fn is_paintable(&self) -> bool {
        matches!(self.zoom, Zoom::In(_))
    }

    /// The pixel at the top left of a half, both counted from the area's corner.
    pub fn pixel_of(&self, column: i64, half: i64) -> (i64, i64) {
        match self.zoom {
            Zoom::In(halves) => (column.div_euclid(halves), half.div_euclid(halves)),
            Zoom::Out(_) => (2 * column, 2 * half),
        }
    }

    /// The pixels on screen.
    pub fn frame(&self) -> Rect {
        let (columns, halves) = (i64::from(self.area.width.max(1)), 2 * i64::from(self.area.height.max(1)));
        let ((width, height), (last_x, last_y)) =
            (self.pixel_of(columns, halves), self.pixel_of(columns - 1, halves - 1));
        let min = self.centre.divided(self.side()).moved(-(width / 2), -(height / 2));
        Rect { min, max: min.moved(last_x.max(width - 1), last_y.max(height - 1)) }
    }

    /// The cells on screen.
    pub fn window(&self) -> Rect {
        self.frame().multiplied(self.side())
    }

    /// The cell at the top left of a character, or of its lower half.
    pub fn cell_at(&self, position: Position, is_lower: bool) -> Cell {
        let offset = |at: u16, start: u16| i64::from(at) - i64::from(start);
        let (x, y) =
            self.pixel_of(offset(position.x, self.area.x), 2 * offset(position.y, self.area.y) + i64::from(is_lower));
        Rect::of(self.frame().min.moved(x, y)).multiplied(self.side()).min
    }

    pub fn centre_on(&mut self, cell: Cell) {
        let kept = |value: i64| value.clamp(-MAX_COORDINATE, MAX_COORDINATE);
        self.centre = Cell::new(kept(cell.x), kept(cell.y));
    }

    pub fn pan(&mut self, dx: i64, dy: i64) {
        self.centre_on(self.centre.moved(dx, dy));
    }

    /// Pans as little as will put `cell` on screen.
    pub fn reveal(&mut self, cell: Cell) {
        let Rect { min, max } = self.window();
        self.pan(cell.x - cell.x.clamp(min.x, max.x), cell.y - cell.y.clamp(min.y, max.y));
    }

    /// Zooms so that `cell`, which is on screen, stays about where it is.
    pub fn zoom_about(&mut self, is_outward: bool, cell: Cell) {
        let before = self.window().size().width;
        self.zoom = self.zoom.next(is_outward);
        let scaled =
            |offset: i64| (i128::from(offset) * i128::from(self.window().size().width) / i128::from(before)) as i64;
        self.centre_on(cell.moved(scaled(self.centre.x - cell.x), scaled(self.centre.y - cell.y)));
    }

    /// Zooms so that the cell under the pointer stays there.
    pub fn zoom_at(&mut self, is_outward: bool, pointer: Position) {
        let before = self.cell_at(pointer, false);
        self.zoom = self.zoom.next(is_outward);
        let after = self.cell_at(pointer, false);
        self.pan(before.x - after.x, before.y - after.y);
    }

    /// Centres `bounds` at the closest zoom, from `closest` on, that shows all of it.
    pub fn fit(&mut self, bounds: Rect, closest: Zoom) {
        self.centre_on(bounds.centre());
        let (columns, rows) = (i64::from(self.area.width.max(1)), i64::from(self.area.height.max(1)));
        let least_side = (bounds.size().width / (2 * columns)).max(bounds.size().height / (4 * rows)).max(1);
        let (most_halves, least_side) = match closest {
            Zoom::In(halves) => (halves, least_side),
            Zoom::Out(side) => (0, least_side.max(side)),
        };
        let sides = std::iter::successors(Some(least_side.min(Zoom::FURTHEST_SIDE)), |side| Some(side + 1 + side / 64));
        for zoom in (1..=most_halves)
            .rev()
            .map(Zoom::In)
            .chain(sides.take_while(|&side| side <= Zoom::FURTHEST_SIDE).map(Zoom::Out))
        {
            self.zoom = zoom;
            // The outermost cells of a window that is zoomed in may be cut.
            if self.window().covers(bounds.widened(matches!(zoom, Zoom::In(2..)).into())) {
                return;
            }
        }
    }

    /// Keeps `bounds` in the middle and on screen, without trembling when it only pulses.
    pub fn follow(&mut self, bounds: Rect) {
        let (target, slack) = (bounds.centre(), 3 * self.side());
        let pull = |distance: i64| distance - distance.clamp(-slack, slack);
        self.pan(pull(target.x - self.centre.x), pull(target.y - self.centre.y));
        if !self.window().covers(bounds) {
            self.fit(bounds, self.zoom.next(true));
        }
    }
}
