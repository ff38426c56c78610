//! What each key does.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui_textarea::{CursorMove, TextArea};

use super::app::{App, Mode, Question, Risk, Selection, TerminalTask};
use super::building;
use super::keys::{self, Intent, Scope};
use super::lesson::Lesson;
use super::menu::{Choice, Menu};
use super::viewport::Zoom;
use super::worker::Request;
use crate::commands::completion;
use crate::db::BoardFile;
use crate::geometry::{Cell, CellSet, Rect};
use crate::pattern::write_whole;
use crate::picture::Raster;
use crate::simulation::{Edit, Source, Travel};
use crate::text::{expand_path, parse_count, printable_lines};

const MAX_TYPED_PASTE: usize = 100_000;
/// A single step is a frame at this speed, so that it is by SQL unless that would take seconds.
const STEP_SPEED: u64 = 10;
const PAGE_LINES: isize = 6;

pub fn press(app: &mut App, key: KeyEvent) {
    (app.message, app.pointer) = (None, None);
    app.suggestions.clear();
    let intent = keys::intent(app.scope(), key);
    match (&mut app.mode, intent) {
        (Mode::Confirm(_), _) => confirm(app, key, intent),
        (_, Some(intent)) => attempt(app, |app| act(app, intent)),
        (Mode::Console, None) => type_into(&mut app.console.input, key),
        (Mode::Prompt(_, input), None) => type_into(input, key),
        (Mode::Menu(menu), None) => {
            type_into(&mut menu.search, key);
            menu.select_first();
        }
        _ => {}
    }
}

/// Shows why an action failed, if it did.
pub fn attempt(app: &mut App, action: impl FnOnce(&mut App) -> Result<()>) {
    action(app).unwrap_or_else(|error| app.complain(format!("{error:#}")))
}

/// As in a shell, Ctrl-U deletes back to the start of the line. The editor would take it for undo.
fn type_into(input: &mut TextArea, key: KeyEvent) {
    match (key.code, key.modifiers) {
        (KeyCode::Char('u'), KeyModifiers::CONTROL) => input.delete_line_by_head(),
        _ => input.input(key),
    };
}

pub fn paste(app: &mut App, text: String) {
    let one_line = || printable_lines(text.trim()).replace('\n', " ");
    match &mut app.mode {
        Mode::Console | Mode::Prompt(..) | Mode::Menu(_) if text.len() > MAX_TYPED_PASTE => {
            app.complain(format!("the paste is over {MAX_TYPED_PASTE} bytes, too much to type here"));
        }
        Mode::Console => _ = app.console.input.insert_str(printable_lines(&text)),
        Mode::Prompt(_, input) => _ = input.insert_str(one_line()),
        Mode::Menu(menu) => {
            menu.search.insert_str(one_line());
            menu.select_first();
        }
        _ => app.ask(Request::Fetch(Source::Text { name: "the paste".to_string(), text })),
    }
}

fn confirm(app: &mut App, key: KeyEvent, intent: Option<Intent>) {
    let agrees = matches!(key.code, KeyCode::Char('y' | 'Y'));
    match (app.leave_mode(), intent) {
        (Mode::Confirm(Risk::Quit), Some(Intent::Abort)) => app.terminal_task = Some(TerminalTask::Abort),
        (Mode::Confirm(Risk::Quit), _) if agrees || intent == Some(Intent::Quit) => {
            app.terminal_task = Some(TerminalTask::Quit)
        }
        (Mode::Confirm(Risk::Overwrite(path)), _) if agrees => attempt(app, |app| save(app, path)),
        (Mode::Confirm(Risk::Request(_, request)), _) if agrees => _ = app.worker.send(Request::Confirmed(request)),
        (Mode::Confirm(Risk::Request(..)), Some(Intent::Quit)) => app.quit(TerminalTask::Quit),
        (_, Some(intent @ (Intent::Save | Intent::Abort))) => attempt(app, |app| act(app, intent)),
        _ => {}
    }
}

