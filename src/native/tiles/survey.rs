//! Looking at the tiles of a small board in place, for a census that has no time to list cells.

use fearless_simd::{Simd, prelude::*, u32x16};

use super::Tiles;
use super::tile::{Change, MARGIN, SIDE, Tile, TileId};
use crate::geometry::{Cell, CellSet, CellSetBuilder, Rect};
use crate::native::kernel::{Kernel, Look};

/// A board that is wider or higher than this many tiles is not laid out as one bitmap.
const MOST_TILES_ACROSS: i64 = 64;
/// How far to the left of a cluster's first cell its patch starts.
const LEFT_OF_FIRST: usize = 12;

/// A few cells: bit `x` of row `y`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Patch([u32; 16]);

impl std::hash::Hash for Patch {
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write(bytemuck::bytes_of(&self.0))
    }
}

impl Patch {
    /// With the corner of their bounds at (0, 0), if they fit.
    pub fn of(cells: &CellSet) -> Option<Patch> {
        let (mut patch, corner) = (Patch::default(), cells.bounds()?.min);
        for cell in cells.iter() {
            *patch.0.get_mut((cell.y - corner.y) as usize)? |=
                1u32.checked_shl((cell.x - corner.x).try_into().ok()?)?;
        }
        Some(patch)
    }

    pub fn to_cells(self) -> CellSet {
        let mut cells = CellSetBuilder::default();
        (0..).zip(self.0).for_each(|(y, row)| cells.add_bits(Cell::new(0, y), row.into()));
        cells.finish()
    }
}

/// All the cells of one tile.
#[derive(Clone, Copy)]
pub struct Sighting {
    tile: TileId,
    pub bounds: Rect,
    pub patch: Patch,
}

pub struct Survey<'a> {
    pub(in crate::native) tiles: &'a mut Tiles,
    pub(in crate::native) kernel: &'a Kernel,
}

impl Survey<'_> {
    /// Finds the awake tiles whose population has a bit in `populations`. Returns the population of all awake tiles.
    pub fn sight(&self, populations: u64, sightings: &mut Vec<Sighting>) -> u64 {
        self.kernel.look(Sight { tiles: self.tiles, populations, sightings })
    }

    pub fn bounds_without(&self, sightings: &[Sighting]) -> Option<Rect> {
        self.kernel.look(BoundsWithout(self.tiles, sightings))
    }

    pub fn erase(&mut self, &Sighting { tile, .. }: &Sighting) {
        self.tiles.grids[self.tiles.phase][tile as usize] = Tile::default();
        self.tiles.wake(Change { tile, seen_by: 0b111 }, 1 - self.tiles.phase);
    }

    pub fn add(&mut self, cells: &CellSet) {
        self.tiles.add(cells);
    }

    /// Lists the present cells of each cluster: cells that, now or a generation on, lie within two of each other.
    ///
    /// False if the board or a cluster is too large. Either way the board has advanced by that generation.
    pub fn clusters(&mut self, bitmaps: &mut Vec<u8>, patches: &mut Vec<Patch>) -> bool {
        self.tiles.pass(self.kernel, 1, usize::MAX / 2);
        self.kernel.look(Clusters { tiles: self.tiles, bitmaps, patches })
    }
}

#[inline(always)]
fn bounds_of(tiles: &Tiles, id: usize) -> Option<Rect> {
    let (tile, Cell { x, y }) = (&tiles.grids[tiles.phase][id], tiles.places[id]);
    let columns = tile.0.as_flattened().iter().fold(0, |columns, row| columns | row) >> MARGIN;
    let ends = |bits: u32| (i64::from(bits.trailing_zeros()), i64::from(bits.ilog2()));
    let ((left, right), (top, bottom)) = (columns != 0).then(|| (ends(columns), ends(tile.rows(tiles.phase))))?;
    Some(Rect::new(left, top, right, bottom).moved(x * SIDE + tiles.stagger(), y * SIDE + tiles.stagger()))
}

struct Sight<'a> {
    tiles: &'a Tiles,
    populations: u64,
    sightings: &'a mut Vec<Sighting>,
}

impl Look for Sight<'_> {
    type Output = u64;

    #[inline(always)]
    fn look<S: Simd>(self, simd: S) -> u64 {
        let (tiles, mut all) = (self.tiles, 0);
        for (word, mut bits) in tiles.awake.iter().copied().enumerate() {
            while bits != 0 {
                let id = 64 * word + bits.trailing_zeros() as usize;
                let tile = &tiles.grids[tiles.phase][id];
                let population = tile.populations(simd).reduce_sum();
                (all, bits) = (all + u64::from(population), bits & (bits - 1));
                if self.populations.unbounded_shr(population) & 1 == 0 {
                    continue;
                }
                let Some(bounds) = bounds_of(tiles, id).filter(|bounds| bounds.size().height <= 16) else { continue };
                let (corner, mut patch) = (tiles.places[id], Patch::default());
                let (left, top) = (
                    bounds.min.x - corner.x * SIDE - tiles.stagger(),
                    bounds.min.y - corner.y * SIDE - tiles.stagger(),
                );
                for (y, row) in patch.0[..bounds.size().height as usize].iter_mut().enumerate() {
                    *row = tile.row(top as usize + y, tiles.phase) >> (left as u32 + MARGIN);
                }
                self.sightings.push(Sighting { tile: id as TileId, bounds, patch });
            }
        }
        all
    }
}

struct BoundsWithout<'a>(&'a Tiles, &'a [Sighting]);

