//! What the worker does for each request.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::interrupter::Interrupter;
use super::messages::{Answer, Frame, Reply, Request};
use super::rows::Rows;
use crate::cancel::Interrupted;
use crate::db::query::statement::{self, Outcome};
use crate::db::tables::cells::Numbering;
use crate::db::tables::timeline;
use crate::db::{Locked, Unsaved};
use crate::geometry::{CellSet, Topology};
use crate::lexer;
use crate::pattern::{BoardRule, Capacity, Destination, Format, Overrides, Soup};
use crate::simulation::{Edit, Export, Simulation, Snapshot, Source, Travel, export};
use crate::text::counted;

/// After this long with nothing to do, the viewer lets go of its file, and looks for others' changes to it.
const REST: Duration = Duration::from_millis(150);
/// The same in the middle of a run, whose slowest speed is a generation a second.
const REST_IN_A_RUN: Duration = Duration::from_millis(1100);
const UNDO_BYTES: usize = 64 << 20;
const MAX_STAMP_CELLS: u128 = 250_000;
const MAX_CLIPBOARD_BYTES: usize = 1 << 20;
const CONSOLE_ROWS: usize = 1000;
const LESSON_ROWS: usize = 50_000;

pub struct Service {
    simulation: Simulation,
    outbox: Sender<Reply>,
    interrupter: Interrupter,
    /// The board that the screen has.
    shown: Weak<Snapshot>,
    /// The query whose cells are lit.
    lit_query: Option<String>,
    is_pinned: bool,
    last_complaint: String,
}

/// What the next frame should say of how it came about.
#[derive(Default)]
struct News {
    step_time: Option<Duration>,
    is_fresh: bool,
}

impl Service {
    pub fn new(mut simulation: Simulation, outbox: Sender<Reply>, interrupter: Interrupter) -> Result<(Self, Frame)> {
        simulation.remember(UNDO_BYTES)?;
        let (shown, last_complaint) = (Weak::new(), String::new());
        let mut service =
            Self { simulation, outbox, interrupter, shown, lit_query: None, is_pinned: false, last_complaint };
        service.frame(News { is_fresh: true, ..News::default() }).map(|first| (service, first))
    }

    pub fn serve(mut self, inbox: &Receiver<(u64, Request)>) -> Simulation {
        let mut patience = REST;
        loop {
            match inbox.recv_timeout(std::mem::replace(&mut patience, REST)) {
                Ok((number, request)) => {
                    patience =
                        if let Request::Advance { continues: true, .. } = request { REST_IN_A_RUN } else { REST };
                    self.handle(number, request);
                    self.reply(Reply::Done(number));
                }
                Err(RecvTimeoutError::Timeout) => self.rest(),
                Err(RecvTimeoutError::Disconnected) => return self.simulation,
            }
        }
    }

    fn reply(&self, reply: Reply) {
        // The screen may have gone already.
        let _ = self.outbox.send(reply);
    }

    fn rest(&mut self) {
        let taken_in = match self.simulation.has_changed_elsewhere() {
            true => self.simulation.claim().and_then(|()| self.show(u64::MAX, News::default())),
            false => Ok(()),
        };
        let failure = taken_in.and_then(|()| self.simulation.release()).err().filter(|error| !error.is::<Locked>());
        let complaint = failure.map(|error| format!("{error:#}")).unwrap_or_default();
        if !complaint.is_empty() && complaint != self.last_complaint {
            self.reply(Reply::Failure(complaint.clone()));
        }
        self.last_complaint = complaint;
    }

    fn handle(&mut self, number: u64, request: Request) {
        let was_running = matches!(request, Request::Advance { .. });
        let is_about_step = was_running || matches!(request, Request::Edit(Edit::Step(_)));
        let interrupter = self.interrupter.clone();
        let news = interrupter.during(number, request.is_interruptible(), || self.perform(request, false));
        let news = news.unwrap_or_else(|error| {
            match format!("{error:#}") {
                _ if error.is::<Interrupted>() && is_about_step => {}
                message if error.is::<Locked>() || error.is::<Unsaved>() => self.reply(Reply::FileFailure(message)),
                text if is_about_step => self.reply(Reply::StepFailure { text, was_running }),
                message => self.reply(Reply::Failure(message)),
            }
            News::default()
        });
        if let Some(error) = self.show(number, news).err().filter(|error| !error.is::<Locked>()) {
            self.reply(Reply::Failure(format!("{error:#}")));
        }
    }

