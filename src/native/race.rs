//! The unbounded plane, and the choice between tiles and HashLife on it. Here sheets count as tiles.
//!
//! Tiles cost about the same for each generation, so their total can be foreseen. HashLife's cannot: it may be
//! slower for a while and then finish at once. So HashLife is staked a share of the time that tiles are expected to
//! need. What it gains on the tiles' pace is added to its stake, and what it loses is taken off. When the stake is
//! gone the tiles go on for a while, and if their outlook worsens HashLife is staked again.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::field::{Compiled, Field};
use super::hashlife::{BASE_STEP, HashLife, Limits, Stop};
use super::job::{Engine, Job, Options, too_large};
use super::tiles::{GENERATIONS_PER_PASS, Tiles};
use crate::geometry::{Layers, Topology};
use crate::pattern::{Capacity, Cells};
use crate::quadtree::{Grain, Quadtree};

const STAKE: f64 = 0.1;
/// In a run of fewer generations than this, a soup soon slows down and HashLife has little time to profit.
const SHORT_RUN: f64 = 20_000.0;
/// For how many seconds a run that is short of memory is watched, before its end is foretold.
const PATIENCE: f64 = 3.0;
/// Less than any default, and so easy to raise.
const LITTLE_MEMORY: usize = 64 << 20;
/// A step is close if it differs from the tiles' time by less than this share.
const CLOSE: f64 = 0.8;
const FIRST_TURN: f64 = 1e-3;
/// What tiles are guessed to take for each live cell, before they have been timed: seconds and bytes.
const GENERATION_PER_CELL: f64 = 0.2e-9;
const CONVERSION_PER_CELL: f64 = 5e-9;
/// A tree of more cells than this goes to HashLife first.
const MANY_CELLS: u128 = 100_000;
const BYTES_PER_CELL: u128 = 24;
/// The memory that HashLife may use before it has got ahead, times the root of the seconds that tiles will need.
const TRIAL_BYTES: f64 = 32e6;

pub struct Race {
    rule: Compiled,
    /// They hold the board during their turn. Otherwise HashLife does, and it keeps what it has learnt throughout.
    tiles: Option<TilesTurn>,
    hashlife: Option<HashLife>,
    bet: Bet,
    score: Score,
}

/// How the contest stands.
struct Score {
    /// The generations that are asked for now, and those that are expected after them.
    left: u64,
    beyond: u64,
    /// The tiles' latest seconds for a generation, and in HashLife's turn the population that this is for.
    pace: f64,
    population: u128,
    tile_seconds: f64,
    /// What HashLife has cost beyond the tiles' pace.
    lost_seconds: f64,
    /// Seconds to move the board from one engine to the other.
    conversion: f64,
    /// When HashLife first ran out of all the memory that there is, and the generations that were left then.
    cramped: Option<(Instant, u64)>,
}

/// HashLife's turn.
struct Bet {
    /// In seconds: at first, and now. Without a rival they are infinite.
    first_stake: f64,
    stake: f64,
    /// The memory that it may use until it has got ahead.
    allowance: usize,
    step: u64,
}

struct TilesTurn {
    tiles: Field,
    /// The turn lasts until the tiles have run for this long in all.
    least_seconds: f64,
    lap: Lap,
    pace_before: f64,
}

/// What has been done since the tiles were last timed.
#[derive(Default)]
struct Lap {
    passes: u64,
    generations: u64,
    work: usize,
    seconds: f64,
}

impl Score {
    /// The seconds that tiles are expected to need in all, less those that HashLife has little hope of saving.
    fn outlook(&self) -> f64 {
        let left = self.left as f64 + self.beyond as f64;
        self.tile_seconds + self.pace * left * left / (left + SHORT_RUN)
    }

    fn stake(&self) -> f64 {
        STAKE * self.outlook() - self.lost_seconds
    }

    fn follow(&mut self, population: u128) {
        self.pace *= population.max(1) as f64 / std::mem::replace(&mut self.population, population).max(1) as f64;
    }

    fn is_worth_a_turn(&self) -> bool {
        self.left.saturating_add(self.beyond) >= 16 * BASE_STEP
            && self.stake() > 8.0 * self.conversion + self.lost_seconds / 2.0 + 1e-3
    }

