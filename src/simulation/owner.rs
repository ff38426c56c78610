//! The simulation itself: every change goes through one transaction here, and is then remembered.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::edit::{Changed, Edit};
use super::explain::{Explanation, explain};
use super::piece::Piece;
use super::play::{Handover, NativeRun};
use super::snapshot::Snapshot;
use super::source::{Loaded, Source};
use super::start::{Purpose, Start};
use super::state::State;
use super::travel::Gap;
use super::undo::{Cause, Travel, Undo};
use super::views::Views;
use super::{film, settle, travel};
use crate::cancel::{Cancel, Interrupted};
use crate::db::query::Sink;
use crate::db::query::guard::Scope;
use crate::db::query::statement::{self, Outcome, Written};
use crate::db::tables::cells;
use crate::db::tables::timeline::{self, Stretch};
use crate::db::tables::{Board, INTEGERS};
use crate::db::{BoardFile, Connection, Transaction, Unsaved};
use crate::geometry::Rect;
use crate::pattern::{Cells, Folders, Overrides, Pattern};
use crate::picture::{Animation, Framing, Palette};
use crate::step::Program;
use crate::{lexer, native};

/// How long one transaction on a file should take: what a crash or Ctrl-C can lose.
const COMMIT_INTERVAL: Duration = Duration::from_millis(400);
/// The same in memory, where only the progress bar is waiting. Each batch has to be planned.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);
/// In generations, each of which takes 35 bytes of `stats`.
const MOST_RUN_IN_MEMORY: u64 = 10_000_000;

/// Is told of each further number of generations that are done.
pub type Progress<'a> = &'a mut dyn FnMut(u64);

pub struct Simulation {
    connection: Connection,
    file: Option<BoardFile>,
    /// As of the last commit.
    state: State,
    program: Option<Program>,
    pub views: Views,
    pub folders: Arc<Folders>,
    handover: Handover,
    native: Option<NativeRun>,
    /// When a stored board that the engines hold should next be committed.
    commit_due: Instant,
    /// Never hand over to the native engines.
    pub is_sql_only: bool,
    undo: Option<Undo>,
    /// Only memory has what was drawn or written by hand.
    pub has_unsaved_edits: bool,
}

impl Simulation {
    /// `loaded` comes from [`Start::load`].
    pub fn start(start: &Start, loaded: Option<Loaded>, purpose: Purpose, cancel: &Cancel) -> Result<Simulation> {
        let (connection, file, state, program) = start.open(loaded.as_ref(), purpose, cancel)?;
        let mut simulation = Simulation {
            connection,
            file,
            state,
            program,
            views: Views::default(),
            folders: Arc::clone(&start.folders),
            handover: Handover::default(),
            native: None,
            commit_due: Instant::now(),
            is_sql_only: false,
            undo: None,
            has_unsaved_edits: false,
        };
        simulation.prove();
        cancel.check()?;
        Ok(simulation)
    }

