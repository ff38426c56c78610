//! Taking spaceships off the board once they are ahead of everything, so that a soup can fall asleep.
//!
//! A ship is only set aside. Its lead is looked at again before anything could have used that up, and it is put back
//! if the rest has come near.

use rustc_hash::FxHashMap;

use crate::analysis::Motion;
use crate::analysis::cycle::Orbit;
use crate::geometry::{Cell, Layers, Rect};
use crate::native::{Patch, Sighting, Survey};
use crate::rule::{CENTRE, Rule};

/// How many generations lie between two looks. In as many a glider goes ten cells, and so comes to lie in a tile in
/// many different ways.
pub const LOOK_STRIDE: u64 = 40;

#[derive(Default)]
pub struct Escapes {
    /// Each phase of the ships that have been met with: its orbit, if its corner is at (0, 0), and its generation.
    known: FxHashMap<Patch, (Orbit, i64)>,
    /// A bit for the population of each.
    populations: u64,
    /// How many cells the edge of a pattern may advance between two looks.
    advance: i64,
    /// The ships that have been set aside, each with the generation at which its orbit starts.
    pub ships: Vec<(Orbit, i64)>,
    /// Until then nothing can have caught up with them.
    safe_until: i64,
    sightings: Vec<Sighting>,
}

impl Escapes {
    pub fn new(rule: &Rule) -> Self {
        // A front that needs three cells for a birth narrows as it goes, and so keeps to half the speed of light.
        let is_born = |block: u16| block & CENTRE == 0 && rule.life_like().is_none_or(|rule| rule.keeps(block, false));
        let is_quick = (1..512).any(|block: u16| block.count_ones() < 3 && is_born(block));
        Self { advance: LOOK_STRIDE as i64 / if is_quick { 1 } else { 2 }, ..Self::default() }
    }

    pub fn learn(&mut self, orbit: &Orbit) {
        let is_ship = (orbit.motion().dx, orbit.motion().dy) != (0, 0);
        for (phase, cells) in (0..).zip(&orbit.cycle.phases).filter(|(_, cells)| is_ship && cells.population() < 64) {
            if let (Some(patch), Some(Rect { min, .. })) = (Patch::of(&cells.merged()), cells.bounds()) {
                self.known.insert(patch, (Orbit { offset: Cell::new(-min.x, -min.y), ..orbit.clone() }, phase));
                self.populations |= 1 << cells.population();
            }
        }
    }

    /// Sets ships aside, and puts them back. Returns the population of the tiles that are awake.
    pub fn look(&mut self, survey: &mut Survey, generation: i64) -> u64 {
        self.sightings.clear();
        let awake = survey.sight(self.populations, &mut self.sightings);
        let aside = self.ships.len();
        self.sightings.retain(|Sighting { patch, bounds: Rect { min, .. }, .. }| {
            let placed = |(orbit, phase): &(Orbit, i64)| {
                (Orbit { offset: orbit.offset.moved(min.x, min.y), ..orbit.clone() }, generation - phase)
            };
            self.known.get(patch).map(|known| self.ships.push(placed(known))).is_some()
        });
        if self.ships.len() > aside || (aside > 0 && generation >= self.safe_until) {
            self.sort_out(survey, generation, aside);
        }
        awake
    }

    /// Decides which ships stay aside. Those from `aside` on are the sightings, and still on the board.
    fn sort_out(&mut self, survey: &mut Survey, generation: i64, aside: usize) {
        let (mut rest, mut is_out) = (survey.bounds_without(&self.sightings), vec![true; self.ships.len()]);
        let bounds = |(orbit, start): &(Orbit, i64)| orbit.bounds_at(generation - start);
        let may_meet = |a: &(Orbit, i64), b: &(Orbit, i64)| {
            let is_near = bounds(a).widened(2).touches(bounds(b));
            is_near || a.0.later(generation - a.1).may_meet(&b.0.later(generation - b.1), 0, 1)
        };
        let mut safe_looks = i64::MAX;
        // A ship that stays on the board is part of the rest, which the others must then be ahead of.
        while let Some(index) = (0..self.ships.len()).find(|&index| {
            let ship = &self.ships[index];
            let looks = rest.map_or(1 << 20, |rest| self.safe_looks(bounds(ship), ship.0.motion(), rest));
            let mut others = (0..self.ships.len()).filter(|&other| other != index && is_out[other]);
            let stays = is_out[index]
                && (looks < 1 || (index >= aside && others.any(|other| may_meet(ship, &self.ships[other]))));
            safe_looks = if is_out[index] && !stays { safe_looks.min(looks) } else { safe_looks };
            stays
        }) {
            is_out[index] = false;
            rest = rest.into_iter().chain([bounds(&self.ships[index])]).reduce(Rect::union);
        }
        self.safe_until = generation.saturating_add(safe_looks.saturating_mul(LOOK_STRIDE as i64));
        for (index, (orbit, start)) in self.ships.iter().enumerate() {
            match (is_out[index], index.checked_sub(aside)) {
                (true, Some(sighting)) => survey.erase(&self.sightings[sighting]),
                (false, None) => survey.add(&Layers::together([orbit.at(generation - start)]).merged()),
                _ => {}
            }
        }
        let mut is_out = is_out.into_iter();
        self.ships.retain(|_| is_out.next() == Some(true));
    }

    /// For how many looks a ship is sure to keep clear of the rest.
    fn safe_looks(&self, ship: Rect, Motion { period, dx, dy }: Motion, rest: Rect) -> i64 {
        let along = |step: i64, ahead: i64, behind: i64| {
            let (lead, gain) =
                (if step > 0 { ahead } else { behind }, self.advance - step.abs() * LOOK_STRIDE as i64 / period as i64);
            if step == 0 { 0 } else { (lead - 3) / gain.max(4) }
        };
        along(dx, ship.min.x - rest.max.x, rest.min.x - ship.max.x).max(along(
            dy,
            ship.min.y - rest.max.y,
            rest.min.y - ship.max.y,
        ))
    }

    /// Puts every ship back.
    pub fn recall(&mut self, survey: &mut Survey, generation: i64) {
        survey.add(&Layers::together(self.ships.iter().map(|(orbit, start)| orbit.at(generation - start))).merged());
        self.ships.clear();
    }
}
