//! Real files from LifeWiki, against the values in the collection's `expected.tsv`.

use std::path::PathBuf;

use ducklife::geometry::CellSet;
use ducklife::native::{Engine, Options};
use ducklife::pattern::Pattern;
use rayon::prelude::*;

use crate::support::*;

fn check(is_chosen: fn(usize, &str) -> bool, after_64: fn(Pattern) -> CellSet) {
    let collection = PathBuf::from(std::env::var("LIFEWIKI").unwrap());
    let table = std::fs::read_to_string(collection.join("expected.tsv")).unwrap();
    let rows = table.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>());
    let chosen: Vec<_> =
        rows.enumerate().filter(|(index, row)| is_chosen(*index, row[1])).map(|(_, row)| row).collect();
    assert!(chosen.len() > 100);
    let wrong = chosen.par_iter().filter_map(|row| {
        let start = load(collection.join("patterns").join(row[0]));
        let (population, end) = (start.cells.population() as i64, after_64(start).at_origin());
        let size = end.bounds().map(|bounds| bounds.size()).unwrap_or_default();
        let (sum_x, sum_y) = end.iter().fold((0, 0), |(x, y), cell| (x + cell.x, y + cell.y));
        let found = [population, end.population() as i64, size.width, size.height, sum_x, sum_y]
            .map(|number| number.to_string());
        (found != row[2..]).then(|| format!("{row:?}: {found:?}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
#[cfg_attr(not(has_lifewiki), ignore = "needs LIFEWIKI")]
fn a_sample_and_every_unusual_rule_hold_through_sql() {
    check(
        |index, rule| index % 10 == 0 || !["-", "B3/S23", "b3/s23", "23/3"].contains(&rule),
        |start| simulate(start).run(64),
    );
}

#[test]
#[ignore = "slow; needs LIFEWIKI"]
fn every_row_holds_through_sql() {
    check(|_, _| true, |start| simulate(start).run(64));
}

#[test]
#[cfg_attr(not(has_lifewiki), ignore = "needs LIFEWIKI")]
fn every_row_holds_through_both_native_engines() {
    check(|_, _| true, |start| cells_of(&jumped(start, 64, &Options { engine: Engine::Tiles, ..Options::default() })));
    check(
        |_, _| true,
        |start| cells_of(&jumped(start, 64, &Options { engine: Engine::HashLife, ..Options::default() })),
    );
}
