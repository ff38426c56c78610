//! Everything that the screen shows, and how the worker's replies and the clock change it.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ratatui::layout::Position;
use ratatui_textarea::TextArea;

use super::console::Console;
use super::counter::ObjectCounter;
use super::keys::Scope;
use super::lesson::Lesson;
use super::menu::Menu;
use super::playback::{DEFAULT_SPEED, Playback};
use super::step_editor::StepEditor;
use super::theme::Theme;
use super::viewport::{Viewport, Zoom};
use super::worker::{Answer, Frame, Reply, Request, Worker};
use crate::geometry::{Cell, CellSet, Rect};
use crate::pattern::{BoardRule, Cells, Folders};
use crate::picture::Plot;
use crate::simulation::{Edit, Explanation, Piece};

/// A glow of 0.72 to this power is too faint to see.
pub const TRAIL_GENERATIONS: u64 = 8;
const CHARTED_FRAMES: usize = 200;
const BUSY_TIME: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(1);
const NOTICE_TIME: Duration = Duration::from_secs(5);

pub enum Mode {
    Board,
    Stamp(Stamp),
    Console,
    Menu(Box<Menu>),
    Lesson(Lesson),
    Prompt(Question, Box<TextArea<'static>>),
    Confirm(Risk),
    Help,
}

/// A piece that follows the cursor until it is placed. Its (0, 0) is under the cursor.
pub struct Stamp {
    pub piece: Piece,
    /// The rectangle that it was lifted from, which placing it empties.
    pub source: Option<Rect>,
}

#[derive(Clone, Copy)]
pub enum Question {
    GoTo,
    Open,
    Save,
}

/// Something that loses work, and is asked about once.
pub enum Risk {
    Quit,
    Overwrite(PathBuf),
    /// The worker's question, and the request that it is about.
    Request(String, Box<Request>),
}

pub enum Drag {
    Paint { last: Cell, alive: bool },
    Select,
    Pan { grabbed: Cell, start: Position, has_moved: bool },
}

pub struct Message {
    pub text: String,
    pub is_failure: bool,
    since: Instant,
}

/// What needs the terminal itself, which the main loop holds.
pub enum TerminalTask {
    EditStep,
    Copy(String),
    Suspend,
    Quit,
    Abort,
}

/// A rectangle that is being stretched from one corner.
#[derive(Clone, Copy)]
pub struct Selection {
    pub anchor: Cell,
    pub corner: Cell,
}

pub struct App {
    pub worker: Worker,
    pub frame: Frame,
    /// The boards of the last few generations, oldest first.
    pub trail: VecDeque<(u64, Arc<Cells>)>,
    /// Strokes that are shown at once, although the request with this number has yet to write them.
    pub wet_paint: Vec<(u64, CellSet, u8)>,
    /// The state to paint in, once one has been chosen.
    brush: Option<u8>,
    pub lit: Plot,
    /// Of the step, once the worker has said. It is empty while that is awaited.
    pub explanation: Option<Explanation>,
    /// As the worker last said.
    pub is_pinned: bool,
    pub viewport: Viewport,
    pub cursor: Option<Cell>,
    pub drag: Option<Drag>,
    pub mode: Mode,
    pub console: Console,
    pub editor: StepEditor,
    pub theme: Theme,
    pub message: Option<Message>,
    pub terminal_task: Option<TerminalTask>,
    pub playback: Playback,
    pub is_sql_only: bool,
    /// Oldest first: one for each generation, or while the engines play for each frame.
    pub populations: Vec<u64>,
    pub counter: ObjectCounter,
    selection: Option<Selection>,
    pub copied: Option<Piece>,
    /// The cell under the mouse.
    pub pointer: Option<Cell>,
    pub folders: Arc<Folders>,
    /// What Tab has found.
    pub suggestions: Vec<String>,
    /// A request whose reply may change what the next keys mean, and until when they wait for it.
    awaited: Option<(u64, Instant)>,
    /// Of the step pane or the help.
    pub scroll: usize,
    pub shows_trail: bool,
    pub shows_step: bool,
    pub is_following: bool,
}

impl App {
    pub fn new(worker: Worker, frame: Frame, theme: Theme) -> Self {
        Self {
            worker,
            populations: frame.populations.clone().unwrap_or_default(),
            is_following: frame.step().brings_cells(),
            frame,
            trail: VecDeque::new(),
            wet_paint: Vec::new(),
            brush: None,
            lit: Plot::default(),
            explanation: None,
            is_pinned: false,
            viewport: Viewport::of(Default::default()),
            cursor: None,
            drag: None,
            mode: Mode::Board,
            console: Console::default(),
            editor: StepEditor::default(),
            theme,
            message: None,
            terminal_task: None,
            playback: Playback::new(DEFAULT_SPEED),
            is_sql_only: false,
            counter: ObjectCounter::default(),
            selection: None,
            copied: None,
            pointer: None,
            folders: Arc::default(),
            suggestions: Vec::new(),
            awaited: None,
            scroll: 0,
            shows_trail: true,
            shows_step: false,
        }
    }

