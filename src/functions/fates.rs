//! The functions that run patterns.

use std::sync::Arc;

use anyhow::Result;
use duckdb::arrow::array::Int64Array;
use duckdb::arrow::datatypes::DataType::{self, Int32, Int64, Utf8};

use super::call::Call;
use super::datum::{Datum, fields, list_of, record};
use super::specimen::{MOST_CELLS, Specimen, check_size};
use crate::analysis::census::Census;
use crate::analysis::{self, DEFAULT_LIMIT, Motion, Object, Report};
use crate::pattern::Capacity;

pub fn evolve(call: &Call) -> Result<Datum> {
    let (pattern, generations) = (call.pattern(0)?, call.whole(1, "the number of generations", 0..=i64::MAX.into())?);
    let later = pattern.setting.world()?.jump(&pattern.cells, generations, call.cancel)?;
    check_size(later.population())?;
    pattern.setting.with(later.into_layers(Capacity::Table)?).map(Into::into)
}

pub fn populations(call: &Call) -> Result<Datum> {
    let (pattern, generations) =
        (call.pattern(0)?, call.whole::<u64>(1, "the number of generations", 0..=MOST_CELLS as i128)?);
    let mut stepper = pattern.setting.world()?.start(&pattern.cells)?;
    let populations = (0..=generations).map(|generation| {
        stepper.advance(generation.min(1), call.cancel)?;
        let population = stepper.population();
        check_size(population.into()).map(|()| population as i64)
    });
    Ok(Datum::List(Arc::new(Int64Array::from(populations.collect::<Result<Vec<_>>>()?))))
}

fn tally_type() -> DataType {
    fields(&[("apgcode", Utf8), ("name", Utf8), ("count", Int64)])
}

#[rustfmt::skip]
pub fn identity_type() -> DataType {
    fields(&[
        ("pattern", Utf8), ("kind", Utf8), ("period", Int64), ("velocity", Utf8), ("dx", Int64), ("dy", Int64),
        ("population", Int64), ("apgcode", Utf8), ("name", Utf8), ("lifespan", Int64), ("census", list_of(tally_type())),
    ])
}

pub fn identify(call: &Call) -> Result<Datum> {
    let pattern = call.pattern(0)?;
    let report = Report::of_cells(&pattern.cells, pattern.setting.world()?, DEFAULT_LIMIT, call.cancel)?;
    let Report { kind, motion, population, apgcode, name, lifespan, census, .. } = report;
    let census = census.map(|all| {
        Datum::list(&tally_type(), all.into_iter().map(|tally| record![tally.apgcode, tally.name, tally.count]))
    });
    let (period, dx, dy) =
        (motion.map(|motion| motion.period), motion.map(|motion| motion.dx), motion.map(|motion| motion.dy));
    let velocity = motion.and_then(Motion::velocity);
    Ok(record![call.text(0), kind, period, velocity, dx, dy, population, apgcode, name, lifespan, census.transpose()?])
}

#[rustfmt::skip]
pub fn object_type() -> DataType {
    fields(&[
        ("name", Utf8), ("apgcode", Utf8), ("kind", Utf8), ("period", Int32), ("dx", Int32), ("dy", Int32),
        ("x", Int64), ("y", Int64), ("population", Int64), ("id", Int32), ("pattern", Utf8),
    ])
}

pub fn objects(call: &Call) -> Result<Datum> {
    let Specimen { cells, setting } = Specimen::read(call.text(0))?;
    let row = |(id, object): (i64, Object)| {
        let species = object.species().cloned();
        let (name, motion) =
            (species.as_ref().and_then(|species| species.name), species.as_ref().map(|species| species.motion));
        let kind = motion.map_or("unknown".to_string(), |motion| motion.kind().to_string());
        let (period, dx, dy) =
            (motion.map(|motion| motion.period), motion.map(|motion| motion.dx), motion.map(|motion| motion.dy));
        let (apgcode, corner, population) =
            (species.map(|species| species.apgcode), object.corner, object.cells.population());
        let pattern = Specimen { cells: object.cells, setting: setting.clone() };
        record![name, apgcode, kind, period, dx, dy, corner.x, corner.y, population, id, pattern]
    };
    Datum::list(&object_type(), (1..).zip(analysis::objects(&cells, setting.world()?, call.cancel)?).map(row))
}

pub fn finds_type() -> DataType {
    fields(&[("apgcode", Utf8), ("count", Int64), ("soups", list_of(Utf8))])
}

pub fn census(call: &Call) -> Result<Datum> {
    let first: u64 = call.whole(1, "first", 0..=i64::MAX.into())?;
    let soups: u64 = call.whole(2, "soups", 0..=(i64::MAX as u64 - first).into())?;
    let census = Census::new(
        call.text_or(3, "B3/S23").parse()?,
        call.text_or(4, "C1").parse()?,
        call.text(0),
        &Default::default(),
    )?;
    census.check_settles(call.cancel)?;
    let haul = census.count(first..first + soups, call.cancel, &|_, _| {})?;
    let rows = haul.ranked().into_iter().map(|(apgcode, finds)| {
        let samples = Datum::list(&Utf8, finds.soups.iter().map(|&number| census.soup_name(number).into()))?;
        Ok(record![apgcode.as_str(), finds.count, samples])
    });
    Datum::list(&finds_type(), rows.collect::<Result<Vec<_>>>()?)
}
