//! The simulation itself: every change goes through one transaction here, and is then remembered.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use super::edit::{Changed, Edit};
use super::snapshot::Snapshot;
use super::source::{Loaded, Source};
use super::start::{Purpose, Start};
use super::state::State;
use super::undo::{Cause, Travel, Undo};
use super::{settle, travel};
use crate::cancel::{Cancel, Interrupted};
use crate::db::query::guard::Scope;
use crate::db::query::statement::{self, Outcome, Written};
use crate::db::query::{Sink, views};
use crate::db::tables::cells::{self, Numbering};
use crate::db::tables::timeline::{self, Stretch};
use crate::db::tables::{Board, INTEGERS};
use crate::db::{BoardFile, Connection, Transaction, Unsaved};
use crate::pattern::{Cells, Overrides, Pattern};
use crate::step::Program;
use crate::{functions, lexer, native};

/// How long one transaction on a file should take: what a crash or Ctrl-C can lose.
const COMMIT_INTERVAL: Duration = Duration::from_millis(400);
/// The same in memory, where only the progress bar is waiting. Each batch has to be planned.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// Is told of each further number of generations that are done.
pub type Progress<'a> = &'a mut dyn FnMut(u64);

pub struct Simulation {
    connection: Connection,
    file: Option<BoardFile>,
    /// As of the last commit.
    state: State,
    program: Option<Program>,
    /// The statements that last made the views.
    views: String,
    undo: Option<Undo>,
    /// Only memory has what was drawn or written by hand.
    pub has_unsaved_edits: bool,
}

