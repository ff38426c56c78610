//! What the worker does for each request.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::timeline::{Change, Timeline};
use super::{Answer, Brake, Frame, Reply, Request, Rows, lock};
use crate::cancel::{Cancel, Interrupted};
use crate::db::{Locked, Numbering, Outcome, Sink, Snapshot, Unsaved, lexer};
use crate::geometry::{Cell, CellSet, Topology};
use crate::pattern::{Capacity, Destination, Format, Law, Overrides, Soup, write_whole};
use crate::simulation::{Export, Simulation, Source, export};
use crate::text::{counted, shortened};

/// After this long with nothing to do, a paused viewer lets go of its file, and looks for others' changes to it.
const REST: Duration = Duration::from_millis(150);
const MAX_STAMP_CELLS: u128 = 250_000;
const MAX_CLIPBOARD_BYTES: usize = 1 << 20;
const CONSOLE_ROWS: usize = 1000;
const LESSON_ROWS: usize = 50_000;

pub struct Service {
    simulation: Simulation,
    timeline: Timeline,
    /// What reset goes back to.
    origin: Snapshot,
    outbox: Sender<Reply>,
    brake: Arc<Mutex<Brake>>,
    cancel: Cancel,
    /// While playing: whether the run has made a step yet.
    run_has_begun: Option<bool>,
    has_unsaved_edits: bool,
    pinned: Option<String>,
    lesson: Option<String>,
    last_complaint: String,
}

/// What a request did to the board.
enum Effect {
    None,
    Stepped(Duration),
    Edited(Change),
    Changed(Change),
    /// It is a new board.
    Loaded,
    Rewound(usize),
    Redone,
}

impl Service {
    pub fn new(
        mut simulation: Simulation,
        outbox: Sender<Reply>,
        brake: Arc<Mutex<Brake>>,
        cancel: Cancel,
    ) -> Result<Self> {
        let origin = simulation.snapshot()?;
        Ok(Self {
            simulation,
            timeline: Timeline::new(origin.clone()),
            origin,
            outbox,
            brake,
            cancel,
            run_has_begun: None,
            has_unsaved_edits: false,
            pinned: None,
            lesson: None,
            last_complaint: String::new(),
        })
    }

    pub fn serve(mut self, inbox: &Receiver<(u64, Request)>) -> Result<()> {
        loop {
            match inbox.recv_timeout(REST) {
                Ok((number, request)) => {
                    self.handle(number, request);
                    self.reply(Reply::Done(number));
                }
                Err(RecvTimeoutError::Timeout) if self.run_has_begun.is_none() => self.rest(),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return self.simulation.release(),
            }
        }
    }

    fn reply(&self, reply: Reply) {
        // The screen may have gone already.
        let _ = self.outbox.send(reply);
    }

    fn rest(&mut self) {
        let rested = self.take_in_outside_changes().and_then(|()| self.simulation.release());
        let complaint =
            rested.err().filter(|error| !error.is::<Locked>()).map(|error| format!("{error:#}")).unwrap_or_default();
        if !complaint.is_empty() && complaint != self.last_complaint {
            self.reply(Reply::Failure(complaint.clone()));
        }
        self.last_complaint = complaint;
    }

    fn take_in_outside_changes(&mut self) -> Result<()> {
        if self.simulation.has_changed_elsewhere() {
            self.simulation.claim()?;
            self.publish(Effect::Changed(Change::Replacement))?;
            self.run_watches();
        }
        Ok(())
    }

    fn interruptibly<T>(&mut self, number: u64, work: impl FnOnce(&mut Self) -> T) -> T {
        let mut brake = lock(&self.brake);
        brake.is_interruptible = true;
        if number <= brake.stopped_through {
            self.cancel.set();
        }
        drop(brake);
        let result = work(self);
        let mut brake = lock(&self.brake);
        brake.is_interruptible = false;
        self.cancel.clear();
        result
    }

