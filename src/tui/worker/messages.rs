//! What the screen's thread and the worker say to each other.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::rows::Rows;
use crate::db::tables::Board;
use crate::geometry::{Rect, Size, Turn};
use crate::picture::Plot;
use crate::simulation::{Edit, Explanation, Piece, Snapshot, Source, Travel};
use crate::step::Step;

pub enum Request {
    /// One frame. If it `continues` a run, it is undone together with that.
    Play {
        speed: u64,
        continues: bool,
    },
    SqlOnly(bool),
    Back,
    Travel(Travel),
    Edit(Edit),
    Clear,
    /// Of this size, unless the board has a smaller one.
    Soup(Size),
    Open(Source),
    /// One that the user has been asked about.
    Confirmed(Box<Request>),
    /// A picture shows only `crop`.
    Save {
        path: PathBuf,
        crop: Option<Rect>,
        /// For a PNG, what is shown in place of the board.
        lit: Option<Plot>,
    },
    Copy,
    /// Reads a pattern, for the user to place.
    Fetch(Source),
    Select(Option<Rect>),
    Build(Rect, Build),
    /// Advances the piece in hand, which is at its place on the board.
    Advance(Piece),
    Query(String),
    /// Whether the query whose cells are lit is to run again for every frame.
    Pin(bool),
    /// The rows of a query that are in a window.
    Lesson(String, Rect),
    /// The names that the console can complete.
    Names,
    Explain,
    /// Starts a step on a fresh board, which is a soup of this size unless the step brings cells.
    StepAfresh(Step, Size),
}

/// What can be done to a selection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Build {
    Copy,
    Cut,
    /// Takes it in hand, to be put elsewhere.
    Lift,
    Erase,
    EraseOutside,
    Fill,
    Turn(Turn),
    Advance,
    Identify,
}

/// How a frame came from the one before it by playing.
#[derive(Clone, Copy)]
pub struct Advance {
    pub generations: u64,
    pub took: Duration,
    pub is_native: bool,
}

impl Request {
    /// Whether Escape may drop it. Hand edits and saves are never dropped.
    pub fn is_interruptible(&self) -> bool {
        match self {
            Request::Edit(edit) => matches!(edit, Edit::Step(_) | Edit::StepAfresh(..)),
            Request::Confirmed(request) => request.is_interruptible(),
            Request::Travel(travel) => matches!(travel, Travel::To(_)),
            Request::Clear | Request::Soup(_) | Request::Copy | Request::Select(_) | Request::SqlOnly(_) => false,
            Request::Save { path, .. } => path.extension().is_some_and(|extension| extension == "gif"),
            Request::Build(_, build) => matches!(build, Build::Identify),
            _ => true,
        }
    }
}

/// The board at one moment, with all that the screen says about it.
pub struct Frame {
    pub snapshot: Arc<Snapshot>,
    /// From `stats`, oldest first, unless the engines hold the board.
    pub populations: Option<Vec<u64>>,
    pub advance: Option<Advance>,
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
    Text(String),
    Did(String),
    Failed(String),
    Quit,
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
    /// With the time that it took, if that is wanted.
    Answer(Answer, Option<String>),
    Names(Vec<String>),
    Explanation(Explanation),
    Lit {
        plot: Plot,
        is_pinned: bool,
    },
    /// The query, and its result.
    Lesson(String, Result<Rows, String>),
    /// For the user to place. If it was lifted from a rectangle, it is at its place there.
    Hold(Piece, Option<Rect>),
    Advanced(Piece),
    Copied(Piece),
    Selected(Rect),
    Clipboard(String),
    StepLoaded,
    /// The request with this number is over.
    Done(u64),
}
