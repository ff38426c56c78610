//! Cells, rectangles and sizes.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, ensure};

/// No coordinate is further than this from zero, so that the difference of two fits in an `i64`.
pub const MAX_COORDINATE: i64 = (1 << 61) - 1;

pub const MAX_SIDE: i64 = 2_000_000_000;

/// Cells are ordered as they are read: row by row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cell {
    pub y: i64,
    pub x: i64,
}

impl Cell {
    pub const fn new(x: i64, y: i64) -> Self {
        Self { x, y }
    }

    pub const fn moved(self, dx: i64, dy: i64) -> Self {
        Self::new(self.x + dx, self.y + dy)
    }

    /// The square, `side` cells wide, that the cell is in.
    pub const fn divided(self, side: i64) -> Self {
        Self::new(self.x.div_euclid(side), self.y.div_euclid(side))
    }

    /// The same for a side of `2^shrink`.
    pub const fn shrunk(self, shrink: u32) -> Self {
        Self::new(self.x >> shrink, self.y >> shrink)
    }

    /// Every cell on the straight line to `end`, both ends included, with no gaps.
    pub fn line_to(self, end: Cell) -> impl Iterator<Item = Cell> {
        let (dx, dy) = (end.x - self.x, end.y - self.y);
        let steps = dx.abs().max(dy.abs());
        let along = move |distance: i64, step: i64| (2 * distance * step + steps).div_euclid(2 * steps.max(1));
        (0..=steps).map(move |step| self.moved(along(dx, step), along(dy, step)))
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)
    }
}

/// A rectangle of at least one cell. Both corners are inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    pub min: Cell,
    pub max: Cell,
}

impl Rect {
    pub const fn new(min_x: i64, min_y: i64, max_x: i64, max_y: i64) -> Self {
        Self { min: Cell::new(min_x, min_y), max: Cell::new(max_x, max_y) }
    }

    pub const fn of(cell: Cell) -> Self {
        Self { min: cell, max: cell }
    }

    /// The rectangle that has two cells at opposite corners.
    pub fn between(a: Cell, b: Cell) -> Self {
        Self::of(a).union(Self::of(b))
    }

    pub fn size(self) -> Size {
        Size { width: self.max.x - self.min.x + 1, height: self.max.y - self.min.y + 1 }
    }

    pub fn centre(self) -> Cell {
        self.min.moved(self.size().width / 2, self.size().height / 2)
    }

    pub fn contains(self, cell: Cell) -> bool {
        (self.min.x..=self.max.x).contains(&cell.x) && (self.min.y..=self.max.y).contains(&cell.y)
    }

    /// Every cell, in reading order.
    pub fn cells(self) -> impl Iterator<Item = Cell> {
        (self.min.y..=self.max.y).flat_map(move |y| (self.min.x..=self.max.x).map(move |x| Cell::new(x, y)))
    }

    pub fn touches(self, other: Rect) -> bool {
        let Rect { min, max } = self.within(other);
        min.x <= max.x && min.y <= max.y
    }

    pub fn covers(self, other: Rect) -> bool {
        self.contains(other.min) && self.contains(other.max)
    }

    /// How far `inner` can be widened and still be covered. Negative if it is not covered now.
    pub fn margin_around(self, inner: Rect) -> i64 {
        let (left, top) = (inner.min.x - self.min.x, inner.min.y - self.min.y);
        left.min(top).min(self.max.x - inner.max.x).min(self.max.y - inner.max.y)
    }

    pub fn union(self, other: Rect) -> Rect {
        let (min, max) = (self.min, self.max);
        Rect::new(min.x.min(other.min.x), min.y.min(other.min.y), max.x.max(other.max.x), max.y.max(other.max.y))
    }

    /// The part that lies in `other`, which it must touch.
    pub fn within(self, other: Rect) -> Rect {
        let (min, max) = (self.min, self.max);
        Rect::new(min.x.max(other.min.x), min.y.max(other.min.y), max.x.min(other.max.x), max.y.min(other.max.y))
    }

    pub fn moved(self, dx: i64, dy: i64) -> Rect {
        Rect { min: self.min.moved(dx, dy), max: self.max.moved(dx, dy) }
    }

    pub fn divided(self, side: i64) -> Rect {
        Rect { min: self.min.divided(side), max: self.max.divided(side) }
    }

    /// The cells of these squares, which are `side` cells wide, as far as coordinates go.
    pub fn multiplied(self, side: i64) -> Rect {
        let scaled =
            |at: i64, more| at.saturating_mul(side).saturating_add(more).clamp(-MAX_COORDINATE, MAX_COORDINATE);
        Rect::new(
            scaled(self.min.x, 0),
            scaled(self.min.y, 0),
            scaled(self.max.x, side - 1),
            scaled(self.max.y, side - 1),
        )
    }

    pub fn widened(self, margin: i64) -> Rect {
        Rect { min: self.min.moved(-margin, -margin), max: self.max.moved(margin, margin) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub width: i64,
    pub height: i64,
}

impl Size {
    pub fn area(self) -> u128 {
        self.width as u128 * self.height as u128
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

impl FromStr for Size {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let sides = text.split_once(['x', 'X', '×']).and_then(|(width, height)| {
            Some(Size { width: width.trim().parse().ok()?, height: height.trim().parse().ok()? })
        });
        let size = sides.context("expected a width and a height, such as 100x60")?;
        let allowed = 1..=MAX_SIDE;
        ensure!(
            allowed.contains(&size.width) && allowed.contains(&size.height),
            "each side must be from 1 to {}",
            MAX_SIDE
        );
        Ok(size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_has_no_gaps() {
        let line: Vec<_> = Cell::new(2, 1).line_to(Cell::new(-5, 4)).collect();
        assert_eq!((line[0], line[7], line.len()), (Cell::new(2, 1), Cell::new(-5, 4), 8));
        assert!(line.windows(2).all(|pair| Rect::of(pair[0]).widened(1).contains(pair[1])));
        assert_eq!(Cell::new(3, 3).line_to(Cell::new(3, 3)).collect::<Vec<_>>(), [Cell::new(3, 3)]);
    }
}