fn act(app: &mut App, intent: Intent) -> Result<()> {
    match intent {
        Intent::PlayPause if app.is_playing() => app.pause(),
        Intent::PlayPause => app.playback.set_playing(true),
        Intent::Step => {
            app.pause();
            app.worker.send(Request::Play { speed: STEP_SPEED, continues: false });
        }
        Intent::StepBack => send_paused(app, Request::Back),
        Intent::Undo => send_paused(app, Request::Travel(Travel::Undo)),
        Intent::Redo => send_paused(app, Request::Travel(Travel::Redo)),
        Intent::Clear => send_paused(app, Request::Clear),
        Intent::Reset => send_paused(app, Request::Travel(Travel::Reset)),
        Intent::Soup => _ = app.worker.send(Request::Soup(app.viewport.window().size())),
        Intent::Copy => _ = app.worker.send(Request::Copy),
        Intent::Speed(is_faster) => app.playback.change_speed(is_faster),
        Intent::SqlOnly => {
            app.is_sql_only = !app.is_sql_only;
            app.worker.send(Request::SqlOnly(app.is_sql_only));
            app.notify(if app.is_sql_only {
                "only the step query runs"
            } else {
                "native engines take over when SQL cannot keep up"
            });
        }
        Intent::Move(dx, dy) if app.is_playing() && !matches!(app.scope(), Scope::Stamp | Scope::Selection) => {
            pan(app, dx, dy)
        }
        Intent::Move(dx, dy) => move_cursor(app, dx, dy),
        Intent::Pan(dx, dy) => pan(app, dx, dy),
        Intent::Zoom(is_outward) => zoom(app, is_outward),
        Intent::Fit => app.fit(Zoom::CLOSEST),
        Intent::Follow => app.is_following = !app.is_following,
        Intent::Brush(by) => app.turn_brush(by),
        Intent::Trail => app.shows_trail = !app.shows_trail,
        Intent::Theme => app.theme.is_light = !app.theme.is_light,
        Intent::Toggle => {
            move_cursor(app, 0, 0);
            toggle(app, app.cursor_on_screen());
        }
        Intent::GoTo => app.enter(Mode::Prompt(Question::GoTo, Box::default())),
        Intent::Open => app.enter(Mode::Prompt(Question::Open, Box::default())),
        Intent::Save => app.enter(Mode::Prompt(Question::Save, Box::default())),
        Intent::Patterns => app.enter(Mode::Menu(Box::new(Menu::patterns(&app.folders)))),
        Intent::Rules => app.enter(Mode::Menu(Box::new(Menu::rules()))),
        Intent::Steps => app.enter(Mode::Menu(Box::new(Menu::steps()))),
        Intent::Console => app.enter(Mode::Console),
        Intent::Help => app.enter(Mode::Help),
        Intent::Lesson => start_lesson(app),
        Intent::StepPane => app.shows_step = !app.shows_step,
        Intent::EditStep => app.terminal_task = Some(TerminalTask::EditStep),
        Intent::Quit => app.quit(TerminalTask::Quit),
        Intent::Abort => app.quit(TerminalTask::Abort),
        Intent::Escape => escape(app),
        Intent::Accept | Intent::AcceptAlone => accept(app, intent == Intent::AcceptAlone)?,
        Intent::Next(steps) => next(app, steps),
        Intent::Scroll(pages) => scroll_by(app, pages * PAGE_LINES),
        Intent::ScrollSideways(pages) => app.console.scroll.1 = app.console.scroll.1.saturating_add_signed(20 * pages),
        Intent::NewLine => app.console.input.insert_newline(),
        Intent::Pin => _ = app.worker.send(Request::Pin(!app.is_pinned)),
        Intent::Suspend => app.terminal_task = Some(TerminalTask::Suspend),
        Intent::Select => building::toggle_selection(app),
        Intent::SelectAll => building::select_all(app)?,
        Intent::Paste => building::paste(app)?,
        Intent::Build(build) => building::build(app, build)?,
        Intent::Complete if app.scope() == Scope::Console && app.console.chosen().is_some() => accept(app, true)?,
        Intent::Complete if app.scope() == Scope::Console => app.ask(Request::Names),
        Intent::Complete => complete(app),
    }
    Ok(())
}

fn send_paused(app: &mut App, request: Request) {
    app.pause();
    // On a stored board the reply may be a question.
    if app.frame.file.is_some() { app.ask(request) } else { _ = app.worker.send(request) }
}