    /// Fails if a lack of memory has slowed the run so much that it would never end.
    fn check_hope(&self, memory: usize) -> Result<()> {
        let Some((seconds, then)) = self.cramped.map(|(since, then)| (since.elapsed().as_secs_f64(), then)) else {
            return Ok(());
        };
        let (most, words) = if memory < LITTLE_MEMORY { (3600.0, "an hour") } else { (3.2e7, "a year") };
        ensure!(
            seconds < PATIENCE || seconds * self.left as f64 / (then - self.left) as f64 <= most,
            "with only {memory} bytes for the engines, this would take over {words}; raise --memory"
        );
        Ok(())
    }

    fn bet(&mut self, allowance: usize) -> Bet {
        self.lost_seconds += 4.0 * self.conversion;
        Bet { first_stake: self.stake(), stake: self.stake(), allowance, step: BASE_STEP }
    }
}

impl Race {
    /// `expected` is how many generations it will run for, if that is known.
    pub fn new(cells: Cells, rule: &Compiled, options: &Options, expected: u64) -> Result<Race> {
        let population = cells.population();
        let (pace, conversion) =
            (GENERATION_PER_CELL * population.max(100) as f64, CONVERSION_PER_CELL * population as f64);
        let score = Score {
            left: 0,
            beyond: 0,
            pace,
            population,
            tile_seconds: 0.0,
            lost_seconds: 0.0,
            conversion,
            cramped: None,
        };
        let mut race = Race { rule: rule.clone(), tiles: None, hashlife: None, bet: Bet::UNRIVALLED, score };
        // Sheets take long to set up for a large machine, and HashLife will have it in the end.
        let is_machine = rule.grain() == Some(Grain::States) && population > MANY_CELLS && expected as f64 > SHORT_RUN;
        let cells = match cells {
            Cells::Layers(layers) if is_machine => Quadtree::from_layers(&layers, Grain::States)?.into(),
            cells => cells,
        };
        match (options.engine, cells) {
            (Engine::HashLife, Cells::Tree(tree)) if rule.grain() == Some(tree.grain()) => {
                race.hashlife = Some(HashLife::new(*tree))
            }
            (Engine::HashLife, cells) => {
                let grain = rule.grain().context("HashLife cannot run a range rule; leave out --engine")?;
                race.plant(&cells.into_layers(Capacity::Memory)?, grain)?
            }
            (Engine::Auto, Cells::Tree(tree)) if population > MANY_CELLS && rule.grain() == Some(tree.grain()) => {
                // Expanding the tree is a cost of the tiles.
                race.score.tile_seconds = 5.0 * conversion / STAKE;
                (race.hashlife, race.bet) = (Some(HashLife::new(*tree)), Bet::UNPLACED);
            }
            (engine, cells) => {
                let cells = cells.into_layers(Capacity::Memory)?;
                if !race.start_tiles(&cells, options.memory) {
                    let grain = rule.grain().filter(|_| engine == Engine::Auto);
                    race.plant(&cells, grain.context(too_large(options.memory))?)?;
                }
            }
        }
        Ok(race)
    }

    pub fn to_cells(&self) -> Result<Cells> {
        match (&self.tiles, &self.hashlife) {
            (Some(turn), _) => turn.cells(),
            (None, hashlife) => {
                hashlife.as_ref().map_or(Ok(Cells::default()), |hashlife| Ok(hashlife.to_tree()?.into()))
            }
        }
    }

    pub fn into_cells(self) -> Result<Cells> {
        match (self.tiles, self.hashlife) {
            (Some(turn), hashlife) => {
                drop(hashlife);
                turn.cells()
            }
            (None, hashlife) => hashlife.map_or(Ok(Cells::default()), |hashlife| Ok(hashlife.into_tree()?.into())),
        }
    }

