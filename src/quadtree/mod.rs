//! A board as a tree of squares in which equal squares are shared, so that a repetitive board is small however
//! many cells it has. Macrocell files hold such a tree, and HashLife runs on one.

mod arena;
mod leaf;
mod store;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use crate::geometry::{Cell, Layers, MAX_COORDINATE, Rect, Topology, Word};
pub use arena::Full;
pub use leaf::{Grain, Leaf, Level};
pub use store::{Claim, Future, NodeId, Quadrants, Store};

/// As in a macrocell file, the root's south-east quadrant starts at (0, 1).
const CENTRE: Cell = Cell::new(0, 1);
const MAX_LEVEL: Level = 63;

#[derive(Clone)]
pub struct Quadtree {
    store: Store,
    root: Root,
    census: Option<Census>,
    /// Of each square, roughly: enough to shade a picture by.
    populations: FxHashMap<NodeId, f32>,
}

/// What [`Quadtree::for_each_part`] finds.
pub enum Part {
    /// A bit for each cell from here to the right, and their state.
    Row(Cell, u64, u8),
    /// A square that is not looked into, and about how many cells it has.
    Square(Rect, f32),
}

/// A square that is centred on the board's centre and holds every live cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Root {
    pub id: NodeId,
    pub level: Level,
}

#[derive(Clone, Copy)]
struct Census {
    population: u128,
    bounds: Rect,
    highest: u8,
}

impl Root {
    /// The same cells with an empty margin: twice as wide.
    pub fn padded(self, store: &mut Store) -> Root {
        let corners = store.quadrants(self.id);
        let quadrants = std::array::from_fn(|corner| {
            let mut quadrant = [NodeId::EMPTY; 4];
            quadrant[3 - corner] = corners[corner];
            store.join(quadrant)
        });
        Root { id: store.join(quadrants), level: self.level + 1 }
    }

    /// The smallest branch that still holds every cell.
    pub fn trimmed(mut self, store: &mut Store) -> Root {
        while self.level > store.grain.level() + 1 {
            let mut parts = store.quadrants(self.id).map(|quadrant| store.quadrants(quadrant));
            let inner = std::array::from_fn(|corner| std::mem::take(&mut parts[corner][3 - corner]));
            if parts != [[NodeId::EMPTY; 4]; 4] {
                break;
            }
            self = Root { id: store.join(inner), level: self.level - 1 };
        }
        self
    }

    fn corner(self) -> Cell {
        let half = 1 << (self.level - 1);
        CENTRE.moved(-half, -half)
    }
}

impl Quadtree {
    /// Fails if a cell lies past the largest coordinate. `root` must be a branch.
    pub fn new(mut store: Store, root: Root) -> Result<Self> {
        let too_far = || format!("the pattern reaches past coordinate {MAX_COORDINATE}, the largest that is kept");
        let root = root.trimmed(&mut store);
        ensure!(root.level <= MAX_LEVEL, too_far());
        let corner = root.corner();
        let mut known = FxHashMap::default();
        let census = census(&store, root.id, root.level, &mut known)
            .map(|census| Census { bounds: census.bounds.moved(corner.x, corner.y), ..census });
        ensure!(census.is_none_or(|census| Topology::PLANE.extent().covers(census.bounds)), too_far());
        let populations = known.into_iter().map(|(id, census)| (id, census.population as f32)).collect();
        Ok(Self { store, root, census, populations })
    }

    /// A tree of its own, with only those squares of `store` that `root` leads to.
    pub fn copied_from(store: &Store, root: Root) -> Result<Self> {
        let mut own = Store::new(store.grain);
        let id = copy(store, root.id, root.level, &mut own, &mut FxHashMap::default());
        Self::new(own, Root { id, ..root })
    }

    pub fn bytes(&self) -> usize {
        self.store.bytes() + 10 * self.populations.capacity()
    }

    /// Visits what reaches into `window`, and looks into no square that is at most `side` wide.
    pub fn for_each_part(&self, window: Rect, side: i64, mut visit: impl FnMut(Part)) {
        let mut squares = vec![(self.root.id, self.root.level, self.root.corner())];
        while let Some((id, level, corner)) = squares.pop() {
            let last = ((1u64 << level) - 1) as i64;
            let square = Rect { min: corner, max: corner.moved(last, last) };
            if id == NodeId::EMPTY || !square.touches(window) {
                continue;
            } else if last < side {
                visit(Part::Square(square, self.populations[&id]));
            } else if level == self.grain().level() {
                let leaf = self.store.leaf(id);
                for y in 0..self.grain().side() {
                    self.grain()
                        .read(&leaf, y, |state, bits| visit(Part::Row(corner.moved(0, y as i64), bits.into(), state)));
                }
            } else {
                let half = 1 << (level - 1);
                let quadrants = (0..).zip(self.store.quadrants(id));
                squares.extend(quadrants.map(|(at, id)| (id, level - 1, corner.moved(at % 2 * half, at / 2 * half))));
            }
        }
    }

