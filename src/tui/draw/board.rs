//! The board itself: pixels to blocks, half blocks or Braille.
//!
//! The trail is drawn in fine dots, so that it cannot be taken for live cells even without colour.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier};

use crate::geometry::{Cell, CellSet, Layers, Rect};
use crate::picture::{Palette, Raster};
use crate::tui::app::{App, Mode};
use crate::tui::lesson::Marks;
use crate::tui::theme::{Role, Theme};
use crate::tui::viewport::Viewport;

const FADE: f32 = 0.72;
/// The least glow for each of the four shades.
const SHADES: [f32; 4] = [0.07, 0.16, 0.3, 0.6];
const BRAILLE_DOTS: [[u8; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];

/// What a pixel shows. Later kinds win where several share a character.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ink {
    Empty,
    Outside,
    Glow(u8),
    Live(u8),
    Lit { is_alive: bool },
    Stamp,
    Cursor { is_alive: bool },
}

impl Ink {
    fn is_solid(self) -> bool {
        self >= Ink::Live(0)
    }
}

const LIT: u8 = 1;
const STAMP: u8 = 2;

pub struct Scene {
    viewport: Viewport,
    cells: Raster,
    glow: Raster,
    overlay: Raster,
    /// In pixels, counted from the top left of the screen.
    extent: Rect,
    cursor: Option<Cell>,
    marks: Marks,
    palette: Palette,
}

impl Scene {
    /// Just some cells, for a preview.
    pub fn of(layers: &Layers, viewport: Viewport) -> Scene {
        let raster = || Raster::new(viewport.frame(), viewport.shrink());
        let mut cells = raster();
        cells.paint_layers(layers);
        let extent = Rect::new(0, 0, i64::MAX, i64::MAX);
        Scene {
            viewport,
            cells,
            glow: raster(),
            overlay: raster(),
            extent,
            cursor: None,
            marks: Marks::default(),
            palette: Palette::default(),
        }
    }

    pub fn live(app: &App) -> Scene {
        let (viewport, board) = (app.viewport, app.frame.board());
        let mut scene = Scene { palette: board.palette(), ..Scene::of(&app.frame.snapshot.layers, viewport) };
        let (corner, shrink) = (viewport.frame().min, viewport.shrink());
        scene.extent = board.topology.extent().shrunk(shrink).moved(-corner.x, -corner.y);
        app.wet_paint.iter().for_each(|(_, cells, alive)| scene.cells.paint(cells, (*alive).into()));
        if !matches!(app.mode, Mode::Lesson(_)) {
            scene.overlay.paint(&app.lit, LIT);
        }
        match &app.mode {
            Mode::Lesson(lesson) => {
                if let Some(Ok(rows)) = lesson.result.as_ref().filter(|_| viewport.zoom() < 0) {
                    scene.marks = lesson.page.marks(rows, &app.frame.snapshot.layers, viewport.window());
                }
                return scene;
            }
            Mode::Stamp(stamp) => {
                let at = app.cursor_on_screen();
                let visible = |cells: &CellSet| cells.cropped(viewport.window().moved(-at.x, -at.y)).moved(at.x, at.y);
                stamp.layers.iter().for_each(|(_, cells)| scene.overlay.paint(&visible(cells), STAMP));
            }
            _ => {
                scene.cursor =
                    app.cursor.filter(|_| !app.is_playing()).map(|cell| cell.shrunk(shrink).moved(-corner.x, -corner.y))
            }
        }
        // Braille has no finer dots for a trail, so there it needs colour; further out it would be a smear.
        if app.shows_trail && (viewport.zoom() <= 0 || (viewport.zoom() == 1 && app.theme.has_colour())) {
            for (generation, layers) in &app.trail {
                let glow = FADE.powi((board.generation - generation) as i32);
                let shade = SHADES.iter().filter(|&&least| glow >= least).count() as u8;
                layers.iter().for_each(|(_, cells)| scene.glow.paint(cells, shade));
            }
        }
        scene
    }

    fn ink(&self, x: i64, y: i64) -> Ink {
        let at = |raster: &Raster| raster.at(x as usize, y as usize);
        let (number, pixel) = (at(&self.cells), Cell::new(x, y));
        match (at(&self.overlay), number, at(&self.glow)) {
            _ if self.cursor == Some(pixel) => Ink::Cursor { is_alive: number != 0 },
            (STAMP, ..) => Ink::Stamp,
            (LIT, ..) => Ink::Lit { is_alive: number != 0 },
            (_, 1.., _) => Ink::Live(number),
            (.., shade @ 1..) => Ink::Glow(shade),
            _ if self.extent.contains(pixel) => Ink::Empty,
            _ => Ink::Outside,
        }
    }

