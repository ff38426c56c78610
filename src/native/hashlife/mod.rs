//! Gosper's HashLife: a square's cells decide its middle half for a quarter of its width in generations, and since
//! equal squares share a node, each such future is worked out only once.

mod base;
mod recursion;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use anyhow::Result;

use super::job::Job;
use crate::geometry::Layers;
use crate::quadtree::{Claim, NodeId, Quadtree, Root, Store, plant};
use recursion::Shared;
pub use recursion::{BASE_STEP, Stop};

/// Threads share the work by getting out of each other's way, which suits only a few.
const MOST_THREADS: usize = 4;

pub struct HashLife {
    store: Store,
    root: Root,
    /// One for each thread.
    claims: Vec<Claim>,
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub memory: usize,
    pub deadline: Option<Instant>,
}

impl HashLife {
    pub fn new(tree: Quadtree) -> Self {
        let (store, root) = tree.into_parts();
        Self { store, root, claims: vec![Claim::default(); rayon::current_num_threads().min(MOST_THREADS)] }
    }

    /// Goes on with other cells, and all that has been learnt so far.
    pub fn replant(&mut self, cells: &Layers) {
        self.root = plant(&mut self.store, cells);
    }

    /// Lends the board out as a tree.
    pub fn with_tree<T>(&mut self, read: impl FnOnce(&Quadtree) -> T) -> Result<T> {
        let tree = Quadtree::new(std::mem::take(&mut self.store), self.root)?;
        let value = read(&tree);
        (self.store, self.root) = tree.into_parts();
        Ok(value)
    }

    /// A copy of the board alone, without what has been learnt.
    pub fn to_tree(&self) -> Result<Quadtree> {
        Quadtree::copied_from(&self.store, self.root)
    }

    pub fn into_tree(self) -> Result<Quadtree> {
        Quadtree::new(self.store, self.root)
    }

    pub fn bytes(&self) -> usize {
        self.store.bytes()
    }

    /// Advances by exactly `generations`, or not at all.
    pub fn step(&mut self, job: &Job, generations: u64, limits: Limits) -> Result<(), Stop> {
        // The middle half of the root must hold the cells and all that they can grow into.
        let level = self.root.level.max(generations.ilog2() + 2) + 2;
        let mut root = self.root;
        while root.level < level {
            root = root.padded(&mut self.store);
        }
        let id = loop {
            match self.future(job, root, generations, limits.deadline) {
                Err(Stop::Memory) if self.store.grow(limits.memory) => {}
                outcome => break outcome?,
            }
        };
        self.root = Root { id, level: level - 1 }.trimmed(&mut self.store);
        Ok(())
    }

    /// Frees memory, and keeps the futures of the board's own squares unless that leaves too little room.
    pub fn collect_garbage(&mut self, memory: usize) {
        self.claims.fill(Claim::default());
        self.root.id = self.store.collect_garbage(self.root.id, true);
        if self.bytes() > memory / 3 {
            self.root.id = self.store.collect_garbage(self.root.id, false);
        }
    }

    fn future(&mut self, job: &Job, root: Root, generations: u64, deadline: Option<Instant>) -> Result<NodeId, Stop> {
        let (store, rule, cancel) = (&self.store, job.rule, job.cancel);
        let shared = &Shared { store, rule, cancel, deadline, is_over: AtomicBool::new(false) };
        let run = |thread, claim: &mut Claim| shared.future(root, generations, claim, thread);
        let (own, others) = self.claims.split_at_mut(1);
        rayon::in_place_scope(|scope| {
            for (helper, claim) in (1..).zip(others) {
                scope.spawn(move |_| _ = run(helper, claim));
            }
            let future = run(0, &mut own[0]);
            shared.is_over.store(true, Ordering::Relaxed);
            future
        })
    }
}
