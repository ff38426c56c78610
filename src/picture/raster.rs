//! Pixels, and boards scaled to fit them.

use crate::geometry::{CellSet, Layers, Rect, Size};
use crate::pattern::{Cells, Pattern};

/// Pixels that each hold the number of a layer, or 0 for an empty place.
pub struct Raster {
    /// Which pixels there are. Pixel (x, y) shows the square of cells that `Cell::shrunk` maps to (x, y).
    frame: Rect,
    shrink: u32,
    pixels: Vec<u8>,
}

impl Raster {
    pub fn new(frame: Rect, shrink: u32) -> Self {
        Self { frame, shrink, pixels: vec![0; frame.size().area() as usize] }
    }

    /// Costs what is inside the frame, however many cells lie outside it.
    pub fn paint(&mut self, cells: &CellSet, value: u8) {
        let (Rect { min, max }, shrink) = (self.frame, self.shrink);
        let scaled = |pixel: i64| pixel.saturating_mul(1 << shrink).clamp(i64::MIN / 2, i64::MAX / 2);
        let window = Rect::new(scaled(min.x), scaled(min.y), scaled(max.x + 1) - 1, scaled(max.y + 1) - 1);
        let width = self.frame.size().width;
        for word in cells.words_in(window) {
            for pixel in word.squares(shrink) {
                self.pixels[((pixel.y - min.y) * width + pixel.x - min.x) as usize] = value;
            }
        }
    }

    pub fn paint_layers(&mut self, layers: &Layers) {
        layers.iter().for_each(|(number, cells)| self.paint(cells, number));
    }

    /// The pixel at an offset from the frame's corner.
    pub fn at(&self, x: usize, y: usize) -> u8 {
        self.pixels[y * self.frame.size().width as usize + x]
    }

    pub fn rows(&self) -> impl Iterator<Item = &[u8]> {
        self.pixels.chunks(self.frame.size().width as usize)
    }
}

/// How often `window` must be halved for its sides to be at most `limit`.
pub fn shrink_to_fit(window: Rect, limit: Size) -> u32 {
    let fits = |size: Size| size.width <= limit.width && size.height <= limit.height;
    (0..62).find(|&shrink| fits(window.shrunk(shrink).size())).unwrap_or(62)
}

/// A board's cells, scaled down if need be so that its picture has a bounded size.
pub struct Sketch {
    pub(super) layers: Layers,
    /// The part of the board that is shown, in cells.
    pub(super) window: Rect,
    pub(super) shrink: u32,
}

impl Sketch {
    pub const MAX_TEXT_SIDE: i64 = 2048;

    /// Shows the whole of a board that has edges all round and fits, else the live cells.
    pub fn of(pattern: &Pattern, max_side: i64) -> Option<Sketch> {
        let board = pattern.topology.size().filter(|size| size.width.max(size.height) <= max_side);
        let window = board.map(|_| pattern.topology.extent()).or_else(|| pattern.cells.bounds())?;
        Some(Sketch::within(&pattern.cells, window, Size { width: max_side, height: max_side }))
    }

    pub fn within(cells: &Cells, window: Rect, limit: Size) -> Sketch {
        let shrink = shrink_to_fit(window, limit);
        let layers = match cells {
            Cells::Layers(layers) if shrink == 0 => layers.clone(),
            Cells::Layers(layers) => Layers::new(layers.iter().map(|(_, cells)| cells.shrunk(shrink)).collect()),
            Cells::Tree(tree) => tree.shrunk(shrink).into(),
        };
        Sketch { layers, window, shrink }
    }

    /// What to tell the user if the picture has lost detail.
    pub fn notice(&self) -> Option<String> {
        let (size, side) = (self.window.size(), 1u64 << self.shrink);
        (side > 1).then(|| format!("the board is {size}, so each dot of the picture stands for {side}x{side} cells"))
    }

    /// Draws the part of the board in `window`, at this sketch's scale or a coarser one.
    pub(super) fn raster(&self, window: Rect, shrink: u32) -> Raster {
        let mut raster = Raster::new(window.shrunk(shrink), shrink - self.shrink);
        raster.paint_layers(&self.layers);
        raster
    }

    /// Rows of `.` and `O`. Further states are their digit, or `+` past 9.
    pub fn to_text(&self) -> String {
        let letter = |&number: &u8| char::from(*b".O23456789".get(usize::from(number)).unwrap_or(&b'+'));
        self.raster(self.window, self.shrink).rows().flat_map(|row| row.iter().map(letter).chain(['\n'])).collect()
    }
}
