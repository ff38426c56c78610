//! Proving from DuckDB's parse tree that a custom step may run in a batch.
//!
//! In a batch the step is planned once, `cells` is a CTE that hides the table, and `board`, `stats` and `history`
//! stand still. That is the same as one statement for each generation only if the step reads nothing but `cells`
//! and tables that stepping leaves alone, by bare names, and calls only functions that always give the same answer.
//! Whatever is not known to be harmless fails the proof.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::Value;

use super::Database;
use super::catalog::Catalog;
use super::parse_tree::{bare_name, items, lowercase};
use super::sql::sql_file;

const CHANGING_TABLES: [&str; 3] = ["board", "stats", "history"];
const STEADY_TABLE_FUNCTIONS: [&str; 3] = ["range", "generate_series", "unnest"];
/// Aggregates and window functions whose answer does not hang on the order in which rows arrive.
const ORDERLESS: [&str; 17] = [
    "count",
    "count_star",
    "count_if",
    "countif",
    "sum",
    "min",
    "max",
    "avg",
    "bool_and",
    "bool_or",
    "bit_and",
    "bit_or",
    "bit_xor",
    "median",
    "product",
    "rank",
    "dense_rank",
];
const EXPRESSIONS: [&str; 13] = [
    "BETWEEN",
    "CASE",
    "CAST",
    "COLUMN_REF",
    "COMPARISON",
    "CONJUNCTION",
    "CONSTANT",
    "FUNCTION",
    "OPERATOR",
    "STAR",
    "SUBQUERY",
    "TYPE",
    "WINDOW",
];
/// Values that are written like columns.
const PSEUDO_COLUMNS: [&str; 6] =
    ["rowid", "current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"];

struct Function {
    is_steady: bool,
    is_aggregate: bool,
    /// A macro's text, one expression for each overload.
    definitions: Option<String>,
}

struct Proof<'a> {
    database: &'a Database,
    catalog: Catalog,
    functions: HashMap<String, Function>,
}

impl Database {
    pub(super) fn proves_batchable(&self, query: &str) -> Result<bool> {
        // A batch puts x and y first, and a step may take columns by their position.
        let columns = self.columns("life.main.cells").map_err(super::plain)?;
        if !matches!(&columns[..], [x, y, ..] if x.is("x") && y.is("y")) {
            return Ok(false);
        }
        let functions = self.rows(sql_file!("engine/steady_functions.sql"), |row| {
            Ok((row.get(0)?, Function { is_steady: row.get(1)?, is_aggregate: row.get(2)?, definitions: row.get(3)? }))
        })?;
        let proof = Proof { database: self, catalog: self.catalog()?, functions: functions.into_iter().collect() };
        Ok(proof.query(query, 0))
    }
}

/// Where in the tree a node is.
#[derive(Clone, Default)]
struct Scope {
    /// The names of the CTEs that can be seen.
    ctes: Vec<String>,
    /// How many macros deep.
    depth: usize,
}

impl Proof<'_> {
    fn query(&self, sql: &str, depth: usize) -> bool {
        let tree = self.database.parse_tree(sql);
        depth < 8 && !tree.is_null() && self.node(&tree, &Scope { ctes: Vec::new(), depth })
    }

    fn node(&self, node: &Value, scope: &Scope) -> bool {
        let Some(fields) = node.as_object() else {
            return items(node).iter().all(|item| self.node(item, scope));
        };
        // A CTE sees those before it, and the rest of the query sees them all.
        let mut scope = scope.clone();
        for cte in items(&node["cte_map"]["map"]) {
            if !self.node(&cte["value"], &scope) {
                return false;
            }
            scope.ctes.push(lowercase(&cte["key"]));
        }
        let is_harmless_child = |(key, child): (&String, &Value)| match (key.as_str(), child.as_object()) {
            ("cte_map", _) => true,
            // A table function's name is judged with its table, and all else in the call here.
            ("function", Some(call)) if node["type"] == "TABLE_FUNCTION" => {
                call.values().all(|part| self.node(part, &scope))
            }
            _ => self.node(child, &scope),
        };
        self.is_harmless(node, &scope) && fields.iter().all(is_harmless_child)
    }

    /// Judges one node, without its children.
    fn is_harmless(&self, node: &Value, scope: &Scope) -> bool {
        let has = |field: &str| !node[field].is_null();
        if ["sample", "at_clause", "schema_name", "catalog_name", "distinct_on_targets"].into_iter().any(has) {
            return false;
        }
        match (node["class"].as_str(), node["type"].as_str()) {
            (Some("FUNCTION" | "WINDOW"), _) => self.is_steady_call(node, scope),
            (Some("COLUMN_REF"), _) => node["column_names"].as_array().is_some_and(|parts| {
                parts.len() <= 2 && parts.iter().all(|part| !PSEUDO_COLUMNS.contains(&lowercase(part).as_str()))
            }),
            (Some(class), _) => EXPRESSIONS.contains(&class),
            (None, Some("BASE_TABLE")) => self.is_steady_table(&lowercase(&node["table_name"]), scope),
            (None, Some("TABLE_FUNCTION")) => {
                bare_name(&node["function"]).is_some_and(|name| STEADY_TABLE_FUNCTIONS.contains(&name.as_str()))
            }
            (None, Some("JOIN")) => ["REGULAR", "CROSS", "NATURAL"].iter().any(|kind| node["ref_type"] == *kind),
            (None, Some("SELECT_NODE" | "SET_OPERATION_NODE" | "SUBQUERY" | "EMPTY" | "EXPRESSION_LIST")) => true,
            (None, Some("DISTINCT_MODIFIER" | "ORDER_MODIFIER" | "ORDER_DEFAULT" | "ASCENDING" | "DESCENDING")) => true,
            (None, kind) => kind.is_none(),
        }
    }

    fn is_steady_table(&self, name: &str, scope: &Scope) -> bool {
        let is_left_alone = || {
            !CHANGING_TABLES.contains(&name)
                && self.catalog.is_only_a_table(name)
                && !self.catalog.has_generated_columns(name)
        };
        // Whether a name in a macro means the batch's CTE or the table is DuckDB's secret.
        let is_bound = name == "rule_table" || scope.ctes.iter().any(|cte| cte == name) || is_left_alone();
        scope.depth == 0 && !name.starts_with("ducklife_") && is_bound
    }

    fn is_steady_call(&self, call: &Value, scope: &Scope) -> bool {
        let Some(name) = bare_name(call) else { return false };
        let is_framed_by_rows = [&call["start"], &call["end"]].iter().any(|edge| lowercase(edge).ends_with("rows"));
        match self.functions.get(&name) {
            _ if name == "unnest" || name == "error" => true,
            None => false,
            Some(function) if function.is_aggregate => {
                ORDERLESS.contains(&name.as_str()) && !is_framed_by_rows && function.definitions.is_none()
            }
            Some(Function { is_steady, definitions, .. }) => {
                *is_steady
                    && definitions.as_ref().is_none_or(|text| self.query(&format!("SELECT {text}"), scope.depth + 1))
            }
        }
    }
}
