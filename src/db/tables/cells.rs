//! The table `cells`. What is written here reaches the timeline only through `timeline`.

use std::sync::Arc;

use anyhow::{Result, ensure};
use duckdb::arrow::array::{ArrayRef, AsArray, Int32Array, Int64Array, RecordBatch};
use duckdb::arrow::datatypes::{Int32Type, UInt8Type};

use super::board::{Board, CellsTable, INTEGERS, Stats};
use super::catalog;
use crate::db::sql::{filled, literal, plain, sql_file};
use crate::db::{Column, Connection, Transaction, each};
use crate::geometry::{Cell, CellSet, Layers, Rect, Word};
use crate::picture::{Palette, Plot, Plotter};

/// A condition for the rows in `window`, by which DuckDB can pass over most of a large table unread.
pub fn within(window: Rect) -> String {
    let Rect { min, max } = window;
    format!("x BETWEEN {} AND {} AND y BETWEEN {} AND {}", min.x, max.x, min.y, max.y)
}

/// The cells by the column `state`, as pattern files have them.
pub fn read(db: &Connection, board: &Board, condition: &str) -> Result<Layers> {
    read_by(db, board.state_column(), condition)
}

pub fn read_by(db: &Connection, states: Option<&Column>, condition: &str) -> Result<Layers> {
    let checked = |state| format!("if({state} BETWEEN 1 AND 255, {state}, error('a state must be from 1 to 255'))");
    read_layers(db, &states.map(Column::quoted).map_or("1".to_string(), checked), condition)
}

/// Whether a cell has a state that a rule with so many has not.
pub fn has_stray_state(db: &Connection, column: &Column, states: u16) -> Result<bool> {
    let sql =
        format!("FROM life.main.cells WHERE ({} BETWEEN 1 AND {}) IS NOT TRUE LIMIT 1", column.quoted(), states - 1);
    Ok(!db.rows(&sql, |_| Ok(()))?.is_empty())
}

pub fn read_coloured(db: &Connection, board: &Board, condition: &str) -> Result<(Layers, Palette)> {
    let Some(column) = board.colour_column() else { return Ok((read_layers(db, "1", condition)?, Palette::Kinds)) };
    let name = column.quoted();
    let (layer, palette) = match board.palette() {
        Some(palette @ (Palette::Scale(_) | Palette::Listed(_))) if column.is("state") => {
            (format!("least(greatest({name}, 1), 255)"), palette)
        }
        Some(palette @ Palette::Scale(highest)) => {
            (format!("least(1 + floor(log2(1 + greatest({name}::DOUBLE, 0))), {highest})"), palette)
        }
        Some(palette) => (format!("coalesce(({name} % 8 + 7) % 8 + 1, 1)"), palette),
        None => {
            let plot = plot(db, &format!("FROM life.main.cells WHERE {condition}"), Some(column))?;
            return Ok((plot.layers, plot.palette));
        }
    };
    Ok((read_layers(db, &layer, condition)?, palette))
}

/// The places in the columns x and y of `source`, coloured by another. Rows that name no place are left out.
pub fn plot(db: &Connection, source: &str, column: Option<&Column>) -> Result<Plot> {
    let value = column.map_or("NULL".to_string(), Column::quoted);
    let (sql, mut plotter) =
        (filled!("engine/views/query_cells.sql", source = source, value = value), Plotter::default());
    for batch in db.raw().prepare(&sql).map_err(plain)?.stream_arrow([]).map_err(plain)? {
        let batch = batch.map_err(plain)?;
        let [xs, ys] = [0, 1].map(|index| batch.column(index).as_primitive::<Int32Type>().values());
        for ((&x, &y), value) in xs.iter().zip(ys).zip(batch.column(2).as_string::<i32>()) {
            plotter.add(Cell::new(x.into(), y.into()), value);
        }
    }
    Ok(plotter.finish(column.map_or("", |column| &column.name)))
}

fn read_layers(db: &Connection, layer: &str, condition: &str) -> Result<Layers> {
    read_query(db, &format!("SELECT x, y, ({layer})::UTINYINT FROM life.main.cells WHERE {condition}"))
}

