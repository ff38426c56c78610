//! A board as it was, to show or to go back to.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::settle;
use super::state::State;
use crate::db::tables::cells;
use crate::db::tables::{Board, Rows};
use crate::db::{Connection, Transaction};
use crate::geometry::Rect;
use crate::pattern::{Capacity, Cells, Pattern};
use crate::picture::Palette;

pub struct Snapshot {
    pub state: State,
    /// By colour.
    pub cells: Arc<Cells>,
    pub palette: Palette,
    /// The whole rows, where `cells` does not say it all.
    rows: Option<Rows>,
    /// Unless they are the rule's own.
    deltas: Option<Rows>,
}

impl Snapshot {
    pub(super) fn take(db: &Connection, state: &State) -> Result<Snapshot> {
        Self::of_held(state).map_or_else(|| Self::of_rows(db, state, "true"), Ok)
    }

    pub(super) fn of_held(state: &State) -> Option<Snapshot> {
        state.held.clone().map(|cells| Snapshot {
            state: state.clone(),
            cells,
            palette: state.palette(),
            rows: None,
            deltas: None,
        })
    }

    fn of_rows(db: &Connection, state: &State, condition: &str) -> Result<Snapshot> {
        let board = &state.board;
        let (layers, palette) = cells::read_coloured(db, board, condition)?;
        Ok(Snapshot {
            state: state.clone(),
            cells: Arc::new(Cells::Layers(layers)),
            palette,
            rows: (!board.extras.is_empty()).then(|| Rows::read(db, "cells", condition)).transpose()?,
            deltas: (!board.has_stock_deltas).then(|| Rows::read(db, "deltas", "true")).transpose()?,
        })
    }

    /// The board now, which differs from this one only by the cells in `window`.
    pub(super) fn patched(&self, db: &Connection, state: &State, window: Rect) -> Result<Snapshot> {
        // A board that the engines held has no rows to patch.
        let is_whole = self.rows.is_some() || state.board.extras.is_empty();
        let (Cells::Layers(layers), Some(_), true) = (&*self.cells, state.board.palette(), is_whole) else {
            return Self::take(db, state);
        };
        let patch = Self::of_rows(db, state, &cells::within(window))?;
        let rows = self.rows.as_ref().zip(patch.rows).map(|(rows, others)| rows.patched(window, others)).transpose()?;
        Ok(Snapshot {
            cells: Arc::new(Cells::Layers(layers.patched(window, &*patch.cells.layers(Capacity::Table)?))),
            rows,
            ..patch
        })
    }

    /// With its cells by colour.
    pub fn pattern(&self) -> Pattern {
        self.state.pattern(Cells::clone(&self.cells))
    }

    pub(super) fn generation(&self) -> u64 {
        self.state.board.generation
    }

    pub(super) fn bytes(&self) -> usize {
        1024 + self.cells.bytes() + self.rows.iter().chain(&self.deltas).map(Rows::bytes).sum::<usize>()
    }

    /// Whether going from one to the other would change nothing.
    pub(super) fn is_like(&self, other: &Snapshot) -> bool {
        let facts = |board: &Board| (board.generation, board.rule.clone(), board.topology, board.stats);
        let listed = || [self, other].map(|snapshot| snapshot.cells.layers(Capacity::Table).ok());
        (facts(&self.state.board), &self.rows, &self.deltas) == (facts(&other.state.board), &other.rows, &other.deltas)
            && (Arc::ptr_eq(&self.cells, &other.cells)
                || matches!(listed(), [Some(these), Some(those)] if these == those))
    }

    /// Brings back the cells, the deltas, the generation, the rule and the edges, but not the step or the timeline.
    pub(super) fn restore(&self, tx: &Transaction, state: &mut State) -> Result<()> {
        let (before, then) = (state.board.clone(), &self.state);
        state.set_rule(then.board.rule.clone());
        (state.notes, state.has_imported_columns) = (Arc::clone(&then.notes), then.has_imported_columns);
        let (is_stock, has_stock_states) = (state.step.stock().is_some(), state.has_stock_states());
        let is_same_step = !state.step.differs_from(&then.step);
        let board = &mut state.board;
        (board.generation, board.topology, board.seed) = (then.board.generation, then.board.topology, then.board.seed);

        // Newer columns stay only for a newer custom step, which may need them.
        for column in
            before.extras.iter().filter(|column| (is_stock || is_same_step) && !then.board.extras.contains(column))
        {
            cells::drop_column(tx, board, column)?;
        }
        if has_stock_states {
            cells::add_state_column(tx, board)?;
        }
        cells::add_columns(tx, board, &then.board.extras)?;
        cells::clear(tx, board)?;
        state.held = None;
        let refilled = match &self.rows {
            Some(rows) => rows.insert(tx),
            None if self.deltas.is_none() && state.would_hold(&self.cells, tx) => {
                state.hold(Arc::clone(&self.cells));
                Ok(())
            }
            None => self.cells.layers(Capacity::Table).and_then(|layers| {
                cells::add_as(tx, &mut state.board, &layers, then.states().map(|column| &*column.name))
            }),
        };
        refilled.context("the earlier cells do not fit the table")?;
        state.board.stats = then.board.stats;

        // Another step may have brought deltas of its own.
        if (is_stock && then.step.stock().is_some()) || is_same_step {
            match &self.deltas {
                None => settle::restore_deltas(tx, state)?,
                Some(deltas) => tx.empty("deltas").and_then(|()| deltas.insert(tx))?,
            }
            state.board.has_stock_deltas = self.deltas.is_none();
        }
        state.install(tx, Some(&before))
    }
}
