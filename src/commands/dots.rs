//! The dot commands.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use crate::db::query::statement;
use crate::db::tables::catalog;
use crate::lexer;
use crate::pattern::{Destination, Format, Overrides};
use crate::picture::Framing;
use crate::simulation::{Edit, Export, Simulation, Source, export};
use crate::step::Step;
use crate::text::{expand_path, nearest, parse_count, printable};

/// What a front end should do about a command that has run.
pub enum Response {
    Text(String),
    /// The board is another, or later.
    Changed,
    /// With what the user should know about the file.
    Saved(Option<String>),
    /// Draw the places of a query, or else the board.
    Show(Option<String>),
    Quit,
}

/// The settings that dot commands change.
#[derive(Default)]
pub struct Commands {
    has_timer: bool,
    /// The viewer has the terminal.
    is_on_screen: bool,
}

/// One command that is being run.
pub struct Call<'a> {
    commands: &'a mut Commands,
    simulation: &'a mut Simulation,
    argument: &'a str,
    /// Is told of each further number of generations that are done, and of how many there are in all.
    progress: &'a mut dyn FnMut(u64, u64),
}

type Action = fn(Call) -> Result<Response>;

/// Name, argument, help and action.
pub const COMMANDS: [(&str, &str, &str, Action); 13] = [
    (".step", "[N]", "advance N generations by the step query", step),
    (".jump", "N", "advance N generations by the native engines", jump),
    (".show", "[QUERY]", "draw the board, or any query that returns x and y", show),
    (".load", "PATTERN", "replace the board with a file, a named pattern, or a query's", load),
    (".save", "FILE [QUERY]", "write the board, or a query's places, in the format of the extension", save),
    (".rule", "[RULE]", "show or change the rule", rule),
    (".use", "[STEP]", "show the step query, or change to a file or a built-in one", use_step),
    (".explain", "", "say what the step is, and where a generation's time goes", explain),
    (".timer", "[on|off]", "say how long each statement and command takes", timer),
    (".tables", "", "list the tables and views", tables),
    (".schema", "[NAME]", "list the columns of one table or view, or of all", schema),
    (".help", "", "show this list", help),
    (".quit", "", "leave", |_| Ok(Response::Quit)),
];

pub fn is_command(line: &str) -> bool {
    line.trim_start().starts_with('.')
}

impl Commands {
    pub fn on_screen() -> Self {
        Self { has_timer: false, is_on_screen: true }
    }

