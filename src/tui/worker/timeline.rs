//! The boards that came before this one, for undo, redo and stepping back, within a fixed amount of memory.

use std::collections::VecDeque;

use crate::db::Snapshot;

const MAX_BYTES: usize = 64 << 20;

/// How a board became the next one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// Something that undo takes back by itself: an edit, a single step, or the first step of a run.
    Action,
    /// More of the same run or the same stroke.
    Continuation,
    /// The next board does not descend from this one at all.
    Replacement,
}

pub struct Timeline {
    past: VecDeque<(Snapshot, Change)>,
    present: Snapshot,
    future: Vec<(Snapshot, Change)>,
    /// Of the past and the future.
    bytes: usize,
    max_bytes: usize,
}

impl Timeline {
    pub fn new(present: Snapshot) -> Self {
        Self { past: VecDeque::new(), present, future: Vec::new(), bytes: 0, max_bytes: MAX_BYTES }
    }

    pub fn present(&self) -> &Snapshot {
        &self.present
    }

    /// Makes `next` the present. Says whether it differs from what was.
    pub fn record(&mut self, next: Snapshot, change: Change) -> bool {
        if next.is_like(&self.present) {
            self.present = next;
            return false;
        }
        self.bytes -= self.future.drain(..).map(|(snapshot, _)| snapshot.bytes()).sum::<usize>();
        self.advance(next, change);
        true
    }

    fn advance(&mut self, next: Snapshot, change: Change) {
        self.bytes += self.present.bytes();
        self.past.push_back((std::mem::replace(&mut self.present, next), change));
        self.trim();
    }

    /// The middles of runs go first, since they can be computed again from the runs' starts.
    fn trim(&mut self) {
        while self.bytes > self.max_bytes {
            let oldest = self.past.iter().position(|(_, change)| *change == Change::Continuation).unwrap_or(0);
            let (dropped, _) = self.past.remove(oldest).unwrap_or_else(|| self.future.remove(0));
            self.bytes -= dropped.bytes();
        }
    }

    /// Where undo leads.
    pub fn last_action(&self) -> Option<(usize, &Snapshot)> {
        let index = self.past.iter().rposition(|(_, change)| *change != Change::Continuation)?;
        Some((index, &self.past[index].0))
    }

    /// The latest ancestor of the present that is no later than `generation`.
    pub fn ancestor(&self, generation: u64) -> Option<(usize, &Snapshot)> {
        let mut ancestors =
            self.past.iter().enumerate().rev().take_while(|(_, (_, change))| *change != Change::Replacement);
        ancestors
            .find(|(_, (snapshot, _))| snapshot.board.generation <= generation)
            .map(|(index, (snapshot, _))| (index, snapshot))
    }

    /// Notes that the board has gone back to the one at `index`, or to a later one, `now`, computed from that.
    pub fn rewind(&mut self, index: usize, now: Snapshot) {
        let is_later = now.board.generation > self.past[index].0.board.generation;
        let change = if self.past[index].1 == Change::Replacement { Change::Replacement } else { Change::Action };
        self.bytes -=
            self.past.drain(index + usize::from(is_later)..).map(|(snapshot, _)| snapshot.bytes()).sum::<usize>();
        self.bytes += self.present.bytes();
        self.future.push((std::mem::replace(&mut self.present, now), change));
        self.trim();
    }

    /// Where redo leads.
    pub fn next(&self) -> Option<&Snapshot> {
        self.future.last().map(|(snapshot, _)| snapshot)
    }

    pub fn redo(&mut self, now: Snapshot) {
        if let Some((redone, change)) = self.future.pop() {
            self.bytes -= redone.bytes();
            self.advance(now, change);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cancel::Cancel;
    use crate::simulation::{Simulation, Source, Start};

    #[test]
    fn a_long_run_stays_under_the_cap_and_can_still_be_undone() {
        let start = Start { source: Some(Source::Named("glider".into())), ..Start::default() };
        let mut simulation = Simulation::start(start, &Cancel::default(), &mut Vec::new()).unwrap();
        let first = simulation.snapshot().unwrap();
        let mut timeline = Timeline { max_bytes: 5 * first.bytes(), ..Timeline::new(first) };
        for generation in 0..30 {
            simulation.advance(1, &mut |_| {}).unwrap();
            timeline.record(
                simulation.snapshot().unwrap(),
                if generation == 0 { Change::Action } else { Change::Continuation },
            );
            assert!(timeline.past.iter().map(|(snapshot, _)| snapshot.bytes()).sum::<usize>() <= timeline.max_bytes);
        }
        assert_eq!(timeline.last_action().unwrap().1.board.generation, 0);
        assert_eq!(timeline.ancestor(29).unwrap().1.board.generation, 29);
    }
}
