//! `ducklife jump`

use std::path::PathBuf;

use anyhow::{Context, Result};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::messages::{note, print, usage};
use super::options::{self, BoardOptions, PATTERN_HELP, explained};
use super::report::{Advancing, Report};
use crate::cancel::Cancel;
use crate::geometry::CellSet;
use crate::native;
use crate::pattern::{Capacity, Pattern};
use crate::simulation::{Export, Progress, Purpose, Ruling, Simulation, State};

const EXAMPLES: &str = "\
Examples:
  ducklife jump gosper-glider-gun -g 2^30
  ducklife jump metapixel.mc.gz -g 1e9 -o later.mc --memory 2G
  ducklife jump --db life.duckdb -g 1e6      and then query or watch it";

/// Reach the same board as `run`, by the native engines
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(help = PATTERN_HELP)]
    pattern: Option<PathBuf>,
    #[command(flatten)]
    report: Report,
    /// Force an engine [default: whichever proves faster]
    #[arg(long, ignore_case = true)]
    engine: Option<Engine>,
    /// The most memory for the engines, such as 500M or 2G; a bare number is megabytes [default: a quarter of RAM]
    #[arg(long, value_name = "SIZE", value_parser = explained(parse_memory))]
    memory: Option<usize>,
    #[command(flatten)]
    board: BoardOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Engine {
    Tiles,
    Hashlife,
}

fn parse_memory(text: &str) -> Result<usize> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.to_lowercase();
    let power = match unit.as_str() {
        "" => Some(2),
        unit => {
            ["", "k", "m", "g", "t"].iter().position(|known| *known == unit.trim_end_matches('b').trim_end_matches('i'))
        }
    };
    let bytes = number.trim().parse::<f64>().ok().zip(power).map(|(number, power)| number * 1024f64.powi(power as i32));
    Ok(bytes.filter(|&bytes| bytes >= 65536.0).context("expected a size of at least 64K, such as 500M or 2G")? as usize)
}

/// A board that is in no table, and so may be far too large for one.
struct InMemory<'a> {
    pattern: Pattern,
    seed: Option<u64>,
    options: native::Options,
    cancel: &'a Cancel,
}

impl Advancing for InMemory<'_> {
    fn advance(&mut self, generations: u64, progress: Progress) -> Result<()> {
        let pattern = std::mem::replace(&mut self.pattern, Pattern::of(CellSet::EMPTY));
        self.pattern = native::jump(pattern, generations, &self.options, self.cancel, progress)?;
        Ok(())
    }

    fn export(&mut self) -> Export<'_> {
        Export::Pattern(&self.pattern, self.seed)
    }
}

/// A board whose step keeps colours. Only its table knows what the column is called.
struct InTable(Simulation, native::Options);

impl Advancing for InTable {
    fn advance(&mut self, generations: u64, progress: Progress) -> Result<()> {
        self.0.jump(generations, &self.1, progress)
    }

    fn export(&mut self) -> Export<'_> {
        Export::Table(&mut self.0)
    }
}

pub fn main(args: Args) -> Result<()> {
    if args.board.record {
        return usage("`jump` skips generations, so it cannot --record them; use `run`");
    }
    let (mut start, cancel) = (args.board.start_with_cells(args.pattern)?, Cancel::default());
    args.report.check(&start)?;
    let mut options = native::Options::default();
    options.memory = args.memory.unwrap_or(options.memory);
    options.engine = match args.engine {
        None => native::Engine::Auto,
        Some(Engine::Tiles) => native::Engine::Tiles,
        Some(Engine::Hashlife) => native::Engine::HashLife,
    };

    let is_stored = start.storage.is_some();
    start.overrides.capacity = if is_stored { Capacity::Table } else { Capacity::Memory };
    let loaded = options::load(&mut start, &[SIGINT, SIGTERM], &cancel)?;
    let in_memory = |pattern, seed| InMemory { pattern, seed, options, cancel: &cancel };
    if start.given_step().is_some_and(|step| step.sets_up(&["colour"])) && !is_stored {
        let mut board = InTable(options::simulation(&start, loaded, Purpose::Query, &cancel)?, options);
        let animation = args.report.advance(&mut board)?;
        return print(args.report.write(&mut board, animation, &cancel)?);
    }
    let mut animation = None;
    let mut board = match loaded {
        Some(loaded) if !is_stored => {
            let (seed, mut notices) = (loaded.seed, Vec::new());
            let pattern = Ruling::new(start.given_step().cloned(), "`jump`").of(loaded, &cancel, &mut notices)?;
            note(notices);
            let mut board = in_memory(pattern, seed);
            animation = args.report.advance(&mut board)?;
            board
        }
        loaded => {
            let mut board = in_memory(Pattern::of(CellSet::EMPTY), None);
            let mut jump = |pattern, state: &State| {
                board = in_memory(pattern, state.board.seed);
                animation = args.report.advance(&mut board)?;
                Ok(board.pattern.clone())
            };
            options::simulation(&start, loaded, Purpose::Jump(&mut jump), &cancel)?.release()?;
            board
        }
    };
    print(args.report.write(&mut board, animation, &cancel)?)
}
