//! A step with all that it rests on, as a script for plain DuckDB.

use anyhow::Result;

use super::bitwise;
use super::source::Step;
use crate::db::query::views;
use crate::db::sql::{filled, sql_file};
use crate::db::tables::{Board, deltas, macros};

const GLIDER: &str = "-- A glider.\nINSERT INTO cells VALUES (1, 0), (2, 1), (0, 2), (1, 2), (2, 2);\n";

pub fn standalone(step: &Step) -> Result<String> {
    let (board, query) = (Board { rule: step.usual_rule(), ..Board::default() }, step.parts()?.1);
    // The script goes into whichever database is open, lasts there, and replaces nothing.
    let plain = |sql: &str| {
        sql.replace("life.main.", "").replace("memory.main.", "").replace("OR REPLACE ", "").replace("TEMP ", "")
    };
    let macros =
        [macros::for_topology(board.topology), macros::for_rule(&board.rule), bitwise::macros(step.text(), &board)?];
    let schema = sql_file!("schema.sql").replace("'B3/S23'", &format!("'{}'", board.rule));
    let deltas = if board.rule.range() > 1 {
        format!("DELETE FROM deltas;\nINSERT INTO deltas {};\n", deltas::query(&board.rule))
    } else {
        String::new()
    };
    Ok(filled!(
        "engine/standalone.sql",
        name = step.name(),
        schema = plain(schema.split("DROP TABLE").next().unwrap_or_default()) + &deltas,
        macros = plain(&macros.join("\n")),
        views = plain(&views::in_sql(&board, "history", "false")),
        start = if step.brings_cells() { "" } else { GLIDER },
        set_up = query.before.replace("TEMP MACRO", "MACRO"),
        query = query.text,
    ))
}
