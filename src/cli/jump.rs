//! `ducklife jump`

use std::path::PathBuf;

use anyhow::{Context, Result};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::options::{self, BoardOptions, PATTERN_HELP, explained};
use super::report::{InTable, Report, Subject};
use super::usage;
use crate::cancel::Cancel;
use crate::geometry::CellSet;
use crate::native;
use crate::pattern::{Capacity, Pattern};
use crate::simulation::{Export, Simulation};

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

impl Subject for InMemory<'_> {
    fn advance(&mut self, generations: u64, progress: &mut dyn FnMut(u64)) -> Result<()> {
        let pattern = std::mem::replace(&mut self.pattern, Pattern::of(CellSet::EMPTY));
        self.pattern = native::jump(pattern, generations, &self.options, self.cancel, progress)?;
        Ok(())
    }

    fn export(&mut self) -> Export<'_> {
        Export::Pattern(&self.pattern, self.seed)
    }
}

pub fn main(args: Args) -> Result<()> {
    if args.board.record {
        return usage("`jump` skips generations, so it cannot --record them; use `run`");
    }
    let (mut start, cancel) = (args.board.start_with_cells(args.pattern)?, Cancel::default());
    args.report.check()?;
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
    // Before any file is made or replaced.
    start.check_native(loaded.as_ref(), "`jump`")?;
    match loaded {
        Some(loaded) if !is_stored => args
            .report
            .deliver(&mut InMemory { seed: loaded.seed, pattern: loaded.pattern, options, cancel: &cancel }, &cancel),
        loaded => {
            let jump = |simulation: &mut Simulation, generations, progress: &mut dyn FnMut(u64)| {
                simulation.jump(generations, &options, progress)
            };
            args.report.deliver(&mut InTable(Simulation::with_loaded(&start, loaded, &cancel)?, jump), &cancel)
        }
    }
}
