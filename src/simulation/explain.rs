//! What a step is, in words.

use anyhow::Result;

use super::state::State;
use crate::db::Connection;
use crate::db::tables::CellsTable;
use crate::rule::NAMED_RULES;
use crate::step::{Profile, Program};

/// Topics, and what there is to say of each.
pub type Explanation = Vec<(&'static str, String)>;

/// With `is_timed` it runs a generation, and keeps nothing of it.
pub fn explain(db: &Connection, state: &State, program: &Program, is_timed: bool) -> Result<Explanation> {
    let rule = match state.proved_rule() {
        Ok(rule) if rule.is_nameless() => format!("this is a rule of {} states, which has no name", rule.states()),
        Ok(rule) => match NAMED_RULES.iter().find(|named| named.1 == rule.to_string() && named.0 != named.1) {
            Some((name, ..)) => format!("this is {name}, {rule}"),
            None => format!("this is {rule}"),
        },
        Err(reason) => format!("none, since it {reason}"),
    };
    let batches = match &program.analysis(db, &state.board)?.obstacle {
        Some(obstacle) => format!("no, since it {obstacle}; so every generation is planned anew"),
        None if state.board.cells_table == CellsTable::Constrained => "no, since `cells` has constraints".to_string(),
        None => "yes, so it is planned once for many generations".to_string(),
    };
    let mut explanation = vec![("step", state.step.name().to_string()), ("rule", rule), ("batched", batches)];
    if is_timed {
        let profile = Profile::of(db, program.query())?;
        explanation.push(("time", format!("at generation {}, {profile}", state.board.generation)));
    }
    Ok(explanation)
}
