//! `jump` beside bgolly, lifelib and gol_engines, on runs that are long enough for start-up not to decide them.

use anyhow::{Context, Result, ensure};

use crate::measure::{Bench, Measured, ROUNDS, fastest, heading};

/// A file in Golly's `HashLife` folder, and the power of two to run it for.
const MACHINES: [(&str, u32); 5] = [
    ("metacatacryst.mc", 34),
    ("demonoid-c512-hashlife-friendly.mc.gz", 20),
    ("unlimited-novelty.mc", 19),
    ("metapixel-parity64.mc.gz", 22),
    ("hexadecimal.mc.gz", 19),
];

/// Name, the start as `ducklife` options, generations, and the algorithm of bgolly's that suits it.
type Workload<'a> = (&'a str, &'a str, u64, &'a str);

const LTL: &str = "Larger than Life";

#[rustfmt::skip]
const CHAOS: [Workload; 6] = [
    ("2048x2048 soup, 4,000", "--soup 2048x2048 --seed 1", 4000, "QuickLife"),
    ("1500x1100 torus, 1,000", "--soup 1500x1100 --seed 2 --wrap", 1000, "QuickLife"),
    ("600x600 soup on a 9001x7001 torus, 5,000", "--soup 600x600 --seed 2 --board 9001x7001 --wrap", 5000, "QuickLife"),
    ("exploding: B34/S34, 6,000", "--soup 64x64 --seed 3 --rule B34/S34", 6000, "QuickLife"),
    ("chaos: B37/S23 soup, 20,000", "--soup 300x300 --seed 5 --rule B37/S23", 20_000, "QuickLife"),
    ("B0: B013568/S01 soup, 3,000", "--soup 2000x2000 --seed 5 --rule B013568/S01", 3000, "QuickLife"),
];

#[rustfmt::skip]
const FAMILIES: [Workload; 8] = [
    ("WireWorld's primes, 2^22", "$GOLLY_PATTERNS/WireWorld/primes.mc", 1 << 22, "RuleLoader"),
    ("Evoloop, 16,384", "$GOLLY_PATTERNS/Loops/Evoloop.rle", 16_384, "RuleLoader"),
    ("Codd: Goucher's replicator, 2^23", "$GOLLY_PATTERNS/Self-Rep/Codd/Goucher-replicator.mc.gz", 1 << 23, "RuleLoader"),
    ("Brian's Brain, 1000x1000 soup, 300", "--soup 1000x1000 --density 0.5 --seed 1 --rule /2/3", 300, "Generations"),
    ("Star Wars, 1000x1000 soup, 200", "--soup 1000x1000 --density 0.5 --seed 1 --rule 345/2/4", 200, "Generations"),
    ("Bosco, 1000x1000 torus, 1,000", "--soup 1000x1000 --density 0.5 --seed 1 --rule Bosco --wrap", 1000, LTL),
    ("Bosco: GunCollection, 4,000", "$GOLLY_PATTERNS/Larger-than-Life/GunCollection.rle", 4000, LTL),
    ("range 7, von Neumann, 800x800 torus, 500", "--soup 800x800 --density 0.5 --seed 1 --rule R7,C0,M1,S33..57,B34..45,NN --wrap", 500, LTL),
];

/// From Golly's patterns and LifeWiki's.
const LETTERED: [&str; 10] = [
    "B2-a/S12",
    "B3/S2-i34q",
    "B37/S2-i34q",
    "B3-ej6e/S234i",
    "B3/S23-a4ei6",
    "B2cek3i/S12cei",
    "B2-ac3ai/S1c2-n3-aky4a",
    "B2ak3nr4iy/S3-nr4ent5er",
    "B2aei3r4kn5jnr6k/S2ai3k4iknqr5r6ai",
    "B2ein3cijn4cnrwy5cnq6e/S1c2-ai3acny4anqy5c6ek8",
];

