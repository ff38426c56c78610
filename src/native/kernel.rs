//! One generation for hundreds of cells at once: each bit of a vector is a cell, and each lane a piece of a row.
//!
//! The code is written once against `fearless_simd`, and compiled for each instruction set and each [`Logic`].

use std::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

use fearless_simd::{Level, Simd, prelude::*, u8x64, u32x16, u64x8};

use crate::rule::{Rule, Totalistic};

/// 512 cells.
pub trait Rows<S: Simd>:
    Bytes<Bytes = u8x64<S>>
    + Copy
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    /// Each lane takes the value of the one before it.
    fn earlier_lanes(self) -> Self;
    fn later_lanes(self) -> Self;
}

impl<S: Simd> Rows<S> for u64x8<S> {
    #[inline(always)]
    fn earlier_lanes(self) -> Self {
        self.slide::<7>(self)
    }

    #[inline(always)]
    fn later_lanes(self) -> Self {
        self.slide::<1>(self)
    }
}

/// The even lanes are kept in the low half and the odd ones in the high. Where a register holds only a half, moving
/// all lanes by one is then a single shuffle.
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

/// For each cell: its left neighbour, itself, its right neighbour, and their sum as two bits.
#[derive(Clone, Copy)]
pub struct Across<V> {
    west: V,
    own: V,
    east: V,
    ones: V,
    twos: V,
}

impl<V> Across<V> {
    #[inline(always)]
    pub fn new<S: Simd>(west: V, own: V, east: V) -> Self
    where
        V: Rows<S>,
    {
        let (ones, twos) = add(west, own, east);
        Self { west, own, east, ones, twos }
    }

    /// For rows that are each a whole lane.
    #[inline(always)]
    fn of<S: Simd>(rows: V) -> Self
    where
        V: Rows<S>,
    {
        Self::new(rows << 1, rows, rows >> 1)
    }
}

macro_rules! each_field {
    ($across:expr, $method:ident) => {{
        let Across { west, own, east, ones, twos } = $across;
        Across {
            west: west.$method(),
            own: own.$method(),
            east: east.$method(),
            ones: ones.$method(),
            twos: twos.$method(),
        }
    }};
}

/// The low and high bit of a sum.
#[inline(always)]
fn add<S: Simd, V: Rows<S>>(a: V, b: V, c: V) -> (V, V) {
    (a ^ b ^ c, (a & b) | ((a ^ b) & c))
}

#[inline(always)]
fn choose<S: Simd, V: Rows<S>>(condition: V, then: V, otherwise: V) -> V {
    (condition & then) | (!condition & otherwise)
}

/// A rule in the form of vector instructions.
pub trait Logic: Sync {
    /// Whether up and down may change places.
    const IS_SYMMETRIC: bool = true;

    fn next<S: Simd, V: Rows<S>>(&self, simd: S, above: Across<V>, here: Across<V>, below: Across<V>) -> V;

    /// The middle two of four rows. Upside down, the first starts with the same sums as the second.
    #[inline(always)]
    fn next_two<S: Simd, V: Rows<S>>(&self, simd: S, [a, b, c, d]: [Across<V>; 4]) -> [V; 2] {
        [if Self::IS_SYMMETRIC { self.next(simd, c, b, a) } else { self.next(simd, a, b, c) }, self.next(simd, b, c, d)]
    }
}

pub struct Life;

impl Logic for Life {
    #[inline(always)]
    fn next<S: Simd, V: Rows<S>>(&self, _: S, above: Across<V>, here: Across<V>, below: Across<V>) -> V {
        // The 3x3 total is ones + 2 * (carry + twos) + 4 * fours. Alive on 3, or on 4 if alive already.
        let (ones, carry) = add(above.ones, here.ones, below.ones);
        let (twos, fours) = add(above.twos, here.twos, below.twos);
        let is_odd_pair = carry ^ twos;
        choose(ones, is_odd_pair & !fours, here.own & !is_odd_pair & (carry ^ fours))
    }
}

/// A totalistic rule as its differences from Life. Most have few, and only those cost anything.
///
/// For each 3x3 total that differs: all ones if a dead centre fares otherwise, and if a live one does.
pub struct Counts([Option<[u32; 2]>; 10]);

impl Counts {
    fn new(Totalistic { birth, survival }: Totalistic) -> Self {
        let differences = [birth ^ Totalistic::LIFE.birth, (survival ^ Totalistic::LIFE.survival) << 1];
        let flips = |total| differences.map(|totals| if totals >> total & 1 == 1 { u32::MAX } else { 0 });
        Self(std::array::from_fn(|total| Some(flips(total)).filter(|flips| *flips != [0; 2])))
    }
}

