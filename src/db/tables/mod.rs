//! Reading and writing the board's tables, which `docs/tables.md` describes.

mod board;
pub mod catalog;
pub mod cells;
pub mod deltas;
pub mod import;
pub mod macros;
pub mod record;
mod rows;
pub mod timeline;

pub use board::{Board, CellsTable, INTEGERS, Stats};
pub use rows::Rows;
