//! The table `deltas`.

use anyhow::{Result, ensure};

use crate::db::Transaction;
use crate::rule::Rule;

/// Merges identical rows, and returns the rest in reading order.
pub fn settle(tx: &Transaction) -> Result<Vec<(i32, i32)>> {
    let sql = "SELECT dx, dy FROM life.main.deltas ORDER BY dy ASC, dx ASC";
    let mut deltas: Vec<(Option<i32>, Option<i32>)> = tx.rows(sql, |row| row.try_into())?;
    ensure!(deltas.iter().all(|(dx, dy)| dx.and(*dy).is_some()), "dx and dy in `deltas` must not be NULL");
    if deltas.windows(2).any(|pair| pair[0] == pair[1]) {
        tx.run(
            "DELETE FROM life.main.deltas WHERE rowid NOT IN (SELECT min(rowid) FROM life.main.deltas AS d GROUP BY d)",
        )?;
        deltas = tx.rows(sql, |row| row.try_into())?;
    }
    Ok(deltas.into_iter().filter_map(|(dx, dy)| dx.zip(dy)).collect())
}

/// A query for the rule's own, by the stretches of each row, since there may be a million.
pub fn query(rule: &Rule) -> String {
    let deltas = rule.deltas();
    let stretches =
        deltas.chunk_by(|a, b| (a.0 + 1, a.1) == *b).map(|run| [run[0].0, run[0].0 + run.len() as i32, run[0].1]);
    format!(
        "SELECT unnest(range(run[1], run[2]))::INTEGER AS dx, run[3] AS dy FROM unnest({:?}::INTEGER[][]) AS runs(run)",
        Vec::from_iter(stretches)
    )
}

pub fn reset(tx: &Transaction, rule: &Rule) -> Result<()> {
    tx.empty("deltas")?;
    tx.insert("deltas", &format!("({})", query(rule)))
}
