//! What the database holds, and the checks that keep users' objects from standing in for ducklife's.

use anyhow::{Result, bail, ensure};

use super::sql::{filled, identifier, literal, sql_file};
use super::{Database, lexer};

/// ducklife's tables, with the columns that each must have.
pub const TABLES: [(&str, &str); 6] = [
    ("cells", "x INTEGER, y INTEGER"),
    ("deltas", "dx INTEGER, dy INTEGER"),
    (
        "board",
        "format_version INTEGER, generation BIGINT, rule VARCHAR, width INTEGER, height INTEGER, edges VARCHAR, seed UBIGINT",
    ),
    ("stats", "generation BIGINT, population BIGINT, min_x INTEGER, min_y INTEGER, max_x INTEGER, max_y INTEGER"),
    ("custom_step", "name VARCHAR, query VARCHAR, rule VARCHAR"),
    ("history", "generation BIGINT, x INTEGER, y INTEGER"),
];

const MACROS: [&str; 5] = ["wrap_x", "wrap_y", "on_board", "seen_as", "rule_states"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub sql_type: String,
}

impl Column {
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

    pub(super) fn quoted(&self) -> String {
        identifier(&self.name)
    }

    pub(super) fn definition(&self) -> String {
        format!("{} {}", self.quoted(), self.sql_type)
    }

    /// Selects the column of this name as this type.
    pub(super) fn cast(&self) -> String {
        format!("{0}::{1} AS {0}", self.quoted(), self.sql_type)
    }

    /// Selects the column in a query that is grouped by cell.
    fn agreed(&self) -> String {
        filled!("engine/agreed_column.sql", column = self.quoted(), name = literal(&self.name))
    }
}

/// A query's rows, with one for each place. It fails if those of a place differ in one of `extras`.
pub(super) fn merged(query: &str, extras: &[Column]) -> String {
    let agreed: String = extras.iter().map(|column| format!(", {}", column.agreed())).collect();
    format!("SELECT x, y{agreed} FROM (\n{query}\n) GROUP BY x, y")
}

pub(super) struct Entry {
    kind: String,
    /// For an index or a trigger, the name of its table.
    pub name: String,
    is_temporary: bool,
    /// A table's or an index's definition; a trigger's name.
    detail: String,
    oid: i64,
    has_comment: bool,
}

pub(super) struct Catalog(pub Vec<Entry>);

pub(super) struct Macro {
    name: String,
    is_stored: bool,
    hides_built_in: bool,
    temporary_oid: i64,
}

impl Catalog {
    fn named(&self, name: &str) -> impl Iterator<Item = &Entry> {
        self.0.iter().filter(move |entry| entry.name.eq_ignore_ascii_case(name))
    }

    pub fn has(&self, name: &str) -> bool {
        self.named(name).next().is_some()
    }

    /// Whether `name` is a table of the board's database, and not a view.
    pub fn has_table(&self, name: &str) -> bool {
        self.named(name).any(|entry| entry.kind == "table" && !entry.is_temporary)
    }

    /// Whether `name` can only mean a table, stored or temporary.
    pub fn is_only_a_table(&self, name: &str) -> bool {
        self.named(name).any(|entry| entry.kind == "table") && self.named(name).all(|entry| entry.kind != "view")
    }

    /// Whether any column of a table is computed when it is read.
    pub fn has_generated_columns(&self, name: &str) -> bool {
        self.named(name).any(|entry| lexer::code(&entry.detail).any(|token| token.is("GENERATED")))
    }

    /// Whether a table is nothing but columns with types.
    pub fn is_plain(&self, name: &str) -> bool {
        let marks = ["DEFAULT", "CHECK", "KEY", "UNIQUE", "NULL", "COLLATE", "COMPRESSION", "INDEX"];
        self.named(name)
            .all(|entry| !entry.has_comment && !lexer::code(&entry.detail).any(|token| token.is_one_of(&marks)))
    }

    pub fn rule_table_oid(&self) -> Option<i64> {
        self.named("rule_table").find(|entry| entry.is_temporary).map(|entry| entry.oid)
    }

    /// Fails if using ducklife's tables by name would reach something else, or set off a user's SQL.
    pub fn check_tables(&self) -> Result<()> {
        for (name, _) in TABLES {
            for entry in self.named(name) {
                match entry.kind.as_str() {
                    _ if entry.is_temporary => {
                        bail!("a temporary {} called `{name}` would hide the board's own", entry.kind)
                    }
                    "view" => bail!("`{name}` must be a table, not a view"),
                    "trigger" => bail!("`{name}` must have no trigger, but has `{}`", entry.detail),
                    _ => {}
                }
            }
            ensure!(!self.has_generated_columns(name), "`{name}` must have no generated column");
            ensure!(self.has_table(name) || name == "history", "the table `{name}` must exist");
        }
        Ok(())
    }

