//! Users' SQL: what it prints, and what it may and may not do to the board.

use ducklife::geometry::{Rect, Topology};
use ducklife::pattern::Pattern;

use crate::support::*;

#[test]
fn the_three_formats_tell_null_from_text() {
    let sandbox = Sandbox::new();
    sandbox.write("q.sql", "SELECT * FROM (VALUES (1, NULL), (20, 'NULL'), (300, ''), (4, E'a,\"b\"\\n' || chr(27))) AS t(n, \"the text\") -- end");
    let printed = |format| sandbox.ok(&format!("ducklife sql --format {format} < q.sql"));
    assert_eq!(
        printed("table"),
        "   n │ the text\n─────┼───────────────\n   1 │ NULL\n  20 │ 'NULL'\n 300 │ \n   4 │ a,\"b\"\\n\\u{1b}\n"
    );
    assert_eq!(printed("csv"), "n,the text\n1,\n20,NULL\n300,\"\"\n4,\"a,\"\"b\"\"\n\x1b\"\n");
    let json: serde_json::Value = serde_json::from_str(&printed("json")).unwrap();
    assert_eq!(
        json.as_array().unwrap().iter().map(|row| row["the text"].as_str()).collect::<Vec<_>>(),
        [None, Some("NULL"), Some(""), Some("a,\"b\"\n\x1b")]
    );
    assert_eq!(
        sandbox.ok("ducklife sql --format json 'FROM cells'; ducklife sql --format csv 'FROM cells'"),
        "[]\nx,y\n"
    );
}

#[test]
fn every_duckdb_type_prints_as_duckdb_spells_it() {
    let sandbox = Sandbox::new();
    sandbox.ok("ducklife sql --format csv 'FROM test_all_types()' > ours.csv");
    let read = "FROM read_csv('ours.csv', all_varchar = true, allow_quoted_nulls = false, header = true, delim = ',', quote = '\"', escape = '\"')";
    sandbox.write(
        "compare.sql",
        format!("SELECT count(*) FROM ({read} INTERSECT SELECT COLUMNS(*)::VARCHAR FROM test_all_types())"),
    );
    assert_eq!(sandbox.ok("ducklife sql --format csv < compare.sql"), "count_star()\n3\n");
    assert_eq!(sandbox.ok("ducklife sql 'FROM test_all_types()'").lines().count(), 5);

    let json = sandbox.ok("ducklife sql --format json 'SELECT * EXCLUDE (bignum) FROM test_all_types()'");
    let rows: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(rows[1]["int_array"], serde_json::json!([42, 999, null, null, -42]));
    assert_eq!(rows[1]["double_array"], serde_json::json!([42.0, "NaN", "Infinity", "-Infinity", null, -42.0]));
    assert_mentions(json, &format!("\"hugeint\":{}", i128::MAX));
}

#[test]
fn a_script_runs_statement_by_statement_and_stops_at_the_first_error() {
    let sandbox = Sandbox::new();
    sandbox.write("script.sql", "\u{feff}-- a; comment\r\nINSERT INTO cells\r\nVALUES (0,0), (1,0), (2,0); SELECT ';' AS a;\r\n.step 1\r\n.show\r\nFROM nothing;\r\nSELECT 2;");
    let ran = sandbox.run("ducklife sql --format csv < script.sql");
    assert_eq!((ran.status, ran.stdout.as_str()), (1, "a\n;\nO\nO\nO\n"));
    assert_mentions(ran.stderr, "nothing");
}

#[test]
fn a_query_that_starts_with_a_comment_is_not_taken_for_an_option() {
    assert_eq!(Sandbox::new().ok("ducklife sql '-- how many?\nSELECT 1 AS n' --format csv"), "n\n1\n");
}

