//! Seeing inside a step: its CTEs, its tour, lit queries, the console's commands, and the examples.

use std::collections::HashSet;

use ducklife::geometry::CellSet;
use ducklife::pattern::Pattern;
use ducklife::step::Step;
use vt100::Color;

use crate::screen::*;
use crate::support::*;

const MINE: &str = "WITH \"Sent\" AS (SELECT x + dx AS x, y + dy AS y FROM cells, deltas),
-- These are born.
births AS (SELECT x, y, count(*) AS k FROM \"Sent\" GROUP BY ALL HAVING k = 3), sizes(size) AS (SELECT count(*) FROM births)
SELECT x, y FROM births";

fn colours_of(png: Vec<u8>) -> HashSet<Vec<u8>> {
    let mut decoder = png::Decoder::new(std::io::Cursor::new(png));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    pixels.chunks(3).map(<[u8]>::to_vec).collect()
}

#[test]
fn the_ctes_of_the_running_step_can_be_queried_by_name() {
    let mut simulation = simulate(load("blinker"));
    assert_eq!(simulation.ask("SELECT count(*), (SELECT max(n) FROM counts) FROM neighbours"), "24,3");
    assert_mentions(simulation.set_step(Step::new("stale", "SELECT x, y FROM counts")).unwrap_err(), "does not exist");
    simulation.set_step(Step::new("mine", MINE)).unwrap();
    assert_eq!(simulation.ask("SELECT count(*), (FROM sizes), (SELECT sum(k) FROM births) FROM sent"), "24,2,6");
    assert_mentions(simulation.try_ask("FROM counts").unwrap_err(), "does not exist");
    simulation.set_step(Step::default()).unwrap();
    assert_mentions(simulation.try_ask("FROM births").unwrap_err(), "--record");
    assert_eq!(simulation.ask("CREATE TABLE counts AS SELECT 7") + &simulation.ask("FROM counts"), "7");
    assert_eq!(simulation.run(2), cells_of(&load("blinker")));
}

#[test]
fn the_tour_has_a_page_for_each_cte_whatever_its_name() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.sql", MINE);
    let mut viewer = view(&sandbox, "blinker --step mine.sql");
    viewer.send("s").sees("rule: this is B3/S3").sees("batched: yes").sees("ms to plan").send("i").sees("1/6: cells");
    viewer.send(RIGHT).send(RIGHT).sees("3/6: Sent").sees("24 rows on screen");
    viewer.send(RIGHT).sees("4/6: births").sees("-- These are born.").sees("2 rows on screen");
    viewer.send(RIGHT).sees("5/6: sizes").sees("1 row:").send(RIGHT).sees("6/6: the rule").sees("×");
}

#[test]
fn a_further_column_colours_a_query_with_a_legend() {
    let sandbox = Sandbox::new();
    let shown = sandbox.run("ducklife sql -p blinker -g 3 --record '.show FROM heat_map'");
    assert_eq!((&*shown.stdout, &*shown.stderr), (".O.\nO3O\n.O.\n", "generations:  O 2  2 3  3 4\n"));
    let mut script = ".save ramp.png SELECT range AS x, 0 AS y, range / 99 AS share FROM range(100)\n".to_string();
    script += "ALTER TABLE cells ADD COLUMN colour VARCHAR; UPDATE cells SET colour = ['red', '#ff0000', '#123456'][x + 1];\n";
    sandbox.write("script", script + ".save two words.png");
    sandbox.ok("ducklife sql -p blinker < script");
    assert!(colours_of(sandbox.read("ramp.png")).len() > 60);
    assert_eq!(
        colours_of(sandbox.read("two words.png")),
        [vec![13, 17, 23], vec![255, 0, 0], vec![0x12, 0x34, 0x56]].into()
    );

    let mut viewer = start(&sandbox, "COLORTERM=truecolor exec ducklife --paused block");
    viewer.sees("paused").asks("SELECT x, y, 'Red' AS colour FROM cells", "colour  █ Red");
    let is_red = |screen: &vt100::Screen| screen.cell(11, 40).unwrap().fgcolor() == Color::Rgb(255, 0, 0);
    viewer.until("a red cell", is_red).send("wlit.png\r").sees("saved");
    assert!(colours_of(sandbox.read("lit.png")).contains(&vec![255, 0, 0]));
}

#[test]
fn the_console_has_the_shells_commands_and_completion() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "block");
    viewer.send(":.lo\t r-pen\t\r").sees("live 5 ").send(".jump 1103\r").sees("gen 1103  live 116 ");
    viewer.send(".ti\t on\rSELECT count(*) FROM neighbour\t").sees("neighbourhood  neighbours");
    viewer.send("s\r").sees("928").sees("1 row, ").sees(" ms ─").send(".use highlife\r").sees("B36/S23");
    viewer.send(".save -\r").sees("stdout belongs").send(".quit\r");
    assert_eq!(viewer.ends(), 0);
    assert_mentions(sandbox.run("ducklife sql '.timer on\nSELECT 1'").stderr, " ms");
}

#[test]
fn the_step_menu_starts_an_example_on_a_board_of_its_own() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "glider");
    viewer.send("Mlangton\r").sees("live 1 ").send("nnn").sees("gen 3  live 4 ").send("Mlenia\r").sees("gen 0 ");
    viewer.send("n").sees("gen 1 ").send("uuu").sees("gen 2  live 3 ").send("n").sees("gen 3  live 4 ");
    viewer.send("Mhighlife\t").sees("B36/S23").send("Mgenerations\t").loses("B36").sees("/4");
}

#[test]
fn the_examples_that_bring_cells_do_what_they_are_known_for() {
    let start = |name| try_simulate(Pattern::of(CellSet::EMPTY), Step::built_in(name).ok(), false).unwrap();
    assert_eq!(start("rule-30").run(3), picture("...O\n..OOO\n.OO..O\nOO.OOOO").moved(-3, 0));

    let mut sandpile = start("sandpile");
    sandpile.run(300);
    let is_symmetric = "(SELECT count(*) FROM (SELECT -y, x, state FROM cells EXCEPT FROM cells)) = 0";
    assert_eq!(sandpile.ask(&format!("SELECT sum(state), {is_symmetric} FROM cells")), "604,true");

    let (mut ant, place) = (start("ant"), "SELECT x, y FROM cells WHERE heading IS NOT NULL");
    let places = [10_500, 104].map(|generations| (ant.run(generations), ant.ask(place)).1);
    let [before, after] = places.map(|place| place.split(',').map(|at| at.parse().unwrap()).collect::<Vec<i64>>());
    assert_eq!([0, 1].map(|axis| before[axis].abs_diff(after[axis])), [2, 2], "the highway");

    let mut lenia = start("lenia");
    lenia.run(100);
    assert_eq!(
        lenia.ask("SELECT sum(amount) BETWEEN 40 AND 48, abs(avg(x) - 8) + abs(avg(y) - 8) > 25 FROM cells"),
        "true,true"
    );
}

#[test]
fn two_common_mistakes_are_told_their_remedy() {
    let sandbox = Sandbox::new();
    sandbox.write("unnamed.sql", "SELECT x + 1, y FROM cells");
    sandbox.write("drift.sql", "SELECT x + 1 AS x, y FROM cells");
    sandbox.fails("ducklife run glider -g 1 --step unnamed.sql", 1, "`AS x`");
    sandbox.fails("ducklife run glider -g 9 --step drift.sql --board 8x8 --wrap", 1, "wrap_x");
    sandbox.fails("ducklife run glider -g 9 --step drift.sql --board 8x8", 1, "on_board");
}
