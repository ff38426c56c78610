//! What `run` and `jump` share: how far to go, the progress bar, and the ways to give the result.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::drawing::drawing;
use super::messages::{note, usage};
use super::options::explained;
use crate::cancel::Cancel;
use crate::db::BoardFile;
use crate::geometry::{Cell, MAX_COORDINATE, Rect};
use crate::pattern::{Destination, Format};
use crate::picture::{Animation, Framing, Scale};
use crate::simulation::{Export, Progress, Start, Summary, export};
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
    /// Show only this rectangle in a PNG, a GIF or --print
    #[arg(long, value_name = "X1,Y1,X2,Y2", allow_hyphen_values = true, value_parser = explained(parse_crop))]
    crop: Option<Rect>,
    /// The pixels for a cell in a PNG or a GIF, such as 4 or 1/8 [default: to suit the size]
    #[arg(long, value_name = "N", value_parser = explained(str::parse::<Scale>))]
    scale: Option<Scale>,
}

fn parse_crop(text: &str) -> Result<Rect> {
    let is_kept = |at: &i64| at.unsigned_abs() <= MAX_COORDINATE as u64;
    match text.split(',').map(|at| at.trim().parse().ok().filter(is_kept)).collect::<Option<Vec<_>>>().as_deref() {
        Some(&[x1, y1, x2, y2]) => Ok(Rect::between(Cell::new(x1, y1), Cell::new(x2, y2))),
        _ => bail!("expected two opposite corners, such as -20,-10,20,10"),
    }
}

fn output_help() -> String {
    format!("Write the board, by extension: {}. Add .gz to compress; - is RLE on stdout", Format::list())
}

/// A board that can be advanced and then written.
pub trait Advancing {
    fn advance(&mut self, generations: u64, progress: Progress) -> Result<()>;
    fn export(&mut self) -> Export<'_>;
}

impl Report {
    /// Fails now if the result could not be written later.
    pub fn check(&self, start: &Start) -> Result<()> {
        if self.writes_to_stdout() && (self.json || self.print) {
            return usage("-o - takes stdout, so it cannot go with --json or --print");
        }
        let is_drawn = self.print || matches!(self.format(), Some(Format::Png | Format::Gif));
        if (self.crop.is_some() || self.scale.is_some()) && !is_drawn {
            return usage("--crop and --scale are for pictures: give --print, or -o with a .png or a .gif");
        }
        if let (Some(storage), Some(output)) = (&start.storage, self.output.as_ref().and_then(Destination::path)) {
            BoardFile::check_apart(&storage.path, output)?;
        }
        self.output.iter().try_for_each(|output| output.open().map(drop))
    }

    fn framing(&self) -> Framing {
        Framing { crop: self.crop, scale: self.scale }
    }

    pub fn format(&self) -> Option<Format> {
        self.output.as_ref().map(Destination::format)
    }

    fn writes_to_stdout(&self) -> bool {
        self.output.as_ref().is_some_and(|output| output.path().is_none())
    }

    /// Returns the run's frames, if it is to be written as a GIF.
    pub fn advance(&self, board: &mut dyn Advancing) -> Result<Option<Animation>> {
        let mut progress = progress_bar(self.generations);
        if self.format() != Some(Format::Gif) {
            return board.advance(self.generations, &mut progress).map(|()| None);
        }
        let mut animation = Animation::new(self.framing());
        for stride in [0].into_iter().chain(Animation::strides(self.generations)) {
            board.advance(stride, &mut progress)?;
            board.export().picture(|pattern, palette| animation.add(pattern, palette))?;
        }
        Ok(Some(animation))
    }

    /// Writes the file that the options ask for. Returns what is to be printed.
    pub fn write(&self, board: &mut dyn Advancing, animation: Option<Animation>, cancel: &Cancel) -> Result<String> {
        match (&self.output, animation) {
            (Some(output), Some(animation)) => {
                output.open()?.write(|out| animation.write_gif(out, cancel).map(note))?
            }
            (Some(output), None) => note(export(board.export(), output, self.framing(), cancel)?),
            (None, _) => {}
        }
        Ok(match board.export().summary() {
            _ if self.print => drawing(board.export(), self.framing())?,
            _ if self.writes_to_stdout() => String::new(),
            summary if self.json => format!("{}\n", json(&summary)),
            summary => format!("{summary}\n"),
        })
    }
}

fn json(Summary { generation, population, bounds, rule, .. }: &Summary) -> String {
    let bounds =
        bounds.map_or("null".to_string(), |at| format!("[{},{},{},{}]", at.min.x, at.min.y, at.max.x, at.max.y));
    format!(r#"{{"generation":{generation},"population":{population},"bounds":{bounds},"rule":"{rule}"}}"#)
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
