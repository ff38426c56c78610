//! A step that is proved local has a rule, and the native engines then give what the query gives.

use std::cell::Cell;

use ducklife::geometry::Topology;
use ducklife::pattern::{BoardRule, Pattern};
use ducklife::rule::RuleSpec;
use ducklife::step::Step;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;

use crate::naive::{boards, cases, life, seeded};
use crate::support::*;

const SPREAD: &str = "SELECT wrap_x(x + dx, y + dy) AS x, wrap_y(x + dx, y + dy) AS y FROM cells, deltas";

/// Ways to write a rule. `{b}` and `{s}` stand for the counts of birth and survival.
const WAYS: [&str; 16] = [
    "SELECT x, y FROM neighbour_counts WHERE CASE WHEN alive THEN n IN {s} ELSE n IN {b} END",
    "SELECT x, y FROM ({spread}) WHERE on_board(x, y) GROUP BY x, y
     HAVING if((x, y) IN (SELECT x, y FROM cells), count(*) IN {s}, count(*) IN {b})",
    "WITH tally AS (SELECT x AS a, y AS b, count(*) AS total FROM ({spread}) WHERE on_board(x, y) GROUP BY ALL)
     SELECT a AS x, b AS y FROM tally JOIN cells ON x = a AND y = b WHERE total IN {s}
     UNION SELECT a, b FROM tally ANTI JOIN cells ON x = a AND y = b WHERE total IN {b}",
    "WITH counts AS (SELECT x, y, count(*) AS n FROM ({spread}) WHERE on_board(x, y) GROUP BY 1, 2)
     (SELECT x, y FROM counts WHERE n IN {b} EXCEPT FROM cells) UNION ALL (SELECT x, y FROM counts WHERE n IN {s} INTERSECT FROM cells)",
    "SELECT x, y FROM (SELECT x, y, count(*) AS n FROM ({spread}) WHERE on_board(x, y) GROUP BY ALL) FULL JOIN cells USING (x, y)
     WHERE (cells.x IS NULL AND n IN {b}) OR (cells.x IS NOT NULL AND coalesce(n, 0) IN {s})",
    "WITH places AS (SELECT DISTINCT x, y FROM ({spread}) WHERE on_board(x, y))
     SELECT p.x, p.y FROM places p CROSS JOIN deltas JOIN cells c ON c.x = wrap_x(p.x + dx, p.y + dy) AND c.y = wrap_y(p.x + dx, p.y + dy)
     LEFT JOIN cells me ON me.x = p.x AND me.y = p.y GROUP BY p.x, p.y
     HAVING CASE WHEN count(me.x) > 0 THEN count(*) IN {s} ELSE count(*) IN {b} END",
    "SELECT x, y FROM (SELECT x, y, 1 AS weight FROM ({spread}) UNION ALL SELECT x, y, 100 FROM cells)
     WHERE on_board(x, y) GROUP BY x, y HAVING sum(weight) IN {b} OR sum(weight) - 100 IN {s} ORDER BY y, x",
    "SELECT DISTINCT x, y FROM (SELECT *, count(*) OVER (PARTITION BY x, y) AS n FROM ({spread})) AS t WHERE on_board(x, y) AND
     CASE WHEN EXISTS (FROM cells WHERE (cells.x, cells.y) = (t.x, t.y)) THEN n IN {s} ELSE n IN {b} END",
    "CREATE MACRO IF NOT EXISTS lives(n, alive) AS if(alive, n IN {s}, n IN {b});
     SELECT x, y FROM neighbour_counts WHERE lives(n, alive)",
    "CREATE OR REPLACE TABLE fates AS SELECT unnest({b}) AS n, false AS alive UNION SELECT unnest({s}), true;
     SELECT x, y FROM neighbour_counts NATURAL JOIN fates",
    "SELECT x, y FROM cells RIGHT JOIN (SELECT x, y, count(*) AS n FROM ({spread}) GROUP BY ALL) USING (x, y)
     WHERE on_board(x, y) AND if(cells.y IS NULL, n IN {b}, n IN {s})",
    // The rest know nothing of edges.
    "SELECT x + i AS x, y + j AS y FROM cells, range(-1, 2) AS a(i), generate_series(-1, 1) AS b(j) GROUP BY 1, 2
     HAVING if(bool_or(i = 0 AND j = 0), count(*) - 1 IN {s}, count(*) IN {b})",
    "WITH d(v) AS (VALUES (-1), (0), (1)), places AS (SELECT DISTINCT x + a.v AS x, y + b.v AS y FROM cells, d a, d b)
     SELECT p.x, p.y FROM places p JOIN cells c ON abs(c.x - p.x) <= 1 AND c.y BETWEEN p.y - 1 AND p.y + 1 GROUP BY ALL
     HAVING if(bool_or((c.x, c.y) = (p.x, p.y)), count(*) - 1 IN {s}, count(*) IN {b})",
    "SELECT x, y FROM (SELECT x, y, (SELECT count(*) FROM cells c WHERE greatest(abs(c.x - p.x), abs(c.y - p.y)) = 1) AS n
       FROM (SELECT DISTINCT x + dx AS x, y + dy AS y FROM cells, deltas) p)
     WHERE (n IN {s} AND (x, y) IN (FROM cells)) OR (n IN {b} AND (x, y) NOT IN (FROM cells))",
    "WITH across AS (SELECT x + i AS x, y, count(*) AS n FROM cells, unnest([-1, 0, 1]) AS t(i) GROUP BY 1, 2),
          block AS (SELECT x, y + j AS y, sum(n) AS n FROM across, unnest([-1, 0, 1]) AS t(j) GROUP BY 1, 2)
     SELECT x, y FROM block LEFT JOIN cells USING (x, y) WHERE if(cells.x IS NULL, n IN {b}, n - 1 IN {s})",
    "SELECT x + k % 3 - 1 AS x, y + k // 3 - 1 AS y FROM cells, range(9) AS t(k) GROUP BY 1, 2
     HAVING if(count(*) FILTER (k = 4) = 1, count(*) - 1 IN {s}, count(*) IN {b})",
];

