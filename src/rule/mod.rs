//! A rule is a table: for each of the 512 ways to fill a 3x3 block, is its centre alive next?

mod block;
mod hensel;
mod notation;
mod table;

pub use block::{CENTRE, MOORE, Neighbourhood, images};
pub use notation::{NAMED_RULES, RuleSpec, is_plain_two_state, marked_rule};

pub use table::{Rule, Totalistic};
