//! Rule tables, range rules, B0 and Generations: SQL and each engine against an automaton that is written out here.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use ducklife::geometry::{Cell, Edges, Layers, Rect, Topology};
use ducklife::native::{Engine, Options, simd_levels};
use ducklife::pattern::{BoardRule, Capacity, Cells, Format, Pattern};
use ducklife::rule::{Nearby, Rule};
use ducklife::simulation::Source;
use proptest::prelude::*;

use crate::naive::{boards, seeded};
use crate::screen::*;
use crate::support::*;

/// The state at a distance from the cell in question.
type Around<'a> = &'a dyn Fn(i64, i64) -> u8;

#[derive(Clone)]
struct Automaton {
    text: String,
    rule: Rule,
    fate: Arc<dyn Fn(Around) -> u8>,
}

impl fmt::Debug for Automaton {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Automaton {
    /// The state of the places that are not kept. As in Golly, it is alive from the start if it then stays so.
    fn background(&self, generation: u64) -> u8 {
        let after = |state: u8| (self.fate)(&|_, _| state);
        u8::from(after(0) == 1 && (after(1) == 1 || generation % 2 == 1))
    }

    fn next(&self, cells: &Layers, topology: Topology, generation: u64) -> Layers {
        let reached = |(cell, _)| Rect::of(cell).widened(self.rule.range()).cells().filter_map(|at| topology.wrap(at));
        let fate = |cell: Cell| {
            let kept = |dx, dy| topology.wrap(cell.moved(dx, dy)).map_or(0, |seen| cells.number_at(seen));
            (cell, (self.fate)(&|dx, dy| kept(dx, dy) ^ self.background(generation)) ^ self.background(generation + 1))
        };
        cells
            .cells()
            .flat_map(reached)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .map(fate)
            .filter(|cell| cell.1 > 0)
            .collect()
    }
}

fn fading(own: u8, lives: bool, states: u8) -> u8 {
    if lives && own < 2 { 1 } else { (own + u8::from(own > 0)) % states }
}

/// Generations, and with two states perhaps B0.
fn life_likes() -> impl Strategy<Value = Automaton> {
    (0..512u16, 0..512u16, 2..6u8).prop_map(|(birth, survival, states)| {
        let birth = if states == 2 { birth | 1 } else { birth & !1 };
        let digits = |counts: u16| String::from_iter((0..9).filter(|n| counts >> n & 1 == 1).map(|n| n.to_string()));
        let text = format!("B{}/S{}/C{states}", digits(birth), digits(survival));
        let fate = move |at: Around| {
            let n = Rect::new(-1, -1, 1, 1).cells().filter(|by| (by.x, by.y) != (0, 0) && at(by.x, by.y) == 1).count();
            fading(at(0, 0), if at(0, 0) == 0 { birth } else { survival } >> n & 1 == 1, states)
        };
        Automaton { rule: text.parse().unwrap(), text, fate: Arc::new(fate) }
    })
}

fn range_rules() -> impl Strategy<Value = Automaton> {
    let letters = prop::sample::select(Vec::from_iter("MMNC2BD+X*#HA3GWW@".chars()));
    let shares = prop::array::uniform6(0..=20i64);
    let digits = (prop::collection::vec(0..16i64, 81), prop::option::of(prop::collection::vec(0..4i64, 4)));
    (1..5i64, prop_oneof![Just(2), 3..5u8], letters, shares, digits).prop_filter_map(
        "B0 has two states",
        |(range, states, letter, shares, (digits, sent))| {
            let (side, sent) =
                (2 * range + 1, sent.filter(|_| letter == 'W').map(|sent| sent[..states.into()].to_vec()));
            let hex = |digits: &[i64]| String::from_iter(digits.iter().map(|digit| format!("{digit:x}")));
            let spelt = match letter {
                'W' => {
                    hex(&digits[..(side * side) as usize])
                        + &sent.as_ref().map_or(String::new(), |sent| format!(",{}", hex(sent)))
                }
                '@' => hex(&digits[..(side * side / 4) as usize]),
                _ => String::new(),
            };
            let weight = move |x: i64, y: i64| {
                let (at, steps) = ((y + range) * side + x + range, x.abs() + y.abs());
                let bit = at - i64::from(2 * at > side * side);
                i64::from(match letter {
                    'W' => return if digits[at as usize] < 8 { digits[at as usize] } else { 8 - digits[at as usize] },
                    'G' => return (range + 1 - x.abs()) * (range + 1 - y.abs()),
                    _ if steps == 0 => false,
                    '@' => digits[bit as usize / 4] << (bit % 4) & 8 != 0,
                    'N' => steps <= range,
                    'C' => (x as f64).hypot(y as f64) < range as f64 + 0.5,
                    '2' => (x as f64).hypot(y as f64) <= range as f64,
                    'B' | 'D' => (steps % 2 == 1) == (letter == 'B'),
                    '+' => x * y == 0,
                    'X' => x * x == y * y,
                    '*' => x * y * (x * x - y * y) == 0,
                    '#' => x * x == 1 || y * y == 1,
                    'H' => x * y >= 0 || steps <= range,
                    'A' => x * y * (x - y) == 0,
                    '3' => (x * y == 0 && x + y < 0) || (x == y && x > 0),
                    _ => true,
                })
            };
            let places = move || Rect::new(-range, -range, range, range).cells();
            let most: i64 =
                places().map(|by| weight(by.x, by.y).max(0)).sum::<i64>() * sent.iter().flatten().max().unwrap_or(&1);
            let [birth, survival, more] =
                [0, 2, 4].map(|at| most * shares[at] / 60..=most * (shares[at] + 2 * shares[at + 1]) / 60);
            let [b, s, m] = [&birth, &survival, &more].map(|counts| format!("{}-{}", counts.start(), counts.end()));
            let text = format!("R{range},C{states},S{s},{m},B{b},N{letter}{spelt}");
            let fate = move |at: Around| {
                let value = |state: u8| sent.as_ref().map_or((state == 1).into(), |sent| sent[usize::from(state)]);
                let n: i64 = places().map(|by| weight(by.x, by.y) * value(at(by.x, by.y))).sum();
                fading(
                    at(0, 0),
                    if at(0, 0) == 0 { birth.contains(&n) } else { survival.contains(&n) || more.contains(&n) },
                    states,
                )
            };
            Some(Automaton { rule: text.parse().ok()?, text, fate: Arc::new(fate) })
        },
    )
}

const MOORE: &[(i64, i64)] = &[(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)];
const VON_NEUMANN: &[(i64, i64)] = &[(0, -1), (1, 0), (0, 1), (-1, 0)];
const HEXAGONAL: &[(i64, i64)] = &[(0, -1), (1, 0), (1, 1), (0, 1), (-1, 0), (-1, -1)];

/// Whether each of the states can be given a set of its own that has it.
fn can_be_matched(sets: &[u8], states: &[u8]) -> bool {
    let rest = |at: usize| [&sets[..at], &sets[at + 1..]].concat();
    let mut choices = (0..sets.len()).filter(|&at| !sets[..at].contains(&sets[at]));
    states.is_empty() || choices.any(|at| sets[at] >> states[0] & 1 == 1 && can_be_matched(&rest(at), &states[1..]))
}

fn tables() -> impl Strategy<Value = Automaton> {
    // A neighbourhood, a symmetry, the turns in that, and whether it mirrors. `permute` has no turns.
    #[rustfmt::skip]
    let kinds = prop::sample::select(vec![
        ("Moore", MOORE, "none", 1, false), ("Moore", MOORE, "rotate4", 4, false), ("Moore", MOORE, "rotate8", 8, false),
        ("Moore", MOORE, "rotate4reflect", 4, true), ("Moore", MOORE, "reflect_horizontal", 1, true),
        ("Moore", MOORE, "permute", 0, false), ("vonNeumann", VON_NEUMANN, "rotate4", 4, false),
        ("vonNeumann", VON_NEUMANN, "permute", 0, false), ("hexagonal", HEXAGONAL, "rotate3", 3, false),
        ("hexagonal", HEXAGONAL, "rotate6reflect", 6, true), ("oneDimensional", &[(-1, 0), (1, 0)], "none", 1, false),
        ("oneDimensional", &[(-1, 0), (1, 0)], "reflect", 0, false),
    ]);
    let set = prop_oneof![3 => Just(255u8), 1 => Just(254), 1 => prop::sample::select(vec![1, 2, 3, 5, 6])];
    let transitions = prop::collection::vec((prop::collection::vec(set, 9), 0..7u8), 3..10);
    (kinds, 2..8u8, transitions).prop_map(|((name, ring, symmetry, turns, mirrors), states, mut transitions)| {
        transitions.insert(0, (vec![1; 9], 0));
        let (mut variables, mut lines) = (String::new(), String::new());
        for (line, (sets, fate)) in transitions.iter().enumerate() {
            for (at, set) in sets[..=ring.len()].iter().enumerate() {
                let members =
                    Vec::from_iter((0..states).filter(|state| set >> state & 1 == 1).map(|state| state.to_string()));
                variables += &format!("var v{line}_{at}={{{}}}\n", members.join(","));
                lines += &format!("v{line}_{at},");
            }
            lines += &format!("{}\n", fate % states);
        }
        let text = format!(
            "@RULE Random\n@TABLE\nn_states:{states}\nneighborhood:{name}\nsymmetries:{symmetry}\n{variables}{lines}"
        );
        let fate = move |at: Around| {
            let (around, n) = (Vec::from_iter(ring.iter().map(|&(dx, dy)| at(dx, dy))), ring.len());
            let fits = |sets: &[u8], turn: usize, way: usize| {
                (0..n).all(|i| sets[i] >> around[(turn * n / turns + way * i) % n] & 1 == 1)
            };
            let matches = |sets: &[u8]| match turns {
                0 => can_be_matched(sets, &around),
                _ => (0..turns).any(|turn| fits(sets, turn, 1) || (mirrors && fits(sets, turn, n - 1))),
            };
            let first = transitions.iter().find(|(sets, _)| sets[0] >> at(0, 0) & 1 == 1 && matches(&sets[1..=n]));
            first.map_or(at(0, 0), |(_, fate)| fate % states)
        };
        Automaton { rule: Nearby::Text(text.clone()).rule("Random").unwrap(), text, fate: Arc::new(fate) }
    })
}

#[derive(Clone, Debug)]
struct Case {
    automaton: Automaton,
    topology: Topology,
    cells: Layers,
    generation: u64,
}

impl Case {
    fn pattern(&self) -> Pattern {
        let rule = BoardRule::Known(self.automaton.rule.clone());
        Pattern {
            rule,
            topology: self.topology,
            generation: self.generation,
            ..Pattern::of(Cells::Layers(self.cells.clone()))
        }
    }

