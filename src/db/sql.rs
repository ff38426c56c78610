//! Putting values, names and pieces of SQL into the files under `sql/`.

use crate::lexer::Statement;

/// The text of a file under `sql/`.
macro_rules! sql_file {
    ($path:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/sql/", $path))
    };
}

/// A file under `sql/`, with each `{name}` in it replaced: `filled!("engine/batch/run.sql", count = 5)`.
macro_rules! filled {
    ($path:literal $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::db::sql::fill($crate::db::sql::sql_file!($path), &[$((stringify!($name), $value.to_string())),*])
    };
}

pub(crate) use {filled, sql_file};

/// Works in one pass, so that braces inside a value stay as they are.
pub fn fill(template: &str, values: &[(&str, String)]) -> String {
    let mut pieces = template.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_string();
    for piece in pieces {
        let found =
            piece.split_once('}').and_then(|(name, rest)| Some((values.iter().find(|value| value.0 == name)?, rest)));
        filled.extend(found.map_or(["{", piece], |((_, value), rest)| [value, rest]));
    }
    filled
}

pub fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

pub fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub fn or_null(value: Option<impl ToString>) -> String {
    value.map_or("NULL".to_string(), |value| value.to_string())
}

/// DuckDB's message alone, without the error code beneath it or an excerpt of SQL that the user never wrote.
pub fn plain(error: duckdb::Error) -> anyhow::Error {
    anyhow::anyhow!("{}", error.to_string().split("\n\nLINE ").next().unwrap_or_default())
}

/// Rewrites an error in `outer` so that it cites a line of the user's script, whose statement `inner` is part of it.
pub fn locate_in(inner: Statement, outer: &str, error: duckdb::Error) -> anyhow::Error {
    let message = error.to_string();
    let Some((cause, place)) = message.split_once("\n\nLINE ") else { return anyhow::anyhow!(message) };
    let relative = || {
        let (number, excerpt) = place.split_once(':')?;
        let line_ends = |text: &str| text.matches('\n').count();
        let within = number.parse::<usize>().ok()?.checked_sub(line_ends(&outer[..outer.find(inner.text)?]))?;
        let line = within + line_ends(inner.before);
        // The caret under the excerpt moves with the number's width.
        let caret = format!("\n{}", " ".repeat(line.to_string().len()));
        let excerpt = excerpt.replacen(&format!("\n{}", " ".repeat(number.len())), &caret, 1);
        (1..=inner.text.lines().count()).contains(&within).then(|| format!("\n\nLINE {line}:{excerpt}"))
    };
    anyhow::anyhow!("{cause}{}", relative().unwrap_or_default())
}
