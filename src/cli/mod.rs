//! The command line. This is the only module that uses clap.

mod census;
mod drawing;
mod identify;
mod info;
mod jump;
mod messages;
mod options;
mod output;
mod report;
mod run;
mod shell;
mod signals;
mod sql;
mod view;

use std::io;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::cancel::Interrupted;
use messages::{Usage, complain};

const EXAMPLES: &str = "\
Examples:
  ducklife                                  watch something
  ducklife gosper-glider-gun --paused       open a built-in pattern, or a file
  ducklife --soup 200x100 --wrap            a random start on a torus
  ducklife run acorn -g 5206                advance without watching
  ducklife sql -p acorn -g 5206 'SELECT name, count(*) FROM objects GROUP BY name'";

/// Conway's Life where the board is a DuckDB table and each generation is a SQL query.
///
/// With no command, opens the viewer; press ? there for its keys.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, after_help = EXAMPLES, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    view: view::Args,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Jump(jump::Args),
    Sql(sql::Args),
    Identify(identify::Args),
    Census(census::Args),
    /// List the built-in patterns
    #[command(after_help = "Examples:\n  ducklife patterns\n  ducklife run pulsar --print")]
    Patterns,
    ShowStep(info::ShowStep),
    Completions(info::Completions),
}

pub fn main() -> ExitCode {
    let cli = Cli::parse_from(std::env::args_os().map(sql::shield_comment));
    let result = match cli.command {
        None => view::main(cli.view),
        Some(Command::Run(args)) => run::main(args),
        Some(Command::Jump(args)) => jump::main(args),
        Some(Command::Sql(args)) => sql::main(args),
        Some(Command::Identify(args)) => identify::main(args),
        Some(Command::Census(args)) => census::main(args),
        Some(Command::Patterns) => info::patterns(),
        Some(Command::ShowStep(args)) => info::show_step(args),
        Some(Command::Completions(args)) => info::completions(args, Cli::command()),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    // Whoever reads our output, such as `head`, has had enough.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    complain(&error);
    match error {
        error if error.is::<Interrupted>() => ExitCode::from(signals::exit_status()),
        error if error.is::<Usage>() => ExitCode::from(2),
        _ => ExitCode::FAILURE,
    }
}
