//! A board that the engines hold, with all that they have learnt about it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::bounded;
use super::job::{Job, Options};
use super::kernel::Kernel;
use super::race::Race;
use crate::cancel::Cancel;
use crate::geometry::{CellSet, Topology};
use crate::pattern::{BoardRule, Capacity, Cells, Pattern};
use crate::rule::Rule;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(30);

pub struct Universe {
    kernel: Kernel,
    options: Options,
    space: Space,
}

enum Space {
    Plane(Box<Race>),
    Bounded(CellSet, Topology),
}

impl Universe {
    pub fn new(cells: Cells, (rule, topology): (&Rule, Topology), options: &Options) -> Result<Self> {
        check_rule(rule)?;
        let space = match topology.is_plane() {
            true => Space::Plane(Box::new(Race::new(cells, options)?)),
            false => Space::Bounded(cells.into_layers(Capacity::Memory)?.into_merged(), topology),
        };
        Ok(Self { kernel: Kernel::new(rule, options.simd), options: *options, space })
    }

    /// Advances by `generations`, as the first part of a run that is expected to go on for `beyond` more.
    ///
    /// `progress` is told of each further number of them that are done. After a failure the board is of no use.
    pub fn advance(
        &mut self,
        generations: u64,
        beyond: u64,
        cancel: &Cancel,
        progress: &mut dyn FnMut(u64),
    ) -> Result<()> {
        among_threads(progress, |progress| {
            let job = &mut Job { kernel: &self.kernel, options: &self.options, cancel, progress };
            match &mut self.space {
                Space::Plane(race) => race.run(job, generations, beyond),
                Space::Bounded(cells, topology) => {
                    bounded::advance(job, std::mem::take(cells), *topology, generations).map(|later| *cells = later)
                }
            }
        })
    }

    pub fn to_cells(&self) -> Result<Cells> {
        match &self.space {
            Space::Plane(race) => race.to_cells(),
            Space::Bounded(cells, _) => Ok(cells.clone().into()),
        }
    }

    pub fn into_cells(self) -> Result<Cells> {
        match self.space {
            Space::Plane(race) => race.into_cells(),
            Space::Bounded(cells, _) => Ok(cells.into()),
        }
    }
}

pub fn check_rule(rule: &Rule) -> Result<()> {
    ensure!(rule.is_two_state(), "the native engines have only two states, and {rule} has more; `run` steps it in SQL");
    Ok(())
}

/// The board after `generations`. `progress` is told of each further number of them that are done.
pub fn advance(
    cells: Cells,
    world: (&Rule, Topology),
    generations: u64,
    options: &Options,
    cancel: &Cancel,
    progress: &mut dyn FnMut(u64),
) -> Result<Cells> {
    if generations == 0 && world.0.is_two_state() {
        return Ok(cells);
    }
    let mut universe = Universe::new(cells, world, options)?;
    universe.advance(generations, 0, cancel, progress)?;
    universe.into_cells()
}

/// Runs `work` on one of rayon's threads, which can share a pass with the others in a microsecond or two. From
/// outside that takes fifty times as long. This thread passes on the progress.
fn among_threads<T: Send>(progress: &mut dyn FnMut(u64), work: impl FnOnce(&mut dyn FnMut(u64)) -> T + Send) -> T {
    if rayon::current_thread_index().is_some() {
        return work(progress);
    }
    let (unreported, mut outcome) = (AtomicU64::new(0), None);
    let (working, waiting) = mpsc::channel::<()>();
    rayon::in_place_scope(|scope| {
        scope.spawn(|_| {
            let _until_done = working;
            outcome = Some(work(&mut |done| _ = unreported.fetch_add(done, Ordering::Relaxed)));
        });
        while waiting.recv_timeout(PROGRESS_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            progress(unreported.swap(0, Ordering::Relaxed));
        }
    });
    progress(unreported.into_inner());
    outcome.expect("a scope waits for its work")
}

pub fn later(generation: u64, by: u64) -> Result<u64> {
    let later = generation.checked_add(by).filter(|&later| i64::try_from(later).is_ok());
    later.context("the generation would pass 2^63 - 1, the largest that is kept")
}

/// [`advance`] for a whole pattern.
pub fn jump(
    pattern: Pattern,
    generations: u64,
    options: &Options,
    cancel: &Cancel,
    progress: &mut dyn FnMut(u64),
) -> Result<Pattern> {
    let BoardRule::Known(rule) = pattern.rule else { anyhow::bail!("the native engines cannot follow a custom step") };
    let generation = later(pattern.generation, generations)?;
    let cells = advance(pattern.cells, (&rule, pattern.topology), generations, options, cancel, progress)?;
    Ok(Pattern { cells, generation, ..pattern })
}
