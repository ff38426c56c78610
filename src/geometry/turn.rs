//! The ways to turn or mirror a pattern about the origin.

use std::str::FromStr;

use anyhow::Context;

use super::cell::Cell;

/// Named as in lifelib. y grows downward, so `Rot90` is anticlockwise on a screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    Rot90,
    Rot180,
    Rot270,
    FlipX,
    FlipY,
    SwapXy,
    SwapXyFlip,
}

const NAMES: [(&str, Turn); 7] = [
    ("rot90", Turn::Rot90),
    ("rot180", Turn::Rot180),
    ("rot270", Turn::Rot270),
    ("flip_x", Turn::FlipX),
    ("flip_y", Turn::FlipY),
    ("swap_xy", Turn::SwapXy),
    ("swap_xy_flip", Turn::SwapXyFlip),
];

impl Turn {
    pub const CLOCKWISE: Turn = Turn::Rot270;

    pub fn of(self, Cell { x, y }: Cell) -> Cell {
        match self {
            Turn::Rot90 => Cell::new(y, -x),
            Turn::Rot180 => Cell::new(-x, -y),
            Turn::Rot270 => Cell::new(-y, x),
            Turn::FlipX => Cell::new(-x, y),
            Turn::FlipY => Cell::new(x, -y),
            Turn::SwapXy => Cell::new(y, x),
            Turn::SwapXyFlip => Cell::new(-y, -x),
        }
    }
}

impl FromStr for Turn {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let found = NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim())).map(|known| known.1);
        found.with_context(|| format!("'{text}' is no turn; there are {}", NAMES.map(|known| known.0).join(", ")))
    }
}
