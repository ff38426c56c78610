//! A line of a pattern file, and errors that point into it.

use std::fmt;

use anyhow::{Result, ensure};

use crate::geometry::{Cell, Topology};

/// What may stand between and around the numbers in a row.
const SEPARATORS: [char; 5] = [' ', '\t', ',', ';', '"'];

/// An error at a place in a file. The file's name is put in front of it later.
#[derive(Debug)]
pub struct SyntaxError {
    line: usize,
    column: usize,
    message: String,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for SyntaxError {}

/// A line of a file.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
}

impl<'a> Line<'a> {
    pub fn error(&self, message: impl fmt::Display) -> anyhow::Error {
        self.error_at(0, message)
    }

    pub fn error_at(&self, offset: usize, message: impl fmt::Display) -> anyhow::Error {
        let column = self.text[..offset].chars().count() + 1;
        SyntaxError { line: self.number, column, message: message.to_string() }.into()
    }

    pub fn unexpected(&self, offset: usize, expected: &str) -> anyhow::Error {
        let found = self.text[offset..].chars().next().unwrap_or(' ');
        self.error_at(offset, format!("expected {expected} but found '{}'", found.escape_debug()))
    }

    /// What follows `prefix`, in any letter case and after any indent.
    pub fn after(&self, prefix: &str) -> Option<&'a str> {
        let (start, rest) = self.text.trim_start().split_at_checked(prefix.len())?;
        start.eq_ignore_ascii_case(prefix).then_some(rest)
    }

    /// The value after a tag such as `#R`, which needs no space before it. `#Rotated twice` is a comment.
    pub fn value_of(&self, tag: &str) -> Option<&'a str> {
        let value = self.after(tag)?.trim_end();
        (value.starts_with([' ', '\t']) || !value.contains([' ', '\t'])).then_some(value.trim_start())
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim_start().is_empty()
    }

    /// A spreadsheet saves a blank row as bare separators.
    pub fn is_blank_row(&self) -> bool {
        self.text.chars().all(|c| c.is_whitespace() || SEPARATORS.contains(&c))
    }

    /// A spreadsheet saves a formula that failed as `#DIV/0!`, `#NAME?` or `#N/A`, which must not pass for a comment.
    pub fn starts_with_failed_formula(&self) -> bool {
        let mut fields = fields(self.text);
        let is_error = |field: &str| field == "#N/A" || (field.starts_with('#') && field.ends_with(['!', '?']));
        fields.next().is_some_and(is_error) && fields.count() == 1
    }

    /// Two coordinates in `text`, which is part of this line.
    pub fn cell(&self, text: &str) -> Result<Cell> {
        let mut fields = fields(text).map(str::parse);
        let (Some(Ok(x)), Some(Ok(y)), None) = (fields.next(), fields.next(), fields.next()) else {
            return Err(self.error("expected two whole numbers, x and y"));
        };
        let cell = Cell::new(x, y);
        ensure!(Topology::PLANE.extent().contains(cell), self.error(format!("{cell} is too far from the origin")));
        Ok(cell)
    }

    pub fn generation(&self, text: &str) -> Result<u64> {
        let generation = text.trim().parse::<i64>().ok().and_then(|generation| generation.try_into().ok());
        generation.ok_or_else(|| self.error("expected a generation from 0 to 2^63 - 1"))
    }
}

fn fields(text: &str) -> impl Iterator<Item = &str> {
    text.split(SEPARATORS).filter(|field| !field.is_empty())
}

pub type Lines<'a, 'b> = &'b mut dyn Iterator<Item = Line<'a>>;
