//! DuckDB's parse tree of a query, as JSON.
//!
//! Its fields are those of the connection's `storage_compatibility_version`, not those that DuckDB prints by default.
//! Most that are NULL or empty are left out.

use serde_json::Value;

use super::Database;
use super::sql::literal;

impl Database {
    /// The tree of one SELECT, or null for anything else.
    pub(super) fn parse_tree(&self, query: &str) -> Value {
        let sql =
            format!("SELECT json_serialize_sql({}, skip_null := true, skip_empty := true)::VARCHAR", literal(query));
        let json = self.row(&sql, |row| row.get::<_, String>(0)).ok();
        let parsed: Value = json.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default();
        match items(&parsed["statements"]) {
            [statement] => statement["node"].clone(),
            _ => Value::Null,
        }
    }
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// DuckDB tells names apart that differ only in the case of a letter outside ASCII.
pub fn lowercase(text: &Value) -> String {
    text.as_str().unwrap_or_default().to_ascii_lowercase()
}

/// A function's name, unless it is qualified by anything but DuckDB's default schema.
pub fn bare_name(call: &Value) -> Option<String> {
    let is_bare = call["catalog"].is_null() && (call["schema"].is_null() || call["schema"] == "main");
    is_bare.then(|| lowercase(&call["function_name"]))
}
