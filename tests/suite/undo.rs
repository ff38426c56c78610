//! Going back gives the board that there was, with its timeline, or says that it cannot.

use std::collections::BTreeMap;
use std::time::Duration;

use ducklife::geometry::{Cell, CellSet};
use ducklife::simulation::{Edit, Simulation, Travel};
use proptest::prelude::*;

use crate::naive::{Case, cases, life, seeded, simple_boards};
use crate::screen::*;
use crate::support::*;

#[derive(Clone, Debug)]
enum Action {
    /// So many frames, of at most so many generations each.
    Play(u64, u64),
    Toggle(i64, i64),
    Delete(i64),
    Rule(&'static str),
    Reset,
    Undo,
    Redo,
    Back(u64),
}

fn actions() -> impl Strategy<Value = Action> {
    prop_oneof![
        4 => (1..5u64, 1..4u64).prop_map(|(frames, generations)| Action::Play(frames, generations)),
        2 => (0..3i64, 0..3i64).prop_map(|(x, y)| Action::Toggle(x, y)),
        1 => (0..3i64).prop_map(Action::Delete),
        1 => prop::sample::select(&["B3/S23", "B36/S125", "B2/S"][..]).prop_map(Action::Rule),
        1 => Just(Action::Reset),
        3 => Just(Action::Undo),
        3 => Just(Action::Redo),
        3 => (1..6u64).prop_map(Action::Back),
    ]
}

/// One board of a plain list of them all.
struct Entry {
    case: Case,
    /// The cells of each generation up to this one.
    timeline: BTreeMap<u64, CellSet>,
    starts_action: bool,
    is_reset: bool,
}

impl Entry {
    fn generation(&self) -> u64 {
        *self.timeline.keys().last().unwrap()
    }
}

struct Model {
    boards: Vec<Entry>,
    undone: Vec<Vec<Entry>>,
}

impl Model {
    fn now(&self) -> &Entry {
        self.boards.last().unwrap()
    }

    fn push(&mut self, case: Case, generation: u64, starts_action: bool, is_reset: bool) {
        let now = self.now();
        if (&case.cells, &case.rule, generation) != (&now.case.cells, &now.case.rule, now.generation()) {
            let mut timeline = now.timeline.clone();
            timeline.split_off(&generation);
            timeline.insert(generation, case.cells.clone());
            self.undone.clear();
            self.boards.push(Entry { case, timeline, starts_action, is_reset });
        }
    }

    fn go_back_to(&mut self, index: usize) {
        let mut left = self.boards.split_off(index + 1);
        left[0].starts_action = true;
        self.undone.push(left);
    }

    /// Does the action to both. Says whether the simulation went to a board that it remembered.
    fn follow(&mut self, action: &Action, simulation: &mut Simulation) -> bool {
        let (case, generation) = (self.now().case.clone(), self.now().generation());
        let mut travel = |travel| simulation.travel(travel, &mut |_| {}).is_ok();
        let latest = |is_wanted: &dyn Fn(&Entry) -> bool| self.boards.iter().rposition(is_wanted).unwrap();
        match *action {
            Action::Undo if travel(Travel::Undo) => self.go_back_to(latest(&|entry| entry.starts_action) - 1),
            Action::Redo if travel(Travel::Redo) => self.boards.extend(self.undone.pop().unwrap()),
            Action::Back(by) if by <= generation && travel(Travel::To(generation - by)) => {
                let index = latest(&|entry| entry.generation() == generation - by);
                assert!(!self.boards[index + 1..].iter().any(|entry| entry.is_reset));
                self.go_back_to(index)
            }
            Action::Reset if travel(Travel::Reset) => {
                self.push(self.boards[latest(&|entry| entry.generation() == 0)].case.clone(), 0, true, true)
            }
            _ => {
                self.change(action, case, simulation);
                return false;
            }
        }
        true
    }

