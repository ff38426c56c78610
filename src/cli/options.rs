//! The options that choose a start, which are the same on every command that has a board.

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};

use super::messages::{Usage, note, usage};
use super::signals;
use crate::cancel::Cancel;
use crate::geometry::{Edges, Size, Topology};
use crate::pattern::{Folders, Overrides, Soup, WrapWithoutBoard};
use crate::rule::{self, Nearby, Rule, RuleSpec};
use crate::simulation::{Loaded, Purpose, Simulation, Source, Start, StepRequest, Storage};
use crate::step::Step;

pub const PATTERN_HELP: &str = "A file, a built-in name (see `ducklife patterns`), an apgcode, or - for stdin";
pub const FOLDER_HELP: &str = "A directory of further patterns, to be found by name; may be given again";

#[derive(clap::Args)]
#[command(next_help_heading = "The start")]
pub struct BoardOptions {
    /// Start from random cells in a rectangle of this size
    #[arg(long, value_name = "WxH", value_parser = explained(str::parse::<Size>))]
    pub soup: Option<Size>,
    /// The share of the soup that is alive, such as 0.5 or 50% [default: 0.35]
    #[arg(long, value_name = "P", requires = "soup", value_parser = explained(parse_density))]
    density: Option<f64>,
    /// A seed gives the same soup on every machine [default: a new one]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    #[command(flatten)]
    rule: RuleOptions,
    /// A bounded board with dead edges [default: the file's board, else the unbounded plane]
    #[arg(long, value_name = "WxH", value_parser = explained(str::parse::<Size>))]
    board: Option<Size>,
    /// Join the board's edges into a torus; without --board, one that holds the soup and fills the viewer's window
    #[arg(long)]
    wrap: bool,
    /// The step query: a file, a built-in name (see `ducklife show-step --list`), or `stored` with --db
    #[arg(long, value_name = "FILE-or-NAME")]
    step: Option<PathBuf>,
    /// Keep the board in a DuckDB file; with no pattern, resume it
    #[arg(long, value_name = "FILE")]
    db: Option<PathBuf>,
    /// Start the --db file's board afresh; your own tables in it stay
    #[arg(long, requires = "db")]
    replace: bool,
    /// Keep every generation in the table `history`
    #[arg(long)]
    pub record: bool,
    #[arg(long = "patterns", value_name = "DIR", help = FOLDER_HELP)]
    folders: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct RuleOptions {
    /// The rule, in place of a file's: B36/S23, HighLife, /2/3, WireWorld, R5,C2,S33-57,B34-45, B3/S23:T100,60 ...
    #[arg(long, value_name = "R")]
    rule: Option<String>,
    /// A directory of Golly's .rule files; may be given again
    #[arg(long = "rules", value_name = "DIR")]
    rule_folders: Vec<PathBuf>,
}

impl RuleOptions {
    /// Makes the folders known. A table is first looked for beside the pattern, or else in the current directory.
    pub fn spec(&self, pattern: Option<&Path>) -> Result<Option<RuleSpec>> {
        rule::add_folders(&self.rule_folders)?;
        let find = |text: &String| RuleSpec::find(text, &Nearby::beside(pattern.unwrap_or(Path::new(""))));
        self.rule.as_ref().map(find).transpose().or_else(|error| usage(&format!("--rule: {error:#}")))
    }
}

/// Makes clap show the whole chain of causes when `parse` fails.
pub fn explained<T>(parse: fn(&str) -> Result<T>) -> impl Fn(&str) -> Result<T, String> + Clone {
    move |text| parse(text).map_err(|error| crate::text::printable_lines(&format!("{error:#}")))
}

fn parse_density(text: &str) -> Result<f64> {
    let density =
        text.strip_suffix('%').map_or(text.parse(), |percent| percent.parse().map(|percent: f64| percent / 100.0));
    density
        .ok()
        .filter(|density| (0.0..=1.0).contains(density))
        .ok_or(anyhow!("expected a number from 0 to 1, or 0% to 100%"))
}

impl BoardOptions {
    pub fn start(&self, pattern: Option<PathBuf>) -> Result<Start> {
        let folders = Folders::list(&self.folders)?;
        let pattern = pattern.map(|path| folders.resolve(path));
        let (rule, topology) = self.rule.spec(pattern.as_deref())?.map(|spec| (spec.rule, spec.topology)).unzip();
        let source = match (pattern, self.soup) {
            (Some(_), Some(_)) => return usage("give a pattern or --soup, not both"),
            (Some(path), None) => Some(Source::Named(path)),
            (None, Some(size)) => {
                let (density, seed) =
                    (self.density.unwrap_or(Soup::DEFAULT_DENSITY), self.seed.unwrap_or_else(Soup::fresh_seed));
                Some(Source::Soup(Soup { size, density, seed }))
            }
            (None, None) => None,
        };
        let board = match (self.board, topology.flatten()) {
            (Some(_), Some(_)) => return usage("give the board by --board or after the rule's colon, not both"),
            (Some(size), None) => Some(Topology::sized(size, Edges::Dead)?),
            (None, topology) => topology,
        };
        Ok(Start {
            source,
            overrides: Overrides { rule, board, wrap: self.wrap, wrap_size: self.soup, ..Overrides::default() },
            seed: self.seed,
            step: self.step_request()?,
            storage: self.db.clone().map(|path| Storage { path, replace: self.replace }),
            record: self.record,
            folders: Arc::new(folders),
        })
    }

