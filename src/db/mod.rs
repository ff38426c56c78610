//! The board in DuckDB: a connection, the board's file, and functions over them.
//!
//! The board's tables are in an attached database called `life`, in memory or in a file. The step's macros are
//! temporary, and the views of `sql/views.sql` are in `memory`, so a file holds nothing but tables.

mod column;
mod connection;
mod file;
mod lock;
pub mod query;
mod shards;
mod spill;
pub(crate) mod sql;
pub mod tables;
mod watcher;

pub use column::{Column, each};
pub use connection::{Connection, Transaction, Unsaved, insert_into};
pub use file::{BoardFile, Locked};
pub use shards::Shards;
