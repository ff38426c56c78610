//! Whichever engine plays, and whether or not the table can hold the board, SQL sees the true one.

use ducklife::geometry::{Cell, CellSet};
use ducklife::simulation::{Edit, Simulation, Travel};
use proptest::prelude::*;

use crate::naive::{Case, cases, life, seeded, simple_boards};
use crate::pty::status;
use crate::screen::*;
use crate::support::*;

#[derive(Clone, Debug)]
enum Action {
    /// One frame at each of these speeds, and then a pause.
    Play(Vec<u64>),
    Toggle(i64, i64),
    Query,
    Undo,
}

fn actions() -> impl Strategy<Value = Action> {
    // SQL keeps up with the first two, and never with the last.
    let speeds = prop::collection::vec(prop::sample::select(&[1, 200, 1 << 20][..]), 1..4);
    prop_oneof![
        4 => speeds.prop_map(Action::Play),
        2 => (0..3i64, 0..3i64).prop_map(|(x, y)| Action::Toggle(x, y)),
        2 => Just(Action::Query),
        2 => Just(Action::Undo),
    ]
}

fn table_of(simulation: &mut Simulation) -> CellSet {
    let rows = simulation.ask("SELECT x, y FROM cells");
    let places = rows.split(';').filter_map(|row| row.split_once(','));
    places.map(|(x, y)| Cell::new(x.parse().unwrap(), y.parse().unwrap())).collect()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn cells_is_a_naive_life_through_changes_of_speed_edits_queries_and_undo(
        case in cases(life(), simple_boards()),
        actions in prop::collection::vec(actions(), 1..14),
    ) {
        let mut simulation = simulate(case.pattern());
        simulation.remember(1 << 26).unwrap();
        let mut boards = vec![(0, case.cells.clone())];
        for action in actions.into_iter().chain([Action::Query]) {
            let (generation, cells) = boards[boards.len() - 1].clone();
            match action {
                Action::Play(speeds) => {
                    for (frame, speed) in speeds.into_iter().enumerate() {
                        // Frames grow without end while the engines are quick, and the naive Life is not.
                        let is_early = simulation.board().generation < 60;
                        let speed = if is_early { speed } else { 1 };
                        simulation.play(speed, frame > 0).unwrap();
                        prop_assert!(simulation.state().is_held() || speed < 1 << 20);
                    }
                    let now = simulation.board().generation;
                    boards.push((now, Case { cells, ..case.clone() }.after(now - generation)));
                }
                Action::Toggle(x, y) => {
                    let Some(cell) = case.topology.wrap(Cell::new(x, y)) else { continue };
                    let (stroke, alive): (CellSet, _) = ([cell].into_iter().collect(), !cells.contains(cell));
                    boards.push((generation, if alive { cells.iter().chain([cell]).collect() } else { cells.without(&stroke) }));
                    simulation.edit(&Edit::Paint { cells: stroke, alive, state: None, continues: false }).unwrap();
                }
                Action::Undo if boards.len() > 1 => {
                    simulation.travel(Travel::Undo, &mut |_| {}).unwrap();
                    boards.pop();
                }
                Action::Undo => {}
                Action::Query => {
                    prop_assert_eq!(table_of(&mut simulation), cells.clone());
                    let stats = simulation.ask("SELECT generation, population FROM stats ORDER BY ALL DESC LIMIT 1");
                    prop_assert_eq!(stats, format!("{generation},{}", cells.population()));
                }
            }
            prop_assert_eq!(&(simulation.board().generation, simulation.cells()), &boards[boards.len() - 1]);
        }
    }
}

#[test]
fn the_status_line_says_which_engine_plays_and_sql_only_forbids_the_handover() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "pulsar");
    viewer.send("[[[[[[[[ ").sees("▶ 1/s").send("]]").sees("▶ 4/s  SQL at");
    viewer
        .send(&"]".repeat(20))
        .sees("native at")
        .until("many generations", |screen| status(screen, "gen") > Some(1 << 20));
    viewer.send("S").sees("SQL at").send("S").sees("native at").send(" ").sees("paused");
    viewer.asks("SELECT count(*) = (SELECT [48, 56, 72][generation % 3 + 1] FROM board) FROM cells", "true");

    start(&sandbox, "exec ducklife").sees("▶ 30/s  SQL at");
    for forbidding in ["--sql-only", "--record", "--step age"] {
        let mut viewer = start(&sandbox, &format!("exec ducklife pulsar --speed 2^20 {forbidding}"));
        viewer.sees("▶ 2^20/s  SQL at").until("a while", |screen| status(screen, "gen") > Some(60)).sees("SQL at");
    }
}

#[test]
fn a_kill_during_native_play_leaves_a_true_board_in_the_file() {
    let sandbox = Sandbox::new();
    sandbox.ok("ducklife run r-pentomino --db life.duckdb");
    let mut reached = 0;
    for kill in 0..5 {
        let mut viewer = start(&sandbox, "exec ducklife --db life.duckdb --speed 2^20");
        viewer.sees("native at");
        std::thread::sleep(std::time::Duration::from_millis(kill * 173));
        signal(viewer.process(), libc::SIGKILL);
        wait_until("the file is free", || sandbox.run("ducklife run --db life.duckdb").status == 0);
        let generation =
            sandbox.ok("ducklife sql --db life.duckdb --format csv 'SELECT generation FROM board' | tail -1");
        let generation: u64 = generation.trim().parse().unwrap();
        assert!(generation > std::mem::replace(&mut reached, generation));
        let expected = jumped(load("r-pentomino"), generation, &Default::default());
        sandbox.ok("ducklife sql --db life.duckdb --format csv 'FROM cells' > stored.csv");
        assert_eq!(cells_of(&load(sandbox.path("stored.csv"))), cells_of(&expected));
    }
}

#[test]
fn a_board_too_large_for_the_table_is_played_questioned_in_part_and_saved() {
    let sandbox = Sandbox::new();
    sandbox.ok("ducklife jump gosper-glider-gun -g 3e12 -o gun.mc");
    let mut viewer = view(&sandbox, "gun.mc");
    viewer.sees("live 500,000,000,036").send("g+30\r").sees("live 500,000,000,041").send("n").sees("000,031 ");
    viewer.asks("SELECT count(*) FROM cells", "`cells` cannot hold").asks("DELETE FROM cells", "cannot hold");
    viewer.send("u").sees("000,030 ").send(&"+".repeat(40)).sees("███████████████");
    viewer.send("x").sees("cannot hold").send("-----").loses("█").send(&drag(16, (0, 0), (79, 21)));
    viewer.asks("SELECT count(*) BETWEEN 5 AND 200 AS some_gliders FROM selection", "true");
    viewer.send("wlater.mc\r").sees("saved later.mc");
    assert_mentions(
        sandbox.ok("ducklife jump later.mc --json"),
        r#""generation":3000000000030,"population":500000000041,"#,
    );
}
