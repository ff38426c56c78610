//! bgolly as the referee: for the patterns that come with Golly, and for random rules and boards.

use std::path::{Path, PathBuf};

use ducklife::geometry::Layers;
use ducklife::pattern::{BoardRule, Cells, Format, Pattern};
use ducklife::rule::Rule;
use ducklife::simulation::Source;
use proptest::prelude::*;
use rayon::prelude::*;

use crate::naive::{boards, cases, rules, seeded};
use crate::support::*;

/// What bgolly makes of a file. Only macrocell output keeps the position, and not every algorithm writes it.
fn referee(path: &Path, start: &Pattern, generations: u64) -> Pattern {
    let (sandbox, BoardRule::Known(rule)) = (Sandbox::new(), &start.rule) else { panic!("{path:?} has no rule") };
    let (algorithm, output) = match rule {
        Rule::Range(_) => ("Larger than Life", "out.rle"),
        Rule::Table(_) => ("RuleLoader", "out.mc"),
        _ if rule.has_states() => ("Generations", "out.rle"),
        _ if rule.flashes() => ("QuickLife", "out.rle"),
        _ => ("HashLife", "out.mc"),
    };
    // Of LifeHistory only the odd states are compared, and Golly's own such patterns have no others.
    sandbox.ok(&format!("gzip -cdf '{}' | sed 's|= LifeHistory|= B3/S23|' > in", path.display()));
    if let Rule::Table(table) = rule {
        let own = [path.with_file_name(format!("{rule}.rule")), collection().join(format!("../Rules/{rule}.rule"))];
        sandbox.write(&format!("{}.rule", table.name), own.iter().find_map(|file| std::fs::read(file).ok()).unwrap());
    }
    sandbox
        .ok(&format!("bgolly -q -q -s ./ -a '{algorithm}' -m {} -i 1 -o {output} in", start.generation + generations));
    load(sandbox.path(output))
}

fn collection() -> PathBuf {
    std::env::var("GOLLY_PATTERNS").unwrap().into()
}

fn shape(pattern: &Pattern) -> Layers {
    let corner = pattern.cells.bounds().map(|bounds| bounds.min).unwrap_or_default();
    layers_of(pattern).moved(-corner.x, -corner.y)
}

fn files_under(directory: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// SQL steps a pattern that makes up to `most_rows` in a generation, and the native engines all of them.
fn check_file(path: &Path, start: Pattern, generations: u64, most_rows: u128) {
    let (expected, BoardRule::Known(rule)) = (referee(path, &start, generations), start.rule.clone()) else { return };
    let mut ends = vec![jumped(start.clone(), generations, &Default::default())];
    if start.cells.population() * rule.deltas().len() as u128 <= most_rows {
        let mut simulation = simulate(start);
        simulation.run(generations);
        ends.push(simulation.pattern().unwrap());
    }
    for found in ends {
        assert_eq!(found.cells.population(), expected.cells.population(), "{path:?}");
        assert!(found.cells.population() > 10_000_000 || shape(&found) == shape(&expected), "{path:?}");
        let is_placed = matches!(expected.cells, Cells::Tree(_));
        assert!(!is_placed || found.cells.bounds() == expected.cells.bounds(), "{path:?}");
    }
}

/// Returns how many files were compared.
fn check_collection(generations: u64, most_rows: u128) -> usize {
    let mut files = files_under(&collection());
    files.retain(|path| !path.extension().is_some_and(|extension| extension == "lua" || extension == "zip"));
    let compared = files.par_iter().with_max_len(1).filter(|path| {
        let start = try_load(Source::Named(path.to_path_buf()))
            .inspect_err(|error| assert_mentions(error, "it is not built in"));
        start.map(|start| check_file(path, start, generations, most_rows)).is_ok()
    });
    compared.count()
}

#[test]
#[cfg_attr(not(has_golly), ignore = "needs GOLLY_PATTERNS and bgolly")]
fn gollys_patterns_agree_or_are_refused_by_name() {
    assert!(check_collection(3, 500) >= 323);
}

#[test]
#[ignore = "slow; needs GOLLY_PATTERNS and bgolly"]
fn gollys_patterns_agree_after_64_generations_and_through_sql_too() {
    assert!(check_collection(64, 1_000_000) >= 323);
}

#[test]
#[cfg_attr(not(has_golly), ignore = "needs GOLLY_PATTERNS and bgolly")]
fn gollys_zips_with_a_pattern_and_its_rule_agree() {
    for (archive, pattern) in [
        ("Life/Miscellaneous/Calcyman-primer.zip", "Calcyman-primer.rle"),
        ("Other-Rules/animated-pixel-art-sample.zip", "animated-pixel-art-sample.rle"),
        ("Other-Rules/factorize-84.zip", "factorize 84.rle"),
        ("Other-Rules/dragon-curve-generator.zip", "dragon_curve.rle"),
        ("Other-Rules/NoTimeAtAll-demo.zip", "NTAA-demo.rle"),
    ] {
        // bgolly misreads a zip.
        let (sandbox, archive) = (Sandbox::new(), collection().join(archive));
        zip::ZipArchive::new(std::fs::File::open(&archive).unwrap()).unwrap().extract(sandbox.root()).unwrap();
        check_file(&sandbox.path(pattern), load(archive), 64, 3000);
    }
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
