//! What a custom step reads, and so whether it may run in a batch.
//!
//! In a batch the step is planned once, `cells` is a CTE that hides the table, and `board`, `stats` and `history`
//! stand still. So DuckDB is asked for the step's plan under just such a CTE. There every name is bound and every
//! macro expanded, and whatever is not known to be harmless counts against the step.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use serde_json::Value;

use super::plan;
use crate::db::sql::filled;
use crate::db::tables::{Board, macros};
use crate::db::{Connection, each};
use crate::lexer::{self, Kind, Token};

#[rustfmt::skip]
const OPERATORS: [&str; 23] = [
    "AGGREGATE_AND_GROUP_BY", "ANY_JOIN", "COMPARISON_JOIN", "CROSS_PRODUCT", "CTE_REF", "DELIM_GET", "DELIM_JOIN",
    "DISTINCT", "DUMMY_SCAN", "EMPTY_RESULT", "EXCEPT", "EXPRESSION_GET", "FILTER", "GET", "INTERSECT", "LIMIT",
    "MATERIALIZED_CTE", "ORDER_BY", "PROJECTION", "UNION", "UNNEST", "WINDOW", "CHUNK_GET",
];
/// Aggregates whose answer does not hang on the order of their rows. A scalar subquery has `first`, of its one row.
#[rustfmt::skip]
const ORDERLESS: [&str; 13] = [
    "count", "count_star", "count_if", "countif", "min", "max", "median", "bool_and", "bool_or", "bit_and", "bit_or",
    "bit_xor", "first",
];
/// The same, but not of floating-point numbers, which are rounded at each addition.
const SUMS: [&str; 2] = ["sum", "avg"];
/// DuckDB works these out while planning, so a plan cannot show them. It lists the two last as consistent.
const CLOCKS: [&str; 5] = ["current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"];
const CALLS: [&str; 4] = ["query", "query_table", "current_localtime", "current_localtimestamp"];

#[derive(Default)]
pub struct Analysis {
    /// Why the step cannot be batched. Without one, it also gives the same cells each time it is given the same.
    pub obstacle: Option<String>,
    /// Whether its result may hang on the order of the rows, as a sum of floating-point numbers does.
    pub depends_on_order: bool,
    /// Whether it uses a table, view or macro of the user's.
    pub uses_users_objects: bool,
}

pub fn analyse(db: &Connection, query: &str, board: &Board) -> Result<Analysis> {
    let (mut analysis, mut definitions) = (Analysis::default(), read_definitions(db, false)?);
    let tokens: Vec<_> = lexer::code(query).collect();
    let is_unusual =
        |call: &[Token]| call[1].is("(") && call[0].kind != Kind::Symbol && !is_usual_before_bracket(&call[0]);
    if tokens.windows(2).any(is_unusual) || definitions.keys().any(|view| tokens.iter().any(|token| token.names(view)))
    {
        definitions = read_definitions(db, true)?;
    }
    let extras = each(&board.extras, |column| format!("NULL::{} AS {}", column.sql_type, column.quoted()));
    let hidden = format!("WITH cells AS (SELECT 0 AS x, 0 AS y{extras}) FROM (\n{query}\n)");
    let plan = plan::of(db, &hidden)?;
    analysis.read_words(query, &definitions, &mut HashSet::new());
    plan.iter().for_each(|plan| analysis.read_plan(plan, &definitions));
    if plan.is_none() {
        (analysis.obstacle, analysis.depends_on_order) = (Some("has a plan that cannot be read".to_string()), false);
    }
    // A batch puts x and y first, and a step may take columns by their position.
    if !matches!(&db.columns("life.main.cells")?[..], [x, y, ..] if x.is("x") && y.is("y")) {
        analysis.object("reads a `cells` whose first columns are not x and y");
    }
    Ok(analysis)
}

/// For each name: its SQL, or none for a function whose answer can change; and whether it is the user's.
type Definitions = HashMap<String, Vec<(Option<String>, bool)>>;

fn read_definitions(db: &Connection, wants_functions: bool) -> Result<Definitions> {
    let (sql, mut definitions) =
        (filled!("engine/catalog/definitions.sql", wants_functions = wants_functions), Definitions::new());
    for (name, text, is_users) in db.rows(&sql, |row| row.try_into())? {
        definitions.entry(name).or_default().push((text, is_users));
    }
    // Raising an error changes no answer.
    definitions.remove("error");
    Ok(definitions)
}

