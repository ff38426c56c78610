//! One tile's bits, and the vector code that takes tiles through a pass. The parent module explains the scheme.

use fearless_simd::{Simd, prelude::*, u32x8, u32x16};

use crate::native::kernel::{Logic, Look, Rows, Task, advance_rows};

pub const SIDE: i64 = 24;
pub const MARGIN: u32 = 4;
pub const ROW_MASK: u32 = ((1 << SIDE) - 1) << MARGIN;

/// The even rows and the odd rows of a window, with the margin empty.
///
/// The kernel takes a window's top and bottom as joined, so rows need not move when the grid does: the tile starts at
/// row 4 in the first grid, and at row 8 in the second.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(align(64))]
pub struct Tile(pub [[u32; 16]; 2]);

impl Tile {
    /// The vector and the lane of the tile's row `y`, in the kernel's order of lanes.
    fn place(y: usize, phase: usize) -> (usize, usize) {
        let y = y + (1 + phase) * MARGIN as usize;
        (y % 2, 8 * (y / 2 % 2) + y / 4)
    }

    pub fn row(&self, y: usize, phase: usize) -> u32 {
        let (parity, lane) = Self::place(y, phase);
        self.0[parity][lane]
    }

    /// Of each lane.
    #[inline(always)]
    pub fn populations<S: Simd>(&self, simd: S) -> u32x16<S> {
        u32x16::from_slice(simd, &self.0[0]).count_ones() + u32x16::from_slice(simd, &self.0[1]).count_ones()
    }

    /// A bit for each lane that has a cell in these columns.
    #[inline(always)]
    pub fn lanes(&self, columns: u32) -> u32 {
        (0..16).fold(0, |lanes, lane| lanes | u32::from((self.0[0][lane] | self.0[1][lane]) & columns != 0) << lane)
    }

    /// A bit for each row that has a cell.
    #[inline(always)]
    pub fn rows(&self, phase: usize) -> u32 {
        let bit =
            |parity: usize, lane: usize| u32::from(self.0[parity][lane] != 0) << (lane % 8 * 4 + lane / 8 * 2 + parity);
        (0..16).fold(0, |rows, lane| rows | bit(0, lane) | bit(1, lane)) >> ((1 + phase as u32) * MARGIN)
    }

    pub fn row_mut(&mut self, y: usize, phase: usize) -> &mut u32 {
        let (parity, lane) = Self::place(y, phase);
        &mut self.0[parity][lane]
    }
}

/// An index into the tiles. Tile 0 is always empty, and stands in for those that do not exist.
pub type TileId = u32;
/// The tiles beside, above or below, and diagonal to a tile, on the side that a pass reads.
pub type Neighbours = [TileId; 3];
pub const DIRECTIONS: [[(i64, i64); 3]; 2] = [[(1, 0), (0, 1), (1, 1)], [(-1, 0), (0, -1), (-1, -1)]];

/// A tile that changed, and a bit for each of its `Neighbours` that will see the change.
#[derive(Clone, Copy, Default)]
pub struct Change {
    pub tile: TileId,
    pub seen_by: u32,
}

/// The tiles that a pass has found that the next must compute.
#[derive(Clone, Default)]
pub struct Wakes {
    pub bits: Vec<u64>,
    /// Changes that a tile would see which does not exist yet.
    pub unlinked: Vec<Change>,
}

pub struct Population<'a>(pub &'a [Tile]);

impl Look for Population<'_> {
    type Output = u64;

    #[inline(always)]
    fn look<S: Simd>(self, simd: S) -> u64 {
        let mut population = 0;
        // So many tiles cannot overflow a sum.
        for tiles in self.0.chunks(1 << 20) {
            let mut sums = u32x16::splat(simd, 0);
            for tile in tiles {
                sums += tile.populations(simd);
            }
            population += u64::from(sums.reduce_sum());
        }
        population
    }
}

/// The eight columns and the eight rows of a tile that its neighbours on one side will read.
#[derive(Clone, Copy)]
pub struct Strips {
    pub columns: u32,
    lanes: u32,
}

impl Strips {
    #[inline(always)]
    pub fn towards(south_east: bool) -> Self {
        if south_east {
            Self { columns: 0xff << 20, lanes: 0x0303 << 6 }
        } else {
            Self { columns: 0xff << 4, lanes: 0x0303 << 1 }
        }
    }

    /// From a bit for each lane that has changed anywhere, and for each that has changed within the columns.
    #[inline(always)]
    pub fn seen_by(self, anywhere: u32, in_columns: u32) -> u32 {
        u32::from(in_columns != 0)
            | u32::from(anywhere & self.lanes != 0) << 1
            | u32::from(in_columns & self.lanes != 0) << 2
    }
}

/// Computes the awake ones among the tiles from `first` on, puts them to sleep, and returns how many there were.
pub struct Pass<'a> {
    pub from: &'a [Tile],
    pub neighbours: &'a [Neighbours],
    pub generations: u32,
    pub is_south_east: bool,
    pub first: usize,
    pub to: &'a mut [Tile],
    pub awake: &'a mut [u64],
    pub wakes: &'a mut Wakes,
}

