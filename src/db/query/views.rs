//! The views of `sql/views.sql` and `sql/life_views.sql`.

use anyhow::Result;

use crate::db::sql::{filled, literal};
use crate::db::tables::Board;
use crate::pattern::BoardRule;
use crate::rule::Rule;

/// `schema` goes before the names of the tables.
pub fn neighbour_counts(board: &Board, schema: &str) -> String {
    let has_fading_cells =
        board.rule.states() > 2 && !matches!(board.rule, Rule::Table(_)) && board.state_column().is_some();
    filled!("neighbour_counts.sql", schema = schema, is_alive = if has_fading_cells { "state = 1" } else { "true" })
}

/// The views that need nothing but the tables. `selected` is the condition for `selection`.
pub fn in_sql(board: &Board, history: &str, selected: &str) -> String {
    filled!(
        "views.sql",
        selected = selected,
        history = history,
        neighbour_counts = neighbour_counts(board, "life.main.")
    )
}

/// The statements that make all the views. `rule` is the one that `objects` follows, or why there is none.
pub fn definitions(board: &Board, rule: Result<Rule>, selected: &str) -> String {
    let history = if board.is_recording { "life.main.history" } else { "memory.main.history" };
    let rule_text = rule.as_ref().map_or(BoardRule::CUSTOM.to_string(), Rule::to_string) + &board.topology.suffix();
    let on_functions = filled!(
        "life_views.sql",
        cell = match (
            &rule,
            board.kind_column().filter(|_| rule.as_ref().is_ok_and(Rule::has_states)).or(board.state_column())
        ) {
            (Ok(rule), _) if rule.flashes() =>
                "struct_pack(x, y, state := (SELECT 1 + generation % 2 FROM life.main.board))".to_string(),
            (_, Some(column)) => format!("struct_pack(x, y, state := {})", column.quoted()),
            (_, None) => "struct_pack(x, y)".to_string(),
        },
        rule = literal(&rule_text),
        if_ruled =
            rule.map_or_else(|refusal| format!("error({})", literal(&refusal.to_string())), |_| "board".to_string())
    );
    filled!("engine/views/no_history.sql", views = in_sql(board, history, selected) + &on_functions)
}
