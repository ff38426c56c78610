//! From a step's text to a program that advances the board.

mod analysis;
mod batch;
mod bitwise;
mod pace;
mod program;
mod source;

pub use program::Program;
pub use source::{BUILT_IN_STEPS, Step, Stock};
