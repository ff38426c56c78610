//! The board in DuckDB. This is the only module that uses the `duckdb` crate.
//!
//! The board's tables are in an attached database called `life`, in memory or in a file. The step's macros are
//! temporary, and the views of `sql/views.sql` are in `memory`, so a file holds nothing but tables.

mod batch;
mod bitwise;
mod board;
mod catalog;
mod cells;
mod distinct;
mod file;
pub mod lexer;
mod parse_tree;
mod proof;
mod settle;
mod sql;
mod statement;
mod step;
mod stepping;
mod table_file;
mod views;
mod watcher;

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use duckdb::{Config, Connection, Row};

use crate::cancel::{Cancel, Interrupted};
pub use board::{Board, Stats, StepChoice, check_stock};
pub use catalog::Column;
pub use cells::{Numbering, Snapshot};
pub use file::{Locked, Unsaved};
pub use statement::{Notation, Outcome, Sink};
pub use step::{BUILT_IN_STEPS, Step, Stock};

const SEARCH_PATH: &str = "life.main,memory.main";
/// Up to this many cells, or tiles, a generation is over before more threads could help.
const ONE_THREAD_ROWS: u64 = 12_000;

pub struct Database {
    connection: Connection,
    watcher: watcher::Watcher,
    cancel: Cancel,
    /// What the tables hold, as of the last commit or the open transaction.
    board: Board,
    file: Option<file::BoardFile>,
    /// How the step runs. Worked out when first needed, and again after anything it rests on may have changed.
    plan: Option<stepping::Plan>,
    /// What the views that users query were last made for.
    views: Option<views::Basis>,
    deletions_since_vacuum: u32,
    /// Roughly, in rows of `history`.
    recorded_in_memory: u64,
    /// A guess on the safe side, because DuckDB tells only by binding every view, which is slow.
    may_have_column_comments: bool,
    /// While DuckDB is held to one thread: how many it had before.
    usual_threads: Option<u64>,
}

impl Database {
    /// A database in memory, with no board yet.
    pub fn in_memory(cancel: &Cancel) -> Result<Self> {
        let database = Self::unattached(cancel)?;
        database.run(&format!("ATTACH ':memory:' AS life; SET search_path = '{SEARCH_PATH}'"))?;
        Ok(database)
    }

    fn unattached(cancel: &Cancel) -> Result<Self> {
        let config = Config::default()
            .with("autoinstall_known_extensions", "false")?
            .with("temp_directory", spill_directory().unwrap_or_default().to_string_lossy())?
            .with("max_temp_directory_size", "16GiB")?
            .with("storage_compatibility_version", "v1.0.0")?;
        let connection = Connection::open_in_memory_with_flags(config)?;
        let watcher = watcher::Watcher::start(connection.interrupt_handle(), cancel.clone());
        let (cancel, board) = (cancel.clone(), Board::default());
        Ok(Self {
            connection,
            watcher,
            cancel,
            board,
            file: None,
            plan: None,
            views: None,
            deletions_since_vacuum: 0,
            recorded_in_memory: 0,
            may_have_column_comments: false,
            usual_threads: None,
        })
    }

    pub fn board(&self) -> &Board {
        &self.board
    }

    /// Runs `work` so that all of it takes effect or none. Inside another transaction it is part of that one.
    pub fn transaction<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.watcher.is_armed() {
            return work(self);
        }
        self.claim()?;
        let before = self.board.clone();
        self.run("BEGIN")?;
        let result = self.interruptibly(work).and_then(|value| self.commit().map(|()| value));
        if result.is_err() {
            // A failed commit has rolled back already, and then this fails harmlessly.
            let _ = self.run("ROLLBACK");
            (self.board, self.plan) = (before, None);
            return result;
        }
        self.vacuum_if_due()?;
        self.forget_recorded_if_due()?;
        result
    }

    /// Runs `work`, which only reads, so that cancelling stops it.
    fn reading<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.watcher.is_armed() {
            return work(self);
        }
        self.claim()?;
        self.interruptibly(work)
    }

    fn interruptibly<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.cancel.check()?;
        self.watcher.arm(true);
        let result = work(self);
        self.watcher.arm(false);
        result.map_err(|error| if self.cancel.is_set() { Interrupted.into() } else { error })
    }

    /// DuckDB hands even a tiny query to another thread and spins until that is done, which is slower and takes two cores.
    fn use_threads(&mut self, is_worth_it: bool) -> Result<()> {
        match (is_worth_it, self.usual_threads) {
            (false, None) => {
                let usual = self.row("SELECT current_setting('threads')", |row| row.get(0))?;
                self.run("SET threads = 1")?;
                self.usual_threads = Some(usual);
            }
            (true, Some(usual)) => {
                self.run(&format!("SET threads = {usual}"))?;
                self.usual_threads = None;
            }
            _ => {}
        }
        Ok(())
    }

    /// Deleted rows stay in memory, and slow every scan, until a checkpoint.
    fn vacuum_if_due(&mut self) -> Result<()> {
        if self.deletions_since_vacuum >= 32 {
            self.deletions_since_vacuum = 0;
            self.run("CHECKPOINT life").map_err(|error| self.unsaved(error))?;
        }
        Ok(())
    }

    fn commit(&self) -> Result<()> {
        self.run("COMMIT").map_err(|error| self.unsaved(error))
    }

    fn run(&self, sql: &str) -> Result<()> {
        self.connection.execute_batch(sql).map_err(plain)
    }

    /// Runs one statement that is likely to come again, and then need not be parsed. Says how many rows it wrote.
    fn run_again(&self, sql: &str) -> duckdb::Result<usize> {
        self.connection.prepare_cached(sql)?.execute([])
    }

    fn row<T>(&self, sql: &str, read: impl FnOnce(&Row) -> duckdb::Result<T>) -> Result<T> {
        self.connection.query_row(sql, [], read).map_err(plain)
    }

    fn rows<T>(&self, sql: &str, read: impl FnMut(&Row) -> duckdb::Result<T>) -> Result<Vec<T>> {
        self.connection.prepare(sql).and_then(|mut rows| rows.query_map([], read)?.collect()).map_err(plain)
    }
}

/// DuckDB's message alone, without the error code beneath it or an excerpt of SQL that the user never wrote.
fn plain(error: duckdb::Error) -> anyhow::Error {
    anyhow!("{}", error.to_string().split("\n\nLINE ").next().unwrap_or_default())
}

/// Where DuckDB may put what does not fit in memory. It makes the last directory when it needs it, and removes it.
fn spill_directory() -> Option<PathBuf> {
    let private = dirs::cache_dir()?.join("ducklife");
    DirBuilder::new().recursive(true).mode(0o700).create(&private).ok()?;
    Some(private.join(format!("spill-{}-{}", std::process::id(), crate::pattern::Soup::fresh_seed())))
}
