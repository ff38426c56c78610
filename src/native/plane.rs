//! The unbounded plane, and the choice between tiles and HashLife on it.
//!
//! Tiles cost about the same for each generation, so their total can be foreseen. HashLife's cannot: it may be
//! slower for a while and then finish at once. So HashLife is staked a share of the time that tiles are expected to
//! need. What it gains on the tiles' pace is added to its stake, and what it loses is taken off. When the stake is
//! gone the tiles go on for a while, and if their outlook worsens HashLife is staked again.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::hashlife::{HashLife, Limits};
use super::recursion::{BASE_STEP, Stop};
use super::tiles::{GENERATIONS_PER_PASS, Tiles};
use super::{Engine, Job};
use crate::geometry::{CellSet, Topology};
use crate::pattern::{Capacity, Cells};
use crate::quadtree::Quadtree;

const STAKE: f64 = 0.1;
/// In a run of fewer generations than this, a soup soon slows down and HashLife has little time to profit.
const SHORT_RUN: f64 = 20_000.0;
const FIRST_TURN: Duration = Duration::from_millis(1);
/// What tiles are guessed to take for each live cell, before they have been timed: seconds and bytes.
const GENERATION_PER_CELL: f64 = 0.2e-9;
const CONVERSION_PER_CELL: f64 = 5e-9;
const BYTES_PER_CELL: u128 = 24;
/// The memory that HashLife may use before it has got ahead, times the root of the seconds that tiles will need.
const TRIAL_BYTES: f64 = 32e6;

/// How far the contest has come.
struct Race {
    left: u64,
    /// The tiles' latest seconds for a generation.
    pace: f64,
    tile_seconds: f64,
    /// What HashLife has cost beyond the tiles' pace.
    lost_seconds: f64,
    /// Seconds to move the board from one engine to the other.
    conversion: f64,
}

impl Race {
    /// The seconds that tiles are expected to need in all, less those that HashLife has little hope of saving.
    fn outlook(&self) -> f64 {
        let left = self.left as f64;
        self.tile_seconds + self.pace * left * left / (left + SHORT_RUN)
    }

    fn stake(&self) -> f64 {
        STAKE * self.outlook() - self.lost_seconds
    }

    fn is_worth_a_turn(&self) -> bool {
        self.left >= 16 * BASE_STEP && self.stake() > 8.0 * self.conversion + self.lost_seconds / 2.0 + 1e-3
    }
}

impl<'a> Job<'a> {
    pub(super) fn on_plane(&mut self, cells: Cells, generations: u64) -> Result<Cells> {
        let population = cells.population();
        let mut race = Race {
            left: generations,
            pace: GENERATION_PER_CELL * population.max(100) as f64,
            tile_seconds: 0.0,
            lost_seconds: 0.0,
            conversion: CONVERSION_PER_CELL * population as f64,
        };
        match (self.options.engine, cells) {
            (Engine::HashLife, cells) => self.finish_by_hashlife(self.hashlife(cells)?, generations),
            (Engine::Auto, tree @ Cells::Tree(_)) if population > 100_000 => {
                let mut hashlife = self.hashlife(tree)?;
                // Expanding the tree is a cost of the tiles.
                race.tile_seconds = 5.0 * race.conversion / STAKE;
                match self.hashlife_turn(&mut hashlife, &mut race, usize::MAX)? {
                    Some(cells) => self.race(cells, Some(hashlife), race),
                    None => self.finish_by_hashlife(hashlife, race.left),
                }
            }
            (_, cells) => self.race(cells.into_layers(Capacity::Memory)?.into_merged(), None, race),
        }
    }

