//! What a function is, and one row's arguments to it.

use anyhow::{Context, Result, ensure};
use duckdb::arrow::array::{Array, ArrayRef, AsArray};
use duckdb::arrow::datatypes::{DataType, Float64Type, Int64Type, UInt64Type};

use super::datum::{Datum, fields, list_of};
use super::specimen::{Specimen, check_size};
use crate::cancel::Cancel;

pub const MOST_PARAMETERS: usize = 5;

#[derive(Clone, Copy)]
pub enum Parameter {
    Text,
    Blob,
    /// BIGINT, or a DOUBLE that is whole, so that `2^20` and `1e6` work.
    Whole,
    Seed,
    Fraction,
    Cells,
}

pub struct Function {
    pub name: &'static str,
    pub parameters: &'static [Parameter],
    /// How many of the last parameters may be left out.
    pub optional: usize,
    pub returns: fn() -> DataType,
    pub answer: fn(&Call) -> Result<Datum>,
}

impl Parameter {
    fn types(self) -> Vec<DataType> {
        let cell = [("x", DataType::Int64), ("y", DataType::Int64), ("state", DataType::Int64)];
        match self {
            Parameter::Text => vec![DataType::Utf8],
            Parameter::Blob => vec![DataType::Binary],
            Parameter::Whole => vec![DataType::Int64, DataType::Float64],
            Parameter::Seed => vec![DataType::Int64, DataType::UInt64, DataType::Float64],
            Parameter::Fraction => vec![DataType::Float64],
            // The last two are only for `NULL` and `[]`, where DuckDB could not choose between the first two.
            Parameter::Cells => {
                vec![list_of(fields(&cell[..2])), list_of(fields(&cell)), DataType::Boolean, list_of(DataType::Boolean)]
            }
        }
    }
}

impl Function {
    /// Each list of types that it can be called with.
    pub fn overloads(&self) -> Vec<Vec<DataType>> {
        let (mut all, mut lists) = (Vec::new(), vec![Vec::new()]);
        for (index, parameter) in self.parameters.iter().enumerate() {
            let longer = |list: &Vec<DataType>| {
                Vec::from_iter(parameter.types().into_iter().map(|last| [&list[..], &[last]].concat()))
            };
            lists = lists.iter().flat_map(longer).collect();
            all.extend(lists.iter().filter(|_| index + 1 + self.optional >= self.parameters.len()).cloned());
        }
        all
    }
}

/// A row's arguments, for telling whether another row has the same.
#[derive(PartialEq, Eq, Hash)]
pub struct Arguments<'a>([Option<Argument<'a>>; MOST_PARAMETERS]);

#[derive(PartialEq, Eq, Hash)]
enum Argument<'a> {
    Text(&'a str),
    Bits(u64),
    /// Is taken to occur only in this row.
    Unique(usize),
}

impl<'a> Arguments<'a> {
    pub fn of(columns: &'a [ArrayRef], row: usize) -> Self {
        let argument = |column: &'a ArrayRef| match column.data_type() {
            _ if column.is_null(row) => Argument::Unique(row),
            DataType::Utf8 => Argument::Text(column.as_string::<i32>().value(row)),
            DataType::Int64 => Argument::Bits(column.as_primitive::<Int64Type>().value(row) as u64),
            DataType::Float64 => Argument::Bits(column.as_primitive::<Float64Type>().value(row).to_bits()),
            _ => Argument::Unique(row),
        };
        Self(std::array::from_fn(|index| columns.get(index).map(argument)))
    }
}

/// None of the arguments is NULL.
pub struct Call<'a> {
    pub columns: &'a [ArrayRef],
    pub row: usize,
    pub cancel: &'a Cancel,
}

impl<'a> Call<'a> {
    pub fn text(&self, index: usize) -> &'a str {
        self.columns[index].as_string::<i32>().value(self.row)
    }

    pub fn text_or(&self, index: usize, usual: &'a str) -> &'a str {
        if index < self.columns.len() { self.text(index) } else { usual }
    }

    pub fn pattern(&self, index: usize) -> Result<Specimen> {
        let specimen = Specimen::read(self.text(index))?;
        check_size(specimen.cells.population().into()).map(|()| specimen)
    }

    pub fn fraction(&self, index: usize) -> f64 {
        self.columns[index].as_primitive::<Float64Type>().value(self.row)
    }

    /// `name` is the parameter's, for messages.
    pub fn whole<T: TryFrom<i128>>(
        &self,
        index: usize,
        name: &str,
        allowed: std::ops::RangeInclusive<i128>,
    ) -> Result<T> {
        let column = &self.columns[index];
        let number: i128 = match column.data_type() {
            DataType::Int64 => column.as_primitive::<Int64Type>().value(self.row).into(),
            DataType::UInt64 => column.as_primitive::<UInt64Type>().value(self.row).into(),
            _ => {
                ensure!(
                    self.fraction(index).fract() == 0.0,
                    "{name} must be a whole number, not {}",
                    self.fraction(index)
                );
                self.fraction(index) as i128
            }
        };
        let fitting = T::try_from(number).ok().filter(|_| allowed.contains(&number));
        fitting.with_context(|| format!("{name} must be from {} to {}, not {number}", allowed.start(), allowed.end()))
    }
}
