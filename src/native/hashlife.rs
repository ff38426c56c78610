//! Gosper's HashLife: a square's cells decide its middle half for a quarter of its width in generations, and since
//! equal squares share a node, each such future is worked out only once.
//!
//! The recursion ends at 64x64, which the vector kernel computes faster than the smaller squares can be looked up.
//! A step need not be a power of two: the part that is not goes into the second of the recursion's two stages.
//! When memory runs out the step is abandoned, garbage is collected, and it is tried again, shorter if need be.

use std::time::Instant;

use anyhow::{Result, ensure};
use fearless_simd::{Simd, prelude::*, u32x4, u32x16, u64x8};
use rustc_hash::FxHashMap;

use super::kernel::{Kernel, Logic, Task, advance_square};
use crate::cancel::Cancel;
use crate::geometry::CellSet;
use crate::quadtree::{LEAF_LEVEL, Leaf, Level, NodeId, Quadtree, Root, Store, plant};

const BASE_LEVEL: Level = LEAF_LEVEL + 1;
/// The generations in the future of a square of the base level.
pub const BASE_STEP: u64 = 1 << (BASE_LEVEL - 2);

pub struct HashLife<'a> {
    store: Store,
    root: Root,
    kernel: &'a Kernel,
    /// Futures that are nearer than the furthest possible, which the store keeps.
    near_futures: FxHashMap<(NodeId, u64), NodeId>,
    cancel: &'a Cancel,
    limits: Limits,
    /// Counts down to the next look at the limits.
    patience: u32,
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub memory: usize,
    pub deadline: Option<Instant>,
}

/// Why a step was abandoned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Memory,
    Deadline,
    Cancelled,
}

impl<'a> HashLife<'a> {
    pub fn new(tree: Quadtree, kernel: &'a Kernel, cancel: &'a Cancel) -> Self {
        let (store, root) = tree.into_parts();
        let limits = Limits { memory: 0, deadline: None };
        Self { store, root, kernel, near_futures: FxHashMap::default(), cancel, limits, patience: 0 }
    }

    /// Goes on with other cells, and all that has been learnt so far.
    pub fn replant(&mut self, cells: &CellSet) {
        self.root = plant(&mut self.store, cells);
    }

    /// Lends the board out as a tree.
    pub fn with_tree<T>(&mut self, read: impl FnOnce(&Quadtree) -> T) -> Result<T> {
        let tree = Quadtree::new(std::mem::take(&mut self.store), self.root)?;
        let value = read(&tree);
        (self.store, self.root) = tree.into_parts();
        Ok(value)
    }

    pub fn into_tree(self) -> Result<Quadtree> {
        Quadtree::new(self.store, self.root)
    }

    pub fn bytes(&self) -> usize {
        self.store.bytes() + 3 * self.near_futures.capacity() * size_of::<(NodeId, u64, NodeId)>()
    }

    /// Advances by exactly `generations`, or not at all.
    pub fn step(&mut self, generations: u64, limits: Limits) -> Result<(), Stop> {
        self.limits = limits;
        self.near_futures.clear();
        // The middle half of the root must hold the cells and all that they can grow into.
        let level = self.root.level.max(generations.ilog2() + 2) + 2;
        let mut root = self.root;
        while root.level < level {
            root = root.padded(&mut self.store);
        }
        let id = self.future(root.id, level, generations)?;
        self.root = Root { id, level: level - 1 }.trimmed(&mut self.store);
        Ok(())
    }

    /// Frees memory, and keeps the futures of the board's own squares unless that leaves too little room.
    pub fn collect_garbage(&mut self, memory: usize) {
        self.near_futures = FxHashMap::default();
        self.root.id = self.store.collect_garbage(self.root.id, true);
        if self.bytes() > memory / 3 {
            self.root.id = self.store.collect_garbage(self.root.id, false);
        }
    }

    /// Advances by `generations`, in steps as long as the memory allows.
    pub fn run(&mut self, generations: u64, memory: usize, progress: &mut dyn FnMut(u64)) -> Result<()> {
        let (mut done, mut step, mut has_collected) = (0, 4 * BASE_STEP, false);
        while done < generations {
            step = step.min(generations - done);
            match self.step(step, Limits { memory, deadline: None }) {
                Ok(()) => {
                    done += step;
                    progress(step);
                    let has_room = self.bytes() < memory / 2;
                    (step, has_collected) = (step.saturating_mul(if has_room { 4 } else { 1 }), false);
                }
                Err(Stop::Memory) => {
                    ensure!(step > 1 || !has_collected, "the board does not fit in {memory} bytes; raise --memory");
                    self.collect_garbage(memory);
                    (step, has_collected) = (if has_collected { step.div_ceil(4) } else { step }, true);
                }
                Err(Stop::Cancelled | Stop::Deadline) => self.cancel.check()?,
            }
        }
        Ok(())
    }

