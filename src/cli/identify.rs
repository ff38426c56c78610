//! `ducklife identify`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::messages::{complain, note};
use super::options::{FOLDER_HELP, RuleOptions, explained};
use super::output::{Printer, Style};
use crate::analysis::{self, Motion, Report};
use crate::cancel::Cancel;
use crate::pattern::{Folders, Overrides};
use crate::simulation::{Ruling, Source};
use crate::step::Step;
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
    #[command(flatten)]
    rule: RuleOptions,
    /// Follow a step query that is a rule: a file, or a built-in name
    #[arg(long, value_name = "FILE-or-NAME")]
    step: Option<PathBuf>,
    #[arg(long = "patterns", value_name = "DIR", help = FOLDER_HELP)]
    folders: Vec<PathBuf>,
}

pub fn main(args: Args) -> Result<()> {
    let (mut printer, folders) = (Printer::with_columns(args.format, &COLUMNS)?, Folders::list(&args.folders)?);
    let step = args.step.as_deref().map(Step::find).transpose().context("--step")?;
    let custom_step = step.as_ref().is_some_and(|step| step.stock().is_none());
    let spec = args.rule.spec(args.patterns.first().map(PathBuf::as_path))?;
    let (board, rule) = (spec.as_ref().and_then(|spec| spec.topology), spec.map(|spec| spec.rule));
    let (overrides, ruling) =
        (Overrides { rule, board, custom_step, ..Overrides::default() }, Ruling::new(step, "`identify`"));
    let row = |path: &PathBuf| {
        let (cancel, mut notices) = (Cancel::default(), Vec::new());
        let loaded = Source::Named(folders.resolve(path.clone())).load(&overrides, &cancel, &mut notices)?;
        let report = ruling
            .of(loaded, &cancel, &mut notices)
            .and_then(|pattern| Report::of(&pattern, args.max_generations, &cancel));
        note(notices);
        report.map(|report| row(path, &report)).context(path.display().to_string())
    };
    let mut failures = 0;
    for paths in args.patterns.chunks(1024) {
        let rows: Vec<_> = paths.par_iter().with_max_len(1).map(row).collect();
        for row in rows {
            let Ok(row) = row.inspect_err(complain) else {
                failures += 1;
                continue;
            };
            printer.values(&COLUMNS.map(|column| row[column].clone()))?;
        }
    }
    printer.finish()?;
    ensure!(failures == 0, "{failures} of {} could not be identified", args.patterns.len());
    Ok(())
}

fn row(path: &Path, report: &Report) -> Value {
    let motion = report.motion;
    json!({
        "pattern": path.display().to_string(), "kind": report.kind, "population": report.population,
        "period": motion.map(|motion| motion.period), "velocity": motion.and_then(Motion::velocity),
        "dx": motion.map(|motion| motion.dx), "dy": motion.map(|motion| motion.dy),
        "apgcode": report.apgcode, "name": report.name, "lifespan": report.lifespan, "census": report.census_text(),
    })
}
