//! `ducklife [PATTERN]`: the viewer.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGTSTP};

use super::messages::usage;
use super::options::{BoardOptions, PATTERN_HELP, explained, state_directory};
use super::signals;
use crate::cancel::Cancel;
use crate::geometry::Size;
use crate::pattern::Soup;
use crate::simulation::{Purpose, Simulation, Source, Start};
use crate::step::Step;
use crate::text::parse_count;
use crate::tui;

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = PATTERN_HELP)]
    pattern: Option<PathBuf>,
    /// Start paused
    #[arg(long)]
    paused: bool,
    /// Generations a second: 30, 1e6, 2^20. Native engines take over when SQL cannot keep up
    #[arg(long, value_name = "N", default_value_t = tui::DEFAULT_SPEED, value_parser = explained(parse_speed))]
    speed: u64,
    /// Never hand over to a native engine
    #[arg(long)]
    sql_only: bool,
    /// The colours [default: dark, unless COLORFGBG says that the terminal is light]
    #[arg(long, ignore_case = true)]
    theme: Option<Theme>,
    #[command(flatten)]
    board: BoardOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Theme {
    Dark,
    Light,
}

fn parse_speed(text: &str) -> Result<u64> {
    let speed = parse_count(text)?;
    ensure!(speed > 0, "expected at least 1; --paused starts without playing");
    Ok(speed)
}

pub fn main(args: Args) -> Result<()> {
    let mut start = args.board.start(args.pattern)?;
    if !io::stdout().is_terminal() {
        return usage(
            "the viewer needs a terminal; without one, use `ducklife run PATTERN -g N`, perhaps with --print",
        );
    }
    let window = tui::window_size()?;
    let soup = start.overrides.wrap_size.unwrap_or_default();
    start.overrides.wrap_size =
        Some(Size { width: window.width.max(soup.width), height: window.height.max(soup.height) });
    if start.source.is_none() && !start.resumes() {
        start.source = Some(something_to_watch(&start, window));
    }
    let (cancel, flags, mut notices) = (Cancel::default(), tui::Signals::default(), Vec::new());
    let loaded = start.load(&cancel, &mut notices)?;
    let mut simulation = Simulation::start(&start, loaded, Purpose::Step(None), &cancel)?;
    simulation.is_sql_only = args.sql_only;
    notices.extend(simulation.take_notices());
    signals::note(&[SIGINT, SIGTERM, SIGHUP], &flags.end)?;
    signal_hook::flag::register(SIGTSTP, flags.suspend.flag())?;
    let is_light = args.theme.map(|theme| theme == Theme::Light);
    tui::run(
        simulation,
        notices,
        &flags,
        tui::Settings { is_paused: args.paused, speed: args.speed, is_light, rescue_directory: state_directory() },
    )
}

/// The gun works only in Life and in open space, so anywhere else a soup is the better show.
fn something_to_watch(start: &Start, window: Size) -> Source {
    let overrides = &start.overrides;
    if start.given_step().is_some_and(Step::brings_cells) {
        return Source::Empty;
    }
    if overrides.rule.is_none() && overrides.board.is_none() && !overrides.wrap && start.step.is_none() {
        return Source::Named("gosper-glider-gun".into());
    }
    let topology = overrides.board.unwrap_or_default();
    Source::Soup(Soup::filling(topology, window, start.seed.unwrap_or_else(Soup::fresh_seed)))
}
