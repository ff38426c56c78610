//! What a few cells are, if they repeat when they are left alone.

use std::cell::RefCell;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{Motion, Species, apgcode, islands};
use crate::cancel::Cancel;
use crate::geometry::{Cell, Layers, Rect};
use crate::native::World;
use crate::rule::Rule;

/// Past this many cells in all its phases, a cycle is not followed.
const MOST_CELLS: u64 = 4_000_000;
const MOST_KNOWN: usize = 20_000;
const MOST_KNOWN_CELLS: u64 = 400;

type Known = FxHashMap<(Layers, u64), Option<Arc<[Orbit]>>>;

thread_local! {
    /// What shapes have turned out to be in the latest rule, given the longest period that was looked for.
    static KNOWN: RefCell<(Option<Rule>, Known)> = RefCell::default();
}

pub struct Cycle {
    pub species: Species,
    pub phases: Vec<Layers>,
    /// Around all the phases.
    bounds: Rect,
}

/// A cycle in its place on a board.
#[derive(Clone)]
pub struct Orbit {
    pub cycle: Arc<Cycle>,
    /// What the phases are moved by, if the first is the present.
    pub offset: Cell,
}

pub struct Object {
    pub cells: Layers,
    /// The top-left corner of its bounding box.
    pub corner: Cell,
    /// `None` if it has not settled.
    pub(super) orbit: Option<Orbit>,
}

impl Object {
    pub fn species(&self) -> Option<&Species> {
        self.orbit.as_ref().map(|orbit| &orbit.cycle.species)
    }
}

impl Orbit {
    pub fn motion(&self) -> Motion {
        self.cycle.species.motion
    }

    /// The cells that many generations from now, or ago, and what to move them by.
    pub fn at(&self, generation: i64) -> (&Layers, Cell) {
        let Motion { period, dx, dy } = self.motion();
        let (laps, phase) = (generation.div_euclid(period as i64), generation.rem_euclid(period as i64));
        (&self.cycle.phases[phase as usize], self.offset.moved(laps * dx, laps * dy))
    }

    /// The same, from the start of the period that this generation is in.
    pub fn later(&self, generation: i64) -> Orbit {
        Orbit { offset: self.at(generation).1, ..self.clone() }
    }

    /// Around the period that this generation is in.
    pub fn bounds_at(&self, generation: i64) -> Rect {
        let by = self.at(generation).1;
        self.cycle.bounds.moved(by.x, by.y)
    }

    /// False only if, from this generation on, the two keep apart or keep their distance.
    pub fn may_meet(&self, other: &Orbit, generation: i64, range: i64) -> bool {
        let velocity = |motion: Motion| [motion.dx, motion.dy].map(|step| step as f64 / motion.period as f64);
        let (own, others) = (velocity(self.motion()), velocity(other.motion()));
        // Within a period, a ship is up to one lap from where a steady pace would have it.
        let slack =
            [self.motion(), other.motion()].iter().map(|motion| motion.dx.abs().max(motion.dy.abs())).sum::<i64>();
        let (a, b) = (self.bounds_at(generation).widened(2 * range + slack), other.bounds_at(generation));
        let gaps = [(b.min.x - a.max.x, b.max.x - a.min.x), (b.min.y - a.max.y, b.max.y - a.min.y)];
        let mut times = (0.0, f64::INFINITY);
        for (axis, (near, far)) in gaps.into_iter().enumerate() {
            let (speed, near, far) = (own[axis] - others[axis], near as f64, far as f64);
            times = match speed {
                0.0 if near <= 0.0 && far >= 0.0 => times,
                0.0 => return false,
                _ => ((near / speed).min(far / speed).max(times.0), (near / speed).max(far / speed).min(times.1)),
            };
        }
        own != others && times.0 <= times.1
    }
}

/// The objects that `cells` are, if on the plane they come back within so many generations.
pub fn orbits(cells: &Layers, world: &World, longest: u64, cancel: &Cancel) -> Result<Option<Vec<Orbit>>> {
    let Some(Rect { min: corner, .. }) = cells.bounds() else { return Ok(Some(Vec::new())) };
    let key = (Layers::together([(cells, Cell::new(-corner.x, -corner.y))]), longest);
    let known = KNOWN.with_borrow_mut(|(rule, known)| {
        if rule.as_ref() != Some(&world.rule) || known.len() > MOST_KNOWN {
            *rule = Some(world.rule.clone());
            known.clear();
        }
        known.get(&key).cloned()
    });
    let orbits = match known {
        Some(orbits) => orbits,
        None => {
            let orbits = separate(&key.0, world, longest, cancel)?.map(Arc::from);
            // Meanwhile this thread may have helped with another's work, in another rule.
            KNOWN.with_borrow_mut(|(rule, known)| {
                if rule.as_ref() == Some(&world.rule) && cells.population() <= MOST_KNOWN_CELLS {
                    known.insert(key, orbits.clone());
                }
            });
            orbits
        }
    };
    let placed = |orbit: &Orbit| Orbit { offset: orbit.offset.moved(corner.x, corner.y), ..orbit.clone() };
    Ok(orbits.map(|orbits| orbits.iter().map(placed).collect()))
}

fn separate(cells: &Layers, world: &World, longest: u64, cancel: &Cancel) -> Result<Option<Vec<Orbit>>> {
    let Some(motion) = first_return(cells, world, longest.min(MOST_CELLS / cells.population()), cancel)? else {
        return Ok(None);
    };
    let phases = phases(cells, world, motion.period, cancel)?;
    let parts = if world.rule.range() == 1 { islands::split(&phases, motion, &world.rule) } else { Vec::new() };
    if parts.len() > 1 {
        let orbits = parts.iter().map(|part| orbits(part, world, longest, cancel));
        return Ok(orbits.collect::<Result<Option<Vec<_>>>>()?.map(|orbits| orbits.concat()));
    }
    let bounds = phases.iter().filter_map(Layers::bounds).reduce(Rect::union).unwrap_or(Rect::of(Cell::default()));
    let species = apgcode::species(motion, cells.population(), &phases, &world.rule);
    Ok(Some(vec![Orbit { cycle: Arc::new(Cycle { species, phases, bounds }), offset: Cell::default() }]))
}

fn first_return(cells: &Layers, world: &World, longest: u64, cancel: &Cancel) -> Result<Option<Motion>> {
    let (mut stepper, population) = (world.start_on_plane(cells)?, cells.population());
    for period in 1..=longest {
        stepper.advance(1, cancel)?;
        if stepper.population() == population
            && let Some(motion) = Motion::between(cells, &stepper.cells(), period)
        {
            return Ok(Some(motion));
        } else if stepper.is_asleep() {
            break;
        }
    }
    Ok(None)
}

/// So many generations on the plane, from `first` on.
pub fn phases(first: &Layers, world: &World, count: u64, cancel: &Cancel) -> Result<Vec<Layers>> {
    let mut stepper = world.start_on_plane(first)?;
    (0..count).map(|phase| stepper.advance(phase.min(1), cancel).map(|()| stepper.cells())).collect()
}
