//! What is typed into the console, and the cells that it lights.

use std::time::Instant;

use anyhow::{Result, ensure};

use super::messages::{Answer, Reply};
use super::rows::Rows;
use crate::cancel::Interrupted;
use crate::commands::{Commands, Response, is_command};
use crate::db::query::statement::{self, Outcome};
use crate::db::tables::cells;
use crate::geometry::Rect;
use crate::lexer;
use crate::picture::Plot;
use crate::simulation::{Export, Simulation};
use crate::text::counted;

const CONSOLE_ROWS: usize = 1000;
const LESSON_ROWS: usize = 50_000;

pub struct Queries {
    commands: Commands,
    /// The query whose cells are lit.
    lit: Option<String>,
    is_pinned: bool,
}

/// Takes replies for the screen.
pub type Outbox<'a> = &'a dyn Fn(Reply);

impl Queries {
    pub fn new() -> Self {
        Self { commands: Commands::on_screen(), lit: None, is_pinned: false }
    }

    /// Runs a dot command, or statements up to the first that fails.
    pub fn run(&mut self, simulation: &mut Simulation, script: &str, reply: Outbox) {
        let started = Instant::now();
        let mut statements = lexer::statements(script).into_iter();
        let answer = match is_command(script) {
            true => self.command(simulation, script, reply),
            false => {
                statements.try_fold(Answer::Did(String::new()), |_, next| self.statement(simulation, next.text, reply))
            }
        };
        let answer = answer.unwrap_or_else(|error| Answer::Failed(format!("{error:#}")));
        reply(Reply::Answer(answer, self.commands.time_since(started)));
    }

    fn command(&mut self, simulation: &mut Simulation, line: &str, reply: Outbox) -> Result<Answer> {
        Ok(match self.commands.run(simulation, line, &mut |_, _| {})? {
            Response::Text(text) => Answer::Text(text),
            Response::Changed | Response::Show(None) => Answer::Did(Export::Table(simulation).summary().to_string()),
            Response::Saved(notice) => Answer::Did(notice.unwrap_or("saved".to_string())),
            Response::Show(Some(query)) => {
                let plot = simulation.query(|db| statement::plot(db, &query))?;
                let answer = Answer::Did(format!("{} lit", counted(plot.layers.population(), "place")));
                self.lit = Some(query);
                self.light(plot, false, reply);
                answer
            }
            Response::Quit => Answer::Quit,
        })
    }

    fn statement(&mut self, simulation: &mut Simulation, sql: &str, reply: Outbox) -> Result<Answer> {
        let mut rows = Rows::up_to(CONSOLE_ROWS);
        let outcome = simulation.execute(sql, &mut rows)?;
        let lit = match rows.plot() {
            Some(_) if outcome == Outcome::Read && rows.is_cut => simulation.query(|db| statement::plot(db, sql)).ok(),
            plot => plot,
        };
        if lit.is_some() || !self.is_pinned {
            self.lit = (outcome == Outcome::Read && lit.is_some()).then(|| sql.to_string());
            self.light(lit.unwrap_or_default(), false, reply);
        }
        Ok(match outcome {
            _ if !rows.columns.is_empty() => Answer::Rows(rows),
            Outcome::Wrote { changed_rows: Some(rows) } => Answer::Did(format!("{} changed", counted(rows, "row"))),
            _ => Answer::Did("done".to_string()),
        })
    }

    pub fn pin(&mut self, simulation: &mut Simulation, is_pinned: bool, reply: Outbox) -> Result<()> {
        ensure!(self.lit.is_some() || !is_pinned, "only a query that returns x and y can be pinned; run one first");
        self.is_pinned = is_pinned;
        if !is_pinned {
            self.light(Plot::default(), false, reply);
        }
        self.run_pinned(simulation, reply)
    }

    pub fn run_pinned(&mut self, simulation: &mut Simulation, reply: Outbox) -> Result<()> {
        let Some(query) = self.lit.as_ref().filter(|_| self.is_pinned) else { return Ok(()) };
        match simulation.query(|db| statement::plot(db, query)) {
            Ok(plot) => self.light(plot, true, reply),
            // Pausing interrupts too, and should not cost the pin.
            Err(error) if error.is::<Interrupted>() => {}
            Err(error) => {
                self.light(Plot::default(), false, reply);
                return Err(error.context("the pinned query failed"));
            }
        }
        Ok(())
    }

    fn light(&mut self, plot: Plot, is_pinned: bool, reply: Outbox) {
        self.is_pinned = is_pinned;
        reply(Reply::Lit { plot, is_pinned });
    }
}

/// A query's rows in `window`, or all of them if they are no places.
pub fn lesson_rows(simulation: &mut Simulation, query: &str, window: Rect) -> Result<Rows> {
    let (source, mut rows) = (format!("FROM (\n{query}\n)"), Rows::up_to(LESSON_ROWS));
    let is_placed =
        simulation.query(|db| db.columns(&source))?.iter().filter(|column| column.is_coordinate()).count() == 2;
    let sql = if is_placed { format!("{source} WHERE {} ORDER BY y, x", cells::within(window)) } else { source };
    simulation.execute(&sql, &mut rows).map(|_| rows)
}
