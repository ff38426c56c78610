//! The nodes of a quadtree, each distinct square kept once, so that equal squares have equal ids.

use super::arena::{Arena, Block, Full, MOST_NODES, NO_NOTE};
use super::leaf::{Grain, Leaf};

/// A square of cells in a [`Store`]. Its level is known from where it is found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeId(u32);

impl NodeId {
    /// The empty square, at every level.
    pub const EMPTY: NodeId = NodeId(0);
    /// Keeps a branch over four leaves apart from one over four branches with the same indices.
    const LEAF_MARK: u32 = 1 << 31;

    fn of_leaf(index: u32) -> NodeId {
        NodeId(if index == 0 { 0 } else { index | Self::LEAF_MARK })
    }

    fn index(self) -> u32 {
        self.0 & !Self::LEAF_MARK
    }

    fn is_leaf(self) -> bool {
        self.0 & Self::LEAF_MARK != 0
    }
}

/// HashLife's memo for a branch. It lives in the branch, because it is wanted right after that has been found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Future(NodeId);

impl Future {
    pub const UNKNOWN: Future = Future(NodeId(NO_NOTE));
    /// Above every id.
    const MARKED: u32 = NodeId::LEAF_MARK + MOST_NODES as u32;

    /// One of up to 15 threads has begun on it, in this frame of its own.
    pub fn under_way(thread: u32, frame: u32) -> Self {
        Self(NodeId(Self::MARKED + (frame << 4 | thread)))
    }

    /// The thread and the frame, if it is under way.
    #[inline(always)]
    pub fn worker(self) -> Option<(u32, u32)> {
        self.0.0.checked_sub(Self::MARKED).filter(|_| self != Self::UNKNOWN).map(|mark| (mark & 15, mark >> 4))
    }

    pub fn of(square: NodeId) -> Self {
        Self(square)
    }

    #[inline(always)]
    pub fn known(self) -> Option<NodeId> {
        (self.0.0 < Self::MARKED).then_some(self.0)
    }
}

/// North-west, north-east, south-west, south-east.
pub type Quadrants = [NodeId; 4];

/// The free nodes that one thread adds its squares in. Collecting garbage voids it.
#[derive(Clone, Default)]
pub struct Claim {
    leaves: Block,
    branches: Block,
}

#[derive(Clone, Default)]
pub struct Store {
    pub grain: Grain,
    leaves: Arena<16>,
    branches: Arena<2>,
    /// For whoever has the store to themselves.
    claim: Claim,
}

#[inline(always)]
fn packed(quadrants: Quadrants) -> [u64; 2] {
    let pair = |low: NodeId, high: NodeId| u64::from(low.0) | u64::from(high.0) << 32;
    [pair(quadrants[0], quadrants[1]), pair(quadrants[2], quadrants[3])]
}

#[inline(always)]
fn unpacked([north, south]: [u64; 2]) -> Quadrants {
    [NodeId(north as u32), NodeId((north >> 32) as u32), NodeId(south as u32), NodeId((south >> 32) as u32)]
}

impl Store {
    pub fn new(grain: Grain) -> Self {
        Self { grain, ..Self::default() }
    }

    #[inline(always)]
    pub fn leaf(&self, id: NodeId) -> Leaf {
        Leaf(bytemuck::cast(self.leaves.words(id.index())))
    }

    #[inline(always)]
    pub fn quadrants(&self, id: NodeId) -> Quadrants {
        unpacked(self.branches.words(id.0))
    }

    #[inline(always)]
    pub fn grandchildren(&self, id: NodeId) -> [Quadrants; 4] {
        let [nw, ne, sw, se] = self.quadrants(id);
        [self.quadrants(nw), self.quadrants(ne), self.quadrants(sw), self.quadrants(se)]
    }

    #[inline(always)]
    pub fn future(&self, id: NodeId) -> Future {
        Future(NodeId(self.branches.note(id.0)))
    }

    #[inline(always)]
    pub fn set_future(&self, id: NodeId, future: Future) {
        self.branches.set_note(id.0, future.0.0);
    }

    /// A node that is no square, to hold a square's future that is nearer than the furthest possible.
    pub fn near_memo(&self, id: NodeId, generations: u64, claim: &mut Claim) -> Result<NodeId, Full> {
        let [key, _] = packed([id, Future::UNKNOWN.0, NodeId::EMPTY, NodeId::EMPTY]);
        self.branches.intern(&[key, generations], &mut claim.branches).map(NodeId)
    }

    /// [`Self::add_leaf`] for one thread among several.
    #[inline(always)]
    pub fn share_leaf(&self, leaf: &Leaf, claim: &mut Claim) -> Result<NodeId, Full> {
        self.leaves.intern(&bytemuck::cast(leaf.0), &mut claim.leaves).map(NodeId::of_leaf)
    }

