//! Steps that users write: their checks, their columns, and when they may be batched.

use ducklife::geometry::Topology;
use ducklife::pattern::Pattern;
use ducklife::simulation::{Edit, Simulation};
use ducklife::step::Step;
use proptest::prelude::*;

use crate::naive::{Case, cases, life, seeded, simple_boards};
use crate::support::*;

fn with_step(pattern: Pattern, text: &str) -> anyhow::Result<Simulation> {
    try_simulate(pattern, Some(Step::new("mine", text)), false)
}

fn with_example(pattern: Pattern, name: &str) -> Simulation {
    try_simulate(pattern, Some(Step::built_in(name).unwrap()), true).unwrap()
}

#[test]
fn a_bad_step_is_refused_and_the_board_stays() {
    let mut simulation = simulate(Pattern { topology: Topology::from_suffix("P9,9").unwrap(), ..load("glider") });
    for (text, cause) in [
        ("SELECT x + 0.5 AS x, y FROM cells", "whole numbers"),
        ("SELECT x, nullif(y, 2) AS y FROM cells", "NULL"),
        ("SELECT x - 1 AS x, y FROM cells", "off the board"),
        ("SELECT x FROM cells", "columns x and y"),
        ("SELECT x, y::TEXT AS y FROM cells", "VARCHAR"),
        ("SELECT x, y, 1 AS age FROM cells", "ADD COLUMN IF NOT EXISTS age INTEGER"),
        ("ALTER TABLE cells ADD COLUMN age INT; SELECT x, y FROM cells", "would lose the column `age`"),
        ("ALTER TABLE cells ADD COLUMN age INT; SELECT 1 AS x, 1 AS y, x AS age FROM cells", "differ in age"),
        ("ALTER TABLE cells ADD COLUMN age INT DEFAULT 0; SELECT x, y, age + 0.4 AS age FROM cells", "0.4 for age"),
        ("DELETE FROM cells; SELEC", "syntax error"),
        ("DELETE FROM cells", "must be a SELECT"),
        ("COMMIT; FROM cells", "transaction"),
        ("-- nothing", "no query"),
    ] {
        assert_mentions(simulation.set_step(Step::new("mine", text)).expect_err(text), cause);
        assert_eq!(simulation.ask("SELECT rule, (SELECT count(*) FROM (DESCRIBE cells)) FROM board"), "B3/S23,2");
    }
    assert_eq!(simulation.run(4), cells_of(&load("glider")).moved(1, 1));
}

#[test]
fn a_step_that_fails_later_stops_at_the_last_good_generation() {
    for limit in ["40", "(SELECT 39 + format_version FROM board)"] {
        let text = format!("SELECT if(x < {limit}, x + 1, error('too far')) AS x, y FROM cells");
        let mut simulation = with_step(Pattern::of(picture("O")), &text).unwrap();
        let error = simulation.advance(100, &mut |_| {}).unwrap_err();
        assert_mentions(&error, "generation 41");
        assert_mentions(&error, "too far");
        assert_eq!(
            (simulation.cells(), simulation.ask("SELECT count(*) FROM stats")),
            (cells_at(&[(40, 0)]), "41".to_string())
        );
    }
}

const SET_UP: &str = "
    CREATE TABLE walls AS SELECT 1 AS x, 1 AS y;
    CREATE VIEW seen AS FROM cells;
    CREATE VIEW é AS FROM board;
    CREATE MACRO crowd() AS (SELECT count(*) FROM cells);
    CREATE MACRO now_at() AS (SELECT generation FROM board);
    CREATE MACRO naught() AS (random() * 0)::INT;
    CREATE MACRO twice(n) AS 2 * n;
    CREATE MACRO rows_of_cells() AS TABLE FROM cells;";

