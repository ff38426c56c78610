//! The `life_*` functions. They need a DuckDB connection, ducklife's or anyone's, and know nothing of the board.

mod call;
mod datum;
mod fates;
mod shapes;
mod specimen;

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use duckdb::arrow::array::{ArrayRef, RecordBatch, UInt32Array};
use duckdb::arrow::compute::take;
use duckdb::arrow::datatypes::DataType::{self, Int64, Utf8};
use duckdb::vscalar::{ArrowFunctionSignature, VArrowScalar};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::cancel::{Cancel, Interrupted};
use call::Parameter::{self, Blob, Cells, Fraction, Seed, Text, Whole};
use call::{Arguments, Call, Function, MOST_PARAMETERS};
use datum::{Datum, list_of};

/// For one call, where nobody can interrupt it.
const MOST_TIME: Duration = Duration::from_secs(30);
/// For the results of the 2,048 rows that DuckDB asks for at once.
const MOST_BYTES: usize = 1 << 30;

const fn function(
    name: &'static str,
    (parameters, optional): (&'static [Parameter], usize),
    returns: fn() -> DataType,
    answer: fn(&Call) -> Result<Datum>,
) -> Function {
    assert!(parameters.len() <= MOST_PARAMETERS);
    Function { name, parameters, optional, returns, answer }
}

#[rustfmt::skip]
const FUNCTIONS: [Function; 18] = [
    function("life_pattern", (&[Text, Text], 1), || Utf8, shapes::pattern),
    function("life_soup", (&[Whole, Whole, Fraction, Seed], 0), || Utf8, shapes::soup),
    function("life_cells", (&[Text], 0), || list_of(shapes::cell_type()), shapes::cells),
    function("life_from_cells", (&[Cells, Text], 1), || Utf8, shapes::from_cells),
    function("life_evolve", (&[Text, Whole], 0), || Utf8, fates::evolve),
    function("life_shift", (&[Text, Whole, Whole], 0), || Utf8, shapes::shift),
    function("life_turn", (&[Text, Text], 0), || Utf8, shapes::turn),
    function("life_union", (&[Text, Text], 0), || Utf8, |call| shapes::combined(call, shapes::union)),
    function("life_intersect", (&[Text, Text], 0), || Utf8, |call| shapes::combined(call, |a, b| a.among(&b.merged(), true))),
    function("life_except", (&[Text, Text], 0), || Utf8, |call| shapes::combined(call, |a, b| a.among(&b.merged(), false))),
    function("life_population", (&[Text], 0), || Int64, shapes::population),
    function("life_bounds", (&[Text], 0), shapes::bounds_type, shapes::bounds),
    function("life_populations", (&[Text, Whole], 0), || list_of(Int64), fates::populations),
    function("life_identify", (&[Text], 0), fates::identity_type, fates::identify),
    function("life_objects", (&[Text], 0), || list_of(fates::object_type()), fates::objects),
    function("life_find", (&[Text, Text], 0), || list_of(shapes::place_type()), shapes::find),
    function("life_census", (&[Text, Whole, Whole, Text, Text], 2), || list_of(fates::finds_type()), fates::census),
    function("ducklife_file", (&[Blob, Text], 0), shapes::file_type, shapes::file),
];

/// Those that run patterns, beside which the rest of a query takes next to no time.
pub const LONG_RUNNING: [&str; 5] = ["life_evolve", "life_populations", "life_identify", "life_objects", "life_census"];

pub fn names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().map(|function| function.name).filter(|name| name.starts_with("life_"))
}

/// Without a way to `cancel`, each call has a limit of time.
pub fn register(connection: &duckdb::Connection, cancel: Option<Cancel>) -> Result<()> {
    macro_rules! register {
        ($($index:literal)*) => {
            $(connection.register_scalar_function_with_state::<Registered<$index>>(FUNCTIONS[$index].name, &cancel)?;)*
        };
    }
    register!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);
    // Only ducklife's own `read_patterns` needs it, and it looks for rules beside the file.
    if cancel.is_some() {
        register!(17);
    }
    Ok(())
}

/// The crate wants a type for each function.
struct Registered<const INDEX: usize>;

impl<const INDEX: usize> VArrowScalar for Registered<INDEX> {
    type State = Option<Cancel>;

    fn signatures() -> Vec<ArrowFunctionSignature> {
        let signature = |parameters| ArrowFunctionSignature::exact(parameters, (FUNCTIONS[INDEX].returns)());
        FUNCTIONS[INDEX].overloads().into_iter().map(signature).collect()
    }

    fn invoke(cancel: &Option<Cancel>, input: RecordBatch) -> Result<ArrayRef, Box<dyn std::error::Error>> {
        answers(&FUNCTIONS[INDEX], &input, cancel.as_ref())
            .map_err(|error| format!("{}: {error:#}", FUNCTIONS[INDEX].name).into())
    }
}

/// Over `range()` or a small table DuckDB calls from one thread, so the rows are shared out here.
fn answers(function: &Function, input: &RecordBatch, cancel: Option<&Cancel>) -> Result<ArrayRef> {
    let (columns, bytes) = (input.columns(), AtomicUsize::new(0));
    let (distinct, choices) = distinct_rows(input);
    let answer = |&Distinct { row, copies }| {
        if columns.iter().any(|column| column.is_null(row)) {
            return Ok(Datum::Null);
        }
        let is_timed = cancel.is_none();
        cancel.map_or(Ok(()), Cancel::check)?;
        let cancel = &*cancel.map_or_else(|| Cow::Owned(Cancel::after(MOST_TIME)), Cow::Borrowed);
        let datum = (function.answer)(&Call { columns, row, cancel }).map_err(|error| match is_timed {
            true if error.is::<Interrupted>() => {
                anyhow!("it took over {MOST_TIME:?}, the limit for one call in the extension")
            }
            _ => error,
        })?;
        // Small results are not counted, since two threads would fight over the counter.
        let size = copies * datum.bytes();
        ensure!(
            size < 1 << 14 || bytes.fetch_add(size, Ordering::Relaxed) + size <= MOST_BYTES,
            "its results for 2,048 rows pass 1 GiB"
        );
        Ok(datum)
    };
    let data = match distinct.len() > 1 && rayon::current_num_threads() > 1 {
        true => distinct.par_iter().map(answer).collect::<Result<_>>(),
        false => distinct.iter().map(answer).collect(),
    };
    let results = datum::to_array(&(function.returns)(), data?)?;
    Ok(if distinct.len() == choices.len() { results } else { take(&results, &choices, None)? })
}

/// The first of the rows that have certain arguments, and how many do.
struct Distinct {
    row: usize,
    copies: usize,
}

/// Also says for each row which of them it equals. A search joins choices, so its inner calls mostly repeat.
fn distinct_rows(input: &RecordBatch) -> (Vec<Distinct>, UInt32Array) {
    let (mut distinct, mut numbers) = (Vec::new(), FxHashMap::default());
    numbers.reserve(input.num_rows());
    let choices = UInt32Array::from_iter_values((0..input.num_rows()).map(|row| {
        let number = *numbers.entry(Arguments::of(input.columns(), row)).or_insert(distinct.len());
        distinct.extend((number == distinct.len()).then_some(Distinct { row, copies: 0 }));
        distinct[number].copies += 1;
        number as u32
    }));
    (distinct, choices)
}
