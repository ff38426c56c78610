//! The families of rules, and how they are written.

mod background;
mod block;
mod family;
mod hensel;
mod library;
mod life_like;
mod names;
mod notation;
mod range;
mod spec;
mod table;

pub use background::Background;
pub use block::{CENTRE, MOORE, Neighbourhood, images};
pub use family::Rule;
pub use library::{Nearby, add_folders, changes, keep};
pub use life_like::{LifeLike, Totalistic};
pub use names::NAMED_RULES;
pub use range::{Counts, Ranged};
pub use spec::{RuleSpec, built_in_rule, is_plain_two_state, marked_rule};
pub use table::{ORDER, Table, Tree};
