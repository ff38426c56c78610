//! Everything that the screen shows, and how the worker's replies and the clock change it.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ratatui::layout::Position;
use ratatui_textarea::TextArea;

use super::console::Console;
use super::keys::Scope;
use super::lesson::Lesson;
use super::menu::Menu;
use super::step_editor::StepEditor;
use super::theme::Theme;
use super::viewport::Viewport;
use super::worker::{Frame, Reply, Request, Worker};
use crate::geometry::{Cell, CellSet, Layers};
use crate::rule::Rule;
use crate::simulation::Edit;

/// Generations a second. Past the last, it goes as fast as it can.
pub const SPEEDS: [u64; 10] = [1, 2, 4, 8, 15, 30, 60, 120, 300, 1200];
const FRAMES_PER_SECOND: u64 = 60;
/// A glow of 0.72 to this power is too faint to see.
pub const TRAIL_GENERATIONS: u64 = 8;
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

/// A pattern that follows the cursor until it is placed. Its middle is at (0, 0).
pub struct Stamp {
    pub layers: Layers,
    /// The rule that it was made for, if that is not the board's.
    pub rule: Option<Rule>,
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

/// Play, from one pause to the next.
#[derive(Clone, Copy)]
struct Run {
    /// When the next frame should be asked for.
    due: Instant,
    has_begun: bool,
}

pub struct App {
    pub worker: Worker,
    pub frame: Frame,
    /// The boards of the last few generations, oldest first.
    pub trail: VecDeque<(u64, Arc<Layers>)>,
    /// Strokes that are shown at once, although the request with this number has yet to write them.
    pub wet_paint: Vec<(u64, CellSet, bool)>,
    pub lit: CellSet,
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
    /// An index into [`SPEEDS`], or one past it.
    pub speed: usize,
    run: Option<Run>,
    /// Smoothed over the last few frames.
    pub step_time: Option<Duration>,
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
            frame,
            trail: VecDeque::new(),
            wet_paint: Vec::new(),
            lit: CellSet::EMPTY,
            is_pinned: false,
            viewport: Viewport::default(),
            cursor: None,
            drag: None,
            mode: Mode::Board,
            console: Console::default(),
            editor: StepEditor::default(),
            theme,
            message: None,
            terminal_task: None,
            speed: 5,
            run: None,
            step_time: None,
            scroll: 0,
            shows_trail: true,
            shows_step: false,
            is_following: false,
        }
    }

    pub fn scope(&self) -> Scope {
        match self.mode {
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
        self.run.is_some()
    }

    pub fn set_playing(&mut self, is_playing: bool) {
        if is_playing != self.is_playing() {
            self.run = is_playing.then(|| Run { due: Instant::now(), has_begun: false });
        }
    }

    pub fn notify(&mut self, text: impl ToString) {
        let text = text.to_string();
        self.message = (!text.is_empty()).then(|| Message { text, is_failure: false, since: Instant::now() });
    }

    /// Stays until the next key.
    pub fn complain(&mut self, text: impl ToString) {
        self.message = Some(Message { text: text.to_string(), is_failure: true, since: Instant::now() });
    }

    pub fn is_alive(&self, cell: Cell) -> bool {
        let painted = self.wet_paint.iter().rev().find(|(_, cells, _)| cells.contains(cell));
        painted.map_or_else(|| self.frame.snapshot.layers.contains(cell), |&(_, _, alive)| alive)
    }

    /// Shows the whole board if it has edges and is not vast beside its pattern, else the pattern.
    pub fn fit(&mut self, closest: i32) {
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

    pub fn hold(&mut self, layers: Layers, rule: Option<Rule>) {
        let middle = layers.bounds().map(|bounds| bounds.centre()).unwrap_or_default();
        self.leave_mode();
        self.cursor = Some(self.cursor_on_screen());
        self.mode = Mode::Stamp(Stamp { layers: layers.moved(-middle.x, -middle.y), rule });
        self.notify(
            rule.map(|rule| format!("this pattern is for {rule}; placing it changes the rule")).unwrap_or_default(),
        );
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
            self.viewport.set_zoom(lesson.zoom_before);
        }
        self.scroll = 0;
        std::mem::replace(&mut self.mode, Mode::Board)
    }

    pub fn receive(&mut self, reply: Reply) {
        match reply {
            Reply::Frame(frame) => self.show(*frame),
            Reply::Notice(text) => self.notify(text),
            Reply::Failure(text) => self.complain(text),
            Reply::FileFailure(text) => {
                self.set_playing(false);
                self.complain(text);
            }
            Reply::StepFailure { text, was_running } => {
                self.set_playing(self.is_playing() && !was_running);
                (self.editor.failure, self.shows_step, self.scroll) = (Some(text), true, 0);
            }
            Reply::StepLoaded => {
                self.editor.failure = None;
                self.notify("the edited step is running");
            }
            Reply::Answer(answer) => self.console.show(answer),
            Reply::Lit { cells, is_pinned } => (self.lit, self.is_pinned) = (cells, is_pinned),
            Reply::Question(question, request) => {
                self.set_playing(false);
                self.enter(Mode::Confirm(Risk::Request(question, request)));
            }
            Reply::Lesson(query, result) => {
                if let Mode::Lesson(lesson) = &mut self.mode
                    && lesson.query == Some(query)
                {
                    lesson.result = Some(result);
                }
            }
            Reply::Pasted { layers, rule } => self.hold(layers, rule),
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
            self.trail.push_back((then, Arc::clone(&before.snapshot.layers)));
        }
        let is_fresh = self.frame.is_fresh;
        self.trail.retain(|&(generation, _)| !is_fresh && generation < now && now - generation <= TRAIL_GENERATIONS);
        if let Some(time) = self.frame.step_time {
            self.step_time = Some(self.step_time.map_or(time, |average| (3 * average + time) / 4));
        }
        if now != then && !self.is_pinned {
            self.lit = CellSet::EMPTY;
        }
        if self.frame.step() != before.step() {
            self.editor.failure = None;
        }
        if let Mode::Lesson(lesson) = &mut self.mode {
            lesson.is_stale = true;
        }
        match self.frame.board().stats.bounds {
            _ if is_fresh => self.fit(self.viewport.zoom().min(0)),
            Some(bounds) if self.is_following => self.viewport.follow(bounds),
            _ => {}
        }
    }

    /// Does what is due by the clock. Says whether the screen has changed.
    pub fn tick(&mut self) -> bool {
        let now = Instant::now();
        if let (Mode::Lesson(lesson), false) = (&mut self.mode, self.worker.is_busy()) {
            let query = lesson.page.query(self.frame.step(), self.viewport.window());
            if std::mem::take(&mut lesson.is_stale) || query != lesson.query {
                lesson.query = query.clone();
                query.into_iter().for_each(|query| _ = self.worker.send(Request::Lesson(query)));
            }
        }
        if let Some(Run { due, has_begun }) = self.run.filter(|run| run.due <= now && !self.worker.is_busy()) {
            let most = SPEEDS.get(self.speed).map_or(u64::MAX, |speed| speed.div_ceil(FRAMES_PER_SECOND));
            let interval =
                Duration::from_secs(1) / SPEEDS.get(self.speed).map_or(FRAMES_PER_SECOND, |speed| speed / most) as u32;
            // A frame that was late is made up for, but not a backlog.
            self.run = Some(Run { due: (due + interval).max(now), has_begun: true });
            let time = Duration::from_millis(if most == u64::MAX { 30 } else { 15 });
            self.worker.send(Request::Advance { most, time, continues: has_begun });
        }
        let saved_step = self.editor.poll(self.frame.step());
        let is_unreadable = matches!(saved_step, Some(Err(_)));
        match saved_step {
            Some(Ok(step)) => _ = self.worker.send(Request::Edit(Edit::Step(step))),
            Some(Err(error)) => self.complain(format!("{error:#}")),
            None => {}
        }
        self.message.take_if(|message| !message.is_failure && message.since.elapsed() > NOTICE_TIME).is_some()
            || is_unreadable
    }

    /// How long the main loop may wait for a key before something else needs it.
    pub fn patience(&self) -> Duration {
        let idle = Duration::from_millis(100);
        match self.run {
            _ if self.worker.is_busy() => Duration::from_millis(1),
            Some(run) => run.due.saturating_duration_since(Instant::now()).min(idle),
            None => idle,
        }
    }
}
