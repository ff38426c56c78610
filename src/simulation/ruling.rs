//! The rule by which a native engine can take a pattern, without a table for its cells where that can be avoided.

use std::sync::Mutex;

use anyhow::Result;

use super::owner::Simulation;
use super::source::{Loaded, Source};
use super::start::{Purpose, Start, StepRequest};
use crate::cancel::Cancel;
use crate::geometry::Topology;
use crate::pattern::{BoardRule, Cells, Pattern};
use crate::step::Step;

pub struct Ruling {
    step: Option<Step>,
    /// What needs the rule, for messages.
    user: &'static str,
    /// A file's rule and edges, and what the step has proved to be with them.
    proved: Mutex<Vec<((BoardRule, Topology), BoardRule)>>,
}

impl Ruling {
    pub fn new(step: Option<Step>, user: &'static str) -> Self {
        Self { step, user, proved: Mutex::default() }
    }

    /// The pattern as `run` would start it, with the rule that the step computes. Fails if there is none.
    pub fn of(&self, loaded: Loaded, cancel: &Cancel, notices: &mut Vec<String>) -> Result<Pattern> {
        let Some(step) = self.step.as_ref().filter(|step| step.stock().is_none()) else {
            notices.extend(loaded.check_native(self.step.as_ref(), self.user)?);
            return Ok(loaded.pattern);
        };
        let started = |loaded| {
            let start = Start { step: Some(StepRequest::Given(step.clone())), ..Start::default() };
            let mut simulation = Simulation::start(&start, Some(loaded), Purpose::Query, cancel)?;
            simulation.state().check_native(self.user)?;
            simulation.pattern_for_engines()
        };
        let has_states = loaded.pattern.cells.highest() > 1;
        if has_states || loaded.table.is_some() || step.sets_up(&["cells", "board", "stats"]) {
            return started(loaded);
        }
        let (pattern, mut proved) = (loaded.pattern, self.proved.lock().unwrap_or_else(|held| held.into_inner()));
        let key = (pattern.rule.clone(), pattern.topology);
        if let Some((_, rule)) = proved.iter().find(|known| known.0 == key) {
            return Ok(Pattern { rule: rule.clone(), ..pattern });
        }
        let empty = Pattern { rule: key.0.clone(), topology: key.1, ..Pattern::of(Cells::default()) };
        let rule = started(Source::Pattern(Box::new(empty)).load(&Default::default(), cancel, notices)?)?.rule;
        proved.push((key, rule.clone()));
        Ok(Pattern { rule, ..pattern })
    }
}
