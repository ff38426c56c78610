//! Users' SQL.

pub mod guard;
mod sink;
pub mod statement;
pub mod views;

pub use sink::{Notation, Sink};
