//! Turning inks into characters: half blocks, or Braille.
//!
//! Without colour each ink has characters of its own, and the trail is fine dots, so that it cannot pass for cells.

use ratatui::style::Color;
use rustc_hash::FxHashMap;

use crate::picture::Palette;
use crate::tui::theme::{Role, Theme};

/// How many steps there are from an empty square of the board to the fullest on screen.
pub const SHADES: u8 = 12;
const BRAILLE_DOTS: [[u8; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];
/// With this many of its eight dots lit, a character shows how full it is and no longer where.
const CROWDED_DOTS: u32 = 5;

/// What a pixel shows. Later kinds win where several share a character.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ink {
    Empty,
    Outside,
    Grid,
    Selected,
    Glow(u8),
    Live(u8),
    /// Many cells, mostly of one number.
    Shaded {
        shade: u8,
        number: u8,
    },
    Lit {
        number: u8,
        is_alive: bool,
    },
    Stamp,
    Cursor {
        is_alive: bool,
    },
}

impl Ink {
    pub fn is_solid(self) -> bool {
        self >= Ink::Live(0)
    }
}

/// A character, its colour, and the colour behind it.
type Stroke = (char, Color, Color);

pub struct Pen<'a> {
    theme: &'a Theme,
    palette: &'a Palette,
    lit_palette: Option<&'a Palette>,
    /// Colours that have been worked out already.
    known: FxHashMap<Ink, Color>,
}

impl<'a> Pen<'a> {
    pub fn new(theme: &'a Theme, palette: &'a Palette, lit_palette: Option<&'a Palette>) -> Self {
        Self { theme, palette, lit_palette, known: FxHashMap::default() }
    }

    fn colour(&mut self, ink: Ink) -> Color {
        let (theme, palette) = (self.theme, self.palette);
        *self.known.entry(ink).or_insert_with(|| {
            theme.colour(match ink {
                Ink::Empty => theme.rgb(Role::Board),
                Ink::Outside => theme.rgb(Role::Outside),
                Ink::Grid => theme.dimmed(Role::Faint, 0.16),
                Ink::Selected => theme.dimmed(Role::Keyword, 0.3),
                Ink::Glow(shade) => theme.dimmed(Role::Glow, 0.02 + 0.11 * f32::from(shade)),
                Ink::Live(number) => theme.cell(palette, number),
                Ink::Shaded { shade, number } => {
                    theme.rgb(Role::Board).towards(theme.cell(palette, number), f32::from(shade) / f32::from(SHADES))
                }
                Ink::Lit { number, is_alive } => match self.lit_palette {
                    Some(palette) => theme.cell(palette, number),
                    None => theme.dimmed(Role::Lit, if is_alive { 1.0 } else { 0.45 }),
                },
                Ink::Stamp => theme.rgb(Role::Stamp),
                Ink::Cursor { is_alive } => theme.dimmed(Role::Cursor, if is_alive { 1.0 } else { 0.45 }),
            })
        })
    }

    /// A blank has no foreground to speak of, and leaving that alone spares the terminal an escape code.
    fn stroke(&mut self, symbol: char, fore: Ink, back: Ink) -> Stroke {
        (symbol, self.colour(if symbol == ' ' { Ink::Live(1) } else { fore }), self.colour(back))
    }

    pub fn halves(&mut self, top: Ink, bottom: Ink) -> Stroke {
        if self.theme.has_colour() {
            return match top.cmp(&bottom) {
                std::cmp::Ordering::Equal if top.is_solid() => self.stroke('█', top, Ink::Empty),
                std::cmp::Ordering::Equal => self.stroke(' ', top, top),
                std::cmp::Ordering::Greater => self.stroke('▀', top, bottom),
                std::cmp::Ordering::Less => self.stroke('▄', bottom, top),
            };
        }
        let by_half = |is: fn(Ink) -> bool, [upper, lower, both]: [char; 3]| match (is(top), is(bottom)) {
            (true, true) => both,
            (true, false) => upper,
            (false, _) => lower,
        };
        let symbol = match top.max(bottom) {
            Ink::Empty => ' ',
            Ink::Grid => {
                if top == bottom {
                    '·'
                } else {
                    ' '
                }
            }
            Ink::Selected => by_half(|ink| ink == Ink::Selected, ['˙', '.', ':']),
            Ink::Glow(_) => by_half(|ink| matches!(ink, Ink::Glow(_)), ['⠛', '⣤', '⣿']),
            Ink::Outside => by_half(|ink| ink == Ink::Outside, ['¯', '_', '░']),
            Ink::Live(_) => by_half(Ink::is_solid, ['▀', '▄', '█']),
            Ink::Shaded { shade, .. } => ['░', '▒', '▓', '█'][usize::from(shade.saturating_sub(1) * 4 / SHADES).min(3)],
            Ink::Lit { is_alive: true, .. } | Ink::Stamp => '▓',
            Ink::Lit { is_alive: false, .. } => '▒',
            Ink::Cursor { .. } => by_half(|ink| matches!(ink, Ink::Cursor { .. }), ['^', 'v', '+']),
        };
        self.stroke(symbol, top, Ink::Empty)
    }

    /// `shades` say how full the two halves are, if a dot is more than one cell.
    pub fn dots(&mut self, inks: [[Ink; 2]; 4], shades: Option<(u8, u8)>) -> Stroke {
        let pixels = || inks.as_flattened().iter().copied().zip(BRAILLE_DOTS.as_flattened());
        let strongest = pixels().map(|(ink, _)| ink).max().unwrap_or(Ink::Empty);
        let ground = pixels().map(|(ink, _)| ink).filter(|ink| !ink.is_solid()).min().unwrap_or(Ink::Empty);
        let dots: u32 = pixels().filter(|(ink, _)| ink.is_solid()).map(|(_, &dot)| u32::from(dot)).sum();
        let symbol = char::from_u32(0x2800 + dots).unwrap_or(' ');
        match (strongest, shades) {
            _ if dots == 0 => self.halves(ground, ground),
            (Ink::Live(number), Some((top, bottom))) if dots.count_ones() >= CROWDED_DOTS => {
                self.halves(Ink::Shaded { shade: top, number }, Ink::Shaded { shade: bottom, number })
            }
            // A few dots need to be brighter than a block to be seen at all.
            (Ink::Live(number), Some((top, bottom))) => {
                self.stroke(symbol, Ink::Shaded { shade: (SHADES / 2 + top.max(bottom)).min(SHADES), number }, ground)
            }
            _ => self.stroke(symbol, strongest, ground),
        }
    }
}
