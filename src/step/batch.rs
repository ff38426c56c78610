//! Many generations in one recursive statement, which is planned once.

use anyhow::Result;

use crate::db::sql::{filled, plain, sql_file};
use crate::db::tables::{Board, cells};
use crate::db::{Column, Transaction, each};

/// Up to this many rows, a generation is over before more threads could help.
pub const ONE_THREAD_ROWS: u64 = 12_000;
/// Above this many cells, planning costs nothing beside running, and a table in reading order is worth more than a
/// batch: neighbours are then counted while they are still in the processor's cache.
pub const BATCHED_CELLS: u64 = 120_000;

/// How a program runs in a batch. Its rows are cells, or tiles of them.
pub struct Batch {
    /// The first rows, the name by which the step reads rows, and their columns.
    pub start: &'static str,
    pub input: &'static str,
    pub columns: String,
    pub step: String,
    /// What is kept of the run. `{is_kept}` stands for the test of a generation whose cells are wanted.
    pub summary: &'static str,
    /// From that: the rows for `stats`, and the cells of the kept generations, both counted from the batch's start.
    pub stats: &'static str,
    pub cells: String,
    /// How many times as fast as the plain step it is, roughly.
    pub speed: f64,
    /// The populations up to which it runs on one thread, and up to which it is worth using.
    pub one_thread_cells: u64,
    pub most_cells: u64,
    /// How far outside the cells its coordinates may lie.
    pub margin: i64,
    /// Whether its rows could multiply in each generation.
    pub may_explode: bool,
}

impl Batch {
    pub fn of_cells(query: &str, board: &Board) -> Batch {
        let columns = board.column_list();
        Batch {
            start: "FROM life.main.cells",
            input: "cells",
            step: query.to_string(),
            summary: sql_file!("engine/batch/summary.sql"),
            stats: sql_file!("engine/batch/stats.sql"),
            cells: format!(
                "SELECT generation, {columns} FROM temp.main.ducklife_batch WHERE ducklife_population IS NULL"
            ),
            columns,
            speed: 1.0,
            one_thread_cells: ONE_THREAD_ROWS,
            most_cells: BATCHED_CELLS,
            margin: 0,
            may_explode: false,
        }
    }

    /// Puts a later generation in `cells`, and those before it in the timeline. Returns how much later it is: fewer
    /// than `count` generations if the board dies, since a custom step may yet bring it back.
    pub fn run(&self, tx: &Transaction, board: &Board, count: u64) -> Result<u64> {
        let Batch { start, input, columns, step, stats, cells, .. } = self;
        let is_kept = if board.is_recording { "generation > 0".to_string() } else { format!("generation = {count}") };
        let summary = self.summary.replace("{is_kept}", &is_kept);
        tx.run(&filled!(
            "engine/batch/run.sql",
            start = start,
            input = input,
            columns = columns,
            count = count,
            step = step,
            summary = summary,
            next = if self.may_explode {
                filled!("engine/batch/watched.sql", count = count, most = 8 * self.most_cells)
            } else {
                format!("SELECT generation + 1 AS generation FROM ducklife_run WHERE generation < {count} LIMIT 1")
            }
        ))?;

        let last_alive: u64 =
            tx.row("SELECT coalesce(max(generation), 0) FROM temp.main.ducklife_batch", |row| row.get(0))?;
        let (first, last) = (board.generation, count.min(last_alive + 1));
        let before_last = |rows: &str| {
            format!(
                "SELECT * REPLACE (generation + {first}::BIGINT AS generation) FROM ({rows}) WHERE generation < {last}"
            )
        };
        if last > 1 {
            tx.insert_some("stats", &format!("({} ORDER BY generation)", before_last(stats)))?;
        }
        let columns = format!("x::INTEGER AS x, y::INTEGER AS y{}", each(&board.extras, Column::quoted));
        cells::replace(
            tx,
            board,
            &format!("SELECT {columns} FROM ({cells}) WHERE generation = {last}"),
            |_, error| plain(error),
        )?;
        if board.is_recording && last > 1 {
            tx.insert_some("history", &before_last(cells))?;
        }
        tx.run("DROP TABLE temp.main.ducklife_batch").map(|()| last)
    }
}
