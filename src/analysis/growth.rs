//! Catagolue's names for what grows for ever: `yl` if its population gains the same in each period, else `zz`.

use anyhow::Result;
use md5::{Digest, Md5};

use super::cycle::Object;
use super::identify::settled;
use super::objects::objects;
use crate::cancel::Cancel;
use crate::geometry::{Cell, Layers, Rect};
use crate::native::World;

pub const PATHOLOGICAL: &str = "PATHOLOGICAL";
/// The longest period of linear growth, and the age at which a soup's growth is first looked at.
const LONGEST: usize = 4800;
/// What lies this near to something that has not settled may be part of what makes it grow.
const REACH: i64 = 32;
const SAMPLE_STRIDE: u64 = 128;
const SAMPLES: usize = 1024;
/// How many tiles may be computed in one look at growth: about a fifth of a second.
const BUDGET: u64 = 20_000_000;

/// The names of all that a pattern becomes, which had not settled at generation `age`. `None` if that cannot be told.
pub fn fate(start: &Layers, world: &World, age: u64, cancel: &Cancel) -> Result<Option<Vec<String>>> {
    let names = |objects: &[Object]| {
        Vec::from_iter(objects.iter().filter_map(Object::species).map(|species| species.apgcode.clone()))
    };
    let mut stepper = world.start(start)?;
    while stepper.work < BUDGET && stepper.advance(64, cancel).map(|()| stepper.generation < LONGEST as u64)? {}
    if stepper.work >= BUDGET {
        return Ok(None);
    }
    let (young, mut debris) = (stepper.cells(), Vec::new());
    // The earlier it is named, the less of its trail is counted.
    while stepper.generation <= age.max(LONGEST as u64) && stepper.work < BUDGET {
        debris = objects(&stepper.cells(), world, cancel)?;
        let mut growers = Vec::new();
        for area in unsettled_areas(&debris) {
            let near = debris.iter().filter(|object| object.cells.bounds().is_some_and(|bounds| bounds.touches(area)));
            growers.push(linear(
                &Layers::together(near.map(|object| (&object.cells, Cell::default()))),
                world,
                cancel,
            )?);
            if growers.contains(&None) {
                break;
            }
        }
        if let Some(growers) = growers.into_iter().collect::<Option<Vec<_>>>().filter(|growers| !growers.is_empty()) {
            return Ok(Some([names(&debris), growers].concat()));
        }
        stepper.advance(2 * stepper.generation, cancel)?;
    }
    Ok(by_power(&young, world, cancel)?.map(|name| [names(&debris), vec![name.to_string()]].concat()))
}

/// Rectangles around all that has not settled, none of which touch.
fn unsettled_areas(objects: &[Object]) -> Vec<Rect> {
    let mut areas: Vec<Rect> = Vec::new();
    for bounds in objects.iter().filter(|object| object.species().is_none()).filter_map(|object| object.cells.bounds())
    {
        let mut area = bounds.widened(REACH);
        while let Some(index) = areas.iter().position(|other| other.touches(area)) {
            area = area.union(areas.swap_remove(index));
        }
        areas.push(area);
    }
    areas
}

fn linear(cells: &Layers, world: &World, cancel: &Cancel) -> Result<Option<String>> {
    let (mut stepper, mut populations) = (world.start(cells)?, Vec::new());
    stepper.advance(LONGEST as u64 / 4, cancel)?;
    while populations.len() < 3 * LONGEST {
        if stepper.work > BUDGET {
            return Ok(None);
        }
        populations.push(stepper.population() as i64);
        stepper.advance(1, cancel)?;
    }
    let gain = |at: usize, lag: usize| populations[at + lag] - populations[at];
    let has_period = |lag: usize, period: usize| (0..LONGEST).all(|at| gain(at, lag) == gain(at + period, lag));
    let Some(period) = (1..LONGEST).find(|&period| has_period(period, period)) else { return Ok(None) };
    let least = (1..=period).find(|&least| has_period(period, least)).unwrap_or(period);
    let [sum, squares, cubes] =
        [1, 2, 3].map(|power| (0..period).map(|at| i128::from(gain(at, least)).pow(power)).sum::<i128>());
    let hash: String = Md5::digest(format!("{squares}#{cubes}")).iter().map(|byte| format!("{byte:02x}")).collect();
    Ok((sum > 0).then(|| format!("yl{period}_{least}_{sum}_{hash}")))
}

/// Names growth by the power of time that the running sum of the population follows.
fn by_power(cells: &Layers, world: &World, cancel: &Cancel) -> Result<Option<&'static str>> {
    let (mut stepper, mut populations) = (world.start(cells)?, Vec::new());
    while populations.len() < SAMPLES && stepper.work < BUDGET {
        stepper.advance(SAMPLE_STRIDE, cancel)?;
        populations.push(stepper.population());
    }
    let (early, late) = populations.split_at(populations.len() / 2);
    if populations.len() < SAMPLES / 8 {
        return Ok(None);
    } else if late.iter().max().copied() <= early.iter().max().map(|most| most + most / 8) {
        // A soup that has only outlasted its budget is not pathological.
        return Ok(settled(&stepper.cells(), world, stepper.generation, cancel)?.is_none().then_some(PATHOLOGICAL));
    }
    let sums = populations.iter().scan(1.0, |sum, &population| Some((*sum += population as f64, *sum).1));
    let points = (0..).zip(sums).map(|(index, sum)| (((SAMPLE_STRIDE * index) as f64 + LONGEST as f64).ln(), sum.ln()));
    // The sum starts from nothing although the pattern does not, so the first points are too steep.
    let points: Vec<_> = points.skip(populations.len() / 4).collect();
    let mean = |of: &dyn Fn(&(f64, f64)) -> f64| points.iter().map(of).sum::<f64>() / points.len() as f64;
    let (time, sum) = (mean(&|point| point.0), mean(&|point| point.1));
    Ok(Some(match mean(&|point| (point.0 - time) * (point.1 - sum)) / mean(&|point| (point.0 - time).powi(2)) {
        ..1.65 => "zz_REPLICATOR",
        ..2.1 => "zz_LINEAR",
        ..2.9 => "zz_EXPLOSIVE",
        _ => "zz_QUADRATIC",
    }))
}
