//! A connection, which can read, and a transaction on it, which can also write.

use std::cell::Cell;
use std::fmt;
use std::ops::Deref;

use anyhow::{Context, Result, ensure};
use duckdb::arrow::array::RecordBatch;
use duckdb::{Config, Row};

use super::column::Column;
use super::spill::Spill;
use super::sql::plain;
use super::watcher::Watcher;
use crate::cancel::{Cancel, Interrupted};
use crate::functions;

pub const SEARCH_PATH: &str = "life.main,memory.main";

pub struct Connection {
    duckdb: duckdb::Connection,
    watcher: Watcher,
    pub cancel: Cancel,
    /// The board's file as the user named it, for messages.
    pub file_name: Option<String>,
    /// While DuckDB is held to one thread: how many it had before.
    usual_threads: Cell<Option<u64>>,
    emptied_tables: Cell<u32>,
    _spill: Option<Spill>,
}

/// The context of an error in writing to the named file. Trying again could do harm.
#[derive(Debug)]
pub struct Unsaved(String);

impl fmt::Display for Unsaved {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "cannot write {}, which keeps its last committed board", self.0)
    }
}

impl Connection {
    /// A connection whose database `life` is in memory, and has no board yet.
    pub fn in_memory(cancel: &Cancel) -> Result<Self> {
        let connection = Self::unattached(cancel)?;
        connection.configure(&format!("ATTACH ':memory:' AS life; SET search_path = '{SEARCH_PATH}'"))?;
        Ok(connection)
    }

    pub(super) fn unattached(cancel: &Cancel) -> Result<Self> {
        // SAFETY: DuckDB returns a constant C string.
        check_version(&unsafe { std::ffi::CStr::from_ptr(duckdb::ffi::duckdb_library_version()) }.to_string_lossy())?;
        let spill = Spill::new();
        let config = Config::default()
            .with("autoinstall_known_extensions", "false")?
            .with("temp_directory", spill.as_ref().map(Spill::path).unwrap_or_default().to_string_lossy())?
            .with("max_temp_directory_size", "16GiB")?
            .with("storage_compatibility_version", "v1.0.0")?;
        let duckdb = duckdb::Connection::open_in_memory_with_flags(config)?;
        functions::register(&duckdb, Some(cancel.clone()))?;
        Ok(Self {
            watcher: Watcher::start(duckdb.interrupt_handle(), cancel.clone()),
            duckdb,
            cancel: cancel.clone(),
            file_name: None,
            usual_threads: Cell::new(None),
            emptied_tables: Cell::new(0),
            _spill: spill,
        })
    }

    /// Runs `work` so that cancelling stops it.
    pub fn read<T>(&mut self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.cancel.check()?;
        self.watcher.arm(true);
        let result = work(self);
        self.watcher.arm(false);
        result.map_err(|error| if self.cancel.is_set() { Interrupted.into() } else { error })
    }

    /// Runs `work` so that all of it takes effect or none.
    pub fn transaction<T>(&mut self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        self.ending_with("COMMIT", work)
    }

    /// Runs `work` for its result alone, and takes back whatever it writes.
    pub fn rehearse<T>(&mut self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        self.ending_with("ROLLBACK", work)
    }

    fn ending_with<T>(&mut self, end: &str, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        self.configure("BEGIN")?;
        let result = self.read(|connection| work(&Transaction { connection, is_suspect: Cell::new(false) }));
        // A failed commit has rolled back already, and then the second try fails harmlessly.
        result.and_then(|value| self.save(end).map(|()| value)).inspect_err(|_| _ = self.configure("ROLLBACK"))
    }

    /// Deleted rows stay in memory, and slow every scan, until a checkpoint.
    pub fn vacuum_if_due(&mut self) -> Result<()> {
        if self.emptied_tables.get() < 32 {
            return Ok(());
        }
        self.emptied_tables.set(0);
        self.save("CHECKPOINT life")
    }

    /// For statements that write to the board's file.
    pub(super) fn save(&self, sql: &str) -> Result<()> {
        match &self.file_name {
            Some(name) => self.configure(sql).with_context(|| Unsaved(name.clone())),
            None => self.configure(sql),
        }
    }

    /// For what no transaction covers: settings, and which databases are attached.
    pub(super) fn configure(&self, sql: &str) -> Result<()> {
        self.duckdb.execute_batch(sql).map_err(plain)
    }

    /// DuckDB hands even a tiny query to another thread and spins until that is done, which is slower and takes two cores.
    pub fn use_threads(&self, is_worth_it: bool) -> Result<()> {
        match (is_worth_it, self.usual_threads.get()) {
            (false, None) => {
                let usual = self.row("SELECT current_setting('threads')", |row| row.get(0))?;
                self.configure("SET threads = 1").map(|()| self.usual_threads.set(Some(usual)))
            }
            (true, Some(usual)) => {
                self.configure(&format!("SET threads = {usual}")).map(|()| self.usual_threads.set(None))
            }
            _ => Ok(()),
        }
    }

