//! Running the step query: many generations in one statement where that is safe and faster, else one in each.

use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use super::catalog::merged;
use super::cells::INTEGERS;
use super::sql::{filled, locate_in};
use super::{Column, Database, ONE_THREAD_ROWS, Step, StepChoice, Stock, bitwise, distinct};

/// Above this many cells, planning costs nothing beside running, and a table in reading order is worth more than a
/// batch: neighbours are then counted while they are still in the processor's cache.
const BATCHED_POPULATION: u64 = 120_000;
/// Proving a step safe to batch takes as long as about this many small generations.
const WORTH_A_PROOF: u64 = 8;

/// In generations. Each table that a transaction replaces slows the look-up of the next.
const LONGEST_TRANSACTION: u64 = 32;

#[derive(Clone)]
pub(super) struct Plan {
    /// The query as the user wrote it.
    written: String,
    /// The query with any checks around it: exactly the columns of `cells`, one row for each cell.
    query: String,
    stock: Option<Stock>,
    /// `None` until someone needs to know.
    is_batchable: Option<bool>,
}

impl Database {
    /// Runs the step's set-up statements, and checks its query against the tables that they leave.
    pub(super) fn set_up_step(&mut self) -> Result<()> {
        let step = self.board.step();
        step.check_computes(&self.board.rule)?;
        let statements = step.parts().with_context(|| in_step(&step))?.0;
        if step.stock().is_some() || statements.is_empty() {
            // A stock step's statements only define macros, which call those that come with the plan.
            self.plan()?;
            return statements.iter().try_for_each(|statement| self.run(statement));
        }
        let mut set_up = || {
            self.provide_tile_macros(step.text())?;
            self.write_guarded(&statements.iter().map(String::as_str).collect::<Vec<_>>())?;
            self.settle()
        };
        set_up().with_context(|| in_step(&step))?;
        self.plan().map(drop)
    }

    /// Runs the step once and keeps nothing, to see whether it fails.
    pub fn try_step(&mut self) -> Result<()> {
        self.reading(|db| {
            let plan = db.plan()?;
            let sql = format!("SELECT max(hash(next)) FROM ({}) AS next", plan.query);
            let tried = db.connection.execute_batch(&sql).map_err(|error| locate_in(&plan.written, &sql, error));
            tried.with_context(|| in_step(&db.board.step()))
        })
    }

    /// Fails, with the reason, if the board cannot be stepped as it is.
    pub fn check_steppable(&mut self) -> Result<()> {
        self.reading(|db| db.plan().map(drop))
    }

    /// Whether the step is known to give the same result each time it is given the same cells.
    pub fn is_repeatable(&mut self) -> Result<bool> {
        self.reading(|db| {
            let mut plan = db.plan()?;
            let is_batchable = match plan.is_batchable {
                Some(known) => known,
                None => db.proves_batchable(&db.with_neighbour_counts(&plan.written)?)?,
            };
            plan.is_batchable = Some(is_batchable);
            db.plan = Some(plan);
            Ok(is_batchable)
        })
    }

    fn plan(&mut self) -> Result<Plan> {
        if let Some(plan) = &self.plan {
            return Ok(plan.clone());
        }
        let step = self.board.step();
        if let StepChoice::Withheld(_) = self.board.choice {
            bail!(self.withheld_step_message());
        }
        let plan = self.make_plan(&step).with_context(|| in_step(&step))?;
        Ok(self.plan.insert(plan).clone())
    }

    fn make_plan(&self, step: &Step) -> Result<Plan> {
        let written = step.parts()?.1;
        self.provide_tile_macros(step.text())?;
        if let Some(stock) = step.stock() {
            if stock != Stock::Life {
                self.board.stock_rule("it")?;
            }
            let kept = |column: &&Column| stock == Stock::Generations && column.is("state");
            check_nothing_dropped(self.board.extras.iter().find(|column| !kept(column)))?;
            let query = format!("SELECT x, y{} FROM (\n{written}\n)", self.board.each_extra(Column::cast));
            return Ok(Plan { written, query, stock: Some(stock), is_batchable: Some(true) });
        }
        let complete = self.with_neighbour_counts(&written)?;
        let returned = self.returned_columns(&written, &complete)?;
        let is_whole = returned.iter().filter(|column| column.is_coordinate()).all(Column::is_integer);
        let checked = filled!(
            "engine/checked_step.sql",
            step = complete,
            and_is_whole = if is_whole { "" } else { "AND x = round(x) AND y = round(y)" },
            cast_extras = self.board.each_extra(Column::cast),
        );
        let is_set = is_whole && distinct::is_proven(&self.parse_tree(&complete));
        let query = if is_set { checked } else { merged(&checked, &self.board.extras) };
        Ok(Plan { written, query, stock: None, is_batchable: None })
    }

