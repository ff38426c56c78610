//! The table `deltas`.

use anyhow::{Result, ensure};

use crate::db::Transaction;

const EIGHT: [(i32, i32); 8] = [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];

/// Merges identical rows, and says whether the rest are the usual eight.
pub fn settle(tx: &Transaction) -> Result<bool> {
    let sql = "SELECT dx, dy FROM life.main.deltas ORDER BY dy ASC, dx ASC";
    let mut deltas: Vec<(Option<i32>, Option<i32>)> = tx.rows(sql, |row| row.try_into())?;
    ensure!(deltas.iter().all(|(dx, dy)| dx.and(*dy).is_some()), "dx and dy in `deltas` must not be NULL");
    if deltas.windows(2).any(|pair| pair[0] == pair[1]) {
        tx.run(
            "DELETE FROM life.main.deltas WHERE rowid NOT IN (SELECT min(rowid) FROM life.main.deltas AS d GROUP BY d)",
        )?;
        deltas = tx.rows(sql, |row| row.try_into())?;
    }
    Ok(deltas == EIGHT.map(|(dx, dy)| (Some(dx), Some(dy))))
}

pub fn reset(tx: &Transaction) -> Result<()> {
    let (dx, dy): (Vec<_>, Vec<_>) = EIGHT.into_iter().unzip();
    tx.empty("deltas")?;
    tx.insert("deltas", &format!("SELECT unnest({dx:?}) AS dx, unnest({dy:?}) AS dy"))
}
