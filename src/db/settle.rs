//! Making the tables a board again after someone else has written to them, or saying why they are not one.
//!
//! Nothing is written unless it is wrong, so that merely opening a file leaves it as it was.

use anyhow::{Result, bail, ensure};

use super::catalog::{TABLES, merged};
use super::sql::{filled, sql_file};
use super::{Column, Database, Stats};
use crate::pattern::Capacity;

/// In the order of `stats_row`.
const STATS_COLUMNS: [&str; 6] = ["generation", "population", "min_x", "min_y", "max_x", "max_y"];

impl Database {
    pub(super) fn settle(&mut self) -> Result<()> {
        let catalog = self.catalog()?;
        catalog.check_tables()?;
        match (self.board.is_recording, catalog.has_table("history")) {
            (true, false) => bail!("the table `history` must exist while the board is recording"),
            (false, true) => bail!("the name `history` is kept for the table that --record makes"),
            _ => {}
        }
        for table in TABLES[1..].iter().filter(|table| catalog.has_table(table.0)) {
            self.checked_columns(*table)?;
        }
        self.settle_deltas()?;
        let rule = self.board.rule;
        self.adopt_record()?;
        let catalog = if self.board.rule == rule { catalog } else { self.catalog()? };
        self.board.has_plain_cells = catalog.is_plain("cells") && !self.may_have_column_comments;
        let checked = || self.checked_columns(TABLES[0]);
        let columns = checked().or_else(|_| self.narrow_coordinates().and_then(|()| checked()))?;
        self.board.extras = columns.into_iter().filter(|column| !column.is_coordinate()).collect();
        ensure!(
            self.board.extra("generation").is_none(),
            "`cells` cannot have a column `generation`; `history` needs the name"
        );
        self.settle_cells()?;
        self.settle_timeline()
    }

    /// A table that is made afresh from `range` has BIGINT coordinates, which nobody means.
    fn narrow_coordinates(&self) -> Result<()> {
        let columns = self.columns("life.main.cells").map_err(super::plain)?.into_iter();
        let coordinates = columns.filter(|column| column.is_coordinate() && column.is_integer());
        let wanted: Vec<_> = coordinates.map(|column| Column { sql_type: "INTEGER".to_string(), ..column }).collect();
        self.provide_columns("cells", &wanted)
    }

    fn settle_deltas(&mut self) -> Result<()> {
        let sql = "SELECT dx, dy FROM life.main.deltas ORDER BY dy ASC, dx ASC";
        let mut deltas: Vec<(Option<i32>, Option<i32>)> = self.rows(sql, |row| row.try_into())?;
        ensure!(deltas.iter().all(|(dx, dy)| dx.and(*dy).is_some()), "dx and dy in `deltas` must not be NULL");
        if deltas.windows(2).any(|pair| pair[0] == pair[1]) {
            self.refill("deltas", "SELECT DISTINCT * FROM life.main.deltas")?;
            deltas = self.rows(sql, |row| row.try_into())?;
        }
        self.board.has_stock_deltas = deltas == super::cells::EIGHT_DELTAS.map(|(dx, dy)| (Some(dx), Some(dy)));
        Ok(())
    }

    fn settle_cells(&mut self) -> Result<()> {
        let (stats, has_null, places): (_, bool, u64) =
            self.row(sql_file!("engine/survey.sql"), |row| Ok((Stats::read(row, 0)?, row.get(5)?, row.get(6)?)))?;
        ensure!(!has_null, "x and y in `cells` must not be NULL");
        self.check_fits(Stats { population: places, ..stats })?;
        if places < stats.population {
            let query = merged("FROM life.main.cells", &self.board.extras);
            self.replace_cells(&format!("{query} ORDER BY y, x")).map_err(super::plain)?;
        }
        self.board.stats = Stats { population: places, ..stats };
        Ok(())
    }

    /// Fails unless a table may hold such cells.
    pub(super) fn check_fits(&self, stats: Stats) -> Result<()> {
        Capacity::Table.check(stats.population.into())?;
        let topology = self.board.topology;
        let Some(bounds) = stats.bounds else { return Ok(()) };
        let (min, max) = (bounds.min, bounds.max);
        ensure!(
            topology.extent().covers(bounds),
            "cells must be on the {topology}, but these reach from {min} to {max}"
        );
        ensure!(
            super::cells::INTEGERS.covers(bounds),
            "coordinates in a table must fit INTEGER, but these cells reach from {min} to {max}"
        );
        Ok(())
    }

    fn settle_timeline(&mut self) -> Result<()> {
        let generation = self.board.generation;
        let columns = STATS_COLUMNS.join(", ");
        let latest = format!("SELECT {columns} FROM life.main.stats WHERE generation >= {generation} LIMIT 2");
        let rows: Vec<Vec<Option<i64>>> =
            self.rows(&latest, |row| (0..STATS_COLUMNS.len()).map(|column| row.get(column)).collect())?;
        let mut is_true = rows == [self.stats_row()];
        if self.board.is_recording {
            self.provide_columns("history", &self.board.extras)?;
            let sql =
                filled!("engine/history_is_true.sql", columns = self.board.column_list(), generation = generation);
            is_true = is_true && self.row(&sql, |row| row.get(0))?;
        }
        if is_true { Ok(()) } else { self.rewrite_timeline() }
    }

    /// Removes the timeline's rows from this generation on, and records this one as it is now.
    pub(super) fn rewrite_timeline(&mut self) -> Result<()> {
        for table in ["stats"].into_iter().chain(self.board.is_recording.then_some("history")) {
            self.run(&format!("DELETE FROM life.main.{table} WHERE generation >= {}", self.board.generation))?;
        }
        self.extend_timeline()
    }

    /// Writes this generation's number to `board`, and adds it to `stats`, and to `history` if that is kept.
    pub(super) fn extend_timeline(&mut self) -> Result<()> {
        let mut measure = self.connection.prepare_cached(sql_file!("engine/add_stats.sql"))?;
        let generation = [self.board.generation as i64];
        self.board.stats = measure.query_row(generation, |row| Stats::read(row, 0)).map_err(super::plain)?;
        drop(measure);
        self.check_fits(self.board.stats)?;
        // Inserting no rows is not harmless: see `cells`.
        if self.board.is_recording && self.board.stats.population > 0 {
            let generation = self.board.generation;
            self.run(&format!(
                "INSERT INTO life.main.history BY NAME SELECT {generation} AS generation, * FROM life.main.cells"
            ))?;
        }
        Ok(())
    }

    fn stats_row(&self) -> [Option<i64>; STATS_COLUMNS.len()] {
        let Stats { population, bounds } = self.board.stats;
        let corners = bounds.map_or([None; 4], |at| [at.min.x, at.min.y, at.max.x, at.max.y].map(Some));
        [Some(self.board.generation as i64), Some(population as i64), corners[0], corners[1], corners[2], corners[3]]
    }

    /// The populations of the latest generations in `stats`, oldest first.
    pub fn recent_populations(&mut self, count: u64) -> Result<Vec<u64>> {
        let after = self.board.generation as i64 - count as i64;
        let sql = format!("SELECT population FROM life.main.stats WHERE generation > {after} ORDER BY generation ASC");
        self.reading(|db| db.rows(&sql, |row| Ok(row.get::<_, Option<i64>>(0)?.unwrap_or(0).max(0) as u64)))
    }
}
