//! The soup census: running random soups to their end, and counting what is left.

mod escapes;
mod searcher;
mod tally;

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::apgcode;
use super::identify::{DEFAULT_LIMIT, Identity, identify};
use crate::cancel::Cancel;
use crate::geometry::{Layers, Topology};
use crate::native::{Options, World};
use crate::pattern::census_soup::{Symmetry, is_prefix};
use crate::rule::Rule;
use searcher::Searcher;
pub use tally::{Finds, Haul, UNFINISHED};
use tally::{LONGEST_LIVED, SAMPLES};

/// How many soups a thread takes at a time, and how many are counted before their lifespans are looked into.
const BLOCK: u64 = 256;
const ROUND: u64 = 1 << 17;
/// A rule is refused if at least the first of these numbers, of so many soups, do not settle.
const TRIAL: (usize, u64) = (6, 8);

pub struct Census {
    pub symmetry: Symmetry,
    pub prefix: String,
    world: Arc<World>,
    /// Those that no thread is using. Each remembers the objects that it has met with.
    searchers: Mutex<Vec<Searcher>>,
}

impl Census {
    pub fn new(rule: Rule, symmetry: Symmetry, prefix: &str, options: &Options) -> Result<Census> {
        ensure!(
            is_prefix(prefix) && prefix.len() <= 64,
            "a prefix is up to 64 letters, digits, _ and -, and '{prefix}' is not"
        );
        ensure!(rule.states() == 2, "a census needs a rule of two states, and {rule} has more");
        let world = Arc::new(World::new(rule, Topology::PLANE, options)?);
        Ok(Census { symmetry, prefix: prefix.to_string(), world, searchers: Mutex::default() })
    }

    pub fn rule(&self) -> &Rule {
        &self.world.rule
    }

    /// What opens a soup as a pattern.
    pub fn soup_name(&self, number: u64) -> String {
        format!("{}/{}{number}", self.symmetry, self.prefix)
    }

    pub fn name_of(&self, apgcode: &str) -> Option<&'static str> {
        apgcode::name(apgcode, self.rule())
    }

    fn soup(&self, number: u64) -> Layers {
        self.symmetry.soup(&[&self.prefix, itoa::Buffer::new().format(number)].concat()).into()
    }

    /// Fails within seconds if the rule is one in which soups do not settle.
    pub fn check_settles(&self, cancel: &Cancel) -> Result<()> {
        if self.rule().is_life() {
            return Ok(());
        }
        let identities =
            (0..TRIAL.1).into_par_iter().map(|number| identify(&self.soup(number), &self.world, DEFAULT_LIMIT, cancel));
        let identities = identities.collect::<Result<Vec<_>>>()?;
        let restless = identities.iter().filter(|identity| matches!(identity, Identity::Unknown { .. })).count();
        let (rule, tried) = (self.rule(), TRIAL.1);
        ensure!(
            restless < TRIAL.0,
            "soups do not settle in {rule}: {restless} of the first {tried} grew or stayed chaotic"
        );
        Ok(())
    }

    /// Counts soups on every core. `progress` is given each further number of them that are done, and their haul.
    pub fn count(&self, soups: Range<u64>, cancel: &Cancel, progress: &(dyn Fn(u64, &Haul) + Sync)) -> Result<Haul> {
        let mut all = Haul::default();
        for round in pieces(soups, ROUND) {
            let blocks = pieces(round, BLOCK).collect::<Vec<_>>().into_par_iter().with_max_len(1).map(|block| {
                let counted = self.count_block(block.clone(), cancel)?;
                progress(block.end - block.start, &counted.0);
                anyhow::Ok(counted)
            });
            let (haul, mut ages) = blocks.try_reduce(Default::default, |mut all, (haul, ages)| {
                all.0.merge(haul);
                all.1.extend(ages);
                Ok(all)
            })?;
            all.merge(haul);
            // A soup's lifespan is no more than its age, so only the oldest need theirs worked out.
            ages.sort_unstable();
            while let Some((_, number)) =
                ages.pop_if(|oldest| all.longest_lived.get(LONGEST_LIVED - 1).is_none_or(|least| oldest.0 >= least.0))
            {
                if let Identity::Settles { lifespan, .. } =
                    identify(&self.soup(number), &self.world, DEFAULT_LIMIT, cancel)?
                {
                    all.add_lifespan(lifespan, number);
                }
            }
        }
        Ok(all)
    }

    /// Also gives the age by which each soup had settled, with its number.
    fn count_block(&self, soups: Range<u64>, cancel: &Cancel) -> Result<(Haul, Vec<(u64, u64)>)> {
        let searchers = || self.searchers.lock().unwrap_or_else(PoisonError::into_inner);
        let mut searcher = searchers().pop().unwrap_or_else(|| Searcher::new(Arc::clone(&self.world)));
        let (mut finds, mut ages) = (Vec::<Finds>::new(), Vec::new());
        for number in soups {
            cancel.check()?;
            let age = searcher.search(&self.soup(number), cancel)?;
            ages.extend((age > 0).then_some((age, number)));
            finds.resize_with(searcher.apgcodes.len(), Finds::default);
            for &code in &searcher.found {
                let Finds { count, soups } = &mut finds[code as usize];
                *count += 1;
                // Whatever comes once in each of its soups may be UNFINISHED, of which all are kept.
                if (soups.len() < SAMPLES || *count == soups.len() as u64 + 1) && soups.last() != Some(&number) {
                    soups.push(number);
                }
            }
        }
        let mut haul = Haul::default();
        searcher
            .apgcodes
            .iter()
            .zip(finds)
            .filter(|pair| pair.1.count > 0)
            .for_each(|(apgcode, finds)| haul.add(apgcode, finds));
        searchers().push(searcher);
        Ok((haul, ages))
    }
}

/// Cuts a range at the multiples of `length`.
pub fn pieces(range: Range<u64>, length: u64) -> impl Iterator<Item = Range<u64>> {
    let from = move |start: u64| {
        (start < range.end).then(|| start..(start / length + 1).saturating_mul(length).min(range.end))
    };
    std::iter::successors(from(range.start), move |piece| from(piece.end))
}
