//! A board that is kept in a DuckDB file.
//!
//! A file may be someone else's, so it is searched for names only after it has been checked. It is never opened
//! other than by DuckDB, since closing any other handle to it would drop DuckDB's lock.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, anyhow, ensure};

use super::sql::literal;
use super::{Database, SEARCH_PATH};
use crate::cancel::Cancel;

/// How long to wait for a lock that another process may hold only briefly.
const PATIENCE: Duration = Duration::from_secs(1);

/// About how many rows of a file's `history` may pile up in memory.
const RECORDED_IN_MEMORY: u64 = 8_000_000;

pub(super) struct BoardFile {
    /// As the user gave it, for messages.
    name: String,
    path: PathBuf,
    /// While the lock is let go: how the file looked then.
    released: Option<Stamp>,
}

/// The length and time of change of a file and of its write-ahead log.
type Stamp = [Option<(u64, SystemTime)>; 2];

impl BoardFile {
    fn new(path: &Path) -> Result<Self> {
        Ok(Self { name: path.display().to_string(), path: std::path::absolute(path)?, released: None })
    }

    fn log(&self) -> PathBuf {
        let mut log = self.path.clone().into_os_string();
        log.push(".wal");
        log.into()
    }

    fn stamp(&self) -> Stamp {
        let stamp = |path: &Path| fs::metadata(path).and_then(|about| Ok((about.len(), about.modified()?))).ok();
        [stamp(&self.path), stamp(&self.log())]
    }
}

/// The error when another process has the file open.
#[derive(Debug)]
pub struct Locked(String);

impl fmt::Display for Locked {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "it is locked by another process{}; nothing was changed, so try again when that is done", self.0)
    }
}

impl std::error::Error for Locked {}

/// The context of an error in writing to the named file. Trying again could do harm.
#[derive(Debug)]
pub struct Unsaved(String);

impl fmt::Display for Unsaved {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "cannot write {}, which keeps its last committed board", self.0)
    }
}

impl Database {
    /// Opens a file that exists, and resumes its board. A file with no tables at all has none.
    ///
    /// With `resume` off, the board is not read, because the caller is about to replace it.
    pub fn open(path: &Path, resume: bool, cancel: &Cancel) -> Result<(Self, bool)> {
        let file = BoardFile::new(path)?;
        let mut database = Self::unattached(cancel)?;
        let mut open = || {
            // Read-only at first: closing a writable database may rewrite it, and a refused file must stay as it is.
            database.attach(&file.path, "READ_ONLY")?;
            let has_board = database.vet()?;
            let seen = file.stamp();
            database.run("DETACH life")?;
            database.attach(&file.path, "READ_WRITE")?;
            let has_board = if file.stamp() == seen { has_board } else { database.vet()? };
            database.run(&format!("SET search_path = '{SEARCH_PATH}'"))?;
            if has_board && resume {
                database.install_rule()?;
                database.install_topology()?;
                database.take_in_changes()?;
            }
            anyhow::Ok(has_board)
        };
        let has_board = open().with_context(|| format!("cannot open {}", file.name))?;
        database.file = Some(file);
        Ok((database, has_board))
    }

    /// Makes a new file. It appears under its name only after `fill` has put a whole board in it.
    pub fn create(path: &Path, cancel: &Cancel, fill: impl FnOnce(&mut Self) -> Result<()>) -> Result<Self> {
        let file = BoardFile::new(path)?;
        let cannot_create = || format!("cannot create {}", file.name);
        let directory = file.path.parent().filter(|parent| parent.is_dir());
        let directory = directory.context("its directory does not exist").with_context(cannot_create)?;
        let scratch =
            tempfile::Builder::new().prefix(".ducklife-").tempdir_in(directory).with_context(cannot_create)?;
        let draft = scratch.path().join("board.duckdb");
        let mut database = Self::unattached(cancel)?;
        database.attach(&draft, "READ_WRITE").with_context(cannot_create)?;
        database.run(&format!("SET search_path = '{SEARCH_PATH}'"))?;
        database.transaction(fill)?;
        let publish = || {
            database.run("CHECKPOINT life; SET search_path = 'memory.main'; DETACH life")?;
            // A log without its file is left over from a deleted one, and would be replayed into this.
            if !file.path.exists() && file.log().exists() {
                fs::remove_file(file.log())?;
            }
            anyhow::Ok(tempfile::TempPath::try_from_path(&draft)?.persist_noclobber(&file.path)?)
        };
        publish().with_context(cannot_create)?;
        database.file = Some(BoardFile { released: Some(file.stamp()), ..file });
        Ok(database)
    }

    pub fn is_stored(&self) -> bool {
        self.file.is_some()
    }

    /// Writes everything into the file and lets go of its lock. The next use takes the lock again.
    pub fn release(&mut self) -> Result<()> {
        if self.file.as_ref().is_none_or(|file| file.released.is_some()) {
            return Ok(());
        }
        let checkpoint = self.run("CHECKPOINT life");
        // Taken under the lock, or a write by whoever gets it next could pass for our own.
        let stamp = self.file.as_ref().map(|file| [file.stamp()[0], None]);
        let detached = self.run("SET search_path = 'memory.main'; DETACH life");
        if let Some(file) = &mut self.file {
            file.released = stamp;
        }
        checkpoint.and(detached).map_err(|error| self.unsaved(error))
    }

