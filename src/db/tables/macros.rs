//! The macros through which a step knows the rule and the edges.

use std::collections::HashMap;

use crate::db::sql::{filled, or_null};
use crate::geometry::{Axis, Edges, Rect, Topology};
use crate::rule::{Background, Counts, Ranged, Rule, Tree};

/// The views that follow board.rule.
pub const RULE_VIEWS: [&str; 3] = ["rule_table", "rule_tree", "rule_counts"];

pub fn is_ours(name: &str) -> bool {
    ["wrap_x", "wrap_y", "on_board", "seen_as", "rule_states", "rule_sends", "rule_weight"].contains(&name)
        || name.starts_with("ducklife_")
}

/// Takes away what only this rule's family has.
pub fn without_rule(rule: &Rule) -> &'static str {
    match rule {
        Rule::LifeLike(_) => "",
        Rule::Range(_) => {
            "DROP VIEW temp.main.rule_counts; DROP MACRO temp.main.rule_weight; DROP MACRO temp.main.rule_sends;"
        }
        Rule::Table(_) => "DROP VIEW temp.main.rule_tree; DROP TABLE temp.main.ducklife_tree;",
    }
}

pub fn for_rule(rule: &Rule) -> String {
    let (table, own) = match rule {
        Rule::LifeLike(rule) => {
            ((0..512).map(|block| if rule.lives(block) { '1' } else { '0' }).collect(), String::new())
        }
        Rule::Range(rule) => (String::new(), for_range(rule)),
        Rule::Table(rule) => (String::new(), for_tree(&rule.tree)),
    };
    filled!("engine/tables/rule.sql", table = table, blocks = table.len(), states = rule.states()) + &own
}

fn for_range(rule: &Ranged) -> String {
    let mut counts = Vec::new();
    for parity in 0..2 {
        for (state, Counts(stretches)) in rule.counts(parity == 1).iter().enumerate() {
            counts.extend(stretches.iter().map(|(least, most)| format!("row({parity}, {state}, {least}, {most})")));
        }
    }
    let (range, sent) = (rule.range(), Vec::from_iter((1..rule.states()).map(|state| rule.sent_by(state as u8))));
    let is_plain = sent[0] == 1 && sent[1..].iter().all(|&sent| sent == 0);
    let weights = || Vec::from_iter(Rect::new(0, 0, 0, 0).widened(range).cells().map(|by| rule.weight(-by.x, -by.y)));
    filled!(
        "engine/tables/rule_counts.sql",
        counts = format!("[{}]", counts.join(", ")),
        parity = if rule.background() == Background::Flashing {
            "(SELECT generation % 2 FROM life.main.board)"
        } else {
            "0"
        },
        sends = if is_plain { "(state = 1)::INTEGER".to_string() } else { format!("{sent:?}[state]") },
        weight = match rule.is_weighted() {
            true => format!("{:?}[(dy + {range}) * {} + dx + {range} + 1]", weights(), 2 * range + 1),
            false => "1".to_string(),
        },
    )
}

fn for_tree(tree: &Tree) -> String {
    // Level by level, since the numbers at the last are states and not nodes.
    let (mut nodes, mut numbers, mut branches) = (vec![(tree.root(), 0)], HashMap::new(), String::new());
    for index in 0.. {
        let Some(&(node, level)) = nodes.get(index) else { break };
        for &next in tree.branches(node) {
            let mut number =
                || *numbers.entry(next).or_insert_with(|| (nodes.len() as u32, nodes.push((next, level + 1))).0);
            branches.extend([itoa::Buffer::new().format(if level == 8 { next } else { number() }), " "]);
        }
    }
    filled!("engine/tables/rule_tree.sql", states = tree.states(), branches = branches.trim_end())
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
