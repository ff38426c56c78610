//! CSV and Parquet, which DuckDB reads and writes. They hold the rows of `cells`, in the table's own coordinates.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::catalog::merged;
use super::sql::{filled, identifier, literal};
use super::{Column, Database};
use crate::geometry::Layers;
use crate::pattern::{Cells, Draft, Format, Pattern, Place, TableFile, TableLayout};

/// The key under which a Parquet file's metadata has the rule, the generation and the notes, as JSON.
const METADATA_KEY: &str = "ducklife";

impl Database {
    /// The file's cells by place, and the columns that it has beyond x and y.
    pub fn read_table_file(&mut self, file: &TableFile) -> Result<(Draft, Vec<Column>)> {
        let read = self.reading(|db| {
            let (query, extras) = db.import_query(file)?;
            let cells = Cells::Layers(db.read_layers(&format!("SELECT x, y, 1::UTINYINT FROM ({query})"))?);
            let mut draft = Draft { cells, place: Place::Board, ..Draft::default() };
            if file.layout == TableLayout::Parquet {
                db.read_metadata(file, &mut draft)?;
            }
            Ok((draft, extras))
        });
        // The user never saw the private copy's name.
        read.map_err(|error| match error.to_string().replace(&*file.path().to_string_lossy(), "the file") {
            message if message == error.to_string() => error,
            message => anyhow::anyhow!(message.split("\nThe search space").next().unwrap_or_default().to_string()),
        })
    }

    /// Makes the file's rows, extra columns and all, the content of `cells`.
    pub fn load_table_file(&mut self, file: &TableFile, generation: u64) -> Result<()> {
        self.transaction(|db| {
            db.load_cells(&Layers::default(), generation)?;
            let (query, extras) = db.import_query(file)?;
            let is_new = |column: &Column| db.board.extra(&column.name).is_none();
            db.provide_columns("cells", &extras.into_iter().filter(is_new).collect::<Vec<_>>())?;
            db.refill("cells", &format!("FROM ({query}) ORDER BY y, x")).map_err(super::plain)?;
            db.settle()
        })
    }

    fn import_query(&self, file: &TableFile) -> Result<(String, Vec<Column>)> {
        let path = literal(&file.path().to_string_lossy());
        let source = match file.layout {
            TableLayout::Csv { separator, .. } => {
                filled!("engine/read_csv.sql", path = path, separator = literal(&separator.to_string()))
            }
            TableLayout::Parquet => format!("read_parquet({path}, hive_partitioning = false)"),
        };
        let columns = self.columns(&format!("FROM {source}")).map_err(super::plain)?;
        let coordinate = |name: &str| {
            let found = columns.iter().find(|column| column.name.trim().eq_ignore_ascii_case(name));
            found.with_context(|| format!("it has no column {name}"))
        };
        let (x, y) = (coordinate("x")?, coordinate("y")?);
        // A header's blank fields come from a separator at the end of each line, or from a data frame's index.
        let is_unnamed =
            |column: &Column| column.name.strip_prefix("column").is_some_and(|number| number.parse::<u32>().is_ok());
        let is_skipped =
            |column: &Column| column == x || column == y || (is_unnamed(column) && file.layout != TableLayout::Parquet);
        let extras: Vec<Column> = columns.iter().filter(|column| !is_skipped(column)).cloned().collect();
        let each = |piece: fn(&Column) -> String| extras.iter().map(piece).collect::<String>();
        let query = filled!(
            "engine/import.sql",
            source = source,
            x = format!("file.{}", identifier(&x.name)),
            y = format!("file.{}", identifier(&y.name)),
            extras = each(|column| format!(", {}", column.quoted())),
            or_extras = each(|column| format!(" OR {} IS NOT NULL", column.quoted())),
        );
        Ok((merged(&query, &extras), extras))
    }

    fn read_metadata(&self, file: &TableFile, draft: &mut Draft) -> Result<()> {
        let path = literal(&file.path().to_string_lossy());
        let sql = format!("SELECT decode(value) FROM parquet_kv_metadata({path}) WHERE key = '{METADATA_KEY}'");
        let Some(text) = self.rows(&sql, |row| row.get::<_, String>(0))?.pop() else { return Ok(()) };
        let metadata: Value = serde_json::from_str(&text).context("its ducklife metadata is damaged")?;
        draft.rule = metadata["rule"].as_str().map(str::to_string);
        draft.generation = metadata["generation"].as_i64().unwrap_or(0).max(0) as u64;
        metadata["name"].as_str().into_iter().for_each(|name| draft.notes.set_name(name));
        metadata["author"].as_str().into_iter().for_each(|author| draft.notes.set_author(author));
        let comments = metadata["comments"].as_array().into_iter().flatten().filter_map(Value::as_str);
        comments.for_each(|comment| draft.notes.add_comment(&format!(" {comment}")));
        Ok(())
    }

    /// Writes every column of `cells`. `about` gives what a Parquet file keeps in its metadata.
    pub fn write_table_file(&mut self, format: Format, about: &Pattern, out: &mut dyn Write) -> Result<()> {
        ensure!(format.is_table(), "{} is not a table", format.name());
        let notes = &about.notes;
        let metadata = json!({
            "rule": about.rule_text(), "generation": about.generation,
            "name": notes.name(), "author": notes.author(), "comments": notes.comments(),
        });
        let options = match format {
            Format::Csv => "FORMAT csv, HEADER".to_string(),
            _ => format!("FORMAT parquet, KV_METADATA {{{METADATA_KEY}: {}}}", literal(&metadata.to_string())),
        };
        let scratch = tempfile::tempdir()?;
        let path = scratch.path().join("cells");
        let target = literal(&path.to_string_lossy());
        self.reading(|db| {
            db.run(&format!("COPY (FROM life.main.cells ORDER BY y ASC, x ASC) TO {target} ({options})"))
        })?;
        std::io::copy(&mut std::fs::File::open(path)?, out)?;
        Ok(())
    }
}
