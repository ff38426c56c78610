//! How many generations to put in the next batch, which cannot be cut short once it runs.

use std::time::Duration;

/// A guess at what one generation costs for each live cell, until one has been timed.
const SECONDS_PER_CELL: f64 = 0.3e-6;
/// The fixed cost of a generation, counted in live cells.
const OVERHEAD_CELLS: f64 = 500.0;

#[derive(Clone, Copy)]
pub struct Pace {
    seconds_per_cell: f64,
    /// By what factor the population grew during the last batch.
    growth: f64,
    /// Batches lengthen gradually, because a small pattern may be about to explode.
    longest: u64,
    first_longest: u64,
}

impl Pace {
    /// For a step that is `speed` times as fast as the plain one.
    pub fn new(speed: f64) -> Self {
        // The cost of an explosion grows as the cube of the generations.
        let longest = (64.0 * speed.cbrt()).round() as u64;
        Self { seconds_per_cell: SECONDS_PER_CELL / speed, growth: 1.0, longest, first_longest: longest }
    }

    pub fn generations_in(&self, time: Duration, population: u64, left: u64) -> u64 {
        // Each batch has to be planned, so one may be longer to spare another.
        let longest = if left <= 2 * self.longest { 2 * self.longest } else { self.longest };
        let seconds = self.seconds_per_cell * (population as f64 * self.growth + OVERHEAD_CELLS);
        ((time.as_secs_f64() / seconds) as u64).clamp(1, longest)
    }

    /// The population after another batch like the last.
    pub fn after_next(&self, population: u64) -> u64 {
        (population as f64 * self.growth) as u64
    }

    pub fn note(&mut self, generations: u64, took: Duration, before: u64, after: u64) {
        let [before, after] = [before, after].map(|population| population as f64 + OVERHEAD_CELLS);
        self.seconds_per_cell = took.as_secs_f64() / generations as f64 / before.midpoint(after);
        self.growth = (after / before).max(1.0);
        self.longest = (4 * generations).clamp(self.first_longest, 1 << 14);
    }
}
