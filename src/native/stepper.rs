//! Advancing many small boards, or one by a few generations at a time, with next to nothing to set up.

use std::cell::RefCell;

use anyhow::{Result, ensure};

use super::bounded;
use super::job::{Job, Options};
use super::kernel::Kernel;
use super::tiles::{GENERATIONS_PER_PASS, Survey, Tiles};
use super::universe;
use crate::cancel::Cancel;
use crate::geometry::{CellSet, Layers, Topology};
use crate::pattern::{Capacity, Cells};
use crate::rule::Rule;

/// How many tiles are computed before a run is handed to the engines that take longer to start: about 5 ms.
const BRIEF_WORK: u64 = 500_000;
const MOST_SPARE_BYTES: usize = 1 << 20;
/// Passes may be called from outside rayon's threads, from where it is slow to share them out.
const TILES_PER_THREAD: usize = 2000;

thread_local! {
    /// The memory of earlier boards.
    static SPARE_TILES: RefCell<Vec<Tiles>> = const { RefCell::new(Vec::new()) };
}

/// A rule on a board, made ready to run.
pub struct World {
    pub rule: Rule,
    pub topology: Topology,
    kernel: Kernel,
    options: Options,
}

pub struct Stepper<'a> {
    world: &'a World,
    space: Space,
    pub generation: u64,
    /// How many tiles have been computed.
    pub work: u64,
}

enum Space {
    Plane(Tiles),
    Bounded(CellSet, Topology),
}

impl World {
    pub fn new(rule: Rule, topology: Topology, options: &Options) -> Result<World> {
        universe::check_rule(&rule)?;
        Ok(World { kernel: Kernel::new(&rule, options.simd), rule, topology, options: *options })
    }

    pub fn start(&self, cells: &Layers) -> Stepper<'_> {
        match self.topology.is_plane() {
            true => self.start_on_plane(cells),
            false => Stepper {
                world: self,
                space: Space::Bounded(cells.merged().into_owned(), self.topology),
                generation: 0,
                work: 0,
            },
        }
    }

    pub fn start_on_plane(&self, cells: &Layers) -> Stepper<'_> {
        let mut tiles = SPARE_TILES.with_borrow_mut(Vec::pop).unwrap_or_default();
        tiles.refill(&cells.merged());
        Stepper { world: self, space: Space::Plane(tiles), generation: 0, work: 0 }
    }

    /// Any number of generations on.
    pub fn jump(&self, cells: &Layers, mut generations: u64, cancel: &Cancel) -> Result<Cells> {
        let mut cells = std::borrow::Cow::Borrowed(cells);
        if self.topology.is_plane() {
            let mut stepper = self.start(&cells);
            while generations > 0 && stepper.work < BRIEF_WORK {
                let stride = if stepper.is_asleep() { generations } else { generations.min(256) };
                stepper.advance(stride, cancel).map(|()| generations -= stride)?;
            }
            cells = std::borrow::Cow::Owned(stepper.cells());
        }
        let is_in_range = cells.bounds().is_none_or(|bounds| Topology::PLANE.extent().covers(bounds));
        ensure!(is_in_range, "the pattern has grown past the largest coordinate that is kept");
        let cells = Cells::Layers(cells.into_owned());
        universe::advance(cells, (&self.rule, self.topology), generations, &self.options, cancel, &mut |_| {})
    }

    pub fn after(&self, cells: &Layers, generations: u64, cancel: &Cancel) -> Result<Layers> {
        self.jump(cells, generations, cancel)?.into_layers(Capacity::Table)
    }
}

impl Stepper<'_> {
    /// The number of generations that costs least for each.
    pub const STRIDE: u64 = GENERATIONS_PER_PASS;

    #[inline]
    pub fn advance(&mut self, mut generations: u64, cancel: &Cancel) -> Result<()> {
        let World { kernel, options, .. } = self.world;
        self.generation += generations;
        match &mut self.space {
            Space::Plane(tiles) => {
                while generations > 0 {
                    let stride = generations.min(Self::STRIDE);
                    let work = tiles.pass(kernel, stride as u32, TILES_PER_THREAD) as u64;
                    generations =
                        if work == 0 { (generations - stride) % (2 * Self::STRIDE) } else { generations - stride };
                    self.work += work + 1;
                    if self.work % 8192 <= work {
                        cancel.check()?;
                    }
                }
            }
            Space::Bounded(cells, topology) => {
                let options = &Options { tiles_per_thread: TILES_PER_THREAD, ..*options };
                let mut job = Job { kernel, options, cancel, progress: &mut |_| {} };
                *cells = bounded::advance(&mut job, std::mem::take(cells), *topology, generations)?;
            }
        }
        Ok(())
    }

    /// Whether the board is known to repeat itself every two strides, as long as the last, from now on.
    pub fn is_asleep(&self) -> bool {
        matches!(&self.space, Space::Plane(tiles) if tiles.is_asleep())
    }

    pub fn population(&self) -> u64 {
        match &self.space {
            Space::Plane(tiles) => tiles.population(&self.world.kernel),
            Space::Bounded(cells, _) => cells.population(),
        }
    }

    pub fn cells(&self) -> Layers {
        match &self.space {
            Space::Plane(tiles) => tiles.to_cells().into(),
            Space::Bounded(cells, _) => cells.clone().into(),
        }
    }

    /// `None` unless the board is in tiles.
    pub fn survey(&mut self) -> Option<Survey<'_>> {
        let Space::Plane(tiles) = &mut self.space else { return None };
        Some(Survey { tiles, kernel: &self.world.kernel })
    }
}

impl Drop for Stepper<'_> {
    fn drop(&mut self) {
        if let Space::Plane(tiles) = &mut self.space
            && tiles.bytes() < MOST_SPARE_BYTES
        {
            SPARE_TILES.with_borrow_mut(|spare| spare.push(std::mem::take(tiles)));
        }
    }
}
