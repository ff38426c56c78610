//! CSV and Parquet, which hold the rows of `cells` in the table's own coordinates.

use std::io::Write;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::board::Board;
use super::cells;
use crate::csv;
use crate::db::sql::{filled, identifier, literal};
use crate::db::{Column, Connection, Transaction};
use crate::pattern::{Cells, Draft, Pattern, Place, TableFile, TableLayout};

/// The key under which a Parquet file's metadata has the rule, the generation and the notes, as JSON.
const METADATA_KEY: &str = "ducklife";
/// A column of CSV gets the first of these that prints each of its values back unchanged, or stays text.
const CSV_TYPES: [&str; 7] = ["BIGINT", "HUGEINT", "DOUBLE", "BOOLEAN", "DATE", "TIME", "TIMESTAMP"];

/// A file, and how to read it.
pub struct Import {
    /// The query reads this, which is deleted when it is dropped.
    _file: TableFile,
    query: String,
    /// Its columns beyond x and y.
    pub extras: Vec<Column>,
}

impl Import {
    /// Also gives the file's cells by place.
    pub fn read(db: &Connection, file: TableFile) -> Result<(Import, Draft)> {
        let path = file.path().to_string_lossy().into_owned();
        let read = || {
            let (query, extras) = import_query(db, &literal(&path), &file.layout)?;
            let cells = Cells::Layers(cells::read_query(db, &format!("SELECT x, y, 1::UTINYINT FROM ({query})"))?);
            let mut draft = Draft { cells, place: Place::Board, ..Draft::default() };
            if file.layout == TableLayout::Parquet {
                read_metadata(db, &literal(&path), &mut draft)?;
            }
            anyhow::Ok((query, extras, draft))
        };
        // The user never saw the private copy's name.
        let (query, extras, draft) = read().map_err(|error| match error.to_string().replace(&path, "the file") {
            message if message == error.to_string() => error,
            message => anyhow::anyhow!(message.split("\nThe search space").next().unwrap_or_default().to_string()),
        })?;
        Ok((Import { _file: file, query, extras }, draft))
    }

    /// Adds the file's rows, extra columns and all, to `cells`, which must be empty and have those columns.
    pub fn insert(&self, tx: &Transaction, board: &mut Board) -> Result<()> {
        tx.insert("cells", &format!("FROM ({}) ORDER BY y, x", self.query))?;
        cells::settle(tx, board)
    }
}

fn import_query(db: &Connection, path: &str, layout: &TableLayout) -> Result<(String, Vec<Column>)> {
    let source = match layout {
        TableLayout::Csv { separator, .. } => {
            filled!("engine/files/read_csv.sql", path = path, separator = literal(&separator.to_string()))
        }
        TableLayout::Parquet => format!("read_parquet({path}, hive_partitioning = false)"),
    };
    let mut columns = db.columns(&format!("FROM {source}"))?;
    let mut coordinate = |name: &str| {
        let found = columns.iter().position(|column| column.name.trim().eq_ignore_ascii_case(name));
        found
            .map(|index| format!("file.{}", columns.remove(index).quoted()))
            .with_context(|| format!("it has no column {name}"))
    };
    let (x, y) = (coordinate("x")?, coordinate("y")?);
    let (mut extras, mut selected, mut others) = (Vec::new(), String::new(), String::new());
    for column in columns {
        let (value, typed) = match layout {
            TableLayout::Parquet => (column.quoted(), column.clone()),
            // DuckDB makes up names for blank fields: a separator at the end of each line, or a data frame's index.
            TableLayout::Csv { header, .. } if column.name.starts_with("column") && !header.contains(&column.name) => {
                continue;
            }
            TableLayout::Csv { header, separator } => {
                typed_csv(db, &source, &column, header.contains(&format!("{separator} ")))?
            }
        };
        selected += &format!(", {value} AS {}", typed.quoted());
        others += &format!(", file.{}", column.quoted());
        extras.push(typed);
    }
    let query = filled!("engine/files/import.sql", source = source, x = x, y = y, extras = selected, others = others);
    Ok((cells::merged(&query, &extras), extras))
}

/// SQL for the values of a column of CSV, and the column that they make. `is_padded` if spaces follow the separators.
fn typed_csv(db: &Connection, source: &str, column: &Column, is_padded: bool) -> Result<(String, Column)> {
    let undefused = |text: &str| format!("regexp_replace({text}, {}, '\\1')", literal(csv::DEFUSED));
    let field = format!("file.{}", identifier(&column.name));
    let text = if is_padded { format!("nullif(trim({field}), '')") } else { field };
    let fits = CSV_TYPES
        .map(|to| format!("WHEN bool_and(coalesce(try_cast({text} AS {to})::VARCHAR = {text}, false)) THEN '{to}'"));
    let sql = format!(
        "SELECT {}, CASE {} ELSE 'VARCHAR' END FROM {source} AS file WHERE {text} IS NOT NULL",
        undefused(&literal(&column.name)),
        fits.join(" ")
    );
    let column = db.row(&sql, |row| Ok(Column { name: row.get(0)?, sql_type: row.get(1)? }))?;
    Ok((if column.sql_type == "VARCHAR" { undefused(&text) } else { format!("{text}::{}", column.sql_type) }, column))
}

fn read_metadata(db: &Connection, path: &str, draft: &mut Draft) -> Result<()> {
    let sql = format!("SELECT decode(value) FROM parquet_kv_metadata({path}) WHERE key = '{METADATA_KEY}'");
    let Some(text) = db.rows(&sql, |row| row.get::<_, String>(0))?.pop() else { return Ok(()) };
    let metadata: Value = serde_json::from_str(&text).context("its ducklife metadata is damaged")?;
    draft.rule = metadata["rule"].as_str().map(str::to_string);
    draft.generation = metadata["generation"].as_i64().unwrap_or(0).max(0) as u64;
    metadata["name"].as_str().into_iter().for_each(|name| draft.notes.set_name(name));
    metadata["author"].as_str().into_iter().for_each(|author| draft.notes.set_author(author));
    let comments = metadata["comments"].as_array().into_iter().flatten().filter_map(Value::as_str);
    comments.for_each(|comment| draft.notes.add_comment(&format!(" {comment}")));
    Ok(())
}

/// Writes every column of `cells`. `about` gives what the file keeps in its metadata.
pub fn write_parquet(db: &Connection, about: &Pattern, out: &mut dyn Write) -> Result<()> {
    let notes = &about.notes;
    let metadata = json!({
        "rule": about.rule_text(), "generation": about.generation,
        "name": notes.name(), "author": notes.author(), "comments": notes.comments(),
    });
    let scratch = tempfile::tempdir()?;
    let path = scratch.path().join("cells");
    let (target, metadata) = (literal(&path.to_string_lossy()), literal(&metadata.to_string()));
    db.use_threads(true)?;
    db.configure(&format!(
        "COPY ({IN_READING_ORDER}) TO {target} (FORMAT parquet, KV_METADATA {{{METADATA_KEY}: {metadata}}})"
    ))?;
    Ok(std::io::copy(&mut std::fs::File::open(path)?, out).map(drop)?)
}

pub const IN_READING_ORDER: &str = "FROM life.main.cells ORDER BY y ASC, x ASC";
