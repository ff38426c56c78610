//! A board that is kept in a DuckDB file.
//!
//! A file may be someone else's, so it is searched for names only after it has been checked.

use std::fmt;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, anyhow, ensure};

use super::connection::{Connection, SEARCH_PATH};
use super::lock;
use super::sql::literal;
use super::tables::catalog;
use crate::cancel::Cancel;

/// How long to wait for a lock that another process may hold only briefly.
const PATIENCE: Duration = Duration::from_secs(1);
/// About how many rows of a file's `history` may pile up in memory.
const RECORDED_IN_MEMORY: u64 = 8_000_000;
const DETACH: &str = "SET search_path = 'memory.main'; DETACH life";

pub struct BoardFile {
    path: PathBuf,
    hold: Hold,
    /// Roughly, in rows of `history`.
    recorded_in_memory: u64,
}

enum Hold {
    Locked {
        _lock: File,
    },
    /// With how the file looked when it was let go.
    Released(Stamp),
    /// A new file, which has a private name until it holds a whole board.
    Draft(tempfile::TempDir),
}

/// The length and time of change of a file and of its write-ahead log.
type Stamp = [Option<(u64, SystemTime)>; 2];

/// The error when another process has the file open.
#[derive(Debug)]
pub struct Locked(String);

impl fmt::Display for Locked {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "it is locked by another process{}; nothing was changed, so try again when that is done", self.0)
    }
}

impl std::error::Error for Locked {}

