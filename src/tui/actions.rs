//! What each key does.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui_textarea::TextArea;

use super::app::{App, Mode, Question, Risk, SPEEDS, TerminalTask};
use super::keys::{self, Intent};
use super::lesson::{Lesson, PAGES, Page};
use super::menu::{Choice, Menu};
use super::viewport::TWO_COLUMNS;
use super::worker::Request;
use crate::db::BoardFile;
use crate::geometry::{Cell, CellSet, Rect};
use crate::pattern::write_whole;
use crate::simulation::{Edit, Travel};
use crate::text::{expand_path, parse_count, printable_lines};

const MAX_TYPED_PASTE: usize = 100_000;
const PAGE_LINES: isize = 6;

pub fn press(app: &mut App, key: KeyEvent) {
    app.message = None;
    let intent = keys::intent(app.scope(), key);
    match (&mut app.mode, intent) {
        (Mode::Confirm(_), _) => confirm(app, key, intent),
        (_, Some(intent)) => act(app, intent),
        (Mode::Console, None) => type_into(&mut app.console.input, key),
        (Mode::Prompt(_, input), None) => type_into(input, key),
        (Mode::Menu(menu), None) => {
            type_into(&mut menu.search, key);
            menu.select_first();
        }
        _ => {}
    }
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
        _ => _ = app.worker.send(Request::ReadPaste(text)),
    }
}

fn confirm(app: &mut App, key: KeyEvent, intent: Option<Intent>) {
    let agrees = matches!(key.code, KeyCode::Char('y' | 'Y'));
    match (app.leave_mode(), intent) {
        (Mode::Confirm(Risk::Quit), Some(Intent::Abort)) => app.terminal_task = Some(TerminalTask::Abort),
        (Mode::Confirm(Risk::Quit), _) if agrees || intent == Some(Intent::Quit) => {
            app.terminal_task = Some(TerminalTask::Quit)
        }
        (Mode::Confirm(Risk::Overwrite(path)), _) if agrees => {
            save(app, path).unwrap_or_else(|error| app.complain(format!("{error:#}")))
        }
        (Mode::Confirm(Risk::Request(_, request)), _) if agrees => _ = app.worker.send(Request::Confirmed(request)),
        (Mode::Confirm(Risk::Request(..)), Some(Intent::Quit)) => act(app, Intent::Quit),
        (_, Some(intent @ (Intent::Save | Intent::Abort))) => act(app, intent),
        _ => {}
    }
}

fn act(app: &mut App, intent: Intent) {
    match intent {
        Intent::PlayPause if app.is_playing() => stop_work(app),
        Intent::PlayPause => app.set_playing(true),
        Intent::Step => send_paused(app, Request::Advance { most: 1, time: Duration::ZERO, continues: false }),
        Intent::StepBack => send_paused(app, Request::Back),
        Intent::Undo => send_paused(app, Request::Travel(Travel::Undo)),
        Intent::Redo => send_paused(app, Request::Travel(Travel::Redo)),
        Intent::Clear => send_paused(app, Request::Clear),
        Intent::Reset => send_paused(app, Request::Travel(Travel::Reset)),
        Intent::Soup => _ = app.worker.send(Request::Soup(app.viewport.window().size())),
        Intent::Copy => _ = app.worker.send(Request::Copy),
        Intent::Speed(steps) => app.speed = app.speed.saturating_add_signed(steps).min(SPEEDS.len()),
        Intent::Move(dx, dy) if app.is_playing() && !matches!(app.mode, Mode::Stamp(_)) => pan(app, dx, dy),
        Intent::Move(dx, dy) => move_cursor(app, dx, dy),
        Intent::Pan(dx, dy) => pan(app, dx, dy),
        Intent::Zoom(steps) => app.viewport.set_zoom(app.viewport.zoom() + steps),
        Intent::Fit => app.fit(-2),
        Intent::Follow => app.is_following = !app.is_following,
        Intent::Trail => app.shows_trail = !app.shows_trail,
        Intent::Theme => app.theme.is_light = !app.theme.is_light,
        Intent::Toggle => {
            move_cursor(app, 0, 0);
            toggle(app, app.cursor_on_screen());
        }
        Intent::GoTo => app.enter(Mode::Prompt(Question::GoTo, Box::default())),
        Intent::Open => app.enter(Mode::Prompt(Question::Open, Box::default())),
        Intent::Save => app.enter(Mode::Prompt(Question::Save, Box::default())),
        Intent::Patterns => app.enter(Mode::Menu(Box::new(Menu::patterns()))),
        Intent::Rules => app.enter(Mode::Menu(Box::new(Menu::rules()))),
        Intent::Console => app.enter(Mode::Console),
        Intent::Help => app.enter(Mode::Help),
        Intent::Lesson => start_lesson(app),
        Intent::StepPane => app.shows_step = !app.shows_step,
        Intent::EditStep => app.terminal_task = Some(TerminalTask::EditStep),
        Intent::Quit => quit(app, TerminalTask::Quit),
        Intent::Abort => quit(app, TerminalTask::Abort),
        Intent::Escape => escape(app),
        Intent::Accept | Intent::AcceptAlone => accept(app, intent == Intent::AcceptAlone),
        Intent::Next(steps) => next(app, steps),
        Intent::Scroll(pages) => scroll_by(app, pages * PAGE_LINES),
        Intent::ScrollSideways(pages) => app.console.scroll.1 = app.console.scroll.1.saturating_add_signed(20 * pages),
        Intent::NewLine => app.console.input.insert_newline(),
        Intent::Pin => _ = app.worker.send(Request::Pin(!app.is_pinned)),
        Intent::Suspend => app.terminal_task = Some(TerminalTask::Suspend),
        Intent::Rotate => turn_stamp(app, CellSet::rotated),
        Intent::Flip => turn_stamp(app, CellSet::mirrored),
    }
}

