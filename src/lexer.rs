//! Just enough of DuckDB's lexical rules to split a script, fingerprint a query and highlight it.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    QuotedName,
    Number,
    Text,
    Comment,
    Symbol,
    /// A string, quoted name or block comment that the text ends inside.
    Unclosed,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether this is the given keyword or symbol.
    pub fn is(&self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }

    pub fn is_one_of(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    /// Whether this could be the given name, quoted or not.
    pub fn names(&self, name: &str) -> bool {
        self.text.trim_matches(['"', '\'']).eq_ignore_ascii_case(name)
    }
}

pub fn tokens(sql: &str) -> impl Iterator<Item = Token<'_>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = sql[start..].trim_start();
        start = sql.len() - rest.len();
        let (kind, length) = first_token(rest)?;
        let (kind, length) = length.map_or((Kind::Unclosed, rest.len()), |length| (kind, length));
        start += length;
        Some(Token { kind, text: &rest[..length], start: start - length })
    })
}

/// The tokens without the comments.
pub fn code(sql: &str) -> impl Iterator<Item = Token<'_>> {
    tokens(sql).filter(|token| token.kind != Kind::Comment)
}

/// The kind of the token that `text` starts with, and its length unless it is never closed.
fn first_token(text: &str) -> Option<(Kind, Option<usize>)> {
    let run_of = |belongs: fn(char) -> bool| Some(text.find(|c| !belongs(c)).unwrap_or(text.len()));
    Some(match text.as_bytes() {
        [] => return None,
        [b'-', b'-', ..] => (Kind::Comment, run_of(|c| c != '\n' && c != '\r')),
        [b'/', b'*', ..] => (Kind::Comment, block_comment(text.as_bytes()).ok()),
        [b'\'', ..] => (Kind::Text, quoted(text.as_bytes(), 0, false)),
        [b'e' | b'E', b'\'', ..] => (Kind::Text, quoted(text.as_bytes(), 1, true)),
        [b'"', ..] => (Kind::QuotedName, quoted(text.as_bytes(), 0, false)),
        [b'$', ..] => match dollar_tag(text) {
            Some(tag) => (Kind::Text, text[tag.len()..].find(tag).map(|inside| inside + 2 * tag.len())),
            None => (Kind::Symbol, Some(1)),
        },
        [b'0'..=b'9', ..] => (Kind::Number, run_of(|c| c.is_ascii_alphanumeric() || c == '.' || c == '_')),
        _ if text.starts_with(is_letter) => (Kind::Word, run_of(|c| is_letter(c) || c.is_ascii_digit() || c == '$')),
        _ => (Kind::Symbol, Some(1)),
    })
}

fn is_letter(c: char) -> bool {
    c.is_ascii_alphabetic() || c == '_' || !(c.is_ascii() || c.is_whitespace())
}

fn quoted(text: &[u8], opening: usize, has_escapes: bool) -> Option<usize> {
    let (quote, mut at) = (text[opening], opening + 1);
    loop {
        match *text.get(at)? {
            b'\\' if has_escapes => at += 2,
            byte if byte == quote && text.get(at + 1) == Some(&quote) => at += 2,
            byte if byte == quote => return Some(at + 1),
            _ => at += 1,
        }
    }
}

/// Its length, or else how many comments are still open at the end of the text.
fn block_comment(text: &[u8]) -> Result<usize, usize> {
    let (mut depth, mut at) = (1usize, 2);
    while depth > 0 {
        (depth, at) = match text.get(at..at + 2).ok_or(depth)? {
            b"/*" => (depth + 1, at + 2),
            b"*/" => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    Ok(at)
}

/// `$$` or `$name$`.
fn dollar_tag(text: &str) -> Option<&str> {
    let end = 1 + text[1..].find(|c: char| !is_letter(c) && !c.is_ascii_digit())?;
    (text[end..].starts_with('$') && !text[1..].starts_with(|c: char| c.is_ascii_digit())).then(|| &text[..=end])
}

/// One statement, without its semicolon or the comments around it.
#[derive(Clone, Copy)]
pub struct Statement<'a> {
    pub text: &'a str,
    /// All of the script that comes before it, so that an error can cite the script's own lines.
    pub before: &'a str,
}

impl<'a> From<&'a str> for Statement<'a> {
    fn from(text: &'a str) -> Self {
        Statement { text, before: "" }
    }
}

pub fn statements(script: &str) -> Vec<Statement<'_>> {
    let tokens: Vec<_> = code(script).collect();
    let ranges = tokens.split(|token| token.is(";")).filter_map(|part| Some(part.first()?.start..part.last()?.end()));
    ranges.map(|range| Statement { before: &script[..range.start], text: &script[range] }).collect()
}

pub fn mentions(sql: &str, keywords: &[&str]) -> bool {
    code(sql).any(|token| token.is_one_of(keywords))
}

pub fn starts_query(text: &str) -> bool {
    code(text).next().is_some_and(|first| first.is_one_of(&["SELECT", "FROM", "WITH", "("]))
}

/// Lines of a script, gathered until they end a statement. Each line is read once, however long the statement.
#[derive(Default)]
pub struct PendingLines {
    pub text: String,
    /// What opened the string, name or comment that the text ends inside.
    opening: String,
    is_mid_statement: bool,
}

