//! `jump` beside bgolly and lifelib.

use anyhow::{Context, Result, ensure};

use crate::measure::{Bench, heading};

/// Name, the start as `ducklife` options, generations, and whether lifelib runs it too.
type Workload = (&'static str, &'static str, u64, bool);

const TUNED: [Workload; 8] = [
    ("2048x2048 soup, 1,000", "--soup 2048x2048 --seed 1", 1000, false),
    ("the same on a torus", "--soup 2048x2048 --seed 1 --board 2048x2048 --wrap", 1000, false),
    ("512x512 soup, 10,000", "--soup 512x512 --seed 1", 10_000, true),
    ("Lidka, 30,000", "$LIFEWIKI/patterns/lidka.rle", 30_000, true),
    ("Lidka, 2^30", "$LIFEWIKI/patterns/lidka.rle", 1 << 30, true),
    ("Turing machine, 2^20", "$LIFEWIKI/patterns/turingmachine.rle", 1 << 20, true),
    ("metapixel-galaxy, 2^20", "$GOLLY_PATTERNS/HashLife/metapixel-galaxy.mc.gz", 1 << 20, true),
    ("metacatacryst, 2^30", "$GOLLY_PATTERNS/HashLife/metacatacryst.mc", 1 << 30, true),
];

const OTHERS: [Workload; 8] = [
    ("1500x1100 torus, 1,000", "--soup 1500x1100 --seed 2 --board 1500x1100 --wrap", 1000, false),
    ("600x600 soup on a 9001x7001 torus, 20,000", "--soup 600x600 --seed 2 --board 9001x7001 --wrap", 20_000, false),
    ("gun: Cordership-gun-p784, 10^6", "$GOLLY_PATTERNS/Life/Guns/Cordership-gun-p784.rle", 1_000_000, true),
    ("breeder: LWSS-breeder, 10^6", "$GOLLY_PATTERNS/Life/Breeders/LWSS-breeder.rle", 1_000_000, true),
    ("exploding: B34/S34, 4,000", "--soup 64x64 --seed 3 --rule B34/S34", 4000, false),
    ("Hensel: B3/S2-i34q soup, 2,000", "--soup 1500x1500 --seed 4 --rule B3/S2-i34q", 2000, false),
    ("sparse giant: demonoid, 10^5", "$GOLLY_PATTERNS/HashLife/demonoid-c512-hashlife-friendly.mc.gz", 100_000, true),
    ("chaos: B37/S23 soup, 20,000", "--soup 300x300 --seed 5 --rule B37/S23", 20_000, false),
];

pub fn peers(bench: &Bench) -> Result<()> {
    heading(
        "workload | bgolly, s | `jump`, s | times bgolly | on one thread | times lifelib | over the better engine | MB, bgolly | MB, `jump`",
    );
    let mut logarithms = Vec::new();
    for workload in TUNED.iter().filter(|workload| bench.wants(workload.0)) {
        let ratio = row(bench, workload)?;
        logarithms.extend((!workload.0.contains("torus")).then_some(ratio.ln()));
    }
    for workload in OTHERS.iter().filter(|workload| bench.wants(workload.0)) {
        row(bench, workload)?;
    }
    let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
    println!("\nGeometric mean of the first eight rows, without the torus: {mean:.1}x bgolly.");
    Ok(())
}

/// Returns how many times as fast as bgolly `jump` is.
fn row(bench: &Bench, &(name, start, generations, has_lifelib): &Workload) -> Result<f64> {
    // Everyone reads the same file, at generation 0.
    let file = if start.contains(".mc") { "start.mc" } else { "start.rle" };
    bench.once(&format!("ducklife jump {start} -o made.{file} && sed '/^#G/d; s/ Gen=.*//' made.{file} > {file}"))?;
    let jump = format!("ducklife jump {file} -g {generations} --json");
    let ours = bench.best(&format!("exec {jump}"))?;
    let one_thread = bench.best(&format!("RAYON_NUM_THREADS=1 exec {jump}"))?;
    let forced =
        |engine| bench.best_within(&format!("{jump} --engine {engine} || sleep 600"), 3.0 * ours.seconds + 0.1);
    let better_engine =
        [forced("tiles")?, forced("hashlife")?].into_iter().flatten().map(|run| run.seconds).reduce(f64::min);

    // The algorithm that suits the workload goes first, and the other is stopped once it has lost.
    let mut algorithms = ["QuickLife", "HashLife"];
    algorithms.rotate_left(usize::from(generations >= 100_000));
    let golly = |algorithm| format!("exec bgolly -M 4000 -a {algorithm} -m {generations} -i {generations} {file}");
    let mut peer = bench.best(&golly(algorithms[0]))?;
    if file.ends_with("rle") {
        peer = bench
            .best_within(&golly(algorithms[1]), peer.seconds)?
            .filter(|other| other.seconds < peer.seconds)
            .unwrap_or(peer);
    }
    let population = peer.stdout.split_whitespace().last().context("bgolly printed nothing")?.replace(',', "");
    ensure!(agree(&population, &ours.population()?), "{name}: bgolly has {population} cells; {}", ours.stdout);

    let lifelib = if has_lifelib { lifelib(bench, file, generations, &ours.population()?)? } else { None };
    let ratio =
        |seconds: Option<f64>| seconds.map(|seconds| format!("{:.1}x", seconds / ours.seconds)).unwrap_or_default();
    println!(
        "| {name} | {:.3} | {:.3} | {} | {:.1}x | {} | {} | {:.0} | {:.0} |",
        peer.seconds,
        ours.seconds,
        ratio(Some(peer.seconds)),
        peer.seconds / one_thread.seconds,
        ratio(lifelib),
        better_engine.map_or("below 0.33".to_string(), |seconds| format!("{:.2}", ours.seconds / seconds)),
        peer.megabytes,
        ours.megabytes,
    );
    Ok(peer.seconds / ours.seconds)
}

/// bgolly prints a very large population rounded, with an exponent.
fn agree(golly: &str, ours: &str) -> bool {
    let close = || Some((golly.parse::<f64>().ok()? / ours.parse::<f64>().ok()? - 1.0).abs() < 1e-4);
    golly == ours || (golly.contains('e') && close() == Some(true))
}

/// The best of three, without Python's own start; `None` if lifelib is not installed.
fn lifelib(bench: &Bench, file: &str, generations: u64, population: &str) -> Result<Option<f64>> {
    if bench.once("python3 -c 'import lifelib'").is_err() {
        return Ok(None);
    }
    std::fs::write(bench.path("peer.py"), include_str!("lifelib_peer.py"))?;
    let mut best = f64::MAX;
    for _ in 0..3 {
        let output = bench.once(&format!("python3 peer.py {file} {generations}"))?.stdout;
        let (theirs, seconds) =
            output.lines().last().and_then(|line| line.split_once(' ')).context("lifelib printed nothing")?;
        ensure!(theirs == population, "lifelib has {theirs} cells, and jump {population}");
        best = best.min(seconds.parse()?);
    }
    Ok(Some(best))
}
