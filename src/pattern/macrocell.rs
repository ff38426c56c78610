//! Golly's macrocell format: a quadtree, one node a line, children before parents.
//!
//! The file's leaves are 8x8 bits or 2x2 states. The quadtree's are four times as wide, so the two levels between
//! exist only in here.

use std::io::Write;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::line::{Line, Lines};
use super::{Cells, Draft, Pattern};
use crate::geometry::{Cell, Layers};
use crate::quadtree::{Grain, Leaf, Level, NodeId, Quadtree, Root, Store};

/// 8x8 cells, a byte a row.
type Block = u64;
const BLOCK_LEVEL: Level = 3;
/// Far above any level that holds coordinates, since a root may have a wide empty margin.
const MAX_LEVEL: Level = 1024;

#[derive(Clone, Copy)]
enum Node {
    Block(Block),
    States([u8; 4]),
    /// The line numbers of four of those.
    Quartet([u32; 4], Level),
    Stored(NodeId, Level),
}

impl Node {
    fn level(self) -> Level {
        match self {
            Node::Block(_) => BLOCK_LEVEL,
            Node::States(_) => 1,
            Node::Quartet(_, level) | Node::Stored(_, level) => level,
        }
    }
}

pub fn read(lines: Lines, mut draft: Draft) -> Result<Draft> {
    let mut reader = Reader { store: Store::default(), nodes: vec![Node::Block(0)] };
    for line in lines {
        match line.text.trim_start().as_bytes() {
            [] | [b'[', ..] => {}
            [b'#', remark @ ..] => match (line.value_of("#R"), line.value_of("#G")) {
                (Some(rule), _) => draft.rule = Some(rule.to_string()),
                (_, Some(generation)) if !remark.get(1).is_some_and(u8::is_ascii_alphabetic) => {
                    draft.generation = line.generation(generation)?
                }
                _ => draft.notes.add_tagged(&line.text.trim_start()[1..]),
            },
            [b'0'..=b'9', ..] => reader.add_branch(line)?,
            _ => reader.add_leaf(line, Grain::Bits, Node::Block(read_block(line)?))?,
        }
    }
    Ok(Draft { cells: reader.finish()?.into(), ..draft })
}

fn read_block(line: Line) -> Result<Block> {
    let (bytes, mut offset, mut block, mut x, mut y) = (line.text.as_bytes(), 0, 0, 0, 0);
    while offset < bytes.len() {
        let (length, cells) = leading_cells(&bytes[offset..]);
        let room = if y < 8 { 8 - x } else { 0 };
        ensure!(length <= room, line.error_at(offset + room, "a leaf holds only 8x8 cells"));
        (block, x, offset) = (block | cells << ((8 * y + x) % 64), x + length, offset + length);
        match bytes.get(offset) {
            Some(b'$') => (x, y, offset) = (0, y + 1, offset + 1),
            Some(b' ' | b'\t') => offset += 1,
            Some(b'.' | b'*') | None => {}
            _ => return Err(line.unexpected(offset, "'.', '*' or '$'")),
        }
    }
    Ok(block)
}

/// How many of the first eight bytes are cells, and a bit for each live one. All eight are looked at together.
fn leading_cells(bytes: &[u8]) -> (usize, u64) {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    let short = || bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    // '*' becomes 0 and '.' becomes 4.
    let word = bytes.first_chunk().map_or_else(short, |&bytes| u64::from_le_bytes(bytes)) ^ (EACH * u64::from(b'*'));
    let length = (word & !(4 * EACH)).trailing_zeros() as usize / 8;
    let live = (!word >> 2 & EACH).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    (length, live & ((1 << length) - 1))
}

struct Reader {
    store: Store,
    /// By line number; number 0 stands for an empty node of any level.
    nodes: Vec<Node>,
}

impl Reader {
    /// The first tells which kind of file it is.
    fn add_leaf(&mut self, line: Line, grain: Grain, node: Node) -> Result<()> {
        ensure!(
            self.nodes.len() == 1 || self.store.grain == grain,
            line.error("leaves of bits and of states are mixed")
        );
        self.store.grain = grain;
        self.nodes.push(node);
        Ok(())
    }

