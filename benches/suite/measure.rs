//! Timing a process, and printing a table.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

pub const DUCKLIFE: &str = env!("CARGO_BIN_EXE_ducklife");
/// Contestants take turns, so that a slow spell of the machine does not fall on one of them alone.
pub const ROUNDS: usize = 3;

pub struct Bench {
    scratch: tempfile::TempDir,
    filter: Option<String>,
}

#[derive(Clone)]
pub struct Measured {
    pub seconds: f64,
    pub megabytes: f64,
    pub stdout: String,
}

impl Measured {
    /// From `--json`.
    pub fn population(&self) -> Result<String> {
        let rest = self.stdout.split_once("\"population\":").context("no population in the output")?.1;
        Ok(rest.chars().take_while(char::is_ascii_digit).collect())
    }
}

impl Bench {
    pub fn new(filter: Option<String>) -> Result<Self> {
        Ok(Self { scratch: tempfile::tempdir()?, filter })
    }

    pub fn wants(&self, row: &str) -> bool {
        self.filter.as_ref().is_none_or(|word| row.to_lowercase().contains(&word.to_lowercase()))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Runs a line of `sh`, in which `ducklife` is the one under test. `None` if it takes over `limit` seconds.
    ///
    /// GNU time reports the memory, because a child of this process would inherit this one's peak.
    pub fn once_within(&self, line: &str, limit: f64) -> Result<Option<Measured>> {
        let directory = Path::new(DUCKLIFE).parent().context("no directory")?;
        let mut command = Command::new("/usr/bin/time");
        command.args(["-f", "%M", "-o", ".memory", "timeout", &limit.to_string(), "sh", "-c", line]);
        command
            .current_dir(self.scratch.path())
            .env("PATH", format!("{}:{}", directory.display(), std::env::var("PATH")?));
        let started = Instant::now();
        let output = command.output().context("cannot run GNU time")?;
        let seconds = started.elapsed().as_secs_f64();
        if output.status.code() == Some(124) {
            return Ok(None);
        }
        ensure!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        let kilobytes: f64 = std::fs::read_to_string(self.path(".memory"))?.trim().parse()?;
        Ok(Some(Measured { seconds, megabytes: kilobytes / 1024.0, stdout: String::from_utf8(output.stdout)? }))
    }

    pub fn once(&self, line: &str) -> Result<Measured> {
        self.once_within(line, 600.0)?.with_context(|| format!("{line}: timed out"))
    }

    /// The fastest of up to five runs, fewer once they add up to three seconds.
    pub fn best_within(&self, line: &str, limit: f64) -> Result<Option<Measured>> {
        let mut runs: Vec<Measured> = Vec::new();
        while runs.len() < 5 && runs.iter().map(|run| run.seconds).sum::<f64>() < 3.0 {
            let Some(run) = self.once_within(line, limit)? else { break };
            runs.push(run);
        }
        Ok((!runs.is_empty()).then(|| fastest(runs)))
    }

    pub fn best(&self, line: &str) -> Result<Measured> {
        self.best_within(line, 600.0)?.with_context(|| format!("{line}: timed out"))
    }
}

/// There must be at least one.
pub fn fastest(mut runs: Vec<Measured>) -> Measured {
    runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    runs.remove(0)
}

/// The head of a Markdown table, from its columns' names between bars.
pub fn heading(columns: &str) {
    println!("| {columns} |\n|{}", " --- |".repeat(columns.split('|').count()));
}
