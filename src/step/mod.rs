//! From a step's text to a program that advances the board, and to its rule if it has one.

mod analysis;
mod batch;
mod bitwise;
mod locality;
mod outline;
mod pace;
mod plan;
mod probe;
mod profile;
mod program;
mod source;
mod standalone;

pub use outline::Outline;
pub use profile::Profile;
pub use program::Program;
pub use source::{BUILT_IN_STEPS, Step, Stock};
pub use standalone::standalone;
