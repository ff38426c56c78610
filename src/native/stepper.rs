//! Advancing many small boards, or one by a few generations at a time, with next to nothing to set up.

use std::cell::RefCell;

use anyhow::{Context, Result, ensure};

use super::bounded;
use super::field::{Compiled, Field};
use super::job::{Job, Options, too_large};
use super::tiles::{GENERATIONS_PER_PASS, Survey, Tiles};
use super::universe::Universe;
use crate::cancel::Cancel;
use crate::geometry::{Layers, Topology};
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

/// A rule on a board, made ready to run. It takes and gives [phased](Rule::phased) cells.
pub struct World {
    pub rule: Rule,
    pub topology: Topology,
    compiled: Compiled,
    options: Options,
}

pub struct Stepper<'a> {
    world: &'a World,
    space: Space,
    pub generation: u64,
    /// How many tiles have been computed.
    pub work: u64,
}

#[allow(
    clippy::large_enum_variant,
    reason = "the large one is the usual one, and a box would cost each soup an allocation"
)]
enum Space {
    Field(Field),
    /// Cells of two states, on a board with edges.
    Bounded(Layers),
}

impl World {
    pub fn new(rule: Rule, topology: Topology, options: &Options) -> Result<World> {
        Ok(World { compiled: Compiled::new(&rule, topology, options.simd)?, rule, topology, options: *options })
    }

    pub fn start(&self, cells: &Layers) -> Result<Stepper<'_>> {
        self.start_on(cells, self.topology)
    }

    pub fn start_on_plane(&self, cells: &Layers) -> Result<Stepper<'_>> {
        self.start_on(cells, Topology::PLANE)
    }

    fn start_on(&self, cells: &Layers, topology: Topology) -> Result<Stepper<'_>> {
        self.rule.check_has_phased(cells)?;
        let memory = self.options.memory;
        let spare = || SPARE_TILES.with_borrow_mut(Vec::pop).unwrap_or_default();
        let space = match self.compiled {
            Compiled::Bits(_) if !topology.is_plane() => Space::Bounded(cells.clone()),
            _ => Space::Field(
                Field::new(cells, &self.compiled, topology, memory, spare).with_context(|| too_large(memory))?,
            ),
        };
        Ok(Stepper { world: self, space, generation: 0, work: 0 })
    }

    /// Any number of generations on.
    pub fn jump(&self, cells: &Layers, mut generations: u64, cancel: &Cancel) -> Result<Cells> {
        self.rule.check_has_phased(cells)?;
        let mut cells = std::borrow::Cow::Borrowed(cells);
        // What is too large to be stepped here may yet suit HashLife.
        if let Some(mut stepper) = self.topology.is_plane().then(|| self.start(&cells).ok()).flatten() {
            while generations > 0 && stepper.work < BRIEF_WORK {
                let stride = if stepper.is_asleep() { generations } else { generations.min(256) };
                stepper.advance(stride, cancel).map(|()| generations -= stride)?;
            }
            cells = std::borrow::Cow::Owned(stepper.cells());
        }
        let is_in_range = cells.bounds().is_none_or(|bounds| Topology::PLANE.extent().covers(bounds));
        ensure!(is_in_range, "the pattern has grown past the largest coordinate that is kept");
        let cells = Cells::Layers(cells.into_owned());
        if generations == 0 {
            return Ok(cells);
        }
        let mut universe =
            Universe::of_phased(cells, self.compiled.clone(), self.topology, &self.options, generations)?;
        universe.advance(generations, 0, cancel, &mut |_| {}).and_then(|()| universe.into_cells())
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
        let World { compiled, options, topology, .. } = self.world;
        self.generation += generations;
        match &mut self.space {
            Space::Field(field) => {
                while generations > 0 {
                    let stride = generations.min(Self::STRIDE);
                    let work = field.pass(stride, TILES_PER_THREAD) as u64;
                    generations =
                        if work == 0 { (generations - stride) % (2 * Self::STRIDE) } else { generations - stride };
                    self.work += work + 1;
                    if self.work % 8192 <= work {
                        cancel.check()?;
                        ensure!(field.bytes() <= options.memory, too_large(options.memory));
                    }
                }
            }
            Space::Bounded(cells) => {
                let options = &Options { tiles_per_thread: TILES_PER_THREAD, ..*options };
                let mut job = Job { rule: compiled, options, cancel, progress: &mut |_| {} };
                *cells = bounded::advance(&mut job, std::mem::take(cells), *topology, generations)?;
            }
        }
        Ok(())
    }

    /// Whether the board is known to repeat itself every two strides, as long as the last, from now on.
    pub fn is_asleep(&self) -> bool {
        matches!(&self.space, Space::Field(field) if field.is_asleep())
    }

    pub fn population(&self) -> u64 {
        match &self.space {
            Space::Field(field) => field.population(),
            Space::Bounded(cells) => cells.population(),
        }
    }

    pub fn cells(&self) -> Layers {
        match &self.space {
            Space::Field(field) => field.to_layers(),
            Space::Bounded(cells) => cells.clone(),
        }
    }

    /// `None` unless the board is in tiles.
    pub fn survey(&mut self) -> Option<Survey<'_>> {
        let Space::Field(Field::Tiles(tiles, kernel)) = &mut self.space else { return None };
        Some(Survey { tiles, kernel })
    }
}

impl Drop for Stepper<'_> {
    fn drop(&mut self) {
        if let Space::Field(Field::Tiles(tiles, _) | Field::Flashing { tiles, .. }) = &mut self.space
            && tiles.bytes() < MOST_SPARE_BYTES
        {
            SPARE_TILES.with_borrow_mut(|spare| spare.push(std::mem::take(tiles)));
        }
    }
}