/// Each step, and whether it can be proved safe to batch. All of them give one answer.
const STEPS: &[(&str, bool)] = &[
    ("SELECT x + 1 AS x, y FROM cells", true),
    ("SELECT x // 2 AS x, twice(y) % 7 AS y FROM cells", true),
    ("SELECT x + 1 AS x, y FROM cells ANTI JOIN walls USING (x, y)", true),
    ("SELECT 0 AS x, 0 AS y", true),
    ("SELECT 5 AS x, 5 AS y WHERE NOT EXISTS (FROM cells)", true),
    ("SELECT count(*) AS x, range AS y FROM cells, range(2) GROUP BY range", true),
    (
        "SELECT x + 1 AS x, y FROM cells WHERE x < (SELECT min(x) + 3 FROM cells) UNION SELECT 0, count(*) FROM cells",
        true,
    ),
    ("WITH board AS (FROM cells) SELECT x, y + 1 AS y FROM board", true),
    ("WITH cells AS (SELECT x + 1 AS x, y FROM cells) FROM cells", true),
    ("SELECT x + count(*) OVER (PARTITION BY y) AS x, y FROM cells", true),
    ("SELECT x + 1 AS x, y FROM main.cells", false),
    ("SELECT x + 1 AS x, y FROM life.cells", false),
    ("SELECT x + 1 AS x, y FROM seen", false),
    ("SELECT x + 1 AS x, y FROM rows_of_cells()", true),
    ("SELECT x + 1 AS x, y FROM query_table('main.cells')", false),
    ("SELECT x + 1 AS x, y FROM query('FROM seen')", false),
    ("SELECT x + step AS x, y FROM cells, unnest([1, 3]) AS steps(step) WHERE x % 2 = 0 OR step = 1", true),
    ("SELECT x + step AS x, y FROM cells, unnest([(SELECT generation FROM board)]) AS steps(step)", false),
    ("SELECT x + range AS x, y FROM cells, range(1, 2 + (random() * 0)::INT)", false),
    ("SELECT x + crowd() AS x, y FROM cells WHERE x % 3 <> 0", true),
    ("SELECT x + now_at() AS x, y FROM cells", false),
    ("SELECT x + generation AS x, y FROM cells, \"BOARD\"", false),
    ("SELECT x, y + (SELECT count(*) FROM stats) AS y FROM cells", false),
    ("WITH a AS (FROM board), board AS (SELECT 1) SELECT x + generation AS x, y FROM cells, a", false),
    ("SELECT x + generation AS x, y FROM cells, board, (WITH board AS (SELECT 1 AS one) FROM board)", false),
    ("WITH É AS (SELECT 1) SELECT x + generation AS x, y FROM cells, é", false),
    ("SELECT x + 1 AS x, y FROM cells WHERE current_localtimestamp() > '2000-01-01'", false),
    ("CREATE OR REPLACE TABLE cells AS SELECT y, x FROM cells; SELECT a + 1 AS x, b AS y FROM cells AS c(a, b)", false),
    ("SELECT x, y FROM neighbour_counts WHERE n = 3", true),
    ("SELECT x + (random() * 0)::INT + 1 AS x, y FROM cells", false),
    ("SELECT x + 1 AS x, y FROM cells WHERE now() > '2000-01-01' AND rowid >= 0", false),
    ("SELECT x + 1 AS x, y FROM cells ORDER BY y, x LIMIT 5", false),
    ("SELECT x + range AS x, y FROM cells, range(1, 2 + naught())", false),
    ("SELECT x + 1 AS x, y FROM cells WHERE (SELECT sum(x / 8) FROM cells) < 1e9", false),
    ("SELECT x + (SELECT x FROM walls) AS x, y FROM cells WHERE (SELECT avg(x) FROM cells) < 1e9", true),
];

proptest! {
    #![proptest_config(seeded(1))]

    #[test]
    fn batching_never_changes_what_a_step_does(case in cases(life(), Just(Topology::PLANE)), generations in 9..14u64) {
        for &(query, is_safe) in STEPS {
            let [mut together, mut singly] = [(); 2].map(|()| with_step(case.pattern(), &format!("{SET_UP}{query}")).unwrap());
            prop_assert_eq!(together.is_batched(), is_safe, "{}", query);
            prop_assert_eq!(together.run(generations), singly.run_singly(generations), "{}", query);
            prop_assert_eq!(together.ask("FROM stats ORDER BY ALL"), singly.ask("FROM stats ORDER BY ALL"), "{}", query);
        }
    }
}

