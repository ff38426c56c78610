//! Hensel's letters, which tell apart the ways to arrange a given number of neighbours.

use super::block::{MOORE, Neighbourhood};

/// One arrangement for each letter of 1 to 4 neighbours. Those of 5 to 7 are their complements.
#[rustfmt::skip]
const ARRANGEMENTS: [&[(char, Neighbourhood)]; 5] = [
    &[],
    &[('c', 1), ('e', 2)],
    &[('a', 3), ('c', 5), ('e', 10), ('i', 40), ('k', 33), ('n', 68)],
    &[('a', 11), ('c', 69), ('e', 42), ('i', 7), ('j', 14), ('k', 98), ('n', 13), ('q', 70), ('r', 41), ('y', 97)],
    &[('a', 15), ('c', 325), ('e', 170), ('i', 45), ('j', 106), ('k', 99), ('n', 71), ('q', 102), ('r', 43),
      ('t', 105), ('w', 78), ('y', 101), ('z', 108)],
];

/// The letters for `count` neighbours, each with one of its arrangements. 0 and 8 have none.
pub fn letters(count: u32) -> impl Iterator<Item = (char, Neighbourhood)> {
    let flip = if count > 4 { MOORE } else { 0 };
    ARRANGEMENTS[count.min(8 - count) as usize].iter().map(move |&(letter, block)| (letter, block ^ flip))
}
