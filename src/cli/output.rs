//! Printing rows as they arrive: as a table, as CSV or as JSON.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::ops::ControlFlow;

use anyhow::Result;
use serde_json::Value;

use crate::csv;
use crate::db::query::{Notation, Sink};
use crate::table::{Layout, shown};

/// A table waits for this many rows, to size its columns by.
const MEASURED_ROWS: usize = 2000;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Style {
    Table,
    /// With a header line; NULL is an empty field, and the empty string is ""
    Csv,
    /// An array of objects
    Json,
}

enum State {
    Idle,
    Table { layout: Layout, waiting: Option<Vec<Vec<String>>> },
    Csv,
    Json { keys: Vec<String> },
}

pub struct Printer {
    style: Style,
    state: State,
    out: BufWriter<Stdout>,
    is_terminal: bool,
    line: String,
    rows: u64,
}

impl Printer {
    pub fn new(style: Style) -> Self {
        let (out, is_terminal) = (BufWriter::with_capacity(1 << 16, io::stdout()), io::stdout().is_terminal());
        Self { style, state: State::Idle, out, is_terminal, line: String::new(), rows: 0 }
    }

    /// For rows that come from Rust, through [`Self::values`].
    pub fn with_columns(style: Style, columns: &[&str]) -> Result<Self> {
        let mut printer = Self::new(style);
        printer.begin(&Vec::from_iter(columns.iter().map(|name| name.to_string()))).map(|()| printer)
    }

    pub fn values(&mut self, row: &[Value]) -> Result<()> {
        let text = |value: &Value| match value {
            // Most columns do not apply to a given row, and a table of NULLs is hard to read.
            Value::Null => (self.style == Style::Table).then(String::new),
            Value::String(text) if self.notation() == Notation::Text => Some(text.clone()),
            value => Some(value.to_string()),
        };
        let texts: Vec<_> = row.iter().map(text).collect();
        self.row(&Vec::from_iter(texts.iter().map(Option::as_deref))).map(drop)
    }

    /// Ends the result. Returns how many rows it had, or `None` if there was no result.
    pub fn finish(&mut self) -> Result<Option<u64>> {
        self.release_table();
        let state = std::mem::replace(&mut self.state, State::Idle);
        if let State::Json { .. } = state {
            self.line.push_str(if self.rows == 0 { "[]\n" } else { "]\n" });
        }
        self.send()?;
        self.out.flush()?;
        Ok((!matches!(state, State::Idle)).then_some(self.rows))
    }

    fn release_table(&mut self) {
        let State::Table { layout, waiting } = &mut self.state else { return };
        let Some(rows) = waiting.take() else { return };
        self.line.extend(layout.header().map(|line| line + "\n"));
        for row in rows {
            layout.write(&row, &mut self.line);
            self.line.push('\n');
        }
    }

    fn send(&mut self) -> io::Result<()> {
        self.out.write_all(self.line.as_bytes())?;
        self.line.clear();
        Ok(())
    }

    fn push_csv(&mut self, values: &[Option<&str>]) {
        match self.is_terminal {
            true => csv::push_row(values.iter().map(|value| value.map(crate::text::printable_lines)), &mut self.line),
            false => csv::push_row(values.iter().copied(), &mut self.line),
        }
    }
}

impl Sink for Printer {
    fn notation(&self) -> Notation {
        if self.style == Style::Json { Notation::Json } else { Notation::Text }
    }

    fn begin(&mut self, columns: &[String]) -> Result<()> {
        self.rows = 0;
        self.state = match self.style {
            Style::Table => State::Table { layout: Layout::new(columns), waiting: Some(Vec::new()) },
            Style::Json => {
                let key = |name: &String| {
                    let mut key = String::new();
                    push_json(&Value::from(name.as_str()).to_string(), &mut key);
                    key + ":"
                };
                State::Json { keys: columns.iter().map(key).collect() }
            }
            Style::Csv => {
                self.push_csv(&columns.iter().map(|name| Some(name.as_str())).collect::<Vec<_>>());
                State::Csv
            }
        };
        Ok(())
    }

    fn row(&mut self, values: &[Option<&str>]) -> Result<ControlFlow<()>> {
        match &mut self.state {
            State::Idle | State::Csv => self.push_csv(values),
            State::Table { layout, waiting } => {
                let row: Vec<_> = values.iter().map(|&value| shown(value)).collect();
                layout.fit(&row);
                match waiting {
                    Some(waiting) => waiting.push(row.into_iter().map(Into::into).collect()),
                    None => {
                        layout.write(&row, &mut self.line);
                        self.line.push('\n');
                    }
                }
            }
            State::Json { keys } => {
                self.line.push_str(if self.rows == 0 { "[" } else { ",\n" });
                for (index, (key, value)) in keys.iter().zip(values).enumerate() {
                    self.line.extend([if index == 0 { "{" } else { "," }, key]);
                    push_json(value.unwrap_or("null"), &mut self.line);
                }
                self.line.push('}');
            }
        }
        self.rows += 1;
        if self.rows == MEASURED_ROWS as u64 {
            self.release_table();
        }
        self.send()?;
        Ok(ControlFlow::Continue(()))
    }
}

/// Appends DuckDB's JSON, mended in two ways: NaN and Infinity, which JSON lacks, become strings, and the control
/// characters that JSON allows are escaped too.
fn push_json(mut json: &str, line: &mut String) {
    if json.bytes().all(|byte| byte.is_ascii() && !matches!(byte, b'N' | b'I' | 0x7f)) {
        return line.push_str(json);
    }
    let (mut in_string, mut is_escaped) = (false, false);
    while let Some(next) = json.chars().next() {
        let not_a_number =
            ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| !in_string && json.starts_with(word));
        match not_a_number {
            Some(word) => line.extend(["\"", word, "\""]),
            None if in_string && next.is_control() => line.push_str(&format!("\\u{:04x}", u32::from(next))),
            None => line.push(next),
        }
        json = &json[not_a_number.map_or(next.len_utf8(), str::len)..];
        (in_string, is_escaped) = (in_string != (next == '"' && !is_escaped), next == '\\' && !is_escaped);
    }
}