    /// Costs what is inside `window`.
    pub fn cropped(&self, window: Rect) -> Layers {
        let mut builders = Vec::new();
        self.for_each_part(window, 1, |part| {
            if let Part::Row(start, bits, state) = part {
                Layers::builder(&mut builders, state).add_bits(start, bits)
            }
        });
        Layers::finish(builders).cropped(window)
    }

    /// Roughly, and without counting every cell.
    pub fn population_in(&self, window: Rect) -> f64 {
        let (mut population, size) = (0.0, window.size());
        self.for_each_part(window, size.width.max(size.height) / 64, |part| match part {
            Part::Row(_, bits, _) => population += f64::from(bits.count_ones()),
            Part::Square(_, cells) => population += f64::from(cells),
        });
        population
    }

    pub fn from_layers(cells: &Layers, grain: Grain) -> Result<Self> {
        let mut store = Store::new(grain);
        let root = plant(&mut store, cells);
        Self::new(store, root)
    }

    pub fn into_parts(self) -> (Store, Root) {
        (self.store, self.root)
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn grain(&self) -> Grain {
        self.store.grain
    }

    /// The highest state of any cell.
    pub fn highest(&self) -> u8 {
        self.census.map_or(0, |census| census.highest)
    }

    pub fn root(&self) -> Root {
        self.root
    }

    pub fn population(&self) -> u128 {
        self.census.map_or(0, |census| census.population)
    }

    pub fn bounds(&self) -> Option<Rect> {
        self.census.map(|census| census.bounds)
    }

    pub fn to_layers(&self) -> Layers {
        let (mut builders, grain) = (Vec::new(), self.grain());
        self.for_each_strip(grain.level(), |top, leaves| {
            let leaves: Vec<_> = leaves.iter().map(|&(x, id)| (x, self.store.leaf(id))).collect();
            for y in 0..grain.side() {
                for (x, leaf) in &leaves {
                    let start = Cell::new(*x, top + y as i64);
                    grain.read(leaf, y, |state, bits| {
                        Layers::builder(&mut builders, state).add_bits(start, bits.into())
                    });
                }
            }
        });
        Layers::finish(builders)
    }

    /// Visits the non-empty squares of one level in reading order: a strip's top, then each square's left and id.
    fn for_each_strip(&self, level: Level, mut visit: impl FnMut(i64, &[(i64, NodeId)])) {
        let corner = self.root.corner();
        let mut strips = vec![(self.root.level, corner.y, vec![(corner.x, self.root.id)])];
        while let Some((strip_level, top, squares)) = strips.pop() {
            if strip_level == level {
                visit(top, &squares);
                continue;
            }
            let half = 1 << (strip_level - 1);
            for south in [1, 0] {
                let halves = squares.iter().flat_map(|&(x, id)| {
                    let quadrants = self.store.quadrants(id);
                    [(x, quadrants[2 * south]), (x + half, quadrants[2 * south + 1])]
                });
                let strip: Vec<_> = halves.filter(|&(_, id)| id != NodeId::EMPTY).collect();
                if !strip.is_empty() {
                    strips.push((strip_level - 1, top + half * south as i64, strip));
                }
            }
        }
    }
}

fn copy(from: &Store, id: NodeId, level: Level, to: &mut Store, copies: &mut FxHashMap<NodeId, NodeId>) -> NodeId {
    if let Some(&copy) = copies.get(&id).or((id == NodeId::EMPTY).then_some(&id)) {
        return copy;
    }
    let copy = match level == from.grain.level() {
        true => to.add_leaf(&from.leaf(id)),
        false => {
            let quadrants = from.quadrants(id).map(|quadrant| copy(from, quadrant, level - 1, to, copies));
            to.join(quadrants)
        }
    };
    copies.insert(id, copy);
    copy
}

/// Adds `cells` to a store that may already hold other squares.
pub fn plant(store: &mut Store, cells: &Layers) -> Root {
    let (grain, mut squares, mut leaves) = (store.grain, Vec::new(), FxHashMap::<i64, Leaf>::default());
    let (mut level, side) = (grain.level(), grain.side());
    let strip_of = |word: &Word| (word.y - CENTRE.y) >> grain.level();
    let mut layers: Vec<_> = cells.iter().map(|(state, cells)| (state, cells.words())).collect();
    while let Some(strip) = layers.iter().filter_map(|(_, words)| words.first()).map(strip_of).min() {
        for (state, words) in &mut layers {
            let count = words.iter().take_while(|word| strip_of(word) == strip).count();
            for word in words.split_off(..count).unwrap_or_default() {
                let y = (word.y - CENTRE.y) as usize % side;
                for (east, shift) in (0..).zip((0..64).step_by(side)) {
                    if let columns @ 1.. = (word.bits >> shift) as u32 & u32::MAX >> (32 - side) {
                        grain.write(leaves.entry((word.x >> level) + east).or_default(), y, *state, columns);
                    }
                }
            }
        }
        let count = leaves.len();
        squares.extend(leaves.drain().map(|(x, leaf)| (Cell::new(x, strip), store.add_leaf(&leaf))));
        leaves.shrink_to(count);
    }
    // The four squares around the centre have no common parent on the grid, so they are joined last.
    while !squares.iter().all(|&(place, _)| Rect::new(-1, -1, 0, 0).contains(place)) {
        squares = parents(store, &squares, 0);
        level += 1;
    }
    Root { id: parents(store, &squares, 1).first().map_or(NodeId::EMPTY, |root| root.1), level: level + 1 }
}

fn parents(store: &mut Store, squares: &[(Cell, NodeId)], offset: i64) -> Vec<(Cell, NodeId)> {
    let mut parents = FxHashMap::<Cell, Quadrants>::default();
    for &(place, id) in squares {
        let place = place.moved(offset, offset);
        parents.entry(place.shrunk(1)).or_default()[(2 * (place.y & 1) + (place.x & 1)) as usize] = id;
    }
    parents.into_iter().map(|(place, quadrants)| (place, store.join(quadrants))).collect()
}

/// A square's population, and its bounds measured from its own corner.
fn census(store: &Store, id: NodeId, level: Level, known: &mut FxHashMap<NodeId, Census>) -> Option<Census> {
    if id == NodeId::EMPTY {
        return None;
    } else if let Some(&census) = known.get(&id) {
        return Some(census);
    }
    let census = if level == store.grain.level() {
        leaf_census(&store.leaf(id), store.grain)
    } else {
        let half = 1 << (level - 1);
        let parts = (0..).zip(store.quadrants(id)).filter_map(|(corner, quadrant)| {
            let part = census(store, quadrant, level - 1, known)?;
            Some(Census { bounds: part.bounds.moved(corner % 2 * half, corner / 2 * half), ..part })
        });
        parts.reduce(|a, b| Census {
            population: a.population + b.population,
            bounds: a.bounds.union(b.bounds),
            highest: a.highest.max(b.highest),
        })?
    };
    known.insert(id, census);
    Some(census)
}

fn leaf_census(leaf: &Leaf, grain: Grain) -> Census {
    let (mut population, mut columns, mut rows, mut highest) = (0, 0u32, 0u32, 0);
    for y in 0..grain.side() {
        grain.read(leaf, y, |state, bits| {
            (population, highest) = (population + bits.count_ones(), highest.max(state));
            (columns, rows) = (columns | bits, rows | 1 << y);
        });
    }
    let [(min_x, max_x), (min_y, max_y)] = [columns, rows].map(|bits| (bits.trailing_zeros(), bits.ilog2()));
    Census {
        population: population.into(),
        highest,
        bounds: Rect::new(min_x.into(), min_y.into(), max_x.into(), max_y.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scattered() -> Layers {
        let cells = (0..500).map(|i| Cell::new(i * i * 7 % 1001 - 300, i * 13 % 257 - 200));
        cells.chain([Cell::new(1 << 50, 0)]).map(|cell| (cell, 1)).collect()
    }

    #[test]
    fn a_tree_gives_back_its_cells_in_place() {
        let tree = Quadtree::from_layers(&scattered(), Grain::Bits).unwrap();
        assert_eq!(tree.to_layers(), scattered());
        assert_eq!((tree.population(), tree.bounds()), (scattered().population().into(), scattered().bounds()));
    }

    #[test]
    fn collecting_garbage_keeps_the_root_and_frees_the_rest() {
        let mut store = Store::default();
        plant(&mut store, &scattered().moved(5, 9));
        let root = plant(&mut store, &scattered());
        let before = store.bytes();
        let id = store.collect_garbage(root.id, true);
        assert!(store.bytes() < before * 2 / 3);
        assert_eq!(plant(&mut store, &scattered()).id, id);
        assert_eq!(Quadtree::new(store, Root { id, ..root }).unwrap().to_layers(), scattered());
    }
}
