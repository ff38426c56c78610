//! A board's cells, cropped and scaled down so that its picture has a bounded size.

use std::str::FromStr;

use anyhow::{Context, Result};

use super::raster::Raster;
use crate::geometry::{Layers, Rect};
use crate::pattern::{Cells, Pattern};

/// What a picture shows, and how large. Whatever is left open is chosen to suit the board.
#[derive(Clone, Copy, Default)]
pub struct Framing {
    pub crop: Option<Rect>,
    pub scale: Option<Scale>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    PixelsPerCell(i64),
    CellsPerPixel(i64),
}

impl FromStr for Scale {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |text: &str, most| text.trim().parse().ok().filter(|number| (1..=most).contains(number));
        let scale = match text.split_once(['/', ':']) {
            Some(("1", cells)) => number(cells, 1 << 52).map(Scale::CellsPerPixel),
            _ => number(text, 256).map(Scale::PixelsPerCell),
        };
        scale.context("expected the pixels for a cell, from 1 to 256, or a fraction such as 1/4")
    }
}

pub struct Sketch {
    /// A cell for each dot.
    layers: Layers,
    /// The part of the board that is shown, in cells, and how many of those a dot is wide.
    pub(super) window: Rect,
    pub(super) side: i64,
}

/// The least side, `first` or that doubled a few times, at which `window` is at most `limit` dots wide and high.
pub(super) fn side_to_fit(window: Rect, first: i64, limit: i64) -> i64 {
    let fits = |side: &i64| window.divided(*side).size().width.max(window.divided(*side).size().height) <= limit;
    std::iter::successors(Some(first), |side| side.checked_mul(2)).find(fits).unwrap_or(first)
}

impl Sketch {
    pub const MAX_TEXT_SIDE: i64 = 2048;

    /// Without a crop, it shows the whole of a board that has edges all round and fits, else the live cells.
    pub fn of(pattern: &Pattern, framing: Framing, limit: i64) -> Option<Sketch> {
        let board = pattern.topology.size().filter(|size| size.width.max(size.height) <= limit);
        let window = framing.crop.or(board.map(|_| pattern.topology.extent())).or_else(|| pattern.cells.bounds())?;
        let side =
            side_to_fit(window, if let Some(Scale::CellsPerPixel(side)) = framing.scale { side } else { 1 }, limit);
        let layers = match &pattern.cells {
            Cells::Layers(layers) if side == 1 => layers.cropped(window),
            cells => {
                let mut raster = Raster::new(window.divided(side), side);
                raster.paint_cells(cells);
                raster.to_layers()
            }
        };
        Some(Sketch { layers, window, side })
    }

    /// Draws the part of the board in `window`, at this sketch's side or a multiple of it.
    pub(super) fn raster(&self, window: Rect, side: i64) -> Raster {
        let mut raster = Raster::new(window.divided(side), side / self.side);
        raster.paint_layers(&self.layers);
        raster
    }

    pub fn notice(&self) -> Option<String> {
        notice(self.window, self.side)
    }

    /// Rows of what `spell` makes of each number, where 0 is an empty place.
    pub fn to_text(&self, spell: impl Fn(u8) -> String) -> String {
        let (spelt, raster) = (Vec::from_iter((0..=u8::MAX).map(spell)), self.raster(self.window, self.side));
        raster.rows().flat_map(|row| row.iter().map(|&number| &*spelt[usize::from(number)]).chain(["\n"])).collect()
    }
}

/// What to tell the user if a picture has lost detail.
pub(super) fn notice(window: Rect, side: i64) -> Option<String> {
    (side > 1).then(|| format!("the picture shows {}, so each dot stands for {side}x{side} cells", window.size()))
}