impl Logic for Counts {
    #[inline(always)]
    fn next<S: Simd, V: Rows<S>>(&self, simd: S, above: Across<V>, here: Across<V>, below: Across<V>) -> V {
        let (ones, carry) = add(above.ones, here.ones, below.ones);
        let (twos, fours) = add(above.twos, here.twos, below.twos);
        let (bit1, bit2, bit3) = (carry ^ twos, (carry & twos) ^ fours, carry & twos & fours);
        let mut next = Life.next(simd, above, here, below);
        macro_rules! amend {
            ($($total:literal if $has_total:expr,)*) => {$(
                if let Some([dead, live]) = self.0[$total] {
                    let (dead, live) = (u32x16::splat(simd, dead).to_bytes(), u32x16::splat(simd, live).to_bytes());
                    next = next ^ ($has_total & choose(here.own, V::from_bytes(live), V::from_bytes(dead)));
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

/// Any rule. The rows above and below pick one of 64 bytes, and the middle row picks a bit of it.
pub struct Table([u8; 64]);

impl Table {
    fn new(rule: &Rule) -> Self {
        // A row's west cell is its lowest bit here, and its highest in a neighbourhood.
        let row = |cells: usize| u16::from((cells as u8 & 7).reverse_bits() >> 5);
        let lives = |outer: usize, middle: usize| rule.lives(row(outer) << 6 | row(middle) << 3 | row(outer >> 3));
        Self(std::array::from_fn(|outer| (0..8).map(|middle| u8::from(lives(outer, middle)) << middle).sum()))
    }
}

/// In each byte, the three cells around the byte's cell `bit`, moved so that they start at bit `to`.
#[inline(always)]
fn triple<S: Simd, V: Rows<S>>(row: Across<V>, bit: u32, to: u32) -> u8x64<S> {
    let (cells, from) = if bit < 2 { (row.west, bit) } else { (row.east, bit - 2) };
    (if from >= to { cells >> (from - to) } else { cells << (to - from) }).to_bytes() & (7 << to)
}

impl Logic for Table {
    const IS_SYMMETRIC: bool = false;

    #[inline(always)]
    fn next<S: Simd, V: Rows<S>>(&self, simd: S, above: Across<V>, here: Across<V>, below: Across<V>) -> V {
        let table = u8x64::from_slice(simd, &self.0);
        let single_bits = u64x8::splat(simd, 0x8040_2010_0804_0201).to_bytes();
        let mut next = u8x64::splat(simd, 0);
        macro_rules! for_each_bit {
            ($($bit:literal)*) => {$(
                let fates = table.swizzle_dyn(triple(above, $bit, 0) | triple(below, $bit, 3));
                let fate = fates & single_bits.swizzle_dyn_within_blocks(triple(here, $bit, 0));
                next = fate.simd_eq(0).select(next, next | 1u8 << $bit);
            )*};
        }
        for_each_bit!(0 1 2 3 4 5 6 7);
        V::from_bytes(next)
    }
}

/// Advances a square in which row `y` is lane `y / N` of vector `y % N`, so that most rows have the rows above and
/// below in the same lane. Each generation spoils one more ring of cells at the square's edge.
#[inline(always)]
#[expect(unused_assignments, reason = "the last pair has no next one")]
pub fn advance_square<S: Simd, V: Rows<S>, const N: usize>(
    simd: S,
    logic: &impl Logic,
    mut rows: [V; N],
    generations: u32,
) -> [V; N] {
    const { assert!(N.is_multiple_of(2) && N <= 8) };
    for _ in 0..generations {
        let (first, last) = (Across::of(rows[0]), Across::of(rows[N - 1]));
        let (mut above, mut here) = (each_field!(last, earlier_lanes), first);
        // Two rows at a time, written out: the compiler then keeps their sums in registers, and shares some.
        macro_rules! pairs {
            ($($y:literal)*) => {$(
                if $y < N {
                    let below = if $y + 2 == N { last } else { Across::of(rows[$y + 1]) };
                    let beyond = if $y + 2 == N { each_field!(first, later_lanes) } else { Across::of(rows[$y + 2]) };
                    [rows[$y], rows[$y + 1]] = logic.next_two(simd, [above, here, below, beyond]);
                    (above, here) = (below, beyond);
                }
            )*};
        }
        pairs!(0 2 4 6);
    }
    rows
}

/// Work that is generic over the instruction set and the rule.
pub trait Task {
    type Output;
    /// Implementations must be `#[inline(always)]`, to be compiled with the instruction set's features.
    fn run<S: Simd>(self, simd: S, logic: &impl Logic) -> Self::Output;
}

enum AnyLogic {
    Life,
    Counts(Counts),
    Table(Table),
}

/// A two-state rule, and the instruction set to run it on.
pub struct Kernel {
    level: Level,
    logic: AnyLogic,
}

impl Kernel {
    pub fn new(rule: &Rule, level: Level) -> Self {
        let logic = match rule.totalistic() {
            _ if rule.is_life() => AnyLogic::Life,
            Some(counts) => AnyLogic::Counts(Counts::new(counts)),
            None => AnyLogic::Table(Table::new(rule)),
        };
        Self { level, logic }
    }

    #[inline]
    pub fn run<T: Task>(&self, task: T) -> T::Output {
        match &self.logic {
            AnyLogic::Life => fearless_simd::dispatch!(self.level, simd => task.run(simd, &Life)),
            AnyLogic::Counts(counts) => fearless_simd::dispatch!(self.level, simd => task.run(simd, counts)),
            AnyLogic::Table(table) => fearless_simd::dispatch!(self.level, simd => task.run(simd, table)),
        }
    }
}
