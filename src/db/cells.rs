//! Moving cells between the `cells` table and Rust.
//!
//! Nothing may insert a query that has no rows into a table that its transaction goes on to fill: DuckDB 2.0.0 then
//! silently loses an insert of 122,880 rows or more.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use duckdb::arrow::array::{ArrayRef, AsArray, Int32Array, RecordBatch};
use duckdb::arrow::datatypes::{Int32Type, UInt8Type};

use super::{Board, Column, Database, ONE_THREAD_ROWS, Stats, Stock, plain};
use crate::geometry::{Cell, CellSet, Layers, Rect};
use crate::picture::Palette;

pub(super) const INTEGERS: Rect = Rect::new(i32::MIN as i64, i32::MIN as i64, i32::MAX as i64, i32::MAX as i64);

pub(super) const EIGHT_DELTAS: [(i32, i32); 8] = [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];

/// What the layers of cells that are read from the table stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Numbering {
    /// The column `state`, as pattern files have it.
    States,
    /// A colour of [`Board::palette`].
    Colours,
}

/// A board as it was, to go back to.
#[derive(Clone)]
pub struct Snapshot {
    pub board: Board,
    /// By colour.
    pub layers: Arc<Layers>,
    /// The whole rows, where `layers` does not say it all.
    rows: Option<Vec<RecordBatch>>,
    deltas: Option<Vec<(i32, i32)>>,
}

impl Snapshot {
    pub fn bytes(&self) -> usize {
        let rows: usize = self.rows.iter().flatten().map(RecordBatch::get_array_memory_size).sum();
        1024 + self.layers.bytes() + rows + self.board.step().text().len()
    }

    /// Whether going from one to the other would change nothing.
    pub fn is_like(&self, other: &Snapshot) -> bool {
        let facts = |board: &Board| (board.generation, board.rule, board.topology);
        facts(&self.board) == facts(&other.board)
            && (&self.layers, &self.rows, &self.deltas) == (&other.layers, &other.rows, &other.deltas)
    }
}

impl Board {
    /// The column that cells are coloured by.
    fn colour_column(&self) -> Option<&Column> {
        ["colour", "color", "state"].iter().find_map(|name| self.extra(name)).or(self.extras.first())
    }

    pub fn palette(&self) -> Palette {
        match self.colour_column() {
            Some(column) if column.is("state") && self.rule.states() > 3 => {
                Palette::Scale((self.rule.states() - 1) as u8)
            }
            Some(column) if column.is_number() && !["colour", "color", "state"].iter().any(|name| column.is(name)) => {
                Palette::Scale(9)
            }
            _ => Palette::Kinds,
        }
    }

    /// SQL for a cell's layer.
    fn number(&self, numbering: Numbering) -> String {
        let column = if numbering == Numbering::States { self.state_column() } else { self.colour_column() };
        let Some(column) = column else { return "1".to_string() };
        let name = column.quoted();
        match (numbering, self.palette()) {
            (Numbering::States, _) => {
                format!("if({name} BETWEEN 1 AND 255, {name}, error('a state must be from 1 to 255'))")
            }
            (_, Palette::Scale(_)) if column.is("state") => format!("least(greatest({name}, 1), 255)"),
            (_, Palette::Scale(highest)) => {
                format!("least(1 + floor(log2(1 + greatest({name}::DOUBLE, 0))), {highest})")
            }
            _ if column.is_integer() => format!("coalesce(({name} % 8 + 7) % 8 + 1, 1)"),
            _ => format!("least(dense_rank() OVER (ORDER BY {name}), 255)"),
        }
    }

    /// The column that a pattern file keeps as its cells' states.
    pub fn state_column(&self) -> Option<&Column> {
        self.extra("state").filter(|column| column.is_integer())
    }
}

impl Database {
    pub fn read_cells(&mut self, numbering: Numbering) -> Result<Layers> {
        let sql = format!("SELECT x, y, ({})::UTINYINT FROM life.main.cells", self.board.number(numbering));
        self.reading(|db| db.read_layers(&sql))
    }

    /// From a query that returns x, y and a layer, as INTEGER, INTEGER and UTINYINT, none of them NULL.
    pub(super) fn read_layers(&self, sql: &str) -> Result<Layers> {
        let mut builders = Vec::new();
        for batch in self.connection.prepare(sql).map_err(plain)?.stream_arrow([]).map_err(plain)? {
            let batch = batch.map_err(plain)?;
            let [xs, ys] = [0, 1].map(|index| batch.column(index).as_primitive::<Int32Type>().values());
            for ((&x, &y), &number) in xs.iter().zip(ys).zip(batch.column(2).as_primitive::<UInt8Type>().values()) {
                Layers::builder(&mut builders, number.max(1)).add(Cell::new(x.into(), y.into()));
            }
        }
        Ok(Layers::finish(builders))
    }

