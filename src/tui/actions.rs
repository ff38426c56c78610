//! What each key does.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use crossterm::event::{KeyCode, KeyEvent};

use super::app::{App, Errand, Mode, Question, Risk, SPEEDS};
use super::keys::{self, Intent};
use super::lesson::{Lesson, PAGES, Page};
use super::menu::{Choice, Menu};
use super::viewport::TWO_COLUMNS;
use super::worker::Request;
use crate::geometry::{Cell, CellSet, Rect};
use crate::text::{expand_path, parse_count, printable_lines};

const MAX_TYPED_PASTE: usize = 100_000;
const PAGE_LINES: isize = 6;

impl App {
    pub fn press(&mut self, key: KeyEvent) {
        self.message = None;
        let intent = keys::intent(self.scope(), key);
        match (&mut self.mode, intent) {
            (Mode::Confirm(_), _) => self.confirm(key, intent),
            (_, Some(intent)) => self.act(intent),
            (Mode::Console, None) => _ = self.console.input.input(key),
            (Mode::Prompt(_, input), None) => _ = input.input(key),
            (Mode::Menu(menu), None) => {
                menu.search.input(key);
                menu.select_first();
            }
            _ => {}
        }
    }

    pub fn paste(&mut self, text: String) {
        let one_line = || printable_lines(text.trim()).replace('\n', " ");
        match &mut self.mode {
            Mode::Console | Mode::Prompt(..) | Mode::Menu(_) if text.len() > MAX_TYPED_PASTE => {
                self.complain(format!("the paste is over {MAX_TYPED_PASTE} bytes, too much to type here"));
            }
            Mode::Console => _ = self.console.input.insert_str(printable_lines(&text)),
            Mode::Prompt(_, input) => _ = input.insert_str(one_line()),
            Mode::Menu(menu) => {
                menu.search.insert_str(one_line());
                menu.select_first();
            }
            _ => _ = self.worker.send(Request::ReadPaste(text)),
        }
    }

    fn confirm(&mut self, key: KeyEvent, intent: Option<Intent>) {
        let agrees = matches!(key.code, KeyCode::Char('y' | 'Y'));
        match (self.leave_mode(), intent) {
            (Mode::Confirm(Risk::Quit), Some(Intent::Abort)) => self.errand = Some(Errand::Abort),
            (Mode::Confirm(Risk::Quit), _) if agrees || intent == Some(Intent::Quit) => {
                self.errand = Some(Errand::Quit)
            }
            (Mode::Confirm(Risk::Overwrite(path)), _) if agrees => _ = self.worker.send(Request::Save(path)),
            (_, Some(intent @ (Intent::Save | Intent::Abort))) => self.act(intent),
            _ => {}
        }
    }

