//! Rules that count neighbours, as adders.

use fearless_simd::Simd;

use super::logic::Logic;
use super::rows::{Across, Rows, Triples, add, choose, filled, gate};
use crate::rule::Totalistic;

/// A rule that needs only the sums along rows.
pub trait Adder: Sync {
    /// The fate of `own`, which is in either row of `pair`, when `other` is the third row around it.
    fn fate<S: Simd, V: Rows<S>>(&self, simd: S, pair: [Across<V>; 2], other: Across<V>, own: V) -> V;
}

impl<A: Adder> Logic for A {
    const IS_TOTALISTIC: bool = true;

    #[inline(always)]
    fn next<S: Simd, V: Rows<S>>(&self, simd: S, &[above, here, below]: &[Triples<V>; 3]) -> V {
        self.fate(simd, [above.summed(), here.summed()], below.summed(), here.own)
    }

    #[inline(always)]
    fn next_two<S: Simd, V: Rows<S>>(&self, simd: S, [a, b, c, d]: [Across<V>; 4]) -> [V; 2] {
        [self.fate(simd, [b, c], a, b.own), self.fate(simd, [b, c], d, c.own)]
    }
}

pub struct Life;

impl Adder for Life {
    /// Computer searches found both circuits.
    #[inline(always)]
    fn fate<S: Simd, V: Rows<S>>(&self, _: S, [a, b]: [Across<V>; 2], other: Across<V>, own: V) -> V {
        let ((ones, carry), (twos, fours)) = (add(a.ones, b.ones, other.ones), add(a.twos, b.twos, other.twos));
        if let (Some(low), Some(high)) = (gate::<0x47, S, V>(own, ones, fours), gate::<0x43, S, V>(carry, twos, fours))
            && let Some(fate) = gate::<0x42, S, V>(ones, low, high)
        {
            return fate;
        }
        // With gates of two inputs. The first four see only the pair, so two rows can share them.
        let (ones, twos, fours) = (a.ones ^ b.ones, a.twos ^ b.twos, a.twos & b.twos);
        let mixed = twos ^ a.ones;
        let (outer_ones, all_twos) = (other.ones ^ b.ones, other.twos ^ twos);
        let is_three_or_four = ((mixed | all_twos) ^ fours) & !((ones | outer_ones) ^ all_twos);
        is_three_or_four & ((outer_ones ^ a.ones) | own)
    }
}

/// A totalistic rule as its differences from Life. Most have few, and only those cost anything.
///
/// For each 3x3 total that differs: all ones if a dead centre fares otherwise, and if a live one does.
pub struct Counts([Option<[u32; 2]>; 10]);

impl Counts {
    pub fn new(Totalistic { birth, survival }: Totalistic) -> Self {
        let differences = [birth ^ Totalistic::LIFE.birth, (survival ^ Totalistic::LIFE.survival) << 1];
        let flips = |total| differences.map(|totals| if totals >> total & 1 == 1 { u32::MAX } else { 0 });
        Self(std::array::from_fn(|total| Some(flips(total)).filter(|flips| *flips != [0; 2])))
    }
}

impl Adder for Counts {
    #[inline(always)]
    fn fate<S: Simd, V: Rows<S>>(&self, simd: S, [a, b]: [Across<V>; 2], other: Across<V>, own: V) -> V {
        // The 3x3 total is ones + 2 * (carry + twos) + 4 * fours.
        let (ones, carry) = add(a.ones, b.ones, other.ones);
        let (twos, fours) = add(a.twos, b.twos, other.twos);
        let (bit1, bit2, bit3) = (carry ^ twos, (carry & twos) ^ fours, carry & twos & fours);
        let mut next = choose(ones, bit1 & !fours, own & !bit1 & bit2);
        macro_rules! amend {
            ($($total:literal if $has_total:expr,)*) => {$(
                if let Some([dead, live]) = self.0[$total] {
                    next ^= $has_total & choose(own, filled(simd, live), filled(simd, dead));
                }
            )*};
        }
        amend! {
            1 if ones & !bit1 & !bit2 & !bit3,
            2 if !ones & bit1 & !bit2,
            3 if ones & bit1 & !bit2,
            4 if !ones & !bit1 & bit2,
            5 if ones & !bit1 & bit2,
            6 if !ones & bit1 & bit2,
            7 if ones & bit1 & bit2,
            8 if !ones & bit3,
            9 if ones & bit3,
        }
        next
    }
}
