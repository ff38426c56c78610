//! The viewer asks before it loses work, and keeps it when it cannot ask.

use crate::pty::status;
use crate::screen::*;
use crate::support::*;

#[test]
fn no_single_key_destroys_a_stored_board() {
    let sandbox = Sandbox::new();
    let dump =
        |board: &str| sandbox.ok(&format!("ducklife sql {board} 'FROM cells ORDER BY ALL; FROM history ORDER BY ALL'"));
    sandbox.ok("ducklife run acorn --db life.duckdb --record");
    for (round, keys) in (1..).zip(["c", "R", "r", "u", "g-3\r", "oblock\r"]) {
        let mut viewer = view(&sandbox, "--db life.duckdb");
        viewer.send("g+5\r").sees(&format!("gen {} ", 5 * round)).send(keys).sees("y goes ahead");
        assert_eq!(viewer.send("q").ends(), 0);
        assert!(dump("--db life.duckdb") == dump(&format!("-p acorn --record -g {}", 5 * round)), "{keys}");
    }
    view(&sandbox, "--db life.duckdb").send("c").sees("stored board?").send("y").sees("live 0 ");
}

#[test]
fn undo_never_goes_back_over_another_process() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "glider --db life.duckdb --record");
    viewer.send("n").sees("gen 1 ");
    sandbox.ok("ducklife run --db life.duckdb -g 100");
    assert_eq!(viewer.sees("gen 101 ").send("u").sees("nothing to undo").send("q").ends(), 0);
    assert_mentions(sandbox.ok("ducklife run --db life.duckdb"), "generation 101");
}

#[test]
fn reset_returns_to_what_was_drawn_at_the_start() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "block");
    viewer
        .send("c")
        .sees("live 0 ")
        .send("xlxlx")
        .sees("live 3 ")
        .send("nnn")
        .sees("gen 3 ")
        .send("r")
        .sees("gen 0  live 3 ");
}

#[test]
fn a_broken_draft_is_what_gets_saved() {
    let sandbox = Sandbox::new();
    sandbox.write("editor", "echo 'SELECT my mistake FROM' > \"$1\"");
    assert_eq!(
        view(&sandbox, "block").send("e").sees("syntax error").send("wmine.sql\r").sees("saved").send("q").ends(),
        0
    );
    assert_eq!(sandbox.read("mine.sql"), b"SELECT my mistake FROM\n");
}

#[test]
fn ctrl_c_in_the_editor_stops_only_the_editor() {
    let sandbox = Sandbox::new();
    sandbox.write("editor", "echo waiting; exec sleep 60");
    view(&sandbox, "block").send("e").sees("waiting").send(CTRL_C).sees("failed").send("n").sees("gen 1 ");
}

#[test]
fn opening_a_file_and_quitting_ask_about_edits_and_tables() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "block");
    viewer
        .send("jjjx")
        .sees("live 5 ")
        .send("opulsar\r")
        .sees("unsaved edits?")
        .send("n")
        .loses("unsaved")
        .sees("live 5 ");
    view(&sandbox, "block").asks("CREATE TABLE mine AS SELECT 1", "1 row changed").send("q").sees("and tables");
}

#[test]
fn a_signal_leaves_unsaved_work_where_the_next_start_points_to_it() {
    for ending in [libc::SIGHUP, libc::SIGTERM] {
        let sandbox = Sandbox::new();
        let mut viewer = view(&sandbox, "block");
        viewer.send("jjjx").sees("live 5 ").asks("CREATE TABLE mine AS SELECT 42 AS n", "1 row changed");
        signal(viewer.process(), ending);
        assert_eq!(viewer.ends(), 128 + ending as u32);
        start(&sandbox, "exec ducklife").sees("rescued");
        let query = "--format csv 'SELECT count(*), max(n) FROM cells, mine' | tail -1";
        assert_eq!(sandbox.ok(&format!("ducklife sql --db \"$(find .private -name 'rescued-*')\" {query}")), "5,42\n");

        let sandbox = Sandbox::new();
        let mut viewer = view(&sandbox, "block --db life.duckdb");
        viewer.send(" ").until("it play", |screen| status(screen, "gen") > Some(3));
        signal(viewer.process(), ending);
        assert_eq!((viewer.ends(), sandbox.path("life.duckdb.wal").exists()), (128 + ending as u32, false));
    }
}
