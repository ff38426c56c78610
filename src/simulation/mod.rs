//! The one owner of a board: it is started, stepped, edited, undone and questioned through [`Simulation`].

mod edit;
mod explain;
mod export;
mod film;
mod owner;
mod piece;
mod play;
mod ruling;
mod settle;
mod snapshot;
mod source;
mod start;
mod state;
mod travel;
mod undo;
mod views;

pub use edit::Edit;
pub use explain::Explanation;
pub use export::{Export, Summary, export};
pub use owner::{Progress, Simulation};
pub use piece::Piece;
pub use ruling::Ruling;
pub use snapshot::Snapshot;
pub use source::{Loaded, Source};
pub use start::{Purpose, Start, StepRequest, Storage};
pub use state::State;
pub use undo::Travel;
