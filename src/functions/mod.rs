//! The functions in Rust behind `objects` and `read_patterns`. They answer in JSON, which the views cast to rows.

use std::error::Error;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use duckdb::arrow::array::{Array, AsArray, RecordBatch, StringArray};
use duckdb::arrow::datatypes::{DataType, Int32Type};
use duckdb::vscalar::{ArrowFunctionSignature, VArrowScalar};
use serde_json::{Value, json};

use crate::analysis::{Object, objects};
use crate::cancel::Cancel;
use crate::geometry::{Cell, CellSet};
use crate::pattern::{self, Capacity, Contents, Overrides, Pattern};
use crate::rule::RuleSpec;

pub fn register(connection: &duckdb::Connection, cancel: &Cancel) -> Result<()> {
    connection.register_scalar_function_with_state::<FindObjects>("ducklife_objects", cancel)?;
    Ok(connection.register_scalar_function::<ReadPattern>("ducklife_pattern")?)
}

type Answers = Result<Arc<dyn Array>, Box<dyn Error>>;

fn answers(input: &RecordBatch, answer: impl Fn(usize) -> Result<Value>) -> Answers {
    let is_complete = |row| input.columns().iter().all(|column| column.is_valid(row));
    let answers = (0..input.num_rows()).map(|row| Ok(if is_complete(row) { answer(row)? } else { Value::Null }));
    let texts = answers.map(|answer: Result<Value>| answer.map(|value| (!value.is_null()).then(|| value.to_string())));
    Ok(Arc::new(texts.collect::<Result<StringArray>>()?))
}

/// `ducklife_objects(xs, ys, rule)`
struct FindObjects;

impl VArrowScalar for FindObjects {
    type State = Cancel;

    fn signatures() -> Vec<ArrowFunctionSignature> {
        let list = DataType::new_list(DataType::Int32, true);
        vec![ArrowFunctionSignature::exact(vec![list.clone(), list, DataType::Utf8], DataType::Utf8)]
    }

    fn invoke(cancel: &Cancel, input: RecordBatch) -> Answers {
        answers(&input, |row| {
            let [xs, ys] = [0, 1].map(|column| input.column(column).as_list::<i32>().value(row));
            let [xs, ys] = [&xs, &ys].map(|list| list.as_primitive::<Int32Type>().values());
            let cells: CellSet = xs.iter().zip(ys).map(|(&x, &y)| Cell::new(x.into(), y.into())).collect();
            let RuleSpec { rule, topology } = input.column(2).as_string::<i32>().value(row).parse()?;
            Ok(objects(&cells, &rule, topology.unwrap_or_default(), cancel)?.iter().map(object_row).collect())
        })
    }
}

fn object_row(object: &Object) -> Value {
    let (species, motion) = (object.species(), object.species().map(|species| species.motion));
    json!({
        "name": species.and_then(|species| species.name),
        "apgcode": species.map(|species| &species.apgcode),
        "kind": motion.map_or("unknown".to_string(), |motion| motion.kind().to_string()),
        "period": motion.map(|motion| motion.period),
        "dx": motion.map(|motion| motion.dx),
        "dy": motion.map(|motion| motion.dy),
        "x": object.corner.x,
        "y": object.corner.y,
        "population": object.population,
    })
}

/// `ducklife_pattern(content, file name, whether the cells are wanted and not the facts)`
struct ReadPattern;

impl VArrowScalar for ReadPattern {
    type State = ();

    fn signatures() -> Vec<ArrowFunctionSignature> {
        vec![ArrowFunctionSignature::exact(vec![DataType::Binary, DataType::Utf8, DataType::Boolean], DataType::Utf8)]
    }

    fn invoke((): &(), input: RecordBatch) -> Answers {
        answers(&input, |row| {
            let read = read_pattern(
                input.column(0).as_binary::<i32>().value(row),
                input.column(1).as_string::<i32>().value(row),
            );
            Ok(match (read, input.column(2).as_boolean().value(row)) {
                (Ok((pattern, rule)), false) => pattern_row(&pattern, &rule),
                (Ok((pattern, _)), true) if pattern.cells.population() <= 1_000_000 => {
                    let layers = pattern.cells.layers(Capacity::Table)?;
                    layers.merged().iter().map(|cell| json!({"x": cell.x, "y": cell.y})).collect()
                }
                (Err(error), false) => failure_row(&error),
                (_, true) => Value::Null,
            })
        })
    }
}

/// The pattern, and its rule: in ducklife's spelling if it can run it, else as the file has it.
fn read_pattern(bytes: &[u8], name: &str) -> Result<(Pattern, String)> {
    let Contents::Draft(draft) = pattern::parse(bytes, name, Capacity::Table)? else {
        bail!("{name}: this is a table; read_csv or read_parquet reads it");
    };
    let own_rule = draft.rule.clone().unwrap_or_default();
    let pattern = draft.resolve(&Overrides { custom_step: true, ..Overrides::default() }, &mut Vec::new());
    let pattern = pattern.map_err(|error| anyhow!("{name}: {error:#}"))?;
    let rule = if pattern.rule == pattern::BoardRule::Custom { own_rule } else { pattern.rule_text() };
    Ok((pattern, rule))
}

fn pattern_row(pattern: &Pattern, rule: &str) -> Value {
    let size = pattern.cells.bounds().map(|bounds| bounds.size()).unwrap_or_default();
    json!({
        "name": pattern.notes.name(),
        "author": pattern.notes.author(),
        "comments": pattern.notes.comments().join("\n"),
        "rule": rule,
        "generation": pattern.generation,
        "population": pattern.cells.population().to_string(),
        "width": size.width,
        "height": size.height,
        "error": null,
    })
}

/// The cast to a struct needs every key.
fn failure_row(error: &anyhow::Error) -> Value {
    let mut row = pattern_row(&Pattern::of(CellSet::EMPTY), "");
    row.as_object_mut().into_iter().flat_map(|row| row.values_mut()).for_each(|value| *value = Value::Null);
    row["error"] = format!("{error:#}").into();
    row
}
