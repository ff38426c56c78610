//! Asking a local step for its rule, by running it once on a board that has every 3x3 block.

use std::collections::HashSet;

use anyhow::Result;

use crate::db::Transaction;
use crate::db::sql::filled;
use crate::db::tables::macros;
use crate::geometry::Topology;
use crate::rule::{Neighbourhood, Rule};

/// It leaves the macros for the edges as those of the plane.
pub fn rule(tx: &Transaction, query: &str) -> Result<Rule> {
    tx.run(&macros::for_topology(Topology::PLANE))?;
    tx.use_threads(false)?;
    let columns = strip(8);
    let sql = filled!("engine/proof/probe.sql", columns = format!("{columns:?}"), step = query);
    let block = |x: usize| {
        let bits = (0..3).flat_map(|y| columns[x - 1..=x + 1].iter().map(move |column| column >> y & 1));
        bits.fold(0, |block, bit| 2 * block + bit as Neighbourhood)
    };
    let living = tx.rows(&sql, |row| row.get(0))?.into_iter().filter(|x| (1..columns.len() - 1).contains(x));
    let living: HashSet<_> = living.map(block).collect();
    Ok(Rule::from_fn(|block| living.contains(&block)))
}

/// Numbers below `count`, in which each run of three occurs once: a de Bruijn sequence.
fn strip(count: usize) -> Vec<usize> {
    // For each last pair, how many numbers have yet to follow it. Taking the highest first never gets stuck early.
    let (mut strip, mut left) = (vec![0, 0], vec![count; count * count]);
    loop {
        let left = &mut left[strip[strip.len() - 2] * count + strip[strip.len() - 1]];
        let Some(next) = left.checked_sub(1) else { return strip };
        *left = next;
        strip.push(next);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_strip_has_every_block() {
        let strip = super::strip(8);
        assert_eq!((strip.len(), strip.windows(3).collect::<super::HashSet<_>>().len()), (514, 512));
    }
}
