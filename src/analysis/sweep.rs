//! The 3x3 blocks of a plain list of cells, for analysis that must know which cell had a part in what.

use crate::geometry::Cell;

/// The live cells of a 3x3 block: for each of its rows, which of the swept cells they are.
pub struct Block {
    pub centre: Cell,
    rows: [std::ops::Range<usize>; 3],
}

impl Block {
    pub fn indices(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        self.rows.clone().into_iter().flatten()
    }

    /// Where one of the block's cells comes in it, in reading order.
    pub fn position(&self, cell: Cell) -> usize {
        (4 + (cell.x - self.centre.x) + 3 * (cell.y - self.centre.y)) as usize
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
            for (row, end) in rows.iter_mut().zip(ends) {
                while row.end < end && cells[row.end].x <= x + 1 {
                    row.end += 1;
                }
            }
            visit(&Block { centre: Cell::new(x, y), rows: rows.clone() });
            for row in &mut rows {
                row.start += usize::from(row.start < row.end && cells[row.start].x < x);
            }
        }
        first = above_end;
        y = cells.get(first).map_or(y, |cell| (cell.y - 1).max(y + 1));
    }
}
