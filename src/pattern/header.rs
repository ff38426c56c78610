//! Telling a CSV file by its header line.

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// A row of RLE can be megabytes long, and is not worth splitting four ways.
const LONGEST: usize = 10_000;

fn names(header: &str, separator: char, name: &str) -> bool {
    header.len() < LONGEST
        && header.split(separator).any(|field| field.trim().trim_matches('"').trim().eq_ignore_ascii_case(name))
}

pub fn separator_between_x_and_y(header: &str) -> Option<char> {
    SEPARATORS.into_iter().find(|&separator| names(header, separator, "x") && names(header, separator, "y"))
}

/// Whether a line of words has a field for each of those in the row below it.
pub fn is_header_of(words: &str, row: &str) -> bool {
    let fields = |line: &str, separator| line.split(separator).count();
    SEPARATORS
        .into_iter()
        .any(|separator| row.contains(separator) && fields(words, separator) == fields(row, separator))
}

/// The missing one of x and y, if a line names only the other and stands above a row of a table.
pub fn lacks_a_coordinate(header: &str, row: Option<&str>) -> Option<&'static str> {
    let has = |name| SEPARATORS.into_iter().any(|separator| names(header, separator, name));
    let missing = match (has("x"), has("y")) {
        (true, false) => "y",
        (false, true) => "x",
        _ => return None,
    };
    let is_row = |row: &str| row.trim().parse::<f64>().is_ok() || (is_header_of(header, row) && !row.contains('='));
    row.is_none_or(is_row).then_some(missing)
}
