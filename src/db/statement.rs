//! Running a user's statement.

use std::ops::ControlFlow;

use anyhow::{Result, bail, ensure};
use duckdb::arrow::array::{Array, AsArray, RecordBatch, StringArray};
use duckdb::arrow::datatypes::DataType;
use duckdb::arrow::util::display::{ArrayFormatter, FormatOptions};

use super::catalog::own_macros;
use super::lexer::{self, Token};
use super::sql::{filled, locate_in};
use super::{Database, SEARCH_PATH};
use crate::geometry::CellSet;

/// How values are to be spelt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    /// As DuckDB casts them to VARCHAR.
    Text,
    Json,
}

/// Takes a result as it arrives.
pub trait Sink {
    fn notation(&self) -> Notation {
        Notation::Text
    }

    fn begin(&mut self, columns: &[String]) -> Result<()>;

    /// `None` is NULL. Breaking drops the rest of the result.
    fn row(&mut self, values: &[Option<&str>]) -> Result<ControlFlow<()>>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// A query, whose result went to the sink.
    Read,
    /// A statement that may have written. Its result, if it has one, went to the sink.
    Wrote { changed_rows: Option<u64> },
}

impl Database {
    /// Runs one statement. If it writes, it does so entirely and leaves a valid board, or does nothing.
    pub fn execute(&mut self, statement: &str, sink: &mut dyn Sink) -> Result<Outcome> {
        self.provide_views()?;
        self.use_threads(true)?;
        let spelt = match sink.notation() {
            Notation::Text => "COLUMNS(*)::VARCHAR",
            Notation::Json => "to_json(COLUMNS(*))::VARCHAR",
        };
        // As a subquery nothing can write, so whatever can be one needs no checks afterwards.
        let as_query = format!("SELECT {spelt} FROM (\n{statement}\n)");
        if lexer::is_balanced(statement) && self.reading(|db| db.stream(statement, &as_query, sink))? {
            return Ok(Outcome::Read);
        }
        let tokens: Vec<_> = lexer::code(statement).collect();
        let is_returning =
            tokens[0].is_one_of(&["INSERT", "UPDATE", "DELETE", "MERGE"]) && mentions(&tokens, "RETURNING");
        let as_cte = format!("WITH changed AS (\n{statement}\n) SELECT {spelt} FROM changed");
        let is_spelt = is_returning && lexer::is_balanced(statement) && self.connection.prepare(&as_cte).is_ok();
        let (columns, batches) = self.transaction(|db| {
            let result = db.write_guarded(&[if is_spelt { &as_cte } else { statement }])?;
            db.settle().map_err(|error| error.context("the statement was undone"))?;
            Ok(result)
        })?;
        match &columns[..] {
            [only] if !is_returning && (only == "Count" || only == "Success") => {
                let count = batches.first().and_then(|batch| texts(batch.column(0)).ok()?.iter().next()??.parse().ok());
                return Ok(Outcome::Wrote { changed_rows: count });
            }
            [_, value] if value == "explain_value" => send_plan(&batches, sink)?,
            _ => {
                sink.begin(&columns)?;
                let mut sent = batches.iter().map(|batch| send(batch, is_spelt, sink));
                sent.find(|flow| !matches!(flow, Ok(ControlFlow::Continue(())))).transpose()?;
            }
        }
        Ok(Outcome::Wrote { changed_rows: None })
    }

    /// Sends the result of `query`, which is built around the user's `statement`. False if it is no valid query.
    fn stream(&mut self, statement: &str, query: &str, sink: &mut dyn Sink) -> Result<bool> {
        let Ok(mut prepared) = self.connection.prepare(query) else { return Ok(false) };
        let located = |error| locate_in(statement, query, error);
        let batches = prepared.stream_arrow([]).map_err(located)?;
        sink.begin(&batches.get_schema().fields().iter().map(|field| field.name().clone()).collect::<Vec<_>>())?;
        for batch in batches {
            self.cancel.check()?;
            if send(&batch.map_err(located)?, true, sink)?.is_break() {
                break;
            }
        }
        Ok(true)
    }

    /// Runs statements inside a transaction, unless they would get out of that or replace what ducklife relies on.
    /// Returns the last one's result.
    pub(super) fn write_guarded(&mut self, statements: &[&str]) -> Result<(Vec<String>, Vec<RecordBatch>)> {
        statements.iter().try_for_each(|statement| check_allowed(&lexer::code(statement).collect::<Vec<_>>()))?;
        let tokens: Vec<_> = statements.iter().flat_map(|statement| lexer::code(statement)).collect();
        let macros_before =
            (mentions(&tokens, "MACRO") || mentions(&tokens, "FUNCTION")).then(|| self.macros()).transpose()?;
        let rule_table_before =
            tokens.iter().any(|token| token.names("rule_table")).then(|| self.catalog()).transpose()?;

        let run = |statement| {
            let mut prepared = self.connection.prepare(statement)?;
            let batches = prepared.stream_arrow([])?;
            let columns = batches.get_schema().fields().iter().map(|field| field.name().clone()).collect();
            Ok((columns, batches.collect::<duckdb::Result<_>>()?))
        };
        let result = statements.iter().try_fold(Default::default(), |_, statement| {
            run(statement.trim_start()).map_err(|error| locate_in(statement, statement.trim_start(), error))
        });

        // A setting is not undone with the transaction.
        let search_path = self.row("SELECT current_setting('search_path')", |row| row.get::<_, String>(0));
        if search_path.is_ok_and(|path| path != SEARCH_PATH) {
            self.run(&format!("SET search_path = '{SEARCH_PATH}'"))?;
            bail!("the search path must stay as it is; name another database's tables in full, such as other.cells");
        }
        let result = result?;
        if let Some(before) = rule_table_before {
            let is_intact = before.rule_table_oid() == self.catalog()?.rule_table_oid();
            ensure!(
                is_intact,
                "`rule_table` follows board.rule; change that instead: UPDATE board SET rule = 'B36/S23'"
            );
        }
        if macros_before.is_some() || (mentions(&tokens, "CREATE") || mentions(&tokens, "ALTER")) && self.file.is_some()
        {
            let macros = self.macros()?;
            self.catalog()?.check_macros(&macros)?;
            let is_intact = macros_before.is_none_or(|before| own_macros(&before) == own_macros(&macros));
            ensure!(is_intact, "ducklife's own macros follow the `board` table; give yours another name");
        }
        self.may_have_column_comments |= mentions(&tokens, "COMMENT") && mentions(&tokens, "COLUMN");
        Ok(result)
    }

