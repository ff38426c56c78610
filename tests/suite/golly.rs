//! bgolly as the referee: for the patterns that come with Golly, and for random rules and boards.

use std::path::{Path, PathBuf};

use ducklife::geometry::Layers;
use ducklife::pattern::{BoardRule, Format, Pattern};
use ducklife::simulation::Source;
use proptest::prelude::*;
use rayon::prelude::*;

use crate::naive::{boards, cases, rules, seeded};
use crate::support::*;

/// What bgolly makes of a file. Only macrocell output keeps the position, and only for two states.
fn referee(path: &Path, start: &Pattern, generations: u64) -> Pattern {
    let sandbox = Sandbox::new();
    let (algorithm, output) = if has_states(start) { ("Generations", "out.rle") } else { ("HashLife", "out.mc") };
    let end = start.generation + generations;
    // bgolly needs a rule file for LifeHistory, and Golly's own such patterns have no marks.
    sandbox.ok(&format!("gzip -cdf '{}' | sed 's|= LifeHistory|= B3/S23|' > in", path.display()));
    sandbox.ok(&format!("bgolly -q -q -a {algorithm} -m {end} -i 1 -o {output} in"));
    load(sandbox.path(output))
}

fn shape(pattern: &Pattern) -> Layers {
    let corner = pattern.cells.bounds().map(|bounds| bounds.min).unwrap_or_default();
    layers_of(pattern).moved(-corner.x, -corner.y)
}

fn files_under(directory: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// Returns how many files were compared. SQL steps those of up to `most_cells`, and the native engines the rest.
fn check_collection(most_cells: u128) -> usize {
    let mut files = files_under(Path::new(&std::env::var("GOLLY_PATTERNS").unwrap()));
    files.retain(|path| !path.extension().is_some_and(|extension| extension == "lua" || extension == "zip"));
    let compared = files.par_iter().filter(|path| {
        let start = match try_load(Source::Named(path.to_path_buf())) {
            Ok(start) => start,
            Err(error) => {
                let message = format!("{error:#}");
                assert!(
                    ["rule tables", "B0", "Larger than Life", "Wolfram"].iter().any(|reason| message.contains(reason)),
                    "{message}"
                );
                return false;
            }
        };
        let (expected, has_states) = (referee(path, &start, 5), has_states(&start));
        let found = if has_states || start.cells.population() <= most_cells {
            let mut simulation = simulate(start);
            simulation.run(5);
            simulation.pattern().unwrap()
        } else {
            jumped(start, 5, &Default::default())
        };
        if has_states {
            assert!(shape(&found) == shape(&expected), "{path:?}");
        } else {
            assert_eq!(
                (found.cells.population(), found.cells.bounds()),
                (expected.cells.population(), expected.cells.bounds()),
                "{path:?}"
            );
            assert!(found.cells.population() > 10_000_000 || cells_of(&found) == cells_of(&expected), "{path:?}");
        }
        true
    });
    compared.count()
}

fn has_states(pattern: &Pattern) -> bool {
    matches!(pattern.rule, BoardRule::Known(rule) if !rule.is_two_state())
}

#[test]
#[cfg_attr(not(has_golly), ignore = "needs GOLLY_PATTERNS and bgolly")]
fn gollys_patterns_agree_or_are_refused_by_name() {
    assert!(check_collection(2000) > 200);
}

#[test]
#[ignore = "slow; needs GOLLY_PATTERNS and bgolly"]
fn gollys_large_patterns_agree_through_sql_too() {
    assert!(check_collection(20_000_000) > 200);
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    #[cfg_attr(not(has_golly), ignore = "needs GOLLY_PATTERNS and bgolly")]
    fn bgolly_reads_our_files_and_agrees_on_every_rule_and_board(case in cases(rules(), boards()), is_macrocell: bool) {
        // bgolly runs an asymmetric rule differently from its own macrocell file than from its own RLE.
        let is_macrocell = is_macrocell && case.rule.is_isotropic();
        let mut text = Vec::new();
        if is_macrocell { Format::Macrocell } else { Format::Rle }.write(&case.pattern(), &mut text).unwrap();
        let sandbox = Sandbox::new();
        prop_assert_eq!(cells_of(&referee(&sandbox.write("case", text), &case.pattern(), 6)), case.after(6));
    }
}

#[test]
#[cfg_attr(not(has_golly), ignore = "needs GOLLY_PATTERNS and bgolly")]
fn generations_rules_agree_with_bgolly() {
    let sandbox = Sandbox::new();
    for rule in ["/2/3", "345/2/4:T31,27", "12/34/3:K30*,28", "23/2-a3/60", "12/2/5H", "0235678/3468/9:P30,30"] {
        sandbox.ok(&format!("ducklife run --soup 24x24 --seed 4 --rule '{rule}' -g 3 -o start.rle && ducklife run start.rle -g 40 -o end.rle"));
        let expected = referee(&sandbox.path("start.rle"), &load(sandbox.path("start.rle")), 40);
        assert!(expected.cells.population() > 0 && shape(&load(sandbox.path("end.rle"))) == shape(&expected), "{rule}");
    }
}
