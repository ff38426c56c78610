//! `ducklife run`

use std::path::PathBuf;

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::messages::{note, print};
use super::options::{self, BoardOptions, PATTERN_HELP};
use super::report::{Advancing, Report};
use crate::cancel::{Cancel, Interrupted};
use crate::simulation::{Export, Progress, Purpose, Simulation};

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

struct InTable(Simulation);

impl Advancing for InTable {
    fn advance(&mut self, generations: u64, progress: Progress) -> Result<()> {
        let advanced = self.0.advance(generations, progress);
        note(self.0.take_notices());
        advanced.map_err(|error| match error.is::<Interrupted>() {
            true => error.context(format!("interrupted at generation {}", self.0.board().generation)),
            false => error,
        })
    }

    fn export(&mut self) -> Export<'_> {
        Export::Table(&mut self.0)
    }
}

pub fn main(Args { pattern, report, board }: Args) -> Result<()> {
    let (mut start, cancel) = (board.start_with_cells(pattern)?, Cancel::default());
    report.check(&start)?;
    let loaded = options::load(&mut start, &[SIGINT, SIGTERM], &cancel)?;
    let purpose = if report.generations > 0 { Purpose::Step(report.format()) } else { Purpose::Query };
    let mut board = InTable(options::simulation(&start, loaded, purpose, &cancel)?);
    let animation = report.advance(&mut board)?;
    let text = report.write(&mut board, animation, &cancel)?;
    board.0.release()?;
    print(text)
}
