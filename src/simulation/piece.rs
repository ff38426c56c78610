//! Cells that are off the board: copied from it, or about to be placed on it.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashSet;

use super::state::State;
use crate::db::tables::cells;
use crate::db::tables::{INTEGERS, Rows};
use crate::db::{Connection, Transaction};
use crate::geometry::{Cell, Layers, Rect};
use crate::rule::Rule;

#[derive(Clone, Default)]
pub struct Piece {
    /// By state.
    pub layers: Layers,
    /// The rule that it was made for, if that is not the board's.
    pub rule: Option<Rule>,
    /// The whole rows, if it came from a board with extra columns.
    rows: Option<Rows>,
    /// Else the column that its layers stand for, if it came from a board that the engines held.
    column: Option<String>,
}

impl Piece {
    pub fn new(layers: Layers, rule: Option<Rule>) -> Piece {
        Piece { layers, rule, rows: None, column: None }
    }

    /// The board's cells in `window`.
    pub(super) fn read(db: &Connection, state: &State, window: Rect) -> Result<Piece> {
        if let Some(cells) = &state.held {
            return Ok(Piece {
                column: state.states().map(|column| column.name.clone()),
                ..Piece::new(cells.cropped(window)?, None)
            });
        }
        let inside = cells::within(window);
        let rows = (!state.board.extras.is_empty()).then(|| Rows::read(db, "cells", &inside)).transpose()?;
        Ok(Piece { layers: cells::read(db, &state.board, &inside)?, rule: None, rows, column: None })
    }

    /// The same cells at other places. One that is given none is left out, and so is the later of two at one place.
    pub fn mapped(&self, to: impl Fn(Cell) -> Option<Cell>) -> Result<Piece> {
        let (mut taken, mut lost) = (FxHashSet::default(), FxHashSet::default());
        let mut place = |cell| {
            let place = to(cell).filter(|&place| taken.insert(place));
            lost.extend(place.is_none().then_some(cell));
            place
        };
        let layers = self.layers.clone().map(|cells| cells.iter().filter_map(&mut place).collect());
        let fits = layers.bounds().is_none_or(|bounds| INTEGERS.covers(bounds));
        ensure!(fits || self.rows.is_none(), "coordinates in a table must fit INTEGER");
        let rows = self.rows.as_ref().map(|rows| rows.mapped(|cell| to(cell).filter(|_| !lost.contains(&cell))));
        Ok(Piece { layers, rule: self.rule.clone(), rows: rows.transpose()?, column: self.column.clone() })
    }

    /// Puts it on the board, over whatever is at its places. The rule is the caller's business.
    pub(super) fn place(&self, tx: &Transaction, state: &mut State) -> Result<()> {
        let column = self.column.as_deref().filter(|name| state.board.extra(name).is_some());
        let has_room = self.layers.highest() <= 1 || column.is_some() || state.board.state_column().is_some();
        ensure!(has_room, "these cells have states, which the board's rule has not; change the rule first");
        if state.has_stock_states() {
            state.board.rule.check_has_state(self.layers.highest()).context("this pattern cannot be placed")?;
        }
        cells::erase(tx, &mut state.board, &self.layers.merged())?;
        match &self.rows {
            Some(rows) => cells::count_in(&mut state.board, &self.layers).and_then(|()| rows.insert(tx)),
            None if column.is_some() => cells::add_as(tx, &mut state.board, &self.layers, column),
            None => cells::add(tx, &mut state.board, &self.layers),
        }
    }

    /// What one generation of the step makes of it, alone on the board. It leaves the tables unfit to commit.
    pub(super) fn advanced(&self, tx: &Transaction, mut state: State) -> Result<Piece> {
        let before = state.clone();
        self.rule.clone().into_iter().for_each(|rule| state.set_rule(rule));
        (state.held, state.board.is_recording) = (None, false);
        state.drop_checks(tx)?;
        state.drop_spare_columns(tx)?;
        state.fit_states(tx, &before)?;
        cells::clear(tx, &mut state.board)?;
        state.install(tx, Some(&before.board))?;
        self.place(tx, &mut state)?;
        state.compile(tx)?.advance(tx, &mut state.board, 1, Duration::ZERO)?;
        Ok(Piece { rule: self.rule.clone(), ..Piece::read(tx, &state, INTEGERS)? })
    }
}
