//! Reading Catagolue's names for objects, such as `xq4_153`. `analysis` explains them, and makes them.

use anyhow::{Result, bail, ensure};

use super::{Draft, Place};
use crate::geometry::{Cell, CellSetBuilder, Size};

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
    let (mut cells, mut next, mut characters) = (CellSetBuilder::default(), Cell::default(), code.chars());
    while let Some(character) = characters.next() {
        match (character, character.to_digit(32)) {
            (_, Some(column)) => {
                (0..5).filter(|bit| column >> bit & 1 == 1).for_each(|bit| cells.add(next.moved(0, bit)));
                next.x += 1;
            }
            ('w', _) => next.x += 2,
            ('x', _) => next.x += 3,
            ('y', _) => next.x += 4 + i64::from(characters.next().and_then(|gap| gap.to_digit(36)).unwrap_or(0)),
            ('z', _) => next = Cell::new(0, next.y + 5),
            _ => bail!("'{character}' has no place in the apgcode of a two-state object"),
        }
    }
    let cells = cells.finish();
    let population = cells.population();
    ensure!(
        prefix.strip_prefix("xs").is_none_or(|stated| stated.parse() == Ok(population)),
        "this apgcode spells out {population} cells, but starts with {prefix}; is it mistyped?"
    );
    let mut draft =
        Draft { cells: cells.at_origin().into(), place: Place::Unstated(Size::default()), ..Draft::default() };
    draft.notes.set_name(name);
    Ok(draft)
}