fn stop_work(app: &mut App) {
    app.worker.interrupt();
    app.set_playing(false);
}

fn send_paused(app: &mut App, request: Request) {
    if app.is_playing() {
        stop_work(app);
    }
    app.worker.send(request);
}

fn pan(app: &mut App, dx: i64, dy: i64) {
    let stride = (app.viewport.window().size().height / 6).max(1);
    app.viewport.pan(dx * stride, dy * stride);
    app.is_following = false;
}

fn move_cursor(app: &mut App, dx: i64, dy: i64) {
    let stride = 1 << app.viewport.shrink();
    let cursor = app.cursor_on_screen().moved(dx * stride, dy * stride);
    app.cursor = Some(cursor);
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
        let number = app.worker.send(Request::Edit(Edit::Paint { cells: cells.clone(), alive, continues }));
        app.wet_paint.push((number, cells, alive));
    }
}

fn turn_stamp(app: &mut App, turn: fn(&CellSet) -> CellSet) {
    if let Mode::Stamp(stamp) = &mut app.mode {
        stamp.layers = std::mem::take(&mut stamp.layers).map(|cells| turn(&cells));
    }
}

fn start_lesson(app: &mut App) {
    stop_work(app);
    app.enter(Mode::Lesson(Lesson {
        page: Page::Cells,
        query: None,
        is_stale: false,
        result: None,
        zoom_before: app.viewport.zoom(),
    }));
    app.viewport.set_zoom(TWO_COLUMNS);
    // Large cells show little of the board, so that little had better be alive.
    let centre = app.viewport.centre();
    let starts =
        app.frame.snapshot.layers.iter().flat_map(|(_, cells)| cells.words()).filter_map(|word| word.squares(0).next());
    let nearest = starts.min_by_key(|cell| (cell.x - centre.x).abs().max((cell.y - centre.y).abs()));
    app.viewport.centre_on(nearest.filter(|&cell| !Rect::of(centre).widened(6).contains(cell)).unwrap_or(centre));
}

fn quit(app: &mut App, terminal_task: TerminalTask) {
    let has_wet_paint = !app.wet_paint.is_empty() && app.frame.file.is_none();
    match app.frame.has_unsaved_edits
        || app.frame.snapshot.state.has_unsaved_tables
        || has_wet_paint
        || app.editor.unsaved_draft().is_some()
    {
        true => app.enter(Mode::Confirm(Risk::Quit)),
        false => app.terminal_task = Some(terminal_task),
    }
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
            let page = PAGES[(lesson.page as usize).saturating_add_signed(steps).min(PAGES.len() - 1)];
            if page != lesson.page {
                (lesson.page, lesson.result, app.scroll) = (page, None, 0);
            }
        }
        _ => {}
    }
}

pub fn scroll_by(app: &mut App, lines: isize) {
    let scroll = if let Mode::Console = app.mode { &mut app.console.scroll.0 } else { &mut app.scroll };
    *scroll = scroll.saturating_add_signed(lines);
}

pub fn accept(app: &mut App, on_fresh_board: bool) {
    match &app.mode {
        Mode::Console => {
            if let Some(script) = app.console.enter() {
                app.console.running = Some(app.worker.send(Request::Query(script)));
            }
        }
        Mode::Stamp(stamp) => {
            let (at, board) = (app.cursor_on_screen(), app.frame.board().topology);
            // On a torus, what hangs over one edge comes in at the other.
            let layers = stamp
                .layers
                .clone()
                .map(|cells| cells.iter().filter_map(|cell| board.wrap(cell.moved(at.x, at.y))).collect());
            app.worker.send(Request::Edit(Edit::Stamp { layers, rule: stamp.rule }));
            app.leave_mode();
            app.cursor = None;
        }
        Mode::Menu(menu) => {
            let Some(item) = menu.found().into_iter().nth(menu.selected()) else { return };
            app.leave_mode();
            match item.choice {
                Choice::Pattern(_) if on_fresh_board => _ = app.worker.send(Request::Open(item.name.into())),
                Choice::Pattern(cells) => app.hold(cells.into(), None),
                Choice::Rule(spec) => {
                    app.worker.send(Request::Edit(Edit::Rule(spec)));
                    if on_fresh_board {
                        act(app, Intent::Soup);
                    }
                }
            }
        }
        Mode::Prompt(question, input) => {
            let (question, answer) = (*question, input.lines().concat());
            app.leave_mode();
            if let Err(error) = take_answer(app, question, answer.trim()) {
                app.complain(format!("{error:#}"));
            }
        }
        _ => {}
    }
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
        Question::Open => _ = app.worker.send(Request::Open(path()?)),
        Question::Save if path()?.exists() => app.mode = Mode::Confirm(Risk::Overwrite(path()?)),
        Question::Save => save(app, path()?)?,
    }
    Ok(())
}

/// A name that ends in `.sql` is for the step, or for an edit to it that is in no file yet, even a broken one.
fn save(app: &mut App, path: PathBuf) -> Result<()> {
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sql")) {
        app.worker.send(Request::Save(path));
        return Ok(());
    }
    app.frame.file.iter().try_for_each(|board| BoardFile::check_apart(board, &path))?;
    write_whole(&path, app.editor.unsaved_draft().unwrap_or(app.frame.step().text()).as_bytes())?;
    app.editor.note_saved();
    app.notify(format!("saved {}", path.display()));
    Ok(())
}