    pub fn scope(&self) -> Scope {
        match self.mode {
            Mode::Board if self.selection.is_some() => Scope::Selection,
            Mode::Board | Mode::Confirm(_) => Scope::Board,
            Mode::Stamp(_) => Scope::Stamp,
            Mode::Console => Scope::Console,
            Mode::Menu(_) => Scope::Menu,
            Mode::Lesson(_) => Scope::Lesson,
            Mode::Prompt(..) => Scope::Prompt,
            Mode::Help => Scope::Help,
        }
    }

    pub fn is_playing(&self) -> bool {
        self.playback.is_playing()
    }

    pub fn pause(&mut self) {
        if self.is_playing() {
            self.worker.interrupt();
            self.playback.set_playing(false);
        }
    }

    /// Sends a request whose reply the next keys should see, even if they have been typed already.
    pub fn ask(&mut self, request: Request) {
        self.awaited = Some((self.worker.send(request), Instant::now() + LONGEST_WAIT));
    }

    pub fn is_waiting(&self) -> bool {
        self.awaited.is_some_and(|(number, until)| !self.worker.is_done_with(number) && Instant::now() < until)
    }

    /// Whether the worker has been at one thing for long enough to say so.
    pub fn is_busy(&self) -> bool {
        self.worker.busy_time() > BUSY_TIME
    }

    pub fn selection(&self) -> Option<Selection> {
        self.selection
    }

    /// The part of the selection that is on the board.
    pub fn selected(&self) -> Option<Rect> {
        let board = self.frame.board().topology.extent();
        let selected = self.selection.map(|selection| Rect::between(selection.anchor, selection.corner));
        selected.filter(|selected| selected.touches(board)).map(|selected| selected.within(board))
    }

    pub fn select(&mut self, selection: Option<Selection>) {
        (self.selection, self.cursor) = (selection, selection.map(|selection| selection.corner).or(self.cursor));
        self.worker.send(Request::Select(self.selected()));
    }

    pub fn notify(&mut self, text: impl ToString) {
        let text = text.to_string();
        self.message = (!text.is_empty()).then(|| Message { text, is_failure: false, since: Instant::now() });
    }

    /// Stays until the next key.
    pub fn complain(&mut self, text: impl ToString) {
        self.message = Some(Message { text: text.to_string(), is_failure: true, since: Instant::now() });
    }

    /// Whether a toggle would take the cell away. One in another state than the brush's is painted over.
    pub fn is_alive(&self, cell: Cell) -> bool {
        let painted = self.wet_paint.iter().rev().find(|(_, cells, _)| cells.contains(cell));
        let state = painted.map_or_else(|| self.frame.snapshot.cells.state_at(cell), |&(_, _, state)| state);
        self.brush().map_or(state > 0, |brush| state == brush)
    }

    fn states(&self) -> u16 {
        if let BoardRule::Known(rule) = self.frame.snapshot.state.rule() { rule.states() } else { 2 }
    }

    pub fn brush(&self) -> Option<u8> {
        self.brush.filter(|&state| self.states() > u16::from(state).max(2))
    }

    pub fn turn_brush(&mut self, by: i32) {
        let choices = i32::from(self.states()) - 1;
        self.brush = Some((i32::from(self.brush().unwrap_or(1)) - 1 + by).rem_euclid(choices) as u8 + 1);
        if choices == 1 {
            self.complain("this board's rule has no further states to paint in");
        }
    }

