//! What a user's query can name, beyond the tables.

use anyhow::{Result, anyhow};

use super::state::State;
use crate::db::query::views;
use crate::db::sql::identifier;
use crate::db::tables::catalog::Catalog;
use crate::db::tables::cells;
use crate::db::{Connection, Transaction};
use crate::geometry::Rect;
use crate::step::{Outline, Step};

#[derive(Default)]
pub struct Views {
    /// The viewer's.
    pub selection: Option<Rect>,
    /// The statements that last made them.
    made: String,
    /// The step whose CTEs are views, and the statements that drop those.
    ctes: Option<(Step, String)>,
}

impl Views {
    /// Makes the views if they are missing or stale. Only users' statements need them, so stepping never waits for it.
    pub fn provide(&mut self, connection: &mut Connection, state: &State) -> Result<()> {
        let selected = self.selection.map_or("false".to_string(), cells::within);
        let views = views::definitions(&state.board, state.check_rule("`objects`"), &selected);
        if self.ctes.as_ref().is_some_and(|(step, _)| *step != state.step) || self.made != views {
            self.withdraw_ctes(connection)?;
            connection.transaction(|tx| tx.run(&views)).map(|()| self.made = views)?;
        }
        if self.ctes.is_none() && !state.is_step_withheld {
            let mut drops = String::new();
            for cte in Outline::of(state.step.text()).map(|outline| outline.ctes).unwrap_or_default() {
                let view = format!("memory.main.{}", identifier(&cte.name));
                // A step that cannot run must not keep the user from the query that would mend it.
                if connection
                    .transaction(|tx| tx.run(&format!("CREATE OR REPLACE VIEW {view} AS {}", cte.query)))
                    .is_ok()
                {
                    drops += &format!("DROP VIEW IF EXISTS {view};");
                }
            }
            self.ctes = Some((state.step.clone(), drops));
        }
        Ok(())
    }

    /// Otherwise the next step could read a CTE that it no longer has.
    pub fn withdraw_ctes(&mut self, connection: &mut Connection) -> Result<()> {
        let Some((_, drops)) = self.ctes.take() else { return Ok(()) };
        // One of them may have stood in the place of a usual view.
        self.made.clear();
        connection.transaction(|tx| tx.run(&drops))
    }

    /// Runs a query on a board that is too large for the table: `cells` is away, and `selection` has its own rows.
    pub fn without_cells<T>(
        &self,
        tx: &Transaction,
        state: &State,
        work: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        let selected = self.selection.zip(state.held.as_ref()).map(|(window, cells)| cells.cropped(window));
        let name = if Catalog::read(tx)?.has("selection") { "ducklife_selection" } else { "selection" };
        cells::create_temporary(tx, name, &selected.transpose()?.unwrap_or_default())?;
        tx.run(&format!(
            "UPDATE life.main.board SET generation = {}; DROP TABLE life.main.cells",
            state.board.generation
        ))?;
        let explained = |error: anyhow::Error| match (error.to_string().contains("name cells "), state.check_storable())
        {
            (true, Err(reason)) => anyhow!("{reason:#}. Select a part in the viewer, and query `selection`"),
            _ => error,
        };
        work(tx).map_err(explained)
    }
}
