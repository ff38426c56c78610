//! Engines that reach the board which the stock step would, only sooner. They know nothing of DuckDB.

mod bounded;
mod dense;
mod hashlife;
mod kernel;
mod plane;
mod recursion;
mod stepper;
mod tile;
mod tiles;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fearless_simd::Level;

use crate::cancel::Cancel;
use crate::geometry::Topology;
use crate::pattern::{BoardRule, Capacity, Cells, Pattern};
use crate::rule::Rule;
use kernel::Kernel;
pub use stepper::Stepper;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(30);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    #[default]
    Auto,
    Tiles,
    HashLife,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub engine: Engine,
    /// The most bytes that the engines may hold.
    pub memory: usize,
    pub simd: Level,
    /// With less work than this for each, threads cost more than they save.
    pub tiles_per_thread: usize,
}

impl Default for Options {
    fn default() -> Self {
        static QUARTER_OF_MEMORY: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| {
            let mut system = sysinfo::System::new();
            system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
            let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
            (total as usize / 4).max(64 << 20)
        });
        Self { engine: Engine::Auto, memory: *QUARTER_OF_MEMORY, simd: Level::new(), tiles_per_thread: 64 }
    }
}

/// Every instruction set that this processor has, the best first.
pub fn simd_levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    return [best.as_avx512().map(Level::Avx512), best.as_avx2().map(Level::Avx2), best.as_sse4_2().map(Level::Sse4_2)]
        .into_iter()
        .flatten()
        .chain([Level::baseline()])
        .collect();
    #[cfg(not(target_arch = "x86_64"))]
    vec![best]
}

struct Job<'a> {
    kernel: &'a Kernel,
    options: &'a Options,
    cancel: &'a Cancel,
    /// Is told of each further number of generations that are done.
    progress: &'a mut dyn FnMut(u64),
}

/// The board after `generations`. `progress` is told of each further number of them that are done.
pub fn advance(
    cells: Cells,
    (rule, topology): (&Rule, Topology),
    generations: u64,
    options: &Options,
    cancel: &Cancel,
    progress: &mut dyn FnMut(u64),
) -> Result<Cells> {
    ensure!(rule.is_two_state(), "the native engines have only two states, and {rule} has more; `run` steps it in SQL");
    if generations == 0 {
        return Ok(cells);
    }
    among_threads(progress, |progress| {
        let mut job = Job { kernel: &Kernel::new(rule, options.simd), options, cancel, progress };
        if topology.is_plane() {
            return job.on_plane(cells, generations);
        }
        Ok(job.on_board(cells.into_layers(Capacity::Memory)?.into_merged(), topology, generations)?.into())
    })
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

/// [`advance`] for a whole pattern.
pub fn jump(
    pattern: Pattern,
    generations: u64,
    options: &Options,
    cancel: &Cancel,
    progress: &mut dyn FnMut(u64),
) -> Result<Pattern> {
    let BoardRule::Known(rule) = pattern.rule else { anyhow::bail!("the native engines cannot follow a custom step") };
    let generation =
        pattern.generation.checked_add(generations).filter(|&generation| i64::try_from(generation).is_ok());
    let generation = generation.context("the generation would pass 2^63 - 1, the largest that is kept")?;
    let cells = advance(pattern.cells, (&rule, pattern.topology), generations, options, cancel, progress)?;
    Ok(Pattern { cells, generation, ..pattern })
}
