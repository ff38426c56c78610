//! What is on a board, as things and not as cells.

mod apgcode;
mod cycle;
mod identify;
mod objects;
mod report;
mod species;
mod sweep;

pub use identify::{DEFAULT_LIMIT, Identity, identify};
pub use objects::{Object, objects};
pub use report::{Report, Tally};
pub use species::{Kind, Motion, Species};