#[test]
fn after_a_write_the_cells_are_a_set_and_the_stats_are_true() {
    let mut simulation = try_simulate(load("blinker"), None, true).unwrap();
    simulation.run(2);
    simulation.ask("INSERT INTO cells VALUES (0, 0), (9, 9), (9, 9)");
    assert_eq!(simulation.ask("FROM cells ORDER BY ALL"), "0,0;1,0;2,0;9,9");
    assert_eq!(simulation.ask("WITH gone AS (DELETE FROM cells WHERE x = 0 RETURNING *) SELECT x FROM gone"), "0");
    assert_eq!(simulation.ask("FROM stats WHERE generation = 2"), "2,3,1,0,9,9");
    assert_eq!(simulation.ask("SELECT x FROM history WHERE generation = 2 ORDER BY x"), "1;2;9");
    simulation.ask("UPDATE board SET generation = 1");
    assert_eq!(
        simulation.ask("SELECT max(generation), max(max_x), (SELECT max(generation) FROM history) FROM stats"),
        "1,9,1"
    );
}

#[test]
fn cells_can_be_made_afresh_with_any_type_of_integer() {
    let mut simulation = simulate(load("glider"));
    simulation.ask("CREATE OR REPLACE TABLE cells AS SELECT range AS x, 0::TINYINT AS Y FROM range(130000)");
    assert_eq!(simulation.ask("SELECT DISTINCT typeof(x), typeof(y) FROM cells"), "INTEGER,INTEGER");
    assert!(simulation.run(1) == Rect::new(1, -1, 129_998, 1).cells().collect());
}

#[test]
fn a_statement_that_would_break_the_board_is_undone() {
    let mut simulation = simulate(Pattern { topology: Topology::from_suffix("P9,9").unwrap(), ..load("glider") });
    for (statement, cause) in [
        ("INSERT INTO cells VALUES (5, 5), (1, NULL)", "NULL"),
        ("UPDATE cells SET x = x + 8", "9x9 board"),
        ("DROP TABLE cells", "`cells` must exist"),
        ("ALTER TABLE cells DROP COLUMN y", "y INTEGER"),
        ("CREATE OR REPLACE TABLE cells AS SELECT 0.5 AS x, 1 AS y", "x INTEGER"),
        ("CREATE OR REPLACE TABLE cells AS SELECT 9999999999 AS x, 1 AS y", "out of range"),
        ("ALTER TABLE stats RENAME TO other", "`stats` must exist"),
        ("INSERT INTO deltas VALUES (NULL, 1)", "NULL"),
        ("DELETE FROM board", "exactly one row"),
        ("UPDATE board SET rule = 'nonsense'", "nonsense"),
        ("UPDATE board SET width = 2", "2x9"),
        ("CREATE TEMP TABLE cells (x INT, y INT)", "would hide"),
        ("CREATE TABLE history (a INT)", "--record"),
        ("CREATE OR REPLACE TEMP MACRO wrap_x(x, y) AS 0", "another name"),
        ("CREATE MACRO count(x) AS 3", "function of DuckDB's"),
        ("DROP VIEW rule_table", "board.rule"),
        ("COMMIT", "transaction"),
        ("BEGIN", "transaction"),
        ("EXPLAIN (ANALYZE) /* */ abort", "transaction"),
        ("USE memory", "search path"),
        ("DETACH life", "must stay"),
    ] {
        assert_mentions(simulation.try_ask(statement).expect_err(statement), cause);
        assert_eq!(simulation.cells(), cells_of(&load("glider")), "{statement}");
    }
    assert_eq!(simulation.run(4), cells_of(&load("glider")).moved(1, 1));
}

#[test]
fn the_board_table_changes_the_rule_and_the_edges() {
    let mut simulation = simulate(load("block"));
    simulation.ask("UPDATE board SET rule = 'seeds', width = 3, height = 4, edges = 'dead'");
    assert_eq!(simulation.run(1), cells_at(&[(2, 0), (2, 1), (0, 2), (1, 2)]));
    assert_eq!(simulation.ask("SELECT rule FROM board"), "B2/S");
}

