//! The functions that make, move, combine and measure patterns.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use duckdb::arrow::array::{Array, ArrayRef, AsArray, Int32Array, Int64Array};
use duckdb::arrow::datatypes::DataType::{self, Int32, Int64, Utf8};
use duckdb::arrow::datatypes::Int64Type;

use super::call::Call;
use super::datum::{Datum, fields, record};
use super::specimen::{self, MOST_CELLS, Setting, Specimen, check_size};
use crate::geometry::{Cell, CellSet, Layers, MAX_COORDINATE, MAX_SIDE, Rect, Size, Topology, Turn};
use crate::pattern::{BoardRule, Capacity, Overrides, Soup};

pub fn pattern(call: &Call) -> Result<Datum> {
    match call.columns.len() {
        1 => Specimen::read(call.text(0)).map(Into::into),
        _ => Specimen::read_under(call.text(0), call.text(1)).map(Into::into),
    }
}

pub fn soup(call: &Call) -> Result<Datum> {
    let size = Size {
        width: call.whole(0, "width", 1..=MAX_SIDE.into())?,
        height: call.whole(1, "height", 1..=MAX_SIDE.into())?,
    };
    let (density, seed) = (call.fraction(2), call.whole(3, "seed", 0..=u64::MAX.into())?);
    ensure!((0.0..=1.0).contains(&density), "density must be from 0 to 1, not {density}");
    ensure!(size.area() <= 10 * MOST_CELLS, "a soup in SQL may cover {} cells, and {size} is more", 10 * MOST_CELLS);
    let cells = Soup { size, density, seed }.cells(Capacity::Table)?;
    check_size(cells.population().into())?;
    Setting::of("B3/S23")?.with(cells.into()).map(Into::into)
}

pub fn cell_type() -> DataType {
    fields(&[("x", Int64), ("y", Int64), ("state", Int32)])
}

pub fn place_type() -> DataType {
    fields(&[("x", Int64), ("y", Int64)])
}

fn coordinates(cells: impl Iterator<Item = Cell> + Clone) -> Vec<ArrayRef> {
    let column = |of: fn(Cell) -> i64| Arc::new(Int64Array::from_iter_values(cells.clone().map(of))) as ArrayRef;
    vec![column(|cell| cell.x), column(|cell| cell.y)]
}

pub fn cells(call: &Call) -> Result<Datum> {
    let mut cells: Vec<_> = call.pattern(0)?.cells.cells().collect();
    cells.sort();
    let mut columns = coordinates(cells.iter().map(|cell| cell.0));
    columns.push(Arc::new(Int32Array::from_iter_values(cells.iter().map(|cell| cell.1.into()))));
    Datum::table(cell_type(), columns)
}

pub fn from_cells(call: &Call) -> Result<Datum> {
    let list = call.columns[0].as_list_opt::<i32>().map(|lists| lists.value(call.row));
    let list =
        list.filter(|list| list.is_empty() || list.as_struct_opt().is_some()).context("expected a list of {x, y}")?;
    let columns: Vec<_> = list
        .as_struct_opt()
        .iter()
        .flat_map(|cells| cells.columns())
        .map(|column| column.as_primitive::<Int64Type>())
        .collect();
    ensure!(
        list.null_count() == 0 && columns.iter().all(|column| column.null_count() == 0),
        "a cell must not have a NULL"
    );
    let cell = |index| {
        let (cell, state) = (
            Cell::new(columns[0].value(index), columns[1].value(index)),
            columns.get(2).map_or(1, |states| states.value(index)),
        );
        ensure!(
            Topology::PLANE.extent().contains(cell),
            "{cell} is past coordinate {MAX_COORDINATE}, the largest that is kept"
        );
        Ok((cell, u8::try_from(state).ok().with_context(|| format!("a state must be from 0 to 255, not {state}"))?))
    };
    let cells: Layers = (0..list.len()).map(cell).filter(|cell| !matches!(cell, Ok((_, 0)))).collect::<Result<_>>()?;
    ensure!(cells.highest() < 2 || cells.merged().population() == cells.population(), "a cell is given in two states");
    Setting::of(call.text_or(1, "B3/S23"))?.with(cells).map(Into::into)
}

pub fn shift(call: &Call) -> Result<Datum> {
    let allowed = || (-MAX_COORDINATE).into()..=MAX_COORDINATE.into();
    let (pattern, dx, dy) = (call.pattern(0)?, call.whole(1, "dx", allowed())?, call.whole(2, "dy", allowed())?);
    match pattern.setting.topology.is_plane() {
        true => pattern.setting.with(pattern.cells.moved(dx, dy)).map(Into::into),
        false => pattern.mapped(|cell| cell.moved(dx, dy)).map(Into::into),
    }
}