/// The even or the odd rows of a tile's window.
#[inline(always)]
fn window<S: Simd, const SOUTH_EAST: bool>(
    simd: S,
    [own, beside, vertical, diagonal]: [&Tile; 4],
    parity: usize,
) -> u32x16<S> {
    let own = u32x16::from_slice(simd, &own.0[parity]);
    let beside = u32x16::from_slice(simd, &beside.0[parity]);
    let vertical = u32x16::from_slice(simd, &vertical.0[parity]);
    let diagonal = u32x16::from_slice(simd, &diagonal.0[parity]);
    // The margins are empty, so the pieces can simply be laid over each other.
    if SOUTH_EAST {
        let (low, high) = (vertical >> 4u32 | diagonal << 20u32).split();
        let strip = low.rotate_elements_left::<2>().combine(high.rotate_elements_left::<2>());
        own >> 4u32 | beside << 20u32 | strip & in_lanes(simd, 0b1000_0001, u32::MAX)
    } else {
        let (low, high) = (diagonal >> 20u32 | vertical << 4u32).split();
        let strip = low.rotate_elements_right::<2>().combine(high.rotate_elements_right::<2>());
        beside >> 20u32 | own << 4u32 | strip & in_lanes(simd, 0b0000_0011, u32::MAX)
    }
}

#[inline(always)]
fn advance_window<S: Simd, W: Rows<S>>(
    simd: S,
    logic: &impl Logic,
    mut window: [u32x16<S>; 2],
    generations: u32,
) -> [u32x16<S>; 2] {
    if const { W::LEN == 8 } {
        advance_rows(simd, logic, &mut window, generations);
        window
    } else {
        let (even, odd) = (window[0].split(), window[1].split());
        let mut rows = [even.0, odd.0, even.1, odd.1];
        advance_rows(simd, logic, &mut rows, generations);
        [rows[0].combine(rows[2]), rows[1].combine(rows[3])]
    }
}

#[inline(always)]
fn halves_together<S: Simd>(rows: u32x16<S>) -> u32x8<S> {
    let (low, high) = rows.split();
    low | high
}

/// `bits` in those lanes of each half that `lanes` has a bit for.
#[inline(always)]
fn in_lanes<S: Simd>(simd: S, lanes: u8, bits: u32) -> u32x16<S> {
    u32x16::from_fn(simd, |lane| if lanes >> (lane % 8) & 1 == 1 { bits } else { 0 })
}

impl Task for Pass<'_> {
    type Output = usize;

    #[inline(always)]
    fn run<S: Simd, W: Rows<S>, L: Logic>(self, simd: S, logic: &L) -> usize {
        if self.is_south_east {
            self.towards::<S, W, true>(simd, logic)
        } else {
            self.towards::<S, W, false>(simd, logic)
        }
    }
}

impl Pass<'_> {
    #[inline(always)]
    fn towards<S: Simd, W: Rows<S>, const SOUTH_EAST: bool>(self, simd: S, logic: &impl Logic) -> usize {
        let Pass { from, neighbours, generations, first, to, awake, wakes: Wakes { bits: woken, unlinked }, .. } = self;
        let inside = in_lanes(simd, if SOUTH_EAST { 0b1111_1100 } else { 0b0111_1110 }, ROW_MASK);
        let (strips, woken, mut count) = (Strips::towards(SOUTH_EAST), &mut woken[..], 0);
        for (word, awake) in awake.iter_mut().enumerate() {
            let mut bits = std::mem::take(awake);
            count += bits.count_ones() as usize;
            while bits != 0 {
                let index = 64 * word + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                let (tile, around) = (first + index, neighbours[first + index]);
                let [beside, vertical, diagonal] = around;
                let tiles = [&from[tile], &from[beside as usize], &from[vertical as usize], &from[diagonal as usize]];
                let window = [window::<S, SOUTH_EAST>(simd, tiles, 0), window::<S, SOUTH_EAST>(simd, tiles, 1)];
                let [even, odd] = advance_window::<S, W>(simd, logic, window, generations);
                let (even, odd) = (even & inside, odd & inside);

                let Tile([old_even, old_odd]) = &mut to[index];
                let difference =
                    (even ^ u32x16::from_slice(simd, old_even)) | (odd ^ u32x16::from_slice(simd, old_odd));
                even.store_slice(old_even);
                odd.store_slice(old_odd);
                let difference = halves_together(difference);
                let anywhere = difference.simd_ne(0).to_bitmask() as u32;
                let seen_by = strips.seen_by(anywhere, (difference & strips.columns).simd_ne(0).to_bitmask() as u32);
                woken[tile / 64] |= u64::from(anywhere != 0) << (tile % 64);
                let mut missing = 0;
                for (which, neighbour) in around.into_iter().enumerate() {
                    woken[neighbour as usize / 64] |= u64::from(seen_by >> which & 1) << (neighbour % 64);
                    missing |= u32::from(neighbour == 0) << which;
                }
                if missing & seen_by != 0 {
                    unlinked.push(Change { tile: tile as TileId, seen_by });
                }
            }
        }
        count
    }
}
