//! The `life_*` functions, against the naive Life.

use std::cell::RefCell;
use std::io::Write;
use std::process::Stdio;

use ducklife::geometry::{Cell, CellSet, Rect, Topology};
use ducklife::pattern::Pattern;
use ducklife::simulation::Simulation;
use proptest::prelude::*;

use crate::naive::*;
use crate::screen::*;
use crate::support::*;

thread_local! {
    static EMPTY: RefCell<Simulation> = RefCell::new(simulate(Pattern::of(CellSet::EMPTY)));
}

fn try_select(expression: &str) -> anyhow::Result<String> {
    EMPTY.with_borrow_mut(|simulation| simulation.try_ask(&format!("SELECT {expression}")))
}

#[track_caller]
fn select(expression: &str) -> String {
    try_select(expression).unwrap_or_else(|error| panic!("{expression}: {error:#}"))
}

/// The case as an expression.
fn specimen(case: &Case) -> String {
    let cells: Vec<_> = case.cells.iter().map(|cell| format!("{{x: {}, y: {}}}", cell.x, cell.y)).collect();
    format!("life_from_cells([{}], '{}{}')", cells.join(", "), case.rule, case.topology.suffix())
}

/// The places in a list of `{x, y}`.
fn places(list: &str) -> CellSet {
    let rows = select(&format!("place.x, place.y FROM unnest({list}) AS all_places(place)"));
    let place = |(x, y): (&str, &str)| Cell::new(x.parse().unwrap(), y.parse().unwrap());
    rows.split(';').filter_map(|row| row.split_once(',')).map(place).collect()
}

fn cells_in(pattern: &str) -> CellSet {
    places(&format!("life_cells({pattern})"))
}

fn on_the_plane() -> impl Strategy<Value = Case> {
    cases(life(), Just(Topology::PLANE))
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn evolving_and_measuring_equal_the_naive_life(case in cases(rules(), boards()), generations in 0..20u64) {
        let (pattern, expected) = (specimen(&case), case.after(generations));
        let later = format!("life_evolve({pattern}, {generations})");
        prop_assert_eq!(&cells_in(&later), &expected);
        prop_assert_eq!(select(&format!("life_population({later})")), expected.population().to_string());
        let bounds = |Rect { min, max }| format!("{{'min_x': {}, 'min_y': {}, 'max_x': {}, 'max_y': {}}}", min.x, min.y, max.x, max.y);
        prop_assert_eq!(select(&format!("life_bounds({later})")), expected.bounds().map_or("NULL".to_string(), bounds));
        let populations = Vec::from_iter(case.generations().take(generations as usize + 1).map(|cells| cells.population()));
        prop_assert_eq!(select(&format!("life_populations({pattern}, {generations})")), format!("{populations:?}"));
    }

    #[test]
    fn evolving_equals_running_the_step(case in cases(rules(), boards()), generations in 0..12u64) {
        let mut simulation = simulate(case.pattern());
        let foretold = simulation.ask(&format!("SELECT life_evolve(life_board(), {generations})"));
        simulation.run(generations);
        prop_assert_eq!(simulation.ask("SELECT life_board()"), foretold);
    }

    #[test]
    fn moving_and_turning_take_each_cell_along(case in on_the_plane(), dx in -200..200i64, dy in -200..200i64) {
        prop_assert_eq!(cells_in(&format!("life_shift({}, {dx}, {dy})", specimen(&case))), case.cells.clone().moved(dx, dy));
        for (how, [xx, xy, yx, yy]) in [
            ("rot90", [0, 1, -1, 0]), ("rot180", [-1, 0, 0, -1]), ("rot270", [0, -1, 1, 0]), ("flip_x", [-1, 0, 0, 1]),
            ("flip_y", [1, 0, 0, -1]), ("swap_xy", [0, 1, 1, 0]), ("swap_xy_flip", [0, -1, -1, 0]),
        ] {
            let turned = case.cells.iter().map(|Cell { x, y }| Cell::new(xx * x + xy * y, yx * x + yy * y));
            prop_assert_eq!(cells_in(&format!("life_turn({}, '{how}')", specimen(&case))), turned.collect());
        }
    }

    #[test]
    fn combining_is_that_of_sets(one in on_the_plane(), dx in -4..4i64) {
        let other = Case { cells: one.after(2).moved(dx, 0), ..one.clone() };
        for (function, keeps) in [("union", [true, true, true]), ("intersect", [false, false, true]), ("except", [true, false, false])] {
            let is_kept = |&cell: &Cell| keeps[usize::from(one.cells.contains(cell)) + 2 * usize::from(other.cells.contains(cell)) - 1];
            let expected: CellSet = one.cells.iter().chain(other.cells.iter()).filter(is_kept).collect();
            prop_assert_eq!(cells_in(&format!("life_{function}({}, {})", specimen(&one), specimen(&other))), expected);
        }
    }

    #[test]
    fn ash_is_found_separated_and_identified(soup in on_the_plane()) {
        let ash = Case { cells: soup.after(60), ..soup };
        prop_assume!(!ash.cells.is_empty());
        let (pattern, block) = (specimen(&ash), Rect::new(0, 0, 1, 1));
        let is_block = |at: &Cell| block.widened(1).cells().all(|cell| ash.cells.contains(cell.moved(at.x, at.y)) == block.contains(cell));
        prop_assert_eq!(places(&format!("life_find({pattern}, 'block')")), ash.cells.iter().filter(is_block).collect());
        let parts = format!("flatten([life_cells(part.pattern) FOR part IN life_objects({pattern})])");
        prop_assert_eq!(places(&parts), ash.cells.clone());
        let periodic = format!(
            "part.period, part.dx, part.dy, part.id FROM unnest(life_objects({pattern})) AS parts(part)
             WHERE life_identify(part.pattern).apgcode = part.apgcode LIMIT 1"
        );
        if let [period, dx, dy, id] = Vec::from_iter(select(&periodic).split(',').filter_map(|text| text.parse::<i64>().ok()))[..] {
            let part = Case { cells: cells_in(&format!("life_objects({pattern})[{id}].pattern")), ..ash };
            prop_assert_eq!(part.after(period as u64), part.cells.moved(dx, dy));
        }
    }
}

