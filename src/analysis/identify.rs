//! What a whole pattern is: something that repeats, or something that takes a while to settle.

use anyhow::Result;

use super::cycle::{self, Object, Orbit};
use super::objects::{self, HORIZON, LONGEST_PERIOD, foreseen};
use super::{Motion, Species, apgcode};
use crate::cancel::Cancel;
use crate::geometry::Layers;
use crate::native::{Stepper, World};

pub const DEFAULT_LIMIT: u64 = 60_000;
/// A pattern that gains this many cells, beyond four times its own, is taken to grow for ever.
const RUNAWAY_CELLS: u64 = 20_000;
/// Past this many cells in all its phases, an object's apgcode is not worked out.
const MAX_CODED_CELLS: u64 = 1_000_000;

pub enum Identity {
    Periodic(Species),
    /// It settles at generation `lifespan`, into these objects, which may be none.
    Settles {
        lifespan: u64,
        census: Vec<Object>,
    },
    /// It had neither repeated nor settled when it was given up, with this population at this generation.
    Unknown {
        generation: u64,
        population: u64,
    },
}

struct Specimen<'a> {
    start: &'a Layers,
    world: &'a World,
    cancel: &'a Cancel,
}

/// Watches a pattern for at most `limit` generations.
pub fn identify(start: &Layers, world: &World, limit: u64, cancel: &Cancel) -> Result<Identity> {
    let specimen = Specimen { start, world, cancel };
    // The board is seen only every few generations, so it is compared with each of the first few.
    let mut stepper = world.start(start)?;
    let first =
        (0..Stepper::STRIDE).map(|generation| stepper.advance(generation.min(1), cancel).map(|()| stepper.cells()));
    let first = first.collect::<Result<Vec<_>>>()?;
    let first_populations: Vec<_> = first.iter().map(Layers::population).collect();
    let (mut populations, mut next_census, mut may_repeat) = (vec![start.population()], 8, true);
    let (most_cells, mut next_forecast) = (4 * populations[0] + RUNAWAY_CELLS, 1024);
    loop {
        stepper.advance(if populations.len() == 1 { 1 } else { Stepper::STRIDE }, cancel)?;
        let (generation, population) = (Stepper::STRIDE * populations.len() as u64, stepper.population());
        populations.push(population);
        if may_repeat && first_populations.contains(&population) {
            let now = stepper.cells();
            let mut earlier = (0..Stepper::STRIDE).rev();
            if let Some(motion) =
                earlier.find_map(|then| specimen.motion(&first[then as usize], &now, generation - then))
            {
                match specimen.species(motion.period)? {
                    Some(species) => return Ok(Identity::Periodic(species)),
                    // The start only leads into this cycle.
                    None => may_repeat = false,
                }
            }
        }
        let is_last = generation >= limit || population > most_cells;
        if (generation >= next_census || is_last) && has_steady_rhythm(&populations) {
            next_census = generation + generation / 2;
            if let Some(identity) = specimen.settled(&stepper.cells(), generation)? {
                return Ok(identity);
            }
        } else if generation >= next_census {
            next_census = generation + generation / 8;
        }
        if is_last {
            return Ok(Identity::Unknown { generation, population });
        }
        // To watch a gun until the end takes quadratic time, and to jump there next to none.
        if generation >= next_forecast {
            next_forecast = 2 * generation;
            let mut forecast = steady_growth(&populations).into_iter().flatten();
            if let Some((generation, population)) = forecast.find(|&(at, cells)| at >= limit || cells > most_cells)
                && world.jump(start, generation, cancel)?.population() == population.into()
            {
                return Ok(Identity::Unknown { generation, population });
            }
        }
    }
}

/// The generations and populations to come, if the latter half of these gains the same number in each period.
fn steady_growth(populations: &[u64]) -> Option<impl Iterator<Item = (u64, u64)>> {
    let recent = &populations[populations.len() / 2..];
    let (period, gain) = (1..=recent.len() / 3)
        .find_map(|period| Some((period, steady_gain(recent, period).filter(|&gain| gain > 0)?)))?;
    let latest = &recent[recent.len() - period..];
    let coming = (1..).flat_map(move |laps| latest.iter().map(move |population| population + laps * gain));
    Some((populations.len() as u64..).map(|strides| strides * Stepper::STRIDE).zip(coming))
}

/// Whether the population has lately repeated itself: a cheap sign that a census is worth taking.
fn has_steady_rhythm(populations: &[u64]) -> bool {
    let recent = &populations[populations.len().saturating_sub((populations.len() / 8).max(3))..];
    (1..=recent.len() / 2).any(|period| steady_gain(recent, period) == Some(0))
}

