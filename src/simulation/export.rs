//! Writing a board in any format, whether it is in a table or only in memory.

use std::fmt;
use std::io::Write;
use std::ops::ControlFlow;

use anyhow::{Result, bail};

use super::owner::Simulation;
use super::source::Source;
use super::start::{Purpose, Start};
use crate::cancel::Cancel;
use crate::csv;
use crate::db::query::{Sink, statement};
use crate::db::tables::import;
use crate::geometry::{Rect, Topology};
use crate::pattern::{BoardRule, Cells, Destination, Format, Pattern};
use crate::picture::{Animation, Framing, Palette, Plot, write_png};
use crate::text::counted;

/// A board to be written.
pub enum Export<'a> {
    Table(&'a mut Simulation),
    /// With the seed of the soup that it came from.
    Pattern(&'a Pattern, Option<u64>),
    /// Only for pictures.
    Plot(&'a Plot),
}

/// A board in one line.
pub struct Summary {
    pub generation: u64,
    pub population: u128,
    pub bounds: Option<Rect>,
    pub rule: BoardRule,
    topology: Topology,
    seed: Option<u64>,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "generation {}: {}", self.generation, counted(self.population, "live cell"))?;
        if let Some(Rect { min, max }) = self.bounds {
            write!(f, " from {min} to {max}")?;
        }
        write!(f, ", rule {}{}", self.rule, self.topology.suffix())?;
        self.seed.map_or(Ok(()), |seed| write!(f, ", seed {seed}"))
    }
}

impl Export<'_> {
    pub fn summary(&self) -> Summary {
        let of = |pattern: &Pattern, population, bounds, seed| {
            let Pattern { generation, ref rule, topology, .. } = *pattern;
            Summary { generation, population, bounds, rule: rule.clone(), topology, seed }
        };
        match self {
            Export::Pattern(pattern, seed) => of(pattern, pattern.cells.population(), pattern.cells.bounds(), *seed),
            Export::Plot(plot) => Export::Pattern(&Pattern::of(Cells::Layers(plot.layers.clone())), None).summary(),
            Export::Table(simulation) => {
                let board = simulation.board();
                of(
                    &simulation.state().pattern(Cells::default()),
                    simulation.state().population(),
                    board.stats.bounds,
                    board.seed,
                )
            }
        }
    }

    /// Calls `draw` with the board's cells by colour.
    pub fn picture<T>(&mut self, draw: impl FnOnce(&Pattern, &Palette) -> T) -> Result<T> {
        Ok(match self {
            Export::Table(simulation) => simulation.picture().map(|(pattern, palette)| draw(&pattern, &palette))?,
            Export::Pattern(pattern, _) => match &pattern.rule {
                BoardRule::Known(rule) => draw(pattern, &Palette::of_states(rule)),
                BoardRule::Custom => draw(pattern, &Palette::Kinds),
            },
            Export::Plot(plot) => draw(&Pattern::of(Cells::Layers(plot.layers.clone())), &plot.palette),
        })
    }
}

/// Writes the board; as a GIF, it is a single frame. Returns what the user should know about the file.
pub fn export(mut board: Export, to: &Destination, framing: Framing, cancel: &Cancel) -> Result<Option<String>> {
    if let (Export::Table(simulation), Some(output)) = (&board, to.path()) {
        simulation.check_apart(output)?;
    }
    let (format, mut notice) = (to.format(), None);
    to.open()?.write(|out| {
        match (format, &mut board) {
            (Format::Png, _) => {
                notice = board.picture(|pattern, palette| write_png(pattern, palette, framing, out))??
            }
            (Format::Gif, _) => {
                let mut animation = Animation::new(framing);
                board.picture(|pattern, palette| animation.add(pattern, palette))?;
                notice = animation.write_gif(out, cancel)?;
            }
            (_, Export::Plot(_)) => bail!("a query is saved only as a picture; COPY writes its rows"),
            (Format::Csv | Format::Parquet, Export::Table(simulation)) => write_table(simulation, format, out)?,
            (Format::Csv | Format::Parquet, Export::Pattern(pattern, _)) => {
                let loaded =
                    Source::Pattern(Box::new((*pattern).clone())).load(&Default::default(), cancel, &mut Vec::new())?;
                write_table(
                    &mut Simulation::start(&Start::default(), Some(loaded), Purpose::Query, cancel)?,
                    format,
                    out,
                )?;
            }
            (_, Export::Pattern(pattern, _)) => format.write(pattern, out)?,
            (_, Export::Table(simulation)) => {
                format.write(&simulation.pattern()?, out)?;
                let board = simulation.board();
                let lost = board.extras.iter().find(|&column| Some(column) != board.state_column());
                notice = lost.map(|lost| {
                    format!("{} has no place for the column `{}`; .csv and .parquet keep it", format.name(), lost.name)
                });
            }
        }
        Ok(cancel.check()?)
    })?;
    Ok(notice)
}

fn write_table(simulation: &mut Simulation, format: Format, out: &mut dyn Write) -> Result<()> {
    simulation.store()?;
    simulation.read(|db, state| match format {
        Format::Parquet => import::write_parquet(db, &state.pattern(Cells::default()), out),
        _ => statement::read(db, import::IN_READING_ORDER, &mut CsvFile(out, String::new())).map(drop),
    })
}

/// With a line to use again.
struct CsvFile<'a>(&'a mut dyn Write, String);

impl Sink for CsvFile<'_> {
    fn begin(&mut self, columns: &[String]) -> Result<()> {
        self.row(&columns.iter().map(|name| Some(name.as_str())).collect::<Vec<_>>()).map(drop)
    }

    fn row(&mut self, values: &[Option<&str>]) -> Result<ControlFlow<()>> {
        self.1.clear();
        csv::push_row(values.iter().copied(), &mut self.1);
        Ok(self.0.write_all(self.1.as_bytes()).map(ControlFlow::Continue)?)
    }
}
