//! A rule as a tree of choices: each node asks for the state of one cell, and equal nodes are shared.

use std::hash::Hash;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;

/// The order in which a block's cells are asked for. The centre comes first, because it decides which others matter.
/// The corners and the sides follow as in Golly.
pub const ORDER: [usize; 9] = [4, 0, 2, 6, 8, 1, 3, 5, 7];
const MOST_BRANCHES: usize = 1 << 23;

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Tree {
    states: usize,
    /// For each node, where each state leads: to a node, or from the last cell to a fate. The root is last.
    branches: Vec<u32>,
}

/// A rule on its way to a tree. A *key* stands for the cells that have been asked for: equal keys have equal fates.
pub(super) trait Source {
    type Key: Hash + Eq;

    fn after(&mut self, level: usize, key: &Self::Key, state: u8) -> Result<Self::Key>;

    /// Of the key that follows the last cell.
    fn fate(&self, key: &Self::Key) -> u32;

    /// For each state, the lowest that is known to lead to the same key.
    fn alike(&self, _: &Self::Key, states: usize) -> Vec<usize> {
        (0..states).collect()
    }
}

struct Grower<S: Source> {
    tree: Tree,
    source: S,
    /// How many branches have been followed.
    visited: usize,
    by_key: [FxHashMap<S::Key, u32>; 9],
    by_branches: [FxHashMap<Vec<u32>, u32>; 9],
}

impl<S: Source> Grower<S> {
    fn node(&mut self, level: usize, key: S::Key) -> Result<u32> {
        let Some(known) = self.by_key.get(level) else { return Ok(self.source.fate(&key)) };
        if let Some(&node) = known.get(&key) {
            return Ok(node);
        }
        self.visited += self.tree.states;
        let is_small = self.tree.branches.len() < MOST_BRANCHES && self.visited <= 4 * MOST_BRANCHES;
        ensure!(is_small, "its tree would have over {MOST_BRANCHES} branches");
        let mut branches = Vec::with_capacity(self.tree.states);
        for (state, like) in (0..=u8::MAX).zip(self.source.alike(&key, self.tree.states)) {
            branches.push(match branches.get(like) {
                Some(&same) => same,
                None => self.source.after(level, &key, state).and_then(|key| self.node(level + 1, key))?,
            });
        }
        let node = *self.by_branches[level].entry(branches).or_insert_with_key(|branches| {
            self.tree.branches.extend(branches);
            self.tree.root()
        });
        self.by_key[level].insert(key, node);
        Ok(node)
    }
}

struct Function<F>(F);

impl<F: Fn([u8; 9]) -> u8> Source for Function<F> {
    type Key = [u8; 9];

    fn after(&mut self, level: usize, block: &[u8; 9], state: u8) -> Result<[u8; 9]> {
        Ok(std::array::from_fn(|at| if at == ORDER[level] { state } else { block[at] }))
    }

    fn fate(&self, block: &[u8; 9]) -> u32 {
        self.0(*block).into()
    }
}

/// The nodes of a `@TREE`, each a depth and its branches.
struct Listed {
    nodes: Vec<Vec<u32>>,
    has_corners: bool,
}

impl Source for Listed {
    /// A node, and the centre, which the file asks for last.
    type Key = (u32, u8);

    fn after(&mut self, level: usize, &(node, centre): &(u32, u8), state: u8) -> Result<(u32, u8)> {
        Ok(match level {
            0 => (node, state),
            1..=4 if !self.has_corners => (node, centre),
            _ => (self.nodes[node as usize][1 + usize::from(state)], centre),
        })
    }

    fn fate(&self, &(node, centre): &(u32, u8)) -> u32 {
        Some(self.nodes[node as usize][1 + usize::from(centre)])
            .filter(|&next| next != u32::from(centre))
            .unwrap_or(Tree::UNCHANGED)
    }
}

impl Tree {
    /// The fate of a cell that keeps its state. It lets centres that mostly stay as they are share their nodes.
    pub const UNCHANGED: u32 = 256;

    pub(super) fn grow<S: Source>(states: usize, source: S, root: S::Key) -> Result<Tree> {
        let (by_key, by_branches) = Default::default();
        let mut grower =
            Grower { tree: Tree { states, branches: Vec::new() }, source, visited: 0, by_key, by_branches };
        grower.node(0, root).map(|_| grower.tree)
    }

    /// It asks for every block, so the states must be few.
    pub fn from_fn(states: u16, fate: impl Fn([u8; 9]) -> u8) -> Result<Tree> {
        Tree::grow(states.into(), Function(fate), [0; 9])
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
        let has_corners = match (settings.get("num_neighbors"), nodes.last().map(|root| root[0])) {
            (Some(4), Some(5)) => false,
            (Some(8), Some(9)) => true,
            _ => bail!("num_neighbors must be 4 or 8, and the last node's depth one more"),
        };
        let root = (nodes.len() as u32 - 1, 0);
        Tree::grow(states(&settings)?, Listed { nodes, has_corners }, root)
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
        let fate = ORDER.iter().fold(self.root(), |node, &at| self.branches(node)[usize::from(block[at])]);
        if fate == Tree::UNCHANGED { block[4] } else { fate as u8 }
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