/// Each returns some place twice, though it looks much like a step that cannot.
const REPEATING: &[&str] = &[
    "SELECT x, y FROM twofold",
    "SELECT x, y FROM twofold GROUP BY x, y, copy",
    "SELECT x, y FROM cells GROUP BY GROUPING SETS ((x, y), (y, x))",
    "SELECT x // 2 AS x, y FROM cells GROUP BY x, y",
    "SELECT y AS x, y FROM cells",
    "SELECT * REPLACE (0 AS x) FROM cells",
    "SELECT x, y FROM (SELECT 0 AS x, y, x FROM cells)",
    "SELECT x, y FROM (SELECT x, y, 0 AS z FROM cells) AS renamed(z, y, x)",
    "WITH placed(z, y, x) AS (SELECT x, y, 0 FROM cells) SELECT x, y FROM placed",
    "WITH placed AS (SELECT x, y, 0 AS z FROM cells) SELECT x, y FROM placed AS renamed(z, y, x)",
    "SELECT x, y FROM (SELECT x, y, unnest([1, 2]) FROM cells GROUP BY x, y)",
    "SELECT x, y FROM (SELECT x, y, 1 + both_of(1, 2) FROM cells)",
    "SELECT x, y FROM cells ORDER BY both_of(1, 2)",
    "SELECT x, y FROM cells UNION ALL SELECT x, y FROM cells",
    "SELECT x, y FROM cells CROSS JOIN deltas",
    "SELECT x, y FROM cells LEFT JOIN twofold USING (x, y)",
    "SELECT x, y FROM twofold SEMI JOIN cells USING (x, y)",
    "SELECT x, y FROM cells JOIN cells AS other(x, z) USING (x)",
    "SELECT x, y FROM (SELECT x, y, 0 AS z FROM cells) JOIN cells USING (y, x) NATURAL JOIN (SELECT x FROM cells)",
    "SELECT x, y FROM cells RIGHT JOIN twofold USING (x, y)",
    "SELECT x, y FROM cells CROSS JOIN range(2) AS board",
    "WITH Cells AS (SELECT x, y FROM twofold) SELECT x, y FROM cells",
    "WITH board AS (FROM range(2)) SELECT x, y FROM cells, board",
    "WITH twofold AS (FROM cells) SELECT x, y FROM main.twofold",
    "WITH first AS (SELECT x, y FROM twofold), twofold AS (FROM cells) FROM first",
    "WITH RECURSIVE r AS (SELECT x, y, 0 AS n FROM cells UNION ALL SELECT x, y, 1 FROM r WHERE n = 0) SELECT x, y FROM r",
];

#[test]
fn a_place_that_is_returned_twice_is_one_cell() {
    let mut simulation = simulate(load("block"));
    simulation.ask("CREATE VIEW twofold AS FROM cells, range(2) AS copies(copy)");
    simulation.ask("CREATE MACRO both_of(a, b) AS unnest([a, b])");
    let start = simulation.snapshot().unwrap();
    for query in REPEATING {
        let has_repeats = |rows: &str| format!("SELECT count(*) > count(DISTINCT (x, y)) FROM ({rows})");
        assert_eq!(simulation.ask(&has_repeats(query)), "true", "{query}");
        simulation.set_step(Step::new("mine", query)).unwrap();
        simulation.run(1);
        assert_eq!(simulation.ask(&has_repeats("FROM cells")), "false", "{query}");
        simulation.restore(&start).unwrap();
    }
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn the_examples_that_keep_conways_rule_do(case in cases(life(), simple_boards())) {
        let edited_bitwise = Step::built_in("bitwise").unwrap().text().replace("<> 0", "> 0");
        prop_assert_eq!(with_step(case.pattern(), &edited_bitwise).unwrap().run(12), case.after(12));
        for name in ["age", "immigration"] {
            let mut simulation = with_example(case.pattern(), name);
            prop_assert!(simulation.is_batched());
            prop_assert_eq!(simulation.run(12), case.after(12));
        }
        let highlife = Case { rule: "B36/S23".parse().unwrap(), ..case };
        prop_assert_eq!(with_example(highlife.pattern(), "highlife").run(12), highlife.after(12));
    }
}