    /// The columns of a custom query, which must be those of `cells`.
    fn returned_columns(&self, written: &str, query: &str) -> Result<Vec<Column>> {
        // Prepared bare first, so that a mistake gets DuckDB's message about exactly what the user wrote.
        self.connection.prepare(query.trim_start()).map_err(|error| locate_in(written, query.trim_start(), error))?;
        let returned =
            self.columns(&format!("FROM (\n{query}\n)")).ok().context("its last statement must be a SELECT")?;
        let find = |name: &str| returned.iter().find(|column| column.is(name));
        for name in ["x", "y"] {
            let names = returned.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join(", ");
            let column =
                find(name).with_context(|| format!("it must return the columns x and y, but returns {names}"))?;
            ensure!(column.is_number(), "it must return {name} as a whole number, not as {}", column.sql_type);
        }
        check_nothing_dropped(self.board.extras.iter().find(|column| find(&column.name).is_none()))?;
        match returned.iter().find(|column| !column.is_coordinate() && self.board.extra(&column.name).is_none()) {
            Some(Column { name, sql_type }) => bail!(
                "it returns the column `{name}`, which `cells` lacks; leave it out, or start the file with \
                 ALTER TABLE cells ADD COLUMN IF NOT EXISTS {name} {sql_type};"
            ),
            None => Ok(returned),
        }
    }

    /// Advances from 1 to `most` generations in one transaction, and says how many.
    ///
    /// A batch cannot be cut short, so `expected` says how many generations should fit before the deadline.
    pub fn advance(&mut self, most: u64, expected: u64, deadline: Instant) -> Result<u64> {
        self.transaction(|db| {
            let (plan, first) = (db.plan()?, db.board.generation);
            let most = most.min(db.headroom(&plan)?);
            let is_known_batchable = |db: &mut Self| match plan.is_batchable {
                None if most < WORTH_A_PROOF => Ok(false),
                _ => db.is_repeatable(),
            };
            let population = db.board.stats.population;
            let is_bitwise = plan.stock == Some(Stock::Bitwise);
            db.use_threads(population > ONE_THREAD_ROWS * if is_bitwise { 8 } else { 1 })?;
            let is_small = population > 0 && (population <= BATCHED_POPULATION || is_bitwise);
            if is_small && most.min(expected) > 1 && is_known_batchable(db)? {
                let done = db.run_batch(&plan.query, most.min(expected))?;
                db.arrive(done)?;
                return Ok(db.board.generation - first);
            }
            loop {
                let was_empty = db.board.stats.population == 0;
                db.step_once(&plan)?;
                let done = db.board.generation - first;
                if was_empty && db.board.stats.population == 0 && done < most && is_known_batchable(db)? {
                    db.stay_empty((most - done).min(1 << 20))?;
                } else if done < most.min(LONGEST_TRANSACTION)
                    && Instant::now() < deadline
                    && (is_small || db.board.stats.population > BATCHED_POPULATION)
                {
                    continue;
                }
                return Ok(db.board.generation - first);
            }
        })
    }

    /// How many generations can pass before a number might outgrow its type.
    fn headroom(&self, plan: &Plan) -> Result<u64> {
        let generations = i64::MAX as u64 - self.board.generation;
        ensure!(generations > 0, "board.generation, a BIGINT, can count no further");
        // A custom step may move cells any distance, and gets DuckDB's own error.
        let bounds = self.board.stats.bounds.filter(|_| plan.stock.is_some() && self.board.has_stock_deltas);
        let reach = if plan.stock == Some(Stock::Bitwise) { bitwise::REACH } else { 0 };
        let margin = bounds.map_or(i64::MAX, |bounds| INTEGERS.margin_around(bounds) - reach);
        ensure!(margin > 0, "coordinates would overflow INTEGER; `ducklife jump` from file to file has 64 bits");
        Ok(generations.min(margin as u64))
    }

    fn step_once(&mut self, plan: &Plan) -> Result<()> {
        let order = if self.board.stats.population > BATCHED_POPULATION { "ORDER BY y, x" } else { "" };
        let sql = format!("{} {order}", plan.query);
        self.replace_cells(&sql).map_err(|error| locate_in(&plan.written, &sql, error))?;
        self.arrive(1)
    }

    fn stay_empty(&mut self, count: u64) -> Result<()> {
        let (after, last) = (self.board.generation + 1, self.board.generation + count);
        self.run(&format!(
            "INSERT INTO life.main.stats (generation, population) SELECT range, 0 FROM range({after}, {last})"
        ))?;
        self.arrive(count)
    }

    /// Records that `cells` now holds a later generation.
    fn arrive(&mut self, generations: u64) -> Result<()> {
        self.board.generation += generations;
        if self.board.is_recording {
            self.recorded_in_memory += generations * self.board.stats.population;
        }
        self.extend_timeline()
    }
}

fn in_step(step: &Step) -> String {
    format!("the step '{}' cannot run", step.name())
}

fn check_nothing_dropped(dropped: Option<&Column>) -> Result<()> {
    let Some(Column { name, .. }) = dropped else { return Ok(()) };
    bail!(
        "it would lose the column `{name}` of `cells`; choose a step that returns it, \
         or first run ALTER TABLE cells DROP COLUMN {name}"
    )
}
