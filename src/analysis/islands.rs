//! Splitting something that repeats into the parts that would repeat just so by themselves.
//!
//! An *island* is the cells that touch, in one generation or from one to the next. Islands can act on each other in
//! only one way: an empty place that one would bring to life stays empty, because another crowds it. So each such
//! place is a *tie* among a few islands, and a partition is valid if no part has a birth at any tie.

use std::collections::{BTreeMap, BTreeSet};

use super::clusters::Sets;
use super::{Motion, sweep};
use crate::geometry::{Cell, Layers};
use crate::rule::Rule;

const MOST_PARTS: usize = 4;
/// How many assignments of an island to a part are tried, before the islands are taken to be one object.
const PATIENCE: u32 = 100_000;

/// The cells around an empty place: for each, its island, its position in the block, and its state.
type Tie = Vec<(usize, usize, u8)>;

/// `phases` are one period, which moves by `motion`. Returns each part of the first.
pub fn split(phases: &[Layers], motion: Motion, rule: &Rule) -> Vec<Layers> {
    let listed = |phase: &Layers| {
        let mut cells: Vec<_> = phase.cells().collect();
        cells.sort();
        cells.into_iter().unzip()
    };
    let phases: Vec<(Vec<Cell>, Vec<u8>)> = phases.iter().map(listed).collect();
    let mut firsts = vec![0];
    phases.iter().for_each(|(cells, _)| firsts.push(firsts[firsts.len() - 1] + cells.len()));
    let (mut islands, mut ties) = (Sets::new(firsts[phases.len()]), Vec::new());
    for (phase, (cells, states)) in phases.iter().enumerate() {
        let (next, mut born) = ((phase + 1) % phases.len(), 0);
        let lap = if next == 0 { (motion.dx, motion.dy) } else { (0, 0) };
        sweep::for_each_block(cells, |block| {
            let lives = phases[next].0.get(born).is_some_and(|cell| cell.moved(lap.0, lap.1) == block.centre);
            let members =
                block.indices().map(|index| firsts[phase] + index).chain(lives.then_some(firsts[next] + born));
            born += usize::from(lives);
            if lives || block.indices().any(|index| cells[index] == block.centre) {
                members.reduce(|one, other| (islands.merge(one, other), other).1);
            } else if block.indices().map(|index| islands.find(firsts[phase] + index)).collect::<BTreeSet<_>>().len()
                > 1
            {
                ties.push(Tie::from_iter(
                    block.indices().map(|at| (firsts[phase] + at, block.position(cells[at]), states[at])),
                ));
            }
        });
    }
    let (islands, count) = islands.numbered();
    let ties = ties
        .into_iter()
        .map(|tie| tie.into_iter().map(|(cell, at, state)| (islands[cell] as usize, at, state)).collect());
    let (ties, mut parts) = (ties.collect::<BTreeSet<Tie>>(), vec![0; count]);
    for (number, part) in partition((0..count).collect(), &Vec::from_iter(ties), rule).into_iter().enumerate() {
        part.into_iter().for_each(|island| parts[island] = number);
    }
    let mut cells = BTreeMap::<usize, Vec<_>>::new();
    for ((&cell, &state), &island) in phases[0].0.iter().zip(&phases[0].1).zip(&islands) {
        cells.entry(parts[island as usize]).or_default().push((cell, state));
    }
    cells.into_values().map(Layers::from_iter).collect()
}

/// Whether the place comes alive if only some of the islands around it are there.
fn has_birth(tie: &Tie, rule: &Rule, is_there: impl Fn(usize) -> bool) -> bool {
    let mut block = [0; 9];
    tie.iter().filter(|cell| is_there(cell.0)).for_each(|&(_, position, state)| block[position] = state);
    rule.next(block) != 0
}