fn pan(app: &mut App, dx: i64, dy: i64) {
    let stride = (app.viewport.window().size().height / 6).max(1);
    app.viewport.pan(dx * stride, dy * stride);
    app.is_following = false;
}

fn move_cursor(app: &mut App, dx: i64, dy: i64) {
    let (stride, selection) = (app.viewport.side(), app.selection());
    let cursor = selection.map_or(app.cursor_on_screen(), |selection| selection.corner).moved(dx * stride, dy * stride);
    app.cursor = Some(cursor);
    selection.into_iter().for_each(|selection| app.select(Some(Selection { corner: cursor, ..selection })));
    app.viewport.reveal(cursor);
}

/// Returns whether the cell is alive now.
pub fn toggle(app: &mut App, cell: Cell) -> bool {
    let alive = !app.is_alive(cell);
    paint(app, [cell].into_iter().collect(), alive, false);
    alive
}

pub fn paint(app: &mut App, cells: CellSet, alive: bool, continues: bool) {
    let cells = cells.cropped(app.frame.board().topology.extent());
    if !cells.is_empty() {
        let number =
            app.worker.send(Request::Edit(Edit::Paint { cells: cells.clone(), alive, state: app.brush(), continues }));
        app.wet_paint.push((number, cells, u8::from(alive) * app.brush().unwrap_or(1)));
    }
}

fn start_lesson(app: &mut App) {
    app.pause();
    app.enter(Mode::Lesson(Lesson::new(app.frame.step(), app.viewport.zoom)));
    app.viewport.zoom = Zoom::TWO_COLUMNS;
    // Large cells show little of the board, so that little had better be alive.
    let centre = app.viewport.centre();
    app.viewport
        .centre_on(nearest_cell(app).filter(|&cell| !Rect::of(centre).widened(6).contains(cell)).unwrap_or(centre));
}

/// A live cell near the middle of the screen, if one is on it.
fn nearest_cell(app: &App) -> Option<Cell> {
    let (mut window, mut side) = (app.frame.board().stats.bounds?, app.viewport.side());
    let (on_screen, centre) = (app.viewport.window(), app.viewport.centre());
    window = if on_screen.touches(window) { on_screen } else { window };
    side = side.max(window.size().width.max(window.size().height) / 256);
    // Each round finds the nearest pixel that is lit, and the next looks into that.
    loop {
        let mut raster = Raster::new(window.divided(side), side);
        raster.paint_cells(&app.frame.snapshot.cells);
        let distance =
            |pixel: &Cell| (pixel.x - centre.divided(side).x).abs().max((pixel.y - centre.divided(side).y).abs());
        let nearest = raster.to_layers().merged().iter().min_by_key(distance)?;
        if side == 1 {
            return Some(nearest);
        }
        (window, side) = (Rect::of(nearest).widened(1).multiplied(side), (side / 16).max(1));
    }
}

/// Closing in on a point of a vast board would nearly always end in empty space, so it closes in on a live cell.
fn zoom(app: &mut App, is_outward: bool) {
    let is_on_screen = |cell: &Cell| app.viewport.window().contains(*cell);
    let live = (!is_outward && app.viewport.side() > 1).then(|| nearest_cell(app)).flatten().filter(is_on_screen);
    let centre = app.viewport.centre();
    app.viewport.zoom_about(
        is_outward,
        app.cursor.filter(is_on_screen).filter(|_| app.viewport.side() > 1).or(live).unwrap_or(centre),
    );
}

/// Completes the path that is being typed, as far as it is certain.
fn complete(app: &mut App) {
    let Mode::Prompt(Question::Open | Question::Save, input) = &mut app.mode else { return };
    let typed = input.lines().concat();
    app.suggestions = completion::paths(&typed);
    input.move_cursor(CursorMove::End);
    input.insert_str(completion::common_start(&app.suggestions).map_or("", |start| &start[typed.len()..]));
}

fn escape(app: &mut App) {
    match app.mode {
        Mode::Console if app.console.running.is_some() => app.worker.interrupt(),
        Mode::Board => {
            app.worker.interrupt();
            app.worker.send(Request::Pin(false));
            app.cursor = None;
        }
        _ => _ = app.leave_mode(),
    }
}

