//! Putting a remembered board back in the tables, with the timeline that it had.

use std::fmt;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::play::NativeRun;
use super::snapshot::Snapshot;
use super::state::State;
use super::undo::{Cause, Detour, Moment, Route};
use crate::db::Transaction;
use crate::db::tables::timeline::Stretch;
use crate::pattern::{Capacity, Cells, Pattern};

/// Goes back to `target`, which is on the route. Returns the board, and the generations that have left the timeline.
pub fn back(tx: &Transaction, state: &mut State, route: &Route, target: &Snapshot) -> Result<(Snapshot, Stretch)> {
    let displaced = route.passed[0].displaced.as_ref();
    let first = displaced.map_or(target.generation(), |stretch| stretch.first);
    let leaving = Stretch::read(tx, &state.board, first..state.board.generation)?;
    restore(tx, state, target, route.passed.iter().copied())?;
    state.rewrite_timeline(tx, first, displaced)?;
    Ok((Snapshot::take(tx, state)?, leaving))
}

pub fn redo(tx: &Transaction, state: &mut State, Detour { moments, stretch }: &Detour) -> Result<Snapshot> {
    restore(tx, state, &moments[moments.len() - 1].snapshot, moments.iter())?;
    state.rewrite_timeline(tx, stretch.first, Some(stretch))?;
    Snapshot::take(tx, state)
}

fn restore<'a>(
    tx: &Transaction,
    state: &mut State,
    target: &Snapshot,
    mut passed: impl Iterator<Item = &'a Moment>,
) -> Result<()> {
    if passed.any(|moment| moment.has_chosen_step) {
        (state.step, state.is_step_withheld) = (target.state.step.clone(), target.state.is_step_withheld);
    }
    target.restore(tx, state)
}

/// Generations between a board that was kept and the next, which was reached by `cause`.
pub struct Gap<'a> {
    pub kept: &'a Snapshot,
    pub cause: &'a Cause,
    pub is_sql_only: bool,
}

/// The error when a gap cannot be computed again.
#[derive(Debug)]
pub struct NotKept {
    goal: u64,
    nearest: u64,
}

impl fmt::Display for NotKept {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let NotKept { goal, nearest } = self;
        write!(f, "generation {goal} was not kept, and the step may not give it again; {nearest} is the nearest")
    }
}

impl std::error::Error for NotKept {}

impl Gap<'_> {
    /// Computes again the boards at `goals`, which are in order. It leaves the tables unfit to commit.
    pub fn replay(
        &self,
        tx: &Transaction,
        now: &State,
        goals: &[u64],
        progress: &mut dyn FnMut(u64),
        visit: &mut dyn FnMut(Snapshot),
    ) -> Result<()> {
        let refusal = || NotKept { goal: goals[0], nearest: self.kept.generation() };
        let Cause::Run { step, writes } = self.cause else { return Err(refusal().into()) };
        let mut state = State { step: step.clone(), ..self.kept.state.clone() };
        state.board.is_recording = false;
        if (step, *writes) != (&self.kept.state.step, self.kept.state.writes) {
            state.proof = Default::default();
        }
        if !self.is_sql_only && state.check_native("replay").is_ok() && state.has_only_states() {
            let mut run = NativeRun::new(&state, &self.kept.cells)?;
            return goals.iter().try_for_each(|goal| {
                let generations = goal - state.board.generation;
                run.advance(&mut state, generations, 0, &tx.cancel, progress)?;
                Snapshot::take(tx, &state).map(&mut *visit)
            });
        }
        ensure!(step.stock().is_some() || !step.differs_from(&now.step), refusal());
        state = State { step: step.clone(), ..now.clone() };
        state.board.is_recording = false;
        state.drop_checks(tx)?;
        self.kept.restore(tx, &mut state)?;
        state.store(tx)?;
        state.rewrite_timeline(tx, self.kept.generation(), None)?;
        let mut program = state.compile(tx)?;
        let analysis = program.analysis(tx, &state.board)?;
        ensure!(
            (analysis.obstacle.is_none() || step.stock().is_some())
                && (!analysis.uses_users_objects || *writes == now.writes),
            refusal()
        );
        for goal in goals {
            while let left @ 1.. = goal - state.board.generation {
                progress(program.advance(tx, &mut state.board, left, Duration::from_secs(1))?);
            }
            visit(Snapshot::take(tx, &state)?);
        }
        Ok(())
    }
}

/// Replaces the cells by what a native engine makes of them. The timeline is left to the caller.
pub fn jump(tx: &Transaction, state: &mut State, engine: &mut dyn FnMut(Pattern) -> Result<Pattern>) -> Result<()> {
    state.check_native("`jump`")?;
    state.store(tx)?;
    state.drop_spare_columns(tx)?;
    let later = engine(state.pattern(Cells::Layers(state.read_states(tx)?)))?;
    state.board.generation = later.generation;
    let stored = later.cells.into_layers(Capacity::Table).and_then(|layers| state.write_states(tx, &layers));
    stored.map_err(|error| {
        error.context(format!("generation {} does not fit the table, so the board is as it was", later.generation))
    })
}
