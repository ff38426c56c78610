//! The plane as 24x24 tiles, of which only those near a change are computed.
//!
//! A pass takes a 32x32 window four generations on, which leaves a 24x24 square in its middle. The grid is
//! staggered so that a window needs four tiles and not nine: one pass reads each tile with strips of its east and
//! south neighbours, and so moves the grid four cells down and right; the next reads west and north, and moves it
//! back. Each of the two grids has its own buffer. A tile that comes out as it did two passes ago wakes nobody, so
//! whatever has a period that divides 8 costs nothing.

mod tile;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::kernel::Kernel;
use crate::geometry::{Cell, CellSet, CellSetBuilder};
use tile::{Change, DIRECTIONS, MARGIN, Neighbours, Pass, Population, ROW_MASK, SIDE, Strips, Tile, TileId};

pub const GENERATIONS_PER_PASS: u64 = 4;

pub struct Tiles {
    grids: [Vec<Tile>; 2],
    /// Which grid holds the present.
    phase: usize,
    places: Vec<Cell>,
    ids: FxHashMap<Cell, TileId>,
    neighbours: [Vec<Neighbours>; 2],
    /// A bit for each tile that the next pass must compute.
    awake: Vec<u64>,
    changes: Vec<Change>,
    /// For this many passes the other grid is no guide to what has changed, and everything is computed.
    restless_passes: u32,
    tidy_at: usize,
}

impl Tiles {
    pub fn new(cells: &CellSet) -> Self {
        let mut tiles = Self::empty();
        for word in cells.words() {
            let (tile_y, y) = (word.y.div_euclid(SIDE), word.y.rem_euclid(SIDE) as usize);
            let (mut tile_x, mut bits) = (word.x.div_euclid(SIDE), u128::from(word.bits) << word.x.rem_euclid(SIDE));
            while bits != 0 {
                let row = (bits as u32) << MARGIN & ROW_MASK;
                if row != 0 {
                    let id = tiles.find_or_add(Cell::new(tile_x, tile_y));
                    *tiles.grids[0][id as usize].row_mut(y, 0) |= row;
                }
                (tile_x, bits) = (tile_x + 1, bits >> SIDE);
            }
        }
        tiles
    }

    fn empty() -> Self {
        Self {
            grids: [(); 2].map(|()| vec![Tile::default()]),
            phase: 0,
            places: vec![Cell::default()],
            ids: FxHashMap::default(),
            neighbours: [(); 2].map(|()| vec![[0; 3]]),
            awake: vec![0],
            changes: Vec::new(),
            restless_passes: 2,
            tidy_at: 0,
        }
    }

    pub fn to_cells(&self) -> CellSet {
        let grid = &self.grids[self.phase];
        let mut live: Vec<_> = (self.places.iter().zip(grid)).filter(|(_, tile)| **tile != Tile::default()).collect();
        live.sort_unstable_by_key(|(place, _)| **place);
        let stagger = self.phase as i64 * i64::from(MARGIN);
        let mut cells = CellSetBuilder::default();
        for strip in live.chunk_by(|a, b| a.0.y == b.0.y) {
            for y in 0..SIDE {
                for &(place, tile) in strip {
                    let start = Cell::new(place.x * SIDE + stagger, place.y * SIDE + y + stagger);
                    cells.add_bits(start, (tile.row(y as usize, self.phase) >> MARGIN).into());
                }
            }
        }
        cells.finish()
    }

    pub fn population(&self, kernel: &Kernel) -> u64 {
        kernel.run(Population(&self.grids[self.phase]))
    }

    pub fn bytes(&self) -> usize {
        // Two grids, and about half as much again for the links, the index and room to tidy.
        self.places.len() * 3 * size_of::<Tile>()
    }

    /// Whether the board repeats itself every 8 generations from now on.
    pub fn is_asleep(&self) -> bool {
        self.restless_passes == 0 && self.awake.iter().all(|&word| word == 0)
    }

    /// Advances up to four generations, and returns how many tiles that took.
    pub fn pass(&mut self, kernel: &Kernel, generations: u32, tiles_per_thread: usize) -> usize {
        if u64::from(generations) != GENERATIONS_PER_PASS {
            self.restless_passes = 3;
        }
        if self.restless_passes > 0 {
            self.restless_passes -= 1;
            self.wake_all();
        }
        let count: usize = self.awake.iter().map(|word| word.count_ones() as usize).sum();
        let mut changes = std::mem::take(&mut self.changes);
        changes.resize(count.max(changes.len()), Change::default());
        let shares = if count < 2 * tiles_per_thread { 1 } else { rayon::current_num_threads() };
        let changed = self.compute(kernel, generations, &mut changes[..count], shares.min(count / tiles_per_thread));
        self.awake.fill(0);
        changed.into_iter().for_each(|changes| self.wake(changes, self.phase));
        self.changes = changes;
        self.phase = 1 - self.phase;
        if self.places.len() > self.tidy_at && self.restless_passes == 0 {
            self.tidy();
        }
        count
    }

