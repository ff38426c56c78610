//! Cells as bytes, for rules with more states or a wider reach, on a board of any shape.
//!
//! The board is cut into square *sheets*, each of which has this generation and the one before. The next takes the
//! place of the older. So a cell need be computed only if something within its reach differs from two generations ago,
//! and what stands still or blinks costs nothing.

mod lookups;
mod stencil;
mod sums;

use std::cell::RefCell;
use std::sync::Arc;

use fearless_simd::Simd;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::geometry::{Cell, Edges, Layers, Rect, Topology};
use crate::native::kernel::LANES;
use stencil::Scratch;
pub use stencil::{Rows, Stencil};

/// About as much work as one tile of the two-state engine.
const CELLS_PER_TILE: usize = 128;
const SWEEP_INTERVAL: u64 = 64;

thread_local! {
    static WINDOW: RefCell<Window> = RefCell::default();
}

pub struct Sheets {
    stencil: Arc<Stencil>,
    topology: Topology,
    /// A sheet's side is two to this power.
    shift: u32,
    sheets: Vec<Sheet>,
    at: FxHashMap<Cell, usize>,
    /// The sheets that have cells due.
    awake: Vec<usize>,
    /// Around the first cells. Their past is not known, so they are due in the second generation too.
    seeds: Vec<Rect>,
    age: u64,
}

struct Sheet {
    square: Rect,
    now: Vec<u8>,
    before: Vec<u8>,
    due: Option<Rect>,
    /// Around every cell that has ever been in it.
    used: Option<Rect>,
}

/// One thread's room to work in.
#[derive(Default)]
struct Window {
    cells: Vec<u8>,
    next: Vec<u8>,
    differences: Vec<u8>,
    scratch: Scratch,
}

/// Where a cell comes among the bytes of a rectangle.
#[inline(always)]
fn index(area: Rect, cell: Cell) -> usize {
    ((cell.y - area.min.y) * (area.max.x - area.min.x + 1) + cell.x - area.min.x) as usize
}

fn include(bounds: &mut Option<Rect>, more: Rect) {
    *bounds = Some(bounds.map_or(more, |bounds| bounds.union(more)));
}

impl Sheet {
    /// Each row that may have cells, with its first place.
    fn rows(&self) -> impl Iterator<Item = (Cell, &[u8])> {
        self.used.into_iter().flat_map(move |used| {
            let starts = (used.min.y..=used.max.y).map(move |y| Cell::new(used.min.x, y));
            starts.map(move |start| (start, &self.now[index(self.square, start)..][..used.size().width as usize]))
        })
    }
}

impl Sheets {
    /// `None` if they would take more than `memory`.
    pub fn new(cells: &Layers, stencil: Arc<Stencil>, topology: Topology, memory: usize) -> Option<Self> {
        let shift = (4 * stencil.range).clamp(128, 1024).ilog2();
        let places =
            cells.iter().flat_map(|(_, cells)| cells.words()).map(|word| Cell::new(word.x, word.y).shrunk(shift));
        if FxHashSet::from_iter(places).len() << (2 * shift + 1) > memory {
            return None;
        }
        let (sheets, at, awake, seeds) = Default::default();
        let mut board = Self { stencil, topology, shift, sheets, at, awake, seeds, age: 0 };
        for (state, cells) in cells.iter() {
            for word in cells.words() {
                let number = board.provide(Cell::new(word.x, word.y).shrunk(shift));
                let sheet = &mut board.sheets[number];
                word.cells().for_each(|cell| sheet.now[index(sheet.square, cell)] = state);
                include(&mut sheet.used, word.bounds());
            }
        }
        board.seeds = board.sheets.iter().filter_map(|sheet| sheet.used).collect();
        board.seeds.clone().into_iter().for_each(|seed| board.wake_around(seed));
        Some(board)
    }

    pub fn bytes(&self) -> usize {
        self.sheets.len() << (2 * self.shift + 1)
    }

    /// Whether it repeats itself every two generations from now on.
    pub fn is_asleep(&self) -> bool {
        self.awake.is_empty()
    }

    pub fn population(&self) -> u64 {
        let rows = self.sheets.iter().flat_map(Sheet::rows);
        rows.map(|(_, row)| u64::from(row.iter().map(|&state| u16::from(state != 0)).sum::<u16>())).sum()
    }

    pub fn to_layers(&self) -> Layers {
        let mut builders = Vec::new();
        let mut sheets: Vec<_> = self.sheets.iter().collect();
        sheets.sort_unstable_by_key(|sheet| sheet.square.min);
        for (start, row) in sheets.into_iter().flat_map(Sheet::rows) {
            Layers::add_states(&mut builders, start, row);
        }
        Layers::finish(builders)
    }

    /// Advances by one generation, and says about how many tiles' work that was.
    pub fn step(&mut self, tiles_per_thread: usize) -> usize {
        let take = |number: usize| {
            let sheet: &mut Sheet = &mut self.sheets[number];
            Some((number, sheet.due.take()?, std::mem::take(&mut sheet.before), None))
        };
        let mut jobs: Vec<_> = self.awake.drain(..).filter_map(take).collect();
        let margin = self.stencil.margin();
        let work = jobs.iter().map(|job| job.1.widened(margin).size().area() as usize / CELLS_PER_TILE + 8).sum();
        let compute = |(number, due, cells, changed): &mut (usize, Rect, Vec<u8>, Option<Rect>)| {
            let square = self.sheets[*number].square;
            *changed = WINDOW.with_borrow_mut(|window| {
                fearless_simd::dispatch!(self.stencil.level, simd => self.compute(simd, window, *due, square, cells))
            });
        };
        match work >= 2 * tiles_per_thread && jobs.len() > 1 {
            true => jobs.par_iter_mut().for_each(compute),
            false => jobs.iter_mut().for_each(compute),
        }
        for (number, _, cells, changed) in jobs {
            self.sheets[number].before = cells;
            if let Some(changed) = changed {
                include(&mut self.sheets[number].used, changed);
                self.wake_around(changed);
            }
        }
        std::mem::take(&mut self.seeds).into_iter().for_each(|seed| self.wake_around(seed));
        self.sheets.iter_mut().for_each(|sheet| std::mem::swap(&mut sheet.now, &mut sheet.before));
        self.age += 1;
        if self.age.is_multiple_of(SWEEP_INTERVAL) {
            self.drop_empty_sheets();
        }
        work
    }

