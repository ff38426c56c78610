//! One generation for hundreds of cells at once: each bit of a vector is a cell, and each lane a piece of a row.
//!
//! The code is written once against `fearless_simd`, and compiled for each instruction set and each [`Logic`].

mod logic;
mod rows;
mod table;
mod totalistic;

use fearless_simd::{Level, Simd, prelude::*, u64x4, u64x8};

use crate::rule::LifeLike;
pub use logic::Logic;
use rows::{Across, filled};
pub use rows::{Rows, Triples};
pub use table::Table;
use totalistic::{Counts, Life};

/// How many bytes the widest vector has. Cells that are bytes are computed in multiples of this.
pub const LANES: usize = 64;

/// Advances a rectangle in which row `y` is lane `y / n` of vector `y % n`, so that most rows have the rows above and
/// below in the same lane. It is 32x32, or 64 wide with an even `n` of up to 16. Each generation spoils one more ring
/// of cells at the edge.
#[inline(always)]
pub fn advance_rows<S: Simd, V: Rows<S>, L: Logic>(simd: S, logic: &L, rows: &mut [V], generations: u32) {
    // Constant conditions, so that only one branch is compiled for each vector.
    if const { L::IS_TOTALISTIC } {
        advance_in_pairs(simd, logic, rows, generations);
    } else if const { size_of::<V::Element>() == 8 } {
        advance_singly::<S, V, 18>(simd, logic, rows, generations);
    } else if const { V::LEN == 8 } {
        advance_singly::<S, V, 6>(simd, logic, rows, generations);
    } else {
        advance_singly::<S, V, 4>(simd, logic, rows, generations);
    }
}

/// Not inlined, because the code for these rules is long. `N` is at least two more than the vectors.
#[inline(never)]
fn advance_singly<S: Simd, V: Rows<S>, const N: usize>(simd: S, logic: &impl Logic, rows: &mut [V], generations: u32) {
    simd.vectorize(
        #[inline(always)]
        || {
            // A tile always has 32 rows, and it helps the compiler to know that.
            let n = if size_of::<V::Element>() == 8 { rows.len() } else { N - 2 };
            let rows = &mut rows[..n];
            let mut triples = [Triples::of(filled::<S, V>(simd, 0)); N];
            for _ in 0..generations {
                triples[0] = Triples::of(rows[n - 1].earlier_lanes());
                triples[n + 1] = Triples::of(rows[0].later_lanes());
                triples[1..].iter_mut().zip(&*rows).for_each(|(triples, &row)| *triples = Triples::of(row));
                for (y, row) in rows.iter_mut().enumerate() {
                    *row = logic.next(simd, &[triples[y], triples[y + 1], triples[y + 2]]);
                }
            }
        },
    );
}

#[inline(always)]
fn advance_in_pairs<S: Simd, V: Rows<S>>(simd: S, logic: &impl Logic, rows: &mut [V], generations: u32) {
    let n = rows.len();
    for _ in 0..generations {
        let (first, last) = (Triples::of(rows[0]).summed(), Triples::of(rows[n - 1]).summed());
        // Of the rows beyond the ends only the sums are read.
        let mut above = Across { ones: last.ones.earlier_lanes(), twos: last.twos.earlier_lanes(), ..last };
        let wrapped = Across { ones: first.ones.later_lanes(), twos: first.twos.later_lanes(), ..first };
        let mut here = first;
        for y in (0..n / 2 - 1).map(|pair| 2 * pair) {
            let (below, beyond) = (Triples::of(rows[y + 1]).summed(), Triples::of(rows[y + 2]).summed());
            [rows[y], rows[y + 1]] = logic.next_two(simd, [above, here, below, beyond]);
            (above, here) = (below, beyond);
        }
        [rows[n - 2], rows[n - 1]] = logic.next_two(simd, [above, here, last, wrapped]);
    }
}

/// Work that is generic over the instruction set and the rule.
pub trait Task {
    type Output;
    /// Implementations must be `#[inline(always)]`, to be compiled with the instruction set's features.
    ///
    /// `W` is the vector that suits it: a wider one would not leave enough registers for the sums.
    fn run<S: Simd, W: Rows<S, Element = u64>, L: Logic>(self, simd: S, logic: &L) -> Self::Output;
}

/// Work that needs the processor's instructions, but not the rule.
pub trait Look {
    type Output;
    /// As in [`Task`], it must be `#[inline(always)]`.
    fn look<S: Simd>(self, simd: S) -> Self::Output;
}

#[inline(always)]
fn run_on<S: Simd, T: Task>(simd: S, task: T, logic: &impl Logic) -> T::Output {
    if const { S::u64s::LEN == 8 } {
        task.run::<S, u64x8<S>, _>(simd, logic)
    } else {
        task.run::<S, u64x4<S>, _>(simd, logic)
    }
}

enum AnyLogic {
    Life,
    Counts(Counts),
    Table(Table),
}

/// A two-state rule, and the instruction set to run it on.
pub struct Kernel {
    rule: LifeLike,
    level: Level,
    logic: AnyLogic,
}

impl Kernel {
    pub fn new(rule: LifeLike, level: Level) -> Self {
        let logic = match (!rule.is_life()).then(|| rule.totalistic()) {
            None => AnyLogic::Life,
            Some(Some(counts)) => AnyLogic::Counts(Counts::new(counts)),
            Some(None) => AnyLogic::Table(Table::new(&rule)),
        };
        Self { rule, level, logic }
    }

    /// For a board whose x and y are swapped.
    pub fn transposed(&self) -> Self {
        Self::new(LifeLike::from_fn(|block| self.rule.lives(crate::rule::images(block)[4])), self.level)
    }

    #[inline]
    pub fn look<T: Look>(&self, look: T) -> T::Output {
        fearless_simd::dispatch!(self.level, simd => look.look(simd))
    }

    #[inline]
    pub fn run<T: Task>(&self, task: T) -> T::Output {
        match &self.logic {
            AnyLogic::Life => fearless_simd::dispatch!(self.level, simd => run_on(simd, task, &Life)),
            AnyLogic::Counts(counts) => fearless_simd::dispatch!(self.level, simd => run_on(simd, task, counts)),
            AnyLogic::Table(table) => fearless_simd::dispatch!(self.level, simd => run_on(simd, task, table)),
        }
    }
}
