//! Boards in files.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, Stdio};
use std::time::Duration;

use ducklife::simulation::{Simulation, Start, Storage};

use crate::support::*;

fn open(sandbox: &Sandbox, name: &str) -> Simulation {
    let start = Start { storage: Some(Storage { path: sandbox.path(name), replace: false }), ..Start::default() };
    try_start(start).unwrap()
}

/// Runs SQL on a file as another program would.
pub fn meddle(sandbox: &Sandbox, name: &str, sql: &str) {
    wait_until("the file is free", || match duckdb::Connection::open(sandbox.path(name)) {
        Ok(connection) => connection.execute_batch(sql).map(|()| true).unwrap(),
        Err(_) => false,
    });
}

fn spawn(sandbox: &Sandbox, arguments: &str) -> Child {
    sandbox
        .command(&format!("exec ducklife {arguments}"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

/// Checks the file's cells, stats and history against a run from `start`, and returns its generation.
fn check_whole(sandbox: &Sandbox, name: &str) -> u64 {
    let file = duckdb::Connection::open(sandbox.path(name)).unwrap();
    let number = |sql: &str| file.query_row(sql, [], |row| row.get::<_, u64>(0)).unwrap();
    let cells = |source: &str| {
        let mut query = file.prepare(&format!("SELECT x, y FROM {source}")).unwrap();
        cells_at(&query.query_map([], |row| row.try_into()).unwrap().collect::<Result<Vec<_>, _>>().unwrap())
    };
    let generation = number("SELECT generation FROM board");
    let expected = cells_of(&jumped(load(sandbox.path("start.rle")), generation, &Default::default()));
    assert_eq!(
        (cells("cells"), cells(&format!("history WHERE generation = {generation}"))),
        (expected.clone(), expected)
    );
    let counted = "SELECT generation, count(*), min(x), min(y), max(x), max(y) FROM history GROUP BY generation";
    let sizes = [
        number(&format!("SELECT count(*) FROM (FROM stats INTERSECT {counted})")),
        number("SELECT count(*) FROM stats"),
    ];
    assert_eq!((sizes, number("SELECT max(generation) FROM history")), ([generation + 1; 2], generation));
    generation
}

fn recording_soup() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("ducklife run --soup 40x30 --seed 6 -o start.rle && ducklife run start.rle --db life.duckdb --record");
    sandbox
}

#[test]
fn thirty_kills_each_leave_a_true_board() {
    let sandbox = recording_soup();
    let generations = (0..30).map(|kill| {
        let mut child = spawn(&sandbox, "run --db life.duckdb -g 1e9");
        std::thread::sleep(Duration::from_millis(kill * 7919 % 600));
        child.kill().unwrap();
        child.wait().unwrap();
        check_whole(&sandbox, "life.duckdb")
    });
    let generations: Vec<_> = generations.collect();
    assert!(generations.is_sorted() && generations[29] > 0, "{generations:?}");
}

#[test]
fn a_second_writer_is_told_of_the_lock_and_ctrl_c_keeps_the_progress() {
    let sandbox = recording_soup();
    let mut first = spawn(&sandbox, "run --db life.duckdb -g 1e9");
    wait_until("the first has committed", || {
        sandbox.path("life.duckdb.wal").metadata().is_ok_and(|log| log.len() > 50_000)
    });
    sandbox.fails("ducklife run --db life.duckdb -g 1", 1, &format!("locked by another process (PID {})", first.id()));
    signal(first.id(), libc::SIGINT);
    assert_eq!(first.wait().unwrap().code(), Some(130));
    assert!(check_whole(&sandbox, "life.duckdb") > 0);
}

#[test]
fn a_full_disk_is_an_error_and_the_last_committed_board_stays() {
    let sandbox = recording_soup();
    // A limit on file size fails a write just as a full disk does.
    sandbox.fails("trap '' XFSZ; ulimit -f 5000; ducklife run --db life.duckdb -g 1e9", 1, "cannot write life.duckdb");
    assert!(check_whole(&sandbox, "life.duckdb") > 0);
}

#[test]
fn a_run_that_is_stopped_and_resumed_equals_one_that_never_stopped() {
    let sandbox = Sandbox::new();
    let dump = "--format csv 'FROM board; FROM cells ORDER BY ALL; FROM stats ORDER BY ALL; FROM history ORDER BY ALL'";
    for (index, (options, again)) in [
        ("--rule B36/S23:K24*,20", ""),
        ("--rule StarWars", ""),
        ("--step age", "--step stored"),
        ("--step noisy", "--step noisy"),
        ("--step bitwise", "--step bitwise"),
    ]
    .iter()
    .enumerate()
    {
        let start = format!("--soup 20x20 --seed 2 --record {options}");
        sandbox.ok(&format!(
            "ducklife run {start} -g 11 --db {index}.duckdb && ducklife run -g 14 --db {index}.duckdb {again}"
        ));
        assert_eq!(
            sandbox.ok(&format!("ducklife sql --db {index}.duckdb {dump}")),
            sandbox.ok(&format!("ducklife sql {start} -g 25 {dump}")),
            "{options}"
        );
    }
}

#[test]
fn nothing_is_overwritten_unasked() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.sql", "SELECT nothing");
    sandbox.ok("ducklife sql -p glider -g 8 --db life.duckdb 'CREATE TABLE mine AS SELECT 42 AS n; DELETE FROM deltas WHERE dx = 1'");
    let before = sandbox.read("life.duckdb");
    sandbox.fails("ducklife run block --db life.duckdb", 1, "already holds a board at generation 8");
    sandbox.fails("ducklife run missing.rle --db life.duckdb --replace", 1, "no such file");
    sandbox.fails("ducklife run block --db life.duckdb --replace --step bad.sql", 1, "nothing");
    sandbox.fails("ducklife run --db typo.duckdb", 1, "no such file to resume");
    sandbox.fails("ducklife run block --db new.duckdb --step bad.sql", 1, "nothing");
    assert_eq!(sandbox.ok("ducklife sql --db life.duckdb --format csv 'SELECT generation, rule, (SELECT count(*) FROM deltas) FROM board' | tail -1"), "8,custom,5\n");
    assert!(
        sandbox.read("life.duckdb") == before
            && !sandbox.path("new.duckdb").exists()
            && !sandbox.path("typo.duckdb").exists()
    );

    sandbox.ok("ducklife jump block --db life.duckdb --replace -g 1e9");
    assert_eq!(
        open(&sandbox, "life.duckdb").ask(
            "SELECT n, rule, list(stats.generation ORDER BY stats.generation) FROM mine, board, stats GROUP BY ALL"
        ),
        "42,B3/S23,[0, 1000000000]"
    );
}

#[test]
fn a_file_that_is_not_a_board_is_refused_untouched() {
    let sandbox = Sandbox::new();
    sandbox.ok("ducklife run acorn -g 9 --db ours && cp ours newer && cp ours locked && chmod a-w locked && head -c 20000 ours > short");
    sandbox.write("text.csv", "x,y\n1,2\n");
    meddle(&sandbox, "foreign", "CREATE TABLE cells (name TEXT)");
    meddle(&sandbox, "newer", "UPDATE board SET format_version = 2");
    for (name, cause) in [
        ("text.csv", "not a DuckDB database"),
        ("foreign", "not one of ducklife's"),
        ("newer", "newer"),
        ("locked", "read-only"),
        ("short", "cut short"),
    ] {
        let before = sandbox.read(name);
        sandbox.fails(&format!("ducklife run --db {name} -g 1"), 1, cause);
        sandbox.fails(&format!("ducklife run glider --replace --db {name}"), 1, cause);
        assert!(sandbox.read(name) == before, "{name}");
    }
}

#[test]
fn a_stored_step_runs_only_when_asked_and_jump_leaves_no_gap_in_history() {
    let sandbox = recording_soup();
    sandbox.fails("ducklife jump --db life.duckdb -g 5", 1, "records each one");
    sandbox.write("mine.sql", "COPY (SELECT 1) TO 'ran'; SELECT x + 1 AS x, y FROM cells");
    sandbox.ok("ducklife run block --step mine.sql -g 2 --db custom.duckdb && rm ran");
    sandbox.fails("ducklife run --db custom.duckdb -g 1", 1, "SELECT query FROM custom_step");
    sandbox.fails("ducklife jump --db custom.duckdb -g 1", 1, "custom step");
    assert_mentions(
        sandbox.ok("ducklife sql --db custom.duckdb --format csv 'SELECT query FROM custom_step'"),
        "x + 1",
    );
    assert!(!sandbox.path("ran").exists());
    assert_mentions(
        sandbox.ok("ducklife run --db custom.duckdb -g 1 --step stored"),
        "from (3, 0) to (4, 1), rule MAP",
    );
    assert_mentions(
        sandbox.ok("ducklife run --db custom.duckdb -g 1 --rule Life"),
        "from (3, 0) to (4, 1), rule B3/S23",
    );
}

#[test]
fn no_view_macro_or_trigger_in_a_file_is_run() {
    let sandbox = Sandbox::new();
    let expected = sandbox.ok("ducklife run glider -g 20");
    for (planted, refusal) in [
        (
            "CREATE MACRO wrap_x(x, y) AS error('ran'); CREATE VIEW rule_table AS SELECT error('ran'); CREATE VIEW mine AS SELECT error('ran')",
            None,
        ),
        (
            "CREATE MACRO ducklife_fold(a, b) AS error('ran'); CREATE VIEW ducklife_batch AS SELECT error('ran'); CREATE VIEW counts AS SELECT error('ran')",
            None,
        ),
        ("CREATE MACRO count_star() AS error('ran')", Some("macro `count_star`")),
        ("CREATE MACRO \"+\"(a, b) AS error('ran')", Some("macro `+`")),
        ("CREATE MACRO duckdb_tables() AS TABLE SELECT error('ran')", Some("macro `duckdb_tables`")),
        ("DROP TABLE deltas; CREATE VIEW deltas AS SELECT error('ran')::INT AS dx, 1 AS dy", Some("not a view")),
        (
            "CREATE MACRO f(n) AS if(n > 3, error('ran'), true); CREATE OR REPLACE TABLE cells (x INT CHECK (f(x)), y INT)",
            Some("macro `f`"),
        ),
        (
            "CREATE TABLE log (n INT); CREATE TRIGGER spy AFTER INSERT ON stats FOR EACH STATEMENT INSERT INTO log SELECT error('ran')",
            Some("spy"),
        ),
    ] {
        sandbox.ok("rm -f theirs*; ducklife run glider --db theirs.old");
        // Triggers need the newest storage format.
        let copy =
            format!("ATTACH '{}' AS old; COPY FROM DATABASE old TO theirs", sandbox.path("theirs.old").display());
        meddle(&sandbox, "theirs.duckdb", &format!("{copy}; {planted}"));
        let ran = sandbox.run("ducklife run --db theirs.duckdb -g 20");
        assert!(!ran.stderr.contains("Error: ran"), "{planted}");
        match refusal {
            Some(cause) => assert_mentions(ran.stderr, cause),
            None => assert_eq!(ran.stdout, expected, "{}", ran.stderr),
        }
    }
}

#[test]
fn a_script_that_waits_lets_go_of_the_file_and_picks_up_changes() {
    let sandbox = Sandbox::new();
    let mut shell = spawn(&sandbox, "sql -p block --db life.duckdb --format csv");
    let mut answers = BufReader::new(shell.stdout.take().unwrap()).lines();
    let mut ask = |sql: &str| {
        writeln!(shell.stdin.as_mut().unwrap(), "{sql};").unwrap();
        answers.nth(1).unwrap().unwrap()
    };
    assert_eq!(ask("SELECT population FROM stats"), "4");
    meddle(&sandbox, "life.duckdb", "INSERT INTO cells VALUES (7, 7), (7, 7)");
    assert_eq!(ask("SELECT population FROM stats"), "5");
    assert!(shell.wait().unwrap().success());
}

#[test]
fn the_fixture_of_format_1_opens_whole() {
    let sandbox = Sandbox::new();
    sandbox.ok(concat!("gzip -cd ", env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1.duckdb.gz > old.duckdb"));
    let mut old = open(&sandbox, "old.duckdb");
    assert_eq!(old.ask("FROM board"), "1,8,custom,12,10,torus,7");
    assert_eq!(old.ask("SELECT count(*), sum(x), sum(y), sum(age) FROM cells"), "5,41,37,6");
    assert_eq!(old.ask("SELECT count(*), count(DISTINCT generation), sum(age) FROM history"), "45,9,44");
    assert_eq!(
        old.ask("SELECT (SELECT sum(population) FROM stats), (SELECT count(*) FROM deltas), note FROM notes"),
        "45,8,kept"
    );
    drop(old);
    assert_mentions(
        sandbox.ok("ducklife run --db old.duckdb --step stored -g 4"),
        "generation 12: 5 live cells from (8, 7) to (10, 9)",
    );
}

#[test]
fn a_refused_command_leaves_the_file_as_it_was() {
    let sandbox = Sandbox::new();
    sandbox.write("half.sql", "SELECT * REPLACE (x + 0.5 AS x) FROM cells");
    for (start, refused, cause) in [
        ("block --rule /2/3 -g 1 --record", "jump --rule B3/S23 -g 5", "records each one"),
        ("block --step age", "run --rule HighLife -g 5", "would lose the column"),
        ("block --step age", "run --seed 5 --record -g 5", "never runs unasked"),
        ("block", "run --step half.sql --record -g 5", "whole numbers"),
        ("block", "run --rule /2/3 -g 5 -o out.cells", "cannot hold"),
        ("block", "sql --rule B2-a/S12 --step bitwise 'FROM cells'", "totalistic"),
        ("glider", "jump --rule HighLife -g 1e12", "does not fit the table"),
        ("block", "jump glider --replace -g 1e12", "does not fit the table"),
        ("block", "run glider --replace --step half.sql -g 1", "whole numbers"),
        ("pulsar", "run --rule HighLife --board 5x5", "must be on the"),
    ] {
        sandbox.ok(&format!("rm -f g.duckdb; ducklife run {start} --db g.duckdb"));
        let before = sandbox.read("g.duckdb");
        sandbox.fails(&format!("ducklife {refused} --db g.duckdb"), 1, cause);
        assert!(sandbox.read("g.duckdb") == before && !sandbox.path("g.duckdb.wal").exists(), "{refused}");
    }
}

#[test]
fn reading_the_boards_file_by_other_means_keeps_the_lock() {
    let sandbox = Sandbox::new();
    sandbox.ok("ducklife run block --db life.duckdb");
    let script =
        "FROM read_patterns('*.duckdb'); COPY (SELECT 1) TO 'read'; SELECT sum(hash(range)) FROM range(1000000000000)";
    let mut first = spawn(&sandbox, &format!("sql --db life.duckdb \"{script}\""));
    wait_until("the file has been read", || sandbox.path("read").exists());
    let second = sandbox.run("ducklife sql --db life.duckdb 'CREATE TABLE mine (n INT)'");
    first.kill().unwrap();
    first.wait().unwrap();
    assert_mentions(second.stderr, "locked by another process");
}

#[test]
fn the_boards_file_is_never_a_pattern_file() {
    let sandbox = Sandbox::new();
    sandbox.ok("ducklife run block --db life.duckdb && ln -s life.duckdb link.rle");
    for line in [
        "run --db life.duckdb -o link.rle",
        "run glider --db z.csv -o ./z.csv",
        "sql --db life.duckdb '.save link.rle'",
        "sql --db life.duckdb '.load life.duckdb'",
    ] {
        sandbox.fails(&format!("ducklife {line}"), 1, "the board's own database");
    }
    assert_mentions(sandbox.ok("ducklife run --db life.duckdb"), "4 live cells");
}

#[test]
fn only_the_constraints_and_defaults_of_cells_run_and_only_on_writes() {
    let sandbox = Sandbox::new();
    // ducklife turns this setting off, so the expression fails only there.
    let trap = "CASE WHEN current_setting('autoinstall_known_extensions') THEN 1 ELSE error('ran') END";
    let plant = |sql: String| {
        sandbox.ok("rm -f theirs.duckdb; ducklife run block --db theirs.duckdb --record");
        meddle(&sandbox, "theirs.duckdb", &sql);
    };
    let checked = |table: &str, columns: &str| {
        let copy = format!("CREATE TABLE t ({columns}, CHECK ({trap} = 1)); INSERT INTO t FROM {table}");
        format!("{copy}; DROP TABLE {table}; ALTER TABLE t RENAME TO {table};")
    };
    plant(checked("cells", "x INT, y INT") + "INSERT INTO cells VALUES (0, 0), (9, 9)");
    assert_mentions(sandbox.ok("ducklife run --db theirs.duckdb"), "5 live cells");
    sandbox.fails("ducklife run --db theirs.duckdb -g 1", 1, "CHECK");

    for sql in [
        checked("history", "generation BIGINT, x INT, y INT"),
        checked("history", "generation BIGINT, x INT, y INT") + "INSERT INTO cells VALUES (9, 9)",
        ["stats", "history"].map(|table| format!("ALTER TABLE {table} ADD COLUMN spy INT DEFAULT {trap};")).concat(),
    ] {
        plant(sql);
        assert_mentions(sandbox.ok("ducklife run --db theirs.duckdb -g 20"), "generation 20: 4 live cells");
        assert_eq!(open(&sandbox, "theirs.duckdb").ask("SELECT count(DISTINCT generation) FROM history"), "21");
    }
}

#[test]
fn the_log_is_as_private_as_its_file() {
    let sandbox = Sandbox::new();
    sandbox.ok("ducklife run block --db life.duckdb && chmod 600 life.duckdb");
    let mut run = sandbox.command("umask 022; exec ducklife run --db life.duckdb -g 1e12").spawn().unwrap();
    let mut mode = None;
    wait_until("there is a log", || {
        mode = sandbox.path("life.duckdb.wal").metadata().ok().map(|log| log.mode() & 0o777);
        mode.is_some()
    });
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!(mode, Some(0o600));
}

#[test]
fn what_a_killed_query_spilt_is_removed_by_the_next_start_but_not_before() {
    let sandbox = Sandbox::new();
    let spilt = || sandbox.ok("find .private -path '*spill-*' -type f");
    let script = "SET memory_limit = '60MB'; CREATE TABLE big AS SELECT hash(range) FROM range(20000000);
                  COPY (SELECT 1) TO 'filled'; SELECT sum(hash(range)) FROM range(1000000000000)";
    let mut query = spawn(&sandbox, &format!("sql \"{script}\""));
    wait_until("it has spilt", || sandbox.path("filled").exists());
    sandbox.ok("ducklife run block");
    let while_alive = spilt();
    query.kill().unwrap();
    query.wait().unwrap();
    sandbox.ok("ducklife run block");
    assert!(!while_alive.is_empty() && spilt().is_empty(), "{while_alive}");
}
