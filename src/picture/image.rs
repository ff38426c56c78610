//! PNG and GIF.

use std::io::Write;

use anyhow::Result;

use super::palette::{Palette, Rgb};
use super::sketch::{Framing, Scale, Sketch, notice, side_to_fit};
use crate::cancel::Cancel;
use crate::geometry::{Cell, Rect, Size};
use crate::pattern::Pattern;

/// The window of a picture that has nothing in it.
const NOWHERE: Rect = Rect::of(Cell::new(0, 0));
const MAX_PNG_SIDE: i64 = 4096;
const MAX_GIF_SIDE: i64 = 1024;
/// Small boards are magnified up to about this many pixels.
const COMFORTABLE_SIDE: i64 = 720;

/// The window and scale that every frame of an image shares.
struct Canvas {
    window: Rect,
    side: i64,
    magnification: usize,
}

impl Canvas {
    fn around<'a>(sketches: impl Iterator<Item = &'a Sketch> + Clone, framing: Framing, limit: i64) -> Canvas {
        let window = sketches.clone().map(|sketch| sketch.window).reduce(Rect::union).unwrap_or(NOWHERE);
        let side = side_to_fit(window, sketches.map(|sketch| sketch.side).max().unwrap_or(1), limit);
        let Size { width, height } = window.divided(side).size();
        let magnification = match framing.scale {
            Some(Scale::PixelsPerCell(pixels)) => pixels.min(MAX_PNG_SIDE / width.max(height)),
            Some(Scale::CellsPerPixel(_)) => 1,
            None => (COMFORTABLE_SIDE / width.max(height)).clamp(1, 16),
        };
        Canvas { window, side, magnification: magnification as usize }
    }

    fn size(&self) -> (usize, usize) {
        let size = self.window.divided(self.side).size();
        (size.width as usize * self.magnification, size.height as usize * self.magnification)
    }

    /// What to tell the user if the picture is smaller than it was meant to be.
    fn notice(&self, framing: Framing) -> Option<String> {
        match framing.scale {
            Some(Scale::CellsPerPixel(side)) if side == self.side => None,
            Some(Scale::PixelsPerCell(pixels)) if self.side == 1 && pixels > self.magnification as i64 => {
                Some(format!("a picture is at most {MAX_PNG_SIDE} pixels wide, so the scale is {}", self.magnification))
            }
            _ => notice(self.window, self.side),
        }
    }

    fn pixels(&self, sketch: Option<&Sketch>) -> Vec<u8> {
        let (width, height) = self.size();
        let Some(sketch) = sketch else { return vec![0; width * height] };
        // Large cells stand apart by one pixel, so that they can be counted.
        let gap = usize::from(self.magnification >= 5);
        let solid = self.magnification - gap;
        let mut pixels = vec![0; width * height];
        let raster = sketch.raster(self.window, self.side);
        for (row, strip) in raster.rows().zip(pixels.chunks_mut(width * self.magnification)) {
            for (&number, square) in row.iter().zip(strip.chunks_mut(self.magnification)).filter(|pair| *pair.0 != 0) {
                square[..solid].fill(number);
            }
            (1..solid).for_each(|line| strip.copy_within(..width, line * width));
        }
        pixels
    }
}

fn colour_table(palette: &Palette) -> Vec<u8> {
    let colours = [Rgb::NIGHT].into_iter().chain((1..=u8::MAX).map(|number| palette.colour(number)));
    colours.flat_map(|Rgb(red, green, blue)| [red, green, blue]).collect()
}

/// Returns a notice for the user if the picture had to be scaled down.
pub fn write_png(
    pattern: &Pattern,
    palette: &Palette,
    framing: Framing,
    out: &mut dyn Write,
) -> Result<Option<String>> {
    let sketch = Sketch::of(pattern, framing, MAX_PNG_SIDE);
    let canvas = Canvas::around(sketch.iter(), framing, MAX_PNG_SIDE);
    let (width, height) = canvas.size();
    let mut encoder = png::Encoder::new(out, width as u32, height as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(colour_table(palette));
    encoder.set_filter(png::Filter::NoFilter);
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&canvas.pixels(sketch.as_ref()))?;
    writer.finish()?;
    Ok(canvas.notice(framing))
}

/// The frames of a run. They are kept until the end, because only then is the window known that holds them all.
pub struct Animation {
    framing: Framing,
    frames: Vec<(Option<Sketch>, Palette)>,
}

impl Animation {
    pub const MAX_FRAMES: u64 = 500;

    pub fn new(framing: Framing) -> Self {
        Self { framing, frames: Vec::new() }
    }

    /// The numbers of generations to advance between frames, to spread the frames over a run.
    pub fn strides(generations: u64) -> impl Iterator<Item = u64> {
        // Two odd strides in turn have no common divisor, so no oscillator looks still, and blinkers always blink.
        let stride = generations.div_ceil(Self::MAX_FRAMES) | 1;
        let mut left = generations;
        [stride, if stride == 1 { 1 } else { stride + 2 }].into_iter().cycle().map_while(move |stride| {
            let stride = stride.min(left);
            left -= stride;
            (stride > 0).then_some(stride)
        })
    }

    pub fn add(&mut self, pattern: &Pattern, palette: &Palette) {
        self.frames.push((Sketch::of(pattern, self.framing, MAX_GIF_SIDE), palette.clone()));
    }

    /// Returns a notice for the user if the frames had to be scaled down.
    pub fn write_gif(&self, out: &mut dyn Write, cancel: &Cancel) -> Result<Option<String>> {
        let canvas = Canvas::around(self.frames.iter().flat_map(|frame| &frame.0), self.framing, MAX_GIF_SIDE);
        let (width, height) = (canvas.size().0 as u16, canvas.size().1 as u16);
        let usual = self.frames.last().map_or(&Palette::Kinds, |frame| &frame.1);
        let mut encoder = gif::Encoder::new(out, width, height, &colour_table(usual))?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        for (sketch, palette) in &self.frames {
            cancel.check()?;
            let buffer = canvas.pixels(sketch.as_ref()).into();
            let palette = (palette != usual).then(|| colour_table(palette));
            encoder.write_frame(&gif::Frame { width, height, delay: 7, buffer, palette, ..gif::Frame::default() })?;
        }
        encoder.into_inner()?;
        Ok(canvas.notice(self.framing))
    }
}
