//! Playing at a chosen speed: by the step query while that keeps up, and else by the native engines.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::state::State;
use crate::cancel::Cancel;
use crate::geometry::Topology;
use crate::native::{self, Universe};
use crate::pattern::Cells;
use crate::rule::Rule;
use crate::step::Stock;

/// The cells that SQL may get through in a second, until it has shown otherwise. Few machines are faster.
const SQL_CELLS_PER_SECOND: f64 = 20e6;
/// The fixed cost of a generation, counted in live cells.
const OVERHEAD_CELLS: f64 = 500.0;
/// How far behind SQL may fall before it gives way. Less may be only a hiccup of the machine.
const MOST_LAG: f64 = 0.5;
const FRAME_TIME: Duration = Duration::from_millis(40);

/// Which engine plays.
#[derive(Default)]
pub struct Handover {
    /// The speed that the rest was learnt at.
    speed: u64,
    lag: f64,
    /// The cells a second that SQL managed when it fell behind.
    measured: Option<f64>,
}

impl Handover {
    pub fn suits_sql(&mut self, state: &State, speed: u64, is_new_run: bool) -> bool {
        if is_new_run || speed != self.speed {
            *self = Handover { speed, ..Handover::default() };
        }
        let hoped = match state.step.stock() {
            Some(Stock::Bitwise) => 32.0 * SQL_CELLS_PER_SECOND,
            _ => SQL_CELLS_PER_SECOND / state.board.rule.range().pow(2) as f64,
        };
        // The board must have shrunk clearly before it moves back, or it would go to and fro.
        let capacity = self.measured.map_or(hoped, |measured| 0.7 * measured);
        state.check_storable().is_ok() && speed as f64 * (state.population() as f64 + OVERHEAD_CELLS) <= capacity
    }

    pub fn note_sql(&mut self, state: &State, generations: u64, took: Duration) {
        self.lag = (self.lag + took.as_secs_f64() - generations as f64 / self.speed as f64).max(0.0);
        if self.lag > MOST_LAG {
            let cells = generations as f64 * (state.population() as f64 + OVERHEAD_CELLS);
            (self.lag, self.measured) = (0.0, Some(cells / took.as_secs_f64()));
        }
    }
}

/// The native engines in the middle of a run, with their cache.
pub struct NativeRun {
    universe: Universe,
    world: (Rule, Topology),
    /// What they last gave.
    cells: Arc<Cells>,
    generation: u64,
    /// The generations in a frame. HashLife likes a power of two.
    stride: u64,
    quickest_frame: Duration,
}

impl NativeRun {
    pub fn new(state: &State, cells: &Arc<Cells>) -> Result<NativeRun> {
        let world = (state.check_rule("a native engine")?, state.board.topology);
        let universe = Universe::new(state.pattern(Cells::clone(cells)), &Default::default(), 0)?;
        Ok(NativeRun {
            universe,
            world,
            cells: Arc::clone(cells),
            generation: state.board.generation,
            stride: 1,
            quickest_frame: Duration::MAX,
        })
    }

    /// Whether they still have the board.
    pub fn has(&self, state: &State, cells: &Arc<Cells>) -> bool {
        Arc::ptr_eq(&self.cells, cells)
            && (state.proved_rule().as_ref(), state.board.topology) == (Ok(&self.world.0), self.world.1)
            && state.board.generation == self.generation
    }

    /// Advances `state`, and the engines with it, as part of a run that should go on for `beyond` more generations.
    pub fn advance(
        &mut self,
        state: &mut State,
        generations: u64,
        beyond: u64,
        cancel: &Cancel,
        progress: &mut dyn FnMut(u64),
    ) -> Result<()> {
        let generation = native::later(state.board.generation, generations)?;
        self.universe.advance(generations, beyond, cancel, progress)?;
        self.cells = Arc::new(self.universe.to_cells()?);
        (state.board.generation, self.generation) = (generation, generation);
        state.hold(Arc::clone(&self.cells));
        Ok(())
    }

    /// Advances by one frame of a run at `speed`, which is shorter if the engines cannot keep up either.
    pub fn play(&mut self, state: &mut State, speed: u64, cancel: &Cancel) -> Result<()> {
        self.stride = self.stride.min(1 << (speed / 30).max(1).ilog2());
        let started = Instant::now();
        self.advance(state, self.stride, self.stride.saturating_mul(1000), cancel, &mut |_| {})?;
        // On a vast board even the shortest stride is slow, and a longer one hardly slower.
        self.quickest_frame = self.quickest_frame.min(started.elapsed());
        let allowed = FRAME_TIME.max(3 * self.quickest_frame);
        self.stride = match started.elapsed() {
            took if took < allowed / 8 => self.stride.saturating_mul(4),
            took if took < allowed / 2 => self.stride.saturating_mul(2),
            took if took > allowed => self.stride.div_ceil(2),
            _ => self.stride,
        };
        Ok(())
    }
}
