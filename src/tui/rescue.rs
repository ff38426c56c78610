//! Keeping unsaved work when the viewer is ended from outside.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;

use crate::db::BoardFile;
use crate::simulation::Simulation;

/// Writes an unsaved board, with the user's tables, and an unsaved step into `directory`.
pub fn keep(simulation: &mut Simulation, draft: Option<&str>, directory: &Path) -> Result<()> {
    let seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let path = |extension| directory.join(format!("rescued-{seconds}-{}.{extension}", std::process::id()));
    draft.map(|draft| fs::write(path("sql"), draft)).transpose()?;
    if simulation.has_unsaved_edits || simulation.state().has_unsaved_tables {
        simulation.store()?;
        simulation.read(|db, _| BoardFile::write_copy(db, &path("duckdb")))?;
    }
    Ok(())
}

/// What to tell the user for as long as `directory` has rescued work.
pub fn notice(directory: &Path) -> Option<String> {
    let entries = fs::read_dir(directory).ok()?.flatten();
    let rescued = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("rescued-"));
    let mut paths: Vec<_> = rescued.map(|entry| entry.path()).collect();
    paths.sort();
    let option =
        |path: &Path| if path.extension().is_some_and(|extension| extension == "sql") { "--step" } else { "--db" };
    let latest: Vec<_> =
        paths.iter().rev().take(2).map(|path| format!("{} {}", option(path), path.display())).collect();
    (!latest.is_empty())
        .then(|| format!("unsaved work was rescued; open it with {}, or delete it", latest.join(" and ")))
}