    /// Like [`Self::start`], for commands that have nothing to do on an empty board.
    pub fn start_with_cells(&self, pattern: Option<PathBuf>) -> Result<Start> {
        let start = self.start(pattern)?;
        match &start.storage {
            _ if start.source.is_some() || start.resumes() || start.given_step().is_some_and(Step::brings_cells) => {
                Ok(start)
            }
            Some(Storage { path, replace: false }) => {
                Err(anyhow!("{}: no such file to resume; give a pattern to start it", path.display()))
            }
            _ => usage("give a pattern, such as `glider` or a file; or --soup WxH; or --db FILE to resume"),
        }
    }

    fn step_request(&self) -> Result<Option<StepRequest>> {
        let Some(name) = &self.step else {
            note_unused_edit();
            return Ok(None);
        };
        match (name == Path::new("stored"), &self.db) {
            (true, None) => usage("--step stored is the step in a --db file; give that file"),
            (true, Some(_)) => Ok(Some(StepRequest::Stored)),
            (false, _) => Ok(Some(StepRequest::Given(Step::find(name).context("--step")?))),
        }
    }
}

/// Someone who has edited the file and sees no change deserves to know why. It is never loaded unasked.
fn note_unused_edit() {
    let path = Path::new("sql/step.sql");
    if path.is_file()
        && Step::from_file(path).is_ok_and(|edited| edited.differs_from(&Step::default_for(&Rule::life())))
    {
        note(["./sql/step.sql differs from the built-in step, which is what runs; to use it, pass --step sql/step.sql, or rebuild with `cargo run`".to_string()]);
    }
}

/// Reads the start's pattern, unless it resumes a file. Signals are caught only afterwards, since stdin may block.
pub fn load(start: &mut Start, signals: &[i32], cancel: &Cancel) -> Result<Option<Loaded>> {
    let mut notices = Vec::new();
    let loaded = start.load(cancel, &mut notices).map_err(as_usage)?;
    note(notices);
    signals::catch(signals, cancel)?;
    Ok(loaded)
}

pub fn simulation(start: &Start, loaded: Option<Loaded>, purpose: Purpose, cancel: &Cancel) -> Result<Simulation> {
    let mut simulation = Simulation::start(start, loaded, purpose, cancel).map_err(as_usage)?;
    note(simulation.take_notices());
    Ok(simulation)
}

/// A private directory for what should outlast a run.
pub fn state_directory() -> Option<PathBuf> {
    let directory = dirs::state_dir().or_else(dirs::data_dir)?.join("ducklife");
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&directory).ok().map(|()| directory)
}

fn as_usage(error: anyhow::Error) -> anyhow::Error {
    error.downcast::<WrapWithoutBoard>().map_or_else(|error| error, |mistake| Usage(mistake.to_string()).into())
}
