//! The viewer. A key becomes an intent, the intent changes the state, and the state is drawn.
//! A worker thread owns the simulation, and sends a frame whenever the board changes.

mod actions;
mod app;
mod building;
mod console;
mod counter;
mod draw;
mod keys;
mod lesson;
mod menu;
mod playback;
mod pointer;
mod rescue;
mod step_editor;
mod terminal;
mod theme;
mod viewport;
mod worker;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use crossterm::event::{Event, KeyEventKind};
use ratatui::layout::Rect as Area;

use crate::cancel::{Cancel, Interrupted};
use crate::geometry::Size;
use crate::simulation::{Edit, Simulation};
use app::{App, TerminalTask};
pub use playback::DEFAULT_SPEED;
pub use terminal::Terminal;
use theme::Theme;
use viewport::Zoom;
use worker::{Reply, Request, Worker};

pub struct Settings {
    pub is_paused: bool,
    /// In generations a second.
    pub speed: u64,
    /// `None` guesses from the environment.
    pub is_light: Option<bool>,
    /// Where unsaved work goes if the viewer is ended from outside.
    pub rescue_directory: Option<PathBuf>,
}

/// Flags that signals set.
#[derive(Default)]
pub struct Signals {
    pub end: Cancel,
    pub suspend: Cancel,
}

fn screen() -> Result<Area> {
    let (columns, rows) = crossterm::terminal::size()?;
    Ok(Area::new(0, 0, columns, rows))
}

/// How many cells fill the window at the usual zoom.
pub fn window_size() -> Result<Size> {
    let screen = screen()?;
    Ok(Size {
        width: screen.width.max(1).into(),
        height: 2 * i64::from(screen.height.saturating_sub(draw::FOOTER_ROWS).max(1)),
    })
}

/// Runs until the user quits, a signal ends it or the terminal closes.
pub fn run(simulation: Simulation, mut notices: Vec<String>, signals: &Signals, settings: Settings) -> Result<()> {
    let (folders, is_sql_only) = (Arc::clone(&simulation.folders), simulation.is_sql_only);
    let (worker, frame) = Worker::start(simulation)?;
    let mut theme = Theme::from_environment();
    theme.is_light = settings.is_light.unwrap_or(theme.is_light);
    let mut app = App::new(worker, frame, theme);
    app.viewport.area = draw::Panes::of(&app, screen()?).board;
    (app.folders, app.is_sql_only, app.playback) = (folders, is_sql_only, playback::Playback::new(settings.speed));
    app.fit(Zoom::USUAL);
    app.shows_step = draw::has_room_for_step(&app);
    app.playback.set_playing(!settings.is_paused);
    notices.extend(settings.rescue_directory.as_deref().and_then(rescue::notice));
    app.notify(notices.join("; "));

    let outcome = Terminal::take().and_then(|mut terminal| interact(&mut app, &mut terminal, signals));
    // The terminal is back to normal here, so a further Ctrl-C is a signal, and ends the wait.
    signals.end.clear();
    let mut simulation = app.worker.finish(&signals.end)?;
    if let (Err(_), Some(directory)) = (&outcome, &settings.rescue_directory) {
        rescue::keep(&mut simulation, app.editor.unsaved_draft(), directory)?;
    }
    simulation.release()?;
    outcome?.map_err(Into::into)
}

/// Fails if the viewer was ended from outside. The user's own Ctrl-C is the inner error.
fn interact(app: &mut App, terminal: &mut Terminal, signals: &Signals) -> Result<Result<(), Interrupted>> {
    let (mut is_stale, mut was_busy, mut typed_ahead) = (true, false, VecDeque::new());
    loop {
        signals.end.check()?;
        if signals.suspend.is_set() {
            signals.suspend.clear();
            app.terminal_task.get_or_insert(TerminalTask::Suspend);
        }
        while let Some(reply) = app.worker.receive()? {
            is_stale |= !matches!(reply, Reply::Done(_)) || !app.wet_paint.is_empty() || app.console.running.is_some();
            app.receive(reply);
        }
        while app.terminal_task.is_none()
            && !app.is_waiting()
            && let Some(event) = typed_ahead.pop_front()
        {
            is_stale |= take(app, event);
        }
        is_stale |= app.terminal_task.is_some() || std::mem::replace(&mut was_busy, app.is_busy()) != was_busy;
        match app.terminal_task.take() {
            Some(TerminalTask::Quit) => return Ok(Ok(())),
            Some(TerminalTask::Abort) => return Ok(Err(Interrupted)),
            Some(TerminalTask::Suspend) => terminal.suspend()?,
            Some(TerminalTask::EditStep) => edit_step(app, terminal),
            Some(TerminalTask::Copy(text)) => {
                terminal.copy(&text)?;
                app.notify("copied; it is on the clipboard as RLE, if the terminal lets programs set that");
            }
            None => {}
        }
        // Before drawing, so that the worker computes the next frame meanwhile.
        is_stale |= app.tick();
        if std::mem::take(&mut is_stale) {
            terminal.draw(|frame| draw::screen(frame, app))?;
            app.tick();
        }
        // Events that have piled up are all taken before the next drawing, but cannot hold it up for long.
        let (mut patience, mut first) = (app.patience(), None);
        while app.terminal_task.is_none()
            && first.is_none_or(|first: Instant| first.elapsed().as_millis() < 15)
            && let Some(event) = terminal.event(patience)?
        {
            if app.is_waiting() || !typed_ahead.is_empty() {
                typed_ahead.push_back(event);
            } else {
                is_stale |= take(app, event);
            }
            (patience, first) = (Duration::ZERO, first.or(Some(Instant::now())));
        }
    }
}

/// Says whether the screen may have changed.
fn take(app: &mut App, event: Event) -> bool {
    match event {
        Event::Key(key) if key.kind != KeyEventKind::Release => actions::press(app, key),
        Event::Paste(text) => actions::paste(app, text),
        Event::Mouse(mouse) => return pointer::point(app, mouse),
        _ => {}
    }
    true
}

fn edit_step(app: &mut App, terminal: &mut Terminal) {
    let was_playing = app.is_playing();
    app.playback.set_playing(false);
    match app.editor.edit(app.frame.step(), terminal) {
        Ok(step) => step.into_iter().for_each(|step| _ = app.worker.send(Request::Edit(Edit::Step(step)))),
        Err(error) => app.complain(format!("{error:#}")),
    }
    app.playback.set_playing(was_playing);
}
