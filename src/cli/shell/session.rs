//! A board, and the statement that is being typed for it.

use std::time::Instant;

use anyhow::Result;

use crate::cancel::Cancel;
use crate::cli::drawing::{drawing, show};
use crate::cli::messages::{note, print, tell};
use crate::cli::output::{Printer, Style};
use crate::cli::report::progress_bar;
use crate::commands::{Commands, Response, is_command};
use crate::db::query::statement::{self, Outcome};
use crate::lexer::{self, PendingLines};
use crate::picture::Framing;
use crate::simulation::{Export, Simulation};
use crate::text::{counted, printable_lines};

pub struct Session {
    pub simulation: Simulation,
    style: Style,
    pub cancel: Cancel,
    pub pending: PendingLines,
    /// Someone is watching, and likes to be told what a statement did.
    pub is_interactive: bool,
    pub has_quit: bool,
    commands: Commands,
}

impl Session {
    pub fn new(simulation: Simulation, style: Style, cancel: Cancel) -> Self {
        let (pending, commands) = Default::default();
        Self { simulation, style, cancel, pending, is_interactive: false, has_quit: false, commands }
    }

    /// Runs whatever the line completes: a dot command, or statements.
    pub fn take_line(&mut self, line: &str) -> Result<()> {
        if self.has_quit {
            return Ok(());
        } else if is_command(line) && self.pending.is_terminated() {
            return self.command(line);
        }
        self.pending.push(line);
        if self.pending.is_terminated() { self.run_pending() } else { Ok(()) }
    }

    fn command(&mut self, line: &str) -> Result<()> {
        let (started, mut bar) = (Instant::now(), None);
        let mut progress = |more, all| bar.get_or_insert_with(|| progress_bar(all))(more);
        let response = self.commands.run(&mut self.simulation, line, &mut progress)?;
        drop(bar);
        note(self.simulation.take_notices());
        match response {
            Response::Text(text) if text.is_empty() => return Ok(()),
            Response::Text(text) => print(printable_lines(&text) + "\n")?,
            Response::Changed if self.is_interactive => tell(Export::Table(&mut self.simulation).summary()),
            Response::Changed => {}
            Response::Saved(notice) => note(notice),
            Response::Show(None) => print(drawing(Export::Table(&mut self.simulation), Framing::default())?)?,
            Response::Show(Some(query)) => show(&self.simulation.query(|db| statement::plot(db, &query))?)?,
            Response::Quit => self.has_quit = true,
        }
        self.commands.time_since(started).into_iter().for_each(tell);
        Ok(())
    }

    /// Runs a last statement that has no semicolon, and closes the board's file.
    pub fn finish(mut self) -> Result<()> {
        self.run_pending()?;
        self.simulation.release()
    }

    fn run_pending(&mut self) -> Result<()> {
        let script = std::mem::take(&mut self.pending).text;
        lexer::statements(&script).into_iter().try_for_each(|statement| self.run(statement.text))
    }

    fn run(&mut self, statement: &str) -> Result<()> {
        let (mut printer, started) = (Printer::new(self.style), Instant::now());
        let outcome = self.simulation.execute(statement, &mut printer)?;
        note(self.simulation.take_notices());
        match (printer.finish()?, outcome) {
            _ if !self.is_interactive => {}
            (Some(rows), _) => tell(format!("({})", counted(rows, "row"))),
            (_, Outcome::Wrote { changed_rows: Some(rows) }) => tell(format!("({} changed)", counted(rows, "row"))),
            _ => {}
        }
        self.commands.time_since(started).into_iter().for_each(tell);
        Ok(())
    }
}
