//! DuckDB's plan of a query, in which every name is bound and every macro expanded.

use anyhow::Result;
use serde_json::Value as Json;

use crate::db::Connection;
use crate::db::sql::literal;

/// The topmost operator, before any optimising, unless DuckDB cannot give it.
pub fn of(db: &Connection, query: &str) -> Result<Option<Json>> {
    let sql = format!("SELECT json_serialize_plan({}, optimize := false, skip_null := true)::VARCHAR", literal(query));
    let mut answer: Json = serde_json::from_str(&db.row(&sql, |row| row.get::<_, String>(0))?).unwrap_or_default();
    Ok(answer.pointer_mut("/plans/0").map(Json::take))
}

/// A list's items. An empty list may have been left out.
pub fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The function that an expression or a scan calls.
pub fn name_of(node: &Json) -> &str {
    items(&node["qname"]["path"]).last().and_then(Json::as_str).unwrap_or_default()
}
