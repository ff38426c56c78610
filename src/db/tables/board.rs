//! What the tables hold, but for the cells themselves.

use anyhow::{Result, ensure};
use duckdb::Row;

use crate::db::{Column, each};
use crate::geometry::{Rect, Topology};
use crate::pattern::Capacity;
use crate::picture::{Palette, colour_column, names_kinds};
use crate::rule::Rule;

pub const INTEGERS: Rect = Rect::new(i32::MIN as i64, i32::MIN as i64, i32::MAX as i64, i32::MAX as i64);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    pub population: u64,
    pub bounds: Option<Rect>,
}

impl Stats {
    /// From the five columns that start at `first`: population, min_x, min_y, max_x, max_y.
    pub(super) fn read(row: &Row, first: usize) -> duckdb::Result<Stats> {
        let corner = |offset: usize| row.get::<_, Option<i64>>(first + offset);
        let bounds = match [corner(1)?, corner(2)?, corner(3)?, corner(4)?] {
            [Some(min_x), Some(min_y), Some(max_x), Some(max_y)] => Some(Rect::new(min_x, min_y, max_x, max_y)),
            _ => None,
        };
        Ok(Stats { population: row.get(first)?, bounds })
    }
}

/// How much there is to `cells` beyond its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CellsTable {
    /// Nothing, so the table can be replaced, which is faster than refilling it.
    Plain,
    /// Defaults, indexes or comments.
    Adorned,
    /// Constraints, which every generation must meet.
    Constrained,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Board {
    pub generation: u64,
    /// The rule in `rule_table` or its like, which a custom step is free to ignore.
    pub rule: Rule,
    pub topology: Topology,
    pub seed: Option<u64>,
    pub stats: Stats,
    /// The columns of `cells` beyond x and y.
    pub extras: Vec<Column>,
    pub is_recording: bool,
    pub has_stock_deltas: bool,
    pub cells_table: CellsTable,
}

/// Life with no cells, in tables that are new.
impl Default for Board {
    fn default() -> Self {
        let (stats, cells_table, is_recording, has_stock_deltas) = (Stats::default(), CellsTable::Plain, false, true);
        let (generation, rule, topology, seed, extras) = (0, Rule::life(), Topology::PLANE, None, Vec::new());
        Self { generation, rule, topology, seed, stats, extras, is_recording, has_stock_deltas, cells_table }
    }
}

impl Board {
    /// "x, y" and then the extra columns, quoted.
    pub fn column_list(&self) -> String {
        format!("x, y{}", each(&self.extras, Column::quoted))
    }

    pub fn extra(&self, name: &str) -> Option<&Column> {
        self.extras.iter().find(|column| column.is(name))
    }

    /// The column that a pattern file keeps as its cells' states.
    pub fn state_column(&self) -> Option<&Column> {
        self.extra("state").filter(|column| column.is_integer())
    }

    /// The one further column, if it could be the states of a rule.
    pub fn kind_column(&self) -> Option<&Column> {
        let [column] = &self.extras[..] else { return None };
        (column.is_integer() && (column.is("state") || column.is("colour"))).then_some(column)
    }

    /// The column that cells are coloured by.
    pub fn colour_column(&self) -> Option<&Column> {
        colour_column(self.extras.iter().map(|column| column.name.as_str())).map(|index| &self.extras[index])
    }

    /// `None` if the colours depend on which values there are, as they do for fractions and text.
    pub fn palette(&self) -> Option<Palette> {
        match self.colour_column() {
            Some(column) if !column.is_integer() => None,
            Some(column) if column.is("state") => Some(Palette::of_states(&self.rule)),
            Some(column) if !names_kinds(&column.name) => Some(Palette::Scale(9)),
            _ => Some(Palette::Kinds),
        }
    }

    /// Fails unless the table may hold such cells.
    pub fn check_fits(&self, stats: Stats) -> Result<()> {
        Capacity::Table.check(stats.population.into())?;
        let Some(bounds @ Rect { min, max }) = stats.bounds else { return Ok(()) };
        let topology = self.topology;
        ensure!(
            topology.extent().covers(bounds),
            "cells must be on the {topology}, but these reach from {min} to {max}"
        );
        ensure!(
            INTEGERS.covers(bounds),
            "coordinates in a table must fit INTEGER, but these cells reach from {min} to {max}"
        );
        Ok(())
    }
}