    fn add_branch(&mut self, line: Line) -> Result<()> {
        let mut fields = line.text.split_ascii_whitespace().map(str::parse::<u32>);
        let [Some(Ok(level)), Some(Ok(nw)), Some(Ok(ne)), Some(Ok(sw)), Some(Ok(se)), None] =
            std::array::from_fn(|_| fields.next())
        else {
            return Err(line.error("expected five numbers: a level and four nodes"));
        };
        let children = [nw, ne, sw, se];
        if level == 1 {
            ensure!(children.iter().all(|&state| state < 256), line.error("a state must be from 0 to 255"));
            return self.add_leaf(line, Grain::States, Node::States(children.map(|state| state as u8)));
        }
        let leaf_level = self.store.grain.level();
        ensure!(level >= leaf_level - 1 && level <= MAX_LEVEL, line.error(format!("no node has level {level}")));
        for child in children.into_iter().filter(|&child| child != 0) {
            let Some(node) = self.nodes.get(child as usize) else {
                return Err(line.error(format!(
                    "node {} refers to node {child}, which does not come before it",
                    self.nodes.len()
                )));
            };
            ensure!(node.level() == level - 1, line.error(format!("node {child} is not of level {}", level - 1)));
        }
        let node = match level {
            _ if level < leaf_level => Node::Quartet(children, level),
            _ if level == leaf_level => {
                let mut leaf = Leaf::default();
                self.paint(Node::Quartet(children, level), (0, 0), &mut leaf);
                Node::Stored(self.store.add_leaf(&leaf), level)
            }
            _ => {
                let id =
                    |child: u32| if let Node::Stored(id, _) = self.nodes[child as usize] { id } else { NodeId::EMPTY };
                Node::Stored(self.store.join(children.map(id)), level)
            }
        };
        self.nodes.push(node);
        Ok(())
    }

    /// Draws a node with its corner at `(x, y)`.
    fn paint(&self, node: Node, (x, y): (usize, usize), leaf: &mut Leaf) {
        match node {
            Node::Block(0) => {}
            Node::Block(block) => {
                (y..).zip(block.to_le_bytes()).for_each(|(y, row)| *leaf.row_mut(y) |= u32::from(row) << x);
            }
            Node::States(states) => {
                (y..).zip(states.chunks(2)).for_each(|(y, row)| leaf.states_mut(y)[x..x + 2].copy_from_slice(row));
            }
            Node::Quartet(children, level) => {
                let half = 1 << (level - 1);
                for (corner, child) in children.into_iter().enumerate() {
                    self.paint(self.nodes[child as usize], (x + corner % 2 * half, y + corner / 2 * half), leaf);
                }
            }
            Node::Stored(id, _) => *leaf = self.store.leaf(id),
        }
    }

    fn finish(self) -> Result<Quadtree> {
        let last = self.nodes[self.nodes.len() - 1];
        if let Node::Stored(id, level) = last
            && level > self.store.grain.level()
        {
            return Quadtree::new(self.store, Root { id, level });
        }
        // A root no larger than a leaf straddles the four leaves around the centre.
        let (half, grain, mut whole, mut builders) =
            (1 << (last.level() - 1), self.store.grain, Leaf::default(), Vec::new());
        self.paint(last, (0, 0), &mut whole);
        for y in 0..grain.side() {
            let start = Cell::new(-half, 1 - half + y as i64);
            grain.read(&whole, y, |state, bits| Layers::builder(&mut builders, state).add_bits(start, bits.into()));
        }
        Quadtree::from_layers(&Layers::finish(builders), grain)
    }
}

