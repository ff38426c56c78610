//! Boards with edges. A well-filled one is an array of bits; a nearly empty one is run as a piece of the plane.

mod dense;

use anyhow::Result;

use super::job::{Engine, Job};
use super::race::Race;
use crate::geometry::{Cell, CellSet, Edges, Rect, Size, Topology};
use crate::pattern::Capacity;
use dense::Dense;

/// How many generations a torus can run as the plane, given a border of copied cells as deep.
const BORDER_DEPTH: i64 = 64;
/// How many generations run in one window of a board with dead edges, before the window is chosen again.
const WINDOW_REACH: u64 = 128;
/// How often to look whether the board has been like this before.
const CYCLE_CHECK: u64 = 16;

pub fn advance(job: &mut Job, mut cells: CellSet, topology: Topology, mut left: u64) -> Result<CellSet> {
    while let Some(bounds) = cells.bounds().filter(|_| left > 0) {
        let margin = topology.extent().margin_around(bounds) as u64;
        if let Some(size) = topology.size().filter(|&size| suits_dense(job, size, &cells, margin)) {
            return densely(job, &cells, topology, size, left);
        }
        // Dead edges can as well be drawn in, to just beyond where the cells can grow in a while.
        let reach = left.min(WINDOW_REACH);
        let window = bounds.widened(reach as i64).within(topology.extent());
        if topology.edges() == Edges::Dead && margin < reach && suits_dense(job, window.size(), &cells, 0) {
            let (Cell { x, y }, inner) = (window.min, Topology::sized(window.size(), Edges::Dead)?);
            cells = densely(job, &cells.moved(-x, -y), inner, window.size(), reach)?.moved(x, y);
            left -= reach;
            continue;
        }
        // Until something reaches an edge there might as well be none.
        let (border, depth) =
            if margin >= BORDER_DEPTH as u64 { (CellSet::EMPTY, margin) } else { border(&cells, topology) };
        let generations = depth.min(left);
        let mut race = Race::new(cells.union(&border).into(), job.options)?;
        race.run(job, generations, 0)?;
        cells = race.into_cells()?.into_layers(Capacity::Memory)?.into_merged().cropped(topology.extent());
        left -= generations;
    }
    Ok(cells)
}

fn suits_dense(job: &Job, size: Size, cells: &CellSet, margin: u64) -> bool {
    let bytes_per_word = if margin >= BORDER_DEPTH as u64 { 256 } else { 4096 };
    let affordable = (cells.words().len() * bytes_per_word).max(1 << 16).min(job.options.memory);
    job.options.engine != Engine::HashLife && Dense::bytes(size) <= affordable as u128
}

/// A bounded board must repeat itself in the end. Brent's method finds when, and the repeats are skipped.
fn densely(job: &mut Job, cells: &CellSet, topology: Topology, size: Size, generations: u64) -> Result<CellSet> {
    let mut dense = Dense::new(cells, topology, size);
    let (mut done, mut landmark, mut landmark_at) = (0, Vec::new(), 0);
    while done < generations {
        job.cancel.check()?;
        dense.step(job.kernel, job.options.tiles_per_thread);
        done += 1;
        if done % CYCLE_CHECK != 0 {
            continue;
        }
        let mut skipped = 0;
        if dense.state() == landmark {
            skipped = (generations - done) / (done - landmark_at) * (done - landmark_at);
        } else if done >= 2 * landmark_at {
            dense.state().clone_into(&mut landmark);
            landmark_at = done;
        }
        done += skipped;
        (job.progress)(CYCLE_CHECK + skipped);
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
