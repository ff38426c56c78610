//! What the worker does for each request.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::building;
use super::interrupter::Interrupter;
use super::messages::{Advance, Frame, Reply, Request};
use super::queries::{Queries, lesson_rows};
use crate::cancel::Interrupted;
use crate::commands::completion;
use crate::db::tables::timeline;
use crate::db::{Locked, Unsaved};
use crate::pattern::{Destination, Format, Overrides, Soup};
use crate::picture::{Framing, Plot};
use crate::simulation::{Edit, Export, Simulation, Snapshot, Source, State, Travel, export};
use crate::text::grouped;

/// After this long with nothing to do, the viewer lets go of its file, and looks for others' changes to it.
const REST: Duration = Duration::from_millis(150);
/// The same in the middle of a run, whose slowest speed is a generation a second.
const REST_IN_A_RUN: Duration = Duration::from_millis(1100);
const UNDO_BYTES: usize = 64 << 20;
/// Timing a generation of more cells than this for the pane would hold up the run.
const TIMED_CELLS: u128 = 50_000;

pub struct Service {
    simulation: Simulation,
    outbox: Sender<Reply>,
    interrupter: Interrupter,
    /// The board that the screen has.
    shown: Weak<Snapshot>,
    queries: Queries,
    last_complaint: String,
}

/// What the next frame should say of how it came about.
#[derive(Default)]
struct News {
    advance: Option<Advance>,
    is_fresh: bool,
}

impl Service {
    pub fn new(mut simulation: Simulation, outbox: Sender<Reply>, interrupter: Interrupter) -> Result<(Self, Frame)> {
        simulation.remember(UNDO_BYTES)?;
        let (shown, last_complaint) = (Weak::new(), String::new());
        let mut service = Self { simulation, outbox, interrupter, shown, queries: Queries::new(), last_complaint };
        service.frame(News { is_fresh: true, ..News::default() }).map(|first| (service, first))
    }

    pub fn serve(mut self, inbox: &Receiver<(u64, Request)>) -> Simulation {
        let mut patience = REST;
        loop {
            match inbox.recv_timeout(std::mem::replace(&mut patience, REST)) {
                Ok((number, request)) => {
                    patience = if let Request::Play { continues: true, .. } = request { REST_IN_A_RUN } else { REST };
                    self.handle(number, request);
                    self.reply(Reply::Done(number));
                }
                Err(RecvTimeoutError::Timeout) => self.rest(),
                Err(RecvTimeoutError::Disconnected) => return self.simulation,
            }
        }
    }

    fn reply(&self, reply: Reply) {
        self.replier()(reply)
    }

    fn replier(&self) -> impl Fn(Reply) + use<> {
        let outbox = self.outbox.clone();
        // The screen may have gone already.
        move |reply| _ = outbox.send(reply)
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
        let was_running = matches!(request, Request::Play { .. });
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
        let reply = self.replier();
        self.interrupter.during(number, true, || self.queries.run_pinned(&mut self.simulation, &reply))
    }

    fn frame(&mut self, News { advance, is_fresh }: News) -> Result<Frame> {
        let recent = |db: &_, state: &State| {
            (!state.is_held()).then(|| timeline::recent_populations(db, &state.board, 200)).transpose()
        };
        let populations = self.simulation.read(recent)?.filter(|_| !advance.is_some_and(|advance| advance.is_native));
        let (snapshot, file) = (self.simulation.snapshot()?, self.simulation.path().map(Into::into));
        self.shown = Arc::downgrade(&snapshot);
        Ok(Frame {
            snapshot,
            populations,
            advance,
            has_unsaved_edits: self.simulation.has_unsaved_edits,
            file,
            is_fresh,
        })
    }

