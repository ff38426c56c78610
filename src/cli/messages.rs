//! What goes to stderr, and text for stdout.

use std::fmt;
use std::io::{self, Write};

use anyhow::{Context, Result};

use crate::cancel::Interrupted;
use crate::text::printable_lines;

/// Options that do not go together, or something that is missing: exit status 2.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

pub fn usage<T>(message: &str) -> Result<T> {
    Err(Usage(message.to_string()).into())
}

pub fn complain(error: &anyhow::Error) {
    match error.is::<Interrupted>() {
        true => tell(error),
        false => tell(format!("error: {error:#}")),
    }
}

/// Writes to stderr. Messages quote files and names that may hold escape codes, which must stay text.
pub fn tell(message: impl fmt::Display) {
    let _ = writeln!(io::stderr(), "{}", printable_lines(&message.to_string()));
}

pub fn note(notices: impl IntoIterator<Item = String>) {
    notices.into_iter().for_each(|notice| tell(format!("note: {notice}")));
}

pub fn print(text: impl fmt::Display) -> Result<()> {
    write!(io::stdout(), "{text}").context("cannot write to stdout")
}
