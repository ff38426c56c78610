//! A board, and the statement that is being typed for it.

use anyhow::Result;

use crate::cancel::Cancel;
use crate::cli::messages::{note, tell};
use crate::cli::output::{Printer, Style};
use crate::db::query::statement::Outcome;
use crate::lexer::{self, PendingLines};
use crate::simulation::Simulation;
use crate::text::counted;

pub struct Session {
    pub simulation: Simulation,
    style: Style,
    pub cancel: Cancel,
    pub pending: PendingLines,
    /// Someone is watching, and likes to be told what a statement did.
    pub is_interactive: bool,
    pub has_quit: bool,
}

impl Session {
    pub fn new(simulation: Simulation, style: Style, cancel: Cancel) -> Self {
        Self { simulation, style, cancel, pending: PendingLines::default(), is_interactive: false, has_quit: false }
    }

    /// Runs a last statement that has no semicolon, and closes the board's file.
    pub fn finish(mut self) -> Result<()> {
        self.run_pending()?;
        self.simulation.release()
    }

    pub fn run_pending(&mut self) -> Result<()> {
        let script = std::mem::take(&mut self.pending).text;
        lexer::statements(&script).into_iter().try_for_each(|statement| self.run(statement.text))
    }

    fn run(&mut self, statement: &str) -> Result<()> {
        let mut printer = Printer::new(self.style);
        let outcome = self.simulation.execute(statement, &mut printer)?;
        note(self.simulation.take_notices());
        match (printer.finish()?, outcome) {
            _ if !self.is_interactive => {}
            (Some(rows), _) => tell(format!("({})", counted(rows, "row"))),
            (_, Outcome::Wrote { changed_rows: Some(rows) }) => tell(format!("({} changed)", counted(rows, "row"))),
            _ => {}
        }
        Ok(())
    }
}
