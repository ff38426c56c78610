//! Where the recursion ends: the future of four leaves, which is computed faster than smaller squares are looked up.

use fearless_simd::Simd;

use crate::native::field::Compiled;
use crate::native::kernel::{Logic, Rows, Task, advance_rows};
use crate::native::sheets::{self, Stencil};
use crate::quadtree::{Grain, Leaf};

const SIDE: usize = Grain::Bits.side();

/// The middle of four leaves, after up to a quarter of their width in generations.
#[inline]
pub fn future(rule: &Compiled, leaves: &[Leaf; 4], generations: u32) -> Leaf {
    match rule {
        Compiled::Bits(kernel) => kernel.run(BaseCase { leaves, generations }),
        Compiled::Bytes(stencil, _) => {
            fearless_simd::dispatch!(stencil.level, simd => of_states(simd, stencil, leaves, generations as usize))
        }
    }
}

/// The 16x16 cells are computed as one long row. Each generation drops a ring, which moves the rest up and left.
#[inline(always)]
fn of_states<S: Simd>(simd: S, stencil: &Stencil, leaves: &[Leaf; 4], generations: usize) -> Leaf {
    let [mut now, mut next] = [[0; 256 + 64]; 2];
    let (mut now, mut next) = (&mut now, &mut next);
    for (corner, leaf) in leaves.iter().enumerate() {
        (0..8).for_each(|y| now[corner / 2 * 128 + corner % 2 * 8 + 16 * y..][..8].copy_from_slice(leaf.states(y)));
    }
    for &width in &[256, 192, 192, 128][..generations] {
        stencil.step(
            simd,
            sheets::Rows { from: &now[..width + 34], stride: 16, to: &mut next[..width], width },
            &mut Vec::new(),
        );
        next[width..].fill(0);
        std::mem::swap(&mut now, &mut next);
    }
    let mut middle = Leaf::default();
    (0..8).for_each(|y| middle.states_mut(y).copy_from_slice(&now[17 * (4 - generations) + 16 * y..][..8]));
    middle
}

struct BaseCase<'a> {
    leaves: &'a [Leaf; 4],
    generations: u32,
}

impl Task for BaseCase<'_> {
    type Output = Leaf;

    #[inline(always)]
    fn run<S: Simd, W: Rows<S, Element = u64>, L: Logic>(self, simd: S, logic: &L) -> Leaf {
        let mut rows = [0; 64];
        for (rows, [west, east]) in rows.chunks_exact_mut(SIDE).zip(self.leaves.as_chunks().0) {
            for (y, row) in rows.iter_mut().enumerate() {
                *row = u64::from(west.row(y)) | u64::from(east.row(y)) << 32;
            }
        }
        // Halfway, the eight rows at either end can no longer reach the middle.
        let early = self.generations.saturating_sub(8);
        advance_words::<S, W>(simd, logic, &mut rows, early);
        advance_words::<S, W>(simd, logic, &mut rows[8..56], self.generations - early);
        let mut middle = Leaf::default();
        for y in 0..SIDE {
            *middle.row_mut(y) = (rows[16 + y] >> 16) as u32;
        }
        middle
    }
}

/// [`advance_rows`] for up to 64 rows in their natural order.
#[inline(always)]
fn advance_words<S: Simd, W: Rows<S, Element = u64>>(simd: S, logic: &impl Logic, rows: &mut [u64], generations: u32) {
    let vectors = &mut [W::splat(simd, 0); 16][..rows.len() / W::LEN];
    let n = vectors.len();
    for (y, vector) in vectors.iter_mut().enumerate() {
        *vector = W::from_fn(simd, |lane| rows[lane * n + y]);
    }
    advance_rows(simd, logic, vectors, generations);
    for (y, vector) in vectors.iter().enumerate() {
        for lane in 0..W::LEN {
            rows[lane * n + y] = vector[lane];
        }
    }
}
