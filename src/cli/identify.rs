//! `ducklife identify`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::messages::{complain, note};
use super::options::{FOLDER_HELP, explained};
use super::output::{Printer, Style};
use crate::analysis::{self, Motion, Report};
use crate::cancel::Cancel;
use crate::db::query::{Notation, Sink};
use crate::pattern::{Folders, Overrides};
use crate::rule::RuleSpec;
use crate::simulation::Source;
use crate::text::parse_count;

const EXAMPLES: &str = "\
Examples:
  ducklife identify glider pulsar acorn
  ducklife identify collection/*.rle --format csv";

const COLUMNS: [&str; 11] =
    ["pattern", "kind", "period", "velocity", "dx", "dy", "population", "apgcode", "name", "lifespan", "census"];

/// Tell what patterns are: still life, oscillator, spaceship or methuselah
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Files, built-in names, apgcodes, or - for stdin
    #[arg(required = true, value_name = "PATTERN")]
    patterns: Vec<PathBuf>,
    /// How to print the results
    #[arg(long, default_value = "table", ignore_case = true)]
    format: Style,
    /// Give up on a pattern that has neither repeated nor settled by this generation
    #[arg(short = 'g', long, value_name = "N", default_value_t = analysis::DEFAULT_LIMIT, value_parser = explained(parse_count))]
    max_generations: u64,
    /// Override the files' rules
    #[arg(long, value_name = "R", value_parser = explained(str::parse::<RuleSpec>))]
    rule: Option<RuleSpec>,
    #[arg(long = "patterns", value_name = "DIR", help = FOLDER_HELP)]
    folders: Vec<PathBuf>,
}

pub fn main(args: Args) -> Result<()> {
    let (mut printer, folders) = (Printer::new(args.format), Folders::list(&args.folders)?);
    printer.begin(&COLUMNS.map(String::from))?;
    let mut failures = 0;
    for paths in args.patterns.chunks(1024) {
        let rows: Vec<_> = paths.par_iter().with_max_len(1).map(|path| args.row(path, &folders)).collect();
        for row in rows {
            let Ok(row) = row.inspect_err(complain) else {
                failures += 1;
                continue;
            };
            let values = COLUMNS.map(|column| match &row[column] {
                Value::Null => None,
                Value::String(text) if printer.notation() == Notation::Text => Some(text.clone()),
                value => Some(value.to_string()),
            });
            // Most columns do not apply to a given pattern, and a table of NULLs is hard to read.
            let blank = (args.format == Style::Table).then_some("");
            let _ = printer.row(&values.each_ref().map(|value| value.as_deref().or(blank)))?;
        }
    }
    printer.finish()?;
    ensure!(failures == 0, "{failures} of {} could not be identified", args.patterns.len());
    Ok(())
}

impl Args {
    fn row(&self, path: &Path, folders: &Folders) -> Result<Value> {
        let (cancel, mut notices) = (Cancel::default(), Vec::new());
        let (rule, board) = (self.rule.map(|spec| spec.rule), self.rule.and_then(|spec| spec.topology));
        let loaded = Source::Named(folders.resolve(path.to_owned())).load(
            &Overrides { rule, board, ..Overrides::default() },
            &cancel,
            &mut notices,
        )?;
        note(notices);
        let name = path.display().to_string();
        note(loaded.check_native(None, "`identify`").context(name.clone())?);
        let report = Report::of(&loaded.pattern, self.max_generations, &cancel).context(name.clone())?;
        let motion = report.motion;
        Ok(json!({
            "pattern": name, "kind": report.kind, "population": report.population,
            "period": motion.map(|motion| motion.period), "velocity": motion.and_then(Motion::velocity),
            "dx": motion.map(|motion| motion.dx), "dy": motion.map(|motion| motion.dy),
            "apgcode": report.apgcode, "name": report.name, "lifespan": report.lifespan, "census": report.census_text(),
        }))
    }
}
