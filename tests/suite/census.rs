//! The soup census, against right answers, the plain engines, and whatever can happen to its files.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use ducklife::analysis::{self, census::Census};
use ducklife::cancel::Cancel;
use ducklife::geometry::{Cell, CellSet, Topology};
use ducklife::native::{Engine, Options, World, simd_levels};
use ducklife::pattern::{BoardRule, Pattern};
use ducklife::rule::Rule;

use crate::support::*;

type Counts = BTreeMap<String, u64>;

fn counted(census: &Census, soups: Range<u64>) -> Counts {
    let haul = census.count(soups, &Cancel::default(), &|_, _| {}).unwrap();
    haul.objects.into_iter().map(|(apgcode, finds)| (apgcode, finds.count)).collect()
}

fn census(rule: &str, symmetry: &str, options: &Options) -> Census {
    Census::new(rule.parse().unwrap(), symmetry.parse().unwrap(), "ducklife_a_", options).unwrap()
}

fn answers(file: &str) -> Vec<Vec<String>> {
    let table = std::fs::read_to_string(PathBuf::from(std::env::var("CENSUS").unwrap()).join(file)).unwrap();
    table.lines().map(|line| line.split('\t').map(String::from).collect()).collect()
}

/// From the last two columns.
fn counts<'a>(rows: impl IntoIterator<Item = &'a Vec<String>>) -> Counts {
    rows.into_iter().map(|row| (row[row.len() - 2].clone(), row[row.len() - 1].parse().unwrap())).collect()
}

fn check_totals(simd: fearless_simd::Level, threads: usize) {
    let options = Options { simd, ..Options::default() };
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
        assert_eq!(counted(&census("Life", "C1", &options), 0..10_000), counts(&answers("total.tsv")));
        assert_eq!(counted(&census("Life", "D8_1", &options), 0..2000), counts(&answers("total_D8_1.tsv")));
    });
}

#[test]
#[cfg_attr(not(has_census), ignore = "needs CENSUS")]
fn the_totals_are_right() {
    check_totals(simd_levels()[0], 3);
}

#[test]
#[ignore = "slow; needs CENSUS"]
fn the_totals_are_right_at_each_simd_level_and_on_any_number_of_threads() {
    simd_levels().into_iter().for_each(|simd| [1, 2, 5].into_iter().for_each(|threads| check_totals(simd, threads)));
}

#[test]
#[cfg_attr(not(has_census), ignore = "needs CENSUS")]
fn each_soup_is_counted_rightly_at_each_simd_level_and_each_symmetry_is_apgsearchs() {
    let rows = answers("soups.tsv");
    for census in simd_levels().into_iter().map(|simd| census("Life", "C1", &Options { simd, ..Options::default() })) {
        for soup in 0..300 {
            assert_eq!(counted(&census, soup..soup + 1), counts(rows.iter().filter(|row| row[0] == soup.to_string())));
        }
    }
    let sandbox = Sandbox::new();
    for row in &answers("symmetries.tsv")[..20] {
        let ours = cells_of(&load(format!("{}/ducklife_a_0", row[0])));
        let mirrored: CellSet = ours.iter().map(|cell| Cell::new(-cell.x, cell.y)).collect();
        assert_eq!(mirrored.at_origin(), cells_of(&load(sandbox.write("soup.rle", &row[1]))).at_origin(), "{}", row[0]);
    }
}

#[test]
fn the_census_equals_hashlife_with_nothing_removed() {
    let plain = Options { engine: Engine::HashLife, ..Options::default() };
    for (rule, symmetry) in
        [("Life", "D2_x"), ("B38/S23", "C1"), ("B3/S2-i34q", "C1"), ("B36/S125", "C2_4"), ("B2/S34H", "8x32")]
    {
        let (census, rule) = (census(rule, symmetry, &Options::default()), rule.parse::<Rule>().unwrap());
        let world = World::new(rule.clone(), Topology::PLANE, &plain).unwrap();
        for soup in 0..12 {
            let start = Pattern { rule: BoardRule::Known(rule.clone()), ..load(census.soup_name(soup)) };
            let (ash, mut expected) = (layers_of(&jumped(start, 1 << 14, &plain)), Counts::new());
            for object in analysis::objects(&ash, &world, &Cancel::default()).unwrap() {
                *expected.entry(object.species().unwrap().apgcode.clone()).or_default() += 1;
            }
            assert_eq!(counted(&census, soup..soup + 1), expected, "{rule} {}", census.soup_name(soup));
        }
    }
}

#[test]
fn a_switch_engine_has_catagolues_name() {
    let found = counted(&census("Life", "C1", &Options::default()), 18_547..18_548);
    assert_eq!(found["yl144_1_16_afb5f3db909e60548f086e22ee3353ac"], 1);
}

