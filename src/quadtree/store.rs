//! The nodes of a quadtree, each distinct square kept once, so that equal squares have equal ids.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

/// A node at level `n` is `2^n` cells wide.
pub type Level = u32;
pub const LEAF_LEVEL: Level = 5;

/// A square of cells in a [`Store`]. Its level is known from where it is found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeId(u32);

impl NodeId {
    /// The empty square, at every level.
    pub const EMPTY: NodeId = NodeId(0);
    const NONE: NodeId = NodeId(u32::MAX);
    /// Keeps a branch over four leaves apart from one over four branches with the same indices.
    const LEAF_MARK: u32 = 1 << 31;

    fn index(self) -> usize {
        (self.0 & !Self::LEAF_MARK) as usize
    }

    fn is_leaf(self) -> bool {
        self.0 & Self::LEAF_MARK != 0
    }
}

/// North-west, north-east, south-west, south-east.
pub type Quadrants = [NodeId; 4];

/// 32x32 cells; bit `x` of a row is column `x`.
///
/// Row `y` is at `[y % 8][y / 8]`, which is how HashLife's vectors take them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(align(64))]
pub struct Leaf(pub [[u32; 4]; 8]);

impl Leaf {
    pub const SIDE: usize = 1 << LEAF_LEVEL;

    pub fn row(&self, y: usize) -> u32 {
        self.0[y % 8][y / 8]
    }

    pub fn row_mut(&mut self, y: usize) -> &mut u32 {
        &mut self.0[y % 8][y / 8]
    }

    #[inline(always)]
    fn hash(&self) -> u64 {
        let salted = |(index, rows): (usize, &[u32; 4])| mix(*rows, SALT.rotate_left(7 * index as u32 + 3));
        self.0.iter().enumerate().map(salted).fold(0, u64::wrapping_add)
    }
}

const SALT: u64 = 0x9e37_79b9_7f4a_7c15;

#[inline(always)]
fn mix([a, b, c, d]: [u32; 4], salt: u64) -> u64 {
    let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
    let product = u128::from(pair(a, b) ^ salt) * u128::from(pair(c, d) ^ 0xd6e8_feb8_6659_fd93);
    product as u64 ^ (product >> 64) as u64
}

#[derive(Clone, Copy)]
struct Branch {
    quadrants: Quadrants,
    /// HashLife's memo. It lives here because it is wanted right after the quadrants are compared.
    future: NodeId,
    /// The next branch in the same bucket. Every chain ends at the empty branch.
    next: NodeId,
}

#[derive(Clone)]
pub struct Store {
    leaves: Vec<Leaf>,
    branches: Vec<Branch>,
    leaf_ids: HashTable<NodeId>,
    /// The newest branch for each hash. Unlike a general hash table, this lets several look-ups overlap their waits
    /// for memory, which is most of what HashLife does.
    buckets: Vec<NodeId>,
}

impl Default for Store {
    fn default() -> Self {
        Self {
            leaves: vec![Leaf::default()],
            branches: vec![Branch { quadrants: [NodeId::EMPTY; 4], future: NodeId::EMPTY, next: NodeId::EMPTY }],
            leaf_ids: HashTable::new(),
            buckets: vec![NodeId::EMPTY; 2],
        }
    }
}

impl Store {
    /// The most memory whose nodes can all be given ids.
    pub const MAX_BYTES: usize = 32 << 30;

    #[inline(always)]
    pub fn leaf(&self, id: NodeId) -> &Leaf {
        &self.leaves[id.index()]
    }

    #[inline(always)]
    pub fn quadrants(&self, id: NodeId) -> Quadrants {
        self.branches[id.index()].quadrants
    }

    #[inline(always)]
    pub fn future(&self, id: NodeId) -> Option<NodeId> {
        Some(self.branches[id.index()].future).filter(|&future| future != NodeId::NONE)
    }

    #[inline(always)]
    pub fn set_future(&mut self, id: NodeId, future: NodeId) {
        self.branches[id.index()].future = future;
    }

