//! Running one soup after another to its end, on one thread.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::escapes::{Escapes, LOOK_STRIDE};
use super::tally::UNFINISHED;
use crate::analysis::cycle::{self, Object};
use crate::analysis::identify::{DEFAULT_LIMIT, Identity, identify, settled};
use crate::analysis::{growth, objects};
use crate::cancel::Cancel;
use crate::geometry::Layers;
use crate::native::{Patch, Stepper, World};

/// A soup that lasts longer, or takes more tiles, starts again on the long way, which has no shortcuts.
const QUICK_GENERATIONS: u64 = 16_000;
const QUICK_WORK: u64 = 400_000;
/// The looks in 120 generations, which nearly every natural period divides.
const RHYTHM: usize = 3;
const MOST_CLUSTERS: usize = 200_000;

/// An index into [`Searcher::apgcodes`].
pub type Code = u32;

pub struct Searcher {
    world: Arc<World>,
    pub apgcodes: Vec<String>,
    codes: FxHashMap<String, Code>,
    /// For each cluster of ash that has been seen, its objects in `members`, unless its period is over 2.
    clusters: FxHashMap<Patch, Option<Range<usize>>>,
    members: Vec<Code>,
    escapes: Escapes,
    /// The objects of the latest soup.
    pub found: Vec<Code>,
    bitmaps: Vec<u8>,
    patches: Vec<Patch>,
}

impl Searcher {
    pub fn new(world: Arc<World>) -> Self {
        let (apgcodes, codes, clusters, members, found, bitmaps, patches) = Default::default();
        Self { escapes: Escapes::new(&world.rule), world, apgcodes, codes, clusters, members, found, bitmaps, patches }
    }

    /// Fills in `found`. Returns a generation by which the soup had settled, or 0 if it never does.
    pub fn search(&mut self, soup: &Layers, cancel: &Cancel) -> Result<u64> {
        self.found.clear();
        self.escapes.ships.clear();
        let world = Arc::clone(&self.world);
        let (mut stepper, mut rhythm, mut beats, mut next_try) = (world.start(soup)?, [0; RHYTHM], 0, 0);
        while stepper.generation < QUICK_GENERATIONS && stepper.work < QUICK_WORK {
            stepper.advance(LOOK_STRIDE, cancel)?;
            let (generation, is_asleep) = (stepper.generation, stepper.is_asleep());
            if is_asleep && self.count_ash(&mut stepper, cancel)? {
                return Ok(generation);
            }
            let generation = stepper.generation;
            let Some(mut survey) = stepper.survey() else { break };
            let awake = self.escapes.look(&mut survey, generation as i64);
            let before = std::mem::replace(&mut rhythm[(generation / LOOK_STRIDE) as usize % RHYTHM], awake);
            beats = if awake == before { beats + 1 } else { 0 };
            if (is_asleep || beats > RHYTHM) && generation >= next_try {
                self.escapes.recall(&mut survey, generation as i64);
                if let Some(objects) = settled(&stepper.cells(), &world, generation, cancel)? {
                    self.count(&objects);
                    return Ok(generation);
                }
                next_try = generation + generation / 4;
            }
        }
        self.search_the_long_way(soup, cancel)
    }

    fn search_the_long_way(&mut self, soup: &Layers, cancel: &Cancel) -> Result<u64> {
        match identify(soup, &self.world, DEFAULT_LIMIT, cancel)? {
            Identity::Settles { lifespan, census } => {
                self.count(&census);
                return Ok(lifespan);
            }
            Identity::Periodic(_) => self.count(&objects(soup, &self.world, cancel)?),
            Identity::Unknown { generation, .. } => {
                let names =
                    growth::fate(soup, &self.world, generation, cancel)?.unwrap_or(vec![UNFINISHED.to_string()]);
                self.found = names.iter().map(|name| self.code(name)).collect();
            }
        }
        Ok(0)
    }

    fn code(&mut self, apgcode: &str) -> Code {
        self.codes.get(apgcode).copied().unwrap_or_else(|| {
            self.apgcodes.push(apgcode.to_string());
            *self.codes.entry(apgcode.to_string()).or_insert(self.apgcodes.len() as Code - 1)
        })
    }

    fn count(&mut self, objects: &[Object]) {
        for object in objects {
            object.orbit.iter().for_each(|orbit| self.escapes.learn(orbit));
            let code = self.code(object.species().map_or(growth::PATHOLOGICAL, |species| &species.apgcode));
            self.found.push(code);
        }
    }

    /// Counts a board that is asleep, unless it has more than still lifes and blinking things.
    fn count_ash(&mut self, stepper: &mut Stepper, cancel: &Cancel) -> Result<bool> {
        self.patches.clear();
        stepper.generation += 1;
        if !stepper.survey().is_some_and(|mut survey| survey.clusters(&mut self.bitmaps, &mut self.patches)) {
            return Ok(false);
        }
        for index in 0..self.patches.len() {
            let patch = self.patches[index];
            let members = match self.clusters.get(&patch) {
                Some(members) => members.clone(),
                None => self.learn_cluster(patch, cancel)?,
            };
            let Some(members) = members else {
                self.found.clear();
                return Ok(false);
            };
            self.found.extend_from_slice(&self.members[members]);
        }
        while let Some((ship, _)) = self.escapes.ships.pop() {
            let code = self.code(&ship.cycle.species.apgcode);
            self.found.push(code);
        }
        Ok(true)
    }

    #[cold]
    fn learn_cluster(&mut self, patch: Patch, cancel: &Cancel) -> Result<Option<Range<usize>>> {
        if self.clusters.len() > MOST_CLUSTERS {
            (self.clusters, self.members) = Default::default();
        }
        let orbits = cycle::orbits(&patch.to_cells().into(), &self.world, 2, cancel)?;
        let members = orbits.map(|orbits| {
            let codes: Vec<_> = orbits.iter().map(|orbit| self.code(&orbit.cycle.species.apgcode)).collect();
            self.members.extend(&codes);
            self.members.len() - codes.len()..self.members.len()
        });
        self.clusters.insert(patch, members.clone());
        Ok(members)
    }
}
