//! The viewer in a 250x70 pseudo-terminal: frames a second, the time to answer a key, and the cost of idling.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ducklife::text::grouped;

use crate::measure::{Bench, DUCKLIFE, heading};
use crate::pty::{Pty, status};

fn view(bench: &Bench, arguments: &str) -> Pty {
    let line = format!("exec {DUCKLIFE} {arguments}");
    let mut viewer = Pty::start(&line, (250, 70), &bench.path(""), &[("COLORTERM", "truecolor".to_string())]);
    viewer.sees(" gen ");
    viewer
}

fn pause(seconds: f64) {
    std::thread::sleep(Duration::from_secs_f64(seconds));
}

/// The slowest of twenty answers, in milliseconds, to a key that makes `sign` come and one that makes it go.
fn slowest_answer(viewer: &mut Pty, [come, go]: [&str; 2], sign: &str) -> f64 {
    let answer = |round: usize| {
        pause(0.037);
        let started = Instant::now();
        if round.is_multiple_of(2) {
            viewer.send(come).sees(sign)
        } else {
            viewer.send(go).loses(sign)
        };
        started.elapsed().as_secs_f64() * 1e3
    };
    (0..20).map(answer).fold(0.0, f64::max)
}

/// The time that all threads have spent on a processor, from Linux's /proc.
fn processor_seconds(viewer: &Pty) -> Result<f64> {
    let threads = std::fs::read_dir(format!("/proc/{}/task", viewer.process()))?;
    let nanoseconds = threads.map(|thread| {
        let line = std::fs::read_to_string(thread?.path().join("schedstat"))?;
        Ok(line.split(' ').next().context("no schedstat")?.parse::<f64>()?)
    });
    Ok(nanoseconds.sum::<Result<f64>>()? / 1e9)
}

fn milliseconds_until(viewer: &mut Pty, keys: &str, sign: &str) -> f64 {
    let started = Instant::now();
    viewer.send(keys).sees(sign);
    started.elapsed().as_secs_f64() * 1e3
}

/// The middle one of 41 toggles, from the key until the status line has the new population, in milliseconds.
fn toggle_time(bench: &Bench, arguments: &str) -> Result<f64> {
    let mut viewer = view(bench, &format!("{arguments} --seed 1 --paused"));
    viewer.send(&"+".repeat(12)).sees("16:1");
    let toggle = |_| {
        let (before, started) = (status(&viewer.screen(), "live"), Instant::now());
        viewer.send("x").until("a toggle", |screen| status(screen, "live") != before);
        started.elapsed().as_secs_f64() * 1e3
    };
    let mut times: Vec<_> = (0..41).map(toggle).collect();
    times.sort_by(f64::total_cmp);
    Ok(times[20])
}

pub fn responsiveness(bench: &Bench) -> Result<()> {
    heading("measure | result");
    for options in ["", "--record", "--step age", "--db toggled.duckdb --replace"] {
        let [small, large] = ["17x17", "1700x1700"].map(|size| toggle_time(bench, &format!("--soup {size} {options}")));
        let with = if options.is_empty() { String::new() } else { format!(", with `{options}`") };
        println!("| a toggle on a hundred cells, and on a million{with} | {:.1}, {:.1} ms |", small?, large?);
    }
    let mut soup = view(bench, "--wrap --seed 1 --paused");
    soup.send("] ");
    pause(5.0);
    let generations = status(&soup.screen(), "gen").context("no status line")?;
    println!(
        "| frames a second, each a new generation, in the first 5 s of a full-window soup | {:.1} |",
        generations as f64 / 5.0
    );
    soup.send(" ").sees("paused");
    pause(1.0);
    let before = processor_seconds(&soup)?;
    pause(5.0);
    println!("| processor use while paused | {:.2}% |", (processor_seconds(&soup)? - before) / 5.0 * 100.0);
    soup.send(":SELECT sum(hash(range)) FROM range(1000000000000)\r").sees("running");
    println!("| slowest key during a slow query | {:.0} ms |", slowest_answer(&mut soup, ["@", "\x7f"], "life> @"));
    drop(soup);

    let mut giant = view(bench, "--soup 2400x2400 --seed 1");
    println!(
        "| slowest key while over a million cells step, all on screen | {:.0} ms |",
        slowest_answer(&mut giant, ["?", "?"], "Keys")
    );
    giant.send("+++++");
    println!("| the same, zoomed in | {:.0} ms |", slowest_answer(&mut giant, ["?", "?"], "Keys"));
    drop(giant);

    for side in [174, 550, 1740] {
        let mut viewer = view(bench, &format!("--soup {side}x{side} --seed 7 --paused"));
        let undone = format!("gen 0  live {} ", grouped(status(&viewer.screen(), "live").context("no status line")?));
        let [step, undo, go] = [("n", "gen 1 "), ("u", &undone), ("g1000\r", "gen 1000 ")]
            .map(|(keys, sign)| milliseconds_until(&mut viewer, keys, sign));
        println!("| step, undo, go to 1,000 on a {side}x{side} soup | {step:.0}, {undo:.0}, {go:.0} ms |");
    }
    Ok(())
}

