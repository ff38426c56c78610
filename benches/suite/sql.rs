//! The SQL step beside the plain query, and what a database file adds to it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use duckdb::arrow::array::{ArrayRef, Int32Array, RecordBatch};
use ducklife::pattern::{Capacity, Soup};

use crate::measure::{Bench, heading};

pub const BASELINE: &str = "--baseline";

/// Size, and generations enough that starting up is a small part of the slowest contestant's time.
const SOUPS: [(&str, u64); 4] = [("100x60", 3000), ("100x60", 10_000), ("512x512", 500), ("2048x2048", 100)];

const ROUNDS_START_WITHIN: Duration = Duration::from_secs(100);
/// One run of under a second says more about that second than about the contestant.
const SHORTEST_TURN: Duration = Duration::from_secs(5);

/// The plain query at one statement for each generation, on the same library with its default settings.
pub fn baseline(arguments: &[String]) -> Result<()> {
    let soup = Soup { size: arguments[0].parse()?, density: Soup::DEFAULT_DENSITY, seed: 1 };
    let cells = soup.draft(Capacity::Table)?.cells.into_layers(Capacity::Table)?.into_merged();
    let (xs, ys): (Vec<i32>, Vec<i32>) = cells.iter().map(|cell| (cell.x as i32, cell.y as i32)).unzip();
    let columns = [("x", xs), ("y", ys)].map(|(name, values)| (name, Arc::new(Int32Array::from(values)) as ArrayRef));
    let (set_up, step) = include_str!("baseline.sql").rsplit_once("\n\n").unwrap_or_default();

    let connection = duckdb::Connection::open_in_memory()?;
    connection.execute_batch(set_up)?;
    connection.appender("cells")?.append_record_batch(RecordBatch::try_from_iter(columns)?)?;
    (0..arguments[1].parse::<u64>()?).try_for_each(|_| connection.execute_batch(step))?;
    println!(
        "{{\"population\":{}}}",
        connection.query_row("SELECT count(*) FROM cells", [], |row| row.get::<_, u64>(0))?
    );
    Ok(())
}

pub fn steps(bench: &Bench) -> Result<()> {
    let stock = bench.once("ducklife show-step")?.stdout;
    std::fs::write(bench.path("safe.sql"), stock.replace("n = 3", "3 = n"))?;
    std::fs::write(bench.path("unsafe.sql"), stock.replace("n = 3", "n = (SELECT 2 + format_version FROM board)"))?;
    heading(
        "soup | generations | baseline, ms a generation | default step | bitwise | edited, safe to batch | edited, not safe",
    );
    for (size, generations) in SOUPS.into_iter().filter(|soup| bench.wants(soup.0)) {
        let plain = format!("{} {BASELINE} {size} {generations}", std::env::current_exe()?.display());
        let ours = ["", "--step bitwise", "--step safe.sql", "--step unsafe.sql"]
            .map(|step| format!("ducklife run --soup {size} --seed 1 -g {generations} --json {step}"));
        let lines: Vec<_> = [plain].into_iter().chain(ours).collect();
        let seconds = mean_seconds(bench, &lines)?;
        let (plain, ours) = (seconds[0], &seconds[1..]);
        print!("| {size} | {generations} | {:.2} |", 1e3 * plain / generations as f64);
        ours.iter().for_each(|seconds| print!(" {:.2}x |", plain / seconds));
        println!();
    }
    Ok(())
}

/// Runs the lines in rounds, so that a slow spell of the machine does not fall on one of them alone.
fn mean_seconds(bench: &Bench, lines: &[String]) -> Result<Vec<f64>> {
    let (started, mut times) = (Instant::now(), vec![Vec::new(); lines.len()]);
    let mut populations = HashSet::new();
    while started.elapsed() < ROUNDS_START_WITHIN {
        for (line, times) in lines.iter().zip(&mut times) {
            let turn = Instant::now();
            while turn.elapsed() < SHORTEST_TURN {
                let run = bench.once(line)?;
                populations.insert(run.population()?);
                ensure!(populations.len() == 1, "{line}: the populations differ");
                times.push(run.seconds);
            }
        }
    }
    Ok(times.iter().map(|times| times.iter().sum::<f64>() / times.len() as f64).collect())
}

pub fn memory(bench: &Bench) -> Result<()> {
    heading("run | generations | peak MB | at ten times as many | file, MB | at ten times as many");
    for (options, generations) in [
        ("pulsar", 20_000),
        ("pulsar --step noisy --board 40x40 --seed 1", 500),
        ("pulsar --step age", 10_000),
        ("--soup 100x60 --seed 1 --db long.duckdb --replace", 10_000),
        ("--soup 100x60 --seed 1 --db long.duckdb --replace --record", 10_000),
    ] {
        let measure = |generations: u64| {
            let run = bench.once(&format!("rm -f long.duckdb; ducklife run {options} -g {generations}"))?;
            let file =
                std::fs::metadata(bench.path("long.duckdb")).map(|about| format!("{:.1}", about.len() as f64 / 1e6));
            anyhow::Ok((run.megabytes, file.unwrap_or_default()))
        };
        let (short, long) = (measure(generations)?, measure(10 * generations)?);
        println!("| `{options}` | {generations} | {:.0} | {:.0} | {} | {} |", short.0, long.0, short.1, long.1);
    }
    Ok(())
}

pub fn storage(bench: &Bench) -> Result<()> {
    heading("soup | generations | in memory, s | `--db` | `--record` | `--db --record`");
    for (size, generations) in [("100x60", 10_000), ("512x512", 500)] {
        let seconds = |options| {
            let line = format!("rm -f life.duckdb; ducklife run --soup {size} --seed 1 -g {generations} {options}");
            bench.best(&line).map(|run| run.seconds)
        };
        let plain = seconds("")?;
        print!("| {size} | {generations} | {plain:.2} |");
        for options in ["--db life.duckdb", "--record", "--db life.duckdb --record"] {
            print!(" {:.2}x |", seconds(options)? / plain);
        }
        println!();
    }
    Ok(())
}