    fn perform(&mut self, request: Request, is_confirmed: bool) -> Result<News> {
        let (board, reply) = (self.simulation.board(), self.replier());
        let here = Overrides { rule: Some(board.rule.clone()), board: Some(board.topology), ..Overrides::default() };
        match request {
            Request::Play { speed, continues } => {
                let (started, before) = (Instant::now(), board.generation);
                self.simulation.play(speed, continues)?;
                let (generations, is_native) = (
                    self.simulation.board().generation.saturating_sub(before).max(1),
                    self.simulation.snapshot()?.state.is_held(),
                );
                return Ok(News {
                    advance: Some(Advance { generations, took: started.elapsed(), is_native }),
                    is_fresh: false,
                });
            }
            Request::SqlOnly(is_sql_only) => self.simulation.is_sql_only = is_sql_only,
            Request::Back => {
                let before = board.generation.checked_sub(1).context("nothing comes before generation 0")?;
                self.travel(Travel::To(before), is_confirmed)?
            }
            Request::Travel(travel) => self.travel(travel, is_confirmed)?,
            Request::Edit(edit) => {
                self.simulation.edit(&edit)?;
                match edit {
                    Edit::Step(_) => self.reply(Reply::StepLoaded),
                    Edit::StepAfresh(..) => return Ok(News { is_fresh: true, advance: None }),
                    Edit::Load(loaded) => {
                        return Ok(News { is_fresh: loaded.pattern.cells.population() > 0, advance: None });
                    }
                    _ => {}
                }
            }
            Request::Clear => return self.load(Source::Empty, here),
            Request::Soup(window) => {
                return self.load(Source::Soup(Soup::filling(board.topology, window, Soup::fresh_seed())), here);
            }
            Request::Open(source) => return self.load(source, Overrides::default()),
            Request::Confirmed(request) => return self.perform(*request, true),
            Request::Save { path, crop, lit } => {
                self.save(&Destination::new(&path)?, Framing { crop, scale: None }, lit)?
            }
            Request::Copy => building::clipboard(&self.simulation.pattern()?).map(|reply| self.reply(reply))?,
            Request::Fetch(source) => building::fetch(&mut self.simulation, source).map(|reply| self.reply(reply))?,
            Request::Select(selection) => {
                self.simulation.views.selection = selection;
                self.queries.run_pinned(&mut self.simulation, &reply)?
            }
            Request::Build(selection, build) => {
                building::build(&mut self.simulation, selection, build)?.into_iter().for_each(|reply| self.reply(reply))
            }
            Request::Advance(piece) => {
                self.simulation.advanced(&piece).map(|later| self.reply(Reply::Advanced(later)))?
            }
            Request::Query(script) => {
                let had_unsaved_edits = self.simulation.has_unsaved_edits;
                self.queries.run(&mut self.simulation, &script, &reply);
                let is_loaded = script.trim_start().to_lowercase().starts_with(".load");
                if self.simulation.has_unsaved_edits != had_unsaved_edits {
                    self.shown = Weak::new();
                }
                return Ok(News { is_fresh: is_loaded, advance: None });
            }
            Request::Pin(is_pinned) => self.queries.pin(&mut self.simulation, is_pinned, &reply)?,
            Request::Lesson(query, window) => {
                let rows = lesson_rows(&mut self.simulation, &query, window);
                reply(Reply::Lesson(query, rows.map_err(|error| format!("{error:#}"))))
            }
            Request::Names => reply(Reply::Names(completion::names(&mut self.simulation))),
            Request::Explain => {
                let timed_cells = if self.simulation.state().is_held() { 0 } else { TIMED_CELLS };
                reply(Reply::Explanation(self.simulation.explain(timed_cells).unwrap_or_default()))
            }
            Request::StepAfresh(step, window) => {
                let soup = Source::Soup(Soup::filling(board.topology, window, Soup::fresh_seed()));
                let rule = Some(board.rule.clone()).filter(|rule| {
                    step.check_computes(rule).is_ok()
                        && (step.stock().is_some() || (!rule.has_states() && rule.range() == 1))
                });
                let rule = rule.or(Some(step.usual_rule()));
                let loaded = self
                    .simulation
                    .load(if step.brings_cells() { Source::Empty } else { soup }, Overrides { rule, ..here })?;
                return self.replace(Edit::StepAfresh(step, Box::new(loaded)), false);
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
        let (reply, mut done, mut told) = (self.replier(), 0, Instant::now());
        let is_forward = matches!(travel, Travel::To(goal) if goal > self.simulation.board().generation);
        self.simulation.travel(travel, &mut |more| {
            done += more;
            if told.elapsed() > Duration::from_millis(100) {
                told = Instant::now();
                reply(Reply::Notice(format!("{} generations done; Esc stops", grouped(done))));
            }
        })?;
        self.reply(Reply::Notice(match self.simulation.check_handover() {
            _ if !is_forward => String::new(),
            Ok(()) => "reached by the native engines".to_string(),
            Err(reason) => format!("stepping by SQL, since {reason}"),
        }));
        Ok(())
    }

    /// Replaces the board, after asking if that loses a stored one, or if a file would take the place of edits.
    fn load(&mut self, source: Source, overrides: Overrides) -> Result<News> {
        let loses_edits = matches!(source, Source::Named(_) | Source::Text { .. }) && self.simulation.has_unsaved_edits;
        let loaded = self.simulation.load(source, overrides)?;
        self.replace(Edit::Load(Box::new(loaded)), loses_edits)
    }

    fn replace(&mut self, edit: Edit, loses_edits: bool) -> Result<News> {
        let request = Request::Edit(edit);
        self.simulation.claim()?;
        let question = match self.simulation.path() {
            Some(_) if self.simulation.board().stats.population > 0 => "Replace the stored board?",
            _ if loses_edits => "Replace the board, with its unsaved edits?",
            _ => return self.perform(request, true),
        };
        self.reply(Reply::Question(question.to_string(), Box::new(request)));
        Ok(News::default())
    }

    fn save(&mut self, to: &Destination, framing: Framing, lit: Option<Plot>) -> Result<()> {
        let cancel = self.simulation.cancel().clone();
        to.path().into_iter().try_for_each(|path| self.simulation.check_apart(path))?;
        let notice = match (to.format(), lit) {
            (Format::Png, Some(lit)) => export(Export::Plot(&lit), to, framing, &cancel)?,
            (Format::Gif, _) => {
                let (film, mut notice) = (self.simulation.film(framing)?, None);
                to.open()?.write(|out| film.write_gif(out, &cancel).map(|said| notice = said)).map(|()| notice)?
            }
            _ => export(Export::Table(&mut self.simulation), to, framing, &cancel)?,
        };
        self.simulation.has_unsaved_edits &= matches!(to.format(), Format::Png | Format::Gif);
        // First, so that quitting straight after the news does not ask about these edits.
        self.frame(News::default()).map(|frame| self.reply(Reply::Frame(Box::new(frame))))?;
        let saved = to.path().map(|path| format!("saved {}", path.display()));
        self.reply(Reply::Notice(saved.into_iter().chain(notice).collect::<Vec<_>>().join("; ")));
        Ok(())
    }
}
