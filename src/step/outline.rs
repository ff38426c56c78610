//! Where the CTEs of a step's query are in its text.

use crate::lexer::{self, Kind, Token};

pub struct Outline<'a> {
    pub ctes: Vec<Cte<'a>>,
    /// The whole query.
    pub query: &'a str,
    /// The SELECT after the CTEs, with the comments before it.
    pub rest: &'a str,
}

pub struct Cte<'a> {
    pub name: String,
    /// From the comments before its name to its closing bracket.
    pub text: &'a str,
    /// A query for its rows.
    pub query: String,
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a str) -> Option<Self> {
        let last = lexer::statements(text).pop()?;
        let (start, end) = (last.before.len(), last.before.len() + last.text.len());
        let tokens: Vec<_> = lexer::code(&text[..end]).filter(|token| token.start >= start).collect();
        let (mut ctes, mut depth, mut first) = (Vec::new(), 0, 0);
        if tokens[0].is("WITH") {
            first = 1 + usize::from(tokens.get(1)?.is("RECURSIVE"));
            for (index, pair) in tokens.windows(2).enumerate() {
                depth += i32::from(pair[0].is("(")) - i32::from(pair[0].is(")"));
                // A list of column names also ends in a bracket, but AS follows it.
                if depth == 0 && pair[0].is(")") && !pair[1].is_one_of(&["AS", "USING"]) {
                    let (name, opening) = (tokens.get(first)?, &tokens[if ctes.is_empty() { 0 } else { first }]);
                    ctes.push(Cte {
                        name: unquoted(name),
                        text: &text[commented_start(text, opening.start)..pair[0].end()],
                        query: format!("{}\nFROM {}", &text[start..pair[0].end()], name.text),
                    });
                    first = index + 1 + usize::from(pair[1].is(","));
                    if !pair[1].is(",") {
                        break;
                    }
                }
            }
        }
        Some(Self { ctes, query: last.text, rest: &text[commented_start(text, tokens.get(first)?.start)..end] })
    }
}

fn unquoted(name: &Token) -> String {
    if name.kind == Kind::QuotedName {
        name.text[1..name.text.len() - 1].replace("\"\"", "\"")
    } else {
        name.text.into()
    }
}

/// The start of the comments that stand directly above the code at `start`, with no blank line between.
fn commented_start(text: &str, start: usize) -> usize {
    let before: Vec<_> = lexer::tokens(&text[..start]).collect();
    let comments = before.iter().rev().take_while(|token| token.kind == Kind::Comment);
    comments.fold(
        start,
        |start, comment| if text[comment.end()..start].matches('\n').count() < 2 { comment.start } else { start },
    )
}
