//! The timeline: the tables `stats` and `history`, which always end at the board's generation.

use std::ops::Range;

use anyhow::Result;

use super::board::{Board, Stats};
use super::rows::Rows;
use super::{catalog, cells};
use crate::db::sql::{filled, plain};
use crate::db::{Connection, Transaction, insert_into};
use crate::geometry::Rect;

fn tables(board: &Board) -> impl Iterator<Item = &'static str> {
    ["stats"].into_iter().chain(board.is_recording.then_some("history"))
}

pub fn start_recording(tx: &Transaction, board: &mut Board) -> Result<()> {
    board.is_recording = true;
    tx.run("CREATE TABLE IF NOT EXISTS life.main.history (generation BIGINT, x INTEGER, y INTEGER)")
}

/// Measures the cells, and adds them to the timeline as the board's generation.
pub fn extend(tx: &Transaction, board: &mut Board) -> Result<()> {
    let mut measure =
        tx.raw().prepare_cached(&filled!("engine/tables/add_stats.sql", insert = insert_into("stats")))?;
    board.stats = measure.query_row([board.generation as i64], |row| Stats::read(row, 0)).map_err(plain)?;
    board.check_fits(board.stats)?;
    let is_recorded = board.is_recording && board.stats.population > 0;
    if is_recorded { tx.insert_some("history", &as_history(board)) } else { Ok(()) }
}

fn as_history(board: &Board) -> String {
    format!("SELECT {}::BIGINT AS generation, * FROM life.main.cells", board.generation)
}

/// Removes the generations from `first` on, and puts `earlier` ones back.
pub fn cut(tx: &Transaction, board: &Board, first: u64, earlier: Option<&Stretch>) -> Result<()> {
    if board.is_recording {
        catalog::provide_columns(tx, "history", &board.extras)?;
    }
    tables(board)
        .try_for_each(|table| tx.run(&format!("DELETE FROM life.main.{table} WHERE generation >= {first}")))?;
    earlier.iter().flat_map(|stretch| &stretch.rows).try_for_each(|rows| rows.insert(tx))
}

/// Rewrites the board's own generation, whose cells have changed only in `window`.
pub fn amend(tx: &Transaction, board: &Board, window: Rect) -> Result<()> {
    let (generation, inside) = (board.generation, cells::within(window));
    let values: Vec<_> = stats_row(board).map(|(name, value)| format!("{name} = {value}")).collect();
    tx.run(&format!("UPDATE life.main.stats SET {} WHERE generation = {generation}", values.join(", ")))?;
    if board.is_recording {
        tx.run(&format!("DELETE FROM life.main.history WHERE generation = {generation} AND {inside}"))?;
        tx.insert("history", &format!("{} WHERE {inside}", as_history(board)))?;
    }
    Ok(())
}

/// Whether the timeline ends with exactly this board.
pub fn is_true(db: &Connection, board: &Board) -> Result<bool> {
    let (generation, columns) = (board.generation, board.column_list());
    let tests: String =
        stats_row(board).map(|(name, value)| format!(" AND {name} IS NOT DISTINCT FROM {value}")).collect();
    let holds = |test: String| db.row(&test, |row| row.get::<_, Option<bool>>(0)).map(|answer| answer == Some(true));
    let latest = format!("generation >= {generation}");
    if !holds(format!(
        "SELECT count(*) = 1 AND bool_and(generation = {generation}{tests}) FROM life.main.stats WHERE {latest}"
    ))? {
        return Ok(false);
    } else if !board.is_recording {
        return Ok(true);
    }
    let recorded = db.columns("life.main.history")?;
    Ok(board.extras.iter().all(|column| recorded.contains(column))
        && holds(format!(
            "SELECT (SELECT (count(*), sum(hash(generation, {columns}))) FROM life.main.history WHERE {latest}) \
             IS NOT DISTINCT FROM (SELECT (count(*), sum(hash({generation}::BIGINT, {columns}))) FROM life.main.cells)"
        ))?)
}

/// Each column of `stats` but the generation, with its value in SQL.
fn stats_row(board: &Board) -> impl Iterator<Item = (&'static str, String)> {
    let corners = board.stats.bounds.map_or([None; 4], |at| [at.min.x, at.min.y, at.max.x, at.max.y].map(Some));
    let values = [Some(board.stats.population as i64)].into_iter().chain(corners).map(crate::db::sql::or_null);
    ["population", "min_x", "min_y", "max_x", "max_y"].into_iter().zip(values)
}

/// The populations of the latest generations in `stats`, oldest first.
pub fn recent_populations(db: &Connection, board: &Board, count: u64) -> Result<Vec<u64>> {
    let after = board.generation as i64 - count as i64;
    let sql = format!("SELECT population FROM life.main.stats WHERE generation > {after} ORDER BY generation ASC");
    db.rows(&sql, |row| Ok(row.get::<_, Option<i64>>(0)?.unwrap_or(0).max(0) as u64))
}

/// Generations that are about to leave the timeline, kept so that they can come back as they were.
pub struct Stretch {
    pub first: u64,
    rows: Vec<Rows>,
}

impl Stretch {
    pub fn read(db: &Connection, board: &Board, Range { start, end }: Range<u64>) -> Result<Stretch> {
        let rows = tables(board).filter(|_| start < end);
        let rows = rows.map(|table| Rows::read(db, table, &format!("generation >= {start} AND generation < {end}")));
        Ok(Stretch { first: start, rows: rows.collect::<Result<_>>()? })
    }

    pub fn bytes(&self) -> usize {
        self.rows.iter().map(Rows::bytes).sum()
    }
}
