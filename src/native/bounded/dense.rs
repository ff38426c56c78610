//! A bounded board as one array of bits, inside a ring of ghost cells that show what lies beyond each edge.

use fearless_simd::Simd;
use rayon::prelude::*;

use crate::geometry::{Cell, CellSet, CellSetBuilder, Edges, Size, Topology};
use crate::native::kernel::{Kernel, Logic, Rows, Task, Triples};

/// The words in the widest vector.
const LANES: usize = 8;
/// About as much work as one tile of the plane.
const WORDS_PER_TILE: usize = 32;
/// How many rows are swept in one go, so that they stay in the processor's cache from one column to the next.
const STRIP_ROWS: usize = 16;

pub struct Dense {
    size: Size,
    words_per_row: usize,
    /// The ghost rows and the board's, with padding before and after so that vectors can overhang.
    words: Vec<u64>,
    spare: Vec<u64>,
    /// The bit of each ghost cell, and that of the cell which it shows.
    ghosts: Vec<(usize, usize)>,
    /// Then the ghost rows are whole copies, and are not among those.
    is_plain_torus: bool,
}

impl Dense {
    /// The memory that a board takes, with one copy to recognise a cycle by.
    pub fn bytes(size: Size) -> u128 {
        3 * (size.width as u128 + 66) * (size.height as u128 + 2) / 8 + 32 * (size.width + size.height) as u128
    }

    pub fn new(cells: &CellSet, topology: Topology, size: Size) -> Self {
        let words_per_row = (size.width as usize + 2).div_ceil(64);
        let words = vec![0; words_per_row * (size.height as usize + 2) + 2 * LANES];
        let is_plain_torus = topology.edges() == Edges::TORUS;
        let mut dense = Self { size, words_per_row, spare: words.clone(), words, ghosts: Vec::new(), is_plain_torus };
        for word in cells.words() {
            let index = dense.bit(Cell::new(word.x, word.y)) / 64;
            dense.words[index] |= word.bits << 1;
            dense.words[index + 1] |= word.bits >> 63;
        }
        if topology.edges() == Edges::Dead {
            return dense;
        }
        let rows = [-1, size.height]
            .into_iter()
            .filter(|_| !is_plain_torus)
            .flat_map(|y| (-1..=size.width).map(move |x| Cell::new(x, y)));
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
        if self.is_plain_torus {
            self.words.copy_within(rows.start..rows.start + words_per_row, rows.end);
            self.words.copy_within(rows.end - words_per_row..rows.end, rows.start - words_per_row);
        }

        let to = &mut self.spare[rows.start..rows.start + rows.len().next_multiple_of(LANES)];
        let run = |first: usize, to: &mut [u64]| kernel.run(Sweep { from: &self.words[first..], words_per_row, to });
        let shares = to.len() / (WORDS_PER_TILE * tiles_per_thread);
        if shares < 2 || rayon::current_num_threads() == 1 {
            run(0, to);
        } else {
            let share = to.len().div_ceil(shares.min(rayon::current_num_threads())).next_multiple_of(LANES);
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
fn triples<S: Simd, W: Rows<S, Element = u64>>(simd: S, words: &[u64]) -> Triples<W> {
    let words = &words[..W::LEN + 2];
    let before = W::from_slice(simd, &words[..W::LEN]);
    let own = W::from_slice(simd, &words[1..=W::LEN]);
    let after = W::from_slice(simd, &words[2..]);
    Triples { west: own << 1u32 | before >> 63u32, own, east: own >> 1u32 | after << 63u32 }
}

impl Task for Sweep<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd, W: Rows<S, Element = u64>, L: Logic>(self, simd: S, logic: &L) {
        let Self { mut from, words_per_row: row, mut to } = self;
        // Going down a column, each row's sums are made once and used three times.
        let strip = STRIP_ROWS * row;
        while const { L::IS_TOTALISTIC } && row >= W::LEN && to.len() >= strip {
            for column in (0..row).step_by(W::LEN).map(|column| column.min(row - W::LEN)) {
                let (mut above, mut here) =
                    (triples::<S, W>(simd, &from[column..]).summed(), triples(simd, &from[column + row..]).summed());
                for pair in 0..STRIP_ROWS / 2 {
                    let start = column + 2 * pair * row;
                    let (below, beyond) = (
                        triples(simd, &from[start + 2 * row..]).summed(),
                        triples(simd, &from[start + 3 * row..]).summed(),
                    );
                    let [upper, lower] = logic.next_two(simd, [above, here, below, beyond]);
                    upper.store_slice(&mut to[start..][..W::LEN]);
                    lower.store_slice(&mut to[start + row..][..W::LEN]);
                    (above, here) = (below, beyond);
                }
            }
            (from, to) = (&from[strip..], &mut to[strip..]);
        }
        for (index, to) in to.chunks_exact_mut(W::LEN).enumerate() {
            let above = &from[W::LEN * index..];
            let (here, below) = (&above[row..], &above[2 * row..]);
            logic
                .next::<S, W>(simd, &[triples(simd, above), triples(simd, here), triples(simd, below)])
                .store_slice(to);
        }
    }
}
