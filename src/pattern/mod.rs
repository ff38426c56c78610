//! Patterns: cells with the rule, board and generation that they belong to, and the files that hold them.
//!
//! A reader turns text into a [`Draft`], which says only what the file says. [`Draft::resolve`] then applies the
//! user's options and the rules for placing it.

pub mod apgcode;
mod archive;
mod board;
pub mod census_soup;
mod draft;
mod folders;
mod format;
mod header;
pub mod library;
mod life105;
mod life106;
mod line;
mod macrocell;
mod mcell;
mod notes;
mod output;
mod plaintext;
mod read;
mod rle;
mod soup;
mod table_file;

pub use board::{BoardRule, Capacity, Cells, Pattern};
pub use draft::{Draft, Overrides, Place, WrapWithoutBoard};
pub use folders::Folders;
pub use format::Format;
pub use notes::Notes;
pub use output::{Destination, Output, write_whole};
pub use read::{Contents, named, parse, read};
pub use rle::{read_bare, write_bare};
pub use soup::Soup;
pub use table_file::{TableFile, TableLayout};
