//! Laying a query's result out in columns, for the command line and the viewer alike.

use std::borrow::Cow;

use unicode_width::UnicodeWidthStr;

use crate::text::printable;

pub const SEPARATOR: &str = " │ ";
/// One huge value sticks out, and does not widen every row.
const MAX_PADDED_WIDTH: usize = 100;

/// A value as a table shows it: on one line, and with NULL unlike the text 'NULL'.
pub fn shown(value: Option<&str>) -> Cow<'_, str> {
    match value {
        None => "NULL".into(),
        Some("NULL") => "'NULL'".into(),
        Some(text) => printable(text),
    }
}

/// The widths of columns, which grow to fit the values that they are shown.
pub struct Layout {
    names: Vec<String>,
    widths: Vec<usize>,
    is_numeric: Vec<bool>,
}

impl Layout {
    pub fn new(columns: &[String]) -> Self {
        let names: Vec<String> = columns.iter().map(|name| printable(name).into_owned()).collect();
        Self { widths: names.iter().map(|name| name.width()).collect(), is_numeric: vec![true; names.len()], names }
    }

    pub fn fit(&mut self, row: &[impl AsRef<str>]) {
        for (column, value) in row.iter().map(AsRef::as_ref).enumerate() {
            self.widths[column] = self.widths[column].max(value.width().min(MAX_PADDED_WIDTH));
            let is_number =
                || value == "NULL" || value.bytes().all(|byte| byte.is_ascii_digit() || b"+-.e".contains(&byte));
            self.is_numeric[column] = self.is_numeric[column] && is_number();
        }
    }

    /// Appends a row: numbers to the right, and text to the left.
    pub fn write(&self, row: &[impl AsRef<str>], line: &mut String) {
        for (column, value) in row.iter().map(AsRef::as_ref).enumerate() {
            let padding = std::iter::repeat_n(' ', self.widths[column].saturating_sub(value.width()));
            line.push_str(if column == 0 { " " } else { SEPARATOR });
            if self.is_numeric[column] {
                line.extend(padding);
                line.push_str(value);
            } else {
                line.push_str(value);
                line.extend(padding.filter(|_| column + 1 < row.len()));
            }
        }
    }

    /// The names, and the rule below them.
    pub fn header(&self) -> [String; 2] {
        let mut names = String::new();
        self.write(&self.names, &mut names);
        [names, self.widths.iter().map(|width| "─".repeat(width + 2)).collect::<Vec<_>>().join("┼")]
    }
}
