//! Rules that follow no simpler law, by looking up each cell.

use fearless_simd::{Simd, prelude::*};

use super::logic::Logic;
use super::rows::{Rows, Triples};
use crate::rule::LifeLike;

/// Any rule. The rows above and below pick one of 64 bytes, and the middle row picks a bit of it.
pub struct Table {
    bytes: [u8; 64],
    /// Each 16 of the bytes, four times over.
    quarters: [[u8; 64]; 4],
}

impl Table {
    pub fn new(rule: &LifeLike) -> Self {
        // A row's west cell is its lowest bit here, and its highest in a neighbourhood.
        let row = |cells: usize| u16::from((cells as u8 & 7).reverse_bits() >> 5);
        let lives = |outer: usize, middle: usize| rule.lives(row(outer) << 6 | row(middle) << 3 | row(outer >> 3));
        let bytes = std::array::from_fn(|outer| (0..8).map(|middle| u8::from(lives(outer, middle)) << middle).sum());
        Self { bytes, quarters: [0, 16, 32, 48].map(|start| std::array::from_fn(|at| bytes[start + at % 16])) }
    }
}

/// In each byte, the three cells around the byte's cell `bit`, moved so that they start at bit `to`.
#[inline(always)]
fn triple<S: Simd, V: Rows<S>>(row: Triples<V>, bit: u32, to: u32) -> V::ByteVector {
    let (cells, from) = if bit < 2 { (row.west, bit) } else { (row.east, bit - 2) };
    (if from >= to { cells >> (from - to) } else { cells << (to - from) }).to_bytes() & (7u8 << to)
}

impl Table {
    /// Anything but 0 for each cell that lives. `outer` has the three cells above it, and then the three below.
    #[inline(always)]
    pub fn fates<S: Simd, V: Rows<S>>(&self, simd: S, outer: V::ByteVector, middle: V::ByteVector) -> V::ByteVector {
        self.bytes::<S, V>(simd, outer)
            & looked_up::<S, V>(simd, [[1, 2, 4, 8, 16, 32, 64, 128]; 8].as_flattened(), middle)
    }

    #[inline(always)]
    fn bytes<S: Simd, V: Rows<S>>(&self, simd: S, outer: V::ByteVector) -> V::ByteVector {
        if const { V::ByteVector::LEN == 64 } {
            return V::ByteVector::from_slice(simd, &self.bytes).swizzle_dyn(outer);
        }
        // Narrower instructions look up only among 16 bytes.
        let [a, b, c, d] = &self.quarters;
        let (low, is_even, is_early) = (outer & 15u8, (outer & 16u8).simd_eq(0), (outer & 32u8).simd_eq(0));
        let early = is_even.select(looked_up::<S, V>(simd, a, low), looked_up::<S, V>(simd, b, low));
        is_early.select(early, is_even.select(looked_up::<S, V>(simd, c, low), looked_up::<S, V>(simd, d, low)))
    }
}

#[inline(always)]
fn looked_up<S: Simd, V: Rows<S>>(simd: S, table: &[u8], indices: V::ByteVector) -> V::ByteVector {
    V::ByteVector::from_slice(simd, &table[..V::ByteVector::LEN]).swizzle_dyn_within_blocks(indices)
}

impl Logic for Table {
    #[inline(always)]
    fn next<S: Simd, V: Rows<S>>(&self, simd: S, &[above, here, below]: &[Triples<V>; 3]) -> V {
        let mut next = V::ByteVector::splat(simd, 0);
        macro_rules! for_each_bit {
            ($($bit:literal)*) => {$(
                let outer = triple(above, $bit, 0) | triple(below, $bit, 3);
                let fate = self.fates::<S, V>(simd, outer, triple(here, $bit, 0));
                next = fate.simd_eq(0).select(next, next | 1u8 << $bit);
            )*};
        }
        for_each_bit!(0 1 2 3 4 5 6 7);
        V::from_bytes(next)
    }
}
