//! Engines that reach the board which the stock step would, only sooner. They know nothing of DuckDB.

mod bounded;
mod field;
mod hashlife;
mod job;
mod kernel;
mod race;
mod sheets;
mod stepper;
mod tiles;
mod universe;

pub use job::{Engine, Options, simd_levels};
pub use stepper::{Stepper, World};
pub use tiles::{Patch, Sighting, Survey};
pub use universe::{Universe, jump, later};
