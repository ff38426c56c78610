//! The plane as 24x24 tiles, of which only those near a change are computed.
//!
//! A pass takes a 32x32 window four generations on, which leaves a 24x24 square in its middle. The grid is
//! staggered so that a window needs four tiles and not nine: one pass reads each tile with strips of its east and
//! south neighbours, and so moves the grid four cells down and right; the next reads west and north, and moves it
//! back. Each of the two grids has its own buffer. A tile that comes out as it did two passes ago wakes nobody, so
//! whatever has a period that divides 8 costs nothing.

mod survey;
mod tile;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::kernel::Kernel;
use crate::geometry::{Cell, CellSet, CellSetBuilder};
pub use survey::{Patch, Sighting, Survey};
use tile::{Change, DIRECTIONS, MARGIN, Neighbours, Pass, Population, ROW_MASK, SIDE, Strips, Tile, TileId, Wakes};

pub const GENERATIONS_PER_PASS: u64 = 4;
/// Fewer tiles than this are not worth tidying.
const FEW_TILES: usize = 192;

#[derive(Default)]
pub struct Tiles {
    grids: [Vec<Tile>; 2],
    /// Which grid holds the present.
    phase: usize,
    places: Vec<Cell>,
    ids: FxHashMap<Cell, TileId>,
    neighbours: [Vec<Neighbours>; 2],
    /// A bit for each tile that the next pass must compute.
    awake: Vec<u64>,
    /// What the pass in hand has woken, on one thread.
    wakes: Wakes,
    /// The generations in the latest pass.
    stride: u32,
    /// For this many passes the other grid is no guide to what has changed, and everything is computed.
    restless_passes: u32,
    tidy_at: usize,
}

impl Tiles {
    /// Starts again with other cells, in the same memory.
    pub fn refill(&mut self, cells: &CellSet) {
        fn restart<T>(items: &mut Vec<T>, first: T) {
            items.clear();
            items.push(first);
        }
        self.grids.iter_mut().for_each(|grid| restart(grid, Tile::default()));
        self.neighbours.iter_mut().for_each(|neighbours| restart(neighbours, [0; 3]));
        restart(&mut self.places, Cell::default());
        restart(&mut self.awake, 0);
        self.ids.clear();
        (self.phase, self.tidy_at) = (0, FEW_TILES);
        self.add(cells);
    }

    pub fn add(&mut self, cells: &CellSet) {
        let (stagger, mut latest) = (self.stagger(), (None, 0));
        for word in cells.words() {
            let (x, y) = (word.x - stagger, word.y - stagger);
            let (mut place, mut bits) = (Cell::new(x, y).divided(SIDE), u128::from(word.bits) << x.rem_euclid(SIDE));
            while bits != 0 {
                let row = (bits as u32) << MARGIN & ROW_MASK;
                if row != 0 {
                    latest = if latest.0 == Some(place) { latest } else { (Some(place), self.find_or_add(place)) };
                    *self.grids[self.phase][latest.1 as usize].row_mut(y.rem_euclid(SIDE) as usize, self.phase) |= row;
                }
                (place.x, bits) = (place.x + 1, bits >> SIDE);
            }
        }
        self.restless_passes = 2;
    }

    /// How far down and right the present grid lies.
    fn stagger(&self) -> i64 {
        self.phase as i64 * i64::from(MARGIN)
    }

    pub fn to_cells(&self) -> CellSet {
        let tiles = self.places.iter().zip(&self.grids[self.phase]);
        let mut live: Vec<_> =
            tiles.map(|(place, tile)| (place, tile, tile.rows(self.phase))).filter(|tile| tile.2 != 0).collect();
        live.sort_unstable_by_key(|(place, ..)| **place);
        let words = live.iter().map(|tile| tile.2.count_ones() as usize).sum::<usize>();
        let (mut cells, stagger) = (CellSetBuilder::with_capacity(words.min(4096) + 4), self.stagger());
        for strip in live.chunk_by(|a, b| a.0.y == b.0.y) {
            let mut rows = strip.iter().fold(0, |rows, tile| rows | tile.2);
            while let y @ ..32 = rows.trailing_zeros() {
                for &(place, tile, _) in strip {
                    let start = Cell::new(place.x * SIDE + stagger, place.y * SIDE + i64::from(y) + stagger);
                    cells.add_bits(start, (tile.row(y as usize, self.phase) >> MARGIN).into());
                }
                rows &= rows - 1;
            }
        }
        cells.finish()
    }

    pub fn population(&self, kernel: &Kernel) -> u64 {
        kernel.look(Population(&self.grids[self.phase]))
    }

    pub fn bytes(&self) -> usize {
        // Two grids, and about half as much again for the links, the index and room to tidy.
        self.places.len() * 3 * size_of::<Tile>()
    }

