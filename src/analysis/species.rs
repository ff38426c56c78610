//! Kinds of things that repeat.

use std::fmt;

use crate::geometry::{Cell, Layers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    StillLife,
    Oscillator,
    Spaceship,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Kind::StillLife => "still life",
            Kind::Oscillator => "oscillator",
            Kind::Spaceship => "spaceship",
        })
    }
}

/// A pattern is itself again after `period` generations, moved by `(dx, dy)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Motion {
    pub period: u64,
    pub dx: i64,
    pub dy: i64,
}

impl Motion {
    /// How `later` lies from `earlier`, if it has the same shape.
    pub fn between(earlier: &Layers, later: &Layers, period: u64) -> Option<Motion> {
        let (from, to) = (earlier.cells().next()?.0, later.cells().next()?.0);
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        let moved = |(cell, state): (Cell, u8)| (cell.moved(dx, dy), state);
        earlier.cells().map(moved).eq(later.cells()).then_some(Motion { period, dx, dy })
    }

    pub fn kind(self) -> Kind {
        match self {
            Motion { period: 1, dx: 0, dy: 0 } => Kind::StillLife,
            Motion { dx: 0, dy: 0, .. } => Kind::Oscillator,
            _ => Kind::Spaceship,
        }
    }

    /// In the usual notation: `c/4 diagonal`, `2c/5 orthogonal`, `(2,1)c/6`. `None` if it does not move.
    pub fn velocity(self) -> Option<String> {
        let (across, down) = (self.dx.unsigned_abs(), self.dy.unsigned_abs());
        let (far, near) = (across.max(down), across.min(down));
        let divisor = [far, near].into_iter().fold(self.period, greatest_common_divisor);
        let cells = if far == divisor { String::new() } else { (far / divisor).to_string() };
        let time = if self.period == divisor { String::new() } else { format!("/{}", self.period / divisor) };
        match (far, near) {
            (0, _) => None,
            (_, 0) => Some(format!("{cells}c{time} orthogonal")),
            _ if far == near => Some(format!("{cells}c{time} diagonal")),
            _ => Some(format!("({},{})c{time}", far / divisor, near / divisor)),
        }
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// Something that repeats, wherever it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Species {
    pub motion: Motion,
    pub apgcode: String,
    pub name: Option<&'static str>,
}
