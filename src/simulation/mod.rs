//! The one owner of a board: it is started, stepped, edited, undone and questioned through [`Simulation`].

mod edit;
mod export;
mod owner;
mod settle;
mod snapshot;
mod source;
mod start;
mod state;
mod travel;
mod undo;

pub use edit::Edit;
pub use export::{Export, Summary, export};
pub use owner::{Progress, Simulation};
pub use snapshot::Snapshot;
pub use source::{Loaded, Source};
pub use start::{Purpose, Start, StepRequest, Storage};
pub use state::State;
pub use undo::Travel;