/// The most memory that the viewer has had so far, from Linux's /proc.
fn peak_megabytes(viewer: &Pty) -> Result<f64> {
    let facts = std::fs::read_to_string(format!("/proc/{}/status", viewer.process()))?;
    let kilobytes = facts.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1).context("no VmHWM")?;
    Ok(kilobytes.parse::<f64>()? / 1024.0)
}

/// How many different generations the status line shows in a second, over three seconds.
fn frame_rate(viewer: &Pty) -> f64 {
    let (started, mut shown) = (Instant::now(), BTreeSet::new());
    while started.elapsed().as_secs() < 3 {
        shown.insert(status(&viewer.screen(), "gen"));
        pause(0.004);
    }
    shown.len() as f64 / 3.0
}

pub fn large_patterns(bench: &Bench) -> Result<()> {
    heading("measure | result");
    let slowest_key = |viewer: &mut Pty| slowest_answer(viewer, ["?", "?"], "Keys");
    let started = Instant::now();
    let mut turing = view(bench, "$LIFEWIKI/patterns/turingmachine.rle --speed 2^20");
    turing.until("generation 2^22", |screen| status(screen, "gen") >= Some(1 << 22));
    let seconds = started.elapsed().as_secs_f64();
    println!(
        "| Turing machine at 2^20 a second: generation 2^22; slowest key | {seconds:.1} s; {:.0} ms |",
        slowest_key(&mut turing)
    );
    drop(turing);

    let started = Instant::now();
    let mut galaxy = view(bench, "$GOLLY_PATTERNS/HashLife/metapixel-galaxy.mc.gz --speed 2^20 --paused");
    println!(
        "| metapixel-galaxy: first frame | {:.2} s, {:.0} MB |",
        started.elapsed().as_secs_f64(),
        peak_megabytes(&galaxy)?
    );
    let (key, rate) = (slowest_key(galaxy.send(" ")), frame_rate(&galaxy));
    println!(
        "| the same at 2^20 a second: frames a second; slowest key | {rate:.0}; {key:.0} ms, {:.0} MB |",
        peak_megabytes(&galaxy)?
    );
    drop(galaxy);

    let mut spiral = view(bench, "$GOLLY_PATTERNS/HashLife/metacatacryst.mc --paused");
    let going = milliseconds_until(&mut spiral, "g2^34\r", "gen 17,179,869,184 ");
    let mut slowest: f64 = 0.0;
    for key in std::iter::once("f").chain(std::iter::repeat("+")) {
        let (before, started) = (spiral.screen().contents(), Instant::now());
        spiral.send(key).until("another view", |screen| screen.contents() != before);
        slowest = slowest.max(started.elapsed().as_secs_f64() * 1e3);
        if before.contains(" 2:1 ") {
            break;
        }
    }
    spiral.sees("█");
    println!("| metacatacryst: go to 2^34; slowest zoom on the way to single cells | {going:.0} ms; {slowest:.0} ms |");
    Ok(())
}
