//! Edits to the step query: in a file that is watched, or in a draft that `$EDITOR` is given.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;

use super::terminal::Terminal;
use crate::step::Step;
use crate::text::decode;

const DRAFT_NAME: &str = "edited step";

#[derive(Default)]
pub struct StepEditor {
    /// The running step's file, and its length and time when it was last read.
    watched: Option<(PathBuf, Option<(u64, SystemTime)>)>,
    /// An edit that is in no file. It is kept even if it is broken, so that the next edit goes on from it.
    draft: Option<String>,
    is_draft_saved: bool,
    /// Why the last edit is not running, or why the step stopped.
    pub failure: Option<String>,
}

fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    fs::metadata(path).and_then(|about| Ok((about.len(), about.modified()?))).ok()
}

impl StepEditor {
    /// The step in the running step's file, if that has been saved since it was last read.
    pub fn poll(&mut self, running: &Step) -> Option<Result<Step>> {
        let path = running.path()?;
        // While an editor saves, the file may be missing or empty for a moment.
        let now = stamp(path).filter(|(length, _)| *length > 0)?;
        let before = self.watched.replace((path.to_owned(), Some(now)));
        let is_first_look = before.is_none();
        (before != self.watched)
            .then(|| Step::from_file(path))
            .filter(|step| !is_first_look || !step.as_ref().is_ok_and(|step| step == running))
    }

    /// Runs the editor. Returns the edited step, unless it is unchanged or polling will find it.
    pub fn edit(&mut self, running: &Step, terminal: &mut Terminal) -> Result<Option<Step>> {
        if let Some(path) = running.path() {
            return terminal.edit(path).map(|()| None);
        }
        let directory = tempfile::tempdir()?;
        let path = directory.path().join("step.sql");
        let before = self.draft.as_deref().filter(|_| self.failure.is_some()).unwrap_or(running.text());
        fs::write(&path, before)?;
        let edited = terminal.edit(&path);
        let text = decode(&fs::read(&path)?).into_owned();
        if text == before {
            return edited.map(|()| None);
        }
        // What an editor saved before it was stopped is kept, but not run.
        self.failure = edited.as_ref().err().map(|error| format!("{error:#}"));
        self.is_draft_saved = false;
        let draft = self.draft.insert(text);
        edited.map(|()| Some(Step::new(DRAFT_NAME, draft)))
    }

    pub fn note_saved(&mut self) {
        self.is_draft_saved = true;
    }

    pub fn unsaved_draft(&self) -> Option<&str> {
        self.draft.as_deref().filter(|_| !self.is_draft_saved)
    }
}
