//! What `run` and `jump` share: how far to go, the progress bar, and the ways to give the result.

use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::options::explained;
use super::{note, usage};
use crate::cancel::{Cancel, Interrupted};
use crate::pattern::{Destination, Format, Output};
use crate::picture::{Animation, Sketch};
use crate::simulation::{Export, Simulation, Summary, export};
use crate::text::parse_count;

#[derive(clap::Args)]
pub struct Report {
    /// How many more generations: 1000, 1e6, 2^30
    #[arg(short, long, value_name = "N", default_value = "0", value_parser = explained(parse_count))]
    pub generations: u64,
    /// Print generation, population, bounds and rule as JSON, in place of the summary line
    #[arg(long, conflicts_with = "print")]
    json: bool,
    /// Draw the board as text, in place of the summary line
    #[arg(long)]
    print: bool,
    #[arg(short, long, value_name = "FILE", value_parser = explained(|path| Destination::new(Path::new(path))), help = output_help())]
    output: Option<Destination>,
}

fn output_help() -> String {
    format!("Write the board, by extension: {}. Add .gz to compress; - is RLE on stdout", Format::list())
}

/// A board that can be advanced and then written.
pub trait Subject {
    fn advance(&mut self, generations: u64, progress: &mut dyn FnMut(u64)) -> Result<()>;
    fn export(&mut self) -> Export<'_>;
}

/// A simulation, and how it is to be advanced.
pub struct InTable<F>(pub Simulation, pub F);

impl<F: FnMut(&mut Simulation, u64, &mut dyn FnMut(u64)) -> Result<()>> Subject for InTable<F> {
    fn advance(&mut self, generations: u64, progress: &mut dyn FnMut(u64)) -> Result<()> {
        let InTable(simulation, advance) = self;
        advance(simulation, generations, progress).map_err(|error| match error.is::<Interrupted>() {
            true => error.context(format!("interrupted at generation {}", simulation.board().generation)),
            false => error,
        })
    }

    fn export(&mut self) -> Export<'_> {
        Export::Table(&mut self.0)
    }
}

impl Report {
    /// Fails now if the result could not be written later.
    pub fn check(&self) -> Result<()> {
        if self.writes_to_stdout() && (self.json || self.print) {
            return usage("-o - takes stdout, so it cannot go with --json or --print");
        }
        self.open().map(drop)
    }

    fn open(&self) -> Result<Option<Output>> {
        self.output.as_ref().map(Destination::open).transpose()
    }

    fn writes_to_stdout(&self) -> bool {
        self.output.as_ref().is_some_and(|output| output.path().is_none())
    }

    /// Advances the board, and gives the result as the options ask.
    pub fn deliver(&self, subject: &mut dyn Subject, cancel: &Cancel) -> Result<()> {
        let mut progress = progress_bar(self.generations);
        let mut animation =
            self.output.as_ref().filter(|output| output.format() == Format::Gif).map(|_| Animation::default());
        match &mut animation {
            None => subject.advance(self.generations, &mut progress)?,
            Some(animation) => {
                for stride in [0].into_iter().chain(Animation::strides(self.generations)) {
                    subject.advance(stride, &mut progress)?;
                    subject.export().picture(|pattern, palette| animation.add(pattern, palette))?;
                }
            }
        }
        drop(progress);
        match (self.open()?, animation) {
            (Some(output), Some(animation)) => output.write(|out| animation.write_gif(out, cancel).map(note))?,
            (Some(output), None) => note(export(subject.export(), output, cancel)?),
            (None, _) => {}
        }
        let text = match subject.export().summary() {
            _ if self.print => drawing(subject.export())?,
            _ if self.writes_to_stdout() => String::new(),
            summary if self.json => format!("{}\n", json(&summary)),
            summary => format!("{summary}\n"),
        };
        subject.export().release()?;
        io::stdout().write_all(text.as_bytes()).context("cannot write to stdout")
    }
}

pub fn drawing(mut board: Export) -> Result<String> {
    let sketch = board.picture(|pattern, _| Sketch::of(pattern, Sketch::MAX_TEXT_SIDE))?;
    note(sketch.as_ref().and_then(Sketch::notice));
    Ok(sketch.map(|sketch| sketch.to_text()).unwrap_or_default())
}

fn json(Summary { generation, population, bounds, law, .. }: &Summary) -> String {
    let bounds =
        bounds.map_or("null".to_string(), |at| format!("[{},{},{},{}]", at.min.x, at.min.y, at.max.x, at.max.y));
    format!(r#"{{"generation":{generation},"population":{population},"bounds":{bounds},"rule":"{law}"}}"#)
}

/// Takes each further number of generations that are done. The bar shows on a terminal, once the work is not brief.
pub fn progress_bar(generations: u64) -> impl FnMut(u64) {
    let (started, mut done, mut bar) = (Instant::now(), 0, None);
    move |more| {
        done += more;
        if started.elapsed() > Duration::from_millis(300) {
            let bar = bar.get_or_insert_with(|| {
                let style = ProgressStyle::with_template("generation {human_pos} of {human_len} {wide_bar} {eta} left");
                let bar = ProgressBar::new(generations).with_position(done).with_finish(ProgressFinish::AndClear);
                bar.reset_eta();
                bar.with_style(style.unwrap_or(ProgressStyle::default_bar()))
            });
            bar.set_position(done);
        }
    }
}
