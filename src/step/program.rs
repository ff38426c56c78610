//! A step made ready for one board: many generations in a statement where that is safe and faster, else one in each.

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::analysis::{Analysis, analyse};
use super::batch::{BATCHED_CELLS, Batch, ONE_THREAD_ROWS};
use super::pace::Pace;
use super::source::{Step, Stock};
use super::{bitwise, locality, probe};
use crate::db::query::{guard, views};
use crate::db::sql::{filled, literal, locate_in};
use crate::db::tables::catalog::Catalog;
use crate::db::tables::{Board, CellsTable, INTEGERS, cells, macros, timeline};
use crate::db::{Column, Connection, Transaction, each};
use crate::geometry::Edges;
use crate::lexer::{self, Statement};
use crate::pattern::Capacity;
use crate::rule::Rule;

/// In generations. Each table that a transaction replaces slows the look-up of the next.
const LONGEST_TRANSACTION: u64 = 32;
const MOST_CELLS: u64 = Capacity::TABLE_CELLS;

/// It holds for as long as only the cells and the generation change.
pub struct Program {
    step: Step,
    /// The user's query, with what it needs to run by itself.
    complete: String,
    /// The query with any checks around it: exactly the columns of `cells`, one row for each cell.
    query: String,
    batch: Batch,
    analysis: OnceCell<Analysis>,
    pace: Pace,
}

impl Program {
    /// Runs a custom step's set-up statements, after which the tables must be settled. Says whether it has any.
    pub fn set_up(tx: &Transaction, step: &Step, board: &Board) -> Result<bool> {
        let statements = step.parts()?.0;
        if step.stock().is_some() || statements.is_empty() {
            return Ok(false);
        }
        tx.run(&bitwise::macros(step.text(), board)?)?;
        guard::run(tx, &statements, &[]).map(|_| true)
    }

    pub fn compile(tx: &Transaction, step: &Step, board: &Board) -> Result<Program> {
        let (set_up, written) = step.parts()?;
        tx.run(&bitwise::macros(step.text(), board)?)?;
        let (complete, query, analysis) = match step.stock() {
            None => {
                let complete = with_neighbour_counts(tx, written.text, board)?;
                (complete.clone(), checked(tx, written, &complete, board)?, OnceCell::new())
            }
            Some(stock) => {
                let is_obeyed =
                    matches!(stock, Stock::Life | Stock::Range | Stock::RangeGenerations) || board.has_stock_deltas;
                ensure!(is_obeyed, "it assumes the eight usual neighbours, but `deltas` was edited");
                check_nothing_dropped(Self::dropped_columns(step, board).first())?;
                let macros = set_up.iter().filter(|statement| lexer::mentions(statement.text, &["MACRO"]));
                macros.into_iter().try_for_each(|statement| tx.run(statement.text))?;
                let query = format!("SELECT x, y{} FROM (\n{}\n)", each(&board.extras, Column::cast), written.text);
                let obstacle = board.rule.flashes().then(|| "reads `board`, for the generation".to_string());
                (written.text.to_string(), query, Analysis { obstacle, ..Analysis::default() }.into())
            }
        };
        let batch = match step.stock() {
            Some(Stock::Bitwise) => bitwise::batch(),
            Some(_) => Batch::of_cells(&query, board),
            None => Batch { may_explode: true, ..Batch::of_cells(&query, board) },
        };
        Ok(Program { step: step.clone(), complete, query, pace: Pace::new(batch.speed), batch, analysis })
    }

    /// The columns of `cells` that a stock step does not return.
    pub fn dropped_columns(step: &Step, board: &Board) -> Vec<Column> {
        let is_dropped =
            |column: &&Column| step.stock().is_some_and(|stock| !stock.keeps_states() || !column.is("state"));
        board.extras.iter().filter(is_dropped).cloned().collect()
    }

    pub fn analysis(&self, db: &Connection, board: &Board) -> Result<&Analysis> {
        let Some(analysis) = self.analysis.get() else {
            let analysis = analyse(db, &self.complete, board)?;
            return Ok(self.analysis.get_or_init(|| analysis));
        };
        Ok(analysis)
    }

