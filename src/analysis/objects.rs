//! Separating a board into objects.
//!
//! Touching cells start in one group. The board is then run on, each cell remembering its group, and groups are
//! merged wherever the outcome is not what each would have made alone. So the quarters of a pulsar come together,
//! and the two blocks of a bi-block stay apart. Last, each group is run by itself to see whether it repeats.

use std::rc::Rc;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::cycle::{Cycle, shape};
use super::{Species, sweep};
use crate::cancel::Cancel;
use crate::geometry::{Cell, CellSet, Edges, Rect, Topology};
use crate::rule::{CENTRE, Rule};

/// How many generations an object must last undisturbed, and so the longest period that is recognised.
const HORIZON: u64 = 128;
/// How long a spark, which is part of an object but affects nothing, may take to die.
const SPARK_LIFE: u64 = 8;

pub struct Object {
    /// The top-left corner of its bounding box.
    pub corner: Cell,
    pub population: u64,
    /// What it is, with the place that its cycle is measured from. `None` if it has not settled.
    cycle: Option<(Rc<Cycle>, Cell)>,
}

impl Object {
    pub fn species(&self) -> Option<&Species> {
        self.cycle.as_ref().map(|(cycle, _)| &cycle.species)
    }

    /// Its cells that many generations from now, or ago, if nothing disturbs it.
    pub(super) fn at(&self, generation: i64) -> impl Iterator<Item = Cell> + '_ {
        self.cycle
            .iter()
            .flat_map(move |(cycle, anchor)| cycle.at(generation).map(|cell| cell.moved(anchor.x, anchor.y)))
    }
}

/// Which of the board's cells belong together: a union-find over their indices.
struct Groups(Vec<u32>);

