//! A board that can be started, stepped, edited, questioned and saved. Every front end goes through this.

mod export;
mod pace;
mod start;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::cancel::{Cancel, Interrupted};
use crate::db::{Board, Column, Database, Numbering, Outcome, Sink, Snapshot, Step, StepChoice};
use crate::geometry::{CellSet, Layers};
use crate::native;
use crate::pattern::{Capacity, Cells, Notes, Pattern};
use crate::rule::{Rule, RuleSpec};
pub use export::{Export, Summary, export};
use pace::Pace;
pub use start::{Loaded, Source, Start, StepRequest, Storage};

/// How long one transaction on a file should take: what a crash or Ctrl-C can lose.
const COMMIT_INTERVAL: Duration = Duration::from_millis(400);
/// The same in memory, where only the progress bar is waiting. Each batch has to be planned.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

pub struct Simulation {
    database: Database,
    cancel: Cancel,
    notes: Notes,
    pace: Pace,
}

impl Simulation {
    pub fn board(&self) -> &Board {
        self.database.board()
    }

    pub fn notes(&self) -> &Notes {
        &self.notes
    }

    pub fn is_stored(&self) -> bool {
        self.database.is_stored()
    }

    /// Fails, with the reason, if the step cannot run on this board.
    pub fn check_steppable(&mut self) -> Result<()> {
        self.database.check_steppable()
    }

    /// Runs the step query `generations` times. After a failure the board is the last good one.
    ///
    /// `progress` is told of each further number of generations that are done.
    pub fn advance(&mut self, generations: u64, progress: &mut dyn FnMut(u64)) -> Result<()> {
        let interval = if self.is_stored() { COMMIT_INTERVAL } else { PROGRESS_INTERVAL };
        let mut left = generations;
        while left > 0 {
            let done = self.advance_within(left, interval)?;
            left -= done;
            progress(done);
        }
        Ok(())
    }

    /// Runs the step query at least once and at most `most` times, for about `time`. Says how often.
    pub fn advance_within(&mut self, mut most: u64, time: Duration) -> Result<u64> {
        self.check_steppable()?;
        self.pace.follow(self.database.board().step());
        loop {
            let (started, before) = (Instant::now(), self.board().stats.population);
            let expected = self.pace.generations_in(time, before, most);
            match self.database.advance(most, expected, started + time) {
                Ok(done) => {
                    self.pace.note(done, started.elapsed(), before, self.board().stats.population);
                    return Ok(done);
                }
                Err(error) if error.is::<Interrupted>() || error.is::<crate::db::Unsaved>() => return Err(error),
                // The whole transaction is undone, so halving it closes in on the generation that fails.
                Err(_) if most > 1 => most = most.min(expected.max(2)) / 2,
                Err(error) => {
                    return Err(error)
                        .with_context(|| format!("cannot compute generation {}", self.board().generation + 1));
                }
            }
        }
    }

    /// Fails, with the reason, unless [`Self::jump`] would give the board that stepping does.
    pub fn check_jumpable(&self) -> Result<()> {
        let board = self.board();
        ensure!(!board.is_recording, "`jump` skips generations, but this board records each one; use `run`");
        board.check_native("`jump`")
    }

    /// Advances by the native engines, and replaces `cells` in one transaction.
    pub fn jump(&mut self, generations: u64, options: &native::Options, progress: &mut dyn FnMut(u64)) -> Result<()> {
        self.database.claim()?;
        self.check_jumpable()?;
        let later = native::jump(self.pattern(Numbering::States)?, generations, options, &self.cancel, progress)?;
        let store = || self.database.load_cells(&later.cells.into_layers(Capacity::Table)?, later.generation);
        store().with_context(|| {
            format!("generation {} does not fit the table, so the board is as it was", later.generation)
        })
    }

    /// Jumps where that gives the same board and is worth it, else steps.
    pub fn skip(&mut self, generations: u64, progress: &mut dyn FnMut(u64)) -> Result<()> {
        self.database.claim()?;
        match self.check_jumpable() {
            Ok(()) => self.jump(generations, &native::Options::default(), progress),
            Err(_) => self.advance(generations, progress),
        }
    }

    /// Whether stepping from the same board always gives the same next one.
    pub fn is_repeatable(&mut self) -> Result<bool> {
        self.database.is_repeatable()
    }

    /// Runs one of the user's statements.
    pub fn execute(&mut self, statement: &str, sink: &mut dyn Sink) -> Result<Outcome> {
        self.database.execute(statement, sink)
    }

    /// The cells that a query's columns x and y name.
    pub fn query_cells(&mut self, query: &str) -> Result<CellSet> {
        self.database.query_cells(query)
    }

    pub fn tables(&mut self) -> Result<Vec<(String, Vec<Column>)>> {
        self.database.tables()
    }

    pub fn recent_populations(&mut self, count: u64) -> Result<Vec<u64>> {
        self.database.recent_populations(count)
    }

    pub fn add_cells(&mut self, layers: &Layers) -> Result<()> {
        self.database.add_cells(layers)
    }

    pub fn remove_cells(&mut self, cells: &CellSet) -> Result<()> {
        self.database.remove_cells(cells)
    }

    /// Adds a pattern's cells, and with them its rule if it needs another.
    pub fn stamp(&mut self, layers: &Layers, rule: Option<Rule>) -> Result<()> {
        self.database.transaction(|db| {
            rule.map_or(Ok(()), |rule| db.change_board(false, |board| board.set_rule(rule)))?;
            db.add_cells(layers)
        })
    }

    /// Changes the rule, and the board if the rule has a suffix. A custom step gives way to the rule.
    pub fn set_rule(&mut self, spec: RuleSpec) -> Result<()> {
        self.database.change_board(false, |board| {
            if board.step().stock().is_none() {
                board.choice = StepChoice::ByRule;
            }
            board.set_rule(spec.rule);
            board.topology = spec.topology.unwrap_or(board.topology);
        })
    }

    /// Changes the step, unless its set-up or a trial run fails.
    pub fn set_step(&mut self, step: Step) -> Result<()> {
        self.database.transaction(|db| {
            db.change_board(true, |board| board.choice = StepChoice::Chosen(step))?;
            db.try_step()
        })
    }

    pub fn snapshot(&mut self) -> Result<Snapshot> {
        self.database.snapshot()
    }

    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.database.claim()?;
        if self.board().is_recording {
            // Going forward again must leave no gap in `history`.
            self.advance(snapshot.board.generation.saturating_sub(self.board().generation), &mut |_| {})?;
        }
        self.database.restore(snapshot)
    }

    /// The board as a pattern, with its cells in layers of the given kind.
    pub fn pattern(&mut self, numbering: Numbering) -> Result<Pattern> {
        let cells = Cells::Layers(self.database.read_cells(numbering)?);
        Ok(Pattern { cells, ..self.outline() })
    }

    /// The board without its cells.
    fn outline(&self) -> Pattern {
        let board = self.board();
        let (law, notes) = (board.law(), self.notes.clone());
        Pattern { cells: Cells::default(), law, topology: board.topology, generation: board.generation, notes }
    }

    /// Lets other processes use the board's file until this one next needs it.
    pub fn release(&mut self) -> Result<()> {
        self.database.release()
    }

    pub fn has_changed_elsewhere(&self) -> bool {
        self.database.has_changed_elsewhere()
    }

    /// Takes the file back, with whatever others have written to it.
    pub fn claim(&mut self) -> Result<()> {
        self.database.claim()
    }
}