    /// Makes `layers`, which are by state, the whole board at `generation`.
    pub fn load_cells(&mut self, layers: &Layers, generation: u64) -> Result<()> {
        self.transaction(|db| {
            db.provide_states(layers)?;
            db.clear_cells()?;
            db.append(layers)?;
            db.board.generation = generation;
            db.rewrite_timeline()
        })
    }

    /// Empties `cells`, as the first part of a transaction that goes on to fill it.
    pub fn clear_cells(&mut self) -> Result<()> {
        if std::mem::take(&mut self.board.stats).population == 0 {
            Ok(())
        } else if self.board.has_plain_cells {
            let extras = self.board.each_extra(Column::definition);
            self.run(&format!("CREATE OR REPLACE TABLE life.main.cells (x INTEGER, y INTEGER{extras})"))
        } else {
            self.delete_rows("cells").map_err(plain)
        }
    }

    /// Empties `stats`, as the first part of a transaction that starts a new timeline.
    pub fn clear_stats(&self) -> Result<()> {
        self.run("DELETE FROM life.main.stats")
    }

    /// Brings cells to life, in the states of their layers.
    pub fn add_cells(&mut self, layers: &Layers) -> Result<()> {
        self.transaction(|db| {
            let has_room = layers.highest() <= 1 || db.board.state_column().is_some();
            ensure!(has_room, "these cells have states, which the board's rule has not; change the rule first");
            db.erase(&layers.merged())?;
            db.append(layers)?;
            db.rewrite_timeline()
        })
    }

    pub fn remove_cells(&mut self, cells: &CellSet) -> Result<()> {
        self.transaction(|db| {
            db.erase(cells)?;
            db.rewrite_timeline()
        })
    }

    /// Gives `cells` a column for states, if the layers or the rule have them.
    fn provide_states(&mut self, layers: &Layers) -> Result<()> {
        let is_needed = layers.highest() > 1 || self.board.step().stock() == Some(Stock::Generations);
        if is_needed { self.add_state_column() } else { Ok(()) }
    }

    fn erase(&mut self, cells: &CellSet) -> Result<()> {
        self.run("CREATE OR REPLACE TEMP TABLE ducklife_rows (x INTEGER, y INTEGER)")?;
        self.append_to(("temp", "ducklife_rows"), &cells.cropped(INTEGERS).into(), false)?;
        self.deletions_since_vacuum += 1;
        self.run("DELETE FROM life.main.cells WHERE (x, y) IN (FROM temp.main.ducklife_rows); DROP TABLE temp.main.ducklife_rows")
    }

    fn append(&mut self, layers: &Layers) -> Result<()> {
        self.check_fits(Stats { population: layers.population(), bounds: layers.bounds() })?;
        if layers.population() > ONE_THREAD_ROWS {
            self.use_threads(true)?;
        }
        self.append_to(("life", "cells"), layers, layers.highest() > 1)
    }

    fn append_to(&self, (catalog, table): (&str, &str), layers: &Layers, with_states: bool) -> Result<()> {
        let columns = &["x", "y", "state"][..2 + usize::from(with_states)];
        let mut appender = self.connection.appender_with_columns_to_catalog_and_db(table, catalog, "main", columns)?;
        for (state, cells) in layers.iter() {
            for words in cells.words().chunks(4096) {
                self.cancel.check()?;
                let cells = words.iter().flat_map(|word| word.squares(0));
                let (xs, ys): (Vec<i32>, Vec<i32>) = cells.map(|cell| (cell.x as i32, cell.y as i32)).unzip();
                let states = vec![state.into(); if with_states { xs.len() } else { 0 }];
                let arrays = [xs, ys, states].map(|values| Arc::new(Int32Array::from(values)) as ArrayRef);
                appender.append_record_batch(RecordBatch::try_from_iter(columns.iter().zip(arrays))?).map_err(plain)?;
            }
        }
        appender.flush().map_err(plain)
    }

    /// Makes a query's rows, which must have the table's columns and types, the content of `cells`.
    pub(super) fn replace_cells(&mut self, query: &str) -> duckdb::Result<()> {
        if self.board.has_plain_cells {
            return self.run_again(&format!("CREATE OR REPLACE TABLE life.main.cells AS {query}")).map(drop);
        }
        self.refill("cells", query)
    }

