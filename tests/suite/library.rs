//! Each built-in pattern does what its line says.

use ducklife::geometry::CellSet;
use ducklife::pattern::Pattern;
use ducklife::pattern::library::PATTERNS;

use crate::support::*;

/// The number that follows `words` in a description.
fn number_after(description: &str, words: &str) -> Option<u64> {
    description.split_once(words)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[test]
fn every_description_is_true() {
    for pattern in PATTERNS {
        let (line, start) = (pattern.description(), pattern.cells());
        let (number, mut simulation) = (|words| number_after(&line, words), simulate(load(pattern.name)));
        assert!(line.contains("Found by") || line.contains("finder"), "{line}");
        if let Some(population) = number("still life of ") {
            assert_eq!((start.population(), simulation.run(1)), (population, start));
        } else if let Some(period) = number("oscillator of period ") {
            assert_eq!((1..=period).find(|_| simulation.run(1) == start), Some(period), "{line}");
        } else if let (Some(distance), Some(period)) = (number("spaceship: "), number("every ")) {
            let (right, down) = if line.contains(" up ") { (0, -1) } else { (1, line.contains("diagonally").into()) };
            assert_eq!(simulation.run(period), start.moved(right * distance as i64, down * distance as i64), "{line}");
        } else if line.contains("reflector") {
            let [later, last] = [100, 4].map(|generations| simulation.run(generations));
            let (glider, turned) = (start.without(&later), later.without(&start));
            let alone = cells_of(&jumped(Pattern::of(glider.clone()), 4, &Default::default()));
            assert_eq!((glider.population(), alone), (5, glider.moved(1, -1)));
            assert_eq!((turned.population(), last.without(&start)), (5, turned.moved(1, 1)));
        } else if let Some(period) = number("new glider every ") {
            let later = simulation.run(3 * period);
            assert_eq!((start.without(&later), later.population()), (CellSet::EMPTY, start.population() + 3 * 5));
        } else if let Some(generation) = number("at generation ") {
            assert_eq!(Some(start.population()), number_after(&format!("^{line}"), "^"));
            let (before, settled) = (simulation.run(generation - 1).population(), number("settle into ").unwrap_or(0));
            assert_ne!(before, settled, "{line}");
            assert_eq!([1, 2].map(|more| simulation.run(more).population()), [settled; 2], "{line}");
        } else {
            assert_eq!((Some(start.population()), start.bounds().unwrap().size().height), (number("A row of "), 1));
            simulation.run(2);
            assert_mentions(&line, &format!("becomes a {}.", simulation.ask("SELECT name FROM objects")));
        }
    }
}

#[test]
fn every_file_in_patterns_is_built_in_and_listed() {
    let listing = Sandbox::new().ok("ducklife patterns");
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/patterns")).unwrap() {
        let name = file.unwrap().path().file_stem().unwrap().display().to_string();
        assert!(listing.lines().any(|line| line.starts_with(&format!("{name} "))), "{name}");
    }
}

#[test]
fn a_misspelt_name_suggests_the_nearest() {
    let sandbox = Sandbox::new();
    sandbox.fails("ducklife run r-pentomnio", 1, "did you mean 'r-pentomino'?");
    sandbox.fails("ducklife run gosper", 1, "did you mean 'gosper-glider-gun'?");
}

#[test]
fn a_file_comes_before_a_built_in_name_but_a_directory_does_not() {
    let sandbox = Sandbox::new();
    sandbox.write("glider", "3o!");
    sandbox.write("block/other", "");
    assert_eq!(sandbox.ok("ducklife run glider --print; ducklife run block --print"), "OOO\nOO\nOO\n");
}