    fn after(&self, generations: u64) -> Layers {
        (self.generation..self.generation + generations)
            .fold(self.cells.clone(), |cells, at| self.automaton.next(&cells, self.topology, at))
    }
}

/// A small soup across the corner of the board, or of four sheets.
fn cases(boards: impl Strategy<Value = Topology>) -> impl Strategy<Value = Case> {
    let soup = prop::collection::vec((-5..5i64, -5..5i64, 0..60u8), 1..70);
    (prop_oneof![life_likes(), range_rules(), tables()], boards, soup, 0..2u64).prop_filter_map(
        "the rule must suit the board",
        |(automaton, topology, soup, generation)| {
            let place = |at: i64, side: Option<i64>| side.map_or(at, |side| at.rem_euclid(side));
            let state = |random: u8| if random < 30 { 1 } else { 1 + random % (automaton.rule.states() as u8 - 1) };
            let cells = soup.into_iter().map(|(x, y, random)| {
                (Cell::new(place(x, topology.width()), place(y, topology.height())), state(random))
            });
            let cells = std::collections::BTreeMap::from_iter(cells).into_iter().collect();
            automaton.rule.check_board(topology).ok().map(|()| Case { automaton, topology, cells, generation })
        },
    )
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn sql_and_the_engines_equal_the_automaton_on_every_board(case in cases(boards())) {
        let expected = case.after(4);
        let mut simulation = simulate(case.pattern());
        simulation.run(4);
        prop_assert_eq!(&layers_of(&simulation.pattern().unwrap()), &expected);
        for simd in simd_levels() {
            prop_assert_eq!(&layers_of(&jumped(case.pattern(), 4, &Options { simd, ..Options::default() })), &expected);
        }
    }

    #[test]
    fn hashlife_and_sheets_agree_over_long_runs(case in cases(Just(Topology::PLANE)), generations in 1..70u64) {
        prop_assume!(case.automaton.rule.range() == 1);
        let [sheets, hashlife] = [Engine::Tiles, Engine::HashLife].map(|engine| Options { engine, tiles_per_thread: 1, ..Options::default() });
        prop_assert_eq!(layers_of(&jumped(case.pattern(), generations, &hashlife)), layers_of(&jumped(case.pattern(), generations, &sheets)));
    }

    #[test]
    fn files_keep_the_states_the_rule_and_the_parity(case in cases(boards()), is_macrocell: bool) {
        let (sandbox, mut text) = (Sandbox::new(), Vec::new());
        if is_macrocell { Format::Macrocell } else { Format::Rle }.write(&case.pattern(), &mut text).unwrap();
        sandbox.write("Random.rule", &case.automaton.text);
        let read = load(sandbox.write("case", text));
        prop_assert_eq!((layers_of(&read), read.rule, read.generation), (case.cells.clone(), case.pattern().rule, case.generation));
    }

    #[test]
    fn no_text_makes_a_reader_of_rules_panic(automaton in prop_oneof![range_rules(), tables()], at: prop::sample::Index, cut in 0..9usize, noise in "[-0-9a-cRSBNCMW@,.:={}# \n\u{e9}]{0,12}") {
        let at = at.index(automaton.text.len());
        let text = [&automaton.text[..at], &noise, automaton.text.get(at + cut..).unwrap_or_default()].concat();
        for read in [Nearby::Text(text.clone()).rule("Damaged"), Nearby::Text(format!("@TREE\n{noise}")).rule("Damaged"), text.parse()] {
            read.inspect_err(|error| assert_mentions(error, "cannot run the rule")).ok();
        }
    }
}

proptest! {
    #![proptest_config(seeded(25))]

    #[test]
    fn a_small_board_is_right_after_its_repeats_are_skipped(case in cases(prop::sample::select(vec!["T4,3", "P3,4", "T5+1,2"]).prop_map(|suffix| Topology::from_suffix(suffix).unwrap()))) {
        let mut seen = vec![(case.cells.clone(), case.generation % 2)];
        let first = loop {
            let (cells, parity) = seen.last().unwrap();
            let next = (case.automaton.next(cells, case.topology, *parity), 1 - parity);
            match seen.iter().position(|earlier| *earlier == next) {
                Some(first) => break first as u64,
                None => seen.push(next),
            }
        };
        let expected = &seen[(first + (10u64.pow(15) - first) % (seen.len() as u64 - first)) as usize].0;
        prop_assert_eq!(&layers_of(&jumped(case.pattern(), 10u64.pow(15), &Options::default())), expected);
    }
}

#[test]
fn a_rule_that_leans_one_way_is_refused_on_twisted_edges() {
    let rule: Rule = "R2,C0,S2,B2,N3".parse().unwrap();
    assert_mentions(
        rule.check_board(Topology::new(Some(9), Some(9), Edges::Sphere).unwrap()).unwrap_err(),
        "leans one way",
    );
    Sandbox::new().fails(
        "ducklife sql -p glider --board 9x9 \"UPDATE board SET rule = 'R2,C0,S2,B2,N3', edges = 'klein x'\"",
        1,
        "leans",
    );
}

#[test]
#[cfg_attr(not(has_golly5), ignore = "needs GOLLY5")]
fn golly_5s_patterns_hold_through_jump_and_up_to_range_3_through_sql() {
    check_golly_5(3);
}

#[test]
#[ignore = "slow; needs GOLLY5"]
fn golly_5s_patterns_hold_up_to_range_10_through_sql() {
    check_golly_5(10);
}

fn check_golly_5(widest_in_sql: i64) {
    let collection = std::path::PathBuf::from(std::env::var("GOLLY5").unwrap());
    let table = std::fs::read_to_string(collection.join("expected.tsv")).unwrap();
    assert!(table.lines().count() > 20);
    for row in table.lines().skip(1).map(|line| Vec::from_iter(line.split('\t'))) {
        let start = load(collection.join("patterns").join(row[0]));
        let mut ends = vec![jumped(start.clone(), 33, &Options::default())];
        if row[1].parse::<ducklife::rule::RuleSpec>().unwrap().rule.range() <= widest_in_sql {
            let mut simulation = simulate(start);
            simulation.run(33);
            ends.push(simulation.pattern().unwrap());
        }
        for end in ends.iter().map(layers_of) {
            let (size, corner) = end.bounds().map(|bounds| (bounds.size(), bounds.min)).unwrap();
            let sum = |of: &dyn Fn(Cell, u8) -> i64| end.cells().map(|(cell, state)| of(cell, state)).sum::<i64>();
            let sums =
                [sum(&|cell, _| cell.x - corner.x), sum(&|cell, _| cell.y - corner.y), sum(&|_, state| state.into())];
            let found = [[end.population() as i64, size.width, size.height], sums].concat();
            assert_eq!(Vec::from_iter(found.iter().map(i64::to_string)), row[2..], "{}", row[0]);
        }
    }
}

/// Each cell goes one place to the right, and swaps between states 1 and 2.
const DRIFT: &str = "@RULE Drift\n@TABLE\nn_states:3\nneighborhood:oneDimensional\nsymmetries:none\n\
    var a={0,1,2}\nvar b={a}\na,1,b,2\na,2,b,1\na,0,b,0\n@COLORS\n1 10 200 30\n2 200 10 30\n";
const DRIFTER: &str = "x = 2, y = 1, rule = Drift\nAB!\n";

#[test]
fn a_table_is_found_beside_the_pattern_or_in_a_folder_and_never_by_a_path() {
    let sandbox = Sandbox::new();
    sandbox.write("a/one.rle", DRIFTER);
    sandbox.fails("ducklife run a/one.rle", 1, "no .rule file has that name in a, ");
    sandbox.write("rules/drift.RULE", DRIFT.replace('\n', "\r\n"));
    assert_eq!(sandbox.ok("ducklife run a/one.rle --rules rules -g 1 --print"), "2O\n");
    sandbox.fails("ducklife run glider --rule rules/drift", 2, "no .rule file");
    sandbox.write("a/Drift.rule", DRIFT.replace("a,1,b,2", "a,1,b,1"));
    assert_eq!(sandbox.ok("ducklife jump a/one.rle --rules rules -g 1 --print"), "OO\n");
    sandbox.write("Life.rule", DRIFT);
    assert_mentions(sandbox.ok("ducklife run glider --rule Life"), "rule B3/S23");
    sandbox.write("a/Drift.rule", DRIFT.replace("a,2,b,1", "a,3,b,1"));
    sandbox.fails("ducklife run a/one.rle", 1, "line 9: '3' is neither a variable nor a state");
}

#[test]
fn a_table_that_would_expand_too_far_is_refused() {
    let all = Vec::from_iter((0..200).map(|state| state.to_string())).join(",");
    let text = format!(
        "@TABLE\nn_states:200\nneighborhood:Moore\nsymmetries:none\nvar a={{{all}}}\nvar b={{a}}\nvar c={{a}}\n1,a,a,b,b,c,c,0,0,1"
    );
    assert_mentions(Nearby::Text(text).rule("Vast").unwrap_err(), "over 1000000 transitions");
}

#[test]
fn a_stored_board_keeps_its_table_and_every_command_and_function_follows_it() {
    let sandbox = Sandbox::new();
    sandbox.write("one.rle", DRIFTER);
    sandbox.write("Drift.rule", DRIFT);
    assert_mentions(sandbox.ok("ducklife identify one.rle --format csv"), "spaceship,2,c orthogonal");
    sandbox.ok("ducklife run one.rle -g 1 --db drift.duckdb && rm Drift.rule");
    sandbox.ok(concat!(
        "gzip -dc ",
        env!("CARGO_MANIFEST_DIR"),
        "/tests/fixtures/format-1-rule-table.duckdb.gz > old.duckdb"
    ));
    for file in ["drift.duckdb", "old.duckdb"] {
        sandbox.ok(&format!("ducklife run --db {file} -g 2 && ducklife jump --db {file} -g 1000"));
        let ask = |query: &str| sandbox.ok(&format!("ducklife sql --db {file} --format csv \"{query}\" | tail -n +2"));
        assert_eq!(ask("FROM cells ORDER BY x"), "1003,0,2\n1004,0,1\n");
        assert_eq!(
            ask("SELECT kind, life_bounds(life_evolve(life_board(), 7)).min_x FROM objects"),
            "spaceship,1010\n"
        );
        sandbox.fails(&format!("ducklife sql --db {file} 'INSERT INTO cells VALUES (0, 0, 3)'"), 1, "from 1 to 2");
        ask("UPDATE board SET rule = 'R2,C0,S2,B3'");
        assert_eq!(
            ask(
                "SELECT count(*), (SELECT count(*) FROM duckdb_tables() WHERE table_name LIKE 'ducklife%') FROM deltas"
            ),
            "24,0\n"
        );
        ask(".rule Life");
        assert_eq!(ask("SELECT count(*) FROM deltas"), "8\n");
    }
}

#[test]
fn a_zip_gives_its_pattern_and_its_rule_and_nothing_else() {
    let zipped = |files: &[(&str, &str)]| {
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        for (name, text) in files {
            zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
            std::io::Write::write_all(&mut zip, text.as_bytes()).unwrap();
        }
        zip.finish().unwrap().into_inner()
    };
    let (sandbox, whole) = (
        Sandbox::new(),
        zipped(&[("../one.rle", DRIFTER), ("r/Drift.rule", DRIFT), ("init.lua", "x"), ("__MACOSX/._one.rle", "x")]),
    );
    sandbox.write("whole.zip", &whole);
    assert_mentions(sandbox.ok("ducklife jump whole.zip -g 9"), "2 live cells from (9, 0) to (10, 0), rule Drift");
    assert_eq!(sandbox.ok("ls"), "whole.zip\n");
    for (files, cause) in
        [(&[("a.rle", DRIFTER), ("b.mc", "")][..], "holds 2 patterns"), (&[("init.lua", "x")], "no pattern")]
    {
        assert_mentions(try_load(Source::Named(sandbox.write("bad.zip", zipped(files)))).err().unwrap(), cause);
    }
    for at in 4..whole.len() {
        let damaged = [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat();
        ducklife::pattern::parse(&damaged, "damaged.zip", Capacity::Table)
            .inspect_err(|error| assert_mentions(error, "damaged.zip"))
            .ok();
    }
}

#[test]
fn a_flashing_rule_keeps_its_parity_in_sql_and_in_files() {
    let sandbox = Sandbox::new();
    let start = "--soup 9x9 --seed 1 --rule B0124/S025";
    let script = "CREATE TABLE t AS SELECT life_board() AS first;\n.step 3\n\
        SELECT life_evolve(first, 3) = life_board(), life_evolve(life_from_cells(life_cells(life_board()), 'B0124/S025'), 2) = life_evolve(first, 5) FROM t";
    assert_mentions(sandbox.ok(&format!("ducklife sql {start} --format csv \"{script}\"")), "\ntrue,true\n");
    sandbox.fails(&format!("ducklife jump {start} -g 1 -o odd.cells"), 1, "generation is odd");
}

#[test]
fn a_step_with_a_small_column_of_states_jumps_as_it_runs() {
    let sandbox = Sandbox::new();
    sandbox.ok("ducklife jump --soup 30x30 --seed 1 --rule 345/2/4 -g 9 -o wires.rle");
    sandbox.ok("ducklife show-step generations | sed 's/state + 1/1 + state/' > fading.sql");
    for (start, rule) in [
        ("wires.rle --step wireworld", "rule WireWorld"),
        ("wires.rle --step fading.sql", "rule 345/2/4"),
        ("--soup 30x30 --seed 1 --wrap --step immigration", "rule custom"),
    ] {
        let [ran, jumped] = ["run", "jump"]
            .map(|command| sandbox.ok(&format!("ducklife {command} {start} -g 30 -o end.csv && cat end.csv")));
        assert_eq!(ran, jumped);
        assert_mentions(ran, rule);
    }
    assert_mentions(sandbox.ok("ducklife sql -p pulsar --step immigration 'SELECT kind FROM objects'"), "oscillator");
    let script = "UPDATE cells SET colour = 7;\n.jump 1";
    sandbox.fails(&format!("ducklife sql -p glider --step immigration '{script}'"), 1, "not from 1 to 3");
}

#[test]
fn the_viewer_paints_in_a_chosen_state_and_plays_a_table_natively() {
    let sandbox = Sandbox::new();
    sandbox.write("one.rle", DRIFTER);
    sandbox.write("Drift.rule", DRIFT);
    let (mut viewer, rows) =
        (view(&sandbox, "one.rle"), "SELECT '<' || string_agg(state, '' ORDER BY y, x) || '>' FROM cells");
    viewer.send(">").sees("paint 2").send("jjx<lx").asks(rows, "<1221>");
    viewer.send("g1000001\r").sees("gen 1,000,001 ").asks(rows, "<2112>").send("u").sees("gen 0 ").asks(rows, "<1221>");
    let mut coloured = start(&sandbox, "COLORTERM=truecolor exec ducklife --paused one.rle");
    let screen = coloured.sees("paused").screen();
    let mut colours = (0..24)
        .flat_map(|row| (0..80).map(move |column| (row, column)))
        .map(|(row, column)| screen.cell(row, column).unwrap());
    assert!(colours.any(|cell| [cell.fgcolor(), cell.bgcolor()].contains(&vt100::Color::Rgb(200, 10, 30))));
}