    /// The rule that the step computes on such a board, or why it has none, in words that follow "it".
    pub fn rule(&self, tx: &Transaction, board: &Board) -> Result<Rule> {
        let states = board.kind_column();
        if let Some(Column { name, .. }) = board.extras.iter().find(|column| Some(*column) != states) {
            bail!("keeps the column `{name}`");
        }
        self.analysis(tx, board)?.obstacle.iter().try_for_each(|obstacle| bail!("{obstacle}"))?;
        locality::check(tx, &self.complete, board.topology, states)?;
        let rule = probe::rule(tx, &counted(&self.complete), board)?;
        tx.run(&macros::for_topology(board.topology)).map(|()| rule)
    }

    /// The statement that one generation runs.
    pub fn query(&self) -> &str {
        &self.query
    }

    /// Runs the step once and keeps nothing, to see whether it fails.
    pub fn try_once(&self, db: &Connection, board: &Board) -> Result<()> {
        self.headroom(board)?;
        let sql = format!("SELECT max(hash(next)) FROM ({}) AS next", self.limited());
        db.raw().execute_batch(&sql).map_err(|error| self.locate(&sql, error))
    }

    fn locate(&self, sql: &str, error: duckdb::Error) -> anyhow::Error {
        locate_in(self.step.parts().map_or("".into(), |parts| parts.1), sql, error)
    }

    /// How many generations should fit in `time`, if at most `most` are wanted.
    pub fn expected(&self, board: &Board, most: u64, time: Duration) -> u64 {
        self.pace.generations_in(time, board.stats.population, most).min(most)
    }

    /// Advances from 1 to `most` generations, for about `time`, and says how many.
    pub fn advance(&mut self, tx: &Transaction, board: &mut Board, most: u64, time: Duration) -> Result<u64> {
        let (started, first, population) = (Instant::now(), board.generation, board.stats.population);
        let most = most.min(self.headroom(board)?);
        let expected = self.expected(board, most, time);
        let Analysis { obstacle, depends_on_order, .. } = self.analysis(tx, board)?;
        let use_threads = || tx.use_threads(population > self.batch.one_thread_cells && !depends_on_order);
        let is_small = (1..=self.batch.most_cells).contains(&population);
        if is_small && expected > 1 && board.cells_table != CellsTable::Constrained && obstacle.is_none() {
            use_threads()?;
            board.generation += self.batch.run(tx, board, expected)?;
            timeline::extend(tx, board)?;
        } else {
            loop {
                let was_empty = board.stats.population == 0;
                use_threads()?;
                self.step_once(tx, board, *depends_on_order)?;
                let done = board.generation - first;
                if was_empty && board.stats.population == 0 && done < most && obstacle.is_none() {
                    break stay_empty(tx, board, (most - done).min(1 << 20))?;
                }
                let could_batch_now = !is_small && board.stats.population <= BATCHED_CELLS;
                if done >= most.min(LONGEST_TRANSACTION) || started.elapsed() >= time || could_batch_now {
                    break;
                }
            }
        }
        self.pace.note(board.generation - first, started.elapsed(), population, board.stats.population);
        Ok(board.generation - first)
    }

    /// How many generations can pass before a number might outgrow its type.
    fn headroom(&self, board: &Board) -> Result<u64> {
        let generations = i64::MAX as u64 - board.generation;
        ensure!(generations > 0, "board.generation, a BIGINT, can count no further");
        // A custom step may move cells any distance, and gets DuckDB's own error.
        let bounds = board.stats.bounds.filter(|_| self.step.stock().is_some() && board.has_stock_deltas);
        let margin =
            bounds.map_or(i64::MAX, |bounds| INTEGERS.margin_around(bounds) - self.batch.margin) / board.rule.range();
        ensure!(margin > 0, "coordinates would overflow INTEGER; `ducklife jump` from file to file has 64 bits");
        Ok(generations.min(margin as u64))
    }

    /// The query, which fails if a custom step returns more rows than a table holds.
    fn limited(&self) -> String {
        match self.step.stock() {
            Some(_) => self.query.clone(),
            None => self.query.replacen(&self.complete, &counted(&self.complete), 1),
        }
    }

