//! A set of cells, kept as the non-empty 64-cell words of each row, in reading order.
//!
//! A dense board costs three bits a cell and a sparse one costs what is alive, never its bounding box.
//! The order is the one that RLE is written in, and lets a window be found by binary search.

use std::fmt;

use super::{Cell, Rect};

/// 64 cells of one row. Bit `i` is the cell at `x + i`, and `x` is a multiple of 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word {
    pub y: i64,
    pub x: i64,
    pub bits: u64,
}

impl Word {
    fn start(&self) -> Cell {
        Cell::new(self.x, self.y)
    }

    #[inline]
    pub fn cells(self) -> impl Iterator<Item = Cell> {
        let mut bits = self.bits;
        std::iter::from_fn(move || {
            let bit = (bits != 0).then(|| bits.trailing_zeros())?;
            bits &= bits - 1;
            Some(self.start().moved(bit.into(), 0))
        })
    }

    pub fn bounds(&self) -> Rect {
        let (first, last) = (self.bits.trailing_zeros(), self.bits.ilog2());
        Rect::new(self.x + i64::from(first), self.y, self.x + i64::from(last), self.y)
    }
}

/// Live cells side by side in one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub start: Cell,
    pub length: i64,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct CellSet {
    words: Vec<Word>,
}

impl CellSet {
    pub const EMPTY: CellSet = CellSet { words: Vec::new() };

    pub fn words(&self) -> &[Word] {
        &self.words
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn population(&self) -> u64 {
        self.words.iter().map(|word| u64::from(word.bits.count_ones())).sum()
    }

    pub fn bounds(&self) -> Option<Rect> {
        self.words.iter().map(Word::bounds).reduce(Rect::union)
    }

    /// The memory that the set takes.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.words[..])
    }

    pub fn contains(&self, cell: Cell) -> bool {
        self.word_at(Cell::new(cell.x & !63, cell.y)) >> (cell.x & 63) & 1 == 1
    }

    fn word_at(&self, start: Cell) -> u64 {
        self.words.binary_search_by_key(&start, Word::start).map_or(0, |index| self.words[index].bits)
    }

    pub fn iter(&self) -> impl Iterator<Item = Cell> + '_ {
        self.words.iter().flat_map(|word| word.cells())
    }

    /// Calls `visit` with each longest run, in reading order.
    #[inline]
    pub fn for_each_run(&self, mut visit: impl FnMut(Run)) {
        let mut open: Option<Run> = None;
        for word in &self.words {
            let (mut firsts, mut lasts) = (word.bits & !(word.bits << 1), word.bits & !(word.bits >> 1));
            while firsts != 0 {
                let (first, last) = (i64::from(firsts.trailing_zeros()), i64::from(lasts.trailing_zeros()));
                (firsts, lasts) = (firsts & (firsts - 1), lasts & (lasts - 1));
                let run = Run { start: word.start().moved(first, 0), length: last - first + 1 };
                match &mut open {
                    Some(open) if open.start.moved(open.length, 0) == run.start => open.length += run.length,
                    _ => open.replace(run).into_iter().for_each(&mut visit),
                }
            }
        }
        open.into_iter().for_each(visit);
    }

    /// The words that reach into `window`, cut to it. Costs what is inside, plus a search for each row.
    pub fn words_in(&self, window: Rect) -> impl Iterator<Item = Word> + '_ {
        let left = window.min.x & !63;
        let from = move |words: &[Word], y| words.partition_point(|word| word.start() < Cell::new(left, y));
        let mut rest = &self.words[from(&self.words, window.min.y)..];
        std::iter::from_fn(move || {
            loop {
                let word = *rest.first().filter(|word| word.y <= window.max.y)?;
                if word.x < left || word.x > window.max.x {
                    rest = &rest[from(rest, word.y + i64::from(word.x >= left))..];
                    continue;
                }
                rest = &rest[1..];
                let (before, after) = ((window.min.x - word.x).max(0), 63 - (window.max.x - word.x).min(63));
                let bits = word.bits & (u64::MAX << before) & (u64::MAX >> after);
                if bits != 0 {
                    return Some(Word { bits, ..word });
                }
            }
        })
    }

    pub fn cropped(&self, window: Rect) -> CellSet {
        CellSet { words: self.words_in(window).collect() }
    }

    pub fn moved(self, dx: i64, dy: i64) -> CellSet {
        if (dx, dy) == (0, 0) {
            return self;
        }
        let mut moved = CellSetBuilder::with_capacity(self.words.len());
        moved.add_all(&self, dx, dy);
        moved.finish()
    }

    /// The same shape with the top-left corner of its bounding box at (0, 0).
    pub fn at_origin(self) -> CellSet {
        let corner = self.bounds().map_or(Cell::default(), |bounds| bounds.min);
        self.moved(-corner.x, -corner.y)
    }

    pub fn union(&self, other: &CellSet) -> CellSet {
        CellSetBuilder { words: [&self.words[..], &other.words[..]].concat(), ..Default::default() }.finish()
    }

    pub fn intersection(&self, other: &CellSet) -> CellSet {
        self.masked(|start| other.word_at(start))
    }

    /// These cells, with `others`, which lie in `window`, in place of those that do. Other rows are only copied.
    pub fn patched(&self, window: Rect, others: &CellSet) -> CellSet {
        let [top, bottom] = [window.min.y, window.max.y + 1].map(|y| self.words.partition_point(|word| word.y < y));
        let rows = CellSet { words: self.words[top..bottom].to_vec() };
        let rows = rows.without(&rows.cropped(window)).union(others);
        CellSet { words: [&self.words[..top], &rows.words, &self.words[bottom..]].concat() }
    }

    pub fn without(&self, other: &CellSet) -> CellSet {
        self.masked(|start| !other.word_at(start))
    }

    fn masked(&self, mask: impl Fn(Cell) -> u64) -> CellSet {
        let words = self.words.iter().map(|word| Word { bits: word.bits & mask(word.start()), ..*word });
        CellSet { words: words.filter(|word| word.bits != 0).collect() }
    }
}

