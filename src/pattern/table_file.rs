//! CSV and Parquet files, made ready for DuckDB to read.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use tempfile::NamedTempFile;

use super::line::Line;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableLayout {
    Csv { separator: char },
    Parquet,
}

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];

impl TableLayout {
    /// Whether a line of words has a field for each of those in the row below it.
    pub(super) fn is_header_of(words: &str, row: &str) -> bool {
        let fields = |line: &str, separator| line.split(separator).count();
        SEPARATORS
            .into_iter()
            .any(|separator| row.contains(separator) && fields(words, separator) == fields(row, separator))
    }

    /// The layout of a CSV file with this header line, if it names the columns x and y.
    pub(super) fn of_header(header: &str) -> Option<TableLayout> {
        let names = |separator, name| {
            header.split(separator).any(|field| field.trim().trim_matches('"').trim().eq_ignore_ascii_case(name))
        };
        // A row of RLE can be megabytes long, and is not worth splitting four ways.
        let mut separators = SEPARATORS.into_iter().filter(|_| header.len() < 10_000);
        separators
            .find(|&separator| names(separator, "x") && names(separator, "y"))
            .map(|separator| Self::Csv { separator })
    }
}

/// A private copy of the file: the original may be gzipped, come from a pipe, or have a name that reads as a glob.
pub struct TableFile {
    copy: NamedTempFile,
    pub layout: TableLayout,
}

impl TableFile {
    pub(super) fn parquet(bytes: &[u8]) -> Result<Self> {
        let mut copy = NamedTempFile::new()?;
        copy.write_all(bytes)?;
        Ok(Self { copy, layout: TableLayout::Parquet })
    }

    /// `lines` start at the header.
    pub(super) fn csv<'a>(lines: impl Iterator<Item = Line<'a>>, layout: TableLayout) -> Result<Self> {
        let mut copy = BufWriter::new(NamedTempFile::new()?);
        for line in lines.filter(|line| !line.is_blank()) {
            copy.write_all(line.text.as_bytes())?;
            copy.write_all(b"\n")?;
        }
        Ok(Self { copy: copy.into_inner()?, layout })
    }

    pub fn path(&self) -> &Path {
        self.copy.path()
    }
}
