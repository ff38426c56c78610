//! One generation on a plain list of cells, for analysis that must know which cell had a part in what.

use crate::geometry::Cell;
use crate::rule::{Neighbourhood, Rule};

/// The live cells of a 3x3 block: for each of its rows, which of the swept cells they are.
pub struct Block {
    pub centre: Cell,
    pub neighbourhood: Neighbourhood,
    rows: [std::ops::Range<usize>; 3],
}

impl Block {
    pub fn indices(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        self.rows.clone().into_iter().flatten()
    }

    /// The bit that one of the block's cells has in its neighbourhood.
    pub fn bit(&self, cell: Cell) -> Neighbourhood {
        1 << (4 + (self.centre.x - cell.x) + 3 * (self.centre.y - cell.y))
    }
}

/// Visits, in reading order, every 3x3 block with a live cell in it. `cells` must be in reading order.
#[inline]
pub fn for_each_block(cells: &[Cell], mut visit: impl FnMut(&Block)) {
    let mut first = 0;
    let mut y = cells.first().map_or(0, |cell| cell.y - 1);
    while first < cells.len() {
        let end_of = |start: usize, y| start + cells[start..].iter().take_while(|cell| cell.y == y).count();
        let (above_end, start) = (end_of(first, y - 1), first);
        let here_end = end_of(above_end, y);
        let ends = [above_end, here_end, end_of(here_end, y + 1)];
        let mut rows = [start, above_end, here_end].map(|start| start..start);
        let mut x = i64::MIN;
        // Each row's range slides along, holding the cells from x - 1 to x + 1.
        loop {
            let remaining = (0..3).filter(|&row| rows[row].start < ends[row]);
            let Some(nearest) = remaining.map(|row| cells[rows[row].start].x).min() else { break };
            x = (nearest - 1).max(x + 1);
            let mut neighbourhood = 0;
            for (row, end) in rows.iter_mut().zip(ends) {
                while row.end < end && cells[row.end].x <= x + 1 {
                    row.end += 1;
                }
                neighbourhood =
                    cells[row.clone()].iter().fold(neighbourhood << 3, |bits, cell| bits | 1 << (x + 1 - cell.x));
            }
            visit(&Block { centre: Cell::new(x, y), neighbourhood, rows: rows.clone() });
            for row in &mut rows {
                row.start += usize::from(row.start < row.end && cells[row.start].x < x);
            }
        }
        first = above_end;
        y = cells.get(first).map_or(y, |cell| (cell.y - 1).max(y + 1));
    }
}

pub fn step(cells: &[Cell], rule: &Rule) -> Vec<Cell> {
    let mut next = Vec::with_capacity(cells.len() + 8);
    for_each_block(cells, |block| next.extend(rule.lives(block.neighbourhood).then_some(block.centre)));
    next
}
