//! Benchmarks of whole processes, each beside its yardstick in the same run. `docs/performance.md` has the method.
//!
//!     cargo bench                     everything
//!     cargo bench -- chaos torus      the rows of one section whose names contain a word

mod corners;
mod files;
mod jump;
mod measure;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/suite/pty.rs"]
mod pty;
mod searches;
mod sql;
mod viewer;

use anyhow::Result;

use measure::Bench;

type Section = fn(&Bench) -> Result<()>;

const SECTIONS: [(&str, Section); 13] = [
    ("sql", sql::steps),
    ("memory", sql::memory),
    ("storage", sql::storage),
    ("machines", jump::machines),
    ("chaos", jump::chaos),
    ("letters", jump::letters),
    ("families", jump::families),
    ("functions", searches::functions),
    ("census", searches::census),
    ("files", files::peers),
    ("viewer", viewer::responsiveness),
    ("play", viewer::large_patterns),
    ("corners", corners::scaling),
];

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if arguments.first().is_some_and(|first| first == sql::BASELINE) {
        return sql::baseline(&arguments[1..]);
    }
    let bench = Bench::new(arguments.get(1).cloned())?;
    for (name, section) in SECTIONS.iter().filter(|(name, _)| arguments.first().is_none_or(|wanted| wanted == name)) {
        println!("\n## {name}\n");
        section(&bench)?;
    }
    Ok(())
}