pub fn machines(bench: &Bench) -> Result<()> {
    heading(
        "workload | `jump`, s | on one thread | bgolly | lifelib | gol_engines | times the fastest | MB, bgolly | MB, `jump`",
    );
    let mut logarithms = Vec::new();
    for (file, power) in MACHINES.into_iter().filter(|machine| bench.wants(machine.0)) {
        let name = format!("{}, 2^{power}", file.split('.').next().unwrap_or(file));
        let workload = (&*name, &*format!("$GOLLY_PATTERNS/HashLife/{file}"), 1 << power, "HashLife");
        let mut others: [Option<f64>; 2] = [None; 2];
        let [ours, one_thread, golly] = timed(bench, workload, &mut |population| {
            for (best, seconds) in
                others.iter_mut().zip([lifelib(bench, 1 << power, population)?, gol_engines(bench, power)?])
            {
                *best = seconds.into_iter().chain(*best).reduce(f64::min);
            }
            Ok(())
        })?;
        let peers = [Some(golly.seconds), others[0], others[1]];
        let ratio = peers.into_iter().flatten().fold(f64::MAX, f64::min) / ours.seconds;
        let peers = peers.map(|seconds| seconds.map(|seconds| format!("{seconds:.2}")).unwrap_or_default()).join(" | ");
        println!(
            "| {name} | {:.2} | {:.2} | {peers} | {ratio:.2}x | {:.0} | {:.0} |",
            ours.seconds, one_thread.seconds, golly.megabytes, ours.megabytes
        );
        logarithms.push(ratio.ln());
    }
    println!(
        "\nGeometric mean: {:.2}x the fastest peer.",
        (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
    );
    Ok(())
}

pub fn chaos(bench: &Bench) -> Result<()> {
    beside_bgolly(bench, &CHAOS)
}

pub fn families(bench: &Bench) -> Result<()> {
    beside_bgolly(bench, &FAMILIES)
}

pub fn letters(bench: &Bench) -> Result<()> {
    let starts = LETTERED.map(|rule| format!("--soup 2500x2500 --seed 4 --rule {rule}"));
    beside_bgolly(
        bench,
        &Vec::from_iter(LETTERED.iter().zip(&starts).map(|(rule, start)| (*rule, &**start, 1000, "QuickLife"))),
    )
}

fn beside_bgolly(bench: &Bench, workloads: &[Workload]) -> Result<()> {
    heading("workload | bgolly, s | `jump`, s | times bgolly | on one thread | MB, bgolly | MB, `jump`");
    for &workload in workloads.iter().filter(|workload| bench.wants(workload.0)) {
        let [ours, one_thread, golly] = timed(bench, workload, &mut |_| Ok(()))?;
        let [ratio, alone] = [&ours, &one_thread].map(|run| golly.seconds / run.seconds);
        println!(
            "| {} | {:.2} | {:.3} | {ratio:.1}x | {alone:.1}x | {:.0} | {:.0} |",
            workload.0, golly.seconds, ours.seconds, golly.megabytes, ours.megabytes
        );
    }
    Ok(())
}

/// The best runs of `jump`, of the same on one thread, and of bgolly. `other_peers` is given the right population.
fn timed(
    bench: &Bench,
    (name, start, generations, algorithm): Workload,
    other_peers: &mut dyn FnMut(&str) -> Result<()>,
) -> Result<[Measured; 3]> {
    // Everyone reads the same file, at generation 0.
    let file = if start.contains(".mc") { "start.mc" } else { "start.rle" };
    bench.once(&format!("ducklife jump {start} -o made.{file} && sed '/^#G/d; s/ Gen=.*//' made.{file} > {file}"))?;
    let jump = format!("exec ducklife jump {file} -g {generations} --json");
    let golly = format!(
        "exec bgolly -M 4000 -s $GOLLY_PATTERNS/../Rules/ -a '{algorithm}' -m {generations} -i {generations} {file}"
    );
    let (lines, mut runs) = ([jump.clone(), format!("RAYON_NUM_THREADS=1 {jump}"), golly], [const { Vec::new() }; 3]);
    for _ in 0..ROUNDS {
        for (line, runs) in lines.iter().zip(&mut runs) {
            runs.push(bench.once(line)?);
        }
        other_peers(&runs[0][0].population()?)?;
    }
    let [ours, one_thread, golly] = runs.map(fastest);
    let population = golly.stdout.split_whitespace().last().context("bgolly printed nothing")?.replace(',', "");
    ensure!(agree(&population, &ours.population()?), "{name}: bgolly has {population} cells; {}", ours.stdout);
    Ok([ours, one_thread, golly])
}

/// bgolly prints a very large population rounded, with an exponent.
fn agree(golly: &str, ours: &str) -> bool {
    let close = || Some((golly.parse::<f64>().ok()? / ours.parse::<f64>().ok()? - 1.0).abs() < 1e-4);
    golly == ours || (golly.contains('e') && close() == Some(true))
}

/// Without Python's own start; `None` if lifelib is not installed.
fn lifelib(bench: &Bench, generations: u64, population: &str) -> Result<Option<f64>> {
    if bench.once("python3 -c 'import lifelib'").is_err() {
        return Ok(None);
    }
    std::fs::write(bench.path("peer.py"), include_str!("lifelib_peer.py"))?;
    let output = bench.once(&format!("python3 peer.py start.mc {generations}"))?.stdout;
    let (theirs, seconds) =
        output.lines().last().and_then(|line| line.split_once(' ')).context("lifelib printed nothing")?;
    ensure!(theirs == population, "lifelib has {theirs} cells, and jump {population}");
    Ok(Some(seconds.parse()?))
}

/// The time that it reports for the update alone, on two threads; `None` if it is not installed.
fn gol_engines(bench: &Bench, power: u32) -> Result<Option<f64>> {
    if bench.once("command -v gol_engines_cli").is_err() {
        return Ok(None);
    }
    let output =
        bench.once(&format!("gol_engines_cli update start.mc -o out.mc -m 2 -w 2 -g {power} -e hashlife"))?.stdout;
    let line = output.lines().find(|line| line.starts_with("Updated")).context("gol_engines gave no time")?;
    line.split_whitespace().rev().find_map(|word| word.parse().ok()).context(output.clone()).map(Some)
}