    /// Fails if a macro would be called by ducklife's own statements.
    pub fn check_macros(&self, macros: &[Macro]) -> Result<()> {
        for Macro { name, is_stored, hides_built_in, .. } in macros {
            ensure!(!hides_built_in, "the macro `{name}` would replace a function of DuckDB's; it needs another name");
            for (table, _) in TABLES.iter().filter(|_| *is_stored) {
                let calls = |entry: &Entry| {
                    let tokens: Vec<_> = lexer::code(&entry.detail).collect();
                    tokens.windows(2).skip(3).any(|pair| pair[0].names(name) && pair[1].is("("))
                };
                ensure!(!self.named(table).any(calls), "the definition of `{table}` must not call the macro `{name}`");
            }
        }
        Ok(())
    }
}

/// The identity of each macro that ducklife has defined.
pub(super) fn own_macros(macros: &[Macro]) -> Vec<(&str, i64, bool)> {
    let own =
        macros.iter().filter(|found| MACROS.contains(&found.name.as_str()) || found.name.starts_with("ducklife_"));
    let mut own: Vec<_> = own.map(|found| (found.name.as_str(), found.temporary_oid, found.is_stored)).collect();
    own.sort_unstable();
    own
}

impl Database {
    pub(super) fn catalog(&self) -> Result<Catalog> {
        let entries = self.rows(sql_file!("engine/catalog.sql"), |row| {
            let (kind, name, is_temporary, detail, oid, has_comment) = row.try_into()?;
            Ok(Entry { kind, name, is_temporary, detail: Option::unwrap_or_default(detail), oid, has_comment })
        });
        Ok(Catalog(entries?))
    }

    /// Slow, since DuckDB lists its thousands of functions to answer.
    pub(super) fn macros(&self) -> Result<Vec<Macro>> {
        self.rows(sql_file!("engine/macros.sql"), |row| {
            Ok(Macro {
                name: row.get(0)?,
                is_stored: row.get(2)?,
                hides_built_in: row.get(3)?,
                temporary_oid: row.get(4)?,
            })
        })
    }

    /// The columns of a table or a query. Errors keep their excerpt of the query.
    pub(super) fn columns(&self, source: &str) -> duckdb::Result<Vec<Column>> {
        let mut described = self.connection.prepare(&format!("DESCRIBE {source}"))?;
        described.query_map([], |row| Ok(Column { name: row.get(0)?, sql_type: row.get(1)? }))?.collect()
    }

    /// The columns of one of ducklife's tables, which must include the required ones.
    pub(super) fn checked_columns(&self, (table, required): (&str, &str)) -> Result<Vec<Column>> {
        let columns = self.columns(&format!("life.main.{table}")).map_err(super::plain)?;
        for (name, sql_type) in required.split(", ").filter_map(|column| column.split_once(' ')) {
            let is_there = columns.iter().any(|column| column.is(name) && column.sql_type == sql_type);
            ensure!(is_there, "the table `{table}` must have the column `{name} {sql_type}`");
        }
        Ok(columns)
    }

    /// Adds to a table those of `wanted` that it lacks, and gives the rest the wanted types.
    pub(super) fn provide_columns(&self, table: &str, wanted: &[Column]) -> Result<()> {
        if wanted.is_empty() {
            return Ok(());
        }
        let present = self.columns(&format!("life.main.{table}"))?;
        for column in wanted {
            let (name, sql_type) = (column.quoted(), &column.sql_type);
            match present.iter().find(|present| present.is(&column.name)) {
                None => self.run(&format!("ALTER TABLE life.main.{table} ADD COLUMN {}", column.definition()))?,
                Some(present) if present.sql_type == *sql_type => {}
                Some(_) => self.run(&format!("ALTER TABLE life.main.{table} ALTER {name} TYPE {sql_type}"))?,
            }
        }
        Ok(())
    }

    /// Each table and view that a query can name, with its columns.
    pub fn tables(&mut self) -> Result<Vec<(String, Vec<Column>)>> {
        self.provide_views()?;
        self.reading(|db| {
            let columns: Vec<(String, Column)> = db.rows(sql_file!("engine/visible_columns.sql"), |row| {
                Ok((row.get(0)?, Column { name: row.get(1)?, sql_type: row.get(2)? }))
            })?;
            let tables = columns.chunk_by(|a, b| a.0 == b.0);
            Ok(tables.map(|table| (table[0].0.clone(), table.iter().map(|row| row.1.clone()).collect())).collect())
        })
    }
}
