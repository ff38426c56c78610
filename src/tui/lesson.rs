//! "How it works": the running step query in five parts, each with its real result on the user's own board.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::theme::Role;
use super::viewport::Zoom;
use super::worker::Rows;
use crate::geometry::{Cell, Layers, Rect};
use crate::lexer;
use crate::step::Step;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Page {
    Cells,
    Deltas,
    Neighbours,
    Counts,
    Rule,
}

pub const PAGES: [Page; 5] = [Page::Cells, Page::Deltas, Page::Neighbours, Page::Counts, Page::Rule];

pub struct Lesson {
    pub page: Page,
    /// The query that the worker was last given, and its result.
    pub query: Option<String>,
    /// The board has changed since.
    pub is_stale: bool,
    pub result: Option<Result<Rows, String>>,
    /// To go back to afterwards: digits need large cells.
    pub zoom_before: Zoom,
}

/// A character to draw on a cell.
pub type Marks = FxHashMap<Cell, (char, Role)>;

impl Page {
    pub fn name(self) -> &'static str {
        ["cells", "deltas", "neighbours", "counts", "the rule"][self as usize]
    }

    pub fn explanation(self) -> &'static str {
        match self {
            Page::Cells => {
                "The board is a table with one row for each live cell. Dead cells are not stored, so the plane can be endless."
            }
            Page::Deltas => {
                "A second table lists the directions in which a neighbour can sit. The arrows show them around one live cell."
            }
            Page::Neighbours => {
                "CROSS JOIN pairs every cell with every direction, so each live cell sends a row to each place next to it. One dot is one row."
            }
            Page::Counts => {
                "GROUP BY gathers the rows that each place received. Their number, n, is how many live neighbours it has."
            }
            Page::Rule => {
                "The places that pass the rule are the next generation: + is born, × dies, and the rest survive. Press n to see it happen."
            }
        }
    }

    /// This page's part of the step's text, or `None` if the step has no such part.
    pub fn excerpt(self, step: &Step) -> Option<&str> {
        let parts = Parts::of(step.text())?;
        let mentions =
            |range: &Range<usize>| lexer::code(&step.text()[range.clone()]).any(|token| token.names(self.name()));
        let range = match self {
            Page::Cells | Page::Deltas => parts.ctes.into_iter().map(|cte| cte.1).chain([parts.rest]).find(mentions)?,
            Page::Neighbours | Page::Counts => {
                parts.ctes.into_iter().find(|cte| cte.0.eq_ignore_ascii_case(self.name()))?.1
            }
            Page::Rule => parts.rest,
        };
        Some(&step.text()[range])
    }

    /// The query for this page's rows within `window`.
    pub fn query(self, step: &Step, window: Rect) -> Option<String> {
        self.excerpt(step)?;
        let (text, parts, Rect { min, max }) = (step.text(), Parts::of(step.text())?, window);
        let source = match self {
            Page::Deltas => return Some("FROM deltas".to_string()),
            Page::Cells => "FROM cells".to_string(),
            Page::Neighbours | Page::Counts => {
                format!("{} FROM {}", &text[parts.start..parts.ctes.last()?.1.end], self.name())
            }
            Page::Rule => text[parts.start..parts.rest.end].to_string(),
        };
        Some(format!(
            "FROM (\n{source}\n) WHERE x BETWEEN {} AND {} AND y BETWEEN {} AND {} ORDER BY y, x",
            min.x, max.x, min.y, max.y
        ))
    }

    pub fn marks(self, rows: &Rows, layers: &Layers, window: Rect) -> Marks {
        let on_screen = || layers.iter().flat_map(|(_, cells)| cells.words_in(window)).flat_map(|word| word.cells());
        let places = || rows.places().into_iter().flatten();
        match self {
            Page::Cells => places().map(|(cell, _)| (cell, ('•', Role::Text))).collect(),
            Page::Deltas => {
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
            Page::Neighbours => {
                let mut received = FxHashMap::<Cell, usize>::default();
                places().for_each(|(cell, _)| *received.entry(cell).or_default() += 1);
                let dots = |count: usize| ['⠂', '⠒', '⠖', '⠶', '⠷', '⠿', '⡿', '⣿'][count.min(8) - 1];
                received.into_iter().map(|(cell, count)| (cell, (dots(count), Role::Text))).collect()
            }
            Page::Counts => {
                let column = rows.columns.iter().position(|name| name.eq_ignore_ascii_case("n")).unwrap_or(2);
                let digit = |row: &[Option<String>]| match row.get(column)?.as_ref()?.parse::<u32>().ok()? {
                    count @ (2 | 3) => {
                        Some((char::from_digit(count, 10)?, if count == 3 { Role::Good } else { Role::Text }))
                    }
                    count => Some((char::from_digit(count, 10).unwrap_or('+'), Role::Faint)),
                };
                places().filter_map(|(cell, row)| Some((cell, digit(row)?))).collect()
            }
            Page::Rule => {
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

/// Where the parts of a step's query are in its text.
struct Parts<'a> {
    start: usize,
    /// Each CTE's name, and the range from that to its closing bracket.
    ctes: Vec<(&'a str, Range<usize>)>,
    /// The SELECT after them.
    rest: Range<usize>,
}

impl<'a> Parts<'a> {
    fn of(text: &'a str) -> Option<Self> {
        let last = lexer::statements(text).pop()?;
        let query = last.before.len()..last.before.len() + last.text.len();
        let tokens: Vec<_> = lexer::code(text).filter(|token| query.contains(&token.start)).collect();
        let (mut ctes, mut depth, mut first) = (Vec::new(), 0, 0);
        if tokens[0].is("WITH") {
            first = 1 + usize::from(tokens.get(1)?.is("RECURSIVE"));
            for (index, pair) in tokens.windows(2).enumerate() {
                depth += i32::from(pair[0].is("(")) - i32::from(pair[0].is(")"));
                // A list of column names also ends in a bracket, but AS follows it.
                if depth == 0 && pair[0].is(")") && !pair[1].is("AS") {
                    ctes.push((tokens.get(first)?.text.trim_matches('"'), tokens[first].start..pair[0].end()));
                    first = index + 1 + usize::from(pair[1].is(","));
                    if !pair[1].is(",") {
                        break;
                    }
                }
            }
        }
        Some(Self { start: query.start, ctes, rest: tokens.get(first)?.start..query.end })
    }
}
