//! Passing a result on as text.

use std::ops::ControlFlow;

use anyhow::Result;
use duckdb::arrow::array::{Array, AsArray, RecordBatch, StringArray};
use duckdb::arrow::datatypes::DataType;
use duckdb::arrow::util::display::{ArrayFormatter, FormatOptions};

/// How values are to be spelt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    /// As DuckDB casts them to VARCHAR.
    Text,
    Json,
}

/// Takes a result as it arrives.
pub trait Sink {
    fn notation(&self) -> Notation {
        Notation::Text
    }

    fn begin(&mut self, columns: &[String]) -> Result<()>;

    /// `None` is NULL. Breaking drops the rest of the result.
    fn row(&mut self, values: &[Option<&str>]) -> Result<ControlFlow<()>>;
}

/// Passes rows on. Unless DuckDB has spelt the values already, Arrow does.
pub fn send(batch: &RecordBatch, is_spelt: bool, sink: &mut dyn Sink) -> Result<ControlFlow<()>> {
    let mut columns = batch.columns().iter().map(|column| texts(column)).collect::<Result<Vec<_>>>()?;
    if sink.notation() == Notation::Json && !is_spelt {
        for (texts, column) in columns.iter_mut().zip(batch.columns()) {
            if !column.data_type().is_numeric() && *column.data_type() != DataType::Boolean {
                *texts = texts.iter().map(|text| text.map(|text| serde_json::Value::from(text).to_string())).collect();
            }
        }
    }
    let mut values = Vec::with_capacity(columns.len());
    for row in 0..batch.num_rows() {
        values.clear();
        values.extend(columns.iter().map(|column| column.is_valid(row).then(|| column.value(row))));
        if sink.row(&values)?.is_break() {
            return Ok(ControlFlow::Break(()));
        }
    }
    Ok(ControlFlow::Continue(()))
}

pub fn texts(column: &dyn Array) -> Result<StringArray> {
    if let Some(texts) = column.as_string_opt() {
        return Ok(texts.clone());
    }
    let formatter = ArrayFormatter::try_new(column, &FormatOptions::new())?;
    let text = |row| column.is_valid(row).then(|| formatter.value(row).try_to_string()).transpose();
    Ok((0..column.len()).map(text).collect::<Result<_, _>>()?)
}

/// A query plan is one value of many lines, which reads better as a row for each.
pub fn send_plan(batches: &[RecordBatch], sink: &mut dyn Sink) -> Result<()> {
    let plans = batches.iter().map(|batch| texts(batch.column(1))).collect::<Result<Vec<_>>>()?;
    let lines: StringArray = plans.iter().flatten().flatten().flat_map(str::lines).map(Some).collect();
    sink.begin(&["plan".to_string()])?;
    send(&RecordBatch::try_from_iter([("plan", std::sync::Arc::new(lines) as _)])?, false, sink).map(drop)
}
