//! The interactive shell: line editing, history and completion.

use anyhow::Result;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Editor};

use super::session::Session;
use crate::cli::messages::{complain, tell};
use crate::cli::options::state_directory;
use crate::commands::{completion, is_command};
use crate::lexer;
use crate::simulation::Export;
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
        editor.set_helper(Some(Helper(completion::names(&mut session.simulation))));
        session.simulation.release().unwrap_or_else(|error| complain(&error));
        let input = match editor.readline("life> ") {
            Ok(input) => input,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(error.into()),
        };
        editor.add_history_entry(&input)?;
        let _ = history.as_ref().map(|path| editor.append_history(path));
        if let Err(error) = numbered_lines(&input).try_for_each(|(_, line)| session.take_line(line)) {
            complain(&error);
        }
        session.pending = Default::default();
        session.cancel.clear();
    }
    session.finish()
}

/// With the names to complete.
struct Helper(Vec<String>);

impl Completer for Helper {
    type Candidate = String;

    fn complete(&self, line: &str, end: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(completion::candidates(&line[..end], &self.0))
    }
}

impl Validator for Helper {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let is_finished =
            context.input().lines().last().is_some_and(is_command) || lexer::is_terminated(context.input());
        Ok(if is_finished { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl rustyline::hint::Hinter for Helper {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Helper {}
impl rustyline::Helper for Helper {}
