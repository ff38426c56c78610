//! The patterns in `patterns/`, built into the program.

use super::line::Line;
use super::{Capacity, Draft, plaintext};
use crate::geometry::CellSet;
use crate::text::numbered_lines;

pub struct BuiltIn {
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! built_in {
    ($($name:literal)*) => {
        &[$(BuiltIn { name: $name, text: include_str!(concat!("../../patterns/", $name, ".cells")) }),*]
    };
}

pub const PATTERNS: &[BuiltIn] = built_in!(
    "block" "beehive" "loaf" "boat" "eater-1"
    "blinker" "toad" "beacon" "pulsar" "pentadecathlon" "queen-bee-shuttle"
    "glider" "lightweight-spaceship" "middleweight-spaceship" "heavyweight-spaceship" "copperhead"
    "r-pentomino" "herschel" "pi-heptomino" "acorn" "diehard" "gosper-glider-gun" "simkin-glider-gun" "snark" "line"
);

const SHORT_NAMES: [(&str, &str); 6] = [
    ("lwss", "lightweight-spaceship"),
    ("mwss", "middleweight-spaceship"),
    ("hwss", "heavyweight-spaceship"),
    ("eater", "eater-1"),
    ("eater1", "eater-1"),
    ("pi", "pi-heptomino"),
];

/// Ignores letter case, and takes spaces or underscores for hyphens.
pub fn find(name: &str) -> Option<&'static BuiltIn> {
    let name = name.to_lowercase().replace([' ', '_'], "-");
    let name = SHORT_NAMES.iter().find(|short| short.0 == name).map_or(name.as_str(), |short| short.1);
    PATTERNS.iter().find(|pattern| pattern.name == name)
}

pub fn nearest(name: &str) -> Option<&'static str> {
    crate::text::nearest(name, PATTERNS.iter().map(|pattern| pattern.name))
}

impl BuiltIn {
    pub fn draft(&self) -> Draft {
        let lines = &mut numbered_lines(self.text).map(|(number, text)| Line { number, text });
        plaintext::read(lines, Draft::default()).expect("a test reads every built-in pattern")
    }

    pub fn cells(&self) -> CellSet {
        self.draft().cells.into_layers(Capacity::Table).unwrap_or_default().into_merged()
    }

    /// What it is and who found it.
    pub fn description(&self) -> String {
        self.draft().notes.comments().join(" ")
    }
}
