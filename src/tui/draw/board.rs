//! The board itself: what each half or dot of the screen shows.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect as Area;
use ratatui::style::Modifier;

use super::pen::{Ink, Pen, SHADES};
use crate::geometry::{Cell, Rect};
use crate::pattern::Cells;
use crate::picture::{Palette, Raster};
use crate::tui::app::{App, Mode};
use crate::tui::lesson::Marks;
use crate::tui::theme::Theme;
use crate::tui::viewport::{Viewport, Zoom};

const FADE: f32 = 0.72;
/// The least glow for each of the trail's four shades.
const GLOWS: [f32; 4] = [0.07, 0.16, 0.3, 0.6];
/// From this zoom on, each cell gives up its last column and row to a grid.
const GRID_HALVES: i64 = 4;

pub struct Scene {
    viewport: Viewport,
    cells: Raster,
    glow: Raster,
    lit: Raster,
    stamp: Raster,
    /// In pixels, counted from the top left of the screen.
    extent: Rect,
    selection: Option<Rect>,
    cursor: Option<Cell>,
    marks: Marks,
    palette: Palette,
    /// If the lit places have colours of their own.
    lit_palette: Option<Palette>,
}

/// Just some cells, fitted to an area.
pub fn preview(buffer: &mut Buffer, area: Area, cells: &Cells, theme: &Theme) {
    let mut viewport = Viewport::of(area);
    cells.bounds().into_iter().for_each(|bounds| viewport.fit(bounds, Zoom::TWO_COLUMNS));
    Scene::of(cells, viewport).draw(buffer, theme);
}

impl Scene {
    fn of(cells: &Cells, viewport: Viewport) -> Scene {
        let raster = || Raster::new(viewport.frame(), viewport.side());
        let mut scene = Scene {
            viewport,
            cells: Raster::counting(viewport.frame(), viewport.side()),
            glow: raster(),
            lit: raster(),
            stamp: raster(),
            extent: Rect::new(0, 0, i64::MAX, i64::MAX),
            selection: None,
            cursor: None,
            marks: Marks::default(),
            palette: Palette::default(),
            lit_palette: None,
        };
        scene.cells.paint_cells(cells);
        scene
    }

    pub fn live(app: &App) -> Scene {
        let (viewport, board, cells) = (app.viewport, app.frame.board(), &app.frame.snapshot.cells);
        let mut scene = Scene { palette: app.frame.snapshot.palette.clone(), ..Scene::of(cells, viewport) };
        let corner = viewport.frame().min;
        let on_screen = |cells: Rect| cells.divided(viewport.side()).moved(-corner.x, -corner.y);
        scene.extent = on_screen(board.topology.extent());
        scene.selection = app.selected().map(on_screen);
        app.wet_paint.iter().for_each(|(_, cells, state)| scene.cells.paint(cells, *state));
        match &app.mode {
            Mode::Lesson(lesson) => {
                if let (Some(Ok(rows)), Zoom::In(2..)) = (&lesson.result, viewport.zoom) {
                    scene.marks = lesson.page().marks(
                        rows,
                        &cells.cropped(viewport.window()).unwrap_or_default(),
                        viewport.window(),
                    );
                }
                return scene;
            }
            Mode::Stamp(stamp) => {
                let at = app.cursor_on_screen();
                scene
                    .stamp
                    .paint_layers(&stamp.piece.layers.cropped(viewport.window().moved(-at.x, -at.y)).moved(at.x, at.y));
                scene.selection = stamp.source.map(on_screen);
            }
            _ => scene.cursor = app.cursor.filter(|_| !app.is_playing()).map(|cell| on_screen(Rect::of(cell)).min),
        }
        scene.lit.paint_layers(&app.lit.layers);
        scene.lit_palette = (!app.lit.legend.is_empty()).then(|| app.lit.palette.clone());
        // Further out a trail would be a smear, and beside a gradient it would outshine the faint end.
        let has_trail = app.shows_trail && viewport.is_paintable() && !matches!(scene.palette, Palette::Heat(_));
        for (generation, cells) in app.trail.iter().filter(|_| has_trail) {
            let glow = FADE.powi((board.generation - generation) as i32);
            let shade = GLOWS.iter().filter(|&&least| glow >= least).count() as u8;
            cells
                .cropped(viewport.window())
                .iter()
                .flat_map(|layers| layers.iter())
                .for_each(|(_, cells)| scene.glow.paint(cells, shade));
        }
        scene
    }

