//! Making the tables a board again after someone else has written to them, or saying why they are not one.
//!
//! Nothing is written unless it is wrong, so that merely opening a file leaves it as it was.

use anyhow::{Result, bail};

use super::state::State;
use crate::db::Transaction;
use crate::db::query::guard::Scope;
use crate::db::tables::catalog::{self, Catalog};
use crate::db::tables::{CellsTable, cells, deltas, record, timeline};
use crate::lexer;
use crate::pattern::BoardRule;
use crate::step::Step;

/// After the user's own SQL. The timeline is left to the caller.
pub fn after_statements(tx: &Transaction, state: &mut State, scope: Scope, sql: &str) -> Result<()> {
    state.has_imported_columns = false;
    if scope == Scope::Cells {
        return cells::settle(tx, &mut state.board).and_then(|()| state.check_states(tx));
    }
    state.may_have_column_comments |= lexer::mentions(sql, &["COMMENT"]);
    let (before, catalog) = (state.clone(), Catalog::read(tx)?);
    match (state.board.is_recording, catalog.has_table("history")) {
        (true, false) => bail!("the table `history` must exist while the board is recording"),
        (false, true) => bail!("the name `history` is kept for the table that --record makes"),
        _ => {}
    }
    state.has_unsaved_tables = tx.file_name.is_none() && catalog.has_users_tables();
    let names_a_rule = adopt(tx, state, &catalog)?;
    if names_a_rule && !before.is_stock() {
        restore_deltas(tx, state)?;
    }
    state.fit_states(tx, &before)?;
    cells::settle(tx, &mut state.board)?;
    state.install(tx, Some(&before.board))?;
    state.check_states(tx)
}

/// On opening a file, and after another process has written to it.
pub fn after_others(tx: &Transaction, state: &mut State) -> Result<()> {
    let catalog = Catalog::read(tx)?;
    state.held = None;
    state.board.is_recording = catalog.has_table("history");
    (state.may_have_column_comments, state.has_imported_columns) = (true, false);
    adopt(tx, state, &catalog)?;
    if state.has_stock_states() {
        cells::add_state_column(tx, &mut state.board)?;
    }
    cells::settle(tx, &mut state.board)?;
    state.install(tx, None)?;
    timeline(tx, state)
}

/// Makes the timeline end with the board as it is.
pub fn timeline(tx: &Transaction, state: &mut State) -> Result<()> {
    if timeline::is_true(tx, &state.board)? {
        return Ok(());
    }
    state.drop_checks(tx)?;
    state.rewrite_timeline(tx, state.board.generation, None)
}

pub fn restore_deltas(tx: &Transaction, state: &mut State) -> Result<()> {
    if std::mem::replace(&mut state.board.has_stock_deltas, true) {
        Ok(())
    } else {
        deltas::reset(tx, &state.board.rule)
    }
}

/// Takes on all that the tables say, but for the cells. Says whether board.rule is anything but `custom`.
fn adopt(tx: &Transaction, state: &mut State, catalog: &Catalog) -> Result<bool> {
    catalog.check_tables()?;
    state.writes += 1;
    let board = &mut state.board;
    board.extras = catalog::check_columns(tx, catalog)?;
    let least = if state.may_have_column_comments { CellsTable::Adorned } else { CellsTable::Plain };
    board.cells_table = catalog.cells_table().max(least);
    state.tables_with_checks = catalog.tables_with_checks();

    let record = record::read(tx)?;
    (board.generation, board.topology, board.seed) = (record.generation, record.topology, record.seed);
    // Whoever names another rule, and leaves `deltas` alone, means that rule's.
    let (found, own) = (deltas::settle(tx)?, record.rule.deltas());
    let are_outdated = found != own && record.rule_text != BoardRule::CUSTOM && found == board.rule.deltas();
    board.has_stock_deltas = found == own || are_outdated;
    if are_outdated {
        deltas::reset(tx, &record.rule)?;
    }
    state.set_rule(record.rule.clone());
    match &record.custom_step {
        Some((_, query)) if query == state.step.text() => {}
        Some((name, query)) => (state.step, state.is_step_withheld) = (Step::new(name, query), true),
        None if state.step.stock().is_none() => state.set_step(Step::default_for(&record.rule)),
        None => {}
    }
    Ok(record.rule_text != BoardRule::CUSTOM)
}
