//! The sums over a wide neighbourhood, from running sums.
//!
//! Summing the cells along a direction is undone by taking differences of the weights along it, and where weights are
//! even those vanish. After sums to the east and to the south, a square of any size is four terms.

use crate::geometry::{Cell, Rect};
use crate::native::kernel::LANES;
use crate::rule::{Counts, Ranged};

const EAST: Cell = Cell::new(1, 0);
const SOUTH: Cell = Cell::new(0, 1);
const SOUTH_EAST: Cell = Cell::new(1, 1);
const SOUTH_WEST: Cell = Cell::new(-1, 1);

/// What suits squares, diamonds, hexagons, stars and Gaussian weights. The cheapest is taken.
const PLANS: [&[Cell]; 7] = [
    &[],
    &[SOUTH],
    &[EAST, SOUTH],
    &[SOUTH_EAST, SOUTH_WEST],
    &[EAST, SOUTH, SOUTH_EAST],
    &[EAST, SOUTH, SOUTH_EAST, SOUTH_WEST],
    &[EAST, EAST, SOUTH, SOUTH],
];
/// A sum to the east cannot use vectors, and costs about as much as so many terms.
const EASTWARD_COST: usize = 12;

pub struct Sums {
    pub margin: i64,
    directions: &'static [Cell],
    /// Places from the corner of the margin, and their weights.
    terms: Vec<(Cell, i32)>,
    /// What each state sends, unless only live cells do, and each sends 1.
    sent: Option<Box<[i32; 256]>>,
    /// What a cell's own state adds: that makes the weights even where the rule leaves the centre out.
    own_weight: i32,
    /// In even generations and in odd ones: for an empty place, and for a live cell.
    counts: [[Counts; 2]; 2],
}

impl Sums {
    pub fn new(rule: &Ranged) -> Self {
        let states = || (0..rule.states()).map(|state| state as u8);
        let is_plain = states().all(|state| rule.sent_by(state) == i64::from(state == 1));
        let plans = PLANS.into_iter().flat_map(|plan| [(plan, 0), (plan, i32::from(is_plain))]);
        let candidates = plans.map(|(plan, own_weight)| (plan, own_weight, terms(rule, plan, own_weight)));
        let cost = |plan: &[Cell]| {
            plan.iter().map(|&direction| if direction == EAST { EASTWARD_COST } else { 3 }).sum::<usize>()
        };
        let (directions, own_weight, terms) =
            candidates.min_by_key(|(plan, _, terms)| cost(plan) + terms.len()).unwrap_or_default();
        Self {
            margin: rule.range() + directions.len() as i64,
            sent: (!is_plain).then(|| Box::new(std::array::from_fn(|state| rule.sent_by(state as u8) as i32))),
            counts: [rule.counts(false), rule.counts(true)],
            directions,
            terms,
            own_weight,
        }
    }

    /// Makes the running sums of a rectangle. They may wrap round, since their differences do not.
    #[inline(always)]
    pub fn prepare(&self, cells: &[u8], stride: usize, alive: u8, sums: &mut Vec<i32>) {
        sums.resize(cells.len(), 0);
        match &self.sent {
            Some(sent) => sums.iter_mut().zip(cells).for_each(|(sum, &state)| *sum = sent[usize::from(state)]),
            None => sums.iter_mut().zip(cells).for_each(|(sum, &state)| *sum = i32::from(state == alive)),
        }
        for &direction in self.directions {
            if direction == EAST {
                sums.iter_mut().fold(0, |before: i32, sum| (*sum = sum.wrapping_add(before), *sum).1);
                continue;
            }
            // Rows run into each other, which only the margin sees.
            let lag = stride.wrapping_add_signed(direction.x as isize);
            for start in (lag..sums.len()).step_by(lag) {
                let (done, rest) = sums.split_at_mut(start);
                rest.iter_mut().zip(&done[start - lag..]).for_each(|(sum, before)| *sum = sum.wrapping_add(*before));
            }
        }
    }

    /// 1 for each cell that is born or survives, if it can be. `sums` starts at the corner of the first one's margin.
    #[inline(always)]
    pub fn lives(&self, sums: &[i32], stride: usize, own: &[u8], is_odd: bool) -> [u8; LANES] {
        let (mut totals, mut fates) = ([0i32; LANES], [0u8; LANES]);
        for &(at, weight) in &self.terms {
            let pairs = totals.iter_mut().zip(&sums[at.y as usize * stride + at.x as usize..][..LANES]);
            pairs.for_each(|(total, sum)| *total = total.wrapping_add(sum.wrapping_mul(weight)));
        }
        for (is_alive, Counts(stretches)) in [false, true].into_iter().zip(&self.counts[usize::from(is_odd)]) {
            for &(least, most) in stretches {
                let (span, least) = ((most - least) as u32, least as i32 + i32::from(is_alive) * self.own_weight);
                for ((fate, total), &state) in fates.iter_mut().zip(&totals).zip(&own[..LANES]) {
                    *fate |= u8::from(total.wrapping_sub(least) as u32 <= span) & u8::from((state != 0) == is_alive);
                }
            }
        }
        fates
    }
}

fn terms(rule: &Ranged, directions: &[Cell], own_weight: i32) -> Vec<(Cell, i32)> {
    let margin = rule.range() + directions.len() as i64;
    let (places, side) = (|| Rect::new(0, 0, 2 * margin, 2 * margin).cells(), 2 * margin + 1);
    let mut weights: Vec<_> = places().map(|at| rule.weight(at.x - margin, at.y - margin) as i32).collect();
    weights[(margin * side + margin) as usize] += own_weight;
    for direction in directions {
        let lag = (direction.y * side + direction.x) as usize;
        (0..weights.len() - lag).for_each(|at| weights[at] -= weights[at + lag]);
    }
    places().zip(weights).filter(|term| term.1 != 0).collect()
}