    /// The cells that a query's columns x and y name. Rows in which they are no place are left out.
    pub fn query_cells(&mut self, query: &str) -> Result<CellSet> {
        self.provide_views()?;
        self.reading(|db| {
            db.use_threads(true)?;
            ensure!(lexer::is_balanced(query), "the query's brackets do not match");
            let source = format!("FROM (\n{query}\n)");
            let columns = db.columns(&source).map_err(|error| locate_in(query, &source, error))?;
            let coordinates = columns.iter().filter(|column| column.is_coordinate() && column.is_number());
            ensure!(coordinates.count() == 2, "the query must return numbers called x and y");
            Ok(db.read_layers(&filled!("engine/query_cells.sql", source = source))?.into_merged())
        })
    }
}

fn mentions(tokens: &[Token], keyword: &str) -> bool {
    tokens.iter().any(|token| token.is(keyword))
}

fn check_allowed(tokens: &[Token]) -> Result<()> {
    // EXPLAIN ANALYZE runs what follows it, perhaps after options in brackets.
    let mut rest = tokens;
    while rest.first().is_some_and(|token| token.is_one_of(&["EXPLAIN", "ANALYZE", "ANALYSE", "VERBOSE", "("])) {
        let options = if rest[0].is("(") { rest.iter().position(|token| token.is(")")) } else { None };
        rest = &rest[options.unwrap_or(0) + 1..];
    }
    let Some(first) = rest.first() else { return Ok(()) };
    ensure!(
        !first.is_one_of(&["BEGIN", "START", "COMMIT", "END", "ABORT", "ROLLBACK"]),
        "each statement is a transaction of its own here, so {} is not available",
        first.text.to_uppercase()
    );
    let is_about_databases =
        first.is_one_of(&["ATTACH", "DETACH"]) || (first.is("ALTER") && mentions(rest, "DATABASE"));
    let names_ours = rest.iter().any(|token| token.names("life") || token.names("memory"));
    ensure!(!(is_about_databases && names_ours), "the databases `life` and `memory` hold the board, and must stay");
    Ok(())
}

/// Passes rows on. Unless DuckDB has spelt the values already, Arrow does.
fn send(batch: &RecordBatch, is_spelt: bool, sink: &mut dyn Sink) -> Result<ControlFlow<()>> {
    let mut columns = batch.columns().iter().map(|column| texts(column)).collect::<Result<Vec<_>>>()?;
    if sink.notation() == Notation::Json && !is_spelt {
        for (texts, column) in columns.iter_mut().zip(batch.columns()) {
            if !column.data_type().is_numeric() && *column.data_type() != DataType::Boolean {
                *texts = texts.iter().map(|text| text.map(|text| serde_json::Value::from(text).to_string())).collect();
            }
        }
    }
    let mut values = Vec::with_capacity(columns.len());
    for row in 0..batch.num_rows() {
        values.clear();
        values.extend(columns.iter().map(|column| column.is_valid(row).then(|| column.value(row))));
        if sink.row(&values)?.is_break() {
            return Ok(ControlFlow::Break(()));
        }
    }
    Ok(ControlFlow::Continue(()))
}

fn texts(column: &dyn Array) -> Result<StringArray> {
    if let Some(texts) = column.as_string_opt() {
        return Ok(texts.clone());
    }
    let formatter = ArrayFormatter::try_new(column, &FormatOptions::new())?;
    let text = |row| column.is_valid(row).then(|| formatter.value(row).try_to_string()).transpose();
    Ok((0..column.len()).map(text).collect::<Result<_, _>>()?)
}

/// A query plan is one value of many lines, which reads better as a row for each.
fn send_plan(batches: &[RecordBatch], sink: &mut dyn Sink) -> Result<()> {
    let plans = batches.iter().map(|batch| texts(batch.column(1))).collect::<Result<Vec<_>>>()?;
    let lines: StringArray = plans.iter().flatten().flatten().flat_map(str::lines).map(Some).collect();
    sink.begin(&["plan".to_string()])?;
    send(&RecordBatch::try_from_iter([("plan", std::sync::Arc::new(lines) as _)])?, false, sink).map(drop)
}