    /// Splits the awake tiles evenly among threads. `changes` has room for them all, and its filled parts are returned.
    fn compute<'a>(
        &mut self,
        kernel: &Kernel,
        generations: u32,
        mut changes: &'a mut [Change],
        shares: usize,
    ) -> Vec<&'a [Change]> {
        let [even, odd] = &mut self.grids;
        let (from, mut to) = if self.phase == 0 { (&even[..], &mut odd[..]) } else { (&odd[..], &mut even[..]) };
        let (phase, neighbours) = (self.phase, &self.neighbours[self.phase][..]);
        let run = |(first, to, awake, changes): (usize, &mut [Tile], &[u64], &'a mut [Change])| {
            let changed = match phase {
                0 => kernel.run(Pass::<true> { from, neighbours, generations, first, to, awake, changes }),
                _ => kernel.run(Pass::<false> { from, neighbours, generations, first, to, awake, changes }),
            };
            &changes[..changed]
        };
        if shares <= 1 {
            return vec![run((0, to, &self.awake, changes))];
        }
        let (mut parts, mut word) = (Vec::with_capacity(shares), 0);
        for shares_left in (1..=shares).rev() {
            let (first, mut count) = (word, 0);
            while count < changes.len() / shares_left {
                (count, word) = (count + self.awake[word].count_ones() as usize, word + 1);
            }
            let (own_tiles, own_changes);
            (own_tiles, to) = to.split_at_mut(to.len().min(64 * (word - first)));
            (own_changes, changes) = changes.split_at_mut(count);
            parts.push((64 * first, own_tiles, &self.awake[first..word], own_changes));
        }
        parts.into_par_iter().map(run).collect()
    }

    fn wake(&mut self, changes: &[Change], side: usize) {
        for &Change { tile, seen_by } in changes {
            let mut neighbours = self.neighbours[side][tile as usize];
            let missing = (0..3).fold(0, |missing, which| missing | u32::from(neighbours[which] == 0) << which);
            if missing & seen_by != 0 {
                neighbours = self.add_neighbours(tile, side, missing & seen_by);
            }
            self.awake[tile as usize / 64] |= 1 << (tile % 64);
            for (which, neighbour) in neighbours.into_iter().enumerate() {
                self.awake[neighbour as usize / 64] |= u64::from(seen_by >> which & 1) << (neighbour % 64);
            }
        }
    }

    #[cold]
    fn add_neighbours(&mut self, tile: TileId, side: usize, wanted: u32) -> Neighbours {
        for (which, (dx, dy)) in DIRECTIONS[side].into_iter().enumerate() {
            if wanted >> which & 1 == 1 {
                self.find_or_add(self.places[tile as usize].moved(dx, dy));
            }
        }
        self.neighbours[side][tile as usize]
    }

    fn wake_all(&mut self) {
        let tiles = (0..).zip(&self.grids[self.phase]).skip(1);
        let changes: Vec<_> = tiles
            .map(|(tile, Tile([even, odd]))| {
                let strip = Strips::towards(self.phase == 1);
                let lanes = |columns: u32| {
                    (0..16).fold(0, |lanes, lane| lanes | u32::from((even[lane] | odd[lane]) & columns != 0) << lane)
                };
                Change { tile, seen_by: strip.seen_by(lanes(ROW_MASK), lanes(strip.columns)) }
            })
            .collect();
        self.wake(&changes, 1 - self.phase);
    }

    fn find_or_add(&mut self, place: Cell) -> TileId {
        let next = self.places.len() as TileId;
        let id = *self.ids.entry(place).or_insert(next);
        if id == next {
            self.places.push(place);
            self.grids.iter_mut().for_each(|grid| grid.push(Tile::default()));
            self.neighbours.iter_mut().for_each(|neighbours| neighbours.push([0; 3]));
            self.awake.resize(self.places.len().div_ceil(64), 0);
            for (side, directions) in DIRECTIONS.into_iter().enumerate() {
                for (which, (dx, dy)) in directions.into_iter().enumerate() {
                    if let Some(&neighbour) = self.ids.get(&place.moved(dx, dy)) {
                        self.neighbours[side][id as usize][which] = neighbour;
                        self.neighbours[1 - side][neighbour as usize][which] = id;
                    }
                }
            }
        }
        id
    }

    /// Frees the empty tiles that spaceships leave behind, and puts the rest in reading order, so that a thread's
    /// tiles are mostly next to each other.
    fn tidy(&mut self) {
        let is_awake = |id: usize| self.awake[id / 64] >> (id % 64) & 1;
        let is_needed = |&id: &usize| is_awake(id) == 1 || self.grids.iter().any(|grid| grid[id] != Tile::default());
        let mut kept: Vec<_> = [0].into_iter().chain((1..self.places.len()).filter(is_needed)).collect();
        kept[1..].sort_by_key(|&id| self.places[id]);
        self.tidy_at = kept.len() + kept.len() / 4 + 256;

        let (mut new_ids, mut awake) = (vec![0; self.places.len()], vec![0; kept.len().div_ceil(64)]);
        for (new, &old) in kept.iter().enumerate() {
            new_ids[old] = new as TileId;
            awake[new / 64] |= is_awake(old) << (new % 64);
        }
        self.awake = awake;
        rearrange(&mut self.places, &kept);
        self.grids.iter_mut().for_each(|grid| rearrange(grid, &kept));
        for neighbours in &mut self.neighbours {
            rearrange(neighbours, &kept);
            neighbours.as_flattened_mut().iter_mut().for_each(|id| *id = new_ids[*id as usize]);
        }
        self.ids.clear();
        self.ids.extend(self.places.iter().copied().zip(0..).skip(1));
    }
}

/// Keeps the items at `order`, in that order, without a second copy of them.
fn rearrange<T>(items: &mut Vec<T>, order: &[usize]) {
    // Where each item is now, and which item is at each place.
    let mut places: Vec<_> = (0..items.len() as TileId).collect();
    let mut holders = places.clone();
    for (place, &item) in order.iter().enumerate() {
        let from = places[item] as usize;
        items.swap(place, from);
        holders[from] = holders[place];
        places[holders[from] as usize] = from as TileId;
    }
    items.truncate(order.len());
}
