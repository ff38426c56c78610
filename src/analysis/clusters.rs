//! Cells that are near enough to have a neighbour in common.

use crate::geometry::{Cell, CellSet, CellSetBuilder, Edges, Rect, Run, Topology};

/// A union-find. Each set is known by its lowest member.
pub struct Sets(Vec<u32>);

impl Sets {
    pub fn new(members: usize) -> Sets {
        Sets((0..members as u32).collect())
    }

    pub fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] as usize != member {
            self.0[member] = self.0[self.0[member] as usize];
            member = self.0[member] as usize;
        }
        member
    }

    pub fn merge(&mut self, one: usize, other: usize) {
        let (one, other) = (self.find(one), self.find(other));
        self.0[one.max(other)] = one.min(other) as u32;
    }

    /// For each member, the number of its set, counted from 0 in the order of their first members.
    pub fn numbered(mut self) -> (Vec<u32>, usize) {
        let mut count = 0;
        for member in 0..self.0.len() {
            let parent = self.0[member] as usize;
            self.0[member] = if parent == member { count } else { self.0[parent] };
            count += u32::from(parent == member);
        }
        (self.0, count as usize)
    }
}

pub struct Clusters {
    runs: Vec<Run>,
    /// Of each run.
    numbers: Vec<u32>,
    pub count: usize,
}

fn run_at(runs: &[Run], cell: Cell) -> Option<usize> {
    let index = runs.partition_point(|run| run.start <= cell).checked_sub(1)?;
    (runs[index].start.y == cell.y && cell.x < runs[index].start.x + runs[index].length).then_some(index)
}

impl Clusters {
    /// `range` is how far a cell looks.
    pub fn of(cells: &CellSet, topology: Topology, range: i64) -> Clusters {
        let (mut runs, reach) = (Vec::new(), 2 * range);
        cells.for_each_run(|run| runs.push(run));
        // For its own row and those above: the first run that may still be near.
        let (mut sets, mut firsts) = (Sets::new(runs.len()), vec![0; 1 + reach as usize]);
        for (index, run) in runs.iter().enumerate() {
            for (above, first) in (0..).zip(&mut firsts) {
                let (from, to) = (run.start.moved(-reach, -above), run.start.moved(run.length - 1 + reach, -above));
                while runs[*first].start.moved(runs[*first].length - 1, 0) < from {
                    *first += 1;
                }
                (*first..index).take_while(|&other| runs[other].start <= to).for_each(|other| sets.merge(index, other));
            }
        }
        let board = topology.extent();
        let on_rim = cells.iter().filter(|&cell| board.margin_around(Rect::of(cell)) < reach);
        for cell in on_rim.take(if topology.edges() == Edges::Dead { 0 } else { usize::MAX }) {
            let seen = Rect::of(cell).widened(reach).cells().filter_map(|place| run_at(&runs, topology.wrap(place)?));
            seen.reduce(|one, other| (sets.merge(one, other), other).1);
        }
        let (numbers, count) = sets.numbered();
        Clusters { runs, numbers, count }
    }

    pub fn number_of(&self, cell: Cell) -> Option<usize> {
        run_at(&self.runs, cell).map(|index| self.numbers[index] as usize)
    }

    /// In the order of their first cells.
    pub fn to_cells(&self) -> Vec<CellSet> {
        let mut builders: Vec<_> = (0..self.count).map(|_| CellSetBuilder::default()).collect();
        self.runs.iter().zip(&self.numbers).for_each(|(&run, &number)| builders[number as usize].add_run(run));
        builders.into_iter().map(CellSetBuilder::finish).collect()
    }
}