pub fn write(pattern: &Pattern, out: &mut dyn Write) -> Result<()> {
    let grain = if pattern.has_states() { Grain::States } else { Grain::Bits };
    let planted;
    let tree = match &pattern.cells {
        Cells::Tree(tree) if pattern.topology.is_plane() && tree.grain() == grain => tree,
        _ => {
            planted = Quadtree::from_layers(&pattern.golly_cells()?, grain)?;
            &planted
        }
    };
    writeln!(out, "[M2] (ducklife {})\n#R {}", env!("CARGO_PKG_VERSION"), pattern.rule_text())?;
    if pattern.generation > 0 {
        writeln!(out, "#G {}", pattern.generation)?;
    }
    pattern.notes.write(["#N", "#O", "#C"], out)?;
    let mut writer = Writer::new(tree.store());
    writer.node(tree.root().id, tree.root().level);
    Ok(out.write_all(&writer.text)?)
}

/// Writes each distinct node once. Its methods return the node's line number.
struct Writer<'a> {
    store: &'a Store,
    text: Vec<u8>,
    lines: u32,
    blocks: FxHashMap<Block, u32>,
    quartets: FxHashMap<[u32; 4], u32>,
    nodes: FxHashMap<NodeId, u32>,
}

impl<'a> Writer<'a> {
    fn new(store: &'a Store) -> Self {
        let (blocks, quartets) = (FxHashMap::from_iter([(0, 0)]), FxHashMap::from_iter([([0; 4], 0)]));
        Self { store, text: Vec::new(), lines: 0, blocks, quartets, nodes: FxHashMap::from_iter([(NodeId::EMPTY, 0)]) }
    }

    fn node(&mut self, id: NodeId, level: Level) -> u32 {
        if let Some(&number) = self.nodes.get(&id) {
            return number;
        }
        let children = match level {
            _ if level == self.store.grain.level() => {
                let (leaf, half) = (self.store.leaf(id), self.store.grain.side() / 2);
                [(0, 0), (half, 0), (0, half), (half, half)].map(|corner| self.quartet(&leaf, corner))
            }
            _ => self.store.quadrants(id).map(|quadrant| self.node(quadrant, level - 1)),
        };
        let number = self.branch(level, children);
        self.nodes.insert(id, number);
        number
    }

    fn quartet(&mut self, leaf: &Leaf, (left, top): (usize, usize)) -> u32 {
        let (grain, half) = (self.store.grain, self.store.grain.side() / 4);
        let children =
            [(0, 0), (half, 0), (0, half), (half, half)].map(|(x, y)| (left + x, top + y)).map(|(x, y)| match grain {
                Grain::Bits => {
                    self.block(Block::from_le_bytes(std::array::from_fn(|row| (leaf.row(y + row) >> x) as u8)))
                }
                Grain::States => self.states(std::array::from_fn(|at| leaf.states(y + at / 2)[x + at % 2])),
            });
        let number = *self.quartets.entry(children).or_insert(self.lines + 1);
        if number > self.lines { self.branch(grain.level() - 1, children) } else { number }
    }

    fn states(&mut self, states: [u8; 4]) -> u32 {
        let number = *self.blocks.entry(u32::from_le_bytes(states).into()).or_insert(self.lines + 1);
        if number > self.lines { self.branch(1, states.map(u32::from)) } else { number }
    }

    fn block(&mut self, block: Block) -> u32 {
        let number = *self.blocks.entry(block).or_insert(self.lines + 1);
        if number > self.lines {
            for &row in &block.to_le_bytes()[..=block.ilog2() as usize / 8] {
                let end = self.text.len() + 8 - row.leading_zeros() as usize;
                self.text.extend_from_slice(&std::array::from_fn::<_, 8, _>(|x| {
                    if row >> x & 1 == 1 { b'*' } else { b'.' }
                }));
                self.text.truncate(end);
                self.text.push(b'$');
            }
            self.end_line();
        }
        number
    }

    fn branch(&mut self, level: Level, children: [u32; 4]) -> u32 {
        self.text.extend_from_slice(itoa::Buffer::new().format(level).as_bytes());
        for child in children {
            self.text.push(b' ');
            self.text.extend_from_slice(itoa::Buffer::new().format(child).as_bytes());
        }
        self.end_line()
    }

    fn end_line(&mut self) -> u32 {
        self.text.push(b'\n');
        self.lines += 1;
        self.lines
    }
}
