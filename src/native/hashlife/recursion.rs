//! HashLife's recursion, as one thread runs it.
//!
//! It ends at 64x64, which the vector kernel computes faster than the smaller squares can be looked up. A step need
//! not be a power of two: the part that is not goes into the second of the two stages.
//!
//! Threads need no queue of work. All start from the root, and mark the squares that they are working on. A thread
//! leaves marked squares until last, and then joins in. Should two compute the same future, they get the same node.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use fearless_simd::Simd;

use crate::cancel::Cancel;
use crate::native::kernel::{Kernel, Logic, Rows, Task, advance_rows};
use crate::quadtree::{Claim, Full, Future, LEAF_LEVEL, Leaf, Level, NodeId, Root, Store};

const BASE_LEVEL: Level = LEAF_LEVEL + 1;
/// The generations in the future of a square of the base level.
pub const BASE_STEP: u64 = 1 << (BASE_LEVEL - 2);

/// Why a step was abandoned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Memory,
    Deadline,
    Cancelled,
}

impl From<Full> for Stop {
    fn from(_: Full) -> Self {
        Stop::Memory
    }
}

/// What all threads of a step have in common.
pub struct Shared<'a> {
    pub store: &'a Store,
    pub kernel: &'a Kernel,
    pub cancel: &'a Cancel,
    pub deadline: Option<Instant>,
    /// Set when the threads that only help may stop.
    pub is_over: AtomicBool,
}

impl Shared<'_> {
    /// The middle half of the root, after at most a quarter of its width in generations.
    pub fn future(&self, root: Root, generations: u64, claim: &mut Claim, is_backwards: bool) -> Result<NodeId, Stop> {
        // A copy, since the threads' claims lie side by side and each change would evict the others.
        let mut recursion =
            Recursion { shared: self, store: self.store, claim: claim.clone(), is_backwards, patience: 0 };
        let futures = recursion.futures([root.id], root.level, generations);
        *claim = recursion.claim;
        Ok(futures?[0])
    }
}

struct Recursion<'a> {
    shared: &'a Shared<'a>,
    store: &'a Store,
    claim: Claim,
    /// Two threads that start from opposite corners meet least.
    is_backwards: bool,
    /// Counts down to the next look at the clock.
    patience: u32,
}