    /// [`Self::join`] for one thread among several.
    #[inline(always)]
    pub fn share_branch(&self, quadrants: Quadrants, claim: &mut Claim) -> Result<NodeId, Full> {
        self.branches.intern(&packed(quadrants), &mut claim.branches).map(NodeId)
    }

    /// The first part of a join. Each part starts to fetch what the next needs, so other work should come between.
    #[inline(always)]
    pub fn expect(&self, squares: &[Quadrants]) {
        squares.iter().for_each(|&square| self.branches.expect(&packed(square)));
    }

    /// The second part.
    #[inline(always)]
    pub fn guess(&self, squares: &[Quadrants], ids: &mut [NodeId]) {
        ids.iter_mut().zip(squares).for_each(|(id, &square)| id.0 = self.branches.first_guess(&packed(square)));
    }

    /// The last part, which must be repeated until it says that the ids are those of the squares.
    #[inline(always)]
    pub fn confirm(&self, squares: &[Quadrants], ids: &mut [NodeId], claim: &mut Claim) -> Result<bool, Full> {
        let (mut is_unsure, mut new) = (false, 0u32);
        for (index, (id, &square)) in ids.iter_mut().zip(squares).enumerate() {
            let better = self.branches.better_guess(id.0, &packed(square));
            is_unsure |= (better != id.0) & (better != 0);
            new |= u32::from((better == 0) & (packed(square) != [0; 2])) << index;
            id.0 = better;
        }
        while new != 0 && !is_unsure {
            let index = new.trailing_zeros() as usize;
            (ids[index], new) = (self.share_branch(squares[index], claim)?, new & (new - 1));
        }
        Ok(!is_unsure)
    }

    pub fn add_leaf(&mut self, leaf: &Leaf) -> NodeId {
        self.growing(|store, claim| store.share_leaf(leaf, claim))
    }

    pub fn join(&mut self, quadrants: Quadrants) -> NodeId {
        self.growing(|store, claim| store.share_branch(quadrants, claim))
    }

    fn growing<T>(&mut self, add: impl Fn(&Self, &mut Claim) -> Result<T, Full>) -> T {
        loop {
            let mut claim = self.claim.clone();
            if let Ok(added) = add(self, &mut claim) {
                self.claim = claim;
                return added;
            }
            assert!(self.grow_by(0.0, usize::MAX), "no input is large enough to use up the ids");
        }
    }

    /// Makes room for whichever kind of node did not fit, unless that would take more than `memory` in all.
    pub fn grow(&mut self, memory: usize) -> bool {
        // Every thread has to stop for this, so it should be rare.
        self.grow_by(0.125, memory)
    }

    fn grow_by(&mut self, share: f64, memory: usize) -> bool {
        let leaves = self.leaves.grow_if_full(share, memory.saturating_sub(self.bytes()));
        leaves.and(self.branches.grow_if_full(share, memory.saturating_sub(self.bytes()))).is_ok()
    }

    pub fn bytes(&self) -> usize {
        self.leaves.bytes() + self.branches.bytes()
    }

    /// Drops, in place, every node that `root` does not lead to, and returns the root's new id.
    pub fn collect_garbage(&mut self, root: NodeId, keep_futures: bool) -> NodeId {
        self.claim = Claim::default();
        self.leaves.unmark();
        self.branches.unmark();
        self.mark(root, keep_futures);
        self.leaves.number_marked();
        self.branches.number_marked();
        for id in (1..self.branches.len() as u32).map(NodeId) {
            if self.new_id(id) != NodeId::EMPTY {
                let quadrants = self.quadrants(id).map(|quadrant| self.new_id(quadrant));
                let future = self.future(id).known().filter(|_| keep_futures);
                self.branches.rewrite(id.0, packed(quadrants), future.map_or(NO_NOTE, |future| self.new_id(future).0));
            }
        }
        let root = self.new_id(root);
        self.leaves.sweep();
        self.branches.sweep();
        root
    }

    fn mark(&mut self, id: NodeId, with_futures: bool) {
        if id.is_leaf() {
            self.leaves.mark(id.index());
        } else if id != NodeId::EMPTY && self.branches.mark(id.0) {
            let future = self.future(id).known().filter(|_| with_futures);
            self.quadrants(id).into_iter().chain(future).for_each(|next| self.mark(next, with_futures));
        }
    }

    fn new_id(&self, id: NodeId) -> NodeId {
        if id.is_leaf() {
            NodeId::of_leaf(self.leaves.new_index(id.index()))
        } else {
            NodeId(self.branches.new_index(id.0))
        }
    }
}
