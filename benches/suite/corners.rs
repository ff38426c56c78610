//! Every feature at three sizes, to show what grows faster than its job.

use anyhow::Result;

use crate::measure::{Bench, heading};

/// Each has ten times the area of the one before, apart from the first, which shows the fixed cost.
const SIDES: [u64; 3] = [30, 550, 1740];

/// Name and a line of `sh`. SIDE is the soup's side, and ROWS its area.
const FEATURES: &[(&str, &str)] = &[
    ("`run -g 1`", "ducklife run in.rle -g 1"),
    ("`jump -g 1`", "ducklife jump in.rle -g 1"),
    ("RLE, in and out", "ducklife run in.rle -o out.rle"),
    ("gzipped RLE", "ducklife run in.rle.gz -o out.rle.gz"),
    ("plaintext", "ducklife run in.cells -o out.cells"),
    ("Life 1.06", "ducklife run in.lif -o out.lif"),
    ("macrocell", "ducklife run in.mc -o out.mc"),
    ("CSV", "ducklife run in.csv -o out.csv"),
    ("Parquet", "ducklife run in.parquet -o out.parquet"),
    ("`--print`", "ducklife run in.rle --print > /dev/null"),
    ("PNG", "ducklife run in.rle -o out.png"),
    ("GIF of 20 generations", "ducklife run in.rle -g 20 --step bitwise -o out.gif"),
    ("10 generations: Life", "ducklife run in.rle -g 10"),
    ("10: HighLife", "ducklife run in.rle -g 10 --rule HighLife"),
    ("10: Hensel", "ducklife run in.rle -g 10 --rule B3/S2-i34q"),
    ("10: Generations", "ducklife run in.rle -g 10 --rule StarWars"),
    ("10: B0", "ducklife run in.rle -g 10 --rule B013568/S01"),
    ("10: rule table", "ducklife run in.rle -g 10 --rule Banks-I"),
    ("10: range 2", "ducklife run in.rle -g 10 --rule R2,C0,S5-9,B7-8"),
    ("10: dead edges", "ducklife run --soup SIDExSIDE --seed 7 -g 10 --rule B3/S23:PSIDE"),
    ("10: torus", "ducklife run --soup SIDExSIDE --seed 7 -g 10 --rule B3/S23:TSIDE"),
    ("10: Klein bottle", "ducklife run --soup SIDExSIDE --seed 7 -g 10 --rule B3/S23:KSIDE"),
    ("10: sphere, HighLife", "ducklife run --soup SIDExSIDE --seed 7 -g 10 --rule B36/S23:SSIDE"),
    ("10: `--step age`", "ducklife run in.rle -g 10 --step age"),
    ("100: bitwise torus", "ducklife run --soup SIDExSIDE --seed 7 -g 100 --rule B3/S23:TSIDE --step bitwise"),
    ("1,000: `jump`, Klein bottle", "ducklife jump --soup SIDExSIDE --seed 7 -g 1000 --rule B3/S23:KSIDE"),
    ("1,000: `jump`, tube", "ducklife jump --soup SIDExSIDE --seed 7 -g 1000 --rule B3/S23:T0,SIDE"),
    ("1,000: `jump`, strip with dead edges", "ducklife jump --soup SIDExSIDE --seed 7 -g 1000 --rule B3/S23:P0,SIDE"),
    (
        "a row for each place, table",
        "ducklife sql 'SELECT range AS n, range / 7 AS f, md5(range::TEXT) AS t FROM range(ROWS)' > /dev/null",
    ),
    (
        "the same, CSV",
        "ducklife sql --format csv 'SELECT range AS n, range / 7 AS f, md5(range::TEXT) AS t FROM range(ROWS)' > /dev/null",
    ),
    (
        "the same, JSON",
        "ducklife sql --format json 'SELECT range AS n, range / 7 AS f, md5(range::TEXT) AS t FROM range(ROWS)' > /dev/null",
    ),
    (
        "10 writes in a script",
        "for n in 0 1 2 3 4 5 6 7 8 9; do echo \"INSERT INTO cells VALUES (-1, $n);\"; done | ducklife sql -p in.rle",
    ),
    ("`.jump 1000` in a script", "ducklife sql -p in.rle '.jump 1000'"),
    (
        "making and resuming `--db`",
        "rm -f a.duckdb; ducklife run in.rle --db a.duckdb && ducklife run --db a.duckdb -g 1",
    ),
    ("`lives` of 5 generations", "ducklife sql -p in.rle -g 5 --record 'SELECT max(generations) FROM lives'"),
    ("`objects` of ash", "ducklife sql -p ash.rle 'SELECT count(*) FROM objects'"),
    ("`objects` of a fresh soup", "ducklife sql -p in.rle 'SELECT count(*) FROM objects'"),
    ("`read_patterns`, with cells", "ducklife sql \"SELECT len(cells) FROM read_patterns('ash.rle')\""),
    ("`identify` of a soup", "ducklife identify in.rle"),
    (
        "`life_evolve` of the board, 1,000",
        "ducklife sql -p in.rle 'SELECT life_population(life_evolve(life_board(), 1000))'",
    ),
    (
        "`life_cells`, and back",
        "ducklife sql \"SELECT len(life_from_cells(life_cells(life_soup(SIDE, SIDE, 0.35, 7))))\"",
    ),
    ("`life_turn`", "ducklife sql \"SELECT len(life_turn(life_soup(SIDE, SIDE, 0.35, 7), 'rot90'))\""),
    ("`life_find` in ash", "ducklife sql -p ash.rle \"SELECT len(life_find(life_board(), 'block'))\""),
    ("`object_cells` of ash", "ducklife sql -p ash.rle 'SELECT count(*) FROM object_cells'"),
];