    fn ink(&self, x: i64, y: i64) -> Ink {
        let at = |raster: &Raster| raster.at(x as usize, y as usize);
        let (number, pixel) = (at(&self.cells), Cell::new(x, y));
        let is_selected = self.selection.is_some_and(|selection| selection.contains(pixel));
        match (number, at(&self.glow)) {
            _ if self.cursor == Some(pixel) => Ink::Cursor { is_alive: number != 0 },
            _ if at(&self.stamp) != 0 => Ink::Stamp,
            _ if at(&self.lit) != 0 => Ink::Lit { number: at(&self.lit), is_alive: number != 0 },
            (1.., _) => Ink::Live(number),
            _ if is_selected => Ink::Selected,
            (_, shade @ 1..) => Ink::Glow(shade),
            _ if self.extent.contains(pixel) => Ink::Empty,
            _ => Ink::Outside,
        }
    }

    /// The ink of half a character, when zoomed in.
    fn half(&self, column: i64, half: i64, halves: i64) -> Ink {
        let ink = self.ink(column / halves, half / halves);
        let is_on_grid = halves >= GRID_HALVES && (column % halves == halves - 1 || half % halves == halves - 1);
        if is_on_grid && ink != Ink::Outside { Ink::Grid } else { ink }
    }

    /// The cells in the four dots of half a character.
    fn count(&self, x: i64, y: i64) -> f32 {
        [(0, 0), (1, 0), (0, 1), (1, 1)]
            .iter()
            .map(|(dx, dy)| self.cells.count_at((x + dx) as usize, (y + dy) as usize))
            .sum()
    }

    pub fn draw(&self, buffer: &mut Buffer, theme: &Theme) {
        let (area, mut pen) = (self.viewport.area, Pen::new(theme, &self.palette, self.lit_palette.as_ref()));
        let offsets = || area.positions().map(|at| (at, i64::from(at.x - area.x), 2 * i64::from(at.y - area.y)));
        let halves = || offsets().flat_map(|(_, column, half)| [0, 2].map(|dy| self.count(2 * column, 2 * half + dy)));
        let fullest = (self.viewport.side() > 1).then(|| halves().fold(1.0, f32::max));
        for (position, column, half) in offsets() {
            let (x, y) = self.viewport.pixel_of(column, half);
            let (symbol, fore, back) = match self.viewport.zoom {
                Zoom::In(halves) => pen.halves(self.half(column, half, halves), self.half(column, half + 1, halves)),
                Zoom::Out(_) => {
                    let shade = |dy| {
                        fullest
                            .map(|fullest| ((self.count(x, y + dy) / fullest).sqrt() * f32::from(SHADES)).ceil() as u8)
                    };
                    pen.dots(
                        std::array::from_fn(|dy| [0, 1].map(|dx| self.ink(x + dx, y + dy as i64))),
                        shade(0).zip(shade(2)),
                    )
                }
            };
            let character = buffer[position].set_char(symbol).set_fg(fore).set_bg(back);
            if let (Some(&(mark, role)), Zoom::In(halves)) =
                (self.marks.get(&self.viewport.frame().min.moved(x, y)), self.viewport.zoom)
            {
                let is_corner = column % halves == 0 && half % halves < 2;
                character.set_char(if is_corner { mark } else { ' ' }).set_style(theme.text(role));
                if self.ink(x, y).is_solid() {
                    // On a cell's own colour, the board's is the one that can be read.
                    character.set_fg(fore).set_bg(back).set_style(Modifier::REVERSED | Modifier::BOLD);
                }
            }
        }
    }
}
