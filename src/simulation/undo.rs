//! The boards that came before this one, and those that were undone, within a fixed amount of memory.
//!
//! Every change leaves a moment. Only those in the middle of a run are ever forgotten before the oldest, so a gap
//! between two moments is always plain stepping, by one step.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::snapshot::Snapshot;
use crate::db::tables::timeline::Stretch;
use crate::step::Step;

/// A way through the boards that are remembered.
#[derive(Clone, Copy)]
pub enum Travel {
    Undo,
    Redo,
    /// To the last board at the generation where this one started.
    Reset,
    To(u64),
}

/// How a board came from the one before it.
#[derive(Clone, PartialEq)]
pub enum Cause {
    Edit,
    /// A rule was chosen, which may have put a custom step out of force.
    Rule,
    /// It does not descend from the one before at all.
    Replacement,
    /// With how often something that a step may read had been written by then.
    Run {
        step: Step,
        writes: u64,
    },
}

pub struct Moment {
    pub snapshot: Arc<Snapshot>,
    pub cause: Cause,
    /// Whether undoing it brings the earlier step back.
    pub has_chosen_step: bool,
    /// It is undone together with the moment before it.
    continues: bool,
    /// What it took out of the timeline.
    pub displaced: Option<Stretch>,
    /// Where reset leads.
    start: Arc<Snapshot>,
}

/// Moments that were left by going back, and their generations of the timeline.
pub struct Detour {
    pub moments: Vec<Moment>,
    pub stretch: Stretch,
}

pub struct Undo {
    /// Never empty: the last is the present.
    moments: VecDeque<Moment>,
    detours: Vec<Detour>,
    budget: usize,
}

/// The way back to an earlier board.
pub struct Route<'a> {
    /// The latest board that is kept and no later than the goal.
    pub kept: &'a Snapshot,
    pub generation: u64,
    /// The moments after it, of which there is at least one.
    pub passed: Vec<&'a Moment>,
}

impl Moment {
    fn bytes(&self) -> usize {
        self.snapshot.bytes() + self.displaced.as_ref().map_or(0, Stretch::bytes)
    }
}

impl Undo {
    pub fn new(present: Snapshot, budget: usize) -> Self {
        let start = Arc::new(present);
        let first = Moment {
            snapshot: Arc::clone(&start),
            cause: Cause::Replacement,
            has_chosen_step: false,
            continues: false,
            displaced: None,
            start,
        };
        Self { moments: [first].into(), detours: Vec::new(), budget }
    }

    fn last(&self) -> &Moment {
        &self.moments[self.moments.len() - 1]
    }

    pub fn present(&self) -> &Arc<Snapshot> {
        &self.last().snapshot
    }

    pub fn start(&self) -> &Arc<Snapshot> {
        &self.last().start
    }

    /// Makes `next` the present. Says whether it differs from what was.
    pub fn record(&mut self, next: Snapshot, cause: Cause, continues: bool, displaced: Option<Stretch>) -> bool {
        let has_chosen_step = matches!(cause, Cause::Rule | Cause::Replacement);
        let keeps_step = !has_chosen_step || next.state.step == self.present().state.step;
        if keeps_step && next.is_like(self.present()) {
            self.refresh(next);
            return false;
        }
        let cause = if next.generation() < self.present().generation() { Cause::Replacement } else { cause };
        let is_start = cause == Cause::Replacement || next.generation() <= self.start().generation();
        let (snapshot, continues) = (Arc::new(next), continues && cause == self.last().cause);
        let start = Arc::clone(if is_start { &snapshot } else { self.start() });
        self.detours.clear();
        self.moments.push_back(Moment { snapshot, cause, has_chosen_step: !keeps_step, continues, displaced, start });
        self.trim();
        true
    }

    /// Makes the present what another process has left. If that is another board, all before it is forgotten.
    pub fn take_in(&mut self, present: Snapshot) {
        if present.is_like(self.present())
            && present.state.board.is_recording == self.present().state.board.is_recording
        {
            self.refresh(present)
        } else {
            *self = Undo::new(present, self.budget)
        }
    }

