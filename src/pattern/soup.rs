//! Random starts. A seed must give the same soup on every machine and in every release.

use anyhow::{Result, ensure};

use super::{Capacity, Draft, Place};
use crate::geometry::{Cell, CellSet, CellSetBuilder, Size, Topology};

const MAX_AREA: u128 = 1 << 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Soup {
    pub size: Size,
    /// The chance that a cell is alive, from 0 to 1.
    pub density: f64,
    pub seed: u64,
}

impl Soup {
    pub const DEFAULT_DENSITY: f64 = 0.35;

    /// A soup that fills a small board, or else a window on the board.
    pub fn filling(board: Topology, window: Size, seed: u64) -> Soup {
        let side = |window: i64, board: Option<i64>| board.filter(|&board| board <= 1024).unwrap_or(window.min(1024));
        let size = Size { width: side(window.width, board.width()), height: side(window.height, board.height()) };
        Soup { size, density: Soup::DEFAULT_DENSITY, seed }
    }

    /// A seed that is different each time and short enough to type again.
    pub fn fresh_seed() -> u64 {
        use std::hash::{BuildHasher, RandomState};
        RandomState::new().hash_one(0) % 1_000_000
    }

    pub fn draft(&self, capacity: Capacity) -> Result<Draft> {
        let mut draft =
            Draft { cells: self.cells(capacity)?.into(), place: Place::Unstated(self.size), ..Draft::default() };
        draft.notes.set_name(&format!("{} soup, density {}, seed {}", self.size, self.density, self.seed));
        Ok(draft)
    }

    /// Each cell, in reading order, takes the next number from SplitMix64.
    pub fn cells(&self, capacity: Capacity) -> Result<CellSet> {
        ensure!(self.size.area() <= MAX_AREA, "a soup may cover at most {MAX_AREA} cells, such as 65536x65536");
        capacity.check((self.size.area() as f64 * self.density) as u128)?;
        let threshold = (self.density * (1u64 << 53) as f64) as u64;
        let mut cells = CellSetBuilder::default();
        let mut state = self.seed;
        for y in 0..self.size.height {
            for x in (0..self.size.width).step_by(64) {
                let draws = (0..(self.size.width - x).min(64)).map(|bit| (bit, split_mix(&mut state) >> 11));
                cells.add_bits(
                    Cell::new(x, y),
                    draws.fold(0, |bits, (bit, draw)| bits | u64::from(draw < threshold) << bit),
                );
            }
        }
        Ok(cells.finish())
    }
}

fn split_mix(state: &mut u64) -> u64 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (*state ^ *state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_generator_is_split_mix_64() {
        let mut state = 0;
        assert_eq!([(); 2].map(|()| super::split_mix(&mut state)), [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
    }
}
