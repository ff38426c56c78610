//! Writing CSV that a spreadsheet will not run.
//!
//! Text that starts like a formula gets an apostrophe in front, which is how spreadsheets themselves mark text. So
//! does such text after apostrophes of its own, and a reader can therefore always take exactly one away.

const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// A regular expression for a value that has been defused. Its group is the value as it was, up to there.
pub const DEFUSED: &str = r"^'('*[=+\-@\t\r])";

/// Appends a row and its line end. NULL is an empty field, and the empty string is `""`.
pub fn push_row(values: impl IntoIterator<Item = Option<impl AsRef<str>>>, line: &mut String) {
    for (index, value) in values.into_iter().enumerate() {
        line.push_str(if index == 0 { "" } else { "," });
        let Some(value) = value.as_ref().map(AsRef::as_ref) else { continue };
        let is_formula = value.trim_start_matches('\'').starts_with(FORMULA_STARTS) && value.parse::<f64>().is_err();
        let mark = if is_formula { "'" } else { "" };
        if value.is_empty() || value.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r')) {
            line.extend(["\"", mark, &value.replace('"', "\"\""), "\""]);
        } else {
            line.extend([mark, value]);
        }
    }
    line.push('\n');
}