/// From a query that returns x, y and a layer, as INTEGER, INTEGER and UTINYINT, none of them NULL.
pub fn read_query(db: &Connection, sql: &str) -> Result<Layers> {
    let mut builders = Vec::new();
    for batch in db.raw().prepare(sql).map_err(plain)?.stream_arrow([]).map_err(plain)? {
        let batch = batch.map_err(plain)?;
        let [xs, ys] = [0, 1].map(|index| batch.column(index).as_primitive::<Int32Type>().values());
        for ((&x, &y), &number) in xs.iter().zip(ys).zip(batch.column(2).as_primitive::<UInt8Type>().values()) {
            Layers::builder(&mut builders, number.max(1)).add(Cell::new(x.into(), y.into()));
        }
    }
    Ok(Layers::finish(builders))
}

pub fn clear(tx: &Transaction, board: &mut Board) -> Result<()> {
    board.stats = Stats::default();
    match board.cells_table {
        CellsTable::Plain => tx.run(&format!(
            "CREATE OR REPLACE TABLE life.main.cells (x INTEGER, y INTEGER{})",
            each(&board.extras, Column::definition)
        )),
        _ => tx.empty("cells"),
    }
}

/// Adds cells at places that are empty, in the states of their layers. Those of just one get the columns' defaults.
pub fn add(tx: &Transaction, board: &mut Board, layers: &Layers) -> Result<()> {
    add_as(tx, board, layers, (layers.highest() > 1).then_some("state"))
}

/// The same, with the layers' numbers in this column.
pub fn add_as(tx: &Transaction, board: &mut Board, layers: &Layers, states: Option<&str>) -> Result<()> {
    count_in(board, layers).and_then(|()| append(tx, layers, states))
}

/// Adds to the board's stats cells that are about to be written at places that are empty.
pub fn count_in(board: &mut Board, layers: &Layers) -> Result<()> {
    let bounds = [board.stats.bounds, layers.bounds()].into_iter().flatten().reduce(Rect::union);
    board.stats = Stats { population: board.stats.population + layers.population(), bounds };
    board.check_fits(board.stats)
}

fn append(tx: &Transaction, layers: &Layers, states: Option<&str>) -> Result<()> {
    let columns = &Vec::from_iter(["x", "y"].into_iter().chain(states));
    let batch = |state: u8, words: &[Word]| {
        let cells = words.iter().flat_map(|word| word.cells());
        let (xs, ys): (Vec<i32>, Vec<i32>) = cells.map(|cell| (cell.x as i32, cell.y as i32)).unzip();
        let states = vec![state.into(); xs.len() * (columns.len() - 2)];
        let arrays = [xs, ys, states].map(|values| Arc::new(Int32Array::from(values)) as ArrayRef);
        RecordBatch::try_from_iter(columns.iter().zip(arrays)).expect("the columns are equally long")
    };
    let batches =
        layers.iter().flat_map(|(state, cells)| cells.words().chunks(4096).map(move |words| batch(state, words)));
    tx.append(("life", "cells"), columns, batches)
}

/// A table of places that may lie beyond INTEGER.
pub fn create_temporary(tx: &Transaction, name: &str, layers: &Layers) -> Result<()> {
    tx.run(&format!("CREATE OR REPLACE TEMP TABLE {name} (x BIGINT, y BIGINT)"))?;
    let (xs, ys): (Vec<_>, Vec<_>) = layers.merged().iter().map(|cell| (cell.x, cell.y)).unzip();
    let batch = RecordBatch::try_from_iter(
        [("x", xs), ("y", ys)].map(|(name, at)| (name, Arc::new(Int64Array::from(at)) as ArrayRef)),
    )?;
    tx.append(("temp", name), &["x", "y"], [batch].into_iter())
}

pub fn erase(tx: &Transaction, board: &mut Board, places: &CellSet) -> Result<()> {
    let places = places.cropped(INTEGERS);
    match places.bounds() {
        None => Ok(()),
        Some(window) if window.size().area() == places.population().into() => erase_where(tx, board, window, "true"),
        Some(window) => {
            create_temporary(tx, "ducklife_rows", &places.into())?;
            erase_where(tx, board, window, "(x, y) IN (FROM temp.main.ducklife_rows)")?;
            tx.run("DROP TABLE temp.main.ducklife_rows")
        }
    }
}

