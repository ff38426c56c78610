//! From the options that choose a start to a board. All of it is one transaction, so a refusal changes no file.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::source::{Loaded, Source};
use super::state::State;
use super::{edit, settle, travel};
use crate::cancel::Cancel;
use crate::db::sql::sql_file;
use crate::db::tables::{Board, macros, timeline};
use crate::db::{BoardFile, Connection, Transaction};
use crate::geometry::Size;
use crate::pattern::{Folders, Format, Overrides, Pattern};
use crate::step::{Program, Step};

#[derive(Clone, Debug)]
pub enum StepRequest {
    Given(Step),
    /// The one that the database file holds.
    Stored,
}

#[derive(Clone, Debug)]
pub struct Storage {
    pub path: PathBuf,
    /// Start afresh, even if the file holds a board.
    pub replace: bool,
}

#[derive(Clone, Default)]
pub struct Start {
    /// Without one, the stored board is resumed, or else the board is empty.
    pub source: Option<Source>,
    pub overrides: Overrides,
    pub seed: Option<u64>,
    pub step: Option<StepRequest>,
    pub storage: Option<Storage>,
    pub record: bool,
    pub folders: Arc<Folders>,
}

/// What a command wants the board for.
pub enum Purpose<'a> {
    Query,
    /// With the format that the board will then be written in.
    Step(Option<Format>),
    /// The start is committed only together with what this makes of the board.
    Jump(&'a mut dyn FnMut(Pattern, &State) -> Result<Pattern>),
}

/// What a simulation is made of.
type Started = (Connection, Option<BoardFile>, State, Option<Program>);

impl Start {
    pub fn given_step(&self) -> Option<&Step> {
        if let Some(StepRequest::Given(step)) = &self.step { Some(step) } else { None }
    }

    /// Whether the board is the one in a file.
    pub fn resumes(&self) -> bool {
        self.source.is_none() && self.storage.as_ref().is_some_and(|storage| !storage.replace && storage.path.exists())
    }

    /// Reads the source, or makes an empty board if there is none. `None` if a file's board is to be resumed.
    pub fn load(&mut self, cancel: &Cancel, notices: &mut Vec<String>) -> Result<Option<Loaded>> {
        let custom_step = self.given_step().is_some_and(|step| step.stock().is_none());
        let source = (!self.resumes()).then(|| self.source.take().unwrap_or(Source::Empty));
        source
            .map(|source| source.load(&Overrides { custom_step, ..self.overrides.clone() }, cancel, notices))
            .transpose()
    }

    pub(super) fn open(&self, loaded: Option<&Loaded>, purpose: Purpose, cancel: &Cancel) -> Result<Started> {
        let (mut connection, mut file, has_board) = match &self.storage {
            None => (Connection::in_memory(cancel)?, None, false),
            Some(storage) => BoardFile::open(&storage.path, cancel).map(|(db, file, has)| (db, Some(file), has))?,
        };
        let name = connection.file_name.clone().unwrap_or_default();
        let mut state = State::default();
        let program = connection.transaction(|tx| {
            if has_board && !self.storage.as_ref().is_some_and(|storage| storage.replace) {
                settle::after_others(tx, &mut state).with_context(|| format!("cannot open {name}"))?;
                ensure!(
                    loaded.is_none(),
                    "{name} already holds a board at generation {}; leave out the pattern to resume it, or pass --replace",
                    state.board.generation
                );
            } else {
                let loaded = loaded.with_context(|| format!("{name} holds no board yet; give a pattern to start one"))?;
                self.create(tx, &mut state, loaded)?;
            }
            let is_changed = self.adjust(tx, &mut state, loaded.is_none())? || (has_board && loaded.is_some());
            self.prepare(tx, &mut state, purpose, is_changed && file.is_some())
        })?;
        file.iter_mut().filter(|file| file.is_new()).try_for_each(|file| file.release(&connection))?;
        Ok((connection, file, state, program))
    }

    fn create(&self, tx: &Transaction, state: &mut State, loaded: &Loaded) -> Result<()> {
        tx.run(sql_file!("schema.sql"))?;
        (state.board.generation, state.board.seed) = (loaded.pattern.generation, self.seed);
        edit::load(tx, state, loaded)?;
        tx.run(&macros::for_topology(Board::default().topology))?;
        state.install(tx, Some(&Board::default()))?;
        // Before the step's set-up, which may look at all of this.
        state.rewrite_timeline(tx, 0, None)
    }

    /// Applies the options that the pattern has not taken in. Says whether they may have changed anything.
    fn adjust(&self, tx: &Transaction, state: &mut State, is_resumed: bool) -> Result<bool> {
        let step = match &self.step {
            Some(StepRequest::Given(step)) => Some(step.clone()),
            Some(StepRequest::Stored) if state.is_step_withheld => Some(state.step.clone()),
            Some(StepRequest::Stored) if is_resumed => bail!("--step stored: this board has no stored step"),
            Some(StepRequest::Stored) => bail!("--step stored is for resuming a board with --db"),
            // An edit to an embedded step is custom too, and may have brought set-up statements.
            None => Some(state.step.clone()).filter(|step| !state.is_step_withheld && step.stock().is_none()),
        };
        let Overrides { rule, board, wrap, .. } = self.overrides.clone();
        let is_overridden = is_resumed && (rule.is_some() || board.is_some() || wrap || self.seed.is_some());
        let starts_recording = self.record && !state.board.is_recording;
        if step.is_none() && !is_overridden && !starts_recording {
            return Ok(false);
        }
        let before = state.clone();
        state.drop_checks(tx)?;
        if starts_recording || step.as_ref().is_some_and(|step| step.stock().is_none()) {
            state.store(tx)?;
        }
        if is_overridden {
            state.board.topology = self.overrides.topology(before.board.topology, Size::default())?;
            state.board.seed = self.seed.or(before.board.seed);
        }
        match (&step, rule.filter(|_| is_resumed)) {
            (Some(step), rule) => {
                state.board.rule = rule.unwrap_or(before.board.rule.clone());
                edit::choose_step(tx, state, step, &before)?;
            }
            (None, rule) => {
                rule.into_iter().try_for_each(|rule| edit::choose_rule(tx, state, rule))?;
                state.fit_states(tx, &before)?;
                state.install(tx, Some(&before.board))?;
            }
        }
        if starts_recording {
            timeline::start_recording(tx, &mut state.board)?;
        }
        settle::timeline(tx, state).map(|()| true)
    }

    /// Fails unless the board suits its purpose. With `tries_step` that takes a trial run.
    fn prepare(
        &self,
        tx: &Transaction,
        state: &mut State,
        purpose: Purpose,
        tries_step: bool,
    ) -> Result<Option<Program>> {
        match purpose {
            Purpose::Jump(engine) => {
                if state.is_proof_due() {
                    state.prove(tx, None);
                }
                let before = state.clone();
                travel::jump(tx, state, &mut |pattern| engine(pattern, &before))?;
                return settle::timeline(tx, state).map(|()| None);
            }
            Purpose::Query if self.step.is_none() => return Ok(None),
            Purpose::Step(Some(format)) if self.storage.is_some() && state.board.state_column().is_some() => {
                format.check_holds_states()?
            }
            _ => {}
        }
        state.drop_spare_columns(tx)?;
        let program = state.compile(tx)?;
        if tries_step {
            program.try_once(tx, &state.board).with_context(|| state.step.cannot_run())?;
        }
        Ok(Some(program))
    }
}
