//! Where a pattern comes from, and reading it.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::state::State;
use crate::cancel::Cancel;
use crate::db::Connection;
use crate::db::tables::import::Import;
use crate::pattern::{self, BoardRule, Contents, Draft, Overrides, Pattern, Soup};
use crate::rule::Rule;
use crate::step::Step;

#[derive(Clone)]
pub enum Source {
    /// A file, a built-in name, or `-`.
    Named(PathBuf),
    Soup(Soup),
    /// The text of a pattern file or a name, but never a path; and what to call it in messages.
    Text {
        name: String,
        text: String,
    },
    Pattern(Box<Pattern>),
    Empty,
}

/// A pattern that has been read and placed, but is in no table yet.
pub struct Loaded {
    pub pattern: Pattern,
    pub seed: Option<u64>,
    /// Whether the file names a rule, and is not just taken to be Life.
    pub states_rule: bool,
    /// The file, if it has columns beyond x and y, which only DuckDB can hold.
    pub(super) table: Option<Import>,
}

impl Source {
    /// Reads the pattern. What the user should know about it goes into `notices`.
    pub fn load(self, overrides: &Overrides, cancel: &Cancel, notices: &mut Vec<String>) -> Result<Loaded> {
        let (capacity, file) =
            (overrides.capacity, if let Source::Named(path) = &self { Some(path.clone()) } else { None });
        let (name, seed, contents) = match self {
            Source::Named(path) => (path.display().to_string(), None, pattern::read(&path, capacity)?),
            Source::Text { name, text } => {
                let named = pattern::named(text.trim()).map(|draft| draft.map(Contents::Draft));
                (name.clone(), None, named.unwrap_or_else(|| pattern::parse(text.as_bytes(), &name, capacity))?)
            }
            Source::Soup(soup) => ("--soup".to_string(), Some(soup.seed), Contents::Draft(soup.draft(capacity)?)),
            Source::Empty => ("the empty board".to_string(), None, Contents::Draft(Draft::default())),
            Source::Pattern(pattern) => {
                return Ok(Loaded { pattern: *pattern, seed: None, states_rule: true, table: None });
            }
        };
        let resolve = || {
            let (draft, table) = match contents {
                Contents::Draft(draft) => (draft, None),
                Contents::Table(file) => {
                    let (import, draft) = Connection::in_memory(cancel)?.read(|db| Import::read(db, file))?;
                    (draft, Some(import).filter(|import| !import.extras.is_empty()))
                }
            };
            let states_rule = draft.rule.is_some();
            let draft = file.iter().fold(draft, |draft, path| draft.beside(path));
            anyhow::Ok(Loaded { pattern: draft.resolve(overrides, notices)?, seed, states_rule, table })
        };
        resolve().context(name)
    }
}

impl Loaded {
    pub fn rule(&self) -> Rule {
        if let BoardRule::Known(rule) = &self.pattern.rule { rule.clone() } else { Rule::life() }
    }

    /// Fails unless a native engine, which `user` names, would do to the pattern what a stock step does. Returns notices.
    pub(super) fn check_native(&self, step: Option<&Step>, user: &str) -> Result<Vec<String>> {
        let mut state = State { has_imported_columns: true, ..State::default() };
        state.board.extras = self.table.as_ref().map(|table| table.extras.clone()).unwrap_or_default();
        state.set_rule(self.rule());
        step.into_iter().for_each(|step| state.set_step(step.clone()));
        state.check_native(user).map(|()| state.spare_notices().collect())
    }
}
