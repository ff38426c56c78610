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
        permuted(self, [15, 8, 9, 10, 11, 12, 13, 14, 0, 1, 2, 3, 4, 5, 6, 7])
    }

    #[inline(always)]
    fn later_lanes(self) -> Self {
        permuted(self, [8, 9, 10, 11, 12, 13, 14, 15, 1, 2, 3, 4, 5, 6, 7, 0])
    }
}

/// Each lane takes the value of the one that `sources` names.
#[inline(always)]
fn permuted<S: Simd>(rows: u32x16<S>, sources: [u32; 16]) -> u32x16<S> {
    let bytes = u32x16::from_slice(rows.simd, &sources) * 0x0404_0404 + 0x0302_0100;
    u32x16::from_bytes(rows.to_bytes().swizzle_dyn(bytes.to_bytes()))
}

/// Any function of three bits, whose value for `a`, `b` and `c` is bit `4a + 2b + c` of `TABLE`. `None` unless the
/// processor has one instruction for that. The compiler finds only some of them by itself.
#[inline(always)]
pub fn gate<const TABLE: i32, S: Simd, V: Rows<S>>(a: V, b: V, c: V) -> Option<V> {
    #[cfg(target_arch = "x86_64")]
    if const { V::ByteVector::LEN == 64 && S::u8s::LEN == 64 } {
        let token = a.token().level().as_avx512()?;
        use fearless_simd::{Avx512, u8x64};
        fearless_simd::kernel!(
            #[inline(always)]
            fn ternary<const TABLE: i32>(token: Avx512, inputs: [u8x64<Avx512>; 3]) -> u8x64<Avx512> {
                let [a, b, c] = inputs;
                std::arch::x86_64::_mm512_ternarylogic_epi32::<TABLE>(a.into(), b.into(), c.into()).simd_into(token)
            }
        );
        let inputs = [a.to_bytes(), b.to_bytes(), c.to_bytes()];
        let [a, b, c] = [inputs[0].as_slice(), inputs[1].as_slice(), inputs[2].as_slice()];
        let bytes = ternary::<TABLE>(
            token,
            [u8x64::from_slice(token, a), u8x64::from_slice(token, b), u8x64::from_slice(token, c)],
        );
        return Some(V::from_bytes(V::ByteVector::from_slice(inputs[0].token(), bytes.as_slice())));
    }
    let _ = (a, b, c);
    None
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
    (gate::<0x96, S, V>(a, b, c).unwrap_or(a ^ b ^ c), gate::<0xe8, S, V>(a, b, c).unwrap_or((a & b) | ((a ^ b) & c)))
}

#[inline(always)]
pub fn choose<S: Simd, V: Rows<S>>(condition: V, then: V, otherwise: V) -> V {
    (condition & then) | (!condition & otherwise)
}