/// Splits islands, which together have no birth at any tie, as far as that stays so.
fn partition(islands: Vec<usize>, ties: &[Tie], rule: &Rule) -> Vec<Vec<usize>> {
    // From here on an island is known by its index in `islands`, and one that needs another is merged with it.
    let index = |island: &usize| islands.binary_search(island).ok();
    let own =
        |tie: &Tie| Tie::from_iter(tie.iter().filter_map(|(island, at, state)| Some((index(island)?, *at, *state))));
    let (mut ties_left, mut merged): (Vec<_>, _) = (ties.iter().map(own).collect(), Sets::new(islands.len()));
    let mut has_merged = true;
    while std::mem::take(&mut has_merged) {
        ties_left.retain_mut(|tie| {
            tie.iter_mut().for_each(|cell| cell.0 = merged.find(cell.0));
            let members = Vec::from_iter(tie.iter().map(|cell| cell.0).collect::<BTreeSet<_>>());
            let has = |subset: u32, island| members.binary_search(&island).is_ok_and(|at| subset >> at & 1 == 1);
            let matters = (1..1 << members.len()).any(|subset| has_birth(tie, rule, |island| has(subset, island)));
            if let (true, &[one, other]) = (matters, &members[..]) {
                merged.merge(one, other);
                has_merged = true;
            }
            matters && members.len() > 2
        });
    }
    // Only islands that share ties need be searched together.
    let mut linked = Sets::new(islands.len());
    ties_left.iter().for_each(|tie| tie.iter().for_each(|cell| linked.merge(tie[0].0, cell.0)));
    let mut groups = BTreeMap::<usize, BTreeMap<usize, Vec<usize>>>::new();
    for (index, &island) in islands.iter().enumerate() {
        let unit = merged.find(index);
        groups.entry(linked.find(unit)).or_default().entry(unit).or_default().push(island);
    }
    let split = |units: BTreeMap<usize, Vec<usize>>| {
        let own_ties: Vec<_> = ties_left.iter().filter(|tie| units.contains_key(&tie[0].0)).collect();
        let stand_alone = |tie: &&Tie| tie.iter().all(|cell| !has_birth(tie, rule, |unit| unit == cell.0));
        if own_ties.iter().all(stand_alone) {
            return units.into_values().collect();
        }
        let search = |parts| {
            let mut search =
                Search { units: units.keys().copied().collect(), ties: &own_ties, rule, parts, patience: PATIENCE };
            let mut chosen = Vec::new();
            search.assign(&mut chosen).then_some(chosen)
        };
        let members = |is_wanted: &dyn Fn(usize) -> bool| {
            let wanted = units.values().enumerate().filter(|unit| is_wanted(unit.0));
            Vec::from_iter(wanted.flat_map(|unit| unit.1).copied().collect::<BTreeSet<_>>())
        };
        match (2..=MOST_PARTS).find_map(search) {
            Some(chosen) => {
                (0..MOST_PARTS).flat_map(|part| partition(members(&|unit| chosen[unit] == part), ties, rule)).collect()
            }
            None => vec![members(&|_| true)],
        }
    };
    groups.into_values().flat_map(split).collect()
}

/// Looks for a valid partition into just so many parts.
struct Search<'a> {
    units: Vec<usize>,
    ties: &'a [&'a Tie],
    rule: &'a Rule,
    parts: usize,
    patience: u32,
}

impl Search<'_> {
    /// Gives a part to each unit after those that have been chosen for.
    fn assign(&mut self, chosen: &mut Vec<usize>) -> bool {
        let used = chosen.iter().max().map_or(0, |highest| highest + 1);
        let Some(&unit) = self.units.get(chosen.len()) else { return used == self.parts };
        for part in 0..self.parts.min(used + 1) {
            chosen.push(part);
            let part_of = |unit| self.units.binary_search(&unit).ok().and_then(|index| chosen.get(index));
            let mut complete = self.ties.iter().filter(|tie| tie.iter().map(|cell| cell.0).max() == Some(unit));
            let is_valid = complete
                .all(|tie| (0..self.parts).all(|part| !has_birth(tie, self.rule, |unit| part_of(unit) == Some(&part))));
            self.patience = self.patience.saturating_sub(1);
            if is_valid && self.patience > 0 && self.assign(chosen) {
                return true;
            }
            chosen.pop();
        }
        false
    }
}
