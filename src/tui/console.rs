//! The SQL console: what is being typed, what was, and the last answer.

use ratatui_textarea::{CursorMove, DataCursor, TextArea};

use super::worker::{Answer, Rows};
use crate::commands::{completion, is_command};
use crate::lexer;
use crate::pattern::{self, Capacity, Cells};
use crate::simulation::Source;
use crate::table::{Layout, shown};

pub const WELCOME: &str = "\
Ask the live board anything, or change it. Rows with x and y light up.
  FROM neighbour_counts WHERE n = 3 AND NOT alive
  SELECT name, count(*) FROM objects GROUP BY name
  DELETE FROM cells WHERE x < 10
  .help";

#[derive(Default)]
pub struct Console {
    pub input: TextArea<'static>,
    history: Vec<String>,
    /// How far back in the history the input is from, and what was being typed before going there.
    recalled: usize,
    draft: String,
    /// The request that is being answered.
    pub running: Option<u64>,
    pub shown: Shown,
    /// What the last answer took, if the timer is on.
    pub time: Option<String>,
    pub scroll: (usize, usize),
    /// If the result has patterns.
    pub gallery: Option<Gallery>,
}

pub struct Gallery {
    patterns: Vec<Option<String>>,
    pub row: usize,
    /// Of that row.
    pub preview: Option<Cells>,
}

impl Gallery {
    fn of(patterns: Vec<Option<String>>) -> Option<Gallery> {
        let mut gallery = Gallery { row: patterns.iter().position(Option::is_some)?, patterns, preview: None };
        gallery.turn(0);
        gallery.preview.is_some().then_some(gallery)
    }

    /// False at either end.
    fn turn(&mut self, rows: isize) -> bool {
        let Some(row) = self.row.checked_add_signed(rows).filter(|&row| row < self.patterns.len()) else {
            return false;
        };
        let read = |text: &str| match pattern::named(text) {
            Some(draft) => draft.ok(),
            None => pattern::parse(text.as_bytes(), "", Capacity::Table).ok()?.into_draft(),
        };
        (self.row, self.preview) = (row, self.patterns[row].as_deref().and_then(read).map(|draft| draft.cells));
        true
    }
}

#[derive(Default)]
pub enum Shown {
    #[default]
    Welcome,
    Table(TextTable),
    Text(String),
    Did(String),
    Failed(String),
}

pub struct TextTable {
    pub header: [String; 2],
    pub lines: Vec<String>,
    pub is_cut: bool,
}

impl TextTable {
    pub fn new(rows: &Rows, most: usize) -> Self {
        let mut layout = Layout::new(&rows.columns);
        let values: Vec<Vec<_>> = rows
            .values
            .iter()
            .take(most)
            .map(|row| row.iter().map(|value| shown(value.as_deref())).collect())
            .collect();
        values.iter().for_each(|row| layout.fit(row));
        let line = |row: &Vec<_>| {
            let mut line = String::new();
            layout.write(row, &mut line);
            line
        };
        Self { header: layout.header(), lines: values.iter().map(line).collect(), is_cut: rows.is_cut }
    }
}

impl Console {
    /// Its title, its answer and its input.
    pub fn rows_wanted(&self, width: u16) -> u16 {
        let wrapped = |text: &str| text.lines().map(|line| 1 + line.len() / usize::from(width.max(12) - 10)).sum();
        let answer = match &self.shown {
            Shown::Welcome => wrapped(WELCOME),
            Shown::Table(table) => 2 + table.lines.len(),
            Shown::Text(text) | Shown::Did(text) | Shown::Failed(text) => wrapped(text),
        };
        (1 + answer + self.input.lines().len()).min(1000) as u16
    }

    fn text(&self) -> String {
        self.input.lines().join("\n")
    }

    fn set_text(&mut self, text: &str) {
        self.input = TextArea::from(text.split('\n'));
        self.input.move_cursor(CursorMove::Bottom);
        self.input.move_cursor(CursorMove::End);
    }

    /// The pattern that Enter would take, while nothing is typed.
    pub fn chosen(&self) -> Option<Source> {
        let gallery = self.gallery.as_ref().filter(|_| self.input.is_empty())?;
        Some(Source::Text { name: format!("row {}", gallery.row + 1), text: gallery.patterns[gallery.row].clone()? })
    }

    /// Takes the input if it is a finished statement, and else starts a new line in it.
    pub fn enter(&mut self) -> Option<String> {
        let text = self.text();
        if !is_command(&text) && lexer::is_unfinished(&text) {
            self.input.insert_newline();
            return None;
        }
        lexer::statements(&text).first()?;
        self.history.retain(|earlier| *earlier != text);
        self.history.push(text.clone());
        self.recalled = 0;
        self.set_text("");
        Some(text)
    }

    /// Moves a line up or down, or from the input's first or last line, through the history.
    /// With nothing typed, it first moves through the patterns of a result.
    pub fn move_by(&mut self, lines: isize) {
        if self.input.is_empty() && self.gallery.as_mut().is_some_and(|gallery| gallery.turn(lines)) {
            return;
        }
        let DataCursor(row, _) = self.input.cursor();
        if row.checked_add_signed(lines).is_some_and(|row| row < self.input.lines().len()) {
            return self.input.move_cursor(if lines < 0 { CursorMove::Up } else { CursorMove::Down });
        }
        if self.recalled == 0 {
            self.draft = self.text();
        }
        self.recalled = self.recalled.saturating_add_signed(-lines).min(self.history.len());
        let text = self.history.get(self.history.len() - self.recalled).unwrap_or(&self.draft).clone();
        self.set_text(&text);
    }

    /// Completes the word before the cursor as far as it is certain, and returns what it could be.
    pub fn complete(&mut self, names: &[String]) -> Vec<String> {
        let DataCursor(row, column) = self.input.cursor();
        let typed: String = self.input.lines()[row].chars().take(column).collect();
        let (start, candidates) = completion::candidates(&typed, names);
        if let Some(certain) =
            completion::common_start(&candidates).filter(|certain| certain.len() >= typed.len() - start)
        {
            typed[start..].chars().for_each(|_| _ = self.input.delete_char());
            self.input.insert_str(certain);
        }
        candidates
    }

    pub fn show(&mut self, answer: Answer, time: Option<String>) {
        (self.scroll, self.time, self.gallery) = ((0, 0), time, None);
        self.shown = match answer {
            Answer::Failed(message) => Shown::Failed(message),
            Answer::Text(text) => Shown::Text(text),
            Answer::Quit => Shown::Welcome,
            Answer::Did(what) => Shown::Did(what),
            Answer::Rows(mut rows) => {
                self.gallery = Gallery::of(std::mem::take(&mut rows.patterns));
                Shown::Table(TextTable::new(&rows, usize::MAX))
            }
        };
    }
}
