//! Life 1.05: pictures in `.` and `*`, each placed by a `#P x y` line.

use anyhow::Result;

use super::line::{Line, Lines};
use super::{Draft, plaintext};
use crate::geometry::{Cell, CellSetBuilder};

pub fn read(lines: Lines, mut draft: Draft) -> Result<Draft> {
    let mut cells = CellSetBuilder::default();
    let mut next = Cell::default();
    for line in lines.filter(|line| !line.is_blank()) {
        if let Some(place) = line.after("#P") {
            next = if place.trim().is_empty() { Cell::default() } else { line.cell(place)? };
        } else if !read_remark(line, &mut draft) {
            plaintext::read_row(line, next, &mut cells)?;
            next.y += 1;
        }
    }
    Ok(Draft { cells: cells.finish().into(), ..draft })
}

/// Takes in a line that starts with `#`, as Life 1.05 and 1.06 both have them. Says whether it was one.
pub fn read_remark(line: Line, draft: &mut Draft) -> bool {
    let Some(remark) = line.after("#") else { return false };
    if let Some(rule) = line.value_of("#R") {
        draft.rule = Some(rule.to_string());
    } else if remark.trim().eq_ignore_ascii_case("N") {
        draft.rule = None;
    } else if line.after("#Life").is_none() {
        draft.notes.add_tagged(remark);
    }
    true
}
