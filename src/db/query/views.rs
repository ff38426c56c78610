//! The views of `sql/views.sql`.

use anyhow::Result;

use crate::db::sql::{filled, literal};
use crate::db::tables::Board;
use crate::rule::Rule;

/// `schema` goes before the names of the tables.
pub fn neighbour_counts(board: &Board, schema: &str) -> String {
    let has_fading_cells = !board.rule.is_two_state() && board.state_column().is_some();
    filled!("neighbour_counts.sql", schema = schema, is_alive = if has_fading_cells { "state = 1" } else { "true" })
}

/// The statements that make the views. `rule` is the one that `objects` follows, or why there is none, and
/// `selected` is the condition for `selection`.
pub fn definitions(board: &Board, rule: Result<Rule>, selected: &str) -> String {
    let views = filled!(
        "views.sql",
        selected = selected,
        history = if board.is_recording { "life.main.history" } else { "memory.main.history" },
        neighbour_counts = neighbour_counts(board, "life.main."),
        rule = match rule {
            Ok(rule) => literal(&format!("{rule}{}", board.topology.suffix())),
            Err(refusal) => format!("if(len(xs) < 0, '', error({}))", literal(&refusal.to_string())),
        }
    );
    filled!("engine/views/no_history.sql", views = views)
}
