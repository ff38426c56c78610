//! The macros through which a step knows the rule and the edges.

use crate::db::sql::{filled, or_null};
use crate::geometry::{Axis, Edges, Topology};
use crate::rule::Rule;

pub fn is_ours(name: &str) -> bool {
    ["wrap_x", "wrap_y", "on_board", "seen_as", "rule_states"].contains(&name) || name.starts_with("ducklife_")
}

pub fn for_rule(rule: Rule) -> String {
    let table: String = (0..512).map(|block| if rule.lives(block) { '1' } else { '0' }).collect();
    filled!("engine/tables/rule.sql", table = table, states = rule.states())
}

pub fn for_topology(topology: Topology) -> String {
    let within = |axis, side: Option<i64>| side.map(|side| format!("{axis} BETWEEN 0 AND {}", side - 1));
    let limits: Vec<_> =
        [within("x", topology.width()), within("y", topology.height())].into_iter().flatten().collect();
    let inside = if limits.is_empty() { "true".to_string() } else { limits.join(" AND ") };
    let (width, height) = (or_null(topology.width()), or_null(topology.height()));
    let twisted = |twist_x: bool, twist_y: bool, shift: i64| {
        filled!(
            "boards/twisted.sql",
            width = width,
            height = height,
            twist_x = twist_x,
            twist_y = twist_y,
            shift = shift
        )
    };
    let seams = match topology.edges() {
        Edges::Dead => return filled!("boards/flat.sql", inside = inside),
        Edges::TORUS => filled!("boards/torus.sql", width = width, height = height),
        Edges::Torus { shift_x, shift_y } => {
            filled!("boards/shifted.sql", width = width, height = height, shift_x = shift_x, shift_y = shift_y)
        }
        Edges::Klein { twist, shift } => twisted(twist == Axis::X, twist == Axis::Y, shift),
        Edges::CrossSurface => twisted(true, true, 0),
        Edges::Sphere => filled!("boards/sphere.sql", width = width),
    };
    filled!("boards/joined.sql", inside = inside) + &seams
}
