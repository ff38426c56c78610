//! Pixels, each of which shows a square of cells.

use crate::geometry::{Cell, CellSet, Layers, Rect};
use crate::pattern::Cells;
use crate::quadtree::Part;

pub struct Raster {
    /// Which pixels there are. Pixel (x, y) shows the cells that [`Cell::divided`] by `side` maps to (x, y).
    frame: Rect,
    side: i64,
    /// The number of a layer, or 0 for an empty place.
    numbers: Vec<u8>,
    /// How many cells each has, if that is wanted.
    counts: Vec<f32>,
}

impl Raster {
    pub fn new(frame: Rect, side: i64) -> Self {
        Self { frame, side, numbers: vec![0; frame.size().area() as usize], counts: Vec::new() }
    }

    /// One that also knows how full each pixel is.
    pub fn counting(frame: Rect, side: i64) -> Self {
        Self { counts: vec![0.0; frame.size().area() as usize], ..Self::new(frame, side) }
    }

    /// Costs what is inside the frame, however many cells lie outside it.
    pub fn paint(&mut self, cells: &CellSet, number: u8) {
        for word in cells.words_in(self.frame.multiplied(self.side)) {
            self.paint_row(Cell::new(word.x, word.y), word.bits, number);
        }
    }

    pub fn paint_layers(&mut self, layers: &Layers) {
        layers.iter().for_each(|(number, cells)| self.paint(cells, number));
    }

    /// A tree costs only as much as the frame has pixels.
    pub fn paint_cells(&mut self, cells: &Cells) {
        match cells {
            Cells::Layers(layers) => self.paint_layers(layers),
            Cells::Tree(tree) => tree.for_each_part(self.frame.multiplied(self.side), self.side, |part| match part {
                Part::Row(start, bits, state) => self.paint_row(start, bits, state),
                Part::Square(square, population) => self.paint_square(square, population),
            }),
        }
    }

    #[inline]
    fn paint_row(&mut self, start: Cell, mut bits: u64, number: u8) {
        let mut pixel = start.divided(self.side);
        // How many bits, counted from `start`, lie in this pixel or before it.
        let mut end = (pixel.x + 1) * self.side - start.x;
        while bits != 0 {
            let here = if end < 64 { bits & ((1 << end) - 1) } else { bits };
            if here != 0 {
                self.add(pixel, here.count_ones() as f32, number);
            }
            (bits, pixel.x, end) = (bits ^ here, pixel.x + 1, end + self.side);
        }
    }

    /// A square may lie across four pixels. They share its cells, so that no moire shows, but only one is lit.
    fn paint_square(&mut self, square: Rect, population: f32) {
        let (middle, area) = (square.centre().divided(self.side), square.size().area() as f32);
        for pixel in square.divided(self.side).cells() {
            let share = square.within(Rect::of(pixel).multiplied(self.side)).size().area() as f32 / area;
            self.add(pixel, population * share, (pixel == middle).into());
        }
    }

    #[inline]
    fn add(&mut self, pixel: Cell, cells: f32, number: u8) {
        if self.frame.contains(pixel) {
            let index = self.index((pixel.x - self.frame.min.x) as usize, (pixel.y - self.frame.min.y) as usize);
            self.counts.get_mut(index).into_iter().for_each(|count| *count += cells);
            self.numbers[index] = if number == 0 && self.side > 1 { self.numbers[index] } else { number };
        }
    }

    fn index(&self, x: usize, y: usize) -> usize {
        y * self.frame.size().width as usize + x
    }

    /// The pixel at an offset from the frame's corner.
    pub fn at(&self, x: usize, y: usize) -> u8 {
        self.numbers[self.index(x, y)]
    }

    pub fn count_at(&self, x: usize, y: usize) -> f32 {
        self.counts[self.index(x, y)]
    }

    pub fn rows(&self) -> impl Iterator<Item = &[u8]> {
        self.numbers.chunks(self.frame.size().width as usize)
    }

    /// The pixels that are lit, as cells.
    pub fn to_layers(&self) -> Layers {
        let mut builders = Vec::new();
        let lit = self.frame.cells().zip(&self.numbers).filter(|(_, number)| **number != 0);
        lit.for_each(|(pixel, &number)| Layers::builder(&mut builders, number).add(pixel));
        Layers::finish(builders)
    }
}