    pub fn run(&mut self, job: &mut Job, generations: u64, beyond: u64) -> Result<()> {
        (self.score.left, self.score.beyond, self.score.cramped) = (generations, beyond, None);
        if self.bet.step == 0 {
            self.bet = self.score.bet(usize::MAX);
        }
        while self.score.left > 0 {
            job.cancel.check()?;
            let room = job.options.memory.saturating_sub(self.hashlife.as_ref().map_or(0, HashLife::bytes));
            match (&mut self.tiles, &mut self.hashlife) {
                (Some(turn), _) => {
                    if turn.run(job, &mut self.score, room)? {
                        self.hand_to_hashlife(job, room)?;
                    }
                }
                (None, Some(hashlife)) if self.bet.stake > 0.0 => self.bet.run(job, hashlife, &mut self.score)?,
                _ => self.hand_to_tiles(room)?,
            }
        }
        Ok(())
    }

    /// Says whether they fit.
    fn start_tiles(&mut self, cells: &Layers, room: usize) -> bool {
        let (started, score) = (Instant::now(), &mut self.score);
        let Some(tiles) = Field::new(cells, &self.rule, Topology::PLANE, room, Tiles::default) else { return false };
        score.conversion = started.elapsed().as_secs_f64();
        // A soup cools quickly, so its first laps say little about the rest.
        let least =
            (score.tile_seconds.min(score.lost_seconds / STAKE) / 2.0).max(4.0 * score.conversion).max(FIRST_TURN);
        self.tiles = Some(TilesTurn {
            tiles,
            least_seconds: score.tile_seconds + least,
            lap: Lap::default(),
            pace_before: f64::MAX,
        });
        true
    }

    fn plant(&mut self, cells: &Layers, grain: Grain) -> Result<()> {
        match &mut self.hashlife {
            Some(hashlife) => hashlife.replant(cells),
            None => self.hashlife = Some(HashLife::new(Quadtree::from_layers(cells, grain)?)),
        }
        Ok(())
    }

    fn hand_to_hashlife(&mut self, job: &Job, room: usize) -> Result<()> {
        let Options { engine, memory, .. } = *job.options;
        let grain = self.rule.grain().context(too_large(memory))?;
        ensure!(
            engine == Engine::Auto,
            "the tiles do not fit in {memory} bytes; raise --memory, or try --engine hashlife"
        );
        let Some((bytes, cells)) = self.tiles.take().map(|turn| (turn.tiles.bytes(), turn.tiles.to_layers())) else {
            return Ok(());
        };
        self.score.population = cells.population().into();
        let allowance = bytes.saturating_add((TRIAL_BYTES * self.score.outlook().sqrt()) as usize);
        self.bet = if bytes > room { Bet::UNRIVALLED } else { self.score.bet(allowance) };
        self.plant(&cells, grain)
    }

    /// If the cells are too many for tiles, HashLife goes on alone.
    fn hand_to_tiles(&mut self, room: usize) -> Result<()> {
        self.score.lost_seconds = self.score.lost_seconds.max(STAKE * self.score.outlook());
        let most = (room as u128).min(1 << 34) / BYTES_PER_CELL;
        let expand =
            |hashlife: &mut HashLife| hashlife.with_tree(|tree| (tree.population() <= most).then(|| tree.to_layers()));
        match self.hashlife.as_mut().map(expand).transpose()?.flatten() {
            Some(cells) if self.start_tiles(&cells, room) => {}
            _ => self.bet = Bet::UNRIVALLED,
        }
        Ok(())
    }
}

impl TilesTurn {
    fn cells(&self) -> Result<Cells> {
        let cells = self.tiles.to_layers();
        let is_in_range = cells.bounds().is_none_or(|bounds| Topology::PLANE.extent().covers(bounds));
        ensure!(is_in_range, "the pattern has grown past the largest coordinate that is kept");
        Ok(Cells::Layers(cells))
    }

