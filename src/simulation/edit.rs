//! The changes that can be made to a board, other than by stepping or by SQL.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::piece::Piece;
use super::settle;
use super::snapshot::Snapshot;
use super::source::Loaded;
use super::state::State;
use crate::db::Transaction;
use crate::db::query::guard::Scope;
use crate::db::tables::{CellsTable, INTEGERS, Stats, cells};
use crate::geometry::{CellSet, Rect};
use crate::pattern::{BoardRule, Capacity};
use crate::rule::{Rule, RuleSpec};
use crate::step::{Program, Step};

pub enum Edit {
    /// Brings cells to life or kills them. A stroke that `continues` is undone together with its start.
    Paint {
        cells: CellSet,
        alive: bool,
        /// Else the column's default.
        state: Option<u8>,
        continues: bool,
    },
    /// Empties a rectangle, if there is one, and then adds a piece, with its rule if it needs another.
    Place {
        piece: Piece,
        erased: Option<Rect>,
    },
    /// Keeps only what is inside.
    Crop(Rect),
    /// Changes the rule, and the edges if the rule has a suffix. A custom step and edited deltas give way to it.
    Rule(RuleSpec),
    /// Changes the step, unless its set-up or a trial run fails.
    Step(Step),
    /// Starts a step on a board with no extra columns, and with these cells.
    StepAfresh(Step, Box<Loaded>),
    /// Replaces the cells, the rule and the edges. A custom step stays in force.
    Load(Box<Loaded>),
    Restore(Arc<Snapshot>),
}

/// What a change has done, and so what the timeline must follow.
#[derive(Clone, Copy, PartialEq)]
pub enum Changed {
    /// Only the cells in this rectangle.
    Window(Rect),
    Board,
    /// It is another board, whose timeline starts here.
    Everything,
    /// It has advanced, and the timeline has too.
    Generation,
}

impl Edit {
    pub(super) fn apply(&self, tx: &Transaction, state: &mut State) -> Result<Changed> {
        if !matches!(self, Edit::Load(_) | Edit::StepAfresh(..) | Edit::Restore(_)) {
            state.store(tx)?;
        }
        let before = state.clone();
        match self {
            Edit::Paint { cells, alive: false, .. } => {
                cells::erase(tx, &mut state.board, cells)?;
                return Ok(cells.bounds().map_or(Changed::Board, Changed::Window));
            }
            Edit::Paint { cells, state: chosen, .. } => {
                let column = chosen.and(state.states()).map(|column| column.name.clone());
                let layers =
                    cells.iter().map(|cell| (cell, chosen.filter(|_| column.is_some()).unwrap_or(1))).collect();
                cells::erase(tx, &mut state.board, cells)?;
                cells::add_as(tx, &mut state.board, &layers, column.as_deref())?;
                state.check_states(tx)?;
                return Ok(cells.bounds().map_or(Changed::Board, Changed::Window));
            }
            Edit::Place { piece, erased } => {
                piece.rule.clone().into_iter().for_each(|rule| state.set_rule(rule));
                state.fit_states(tx, &before)?;
                erased.iter().try_for_each(|&erased| cells::erase_where(tx, &mut state.board, erased, "true"))?;
                piece.place(tx, state)?;
                state.check_states(tx)?;
                if let (None, Some(window)) =
                    (&piece.rule, [*erased, piece.layers.bounds()].into_iter().flatten().reduce(Rect::union))
                {
                    return Ok(Changed::Window(window));
                }
            }
            Edit::Crop(kept) => {
                cells::erase_where(tx, &mut state.board, INTEGERS, &format!("NOT ({})", cells::within(*kept)))?
            }
            Edit::Rule(RuleSpec { rule, topology }) => {
                state.board.topology = topology.unwrap_or(before.board.topology);
                choose_rule(tx, state, rule.clone())?;
                state.fit_states(tx, &before)?;
            }
            Edit::Step(step) => {
                choose_step(tx, state, step, &before)?;
                state.drop_spare_columns(tx)?;
                state.compile(tx)?.try_once(tx, &state.board).with_context(|| step.cannot_run())?;
            }
            Edit::StepAfresh(step, loaded) => {
                (state.board.extras, state.board.cells_table) = (Vec::new(), CellsTable::Plain);
                cells::clear(tx, &mut state.board)?;
                state.set_step(Step::default_for(&loaded.rule()));
                settle::restore_deltas(tx, state)?;
                let changed = replace(tx, state, loaded)?;
                return Edit::Step(step.clone()).apply(tx, state).map(|_| changed);
            }
            Edit::Load(loaded) => return replace(tx, state, loaded),
            Edit::Restore(snapshot) => return snapshot.restore(tx, state).map(|()| Changed::Board),
        }
        state.install(tx, Some(&before.board)).map(|()| Changed::Board)
    }
}

