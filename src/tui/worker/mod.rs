//! The thread that owns the simulation, so that the screen and the keys never wait for DuckDB.

mod service;
mod timeline;

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};

use crate::cancel::Cancel;
use crate::db::{Board, Step};
use crate::geometry::{CellSet, Layers, Size};
use crate::pattern::Law;
use crate::rule::{Rule, RuleSpec};
use crate::simulation::Simulation;

pub enum Request {
    /// Play has started or stopped.
    Playing(bool),
    Advance {
        most: u64,
        time: Duration,
    },
    GoTo(u64),
    Back,
    Undo,
    Redo,
    /// Brings cells to life or kills them. A stroke that `continues` is undone together with its start.
    Paint {
        cells: CellSet,
        alive: bool,
        continues: bool,
    },
    Stamp {
        layers: Layers,
        rule: Option<Rule>,
    },
    Clear,
    Reset,
    /// Of this size, unless the board has a smaller one.
    Soup(Size),
    Open(PathBuf),
    Save(PathBuf),
    Copy,
    ReadPaste(String),
    Rule(RuleSpec),
    Step(Step),
    Query(String),
    /// A query whose cells are to be lit on every frame.
    Pin(Option<String>),
    /// A query whose rows are wanted for every frame.
    Lesson(Option<String>),
}

impl Request {
    /// Whether Escape may drop it. Hand edits and saves are never dropped.
    fn is_interruptible(&self) -> bool {
        use Request::*;
        matches!(self, Advance { .. } | GoTo(_) | Back | Open(_) | Step(_) | Query(_) | Pin(Some(_)) | Lesson(Some(_)))
    }
}

/// The board at one moment, with all that the screen says about it.
pub struct Frame {
    pub board: Board,
    pub layers: Arc<Layers>,
    pub step: Step,
    pub law: Law,
    pub name: Option<String>,
    /// From `stats`, oldest first.
    pub populations: Vec<u64>,
    /// What one generation took, if stepping led to this frame.
    pub step_time: Option<Duration>,
    pub has_unsaved_edits: bool,
    pub is_stored: bool,
    /// The board is a new one, which the view should be fitted to.
    pub is_fresh: bool,
}

/// The first rows of a result, as text.
#[derive(Default)]
pub struct Rows {
    pub columns: Vec<String>,
    pub values: Vec<Vec<Option<String>>>,
    pub is_cut: bool,
}

pub enum Answer {
    /// With the query, if it can be pinned.
    Rows(Rows, Option<String>),
    Did(String),
    Failed(String),
}

pub enum Reply {
    Frame(Box<Frame>),
    Notice(String),
    Failure(String),
    /// The board's file is locked, or cannot be written.
    FileFailure(String),
    /// An edited step could not be loaded, or the step failed while running.
    StepFailure {
        text: String,
        was_running: bool,
    },
    StepLoaded,
    /// With what the user should know about the file.
    Saved(PathBuf, Option<String>),
    Answer(Answer),
    Lit(CellSet),
    PinFailure(String),
    /// The query, and its result.
    Lesson(String, Result<Rows, String>),
    Pasted {
        layers: Layers,
        rule: Option<Rule>,
    },
    Clipboard(String),
    /// The request with this number is over.
    Done(u64),
}

/// Lets the screen's thread stop requests that are running or queued, without ever hitting one that must finish.
#[derive(Default)]
struct Brake {
    is_interruptible: bool,
    stopped_through: u64,
}

fn lock(brake: &Mutex<Brake>) -> MutexGuard<'_, Brake> {
    brake.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Worker {
    requests: Sender<(u64, Request)>,
    replies: Receiver<Reply>,
    thread: JoinHandle<Result<()>>,
    brake: Arc<Mutex<Brake>>,
    cancel: Cancel,
    sent: u64,
    done: u64,
}

impl Worker {
    /// `cancel` must be the simulation's own.
    pub fn start(simulation: Simulation, cancel: Cancel) -> Result<(Worker, Frame)> {
        let ((requests, inbox), (outbox, replies)) = (mpsc::channel(), mpsc::channel());
        let brake = Arc::new(Mutex::default());
        let mut service = service::Service::new(simulation, outbox, Arc::clone(&brake), cancel.clone())?;
        let first = service.frame(None, true)?;
        let thread = thread::Builder::new().stack_size(8 << 20).spawn(move || service.serve(&inbox))?;
        Ok((Worker { requests, replies, thread, brake, cancel, sent: 0, done: 0 }, first))
    }

    /// Returns the request's number.
    pub fn send(&mut self, request: Request) -> u64 {
        self.sent += 1;
        // If the thread is gone, `receive` says so.
        let _ = self.requests.send((self.sent, request));
        self.sent
    }

    pub fn receive(&mut self) -> Result<Option<Reply>> {
        match self.replies.try_recv() {
            Ok(Reply::Done(number)) => {
                self.done = number;
                Ok(Some(Reply::Done(number)))
            }
            Ok(reply) => Ok(Some(reply)),
            Err(TryRecvError::Empty) => Ok(None),
            Err(TryRecvError::Disconnected) => bail!("the simulation has stopped unexpectedly"),
        }
    }

    pub fn is_busy(&self) -> bool {
        self.done < self.sent
    }

    /// Stops the steps and queries that have been sent so far.
    pub fn interrupt(&self) {
        let mut brake = lock(&self.brake);
        brake.stopped_through = self.sent;
        if brake.is_interruptible {
            self.cancel.set();
        }
    }

    /// Waits until edits that are still queued have been written, and the board's file is closed.
    pub fn finish(self, impatience: &Cancel) -> Result<()> {
        self.interrupt();
        drop(self.requests);
        while !self.thread.is_finished() {
            impatience.check()?;
            thread::sleep(Duration::from_millis(2));
        }
        self.thread.join().map_err(|_| anyhow!("the simulation has stopped unexpectedly"))?
    }
}