    /// The middle half of a square, after at most a quarter of its width in generations.
    #[inline(always)]
    fn future(&mut self, id: NodeId, level: Level, generations: u64) -> Result<NodeId, Stop> {
        if 1u64.checked_shl(level - 2) != Some(generations) {
            return self.near_future(id, level, generations);
        }
        match self.store.future(id) {
            Some(known) => Ok(known),
            None => self.compute(id, level, generations).inspect(|&future| self.store.set_future(id, future)),
        }
    }

    fn near_future(&mut self, id: NodeId, level: Level, generations: u64) -> Result<NodeId, Stop> {
        if id == NodeId::EMPTY {
            return Ok(id);
        } else if generations == 0 && level > BASE_LEVEL {
            let [nw, ne, sw, se] = self.store.quadrants(id).map(|quadrant| self.store.quadrants(quadrant));
            return Ok(self.store.join([nw[3], ne[2], sw[1], se[0]]));
        } else if let Some(&known) = self.near_futures.get(&(id, generations)) {
            return Ok(known);
        }
        self.compute(id, level, generations).inspect(|&future| _ = self.near_futures.insert((id, generations), future))
    }

    fn compute(&mut self, id: NodeId, level: Level, generations: u64) -> Result<NodeId, Stop> {
        let quadrants = self.store.quadrants(id);
        if level == BASE_LEVEL {
            let leaves = quadrants.map(|leaf| self.store.leaf(leaf));
            let leaf = self.kernel.run(BaseCase { leaves, generations: generations as u32 });
            return Ok(self.store.add_leaf(&leaf));
        }
        self.check_limits()?;
        let half = 1u64.checked_shl(level - 3).unwrap_or(u64::MAX);
        let first = if generations >= half { half } else { 0 };

        // Nine overlapping squares of half the width, then four made of their futures.
        let [nw, ne, sw, se] = [0, 1, 2, 3].map(|corner| self.store.quadrants(quadrants[corner]));
        let [north, west, middle, east, south] = self.store.join_all([
            [nw[1], ne[0], nw[3], ne[2]],
            [nw[2], nw[3], sw[0], sw[1]],
            [nw[3], ne[2], sw[1], se[0]],
            [ne[2], ne[3], se[0], se[1]],
            [sw[1], se[0], sw[3], se[2]],
        ]);
        let mut nine = [quadrants[0], north, quadrants[1], west, middle, east, quadrants[2], south, quadrants[3]];
        for square in &mut nine {
            *square = self.future(*square, level - 1, first)?;
        }
        let around = |corner: usize| [nine[corner], nine[corner + 1], nine[corner + 3], nine[corner + 4]];
        let mut four = self.store.join_all([around(0), around(1), around(3), around(4)]);
        for square in &mut four {
            *square = self.future(*square, level - 1, generations - first)?;
        }
        Ok(self.store.join(four))
    }

    #[inline]
    fn check_limits(&mut self) -> Result<(), Stop> {
        if self.patience > 0 {
            self.patience -= 1;
            return Ok(());
        }
        self.patience = 32;
        match self.limits {
            _ if self.cancel.is_set() => Err(Stop::Cancelled),
            Limits { memory, .. } if self.bytes() > memory.min(Store::MAX_BYTES) => Err(Stop::Memory),
            Limits { deadline: Some(deadline), .. } if Instant::now() > deadline => Err(Stop::Deadline),
            _ => Ok(()),
        }
    }
}

/// The middle of four leaves, up to 16 generations on.
struct BaseCase<'a> {
    leaves: [&'a Leaf; 4],
    generations: u32,
}

impl Task for BaseCase<'_> {
    type Output = Leaf;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S, logic: &impl Logic) -> Leaf {
        let [nw, ne, sw, se] = self.leaves;
        let mut rows = [u64x8::splat(simd, 0); 8];
        for (y, rows) in rows.iter_mut().enumerate() {
            let west = u32x4::from_slice(simd, &nw.0[y]).combine(u32x4::from_slice(simd, &sw.0[y]));
            let east = u32x4::from_slice(simd, &ne.0[y]).combine(u32x4::from_slice(simd, &se.0[y]));
            let (west, east): (u32x16<S>, u32x16<S>) = (west.combine(west), east.combine(east));
            *rows = west.zip_low(east).bitcast();
        }
        let mut middle = Leaf::default();
        for (y, rows) in advance_square(simd, logic, rows, self.generations).into_iter().enumerate() {
            let halves: u32x16<S> = (rows >> 16).bitcast();
            middle.0[y].copy_from_slice(&halves.unzip_low(halves).as_slice()[2..6]);
        }
        middle
    }
}