#[test]
fn a_pattern_is_rle_with_its_place_and_rule_however_it_was_given() {
    let expected = "#CXRLE Pos=0,0\nx = 3, y = 3, rule = B3/S23\nbo$2bo$3o!";
    for given in ["'glider'", "'bo$2bo$3o!'", "E'#N name\\r\\nx=3,y=3\\r\\nbob$2bo$3o!'", "E'.O\\n..O\\nOOO'"] {
        assert_eq!(select(&format!("life_pattern({given})")), expected, "{given}");
    }
    assert_eq!(select("life_identify('xq4_153').name, life_population('C1/ducklife_a_0') > 99"), "glider,true");
    assert_mentions(select("life_pattern('glider', 'highlife')"), "rule = B36/S23\n");
    assert_eq!(select("life_evolve('glider', 2^20) = life_shift('glider', 2^18, 2^18)"), "true");
    let soup =
        "ducklife sql --format csv --soup 30x20 --seed 7 'SELECT life_board() = life_soup(30, 20, 0.35, 7) AS same'";
    assert_eq!(Sandbox::new().ok(soup), "same\ntrue\n");
}

#[test]
fn null_gives_null() {
    for call in [
        "life_pattern(NULL)",
        "life_pattern('glider', NULL)",
        "life_soup(3, NULL, 0.5, 1)",
        "life_soup(3, 3, 0.5, NULL)",
        "life_cells(NULL)",
        "life_from_cells(NULL)",
        "life_evolve('glider', NULL)",
        "life_shift(NULL, 1, 1)",
        "life_union('glider', NULL)",
        "life_bounds(NULL)",
        "life_identify(NULL)",
        "life_objects(NULL)",
        "life_census('a', NULL, 1)",
    ] {
        assert_eq!(select(&format!("{call} IS NULL")), "true", "{call}");
    }
    assert_eq!(select("life_population(name) FROM (VALUES ('block'), (NULL), ('glider')) AS names(name)"), "4;NULL;5");
}

#[test]
fn bad_arguments_and_limits_are_errors_that_name_the_cause() {
    for (call, cause) in [
        ("life_population('glidr')", "did you mean 'glider'"),
        ("life_population('Cargo.toml')", "read_patterns"),
        ("life_evolve('glider', -1)", "must be from 0"),
        ("life_evolve('glider', 1.5)", "whole number"),
        ("life_evolve('gosper-glider-gun', 2^40)", "10000000 live cells"),
        ("life_soup(1e6, 1e6, 0.5, 1)", "may cover"),
        ("life_soup(9, 9, 2, 1)", "density"),
        ("life_turn('glider', 'left')", "rot90"),
        ("life_union('glider', life_pattern('block', 'Seeds'))", "rules must agree"),
        ("life_from_cells([{x: 1, y: NULL}])", "NULL"),
        ("life_from_cells([{x: 1, y: 1, state: 2}])", "only 2 states"),
        ("life_from_cells([{x: 9, y: 1}], 'B3/S23:T5,5')", "must be on the"),
        ("life_shift('glider', 2^62, 0)", "dx must be"),
        ("life_populations('glider', 1e9)", "must be from 0"),
        ("life_census('a', 0, 10, 'Seeds')", "do not settle"),
    ] {
        assert_mentions(try_select(call).unwrap_err(), cause);
    }
}