pub fn turn(call: &Call) -> Result<Datum> {
    let turn: Turn = call.text(1).parse()?;
    call.pattern(0)?.mapped(|cell| turn.of(cell)).map(Into::into)
}

pub fn combined(call: &Call, combine: fn(&Layers, &Layers) -> Layers) -> Result<Datum> {
    let (a, b) = (call.pattern(0)?, call.pattern(1)?);
    let (own, other) = (&a.setting.text, &b.setting.text);
    ensure!(own == other, "the rules must agree, but are {own} and {other}; life_pattern(p, rule) changes one");
    a.setting.with(combine(&a.cells, &b.cells)).map(Into::into)
}

/// Where both have a cell, its state is that in `a`.
pub fn union(a: &Layers, b: &Layers) -> Layers {
    match a.highest().max(b.highest()) {
        ..=1 => a.merged().union(&b.merged()).into(),
        _ => Layers::together([a, &b.among(&a.merged(), false)].map(|part| (part, Cell::default()))),
    }
}

pub fn population(call: &Call) -> Result<Datum> {
    Ok(Specimen::read(call.text(0))?.cells.population().into())
}

pub fn bounds_type() -> DataType {
    fields(&[("min_x", Int64), ("min_y", Int64), ("max_x", Int64), ("max_y", Int64)])
}

pub fn bounds(call: &Call) -> Result<Datum> {
    Ok(Specimen::read(call.text(0))?.cells.bounds().map(|Rect { min, max }| record![min.x, min.y, max.x, max.y]).into())
}

pub fn find(call: &Call) -> Result<Datum> {
    let (whole, part) = (call.pattern(0)?, call.pattern(1)?.cells);
    let (anchor, _) = part.cells().next().context("the part to find has no live cells")?;
    let around: CellSet = part.cells().flat_map(|(cell, _)| Rect::of(cell).widened(1).cells()).collect();
    let wanted: Vec<_> = around.iter().map(|cell| (cell, part.number_at(cell))).collect();
    let state_at = |place| whole.setting.topology.wrap(place).map_or(0, |place| whole.cells.number_at(place));
    let mut shifts = Vec::new();
    for (index, cell) in whole.cells.merged().iter().enumerate() {
        let by = cell.moved(-anchor.x, -anchor.y);
        shifts.extend(wanted.iter().all(|&(place, state)| state_at(place.moved(by.x, by.y)) == state).then_some(by));
        if index % 1024 == 1023 {
            call.cancel.check()?;
        }
    }
    Datum::table(place_type(), coordinates(shifts.into_iter()))
}

pub fn file_type() -> DataType {
    let texts = ["name", "author", "comments", "rule", "population", "pattern", "error"].map(|name| (name, Utf8));
    fields(&[&texts[..], &["generation", "width", "height"].map(|name| (name, Int64))].concat())
}

/// For `read_patterns`: from a file's bytes and name. Its rule is in ducklife's spelling if it can run it.
pub fn file(call: &Call) -> Result<Datum> {
    let (bytes, name) = (call.columns[0].as_binary::<i32>().value(call.row), call.text(1));
    let read = specimen::draft(bytes, name).and_then(|draft| {
        let draft = draft.beside(name.as_ref());
        let own_rule = draft.rule.clone().unwrap_or_default();
        let pattern = draft
            .resolve(&Overrides { custom_step: true, ..Overrides::default() }, &mut Vec::new())
            .context(name.to_string())?;
        let rule = if pattern.rule == BoardRule::Custom { own_rule } else { pattern.rule_text() };
        let (notes, generation, population) = (pattern.notes.clone(), pattern.generation, pattern.cells.population());
        let Size { width, height } = pattern.cells.bounds().map(Rect::size).unwrap_or_default();
        let (comments, text) =
            (notes.comments().join("\n"), check_size(population).and_then(|()| Specimen::of(pattern)).ok());
        Ok(record![
            notes.name(),
            notes.author(),
            comments,
            rule,
            population.to_string(),
            text,
            Datum::Null,
            generation,
            width,
            height
        ])
    });
    Ok(read.unwrap_or_else(|error| {
        Datum::Struct((0..10).map(|field| (field == 6).then(|| format!("{error:#}")).into()).collect())
    }))
}
