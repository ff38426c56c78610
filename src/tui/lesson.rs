//! "How it works": the running step query part by part, each with its real result on the user's own board.

use rustc_hash::FxHashMap;

use super::theme::Role;
use super::viewport::Zoom;
use super::worker::Rows;
use crate::geometry::{Cell, Layers, Rect};
use crate::lexer;
use crate::step::{Outline, Step};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Cells,
    Deltas,
    Cte,
    Result,
}

#[derive(Clone)]
pub struct Page {
    kind: Kind,
    pub name: String,
    /// Empty where the step's own comments must do.
    pub explanation: &'static str,
    /// Its part of the step's text.
    pub excerpt: String,
    pub query: String,
}

pub struct Lesson {
    pub pages: Vec<Page>,
    pub turned: usize,
    /// The query and the window that the worker was last given, and their result.
    pub asked: Option<(String, Rect)>,
    pub result: Option<Result<Rows, String>>,
    /// To go back to afterwards: digits need large cells.
    pub zoom_before: Zoom,
}

/// A character to draw on a cell.
pub type Marks = FxHashMap<Cell, (char, Role)>;

impl Lesson {
    pub fn new(step: &Step, zoom_before: Zoom) -> Self {
        Self { pages: pages(step), turned: 0, asked: None, result: None, zoom_before }
    }

    pub fn page(&self) -> &Page {
        &self.pages[self.turned]
    }

    /// Notes that the board has changed, and perhaps the step.
    pub fn refresh(&mut self, step: &Step) {
        (self.pages, self.asked) = (pages(step), None);
        self.turned = self.turned.min(self.pages.len() - 1);
    }

    pub fn turn(&mut self, pages: isize) {
        let turned = self.turned.saturating_add_signed(pages).min(self.pages.len() - 1);
        if std::mem::replace(&mut self.turned, turned) != turned {
            self.result = None;
        }
    }
}

/// One for `cells`, one for `deltas` if the step reads it, one for each CTE, and one for the result.
fn pages(step: &Step) -> Vec<Page> {
    let outline =
        Outline::of(step.text()).unwrap_or(Outline { ctes: Vec::new(), query: step.text(), rest: step.text() });
    let parts = || outline.ctes.iter().map(|cte| cte.text).chain([outline.rest]);
    let reading = |table: &str| parts().find(|part| lexer::code(part).any(|token| token.names(table)));
    let page = |kind, name: &str, excerpt: &str, query: &str| Page {
        kind,
        name: name.to_string(),
        explanation: explanation(kind, name, step),
        excerpt: excerpt.to_string(),
        query: query.to_string(),
    };
    let mut pages = vec![page(Kind::Cells, "cells", reading("cells").unwrap_or_default(), "FROM cells")];
    pages.extend(reading("deltas").map(|excerpt| page(Kind::Deltas, "deltas", excerpt, "FROM deltas")));
    pages.extend(outline.ctes.iter().map(|cte| page(Kind::Cte, &cte.name, cte.text, &cte.query)));
    pages.push(page(Kind::Result, "the rule", outline.rest, outline.query));
    pages
}

fn explanation(kind: Kind, name: &str, step: &Step) -> &'static str {
    match (kind, name) {
        (Kind::Cells, _) => {
            "The board is a table with one row for each live cell. Dead cells are not stored, so the plane can be endless."
        }
        (Kind::Deltas, _) => {
            "A second table lists the directions in which a neighbour can sit. The arrows show them around one live cell."
        }
        (Kind::Cte, "neighbours") if step.stock().is_some() => {
            "CROSS JOIN pairs every cell with every direction. One dot is one row."
        }
        (Kind::Cte, "counts") if step.stock().is_some() => "GROUP BY gathers the rows that each place received.",
        (Kind::Cte, "blocks") if step.stock().is_some() => {
            "GROUP BY gathers what each place received into one row of nine states."
        }
        (Kind::Cte, "background") if step.stock().is_some() => {
            "One row says what all the places that are not stored are, now and next."
        }
        (Kind::Cte, _) => "",
        (Kind::Result, _) => {
            "The places that pass the rule are the next generation: + is born, × dies, and the rest survive. Press n to see it happen."
        }
    }
}

impl Page {
    pub fn marks(&self, rows: &Rows, layers: &Layers, window: Rect) -> Marks {
        let on_screen = || layers.iter().flat_map(|(_, cells)| cells.words_in(window)).flat_map(|word| word.cells());
        let places = || rows.places().into_iter().flatten();
        match self.kind {
            Kind::Cells => places().map(|(cell, _)| (cell, ('•', Role::Text))).collect(),
            Kind::Deltas => {
                let distance = |cell: &Cell| (cell.x - window.centre().x).abs() + (cell.y - window.centre().y).abs();
                let centre = on_screen().min_by_key(distance).unwrap_or(window.centre());
                let deltas = rows.values.iter().filter_map(|row| {
                    Some((row.first()?.as_ref()?.parse().ok()?, row.get(1)?.as_ref()?.parse().ok()?))
                });
                let arrow = |dx: i32, dy: i32| {
                    ['↖', '↑', '↗', '←', '•', '→', '↙', '↓', '↘'][(3 * dy.signum() + dx.signum() + 4) as usize]
                };
                deltas
                    .map(|(dx, dy): (i32, i32)| (centre.moved(dx.into(), dy.into()), (arrow(dx, dy), Role::Lit)))
                    .collect()
            }
            Kind::Cte => marks_of_cte(rows),
            Kind::Result => {
                let mut marks: Marks = on_screen().map(|cell| (cell, ('×', Role::Bad))).collect();
                for (cell, _) in places() {
                    if marks.remove(&cell).is_none() {
                        marks.insert(cell, ('+', Role::Good));
                    }
                }
                marks
            }
        }
    }
}

/// A digit where each place has one row with a whole number, and else a dot for each row.
fn marks_of_cte(rows: &Rows) -> Marks {
    let (places, mut received) = (|| rows.places().into_iter().flatten(), FxHashMap::<Cell, usize>::default());
    places().for_each(|(cell, _)| *received.entry(cell).or_default() += 1);
    let column = rows.column("n").or_else(|| crate::picture::colour_column(rows.columns.iter().map(String::as_str)));
    let digit = |(cell, row): (Cell, &[Option<String>])| {
        let number = row.get(column?)?.as_ref()?.parse().ok().filter(|_| received[&cell] == 1)?;
        let role = match number {
            3 => Role::Good,
            2 => Role::Text,
            _ => Role::Faint,
        };
        Some((cell, (char::from_digit(number, 10).unwrap_or('+'), role)))
    };
    let dots = |(&cell, &count): (&Cell, &usize)| {
        (cell, (['⠂', '⠒', '⠖', '⠶', '⠷', '⠿', '⡿', '⣿'][count.min(8) - 1], Role::Text))
    };
    places().map(digit).collect::<Option<_>>().unwrap_or_else(|| received.iter().map(dots).collect())
}