fn on_board(suffix: &str) -> Pattern {
    let topology = format!("B3/S23{suffix}").parse::<RuleSpec>().unwrap().topology.unwrap_or(Topology::PLANE);
    Pattern { topology, ..load("glider") }
}

/// What `.explain` says of the rule.
fn verdict(step: &str, suffix: &str) -> String {
    try_simulate(on_board(suffix), Some(Step::new("mine", step)), false).unwrap().explain(0).unwrap().remove(1).1
}

#[test]
fn a_rule_is_found_however_it_is_written() {
    let rules = [
        ("[3, 6]", "[2, 3]", "B36/S23"),
        ("[3]", "[2, 3, 6]", "B3/S236"),
        ("[1, 3, 5, 7]", "[1, 3, 5, 7]", "B1357/S1357"),
    ];
    for (index, way) in WAYS.iter().enumerate() {
        for ((births, survivals, rule), suffix) in
            rules.into_iter().cycle().zip(["", "", "", ":P9,9", ":T9,9", ":K9*,9", ":S9"])
        {
            let step = way.replace("{spread}", SPREAD).replace("{b}", births).replace("{s}", survivals);
            let verdict = verdict(&step, suffix);
            assert_eq!(verdict.ends_with(rule), index < 11 || suffix.is_empty(), "{verdict} on {suffix}:\n{step}");
        }
    }
}

#[test]
fn a_step_that_has_no_rule_is_told_why() {
    let life = |condition: &str| {
        format!("SELECT x, y FROM neighbour_counts c WHERE (n = 3 OR (n = 2 AND alive)) AND {condition}")
    };
    for (step, suffix, reason) in [
        (life("x < 1000000"), "", "not the same everywhere"),
        (life("(SELECT count(*) FROM cells) < 1000000"), "", "however far away"),
        (life("(SELECT count(*) FROM cells WHERE y = c.y) < 1000000"), "", "however far away"),
        (life("(x + 2, y) NOT IN (FROM cells)"), "", "2 cells away"),
        (life("(SELECT generation FROM board) < 1000000"), "", "reads `board`"),
        (life("random() < 2"), "", "calls `random()`"),
        (Step::built_in("walls").unwrap().text().to_string(), "", "not the same everywhere"),
        (Step::built_in("age").unwrap().text().to_string(), "", "the column `age`"),
        ("SELECT x + 1 AS x, y FROM cells".to_string(), ":T9,9", "wrap_x"),
        ("SELECT x + 1 AS x, y FROM cells".to_string(), ":P9,9", "on_board"),
        ("SELECT y AS x, x AS y FROM cells".to_string(), "", "swaps"),
    ] {
        assert_mentions(verdict(&step, suffix), reason);
    }
}

