//! Vectors of cells, and the sums along their rows.

use fearless_simd::{Simd, prelude::*, u8x16, u32x4, u32x8, u32x16, u64x4, u64x8};

/// A vector of cells.
pub trait Rows<S: Simd>: SimdInt<S, ByteVector: SimdInt<S, Block = u8x16<S>>> {
    /// Each lane takes the value of the one before it.
    #[inline(always)]
    fn earlier_lanes(self) -> Self {
        self.rotate_elements_right::<1>()
    }

    #[inline(always)]
    fn later_lanes(self) -> Self {
        self.rotate_elements_left::<1>()
    }
}

impl<S: Simd> Rows<S> for u32x8<S> {}
impl<S: Simd> Rows<S> for u64x4<S> {}
impl<S: Simd> Rows<S> for u64x8<S> {}

/// The even lanes are kept in the low half and the odd ones in the high, so that a tile is also four of `u32x8`.
impl<S: Simd> Rows<S> for u32x16<S> {
    #[inline(always)]
    fn earlier_lanes(self) -> Self {
        let (even, odd) = self.split();
        odd.slide::<7>(odd).combine(even)
    }

    #[inline(always)]
    fn later_lanes(self) -> Self {
        let (even, odd) = self.split();
        odd.combine(even.slide::<1>(even))
    }
}

/// For each cell: its left neighbour, itself and its right neighbour.
#[derive(Clone, Copy)]
pub struct Triples<V> {
    pub west: V,
    pub own: V,
    pub east: V,
}

impl<V> Triples<V> {
    /// For rows that are each a whole lane.
    #[inline(always)]
    pub fn of<S: Simd>(rows: V) -> Self
    where
        V: Rows<S>,
    {
        Self { west: rows << 1u32, own: rows, east: rows >> 1u32 }
    }

    #[inline(always)]
    pub fn summed<S: Simd>(self) -> Across<V>
    where
        V: Rows<S>,
    {
        let (ones, twos) = add(self.west, self.own, self.east);
        Across { own: self.own, ones, twos }
    }
}

/// For each cell: itself, and the two bits of its sum with its left and right neighbours.
#[derive(Clone, Copy)]
pub struct Across<V> {
    pub own: V,
    pub ones: V,
    pub twos: V,
}

/// A vector whose every bit is as in `bits`, which are all zeros or all ones.
#[inline(always)]
pub fn filled<S: Simd, V: Rows<S>>(simd: S, bits: u32) -> V {
    let block = u32x4::splat(simd, bits).to_bytes();
    V::from_bytes(V::ByteVector::block_splat(block))
}

/// The low and high bit of a sum.
#[inline(always)]
pub fn add<S: Simd, V: Rows<S>>(a: V, b: V, c: V) -> (V, V) {
    (a ^ b ^ c, (a & b) | ((a ^ b) & c))
}

#[inline(always)]
pub fn choose<S: Simd, V: Rows<S>>(condition: V, then: V, otherwise: V) -> V {
    (condition & then) | (!condition & otherwise)
}