    /// Takes in the settings that a user's statement may have changed, and which no rollback undoes.
    pub(super) fn check_settings(&self) -> Result<()> {
        let (search_path, threads): (String, u64) =
            self.row("SELECT current_setting('search_path'), current_setting('threads')", |row| row.try_into())?;
        self.usual_threads.set(self.usual_threads.get().filter(|_| threads == 1));
        if search_path != SEARCH_PATH {
            self.configure(&format!("SET search_path = '{SEARCH_PATH}'"))?;
            anyhow::bail!(
                "the search path must stay as it is; name another database's tables in full, such as other.cells"
            );
        }
        Ok(())
    }

    /// For registering functions, and for queries whose errors should keep their excerpt of SQL.
    pub fn raw(&self) -> &duckdb::Connection {
        &self.duckdb
    }

    pub fn row<T>(&self, sql: &str, read: impl FnOnce(&Row) -> duckdb::Result<T>) -> Result<T> {
        self.duckdb.query_row(sql, [], read).map_err(plain)
    }

    pub fn rows<T>(&self, sql: &str, read: impl FnMut(&Row) -> duckdb::Result<T>) -> Result<Vec<T>> {
        self.duckdb.prepare(sql).and_then(|mut rows| rows.query_map([], read)?.collect()).map_err(plain)
    }

    /// The columns of a table or a query.
    pub fn columns(&self, source: &str) -> Result<Vec<Column>> {
        self.rows(&format!("DESCRIBE {source}"), |row| Ok(Column { name: row.get(0)?, sql_type: row.get(1)? }))
    }
}

fn check_version(version: &str) -> Result<()> {
    ensure!(
        !version.starts_with("v0.") && !version.starts_with("v1."),
        "ducklife needs DuckDB 2.0 or later, but was given the library of {version}; \
         check DUCKDB_LIB_DIR and the library path"
    );
    Ok(())
}

/// Every write takes one of these, so that none happens outside a transaction.
///
/// DuckDB 2.0.0 hides the rows of a large insert that follows an empty one in the same transaction, unless either runs
/// on one thread. So rows are added to a table only through the methods here, which see to that.
pub struct Transaction<'a> {
    connection: &'a Connection,
    /// A user's statement has run, and may have been such an empty insert.
    pub(super) is_suspect: Cell<bool>,
}

impl Deref for Transaction<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.connection
    }
}

impl Transaction<'_> {
    pub fn run(&self, sql: &str) -> Result<()> {
        self.configure(sql)
    }

    /// Runs one statement that is likely to come again, and then need not be parsed. Says how many rows it wrote.
    pub fn run_again(&self, sql: &str) -> duckdb::Result<usize> {
        self.duckdb.prepare_cached(sql)?.execute([])
    }

    pub fn insert(&self, table: &str, query: &str) -> Result<()> {
        self.use_threads(false)?;
        self.insert_some(table, query)
    }

    /// Like [`Self::insert`], but for a query that is known to have rows, and so can keep the threads.
    pub fn insert_some(&self, table: &str, query: &str) -> Result<()> {
        if self.is_suspect.get() {
            self.use_threads(false)?;
        }
        self.run_again(&format!("{} {query}", insert_into(table))).map(drop).map_err(plain)
    }

    /// The other columns of `table`, which is in `catalog`, get their defaults.
    pub fn append(
        &self,
        (catalog, table): (&str, &str),
        columns: &[&str],
        batches: impl Iterator<Item = RecordBatch>,
    ) -> Result<()> {
        self.use_threads(false)?;
        let mut appender = self.duckdb.appender_with_columns_to_catalog_and_db(table, catalog, "main", columns)?;
        for batch in batches {
            self.cancel.check()?;
            appender.append_record_batch(batch).map_err(plain)?;
        }
        appender.flush().map_err(plain)
    }

    /// Deletes a table's rows, and keeps its constraints, indexes and comments.
    pub fn empty(&self, table: &str) -> Result<()> {
        self.emptied_tables.update(|count| count + 1);
        self.run_again(&format!("DELETE FROM life.main.{table}")).map(drop).map_err(plain)
    }
}

/// What goes before a query to insert its columns by name. Only in `cells` do the others get their defaults: elsewhere
/// every column is named, since a default is SQL, and may come from someone else's file.
pub fn insert_into(table: &str) -> String {
    match table {
        "cells" => "INSERT INTO life.main.cells BY NAME".to_string(),
        _ => format!("INSERT INTO life.main.{table} BY NAME FROM life.main.{table} WHERE false UNION ALL BY NAME"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_older_library_is_named() {
        assert!(super::check_version("v1.5.6").unwrap_err().to_string().contains("v1.5.6"));
        assert!(super::check_version("v2.0.1").is_ok() && super::check_version("v10.0.0").is_ok());
    }
}