/// Costs what lies in `window`, unless that reaches the rim of the board's bounds.
pub fn erase_where(tx: &Transaction, board: &mut Board, window: Rect, condition: &str) -> Result<()> {
    let erased = tx.run_again(&format!("DELETE FROM life.main.cells WHERE {} AND {condition}", within(window)))?;
    board.stats.population -= erased as u64;
    if erased > 0 && board.stats.bounds.is_none_or(|bounds| bounds.margin_around(window) <= 0) {
        board.stats =
            tx.row("SELECT count(*), min(x), min(y), max(x), max(y) FROM life.main.cells", |row| Stats::read(row, 0))?;
    }
    Ok(())
}

/// Makes a query's rows, which must have the table's columns and types, the content of `cells`.
///
/// `explain` gets an error in the query itself.
pub fn replace(
    tx: &Transaction,
    board: &Board,
    query: &str,
    explain: impl Fn(&str, duckdb::Error) -> anyhow::Error,
) -> Result<()> {
    let is_plain = board.cells_table == CellsTable::Plain;
    let table = if is_plain { "TABLE life.main.cells" } else { "TEMP TABLE ducklife_rows" };
    let sql = format!("CREATE OR REPLACE {table} AS {query}");
    let rows = tx.run_again(&sql).map_err(|error| explain(&sql, error))?;
    if !is_plain {
        tx.empty("cells")?;
        if rows > 0 {
            tx.insert_some("cells", "FROM temp.main.ducklife_rows")?;
        }
        tx.run_again("DROP TABLE temp.main.ducklife_rows")?;
    }
    Ok(())
}

/// A query's rows, with one for each place. It fails if those of a place differ in one of `extras`.
pub fn merged(query: &str, extras: &[Column]) -> String {
    let agreed = |column: &Column| {
        filled!("engine/tables/agreed_column.sql", column = column.quoted(), name = literal(&column.name))
    };
    format!("SELECT x, y{} FROM (\n{query}\n) GROUP BY x, y", each(extras, agreed))
}

/// Measures cells that someone else has written, and leaves one row for each place.
pub fn settle(tx: &Transaction, board: &mut Board) -> Result<()> {
    let (stats, has_null, places): (_, bool, u64) =
        tx.row(sql_file!("engine/tables/survey.sql"), |row| Ok((Stats::read(row, 0)?, row.get(5)?, row.get(6)?)))?;
    ensure!(!has_null, "x and y in `cells` must not be NULL");
    board.stats = Stats { population: places, ..stats };
    board.check_fits(board.stats)?;
    if places < stats.population {
        tx.row(
            &format!("SELECT max(hash(cell)) FROM ({}) AS cell", merged("FROM life.main.cells", &board.extras)),
            |_| Ok(()),
        )?;
        // Deleting evaluates no constraint, so merely opening a file runs none of its SQL.
        tx.run(
            "DELETE FROM life.main.cells WHERE rowid NOT IN (SELECT min(rowid) FROM life.main.cells GROUP BY x, y)",
        )?;
    }
    Ok(())
}

/// Gives `cells` those of the columns that it lacks.
pub fn add_columns(tx: &Transaction, board: &mut Board, columns: &[Column]) -> Result<()> {
    let new: Vec<_> = columns.iter().filter(|column| board.extra(&column.name).is_none()).cloned().collect();
    board.extras.extend_from_slice(&new);
    catalog::provide_columns(tx, "cells", &new)
}

pub fn drop_column(tx: &Transaction, board: &mut Board, column: &Column) -> Result<()> {
    board.extras.retain(|other| other != column);
    tx.run(&format!("ALTER TABLE life.main.cells DROP COLUMN {}", column.quoted()))
}

pub fn add_state_column(tx: &Transaction, board: &mut Board) -> Result<()> {
    if board.extra("state").is_some() {
        return Ok(());
    }
    board.extras.push(Column::new("state", "INTEGER"));
    board.cells_table = board.cells_table.max(CellsTable::Adorned);
    tx.run("ALTER TABLE life.main.cells ADD COLUMN state INTEGER DEFAULT 1")
}

/// Removes the cells in states that the board's rule has not. Under a two-state rule the column goes too.
pub fn fit_states(tx: &Transaction, board: &mut Board) -> Result<()> {
    if !board.rule.has_states() {
        board.extras.retain(|column| !column.is("state"));
        tx.run(sql_file!("engine/tables/drop_states.sql"))?;
    } else {
        tx.run(&format!("DELETE FROM life.main.cells WHERE state >= {}", board.rule.states()))?;
    }
    settle(tx, board)
}