    fn refresh(&mut self, present: Snapshot) {
        let last = self.moments.len() - 1;
        self.moments[last].snapshot = Arc::new(present);
    }

    /// The middles of runs go first, then the oldest moments, then the furthest redo. One undo and one redo stay.
    fn trim(&mut self) {
        let detour_bytes =
            |detour: &Detour| detour.stretch.bytes() + detour.moments.iter().map(Moment::bytes).sum::<usize>();
        let mut bytes: usize =
            self.moments.iter().map(Moment::bytes).chain(self.detours.iter().map(detour_bytes)).sum();
        while bytes > self.budget {
            if let Some(next) = self.moments.iter().skip(2).position(|moment| moment.continues).map(|at| at + 2) {
                self.moments[next].continues = self.moments[next - 1].continues;
                bytes -= self.moments.remove(next - 1).map_or(0, |middle| middle.bytes());
            } else if self.moments.len() > 2 {
                bytes -= self.moments.pop_front().map_or(0, |oldest| oldest.bytes());
            } else if self.detours.len() > 1 {
                bytes -= detour_bytes(&self.detours.remove(0));
            } else {
                break;
            }
        }
    }

    /// The way to `generation`, which is before the present, or without one to where undo leads.
    pub fn route(&self, generation: Option<u64>) -> Result<Route<'_>> {
        let mut steps_back = (1..self.moments.len()).rev();
        let first_passed = match generation {
            None => {
                steps_back.find(|&at| !self.moments[at].continues || at == 1).context("there is nothing to undo")?
            }
            Some(generation) => (steps_back.take_while(|&at| self.moments[at].cause != Cause::Replacement))
                .find(|&at| self.moments[at - 1].snapshot.generation() <= generation)
                .with_context(|| format!("generation {generation} is not remembered"))?,
        };
        let kept = &self.moments[first_passed - 1].snapshot;
        Ok(Route {
            kept,
            generation: generation.unwrap_or(kept.generation()),
            passed: self.moments.range(first_passed..).collect(),
        })
    }

    /// The moments since the board was last replaced, from that one on.
    pub fn descent(&self) -> Vec<&Moment> {
        let first = self.moments.iter().rposition(|moment| moment.cause == Cause::Replacement).unwrap_or(0);
        self.moments.range(first..).collect()
    }

    /// Whether a travel takes back more than the last action, or more than one generation.
    pub fn would_discard_much(&self, travel: Travel) -> bool {
        let now = self.present().generation();
        let is_edit = |moment: &&Moment| !matches!(moment.cause, Cause::Run { .. });
        match travel {
            Travel::Redo => self.detour().is_ok_and(|detour| detour.moments[0].cause == Cause::Replacement),
            Travel::Reset => !self.start().is_like(self.present()),
            Travel::Undo => self.route(None).is_ok_and(|route| route.generation + 1 < now),
            Travel::To(goal) => {
                goal < now
                    && self.route(Some(goal)).is_ok_and(|route| goal + 1 < now || route.passed.iter().any(is_edit))
            }
        }
    }

    /// Notes that the board has gone back past so many moments, and `stretch` has left the timeline.
    pub fn went_back(&mut self, passed: usize, now: Snapshot, stretch: Stretch) {
        let mut moments = Vec::from(self.moments.split_off(self.moments.len() - passed));
        let continues = std::mem::take(&mut moments[0].continues);
        if now.generation() > self.present().generation() {
            let (cause, start) = (moments[0].cause.clone(), Arc::clone(self.start()));
            self.moments.push_back(Moment {
                snapshot: Arc::new(now),
                cause,
                has_chosen_step: false,
                continues,
                displaced: None,
                start,
            });
        } else {
            self.refresh(now);
        }
        self.detours.push(Detour { moments, stretch });
        self.trim();
    }

    /// Where redo leads.
    pub fn detour(&self) -> Result<&Detour> {
        self.detours.last().context("there is nothing to redo")
    }

    pub fn redid(&mut self, now: Snapshot) {
        self.moments.extend(self.detours.pop().into_iter().flat_map(|detour| detour.moments));
        self.refresh(now);
    }
}
