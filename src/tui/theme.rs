//! Colours, for whatever the terminal can show.
//!
//! The viewer paints its own background, since a trail can fade only into a colour that is known.

use ratatui::style::{Color, Modifier, Style};

use crate::picture::{Palette, Rgb};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    None,
    Indexed,
    True,
}

#[derive(Clone, Copy, Debug)]
pub struct Theme {
    pub depth: Depth,
    pub is_light: bool,
}

/// What a colour is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Board,
    Panel,
    Outside,
    Text,
    Faint,
    Accent,
    Keyword,
    Literal,
    Good,
    Bad,
    Lit,
    Stamp,
    Cursor,
    Glow,
}

impl Theme {
    pub fn from_environment() -> Self {
        let variable = |name| std::env::var(name).unwrap_or_default();
        let depth = match variable("COLORTERM").as_str() {
            _ if !variable("NO_COLOR").is_empty() => Depth::None,
            "truecolor" | "24bit" => Depth::True,
            _ => Depth::Indexed,
        };
        Self { depth, is_light: matches!(variable("COLORFGBG").rsplit(';').next(), Some("7" | "15")) }
    }

    pub fn has_colour(&self) -> bool {
        self.depth != Depth::None
    }

    pub fn rgb(&self, role: Role) -> Rgb {
        let (dark, light) = match role {
            Role::Board => (Rgb::NIGHT, Rgb(253, 252, 248)),
            Role::Panel => (Rgb(26, 32, 42), Rgb(236, 235, 229)),
            Role::Outside => (Rgb(42, 48, 58), Rgb(215, 214, 208)),
            Role::Text => (Rgb(214, 220, 229), Rgb(36, 41, 47)),
            Role::Faint => (Rgb(130, 141, 156), Rgb(104, 112, 122)),
            Role::Accent => (Rgb::DUCK, Rgb(160, 90, 0)),
            Role::Keyword => (Rgb(121, 192, 255), Rgb(5, 80, 174)),
            Role::Literal => (Rgb(255, 166, 87), Rgb(149, 56, 0)),
            Role::Good => (Rgb(86, 211, 100), Rgb(17, 119, 51)),
            Role::Bad => (Rgb(255, 123, 114), Rgb(196, 30, 42)),
            Role::Lit => (Rgb(255, 110, 199), Rgb(200, 30, 140)),
            Role::Stamp => (Rgb(126, 231, 135), Rgb(26, 160, 70)),
            Role::Cursor => (Rgb(240, 246, 252), Rgb(20, 24, 30)),
            Role::Glow => (Rgb(32, 190, 190), Rgb(0, 140, 170)),
        };
        if self.is_light { light } else { dark }
    }

    pub fn cell(&self, palette: &Palette, number: u8) -> Rgb {
        let is_darkened = self.is_light && !matches!(palette, Palette::Listed(_));
        palette.colour(number).towards(Rgb(40, 10, 0), if is_darkened { 0.38 } else { 0.0 })
    }

    /// A role's colour at a strength from 0, the board's own, to 1.
    pub fn dimmed(&self, role: Role, strength: f32) -> Rgb {
        self.rgb(Role::Board).towards(self.rgb(role), strength)
    }

    pub fn colour(&self, Rgb(red, green, blue): Rgb) -> Color {
        match self.depth {
            Depth::None => Color::Reset,
            Depth::Indexed => Color::Indexed(nearest_of_256([red, green, blue])),
            Depth::True => Color::Rgb(red, green, blue),
        }
    }

    /// Text in a role. Without colour, weight stands in for it.
    pub fn text(&self, role: Role) -> Style {
        let style = Style::new().fg(self.colour(self.rgb(role)));
        match role {
            Role::Accent | Role::Keyword | Role::Bad if !self.has_colour() => style.add_modifier(Modifier::BOLD),
            Role::Faint if !self.has_colour() => style.add_modifier(Modifier::DIM),
            _ => style,
        }
    }

    pub fn panel(&self) -> Style {
        self.text(Role::Text).bg(self.colour(self.rgb(Role::Panel)))
    }
}

/// Of xterm's colour cube and grey ramp. The first 16 colours are left out, since themes redefine them.
fn nearest_of_256(wanted: [u8; 3]) -> u8 {
    let colour = |index: u8| match index - 16 {
        cube @ ..216 => [cube / 36, cube / 6 % 6, cube % 6].map(|level| if level == 0 { 0 } else { 55 + 40 * level }),
        grey => [8 + 10 * (grey - 216); 3],
    };
    let distance =
        |&index: &u8| colour(index).into_iter().zip(wanted).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum::<u32>();
    (16..=u8::MAX).min_by_key(distance).unwrap_or(16)
}