    fn act(&mut self, intent: Intent) {
        match intent {
            Intent::PlayPause if self.is_playing() => self.stop_work(),
            Intent::PlayPause => self.set_playing(true),
            Intent::Step => self.send_paused(Request::Advance { most: 1, time: Duration::ZERO }),
            Intent::StepBack => self.send_paused(Request::Back),
            Intent::Undo => self.send_paused(Request::Undo),
            Intent::Redo => self.send_paused(Request::Redo),
            Intent::Clear => self.send_paused(Request::Clear),
            Intent::Reset => self.send_paused(Request::Reset),
            Intent::Soup => _ = self.worker.send(Request::Soup(self.viewport.window().size())),
            Intent::Copy => _ = self.worker.send(Request::Copy),
            Intent::Speed(steps) => self.speed = self.speed.saturating_add_signed(steps).min(SPEEDS.len()),
            Intent::Move(dx, dy) if self.is_playing() && !matches!(self.mode, Mode::Stamp(_)) => self.pan(dx, dy),
            Intent::Move(dx, dy) => self.move_cursor(dx, dy),
            Intent::Pan(dx, dy) => self.pan(dx, dy),
            Intent::Zoom(steps) => self.viewport.set_zoom(self.viewport.zoom() + steps),
            Intent::Fit => self.fit(-2),
            Intent::Follow => self.is_following = !self.is_following,
            Intent::Trail => self.shows_trail = !self.shows_trail,
            Intent::Theme => self.theme.is_light = !self.theme.is_light,
            Intent::Toggle => {
                self.move_cursor(0, 0);
                self.toggle(self.cursor_on_screen());
            }
            Intent::GoTo => self.enter(Mode::Prompt(Question::GoTo, Box::default())),
            Intent::Open => self.enter(Mode::Prompt(Question::Open, Box::default())),
            Intent::Save => self.enter(Mode::Prompt(Question::Save, Box::default())),
            Intent::Patterns => self.enter(Mode::Menu(Box::new(Menu::patterns()))),
            Intent::Rules => self.enter(Mode::Menu(Box::new(Menu::rules()))),
            Intent::Console => self.enter(Mode::Console),
            Intent::Help => self.enter(Mode::Help),
            Intent::Lesson => self.start_lesson(),
            Intent::StepPane => self.shows_step = !self.shows_step,
            Intent::EditStep => self.errand = Some(Errand::EditStep),
            Intent::Quit => self.quit(Errand::Quit),
            Intent::Abort => self.quit(Errand::Abort),
            Intent::Escape => self.escape(),
            Intent::Accept | Intent::AcceptAlone => self.accept(intent == Intent::AcceptAlone),
            Intent::Next(steps) => self.next(steps),
            Intent::Scroll(pages) => self.scroll_by(pages * PAGE_LINES),
            Intent::ScrollSideways(pages) => {
                self.console.scroll.1 = self.console.scroll.1.saturating_add_signed(20 * pages)
            }
            Intent::NewLine => self.console.input.insert_newline(),
            Intent::Pin => self.pin(!self.console.is_pinned),
            Intent::Rotate => self.turn_stamp(CellSet::rotated),
            Intent::Flip => self.turn_stamp(CellSet::mirrored),
        }
    }

    fn enter(&mut self, mode: Mode) {
        self.leave_mode();
        self.mode = mode;
    }

    fn stop_work(&mut self) {
        self.worker.interrupt();
        self.set_playing(false);
    }

    fn send_paused(&mut self, request: Request) {
        if self.is_playing() {
            self.stop_work();
        }
        self.worker.send(request);
    }

    fn pan(&mut self, dx: i64, dy: i64) {
        let stride = (self.viewport.window().size().height / 6).max(1);
        self.viewport.pan(dx * stride, dy * stride);
        self.is_following = false;
    }

    fn move_cursor(&mut self, dx: i64, dy: i64) {
        let stride = 1 << self.viewport.shrink();
        let cursor = self.cursor_on_screen().moved(dx * stride, dy * stride);
        self.cursor = Some(cursor);
        self.viewport.reveal(cursor);
    }

    /// Returns whether the cell is alive now.
    pub(super) fn toggle(&mut self, cell: Cell) -> bool {
        let alive = !self.is_alive(cell);
        self.paint([cell].into_iter().collect(), alive, false);
        alive
    }

    pub(super) fn paint(&mut self, cells: CellSet, alive: bool, continues: bool) {
        let cells = cells.cropped(self.frame.board.topology.extent());
        if !cells.is_empty() {
            let number = self.worker.send(Request::Paint { cells: cells.clone(), alive, continues });
            self.wet_paint.push((number, cells, alive));
        }
    }

    fn turn_stamp(&mut self, turn: fn(&CellSet) -> CellSet) {
        if let Mode::Stamp(stamp) = &mut self.mode {
            stamp.layers = std::mem::take(&mut stamp.layers).map(|cells| turn(&cells));
        }
    }

    fn start_lesson(&mut self) {
        self.stop_work();
        self.enter(Mode::Lesson(Lesson {
            page: Page::Cells,
            query: None,
            result: None,
            zoom_before: self.viewport.zoom(),
        }));
        self.viewport.set_zoom(TWO_COLUMNS);
        // Large cells show little of the board, so that little had better be alive.
        let centre = self.viewport.centre();
        let starts =
            self.frame.layers.iter().flat_map(|(_, cells)| cells.words()).filter_map(|word| word.squares(0).next());
        let nearest = starts.min_by_key(|cell| (cell.x - centre.x).abs().max((cell.y - centre.y).abs()));
        self.viewport.centre_on(nearest.filter(|&cell| !Rect::of(centre).widened(6).contains(cell)).unwrap_or(centre));
    }