/// By how much each population exceeds the one a period earlier, if that is the same for all of them.
fn steady_gain(populations: &[u64], period: usize) -> Option<u64> {
    let gain = populations[period].checked_sub(populations[0])?;
    populations.iter().zip(&populations[period..]).all(|(before, after)| before + gain == *after).then_some(gain)
}

/// The board's objects, if it is nothing but objects that will never meet. `age` is its generation.
pub fn settled(now: &Layers, world: &World, age: u64, cancel: &Cancel) -> Result<Option<Vec<Object>>> {
    // A long period takes long to look for, and by then has not shown in the population.
    let longest = if age < 8 * LONGEST_PERIOD { HORIZON } else { LONGEST_PERIOD };
    let objects = objects::with_periods_to(longest, now, world, cancel)?;
    let Some(orbits) = objects.iter().map(|object| object.orbit.as_ref()).collect::<Option<Vec<_>>>() else {
        return Ok(None);
    };
    let mut ships = orbits.iter().filter(|orbit| (orbit.motion().dx, orbit.motion().dy) != (0, 0));
    let will_last = match world.topology.is_plane() {
        true => ships.all(|ship| orbits.iter().all(|other| !ship.may_meet(other, HORIZON as i64, world.rule.range()))),
        false => {
            // Time enough for a slow spaceship to cross everything.
            let crossing =
                now.bounds().map_or(0, |bounds| bounds.size().width.max(bounds.size().height).min(1 << 40) * 64);
            foreseen(orbits.iter().copied(), crossing, world.topology)
                == Some(world.after(now, crossing as u64, cancel)?)
        }
    };
    Ok(will_last.then_some(objects))
}

impl Specimen<'_> {
    /// Nothing moves for ever across a bounded side.
    fn motion(&self, earlier: &Layers, later: &Layers, period: u64) -> Option<Motion> {
        let board = self.world.topology;
        let is_free = |motion: &Motion| {
            (motion.dx == 0 || board.width().is_none()) && (motion.dy == 0 || board.height().is_none())
        };
        Motion::between(earlier, later, period).filter(is_free)
    }

    /// What the start is, if it has this period.
    fn species(&self, period: u64) -> Result<Option<Species>> {
        let Specimen { start, world, cancel } = *self;
        let Some(motion) = self.motion(start, &world.after(start, period, cancel)?, period) else { return Ok(None) };
        let is_coded = world.topology.is_plane() && start.population().saturating_mul(period) <= MAX_CODED_CELLS;
        let phases = cycle::phases(start, world, if is_coded { period } else { 0 }, cancel)?;
        Ok(Some(apgcode::species(motion, start.population(), &phases, &world.rule)))
    }

    /// The pattern's fate, if it has settled.
    fn settled(&self, now: &Layers, generation: u64) -> Result<Option<Identity>> {
        let Specimen { start, world, cancel } = *self;
        let Some(census) = settled(now, world, generation, cancel)? else { return Ok(None) };
        // The lifespan is the first generation that is just these objects, traced backwards.
        let orbits: Vec<&Orbit> = census.iter().filter_map(|object| object.orbit.as_ref()).collect();
        let is_settled = |cells: &Layers, at: u64| {
            let since = at as i64 - generation as i64;
            orbits.iter().map(|orbit| orbit.at(since).0.population()).sum::<u64>() == cells.population()
                && foreseen(orbits.iter().copied(), since, world.topology).as_ref() == Some(cells)
        };
        let (mut before, mut cells, mut lifespan) =
            (0, start.clone(), if is_settled(start, 0) { 0 } else { generation });
        while before + 1 < lifespan {
            let middle = before.midpoint(lifespan);
            match world.after(&cells, middle - before, cancel)? {
                later if is_settled(&later, middle) => lifespan = middle,
                later => (before, cells) = (middle, later),
            }
        }
        // Objects of several periods, standing still, are one oscillator that has yet to come round.
        let motions = || census.iter().filter_map(Object::species).map(|species| species.motion);
        let together = |a: Motion, b: Motion| {
            a.dx * b.period as i64 == b.dx * a.period as i64 && a.dy * b.period as i64 == b.dy * a.period as i64
        };
        let will_repeat =
            lifespan == 0 && motions().next().is_some_and(|first| motions().all(|other| together(first, other)));
        Ok((!will_repeat).then_some(Identity::Settles { lifespan, census }))
    }
}
