//! DuckDB writes more than a row group, 122,880 rows, by other means than fewer. No way to fill the board may lose them.

use std::time::Duration;

use ducklife::pattern::{BoardRule, Overrides, Pattern};
use ducklife::simulation::{Edit, Simulation, Source};
use ducklife::step::Step;

use crate::support::*;

fn large_soup(sandbox: &Sandbox) -> Pattern {
    sandbox.ok("for format in rle parquet; do ducklife run --soup 620x620 --seed 3 -o soup.$format; done");
    load(sandbox.path("soup.rle"))
}

#[track_caller]
fn assert_holds(simulation: &mut Simulation, pattern: &Pattern) {
    let cells = cells_of(pattern);
    assert!(cells.population() > 122_880 && simulation.cells() == cells);
    let now = "WHERE generation = (SELECT generation FROM board)";
    assert_eq!(simulation.ask(&format!("SELECT population FROM stats {now}")), cells.population().to_string());
    if simulation.board().is_recording {
        assert_eq!(
            simulation.ask(&format!("SELECT count(DISTINCT (x, y)) FROM history {now}")),
            cells.population().to_string()
        );
    }
}

#[test]
fn a_board_too_large_to_batch_steps_to_the_same_cells() {
    let sandbox = Sandbox::new();
    let after = |command| sandbox.ok(&format!("ducklife {command} --soup 640x640 --seed 3 -g 4 -o -"));
    assert!(after("run") == after("jump") && after("run --step bitwise") == after("jump"));
}

#[test]
fn a_large_batch_steps_to_the_same_cells_on_either_side_of_smallint() {
    let sandbox = Sandbox::new();
    sandbox.ok("ducklife run --soup 310x310 --seed 3 -o soup.rle");
    let soup = cells_of(&load(sandbox.path("soup.rle")));
    // In six generations the soup reaches 32,767 and no further, or passes it.
    for (rule, right) in [("B3/S23", 309), ("B2/S", 32_761), ("B2/S", 32_762), ("/2/3", 309)] {
        let pattern = || Pattern {
            rule: BoardRule::Known(rule.parse().unwrap()),
            ..Pattern::of(soup.clone().moved(right - 309, 0))
        };
        let [mut together, mut singly] = [(); 2].map(|()| try_simulate(pattern(), None, true).unwrap());
        assert_eq!(together.advance_within(6, Duration::from_secs(600), false).unwrap(), 6);
        singly.run_singly(6);
        for table in ["cells", "stats", "history", "(DESCRIBE cells)"] {
            let digest = format!("SELECT count(*), sum(hash(each)) FROM {table} AS each");
            assert_eq!(together.ask(&digest), singly.ask(&digest), "{rule}, {right}: {table}");
        }
        assert!(rule != "B2/S" || together.board().stats.bounds.unwrap().max.x == right + 6);
    }
}

#[test]
fn a_jump_replaces_a_large_board_whole() {
    let sandbox = Sandbox::new();
    let mut simulation = simulate(large_soup(&sandbox));
    simulation.jump(1, &Default::default(), &mut |_| {}).unwrap();
    let later = jumped(load(sandbox.path("soup.rle")), 1, &Default::default());
    assert_holds(&mut simulation, &later);
    sandbox.ok("ducklife run soup.rle --db life.duckdb && ducklife jump --db life.duckdb -g 1");
    assert_mentions(sandbox.ok("ducklife run --db life.duckdb"), &format!("{} live", later.cells.population()));
}

#[test]
fn loading_and_undoing_bring_a_large_board_whole() {
    let sandbox = Sandbox::new();
    let soup = large_soup(&sandbox);
    for (step, record, file) in [("life", false, "rle"), ("life", true, "parquet"), ("age", true, "rle")] {
        let mut simulation = try_simulate(load("glider"), Some(Step::built_in(step).unwrap()), record).unwrap();
        let source = Source::Named(sandbox.path(&format!("soup.{file}")));
        let loaded = simulation.load(source, Overrides::default()).unwrap();
        simulation.edit(&Edit::Load(Box::new(loaded))).unwrap();
        assert_holds(&mut simulation, &soup);
        let snapshot = simulation.snapshot().unwrap();
        simulation.ask("DELETE FROM cells WHERE x > 9");
        simulation.restore(&snapshot).unwrap();
        assert_holds(&mut simulation, &soup);
    }
}

#[test]
fn a_step_can_fill_a_board_that_it_has_just_emptied() {
    let step = "ALTER TABLE cells ALTER x SET DEFAULT 0;
        SELECT range AS x, 0 AS y FROM range(130000), board WHERE generation = 1";
    let mut simulation = try_simulate(load("glider"), Some(Step::new("flash", step)), true).unwrap();
    assert_eq!(simulation.run(2).population(), 130_000);
    assert_eq!(simulation.ask("SELECT count(DISTINCT (generation, x, y)) FROM history"), "130005");
}

#[test]
fn no_insert_is_hidden_by_an_empty_one_before_it() {
    let sandbox = Sandbox::new();
    let places = |options: &str, statements: &str, table: &str| {
        let script = format!("{statements}; SELECT count(DISTINCT (x, y)) FROM {table}");
        sandbox.ok(&format!("ducklife sql --soup 620x620 --seed 3 --format csv {options} '{script}' | tail -1"))
    };
    for empty in ["LIMIT 0", "WHERE x % 2 = 3 ORDER BY y"] {
        let set_up = format!("CREATE OR REPLACE TABLE start AS FROM cells {empty}; INSERT INTO start FROM cells");
        sandbox.write("copy.sql", set_up + "; SELECT x, y FROM start");
        assert_eq!(places("--step copy.sql -g 1", "", "cells"), "134501\n");
        let emptied = format!("CREATE OR REPLACE TABLE history AS FROM history {empty}");
        assert_eq!(places("--record", &emptied, "history"), "134501\n");
        let twice = format!("WITH nil AS (INSERT INTO t FROM cells {empty}) INSERT INTO t FROM cells");
        assert_eq!(places("", &format!("CREATE TABLE t (x INT, y INT); {twice}"), "t"), "134501\n");
    }
}

#[test]
fn a_run_in_memory_and_a_step_that_explodes_stop_at_their_limits() {
    let sandbox = Sandbox::new();
    sandbox.fails("ducklife run diehard -g 1e8", 1, "10 million generations");
    sandbox.write("vast.sql", "SELECT x, y FROM cells, range(1e10::BIGINT)");
    sandbox.fails("ducklife run glider --step vast.sql -g 1", 1, "100 million live cells");
}