impl Groups {
    fn find(&mut self, mut member: u32) -> u32 {
        while self.0[member as usize] != member {
            let grandparent = self.0[self.0[member as usize] as usize];
            self.0[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }

    fn merge(&mut self, members: impl Iterator<Item = u32>) {
        members.reduce(|first, member| {
            let (first, member) = (self.find(first), self.find(member));
            self.0[first.max(member) as usize] = first.min(member);
            first
        });
    }

    /// The cells of each group, in reading order.
    fn gather(&mut self, board: &Tagged) -> FxHashMap<u32, Vec<Cell>> {
        let mut groups = FxHashMap::<u32, Vec<Cell>>::default();
        board
            .cells
            .iter()
            .zip(&board.tags)
            .for_each(|(&cell, &tag)| groups.entry(self.find(tag)).or_default().push(cell));
        groups
    }
}

/// Cells in reading order, each with a member of its group.
#[derive(Clone, Default)]
struct Tagged {
    cells: Vec<Cell>,
    tags: Vec<u32>,
}

impl Tagged {
    fn tag_at(&self, cell: Cell) -> Option<u32> {
        self.cells.binary_search(&cell).ok().map(|index| self.tags[index])
    }

    fn with_ghosts(self, topology: Topology) -> Tagged {
        let ghosts = topology.ghosts(self.cells.iter().copied());
        if ghosts.is_empty() {
            return self;
        }
        let ghosts = ghosts.iter().filter_map(|ghost| Some((ghost, self.tag_at(topology.wrap(ghost)?)?)));
        let mut all: Vec<_> = self.cells.iter().copied().zip(self.tags.iter().copied()).chain(ghosts).collect();
        all.sort();
        let (cells, tags) = all.into_iter().unzip();
        Tagged { cells, tags }
    }

    fn step(self, rule: &Rule, topology: Topology, groups: &mut Groups) -> Tagged {
        let Tagged { cells, mut tags } = self.with_ghosts(topology);
        tags.iter_mut().for_each(|tag| *tag = groups.find(*tag));
        let (board, mut next) = (topology.extent(), Tagged::default());
        sweep::for_each_block(&cells, |block| {
            let lives = rule.lives(block.neighbourhood);
            let members = block.indices().map(|index| tags[index]);
            let Some(mut tag) = members.clone().next().filter(|_| board.contains(block.centre)) else { return };
            if members.clone().any(|other| other != tag) {
                let alone = |group| {
                    block.indices().filter(|&index| tags[index] == group).map(|index| block.bit(cells[index])).sum()
                };
                let mut claims = members.clone().filter(|&group| rule.lives(alone(group)));
                match claims.next() {
                    Some(group) if lives && claims.all(|other| other == group) => tag = group,
                    None if !lives => {}
                    _ => groups.merge(members),
                }
            }
            if lives {
                next.cells.push(block.centre);
                next.tags.push(tag);
            }
        });
        next
    }
}

/// The board's objects, in reading order. Their populations add up to the board's.
pub fn objects(cells: &CellSet, rule: &Rule, topology: Topology, cancel: &Cancel) -> Result<Vec<Object>> {
    ensure!(rule.is_two_state(), "objects are known only in two-state rules, and {rule} has more states");
    let cells: Vec<Cell> = cells.iter().collect();
    let mut groups = Groups((0..u32::try_from(cells.len())?).collect());
    let start = Tagged { cells, tags: groups.0.clone() };
    let around = start.clone().with_ghosts(topology);
    sweep::for_each_block(&around.cells, |block| {
        if block.neighbourhood & CENTRE != 0 {
            groups.merge(block.indices().map(|index| around.tags[index]));
        }
    });
    let mut end = start.clone();
    for _ in 0..HORIZON {
        cancel.check()?;
        end = end.step(rule, topology, &mut groups);
    }

    let mut known = FxHashMap::<Vec<Cell>, Option<Rc<Cycle>>>::default();
    let mut object_of = |cells: Vec<Cell>| {
        let whole = unwrapped(cells, topology);
        let cycle = known
            .entry(shape(&whole))
            .or_insert_with_key(|shape| Cycle::find(shape.clone(), rule, SPARK_LIFE, HORIZON).map(Rc::new));
        let corner = whole.iter().map(|&cell| Rect::of(cell)).reduce(Rect::union).map_or(whole[0], |bounds| bounds.min);
        let corner = topology.wrap(corner).unwrap_or(corner);
        Object { corner, population: whole.len() as u64, cycle: cycle.clone().map(|cycle| (cycle, whole[0])) }
    };
    let on_board = |object: &Object, generation: u64| {
        object.at(generation as i64).map(|cell| topology.wrap(cell)).collect::<Option<CellSet>>()
    };

    // A spark has been left in a group of its own. The object's cycle shows that it belongs there.
    for (group, cells) in groups.gather(&start) {
        cancel.check()?;
        let population = cells.len() as u64;
        let full = on_board(&object_of(cells), 0).filter(|full| full.population() > population);
        let tags = full.and_then(|full| full.iter().map(|cell| start.tag_at(cell)).collect::<Option<Vec<_>>>());
        groups.merge([group].into_iter().chain(tags.into_iter().flatten()));
    }
    let mut ends = groups.gather(&end);
    let mut objects = Vec::new();
    for (group, cells) in groups.gather(&start) {
        let (now, later) = (cells.iter().copied().collect(), ends.remove(&group).into_iter().flatten().collect());
        let mut object = object_of(cells);
        // The cycle was found on the open plane, and may come only after a lead-in.
        if on_board(&object, 0) != Some(now) || on_board(&object, HORIZON) != Some(later) {
            object.cycle = None;
        }
        objects.push(object);
    }
    objects.sort_by_key(|object| (object.corner, object.population));
    Ok(objects)
}

/// Puts together what lies across the seams of a torus.
fn unwrapped(mut cells: Vec<Cell>, topology: Topology) -> Vec<Cell> {
    if topology.edges() == Edges::TORUS {
        let first = cells[0];
        let near = |value: i64, to: i64, side: Option<i64>| {
            side.map_or(value, |side| to + (value - to + side / 2).rem_euclid(side) - side / 2)
        };
        for cell in &mut cells {
            *cell = Cell::new(near(cell.x, first.x, topology.width()), near(cell.y, first.y, topology.height()));
        }
        cells.sort_unstable();
    }
    cells
}
