//! The cycle that a few cells fall into when they are left alone.

use rustc_hash::FxHashMap;

use super::{Motion, Species, apgcode, sweep};
use crate::cancel::Cancel;
use crate::geometry::{Cell, CellSet, Topology};
use crate::native::Stepper;
use crate::rule::Rule;

/// For more cells than this, a quick look with the native engine comes first.
const LARGE: usize = 1000;

pub struct Cycle {
    pub species: Species,
    /// The generation at which it is entered, and each phase from then on.
    entered: u64,
    phases: Vec<Vec<Cell>>,
}

/// `cells`, which are in reading order, moved so that the first is at (0, 0).
pub fn shape(cells: &[Cell]) -> Vec<Cell> {
    cells.iter().map(|cell| cell.moved(-cells[0].x, -cells[0].y)).collect()
}

impl Cycle {
    /// The cycle that is entered within `lead_in` generations and has at most the given period.
    pub fn find(cells: Vec<Cell>, rule: &Rule, lead_in: u64, max_period: u64) -> Option<Cycle> {
        if cells.len() > LARGE && !may_repeat(&cells, rule, lead_in, max_period) {
            return None;
        }
        let mut seen = FxHashMap::<Vec<Cell>, (u64, Cell)>::default();
        let mut now = cells;
        for generation in 0..=lead_in + max_period {
            let (anchor, shape) = (*now.first()?, shape(&now));
            if let Some(&(entered, earlier)) = seen.get(&shape) {
                let motion =
                    Motion { period: generation - entered, dx: anchor.x - earlier.x, dy: anchor.y - earlier.y };
                let first: Vec<_> = now.iter().map(|cell| cell.moved(-motion.dx, -motion.dy)).collect();
                let phases: Vec<_> = phases(first, rule).take(motion.period as usize).collect();
                let as_sets = phases.iter().map(|phase| phase.iter().copied().collect::<CellSet>());
                return Some(Cycle {
                    species: apgcode::species(motion, now.len() as u64, as_sets, rule),
                    entered,
                    phases,
                });
            } else if generation <= lead_in {
                seen.insert(shape, (generation, anchor));
            }
            now = sweep::step(&now, rule);
        }
        None
    }

    /// The cells at any generation, also one before the cycle was entered, as if it had always run.
    pub fn at(&self, generation: i64) -> impl Iterator<Item = Cell> + '_ {
        let Motion { period, dx, dy } = self.species.motion;
        let since = generation - self.entered as i64;
        let laps = since.div_euclid(period as i64);
        self.phases[since.rem_euclid(period as i64) as usize].iter().map(move |cell| cell.moved(laps * dx, laps * dy))
    }
}

/// Whether the population after `lead_in` comes back within so many strides, as it must in a cycle.
fn may_repeat(cells: &[Cell], rule: &Rule, lead_in: u64, max_period: u64) -> bool {
    let mut stepper = Stepper::new(&cells.iter().copied().collect(), rule, Topology::PLANE);
    let strides = std::iter::repeat_with(|| stepper.stride(&Cancel::default()).map(|()| stepper.population()).ok());
    let mut populations = strides.skip(lead_in.div_ceil(Stepper::STRIDE) as usize);
    let first = populations.next();
    populations.take(max_period as usize).any(|population| Some(population) == first)
}

pub fn phases(first: Vec<Cell>, rule: &Rule) -> impl Iterator<Item = Vec<Cell>> {
    std::iter::successors(Some(first), |cells| Some(sweep::step(cells, rule)))
}
