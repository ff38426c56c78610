//! A bounded board as one array of bits, inside a ring of ghost cells that show what lies beyond each edge.

use fearless_simd::{Simd, prelude::*, u64x8};
use rayon::prelude::*;

use super::kernel::{Across, Kernel, Logic, Task};
use crate::geometry::{Cell, CellSet, CellSetBuilder, Size, Topology};

const LANES: usize = 8;
/// About as much work as one tile of the plane.
const WORDS_PER_TILE: usize = 32;

pub struct Dense {
    size: Size,
    words_per_row: usize,
    /// The ghost rows and the board's, with padding before and after so that vectors can overhang.
    words: Vec<u64>,
    spare: Vec<u64>,
    /// The bit of each ghost cell, and that of the cell which it shows.
    ghosts: Vec<(usize, usize)>,
}

impl Dense {
    /// The memory that a board takes, with one copy to recognise a cycle by.
    pub fn bytes(size: Size) -> u128 {
        3 * (size.width as u128 + 66) * (size.height as u128 + 2) / 8 + 32 * (size.width + size.height) as u128
    }

    pub fn new(cells: &CellSet, topology: Topology, size: Size) -> Self {
        let words_per_row = (size.width as usize + 2).div_ceil(64);
        let words = vec![0; words_per_row * (size.height as usize + 2) + 2 * LANES];
        let mut dense = Self { size, words_per_row, spare: words.clone(), words, ghosts: Vec::new() };
        for word in cells.words() {
            let index = dense.bit(Cell::new(word.x, word.y)) / 64;
            dense.words[index] |= word.bits << 1;
            dense.words[index + 1] |= word.bits >> 63;
        }
        let rows = [-1, size.height].into_iter().flat_map(|y| (-1..=size.width).map(move |x| Cell::new(x, y)));
        let columns = (0..size.height).flat_map(|y| [Cell::new(-1, y), Cell::new(size.width, y)]);
        let ghosts = rows.chain(columns).filter_map(|ghost| Some((dense.bit(ghost), dense.bit(topology.wrap(ghost)?))));
        dense.ghosts = ghosts.collect();
        dense
    }

    fn bit(&self, cell: Cell) -> usize {
        64 * (1 + (cell.y + 1) as usize * self.words_per_row) + (cell.x + 1) as usize
    }

    fn rows(&self) -> std::ops::Range<usize> {
        self.bit(Cell::new(0, 0)) / 64..self.bit(Cell::new(0, self.size.height)) / 64
    }

    /// The board's bits. Equal boards give equal slices.
    pub fn state(&self) -> &[u64] {
        &self.words[self.rows()]
    }

    pub fn to_cells(&self) -> CellSet {
        let mut cells = CellSetBuilder::default();
        for (y, row) in (0..).zip(self.state().chunks(self.words_per_row)) {
            (-1..).step_by(64).zip(row).for_each(|(x, &bits)| cells.add_bits(Cell::new(x, y), bits));
        }
        cells.finish()
    }

    pub fn step(&mut self, kernel: &Kernel, tiles_per_thread: usize) {
        let (rows, words_per_row) = (self.rows(), self.words_per_row);
        self.words[..rows.start].fill(0);
        self.words[rows.end..].fill(0);
        for &(ghost, source) in &self.ghosts {
            self.words[ghost / 64] |= (self.words[source / 64] >> (source % 64) & 1) << (ghost % 64);
        }

        let to = &mut self.spare[rows.start..rows.start + rows.len().next_multiple_of(LANES)];
        let run = |first: usize, to: &mut [u64]| kernel.run(Sweep { from: &self.words[first..], words_per_row, to });
        let share = (WORDS_PER_TILE * tiles_per_thread).next_multiple_of(LANES);
        if to.len() < 2 * share || rayon::current_num_threads() == 1 {
            run(0, to);
        } else {
            to.par_chunks_mut(share).enumerate().for_each(|(index, to)| run(index * share, to));
        }

        let last_word = (1 << ((self.size.width + 1) % 64)) - 1;
        for row in self.spare[rows].chunks_exact_mut(words_per_row) {
            row[0] &= !1;
            row[words_per_row - 1] &= last_word;
        }
        std::mem::swap(&mut self.words, &mut self.spare);
    }
}

/// Computes `to`. `from` starts one row and one word before it. Rows run into each other, which only ghosts see.
struct Sweep<'a> {
    from: &'a [u64],
    words_per_row: usize,
    to: &'a mut [u64],
}

#[inline(always)]
fn across<S: Simd>(simd: S, words: &[u64]) -> Across<u64x8<S>> {
    let words = &words[..LANES + 2];
    let before = u64x8::from_slice(simd, &words[..LANES]);
    let own = u64x8::from_slice(simd, &words[1..=LANES]);
    let after = u64x8::from_slice(simd, &words[2..]);
    Across::new(own << 1 | before >> 63, own, own >> 1 | after << 63)
}

impl Task for Sweep<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S, logic: &impl Logic) {
        for (index, to) in self.to.chunks_exact_mut(LANES).enumerate() {
            let above = &self.from[LANES * index..];
            let (here, below) = (&above[self.words_per_row..], &above[2 * self.words_per_row..]);
            logic.next(simd, across(simd, above), across(simd, here), across(simd, below)).store_slice(to);
        }
    }
}