    /// Learns whether a custom step has a rule, if that is not known. Nothing that it tries is kept.
    fn prove(&mut self) {
        if self.state.is_proof_due() {
            let _ = self.connection.rehearse(|tx| {
                self.state.prove(tx, self.program.as_ref());
                Ok(())
            });
        }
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

    /// Fails if a pattern file would be the board's own.
    pub fn check_apart(&self, pattern: &Path) -> Result<()> {
        self.path().into_iter().try_for_each(|path| BoardFile::check_apart(path, pattern))
    }

    /// What the user should be told, and has not been.
    pub fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.state.notices)
    }

    /// Lets other processes use the board's file until this one next needs it.
    pub fn release(&mut self) -> Result<()> {
        if self.file.is_some() && self.state.check_storable().is_ok() {
            self.store()?;
        }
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
        self.prove();
        Ok(())
    }

    /// Runs work that only reads the tables.
    pub fn read<T>(&mut self, work: impl FnOnce(&Connection, &State) -> Result<T>) -> Result<T> {
        self.claim()?;
        self.connection.read(|db| work(db, &self.state))
    }

    /// Makes `cells` true, if the engines hold the board.
    pub fn store(&mut self) -> Result<()> {
        if self.state.is_held() { self.transact(|tx, state, _| state.store(tx)) } else { Ok(()) }
    }

    /// Runs work that only reads, with `cells` true, and with the views and functions that users' queries may name.
    pub fn query<T>(&mut self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.claim()?;
        self.views.provide(&mut self.connection, &self.state)?;
        if self.state.check_storable().is_err() {
            return self.connection.rehearse(|tx| self.views.without_cells(tx, &self.state, work));
        }
        self.store()?;
        self.connection.read(work)
    }

    /// With its cells by colour.
    pub fn picture(&mut self) -> Result<(Pattern, Palette)> {
        if self.state.is_held() {
            return Ok((self.pattern_for_engines()?, self.state.palette()));
        }
        let (layers, palette) = self.read(|db, state| cells::read_coloured(db, &state.board, "true"))?;
        Ok((self.state.pattern(Cells::Layers(layers)), palette))
    }

    /// As a file keeps it: by the column `state`.
    pub fn pattern(&mut self) -> Result<Pattern> {
        if self.state.states() != self.board().state_column() {
            self.store()?;
        }
        self.read(|db, state| match &state.held {
            Some(cells) => Ok(state.pattern(Cells::clone(cells))),
            None => Ok(state.pattern(Cells::Layers(cells::read(db, &state.board, "true")?))),
        })
    }

    /// By the states of the step's rule, whichever column has them.
    pub fn pattern_for_engines(&mut self) -> Result<Pattern> {
        self.read(|db, state| {
            let cells = state.held.as_deref().cloned().map_or_else(|| state.read_states(db).map(Cells::Layers), Ok);
            cells.map(|cells| state.pattern(cells))
        })
    }

    /// Reads a pattern for [`Edit::Load`] or a [`Piece`].
    pub fn load(&mut self, source: Source, overrides: Overrides) -> Result<Loaded> {
        let source = match source {
            Source::Named(name) => self.check_apart(&name).map(|()| Source::Named(self.folders.resolve(name)))?,
            other => other,
        };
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
        self.prove();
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
                Changed::Everything => state.rewrite_timeline(tx, 0, None)?,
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
            Edit::Place { .. } | Edit::Crop(_) => (Cause::Edit, false, true),
            Edit::Step(_) => (Cause::Edit, false, false),
            Edit::Rule(_) => (Cause::Rule, false, false),
            Edit::Load(_) | Edit::StepAfresh(..) | Edit::Restore(_) => (Cause::Replacement, false, false),
        };
        if let Edit::Step(_) | Edit::StepAfresh(..) = edit {
            self.views.withdraw_ctes(&mut self.connection)?;
        }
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
        if let Err(reason) = self.state.check_storable() {
            self.query(|db| statement::check_binds(db, sql))?;
            return Err(reason.context("no statement can write to this board"));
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

    fn drop_spare_columns(&mut self) -> Result<()> {
        if !self.state.spare_columns().is_empty() {
            self.change(Cause::Edit, false, |tx, state| state.drop_spare_columns(tx).map(|()| Changed::Board))?;
        }
        Ok(())
    }

    /// The step, made ready for this board. It fails, with the reason, if it cannot run on it.
    fn take_program(&mut self) -> Result<Program> {
        self.claim()?;
        self.drop_spare_columns()?;
        self.program.take().map_or_else(|| self.connection.transaction(|tx| self.state.compile(tx)), Ok)
    }

    /// Says what the step is. On a board of up to `timed_cells` it also times a generation.
    pub fn explain(&mut self, timed_cells: u128) -> Result<Explanation> {
        let is_timed = self.state.population() <= timed_cells && self.state.check_storable().is_ok();
        if is_timed {
            self.store()?;
        }
        let program = self.take_program()?;
        let program = self.program.insert(program);
        self.connection.read(|db| explain(db, &self.state, program, is_timed))
    }

    fn run_cause(&self) -> Cause {
        Cause::Run { step: self.state.step.clone(), writes: self.state.writes }
    }

    /// Runs the step query `generations` times. After a failure the board is the last good one.
    pub fn advance(&mut self, generations: u64, progress: Progress) -> Result<()> {
        let (interval, mut left) = (if self.file.is_some() { COMMIT_INTERVAL } else { PROGRESS_INTERVAL }, generations);
        while left > 0 {
            let room = if self.file.is_some() { left } else { MOST_RUN_IN_MEMORY - (generations - left) };
            ensure!(
                room > 0,
                "in memory, a run keeps `stats` for at most 10 million generations; `jump` and --db go further"
            );
            let done = self.advance_within(left.min(room), interval, left < generations)?;
            left -= done;
            progress(done);
        }
        Ok(())
    }

    /// Runs the step query at least once and at most `most` times, for about `time`, and says how often.
    ///
    /// If it `continues` a run, undo takes it back together with that.
    pub fn advance_within(&mut self, mut most: u64, time: Duration, continues: bool) -> Result<u64> {
        self.store()?;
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
    pub fn jump(&mut self, generations: u64, options: &native::Options, progress: Progress) -> Result<()> {
        self.claim()?;
        let cancel = self.cancel().clone();
        let engine = &mut |pattern| native::jump(pattern, generations, options, &cancel, progress);
        self.change(self.run_cause(), false, |tx, state| travel::jump(tx, state, engine).map(|()| Changed::Board))
            .map(drop)
    }

    /// Fails, with the reason, unless the native engines may take the board over from the step query.
    pub fn check_handover(&self) -> Result<()> {
        ensure!(!self.is_sql_only, "only SQL is allowed");
        self.state.check_native("a native engine")
    }

    /// Advances by one frame of a run at so many generations a second. If it `continues` one, undo takes back both.
    pub fn play(&mut self, speed: u64, continues: bool) -> Result<()> {
        self.claim()?;
        if !self.handover.suits_sql(&self.state, speed, !continues) && self.check_handover().is_ok() {
            return self.natively(continues, |run, state, cancel| run.play(state, speed, cancel));
        }
        self.store()?;
        let (started, time) = (Instant::now(), Duration::from_millis(if speed > 2000 { 30 } else { 15 }));
        let done = self.advance_within(speed.div_ceil(60), time, continues)?;
        self.handover.note_sql(&self.state, done, started.elapsed());
        Ok(())
    }

    /// Has the engines advance the board, which they then hold. A stored board is still committed now and then.
    fn natively(
        &mut self,
        continues: bool,
        work: impl FnOnce(&mut NativeRun, &mut State, &Cancel) -> Result<()>,
    ) -> Result<()> {
        self.drop_spare_columns()?;
        let (mut cells, mut state) = (Arc::clone(&self.snapshot()?.cells), self.state.clone());
        let run = self.native.take().filter(|run| run.has(&state, &cells));
        // A snapshot of the table has colours, which need not be the states.
        if run.is_none() && !state.is_held() && state.states().is_some() {
            cells = Arc::new(self.pattern_for_engines()?.cells);
        }
        let mut run = run.map_or_else(|| NativeRun::new(&state, &cells), Ok)?;
        work(&mut run, &mut state, self.cancel())?;
        (self.state, self.native) = (state, Some(run));
        if let (Some(next), cause, Some(undo)) = (Snapshot::of_held(&self.state), self.run_cause(), &mut self.undo) {
            undo.record(next, cause, continues, None);
        }
        if self.file.is_none() || Instant::now() < self.commit_due {
            return Ok(());
        }
        let started = Instant::now();
        match self.state.check_storable() {
            Ok(()) => self.store()?,
            Err(reason) => self.state.notices.push(format!("the file keeps an earlier board, since {reason:#}")),
        }
        self.commit_due = Instant::now() + COMMIT_INTERVAL.max(4 * started.elapsed());
        Ok(())
    }

    /// The board's cells in `window`, with all their columns.
    pub fn piece(&mut self, window: Rect) -> Result<Piece> {
        self.read(|db, state| Piece::read(db, state, window))
    }

    /// What one generation of the step makes of a piece, alone on the board.
    pub fn advanced(&mut self, piece: &Piece) -> Result<Piece> {
        self.claim()?;
        self.connection.rehearse(|tx| piece.advanced(tx, self.state.clone()))
    }

    /// The run so far.
    pub fn film(&mut self, framing: Framing) -> Result<Animation> {
        self.claim()?;
        let undo = self.undo.as_ref().context("earlier boards are not remembered")?;
        film::film(&mut self.connection, undo, &self.state, framing, self.is_sql_only)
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
        let (now, can_jump) = (self.board().generation, self.check_handover().is_ok());
        match (travel, &self.undo) {
            (Travel::To(goal), _) if goal > now && can_jump && self.file.is_some() => {
                return self.jump(goal - now, &Default::default(), progress);
            }
            (Travel::To(goal), _) if goal > now && can_jump => {
                return self.natively(false, |run, state, cancel| run.advance(state, goal - now, 0, cancel, progress));
            }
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
        let (gap, mut replayed) =
            (Gap { kept: route.kept, cause: &route.passed[0].cause, is_sql_only: self.is_sql_only }, None);
        if route.generation > route.kept.generation() {
            let keep = &mut |snapshot| replayed = Some(snapshot);
            self.connection.rehearse(|tx| gap.replay(tx, &self.state, &[route.generation], progress, keep))?;
        }
        let target = replayed.as_ref().unwrap_or(route.kept);
        let (now, stretch) = self.transact(|tx, state, _| travel::back(tx, state, &route, target))?;
        undo.went_back(route.passed.len(), now, stretch);
        Ok(())
    }
}