impl BoardFile {
    /// Opens a file, or starts one that appears at the first [`Self::release`]. Says too whether it holds a board.
    pub fn open(name: &Path, cancel: &Cancel) -> Result<(Connection, BoardFile, bool)> {
        let (mut connection, path) = (Connection::unattached(cancel)?, std::path::absolute(name)?);
        connection.file_name = Some(name.display().to_string());
        let (hold, has_board) = match path.exists() {
            true => open_existing(&connection, &path).with_context(|| format!("cannot open {}", name.display()))?,
            false => (draft(&connection, &path).with_context(|| format!("cannot create {}", name.display()))?, false),
        };
        connection.configure(&format!("SET search_path = '{SEARCH_PATH}'"))?;
        Ok((connection, BoardFile { path, hold, recorded_in_memory: 0 }, has_board))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_new(&self) -> bool {
        matches!(self.hold, Hold::Draft(_))
    }

    /// Writes everything into the file and lets go of its lock.
    pub fn release(&mut self, connection: &Connection) -> Result<()> {
        let stamped = match &self.hold {
            Hold::Released(_) => return Ok(()),
            Hold::Locked { .. } => self.path.clone(),
            Hold::Draft(scratch) => scratch.path().join("board"),
        };
        let checkpoint = connection.save("CHECKPOINT life");
        // Taken under the lock, or a write by whoever gets it next could pass for our own.
        let stamp = [stamp(&stamped)[0], None];
        let saved = checkpoint.and(connection.save(DETACH));
        let Hold::Draft(_scratch) = std::mem::replace(&mut self.hold, Hold::Released(stamp)) else { return saved };
        saved?;
        // A log without its file is left over from a deleted one, and would be replayed into this.
        if !self.path.exists() && log_of(&self.path).exists() {
            fs::remove_file(log_of(&self.path))?;
        }
        let published = tempfile::TempPath::try_from_path(stamped)?.persist_noclobber(&self.path);
        published.with_context(|| format!("cannot create {}", self.path.display()))
    }

    /// Whether another process has written to the file since it was released.
    pub fn has_changed_elsewhere(&self) -> bool {
        matches!(self.hold, Hold::Released(seen) if seen != stamp(&self.path))
    }

    /// Takes the lock again. If the file has changed meanwhile, that holds only if `take_in` then succeeds.
    pub fn claim<T>(
        &mut self,
        connection: &mut Connection,
        take_in: impl FnOnce(&mut Connection) -> Result<T>,
    ) -> Result<Option<T>> {
        let (Hold::Released(_), Some(name)) = (&self.hold, connection.file_name.clone()) else { return Ok(None) };
        let claim = || {
            ensure!(self.path.exists(), "it has been deleted");
            attach(connection, &self.path, "READ_WRITE")?;
            let resume = || {
                let (_lock, has_changed) = (lock::secure(&self.path)?, self.has_changed_elsewhere());
                ensure!(!has_changed || catalog::vet(connection)?, "it no longer holds a board");
                connection.configure(&format!("SET search_path = '{SEARCH_PATH}'"))?;
                Ok((Hold::Locked { _lock }, has_changed.then(|| take_in(connection)).transpose()?))
            };
            resume().inspect_err(|_| _ = connection.configure(DETACH))
        };
        let (hold, taken_in) = claim().with_context(|| format!("cannot open {name}"))?;
        self.hold = hold;
        Ok(taken_in)
    }

    /// DuckDB keeps what it has written to a file in memory too, up to its limit: most of RAM. Lowering the limit
    /// for a moment makes it forget.
    pub fn note_recorded(&mut self, connection: &Connection, rows: u64) -> Result<()> {
        self.recorded_in_memory += rows;
        if self.recorded_in_memory < RECORDED_IN_MEMORY {
            return Ok(());
        }
        self.recorded_in_memory = 0;
        let limit = || connection.row("SELECT current_setting('memory_limit')", |row| row.get::<_, String>(0));
        let before = limit()?;
        // If more than this is in use, DuckDB frees what it can and then refuses.
        let _ = connection.configure("SET memory_limit = '32MB'");
        connection.configure("RESET memory_limit")?;
        if limit()? == before {
            Ok(())
        } else {
            connection.configure(&format!("SET memory_limit = {}", literal(&before)))
        }
    }

    /// Writes a board that is in memory, and all the tables beside it, to a new file.
    pub fn write_copy(connection: &Connection, path: &Path) -> Result<()> {
        let path = literal(path.to_str().context("its name is not UTF-8")?);
        connection.use_threads(false)?;
        connection.configure(&format!(
            "ATTACH {path} AS ducklife_copy; COPY FROM DATABASE life TO ducklife_copy; DETACH ducklife_copy"
        ))
    }

    /// Fails if writing to `output` would replace the board's file at `board`, which need not exist yet, or its log.
    pub fn check_apart(board: &Path, output: &Path) -> Result<()> {
        let real = |path: &Path| {
            let path = std::path::absolute(fs::canonicalize(path).unwrap_or(path.to_owned())).ok()?;
            Some(fs::canonicalize(path.parent()?).ok()?.join(path.file_name()?))
        };
        let is_ours = real(output).is_some_and(|output| [real(board), real(&log_of(board))].contains(&Some(output)));
        ensure!(!is_ours, "{} is the board's own database; give another file", output.display());
        Ok(())
    }
}

fn log_of(path: &Path) -> PathBuf {
    let mut log = path.as_os_str().to_owned();
    log.push(".wal");
    log.into()
}

fn stamp(path: &Path) -> Stamp {
    [path, &log_of(path)].map(|path| fs::metadata(path).and_then(|about| Ok((about.len(), about.modified()?))).ok())
}

fn open_existing(connection: &Connection, path: &Path) -> Result<(Hold, bool)> {
    // Read-only at first: closing a writable database may rewrite it, and a refused file must stay as it is.
    attach(connection, path, "READ_ONLY")?;
    let (has_board, seen) = (catalog::vet(connection)?, stamp(path));
    connection.configure("DETACH life")?;
    attach(connection, path, "READ_WRITE")?;
    let hold = Hold::Locked { _lock: lock::secure(path)? };
    Ok((hold, if stamp(path) == seen { has_board } else { catalog::vet(connection)? }))
}

fn draft(connection: &Connection, path: &Path) -> Result<Hold> {
    let directory = path.parent().filter(|parent| parent.is_dir()).context("its directory does not exist")?;
    let scratch = tempfile::Builder::new().prefix(".ducklife-").tempdir_in(directory)?;
    attach(connection, &scratch.path().join("board"), "READ_WRITE").map(|()| Hold::Draft(scratch))
}

fn attach(connection: &Connection, path: &Path, mode: &str) -> Result<()> {
    if let Ok(about) = fs::metadata(path) {
        ensure!(about.is_file(), "it is not a file");
        ensure!(!about.permissions().readonly(), "it is read-only; make it writable, or work on a copy");
        // DuckDB makes the log again after each checkpoint, so only the umask can keep it as private as the file.
        // SAFETY: umask takes and gives a number.
        unsafe { libc::umask(libc::umask(0o077) | (!about.mode() & 0o066) as libc::mode_t) };
    }
    let sql =
        format!("ATTACH {} AS life (TYPE duckdb, {mode})", literal(path.to_str().context("its name is not UTF-8")?));
    let started = Instant::now();
    loop {
        let Err(error) = connection.configure(&sql) else { return Ok(()) };
        let message = error.to_string();
        if message.contains("not a valid DuckDB") {
            return Err(anyhow!("it is not a DuckDB database"));
        } else if message.contains("Could not read enough bytes") {
            return Err(error.context("it has been cut short"));
        } else if !message.contains("Could not set lock") {
            return Err(error);
        } else if started.elapsed() > PATIENCE || connection.cancel.is_set() {
            let holder = message.split_once("(PID ").and_then(|(_, rest)| rest.split_once(')')?.0.parse::<u32>().ok());
            return Err(Locked(holder.map(|pid| format!(" (PID {pid})")).unwrap_or_default()).into());
        }
        std::thread::sleep(Duration::from_millis(25));
    }
}