    /// Whether the board repeats itself every two passes from now on.
    pub fn is_asleep(&self) -> bool {
        self.restless_passes == 0 && self.awake.iter().all(|&word| word == 0)
    }

    /// Advances up to four generations, and returns how many tiles that took.
    #[inline]
    pub fn pass(&mut self, kernel: &Kernel, generations: u32, tiles_per_thread: usize) -> usize {
        if std::mem::replace(&mut self.stride, generations) != generations {
            self.restless_passes = 2;
        }
        if self.restless_passes > 0 {
            self.restless_passes -= 1;
            self.wake_all();
        }
        if self.wakes.bits.len() != self.awake.len() {
            self.wakes.bits.resize(self.awake.len(), 0);
        }
        let is_large = self.places.len() >= 2 * tiles_per_thread;
        let count = if is_large { self.compute_shared(kernel, tiles_per_thread) } else { self.compute(kernel) };
        std::mem::swap(&mut self.awake, &mut self.wakes.bits);
        while let Some(change) = self.wakes.unlinked.pop() {
            self.wake(change, self.phase);
        }
        self.awake[0] &= !1;
        self.phase = 1 - self.phase;
        if self.places.len() > self.tidy_at && self.restless_passes == 0 {
            self.tidy();
        }
        count
    }

    /// The whole of a pass, for one thread. It leaves no tile awake but those in `wakes`.
    #[inline]
    fn whole_pass(&mut self) -> Pass<'_> {
        let [even, odd] = &mut self.grids;
        let (from, to) = if self.phase == 0 { (even, odd) } else { (odd, even) };
        let (neighbours, awake, wakes) = (&self.neighbours[self.phase], &mut self.awake, &mut self.wakes);
        Pass { from, neighbours, generations: self.stride, is_south_east: self.phase == 0, first: 0, to, awake, wakes }
    }

    #[inline]
    fn compute(&mut self, kernel: &Kernel) -> usize {
        kernel.run(self.whole_pass())
    }

    /// Splits the awake tiles evenly among threads.
    fn compute_shared(&mut self, kernel: &Kernel, tiles_per_thread: usize) -> usize {
        let count: usize = self.awake.iter().map(|word| word.count_ones() as usize).sum();
        let shares = rayon::current_num_threads().min(count / tiles_per_thread);
        if shares < 2 {
            return self.compute(kernel);
        }
        let mut all_wakes = vec![Wakes { bits: vec![0; self.awake.len()], unlinked: Vec::new() }; shares];
        let Pass { from, neighbours, generations, is_south_east, mut to, mut awake, .. } = self.whole_pass();
        let (mut parts, mut first, mut left) = (Vec::with_capacity(shares), 0, count);
        for (wakes, shares_left) in all_wakes.iter_mut().zip((1..=shares).rev()) {
            let (mut words, wanted) = (0, left - left / shares_left);
            while left > wanted {
                (left, words) = (left - awake[words].count_ones() as usize, words + 1);
            }
            let (own_tiles, own_awake);
            (own_tiles, to) = to.split_at_mut(to.len().min(64 * words));
            (own_awake, awake) = awake.split_at_mut(words);
            parts.push(Pass {
                from,
                neighbours,
                generations,
                is_south_east,
                first,
                to: own_tiles,
                awake: own_awake,
                wakes,
            });
            first += 64 * words;
        }
        parts.into_par_iter().for_each(|pass| _ = kernel.run(pass));
        for wakes in all_wakes {
            self.wakes.bits.iter_mut().zip(wakes.bits).for_each(|(all, own)| *all |= own);
            self.wakes.unlinked.extend(wakes.unlinked);
        }
        count
    }

    /// Wakes a tile and those of its neighbours that see the change, which are added if need be.
    fn wake(&mut self, Change { tile, seen_by }: Change, side: usize) {
        self.awake[tile as usize / 64] |= 1 << (tile % 64);
        for which in (0..3).filter(|which| seen_by >> which & 1 == 1) {
            let (dx, dy) = DIRECTIONS[side][which];
            let neighbour = match self.neighbours[side][tile as usize][which] {
                0 => self.find_or_add(self.places[tile as usize].moved(dx, dy)),
                linked => linked,
            };
            self.awake[neighbour as usize / 64] |= 1 << (neighbour % 64);
        }
    }

    fn wake_all(&mut self) {
        let strips = Strips::towards(self.phase == 1);
        for tile in 1..self.places.len() {
            let cells = &self.grids[self.phase][tile];
            let seen_by = strips.seen_by(cells.lanes(ROW_MASK), cells.lanes(strips.columns));
            self.wake(Change { tile: tile as TileId, seen_by }, 1 - self.phase);
        }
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
        self.tidy_at = kept.len() + kept.len() / 4 + FEW_TILES;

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