    fn handle(&mut self, number: u64, request: Request) {
        let was_running = matches!(request, Request::Advance { .. });
        let is_about_step = was_running || matches!(request, Request::Step(_));
        let may_fail_halfway = matches!(request, Request::GoTo(_) | Request::Redo);
        let effect = self.take_in_outside_changes().and_then(|()| match request.is_interruptible() {
            true => self.interruptibly(number, |service| service.perform(request)),
            false => self.perform(request),
        });
        let effect = effect.unwrap_or_else(|error| {
            match format!("{error:#}") {
                _ if error.is::<Interrupted>() && is_about_step => {}
                message if error.is::<Locked>() || error.is::<Unsaved>() => self.reply(Reply::FileFailure(message)),
                text if is_about_step => self.reply(Reply::StepFailure { text, was_running }),
                message => self.reply(Reply::Failure(message)),
            }
            if may_fail_halfway { Effect::Changed(Change::Action) } else { Effect::None }
        });
        if !matches!(effect, Effect::None) {
            match self.publish(effect) {
                Ok(()) => self.interruptibly(number, Self::run_watches),
                Err(error) if error.is::<Locked>() => {}
                Err(error) => self.reply(Reply::Failure(format!("{error:#}"))),
            }
        }
    }

    fn perform(&mut self, request: Request) -> Result<Effect> {
        let simulation = &mut self.simulation;
        match request {
            Request::Playing(is_playing) => {
                self.run_has_begun = is_playing.then_some(false);
                Ok(Effect::None)
            }
            Request::Advance { most, time } => {
                let started = Instant::now();
                let done = simulation.advance_within(most, time)?;
                Ok(Effect::Stepped(started.elapsed().div_f64(done as f64)))
            }
            Request::GoTo(generation) => self.go_to(generation),
            Request::Back => {
                let before =
                    simulation.board().generation.checked_sub(1).context("nothing comes before generation 0")?;
                self.go_to(before)
            }
            Request::Undo => {
                let (index, snapshot) = self.timeline.last_action().context("there is nothing to undo")?;
                simulation.restore(snapshot).map(|()| Effect::Rewound(index))
            }
            Request::Redo => {
                simulation.restore(self.timeline.next().context("there is nothing to redo")?).map(|()| Effect::Redone)
            }
            Request::Paint { cells, alive, continues } => {
                if alive { simulation.add_cells(&cells.into()) } else { simulation.remove_cells(&cells) }?;
                Ok(Effect::Edited(if continues { Change::Continuation } else { Change::Action }))
            }
            Request::Stamp { layers, rule } => simulation.stamp(&layers, rule).map(|()| Effect::Edited(Change::Action)),
            Request::Clear => self.load_here(Source::Empty).map(|_| Effect::Changed(Change::Replacement)),
            Request::Reset => simulation.restore(&self.origin).map(|()| Effect::Changed(Change::Replacement)),
            Request::Soup(window) => {
                let soup = Soup::filling(simulation.board().topology, window, Soup::fresh_seed());
                self.load_here(Source::Soup(soup))
            }
            Request::Open(path) => self.load(Source::Named(path), Overrides::default()),
            Request::Save(path) => self.save(&path).map(|()| Effect::None),
            Request::Copy => self.copy().map(|()| Effect::None),
            Request::ReadPaste(text) => self.read_paste(text).map(|()| Effect::None),
            Request::Rule(spec) => simulation.set_rule(spec).map(|()| Effect::Changed(Change::Action)),
            Request::Step(step) => {
                simulation.set_step(step)?;
                self.reply(Reply::StepLoaded);
                Ok(Effect::Changed(Change::Action))
            }
            Request::Query(script) => Ok(self.query(script)),
            Request::Pin(query) => {
                self.pinned = query;
                self.run_watches();
                Ok(Effect::None)
            }
            Request::Lesson(query) => {
                self.lesson = query;
                self.run_watches();
                Ok(Effect::None)
            }
        }
    }

    /// Notes the new board in the timeline, and sends it to the screen.
    fn publish(&mut self, effect: Effect) -> Result<()> {
        let now = self.simulation.snapshot()?;
        match effect {
            Effect::None => {}
            Effect::Stepped(_) => {
                let continues = self.run_has_begun.as_mut().is_some_and(|has_begun| std::mem::replace(has_begun, true));
                self.timeline.record(now, if continues { Change::Continuation } else { Change::Action });
            }
            Effect::Edited(change) => self.has_unsaved_edits |= self.timeline.record(now, change),
            Effect::Changed(change) => _ = self.timeline.record(now, change),
            Effect::Loaded => {
                self.origin = now.clone();
                self.timeline.record(now, Change::Replacement);
            }
            Effect::Rewound(index) => self.timeline.rewind(index, now),
            Effect::Redone => self.timeline.redo(now),
        }
        let step_time = if let Effect::Stepped(time) = effect { Some(time) } else { None };
        self.send_frame(step_time, matches!(effect, Effect::Loaded))
    }

