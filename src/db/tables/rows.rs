//! Rows of one of the board's tables, kept outside DuckDB so that undo can put them back.

use std::sync::Arc;

use anyhow::Result;
use duckdb::arrow::array::{AsArray, BooleanArray, Int32Array, RecordBatch};
use duckdb::arrow::compute::filter_record_batch;
use duckdb::arrow::datatypes::Int32Type;

use crate::db::{Column, Connection, Transaction};
use crate::geometry::{Cell, Rect};

#[derive(Clone, PartialEq)]
pub struct Rows {
    table: &'static str,
    columns: Vec<Column>,
    batches: Vec<RecordBatch>,
}

impl Rows {
    pub fn read(db: &Connection, table: &'static str, condition: &str) -> Result<Rows> {
        let columns = db.columns(&format!("life.main.{table}"))?;
        let selected: Vec<_> = columns.iter().map(|column| carried(column).cast()).collect();
        let mut query =
            db.raw().prepare(&format!("SELECT {} FROM life.main.{table} WHERE {condition}", selected.join(", ")))?;
        let batches = query.stream_arrow([])?.collect::<duckdb::Result<_>>()?;
        Ok(Rows { table, columns, batches })
    }

    /// Where x and y are among the columns, in rows of `cells`.
    fn coordinates(&self) -> [usize; 2] {
        ["x", "y"].map(|name| self.columns.iter().position(|column| column.is(name)).unwrap_or_default())
    }

    /// These rows of `cells` at other places, which must fit INTEGER. A row that is given none is left out.
    pub fn mapped(&self, mut to: impl FnMut(Cell) -> Option<Cell>) -> Result<Rows> {
        let [x, y] = self.coordinates();
        let mapped = |batch: &RecordBatch| {
            let [xs, ys] = [x, y].map(|index| batch.column(index).as_primitive::<Int32Type>().values());
            let places: Vec<_> = xs.iter().zip(ys).map(|(&x, &y)| to(Cell::new(x.into(), y.into()))).collect();
            let kept = filter_record_batch(batch, &places.iter().map(Option::is_some).collect::<Vec<_>>().into())?;
            let mut columns = kept.columns().to_vec();
            columns[x] = Arc::new(Int32Array::from_iter_values(places.iter().flatten().map(|cell| cell.x as i32)));
            columns[y] = Arc::new(Int32Array::from_iter_values(places.iter().flatten().map(|cell| cell.y as i32)));
            Ok(RecordBatch::try_new(kept.schema(), columns)?)
        };
        Ok(Rows { batches: self.batches.iter().map(mapped).collect::<Result<_>>()?, ..self.clone() })
    }

    /// These rows of `cells`, with `others` in place of those in `window`. Batches that lie outside it are shared.
    pub fn patched(&self, window: Rect, mut others: Rows) -> Result<Rows> {
        for batch in &self.batches {
            let [xs, ys] = self.coordinates().map(|index| batch.column(index).as_primitive::<Int32Type>().values());
            let is_outside = |row: usize| !window.contains(Cell::new(xs[row].into(), ys[row].into()));
            let kept = duckdb::arrow::buffer::BooleanBuffer::collect_bool(batch.num_rows(), is_outside);
            others.batches.push(filter_record_batch(batch, &BooleanArray::from(kept))?);
        }
        others.batches.retain(|batch| batch.num_rows() > 0);
        Ok(others)
    }

    /// Adds the rows to their table, less any columns that it has lost since.
    pub fn insert(&self, tx: &Transaction) -> Result<()> {
        let definitions: Vec<_> = self.columns.iter().map(|column| carried(column).definition()).collect();
        tx.run(&format!("CREATE OR REPLACE TEMP TABLE ducklife_rows ({})", definitions.join(", ")))?;
        let names: Vec<_> = self.columns.iter().map(|column| column.name.as_str()).collect();
        tx.append(("temp", "ducklife_rows"), &names, self.batches.iter().cloned())?;
        let present = tx.columns(&format!("life.main.{}", self.table))?;
        let kept = self.columns.iter().filter(|column| present.iter().any(|present| present.is(&column.name)));
        let selected: Vec<_> = kept.map(Column::cast).collect();
        tx.insert(self.table, &format!("SELECT {} FROM temp.main.ducklife_rows", selected.join(", ")))?;
        tx.run("DROP TABLE temp.main.ducklife_rows")
    }

    pub fn bytes(&self) -> usize {
        self.batches.iter().map(RecordBatch::get_array_memory_size).sum()
    }
}

/// The type that a column travels through Arrow in. Text keeps every value of the types that Arrow may not.
fn carried(column: &Column) -> Column {
    let is_exact = ["BOOLEAN", "DOUBLE"].contains(&column.sql_type.as_str())
        || (column.is_integer() && !column.sql_type.contains("HUGE"));
    Column { sql_type: if is_exact { &column.sql_type } else { "VARCHAR" }.to_string(), ..column.clone() }
}