    /// Shows the whole board if it has edges and is not vast beside its pattern, else the pattern.
    pub fn fit(&mut self, closest: Zoom) {
        let board = self.frame.board();
        let pattern_area = board.stats.bounds.map_or(0, |bounds| bounds.size().area());
        let whole = board
            .topology
            .size()
            .filter(|size| size.area() <= (4 * pattern_area).max(1 << 18))
            .map(|_| board.topology.extent());
        match whole.or(board.stats.bounds) {
            Some(bounds) => self.viewport.fit(bounds, closest),
            None => self.viewport.centre_on(board.topology.golly_origin()),
        }
    }

    pub fn hold(&mut self, piece: Piece, source: Option<Rect>) {
        let middle = piece.layers.bounds().map(|bounds| bounds.centre()).unwrap_or_default();
        self.leave_mode();
        self.select(None);
        self.cursor = Some(if source.is_some() { middle } else { self.cursor_on_screen() });
        self.notify(
            piece
                .rule
                .as_ref()
                .map(|rule| format!("this pattern is for {rule}; placing it changes the rule"))
                .unwrap_or_default(),
        );
        self.grip(&piece, middle, source);
    }

    /// Takes a piece in hand by one of its places.
    fn grip(&mut self, piece: &Piece, by: Cell, source: Option<Rect>) {
        match piece.mapped(|cell| Some(cell.moved(-by.x, -by.y))) {
            Ok(piece) => self.mode = Mode::Stamp(Stamp { piece, source }),
            Err(error) => self.complain(error),
        }
    }

    pub fn cursor_on_screen(&self) -> Cell {
        self.cursor.filter(|&cursor| self.viewport.window().contains(cursor)).unwrap_or(self.viewport.centre())
    }

    pub fn enter(&mut self, mode: Mode) {
        self.leave_mode();
        self.mode = mode;
    }

    pub fn leave_mode(&mut self) -> Mode {
        if let Mode::Lesson(lesson) = &self.mode {
            self.viewport.zoom = lesson.zoom_before;
        }
        self.scroll = 0;
        std::mem::replace(&mut self.mode, Mode::Board)
    }

    /// Asks first, if work would be lost.
    pub fn quit(&mut self, terminal_task: TerminalTask) {
        let has_wet_paint = !self.wet_paint.is_empty() && self.frame.file.is_none();
        let is_unsaved = self.frame.has_unsaved_edits || self.frame.snapshot.state.has_unsaved_tables;
        match is_unsaved || has_wet_paint || self.editor.unsaved_draft().is_some() {
            true => self.enter(Mode::Confirm(Risk::Quit)),
            false => self.terminal_task = Some(terminal_task),
        }
    }

    pub fn receive(&mut self, reply: Reply) {
        match reply {
            Reply::Frame(frame) => self.show(*frame),
            Reply::Notice(text) => self.notify(text),
            Reply::Failure(text) => self.complain(text),
            Reply::FileFailure(text) => {
                self.playback.set_playing(false);
                self.complain(text);
            }
            Reply::StepFailure { text, was_running } => {
                self.playback.set_playing(self.is_playing() && !was_running);
                (self.editor.failure, self.shows_step, self.scroll) = (Some(text), true, 0);
            }
            Reply::StepLoaded => {
                self.editor.failure = None;
                self.notify("the edited step is running");
            }
            Reply::Answer(Answer::Quit, _) => self.quit(TerminalTask::Quit),
            Reply::Answer(answer, time) => self.console.show(answer, time),
            Reply::Names(names) => self.suggestions = self.console.complete(&names),
            Reply::Explanation(explanation) => self.explanation = Some(explanation),
            Reply::Lit { plot, is_pinned } => (self.lit, self.is_pinned) = (plot, is_pinned),
            Reply::Question(question, request) => {
                self.playback.set_playing(false);
                self.enter(Mode::Confirm(Risk::Request(question, request)));
            }
            Reply::Lesson(query, result) => {
                if let Mode::Lesson(lesson) = &mut self.mode
                    && lesson.page().query == query
                {
                    lesson.result = Some(result);
                }
            }
            Reply::Hold(piece, source) => self.hold(piece, source),
            Reply::Advanced(piece) => {
                if let Mode::Stamp(Stamp { source, .. }) = self.mode {
                    self.grip(&piece, self.cursor_on_screen(), source);
                }
            }
            Reply::Copied(piece) => self.copied = Some(piece),
            Reply::Selected(Rect { min, max }) => self.select(Some(Selection { anchor: min, corner: max })),
            Reply::Clipboard(text) => self.terminal_task = Some(TerminalTask::Copy(text)),
            Reply::Done(number) => {
                self.wet_paint.retain(|stroke| stroke.0 > number);
                self.console.running = self.console.running.filter(|&running| running > number);
            }
        }
    }

