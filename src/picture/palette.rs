//! The colours of cells.

use std::sync::Arc;

use crate::rule::Rule;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rgb(pub u8, pub u8, pub u8);

impl Rgb {
    /// The background of pictures and of the dark viewer.
    pub const NIGHT: Rgb = Rgb(13, 17, 23);
    pub const DUCK: Rgb = Rgb(255, 214, 51);

    /// From a name of CSS's, or from `#` and hexadecimal digits.
    pub fn named(text: &str) -> Option<Rgb> {
        let is_bare_number = text.chars().all(|digit| digit.is_ascii_hexdigit());
        let [red, green, blue, _] = csscolorparser::parse(text).ok().filter(|_| !is_bare_number)?.to_rgba8();
        Some(Rgb(red, green, blue))
    }

    /// A rule may have black cells, for a background of its own that is not.
    fn visible(self) -> Rgb {
        if self.0.max(self.1).max(self.2) < 48 { self.towards(Rgb(255, 255, 255), 0.2) } else { self }
    }

    /// The colour that is `amount`, from 0 to 1, of the way to `other`.
    pub fn towards(self, other: Rgb, amount: f32) -> Rgb {
        let mix = |from: u8, to: u8| (f32::from(from) + (f32::from(to) - f32::from(from)) * amount).round() as u8;
        Rgb(mix(self.0, other.0), mix(self.1, other.1), mix(self.2, other.2))
    }
}

/// What the numbers of a board's layers stand for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Palette {
    /// Kinds of cell, to be told apart.
    #[default]
    Kinds,
    /// An amount, such as an age, from 1 up to this number.
    Scale(u8),
    /// The same, but from dim to bright.
    Heat(u8),
    Listed(Arc<[Rgb]>),
}

impl Palette {
    /// A rule table's own colours, a scale for fading cells, or else kinds.
    pub fn of_states(rule: &Rule) -> Palette {
        let colour = |(state, own): (u8, &Option<[u8; 3]>)| {
            own.map_or(Palette::Kinds.colour(state), |[red, green, blue]| Rgb(red, green, blue).visible())
        };
        match rule {
            Rule::Table(table) if !table.colours.is_empty() => {
                Palette::Listed((1..=u8::MAX).zip(&table.colours).map(colour).collect())
            }
            Rule::LifeLike(_) | Rule::Range(_) if rule.states() > 3 => Palette::Scale((rule.states() - 1) as u8),
            _ => Palette::Kinds,
        }
    }

    pub fn colour(&self, number: u8) -> Rgb {
        const KINDS: [Rgb; 8] = [
            Rgb::DUCK,
            Rgb(77, 171, 247),
            Rgb(255, 107, 107),
            Rgb(81, 207, 102),
            Rgb(204, 93, 232),
            Rgb(255, 146, 43),
            Rgb(59, 201, 219),
            Rgb(206, 212, 218),
        ];
        const SCALE: [Rgb; 4] = [Rgb::DUCK, Rgb(255, 107, 61), Rgb(190, 75, 219), Rgb(66, 99, 235)];
        const HEAT: [Rgb; 4] = [Rgb(38, 48, 120), Rgb(160, 55, 170), Rgb(255, 107, 61), Rgb(255, 235, 130)];
        let index = number.saturating_sub(1);
        let gradient = |stops: [Rgb; 4], highest: u8| {
            let along = (3.0 * f32::from(index) / f32::from(highest.max(2) - 1)).min(3.0);
            let stop = (along as usize).min(2);
            stops[stop].towards(stops[stop + 1], along - stop as f32)
        };
        match self {
            Palette::Kinds | Palette::Heat(1) => KINDS[usize::from(index) % KINDS.len()],
            Palette::Scale(highest) => gradient(SCALE, *highest),
            Palette::Heat(highest) => gradient(HEAT, *highest),
            Palette::Listed(colours) => colours.get(usize::from(index)).copied().unwrap_or(Rgb::DUCK),
        }
    }
}
