//! Stepping a few generations at a time, for analysis that looks at the board between steps.

use anyhow::Result;

use super::bounded;
use super::job::{Job, Options};
use super::kernel::Kernel;
use super::tiles::{GENERATIONS_PER_PASS, Tiles};
use crate::cancel::Cancel;
use crate::geometry::{CellSet, Topology};
use crate::rule::Rule;

pub struct Stepper {
    kernel: Kernel,
    options: Options,
    engine: Engine,
}

enum Engine {
    Plane(Box<Tiles>),
    Bounded(CellSet, Topology),
}

impl Stepper {
    pub const STRIDE: u64 = GENERATIONS_PER_PASS;

    pub fn new(cells: &CellSet, rule: &Rule, topology: Topology) -> Self {
        // Strides may be called from outside rayon's threads, from where it is slow to share them out.
        let options = Options { tiles_per_thread: 2000, ..Options::default() };
        let engine = if topology.is_plane() {
            Engine::Plane(Box::new(Tiles::new(cells)))
        } else {
            Engine::Bounded(cells.clone(), topology)
        };
        Self { kernel: Kernel::new(rule, options.simd), options, engine }
    }

    /// Advances by [`Self::STRIDE`] generations.
    pub fn stride(&mut self, cancel: &Cancel) -> Result<()> {
        match &mut self.engine {
            Engine::Plane(tiles) => _ = tiles.pass(&self.kernel, Self::STRIDE as u32, self.options.tiles_per_thread),
            Engine::Bounded(cells, topology) => {
                let mut job = Job { kernel: &self.kernel, options: &self.options, cancel, progress: &mut |_| {} };
                *cells = bounded::advance(&mut job, std::mem::take(cells), *topology, Self::STRIDE)?;
            }
        }
        Ok(cancel.check()?)
    }

    pub fn population(&self) -> u64 {
        match &self.engine {
            Engine::Plane(tiles) => tiles.population(&self.kernel),
            Engine::Bounded(cells, _) => cells.population(),
        }
    }

    pub fn cells(&self) -> CellSet {
        match &self.engine {
            Engine::Plane(tiles) => tiles.to_cells(),
            Engine::Bounded(cells, _) => cells.clone(),
        }
    }
}
