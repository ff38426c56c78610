//! A rule as a tree of choices: each node asks for the state of one cell, and equal nodes are shared.

use std::hash::Hash;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;

/// The order in which a block's cells are asked for. The centre comes first, because it decides which others matter.
/// The corners and the sides follow as in Golly.
pub const ORDER: [usize; 9] = [4, 0, 2, 6, 8, 1, 3, 5, 7];
const MOST_BRANCHES: usize = 1 << 23;

/// Equal rules have equal trees.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Tree {
    states: usize,
    /// For each node, where each state leads: to a node, or from the last cell to the next state. The root is last.
    branches: Vec<u32>,
}

/// Makes a tree from a root *key*, and a way from a level, a key and a state to the next key.
struct Grower<'a, K> {
    tree: Tree,
    next: &'a mut dyn FnMut(usize, &K, u8) -> Result<K>,
    fate: fn(&K) -> u32,
    /// How many branches have been followed.
    visited: usize,
    by_key: [FxHashMap<K, u32>; 9],
    by_branches: [FxHashMap<Vec<u32>, u32>; 9],
}

impl<K: Hash + Eq> Grower<'_, K> {
    fn node(&mut self, level: usize, key: K) -> Result<u32> {
        let Some(known) = self.by_key.get(level) else { return Ok((self.fate)(&key)) };
        if let Some(&node) = known.get(&key) {
            return Ok(node);
        }
        self.visited += self.tree.states;
        ensure!(self.visited <= 4 * MOST_BRANCHES, "its tree would take too long to make");
        let states = 0..self.tree.states;
        let branch = |state| (self.next)(level, &key, state as u8).and_then(|key| self.node(level + 1, key));
        let branches: Vec<_> = states.map(branch).collect::<Result<_>>()?;
        ensure!(self.tree.branches.len() < MOST_BRANCHES, "its tree would have over {MOST_BRANCHES} branches");
        let node = *self.by_branches[level].entry(branches).or_insert_with_key(|branches| {
            self.tree.branches.extend(branches);
            self.tree.root()
        });
        self.by_key[level].insert(key, node);
        Ok(node)
    }
}

impl Tree {
    /// Keys that are equal at a level must have the same fates. `fate` reads the key that follows the last cell.
    pub(super) fn grow<K: Hash + Eq>(
        states: usize,
        root: K,
        next: &mut dyn FnMut(usize, &K, u8) -> Result<K>,
        fate: fn(&K) -> u32,
    ) -> Result<Tree> {
        let (by_key, by_branches) = Default::default();
        let mut grower =
            Grower { tree: Tree { states, branches: Vec::new() }, next, fate, visited: 0, by_key, by_branches };
        grower.node(0, root).map(|_| grower.tree)
    }

    /// It asks for every block, so the states must be few.
    pub fn from_fn(states: u16, fate: impl Fn([u8; 9]) -> u8) -> Result<Tree> {
        let next = &mut |level: usize, block: &[u8; 9], state| {
            let mut block = *block;
            block[ORDER[level]] = state;
            Ok(if level == 8 { [fate(block); 9] } else { block })
        };
        Tree::grow(states.into(), [0; 9], next, |block| block[0].into())
    }

    /// The lines of a `@TREE`.
    pub(super) fn read(lines: &[(usize, &str)]) -> Result<Tree> {
        let (mut settings, mut nodes) = (FxHashMap::<String, usize>::default(), Vec::<Vec<u32>>::new());
        let states = |settings: &FxHashMap<String, usize>| {
            let states = settings.get("num_states").filter(|states| (2..=256).contains(*states));
            states.copied().context("num_states must come first, and be from 2 to 256")
        };
        each_line(lines, |line| {
            if let Some((name, value)) = line.split_once('=') {
                ensure!(nodes.is_empty(), "the settings must come before the nodes");
                settings.insert(name.trim().to_lowercase(), value.trim().parse().context("expected a number")?);
                return Ok(());
            }
            let node: Vec<u32> =
                line.split_whitespace().map(str::parse).collect::<Result<_, _>>().context("expected numbers")?;
            let states = states(&settings)?;
            ensure!(node.len() == states + 1, "a node is a depth and {states} numbers");
            let is_known = |&next: &u32| match node[0] {
                1 => (next as usize) < states,
                depth => nodes.get(next as usize).is_some_and(|next| Some(next[0]) == depth.checked_sub(1)),
            };
            ensure!(
                node[1..].iter().all(is_known),
                "a node must lead to states, or to earlier nodes of one depth less"
            );
            nodes.push(node);
            Ok(())
        })?;
        // A rule with four neighbours has nothing to ask of the corners.
        let unasked = match (settings.get("num_neighbors"), nodes.last().map(|root| root[0])) {
            (Some(4), Some(5)) => 4,
            (Some(8), Some(9)) => 0,
            _ => bail!("num_neighbors must be 4 or 8, and the last node's depth one more"),
        };
        // The file asks for the centre last, so it is carried along.
        let branch = |node: u32, state: u8| nodes[node as usize][1 + usize::from(state)];
        let next = &mut |level, &(node, centre): &(u32, u8), state| {
            Ok(match level {
                0 => (node, state),
                8 => (branch(branch(node, state), centre), 0),
                _ if level <= unasked => (node, centre),
                _ => (branch(node, state), centre),
            })
        };
        Tree::grow(states(&settings)?, (nodes.len() as u32 - 1, 0), next, |&(state, _)| state)
    }

    pub fn states(&self) -> u16 {
        self.states as u16
    }

    pub fn root(&self) -> u32 {
        (self.branches.len() / self.states) as u32 - 1
    }

    pub fn branches(&self, node: u32) -> &[u32] {
        &self.branches[node as usize * self.states..][..self.states]
    }

    /// The next state of the middle one of nine cells, which are in reading order.
    pub fn next(&self, block: [u8; 9]) -> u8 {
        ORDER.iter().fold(self.root(), |node, &at| self.branches(node)[usize::from(block[at])]) as u8
    }

    /// Every way to fill a block, so the states must be few.
    pub fn blocks(&self) -> impl Iterator<Item = [u8; 9]> + use<> {
        let states = self.states as u32;
        (0..states.pow(9)).map(move |mut digits| std::array::from_fn(|_| (digits % states, digits /= states).0 as u8))
    }
}

/// Reads each line, and puts its number before an error.
pub(super) fn each_line(lines: &[(usize, &str)], mut read: impl FnMut(&str) -> Result<()>) -> Result<()> {
    lines.iter().try_for_each(|(number, line)| read(line).with_context(|| format!("line {number}")))
}
