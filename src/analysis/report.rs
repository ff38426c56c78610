//! What `identify` says of a pattern, wherever it is asked.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, bail};

use super::identify::{Identity, identify};
use super::{Motion, Object};
use crate::cancel::Cancel;
use crate::geometry::Layers;
use crate::native::World;
use crate::pattern::{BoardRule, Capacity, Pattern};

#[derive(Default)]
pub struct Report {
    pub kind: String,
    pub motion: Option<Motion>,
    pub population: u64,
    pub apgcode: Option<String>,
    pub name: Option<&'static str>,
    pub lifespan: Option<u64>,
    /// What it settles into.
    pub census: Option<Vec<Tally>>,
    /// The generation at which it was given up, and its population then.
    unsettled: Option<(u64, u64)>,
}

/// How many there are of one object.
pub struct Tally {
    pub apgcode: String,
    pub name: Option<&'static str>,
    pub count: u64,
}

impl Report {
    /// Watches a pattern for at most `limit` generations.
    pub fn of(pattern: &Pattern, limit: u64, cancel: &Cancel) -> Result<Report> {
        let BoardRule::Known(rule) = &pattern.rule else { bail!("its rule is custom") };
        let layers = rule.phased(pattern.cells.layers(Capacity::Table)?.into_owned(), pattern.generation);
        Self::of_cells(&layers, &World::new(rule.clone(), pattern.topology, &Default::default())?, limit, cancel)
    }

    pub fn of_cells(cells: &Layers, world: &World, limit: u64, cancel: &Cancel) -> Result<Report> {
        let report = Report { population: cells.population(), ..Report::default() };
        Ok(match identify(cells, world, limit, cancel)? {
            Identity::Periodic(species) => Report {
                kind: species.motion.kind().to_string(),
                motion: Some(species.motion),
                apgcode: world.topology.is_plane().then_some(species.apgcode),
                name: species.name,
                ..report
            },
            Identity::Settles { lifespan, census } => {
                // LifeWiki keeps the word for patterns that last at least 100 generations.
                let kind = match lifespan {
                    _ if report.population == 0 => "empty",
                    100.. => "methuselah",
                    _ if census.is_empty() => "dies",
                    _ => "settles",
                };
                Report { kind: kind.to_string(), lifespan: Some(lifespan), census: Some(Tally::of(&census)), ..report }
            }
            Identity::Unknown { generation, population } => {
                Report { kind: "unknown".to_string(), unsettled: Some((generation, population)), ..report }
            }
        })
    }

    /// "8 block, 6 glider, 1 xs9_4aar", or how far a pattern got that has not settled.
    pub fn census_text(&self) -> Option<String> {
        let unsettled = |(generation, population)| format!("unsettled: {population} cells at generation {generation}");
        self.census.as_deref().map(Tally::list).or(self.unsettled.map(unsettled))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let facts = [
            self.name.map(str::to_string),
            Some(self.kind.clone()),
            self.motion.filter(|motion| motion.period > 1).map(|motion| format!("period {}", motion.period)),
            self.motion.and_then(Motion::velocity),
            self.apgcode.clone(),
            self.lifespan.map(|lifespan| format!("lifespan {lifespan}")),
            self.census_text(),
        ];
        f.write_str(&facts.into_iter().flatten().collect::<Vec<_>>().join("; "))
    }
}

impl Tally {
    /// Of the objects that have settled, the commonest first.
    pub fn of(objects: &[Object]) -> Vec<Tally> {
        let mut tallies = BTreeMap::<&str, Tally>::new();
        for species in objects.iter().filter_map(Object::species) {
            let first = || Tally { apgcode: species.apgcode.clone(), name: species.name, count: 0 };
            tallies.entry(species.name.unwrap_or(&species.apgcode)).or_insert_with(first).count += 1;
        }
        let mut tallies: Vec<_> = tallies.into_values().collect();
        tallies.sort_by_key(|tally| std::cmp::Reverse(tally.count));
        tallies
    }

    pub fn list(tallies: &[Tally]) -> String {
        let parts: Vec<_> =
            tallies.iter().map(|tally| format!("{} {}", tally.count, tally.name.unwrap_or(&tally.apgcode))).collect();
        if parts.is_empty() { "nothing".to_string() } else { parts.join(", ") }
    }
}
