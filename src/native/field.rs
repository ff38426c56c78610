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
    /// A flashing rule of two states also has kernels, for even generations and for odd ones.
    Bytes(Arc<Stencil>, Option<Arc<[Kernel; 2]>>),
}

impl Compiled {
    pub fn new(rule: &Rule, topology: Topology, level: Level) -> Result<Self> {
        rule.check_board(topology)?;
        let kernel = |rule: &LifeLike, is_odd| Kernel::new(LifeLike::from_fn(|block| rule.keeps(block, is_odd)), level);
        Ok(match rule.life_like().filter(|like| like.states() == 2) {
            Some(like) if !rule.flashes() => Compiled::Bits(Arc::new(kernel(&like, false))),
            like => Compiled::Bytes(
                Arc::new(Stencil::new(rule, level)),
                like.map(|like| Arc::new([kernel(&like, false), kernel(&like, true)])),
            ),
        })
    }

    /// That of the quadtree on which HashLife can run it, if there is one.
    pub fn grain(&self) -> Option<Grain> {
        match self {
            Compiled::Bits(_) => Some(Grain::Bits),
            Compiled::Bytes(stencil, _) => (stencil.margin() == 1).then_some(Grain::States),
        }
    }
}

pub enum Field {
    /// Only on the plane.
    Tiles(Tiles, Arc<Kernel>),
    /// The same, with a pass for each generation, since the rule alternates.
    Flashing {
        tiles: Tiles,
        kernels: Arc<[Kernel; 2]>,
        is_odd: bool,
    },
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
        let tiles = || {
            let mut tiles = spare();
            tiles.refill(&cells.merged());
            tiles
        };
        match rule {
            Compiled::Bits(kernel) => Some(Field::Tiles(tiles(), Arc::clone(kernel))),
            Compiled::Bytes(_, Some(kernels)) if topology.is_plane() => {
                Some(Field::Flashing { tiles: tiles(), kernels: Arc::clone(kernels), is_odd: cells.highest() == 2 })
            }
            Compiled::Bytes(stencil, _) => Sheets::new(cells, Arc::clone(stencil), topology, memory).map(Field::Sheets),
        }
    }

    /// Advances by up to four generations, and says how many tiles' work that was: 0 only if it is asleep.
    #[inline]
    pub fn pass(&mut self, generations: u64, tiles_per_thread: usize) -> usize {
        match self {
            Field::Tiles(tiles, kernel) => tiles.pass(kernel, generations as u32, tiles_per_thread),
            Field::Flashing { tiles, kernels, is_odd } => (0..generations)
                .map(|_| tiles.pass(&kernels[usize::from(std::mem::replace(is_odd, !*is_odd))], 1, tiles_per_thread))
                .sum(),
            Field::Sheets(sheets) => (0..generations).map(|_| sheets.step(tiles_per_thread)).sum(),
        }
    }

    /// Whether it is known to repeat itself every two passes, as long as the last, from now on.
    pub fn is_asleep(&self) -> bool {
        match self {
            Field::Tiles(tiles, _) | Field::Flashing { tiles, .. } => tiles.is_asleep(),
            Field::Sheets(sheets) => sheets.is_asleep(),
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Field::Tiles(tiles, _) | Field::Flashing { tiles, .. } => tiles.bytes(),
            Field::Sheets(sheets) => sheets.bytes(),
        }
    }

    pub fn population(&self) -> u64 {
        match self {
            Field::Tiles(tiles, kernel) => tiles.population(kernel),
            Field::Flashing { tiles, kernels, .. } => tiles.population(&kernels[0]),
            Field::Sheets(sheets) => sheets.population(),
        }
    }

    pub fn to_layers(&self) -> Layers {
        match self {
            Field::Flashing { tiles, is_odd: true, .. } => Layers::new(vec![Default::default(), tiles.to_cells()]),
            Field::Tiles(tiles, _) | Field::Flashing { tiles, .. } => tiles.to_cells().into(),
            Field::Sheets(sheets) => sheets.to_layers(),
        }
    }
}