#[test]
fn object_cells_joins_objects() {
    let mut simulation = simulate(load("r-pentomino"));
    simulation.run(200);
    let unlike =
        "FROM objects JOIN (SELECT id, count(*) AS n FROM object_cells GROUP BY id) USING (id) WHERE n <> population";
    assert_eq!(simulation.ask(unlike), "");
    assert_eq!(simulation.ask("SELECT x, y FROM object_cells ORDER BY ALL"), simulation.ask("FROM cells ORDER BY ALL"));
}

#[test]
fn a_users_objects_with_our_names_stay_and_win_only_in_their_own_queries() {
    let sandbox = Sandbox::new();
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1.duckdb.gz");
    sandbox.ok(&format!("gzip -dc {fixture} > old.duckdb"));
    let ask = |query: &str| sandbox.ok(&format!("ducklife sql --db old.duckdb --format csv \"{query}\" | tail -n +2"));
    let whole = "SELECT sum(population) FROM objects; FROM cells ORDER BY ALL; FROM stats; FROM board";
    let before = ask(whole);
    duckdb::Connection::open(sandbox.path("old.duckdb"))
        .and_then(|file| {
            file.execute_batch(
                "CREATE MACRO life_evolve(p, n) AS 'mine'; CREATE MACRO life_objects(p) AS error('ran unasked');
                 CREATE TABLE selection AS SELECT 1 AS a; CREATE TABLE counts AS SELECT 2 AS b",
            )
        })
        .unwrap();
    assert_eq!(ask(whole), before);
    assert_eq!(ask("SELECT life_evolve('glider', 4), a, b FROM selection, counts"), "mine,1,2\n");
    sandbox.ok("ducklife run --db old.duckdb -g 3 --step stored");
}

#[test]
fn ctrl_c_stops_a_long_call() {
    let sandbox = Sandbox::new();
    let mut shell = sandbox.command("exec ducklife sql > out").stdin(Stdio::piped()).spawn().unwrap();
    let script = "SELECT 'started';\nSELECT life_census('a', 0, 1e12);\n";
    shell.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
    wait_until("it has started", || std::fs::read(sandbox.path("out")).is_ok_and(|printed| !printed.is_empty()));
    std::thread::sleep(std::time::Duration::from_millis(300));
    signal(shell.id(), libc::SIGINT);
    wait_until("it has stopped", || shell.try_wait().unwrap().is_some());
    assert_eq!(shell.wait().unwrap().code(), Some(130));
}

#[test]
fn the_shell_loads_the_pattern_that_a_query_gives() {
    let script = ".load SELECT life_turn('glider', 'flip_x')\n.show";
    assert_eq!(Sandbox::new().ok(&format!("ducklife sql \"{script}\"")), ".O.\nO..\nOOO\n");
}

#[test]
fn every_built_in_step_runs_standalone_in_plain_duckdb() {
    let sandbox = Sandbox::new();
    for step in sandbox.ok("ducklife show-step --list").lines().filter_map(|line| line.split_whitespace().next()) {
        let plain = duckdb::Connection::open_in_memory().unwrap();
        let script = sandbox.ok(&format!("ducklife show-step {step} --standalone"));
        plain.execute_batch(&script).unwrap_or_else(|error| panic!("{step}: {error}"));
        let population: u64 = plain.query_row("SELECT count(*) FROM cells", [], |row| row.get(0)).unwrap();
        assert!(population > 0, "{step}");
    }
}

#[test]
fn the_viewer_shows_a_column_of_patterns_opens_one_and_stops_a_long_call() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "block");
    viewer.send("c:SELECT life_census('a', 0, 1e12)\r").sees("running").send(ESC).loses("running").send("\x15");
    viewer.send("SELECT life_pattern(name) FROM unnest(['glider', 'lwss']) AS names(name)\r").sees("choose a pattern");
    viewer.send("\x1b[B\r").sees("live 9 ");
}

#[test]
fn rows_with_the_same_arguments_each_get_their_own_result() {
    let sandbox = Sandbox::new();
    let query =
        "SELECT life_populations(['glider', 'blinker'][n % 2 + 1], nullif(n % 3, 0)) AS later FROM range(8) AS t(n)";
    assert_eq!(
        sandbox.ok(&format!(
            "ducklife sql --format csv \"SELECT coalesce(list_sum(later), 0) AS sum FROM ({query})\" | xargs"
        )),
        "sum 0 6 15 0 10 9 0 6\n"
    );
    let copies = "SELECT max(len(life_soup(2000, 2000, 0.5, n // 5000))) FROM range(2048) AS t(n)";
    sandbox.fails(&format!("ducklife sql '{copies}'"), 1, "1 GiB");
}
