//! Putting a remembered board back in the tables, with the timeline that it had.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::snapshot::Snapshot;
use super::state::State;
use super::undo::{Cause, Detour, Moment, Route};
use crate::db::Transaction;
use crate::db::tables::cells::{self, Numbering};
use crate::db::tables::timeline::{self, Stretch};
use crate::native;
use crate::pattern::{Capacity, Cells, Pattern};

/// Goes back to `target`, which is on the route. Returns the board, and the generations that have left the timeline.
pub fn back(tx: &Transaction, state: &mut State, route: &Route, target: &Snapshot) -> Result<(Snapshot, Stretch)> {
    let displaced = route.passed[0].displaced.as_ref();
    let first = displaced.map_or(target.generation(), |stretch| stretch.first);
    let leaving = Stretch::read(tx, &state.board, first..state.board.generation)?;
    restore(tx, state, target, route.passed.iter().copied())?;
    timeline::rewrite(tx, &mut state.board, first, displaced)?;
    Ok((Snapshot::take(tx, state)?, leaving))
}

pub fn redo(tx: &Transaction, state: &mut State, Detour { moments, stretch }: &Detour) -> Result<Snapshot> {
    restore(tx, state, &moments[moments.len() - 1].snapshot, moments.iter())?;
    timeline::rewrite(tx, &mut state.board, stretch.first, Some(stretch))?;
    Snapshot::take(tx, state)
}

fn restore<'a>(
    tx: &Transaction,
    state: &mut State,
    target: &Snapshot,
    mut passed: impl Iterator<Item = &'a Moment>,
) -> Result<()> {
    if passed.any(|moment| moment.cause == Cause::Rule) {
        (state.step, state.is_step_withheld) = (target.state.step.clone(), target.state.is_step_withheld);
    }
    target.restore(tx, state)
}

/// Computes again the goal of a route, which lies in a gap. It leaves the tables unfit to commit.
pub fn replay(tx: &Transaction, mut state: State, route: &Route, progress: &mut dyn FnMut(u64)) -> Result<Snapshot> {
    let (goal, nearest) = (route.generation, route.kept.generation());
    let refusal =
        || format!("generation {goal} was not kept, and the step may not give it again; {nearest} is the nearest");
    let Cause::Run { step, writes } = &route.passed[0].cause else { anyhow::bail!(refusal()) };
    ensure!(step.stock().is_some() || !step.differs_from(&state.step), refusal());
    (state.step, state.board.is_recording) = (step.clone(), false);
    state.drop_checks(tx)?;
    route.kept.restore(tx, &mut state)?;
    if state.check_native("replay").is_ok() {
        jump(tx, &mut state, &mut |pattern| {
            native::jump(pattern, goal - nearest, &Default::default(), &tx.cancel, progress)
        })?;
    } else {
        let mut program = state.compile(tx)?;
        let analysis = program.analysis(tx, &state.board)?;
        ensure!(analysis.obstacle.is_none() && (!analysis.uses_users_objects || *writes == state.writes), refusal());
        timeline::rewrite(tx, &mut state.board, nearest, None)?;
        while let left @ 1.. = goal - state.board.generation {
            progress(program.advance(tx, &mut state.board, left, Duration::from_secs(1))?);
        }
    }
    Snapshot::take(tx, &state)
}

/// Replaces the cells by what a native engine makes of them. The timeline is left to the caller.
pub fn jump(tx: &Transaction, state: &mut State, engine: &mut dyn FnMut(Pattern) -> Result<Pattern>) -> Result<()> {
    state.check_native("`jump`")?;
    state.drop_spare_columns(tx)?;
    let later = engine(state.pattern(Cells::Layers(cells::read(tx, &state.board, Numbering::States, "true")?)))?;
    let board = &mut state.board;
    board.generation = later.generation;
    let stored = later.cells.into_layers(Capacity::Table).and_then(|layers| {
        cells::clear(tx, board)?;
        cells::add(tx, board, &layers)
    });
    stored.map_err(|error| {
        error.context(format!("generation {} does not fit the table, so the board is as it was", later.generation))
    })
}
