//! What the screen's thread and the worker say to each other.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::rows::Rows;
use crate::db::tables::Board;
use crate::geometry::{CellSet, Layers, Size};
use crate::rule::Rule;
use crate::simulation::{Edit, Snapshot, Travel};
use crate::step::Step;

pub enum Request {
    /// If it `continues` a run, it is undone together with that.
    Advance {
        most: u64,
        time: Duration,
        continues: bool,
    },
    Back,
    Travel(Travel),
    Edit(Edit),
    Clear,
    /// Of this size, unless the board has a smaller one.
    Soup(Size),
    Open(PathBuf),
    /// One that the user has been asked about.
    Confirmed(Box<Request>),
    Save(PathBuf),
    Copy,
    ReadPaste(String),
    Query(String),
    /// Whether the query whose cells are lit is to run again for every frame.
    Pin(bool),
    Lesson(String),
}

impl Request {
    /// Whether Escape may drop it. Hand edits and saves are never dropped.
    pub fn is_interruptible(&self) -> bool {
        match self {
            Request::Edit(edit) => matches!(edit, Edit::Step(_)),
            Request::Confirmed(request) => request.is_interruptible(),
            Request::Travel(travel) => matches!(travel, Travel::To(_)),
            Request::Clear | Request::Soup(_) | Request::Save(_) | Request::Copy | Request::ReadPaste(_) => false,
            _ => true,
        }
    }
}

/// The board at one moment, with all that the screen says about it.
pub struct Frame {
    pub snapshot: Arc<Snapshot>,
    /// From `stats`, oldest first.
    pub populations: Vec<u64>,
    /// What one generation took, if stepping led to this frame.
    pub step_time: Option<Duration>,
    pub has_unsaved_edits: bool,
    /// Where the board is stored.
    pub file: Option<PathBuf>,
    /// The board is a new one, which the view should be fitted to.
    pub is_fresh: bool,
}

impl Frame {
    pub fn board(&self) -> &Board {
        &self.snapshot.state.board
    }

    pub fn step(&self) -> &Step {
        &self.snapshot.state.step
    }
}

pub enum Answer {
    Rows(Rows),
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
    /// The request would lose something for good, and has not been carried out.
    Question(String, Box<Request>),
    Answer(Answer),
    Lit {
        cells: CellSet,
        is_pinned: bool,
    },
    /// The query, and its result.
    Lesson(String, Result<Rows, String>),
    Pasted {
        layers: Layers,
        rule: Option<Rule>,
    },
    Clipboard(String),
    StepLoaded,
    /// The request with this number is over.
    Done(u64),
}