    /// Sends the board to the screen, if it has changed.
    fn show(&mut self, number: u64, news: News) -> Result<()> {
        if Arc::as_ptr(&self.simulation.snapshot()?) == self.shown.as_ptr() {
            return Ok(());
        }
        self.frame(news).map(|frame| self.reply(Reply::Frame(Box::new(frame))))?;
        if let notices @ [_, ..] = &self.simulation.take_notices()[..] {
            self.reply(Reply::Notice(notices.join("; ")));
        }
        self.interrupter.clone().during(number, true, || self.run_pinned())
    }

    fn frame(&mut self, News { step_time, is_fresh }: News) -> Result<Frame> {
        let populations = self.simulation.read(|db, state| timeline::recent_populations(db, &state.board, 120))?;
        let (snapshot, file) = (self.simulation.snapshot()?, self.simulation.path().map(Into::into));
        self.shown = Arc::downgrade(&snapshot);
        Ok(Frame {
            snapshot,
            populations,
            step_time,
            has_unsaved_edits: self.simulation.has_unsaved_edits,
            file,
            is_fresh,
        })
    }

    fn run_pinned(&mut self) -> Result<()> {
        let Some(query) = self.lit_query.as_ref().filter(|_| self.is_pinned) else { return Ok(()) };
        match self.simulation.query(|db| statement::places(db, query)) {
            Ok(cells) => self.light(cells, true),
            // Pausing interrupts too, and should not cost the pin.
            Err(error) if error.is::<Interrupted>() => {}
            Err(error) => {
                self.light(CellSet::EMPTY, false);
                return Err(error.context("the pinned query failed"));
            }
        }
        Ok(())
    }

    fn light(&mut self, cells: CellSet, is_pinned: bool) {
        self.is_pinned = is_pinned;
        self.reply(Reply::Lit { cells, is_pinned });
    }

    fn perform(&mut self, request: Request, is_confirmed: bool) -> Result<News> {
        let board = self.simulation.board();
        let here = Overrides { rule: Some(board.rule), board: Some(board.topology), ..Overrides::default() };
        match request {
            Request::Advance { most, time, continues } => {
                let started = Instant::now();
                let done = self.simulation.advance_within(most, time, continues)?;
                return Ok(News { step_time: Some(started.elapsed().div_f64(done as f64)), is_fresh: false });
            }
            Request::Back => {
                let before = board.generation.checked_sub(1).context("nothing comes before generation 0")?;
                self.travel(Travel::To(before), is_confirmed)?
            }
            Request::Travel(travel) => self.travel(travel, is_confirmed)?,
            Request::Edit(edit) => {
                self.simulation.edit(&edit)?;
                match edit {
                    Edit::Step(_) => self.reply(Reply::StepLoaded),
                    Edit::Load(loaded) => {
                        return Ok(News { is_fresh: loaded.pattern.cells.population() > 0, step_time: None });
                    }
                    _ => {}
                }
            }
            Request::Clear => return self.load(Source::Empty, here),
            Request::Soup(window) => {
                return self.load(Source::Soup(Soup::filling(board.topology, window, Soup::fresh_seed())), here);
            }
            Request::Open(path) => return self.load(Source::Named(path), Overrides::default()),
            Request::Confirmed(request) => return self.perform(*request, true),
            Request::Save(path) => self.save(&Destination::new(&path)?)?,
            Request::Copy => self.copy()?,
            Request::ReadPaste(text) => self.read_paste(text)?,
            Request::Query(script) => {
                _ = lexer::statements(&script).into_iter().all(|statement| self.query(statement.text))
            }
            Request::Pin(true) => {
                ensure!(self.lit_query.is_some(), "only a query that returns x and y can be pinned; run one first");
                self.is_pinned = true;
                self.run_pinned()?
            }
            Request::Pin(false) => self.light(CellSet::EMPTY, false),
            Request::Lesson(query) => {
                let mut rows = Rows::up_to(LESSON_ROWS);
                let result = self.simulation.execute(&query, &mut rows);
                self.reply(Reply::Lesson(query, result.map(|_| rows).map_err(|error| format!("{error:#}"))))
            }
        }
        Ok(News::default())
    }

