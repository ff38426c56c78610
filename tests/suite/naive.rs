//! The slow and obvious Life that everything else is compared with, and random cases to compare on.

use std::collections::BTreeSet;

use base64::Engine;
use ducklife::geometry::{Cell, CellSet, Rect, Topology};
use ducklife::pattern::{BoardRule, Pattern};
use ducklife::rule::Rule;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

#[derive(Clone, Debug)]
pub struct Case {
    pub cells: CellSet,
    pub rule: Rule,
    pub topology: Topology,
}

impl Case {
    pub fn pattern(&self) -> Pattern {
        Pattern {
            rule: BoardRule::Known(self.rule.clone()),
            topology: self.topology,
            ..Pattern::of(self.cells.clone())
        }
    }

    /// The board at each generation, from the start on.
    pub fn generations(&self) -> impl Iterator<Item = CellSet> {
        std::iter::successors(Some(self.cells.clone()), |cells| Some(self.next(cells)))
    }

    pub fn after(&self, generations: u64) -> CellSet {
        self.generations().nth(generations as usize).unwrap()
    }

    fn next(&self, cells: &CellSet) -> CellSet {
        let block = |cell| Rect::of(cell).widened(1).cells().map(|place| self.topology.wrap(place));
        let table = self.rule.life_like().unwrap();
        let candidates: BTreeSet<Cell> = cells.iter().flat_map(block).flatten().collect();
        let neighbourhood = |cell| {
            block(cell).fold(0, |bits, place| 2 * bits + u16::from(place.is_some_and(|place| cells.contains(place))))
        };
        candidates.into_iter().filter(|&cell| table.lives(neighbourhood(cell))).collect()
    }
}

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(2027),
        failure_persistence: None,
        max_shrink_time: 5000,
        ..Config::default()
    }
}

pub fn life() -> impl Strategy<Value = Rule> {
    Just(Rule::life())
}

fn counts(mask: u16, most: u16) -> String {
    (0..=most).filter(|count| mask >> count & 1 == 1).map(|count| count.to_string()).collect()
}

pub fn totalistic_rules() -> impl Strategy<Value = Rule> {
    let any = (0..512u16, 0..512u16)
        .prop_map(|(birth, survival)| format!("B{}/S{}", counts(birth & !1, 8), counts(survival, 8)));
    prop_oneof![1 => life(), 3 => any.prop_map(|text| text.parse().unwrap())]
}

pub fn rules() -> impl Strategy<Value = Rule> {
    let partial = (0..128u16, 0..128u16, prop_oneof![Just((6, 'H')), Just((4, 'V'))]).prop_map(
        |(birth, survival, (most, letter))| {
            format!("B{}/S{}{letter}", counts(birth & !1, most), counts(survival, most))
        },
    );
    let hensel = "B(2-?[aceikn]{1,3})?3(-?[acejknqry]{1,4})?/S(1[ce])?2-?[aceikn]{1,2}3(4-?[aciqtwz]{1,3})?(5-?[cejkr]{1,2})?(6[an])?";
    let map = prop::collection::vec(any::<u8>(), 64).prop_map(|mut table| {
        table[0] &= 0x7f;
        format!("MAP{}", base64::engine::general_purpose::STANDARD_NO_PAD.encode(table))
    });
    prop_oneof![totalistic_rules(), prop_oneof![partial, hensel, map].prop_map(|text| text.parse().unwrap())]
}

fn sides() -> impl Strategy<Value = i64> {
    prop_oneof![1..=3i64, 4..=19i64, Just(8), 59..=66i64]
}

fn boards_like(suffixes: &'static [&'static str]) -> impl Strategy<Value = Topology> {
    (prop::sample::select(suffixes), sides(), sides()).prop_map(|(suffix, width, height)| {
        Topology::from_suffix(&suffix.replace('w', &width.to_string()).replace('h', &height.to_string())).unwrap()
    })
}

/// The plane, dead edges and the plain torus.
pub fn simple_boards() -> impl Strategy<Value = Topology> {
    boards_like(&["T0,0", "T0,0", "Pw,h", "Pw,h", "Tw,h", "Tw,h", "Tw,h", "Tw,0", "T0,h", "Pw,0", "P0,h"])
}

pub fn boards() -> impl Strategy<Value = Topology> {
    prop_oneof![
        simple_boards(),
        boards_like(&["Tw+3,h", "Tw,h-2", "Kw*,h", "Kw,h*", "Kw*+1,h", "Kw,h*+1", "Cw,h", "Sw"])
    ]
}

/// A small soup: anywhere along an unbounded side, and over the corner of a bounded one.
pub fn cases(
    rules: impl Strategy<Value = Rule>,
    boards: impl Strategy<Value = Topology>,
) -> impl Strategy<Value = Case> {
    let soup = prop::collection::vec((-6..6i64, -6..6i64), 1..90);
    (soup, -100..100i64, -100..100i64, rules, boards).prop_map(|(soup, dx, dy, rule, topology)| {
        let place = |at: i64, shift, side: Option<i64>| side.map_or(at + shift, |side| at.rem_euclid(side));
        let cells =
            soup.into_iter().map(|(x, y)| Cell::new(place(x, dx, topology.width()), place(y, dy, topology.height())));
        Case { cells: cells.collect(), rule, topology }
    })
}