#[test]
fn a_sample_opens_as_a_pattern_and_has_its_object() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run("ducklife census --soups 300 --prefix p_ --format csv");
    assert_mentions(&ran.stderr, "longest-lived");
    let rarest: Vec<_> = ran.stdout.lines().last().unwrap().split(',').collect();
    assert_mentions(
        sandbox.ok(&format!("ducklife identify {} --format json", rarest[3])),
        rarest[usize::from(!rarest[1].is_empty())],
    );
    let in_sql = "SELECT found.apgcode, found.count FROM unnest(life_census('p_', 0, 300)) AS haul(found)";
    let first_and_third = |line: &str| line.split(',').step_by(2).collect::<Vec<_>>().join(",") + "\n";
    assert_eq!(
        sandbox.ok(&format!("ducklife sql --format csv \"{in_sql}\"")),
        String::from_iter(ran.stdout.lines().map(first_and_third))
    );
}

#[test]
fn a_step_that_is_a_rule_has_a_census_and_one_in_which_nothing_settles_is_refused() {
    let sandbox = Sandbox::new();
    let [by_step, by_rule] = ["--step highlife", "--rule B36/S23"]
        .map(|how| sandbox.ok(&format!("ducklife census --soups 9 --prefix p_ {how}")));
    assert_eq!(by_step, by_rule);
    sandbox.fails("ducklife census --soups 1e9 --rule Seeds", 1, "do not settle");
    sandbox.fails("ducklife census --soups 9 --step walls", 1, "needs a rule");
    sandbox.fails("ducklife census --soups 9 --prefix ../x", 1, "a prefix is");
}

const RUN: &str = "ducklife census --prefix p_ --format csv";

/// What the shards of this census add up to, and the same for one clean run.
#[track_caller]
fn assert_sums_to(sandbox: &Sandbox, range: &str) {
    let merged = "SELECT apgcode, sum(count) AS count FROM 'hauls/*.parquet'
                  WHERE (rule, symmetry, prefix) = ('B3/S23', 'C1', 'p_') GROUP BY ALL";
    let stored = sandbox.ok(&format!("ducklife sql --format csv \"{merged}\" | sort"));
    assert_eq!(stored, sandbox.ok(&format!("{RUN} {range} | cut -d, -f1,3 | sort")));
}

#[test]
fn no_soup_is_counted_twice_whatever_was_asked_for_before() {
    let sandbox = Sandbox::new();
    for range in [
        "--first 99800 --soups 100",
        "--first 99950 --soups 100",
        "--first 99850 --soups 300",
        "--first 99810 --soups 9",
    ] {
        assert_eq!(sandbox.ok(&format!("{RUN} {range} -o hauls")), sandbox.ok(&format!("{RUN} {range}")));
    }
    sandbox.ok(&format!("{RUN} --soups 9 -o hauls --symmetry D2_x && {RUN} --soups 9 -o hauls --rule B38/S23"));
    assert_sums_to(&sandbox, "--first 99800 --soups 350");
    assert_mentions(sandbox.run("ducklife census --soups 9 -o hauls").stderr, "the prefix is p_");
    sandbox.ok("ducklife census --soups 9 -o hauls --prefix q_");
    sandbox.fails("ducklife census --soups 9 -o hauls", 1, "p_, q_");
}

#[test]
fn a_kill_a_full_disk_and_a_rival_process_end_in_the_totals_of_one_clean_run() {
    let (sandbox, range) = (Sandbox::new(), "--first 99900 --soups 3000");
    let run = format!("{RUN} {range} -o hauls > /dev/null");
    // A limit on file size fails a write just as a full disk does.
    sandbox.fails(&format!("trap '' XFSZ; ulimit -f 1; {run}"), 1, "cannot write");
    let mut doomed = sandbox.command(&format!("exec {run}")).spawn().unwrap();
    wait_until("a shard is whole", || std::fs::read_dir(sandbox.path("hauls")).unwrap().count() > 1);
    doomed.kill().and_then(|()| doomed.wait()).unwrap();
    sandbox.ok(&format!("{run} & {run} && wait $!"));
    assert_sums_to(&sandbox, range);
}

#[test]
fn a_census_of_format_1_is_read_and_not_counted_again() {
    let sandbox = Sandbox::new();
    sandbox.ok(concat!("cp -r ", env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/census-format-1 hauls"));
    let [stored, fresh] = ["-o hauls", ""].map(|output| sandbox.run(&format!("{RUN} --soups 500 {output}")));
    assert_eq!((stored.status, stored.stdout, stored.stderr), (0, fresh.stdout, fresh.stderr));
    assert_eq!(sandbox.ok("ls hauls | wc -l").trim(), "1");
    assert_sums_to(&sandbox, "--soups 500");
}
