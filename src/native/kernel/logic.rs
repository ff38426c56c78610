//! What the kernel needs of a rule.

use fearless_simd::Simd;

use super::rows::{Across, Rows, Triples};

/// A rule in the form of vector instructions.
pub trait Logic: Sync {
    /// Whether the rule needs only the sums along rows, and so has `next_two`.
    const IS_TOTALISTIC: bool = false;

    /// The middle one of three rows.
    fn next<S: Simd, V: Rows<S>>(&self, simd: S, rows: &[Triples<V>; 3]) -> V;

    /// The middle two of four rows, which share much of the work.
    fn next_two<S: Simd, V: Rows<S>>(&self, _: S, _: [Across<V>; 4]) -> [V; 2] {
        unreachable!("only totalistic rules are run in pairs")
    }
}