    /// Runs until the end, or says that the turn is over: the tiles have outgrown `room`, or HashLife deserves a try.
    fn run(&mut self, job: &mut Job, score: &mut Score, room: usize) -> Result<bool> {
        let (mut clock, mut unreported, mut is_over) = (Instant::now(), score.left, false);
        while score.left > 0 && !is_over {
            job.cancel.check()?;
            if self.tiles.bytes() > room {
                is_over = true;
                break;
            }
            let (generations, lap) = (score.left.min(GENERATIONS_PER_PASS), &mut self.lap);
            lap.work += 1 + self.tiles.pass(generations, job.options.tiles_per_thread);
            (score.left, lap.generations, lap.passes) =
                (score.left - generations, lap.generations + generations, lap.passes + 1);
            // The clock is read seldom, and only after whole cycles of the two grids.
            if lap.work < 20_000 || lap.passes % 4 != 0 {
                continue;
            }
            if self.tiles.is_asleep() {
                score.left %= 2 * GENERATIONS_PER_PASS;
            }
            (job.progress)(std::mem::replace(&mut unreported, score.left) - score.left);
            let lap = std::mem::take(lap);
            let seconds = lap.seconds + std::mem::replace(&mut clock, Instant::now()).elapsed().as_secs_f64();
            score.tile_seconds += seconds;
            // One lap that something else held up must not make HashLife look good for the rest of the run.
            let pace = seconds / lap.generations as f64;
            score.pace = pace.min(std::mem::replace(&mut self.pace_before, pace));
            score.check_hope(job.options.memory)?;
            is_over = job.options.engine == Engine::Auto
                && job.rule.grain().is_some()
                && score.tile_seconds > self.least_seconds
                && score.is_worth_a_turn();
        }
        self.lap.seconds += clock.elapsed().as_secs_f64();
        (job.progress)(unreported - score.left);
        Ok(is_over)
    }
}

impl Bet {
    const UNRIVALLED: Bet =
        Bet { first_stake: f64::INFINITY, stake: f64::INFINITY, allowance: usize::MAX, step: BASE_STEP };
    /// Stands for a first bet, whose stake depends on how far the run is to go.
    const UNPLACED: Bet = Bet { step: 0, ..Bet::UNRIVALLED };

    /// Runs HashLife while its stake lasts. A step that runs out of memory is tried again, shorter if need be.
    fn run(&mut self, job: &mut Job, hashlife: &mut HashLife, score: &mut Score) -> Result<()> {
        let (all_memory, mut has_collected) = (job.options.memory, false);
        while score.left > 0 && self.stake > 0.0 {
            // A step that is abandoned is lost whole, so none may cost the tiles much more than the stake.
            let affordable = ((2.0 * self.stake / score.pace) as u64).max(BASE_STEP);
            let growth = if has_collected || hashlife.bytes() > all_memory / 2 { 1 } else { 4 };
            self.step = self.step.saturating_mul(growth).min(1 << affordable.ilog2()).min(score.left);
            let (started, due) = (Instant::now(), score.pace * self.step as f64);
            let deadline =
                Duration::try_from_secs_f64(self.stake + due).ok().and_then(|time| started.checked_add(time));
            let memory = all_memory.min(if self.stake > self.first_stake { usize::MAX } else { self.allowance });
            let outcome = hashlife.step(job, self.step, Limits { memory, deadline });
            let loss = started.elapsed().as_secs_f64() - if outcome.is_ok() { due } else { 0.0 };
            (self.stake, score.lost_seconds) = (self.stake - loss, score.lost_seconds + loss.max(0.0));
            if outcome == Err(Stop::Memory) && memory == all_memory {
                score.cramped.get_or_insert((started, score.left));
            }
            score.check_hope(all_memory)?;
            match outcome {
                Ok(()) => {
                    (score.left, has_collected) = (score.left - self.step, false);
                    (job.progress)(self.step);
                    // In a close race it matters that the tiles, too, would have slowed down as the pattern grew.
                    if self.stake.is_finite() && loss.abs() < CLOSE * due {
                        score.follow(hashlife.with_tree(Quadtree::population)?);
                    }
                }
                Err(Stop::Memory) if self.stake.is_finite() && (memory < all_memory || self.step <= BASE_STEP) => {
                    self.stake = 0.0
                }
                Err(Stop::Memory) => {
                    ensure!(self.step > 1 || !has_collected, too_large(memory));
                    hashlife.collect_garbage(memory);
                    (self.step, has_collected) = (if has_collected { self.step.div_ceil(4) } else { self.step }, true);
                }
                Err(Stop::Deadline | Stop::Cancelled) => job.cancel.check()?,
            }
        }
        Ok(())
    }
}