    fn travel(&mut self, travel: Travel, is_confirmed: bool) -> Result<()> {
        self.simulation.claim()?;
        if !is_confirmed && self.simulation.would_unstore(travel) {
            let question = "Take the later board and its generations out of the file?".to_string();
            self.reply(Reply::Question(question, Box::new(Request::Travel(travel))));
            return Ok(());
        }
        let (outbox, mut done, mut told) = (self.outbox.clone(), 0, Instant::now());
        let is_forward = matches!(travel, Travel::To(goal) if goal > self.simulation.board().generation);
        self.simulation.travel(travel, &mut |more| {
            done += more;
            if told.elapsed() > Duration::from_millis(100) {
                told = Instant::now();
                let _ = outbox.send(Reply::Notice(format!("{} done; Esc stops", counted(done, "generation"))));
            }
        })?;
        let reason = self.simulation.state().check_native("`jump`").err().filter(|_| is_forward);
        self.reply(Reply::Notice(reason.map(|reason| format!("stepping by SQL, since {reason}")).unwrap_or_default()));
        Ok(())
    }

    /// Replaces the board, after asking if that loses a stored one, or if a file would take the place of edits.
    fn load(&mut self, source: Source, overrides: Overrides) -> Result<News> {
        let loses_edits = matches!(source, Source::Named(_)) && self.simulation.has_unsaved_edits;
        let request = Request::Edit(Edit::Load(Box::new(self.simulation.load(source, overrides)?)));
        self.simulation.claim()?;
        let question = match self.simulation.path() {
            Some(_) if self.simulation.board().stats.population > 0 => "Replace the stored board?",
            _ if loses_edits => "Replace the board, with its unsaved edits?",
            _ => return self.perform(request, true),
        };
        self.reply(Reply::Question(question.to_string(), Box::new(request)));
        Ok(News::default())
    }

    fn save(&mut self, to: &Destination) -> Result<()> {
        let cancel = self.simulation.cancel().clone();
        let notice = export(Export::Table(&mut self.simulation), to, &cancel)?;
        self.simulation.has_unsaved_edits &= matches!(to.format(), Format::Png | Format::Gif);
        // First, so that quitting straight after the news does not ask about these edits.
        self.frame(News::default()).map(|frame| self.reply(Reply::Frame(Box::new(frame))))?;
        let saved = to.path().map(|path| format!("saved {}", path.display()));
        self.reply(Reply::Notice(saved.into_iter().chain(notice).collect::<Vec<_>>().join("; ")));
        Ok(())
    }

    fn copy(&mut self) -> Result<()> {
        let mut text = Vec::new();
        Format::Rle.write(&self.simulation.pattern(Numbering::States)?, &mut text)?;
        ensure!(
            text.len() <= MAX_CLIPBOARD_BYTES,
            "the board is too large for a terminal's clipboard; w saves it to a file"
        );
        self.reply(Reply::Clipboard(String::from_utf8(text)?));
        Ok(())
    }

    fn read_paste(&mut self, text: String) -> Result<()> {
        let source = Source::Text { name: "the paste".to_string(), text };
        let loaded =
            self.simulation.load(source, Overrides { board: Some(Topology::PLANE), ..Overrides::default() })?;
        let population = loaded.pattern.cells.population();
        ensure!(population > 0, "the paste has no live cells");
        ensure!(
            population <= MAX_STAMP_CELLS,
            "the paste has over {MAX_STAMP_CELLS} cells; put it in a file and open that with o"
        );
        let is_foreign = loaded.states_rule && self.simulation.state().rule() != BoardRule::Custom;
        let rule = Some(loaded.rule()).filter(|&rule| is_foreign && rule != self.simulation.board().rule);
        self.reply(Reply::Pasted { layers: loaded.pattern.cells.into_layers(Capacity::Table)?, rule });
        Ok(())
    }

    /// Says whether the statement succeeded.
    fn query(&mut self, sql: &str) -> bool {
        let mut rows = Rows::up_to(CONSOLE_ROWS);
        let outcome = self.simulation.execute(sql, &mut rows);
        let is_query = matches!(outcome, Ok(Outcome::Read));
        let lit = match rows.cells() {
            Some(_) if is_query && rows.is_cut => self.simulation.query(|db| statement::places(db, sql)).ok(),
            cells => cells,
        };
        if outcome.is_ok() && (lit.is_some() || !self.is_pinned) {
            self.lit_query = (is_query && lit.is_some()).then(|| sql.to_string());
            self.light(lit.unwrap_or_default(), false);
        }
        self.reply(Reply::Answer(match &outcome {
            Err(error) => Answer::Failed(format!("{error:#}")),
            Ok(_) if !rows.columns.is_empty() => Answer::Rows(rows),
            Ok(Outcome::Wrote { changed_rows: Some(rows) }) => {
                Answer::Did(format!("{} changed", counted(*rows, "row")))
            }
            Ok(_) => Answer::Did("done".to_string()),
        }));
        outcome.is_ok()
    }
}