impl Recursion<'_> {
    #[inline(always)]
    fn futures<const N: usize>(
        &mut self,
        squares: [NodeId; N],
        level: Level,
        generations: u64,
    ) -> Result<[NodeId; N], Stop> {
        let (mut memos, mut futures, mut unknown) = (squares, squares, 0u32);
        if generations == 0 && level > BASE_LEVEL {
            for square in &mut futures {
                let [nw, ne, sw, se] = self.store.grandchildren(*square);
                [*square] = self.store.join_all([[nw[3], ne[2], sw[1], se[0]]], &mut self.claim)?;
            }
            return Ok(futures);
        }
        if 1u64.checked_shl(level - 2) != Some(generations) {
            for memo in memos.iter_mut().filter(|memo| **memo != NodeId::EMPTY) {
                *memo = self.store.near_memo(*memo, generations, &mut self.claim)?;
            }
        }
        for (index, &memo) in memos.iter().enumerate() {
            let future = self.store.future(memo).known();
            futures[index] = future.unwrap_or_default();
            unknown |= u32::from(future.is_none()) << index;
        }
        // The low 16 bits are for a first round, and the high ones for the squares that it finds under way.
        while unknown != 0 {
            let round = if unknown & 0xffff == 0 { unknown } else { unknown & 0xffff };
            let bit = if self.is_backwards { round.ilog2() } else { round.trailing_zeros() };
            let index = bit as usize % 16;
            unknown ^= 1 << bit;
            let future = self.store.future(memos[index]);
            if let Some(known) = future.known() {
                futures[index] = known;
            } else if future == Future::UNDER_WAY && bit < 16 {
                unknown |= 1 << (bit + 16);
            } else {
                self.store.set_future(memos[index], Future::UNDER_WAY);
                futures[index] = self.compute(squares[index], level, generations)?;
                self.store.set_future(memos[index], Future::of(futures[index]));
            }
        }
        Ok(futures)
    }

    fn compute(&mut self, id: NodeId, level: Level, generations: u64) -> Result<NodeId, Stop> {
        let quadrants = self.store.quadrants(id);
        if level == BASE_LEVEL {
            return self.base_case(quadrants, generations as u32);
        }
        self.check_limits()?;
        let half = 1u64.checked_shl(level - 3).unwrap_or(u64::MAX);
        let first = if generations >= half { half } else { 0 };

        // Nine overlapping squares of half the width, then four made of their futures.
        let [nw, ne, sw, se] = self.store.grandchildren(id);
        let between = [
            [nw[1], ne[0], nw[3], ne[2]],
            [nw[2], nw[3], sw[0], sw[1]],
            [nw[3], ne[2], sw[1], se[0]],
            [ne[2], ne[3], se[0], se[1]],
            [sw[1], se[0], sw[3], se[2]],
        ];
        let [north, west, middle, east, south] = self.store.join_all(between, &mut self.claim)?;
        let nine = [quadrants[0], north, quadrants[1], west, middle, east, quadrants[2], south, quadrants[3]];
        let nine = self.futures(nine, level - 1, first)?;
        let around = |corner: usize| [nine[corner], nine[corner + 1], nine[corner + 3], nine[corner + 4]];
        let four = self.store.join_all([around(0), around(1), around(3), around(4)], &mut self.claim)?;
        let four = self.futures(four, level - 1, generations - first)?;
        Ok(self.store.join_all([four], &mut self.claim)?[0])
    }

    /// Not inlined, so that its leaves take no room in each frame of the recursion.
    #[inline(never)]
    fn base_case(&mut self, [nw, ne, sw, se]: [NodeId; 4], generations: u32) -> Result<NodeId, Stop> {
        let leaves = [self.store.leaf(nw), self.store.leaf(ne), self.store.leaf(sw), self.store.leaf(se)];
        let leaf = self.shared.kernel.run(BaseCase { leaves: &leaves, generations });
        Ok(self.store.share_leaf(&leaf, &mut self.claim)?)
    }

    #[inline]
    fn check_limits(&mut self) -> Result<(), Stop> {
        if self.patience > 0 {
            self.patience -= 1;
            return Ok(());
        }
        self.patience = 16;
        match self.shared.deadline {
            _ if self.shared.cancel.is_set() || self.shared.is_over.load(Ordering::Relaxed) => Err(Stop::Cancelled),
            Some(deadline) if Instant::now() > deadline => Err(Stop::Deadline),
            _ => Ok(()),
        }
    }
}

/// The middle of four leaves, up to 16 generations on.
struct BaseCase<'a> {
    leaves: &'a [Leaf; 4],
    generations: u32,
}

impl Task for BaseCase<'_> {
    type Output = Leaf;

    #[inline(always)]
    fn run<S: Simd, W: Rows<S, Element = u64>, L: Logic>(self, simd: S, logic: &L) -> Leaf {
        let mut rows = [0; 64];
        for (rows, [west, east]) in rows.chunks_exact_mut(Leaf::SIDE).zip(self.leaves.as_chunks().0) {
            for (y, row) in rows.iter_mut().enumerate() {
                *row = u64::from(west.row(y)) | u64::from(east.row(y)) << 32;
            }
        }
        // Halfway, the eight rows at either end can no longer reach the middle.
        let early = self.generations.saturating_sub(8);
        advance_words::<S, W>(simd, logic, &mut rows, early);
        advance_words::<S, W>(simd, logic, &mut rows[8..56], self.generations - early);
        let mut middle = Leaf::default();
        for y in 0..Leaf::SIDE {
            *middle.row_mut(y) = (rows[16 + y] >> 16) as u32;
        }
        middle
    }
}

/// [`advance_rows`] for up to 64 rows in their natural order.
#[inline(always)]
fn advance_words<S: Simd, W: Rows<S, Element = u64>>(simd: S, logic: &impl Logic, rows: &mut [u64], generations: u32) {
    let vectors = &mut [W::splat(simd, 0); 16][..rows.len() / W::LEN];
    let n = vectors.len();
    for (y, vector) in vectors.iter_mut().enumerate() {
        *vector = W::from_fn(simd, |lane| rows[lane * n + y]);
    }
    advance_rows(simd, logic, vectors, generations);
    for (y, vector) in vectors.iter().enumerate() {
        for lane in 0..W::LEN {
            rows[lane * n + y] = vector[lane];
        }
    }
}
