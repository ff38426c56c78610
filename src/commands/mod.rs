//! What the shell and the viewer's console share: dot commands, and completion.

pub mod completion;
mod dots;

pub use dots::{Commands, Response, is_command};