#[test]
fn age_survives_stepping_toggling_undo_and_history() {
    let mut blinker = with_example(load("blinker"), "age");
    blinker.run(10);
    let (before, rows) = (blinker.snapshot().unwrap(), "0,0,0;1,0,10;2,0,0");
    blinker.edit(&Edit::Paint { cells: cells_at(&[(9, 9)]), alive: true, state: None, continues: false }).unwrap();
    assert_eq!(blinker.ask("FROM cells ORDER BY ALL"), format!("{rows};9,9,0"));
    blinker.run(3);
    blinker.restore(&before).unwrap();
    assert_eq!(blinker.ask("FROM cells ORDER BY ALL"), rows);
    assert_eq!(
        blinker.ask("SELECT max(generation), count(*) FILTER (age = generation) FROM history WHERE x = 1 AND y = 0"),
        "10,11"
    );
}

#[test]
fn columns_of_any_type_come_back_from_a_snapshot() {
    let text = "ALTER TABLE cells ADD COLUMN \"a b\" STRUCT(id UUID, big HUGEINT[]) DEFAULT {id: '00000000-0000-0000-0000-00000000002a', big: [1e30]};
                SELECT * REPLACE (x + 1 AS x) FROM cells";
    let mut simulation = with_step(load("block"), text).unwrap();
    let (before, rows) = (simulation.snapshot().unwrap(), simulation.ask("FROM cells ORDER BY ALL"));
    simulation.run(9);
    simulation.ask("ALTER TABLE cells DROP COLUMN \"a b\"");
    simulation.restore(&before).unwrap();
    assert_eq!(simulation.ask("FROM cells ORDER BY ALL"), rows);
}

#[test]
fn a_newborn_immigrant_takes_the_majority_colour() {
    let mut simulation = with_example(load("blinker"), "immigration");
    assert_eq!(simulation.ask("SELECT colour FROM cells ORDER BY x"), "1;1;2");
    simulation.ask("UPDATE cells SET colour = 2 WHERE x = 0");
    simulation.run(1);
    assert_eq!(simulation.ask("SELECT colour FROM cells ORDER BY y"), "2;1;2");
}

#[test]
fn an_electron_runs_along_a_wire() {
    let printed = Sandbox::new()
        .ok("printf 'x = 6, y = 1, rule = WireWorld\\nBA4C!' | ducklife run - --step wireworld -g 3 -o - | tail -2");
    assert_eq!(printed, "x = 6, y = 1, rule = WireWorld\n3CBAC!\n");
}

#[test]
fn nothing_lives_in_a_wall() {
    let mut simulation = with_example(load("blinker"), "walls");
    simulation.ask("INSERT INTO walls VALUES (1, -1)");
    assert_eq!(simulation.run(1), cells_at(&[(1, 0), (1, 1)]));
}

#[test]
fn noise_follows_the_seed() {
    let sandbox = Sandbox::new();
    let [first, again, other] =
        [1, 1, 2].map(|seed| sandbox.ok(&format!("ducklife run pulsar --step noisy --seed {seed} -g 40 --print")));
    assert!(first == again && first != other);
}

#[test]
fn radius_2_counts_the_24_nearest_places() {
    let start = picture("OOOO\nO.OO");
    let near = |cell| {
        start
            .iter()
            .filter(|&other| other != cell && ducklife::geometry::Rect::of(cell).widened(2).contains(other))
            .count()
    };
    let lives = |&cell: &_| if start.contains(cell) { 6..=9 } else { 7..=8 }.contains(&near(cell));
    let expected: ducklife::geometry::CellSet = start.bounds().unwrap().widened(2).cells().filter(lives).collect();
    assert!(!expected.is_empty());
    assert_eq!(with_example(Pattern::of(start.clone()), "radius-2").run(1), expected);
}

