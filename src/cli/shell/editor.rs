//! The interactive shell: line editing, history and completion.

use anyhow::Result;
use rustyline::completion::{Completer, FilenameCompleter};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Editor};

use super::commands::{COMMANDS, take_line};
use super::session::Session;
use crate::cli::messages::{complain, tell};
use crate::cli::options::state_directory;
use crate::db::tables::catalog;
use crate::lexer;
use crate::pattern::library::PATTERNS;
use crate::simulation::Export;
use crate::step::BUILT_IN_STEPS;
use crate::text::numbered_lines;

pub fn interact(mut session: Session) -> Result<()> {
    session.is_interactive = true;
    let config = Config::builder().completion_type(CompletionType::List).max_history_size(1000)?.build();
    let mut editor = Editor::<Helper, FileHistory>::with_config(config)?;
    let history = state_directory().map(|directory| directory.join("history"));
    // History is a convenience, and no reason to refuse a shell.
    let _ = history.as_ref().map(|path| editor.load_history(path));
    tell(Export::Table(&mut session.simulation).summary());
    tell("SQL ends with a semicolon. Try FROM cells; or .help");
    while !session.has_quit {
        editor.set_helper(Some(Helper::new(&mut session)));
        session.simulation.release().unwrap_or_else(|error| complain(&error));
        let input = match editor.readline("life> ") {
            Ok(input) => input,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(error.into()),
        };
        editor.add_history_entry(&input)?;
        let _ = history.as_ref().map(|path| editor.append_history(path));
        if let Err(error) = numbered_lines(&input).try_for_each(|(_, line)| take_line(&mut session, line)) {
            complain(&error);
        }
        session.pending = Default::default();
        session.cancel.clear();
    }
    session.finish()
}

struct Helper {
    /// Of tables, views and their columns.
    names: Vec<String>,
}

impl Helper {
    fn new(session: &mut Session) -> Self {
        let tables = session.simulation.query(catalog::visible_tables).unwrap_or_default().into_iter();
        let names = tables.flat_map(|(table, columns)| columns.into_iter().map(|column| column.name).chain([table]));
        Self {
            names: names.filter(|name| !name.contains(char::is_control)).chain(["read_patterns".to_string()]).collect(),
        }
    }
}

impl Completer for Helper {
    type Candidate = String;

    fn complete(&self, line: &str, end: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        let typed = &line[..end];
        let files = |names: &mut dyn Iterator<Item = &str>| {
            let (start, files) = FilenameCompleter::new().complete_path(line, end)?;
            let names = names.filter(|name| name.starts_with(&typed[start..])).map(str::to_string);
            Ok((start, names.chain(files.into_iter().map(|file| file.replacement)).collect()))
        };
        let (start, known): (usize, Vec<&str>) = match typed.split_once(' ') {
            Some((".load", _)) => return files(&mut PATTERNS.iter().map(|pattern| pattern.name)),
            Some((".use", _)) => return files(&mut BUILT_IN_STEPS.iter().map(|step| step.0)),
            Some((".save", _)) => return files(&mut std::iter::empty()),
            None if typed.starts_with('.') => (0, COMMANDS.map(|command| command.0).to_vec()),
            _ => (
                typed.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len(),
                self.names.iter().map(String::as_str).chain(lexer::KEYWORDS.iter().copied()).collect(),
            ),
        };
        let prefix = typed[start..].to_lowercase();
        let mut matches: Vec<_> =
            known.into_iter().filter(|word| word.to_lowercase().starts_with(&prefix)).map(str::to_string).collect();
        matches.sort();
        matches.dedup();
        Ok((start, matches))
    }
}

impl Validator for Helper {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let is_command = context.input().lines().last().is_some_and(|line| line.trim_start().starts_with('.'));
        let is_finished = is_command || lexer::is_terminated(context.input());
        Ok(if is_finished { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl rustyline::hint::Hinter for Helper {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Helper {}
impl rustyline::Helper for Helper {}
