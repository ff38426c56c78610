//! `ducklife sql`

use std::ffi::OsString;
use std::io::{self, BufRead, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::Result;
use signal_hook::consts::SIGINT;

use super::messages::usage;
use super::options::{self, BoardOptions, PATTERN_HELP, explained};
use super::output::Style;
use super::report::progress_bar;
use super::shell::{self, Session};
use super::signals;
use crate::cancel::Cancel;
use crate::simulation::Purpose;
use crate::text::{decode, numbered_lines, parse_count};

const EXAMPLES: &str = "\
Examples:
  ducklife sql -p glider 'FROM cells'
  ducklife sql -p r-pentomino -g 1103 'FROM stats ORDER BY population DESC LIMIT 1'
  ducklife sql -p acorn -g 500 --record --format csv < questions.sql
  ducklife sql --db life.duckdb             a shell; .help lists its commands";

/// Query or change a board: one query, a script on stdin, or a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// One or more statements [default: those on stdin]
    query: Option<String>,
    #[arg(short, long, help = PATTERN_HELP)]
    pattern: Option<PathBuf>,
    /// First advance this many generations
    #[arg(short, long, value_name = "N", default_value = "0", value_parser = explained(parse_count))]
    generations: u64,
    /// How to print results
    #[arg(long, default_value = "table", ignore_case = true)]
    format: Style,
    #[command(flatten)]
    board: BoardOptions,
}

/// Keeps a query that starts with a comment from being taken for an option.
pub fn shield_comment(argument: OsString) -> OsString {
    match argument.to_str() {
        Some(text) if text.starts_with("--") && text.contains('\n') => format!(" {text}").into(),
        _ => argument,
    }
}

pub fn main(args: Args) -> Result<()> {
    if args.query.is_none() && args.pattern.as_deref() == Some(Path::new("-")) {
        return usage("stdin cannot hold both the pattern and the script; give the query as an argument");
    }
    let cancel = Cancel::default();
    let mut start = args.board.start(args.pattern)?;
    let loaded = options::load(&mut start, &[SIGINT], &cancel)?;
    let purpose = if args.generations > 0 { Purpose::Step(None) } else { Purpose::Query };
    let mut simulation = options::simulation(&start, loaded, purpose, &cancel)?;
    simulation.advance(args.generations, &mut progress_bar(args.generations))?;
    let mut session = Session::new(simulation, args.format, cancel.clone());
    match args.query {
        None if io::stdin().is_terminal() => return shell::interact(session),
        Some(query) => numbered_lines(&query).try_for_each(|(_, line)| session.take_line(line))?,
        None => run_script(&mut session, &cancel)?,
    }
    session.finish()
}

fn run_script(session: &mut Session, cancel: &Cancel) -> Result<()> {
    let mut input = io::BufReader::with_capacity(1 << 16, io::stdin());
    while !session.has_quit {
        // Whoever writes the script may be waiting for an answer, or to use the file.
        if input.buffer().is_empty() {
            session.simulation.release()?;
        }
        let mut line = Vec::new();
        if signals::while_waiting(cancel, || input.read_until(b'\n', &mut line))?? == 0 {
            break;
        }
        numbered_lines(&decode(&line)).try_for_each(|(_, line)| session.take_line(line))?;
    }
    Ok(())
}
