//! Boards with edges. A well-filled one is an array of bits; a nearly empty one is run as a piece of the plane.
//!
//! Such a board must repeat itself in the end, and the repeats are skipped.

mod dense;
mod repeats;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::field::Compiled;
use super::job::{Engine, Job, too_large};
use super::kernel::Kernel;
use super::race::Race;
use super::sheets::{Sheets, Stencil};
use crate::geometry::{Cell, CellSet, Edges, Layers, Rect, Size, Topology};
use crate::pattern::Capacity;
use dense::Dense;
use repeats::Repeats;

/// How many generations a torus can run as the plane, given a border of copied cells as deep.
const BORDER_DEPTH: i64 = 64;
/// How many generations run in one window of a board with dead edges, before the window is chosen again.
const WINDOW_REACH: u64 = 128;
/// How often to look whether an array of bits has been like this before; and sheets, where that costs more.
const DENSE_STRIDE: u64 = 16;
const SHEETS_STRIDE: u64 = 512;

pub fn advance(job: &mut Job, cells: Layers, topology: Topology, generations: u64) -> Result<Layers> {
    match job.rule {
        Compiled::Bits(kernel) => in_bits(job, kernel, cells.into_merged(), topology, generations).map(Layers::from),
        Compiled::Bytes(stencil, _) => in_sheets(job, stencil, &cells, topology, generations),
    }
}

fn in_sheets(
    job: &mut Job,
    stencil: &Arc<Stencil>,
    cells: &Layers,
    topology: Topology,
    mut left: u64,
) -> Result<Layers> {
    let (memory, mut repeats) = (job.options.memory, Repeats::default());
    let mut sheets = Sheets::new(cells, Arc::clone(stencil), topology, memory).context(too_large(memory))?;
    for age in 1u64.. {
        if left == 0 {
            break;
        }
        job.cancel.check()?;
        ensure!(sheets.bytes() <= memory, too_large(memory));
        sheets.step(job.options.tiles_per_thread);
        let before = left;
        left -= 1;
        if sheets.is_asleep() {
            left %= 2;
        } else if age.is_multiple_of(SHEETS_STRIDE) && left > SHEETS_STRIDE {
            let now = sheets.to_layers();
            repeats.skip(&mut left, |then| *then == now, || now.clone());
        }
        (job.progress)(before - left);
    }
    Ok(sheets.to_layers())
}

fn in_bits(job: &mut Job, kernel: &Kernel, mut cells: CellSet, topology: Topology, mut left: u64) -> Result<CellSet> {
    let mut repeats = Repeats::<CellSet>::default();
    while let Some(bounds) = cells.bounds().filter(|_| left > 0) {
        let margin = topology.extent().margin_around(bounds) as u64;
        if let Some(size) = topology.size().filter(|&size| suits_dense(job, size, &cells, margin)) {
            return densely(job, kernel, &cells, topology, size, left);
        }
        // Dead edges can as well be drawn in, to just beyond where the cells can grow in a while.
        let reach = left.min(WINDOW_REACH);
        let window = bounds.widened(reach as i64).within(topology.extent());
        if topology.edges() == Edges::Dead && margin < reach && suits_dense(job, window.size(), &cells, 0) {
            let (Cell { x, y }, inner) = (window.min, Topology::sized(window.size(), Edges::Dead)?);
            cells = densely(job, kernel, &cells.moved(-x, -y), inner, window.size(), reach)?.moved(x, y);
            left -= reach;
        } else {
            // Until something reaches an edge there might as well be none.
            let (border, depth) =
                if margin >= BORDER_DEPTH as u64 { (CellSet::EMPTY, margin) } else { border(&cells, topology) };
            let generations = depth.min(left);
            let mut race = Race::new(cells.union(&border).into(), job.rule, job.options, generations)?;
            race.run(job, generations, 0)?;
            cells = race.into_cells()?.into_layers(Capacity::Memory)?.into_merged().cropped(topology.extent());
            left -= generations;
        }
        let (before, mut lap) = (left, None);
        let is_same = |then: &CellSet| {
            lap = drift(then, &cells, topology);
            lap.is_some()
        };
        if let (laps @ 1.., Some(lap)) = (repeats.skip(&mut left, is_same, || cells.clone()), lap) {
            let [dx, dy] = [lap.x, lap.y].map(|step| step.saturating_mul(laps as i64).clamp(-1 << 62, 1 << 62));
            let is_in_range = cells.bounds().is_none_or(|bounds| topology.extent().covers(bounds.moved(dx, dy)));
            ensure!(is_in_range, "the pattern has moved past the largest coordinate that is kept");
            cells = cells.moved(dx, dy);
            (job.progress)(before - left);
        }
    }
    Ok(cells)
}

