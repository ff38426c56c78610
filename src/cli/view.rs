//! `ducklife [PATTERN]`: the viewer.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGTSTP};

use super::messages::usage;
use super::options::{BoardOptions, PATTERN_HELP, state_directory};
use super::signals;
use crate::cancel::Cancel;
use crate::geometry::Size;
use crate::pattern::Soup;
use crate::simulation::{Purpose, Simulation, Source, Start};
use crate::tui;

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = PATTERN_HELP)]
    pattern: Option<PathBuf>,
    /// Start paused
    #[arg(long)]
    paused: bool,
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
    notices.extend(simulation.take_notices());
    signals::note(&[SIGINT, SIGTERM, SIGHUP], &flags.end)?;
    signal_hook::flag::register(SIGTSTP, flags.suspend.flag())?;
    let is_light = args.theme.map(|theme| theme == Theme::Light);
    tui::run(
        simulation,
        notices,
        &flags,
        tui::Settings { is_paused: args.paused, is_light, rescue_directory: state_directory() },
    )
}

/// The gun works only in Life and in open space, so anywhere else a soup is the better show.
fn something_to_watch(start: &Start, window: Size) -> Source {
    let overrides = start.overrides;
    if overrides.rule.is_none() && overrides.board.is_none() && !overrides.wrap && start.step.is_none() {
        return Source::Named("gosper-glider-gun".into());
    }
    let topology = overrides.board.unwrap_or_default();
    Source::Soup(Soup::filling(topology, window, start.seed.unwrap_or_else(Soup::fresh_seed)))
}