    #[inline(always)]
    pub fn add_leaf(&mut self, leaf: &Leaf) -> NodeId {
        if leaf.0.as_flattened().iter().fold(0, |any, row| any | row) == 0 {
            return NodeId::EMPTY;
        }
        let leaves = &mut self.leaves;
        match self.leaf_ids.entry(leaf.hash(), |id| leaves[id.index()] == *leaf, |id| leaves[id.index()].hash()) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(slot) => {
                let id = *slot.insert(NodeId(leaves.len() as u32 | NodeId::LEAF_MARK)).get();
                leaves.push(*leaf);
                id
            }
        }
    }

    pub fn join(&mut self, quadrants: Quadrants) -> NodeId {
        let mut id = self.buckets[self.bucket(quadrants)];
        while self.quadrants(id) != quadrants {
            if id == NodeId::EMPTY {
                return self.add_branch(quadrants);
            }
            id = self.branches[id.index()].next;
        }
        id
    }

    /// [`Self::join`] for several squares. Most are first in their bucket, and those are all fetched at once.
    #[inline(always)]
    pub fn join_all<const N: usize>(&mut self, squares: [Quadrants; N]) -> [NodeId; N] {
        let (mut ids, mut missed) = ([NodeId::EMPTY; N], 0u32);
        for (index, &quadrants) in squares.iter().enumerate() {
            ids[index] = self.buckets[self.bucket(quadrants)];
            missed |= u32::from(self.quadrants(ids[index]) != quadrants) << index;
        }
        while missed != 0 {
            let index = missed.trailing_zeros() as usize;
            (ids[index], missed) = (self.join(squares[index]), missed & (missed - 1));
        }
        ids
    }

    #[inline(always)]
    fn bucket(&self, quadrants: Quadrants) -> usize {
        mix(quadrants.map(|id| id.0), SALT) as usize & (self.buckets.len() - 1)
    }

    fn add_branch(&mut self, quadrants: Quadrants) -> NodeId {
        let id = NodeId(self.branches.len() as u32);
        self.branches.push(Branch { quadrants, future: NodeId::NONE, next: NodeId::EMPTY });
        if 3 * self.branches.len() > 2 * self.buckets.len() {
            self.index_branches()
        } else {
            self.link(id)
        }
        id
    }

    #[inline(always)]
    fn link(&mut self, id: NodeId) {
        let bucket = self.bucket(self.quadrants(id));
        self.branches[id.index()].next = std::mem::replace(&mut self.buckets[bucket], id);
    }

    #[cold]
    fn index_branches(&mut self) {
        let buckets = (2 * self.branches.len()).next_power_of_two();
        self.buckets.clear();
        reserve_huge(&mut self.buckets, buckets);
        reserve_huge(&mut self.branches, 2 * buckets / 3 + 1);
        self.buckets.resize(buckets, NodeId::EMPTY);
        (1..self.branches.len() as u32).for_each(|index| self.link(NodeId(index)));
    }

    /// The memory in use, counting what the two indexes take at the moment when they next double.
    #[inline]
    pub fn bytes(&self) -> usize {
        let indexes = 3 * self.leaf_ids.allocation_size() + 2 * size_of_val(&self.buckets[..]);
        size_of_val(&self.leaves[..]) + size_of_val(&self.branches[..]) + indexes
    }

    /// Drops, in place, every node that `root` does not lead to, and returns the root's new id.
    pub fn collect_garbage(&mut self, root: NodeId, keep_futures: bool) -> NodeId {
        self.leaf_ids = HashTable::new();
        self.buckets = Vec::new();
        let mut moves = Moves { leaves: vec![0; self.leaves.len()], branches: vec![0; self.branches.len()] };
        self.mark(root, keep_futures, &mut moves);
        compact(&mut self.leaves, &mut moves.leaves, NodeId::LEAF_MARK);
        compact(&mut self.branches, &mut moves.branches, 0);
        for branch in &mut self.branches[1..] {
            branch.quadrants = branch.quadrants.map(|id| NodeId(*moves.of(id)));
            let kept = keep_futures && branch.future != NodeId::NONE;
            branch.future = if kept { NodeId(*moves.of(branch.future)) } else { NodeId::NONE };
        }
        let root = NodeId(*moves.of(root));
        drop(moves);
        let hash = |id: &NodeId| self.leaves[id.index()].hash();
        self.leaf_ids.reserve(self.leaves.len(), hash);
        for id in (1..self.leaves.len() as u32).map(|index| NodeId(index | NodeId::LEAF_MARK)) {
            self.leaf_ids.insert_unique(hash(&id), id, hash);
        }
        self.index_branches();
        root
    }

    fn mark(&self, id: NodeId, with_futures: bool, moves: &mut Moves) {
        if id == NodeId::EMPTY || std::mem::replace(moves.of(id), 1) != 0 || id.is_leaf() {
            return;
        }
        let future = self.future(id).filter(|_| with_futures);
        self.quadrants(id).into_iter().chain(future).for_each(|next| self.mark(next, with_futures, moves));
    }
}

/// Makes room for `length` items. Look-ups go all over these arrays, so large ones ask for huge pages.
fn reserve_huge<T>(items: &mut Vec<T>, length: usize) {
    items.reserve_exact(length.saturating_sub(items.len()));
    #[cfg(target_os = "linux")]
    if let bytes @ 0x40_0000.. = items.capacity() * size_of::<T>() {
        let offset = items.as_ptr().addr() % 4096;
        // SAFETY: the advice covers the pages that the vector lies in, and changes no memory.
        unsafe {
            libc::madvise(
                items.as_mut_ptr().cast::<u8>().wrapping_sub(offset).cast(),
                bytes + offset,
                libc::MADV_HUGEPAGE,
            )
        };
    }
}

/// For each node: while marking, whether it is kept; afterwards, its new id.
struct Moves {
    leaves: Vec<u32>,
    branches: Vec<u32>,
}

impl Moves {
    fn of(&mut self, id: NodeId) -> &mut u32 {
        if id.is_leaf() { &mut self.leaves[id.index()] } else { &mut self.branches[id.index()] }
    }
}

fn compact<T: Copy>(nodes: &mut Vec<T>, moves: &mut [u32], mark: u32) {
    let mut kept = 1;
    for (index, moved) in moves.iter_mut().enumerate().filter(|(_, moved)| **moved != 0) {
        nodes[kept] = nodes[index];
        *moved = kept as u32 | mark;
        kept += 1;
    }
    nodes.truncate(kept);
    nodes.shrink_to_fit();
}
