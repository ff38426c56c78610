//! Reading Catagolue's names for objects, such as `xq4_153`. `analysis` explains them, and makes them.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};

use super::{Cells, Draft, Place};
use crate::geometry::{Cell, Layers, Size};

/// Whether a name is meant as an apgcode, of any kind.
pub fn is_one(name: &str) -> bool {
    let Some((prefix, code)) = name.split_once('_') else { return false };
    let is_numbered = |kind| prefix.strip_prefix(kind).is_some_and(|number: &str| number.parse::<u64>().is_ok());
    (["xs", "xp", "xq", "yl"].into_iter().any(is_numbered) || prefix == "ov" || prefix == "zz")
        && code.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

pub fn read(name: &str) -> Result<Draft> {
    let (prefix, code) = name.split_once('_').unwrap_or_default();
    ensure!(prefix.starts_with('x'), "only the apgcodes that start with xs, xp or xq spell out their cells");
    // With more states there is a picture for each bit of the state.
    let (mut cells, mut next, mut characters) = (BTreeMap::<Cell, u8>::new(), Cell::default(), code.chars());
    let mut plane = 1;
    while let Some(character) = characters.next() {
        match (character, character.to_digit(32)) {
            (_, Some(column)) => {
                (0..5)
                    .filter(|bit| column >> bit & 1 == 1)
                    .for_each(|bit| *cells.entry(next.moved(0, bit)).or_default() |= plane);
                next.x += 1;
            }
            ('w', _) => next.x += 2,
            ('x', _) => next.x += 3,
            ('y', _) => next.x += 4 + i64::from(characters.next().and_then(|gap| gap.to_digit(36)).unwrap_or(0)),
            ('z', _) => next = Cell::new(0, next.y + 5),
            ('_', _) if plane < 128 => (next, plane) = (Cell::default(), 2 * plane),
            _ => bail!("'{character}' has no place in an apgcode"),
        }
    }
    let cells = Layers::from_iter(cells);
    let (population, corner) = (cells.population(), cells.bounds().map(|bounds| bounds.min).unwrap_or_default());
    ensure!(
        prefix.strip_prefix("xs").is_none_or(|stated| stated.parse() == Ok(population)),
        "this apgcode spells out {population} cells, but starts with {prefix}; is it mistyped?"
    );
    let mut draft = Draft {
        cells: Cells::Layers(cells.moved(-corner.x, -corner.y)),
        place: Place::Unstated(Size::default()),
        ..Draft::default()
    };
    draft.notes.set_name(name);
    Ok(draft)
}
