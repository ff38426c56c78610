//! What is on a board, as things and not as cells.

mod apgcode;
pub mod census;
mod clusters;
mod cycle;
mod growth;
mod identify;
mod islands;
mod objects;
mod report;
mod species;
mod sweep;

pub use cycle::Object;
pub use identify::{DEFAULT_LIMIT, Identity, identify};
pub use objects::objects;
pub use report::{Report, Tally};
pub use species::{Kind, Motion, Species};
