//! What the database holds, and the checks that keep users' objects from standing in for ducklife's.

use anyhow::{Result, anyhow, bail, ensure};

use super::board::CellsTable;
use super::record;
use crate::db::sql::sql_file;
use crate::db::{Column, Connection, Transaction};
use crate::lexer;

/// ducklife's tables, with the columns that each must have.
const TABLES: [(&str, &str); 6] = [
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

struct Entry {
    kind: String,
    /// For an index or a trigger, the name of its table.
    name: String,
    is_temporary: bool,
    /// A table's or an index's definition; a trigger's name.
    detail: String,
    oid: i64,
    has_comment: bool,
}

pub struct Catalog(Vec<Entry>);

#[derive(PartialEq)]
pub struct Macro {
    pub name: String,
    is_stored: bool,
    hides_built_in: bool,
    temporary_oid: i64,
}

impl Catalog {
    pub fn read(db: &Connection) -> Result<Catalog> {
        let entries = db.rows(sql_file!("engine/catalog/objects.sql"), |row| {
            let (kind, name, is_temporary, detail, oid, has_comment) = row.try_into()?;
            Ok(Entry { kind, name, is_temporary, detail: Option::unwrap_or_default(detail), oid, has_comment })
        });
        entries.map(Catalog)
    }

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

    /// Whether the definition of a table, or of one of its indexes, has any of these words.
    fn says(&self, table: &str, words: &[&str]) -> bool {
        self.named(table).any(|entry| lexer::mentions(&entry.detail, words))
    }

    pub fn cells_table(&self) -> CellsTable {
        let is_adorned = self.says("cells", &["DEFAULT", "COLLATE", "COMPRESSION", "INDEX"]);
        match is_adorned || self.named("cells").any(|entry| entry.has_comment) {
            _ if self.says("cells", &["CHECK", "KEY", "UNIQUE", "NOT"]) || self.has_computed_index("cells") => {
                CellsTable::Constrained
            }
            true => CellsTable::Adorned,
            false => CellsTable::Plain,
        }
    }

    fn has_computed_index(&self, table: &str) -> bool {
        let brackets = |entry: &Entry| lexer::code(&entry.detail).filter(|token| token.is("(")).count();
        self.named(table).any(|entry| entry.kind == "index" && brackets(entry) > 1)
    }

    /// The tables other than `cells` that would evaluate SQL of their own when ducklife writes to them.
    pub fn tables_with_checks(&self) -> Vec<&'static str> {
        let tables = TABLES[1..].iter().map(|table| table.0);
        tables.filter(|table| self.says(table, &["CHECK"]) || self.has_computed_index(table)).collect()
    }

    /// Whether there is a table or a view of the user's that a file would keep.
    pub fn has_users_tables(&self) -> bool {
        self.0
            .iter()
            .filter(|entry| entry.name != record::RULE_FILE)
            .any(|entry| !entry.is_temporary && !TABLES.iter().any(|table| entry.name.eq_ignore_ascii_case(table.0)))
    }

    pub fn temporary_oid(&self, name: &str) -> Option<i64> {
        self.named(name).find(|entry| entry.is_temporary).map(|entry| entry.oid)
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
            ensure!(!self.says(name, &["GENERATED"]), "`{name}` must have no generated column");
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

/// Slow, since DuckDB lists its thousands of functions to answer.
pub fn macros(db: &Connection) -> Result<Vec<Macro>> {
    db.rows(sql_file!("engine/catalog/macros.sql"), |row| {
        let (name, is_stored, hides_built_in, temporary_oid) = row.try_into()?;
        Ok(Macro { name, is_stored, hides_built_in, temporary_oid })
    })
}

/// Checks that an attached file is ours and that using it runs none of its SQL. Says whether it holds a board.
pub fn vet(db: &Connection) -> Result<bool> {
    let catalog = Catalog::read(db)?;
    let has_tables =
        db.row("SELECT count(*) > 0 FROM duckdb_tables() WHERE database_name = 'life'", |row| row.get(0))?;
    if has_tables {
        let is_version = |column: &Column| column.is("format_version") && column.is_integer();
        let is_ours = catalog.has_table("board")
            && !catalog.says("board", &["GENERATED"])
            && db.columns("life.main.board").is_ok_and(|columns| columns.iter().any(is_version));
        ensure!(is_ours, "it is a DuckDB database, but not one of ducklife's: it has no board.format_version");
        record::check_format_version(db)?;
        catalog.check_tables()?;
    }
    let refusal = "ducklife runs no SQL from a file unasked; change that in DuckDB's own shell first";
    catalog.check_macros(&macros(db)?).map_err(|error| anyhow!("{error} ({refusal})"))?;
    Ok(has_tables)
}

/// Fails unless each of ducklife's tables has its columns. Returns the further ones of `cells`.
pub fn check_columns(tx: &Transaction, catalog: &Catalog) -> Result<Vec<Column>> {
    // A table that is made afresh from `range` has BIGINT coordinates, which nobody means.
    let (coordinates, extras): (Vec<_>, _) =
        tx.columns("life.main.cells")?.into_iter().partition(Column::is_coordinate);
    let wide = coordinates.iter().filter(|column| column.is_integer() && column.sql_type != "INTEGER");
    provide_columns(tx, "cells", &wide.map(|column| Column::new(&column.name, "INTEGER")).collect::<Vec<_>>())?;
    for (table, required) in TABLES.iter().filter(|table| catalog.has_table(table.0)) {
        let columns = tx.columns(&format!("life.main.{table}"))?;
        for (name, sql_type) in required.split(", ").filter_map(|column| column.split_once(' ')) {
            let is_there = columns.iter().any(|column| column.is(name) && column.sql_type == sql_type);
            ensure!(is_there, "the table `{table}` must have the column `{name} {sql_type}`");
        }
    }
    let is_generation = |column: &Column| column.is("generation");
    ensure!(!extras.iter().any(is_generation), "`cells` cannot have a column `generation`; `history` needs the name");
    Ok(extras)
}

/// Adds to a table those of `wanted` that it lacks, and gives the rest the wanted types.
pub fn provide_columns(tx: &Transaction, table: &str, wanted: &[Column]) -> Result<()> {
    if wanted.is_empty() {
        return Ok(());
    }
    let present = tx.columns(&format!("life.main.{table}"))?;
    for column in wanted {
        let (name, sql_type) = (column.quoted(), &column.sql_type);
        match present.iter().find(|present| present.is(&column.name)) {
            None => tx.run(&format!("ALTER TABLE life.main.{table} ADD COLUMN {}", column.definition()))?,
            Some(present) if present.sql_type == *sql_type => {}
            Some(_) => tx.run(&format!("ALTER TABLE life.main.{table} ALTER {name} TYPE {sql_type}"))?,
        }
    }
    Ok(())
}

/// Each table and view that a query can name, with its columns.
pub fn visible_tables(db: &Connection) -> Result<Vec<(String, Vec<Column>)>> {
    let columns: Vec<(String, Column)> = db.rows(sql_file!("engine/catalog/visible_columns.sql"), |row| {
        Ok((row.get(0)?, Column { name: row.get(1)?, sql_type: row.get(2)? }))
    })?;
    let tables = columns.chunk_by(|a, b| a.0 == b.0);
    Ok(tables.map(|table| (table[0].0.clone(), table.iter().map(|row| row.1.clone()).collect())).collect())
}