    fn quit(&mut self, errand: Errand) {
        let has_wet_paint = !self.wet_paint.is_empty() && !self.frame.is_stored;
        match self.frame.has_unsaved_edits || has_wet_paint || self.editor.has_unsaved_draft() {
            true => self.enter(Mode::Confirm(Risk::Quit)),
            false => self.errand = Some(errand),
        }
    }

    fn escape(&mut self) {
        match self.mode {
            Mode::Console if self.console.running.is_some() => self.worker.interrupt(),
            Mode::Board => {
                self.worker.interrupt();
                self.pin(false);
                (self.lit, self.cursor) = (CellSet::EMPTY, None);
            }
            _ => _ = self.leave_mode(),
        }
    }

    fn pin(&mut self, is_pinned: bool) {
        if is_pinned && self.console.lit_query.is_none() {
            return self.complain("only a query that returns x and y can be pinned; run one first");
        }
        self.console.is_pinned = is_pinned;
        self.worker.send(Request::Pin(self.console.lit_query.clone().filter(|_| is_pinned)));
    }

    fn next(&mut self, steps: isize) {
        match &mut self.mode {
            Mode::Console => self.console.move_by(steps),
            Mode::Menu(menu) => menu.select_next(steps),
            Mode::Lesson(lesson) => {
                let page = PAGES[(lesson.page as usize).saturating_add_signed(steps).min(PAGES.len() - 1)];
                if page != lesson.page {
                    (lesson.page, lesson.result, self.scroll) = (page, None, 0);
                }
            }
            _ => {}
        }
    }

    pub(super) fn scroll_by(&mut self, lines: isize) {
        let scroll = if let Mode::Console = self.mode { &mut self.console.scroll.0 } else { &mut self.scroll };
        *scroll = scroll.saturating_add_signed(lines);
    }

    pub(super) fn accept(&mut self, on_fresh_board: bool) {
        match &self.mode {
            Mode::Console => {
                if let Some(script) = self.console.enter() {
                    self.console.running = Some(self.worker.send(Request::Query(script)));
                }
            }
            Mode::Stamp(stamp) => {
                let (at, board) = (self.cursor_on_screen(), self.frame.board.topology);
                // On a torus, what hangs over one edge comes in at the other.
                let layers = stamp
                    .layers
                    .clone()
                    .map(|cells| cells.iter().filter_map(|cell| board.wrap(cell.moved(at.x, at.y))).collect());
                self.worker.send(Request::Stamp { layers, rule: stamp.rule });
                self.leave_mode();
                self.cursor = None;
            }
            Mode::Menu(menu) => {
                let Some(item) = menu.found().into_iter().nth(menu.selected()) else { return };
                self.leave_mode();
                match item.choice {
                    Choice::Pattern(_) if on_fresh_board => _ = self.worker.send(Request::Open(item.name.into())),
                    Choice::Pattern(cells) => self.hold(cells.into(), None),
                    Choice::Rule(spec) => {
                        self.worker.send(Request::Rule(spec));
                        if on_fresh_board {
                            self.act(Intent::Soup);
                        }
                    }
                }
            }
            Mode::Prompt(question, input) => {
                let (question, answer) = (*question, input.lines().concat());
                self.leave_mode();
                if let Err(error) = self.answer(question, answer.trim()) {
                    self.complain(format!("{error:#}"));
                }
            }
            _ => {}
        }
    }

    fn answer(&mut self, question: Question, answer: &str) -> Result<()> {
        let path = || -> Result<PathBuf> {
            ensure!(expand_path(answer) != Path::new("-"), "stdin and stdout belong to the viewer; give a file");
            Ok(expand_path(answer))
        };
        match question {
            _ if answer.is_empty() => {}
            Question::GoTo => {
                let now = self.frame.board.generation;
                let generation = match answer.split_at_checked(1) {
                    Some(("+", count)) => now + parse_count(count)?,
                    Some(("-", count)) => {
                        now.checked_sub(parse_count(count)?).context("that is before generation 0")?
                    }
                    _ => parse_count(answer)?,
                };
                self.send_paused(Request::GoTo(generation));
            }
            Question::Open => _ = self.worker.send(Request::Open(path()?)),
            Question::Save if path()?.exists() => self.mode = Mode::Confirm(Risk::Overwrite(path()?)),
            Question::Save => _ = self.worker.send(Request::Save(path()?)),
        }
        Ok(())
    }
}
