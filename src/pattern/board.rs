//! A board at one moment, wherever it came from.

use std::borrow::Cow;
use std::fmt;

use anyhow::{Result, ensure};

use super::notes::Notes;
use crate::geometry::{Cell, CellSet, Layers, Rect, Topology};
use crate::quadtree::Quadtree;
use crate::rule::Rule;

/// The most live cells that something can hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Capacity {
    #[default]
    Table,
    Memory,
}

impl Capacity {
    pub const TABLE_CELLS: u64 = 100_000_000;

    #[inline]
    pub fn check(self, population: u128) -> Result<()> {
        match self {
            Capacity::Table => ensure!(
                population <= Self::TABLE_CELLS.into(),
                "a table holds at most 100 million live cells, and this is {population} or more; \
                 `ducklife jump` from file to file needs no table"
            ),
            Capacity::Memory => ensure!(
                population <= 1_000_000_000,
                "{population} or more live cells are too many to list one by one; \
                 past 1000 million they must stay in a macrocell (.mc) file"
            ),
        }
        Ok(())
    }
}

#[derive(Clone)]
pub enum Cells {
    /// Cells by state; state 1 is alive.
    Layers(Layers),
    /// Cells that may be far too many to list.
    Tree(Box<Quadtree>),
}

impl Default for Cells {
    fn default() -> Self {
        Cells::Layers(Layers::default())
    }
}

impl From<CellSet> for Cells {
    fn from(cells: CellSet) -> Self {
        Cells::Layers(cells.into())
    }
}

impl From<Quadtree> for Cells {
    fn from(tree: Quadtree) -> Self {
        Cells::Tree(Box::new(tree))
    }
}

impl Cells {
    pub fn population(&self) -> u128 {
        match self {
            Cells::Layers(layers) => layers.population().into(),
            Cells::Tree(tree) => tree.population(),
        }
    }

    pub fn bounds(&self) -> Option<Rect> {
        match self {
            Cells::Layers(layers) => layers.bounds(),
            Cells::Tree(tree) => tree.bounds(),
        }
    }

    /// The highest state.
    pub fn highest(&self) -> u8 {
        match self {
            Cells::Layers(layers) => layers.highest(),
            Cells::Tree(tree) => tree.highest(),
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Cells::Layers(layers) => layers.bytes(),
            Cells::Tree(tree) => tree.bytes(),
        }
    }

    /// Costs what is inside `window`, and fails if a table could not hold that.
    pub fn cropped(&self, window: Rect) -> Result<Layers> {
        match self {
            Cells::Layers(layers) => Ok(layers.cropped(window)),
            Cells::Tree(tree) => {
                Capacity::Table.check(tree.population_in(window) as u128).map(|()| tree.cropped(window))
            }
        }
    }

    /// 0 where there is no cell.
    pub fn state_at(&self, cell: Cell) -> u8 {
        self.cropped(Rect::of(cell)).map_or(0, |layers| layers.highest())
    }

    pub fn layers(&self, capacity: Capacity) -> Result<Cow<'_, Layers>> {
        capacity.check(self.population())?;
        Ok(match self {
            Cells::Layers(layers) => Cow::Borrowed(layers),
            Cells::Tree(tree) => Cow::Owned(tree.to_layers()),
        })
    }

    pub fn into_layers(self, capacity: Capacity) -> Result<Layers> {
        match self {
            Cells::Layers(layers) => capacity.check(layers.population().into()).map(|()| layers),
            tree => Ok(tree.layers(capacity)?.into_owned()),
        }
    }
}

/// What a board evolves by: a rule, or a step query that someone has edited.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BoardRule {
    Known(Rule),
    Custom,
}

impl BoardRule {
    pub const CUSTOM: &str = "custom";
}

impl fmt::Display for BoardRule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            BoardRule::Known(rule) if !rule.is_nameless() => rule.fmt(f),
            _ => f.write_str(BoardRule::CUSTOM),
        }
    }
}

/// A board at one moment. Its cells are in board coordinates, as in the `cells` table.
#[derive(Clone)]
pub struct Pattern {
    pub cells: Cells,
    pub rule: BoardRule,
    pub topology: Topology,
    pub generation: u64,
    pub notes: Notes,
}

impl Pattern {
    /// `cells` on the plane at generation 0, under Conway's rule.
    pub fn of(cells: impl Into<Cells>) -> Self {
        let rule = BoardRule::Known(Rule::life());
        Self { cells: cells.into(), rule, topology: Topology::PLANE, generation: 0, notes: Notes::default() }
    }

    /// The rule with the board as its suffix, as files give it.
    pub fn rule_text(&self) -> String {
        format!("{}{}", self.rule, self.topology.suffix())
    }

    /// Whether files give it in their form for states.
    pub(super) fn has_states(&self) -> bool {
        self.cells.highest() > 1 || matches!(&self.rule, BoardRule::Known(rule) if rule.has_states())
    }

    /// The cells where Golly has them.
    pub(super) fn golly_cells(&self) -> Result<Layers> {
        let layers = self.cells.layers(Capacity::Memory)?;
        let origin = self.topology.golly_origin();
        Ok(layers.into_owned().moved(-origin.x, -origin.y))
    }
}
