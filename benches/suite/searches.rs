//! The `life_*` functions beside lifelib's Python API, and the census beside apgsearch's engine.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use ducklife::analysis::census::Census;
use ducklife::native::{Options, simd_levels};
use ducklife::rule::Rule;

use crate::measure::{Bench, Measured, ROUNDS, fastest, heading};

const ONE_CORE: &str = "RAYON_NUM_THREADS=1 taskset -c 0";
const CENSUS_SOUPS: u64 = 200_000;

/// Name, lifelib's job, rows enough to take us about two seconds, and our expression for row `n`.
const SEARCHES: [(&str, &str, u64, &str); 2] = [
    (
        "two gliders, 256 generations",
        "gliders",
        150_000,
        "life_evolve(life_union('glider', life_shift(life_turn(life_evolve('glider', n % 4), 'flip_x'), n // 4 % 500 - 250, n // 2000 + 6)), 256)",
    ),
    ("16x16 soups, 1,000 generations", "soups", 45_000, "life_evolve(life_soup(16, 16, 0.5, n), 1000)"),
];

pub fn functions(bench: &Bench) -> Result<()> {
    std::fs::write(bench.path("peer.py"), include_str!("lifelib_search.py"))?;
    let soups = "SELECT array_to_string(split(life_soup(16, 16, 0.5, n), chr(10))[3:], '') FROM range(45000) AS t(n)";
    bench.once(&format!("ducklife sql --format csv \"{soups}\" | tail -n +2 > soups.txt"))?;
    heading(
        "search | lifelib, a second | ours, on one core | times lifelib | two cores over one | MB | at ten times the rows",
    );
    for (name, job, rows, pattern) in SEARCHES.into_iter().filter(|search| bench.wants(search.0)) {
        let query = |rows: u64| {
            format!("ducklife sql --format csv \"SELECT sum(life_population({pattern})) FROM range({rows}) AS t(n)\"")
        };
        let (mut rate, mut runs) = (0.0_f64, [const { Vec::new() }; 2]);
        for _ in 0..ROUNDS {
            let peer = bench.once(&format!("{ONE_CORE} python3 peer.py {job} {rows}"))?.stdout;
            let (theirs, total) =
                peer.lines().last().and_then(|line| line.split_once(' ')).context("lifelib printed nothing")?;
            rate = rate.max(theirs.parse()?);
            for (prefix, runs) in [ONE_CORE, ""].iter().zip(&mut runs) {
                let start_up = bench.best(&format!("{prefix} {}", query(1)))?.seconds;
                let whole = bench.once(&format!("{prefix} {}", query(rows)))?;
                ensure!(whole.stdout.lines().last() == Some(total), "{name}: lifelib's populations differ");
                runs.push(Measured { seconds: whole.seconds - start_up, ..whole });
            }
        }
        let [one, two] = runs.map(fastest);
        let (ours, more) = (rows as f64 / one.seconds, bench.once(&query(10 * rows))?.megabytes);
        println!(
            "| {name} | {rate:.0} | {ours:.0} | {:.1}x | {:.2}x | {:.0} | {more:.0} |",
            ours / rate,
            one.seconds / two.seconds,
            two.megabytes
        );
    }
    Ok(())
}

pub fn census(bench: &Bench) -> Result<()> {
    heading("instructions | apgsearch's engine, soups a second | ours, on one thread | ratio");
    let has_avx512 = format!("{:?}", simd_levels()[0]).contains("512");
    let levels = [("AVX-512", "native"), ("AVX2", "haswell")].into_iter().skip((!has_avx512).into()).zip(simd_levels());
    for ((name, processor), simd) in levels.filter(|level| bench.wants(level.0.0)) {
        let headers = "$(python3 -c 'import lifelib, os; print(os.path.dirname(lifelib.__path__[0]))')";
        bench.once(&format!("g++ -O3 -march={processor} -std=c++17 -w -I {headers} $CENSUS/peer.cpp -o peer"))?;
        let theirs = bench.once(&format!("./peer bench_ {CENSUS_SOUPS}"))?.seconds;
        let (census, started) = (
            Census::new(Rule::life(), "C1".parse()?, "bench_", &Options { simd, ..Options::default() })?,
            Instant::now(),
        );
        rayon::ThreadPoolBuilder::new()
            .num_threads(1)
            .build()?
            .install(|| census.count(0..CENSUS_SOUPS, &Default::default(), &|_, _| {}))?;
        let [theirs, ours] = [theirs, started.elapsed().as_secs_f64()].map(|seconds| CENSUS_SOUPS as f64 / seconds);
        println!("| {name} | {theirs:.0} | {ours:.0} | {:.2}x |", ours / theirs);
    }
    println!();
    heading("`census` | seconds | peak MB");
    for (name, line) in [
        ("100,000 soups on one thread", "RAYON_NUM_THREADS=1 ducklife census --prefix bench_ --soups 1e5"),
        ("100,000 soups", "ducklife census --prefix bench_ --soups 1e5"),
        ("1,000,000 soups", "ducklife census --prefix bench_ --soups 1e6"),
        ("HighLife, 2,000 soups", "ducklife census --prefix ducklife_a_ --soups 2000 --rule HighLife"),
    ] {
        if bench.wants(name) {
            bench.best(line).map(|run| println!("| {name} | {:.2} | {:.0} |", run.seconds, run.megabytes))?;
        }
    }
    Ok(())
}
