//! `ducklife identify`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::messages::{complain, note};
use super::options::explained;
use super::output::{Printer, Style};
use crate::analysis::{self, Identity, Object};
use crate::cancel::Cancel;
use crate::db::query::{Notation, Sink};
use crate::pattern::{BoardRule, Capacity, Overrides};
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
    /// Files, built-in names, or - for stdin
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
}

pub fn main(args: Args) -> Result<()> {
    let mut printer = Printer::new(args.format);
    printer.begin(&COLUMNS.map(String::from))?;
    let mut failures = 0;
    for paths in args.patterns.chunks(1024) {
        let rows: Vec<_> = paths.par_iter().with_max_len(1).map(|path| args.row(path)).collect();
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
    fn row(&self, path: &Path) -> Result<Value> {
        let (cancel, mut notices) = (Cancel::default(), Vec::new());
        let (rule, board) = (self.rule.map(|spec| spec.rule), self.rule.and_then(|spec| spec.topology));
        let loaded = Source::Named(path.to_owned()).load(
            &Overrides { rule, board, ..Overrides::default() },
            &cancel,
            &mut notices,
        )?;
        note(notices);
        let name = path.display().to_string();
        note(loaded.check_native(None, "`identify`").context(name.clone())?);
        let pattern = loaded.pattern;
        let BoardRule::Known(rule) = pattern.rule else { anyhow::bail!("{name}: its rule is custom") };
        let cells = pattern.cells.into_layers(Capacity::Table).context(name.clone())?.into_merged();
        let identity =
            analysis::identify(&cells, &rule, pattern.topology, self.max_generations, &cancel).context(name.clone())?;
        let mut row = describe(&identity, cells.population());
        (row["pattern"], row["population"]) = (name.into(), cells.population().into());
        if !pattern.topology.is_plane() {
            row["apgcode"] = Value::Null;
        }
        Ok(row)
    }
}

fn describe(identity: &Identity, start_population: u64) -> Value {
    match identity {
        Identity::Periodic(species) => {
            let motion = species.motion;
            json!({
                "kind": motion.kind().to_string(), "period": motion.period, "velocity": motion.velocity(),
                "dx": motion.dx, "dy": motion.dy, "apgcode": species.apgcode, "name": species.name,
            })
        }
        Identity::Settles { lifespan, census } => {
            // LifeWiki keeps the word for patterns that last at least 100 generations.
            let kind = match lifespan {
                _ if start_population == 0 => "empty",
                100.. => "methuselah",
                _ if census.is_empty() => "dies",
                _ => "settles",
            };
            json!({"kind": kind, "lifespan": lifespan, "census": census_text(census)})
        }
        Identity::Unknown { generation, population } => {
            json!({"kind": "unknown", "census": format!("unsettled: {population} cells at generation {generation}")})
        }
    }
}

/// "8 block, 6 glider, 1 xs9_4aar", the commonest first.
fn census_text(census: &[Object]) -> String {
    let mut counts = BTreeMap::<&str, usize>::new();
    for species in census.iter().filter_map(Object::species) {
        *counts.entry(species.name.unwrap_or(&species.apgcode)).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let parts: Vec<_> = counts.into_iter().map(|(name, count)| format!("{count} {name}")).collect();
    if parts.is_empty() { "nothing".to_string() } else { parts.join(", ") }
}
