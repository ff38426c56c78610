//! The native engines reach the board that the SQL step does.

use ducklife::cancel::{Cancel, Interrupted};
use ducklife::geometry::{Cell, CellSet, Size, Topology};
use ducklife::native::{self, Engine, Options};
use ducklife::pattern::{Pattern, Soup};
use ducklife::simulation::Source;
use proptest::prelude::*;

use crate::naive::{Case, boards, cases, life, rules, seeded};
use crate::support::*;

fn with(engine: Engine) -> Options {
    Options { engine, ..Options::default() }
}

fn soup(side: i64) -> Pattern {
    try_load(Source::Soup(Soup { size: Size { width: side, height: side }, density: 0.35, seed: 5 })).unwrap()
}

fn check_every_engine(case: &Case, generations: u64) {
    let expected = simulate(case.pattern()).run(generations);
    let check = |options: Options| {
        assert_eq!(cells_of(&jumped(case.pattern(), generations, &options)), expected, "{options:?}")
    };
    for simd in native::simd_levels() {
        check(Options { simd, ..with(Engine::Tiles) });
        check(Options { simd, ..with(Engine::HashLife) });
    }
    check(with(Engine::Auto));
    check(Options { memory: 100_000 + 32 * case.cells.population() as usize, ..with(Engine::HashLife) });
    let two_threads = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    two_threads.install(|| check(Options { tiles_per_thread: 1, ..with(Engine::Tiles) }));
}

/// Boards so much larger than the soup that they are not held as an array of bits.
fn vast_boards() -> impl Strategy<Value = Topology> {
    let suffixes = [
        "T90001,70000",
        "T90000+7,70001",
        "T90000,70001-70000",
        "K90000*+1,70001",
        "C90001,70000",
        "S90000",
        "P90000,70000",
    ];
    prop::sample::select(suffixes.to_vec()).prop_map(|suffix| Topology::from_suffix(suffix).unwrap())
}

proptest! {
    #![proptest_config(seeded(50))]

    #[test]
    fn every_engine_equals_sql(case in cases(rules(), boards()), generations in 1..70u64) {
        check_every_engine(&case, generations);
    }

    #[test]
    fn every_engine_equals_sql_on_vast_boards(case in cases(rules(), vast_boards()), generations in 1..25u64) {
        check_every_engine(&case, generations);
    }

    #[test]
    fn every_engine_equals_sql_far_into_life(case in cases(life(), prop_oneof![Just(Topology::PLANE), boards()]), generations in 100..700u64) {
        check_every_engine(&case, generations);
    }
}

/// Rules that differ from Life in a few letters have code of their own for each letter.
#[test]
fn each_letter_alone_changes_life_as_it_should() {
    let letters = ["", "ce", "aceikn", "aceijknqry", "aceijknqrtwyz", "aceijknqry", "aceikn", "ce", ""];
    let letters =
        letters.iter().enumerate().flat_map(|(count, letters)| letters.chars().map(move |letter| (count, letter)));
    let changed = |life: &str, count: usize, letter: char| match count.to_string() {
        count if life.contains(&count) => life.replace(&count, &format!("{count}-{letter}")),
        count => format!("{life}{count}{letter}"),
    };
    let rules = letters.flat_map(|(count, letter)| {
        [format!("B{}/S23", changed("3", count, letter)), format!("B3/S{}", changed("23", count, letter))]
    });
    // Each of the 512 blocks, side by side.
    let blocks =
        (0..512).flat_map(|block| (0..9).filter(move |bit| block >> bit & 1 == 1).map(move |bit| (block, bit)));
    let cells: CellSet =
        blocks.map(|(block, bit)| Cell::new(block % 32 * 3 + bit % 3, block / 32 * 3 + bit / 3)).collect();
    for rule in rules.chain(["B38/S2-a3", "B3/S02-a3", "B3/S02-a38", "B36-k/S2"].map(String::from)) {
        let case = Case { cells: cells.clone(), rule: rule.parse().unwrap(), topology: Topology::PLANE };
        let expected = case.after(1);
        for simd in native::simd_levels() {
            let options = Options { simd, ..with(Engine::Tiles) };
            assert!(cells_of(&jumped(case.pattern(), 1, &options)) == expected, "{rule}, {simd:?}");
        }
    }
}

/// Only a wide board is swept a column at a time.
#[test]
fn a_wide_full_board_is_the_same_as_in_sql() {
    for (rule, board) in [("B3/S23", "T700,53"), ("B36/S125", "P510,40"), ("B3/S2-i34q", "K575*,35")] {
        let topology = Topology::from_suffix(board).unwrap();
        let cells = cells_of(&soup(700)).cropped(topology.extent());
        check_every_engine(&Case { cells, rule: rule.parse().unwrap(), topology }, 3);
    }
}