pub fn scaling(bench: &Bench) -> Result<()> {
    for side in SIDES {
        let inputs =
            "for f in rle rle.gz cells lif mc csv parquet; do ducklife jump --soup SIDExSIDE --seed 7 -o in.$f; done";
        let line = format!("mkdir SIDE && cd SIDE && {inputs} && ducklife jump in.rle -g 30000 -o ash.rle");
        bench.once(&line.replace("SIDE", &side.to_string()))?;
    }
    heading(&format!("feature | {}", SIDES.map(|side| format!("{side}x{side}")).join(" | ")));
    for (name, line) in FEATURES.iter().filter(|feature| bench.wants(feature.0)) {
        print!("| {name} |");
        for side in SIDES {
            let line = format!("cd SIDE && {line}")
                .replace("SIDE", &side.to_string())
                .replace("ROWS", &(side * side).to_string());
            let run = bench.once(&line)?;
            print!(" {:.2} s, {:.0} MB |", run.seconds, run.megabytes);
        }
        println!();
    }
    println!();
    heading("command | seconds | peak MB");
    for (name, line) in [
        ("`run glider -g 1`", "ducklife run glider -g 1"),
        ("`objects` on the ash of a 1024x1024 soup", "ducklife sql -p ash.rle 'SELECT count(*) FROM objects'"),
        ("`identify` on 1,162 LifeWiki files", "ducklife identify $LIFEWIKI/patterns/* > /dev/null"),
        ("`identify` on 2,000 soups of 16x16", "ducklife identify $(seq -f C1/bench_%g 2000) > /dev/null"),
        (
            "`read_patterns` on the LifeWiki files",
            "ducklife sql \"SELECT max(population) FROM read_patterns('$LIFEWIKI/patterns/*')\"",
        ),
    ] {
        if bench.wants(name) {
            bench.once("test -f ash.rle || ducklife jump --soup 1024x1024 --seed 7 -g 30000 -o ash.rle")?;
            let run = bench.best(line)?;
            println!("| {name} | {:.3} | {:.0} |", run.seconds, run.megabytes);
        }
    }
    Ok(())
}
