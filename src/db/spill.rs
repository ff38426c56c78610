//! Where DuckDB may put what does not fit in memory.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use tempfile::TempDir;

/// A private directory, which is locked for as long as its process lives.
pub struct Spill {
    directory: TempDir,
    _lock: File,
}

impl Spill {
    /// Also removes what killed processes have left.
    pub fn new() -> Option<Spill> {
        let cache = dirs::cache_dir()?.join("ducklife");
        DirBuilder::new().recursive(true).mode(0o700).create(&cache).ok()?;
        // One process at a time, or a directory that is about to be locked would pass for an abandoned one.
        let _turn = File::open(&cache).ok().filter(|cache| cache.lock().is_ok())?;
        for entry in fs::read_dir(&cache).ok()?.flatten() {
            let is_spill = entry.file_name().to_string_lossy().starts_with("spill-");
            if is_spill && File::open(entry.path()).is_ok_and(|directory| directory.try_lock().is_ok()) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        let directory = tempfile::Builder::new().prefix("spill-").tempdir_in(cache).ok()?;
        let _lock = File::open(directory.path()).ok().filter(|directory| directory.lock().is_ok())?;
        Some(Spill { directory, _lock })
    }

    pub fn path(&self) -> PathBuf {
        self.directory.path().join("duckdb")
    }
}