/// Whether it is a reserved word, or a function that is harmless and that no macro of the user's may replace.
fn is_usual_before_bracket(word: &Token) -> bool {
    const WORDS: [&str; 14] =
        ["AND", "AS", "FROM", "HAVING", "IN", "JOIN", "NOT", "ON", "OR", "SELECT", "UNION", "USING", "WHEN", "WHERE"];
    word.is_one_of(&WORDS)
        || word.is_one_of(&["EXISTS", "abs", "coalesce", "count", "if", "sum", "wrap_x", "wrap_y", "on_board"])
}

impl Analysis {
    fn object(&mut self, obstacle: impl ToString) {
        self.obstacle.get_or_insert_with(|| obstacle.to_string());
    }

    fn object_to_order(&mut self, obstacle: impl ToString) {
        self.depends_on_order = true;
        self.object(obstacle);
    }

    /// Follows the text through the macros and views that it names. In a plan, a LIMIT or `first` may be DuckDB's own.
    fn read_words(&mut self, sql: &str, definitions: &Definitions, seen: &mut HashSet<String>) {
        let mut tokens = lexer::code(sql).peekable();
        while let Some(token) = tokens.next() {
            let name = token.text.trim_matches(['"', '\'']).to_lowercase();
            let is_call = tokens.peek().is_some_and(|next| next.is("("));
            if token.is_one_of(&["LIMIT", "OFFSET", "FETCH"]) || (is_call && name == "first") {
                self.object_to_order(format!("uses `{}`", token.text));
            } else if token.is_one_of(&CLOCKS) || (is_call && CALLS.contains(&name.as_str())) {
                self.object(format!("uses `{}`", token.text));
            }
            for (text, is_users) in definitions.get(&name).into_iter().flatten() {
                match text {
                    None if is_call => self.object(format!("calls `{name}()`")),
                    Some(text) if (is_call || *is_users) && seen.insert(text.clone()) => {
                        self.uses_users_objects |= *is_users && !macros::is_ours(&name);
                        self.read_words(text, definitions, seen);
                    }
                    _ => {}
                }
            }
        }
    }

    fn read_plan(&mut self, node: &Value, definitions: &Definitions) {
        let name = plan::name_of(node);
        let operator = node["type"].as_str().and_then(|kind| kind.strip_prefix("LOGICAL_"));
        match (operator, node["expression_class"].as_str()) {
            (Some("GET"), _) => self.read_source(name, &node["function_data"]),
            (Some(_), _) if node["distinct_type"] == "DISTINCT_ON" => self.object_to_order("uses DISTINCT ON"),
            (Some(operator), _) if !OPERATORS.contains(&operator) => {
                self.object(format!("uses {operator}").replace('_', " "))
            }
            (_, Some("BOUND_FUNCTION")) if definitions.get(name).is_some_and(|known| known[0].0.is_none()) => {
                self.object(format!("calls `{name}()`"))
            }
            (_, Some("BOUND_AGGREGATE" | "BOUND_WINDOW")) => self.read_aggregate(name, node),
            _ => {}
        }
        let children = node.as_object().into_iter().flat_map(|fields| fields.values());
        children.chain(node.as_array().into_iter().flatten()).for_each(|child| self.read_plan(child, definitions));
    }

    fn read_source(&mut self, function: &str, table: &Value) {
        let name = table["table"].as_str().unwrap_or_default().to_ascii_lowercase();
        let is_in_life = table["catalog"] == "life" && table["schema"] == "main";
        match (function, name.as_str()) {
            ("range" | "generate_series" | "unnest", _) => {}
            ("seq_scan", "deltas") if is_in_life => {}
            ("seq_scan", "cells") if is_in_life => self.object("reads `cells` through a view or by its full name"),
            ("seq_scan", "board" | "stats" | "history") if is_in_life => self.object(format!("reads `{name}`")),
            ("seq_scan", _) => self.uses_users_objects = true,
            _ => self.object(format!("reads `{function}()`")),
        }
    }

    fn read_aggregate(&mut self, name: &str, call: &Value) {
        let is_by_rows =
            ["start", "end"].iter().any(|edge| call[edge].as_str().is_some_and(|edge| edge.ends_with("ROWS")));
        match call["type"].as_str() {
            Some("WINDOW_RANK" | "WINDOW_RANK_DENSE") => {}
            _ if SUMS.contains(&name) && call["arguments"][0]["id"] == "DOUBLE" => {
                self.object_to_order("adds up floating-point numbers, whose sum depends on their order")
            }
            _ if !is_by_rows && (ORDERLESS.contains(&name) || SUMS.contains(&name)) => {}
            _ => self.object_to_order("has an aggregate or a window that depends on the order of rows"),
        }
    }
}