    pub fn run(
        &mut self,
        simulation: &mut Simulation,
        line: &str,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<Response> {
        let line = line.trim().trim_end_matches(';');
        let (name, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let name = if name == ".exit" { ".quit" } else { name };
        let Some((_, wanted, _, action)) = COMMANDS.iter().find(|command| command.0.eq_ignore_ascii_case(name)) else {
            let nearest = nearest(name, COMMANDS.map(|command| command.0)).unwrap_or(".help");
            bail!("there is no command {name}; try {nearest}");
        };
        ensure!(!argument.trim().is_empty() || !wanted.starts_with(char::is_alphabetic), "usage: {name} {wanted}");
        simulation.claim()?;
        action(Call { commands: self, simulation, argument: argument.trim(), progress })
    }

    /// What to say of work that is now done, if the timer is on.
    pub fn time_since(&self, started: Instant) -> Option<String> {
        self.has_timer.then(|| format!("{:.1} ms", started.elapsed().as_secs_f64() * 1e3))
    }
}

fn step(Call { simulation, argument, progress, .. }: Call) -> Result<Response> {
    let generations = if argument.is_empty() { 1 } else { parse_count(argument).context(".step")? };
    simulation.advance(generations, &mut |more| progress(more, generations)).map(|()| Response::Changed)
}

fn jump(Call { simulation, argument, progress, .. }: Call) -> Result<Response> {
    let generations = parse_count(argument).context(".jump")?;
    simulation
        .jump(generations, &Default::default(), &mut |more| progress(more, generations))
        .map(|()| Response::Changed)
}

fn only_query(text: &str) -> Result<Option<String>> {
    let statements = lexer::statements(text);
    ensure!(statements.len() <= 1, "give only one query");
    Ok(statements.first().map(|only| only.text.to_string()))
}

fn show(call: Call) -> Result<Response> {
    only_query(call.argument).map(Response::Show)
}

fn load(Call { simulation, argument, .. }: Call) -> Result<Response> {
    let path = expand_path(argument);
    ensure!(path != Path::new("-"), ".load takes a file or a built-in name");
    let source = match only_query(argument)?.filter(|query| lexer::starts_query(query) && !path.is_file()) {
        Some(query) => Source::Text { name: "the query's result".to_string(), text: first_value(simulation, &query)? },
        None => Source::Named(path),
    };
    let loaded = simulation.load(source, Overrides::default())?;
    simulation.edit(&Edit::Load(Box::new(loaded))).map(|()| Response::Changed)
}

/// The pattern in a query's first row: its column `pattern`, else its first text.
fn first_value(simulation: &mut Simulation, query: &str) -> Result<String> {
    ensure!(lexer::is_balanced(query), "the query's brackets do not match");
    simulation.query(|db| {
        let source = format!("FROM (\n{query}\n)");
        statement::check_binds(db, query)?;
        let columns = db.columns(&source)?;
        let texts = || columns.iter().filter(|column| column.sql_type == "VARCHAR");
        let column = texts().find(|column| column.is("pattern")).or(texts().next());
        let column = column.context("the query must return a pattern; life_from_cells makes one of x and y")?;
        let values: Vec<Option<String>> =
            db.rows(&format!("SELECT {} {source} LIMIT 1", column.quoted()), |row| row.get(0))?;
        values.into_iter().next().flatten().context("the query returned no pattern")
    })
}

fn save(Call { commands, simulation, argument, .. }: Call) -> Result<Response> {
    // A file's name may have spaces, so it ends only where a query starts.
    let starts_query =
        |at: &usize| lexer::starts_query(&argument[*at..]) && Destination::new(Path::new(&argument[..*at])).is_ok();
    let (name, query) = argument
        .split_at(argument.match_indices(' ').map(|space| space.0).find(starts_query).unwrap_or(argument.len()));
    let (to, cancel) = (Destination::new(&expand_path(name))?, simulation.cancel().clone());
    ensure!(to.path().is_some() || !commands.is_on_screen, "stdout belongs to the viewer; give a file");
    let Some(query) = only_query(query)? else {
        let notice = export(Export::Table(simulation), &to, Framing::default(), &cancel)?;
        simulation.has_unsaved_edits &= matches!(to.format(), Format::Png | Format::Gif);
        return Ok(Response::Saved(notice));
    };
    to.path().into_iter().try_for_each(|path| simulation.check_apart(path))?;
    let plot = simulation.query(|db| statement::plot(db, &query))?;
    export(Export::Plot(&plot), &to, Framing::default(), &cancel).map(Response::Saved)
}

fn rule(Call { simulation, argument, .. }: Call) -> Result<Response> {
    if argument.is_empty() {
        let state = simulation.state();
        return Ok(Response::Text(format!("{}{}", state.rule(), state.board.topology.suffix())));
    }
    simulation.edit(&Edit::Rule(argument.parse()?)).map(|()| Response::Changed)
}

fn use_step(Call { simulation, argument, .. }: Call) -> Result<Response> {
    if argument.is_empty() {
        return Ok(Response::Text(simulation.state().step.text().to_string()));
    }
    simulation.edit(&Edit::Step(Step::find(&expand_path(argument))?)).map(|()| Response::Changed)
}

fn explain(call: Call) -> Result<Response> {
    let lines = call.simulation.explain(u128::MAX)?.into_iter().map(|(topic, text)| format!("{topic:9}{text}"));
    Ok(Response::Text(lines.collect::<Vec<_>>().join("\n")))
}

fn timer(Call { commands, argument, .. }: Call) -> Result<Response> {
    commands.has_timer = match argument.to_lowercase().as_str() {
        "" => !commands.has_timer,
        "on" => true,
        "off" => false,
        _ => bail!("usage: .timer [on|off]"),
    };
    Ok(Response::Text(String::new()))
}

fn tables(call: Call) -> Result<Response> {
    let tables = call.simulation.query(catalog::visible_tables)?;
    Ok(Response::Text(tables.iter().map(|(name, _)| printable(name)).collect::<Vec<_>>().join("\n")))
}

fn schema(Call { simulation, argument: wanted, .. }: Call) -> Result<Response> {
    let mut tables = simulation.query(catalog::visible_tables)?;
    tables.retain(|(name, _)| wanted.is_empty() || name.eq_ignore_ascii_case(wanted));
    ensure!(!tables.is_empty(), "there is no table or view called {wanted}; .tables lists them");
    let lines = tables.iter().map(|(name, columns)| {
        let columns: Vec<_> = columns.iter().map(|column| format!("{} {}", column.name, column.sql_type)).collect();
        printable(&format!("{name}({})", columns.join(", "))).into_owned()
    });
    Ok(Response::Text(lines.collect::<Vec<_>>().join("\n")))
}

fn help(_: Call) -> Result<Response> {
    let lines = COMMANDS.map(|(name, argument, help, _)| format!("{:20} {help}\n", format!("{name} {argument}")));
    Ok(Response::Text(lines.concat() + "Anything else is SQL, and ends with a semicolon. Tab completes."))
}