    fn step_once(&self, tx: &Transaction, board: &mut Board, depends_on_order: bool) -> Result<()> {
        // Deleted rows sway DuckDB's plans, and so the order of rows. A fresh copy leaves the result to the cells alone.
        let mut input = "";
        if depends_on_order {
            tx.run_again(
                "CREATE OR REPLACE TEMP TABLE ducklife_in_order AS FROM life.main.cells ORDER BY y ASC, x ASC",
            )?;
            input = "WITH cells AS NOT MATERIALIZED (FROM temp.main.ducklife_in_order)";
        }
        let order = if board.stats.population > BATCHED_CELLS { "ORDER BY y, x" } else { "" };
        // Counting rows takes away the threads, so it is done only where that costs little, or is likely to be needed.
        let population = board.stats.population;
        let may_explode = population <= ONE_THREAD_ROWS || self.pace.after_next(population) > MOST_CELLS / 2;
        let query = if may_explode { self.limited() } else { self.query.clone() };
        cells::replace(tx, board, &format!("{input} {query} {order}"), |sql, error| self.locate(sql, error))?;
        board.generation += 1;
        timeline::extend(tx, board)
    }
}

fn counted(query: &str) -> String {
    filled!("engine/tables/limited_step.sql", step = query, most = MOST_CELLS)
}

fn stay_empty(tx: &Transaction, board: &mut Board, count: u64) -> Result<()> {
    let (after, last) = (board.generation + 1, board.generation + count);
    tx.insert("stats", &format!("SELECT range AS generation, 0 AS population FROM range({after}, {last})"))?;
    board.generation = last;
    timeline::extend(tx, board)
}

/// Gives a step that reads `neighbour_counts` its own copy, which unlike the view follows `cells` into a batch.
fn with_neighbour_counts(db: &Connection, query: &str, board: &Board) -> Result<String> {
    if !lexer::code(query).any(|token| token.names("neighbour_counts")) || Catalog::read(db)?.has("neighbour_counts") {
        return Ok(query.to_string());
    }
    Ok(format!("WITH neighbour_counts AS (\n{}) FROM (\n{query}\n)", views::neighbour_counts(board, "")))
}

/// A custom query inside the checks that make its rows a board. It must return the columns of `cells`.
fn checked(db: &Connection, written: Statement, query: &str, board: &Board) -> Result<String> {
    // Prepared bare first, so that a mistake gets DuckDB's message about exactly what the user wrote.
    db.raw().prepare(query).map_err(|error| locate_in(written, query, error))?;
    let returned = db.columns(&format!("FROM (\n{query}\n)")).ok().context("its last statement must be a SELECT")?;
    let find = |name: &str| returned.iter().find(|column| column.is(name));
    for name in ["x", "y"] {
        let names = returned.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join(", ");
        let column = find(name).with_context(|| {
            format!("it must return the columns x and y, but returns {names}; name one with `AS {name}`")
        })?;
        ensure!(column.is_number(), "it must return {name} as a whole number, not as {}", column.sql_type);
    }
    check_nothing_dropped(board.extras.iter().find(|column| find(&column.name).is_none()))?;
    if let Some(Column { name, sql_type }) =
        returned.iter().find(|column| !column.is_coordinate() && board.extra(&column.name).is_none())
    {
        bail!(
            "it returns the column `{name}`, which `cells` lacks; leave it out, or start the file with \
             ALTER TABLE cells ADD COLUMN IF NOT EXISTS {name} {sql_type};"
        );
    }
    let is_whole = |name: &str| find(name).is_some_and(Column::is_integer);
    let unrounded = |column: &Column| {
        let (value, name) = (column.quoted(), literal(&column.name));
        let refusal =
            format!("error(concat('the step returned ', {value}, ' for ', {name}, ', which holds whole numbers'))");
        match column.is_integer() && !is_whole(&column.name) {
            true => format!("if({value}::DOUBLE % 1 <> 0, {refusal}, {value})::{} AS {value}", column.sql_type),
            false => column.cast(),
        }
    };
    let and_is_whole = if is_whole("x") && is_whole("y") { "" } else { "AND x = round(x) AND y = round(y)" };
    let extras = each(&board.extras, unrounded);
    let remedy = match board.topology.edges() {
        Edges::Dead => "on_board(x, y) tests",
        _ => "wrap_x(x, y) and wrap_y(x, y) see to",
    };
    let checked = filled!(
        "engine/tables/checked_step.sql",
        step = query,
        remedy = remedy,
        and_is_whole = and_is_whole,
        extras = extras
    );
    Ok(cells::merged(&checked, &board.extras))
}

fn check_nothing_dropped(dropped: Option<&Column>) -> Result<()> {
    let Some(Column { name, .. }) = dropped else { return Ok(()) };
    bail!(
        "it would lose the column `{name}` of `cells`; choose a step that returns it, \
         or first run ALTER TABLE cells DROP COLUMN {name}"
    )
}
