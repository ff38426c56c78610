//! The first rows of a result, as text.

use std::ops::ControlFlow;

use anyhow::Result;

use crate::db::query::Sink;
use crate::geometry::Cell;
use crate::picture::{Plot, Plotter, colour_column};
use crate::text::shortened;

pub struct Rows {
    pub columns: Vec<String>,
    pub values: Vec<Vec<Option<String>>>,
    pub is_cut: bool,
    /// Each row's pattern in full, if the result has a column of them.
    pub patterns: Vec<Option<String>>,
    limit: usize,
}

/// A longer pattern is not kept just to show it.
const PATTERN_BYTES: usize = 100_000;

impl Sink for Rows {
    fn begin(&mut self, columns: &[String]) -> Result<()> {
        self.columns = columns.to_vec();
        Ok(())
    }

    fn row(&mut self, values: &[Option<&str>]) -> Result<ControlFlow<()>> {
        self.is_cut = self.values.len() == self.limit;
        if self.is_cut {
            return Ok(ControlFlow::Break(()));
        }
        let is_named = |name: &String| ["pattern", "soup"].iter().any(|known| name.eq_ignore_ascii_case(known));
        let named = self.columns.iter().zip(values).find(|(name, _)| is_named(name)).and_then(|(_, value)| *value);
        let pattern = values.iter().flatten().copied().find(|text| text.starts_with("#CXRLE")).or(named);
        self.patterns.push(pattern.filter(|text| text.len() <= PATTERN_BYTES).map(str::to_string));
        self.values.push(values.iter().map(|value| value.map(|text| shortened(text, 100).into_owned())).collect());
        Ok(ControlFlow::Continue(()))
    }
}

impl Rows {
    pub fn up_to(limit: usize) -> Rows {
        Rows { columns: Vec::new(), values: Vec::new(), is_cut: false, patterns: Vec::new(), limit }
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.eq_ignore_ascii_case(name))
    }

    /// Each row's place, with the row, if the result has the columns x and y.
    pub fn places(&self) -> Option<impl Iterator<Item = (Cell, &[Option<String>])>> {
        let (x, y) = (self.column("x")?, self.column("y")?);
        let coordinate =
            |value: &Option<String>| value.as_ref()?.parse::<f64>().ok().map(|number| (number.round() as i32).into());
        Some(
            self.values
                .iter()
                .filter_map(move |row| Some((Cell::new(coordinate(&row[x])?, coordinate(&row[y])?), &row[..]))),
        )
    }

    pub fn plot(&self) -> Option<Plot> {
        let (column, mut plotter) = (colour_column(self.columns.iter().map(String::as_str)), Plotter::default());
        self.places()?.for_each(|(cell, row)| plotter.add(cell, column.and_then(|column| row[column].as_deref())));
        Some(plotter.finish(column.map_or("", |column| &self.columns[column])))
    }
}
