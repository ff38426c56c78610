//! Text that comes from users: decoding it, reading numbers in it, and showing it safely.

use std::borrow::Cow;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// A file's bytes as text, without any byte order mark.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    decode_lossily(bytes).0
}

/// Like [`decode`], and says whether any bytes were not text, and have been replaced.
pub fn decode_lossily(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(bytes);
    (text, is_lossy)
}

/// The lines of `text`, numbered from 1, whether they end in LF, CRLF or CR.
pub fn numbered_lines(mut text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(std::iter::from_fn(move || {
        if text.is_empty() {
            return None;
        }
        let (line, rest) = text.split_at(memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len()));
        text = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or("");
        Some(line)
    }))
}

/// `text` with its control characters spelt out, so that it stays on one line and cannot drive a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return Cow::Borrowed(text);
    }
    let spell = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    Cow::Owned(text.chars().map(spell).collect())
}

/// Like [`printable`], but keeps line breaks.
pub fn printable_lines(text: &str) -> String {
    let lines: Vec<_> =
        numbered_lines(text).map(|(_, line)| printable(&line.replace('\t', " ")).into_owned()).collect();
    lines.join("\n")
}

/// `text` cut to `width` terminal columns, with an ellipsis if anything is lost.
pub fn shortened(text: &str, width: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return Cow::Borrowed(text);
    }
    let mut used = 1;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used <= width
    };
    Cow::Owned(text.chars().take_while(fits).chain(['…']).collect())
}

/// "1 cell", "2 cells".
pub fn counted(count: impl Into<u128>, noun: &str) -> String {
    let count = count.into();
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A whole number with commas between its thousands, once it has five digits.
pub fn grouped(number: impl Into<u128>) -> String {
    let digits = number.into().to_string();
    let is_before_group = |index: usize| digits.len() > 4 && index > 0 && (digits.len() - index).is_multiple_of(3);
    digits
        .char_indices()
        .flat_map(|(index, digit)| is_before_group(index).then_some(',').into_iter().chain([digit]))
        .collect()
}

/// The candidate that `typed` was most likely meant to be, if any is close.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let is_part = typed.len() > 2 && candidate.contains(&typed);
        strsim::normalized_damerau_levenshtein(&typed, &candidate).max(if is_part { 0.6 } else { 0.0 })
    };
    let scored = candidates.into_iter().map(|candidate| (likeness(candidate), candidate));
    scored.filter(|(score, _)| *score >= 0.5).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}

/// A path as it is typed where no shell sees it first: perhaps in quotes, perhaps starting with `~/`.
pub fn expand_path(typed: &str) -> PathBuf {
    let typed = typed.trim();
    let bare = ['\'', '"'].iter().find_map(|&quote| typed.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(typed);
    bare.strip_prefix("~/").zip(dirs::home_dir()).map_or(bare.into(), |(rest, home)| home.join(rest))
}

/// A number of generations, written as `1000`, `1e6`, `2.5e3` or `2^30`.
pub fn parse_count(text: &str) -> Result<u64> {
    let digits = text.trim().replace('_', "").to_lowercase();
    let power = |base: &str, exponent: &str| base.parse::<u64>().ok()?.checked_pow(exponent.parse().ok()?);
    let scientific = |mantissa: &str, exponent: &str| {
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let zeros = exponent.parse::<u32>().ok()?.checked_sub(fraction.len() as u32)?;
        format!("{whole}{fraction}").parse::<u64>().ok()?.checked_mul(10u64.checked_pow(zeros)?)
    };
    let count = match (digits.split_once('^'), digits.split_once('e')) {
        (Some((base, exponent)), _) => power(base, exponent),
        (_, Some((mantissa, exponent))) => scientific(mantissa, exponent),
        _ => digits.parse().ok(),
    };
    count
        .filter(|&count| i64::try_from(count).is_ok())
        .ok_or_else(|| anyhow!("expected a whole number below 2^63, such as 1000, 1e6 or 2^30"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_read_in_three_notations() {
        let counts = ["1000", "1e6", "2.5E3", "2^30", "1_000"].map(|text| parse_count(text).unwrap());
        assert_eq!(counts, [1000, 1_000_000, 2500, 1 << 30, 1000]);
        for bad in ["", "-1", "1.5", "1.55e1", "2^63", "1e30", "many"] {
            assert!(parse_count(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn lines_end_in_any_of_three_ways() {
        let lines: Vec<_> = numbered_lines("a\r\nb\r\rc\n").collect();
        assert_eq!(lines, [(1, "a"), (2, "b"), (3, ""), (4, "c")]);
    }

    #[test]
    fn escape_codes_are_spelt_out() {
        assert_eq!(printable("a\x1b[2J\u{9b}\n"), r"a\u{1b}[2J\u{9b}\n");
    }
}
