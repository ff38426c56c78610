//! Putting values, names and pieces of SQL into the files under `sql/`.

/// The text of a file under `sql/`.
macro_rules! sql_file {
    ($path:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/sql/", $path))
    };
}

/// A file under `sql/`, with each `{name}` in it replaced: `filled!("engine/batch.sql", count = 5)`.
macro_rules! filled {
    ($path:literal $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::db::sql::fill($crate::db::sql::sql_file!($path), &[$((stringify!($name), $value.to_string())),*])
    };
}

pub(super) use {filled, sql_file};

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

/// Rewrites an error in `outer` so that its line number counts from `inner`, a user's text that is part of it.
pub fn locate_in(inner: &str, outer: &str, error: duckdb::Error) -> anyhow::Error {
    let message = error.to_string();
    let Some((cause, place)) = message.split_once("\n\nLINE ") else { return anyhow::anyhow!(message) };
    let relative = || {
        let (number, excerpt) = place.split_once(':')?;
        let lines_before = |text: &str| Some(text[..text.find(inner.trim_start())?].matches('\n').count());
        let line = (number.parse::<usize>().ok()? + lines_before(inner)?).checked_sub(lines_before(outer)?)?;
        // The caret under the excerpt moves with the number's width.
        let caret = format!("\n{}", " ".repeat(line.to_string().len()));
        let excerpt = excerpt.replacen(&format!("\n{}", " ".repeat(number.len())), &caret, 1);
        (1..=inner.lines().count()).contains(&line).then(|| format!("\n\nLINE {line}:{excerpt}"))
    };
    anyhow::anyhow!("{cause}{}", relative().unwrap_or_default())
}