impl PendingLines {
    pub fn push(&mut self, line: &str) {
        self.text.extend([line, "\n"]);
        let resumed = format!("{}{line}\n", std::mem::take(&mut self.opening));
        for token in code(&resumed) {
            match (token.kind, token.text.as_bytes()) {
                (Kind::Unclosed, comment @ [b'/', ..]) => {
                    return self.opening = "/* ".repeat(block_comment(comment).err().unwrap_or(1));
                }
                // The space keeps the opening apart from a quote at the start of the next line.
                (Kind::Unclosed, [b'$', ..]) => self.opening = format!("{} ", dollar_tag(token.text).unwrap_or("$$")),
                (Kind::Unclosed, [b'e' | b'E', ..]) => self.opening = "E' ".to_string(),
                (Kind::Unclosed, _) => self.opening = format!("{} ", &token.text[..1]),
                _ => {}
            }
            self.is_mid_statement = !token.is(";");
        }
    }

    /// Whether there is no statement that still waits for its semicolon.
    pub fn is_terminated(&self) -> bool {
        !self.is_mid_statement && self.opening.is_empty()
    }
}

/// [`PendingLines::is_terminated`] for a whole script.
pub fn is_terminated(script: &str) -> bool {
    code(script).last().is_none_or(|last| last.is(";"))
}

/// Whether every bracket that is opened is closed, and in that order.
pub fn is_balanced(sql: &str) -> bool {
    let depth = code(sql).try_fold(0usize, |depth, token| match token.text {
        "(" | "[" | "{" => Some(depth + 1),
        ")" | "]" | "}" => depth.checked_sub(1),
        _ => Some(depth),
    });
    depth == Some(0)
}

#[rustfmt::skip]
pub const KEYWORDS: &[&str] = &[
    "ADD", "ALL", "ALTER", "AND", "ANTI", "AS", "ASC", "BETWEEN", "BY", "CASE", "COLUMN", "COPY", "CREATE", "CROSS",
    "DEFAULT", "DELETE", "DESC", "DESCRIBE", "DISTINCT", "DROP", "ELSE", "END", "EXCEPT", "EXISTS", "EXPLAIN", "FILTER",
    "FROM", "GROUP", "HAVING", "IF", "IN", "INSERT", "INTERSECT", "INTO", "IS", "JOIN", "LEFT", "LIKE", "LIMIT",
    "MACRO", "NOT", "NULL", "ON", "OR", "ORDER", "OVER", "PARTITION", "QUALIFY", "RECURSIVE", "REPLACE", "RETURNING",
    "SELECT", "SEMI", "SET", "TABLE", "TEMP", "THEN", "UNION", "UPDATE", "USING", "VALUES", "VIEW", "WHEN", "WHERE",
    "WITH",
];

/// Whether someone who has typed this much, with or without a semicolon, has plainly not finished.
pub fn is_unfinished(sql: &str) -> bool {
    let count = |bracket| code(sql).filter(|token| token.is(bracket)).count();
    code(sql).last().is_some_and(|last| match last.kind {
        _ if last.is(";") => false,
        _ if count("(") > count(")") => true,
        Kind::Unclosed => true,
        Kind::Symbol => !last.is_one_of(&[")", "]", "}", "*"]),
        Kind::Word => last.is_one_of(KEYWORDS) && !last.is_one_of(&["ALL", "ASC", "DESC", "END", "NULL"]),
        _ => false,
    })
}

/// A hash of what a query says: comments, spacing and line ends do not count.
pub fn fingerprint(sql: &str) -> u64 {
    let bytes = code(sql).filter(|token| !token.is(";")).flat_map(|token| token.text.bytes().chain([b' ']));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(script: &str) -> Vec<&str> {
        statements(script).into_iter().map(|statement| statement.text).collect()
    }

    #[test]
    fn semicolons_in_strings_names_and_comments_end_nothing() {
        let first = r#"SELECT ';''', E'\';', $t$;$$;$t$, "a;""b" /* ; /* ; */ ; */ FROM t"#;
        assert_eq!(split(&format!("-- a;\n{first}; ;SELECT $1, a$b$ -- c;")), [first, "SELECT $1, a$b$"]);
    }

    #[test]
    fn lines_end_a_statement_just_where_the_whole_script_does() {
        let script = "SELECT 'a;\n'';\n', E'\n\\';\n', $t$;\n$$;\n$t$, \"\n;\"\n;\n/* /* ;\n*/ ;\n*/\nSELECT 1; -- '";
        let mut pending = PendingLines::default();
        for line in script.lines() {
            pending.push(line);
            assert_eq!(pending.is_terminated(), is_terminated(&pending.text), "{}", pending.text);
            assert!(pending.opening.len() <= 6, "only the opening is read again");
        }
    }

    #[test]
    fn an_open_string_or_bracket_is_unfinished() {
        for sql in ["SELECT 'a;", "SELECT (1", "SELECT x,", "SELECT x FROM", "SELECT 1 /* "] {
            assert!(is_unfinished(sql), "{sql}");
        }
        for sql in ["FROM cells", "SELECT (1;", "SELECT count(*) FROM cells GROUP BY ALL -- done"] {
            assert!(!is_unfinished(sql), "{sql}");
        }
    }
}