#[test]
fn changing_between_generations_and_two_state_rules_adds_and_drops_the_states() {
    let mut simulation = try_simulate(load("block"), None, true).unwrap();
    simulation.set_rule("Brian's Brain".parse().unwrap()).unwrap();
    simulation.run(1);
    let brain = simulation.snapshot().unwrap();
    assert_eq!(simulation.ask("SELECT state, count(*) FROM cells GROUP BY ALL ORDER BY ALL"), "1,8;2,4");
    simulation.set_rule("Life".parse().unwrap()).unwrap();
    assert_eq!((simulation.cells().population(), simulation.board().extras.len()), (8, 0));
    simulation.restore(&brain).unwrap();
    assert_eq!(simulation.ask("SELECT state, count(*) FROM cells GROUP BY ALL ORDER BY ALL"), "1,8;2,4");
}

#[test]
fn a_sum_of_floats_gives_the_same_board_however_the_run_is_divided() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "floats.sql",
        "ALTER TABLE cells ADD COLUMN IF NOT EXISTS e DOUBLE DEFAULT 0.1;
         SELECT x, y, (sum(e) * 1.7 + x / 97) % 1 AS e
         FROM (SELECT wrap_x(x+dx, y+dy) x, wrap_y(x+dx, y+dy) y, e FROM cells, deltas)
         GROUP BY x, y HAVING sum(e) BETWEEN 0.25 AND 1.6",
    );
    let after = |steps: String| {
        sandbox.write("script", steps + "FROM cells ORDER BY ALL");
        sandbox.ok("ducklife sql --soup 24x24 --seed 1 --board 24x24 --wrap --step floats.sql < script")
    };
    assert!(after(".step 40\n".to_string()) == after(".step\n".repeat(40)));
}

#[test]
fn every_generation_must_meet_a_constraint() {
    let table = "CREATE OR REPLACE TABLE cells (x INTEGER, y INTEGER, CHECK (y = 0))";
    let script = format!("{table}; INSERT INTO cells VALUES (0, 0), (1, 0), (2, 0);\n.step 2");
    Sandbox::new().fails(&format!("ducklife sql '{script}'"), 1, "generation 1");
}

#[test]
fn choosing_a_rule_or_another_step_puts_the_eight_deltas_back() {
    let sandbox = Sandbox::new();
    for again in [
        "run --db r.duckdb -g 4 --rule B3/S23",
        "run --db r.duckdb -g 4 --step highlife",
        "sql --db r.duckdb '.use life' && ducklife run --db r.duckdb -g 4",
        "sql --db r.duckdb '.rule Life' && ducklife run --db r.duckdb -g 4",
        "sql --db r.duckdb \"UPDATE board SET rule = 'B3/S23'\" && ducklife run --db r.duckdb -g 4",
    ] {
        sandbox.ok("ducklife run glider --step radius-2 --db r.duckdb --replace");
        assert_mentions(sandbox.ok(&format!("ducklife {again}")), "4: 5 live cells from (1, 1) to (3, 3)");
    }
}

#[test]
fn no_macro_of_the_users_gets_into_a_stock_step() {
    let sandbox = Sandbox::new();
    let glider = sandbox.ok("ducklife run glider -g 70 --print");
    for (planted, refusal) in [
        ("CREATE OR REPLACE TEMP MACRO bit_of(x) AS 0", Some("another name")),
        ("CREATE MACRO memory.main.xor(a, b) AS a", Some("function of DuckDB's")),
        ("INSERT INTO tile_seams VALUES (1, 2, 3, 4)", None),
    ] {
        let ran = sandbox.run(&format!("ducklife sql -p glider --step bitwise '{planted};\n.step 70\n.show'"));
        match refusal {
            Some(cause) => assert_mentions(ran.stderr, cause),
            None => assert_eq!(ran.stdout, glider),
        }
    }
}

#[test]
fn a_rule_with_fewer_states_leaves_a_board_that_can_be_read_again() {
    let sandbox = Sandbox::new();
    sandbox.ok("ducklife sql --soup 9x9 --seed 1 --rule 345/2/6 -g 5 '.rule /2/3\n.save a.rle' && ducklife run a.rle");
    sandbox.fails("ducklife sql -p block --rule /2/3 'UPDATE cells SET state = 7;\n.save b.rle'", 1, "from 1 to 2");
}
