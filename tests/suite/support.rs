//! Running the library and the program.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use ducklife::analysis::{self, Object};
use ducklife::cancel::Cancel;
use ducklife::db::query::Sink;
use ducklife::geometry::{Cell, CellSet, Layers, Topology};
use ducklife::native::{self, Options};
use ducklife::pattern::{Capacity, Overrides, Pattern};
use ducklife::rule::{Rule, RuleSpec};
use ducklife::simulation::{Edit, Purpose, Simulation, Snapshot, Source, Start, StepRequest};
use ducklife::step::Step;

pub fn picture(rows: &str) -> CellSet {
    let rows = (0..).zip(rows.lines().map(str::trim));
    rows.flat_map(|(y, row)| (0..).zip(row.chars()).filter(|cell| cell.1 == 'O').map(move |(x, _)| Cell::new(x, y)))
        .collect()
}

pub fn cells_at(places: &[(i64, i64)]) -> CellSet {
    places.iter().map(|&(x, y)| Cell::new(x, y)).collect()
}

pub fn layers_of(pattern: &Pattern) -> Layers {
    pattern.cells.layers(Capacity::Memory).unwrap().into_owned()
}

pub fn cells_of(pattern: &Pattern) -> CellSet {
    layers_of(pattern).into_merged()
}

pub fn try_load(source: Source) -> Result<Pattern> {
    Ok(source.load(&Overrides::default(), &Cancel::default(), &mut Vec::new())?.pattern)
}

pub fn load(path: impl Into<PathBuf>) -> Pattern {
    try_load(Source::Named(path.into())).unwrap()
}

pub fn try_simulate(pattern: Pattern, step: Option<Step>, record: bool) -> Result<Simulation> {
    let start = Start {
        source: Some(Source::Pattern(Box::new(pattern))),
        step: step.map(StepRequest::Given),
        record,
        ..Start::default()
    };
    try_start(start)
}

pub fn try_start(mut start: Start) -> Result<Simulation> {
    let loaded = start.load(&Cancel::default(), &mut Vec::new())?;
    Simulation::start(&start, loaded, Purpose::Query, &Cancel::default())
}

pub fn simulate(pattern: Pattern) -> Simulation {
    try_simulate(pattern, None, false).unwrap()
}

pub fn jumped(pattern: Pattern, generations: u64, options: &Options) -> Pattern {
    native::jump(pattern, generations, options, &Cancel::default(), &mut |_| {}).unwrap()
}

pub fn objects_of(cells: &CellSet, rule: Rule, topology: Topology) -> Vec<Object> {
    let world = native::World::new(rule, topology, &Options::default()).unwrap();
    analysis::objects(&cells.clone().into(), &world, &Cancel::default()).unwrap()
}

/// Short names for what tests do to a simulation.
pub trait Drive {
    fn cells(&mut self) -> CellSet;
    /// Advances, in batches where it can, and returns the cells.
    fn run(&mut self, generations: u64) -> CellSet;
    /// The same, at one statement for each generation.
    fn run_singly(&mut self, generations: u64) -> CellSet;
    fn set_step(&mut self, step: Step) -> Result<()>;
    fn set_rule(&mut self, rule: RuleSpec) -> Result<()>;
    fn restore(&mut self, snapshot: &Arc<Snapshot>) -> Result<()>;
    fn is_batched(&mut self) -> bool;
    /// The rows as `a,b;c,d`.
    fn try_ask(&mut self, sql: &str) -> Result<String>;
    fn ask(&mut self, sql: &str) -> String {
        self.try_ask(sql).unwrap_or_else(|error| panic!("{sql}: {error:#}"))
    }
}

struct Rows(Vec<String>);

impl Sink for Rows {
    fn begin(&mut self, _: &[String]) -> Result<()> {
        Ok(())
    }

    fn row(&mut self, values: &[Option<&str>]) -> Result<ControlFlow<()>> {
        self.0.push(values.iter().map(|value| value.unwrap_or("NULL")).collect::<Vec<_>>().join(","));
        Ok(ControlFlow::Continue(()))
    }
}

impl Drive for Simulation {
    fn cells(&mut self) -> CellSet {
        cells_of(&self.pattern().unwrap())
    }

    fn run(&mut self, generations: u64) -> CellSet {
        self.advance(generations, &mut |_| {}).unwrap();
        self.cells()
    }

    fn run_singly(&mut self, generations: u64) -> CellSet {
        (0..generations).for_each(|_| self.advance(1, &mut |_| {}).unwrap());
        self.cells()
    }

    fn set_step(&mut self, step: Step) -> Result<()> {
        self.edit(&Edit::Step(step))
    }

    fn set_rule(&mut self, rule: RuleSpec) -> Result<()> {
        self.edit(&Edit::Rule(rule))
    }

    fn restore(&mut self, snapshot: &Arc<Snapshot>) -> Result<()> {
        self.edit(&Edit::Restore(Arc::clone(snapshot)))
    }

    fn is_batched(&mut self) -> bool {
        self.explain(0).unwrap().iter().any(|(topic, text)| *topic == "batched" && text.starts_with("yes"))
    }

    fn try_ask(&mut self, sql: &str) -> Result<String> {
        let mut rows = Rows(Vec::new());
        self.execute(sql, &mut rows)?;
        Ok(rows.0.join(";"))
    }
}

/// The rows that `stats` should have for these generations, as [`Drive::ask`] gives them.
pub fn stats_of(generations: impl Iterator<Item = CellSet>) -> String {
    let row = |(generation, cells): (usize, CellSet)| match cells.bounds() {
        Some(at) => format!("{generation},{},{},{},{},{}", cells.population(), at.min.x, at.min.y, at.max.x, at.max.y),
        None => format!("{generation},0,NULL,NULL,NULL,NULL"),
    };
    generations.enumerate().map(row).collect::<Vec<_>>().join(";")
}

#[track_caller]
pub fn assert_mentions(text: impl std::fmt::Display, wanted: &str) {
    let text = format!("{text:#}");
    assert!(text.contains(wanted), "expected {wanted:?} in:\n{text}");
}

#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(60), "timed out waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A directory to run the program in.
pub struct Sandbox(tempfile::TempDir);

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// The variables that put the program under test on the path, and its own files in here.
    pub fn environment(&self) -> [(&'static str, String); 4] {
        let programs = Path::new(env!("CARGO_BIN_EXE_ducklife")).parent().unwrap().display();
        let private = self.path(".private").display().to_string();
        [
            ("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap())),
            // macOS keeps these files under the home directory, whatever the other two say.
            ("HOME", private.clone()),
            ("XDG_STATE_HOME", private.clone()),
            ("XDG_CACHE_HOME", private),
        ]
    }

    /// A line of `sh`.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", line]).current_dir(self.root()).envs(self.environment()).stdin(Stdio::null());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        let output = self.command(line).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ran { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    /// What a line that must succeed prints.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let ran = self.run(line);
        assert_eq!(ran.status, 0, "{line}\n{}", ran.stderr);
        ran.stdout
    }

    #[track_caller]
    pub fn fails(&self, line: &str, status: i32, cause: &str) {
        let ran = self.run(line);
        assert_eq!(ran.status, status, "{line}\n{}", ran.stderr);
        assert_mentions(ran.stderr, cause);
    }
}

pub fn signal(process: u32, signal: i32) {
    // SAFETY: kill takes only numbers, and the process is our own child.
    assert_eq!(unsafe { libc::kill(process as i32, signal) }, 0);
}
