//! The program's outputs, errors and exit statuses.

use std::process::Stdio;

use crate::pty::Pty;
use crate::support::*;

#[test]
fn run_reaches_the_known_populations() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.ok("ducklife run r-pentomino -g 1103 --json"),
        "{\"generation\":1103,\"population\":116,\"bounds\":[-240,-258,260,266],\"rule\":\"B3/S23\"}\n"
    );
    assert_eq!(
        sandbox.ok("ducklife run diehard -g 130 --json"),
        "{\"generation\":130,\"population\":0,\"bounds\":null,\"rule\":\"B3/S23\"}\n"
    );
    assert_eq!(
        sandbox.ok("ducklife run glider -g 2^2"),
        "generation 4: 5 live cells from (1, 1) to (3, 3), rule B3/S23\n"
    );
}

#[test]
fn written_rle_resumes_where_the_run_stopped() {
    let sandbox = Sandbox::new();
    for board in ["", "--board 21x16", "--board 21x16 --wrap"] {
        let in_two = sandbox.ok(&format!("ducklife run acorn {board} -g 40 -o - | ducklife run - -g 60 --json"));
        assert_eq!(in_two, sandbox.ok(&format!("ducklife run acorn {board} -g 1e2 --json")));
    }
}

#[test]
fn a_seed_always_gives_the_same_soup() {
    // Worked out from the published SplitMix64, apart from this program.
    assert_eq!(
        Sandbox::new().ok("ducklife run --soup 8x3 --seed 42 --density 50% --board 8x3 --print"),
        ".OOOO.O.\nO.OO...O\nOOO..O..\n"
    );
}

#[test]
fn each_kind_of_failure_has_its_message_and_status() {
    let sandbox = Sandbox::new();
    sandbox.write("broken.rle", "x = 3, y = 1\n2o?!");
    sandbox.write("bad.sql", "-- mine\nSELECT x, z FROM cells");
    sandbox.write("edge.rle", "#CXRLE Pos=2147483640,0\nx = 3, y = 3\nbo$2bo$3o!");
    for (arguments, status, cause) in [
        ("run missing.rle", 1, "missing.rle: no such file"),
        ("run broken.rle", 1, "error: broken.rle:2:3: expected b, o, $ or !"),
        ("run .", 1, "directory"),
        ("run glider -g 1 --step bad.sql", 1, "LINE 2: SELECT x, z"),
        ("run glider -g 1 --step missing.sql", 1, "missing.sql: no such file"),
        ("run edge.rle -g 100", 1, "generation 20: coordinates would overflow"),
        ("run pulsar --board 5x5", 1, "does not fit"),
        ("run --soup 60000x60000", 1, "100 million"),
        ("sql 'SELEC 1'", 1, "syntax error"),
        ("sql 'FROM cels'", 1, "cells"),
        ("run", 2, "give a pattern"),
        ("run glider -g many", 2, "2^30"),
        ("run glider --soup 3x3", 2, "not both"),
        ("run glider --wrap", 2, "--board"),
        ("run glider --board 0x5", 2, "from 1"),
        ("run glider --rule B9/S", 2, "0 to 8"),
        ("run --soup 3x3 --density 2", 2, "0 to 1"),
        ("run glider --json -o -", 2, "stdout"),
        ("sql --formt csv", 2, "--formt"),
        ("glider", 2, "ducklife run"),
    ] {
        sandbox.fails(&format!("ducklife {arguments}"), status, cause);
    }
}

#[test]
fn ctrl_c_stops_each_kind_of_work_with_status_130() {
    let sandbox = Sandbox::new();
    sandbox.write("slow.sql", "COPY (SELECT 1) TO 'started'; SELECT x, y FROM cells WHERE (SELECT sum(hash(range)) FROM range(1000000000000)) > 0");
    for arguments in ["run glider -g 5 --step slow.sql -o out.rle", "sql \"$(cat slow.sql)\" -p glider"] {
        let _ = std::fs::remove_file(sandbox.path("started"));
        let child = sandbox
            .command(&format!("exec ducklife {arguments}"))
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        wait_until("the work has started", || sandbox.path("started").exists());
        signal(child.id(), libc::SIGINT);
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(130));
        assert_mentions(String::from_utf8_lossy(&output.stderr), "interrupted");
        assert!(!sandbox.path("out.rle").exists());
    }
}

#[test]
fn a_closed_pipe_ends_the_output_quietly() {
    let ran = Sandbox::new().run("ducklife sql --format csv 'FROM range(1000000000000)' | head -2");
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("range\n0\n", ""));
}

#[test]
fn an_edited_step_file_nearby_is_pointed_out_but_never_loaded_unasked() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("mkdir sql; ducklife show-step > sql/step.sql; ducklife run glider --step sql/step.sql >&2; ducklife run glider").stderr.matches("note").count(), 0);
    let ran = sandbox.run("sed -i.old 's/n = 3/n = 1/' sql/step.sql; ducklife run blinker -g 1 --json");
    assert_mentions(ran.stderr, "--step sql/step.sql");
    assert_mentions(ran.stdout, r#""population":3,"bounds":[1,-1,1,1],"rule":"B3/S23""#);
    assert_mentions(
        sandbox.ok("ducklife run blinker -g 1 --json --step sql/step.sql"),
        r#""population":9,"bounds":[-1,-1,3,1],"rule":"B1/S12""#,
    );
}

#[test]
fn every_command_has_help_with_examples_and_completions() {
    let sandbox = Sandbox::new();
    let completions = sandbox.ok("ducklife completions bash");
    for command in ["", "run", "jump", "sql", "identify", "patterns", "show-step", "completions"] {
        assert_mentions(sandbox.ok(&format!("ducklife {command} --help")), "Examples:");
        assert_mentions(&completions, command);
    }
}

#[test]
fn every_example_in_help_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("questions.sql", "SELECT count(*) FROM history;");
    sandbox.ok("mkdir -p collection .private/.config/fish/completions; ducklife run pulsar -o collection/a.rle");
    sandbox.ok("ducklife run pulsar -o gun.rle; ducklife run pulsar -o metapixel.mc.gz");
    let mut count = 0;
    for command in ["", "run", "jump", "sql", "identify", "patterns", "show-step", "completions"] {
        let help = sandbox.ok(&format!("ducklife {command} --help"));
        for example in help.split_once("Examples:\n").unwrap().1.lines() {
            let line = example.trim().split("  ").next().unwrap();
            sandbox.write("example", line);
            let ran = sandbox.run("bash example");
            if ran.stderr.contains("needs a terminal") {
                let mut viewer = Pty::start("bash example", (80, 24), sandbox.root(), &sandbox.environment());
                assert_eq!(viewer.sees(" gen ").send("q").ends(), 0, "{line}");
            } else {
                assert_eq!(ran.status, 0, "{line}\n{}", ran.stderr);
            }
            count += 1;
        }
    }
    assert!(count > 20);
    assert_mentions(sandbox.ok("ducklife run --soup 200x100 --wrap"), ":T200,100");
}