#[test]
fn a_long_chaotic_run_is_the_same_by_every_route() {
    let on_threads = |threads, options: &Options| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| cells_of(&jumped(soup(300), 9001, options)))
    };
    let expected = on_threads(1, &with(Engine::HashLife));
    for options in [
        with(Engine::Auto),
        with(Engine::HashLife),
        Options { tiles_per_thread: 10, ..with(Engine::Tiles) },
        Options { memory: 1 << 20, ..with(Engine::HashLife) },
        Options { memory: 1 << 20, ..with(Engine::Auto) },
    ] {
        for threads in [2, 5] {
            assert!(on_threads(threads, &options) == expected, "{threads} threads, {options:?}");
        }
    }
}

#[test]
fn populations_and_places_stay_exact_beyond_any_table() {
    let sandbox = Sandbox::new();
    let far = 1u64 << 58;
    assert_mentions(
        sandbox.ok("ducklife jump glider -g 2^60 --json"),
        &format!("[{far},{far},{},{}]", far + 2, far + 2),
    );
    sandbox.ok("ducklife jump gosper-glider-gun -g 3e15 -o gun.mc");
    assert_mentions(
        sandbox.ok("ducklife jump gun.mc -g 30 --json"),
        r#""generation":3000000000000030,"population":500000000000041,"#,
    );
    sandbox.fails("ducklife run gun.mc -g 1", 1, "100 million");
    sandbox.fails("ducklife jump gun.mc -o gun.rle", 1, "macrocell");
    sandbox.fails("ducklife jump lwss -g 9e18", 1, "past coordinate");
    sandbox.fails("ducklife jump gun.mc -g 9223372036854775807", 1, "2^63");
}

#[test]
fn a_small_torus_is_jumped_by_its_cycle() {
    let sandbox = Sandbox::new();
    let drawn = |generations| sandbox.ok(&format!("ducklife jump glider --board 9x9 --wrap --print -g {generations}"));
    assert_eq!(drawn(36_000_000_000_005u64), drawn(5));
}

#[test]
fn a_cancelled_jump_says_so() {
    let cancel = Cancel::default();
    cancel.set();
    for engine in [Engine::Auto, Engine::Tiles, Engine::HashLife] {
        let error = native::jump(soup(100), 1 << 40, &with(engine), &cancel, &mut |_| {}).err().unwrap();
        assert!(error.is::<Interrupted>());
    }
}

#[test]
fn a_result_too_large_for_the_table_leaves_the_board() {
    let mut gun = simulate(load("gosper-glider-gun"));
    let before = gun.cells();
    assert_mentions(gun.jump(1 << 32, &Default::default(), &mut |_| {}).unwrap_err(), "the board is as it was");
    assert_eq!((gun.cells(), gun.board().generation), (before, 0));
    gun.jump(300, &Default::default(), &mut |_| {}).unwrap();
    assert_eq!(gun.ask("SELECT generation, population FROM stats"), "0,36;300,86");
}

#[test]
fn jump_refuses_what_it_would_get_wrong() {
    let sandbox = Sandbox::new();
    sandbox.fails("ducklife jump glider -g 1 --step walls", 1, "custom step");
    sandbox.fails("ducklife jump glider -g 1 --rule Bosco --engine hashlife", 1, "range rule");
    sandbox.fails("ducklife jump gosper-glider-gun -g 2^50 --memory 200K", 1, "raise --memory");
    sandbox.fails("ducklife jump glider -g 1 --record", 2, "--record");
    sandbox.fails("ducklife sql -p glider 'INSERT INTO deltas VALUES (2, 0);\n.jump 5'", 1, "edited `deltas`");
    sandbox.fails("ducklife jump --soup 2000x2000 -g 9 --memory 100K", 1, "--memory");
}

#[test]
fn the_repeats_of_a_bounded_board_are_skipped_however_large_or_thin_it_is() {
    let sandbox = Sandbox::new();
    for (start, far, near) in [
        ("block --rule B3/S23:T0,20", "2^40", "0"),
        ("glider --board 1000x1000 --wrap", "1000000000007", "7"),
        ("glider --board 100000x100000", "1e15", "1e6"),
    ] {
        let [far, near] = [far, near].map(|generations| {
            sandbox.ok(&format!("ducklife jump {start} -g {generations} -o end.csv > /dev/null && cat end.csv"))
        });
        assert_eq!(far, near, "{start}");
    }
    assert_mentions(
        sandbox.ok("ducklife jump glider --rule B3/S23:T0,20 -g 80e9"),
        "from (19999999999, 9) to (20000000001, 11)",
    );
    let thin = "--soup 3x300 --seed 1 --wrap --rule B2/S34H -g 9 -o end.csv && cat end.csv";
    assert_eq!(sandbox.ok(&format!("ducklife jump {thin}")), sandbox.ok(&format!("ducklife run {thin}")));
}