    /// DuckDB keeps what it has written to a file in memory too, up to its limit: most of RAM. Lowering the limit
    /// for a moment makes it forget.
    pub(super) fn forget_recorded_if_due(&mut self) -> Result<()> {
        if !self.is_stored() || self.recorded_in_memory < RECORDED_IN_MEMORY {
            return Ok(());
        }
        self.recorded_in_memory = 0;
        let limit = |db: &Self| db.row("SELECT current_setting('memory_limit')", |row| row.get::<_, String>(0));
        let before = limit(self)?;
        // If more than this is in use, DuckDB frees what it can and then refuses.
        let _ = self.run("SET memory_limit = '32MB'");
        self.run("RESET memory_limit")?;
        if limit(self)? == before { Ok(()) } else { self.run(&format!("SET memory_limit = {}", literal(&before))) }
    }

    /// Whether another process has written to the file since it was released.
    pub fn has_changed_elsewhere(&self) -> bool {
        self.file.as_ref().is_some_and(|file| file.released.is_some_and(|stamp| stamp != file.stamp()))
    }

    /// Takes the file's lock again after [`Self::release`], and takes in what changed meanwhile.
    pub fn claim(&mut self) -> Result<()> {
        let Some(BoardFile { name, path, released: Some(stamp) }) = &self.file else { return Ok(()) };
        let (name, path, stamp) = (name.clone(), path.clone(), *stamp);
        let mut claim = || {
            ensure!(path.exists(), "it has been deleted");
            self.attach(&path, "READ_WRITE")?;
            let has_changed = self.has_changed_elsewhere();
            self.set_released(None);
            let mut resume = || {
                ensure!(!has_changed || self.vet()?, "it no longer holds a board");
                self.run(&format!("SET search_path = '{SEARCH_PATH}'"))?;
                if has_changed { self.take_in_changes() } else { Ok(()) }
            };
            resume().inspect_err(|_| {
                let _ = self.run("SET search_path = 'memory.main'; DETACH life");
                self.set_released(Some(stamp));
            })
        };
        claim().with_context(|| format!("cannot open {name}"))
    }

    fn set_released(&mut self, released: Option<Stamp>) {
        self.file.iter_mut().for_each(|file| file.released = released);
    }

    fn take_in_changes(&mut self) -> Result<()> {
        self.transaction(|db| {
            db.board.is_recording = db.catalog()?.has_table("history");
            db.may_have_column_comments = true;
            db.settle()
        })
    }

    fn attach(&self, path: &Path, mode: &str) -> Result<()> {
        if let Ok(about) = fs::metadata(path) {
            ensure!(about.is_file(), "it is not a file");
            ensure!(!about.permissions().readonly(), "it is read-only; make it writable, or work on a copy");
        }
        let sql = format!(
            "ATTACH {} AS life (TYPE duckdb, {mode})",
            literal(path.to_str().context("its name is not UTF-8")?)
        );
        let started = Instant::now();
        loop {
            let Err(error) = self.run(&sql) else { return Ok(()) };
            let message = error.to_string();
            if message.contains("not a valid DuckDB") {
                return Err(anyhow!("it is not a DuckDB database"));
            } else if message.contains("Could not read enough bytes") {
                return Err(error.context("it has been cut short"));
            } else if !message.contains("Could not set lock") {
                return Err(error);
            } else if started.elapsed() > PATIENCE || self.cancel.is_set() {
                let holder = message.split_once("(PID ").and_then(|(_, rest)| rest.split_once(')'));
                return Err(Locked(holder.map(|(pid, _)| format!(" (PID {pid})")).unwrap_or_default()).into());
            }
            std::thread::sleep(Duration::from_millis(25));
        }
    }

    /// Checks that the file is ours and that using it runs none of its SQL. Says whether it holds a board.
    fn vet(&self) -> Result<bool> {
        let catalog = self.catalog()?;
        let tables: u64 =
            self.row("SELECT count(*) FROM duckdb_tables() WHERE database_name = 'life'", |row| row.get(0))?;
        let macros = self.macros()?;
        let refusal = "ducklife runs no SQL from a file unasked; change that in DuckDB's own shell first";
        if tables > 0 {
            let has_version = |columns: Vec<super::Column>| {
                columns.iter().any(|column| column.is("format_version") && column.is_integer())
            };
            let is_ours = catalog.has_table("board")
                && !catalog.has_generated_columns("board")
                && self.columns("life.main.board").is_ok_and(has_version);
            ensure!(is_ours, "it is a DuckDB database, but not one of ducklife's: it has no board.format_version");
            self.check_format_version()?;
            catalog.check_tables()?;
        }
        catalog.check_macros(&macros).map_err(|error| anyhow!("{error} ({refusal})"))?;
        Ok(tables > 0)
    }

    /// Says that a failure to commit or to checkpoint is about the file.
    pub(super) fn unsaved(&self, error: anyhow::Error) -> anyhow::Error {
        match &self.file {
            Some(file) => error.context(Unsaved(file.name.clone())),
            None => error,
        }
    }

    pub(super) fn withheld_step_message(&self) -> String {
        let file = self.file.as_ref().map_or("FILE", |file| &file.name);
        format!(
            "this board was made by a custom step, and SQL in a file never runs unasked; pass --step FILE, or \
             --step stored after reading it with:\n  ducklife sql --db {file} --format csv \"SELECT query FROM custom_step\""
        )
    }
}