    fn show(&mut self, frame: Frame) {
        let before = std::mem::replace(&mut self.frame, frame);
        let (then, now) = (before.board().generation, self.frame.board().generation);
        if now > then {
            self.trail.push_back((then, Arc::clone(&before.snapshot.cells)));
        }
        let is_fresh = self.frame.is_fresh;
        self.trail.retain(|&(generation, _)| !is_fresh && generation < now && now - generation <= TRAIL_GENERATIONS);
        self.frame.advance.into_iter().for_each(|advance| self.playback.note(advance));
        match &self.frame.populations {
            Some(populations) => self.populations.clone_from(populations),
            None if now < then || is_fresh => self.populations.clear(),
            None => self.populations.extend((now > then).then_some(self.frame.board().stats.population)),
        }
        self.populations.drain(..self.populations.len().saturating_sub(CHARTED_FRAMES));
        if now != then && !self.is_pinned {
            self.lit = Plot::default();
        }
        if self.frame.step() != before.step() {
            self.editor.failure = None;
        }
        if let Mode::Lesson(lesson) = &mut self.mode {
            lesson.refresh(self.frame.step());
        }
        if !self.frame.snapshot.state.has_settings_of(&before.snapshot.state) {
            self.explanation = None;
        }
        // What such a step brings soon grows, or swims, out of sight.
        self.is_following |= is_fresh && self.frame.step().brings_cells();
        match self.frame.board().stats.bounds {
            _ if is_fresh => self.fit(if self.viewport.is_paintable() { self.viewport.zoom } else { Zoom::USUAL }),
            Some(bounds) if self.is_following => self.viewport.follow(bounds),
            _ => {}
        }
    }

    /// Does what is due by the clock. Says whether the screen has changed.
    pub fn tick(&mut self) -> bool {
        if let (Mode::Lesson(lesson), false) = (&mut self.mode, self.worker.is_busy()) {
            let (query, window) = (lesson.page().query.clone(), self.viewport.window());
            if lesson.asked.replace((query.clone(), window)) != lesson.asked {
                self.worker.send(Request::Lesson(query, window));
            }
        }
        if self.shows_step && self.explanation.is_none() {
            self.explanation = Some(Explanation::new());
            self.worker.send(Request::Explain);
        }
        if !self.worker.is_busy() {
            self.playback.request().into_iter().for_each(|request| _ = self.worker.send(request));
        }
        let has_new_count = self.shows_step && self.counter.follow(&self.frame.snapshot);
        let saved_step = self.editor.poll(self.frame.step());
        let is_unreadable = matches!(saved_step, Some(Err(_)));
        match saved_step {
            Some(Ok(step)) => _ = self.worker.send(Request::Edit(Edit::Step(step))),
            Some(Err(error)) => self.complain(format!("{error:#}")),
            None => {}
        }
        self.message.take_if(|message| !message.is_failure && message.since.elapsed() > NOTICE_TIME).is_some()
            || is_unreadable
            || has_new_count
    }

    /// How long the main loop may wait for a key before something else needs it.
    pub fn patience(&self) -> Duration {
        let idle = Duration::from_millis(100);
        match self.worker.busy_time() {
            Duration::ZERO => self.playback.time_to_next().unwrap_or(idle).min(idle),
            busy => (busy / 10).clamp(Duration::from_millis(1), idle / 10),
        }
    }
}
