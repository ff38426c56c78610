//! Cells that each have a small number: a state in a Generations rule, or a colour in a picture.

use std::borrow::Cow;

use super::{Cell, CellSet, CellSetBuilder, Rect};

/// One set of cells for each number from 1 up. A two-state board has only the first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Layers(Vec<CellSet>);

impl Layers {
    pub fn new(mut layers: Vec<CellSet>) -> Self {
        while layers.last().is_some_and(CellSet::is_empty) {
            layers.pop();
        }
        Self(layers)
    }

    /// The builder for `number` among `builders`, added if it is missing.
    pub fn builder(builders: &mut Vec<CellSetBuilder>, number: u8) -> &mut CellSetBuilder {
        if builders.len() < number.into() {
            builders.resize_with(number.into(), CellSetBuilder::default);
        }
        &mut builders[usize::from(number) - 1]
    }

    /// Adds a row of cells, from `start` to the right. 0 is no cell.
    pub fn add_states(builders: &mut Vec<CellSetBuilder>, start: Cell, numbers: &[u8]) {
        for (offset, eight) in (0..).step_by(8).zip(numbers.chunks(8)).filter(|(_, eight)| *eight != [0; 8]) {
            for (x, &number) in (offset..).zip(eight).filter(|(_, number)| **number != 0) {
                Self::builder(builders, number).add(start.moved(x, 0));
            }
        }
    }

    pub fn finish(builders: Vec<CellSetBuilder>) -> Self {
        Self::new(builders.into_iter().map(CellSetBuilder::finish).collect())
    }

    /// Each number with its cells.
    pub fn iter(&self) -> impl Iterator<Item = (u8, &CellSet)> {
        (1..=u8::MAX).zip(&self.0)
    }

    /// Each cell with its number, a layer at a time.
    pub fn cells(&self) -> impl Iterator<Item = (Cell, u8)> {
        self.iter().flat_map(|(number, cells)| cells.iter().map(move |cell| (cell, number)))
    }

    /// The cells of all the parts, each moved by the offset beside it. No two may have a place in common.
    pub fn together<'a>(parts: impl IntoIterator<Item = (&'a Layers, Cell)>) -> Layers {
        let mut builders = Vec::new();
        for (part, by) in parts {
            part.iter().for_each(|(number, cells)| Self::builder(&mut builders, number).add_all(cells, by.x, by.y));
        }
        Self::finish(builders)
    }

    /// The cells that are at one of `places`, or if not `is_among`, at none.
    pub fn among(&self, places: &CellSet, is_among: bool) -> Layers {
        let kept = |cells: &CellSet| if is_among { places.intersection(cells) } else { cells.without(places) };
        Self::new(self.0.iter().map(kept).collect())
    }

    /// 0 where there is no cell.
    pub fn number_at(&self, cell: Cell) -> u8 {
        self.iter().find(|(_, cells)| cells.contains(cell)).map_or(0, |(number, _)| number)
    }

    pub fn highest(&self) -> u8 {
        self.0.len() as u8
    }

    /// Every cell, whatever its number.
    pub fn merged(&self) -> Cow<'_, CellSet> {
        match &self.0[..] {
            [only] => Cow::Borrowed(only),
            layers => {
                let mut all = CellSetBuilder::default();
                layers.iter().for_each(|cells| all.add_all(cells, 0, 0));
                Cow::Owned(all.finish())
            }
        }
    }

    pub fn into_merged(mut self) -> CellSet {
        if self.0.len() == 1 { self.0.remove(0) } else { self.merged().into_owned() }
    }

    pub fn map(self, change: impl FnMut(CellSet) -> CellSet) -> Layers {
        Self::new(self.0.into_iter().map(change).collect())
    }

    pub fn moved(self, dx: i64, dy: i64) -> Layers {
        self.map(|cells| cells.moved(dx, dy))
    }

    /// These cells, with `others`, which lie in `window`, in place of those that do.
    pub fn patched(&self, window: Rect, others: &Layers) -> Layers {
        let empty = CellSet::EMPTY;
        let patched =
            |index| self.0.get(index).unwrap_or(&empty).patched(window, others.0.get(index).unwrap_or(&empty));
        Self::new((0..self.0.len().max(others.0.len())).map(patched).collect())
    }

    pub fn cropped(&self, window: Rect) -> Layers {
        Self::new(self.0.iter().map(|cells| cells.cropped(window)).collect())
    }

    pub fn contains(&self, cell: Cell) -> bool {
        self.0.iter().any(|cells| cells.contains(cell))
    }

    pub fn population(&self) -> u64 {
        self.0.iter().map(CellSet::population).sum()
    }

    pub fn bounds(&self) -> Option<Rect> {
        self.0.iter().filter_map(CellSet::bounds).reduce(Rect::union)
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(CellSet::bytes).sum()
    }
}

impl From<CellSet> for Layers {
    fn from(cells: CellSet) -> Self {
        Self::new(vec![cells])
    }
}

impl FromIterator<(Cell, u8)> for Layers {
    fn from_iter<I: IntoIterator<Item = (Cell, u8)>>(cells: I) -> Self {
        let mut builders = Vec::new();
        cells.into_iter().for_each(|(cell, number)| Self::builder(&mut builders, number).add(cell));
        Self::finish(builders)
    }
}
