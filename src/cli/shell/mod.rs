//! Statements and dot commands, a line at a time, whether from a script or from the keyboard.

mod commands;
mod editor;

use anyhow::Result;

use super::output::{Printer, Style};
use super::tell;
use crate::cancel::Cancel;
use crate::db::{Outcome, lexer};
use crate::simulation::Simulation;
use crate::text::counted;
pub use editor::interact;

pub struct Session {
    simulation: Simulation,
    style: Style,
    cancel: Cancel,
    /// The lines of a statement that has not ended yet.
    pending: String,
    /// Someone is watching, and likes to be told what a statement did.
    is_interactive: bool,
    has_quit: bool,
}

impl Session {
    pub fn new(simulation: Simulation, style: Style, cancel: Cancel) -> Self {
        Self { simulation, style, cancel, pending: String::new(), is_interactive: false, has_quit: false }
    }

    pub fn has_quit(&self) -> bool {
        self.has_quit
    }

    /// Runs whatever the line completes.
    pub fn take_line(&mut self, line: &str) -> Result<()> {
        if self.has_quit {
            return Ok(());
        } else if line.trim_start().starts_with('.') && lexer::code(&self.pending).next().is_none() {
            self.pending.clear();
            return self.command(line.trim());
        }
        self.pending.extend([line, "\n"]);
        // Looking only after a semicolon keeps a statement of many lines from being read again for each.
        if line.contains(';') && lexer::is_terminated(&self.pending) { self.run_pending() } else { Ok(()) }
    }

    /// Lets other processes have the board's file for a while.
    pub fn rest(&mut self) -> Result<()> {
        self.simulation.release()
    }

    /// Runs a last statement that has no semicolon, and closes the board's file.
    pub fn finish(mut self) -> Result<()> {
        self.run_pending()?;
        self.rest()
    }

    fn run_pending(&mut self) -> Result<()> {
        let script = std::mem::take(&mut self.pending);
        lexer::statements(&script).into_iter().try_for_each(|statement| self.run(&script[statement]))
    }

    fn run(&mut self, statement: &str) -> Result<()> {
        let mut printer = Printer::new(self.style);
        let outcome = self.simulation.execute(statement, &mut printer)?;
        match (printer.finish()?, outcome) {
            _ if !self.is_interactive => {}
            (Some(rows), _) => tell(format!("({})", counted(rows, "row"))),
            (_, Outcome::Wrote { changed_rows: Some(rows) }) => tell(format!("({} changed)", counted(rows, "row"))),
            _ => {}
        }
        Ok(())
    }
}
