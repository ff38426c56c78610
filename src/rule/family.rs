//! A rule of any family.

use std::fmt;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::background::{Background, faded};
use super::life_like::LifeLike;
use super::range::Ranged;
use super::table::Table;
use crate::geometry::{Edges, Layers, Rect, Topology};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rule {
    LifeLike(LifeLike),
    Range(Arc<Ranged>),
    Table(Arc<Table>),
}

impl Rule {
    pub fn life() -> Rule {
        Rule::LifeLike(LifeLike::life())
    }

    pub fn is_life(&self) -> bool {
        *self == Rule::life()
    }

    pub fn states(&self) -> u16 {
        match self {
            Rule::LifeLike(rule) => rule.states(),
            Rule::Range(rule) => rule.states(),
            Rule::Table(rule) => rule.tree.states(),
        }
    }

    /// Whether `cells` has the column `state` under it.
    pub fn has_states(&self) -> bool {
        self.states() > 2 || matches!(self, Rule::Table(_))
    }

    pub fn check_has_state(&self, state: u8) -> Result<()> {
        let states = self.states();
        ensure!(
            u16::from(state) < states,
            "it has cells in state {state}, but the rule {self} has only {states} states"
        );
        Ok(())
    }

    /// How far a cell looks.
    pub fn range(&self) -> i64 {
        if let Rule::Range(rule) = self { rule.range() } else { 1 }
    }

    pub fn background(&self) -> Background {
        match self {
            Rule::LifeLike(rule) => rule.background(),
            Rule::Range(rule) => rule.background(),
            Rule::Table(_) => Background::Dead,
        }
    }

    pub fn flashes(&self) -> bool {
        self.background() == Background::Flashing
    }

    /// The cells of a generation, in the [states that engines take](Background::state).
    pub fn phased(&self, cells: Layers, generation: u64) -> Layers {
        match generation % 2 == 1 && self.flashes() {
            true => Layers::new(vec![Default::default(), cells.into_merged()]),
            false => cells,
        }
    }

    /// Whether [phased](Self::phased) cells are those of an odd generation.
    pub fn is_odd(&self, cells: &Layers) -> bool {
        cells.highest() == 2 && self.flashes()
    }

    /// [`Self::check_has_state`] for [phased](Self::phased) cells.
    pub fn check_has_phased(&self, cells: &Layers) -> Result<()> {
        self.check_has_state(cells.highest() - u8::from(self.is_odd(cells)))
    }

    /// The next state of the middle one of nine [phased](Self::phased) cells in reading order, if the range is 1.
    pub fn next(&self, block: [u8; 9]) -> u8 {
        let (background, states) = (self.background(), self.states());
        let is_odd = background == Background::Flashing && block.contains(&2);
        let block = if is_odd { block.map(|state| state.min(1)) } else { block };
        let lives = match self {
            Rule::Table(rule) => return rule.tree.next(block),
            Rule::LifeLike(rule) => {
                rule.keeps(block.iter().fold(0, |bits, &state| 2 * bits + u16::from(state == 1)), is_odd)
            }
            Rule::Range(rule) => rule.keeps(block, is_odd),
        };
        faded(block[4], lives, states) * background.state(!is_odd)
    }

    /// The same rule as a table of the 512 blocks, if it can be.
    pub fn life_like(&self) -> Option<LifeLike> {
        let states = |block: u16| std::array::from_fn(|at| (block >> (8 - at) & 1) as u8);
        match self {
            Rule::LifeLike(rule) => Some(*rule),
            _ if self.range() > 1 || self.states() > 2 || self.flashes() => None,
            _ => Some(LifeLike::from_fn(|block| self.next(states(block)) == 1)),
        }
    }

    /// Whether turning or mirroring a pattern is known to leave its fate the same.
    pub fn is_isotropic(&self) -> bool {
        match self {
            Rule::LifeLike(rule) => rule.is_isotropic(),
            Rule::Range(rule) => rule.is_isotropic(),
            Rule::Table(rule) => rule.is_isotropic,
        }
    }

    /// Where a cell has an effect, seen from it, in reading order.
    pub fn deltas(&self) -> Vec<(i32, i32)> {
        let has_effect = |dx: i64, dy: i64| match self {
            Rule::Range(rule) => rule.weight(-dx, -dy) != 0,
            _ => (dx, dy) != (0, 0),
        };
        let around = Rect::new(0, 0, 0, 0).widened(self.range()).cells();
        around.filter(|by| has_effect(by.x, by.y)).map(|by| (by.x as i32, by.y as i32)).collect()
    }

    /// Fails unless each cell of the board sees just those that see it, as a query's joins assume.
    pub fn check_board(&self, topology: Topology) -> Result<()> {
        let Rule::Range(rule) = self else { return Ok(()) };
        ensure!(
            matches!(topology.edges(), Edges::Dead | Edges::Torus { .. }) || rule.is_isotropic(),
            "the neighbourhood of {self} leans one way, which the twisted edges of a {topology} do not allow"
        );
        let is_too_small = topology.edges() == Edges::Sphere && topology.width() < Some(rule.range());
        ensure!(!is_too_small, "a sphere must be at least as wide as the rule's range, {}", rule.range());
        Ok(())
    }

    /// Whether it was found in a step query, and has no name that a file could give.
    pub fn is_nameless(&self) -> bool {
        matches!(self, Rule::Table(table) if table.source.is_none())
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Rule::LifeLike(rule) => rule.fmt(f),
            Rule::Range(rule) => rule.fmt(f),
            Rule::Table(rule) => f.write_str(&rule.name),
        }
    }
}
