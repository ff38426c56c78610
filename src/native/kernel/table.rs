//! Rules that follow no simpler law, by looking up each cell.

use fearless_simd::{Simd, prelude::*};

use super::logic::Logic;
use super::rows::{Rows, Triples};
use crate::rule::Rule;

/// Any rule. The rows above and below pick one of 64 bytes, and the middle row picks a bit of it.
pub struct Table([u8; 64]);

impl Table {
    /// About how many more operations than Life it takes. Only the widest vectors hold all of it at once.
    pub fn gates<S: Simd>(_: S) -> u32 {
        if S::u8s::LEN == 64 { 60 } else { 180 }
    }

    pub fn new(rule: &Rule) -> Self {
        // A row's west cell is its lowest bit here, and its highest in a neighbourhood.
        let row = |cells: usize| u16::from((cells as u8 & 7).reverse_bits() >> 5);
        let lives = |outer: usize, middle: usize| rule.lives(row(outer) << 6 | row(middle) << 3 | row(outer >> 3));
        Self(std::array::from_fn(|outer| (0..8).map(|middle| u8::from(lives(outer, middle)) << middle).sum()))
    }
}

/// In each byte, the three cells around the byte's cell `bit`, moved so that they start at bit `to`.
#[inline(always)]
fn triple<S: Simd, V: Rows<S>>(row: Triples<V>, bit: u32, to: u32) -> V::ByteVector {
    let (cells, from) = if bit < 2 { (row.west, bit) } else { (row.east, bit - 2) };
    (if from >= to { cells >> (from - to) } else { cells << (to - from) }).to_bytes() & (7u8 << to)
}

impl Logic for Table {
    #[inline(always)]
    fn next<S: Simd, V: Rows<S>>(&self, simd: S, &[above, here, below]: &[Triples<V>; 3]) -> V {
        let width = V::ByteVector::LEN;
        let single_bits = V::ByteVector::from_slice(simd, &[[1, 2, 4, 8, 16, 32, 64, 128]; 8].as_flattened()[..width]);
        let mut next = V::ByteVector::splat(simd, 0);
        macro_rules! for_each_bit {
            ($($bit:literal)*) => {$(
                let outer = triple(above, $bit, 0) | triple(below, $bit, 3);
                let mut fates = V::ByteVector::splat(simd, 0);
                for (part, table) in self.0.chunks_exact(width).enumerate() {
                    fates |= V::ByteVector::from_slice(simd, table).swizzle_dyn_precise(outer - (part * width) as u8);
                }
                let fate = fates & single_bits.swizzle_dyn_within_blocks(triple(here, $bit, 0));
                next = fate.simd_eq(0).select(next, next | 1u8 << $bit);
            )*};
        }
        for_each_bit!(0 1 2 3 4 5 6 7);
        V::from_bytes(next)
    }
}