impl Simulation {
    /// `loaded` comes from [`Start::load`].
    pub fn start(start: &Start, loaded: Option<Loaded>, purpose: Purpose, cancel: &Cancel) -> Result<Simulation> {
        let (connection, file, state, program) = start.open(loaded.as_ref(), purpose, cancel)?;
        Ok(Simulation { connection, file, state, program, views: String::new(), undo: None, has_unsaved_edits: false })
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn board(&self) -> &Board {
        &self.state.board
    }

    /// Setting this stops the work in hand.
    pub fn cancel(&self) -> &Cancel {
        &self.connection.cancel
    }

    /// The board's file, if it is stored.
    pub fn path(&self) -> Option<&Path> {
        self.file.as_ref().map(BoardFile::path)
    }

    /// What the user should be told, and has not been.
    pub fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.state.notices)
    }

    /// Lets other processes use the board's file until this one next needs it.
    pub fn release(&mut self) -> Result<()> {
        self.file.iter_mut().try_for_each(|file| file.release(&self.connection))
    }

    pub fn has_changed_elsewhere(&self) -> bool {
        self.file.as_ref().is_some_and(BoardFile::has_changed_elsewhere)
    }

    /// Takes the file back, with whatever others have written to it. Undo never goes back over their changes.
    pub fn claim(&mut self) -> Result<()> {
        let (Some(file), mut state) = (&mut self.file, self.state.clone()) else { return Ok(()) };
        let taken_in = file.claim(&mut self.connection, |connection| {
            connection.transaction(|tx| {
                settle::after_others(tx, &mut state)?;
                self.undo.as_ref().map(|_| Snapshot::take(tx, &state)).transpose()
            })
        });
        let Some(snapshot) = taken_in? else { return Ok(()) };
        (self.state, self.program) = (state, None);
        self.undo.iter_mut().zip(snapshot).for_each(|(undo, snapshot)| undo.take_in(snapshot));
        Ok(())
    }

    /// Runs work that only reads the tables.
    pub fn read<T>(&mut self, work: impl FnOnce(&Connection, &State) -> Result<T>) -> Result<T> {
        self.claim()?;
        self.connection.read(|db| work(db, &self.state))
    }

    /// Like [`Self::read`], with the views and functions that users' queries may name.
    pub fn query<T>(&mut self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.claim()?;
        let views = views::definitions(&self.state.board, self.state.stock_rule("`objects`"));
        if self.views.is_empty() {
            functions::register(self.connection.raw(), &self.connection.cancel).map(|()| self.views.push(';'))?;
        }
        if views != self.views {
            self.connection.transaction(|tx| tx.run(&views)).map(|()| self.views = views)?;
        }
        self.connection.read(work)
    }

    /// The board as a pattern, with its cells in layers of the given kind.
    pub fn pattern(&mut self, numbering: Numbering) -> Result<Pattern> {
        self.read(|db, state| Ok(state.pattern(Cells::Layers(cells::read(db, &state.board, numbering, "true")?))))
    }

    /// Reads a pattern for [`Edit::Load`] or [`Edit::Stamp`].
    pub fn load(&mut self, source: Source, overrides: Overrides) -> Result<Loaded> {
        if let (Source::Named(name), Some(path)) = (&source, self.path()) {
            BoardFile::check_apart(path, name)?;
        }
        let overrides = Overrides { custom_step: self.state.step.stock().is_none(), ..overrides };
        source.load(&overrides, &self.connection.cancel, &mut self.state.notices)
    }

    /// Runs `work` in a transaction, on a copy of the state that takes its place if all goes well.
    fn transact<T>(&mut self, work: impl FnOnce(&Transaction, &mut State, Option<&Undo>) -> Result<T>) -> Result<T> {
        self.claim()?;
        self.connection.vacuum_if_due()?;
        let mut state = self.state.clone();
        let value = self.connection.transaction(|tx| {
            state.drop_checks(tx)?;
            work(tx, &mut state, self.undo.as_ref())
        })?;
        self.program.take_if(|_| !state.has_settings_of(&self.state));
        self.state = state;
        Ok(value)
    }

    /// Commits a change, together with the timeline, and remembers it. Says whether undo could tell a difference.
    fn change(
        &mut self,
        cause: Cause,
        continues: bool,
        work: impl FnOnce(&Transaction, &mut State) -> Result<Changed>,
    ) -> Result<bool> {
        let (snapshot, displaced) = self.transact(|tx, state, undo| {
            let before = state.board.generation;
            let changed = work(tx, state)?;
            let first = if changed == Changed::Everything { 0 } else { state.board.generation };
            let is_displacing = undo.is_some() && (first < before || changed == Changed::Everything);
            let displaced = is_displacing.then(|| Stretch::read(tx, &state.board, first..before)).transpose()?;
            match changed {
                Changed::Window(window) => timeline::amend(tx, &state.board, window)?,
                Changed::Board => settle::timeline(tx, state)?,
                Changed::Everything => timeline::rewrite(tx, &mut state.board, 0, None)?,
                Changed::Generation => {}
            }
            let snapshot = undo.map(|undo| match changed {
                Changed::Window(window) => undo.present().patched(tx, state, window),
                _ => Snapshot::take(tx, state),
            });
            Ok((snapshot.transpose()?, displaced))
        })?;
        Ok(self.undo.as_mut().zip(snapshot).is_some_and(|(undo, next)| undo.record(next, cause, continues, displaced)))
    }

    /// Makes the whole of an edit, or none of it.
    pub fn edit(&mut self, edit: &Edit) -> Result<()> {
        let (cause, continues, is_by_hand) = match edit {
            Edit::Paint { continues, .. } => (Cause::Edit, *continues, true),
            Edit::Stamp { .. } => (Cause::Edit, false, true),
            Edit::Step(_) => (Cause::Edit, false, false),
            Edit::Rule(_) => (Cause::Rule, false, false),
            Edit::Load(_) | Edit::Restore(_) => (Cause::Replacement, false, false),
        };
        let is_new = self.change(cause, continues, |tx, state| edit.apply(tx, state))?;
        self.has_unsaved_edits |= is_new && is_by_hand && self.file.is_none();
        Ok(())
    }

    /// Runs one of the user's statements. If it writes, it does so entirely and leaves a valid board, or does nothing.
    pub fn execute(&mut self, sql: &str, sink: &mut dyn Sink) -> Result<Outcome> {
        let (scope, mut written) = (Scope::of(sql), Written::default());
        if self.query(|db| Ok(scope == Scope::Anything && statement::read(db, sql, sink)?))? {
            return Ok(Outcome::Read);
        }
        let is_new = self.change(Cause::Edit, false, |tx, state| {
            // A few rows are written soonest on one thread.
            let is_small = state.board.stats.population < 100_000 && !lexer::mentions(sql, &["SELECT", "FROM"]);
            tx.use_threads(scope == Scope::Anything || !is_small)?;
            written = statement::write(tx, sql, sink.notation(), &state.step.reserved_macros())?;
            settle::after_statements(tx, state, scope, sql).context("the statement was undone")?;
            Ok(if scope == Scope::Cells { Changed::Window(INTEGERS) } else { Changed::Board })
        })?;
        self.has_unsaved_edits |= is_new && self.file.is_none();
        written.send(sink)
    }

    /// The step, made ready for this board. It fails, with the reason, if it cannot run on it.
    fn take_program(&mut self) -> Result<Program> {
        self.claim()?;
        if !self.state.spare_columns().is_empty() {
            self.change(Cause::Edit, false, |tx, state| state.drop_spare_columns(tx).map(|()| Changed::Board))?;
        }
        self.program.take().map_or_else(|| self.connection.transaction(|tx| self.state.compile(tx)), Ok)
    }

    /// Why the step runs one statement for each generation, if it does.
    pub fn batching_obstacle(&mut self) -> Result<Option<String>> {
        let program = self.take_program()?;
        let program = self.program.insert(program);
        self.connection.read(|db| Ok(program.analysis(db, &self.state.board)?.obstacle.clone()))
    }

    fn run_cause(&self) -> Cause {
        Cause::Run { step: self.state.step.clone(), writes: self.state.writes }
    }

    /// Runs the step query `generations` times. After a failure the board is the last good one.
    pub fn advance(&mut self, generations: u64, progress: Progress) -> Result<()> {
        let (interval, mut left) = (if self.file.is_some() { COMMIT_INTERVAL } else { PROGRESS_INTERVAL }, generations);
        while left > 0 {
            let done = self.advance_within(left, interval, left < generations)?;
            left -= done;
            progress(done);
        }
        Ok(())
    }

    /// Runs the step query at least once and at most `most` times, for about `time`, and says how often.
    ///
    /// If it `continues` a run, undo takes it back together with that.
    pub fn advance_within(&mut self, mut most: u64, time: Duration, continues: bool) -> Result<u64> {
        let (mut program, first) = (self.take_program()?, self.board().generation);
        let advanced = loop {
            let stepped = self.change(self.run_cause(), continues, |tx, state| {
                program.advance(tx, &mut state.board, most, time).map(|_| Changed::Generation)
            });
            match stepped {
                Err(error) if error.is::<Interrupted>() || error.is::<Unsaved>() => break Err(error),
                // The whole transaction is undone, so halving it closes in on the generation that fails.
                Err(_) if most > 1 => most = program.expected(self.board(), most, time).div_ceil(2),
                stepped => break stepped.with_context(|| format!("cannot compute generation {}", first + 1)),
            }
        };
        self.program = Some(program);
        let (done, board) = (advanced.map(|_| self.board().generation - first)?, &self.state.board);
        let rows = if board.is_recording { done * board.stats.population } else { 0 };
        self.file.iter_mut().try_for_each(|file| file.note_recorded(&self.connection, rows)).map(|()| done)
    }

    /// Advances by the native engines, and replaces `cells` in one transaction.
    pub fn jump(&mut self, generations: u64, progress: Progress) -> Result<()> {
        self.claim()?;
        let cancel = self.cancel().clone();
        let engine = &mut |pattern| native::jump(pattern, generations, &Default::default(), &cancel, progress);
        self.change(self.run_cause(), false, |tx, state| travel::jump(tx, state, engine).map(|()| Changed::Board))
            .map(drop)
    }

    /// Starts to keep up to so many bytes of earlier boards, for [`Self::travel`].
    pub fn remember(&mut self, budget: usize) -> Result<()> {
        self.read(Snapshot::take).map(|present| self.undo = Some(Undo::new(present, budget)))
    }

    /// The board as it is, which costs nothing while boards are remembered.
    pub fn snapshot(&mut self) -> Result<Arc<Snapshot>> {
        match &self.undo {
            Some(undo) => Ok(Arc::clone(undo.present())),
            None => self.read(Snapshot::take).map(Arc::new),
        }
    }

    /// Whether a travel would take more out of the board's file than its last action or generation.
    pub fn would_unstore(&self, travel: Travel) -> bool {
        self.undo.as_ref().is_some_and(|undo| self.file.is_some() && undo.would_discard_much(travel))
    }

    /// Going forward jumps where that gives the same board, and else steps.
    pub fn travel(&mut self, travel: Travel, progress: Progress) -> Result<()> {
        self.claim()?;
        let (now, can_jump) = (self.board().generation, self.state.check_native("`jump`").is_ok());
        match (travel, &self.undo) {
            (Travel::To(goal), _) if goal > now && can_jump => return self.jump(goal - now, progress),
            (Travel::To(goal), _) if goal >= now => return self.advance(goal - now, progress),
            (Travel::Reset, Some(undo)) => return self.edit(&Edit::Restore(Arc::clone(undo.start()))),
            _ => {}
        }
        let mut undo = self.undo.take().context("earlier boards are not remembered")?;
        let went = match travel {
            Travel::Redo => {
                self.transact(|tx, state, _| travel::redo(tx, state, undo.detour()?)).map(|now| undo.redid(now))
            }
            Travel::To(goal) => self.go_back(&mut undo, Some(goal), progress),
            _ => self.go_back(&mut undo, None, progress),
        };
        self.undo = Some(undo);
        went
    }

    fn go_back(&mut self, undo: &mut Undo, generation: Option<u64>, progress: Progress) -> Result<()> {
        let route = undo.route(generation)?;
        let replay = |tx: &Transaction| travel::replay(tx, self.state.clone(), &route, progress);
        let replayed =
            (route.generation > route.kept.generation()).then(|| self.connection.rehearse(replay)).transpose()?;
        let target = replayed.as_ref().unwrap_or(route.kept);
        let (now, stretch) = self.transact(|tx, state, _| travel::back(tx, state, &route, target))?;
        undo.went_back(route.passed.len(), now, stretch);
        Ok(())
    }
}
