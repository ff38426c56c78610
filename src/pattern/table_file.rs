//! CSV and Parquet files, made ready for DuckDB to read.

use std::borrow::Cow;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use tempfile::NamedTempFile;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TableLayout {
    Csv { header: String, separator: char },
    Parquet,
}

/// A private copy of the file: the original may be gzipped, come from a pipe, or have a name that reads as a glob.
pub struct TableFile {
    copy: NamedTempFile,
    pub layout: TableLayout,
}

impl TableFile {
    fn new(bytes: &[u8], layout: TableLayout) -> Result<Self> {
        let mut copy = NamedTempFile::new()?;
        copy.write_all(bytes)?;
        Ok(Self { copy, layout })
    }

    pub(super) fn parquet(bytes: &[u8]) -> Result<Self> {
        Self::new(bytes, TableLayout::Parquet)
    }

    /// `table` starts with `header`.
    pub(super) fn csv(table: &str, header: &str, separator: char) -> Result<Self> {
        // DuckDB wants one kind of line end. Those inside quotes belong to a value.
        let mut pieces =
            table.split('"').enumerate().map(|(index, piece)| match index % 2 == 0 && piece.contains('\r') {
                true => Cow::from(piece.replace("\r\n", "\n").replace('\r', "\n")),
                false => piece.into(),
            });
        let first = pieces.next().unwrap_or_default().into_owned();
        Self::new(
            pieces.fold(first, |text, piece| text + "\"" + &piece).as_bytes(),
            TableLayout::Csv { header: header.to_string(), separator },
        )
    }

    pub fn path(&self) -> &Path {
        self.copy.path()
    }
}
