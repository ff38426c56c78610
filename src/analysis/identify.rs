//! What a whole pattern is: something that repeats, or something that takes a while to settle.

use anyhow::Result;

use super::{Motion, Object, Species, apgcode, cycle, objects};
use crate::cancel::Cancel;
use crate::geometry::{CellSet, Topology};
use crate::native::{self, Stepper};
use crate::pattern::Capacity;
use crate::rule::Rule;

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
    start: &'a CellSet,
    rule: &'a Rule,
    topology: Topology,
    cancel: &'a Cancel,
}

/// Watches a pattern for at most `limit` generations.
pub fn identify(start: &CellSet, rule: &Rule, topology: Topology, limit: u64, cancel: &Cancel) -> Result<Identity> {
    let specimen = Specimen { start, rule, topology, cancel };
    // The board is seen only every few generations, so it is compared with each of the first few.
    let first = (0..Stepper::STRIDE).map(|generation| specimen.after(start, generation)).collect::<Result<Vec<_>>>()?;
    let first_populations: Vec<_> = first.iter().map(CellSet::population).collect();
    let mut stepper = Stepper::new(start, rule, topology);
    let (mut populations, mut next_census, mut may_repeat) = (vec![start.population()], 8, true);
    let (most_cells, mut next_forecast) = (4 * populations[0] + RUNAWAY_CELLS, 1024);
    loop {
        stepper.stride(cancel)?;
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
                && specimen.after(start, generation)?.population() == population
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

impl Specimen<'_> {
    fn after(&self, cells: &CellSet, generations: u64) -> Result<CellSet> {
        let (options, world) = (native::Options::default(), (self.rule, self.topology));
        let cells = native::advance(cells.clone().into(), world, generations, &options, self.cancel, &mut |_| {})?;
        Ok(cells.into_layers(Capacity::Memory)?.into_merged())
    }

    /// How `later` lies from `earlier`, if it has the same shape. Nothing moves for ever across a bounded side.
    fn motion(&self, earlier: &CellSet, later: &CellSet, period: u64) -> Option<Motion> {
        let (from, to) = (earlier.iter().next()?, later.iter().next()?);
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        let is_free = (dx == 0 || self.topology.width().is_none()) && (dy == 0 || self.topology.height().is_none());
        (is_free && earlier.iter().map(|cell| cell.moved(dx, dy)).eq(later.iter())).then_some(Motion { period, dx, dy })
    }

    /// What the start is, if it has this period.
    fn species(&self, period: u64) -> Result<Option<Species>> {
        let Some(motion) = self.motion(self.start, &self.after(self.start, period)?, period) else { return Ok(None) };
        let population = self.start.population();
        let is_coded = self.topology.is_plane() && population.saturating_mul(period) <= MAX_CODED_CELLS;
        let phases =
            cycle::phases(self.start.iter().collect(), self.rule).take(if is_coded { period as usize } else { 0 });
        Ok(Some(apgcode::species(motion, population, phases.map(CellSet::from_iter), self.rule)))
    }

    /// The pattern's fate, if `now` is nothing but objects that will never meet.
    fn settled(&self, now: &CellSet, generation: u64) -> Result<Option<Identity>> {
        let census = objects(now, self.rule, self.topology, self.cancel)?;
        let foreseen = |since: i64| {
            census
                .iter()
                .flat_map(|object| object.at(since))
                .map(|cell| self.topology.wrap(cell))
                .collect::<Option<CellSet>>()
        };
        // Time enough for a slow spaceship to cross everything.
        let crossing = now.bounds().map_or(0, |bounds| bounds.size().width.max(bounds.size().height).min(1 << 40) * 64);
        if census.iter().any(|object| object.species().is_none())
            || foreseen(crossing) != Some(self.after(now, crossing as u64)?)
        {
            return Ok(None);
        }
        // The lifespan is the first generation that is just these objects, traced backwards.
        let is_settled = |cells: &CellSet, at: u64| foreseen(at as i64 - generation as i64).as_ref() == Some(cells);
        let (mut before, mut cells, mut lifespan) = (0, self.start.clone(), generation);
        if is_settled(&cells, 0) {
            lifespan = 0;
        }
        while before + 1 < lifespan {
            let middle = before.midpoint(lifespan);
            match self.after(&cells, middle - before)? {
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