    fn hashlife(&self, cells: Cells) -> Result<HashLife<'a>> {
        let tree = match cells {
            Cells::Tree(tree) => *tree,
            Cells::Layers(layers) => Quadtree::from_cells(&layers.into_merged())?,
        };
        Ok(HashLife::new(tree, self.kernel, self.cancel))
    }

    fn finish_by_hashlife(&mut self, mut hashlife: HashLife, generations: u64) -> Result<Cells> {
        hashlife.run(generations, self.options.memory, self.progress)?;
        Ok(hashlife.into_tree()?.into())
    }

    fn race(&mut self, mut cells: CellSet, mut hashlife: Option<HashLife<'a>>, mut race: Race) -> Result<Cells> {
        let memory = self.options.memory;
        loop {
            self.cancel.check()?;
            let started = Instant::now();
            let mut tiles = Tiles::new(&std::mem::take(&mut cells));
            race.conversion = started.elapsed().as_secs_f64();
            let room = memory.saturating_sub(hashlife.as_ref().map_or(0, HashLife::bytes));
            self.tiles_turn(&mut tiles, &mut race, room)?;
            let tile_bytes = tiles.bytes();
            cells = tiles.to_cells();
            drop(tiles);
            if race.left == 0 {
                let is_in_range = cells.bounds().is_none_or(|bounds| Topology::PLANE.extent().covers(bounds));
                ensure!(is_in_range, "the pattern has grown past the largest coordinate that is kept");
                return Ok(cells.into());
            }
            ensure!(
                self.options.engine == Engine::Auto,
                "the tiles do not fit in {memory} bytes; raise --memory, or try --engine hashlife"
            );

            self.cancel.check()?;
            let mut contender = hashlife.take().map_or_else(|| self.hashlife(Cells::default()), Ok)?;
            contender.replant(&std::mem::take(&mut cells));
            let allowance = tile_bytes.saturating_add((TRIAL_BYTES * race.outlook().sqrt()) as usize);
            let returned =
                if tile_bytes > room { None } else { self.hashlife_turn(&mut contender, &mut race, allowance)? };
            let Some(returned) = returned else { return self.finish_by_hashlife(contender, race.left) };
            (cells, hashlife) = (returned, Some(contender));
        }
    }

    /// Runs tiles until the end, until they outgrow `room`, or until HashLife deserves a turn.
    fn tiles_turn(&mut self, tiles: &mut Tiles, race: &mut Race, room: usize) -> Result<()> {
        // A soup cools quickly, so its first laps say little about the rest.
        let least = (race.tile_seconds.min(race.lost_seconds / STAKE) / 2.0).max(4.0 * race.conversion);
        let least = FIRST_TURN.max(Duration::from_secs_f64(least));
        let (turn, mut lap, mut lap_generations, mut work) = (Instant::now(), Instant::now(), 0, 0);
        let mut pace_before = f64::MAX;
        while race.left > 0 && tiles.bytes() <= room {
            let generations = race.left.min(GENERATIONS_PER_PASS);
            work += 1 + tiles.pass(self.kernel, generations as u32, self.options.tiles_per_thread);
            (race.left, lap_generations) = (race.left - generations, lap_generations + generations);
            // The clock is read seldom, and only after whole cycles of the two grids.
            if work < 20_000 || lap_generations % (4 * GENERATIONS_PER_PASS) != 0 {
                self.cancel.check()?;
                continue;
            }
            let skipped = if tiles.is_asleep() { race.left - race.left % (2 * GENERATIONS_PER_PASS) } else { 0 };
            race.left -= skipped;
            (self.progress)(lap_generations + skipped);
            race.tile_seconds += lap.elapsed().as_secs_f64();
            // One lap that something else held up must not make HashLife look good for the rest of the run.
            let pace = lap.elapsed().as_secs_f64() / lap_generations as f64;
            race.pace = pace.min(std::mem::replace(&mut pace_before, pace));
            (lap, lap_generations, work) = (Instant::now(), 0, 0);
            if self.options.engine == Engine::Auto && turn.elapsed() > least && race.is_worth_a_turn() {
                break;
            }
        }
        (self.progress)(lap_generations);
        Ok(())
    }

    /// Runs HashLife while its stake lasts. Returns the cells if tiles should go on, and can.
    fn hashlife_turn(&mut self, hashlife: &mut HashLife, race: &mut Race, allowance: usize) -> Result<Option<CellSet>> {
        let (mut step, mut has_collected) = (BASE_STEP, false);
        race.lost_seconds += 4.0 * race.conversion;
        let (first_stake, mut stake) = (race.stake(), race.stake());
        while race.left > 0 && stake > 0.0 {
            // A step that is abandoned is lost whole, so none may cost the tiles much more than the stake.
            let affordable = ((2.0 * stake / race.pace) as u64).max(BASE_STEP);
            step = step.saturating_mul(4).min(1 << affordable.ilog2()).min(race.left);
            let (started, due) = (Instant::now(), race.pace * step as f64);
            let deadline = Duration::try_from_secs_f64(stake + due).ok().and_then(|time| started.checked_add(time));
            let memory = self.options.memory.min(if stake > first_stake { usize::MAX } else { allowance });
            let outcome = hashlife.step(step, Limits { memory, deadline });
            let loss = started.elapsed().as_secs_f64() - if outcome.is_ok() { due } else { 0.0 };
            (stake, race.lost_seconds) = (stake - loss, race.lost_seconds + loss.max(0.0));
            match outcome {
                Ok(()) => {
                    race.left -= step;
                    (self.progress)(step);
                    has_collected = false;
                }
                Err(Stop::Memory) if memory < self.options.memory || step <= BASE_STEP => stake = 0.0,
                Err(Stop::Memory) => {
                    hashlife.collect_garbage(memory);
                    (step, has_collected) = (step / if has_collected { 16 } else { 4 }, true);
                }
                Err(Stop::Deadline | Stop::Cancelled) => self.cancel.check()?,
            }
        }
        race.lost_seconds = race.lost_seconds.max(STAKE * race.outlook());
        if race.left == 0 {
            return Ok(None);
        }
        let room = (self.options.memory.saturating_sub(hashlife.bytes()) as u128).min(1 << 34);
        hashlife.with_tree(|tree| (tree.population() <= room / BYTES_PER_CELL).then(|| tree.to_cells()))
    }
}
