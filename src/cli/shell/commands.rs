//! The dot commands.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::Session;
use crate::cli::report::{drawing, progress_bar};
use crate::cli::{note, tell};
use crate::db::{Step, lexer};
use crate::native;
use crate::pattern::{Destination, Overrides, Pattern};
use crate::simulation::{Export, Source, export};
use crate::text::{expand_path, nearest, parse_count, printable};

type Action = fn(&mut Session, &str) -> Result<()>;

/// Name, argument, help and action.
pub const COMMANDS: [(&str, &str, &str, Action); 11] = [
    (".step", "[N]", "advance N generations by the step query", Session::step),
    (".jump", "N", "advance N generations by the native engines", Session::jump),
    (".show", "[QUERY]", "draw the board, or any query that returns x and y", Session::show),
    (".load", "PATTERN", "replace the board with a file or a built-in pattern", Session::load),
    (".save", "FILE", "write the board, in the format of the file's extension", Session::save),
    (".rule", "[RULE]", "show or change the rule", Session::rule),
    (".use", "[STEP]", "show the step query, or change to a file or a built-in one", Session::use_step),
    (".tables", "", "list the tables and views", Session::tables),
    (".schema", "[NAME]", "list the columns of one table or view, or of all", Session::schema),
    (".help", "", "show this list", Session::help),
    (".quit", "", "leave; so does Ctrl-D", Session::quit),
];

fn print(text: impl std::fmt::Display) -> Result<()> {
    Ok(write!(io::stdout(), "{text}")?)
}

impl Session {
    pub(super) fn command(&mut self, line: &str) -> Result<()> {
        let line = line.trim_end_matches(';');
        let (name, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let name = if name == ".exit" { ".quit" } else { name };
        let Some((_, wanted, _, action)) = COMMANDS.iter().find(|command| command.0.eq_ignore_ascii_case(name)) else {
            let nearest = nearest(name, COMMANDS.map(|command| command.0)).unwrap_or(".help");
            bail!("there is no command {name}; try {nearest}");
        };
        ensure!(!argument.trim().is_empty() || !wanted.starts_with(char::is_alphabetic), "usage: {name} {wanted}");
        self.simulation.claim()?;
        action(self, argument.trim())
    }

    fn confirm(&mut self) -> Result<()> {
        if self.is_interactive {
            tell(Export::Table(&mut self.simulation).summary());
        }
        Ok(())
    }

    fn step(&mut self, count: &str) -> Result<()> {
        let generations = if count.is_empty() { 1 } else { parse_count(count).context(".step")? };
        self.simulation.advance(generations, &mut progress_bar(generations))?;
        self.confirm()
    }

    fn jump(&mut self, count: &str) -> Result<()> {
        let generations = parse_count(count).context(".jump")?;
        self.simulation.jump(generations, &native::Options::default(), &mut progress_bar(generations))?;
        self.confirm()
    }

    fn show(&mut self, query: &str) -> Result<()> {
        let [statement] = &lexer::statements(query)[..] else {
            ensure!(query.is_empty(), ".show takes one query");
            return print(drawing(Export::Table(&mut self.simulation))?);
        };
        let cells = self.simulation.query_cells(&query[statement.clone()])?;
        print(drawing(Export::Pattern(&Pattern::of(cells), None))?)
    }

    fn load(&mut self, name: &str) -> Result<()> {
        let (path, mut notices) = (expand_path(name), Vec::new());
        ensure!(path != Path::new("-"), ".load takes a file or a built-in name");
        let loaded = self.simulation.read(Source::Named(path), Overrides::default(), &mut notices)?;
        note(notices);
        self.simulation.load(loaded)?;
        self.confirm()
    }

    fn save(&mut self, name: &str) -> Result<()> {
        let output = Destination::new(&expand_path(name))?.open()?;
        export(Export::Table(&mut self.simulation), output, &self.cancel).map(note)
    }

    fn rule(&mut self, rule: &str) -> Result<()> {
        if rule.is_empty() {
            let board = self.simulation.board();
            return print(format!("{}{}\n", board.law(), board.topology.suffix()));
        }
        self.simulation.set_rule(rule.parse()?)?;
        self.confirm()
    }

    fn use_step(&mut self, name: &str) -> Result<()> {
        if name.is_empty() {
            return print(crate::text::printable_lines(self.simulation.board().step().text()) + "\n");
        }
        self.simulation.set_step(Step::find(&expand_path(name))?)?;
        self.confirm()
    }

    fn tables(&mut self, _: &str) -> Result<()> {
        self.simulation.tables()?.iter().try_for_each(|(name, _)| print(format!("{}\n", printable(name))))
    }

    fn schema(&mut self, wanted: &str) -> Result<()> {
        let mut tables = self.simulation.tables()?;
        tables.retain(|(name, _)| wanted.is_empty() || name.eq_ignore_ascii_case(wanted));
        ensure!(!tables.is_empty(), "there is no table or view called {wanted}; .tables lists them");
        tables.iter().try_for_each(|(name, columns)| {
            let columns: Vec<_> = columns.iter().map(|column| format!("{} {}", column.name, column.sql_type)).collect();
            print(format!("{}\n", printable(&format!("{name}({})", columns.join(", ")))))
        })
    }

    fn help(&mut self, _: &str) -> Result<()> {
        for (name, argument, help, _) in COMMANDS {
            print(format!("{:16} {help}\n", format!("{name} {argument}")))?;
        }
        print("Anything else is SQL, and ends with a semicolon. Tab completes.\n")
    }

    fn quit(&mut self, _: &str) -> Result<()> {
        self.has_quit = true;
        Ok(())
    }
}