    /// Writes the next generation of `due` over the oldest, and returns the bounds of what differs from that.
    #[inline(always)]
    fn compute<S: Simd>(
        &self,
        simd: S,
        window: &mut Window,
        due: Rect,
        square: Rect,
        oldest: &mut [u8],
    ) -> Option<Rect> {
        let Window { cells, next, differences, scratch } = window;
        let (width, height) = (due.size().width as usize, due.size().height as usize);
        let (padded, margin) = (width.next_multiple_of(LANES), self.stencil.margin());
        let frame = Rect { max: due.max.moved((padded - width) as i64, 0), ..due }.widened(margin);
        cells.clear();
        cells.resize(frame.size().area() as usize, 0);
        self.gather(due.widened(self.stencil.range), frame, cells);
        next.resize(padded * height, 0);
        self.stencil.step(
            simd,
            Rows { from: cells, stride: frame.size().width as usize, to: next, width: padded },
            scratch,
        );

        differences.clear();
        differences.resize(width, 0);
        let mut rows = None;
        for (y, new) in (due.min.y..).zip(next.chunks_exact(padded)) {
            let (old, mut any) = (&mut oldest[index(square, Cell::new(due.min.x, y))..][..width], 0);
            for ((old, &new), difference) in old.iter_mut().zip(new).zip(differences.iter_mut()) {
                (any, *difference, *old) = (any | (*old ^ new), *difference | (*old ^ new), new);
            }
            rows = if any == 0 { rows } else { Some((rows.map_or(y, |(top, _)| top), y)) };
        }
        let differs = |difference: &u8| *difference != 0;
        let (left, right) = (differences.iter().position(differs)?, differences.iter().rposition(differs)?);
        rows.map(|(top, bottom)| Rect::new(due.min.x + left as i64, top, due.min.x + right as i64, bottom))
    }

    /// Fills in what is seen in `area`, among the bytes of `frame`.
    fn gather(&self, area: Rect, frame: Rect, cells: &mut [u8]) {
        self.topology.for_each_view(area, &mut |part, seen| {
            if part == seen || matches!(self.topology.edges(), Edges::Torus { .. }) {
                return self.copy(seen, frame.moved(seen.min.x - part.min.x, seen.min.y - part.min.y), cells);
            }
            let mut turned = vec![0; seen.size().area() as usize];
            self.copy(seen, seen, &mut turned);
            for place in part.cells() {
                cells[index(frame, place)] = self.topology.wrap(place).map_or(0, |cell| turned[index(seen, cell)]);
            }
        });
    }

    fn copy(&self, area: Rect, frame: Rect, cells: &mut [u8]) {
        for sheet in self.squares(area).filter_map(|place| Some(&self.sheets[*self.at.get(&place)?])) {
            let Some(part) = sheet.used.filter(|used| used.touches(area)).map(|used| used.within(area)) else {
                continue;
            };
            let to = cells[index(frame, part.min)..].chunks_mut(frame.size().width as usize);
            let rows = to
                .zip(sheet.now[index(sheet.square, part.min)..].chunks(1 << self.shift))
                .take(part.size().height as usize);
            match part.size().width as usize {
                1 => rows.for_each(|(to, from)| to[0] = from[0]),
                width => rows.for_each(|(to, from)| to[..width].copy_from_slice(&from[..width])),
            }
        }
    }

    /// The places of the sheets that an area lies in.
    fn squares(&self, area: Rect) -> impl Iterator<Item = Cell> + use<> {
        Rect { min: area.min.shrunk(self.shift), max: area.max.shrunk(self.shift) }.cells()
    }

    fn provide(&mut self, place: Cell) -> usize {
        *self.at.entry(place).or_insert_with(|| {
            let (square, empty) = (Rect::of(place).multiplied(1 << self.shift), || vec![0; 1 << (2 * self.shift)]);
            self.sheets.push(Sheet { square, now: empty(), before: empty(), due: None, used: None });
            self.sheets.len() - 1
        })
    }

    /// Seeing is mutual, so the cells that see a change are those that it sees.
    fn wake_around(&mut self, changed: Rect) {
        let topology = self.topology;
        topology.for_each_view(changed.widened(self.stencil.range), &mut |_, seen| {
            for place in self.squares(seen) {
                let number = self.provide(place);
                let sheet = &mut self.sheets[number];
                self.awake.extend(sheet.due.is_none().then_some(number));
                include(&mut sheet.due, seen.within(sheet.square));
            }
        });
    }

    fn drop_empty_sheets(&mut self) {
        let has_cells =
            |cells: &[u8]| cells.chunks(256).any(|cells| cells.iter().fold(0, |any, state| any | state) != 0);
        self.sheets.retain(|sheet| sheet.due.is_some() || has_cells(&sheet.now) || has_cells(&sheet.before));
        self.at = self.sheets.iter().map(|sheet| sheet.square.min.shrunk(self.shift)).zip(0..).collect();
        self.awake = (0..self.sheets.len()).filter(|&number| self.sheets[number].due.is_some()).collect();
    }
}
