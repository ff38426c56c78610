//! Results on their way into Arrow's arrays.

use std::sync::Arc;

use anyhow::{Result, bail};
use duckdb::arrow::array::{
    Array, ArrayRef, Int32Array, Int64Array, ListArray, StringArray, StructArray, new_empty_array,
};
use duckdb::arrow::buffer::{NullBuffer, OffsetBuffer};
use duckdb::arrow::compute::concat;
use duckdb::arrow::datatypes::{DataType, Field};

#[derive(Default)]
pub enum Datum {
    #[default]
    Null,
    Number(i64),
    Text(String),
    Struct(Vec<Datum>),
    List(ArrayRef),
}

/// A struct of the fields that go with some [`Datum::Struct`].
pub fn fields(fields: &[(&str, DataType)]) -> DataType {
    DataType::Struct(fields.iter().map(|(name, kind)| Field::new(*name, kind.clone(), true)).collect())
}

pub fn list_of(item: DataType) -> DataType {
    DataType::new_list(item, true)
}

impl Datum {
    pub fn list(item: &DataType, items: impl IntoIterator<Item = Datum>) -> Result<Datum> {
        to_array(item, items.into_iter().collect()).map(Datum::List)
    }

    /// A list of structs, from a whole column for each field.
    pub fn table(item: DataType, columns: Vec<ArrayRef>) -> Result<Datum> {
        let DataType::Struct(fields) = item else { bail!("{item} is no struct") };
        Ok(Datum::List(Arc::new(StructArray::try_new(fields, columns, None)?)))
    }

    pub fn bytes(&self) -> usize {
        match self {
            Datum::Null | Datum::Number(_) => 0,
            Datum::Text(text) => text.len(),
            Datum::Struct(fields) => fields.iter().map(Datum::bytes).sum(),
            Datum::List(items) => items.get_buffer_memory_size(),
        }
    }
}

/// A datum that is not of this type counts as NULL.
pub fn to_array(kind: &DataType, mut data: Vec<Datum>) -> Result<ArrayRef> {
    let nulls = || Some(NullBuffer::from_iter(data.iter().map(|datum| !matches!(datum, Datum::Null))));
    let numbers = || data.iter().map(|datum| if let Datum::Number(number) = datum { Some(*number) } else { None });
    Ok(match kind {
        DataType::Int32 => Arc::new(numbers().map(|number| number?.try_into().ok()).collect::<Int32Array>()),
        DataType::Int64 => Arc::new(numbers().collect::<Int64Array>()),
        DataType::Utf8 => Arc::new(
            data.iter()
                .map(|datum| if let Datum::Text(text) = datum { Some(text) } else { None })
                .collect::<StringArray>(),
        ),
        DataType::Struct(fields) => {
            let nulls = nulls();
            let mut column = |index: usize, kind| {
                let field = |datum: &mut Datum| {
                    if let Datum::Struct(all) = datum { std::mem::take(&mut all[index]) } else { Datum::Null }
                };
                to_array(kind, data.iter_mut().map(field).collect())
            };
            let columns = fields.iter().enumerate().map(|(index, field)| column(index, field.data_type()));
            Arc::new(StructArray::try_new(fields.clone(), columns.collect::<Result<_>>()?, nulls)?)
        }
        DataType::List(item) => {
            let empty = new_empty_array(item.data_type());
            let lists: Vec<&dyn Array> =
                data.iter().map(|datum| if let Datum::List(items) = datum { &**items } else { &*empty }).collect();
            let offsets = OffsetBuffer::from_lengths(lists.iter().map(|items| items.len()));
            let items = if lists.is_empty() { empty.clone() } else { concat(&lists)? };
            Arc::new(ListArray::try_new(Arc::clone(item), offsets, items, nulls())?)
        }
        other => bail!("no function returns {other}"),
    })
}

impl From<i64> for Datum {
    fn from(number: i64) -> Self {
        Datum::Number(number)
    }
}

impl From<u64> for Datum {
    fn from(number: u64) -> Self {
        i64::try_from(number).ok().into()
    }
}

impl From<String> for Datum {
    fn from(text: String) -> Self {
        Datum::Text(text)
    }
}

impl From<&str> for Datum {
    fn from(text: &str) -> Self {
        Datum::Text(text.to_string())
    }
}

impl<T: Into<Datum>> From<Option<T>> for Datum {
    fn from(value: Option<T>) -> Self {
        value.map_or(Datum::Null, Into::into)
    }
}

/// A [`Datum::Struct`] of anything that can be a datum.
macro_rules! record {
    ($($field:expr),* $(,)?) => { $crate::functions::datum::Datum::Struct(vec![$($field.into()),*]) };
}

pub(super) use record;