#[test]
fn weighing_directions_gives_hensels_letters_or_a_map() {
    let weighed = |weight: &str| {
        let sums = format!("SELECT x + dx AS x, y + dy AS y, sum({weight}) AS n FROM cells, deltas GROUP BY 1, 2");
        verdict(&format!("SELECT x, y FROM ({sums}) WHERE n = 3"), "")
    };
    assert_mentions(weighed("abs(dx) + abs(dy)"), "B2ak3e/S2ak3e");
    assert_mentions(weighed("dx + 2"), "MAP");
}

/// Steps that spread cells and count them, with a choice in each place. Many of the choices are traps.
fn steps() -> impl Strategy<Value = String> {
    let often =
        |usual: &'static str, others: &'static [&'static str]| prop_oneof![2 => Just(usual), 1 => select(others)];
    let target = often(
        "wrap_x(x + dx, y + dy) AS x, wrap_y(x + dx, y + dy) AS y",
        &[
            "x + dx AS x, y + dy AS y",
            "wrap_x(x + dx, y + dy) AS x, y + dy AS y",
            "wrap_x(x + dx, y) AS x, wrap_y(x, y + dy) AS y",
            "wrap_x(x - dx, y - dy) AS x, wrap_y(x - dx, y - dy) AS y",
            "wrap_x(x + dx, y + 1) AS x, wrap_y(x + dx, y + 1) AS y",
            "wrap_x(x + dy, y + dx) AS x, wrap_y(x + dy, y + dx) AS y",
            "wrap_x(x + 2 * dx, y + dy) AS x, wrap_y(x + 2 * dx, y + dy) AS y",
        ],
    );
    let weight = often(
        "1",
        &[
            "abs(dx) + abs(dy)",
            "dx + 1",
            "seen_as(x + dx, y + dy, dx, dy) % 3",
            "seen_as(x, y, dx, dy) % 3",
            "1 + abs(x % 2)",
            "on_board(x + 1, y)::INT",
        ],
    );
    let deltas = often(
        "",
        &[
            "DELETE FROM deltas WHERE dx * dy <> 0;",
            "DELETE FROM deltas WHERE dx = 1 AND dy = 0;",
            "INSERT INTO deltas VALUES (2, 0);",
        ],
    );
    let kept = often("on_board(x, y)", &["true", "on_board(x, y) AND on_board(x + 1, y)", "on_board(x, y) OR n = 3"]);
    let alive = often(
        "(x, y) IN (FROM cells)",
        &[
            "EXISTS (FROM cells WHERE x = c.x AND y = c.y)",
            "EXISTS (FROM cells WHERE x = c.x + 1 AND y = c.y)",
            "EXISTS (FROM cells WHERE x = wrap_x(c.x + 1, c.y) AND y = wrap_y(c.x + 1, c.y))",
            "EXISTS (FROM cells, deltas WHERE x = wrap_x(c.x + dx, c.y + dy) AND y = wrap_y(c.x + dx, c.y + dy) AND dx = 1)",
            "(SELECT count(*) FROM cells WHERE abs(x - c.x) + abs(y - c.y) <= 1) > 1",
            "(SELECT count(*) FROM cells WHERE abs(x - c.x) <= 2 AND y = c.y) > 1",
            "(SELECT count(DISTINCT (x, y)) FROM cells WHERE x = c.x AND y = c.y) = 1",
            "y IN (SELECT y FROM cells)",
            "(y, x) IN (FROM cells)",
        ],
    );
    let trap = often(
        "true",
        &[
            "x < 1000000",
            "(x + y) % 2 = 0 OR n = 3",
            "(SELECT count(*) FROM cells) > 12",
            "(SELECT generation FROM board) % 2 = 0",
            "random() < 0.9",
            "(x, y) NOT IN (FROM rocks)",
            "n NOT IN (SELECT x + 4 FROM rocks)",
            "x > (SELECT min(x) FROM cells)",
        ],
    );
    (deltas, target, weight, kept, alive, trap, 1..4, 1..4).prop_map(|(deltas, target, weight, kept, alive, trap, birth, survival)| {
        format!(
            "CREATE TABLE rocks AS SELECT 1 AS x, 1 AS y; {deltas}
             SELECT x, y FROM (SELECT x, y, sum(w) AS n FROM (SELECT {target}, {weight} AS w FROM cells, deltas) GROUP BY x, y) AS c
             WHERE ({kept}) AND ({trap}) AND (n = {birth} OR (n = {survival} + 1 AND {alive}))"
        )
    })
}

#[test]
fn whenever_a_step_is_called_local_jump_equals_run() {
    let (local, refused) = (Cell::new(0), Cell::new(0));
    let starts = (steps(), cases(life(), boards()), select(&[0, 1_500_000_001][..]));
    let compare = |(step, case, offset): (String, crate::naive::Case, i64)| {
        let offset = if case.topology.is_plane() { offset } else { 0 };
        let start = Pattern { cells: case.cells.clone().moved(offset, -offset).into(), ..case.pattern() };
        let mut simulation = try_simulate(start, Some(Step::new("mine", &step)), false).unwrap();
        let start = simulation.pattern().unwrap();
        let count = if start.rule == BoardRule::Custom { &refused } else { &local };
        count.update(|count| count + 1);
        for generations in (1..=3).filter(|_| start.rule != BoardRule::Custom) {
            prop_assert_eq!(simulation.run(1), cells_of(&jumped(start.clone(), generations, &Default::default())));
        }
        Ok(())
    };
    TestRunner::new(seeded(200)).run(&starts, compare).unwrap();
    assert!(local.get() >= 30 && refused.get() >= 30, "{local:?} and {refused:?}");
}

#[test]
fn a_step_that_is_a_rule_works_with_every_command() {
    let sandbox = Sandbox::new();
    assert_mentions(sandbox.ok("ducklife jump glider --step highlife -g 2^30 -o far.rle"), "rule B36/S23");
    assert_mentions(sandbox.ok("ducklife run far.rle -g 4 --json"), r#""rule":"B36/S23""#);
    assert_mentions(sandbox.ok("ducklife identify --step highlife glider pulsar"), "xq4_153");
    sandbox.fails("ducklife identify --step walls glider", 1, "not the same everywhere");
    assert_mentions(sandbox.ok("ducklife sql -p glider --step highlife 'FROM objects'"), "xq4_153");
    let von_neumann = "DELETE FROM deltas WHERE dx * dy <> 0;\n.rule\n.jump 1\nSELECT rule FROM board";
    assert_eq!(sandbox.ok(&format!("ducklife sql -p block --format csv '{von_neumann}'")), "B3/S23V\nrule\ncustom\n");
    let explained =
        sandbox.ok("ducklife sql -p acorn --step highlife .explain; ducklife sql -p acorn --step noisy .explain");
    for wanted in
        ["this is HighLife, B36/S23", "batched  yes", "no, since it reads `board`", "ms to plan", "hash group by"]
    {
        assert_mentions(&explained, wanted);
    }
}

#[test]
fn a_stored_step_stays_custom_and_is_not_probed_unasked() {
    let sandbox = Sandbox::new();
    sandbox.ok("ducklife jump glider --step highlife -g 1000 --db life.duckdb");
    let stored =
        sandbox.ok("ducklife sql --db life.duckdb --format csv 'SELECT board.rule, name FROM board, custom_step'");
    assert_eq!(stored, "rule,name\ncustom,highlife\n");
    assert_mentions(sandbox.ok("ducklife run --db life.duckdb"), "rule custom");
    sandbox.fails("ducklife jump --db life.duckdb -g 4", 1, "--step stored");
    sandbox.fails("ducklife sql --db life.duckdb 'FROM counts'", 1, "does not exist");
    assert_mentions(sandbox.ok("ducklife jump --db life.duckdb -g 4 --step stored"), "generation 1004: 5 live cells");
}
