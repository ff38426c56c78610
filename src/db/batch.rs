//! Many generations in one recursive statement.

use anyhow::Result;

use super::sql::{filled, sql_file};
use super::{Column, Database, ONE_THREAD_ROWS, Stock, bitwise};
use crate::geometry::{Edges, Rect};
use crate::pattern::Law;

const SMALLINTS: Rect = Rect::new(i16::MIN as i64, i16::MIN as i64, i16::MAX as i64, i16::MAX as i64);
/// Above this many cells, sorting each generation by row costs less than it saves in counting the next.
const SORTED_POPULATION: u64 = 30_000;

/// The pieces of SQL that differ between a batch of cells and one of tiles.
pub struct Batch {
    /// The first rows, the name by which the step reads rows, and their columns.
    pub start: &'static str,
    pub input: &'static str,
    pub columns: String,
    pub step: String,
    /// What is kept of the run.
    pub summary: String,
    /// From that: the rows for `stats`, and the cells of the kept generations, both counted from the batch's start.
    pub stats: &'static str,
    pub cells: String,
}

impl Database {
    fn cell_batch(&self, query: &str, count: u64, is_kept: &str) -> Batch {
        let columns = self.board.column_list();
        let (start, step) = if self.is_worth_narrowing(count) {
            (sql_file!("engine/narrow_cells.sql"), filled!("engine/narrow_step.sql", step = query))
        } else {
            ("FROM life.main.cells", query.to_string())
        };
        Batch {
            start,
            input: "cells",
            step: if self.board.stats.population > SORTED_POPULATION { step + " ORDER BY y" } else { step },
            summary: filled!("engine/batch_summary.sql", is_kept = is_kept),
            stats: sql_file!("engine/batch_stats.sql"),
            cells: format!(
                "SELECT generation, {columns} FROM temp.main.ducklife_batch WHERE ducklife_population IS NULL"
            ),
            columns,
        }
    }

    /// Whether the batch should keep x and y as SMALLINT. DuckDB does so by itself only when it reads a table.
    fn is_worth_narrowing(&self, count: u64) -> bool {
        let board = &self.board;
        let moves_one_place = board.law() != Law::Custom && board.topology.edges() == Edges::Dead;
        let fits = board.stats.bounds.is_some_and(|bounds| SMALLINTS.margin_around(bounds) >= count as i64);
        moves_one_place && fits && board.stats.population > ONE_THREAD_ROWS
    }

    /// Puts a later generation in `cells`, and those before it in the timeline. Returns how much later it is: fewer
    /// than `count` generations if the board dies, since a custom step may yet bring it back.
    pub(super) fn run_batch(&mut self, query: &str, count: u64) -> Result<u64> {
        let is_kept =
            if self.board.is_recording { "generation > 0".to_string() } else { format!("generation = {count}") };
        let is_bitwise = self.board.step().stock() == Some(Stock::Bitwise);
        let Batch { start, input, columns, step, summary, stats, cells } =
            if is_bitwise { bitwise::batch(&is_kept) } else { self.cell_batch(query, count, &is_kept) };
        self.run(&filled!(
            "engine/batch.sql",
            start = start,
            input = input,
            columns = columns,
            count = count,
            step = step,
            summary = summary
        ))?;

        let last_alive: u64 =
            self.row("SELECT coalesce(max(generation), 0) FROM temp.main.ducklife_batch", |row| row.get(0))?;
        let (first, last) = (self.board.generation, count.min(last_alive + 1));
        let insert = |table: &str, rows: &str| {
            filled!("engine/batch_insert.sql", table = table, first = first, last = last, rows = rows)
        };
        self.run(&(insert("stats", stats) + "ORDER BY generation"))?;
        if self.board.is_recording {
            self.run(&insert("history", &cells))?;
        }
        let columns = format!("x::INTEGER AS x, y::INTEGER AS y{}", self.board.each_extra(Column::quoted));
        self.replace_cells(&format!("SELECT {columns} FROM ({cells}) WHERE generation = {last}"))
            .map_err(super::plain)?;
        self.run("DROP TABLE temp.main.ducklife_batch")?;
        Ok(last)
    }
}
