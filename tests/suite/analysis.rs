//! `objects` and `identify`.

use ducklife::geometry::{CellSet, Topology};
use ducklife::pattern::Pattern;
use ducklife::rule::Rule;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::naive::{Case, boards, cases, life, seeded};
use crate::support::*;

fn names(cells: &CellSet, topology: Topology) -> Vec<&'static str> {
    objects_of(cells, Rule::life(), topology)
        .iter()
        .map(|object| object.species().map_or("unknown", |species| species.name.unwrap_or("unnamed")))
        .collect()
}

#[test]
fn the_r_pentomino_peaks_at_319_and_leaves_25_objects() {
    let mut simulation = simulate(load("r-pentomino"));
    simulation.run(1103);
    assert_eq!(simulation.ask("SELECT generation, population FROM stats ORDER BY population DESC LIMIT 1"), "821,319");
    assert_eq!(
        simulation.ask("SELECT count(*), name FROM objects GROUP BY name ORDER BY 1 DESC, name"),
        "8,block;6,glider;4,beehive;4,blinker;1,boat;1,loaf;1,ship"
    );
}

#[test]
fn acorn_leaves_13_gliders() {
    let mut simulation = simulate(jumped(load("acorn"), 5206, &Default::default()));
    assert_eq!(simulation.ask("SELECT count(*) FROM objects WHERE (name, apgcode, kind, period, abs(dx)) = ('glider', 'xq4_153', 'spaceship', 4, 1)"), "13");
}

#[test]
fn an_object_is_one_in_every_phase() {
    for name in [
        "pulsar",
        "pentadecathlon",
        "beacon",
        "toad",
        "lightweight spaceship",
        "middleweight spaceship",
        "heavyweight spaceship",
    ] {
        let case = Case { cells: cells_of(&load(name)), rule: Rule::life(), topology: Topology::PLANE };
        case.generations().take(15).for_each(|phase| assert_eq!(names(&phase, Topology::PLANE), [name]));
    }
}

#[test]
fn neighbours_are_separate_only_if_they_can_stand_alone() {
    let named = |rows| names(&picture(rows), Topology::PLANE);
    assert_eq!(named("OO.OO\nOO.OO"), ["block", "block"]);
    assert_eq!(named("O..O\nOOOO\n\nOOOO\nO..O"), ["unnamed"]);
    assert_eq!(named("OOO\n\n\nOOO"), ["unknown"]);
    assert_eq!(named("OO.......OO\nO........OO"), ["unknown", "block"]);
}

#[test]
fn edges_are_taken_into_account() {
    let on = |suffix, rows| names(&picture(rows), Topology::from_suffix(suffix).unwrap());
    assert_eq!(on("T9,9", "O.......O\nO.......O"), ["block"]);
    assert_eq!(on("T9,9", ".O.\n..O\nOOO"), ["glider"]);
    assert_eq!(on("P9,9", "OOO"), ["unknown"]);
}

#[test]
fn an_object_of_thousands_of_cells_is_recognised() {
    // A barber pole.
    let end = 3 + 2 * 600;
    let pole = (2..end - 2).step_by(2).flat_map(|at| [(at, at - 1), (at, at + 1)]);
    let ends = [(0, 0), (1, 0), (0, 1), (end - 1, end - 2), (end - 1, end - 1), (end - 2, end - 1)];
    let cells = cells_at(&pole.chain(ends).collect::<Vec<_>>());
    let found = objects_of(&cells, Rule::life(), Topology::PLANE);
    let periods: Vec<_> = found.iter().map(|object| object.species().map(|species| species.motion.period)).collect();
    assert_eq!(periods, [Some(2)]);
}

#[test]
fn objects_refuses_a_custom_step_and_has_no_rows_on_an_empty_board() {
    Sandbox::new().fails("ducklife sql -p glider --step age 'FROM objects'", 1, "custom step");
    assert_eq!(simulate(Pattern::of(CellSet::EMPTY)).ask("SELECT count(*) FROM objects"), "0");
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn populations_add_up(case in cases(life(), boards()), generations in 0..300u64) {
        let cells = cells_of(&jumped(case.pattern(), generations, &Default::default()));
        let found = objects_of(&cells, case.rule, case.topology);
        prop_assert_eq!(found.iter().map(|object| object.cells.population()).sum::<u64>(), cells.population());
    }
}

#[test]
fn identify_names_each_kind_and_goes_on_past_a_bad_file() {
    let ran = Sandbox::new().run("ducklife identify block missing.rle pentadecathlon lwss r-pentomino diehard gosper-glider-gun -g 2000 --format json");
    assert_eq!(ran.status, 1);
    assert_mentions(ran.stderr, "missing.rle");
    let rows: Vec<Value> = serde_json::from_str(&ran.stdout).unwrap();
    let facts: Vec<_> = rows
        .iter()
        .map(|row| json!(["kind", "period", "velocity", "apgcode", "lifespan"].map(|key| &row[key])))
        .collect();
    let expected = [
        json!(["still life", 1, null, "xs4_33", null]),
        json!(["oscillator", 15, null, "xp15_4r4z4r4", null]),
        json!(["spaceship", 4, "c/2 orthogonal", "xq4_6frc", null]),
        json!(["methuselah", null, null, null, 1103]),
        json!(["methuselah", null, null, null, 130]),
        json!(["unknown", null, null, null, null]),
    ];
    assert_eq!(facts, expected);
    assert_eq!(rows[3]["census"], "8 block, 6 glider, 4 beehive, 4 blinker, 1 boat, 1 loaf, 1 ship");
}

#[test]
fn a_hexagonal_object_has_one_apgcode_however_it_lies() {
    for cells in ["2o!", "o$o!", "o$bo!"] {
        assert_mentions(Sandbox::new().ok(&format!("echo '{cells}' | ducklife identify - --rule B2/S34H")), "xp2_3 ");
    }
}