    fn send_frame(&mut self, step_time: Option<Duration>, is_fresh: bool) -> Result<()> {
        let frame = self.frame(step_time, is_fresh)?;
        self.reply(Reply::Frame(Box::new(frame)));
        Ok(())
    }

    pub fn frame(&mut self, step_time: Option<Duration>, is_fresh: bool) -> Result<Frame> {
        let populations = self.simulation.recent_populations(120)?;
        let Snapshot { board, layers, .. } = self.timeline.present();
        Ok(Frame {
            board: board.clone(),
            layers: Arc::clone(layers),
            step: board.step(),
            law: board.law(),
            name: self.simulation.notes().name().map(str::to_string),
            populations,
            step_time,
            has_unsaved_edits: self.has_unsaved_edits && !self.simulation.is_stored(),
            is_stored: self.simulation.is_stored(),
            is_fresh,
        })
    }

    fn run_watches(&mut self) {
        if let Some(query) = self.pinned.take() {
            match self.simulation.query_cells(&query) {
                Ok(cells) => {
                    self.reply(Reply::Lit(cells));
                    self.pinned = Some(query);
                }
                // Pausing interrupts too, and should not cost the pin.
                Err(error) if error.is::<Interrupted>() => self.pinned = Some(query),
                Err(error) => self.reply(Reply::PinFailure(format!("the pinned query failed: {error:#}"))),
            }
        }
        if let Some(query) = &self.lesson {
            let mut rows = Collector { rows: Rows::default(), limit: LESSON_ROWS };
            let result = self.simulation.execute(query, &mut rows);
            self.reply(Reply::Lesson(query.clone(), result.map(|_| rows.rows).map_err(|error| format!("{error:#}"))));
        }
    }

    fn go_to(&mut self, generation: u64) -> Result<Effect> {
        let now = self.simulation.board().generation;
        if generation >= now {
            return self.skip(generation - now).map(|()| Effect::Changed(Change::Action));
        }
        let (index, earlier) =
            self.timeline.ancestor(generation).with_context(|| format!("generation {generation} is not remembered"))?;
        let missing = generation - earlier.board.generation;
        if missing > 0
            && (earlier.board.step().differs_from(&self.simulation.board().step())
                || !self.simulation.is_repeatable()?)
        {
            let nearest = earlier.board.generation;
            bail!(
                "generation {generation} was not kept, and this step may not give it again; {nearest} is the nearest"
            );
        }
        self.simulation.restore(earlier)?;
        if let Err(error) = self.skip(missing) {
            self.reply(Reply::Failure(format!("{error:#}")));
        }
        Ok(Effect::Rewound(index))
    }

    fn skip(&mut self, generations: u64) -> Result<()> {
        if generations == 0 {
            return Ok(());
        }
        let how = self.simulation.check_jumpable().err().map(|reason| format!("stepping by SQL, since {reason}"));
        let (outbox, mut done, mut told) = (self.outbox.clone(), 0, Instant::now());
        self.simulation.skip(generations, &mut |more| {
            done += more;
            if told.elapsed() > Duration::from_millis(100) {
                told = Instant::now();
                let _ = outbox.send(Reply::Notice(format!("{done} of {generations} generations; Esc stops")));
            }
        })?;
        self.reply(Reply::Notice(how.unwrap_or_default()));
        Ok(())
    }

    /// Loads cells, and keeps the rule and the board.
    fn load_here(&mut self, source: Source) -> Result<Effect> {
        let board = self.simulation.board();
        self.load(source, Overrides { rule: Some(board.rule), board: Some(board.topology), ..Overrides::default() })
    }

    fn load(&mut self, source: Source, overrides: Overrides) -> Result<Effect> {
        let mut notices = Vec::new();
        let loaded = self.simulation.read(source, overrides, &mut notices)?;
        self.simulation.load(loaded)?;
        self.reply(Reply::Notice(notices.join("; ")));
        Ok(Effect::Loaded)
    }

