//! A rule made ready for the engines, and a board that is computed generation by generation under it.

use std::sync::Arc;

use anyhow::Result;
use fearless_simd::Level;

use super::kernel::Kernel;
use super::sheets::{Sheets, Stencil};
use super::tiles::Tiles;
use crate::geometry::{Layers, Topology};
use crate::quadtree::Grain;
use crate::rule::{LifeLike, Rule};

#[derive(Clone)]
pub enum Compiled {
    /// A bit for each cell is enough.
    Bits(Arc<Kernel>),
    Bytes(Arc<Stencil>),
}

impl Compiled {
    pub fn new(rule: &Rule, topology: Topology, level: Level) -> Result<Self> {
        rule.check_board(topology)?;
        Ok(match rule.life_like().filter(|like| like.states() == 2 && !rule.flashes()) {
            Some(rule) => {
                Compiled::Bits(Arc::new(Kernel::new(LifeLike::from_fn(|block| rule.keeps(block, false)), level)))
            }
            None => Compiled::Bytes(Arc::new(Stencil::new(rule, level))),
        })
    }

    /// That of the quadtree on which HashLife can run it, if there is one.
    pub fn grain(&self) -> Option<Grain> {
        match self {
            Compiled::Bits(_) => Some(Grain::Bits),
            Compiled::Bytes(stencil) => (stencil.margin() == 1).then_some(Grain::States),
        }
    }
}

pub enum Field {
    /// Only on the plane.
    Tiles(Tiles, Arc<Kernel>),
    Sheets(Sheets),
}

impl Field {
    /// `spare` may give the memory of earlier tiles. Sheets, which take much for few cells, must fit in `memory`.
    pub fn new(
        cells: &Layers,
        rule: &Compiled,
        topology: Topology,
        memory: usize,
        spare: fn() -> Tiles,
    ) -> Option<Field> {
        match rule {
            Compiled::Bits(kernel) => {
                let mut tiles = spare();
                tiles.refill(&cells.merged());
                Some(Field::Tiles(tiles, Arc::clone(kernel)))
            }
            Compiled::Bytes(stencil) => Sheets::new(cells, Arc::clone(stencil), topology, memory).map(Field::Sheets),
        }
    }

    /// Advances by up to four generations, and says how many tiles' work that was: 0 only if it is asleep.
    #[inline]
    pub fn pass(&mut self, generations: u64, tiles_per_thread: usize) -> usize {
        match self {
            Field::Tiles(tiles, kernel) => tiles.pass(kernel, generations as u32, tiles_per_thread),
            Field::Sheets(sheets) => (0..generations).map(|_| sheets.step(tiles_per_thread)).sum(),
        }
    }

    /// Whether it is known to repeat itself every two passes, as long as the last, from now on.
    pub fn is_asleep(&self) -> bool {
        match self {
            Field::Tiles(tiles, _) => tiles.is_asleep(),
            Field::Sheets(sheets) => sheets.is_asleep(),
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Field::Tiles(tiles, _) => tiles.bytes(),
            Field::Sheets(sheets) => sheets.bytes(),
        }
    }

    pub fn population(&self) -> u64 {
        match self {
            Field::Tiles(tiles, kernel) => tiles.population(kernel),
            Field::Sheets(sheets) => sheets.population(),
        }
    }

    pub fn to_layers(&self) -> Layers {
        match self {
            Field::Tiles(tiles, _) => tiles.to_cells().into(),
            Field::Sheets(sheets) => sheets.to_layers(),
        }
    }
}
