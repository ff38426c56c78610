//! The soups of a census, which are apgsearch's: 256 bits from the SHA-256 of an id, laid out with a symmetry.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::{Draft, Place};
use crate::geometry::{Cell, CellSet, CellSetBuilder};

/// What a soup is made of. These act on the square of bits, S.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Base {
    Square,
    Transposed,
    /// The cells with x >= y, and their transposes.
    Upper,
    Lower,
}

/// Whether a part is mirrored left to right, and top to bottom.
type Mirrors = (bool, bool);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symmetry {
    pub name: &'static str,
    width: i64,
    /// A mirror takes x to the first of these less x, and y to the second less y.
    axes: (i64, i64),
    parts: &'static [(Base, Mirrors)],
}

#[rustfmt::skip]
pub const SYMMETRIES: [Symmetry; 20] = {
    use Base::{Lower as L, Square as S, Transposed as T, Upper as U};
    const fn of(name: &'static str, axes: (i64, i64), parts: &'static [(Base, Mirrors)]) -> Symmetry {
        Symmetry { name, width: 16, axes, parts }
    }
    const fn strip(name: &'static str, width: i64) -> Symmetry {
        Symmetry { width, ..of(name, ONE, &[(S, AS_IS)]) }
    }
    const AS_IS: Mirrors = (false, false);
    const H: Mirrors = (true, false);
    const V: Mirrors = (false, true);
    const R: Mirrors = (true, true);
    const ONE: (i64, i64) = (0, 0);
    const TWO: (i64, i64) = (-1, 0);
    const FOUR: (i64, i64) = (-1, -1);
    let (c2, d2) = (&[(S, AS_IS), (S, R)], &[(S, AS_IS), (S, V)]);
    let (c4, d4) = (&[(S, AS_IS), (S, R), (T, V), (T, H)], &[(S, AS_IS), (S, R), (S, V), (S, H)]);
    let (d4_x, d8) = (&[(U, AS_IS), (U, R), (L, V), (L, H)], &[(U, AS_IS), (U, R), (U, V), (U, H)]);
    [
        strip("C1", 16), strip("8x32", 32), strip("4x64", 64), strip("2x128", 128), strip("1x256", 256),
        of("C2_1", ONE, c2), of("C2_2", TWO, &[(T, AS_IS), (T, R)]), of("C2_4", FOUR, c2),
        of("C4_1", ONE, c4), of("C4_4", FOUR, c4),
        of("D2_+1", ONE, d2), of("D2_+2", FOUR, d2), of("D2_x", ONE, &[(U, AS_IS)]),
        of("D4_+1", ONE, d4), of("D4_+2", TWO, d4), of("D4_+4", FOUR, d4),
        of("D4_x1", ONE, d4_x), of("D4_x4", FOUR, d4_x), of("D8_1", ONE, d8), of("D8_4", FOUR, d8),
    ]
};

impl FromStr for Symmetry {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let found = SYMMETRIES.into_iter().find(|symmetry| symmetry.name.eq_ignore_ascii_case(text.trim()));
        found.with_context(|| {
            format!("'{text}' is no symmetry; there are {}", SYMMETRIES.map(|known| known.name).join(", "))
        })
    }
}

impl fmt::Display for Symmetry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Symmetry {
    pub fn soup(&self, id: &str) -> CellSet {
        let mut bits = CellSetBuilder::with_capacity(16);
        for (index, &byte) in (0..).zip(Sha256::digest(id).iter()) {
            bits.add_bits(Cell::new(8 * index % self.width, 8 * index / self.width), byte.reverse_bits().into());
        }
        let square = bits.finish();
        if self.parts == [(Base::Square, (false, false))] {
            return square;
        }
        let mut soup = CellSetBuilder::default();
        for &(base, (mirrors_x, mirrors_y)) in self.parts {
            // apgsearch once laid this symmetry out otherwise, and still does for ids of that time.
            let base = if self.name == "C2_2" && id.starts_with("l_") { Base::Square } else { base };
            for cell @ Cell { x, y } in square.iter() {
                let (is_kept, is_transposed) = match base {
                    Base::Square => (true, false),
                    Base::Transposed => (false, true),
                    Base::Upper => (x >= y, x >= y),
                    Base::Lower => (x <= y, x <= y),
                };
                for Cell { x, y } in
                    [is_kept.then_some(cell), is_transposed.then_some(Cell::new(y, x))].into_iter().flatten()
                {
                    soup.add(Cell::new(
                        if mirrors_x { self.axes.0 - x } else { x },
                        if mirrors_y { self.axes.1 - y } else { y },
                    ));
                }
            }
        }
        soup.finish()
    }
}

/// The soup that a name such as `C1/ducklife_a_17` stands for.
pub fn read(name: &str) -> Option<Draft> {
    let (symmetry, id) =
        name.split_once('/').filter(|(_, id)| id.ends_with(|c: char| c.is_ascii_digit()) && is_prefix(id))?;
    let mut draft =
        Draft { cells: symmetry.parse::<Symmetry>().ok()?.soup(id).into(), place: Place::Golly, ..Draft::default() };
    draft.notes.set_name(name);
    Some(draft)
}

/// Whether ids may start with this. It has to be safe in a file's name, and in a PATTERN.
pub fn is_prefix(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}
