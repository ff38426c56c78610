//! The searchable menus of patterns and of rules.

use ratatui_textarea::TextArea;

use crate::geometry::CellSet;
use crate::pattern::library::PATTERNS;
use crate::rule::{NAMED_RULES, RuleSpec};

#[derive(Clone)]
pub enum Choice {
    Pattern(CellSet),
    Rule(RuleSpec),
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
    selected: usize,
}

impl Menu {
    pub fn patterns() -> Self {
        let items = PATTERNS.iter().map(|pattern| Item {
            name: pattern.name.to_string(),
            about: pattern.description(),
            choice: Choice::Pattern(pattern.cells()),
        });
        Self { title: "Patterns", search: TextArea::default(), items: items.collect(), selected: 0 }
    }

    pub fn rules() -> Self {
        let items = NAMED_RULES.iter().filter_map(|(name, notation, about)| {
            Some(Item {
                name: name.to_string(),
                about: format!("{notation}: {about}."),
                choice: Choice::Rule(notation.parse().ok()?),
            })
        });
        Self {
            title: "Rules: search, or type one such as B36/S23",
            search: TextArea::default(),
            items: items.collect(),
            selected: 0,
        }
    }

    /// The items that the search finds, those named by it first. A typed rule is an item too.
    pub fn found(&self) -> Vec<Item> {
        let typed = self.search.lines().concat();
        let wanted = typed.trim().to_lowercase();
        let has = |text: &str| text.to_lowercase().contains(&wanted);
        let mut found: Vec<_> = self.items.iter().filter(|item| has(&item.name) || has(&item.about)).cloned().collect();
        found.sort_by_key(|item| (!item.name.to_lowercase().starts_with(&wanted), !has(&item.name)));
        if matches!(self.items[0].choice, Choice::Rule(_))
            && let Ok(spec) = typed.parse::<RuleSpec>()
            && !found.first().is_some_and(|first| matches!(first.choice, Choice::Rule(known) if known == spec))
        {
            found.insert(
                0,
                Item { name: typed, about: format!("{}: as typed.", spec.rule), choice: Choice::Rule(spec) },
            );
        }
        found
    }

    /// Why nothing is found.
    pub fn excuse(&self) -> String {
        let refusal = self
            .search
            .lines()
            .concat()
            .parse::<RuleSpec>()
            .err()
            .filter(|_| matches!(self.items[0].choice, Choice::Rule(_)));
        refusal.map_or("Nothing matches.".to_string(), |error| format!("{error:#}"))
    }

    pub fn selected(&self) -> usize {
        self.selected
    }

    pub fn select_next(&mut self, steps: isize) {
        self.selected = self.selected.saturating_add_signed(steps).min(self.found().len().saturating_sub(1));
    }

    pub fn select_first(&mut self) {
        self.selected = 0;
    }
}
