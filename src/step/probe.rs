//! Asking a local step for its rule, by running it once on a board that has every 3x3 block.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::db::sql::filled;
use crate::db::tables::{Board, macros};
use crate::db::{Column, Transaction};
use crate::geometry::Topology;
use crate::rule::{self, LifeLike, Rule, Table, Tree};

/// With no cell, that makes 262,144 blocks. One more would make two million.
const HIGHEST_STATE: u8 = 3;

/// Fails with words that follow "the step". It leaves the macros for the edges as those of the plane.
pub fn rule(tx: &Transaction, query: &str, board: &Board) -> Result<Rule> {
    tx.run(&macros::for_topology(Topology::PLANE))?;
    let Some(column) = board.kind_column() else {
        let fates = Fates::of(tx, query, None, 2)?;
        return Ok(Rule::LifeLike(LifeLike::from_fn(|block| fates.at(states_of(block)) == 1)));
    };
    let name = column.quoted();
    let sql = format!("SELECT DISTINCT {name}::DOUBLE FROM life.main.cells LIMIT 9");
    let present = tx.rows(&sql, |row| row.get(0))?.into_iter().map(|value| small(value, Some(column)));
    let mut highest = present.collect::<Result<Vec<_>>>()?.into_iter().fold(2, u8::max);
    loop {
        let fates = Fates::of(tx, query, Some(column), usize::from(highest) + 1)?;
        match fates.next.iter().copied().max() {
            Some(reached) if reached > highest => highest = reached,
            _ => return fates.to_rule(&board.rule),
        }
    }
}

fn states_of(block: u16) -> [u8; 9] {
    std::array::from_fn(|at| (block >> (8 - at) & 1) as u8)
}

fn small(value: Option<f64>, column: Option<&Column>) -> Result<u8> {
    let state = (1..=HIGHEST_STATE).find(|&state| value == Some(state.into()));
    state.with_context(|| {
        format!("has a `{}` that is not from 1 to {HIGHEST_STATE}", column.map_or("", |column| &column.name))
    })
}

/// The next state of each block, by its three columns as digits.
struct Fates {
    states: usize,
    next: Vec<u8>,
}

impl Fates {
    fn of(tx: &Transaction, query: &str, column: Option<&Column>, states: usize) -> Result<Fates> {
        tx.use_threads(states > 3)?;
        let (count, mut next) = (states.pow(3), vec![0; states.pow(9)]);
        let columns = strip(count);
        let sql = filled!(
            "engine/proof/probe.sql",
            columns = Vec::from_iter(columns.iter().map(usize::to_string)).join(" "),
            states = states,
            kept =
                column.map_or(String::new(), |column| format!(", digit::{} AS {}", column.sql_type, column.quoted())),
            returned = column.map_or("1".to_string(), Column::quoted),
            step = query
        );
        let rows: Vec<(usize, Option<f64>)> =
            tx.rows(&sql, |row| row.try_into()).context("fails on some 3x3 blocks")?;
        for (x, state) in rows.into_iter().filter(|row| (1..columns.len() - 1).contains(&row.0)) {
            let block = columns[x - 1..=x + 1].iter().fold(0, |block, column| block * count + column);
            ensure!(
                std::mem::replace(&mut next[block], small(state, column)?) == 0,
                "may return two rows for one place"
            );
        }
        Ok(Fates { states, next })
    }

    fn at(&self, block: [u8; 9]) -> u8 {
        self.next[[6, 3, 0, 7, 4, 1, 8, 5, 2].iter().fold(0, |index, &at| index * self.states + usize::from(block[at]))]
    }

    /// By its name, if it has one. `own` is the board's.
    fn to_rule(&self, own: &Rule) -> Result<Rule> {
        let states = self.states as u16;
        let tree = Tree::from_fn(states, |block| self.at(block))?;
        let fading = Rule::LifeLike(LifeLike::from_fn(|block| self.at(states_of(block)) == 1).with_states(states));
        let is_same = |rule: &Rule| {
            (rule.states(), rule.range()) == (states, 1)
                && tree.blocks().all(|block| rule.next(block) == self.at(block))
        };
        let named = [own.clone(), fading].into_iter().chain(rule::built_in_rule("WireWorld")).find(is_same);
        let rule = named.unwrap_or_else(|| Rule::Table(Arc::new(Table::nameless(tree))));
        rule::keep(&rule);
        Ok(rule)
    }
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
        assert_eq!((strip.len(), strip.windows(3).collect::<std::collections::HashSet<_>>().len()), (514, 512));
    }
}
