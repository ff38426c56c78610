//! Life 1.06: one `x y` pair a line.

use std::io::Write;

use anyhow::Result;

use super::line::Lines;
use super::{BoardRule, Draft, Pattern, life105};
use crate::geometry::CellSetBuilder;
use crate::rule::Rule;

pub fn read(lines: Lines, mut draft: Draft) -> Result<Draft> {
    let mut cells = CellSetBuilder::default();
    for line in lines.filter(|line| !line.is_blank_row()) {
        if line.starts_with_failed_formula() || !life105::read_remark(line, &mut draft) {
            cells.add(line.cell(line.text)?);
        }
    }
    Ok(Draft { cells: cells.finish().into(), ..draft })
}

pub fn write(pattern: &Pattern, out: &mut dyn Write) -> Result<()> {
    let cells = pattern.golly_cells()?.into_merged();
    writeln!(out, "#Life 1.06")?;
    // Not every reader knows this line, so it is left out where it would say nothing.
    if pattern.rule != BoardRule::Known(Rule::life()) || !pattern.topology.is_plane() {
        writeln!(out, "#R {}", pattern.rule_text())?;
    }
    Ok(cells.iter().try_for_each(|cell| writeln!(out, "{} {}", cell.x, cell.y))?)
}
