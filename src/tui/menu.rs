//! The searchable menus of patterns, of rules and of steps.

use std::path::PathBuf;

use ratatui_textarea::TextArea;

use crate::pattern::library::PATTERNS;
use crate::pattern::{self, Capacity, Cells, Folders};
use crate::rule::{NAMED_RULES, RuleSpec};
use crate::step::{BUILT_IN_STEPS, Step};

/// A larger file is not read just to show it, which would hold up the keys.
const PREVIEWED_BYTES: u64 = 300_000;

#[derive(Clone)]
pub enum Choice {
    /// A built-in name, a file or an apgcode.
    Pattern(PathBuf),
    Rule(RuleSpec),
    Step(Step),
}

#[derive(Clone)]
pub struct Item {
    pub name: String,
    pub about: String,
    pub choice: Choice,
}

pub struct Menu {
    pub title: &'static str,
    pub search: TextArea<'static>,
    items: Vec<Item>,
    /// Makes an item of what has been typed, or says why it is none.
    typed_item: fn(&str) -> anyhow::Result<Item>,
    /// The items that the search finds, those named by it first.
    pub found: Vec<Item>,
    pub selected: usize,
    /// The selected pattern's cells, and what its file says.
    pub preview: Option<(Cells, String)>,
}

impl Menu {
    fn new(title: &'static str, items: Vec<Item>, typed_item: fn(&str) -> anyhow::Result<Item>) -> Self {
        let mut menu = Self {
            title,
            search: TextArea::default(),
            items,
            typed_item,
            found: Vec::new(),
            selected: 0,
            preview: None,
        };
        menu.select_first();
        menu
    }

    pub fn patterns(folders: &Folders) -> Self {
        let item = |name: &str, about, path| Item { name: name.to_string(), about, choice: Choice::Pattern(path) };
        let built_in = PATTERNS.iter().map(|pattern| item(pattern.name, pattern.description(), pattern.name.into()));
        let files = folders.0.iter().map(|(name, path)| item(name, path.display().to_string(), path.clone()));
        Self::new("Patterns: search, or type an apgcode such as xq4_153", built_in.chain(files).collect(), |typed| {
            anyhow::ensure!(pattern::apgcode::is_one(typed), "Nothing matches.");
            pattern::apgcode::read(typed)?;
            Ok(Item { name: typed.to_string(), about: "As typed.".to_string(), choice: Choice::Pattern(typed.into()) })
        })
    }

    pub fn rules() -> Self {
        let items = NAMED_RULES.iter().filter_map(|(name, notation, about)| {
            Some(Item {
                name: name.to_string(),
                about: format!("{notation}: {about}."),
                choice: Choice::Rule(notation.parse().ok()?),
            })
        });
        Self::new("Rules: search, or type one such as B36/S23", items.collect(), |typed| {
            let spec: RuleSpec = typed.parse()?;
            Ok(Item { name: typed.to_string(), about: format!("{}: as typed.", spec.rule), choice: Choice::Rule(spec) })
        })
    }

    pub fn steps() -> Self {
        let item =
            |step: Step| Item { name: step.name().to_string(), about: step.description(), choice: Choice::Step(step) };
        let items = BUILT_IN_STEPS.iter().map(|(name, text)| item(Step::new(name, text)));
        Self::new("Steps: search", items.collect(), |_| {
            anyhow::bail!("Nothing matches; .use in the console takes a file.")
        })
    }

    fn typed(&self) -> String {
        self.search.lines().concat().trim().to_string()
    }

    /// Why nothing is found.
    pub fn excuse(&self) -> String {
        (self.typed_item)(&self.typed()).err().map(|error| format!("{error:#}")).unwrap_or_default()
    }

    pub fn chosen(&self) -> Option<&Item> {
        self.found.get(self.selected)
    }

    pub fn select_next(&mut self, steps: isize) {
        self.selected = self.selected.saturating_add_signed(steps).min(self.found.len().saturating_sub(1));
        self.preview = self.chosen().and_then(preview);
    }

    /// Searches again.
    pub fn select_first(&mut self) {
        let wanted = self.typed().to_lowercase();
        let has = |text: &str| text.to_lowercase().contains(&wanted);
        self.found = self.items.iter().filter(|item| has(&item.name) || has(&item.about)).cloned().collect();
        self.found.sort_by_cached_key(|item| (!item.name.to_lowercase().starts_with(&wanted), !has(&item.name)));
        let is_new = |typed: &Item| match (&typed.choice, self.found.first().map(|first| &first.choice)) {
            (Choice::Rule(typed), Some(Choice::Rule(first))) => typed != first,
            _ => true,
        };
        let typed = (self.typed_item)(&self.typed()).ok().filter(is_new);
        self.found.splice(..0, typed);
        self.select_next(isize::MIN);
    }
}

fn preview(item: &Item) -> Option<(Cells, String)> {
    let Choice::Pattern(path) = &item.choice else { return None };
    let is_small = path.metadata().map_or(true, |about| about.len() <= PREVIEWED_BYTES);
    let draft = is_small.then(|| pattern::read(path, Capacity::Table).ok())??.into_draft()?;
    Some((draft.cells, draft.notes.comments().join(" ")))
}
