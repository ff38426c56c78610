//! Writing a board in any format, whether it is in a table or only in memory.

use std::fmt;

use anyhow::Result;

use super::{Simulation, Source, Start};
use crate::cancel::Cancel;
use crate::db::Numbering;
use crate::geometry::{Rect, Topology};
use crate::pattern::{Format, Law, Output, Pattern};
use crate::picture::{Animation, Palette, write_png};
use crate::text::counted;

/// A board to be written.
pub enum Export<'a> {
    Table(&'a mut Simulation),
    /// With the seed of the soup that it came from.
    Pattern(&'a Pattern, Option<u64>),
}

/// A board in one line.
pub struct Summary {
    pub generation: u64,
    pub population: u128,
    pub bounds: Option<Rect>,
    pub law: Law,
    topology: Topology,
    seed: Option<u64>,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "generation {}: {}", self.generation, counted(self.population, "live cell"))?;
        if let Some(Rect { min, max }) = self.bounds {
            write!(f, " from {min} to {max}")?;
        }
        write!(f, ", rule {}{}", self.law, self.topology.suffix())?;
        self.seed.map_or(Ok(()), |seed| write!(f, ", seed {seed}"))
    }
}

impl Export<'_> {
    pub fn summary(&self) -> Summary {
        let of = |pattern: &Pattern, population, bounds, seed| {
            let Pattern { generation, law, topology, .. } = *pattern;
            Summary { generation, population, bounds, law, topology, seed }
        };
        match self {
            Export::Pattern(pattern, seed) => of(pattern, pattern.cells.population(), pattern.cells.bounds(), *seed),
            Export::Table(simulation) => {
                let board = simulation.board();
                of(&simulation.outline(), board.stats.population.into(), board.stats.bounds, board.seed)
            }
        }
    }

    /// Closes the board's database file, if it has one.
    pub fn release(self) -> Result<()> {
        if let Export::Table(simulation) = self { simulation.release() } else { Ok(()) }
    }

    /// Calls `draw` with the board's cells by colour.
    pub fn picture<T>(&mut self, draw: impl FnOnce(&Pattern, Palette) -> T) -> Result<T> {
        Ok(match self {
            Export::Table(simulation) => draw(&simulation.pattern(Numbering::Colours)?, simulation.board().palette()),
            Export::Pattern(pattern, _) => draw(pattern, Palette::default()),
        })
    }
}

/// Writes the board; as a GIF, it is a single frame. Returns what the user should know about the file.
pub fn export(mut board: Export, output: Output, cancel: &Cancel) -> Result<Option<String>> {
    let (format, mut notice) = (output.format(), None);
    output.write(|out| {
        match (format, &mut board) {
            (Format::Png, _) => notice = board.picture(|pattern, palette| write_png(pattern, palette, out))??,
            (Format::Gif, _) => {
                let mut animation = Animation::default();
                board.picture(|pattern, palette| animation.add(pattern, palette))?;
                notice = animation.write_gif(out, cancel)?;
            }
            (Format::Csv | Format::Parquet, Export::Table(simulation)) => simulation.write_table(format, out)?,
            (Format::Csv | Format::Parquet, Export::Pattern(pattern, _)) => {
                let start = Start { source: Some(Source::Pattern(Box::new((*pattern).clone()))), ..Start::default() };
                Simulation::start(start, cancel, &mut Vec::new())?.write_table(format, out)?;
            }
            (_, Export::Pattern(pattern, _)) => format.write(pattern, out)?,
            (_, Export::Table(simulation)) => {
                format.write(&simulation.pattern(Numbering::States)?, out)?;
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

impl Simulation {
    fn write_table(&mut self, format: Format, out: &mut dyn std::io::Write) -> Result<()> {
        self.database.claim()?;
        let outline = self.outline();
        self.database.write_table_file(format, &outline, out)
    }
}