    pub fn draw(&self, buffer: &mut Buffer, theme: &Theme) {
        let (area, zoom) = (self.viewport.area, self.viewport.zoom());
        let mut pen = Pen::new(theme, self.palette);
        for position in area.positions() {
            let (column, row) = (i64::from(position.x - area.x), i64::from(position.y - area.y));
            let (x, y) = self.viewport.pixel_of(column, row);
            let (symbol, fore, back) = match zoom {
                ..0 => pen.halves(self.ink(x, y), self.ink(x, y)),
                0 => pen.halves(self.ink(x, y), self.ink(x, y + 1)),
                _ => pen.braille(std::array::from_fn(|dy| [0, 1].map(|dx| self.ink(x + dx, y + dy as i64)))),
            };
            let character = buffer[position].set_char(symbol).set_fg(fore).set_bg(back);
            if let Some(&(mark, role)) = self.marks.get(&self.viewport.frame().min.moved(x, y)) {
                let (is_alive, is_corner) =
                    (self.ink(x, y).is_solid(), column % (1 << -zoom) == 0 && row % (1 << (-zoom - 1)) == 0);
                character.set_char(if is_corner { mark } else { ' ' }).set_style(theme.text(role));
                if is_alive {
                    // On a cell's own colour, the board's is the one that can be read.
                    character.set_fg(fore).set_bg(back).set_style(Modifier::REVERSED | Modifier::BOLD);
                }
            }
        }
    }
}

/// Turns inks into characters.
struct Pen<'a> {
    theme: &'a Theme,
    palette: Palette,
    /// Colours that have been worked out already. A screen has few.
    known: Vec<(Ink, Color)>,
}

impl<'a> Pen<'a> {
    fn new(theme: &'a Theme, palette: Palette) -> Self {
        Self { theme, palette, known: Vec::new() }
    }

    fn colour(&mut self, ink: Ink) -> Color {
        if let Some(&(_, colour)) = self.known.iter().find(|known| known.0 == ink) {
            return colour;
        }
        let theme = self.theme;
        let colour = theme.colour(match ink {
            Ink::Empty => theme.rgb(Role::Board),
            Ink::Outside => theme.rgb(Role::Outside),
            Ink::Glow(shade) => theme.dimmed(Role::Glow, 0.05 + 0.21 * f32::from(shade)),
            Ink::Live(number) => theme.cell(self.palette, number),
            Ink::Lit { is_alive } => theme.dimmed(Role::Lit, if is_alive { 1.0 } else { 0.45 }),
            Ink::Stamp => theme.rgb(Role::Stamp),
            Ink::Cursor { is_alive } => theme.dimmed(Role::Cursor, if is_alive { 1.0 } else { 0.45 }),
        });
        self.known.push((ink, colour));
        colour
    }

    /// The colour behind whatever a pixel shows.
    fn ground(&mut self, ink: Ink) -> Color {
        self.colour(if ink == Ink::Outside { ink } else { Ink::Empty })
    }

    fn halves(&mut self, top: Ink, bottom: Ink) -> (char, Color, Color) {
        let strongest = top.max(bottom);
        let by_half = |is: fn(Ink) -> bool, [upper, lower, both]: [char; 3]| match (is(top), is(bottom)) {
            (true, true) => both,
            (true, false) => upper,
            (false, _) => lower,
        };
        let symbol = match strongest {
            Ink::Empty => ' ',
            Ink::Glow(_) => by_half(|ink| matches!(ink, Ink::Glow(_)), ['⠛', '⣤', '⣿']),
            _ if self.theme.has_colour() => return self.coloured_halves(top, bottom),
            Ink::Outside => by_half(|ink| ink == Ink::Outside, ['¯', '_', '░']),
            Ink::Live(_) => by_half(Ink::is_solid, ['▀', '▄', '█']),
            Ink::Lit { is_alive: true } | Ink::Stamp => '▓',
            Ink::Lit { is_alive: false } => '▒',
            Ink::Cursor { .. } => by_half(|ink| matches!(ink, Ink::Cursor { .. }), ['^', 'v', '+']),
        };
        // A blank has no foreground to speak of, and leaving that alone spares the terminal an escape code.
        (symbol, self.colour(if symbol == ' ' { Ink::Live(1) } else { strongest }), self.ground(top.min(bottom)))
    }

    fn coloured_halves(&mut self, top: Ink, bottom: Ink) -> (char, Color, Color) {
        match (top.is_solid(), bottom.is_solid()) {
            (true, true) if top == bottom => ('█', self.colour(top), self.colour(Ink::Empty)),
            (true, true) => ('▀', self.colour(top), self.colour(bottom)),
            (true, false) => ('▀', self.colour(top), self.ground(bottom)),
            (false, true) => ('▄', self.colour(bottom), self.ground(top)),
            // An edge through the middle of a character is drawn with the half of it that is outside.
            (false, false) if top == bottom => (' ', self.colour(Ink::Live(1)), self.ground(top)),
            (false, false) => ('▀', self.ground(top), self.ground(bottom)),
        }
    }

    fn braille(&mut self, inks: [[Ink; 2]; 4]) -> (char, Color, Color) {
        let pixels = || inks.as_flattened().iter().copied().zip(BRAILLE_DOTS.as_flattened());
        let (weakest, strongest) =
            pixels().fold((inks[0][0], inks[0][0]), |(least, most), (ink, _)| (least.min(ink), most.max(ink)));
        let shown = pixels().filter(|&(ink, _)| ink >= Ink::Glow(0) && ink.is_solid() == strongest.is_solid());
        let symbol = match shown.map(|(_, &dot)| u32::from(dot)).sum() {
            0 if weakest == Ink::Outside && !self.theme.has_colour() => '░',
            0 => ' ',
            dots => char::from_u32(0x2800 + dots).unwrap_or(' '),
        };
        (symbol, self.colour(if symbol == ' ' { Ink::Live(1) } else { strongest }), self.ground(weakest))
    }
}
