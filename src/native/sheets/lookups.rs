//! A rule's tree, flattened so that one look-up takes in several cells. WireWorld needs one in all.

use rustc_hash::FxHashMap;

use crate::native::kernel::LANES;
use crate::rule::{ORDER, Tree};

const MOST_ENTRIES: usize = 1 << 18;

pub struct Lookups {
    states: u32,
    stages: Vec<Stage>,
}

/// Its index is what the stage before gave, followed by some cells' states as digits.
struct Stage {
    /// Their places in the block.
    cells: Vec<usize>,
    table: Vec<u32>,
}

impl Lookups {
    pub fn new(tree: &Tree) -> Self {
        let (mut stages, mut stage) = (Vec::new(), Stage { cells: Vec::new(), table: vec![tree.root()] });
        for at in ORDER {
            let is_indifferent = |&node: &u32| tree.branches(node).iter().all(|next| *next == tree.branches(node)[0]);
            if stage.table.iter().all(is_indifferent) {
                stage.table.iter_mut().for_each(|node| *node = tree.branches(*node)[0]);
                continue;
            }
            if stage.table.len() * usize::from(tree.states()) > MOST_ENTRIES {
                let (mut nodes, mut numbers) = (Vec::new(), FxHashMap::default());
                for node in &mut stage.table {
                    *node = *numbers.entry(*node).or_insert_with(|| (nodes.len() as u32, nodes.push(*node)).0);
                }
                stages.push(std::mem::replace(&mut stage, Stage { cells: Vec::new(), table: nodes }));
            }
            stage.cells.push(at);
            stage.table = stage.table.iter().flat_map(|&node| tree.branches(node)).copied().collect();
        }
        stages.push(stage);
        Self { states: tree.states().into(), stages }
    }

    /// `from` starts at the top-left of the first cell's block.
    #[inline(always)]
    pub fn next(&self, from: &[u8], stride: usize, to: &mut [u8; LANES]) {
        let mut indices = [0u32; LANES];
        for Stage { cells, table } in &self.stages {
            for at in cells {
                for (index, &state) in indices.iter_mut().zip(&from[at / 3 * stride + at % 3..][..LANES]) {
                    *index = index.wrapping_mul(self.states).wrapping_add(state.into());
                }
            }
            for indices in indices.as_chunks_mut::<16>().0 {
                // Most of a machine is empty space, whose entry is the first in every stage.
                match indices.iter().fold(0, |any, index| any | index) {
                    0 => indices.fill(table[0]),
                    _ => indices.iter_mut().for_each(|index| *index = table[*index as usize]),
                }
            }
        }
        for ((to, fate), &own) in to.iter_mut().zip(indices).zip(&from[stride + 1..][..LANES]) {
            *to = if fate == Tree::UNCHANGED { own } else { fate as u8 };
        }
    }
}