    /// Replaces a table's rows and keeps the rest of it, which is slower than replacing the table.
    pub(super) fn refill(&mut self, table: &str, query: &str) -> duckdb::Result<()> {
        let rows = self.run_again(&format!("CREATE OR REPLACE TEMP TABLE ducklife_refill AS {query}"))?;
        self.delete_rows(table)?;
        if rows > 0 {
            self.run_again(&format!("INSERT INTO life.main.{table} BY NAME FROM temp.main.ducklife_refill"))?;
        }
        self.run_again("DROP TABLE temp.main.ducklife_refill").map(drop)
    }

    fn delete_rows(&mut self, table: &str) -> duckdb::Result<()> {
        self.deletions_since_vacuum += 1;
        self.run_again(&format!("DELETE FROM life.main.{table}")).map(drop)
    }

    pub fn snapshot(&mut self) -> Result<Snapshot> {
        self.reading(|db| {
            let layers = Arc::new(db.read_cells(Numbering::Colours)?);
            let rows = (!db.board.extras.is_empty()).then(|| {
                let extras = db.board.each_extra(|column| carried(column).cast());
                let mut query = db.connection.prepare(&format!("SELECT x, y{extras} FROM life.main.cells"))?;
                query.stream_arrow([])?.collect::<duckdb::Result<_>>()
            });
            let deltas = (!db.board.has_stock_deltas)
                .then(|| db.rows("SELECT dx, dy FROM life.main.deltas", |row| row.try_into()));
            Ok(Snapshot { board: db.board.clone(), layers, rows: rows.transpose()?, deltas: deltas.transpose()? })
        })
    }

    /// Brings back a snapshot's cells, deltas, generation, rule and board. A custom step stays as it is now.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.transaction(|db| {
            let (before, then) = (db.board.clone(), &snapshot.board);
            db.board = Board {
                generation: then.generation,
                rule: then.rule,
                topology: then.topology,
                seed: then.seed,
                ..before.clone()
            };
            db.board.set_rule(then.rule);
            db.install_changes(&before)?;
            db.restore_columns(&then.extras)?;
            db.board.has_plain_cells &= db.board.extras == before.extras;
            db.restore_cells(snapshot).context("the earlier cells no longer fit the table")?;
            if snapshot.deltas.is_some() || !before.has_stock_deltas {
                let deltas = snapshot.deltas.clone().unwrap_or(EIGHT_DELTAS.to_vec());
                let (dx, dy): (Vec<_>, Vec<_>) = deltas.into_iter().unzip();
                db.refill(
                    "deltas",
                    &format!("SELECT unnest({dx:?}::INTEGER[]) AS dx, unnest({dy:?}::INTEGER[]) AS dy"),
                )?;
            }
            db.write_record()?;
            db.settle()
        })
    }

    /// Adds the columns that `cells` had then. Newer ones stay only for a custom step, which may need them.
    fn restore_columns(&mut self, then: &[Column]) -> Result<()> {
        if self.board.step().stock().is_some() {
            for column in self.board.extras.iter().filter(|column| !then.iter().any(|old| old.is(&column.name))) {
                self.run(&format!("ALTER TABLE life.main.cells DROP COLUMN {}", column.quoted()))?;
            }
        }
        self.provide_states(&Layers::default())?;
        self.provide_columns("cells", then)?;
        self.board.extras =
            self.columns("life.main.cells")?.into_iter().filter(|column| !column.is_coordinate()).collect();
        Ok(())
    }

    fn restore_cells(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.clear_cells()?;
        let Some(rows) = &snapshot.rows else { return self.append(&snapshot.layers) };
        let extras = snapshot.board.each_extra(|column| carried(column).definition());
        self.run(&format!("CREATE OR REPLACE TEMP TABLE ducklife_rows (x INTEGER, y INTEGER{extras})"))?;
        let mut appender = self.connection.appender_to_catalog_and_db("ducklife_rows", "temp", "main")?;
        rows.iter().try_for_each(|batch| appender.append_record_batch(batch.clone()))?;
        appender.flush()?;
        self.run("INSERT INTO life.main.cells BY NAME FROM temp.main.ducklife_rows; DROP TABLE temp.main.ducklife_rows")
    }
}

/// The type that a column travels through Arrow in. Text keeps every value of the types that Arrow may not.
fn carried(column: &Column) -> Column {
    let is_exact = ["BOOLEAN", "DOUBLE"].contains(&column.sql_type.as_str())
        || (column.is_integer() && !column.sql_type.contains("HUGE"));
    Column { sql_type: if is_exact { &column.sql_type } else { "VARCHAR" }.to_string(), ..column.clone() }
}
