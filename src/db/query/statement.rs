//! Running one of a user's statements, and passing its result on.

use std::ops::ControlFlow;

use anyhow::{Result, ensure};

use super::guard::{self, Answer};
use super::sink::{Notation, Sink, send, send_plan, texts};
use crate::db::sql::locate_in;
use crate::db::tables::cells;
use crate::db::{Connection, Transaction};
use crate::picture::{Plot, colour_column};
use crate::{functions, lexer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// A query, whose result went to the sink.
    Read,
    /// A statement that may have written. Its result, if it has one, went to the sink.
    Wrote { changed_rows: Option<u64> },
}

fn spelt(notation: Notation) -> &'static str {
    match notation {
        Notation::Text => "COLUMNS(*)::VARCHAR",
        Notation::Json => "to_json(COLUMNS(*))::VARCHAR",
    }
}

/// Sends a query's result as it comes. False if the statement is no valid query, and so has not been run.
pub fn read(db: &Connection, statement: &str, sink: &mut dyn Sink) -> Result<bool> {
    // These share out their own work, and would lose a core to the thread that spins while it waits for the rows.
    db.use_threads(!lexer::mentions(statement, &functions::LONG_RUNNING))?;
    // As a subquery nothing can write, so whatever can be one needs no checks afterwards.
    let query = format!("SELECT {} FROM (\n{statement}\n)", spelt(sink.notation()));
    let Some(Ok(mut prepared)) = lexer::is_balanced(statement).then(|| db.raw().prepare(&query)) else {
        return Ok(false);
    };
    let located = |error| locate_in(statement.into(), &query, error);
    let batches = prepared.stream_arrow([]).map_err(located)?;
    sink.begin(&batches.get_schema().fields().iter().map(|field| field.name().clone()).collect::<Vec<_>>())?;
    for batch in batches {
        db.cancel.check()?;
        if send(&batch.map_err(located)?, true, sink)?.is_break() {
            break;
        }
    }
    Ok(true)
}

/// Fails if a statement names what does not exist, or has another mistake that shows without running it.
pub fn check_binds(db: &Connection, statement: &str) -> Result<()> {
    db.raw().prepare(statement).map(drop).map_err(|error| locate_in(statement.into(), statement, error))
}

/// The result of a statement that may have written, which is held back until that has been committed.
#[derive(Default)]
pub struct Written {
    answer: Answer,
    is_returning: bool,
    is_spelt: bool,
}

/// Runs any statement. The tables may then be no board until they are settled.
pub fn write(tx: &Transaction, statement: &str, notation: Notation, reserved_macros: &[String]) -> Result<Written> {
    let is_returning =
        lexer::code(statement).next().is_some_and(|verb| verb.is_one_of(&["INSERT", "UPDATE", "DELETE", "MERGE"]))
            && lexer::mentions(statement, &["RETURNING"]);
    let as_cte = format!("WITH changed AS (\n{statement}\n) SELECT {} FROM changed", spelt(notation));
    let is_spelt = is_returning && lexer::is_balanced(statement) && tx.raw().prepare(&as_cte).is_ok();
    let answer = guard::run(tx, &[if is_spelt { as_cte.as_str() } else { statement }.into()], reserved_macros)?;
    Ok(Written { answer, is_returning, is_spelt })
}

impl Written {
    pub fn send(self, sink: &mut dyn Sink) -> Result<Outcome> {
        let (columns, batches) = self.answer;
        match &columns[..] {
            [only] if !self.is_returning && (only == "Count" || only == "Success") => {
                let count = batches.first().and_then(|batch| texts(batch.column(0)).ok()?.iter().next()??.parse().ok());
                return Ok(Outcome::Wrote { changed_rows: count });
            }
            [_, value] if value == "explain_value" => send_plan(&batches, sink)?,
            _ => {
                sink.begin(&columns)?;
                let mut sent = batches.iter().map(|batch| send(batch, self.is_spelt, sink));
                sent.find(|flow| !matches!(flow, Ok(ControlFlow::Continue(())))).transpose()?;
            }
        }
        Ok(Outcome::Wrote { changed_rows: None })
    }
}

/// The places that a query's columns x and y name, coloured by a further one.
pub fn plot(db: &Connection, query: &str) -> Result<Plot> {
    db.use_threads(true)?;
    ensure!(lexer::is_balanced(query), "the query's brackets do not match");
    let source = format!("FROM (\n{query}\n)");
    db.raw().prepare(&source).map_err(|error| locate_in(query.into(), &source, error))?;
    let columns = db.columns(&source)?;
    let coordinates = columns.iter().filter(|column| column.is_coordinate() && column.is_number());
    ensure!(coordinates.count() == 2, "the query must return numbers called x and y");
    cells::plot(
        db,
        &source,
        colour_column(columns.iter().map(|column| column.name.as_str())).map(|index| &columns[index]),
    )
}
