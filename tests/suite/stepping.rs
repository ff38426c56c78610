//! The shipped steps compute Life.

use ducklife::geometry::{Rect, Topology};
use ducklife::pattern::Pattern;
use ducklife::step::Step;
use proptest::prelude::*;

use crate::naive::{Case, boards, cases, life, rules, seeded, simple_boards, totalistic_rules};
use crate::support::*;

fn glider() -> ducklife::geometry::CellSet {
    picture(
        ".O.
         ..O
         OOO",
    )
}

#[test]
fn a_glider_on_an_8x8_torus_is_home_after_32_generations() {
    let mut torus = simulate(Pattern { topology: Topology::from_suffix("T8,8").unwrap(), ..Pattern::of(glider()) });
    assert_eq!(torus.run(16), glider().moved(4, 4));
    assert_eq!(torus.run(16), glider());
}

#[test]
fn a_glider_on_the_plane_is_whole_after_10000_generations() {
    assert_eq!(simulate(Pattern::of(glider())).run(10_000), glider().moved(2500, 2500));
}

#[test]
fn a_dead_board_goes_on_counting_generations() {
    let mut diehard = simulate(load("diehard"));
    assert!(diehard.run(100_000).is_empty());
    assert_eq!(
        diehard.ask("SELECT count(*), count(DISTINCT generation), max(generation), count(min_x) FROM stats"),
        "100001,100001,100000,130"
    );
}

#[test]
fn an_overflow_names_its_generation_and_leaves_the_last_good_board() {
    let start = glider().moved(i64::from(i32::MAX) - 102, 0);
    let mut simulation = simulate(Pattern::of(start.clone()));
    let error = simulation.advance(1000, &mut |_| {}).unwrap_err();
    let last_good = simulation.board().generation;
    assert!((396..=400).contains(&last_good), "{last_good}");
    assert_mentions(&error, &format!("generation {}: coordinates would overflow INTEGER", last_good + 1));
    assert_eq!(simulation.cells(), cells_of(&jumped(Pattern::of(start), last_good, &Default::default())));
}

fn check_against_naive(case: &Case, step: Option<Step>, singly: u64, batched: u64) {
    let mut simulation = try_simulate(case.pattern(), step, batched % 2 == 1).unwrap();
    let expected: Vec<_> = case.generations().take((singly + batched + 1) as usize).collect();
    assert_eq!(simulation.run_singly(singly), expected[singly as usize]);
    assert_eq!(simulation.run(batched), expected[(singly + batched) as usize]);
    assert_eq!(simulation.ask("FROM stats ORDER BY generation"), stats_of(expected.iter().cloned()));
    if simulation.board().is_recording {
        let rows = expected
            .iter()
            .enumerate()
            .flat_map(|(at, cells)| cells.iter().map(move |cell| format!("{at},{},{}", cell.x, cell.y)));
        assert_eq!(simulation.ask("FROM history ORDER BY generation, y, x"), rows.collect::<Vec<_>>().join(";"));
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_stock_step_is_life(case in cases(life(), boards()), singly in 0..4u64, batched in 2..30u64) {
        check_against_naive(&case, None, singly, batched);
    }

    #[test]
    fn every_rule_runs_on_every_board(case in cases(rules(), boards()), singly in 0..3u64, batched in 2..12u64) {
        check_against_naive(&case, None, singly, batched);
    }

    #[test]
    fn the_bitwise_step_runs_totalistic_rules(case in cases(totalistic_rules(), simple_boards()), singly in 0..3u64, batched in 2..20u64) {
        check_against_naive(&case, Some(Step::built_in("bitwise").unwrap()), singly, batched);
    }
}

#[test]
fn the_smallest_tori_and_boards_are_right() {
    for suffix in ["T1,1", "T2,2", "T1,2", "T3,3", "T5,7", "P1,1", "P2,2"] {
        let topology = Topology::from_suffix(suffix).unwrap();
        for cells in ["O", "OO", "O.\n.O", "OO\nO."] {
            let case =
                Case { cells: picture(cells).cropped(topology.extent()), rule: ducklife::rule::Rule::life(), topology };
            check_against_naive(&case, None, 1, 4);
        }
    }
}

/// A full row has more bits than a DOUBLE, and a wide board has tiles that touch no seam.
#[test]
fn the_bitwise_step_is_right_on_solid_and_wide_boards() {
    for (rule, suffix) in [("B/S012345678", "T0,0"), ("B3/S23", "T0,0"), ("B3/S23", "T180,12"), ("B2/S8", "T181,13")] {
        let (rule, topology) = (rule.parse().unwrap(), Topology::from_suffix(suffix).unwrap());
        let case = Case { cells: Rect::new(0, 0, 178, 9).cells().collect(), rule, topology };
        check_against_naive(&case, Some(Step::built_in("bitwise").unwrap()), 0, 12);
    }
}

#[test]
fn the_bitwise_step_refuses_by_name_what_it_cannot_do() {
    let sandbox = Sandbox::new();
    sandbox.fails(
        "ducklife run glider -g 1 --step bitwise --rule B2-a/S12",
        1,
        "only totalistic B/S rules without B0, not B2-a/S12",
    );
    sandbox.fails("ducklife run glider -g 1 --step bitwise --rule B3/S23:K9*,9", 1, "not a 9x9 Klein bottle");
    sandbox.fails(
        "ducklife sql -p glider --step bitwise 'DELETE FROM deltas WHERE dx = 0;\n.step'",
        1,
        "`deltas` was edited",
    );
}
