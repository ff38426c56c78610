//! A column's name and type.

use super::sql::identifier;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub sql_type: String,
}

impl Column {
    pub fn new(name: &str, sql_type: &str) -> Column {
        Column { name: name.to_string(), sql_type: sql_type.to_string() }
    }

    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub fn is_coordinate(&self) -> bool {
        self.is("x") || self.is("y")
    }

    pub fn is_integer(&self) -> bool {
        let signed = self.sql_type.strip_prefix('U').unwrap_or(&self.sql_type);
        ["TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT"].contains(&signed)
    }

    pub fn is_number(&self) -> bool {
        self.is_integer()
            || self.sql_type == "FLOAT"
            || self.sql_type == "DOUBLE"
            || self.sql_type.starts_with("DECIMAL")
    }

    pub fn quoted(&self) -> String {
        identifier(&self.name)
    }

    pub fn definition(&self) -> String {
        format!("{} {}", self.quoted(), self.sql_type)
    }

    /// Selects the column of this name as this type.
    pub fn cast(&self) -> String {
        format!("{0}::{1} AS {0}", self.quoted(), self.sql_type)
    }
}

/// A piece of SQL for each column, each after a comma.
pub fn each(columns: &[Column], piece: impl Fn(&Column) -> String) -> String {
    columns.iter().map(|column| format!(", {}", piece(column))).collect()
}
