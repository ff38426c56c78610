//! Proving from DuckDB's parse tree that a custom step returns no place twice, so that its rows need no merging.
//!
//! Merging costs a tenth of a generation, and most steps have just grouped by `x, y` themselves. The proof follows
//! those two columns from that GROUP BY, or from `cells`, to the result. Whatever might repeat a row fails it.

use std::collections::HashMap;

use serde_json::Value;

use super::parse_tree::{bare_name, items, lowercase};

/// Any other function might be `unnest`, or a macro that calls it.
const ONE_VALUE_FUNCTIONS: [&str; 14] =
    ["+", "-", "*", "/", "//", "%", "if", "count", "count_star", "sum", "min", "max", "bool_and", "bool_or"];

/// What is known of a table.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rows {
    Cells,
    OneForEachPlace,
    One,
    Unknown,
}

/// By the names of tables and CTEs.
type Scope = HashMap<String, Rows>;

/// Holds only if the query's x and y are of integer types: others can equal two different integers in a join.
pub fn is_proven(query: &Value) -> bool {
    let tables = [("cells", Rows::Cells), ("board", Rows::One)];
    is_distinct_query(query, &tables.map(|(name, rows)| (name.to_string(), rows)).into())
}

fn is_distinct_query(query: &Value, outer: &Scope) -> bool {
    let ctes = items(&query["cte_map"]["map"]);
    // Until its definition, it is not certain what a CTE's name means.
    let mut scope = outer.clone();
    scope.extend(ctes.iter().map(|cte| (lowercase(&cte["key"]), Rows::Unknown)));
    for cte in ctes {
        if cte["value"]["aliases"].is_null() && is_distinct_query(&cte["value"]["query"]["node"], &scope) {
            scope.insert(lowercase(&cte["key"]), Rows::OneForEachPlace);
        }
    }
    let (columns, groups) = (items(&query["select_list"]), items(&query["group_expressions"]));
    // ORDER BY and QUALIFY can unnest too.
    let repeats_no_row = query["type"] == "SELECT_NODE"
        && query["modifiers"].is_null()
        && query["qualify"].is_null()
        && items(&query["group_sets"]).len() == usize::from(!groups.is_empty())
        && is_one_value(&query["select_list"]);
    let keeps_places = match columns {
        [only] => is_bare_star(only),
        _ => columns.get(..2).is_some_and(|first| are_x_and_y(first.iter().map(bare_column))),
    };
    let is_grouped_by_place = are_x_and_y(groups.iter().map(bare_column));
    repeats_no_row && keeps_places && (is_grouped_by_place || is_distinct_table(&query["from_table"], &scope))
}

fn is_distinct_table(table: &Value, scope: &Scope) -> bool {
    match table["type"].as_str() {
        Some("SUBQUERY") => {
            table["column_name_alias"].is_null() && is_distinct_query(&table["subquery"]["node"], scope)
        }
        Some("JOIN") => has_one_match(table, scope) && is_distinct_table(&table["left"], scope),
        _ => matches!(named_rows(table, scope), Rows::Cells | Rows::OneForEachPlace),
    }
}

/// Whether a join gives each row on its left at most once, and no other rows.
fn has_one_match(join: &Value, scope: &Scope) -> bool {
    let is_on_place = are_x_and_y(items(&join["using_columns"]).iter().map(lowercase));
    let is_plain =
        join["column_name_alias"].is_null() && (join["ref_type"] == "REGULAR" || join["ref_type"] == "CROSS");
    is_plain
        && match (join["join_type"].as_str(), named_rows(&join["right"], scope)) {
            (Some("SEMI" | "ANTI"), _) | (Some("INNER" | "LEFT"), Rows::One) => true,
            (Some("INNER" | "LEFT"), Rows::Cells) => is_on_place,
            _ => false,
        }
}

fn named_rows(table: &Value, scope: &Scope) -> Rows {
    let is_bare = table["type"] == "BASE_TABLE"
        && ["catalog_name", "schema_name", "column_name_alias"].iter().all(|field| table[field].is_null());
    scope.get(&lowercase(&table["table_name"])).copied().filter(|_| is_bare).unwrap_or(Rows::Unknown)
}

fn is_one_value(node: &Value) -> bool {
    let Some(fields) = node.as_object() else { return items(node).iter().all(is_one_value) };
    let is_known = || bare_name(node).is_some_and(|name| ONE_VALUE_FUNCTIONS.contains(&name.as_str()));
    (node["function_name"].is_null() || is_known()) && fields.values().all(is_one_value)
}

/// `*` with no EXCLUDE, REPLACE or the like.
fn is_bare_star(column: &Value) -> bool {
    let adds_nothing = |(field, value): (&String, &Value)| {
        ["class", "type", "columns", "query_location"].contains(&field.as_str()) || *value == Value::Array(Vec::new())
    };
    column["class"] == "STAR" && column.as_object().is_some_and(|fields| fields.iter().all(adds_nothing))
}

/// The name of a column that is neither qualified nor renamed; otherwise empty.
fn bare_column(expression: &Value) -> String {
    match items(&expression["column_names"]) {
        [name] if expression["alias"].is_null() => lowercase(name),
        _ => String::new(),
    }
}

fn are_x_and_y(names: impl Iterator<Item = String>) -> bool {
    let names: Vec<_> = names.collect();
    names == ["x", "y"] || names == ["y", "x"]
}

#[cfg(test)]
mod tests {
    use crate::cancel::Cancel;
    use crate::db::{Database, Step};

    #[test]
    fn steps_of_the_usual_shapes_are_proven() {
        let database = Database::in_memory(&Cancel::default()).unwrap();
        for name in ["life", "highlife", "age", "immigration", "walls", "noisy", "radius-2"] {
            let query = Step::built_in(name).unwrap().parts().unwrap().1;
            assert!(super::is_proven(&database.parse_tree(&format!("FROM ({query})"))), "{name}");
        }
    }
}
