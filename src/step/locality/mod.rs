//! Proving that a step is *local*: the same everywhere, a function of the 3x3 block alone, and true to the edges.
//!
//! Each column of the step's plan is either a coordinate, or a plain value that stays the same when the whole board
//! is moved. A coordinate may only be moved by a limited amount, wrapped, compared with another of its axis, grouped
//! by, or returned. Each scan of `cells` is a *source*, and what the joins say of distances tells how far from a
//! returned place it can lie. Whatever has not been reasoned about here ends the proof, with the reason.

mod distances;
mod operators;
mod values;

use anyhow::{Context, Result, ensure};

use super::plan;
use crate::db::sql::sql_file;
use crate::db::{Column, Transaction};
use crate::geometry::{Axis, Edges, Topology};
use operators::Walk;
use values::{Seams, UNWRAPPED, Value};

/// Fails with words that follow "the step". It leaves the macros for the edges unfit to run.
pub fn check(tx: &Transaction, query: &str, topology: Topology, states: Option<&Column>) -> Result<()> {
    let seams = match topology.edges() {
        Edges::Dead => Seams::None,
        Edges::Torus { .. } => Seams::Straight,
        _ => Seams::Twisted,
    };
    let stand_ins = [!topology.is_plane(), seams != Seams::None, seams != Seams::None, seams == Seams::Twisted];
    let macros = crate::lexer::statements(sql_file!("engine/proof/stand_ins.sql"));
    macros.iter().zip(stand_ins).filter(|pair| pair.1).try_for_each(|(statement, _)| tx.run(statement.text))?;

    let plan =
        plan::of(tx, &format!("SELECT x, y, {} FROM (\n{query}\n)", states.map_or("1".to_string(), Column::quoted)))?
            .context("has a plan that cannot be read")?;
    let mut walk = Walk::new(tx, seams);
    let (row, facts) = (walk.row(&plan)?, walk.facts);
    let [Value::Coordinate(x), Value::Coordinate(y), ref state] = row[..] else {
        anyhow::bail!("returns places that do not come from cells")
    };
    state.plain()?;
    ensure!((x.axis, y.axis) == (Axis::X, Axis::Y), "swaps x and y");
    ensure!(x.missing.or(y.missing).is_none(), "returns places from an outer join, which may be NULL");
    for source in &facts.sources {
        let distance = facts.reach(source, if source.axis == Axis::X { x.id } else { y.id }).radius();
        ensure!(source.is_cell || distance == 0.0, "asks about the edges at another place than the one it returns");
        ensure!(distance.is_finite(), "looks at cells however far away they are");
        ensure!(distance <= 1.0, "may look {distance} cells away, beyond the 3x3 block");
    }
    match seams {
        _ if topology.is_plane() => {}
        Seams::None => {
            ensure!(facts.is_inside(x.id) && facts.is_inside(y.id), "does not keep to the board with on_board(x, y)")
        }
        _ => ensure!(x.place == y.place && x.moved_by.or(y.moved_by).is_none(), UNWRAPPED),
    }
    Ok(())
}
