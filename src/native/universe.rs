//! A board that the engines hold, with all that they have learnt about it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result};

use super::bounded;
use super::field::Compiled;
use super::job::{Job, Options};
use super::race::Race;
use crate::cancel::Cancel;
use crate::geometry::{Layers, Topology};
use crate::pattern::{BoardRule, Capacity, Cells, Pattern};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(30);

pub struct Universe {
    rule: Compiled,
    /// Whether the cells have a parity as their state, which must be taken off them again.
    is_phased: bool,
    options: Options,
    space: Space,
}

enum Space {
    Plane(Box<Race>),
    Bounded(Layers, Topology),
}

impl Universe {
    /// `expected` is how many generations it will run for, or 0 if that is not known.
    pub fn new(pattern: Pattern, options: &Options, expected: u64) -> Result<Self> {
        let BoardRule::Known(rule) = &pattern.rule else {
            anyhow::bail!("the native engines cannot follow a custom step")
        };
        rule.check_has_state(pattern.cells.highest())?;
        let cells = match rule.flashes() {
            true => Cells::Layers(rule.phased(pattern.cells.into_layers(Capacity::Memory)?, pattern.generation)),
            false => pattern.cells,
        };
        let compiled = Compiled::new(rule, pattern.topology, options.simd)?;
        Ok(Self { is_phased: rule.flashes(), ..Self::of_phased(cells, compiled, pattern.topology, options, expected)? })
    }

    /// It gives its cells as it has taken them.
    pub(super) fn of_phased(
        cells: Cells,
        rule: Compiled,
        topology: Topology,
        options: &Options,
        expected: u64,
    ) -> Result<Self> {
        let space = match topology.is_plane() {
            true => Space::Plane(Box::new(Race::new(cells, &rule, options, expected)?)),
            false => Space::Bounded(cells.into_layers(Capacity::Memory)?, topology),
        };
        Ok(Self { rule, is_phased: false, options: *options, space })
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
            let job = &mut Job { rule: &self.rule, options: &self.options, cancel, progress };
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
            Space::Plane(race) => unphased(race.to_cells()?, self.is_phased),
            Space::Bounded(cells, _) => unphased(Cells::Layers(cells.clone()), self.is_phased),
        }
    }

    pub fn into_cells(self) -> Result<Cells> {
        match self.space {
            Space::Plane(race) => unphased(race.into_cells()?, self.is_phased),
            Space::Bounded(cells, _) => unphased(Cells::Layers(cells), self.is_phased),
        }
    }
}

fn unphased(cells: Cells, is_phased: bool) -> Result<Cells> {
    if is_phased { Ok(cells.into_layers(Capacity::Memory)?.into_merged().into()) } else { Ok(cells) }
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

/// The pattern after `generations`. `progress` is told of each further number of them that are done.
pub fn jump(
    pattern: Pattern,
    generations: u64,
    options: &Options,
    cancel: &Cancel,
    progress: &mut dyn FnMut(u64),
) -> Result<Pattern> {
    if generations == 0 {
        return Ok(pattern);
    }
    let generation = later(pattern.generation, generations)?;
    let later = Pattern {
        cells: Cells::default(),
        generation,
        rule: pattern.rule.clone(),
        notes: pattern.notes.clone(),
        ..pattern
    };
    let mut universe = Universe::new(pattern, options, generations)?;
    universe.advance(generations, 0, cancel, progress)?;
    Ok(Pattern { cells: universe.into_cells()?, ..later })
}
