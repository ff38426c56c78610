//! The dot commands.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::session::Session;
use crate::cli::messages::{note, tell};
use crate::cli::report::{drawing, print, progress_bar};
use crate::db::query::statement;
use crate::db::tables::catalog;
use crate::lexer;
use crate::pattern::{Destination, Overrides, Pattern};
use crate::picture::Framing;
use crate::simulation::{Edit, Export, Source, export};
use crate::step::Step;
use crate::text::{expand_path, nearest, parse_count, printable};

type Action = fn(&mut Session, &str) -> Result<()>;

/// Name, argument, help and action.
pub const COMMANDS: [(&str, &str, &str, Action); 11] = [
    (".step", "[N]", "advance N generations by the step query", step),
    (".jump", "N", "advance N generations by the native engines", jump),
    (".show", "[QUERY]", "draw the board, or any query that returns x and y", show),
    (".load", "PATTERN", "replace the board with a file or a built-in pattern", load),
    (".save", "FILE", "write the board, in the format of the file's extension", save),
    (".rule", "[RULE]", "show or change the rule", rule),
    (".use", "[STEP]", "show the step query, or change to a file or a built-in one", use_step),
    (".tables", "", "list the tables and views", tables),
    (".schema", "[NAME]", "list the columns of one table or view, or of all", schema),
    (".help", "", "show this list", help),
    (".quit", "", "leave; so does Ctrl-D", quit),
];

/// Runs whatever the line completes: a dot command, or statements.
pub fn take_line(session: &mut Session, line: &str) -> Result<()> {
    if session.has_quit {
        return Ok(());
    } else if line.trim_start().starts_with('.') && session.pending.is_terminated() {
        return command(session, line.trim());
    }
    session.pending.push(line);
    if session.pending.is_terminated() { session.run_pending() } else { Ok(()) }
}

fn command(session: &mut Session, line: &str) -> Result<()> {
    let line = line.trim_end_matches(';');
    let (name, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let name = if name == ".exit" { ".quit" } else { name };
    let Some((_, wanted, _, action)) = COMMANDS.iter().find(|command| command.0.eq_ignore_ascii_case(name)) else {
        let nearest = nearest(name, COMMANDS.map(|command| command.0)).unwrap_or(".help");
        bail!("there is no command {name}; try {nearest}");
    };
    ensure!(!argument.trim().is_empty() || !wanted.starts_with(char::is_alphabetic), "usage: {name} {wanted}");
    session.simulation.claim()?;
    action(session, argument.trim())
}

fn confirm(session: &mut Session) -> Result<()> {
    note(session.simulation.take_notices());
    if session.is_interactive {
        tell(Export::Table(&mut session.simulation).summary());
    }
    Ok(())
}

fn step(session: &mut Session, count: &str) -> Result<()> {
    let generations = if count.is_empty() { 1 } else { parse_count(count).context(".step")? };
    session.simulation.advance(generations, &mut progress_bar(generations))?;
    confirm(session)
}

fn jump(session: &mut Session, count: &str) -> Result<()> {
    let generations = parse_count(count).context(".jump")?;
    session.simulation.jump(generations, &mut progress_bar(generations))?;
    confirm(session)
}

fn show(session: &mut Session, query: &str) -> Result<()> {
    let [only] = lexer::statements(query)[..] else {
        ensure!(query.is_empty(), ".show takes one query");
        return print(drawing(Export::Table(&mut session.simulation), Framing::default())?);
    };
    let cells = session.simulation.query(|db| statement::places(db, only.text))?;
    print(drawing(Export::Pattern(&Pattern::of(cells), None), Framing::default())?)
}

fn load(session: &mut Session, name: &str) -> Result<()> {
    let path = expand_path(name);
    ensure!(path != Path::new("-"), ".load takes a file or a built-in name");
    let loaded = session.simulation.load(Source::Named(path), Overrides::default())?;
    session.simulation.edit(&Edit::Load(Box::new(loaded)))?;
    confirm(session)
}

fn save(session: &mut Session, name: &str) -> Result<()> {
    export(
        Export::Table(&mut session.simulation),
        &Destination::new(&expand_path(name))?,
        Framing::default(),
        &session.cancel,
    )
    .map(note)
}

fn rule(session: &mut Session, rule: &str) -> Result<()> {
    if rule.is_empty() {
        let state = session.simulation.state();
        return print(format!("{}{}\n", state.rule(), state.board.topology.suffix()));
    }
    session.simulation.edit(&Edit::Rule(rule.parse()?))?;
    confirm(session)
}

fn use_step(session: &mut Session, name: &str) -> Result<()> {
    if name.is_empty() {
        return print(crate::text::printable_lines(session.simulation.state().step.text()) + "\n");
    }
    session.simulation.edit(&Edit::Step(Step::find(&expand_path(name))?))?;
    confirm(session)
}

fn tables(session: &mut Session, _: &str) -> Result<()> {
    session
        .simulation
        .query(catalog::visible_tables)?
        .iter()
        .try_for_each(|(name, _)| print(format!("{}\n", printable(name))))
}

fn schema(session: &mut Session, wanted: &str) -> Result<()> {
    let mut tables = session.simulation.query(catalog::visible_tables)?;
    tables.retain(|(name, _)| wanted.is_empty() || name.eq_ignore_ascii_case(wanted));
    ensure!(!tables.is_empty(), "there is no table or view called {wanted}; .tables lists them");
    tables.iter().try_for_each(|(name, columns)| {
        let columns: Vec<_> = columns.iter().map(|column| format!("{} {}", column.name, column.sql_type)).collect();
        print(format!("{}\n", printable(&format!("{name}({})", columns.join(", ")))))
    })
}

fn help(_: &mut Session, _: &str) -> Result<()> {
    for (name, argument, help, _) in COMMANDS {
        print(format!("{:16} {help}\n", format!("{name} {argument}")))?;
    }
    print("Anything else is SQL, and ends with a semicolon. Tab completes.\n")
}

fn quit(session: &mut Session, _: &str) -> Result<()> {
    session.has_quit = true;
    Ok(())
}
