//! `ducklife run`

use std::path::PathBuf;

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::options::{self, BoardOptions, PATTERN_HELP};
use super::report::{InTable, Report};
use crate::cancel::Cancel;
use crate::simulation::Simulation;

const EXAMPLES: &str = "\
Examples:
  ducklife run r-pentomino -g 1103
  ducklife run gun.rle -g 1e4 -o later.rle
  ducklife run glider -g 32 --board 8x8 --wrap --print
  ducklife run --soup 512x512 --seed 1 -g 1000 --step bitwise --db life.duckdb";

/// Advance a board, each generation by the SQL step query
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(help = PATTERN_HELP)]
    pattern: Option<PathBuf>,
    #[command(flatten)]
    report: Report,
    #[command(flatten)]
    board: BoardOptions,
}

pub fn main(args: Args) -> Result<()> {
    let (start, cancel) = (args.board.start_with_cells(args.pattern)?, Cancel::default());
    args.report.check()?;
    let simulation = options::simulation(start, &[SIGINT, SIGTERM], &cancel)?;
    args.report.deliver(&mut InTable(simulation, Simulation::advance), &cancel)
}