#[test]
fn edited_deltas_are_obeyed_and_make_the_rule_custom_until_they_are_put_back() {
    let mut simulation = simulate(load("blinker"));
    simulation.ask("DELETE FROM deltas WHERE dy = -1");
    assert_eq!(
        (simulation.run(1), simulation.ask("SELECT rule FROM board")),
        (cells_at(&[(1, 0), (1, 1)]), "custom".to_string())
    );
    simulation.ask("INSERT INTO deltas VALUES (-1, -1), (0, -1), (1, -1), (1, -1)");
    assert_eq!(simulation.ask("SELECT rule, (SELECT count(*) FROM deltas) FROM board"), "B3/S23,8");
}

#[test]
fn stepping_keeps_what_the_user_added_to_the_cells_table() {
    let mut simulation = simulate(load("glider"));
    simulation.ask("CREATE INDEX by_x ON cells (x)");
    simulation.ask("COMMENT ON COLUMN cells.x IS 'across'");
    simulation.run_singly(2);
    simulation.run(10);
    assert_eq!(simulation.ask("SELECT index_name FROM duckdb_indexes()"), "by_x");
    assert_eq!(simulation.ask("SELECT comment FROM duckdb_columns() WHERE comment IS NOT NULL"), "across");
}

#[test]
fn the_views_over_history_tell_a_blinkers_story() {
    let mut blinker = try_simulate(load("blinker"), None, true).unwrap();
    blinker.run(2);
    assert_eq!(blinker.ask("FROM births ORDER BY ALL"), "1,1,-1;1,1,1;2,0,0;2,2,0");
    assert_eq!(blinker.ask("FROM deaths ORDER BY ALL"), "1,0,0;1,2,0;2,1,-1;2,1,1");
    assert_eq!(blinker.ask("FROM lives WHERE y = 0 AND x < 2 ORDER BY ALL"), "0,0,0,1,1;0,0,2,NULL,1;1,0,0,NULL,3");
    assert_eq!(blinker.ask("SELECT generations FROM heat_map ORDER BY ALL"), "1;1;2;2;3");
    assert_eq!(blinker.ask("FROM neighbour_counts WHERE x = 1 ORDER BY y"), "1,-1,3,false;1,0,2,true;1,1,3,false");
    for view in ["history", "births", "deaths", "lives", "heat_map"] {
        let query = format!("SELECT count(*) FROM {view} WHERE x = 5");
        assert_mentions(simulate(load("blinker")).try_ask(&query).unwrap_err(), "--record");
    }
}

#[test]
fn read_patterns_gives_a_row_for_each_file_even_a_bad_one() {
    let sandbox = Sandbox::new();
    sandbox.write("dir/a.rle", "#N First\nx = 3, y = 1, rule = 23/36\nobo!");
    sandbox.write("dir/b.rle", "2o?");
    let query = "SELECT file, name, rule, population, width, cells[2].x AS x, error LIKE '%:1:3:%' AS bad FROM read_patterns('dir/*.rle')";
    let rows = sandbox.ok(&format!("ducklife sql --format csv \"{query}\" | tail -2"));
    assert_eq!(rows, "dir/a.rle,First,B36/S23,2,3,2,\ndir/b.rle,,,,,,true\n");
}

#[test]
fn the_dot_commands_do_what_help_says() {
    let sandbox = Sandbox::new();
    let script = ".load glider\n.jump 400\n.rule HighLife\n.rule\n.save g.rle\n.show SELECT x, 0 AS y FROM cells\n.schema deltas\n.use age\n.schema cells\n.tables\n.help\n.quit\nnot run;";
    sandbox.write("script", script);
    let printed = sandbox.ok("ducklife sql < script");
    assert!(
        printed.starts_with(
            "B36/S23\nOOO\ndeltas(dx INTEGER, dy INTEGER)\ncells(x INTEGER, y INTEGER, age INTEGER)\nbirths\n"
        ),
        "{printed}"
    );
    assert_mentions(printed, ".jump N");
    assert_mentions(
        sandbox.ok("ducklife run g.rle"),
        "generation 400: 5 live cells from (100, 100) to (102, 102), rule B36/S23",
    );
    sandbox.fails("ducklife sql .stpe", 1, "try .step");
}