    fn change(&mut self, action: &Action, mut case: Case, simulation: &mut Simulation) {
        let generation = self.now().generation();
        match *action {
            Action::Play(frames, most) => {
                for frame in 0..frames {
                    simulation.advance_within(most, Duration::from_secs(60), frame > 0).unwrap();
                }
                for later in generation + 1..=simulation.board().generation {
                    case.cells = case.after(1);
                    self.push(case.clone(), later, later == generation + 1, false);
                }
                return;
            }
            Action::Toggle(x, y) => {
                let cells: CellSet = case.topology.wrap(Cell::new(x, y)).into_iter().collect();
                let alive = cells.without(&case.cells) == cells;
                case.cells = if alive { case.cells.union(&cells) } else { case.cells.without(&cells) };
                simulation.edit(&Edit::Paint { cells, alive, state: None, continues: false }).unwrap();
            }
            Action::Delete(remainder) => {
                case.cells = case.cells.iter().filter(|cell| cell.x % 3 != remainder).collect();
                simulation.ask(&format!("DELETE FROM cells WHERE x % 3 = {remainder}"));
            }
            Action::Rule(rule) => {
                case.rule = rule.parse().unwrap();
                simulation.set_rule(rule.parse().unwrap()).unwrap();
            }
            _ => {}
        }
        self.push(case, generation, true, false);
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_way_back_leads_to_a_board_that_there_was(
        case in cases(life(), simple_boards()),
        actions in prop::collection::vec(actions(), 30),
        budget in prop::sample::select(&[0, 12_000, 40_000, 1 << 26][..]),
        records: bool,
    ) {
        let mut simulation = try_simulate(case.pattern(), None, records).unwrap();
        simulation.remember(budget).unwrap();
        let first = Entry { timeline: [(0, case.cells.clone())].into(), case, starts_action: true, is_reset: false };
        let (mut model, mut travels) = (Model { boards: vec![first], undone: Vec::new() }, 0);
        for action in [Action::Play(4, 2), Action::Back(3)].iter().chain(&actions) {
            travels += usize::from(model.follow(action, &mut simulation));
            let Entry { case, timeline, .. } = model.now();
            prop_assert_eq!((&simulation.cells(), simulation.board().rule.clone()), (&case.cells, case.rule.clone()), "{:?}", action);
            prop_assert_eq!(&simulation.snapshot().unwrap().cells.layers(ducklife::pattern::Capacity::Table).unwrap().merged().into_owned(), &case.cells);
            prop_assert_eq!(simulation.ask("FROM stats ORDER BY generation"), stats_of(timeline.values().cloned()));
            if records {
                let rows = timeline.iter().flat_map(|(at, cells)| cells.iter().map(move |cell| format!("{at},{},{}", cell.x, cell.y)));
                prop_assert_eq!(simulation.ask("FROM history ORDER BY generation, y, x"), rows.collect::<Vec<_>>().join(";"));
            }
        }
        prop_assert!(travels > 0);
    }
}

#[test]
fn a_long_run_stays_within_the_budget_and_can_still_be_undone() {
    let mut simulation = simulate(load("glider"));
    simulation.remember(6000).unwrap();
    let boards = (0..30).map(|frame| {
        simulation.advance_within(1, Duration::ZERO, frame > 0).unwrap();
        std::sync::Arc::downgrade(&simulation.snapshot().unwrap())
    });
    let boards: Vec<_> = boards.collect();
    assert!(boards.iter().filter(|board| board.strong_count() > 0).count() <= 5);
    for (travel, generation) in [(Travel::To(29), 29), (Travel::Undo, 0)] {
        simulation.travel(travel, &mut |_| {}).unwrap();
        assert_eq!(simulation.board().generation, generation);
    }
}

#[test]
fn undoing_a_reset_or_an_undo_brings_back_the_recording_that_there_was() {
    let sandbox = Sandbox::new();
    let populations = "SELECT 'was ' || string_agg(population, ' ' ORDER BY generation) FROM stats";
    let mut viewer = view(&sandbox, "r-pentomino --record");
    viewer
        .send("xnnn")
        .sees("gen 3 ")
        .send("r")
        .sees("gen 0 ")
        .send("u")
        .sees("gen 3 ")
        .asks(populations, "was 4 3 2 0");

    sandbox.write("dice.sql", "SELECT x + (random() * 1000)::INT AS x, y FROM cells");
    let mut viewer = view(&sandbox, "block --step dice.sql --record");
    viewer.send("g5\r").sees("gen 5 ").asks("CREATE TABLE seen AS FROM history", "changed").send("u").sees("gen 0 ");
    viewer
        .send("U")
        .sees("gen 5 ")
        .asks("SELECT count(*) || ' differ' FROM (FROM history EXCEPT FROM seen)", " 0 differ");
}

#[test]
fn a_gap_is_not_replayed_once_a_table_that_the_step_reads_has_changed() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "glider --step walls");
    viewer.send("g100\r").sees("gen 100  live 4 ").send("b").sees("gen 99  live 4 ");
    viewer.asks("DELETE FROM walls", "changed").send("b").sees("98 was not kept");
}

#[test]
fn undoing_the_choice_of_a_rule_brings_the_custom_step_back() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "glider --step radius-2");
    viewer.send("mLife\r").loses("custom").send("nnnn").sees("gen 4  live 5 ").send("uuuuu").sees("custom");
    viewer.asks("SELECT count(*) || ' in ' || any_value(name) FROM deltas, custom_step", "24 in radius-2");
}
