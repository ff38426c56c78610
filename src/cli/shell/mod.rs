//! Statements and dot commands, a line at a time, whether from a script or from the keyboard.

mod editor;
mod session;

pub use editor::interact;
pub use session::Session;
