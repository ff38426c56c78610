//! `ducklife census`

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::messages::{note, tell, usage};
use super::options::{RuleOptions, explained};
use super::output::{Printer, Style};
use super::signals;
use crate::analysis::census::{Census, Haul, UNFINISHED};
use crate::cancel::Cancel;
use crate::db::Shards;
use crate::geometry::CellSet;
use crate::pattern::census_soup::Symmetry;
use crate::pattern::{BoardRule, Overrides, Pattern, Soup};
use crate::rule::{Rule, RuleSpec};
use crate::simulation::{Ruling, Source};
use crate::step::Step;
use crate::text::parse_count;

const EXAMPLES: &str = "\
Examples:
  ducklife census --soups 1000
  ducklife census --soups 5e3 -o hauls          stop it and run it again: only what is missing is done
  ducklife census --soups 500 --rule HighLife --symmetry D2_+1 --prefix mine_ --format csv";

/// What first turns up after so many soups is rare.
const COMMON_SOUPS: u64 = 20_000;

/// Run random soups to their end, and count what is left
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// How many soups: 1000, 1e6
    #[arg(long, value_name = "N", value_parser = explained(parse_count))]
    soups: u64,
    /// What the soups' ids start with [default: the one that DIR has, else a new one]
    #[arg(long, value_name = "P")]
    prefix: Option<String>,
    /// The number of the first soup
    #[arg(long, value_name = "I", default_value = "0", value_parser = explained(parse_count))]
    first: u64,
    #[command(flatten)]
    rule: RuleOptions,
    /// Follow a step query that is a rule: a file, or a built-in name
    #[arg(long, value_name = "FILE-or-NAME")]
    step: Option<PathBuf>,
    /// One of apgsearch's: C1, C2_1, C4_4, D2_+1, D4_x1, D8_1, 1x256 ...
    #[arg(long, value_name = "S", default_value = "C1", value_parser = explained(str::parse::<Symmetry>))]
    symmetry: Symmetry,
    /// Keep the results in this directory, as Parquet
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// How to print the results
    #[arg(long, default_value = "table", ignore_case = true)]
    format: Style,
}

pub fn main(args: Args) -> Result<()> {
    let cancel = Cancel::default();
    signals::catch(&[SIGINT, SIGTERM], &cancel)?;
    let soups = args.first..args.first + args.soups;
    ensure!(i64::try_from(soups.end).is_ok(), "a soup's number must be under 2^63");
    let rule = args.ruled(&cancel)?;
    let fresh = format!("dl_{:06}{:06}_", Soup::fresh_seed(), Soup::fresh_seed());
    let mut census =
        Census::new(rule.clone(), args.symmetry, args.prefix.as_ref().unwrap_or(&fresh), &Default::default())?;
    census.check_settles(&cancel)?;
    let mut shards = args.output.as_ref().map(|path| Shards::open(path, &rule, args.symmetry, &cancel)).transpose()?;
    if args.prefix.is_none() {
        census.prefix = shards.as_ref().map_or(Ok(fresh.clone()), |shards| shards.prefix(fresh))?;
        note([format!("the prefix is {}", census.prefix)]);
    }

    let style = ProgressStyle::with_template("soup {human_pos} of {human_len} {wide_bar} {per_sec:0}, {eta} left")?;
    let bar = ProgressBar::new(args.soups).with_style(style).with_finish(ProgressFinish::AndClear);
    let (seen, counted) = (Mutex::new(HashSet::new()), AtomicU64::new(0));
    let progress = |more, haul: &Haul| {
        bar.inc(more);
        let is_late = counted.fetch_add(more, Ordering::Relaxed) >= COMMON_SOUPS;
        for (apgcode, finds) in &haul.objects {
            let is_new = seen.lock().is_ok_and(|mut seen| !seen.contains(apgcode) && seen.insert(apgcode.clone()));
            if is_new && is_notable(apgcode, is_late) {
                bar.suspend(|| tell(format!("rare: {apgcode} in {}", census.soup_name(finds.soups[0]))));
            }
        }
    };
    let count = |soups| census.count(soups, &cancel, &progress);
    let haul = match &mut shards {
        Some(shards) => shards.gather(&census, soups, &count, &|more| (bar.inc(more), bar.reset_eta()).0)?,
        None => count(soups)?,
    };
    drop(bar);
    report(&census, &haul, args.format)
}

impl Args {
    fn ruled(&self, cancel: &Cancel) -> Result<Rule> {
        let step = self.step.as_deref().map(Step::find).transpose().context("--step")?;
        let given = match self.rule.spec(None)? {
            Some(RuleSpec { topology: Some(_), .. }) => {
                return usage("--rule: a census runs on the plane, and takes no board");
            }
            spec => spec.map_or(Rule::life(), |spec| spec.rule),
        };
        let empty = Pattern { rule: BoardRule::Known(given.clone()), ..Pattern::of(CellSet::EMPTY) };
        let loaded = Source::Pattern(Box::new(empty)).load(&Overrides::default(), cancel, &mut Vec::new())?;
        let BoardRule::Known(rule) = Ruling::new(step, "a census").of(loaded, cancel, &mut Vec::new())?.rule else {
            return Ok(given);
        };
        note(self.step.as_ref().map(|_| format!("the step is the rule {rule}")));
        Ok(rule)
    }
}

/// Small still lifes are too many to be told of.
fn is_notable(apgcode: &str, is_late: bool) -> bool {
    match apgcode.strip_prefix("xs").and_then(|rest| rest.split('_').next()?.parse::<u32>().ok()) {
        Some(cells) => is_late && cells >= 24,
        None => is_late || !apgcode.starts_with('x'),
    }
}

fn report(census: &Census, haul: &Haul, format: Style) -> Result<()> {
    let mut printer = Printer::with_columns(format, &["apgcode", "name", "count", "soup"])?;
    for (apgcode, finds) in haul.ranked() {
        let soup = finds.soups.first().map(|&number| census.soup_name(number));
        printer.values(&[json!(apgcode), json!(census.name_of(apgcode)), json!(finds.count), json!(soup)])?;
    }
    printer.finish()?;
    if let Some(unfinished) = haul.objects.get(UNFINISHED) {
        let names: Vec<_> = unfinished.soups.iter().map(|&number| census.soup_name(number)).collect();
        note([format!("these soups went past their budget, and nothing in them is counted: {}", names.join(" "))]);
    }
    let longest = haul.longest_lived.iter().map(|&(lifespan, soup)| format!("{} ({lifespan})", census.soup_name(soup)));
    note(longest.reduce(|all, next| all + ", " + &next).map(|all| format!("the longest-lived, in generations: {all}")));
    Ok(())
}