fn replace(tx: &Transaction, state: &mut State, loaded: &Loaded) -> Result<Changed> {
    // Going back to the pattern's own generation would delete a timeline that is meant to be kept.
    let (before, is_kept) = (state.board.clone(), tx.file_name.is_some() || state.board.is_recording);
    state.board.generation = if is_kept { before.generation } else { loaded.pattern.generation };
    // A flashing background must stay as the pattern has it.
    state.board.generation += u64::from(loaded.rule().flashes()) & (state.board.generation ^ loaded.pattern.generation);
    load(tx, state, loaded)?;
    state.install(tx, Some(&before))?;
    Ok(if is_kept { Changed::Board } else { Changed::Everything })
}

pub fn choose_rule(tx: &Transaction, state: &mut State, rule: Rule) -> Result<()> {
    if state.step.stock().is_none() {
        state.set_step(Step::default_for(&rule));
    }
    state.set_rule(rule);
    settle::restore_deltas(tx, state)
}

/// Puts a step in force and runs its set-up. The macros and the tables are still those of `before`.
pub fn choose_step(tx: &Transaction, state: &mut State, step: &Step, before: &State) -> Result<()> {
    step.check_computes(&state.board.rule)?;
    if (before.step.sets_up(&["deltas"]) && step.differs_from(&before.step))
        || (step.stock().is_some() && step.is_built_in())
    {
        settle::restore_deltas(tx, state)?;
    }
    state.set_step(step.clone());
    state.fit_states(tx, before)?;
    state.install(tx, Some(&before.board))?;
    // Tables that a set-up makes can be made again.
    let had_unsaved_tables = state.has_unsaved_tables;
    let mut set_up = || match Program::set_up(tx, step, &state.board)? {
        true => settle::after_statements(tx, state, Scope::Anything, step.text()),
        false => Ok(()),
    };
    set_up().with_context(|| step.cannot_run()).map(|()| state.has_unsaved_tables = had_unsaved_tables)
}

/// Columns change first, because DuckDB cannot alter a table from which the same transaction has deleted.
pub fn load(tx: &Transaction, state: &mut State, loaded: &Loaded) -> Result<()> {
    let (pattern, had_stock_states) = (&loaded.pattern, state.has_stock_states());
    if let BoardRule::Known(rule) = &pattern.rule {
        state.set_rule(rule.clone());
    }
    state.notes = Arc::new(pattern.notes.clone());
    state.has_imported_columns |= state.board.extras.is_empty() && loaded.table.is_some();
    let (has_stock_states, board) = (state.has_stock_states(), &mut state.board);
    (board.topology, board.seed, board.stats) = (pattern.topology, loaded.seed.or(board.seed), Stats::default());
    let has_states = pattern.cells.highest() > 1;
    match board.extra("state").cloned() {
        _ if has_stock_states || has_states => cells::add_state_column(tx, board)?,
        Some(states) if had_stock_states => cells::drop_column(tx, board, &states)?,
        _ => {}
    }
    cells::add_columns(tx, board, loaded.table.as_ref().map_or(&[], |table| &table.extras))?;
    cells::clear(tx, board)?;
    state.held = None;
    match &loaded.table {
        Some(table) => table.insert(tx, &mut state.board)?,
        None if state.would_hold(&pattern.cells, tx) => state.hold(Arc::new(pattern.cells.clone())),
        None => cells::add(tx, &mut state.board, &*pattern.cells.layers(Capacity::Table)?)?,
    }
    Ok(())
}