/// How far `then` has moved along an unbounded side, if that is all that tells it from `now`.
fn drift(then: &CellSet, now: &CellSet, topology: Topology) -> Option<Cell> {
    let (from, to) = (then.iter().next()?, now.iter().next()?);
    let along = |step: i64, side: Option<i64>| if side.is_some() { 0 } else { step };
    let lap = Cell::new(along(to.x - from.x, topology.width()), along(to.y - from.y, topology.height()));
    then.iter().map(|cell| cell.moved(lap.x, lap.y)).eq(now.iter()).then_some(lap)
}

fn suits_dense(job: &Job, size: Size, cells: &CellSet, margin: u64) -> bool {
    let bytes_per_word = if margin >= BORDER_DEPTH as u64 { 256 } else { 4096 };
    let affordable = (cells.words().len() * bytes_per_word).max(1 << 16).min(job.options.memory);
    job.options.engine != Engine::HashLife && Dense::bytes(size) <= affordable as u128
}

fn densely(
    job: &mut Job,
    kernel: &Kernel,
    cells: &CellSet,
    topology: Topology,
    size: Size,
    mut left: u64,
) -> Result<CellSet> {
    // A row takes at least a word, so a narrow board is laid on its side.
    if size.width < 32 && size.height > 256 && matches!(topology.edges(), Edges::Dead | Edges::TORUS) {
        let transposed = |cells: &CellSet| cells.iter().map(|cell| Cell::new(cell.y, cell.x)).collect();
        let size = Size { width: size.height, height: size.width };
        let board = Topology::sized(size, topology.edges())?;
        return densely(job, &kernel.transposed(), &transposed(cells), board, size, left)
            .map(|cells| transposed(&cells));
    }
    let (mut dense, mut repeats) = (Dense::new(cells, topology, size), Repeats::default());
    while left > 0 {
        let (before, stride) = (left, left.min(DENSE_STRIDE));
        (0..stride).try_for_each(|_| job.cancel.check().map(|()| dense.step(kernel, job.options.tiles_per_thread)))?;
        left -= stride;
        repeats.skip(&mut left, |then: &Vec<u64>| then == dense.state(), || dense.state().to_vec());
        (job.progress)(before - left);
    }
    Ok(dense.to_cells())
}

/// The live cells that the board sees beyond its edges, and for how many generations they are enough.
fn border(cells: &CellSet, topology: Topology) -> (CellSet, u64) {
    let board = topology.extent();
    let Edges::Torus { shift_x, shift_y } = topology.edges() else {
        // A twist turns directions round, so its ghosts do not evolve like the cells they show, and last one generation.
        return (topology.ghosts(cells.iter()), 1);
    };
    let (width, height) = (topology.width(), topology.height());
    let depth = [width, height].into_iter().flatten().fold(BORDER_DEPTH, i64::min);
    // A shift can bring the second copy along an edge into view.
    let laps = Rect::of(Cell::default()).widened(2).cells().filter(|&laps| laps != Cell::default());
    let copies =
        laps.filter(|laps| (laps.x == 0 || width.is_some()) && (laps.y == 0 || height.is_some())).map(|laps| {
            let dx = laps.x * width.unwrap_or(0) - laps.y * shift_x;
            let dy = laps.y * height.unwrap_or(0) - laps.x * shift_y;
            cells.cropped(board.widened(depth).moved(-dx, -dy)).moved(dx, dy)
        });
    (copies.fold(CellSet::EMPTY, |border, copy| border.union(&copy)), depth as u64)
}
