//! What a census has counted.

use std::collections::BTreeMap;

/// Stands for a soup that went past its budget.
pub const UNFINISHED: &str = "UNFINISHED";
/// How many soups are kept as samples of an object, and as the longest-lived.
pub const SAMPLES: usize = 10;
pub const LONGEST_LIVED: usize = 3;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Finds {
    pub count: u64,
    /// The numbers of the first soups that have it. Unfinished soups are all kept.
    pub soups: Vec<u64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Haul {
    /// By apgcode.
    pub objects: BTreeMap<String, Finds>,
    /// Lifespans and soups, the longest first.
    pub longest_lived: Vec<(u64, u64)>,
}

impl Haul {
    pub fn add(&mut self, apgcode: &str, finds: Finds) {
        let all = self.objects.entry(apgcode.to_string()).or_default();
        all.count += finds.count;
        all.soups.extend(finds.soups);
        all.soups.sort_unstable();
        all.soups.truncate(if apgcode == UNFINISHED { usize::MAX } else { SAMPLES });
    }

    pub fn add_lifespan(&mut self, lifespan: u64, soup: u64) {
        self.longest_lived.push((lifespan, soup));
        self.longest_lived.sort_by_key(|&(lifespan, soup)| (std::cmp::Reverse(lifespan), soup));
        self.longest_lived.truncate(LONGEST_LIVED);
    }

    /// Takes in a haul of other soups.
    pub fn merge(&mut self, other: Haul) {
        other.objects.into_iter().for_each(|(apgcode, finds)| self.add(&apgcode, finds));
        other.longest_lived.into_iter().for_each(|(lifespan, soup)| self.add_lifespan(lifespan, soup));
    }

    /// The commonest first.
    pub fn ranked(&self) -> Vec<(&String, &Finds)> {
        let mut ranked: Vec<_> = self.objects.iter().collect();
        ranked.sort_by_key(|(_, finds)| std::cmp::Reverse(finds.count));
        ranked
    }
}