    fn save(&mut self, path: &Path) -> Result<()> {
        let mut notice = None;
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sql")) {
            write_whole(path, self.simulation.board().step().text().as_bytes())?;
        } else {
            let destination = Destination::new(path)?;
            notice = export(Export::Table(&mut self.simulation), destination.open()?, &self.cancel)?;
            self.has_unsaved_edits &= matches!(destination.format(), Format::Png | Format::Gif);
        }
        // First, so that quitting straight after the news does not ask about these edits.
        self.send_frame(None, false)?;
        self.reply(Reply::Saved(path.to_owned(), notice));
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
        let loaded = self.simulation.read(
            source,
            Overrides { board: Some(Topology::PLANE), ..Overrides::default() },
            &mut Vec::new(),
        )?;
        let population = loaded.pattern.cells.population();
        ensure!(population > 0, "the paste has no live cells");
        ensure!(
            population <= MAX_STAMP_CELLS,
            "the paste has over {MAX_STAMP_CELLS} cells; put it in a file and open that with o"
        );
        let is_foreign = loaded.states_rule && self.simulation.board().law() != Law::Custom;
        let rule = Some(loaded.rule()).filter(|&rule| is_foreign && rule != self.simulation.board().rule);
        self.reply(Reply::Pasted { layers: loaded.pattern.cells.into_layers(Capacity::Table)?, rule });
        Ok(())
    }

    fn query(&mut self, script: String) -> Effect {
        let mut effect = Effect::None;
        for statement in lexer::statements(&script).into_iter().map(|statement| &script[statement]) {
            let mut collector = Collector { rows: Rows::default(), limit: CONSOLE_ROWS };
            let outcome = self.simulation.execute(statement, &mut collector);
            let rows = collector.rows;
            let lit = match (&outcome, rows.cells()) {
                (Ok(Outcome::Read), Some(_)) if rows.is_cut => self.simulation.query_cells(statement).ok(),
                (_, cells) => cells,
            };
            let is_pinnable = lit.is_some() && matches!(outcome, Ok(Outcome::Read));
            if let Ok(Outcome::Wrote { .. }) = outcome {
                effect = Effect::Edited(Change::Action);
            }
            let has_failed = outcome.is_err();
            self.reply(Reply::Answer(match outcome {
                Err(error) => Answer::Failed(format!("{error:#}")),
                Ok(_) if !rows.columns.is_empty() => Answer::Rows(rows, is_pinnable.then(|| statement.to_string())),
                Ok(Outcome::Wrote { changed_rows: Some(rows) }) => {
                    Answer::Did(format!("{} changed", counted(rows, "row")))
                }
                Ok(_) => Answer::Did("done".to_string()),
            }));
            if has_failed {
                break;
            } else if lit.is_some() || self.pinned.is_none() {
                self.pinned = None;
                self.reply(Reply::Lit(lit.unwrap_or_default()));
            }
        }
        effect
    }
}

struct Collector {
    rows: Rows,
    limit: usize,
}

impl Sink for Collector {
    fn begin(&mut self, columns: &[String]) -> Result<()> {
        self.rows.columns = columns.to_vec();
        Ok(())
    }

    fn row(&mut self, values: &[Option<&str>]) -> Result<ControlFlow<()>> {
        self.rows.is_cut = self.rows.values.len() == self.limit;
        if self.rows.is_cut {
            return Ok(ControlFlow::Break(()));
        }
        self.rows.values.push(values.iter().map(|value| value.map(|text| shortened(text, 100).into_owned())).collect());
        Ok(ControlFlow::Continue(()))
    }
}

impl Rows {
    /// Each row's place, with the row, if the result has the columns x and y.
    pub fn places(&self) -> Option<impl Iterator<Item = (Cell, &[Option<String>])>> {
        let [x, y] = ["x", "y"].map(|name| self.columns.iter().position(|column| column.eq_ignore_ascii_case(name)));
        let (x, y) = (x?, y?);
        let coordinate =
            |value: &Option<String>| value.as_ref()?.parse::<f64>().ok().map(|number| (number.round() as i32).into());
        Some(
            self.values
                .iter()
                .filter_map(move |row| Some((Cell::new(coordinate(&row[x])?, coordinate(&row[y])?), &row[..]))),
        )
    }

    fn cells(&self) -> Option<CellSet> {
        Some(self.places()?.map(|(cell, _)| cell).collect())
    }
}