impl Look for BoundsWithout<'_> {
    type Output = Option<Rect>;

    #[inline(always)]
    fn look<S: Simd>(self, _: S) -> Option<Rect> {
        let mut all: Option<Rect> = None;
        for id in 1..self.0.places.len() {
            if let Some(bounds) =
                bounds_of(self.0, id).filter(|_| self.1.iter().all(|left_out| left_out.tile as usize != id))
            {
                all = Some(all.map_or(bounds, |all| all.union(bounds)));
            }
        }
        all
    }
}

struct Clusters<'a> {
    tiles: &'a Tiles,
    bitmaps: &'a mut Vec<u8>,
    patches: &'a mut Vec<Patch>,
}

#[inline(always)]
fn word_at(bitmap: &mut [u8], at: usize) -> &mut [u8; 4] {
    bitmap[at..].first_chunk_mut().expect("a bitmap has a margin")
}

impl Look for Clusters<'_> {
    type Output = bool;

    #[inline(always)]
    fn look<S: Simd>(self, simd: S) -> bool {
        let (tiles, before) = (self.tiles, 1 - self.tiles.phase);
        let mut span: Option<Rect> = None;
        for (id, &place) in tiles.places.iter().enumerate() {
            if (tiles.grids[0][id].lanes(u32::MAX) | tiles.grids[1][id].lanes(u32::MAX)) != 0 {
                span = Some(span.map_or(Rect::of(place), |span| span.union(Rect::of(place))));
            }
        }
        let Some(span) = span else { return true };
        if span.size().width.max(span.size().height) > MOST_TILES_ACROSS {
            return false;
        }
        // A tile is three bytes wide. There is room on either side, and below, for a patch to overhang.
        let stride = (3 * span.size().width as usize + 6).next_multiple_of(8);
        let length = stride * (span.size().height * SIDE + 24) as usize;
        self.bitmaps.clear();
        self.bitmaps.resize(2 * length, 0);
        let (now, either) = self.bitmaps.split_at_mut(length);
        for (id, place) in tiles.places.iter().enumerate() {
            for phase in [0, 1] {
                let (tile, stagger) = (&tiles.grids[phase][id], phase as u32 * MARGIN);
                let mut rows = tile.rows(phase);
                while let y @ ..32 = rows.trailing_zeros() {
                    let row = ((place.y - span.min.y) * SIDE) as usize + (y + stagger) as usize;
                    let at = row * stride + 3 * (place.x - span.min.x) as usize + 2;
                    let bits = tile.row(y as usize, phase) >> MARGIN << stagger;
                    for (bitmap, bits) in [(&mut *either, bits), (&mut *now, if phase == before { bits } else { 0 })] {
                        let word = word_at(bitmap, at);
                        *word = (u32::from_le_bytes(*word) | bits).to_le_bytes();
                    }
                    rows &= rows - 1;
                }
            }
        }
        for at in (0..length).step_by(8) {
            while let first @ ..64 =
                either[at..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word)).trailing_zeros()
            {
                let Some(patch) = take_cluster(simd, [now, either], 8 * at + first as usize - LEFT_OF_FIRST, stride)
                else {
                    return false;
                };
                self.patches.push(patch);
            }
        }
        true
    }
}

/// Takes a cluster out of `either`, by flooding a patch that starts at the bit `start`. `None` if it overflows that.
#[inline(always)]
fn take_cluster<S: Simd>(simd: S, [now, either]: [&mut [u8]; 2], start: usize, stride: usize) -> Option<Patch> {
    let (at, shift) = (start / 8, start as u32 % 8);
    let mut rows = [[0; 16]; 2];
    for (rows, bitmap) in rows.iter_mut().zip([&mut *now, &mut *either]) {
        rows.iter_mut().enumerate().for_each(|(y, row)| *row = u32::from_le_bytes(*word_at(bitmap, at + y * stride)));
    }
    let (cells, nothing) = (u32x16::from_slice(simd, &rows[1]), u32x16::splat(simd, 0));
    let mut cluster = u32x16::from_fn(simd, |y| if y == 0 { 1 << (LEFT_OF_FIRST as u32 + shift) } else { 0 });
    loop {
        let wide = cluster | cluster << 1u32 | cluster >> 1u32 | cluster << 2u32 | cluster >> 2u32;
        let (below, above) = (
            nothing.slide::<15>(wide) | nothing.slide::<14>(wide),
            wide.slide::<1>(nothing) | wide.slide::<2>(nothing),
        );
        let grown = (wide | below | above) & cells;
        if std::mem::replace(&mut cluster, grown).simd_eq(grown).all_true() {
            break;
        }
    }
    let rim = u32x16::from_fn(simd, |y| if y < 14 { 0xc000_0003 } else { u32::MAX });
    if !(cluster & rim).simd_eq(0).all_true() {
        return None;
    }
    let mut patch = Patch::default();
    ((u32x16::from_slice(simd, &rows[0]) & cluster) >> shift).store_slice(&mut patch.0);
    // Shifted so that equal clusters are equal patches, which would lose what lies further left.
    if !(cluster & ((1 << shift) - 1)).simd_eq(0).all_true() {
        return None;
    }
    (cells ^ cluster).store_slice(&mut rows[1]);
    let height = cluster.simd_ne(0).to_bitmask().ilog2() as usize + 1;
    rows[1][..height].iter().enumerate().for_each(|(y, row)| *word_at(either, at + y * stride) = row.to_le_bytes());
    Some(patch)
}