impl FromIterator<Cell> for CellSet {
    fn from_iter<I: IntoIterator<Item = Cell>>(cells: I) -> Self {
        let mut builder = CellSetBuilder::default();
        cells.into_iter().for_each(|cell| builder.add(cell));
        builder.finish()
    }
}

impl fmt::Debug for CellSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.iter().map(|cell| cell.to_string())).finish()
    }
}

/// Gathers cells in any order, and is fastest in reading order.
#[derive(Default)]
pub struct CellSetBuilder {
    words: Vec<Word>,
    /// Expanded only by `finish`, so that a reader can refuse a file before its runs take memory.
    long_runs: Vec<Run>,
}

impl CellSetBuilder {
    pub fn with_capacity(words: usize) -> Self {
        Self { words: Vec::with_capacity(words), long_runs: Vec::new() }
    }

    /// Adds `cells`, moved.
    pub fn add_all(&mut self, cells: &CellSet, dx: i64, dy: i64) {
        cells.words.iter().for_each(|word| self.add_bits(word.start().moved(dx, dy), word.bits));
    }

    #[inline]
    pub fn add(&mut self, cell: Cell) {
        self.add_word(Word { y: cell.y, x: cell.x & !63, bits: 1 << (cell.x & 63) });
    }

    /// Adds the cell `i` to the right of `start` for each bit `i` that is set.
    #[inline]
    pub fn add_bits(&mut self, start: Cell, bits: u64) {
        let (x, offset) = (start.x & !63, start.x & 63);
        self.add_word(Word { y: start.y, x, bits: bits << offset });
        self.add_word(Word { y: start.y, x: x + 64, bits: bits >> 1 >> (63 - offset) });
    }

    #[inline]
    pub fn add_run(&mut self, run: Run) {
        match run.length {
            ..=0 => {}
            1..=64 => self.add_bits(run.start, u64::MAX >> (64 - run.length)),
            _ => self.long_runs.push(run),
        }
    }

    #[inline]
    fn add_word(&mut self, word: Word) {
        match self.words.last_mut() {
            _ if word.bits == 0 => {}
            Some(last) if last.start() == word.start() => last.bits |= word.bits,
            _ => self.words.push(word),
        }
    }

    pub fn finish(mut self) -> CellSet {
        for run in std::mem::take(&mut self.long_runs) {
            for done in (0..run.length).step_by(64) {
                self.add_run(Run { start: run.start.moved(done, 0), length: (run.length - done).min(64) });
            }
        }
        if !self.words.is_sorted_by(|a, b| a.start() < b.start()) {
            // This sort merges runs that are in order already, as those of a union are.
            self.words.sort_by_key(Word::start);
            self.words.dedup_by(|word, kept| {
                let same = word.start() == kept.start();
                kept.bits |= if same { word.bits } else { 0 };
                same
            });
        }
        if self.words.capacity() > 64 {
            self.words.shrink_to_fit();
        }
        CellSet { words: self.words }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(cells: &CellSet) -> Vec<Run> {
        let mut runs = Vec::new();
        cells.for_each_run(|run| runs.push(run));
        runs
    }

    #[test]
    fn a_run_across_words_comes_back_whole() {
        let run = Run { start: Cell::new(-70, 3), length: 200 };
        let mut builder = CellSetBuilder::default();
        builder.add_run(run);
        let cells = builder.finish();
        assert_eq!(runs(&cells), [run]);
        assert_eq!((cells.population(), cells.bounds()), (200, Some(Rect::new(-70, 3, 129, 3))));
    }

    #[test]
    fn cropping_keeps_exactly_what_the_window_contains() {
        let cells: CellSet = (0..4000).map(|i| Cell::new(i * 37 % 401 - 200, i * 11 % 23 - 9)).collect();
        for window in [Rect::new(-65, -2, 64, 5), Rect::new(3, -99, 3, 99), Rect::new(500, 0, 600, 1)] {
            assert_eq!(cells.cropped(window), cells.iter().filter(|&cell| window.contains(cell)).collect());
        }
    }
}
