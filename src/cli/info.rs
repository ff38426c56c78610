//! `ducklife patterns`, `show-step` and `completions`: what is built in.

use std::io::{self, Write};

use anyhow::Result;

use crate::pattern::library::PATTERNS;
use crate::step::{BUILT_IN_STEPS, Step, standalone};

pub fn patterns() -> Result<()> {
    let width = PATTERNS.iter().map(|pattern| pattern.name.len()).max().unwrap_or(0);
    let mut out = io::stdout().lock();
    Ok(PATTERNS.iter().try_for_each(|pattern| writeln!(out, "{:width$}  {}", pattern.name, pattern.description()))?)
}

/// Print a built-in step query, to copy and edit
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ducklife show-step > my.sql && ducklife --step my.sql\n  ducklife show-step age")]
pub struct ShowStep {
    /// Which step
    #[arg(default_value = "life")]
    name: String,
    /// List the built-in steps
    #[arg(long, conflicts_with = "name")]
    list: bool,
    /// Print a script that runs in plain DuckDB: the tables, the macros, the views and the step
    #[arg(long, conflicts_with = "list")]
    standalone: bool,
}

pub fn show_step(args: ShowStep) -> Result<()> {
    let mut out = io::stdout().lock();
    if !args.list {
        let step = Step::built_in(&args.name)?;
        let text = if args.standalone { standalone(&step)? } else { step.text().to_string() };
        return Ok(out.write_all(text.as_bytes())?);
    }
    for (name, text) in BUILT_IN_STEPS {
        let comment = Step::new(name, text).description();
        writeln!(out, "{name:12} {}", comment.split(". ").next().unwrap_or_default().trim_end_matches('.'))?;
    }
    Ok(())
}

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  source <(ducklife completions bash)\n  ducklife completions fish > ~/.config/fish/completions/ducklife.fish"
)]
pub struct Completions {
    shell: clap_complete::Shell,
}

pub fn completions(args: Completions, mut command: clap::Command) -> Result<()> {
    // Into memory first, because the generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "ducklife", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