fn next(app: &mut App, steps: isize) {
    match &mut app.mode {
        Mode::Console => app.console.move_by(steps),
        Mode::Menu(menu) => menu.select_next(steps),
        Mode::Lesson(lesson) => {
            lesson.turn(steps);
            app.scroll = 0;
        }
        _ => {}
    }
}

pub fn scroll_by(app: &mut App, lines: isize) {
    let scroll = if let Mode::Console = app.mode { &mut app.console.scroll.0 } else { &mut app.scroll };
    *scroll = scroll.saturating_add_signed(lines);
}

pub fn accept(app: &mut App, on_fresh_board: bool) -> Result<()> {
    match &app.mode {
        Mode::Console => {
            if let Some(source) = app.console.chosen() {
                let is_opened = on_fresh_board || app.frame.snapshot.state.population() == 0;
                app.leave_mode();
                app.ask(if is_opened { Request::Open(source) } else { Request::Fetch(source) });
            } else if let Some(script) = app.console.enter() {
                app.console.running = Some(app.worker.send(Request::Query(script)));
            }
        }
        Mode::Stamp(_) => building::place(app)?,
        Mode::Menu(menu) => {
            let Some(item) = menu.chosen().cloned() else { return Ok(()) };
            app.leave_mode();
            match item.choice {
                Choice::Pattern(name) if on_fresh_board => app.ask(Request::Open(Source::Named(name))),
                Choice::Pattern(name) => app.ask(Request::Fetch(Source::Named(name))),
                Choice::Step(step) if on_fresh_board || step.brings_cells() => {
                    app.ask(Request::StepAfresh(step, app.viewport.window().size()))
                }
                Choice::Step(step) => _ = app.worker.send(Request::Edit(Edit::Step(step))),
                Choice::Rule(spec) => {
                    app.worker.send(Request::Edit(Edit::Rule(spec)));
                    if on_fresh_board {
                        act(app, Intent::Soup)?;
                    }
                }
            }
        }
        Mode::Prompt(question, input) => {
            let (question, answer) = (*question, input.lines().concat());
            app.leave_mode();
            take_answer(app, question, answer.trim())?
        }
        _ => {}
    }
    Ok(())
}

fn take_answer(app: &mut App, question: Question, answer: &str) -> Result<()> {
    let path = || -> Result<PathBuf> {
        ensure!(expand_path(answer) != Path::new("-"), "stdin and stdout belong to the viewer; give a file");
        Ok(expand_path(answer))
    };
    match question {
        _ if answer.is_empty() => {}
        Question::GoTo => {
            let now = app.frame.board().generation;
            let generation = match answer.split_at_checked(1) {
                Some(("+", count)) => now + parse_count(count)?,
                Some(("-", count)) => now.checked_sub(parse_count(count)?).context("that is before generation 0")?,
                _ => parse_count(answer)?,
            };
            send_paused(app, Request::Travel(Travel::To(generation)));
        }
        Question::Open => _ = app.worker.send(Request::Open(Source::Named(path()?))),
        Question::Save if path()?.exists() => app.mode = Mode::Confirm(Risk::Overwrite(path()?)),
        Question::Save => save(app, path()?)?,
    }
    Ok(())
}

/// A name that ends in `.sql` is for the step, or for an edit to it that is in no file yet, even a broken one.
fn save(app: &mut App, path: PathBuf) -> Result<()> {
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sql")) {
        // Gliders that have left the screen would shrink the rest of an animation to nothing.
        let is_gif = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gif"));
        let lit = (app.lit.layers.highest() > 0).then(|| app.lit.clone());
        app.worker.send(Request::Save { crop: app.selected().or(is_gif.then(|| app.viewport.window())), path, lit });
        return Ok(());
    }
    app.frame.file.iter().try_for_each(|board| BoardFile::check_apart(board, &path))?;
    write_whole(&path, app.editor.unsaved_draft().unwrap_or(app.frame.step().text()).as_bytes())?;
    app.editor.note_saved();
    app.notify(format!("saved {}", path.display()));
    Ok(())
}
