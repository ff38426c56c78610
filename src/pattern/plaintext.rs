//! LifeWiki's `.cells`: a picture in `.` and `O`, with comments after `!`.

use std::io::Write;

use anyhow::{Result, ensure};

use super::line::{Line, Lines};
use super::{BoardRule, Draft, Pattern, Place};
use crate::geometry::{Cell, CellSetBuilder, Rect, Size};
use crate::rule::Rule;

const MAX_CHARACTERS: u128 = 100_000_000;

pub fn read(lines: Lines, mut draft: Draft) -> Result<Draft> {
    let mut cells = CellSetBuilder::default();
    let (mut size, mut y) = (Size::default(), 0);
    for line in lines {
        if let Some(name) = line.after("!Name:") {
            draft.notes.set_name(name);
        } else if let Some(author) = line.after("!Author:") {
            draft.notes.set_author(author);
        } else if let Some(rule) = line.after("!Rule:") {
            draft.rule = Some(rule.to_string());
        } else if let Some(comment) = line.after("!") {
            draft.notes.add_comment(comment);
        } else if line.is_blank() {
            y += i64::from(y > 0);
        } else {
            let width = read_row(line, Cell::new(0, y), &mut cells)?;
            y += 1;
            size = Size { width: size.width.max(width), height: y };
        }
    }
    Ok(Draft { cells: cells.finish().into(), place: Place::Unstated(size), ..draft })
}

/// Adds one row of a picture, and returns its width.
pub fn read_row(line: Line, start: Cell, cells: &mut CellSetBuilder) -> Result<i64> {
    // A space is a dead cell, but tabs only indent.
    let row = line.text.trim_start_matches('\t');
    let (indent, row) = (line.text.len() - row.len(), row.trim_end().as_bytes());
    for (chunk, bytes) in row.chunks(64).enumerate() {
        let is_live = |byte: &u8| matches!(byte, b'O' | b'o' | b'*');
        if let Some(x) = bytes.iter().position(|byte| !(is_live(byte) | matches!(byte, b'.' | b' '))) {
            return Err(line.unexpected(indent + 64 * chunk + x, "'.', 'O' or '*'"));
        }
        let bits = bytes.iter().enumerate().fold(0, |bits, (x, byte)| bits | u64::from(is_live(byte)) << x);
        cells.add_bits(start.moved(64 * chunk as i64, 0), bits);
    }
    Ok(row.len() as i64)
}

pub fn write(pattern: &Pattern, out: &mut dyn Write) -> Result<()> {
    let size = pattern.cells.bounds().unwrap_or(Rect::of(Cell::default())).size();
    ensure!(size.area() <= MAX_CHARACTERS, "a {size} picture is over 100 million characters; write .rle or .mc");
    let cells = pattern.golly_cells()?.into_merged().at_origin();
    pattern.notes.write(["!Name:", "!Author:", "!"], out)?;
    if pattern.rule != BoardRule::Known(Rule::life()) {
        writeln!(out, "!Rule: {}", pattern.rule)?;
    }
    let mut row = vec![b'\n'; size.width as usize + 1];
    for y in 0..size.height {
        row[..size.width as usize].fill(b'.');
        let words = cells.words_in(Rect::new(0, y, size.width, y));
        words.flat_map(|word| word.cells()).for_each(|cell| row[cell.x as usize] = b'O');
        out.write_all(&row)?;
    }
    Ok(())
}
