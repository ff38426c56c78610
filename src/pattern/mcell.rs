//! MCell's `.mcl`, in which many Generations patterns come: RLE on `#L` lines, after keyword lines.

use anyhow::Result;

use super::line::Lines;
use super::{Capacity, Cells, Draft, Place, rle};
use crate::geometry::{Cell, Edges, Size, Topology};
use crate::rule::is_plain_two_state;

pub fn read(lines: Lines, mut draft: Draft, capacity: Capacity) -> Result<Draft> {
    let mut body = rle::Body::new(capacity);
    let (mut board, mut edges) = (None, Edges::Dead);
    for line in lines {
        if let Some(runs) = line.after("#L").filter(|runs| runs.starts_with([' ', '\t'])) {
            let is_two_state = draft.rule.as_deref().is_none_or(is_plain_two_state);
            body.letters =
                if is_two_state { rle::Letters::AllAlive } else { rle::Letters::States { first_prefix: b'a' } };
            body.read(line, line.text.len() - runs.len())?;
        } else if let Some(rule) = line.after("#GOLLY").or(line.after("#RULE")) {
            draft.rule.get_or_insert(rule.trim().to_string());
        } else if let Some(size) = line.after("#BOARD") {
            board = Some(size.parse::<Size>().map_err(|error| line.error(error))?);
        } else if line.after("#WRAP").is_some_and(|wrap| wrap.trim() == "1") {
            edges = Edges::TORUS;
        } else if let Some(comment) = line.after("#D") {
            draft.notes.add_comment(comment);
        }
    }
    let mut layers = body.finish();
    if let Some(board) = board {
        let suffix = Topology::sized(board, edges)?.suffix();
        draft.rule = Some(format!("{}{suffix}", draft.rule.unwrap_or_default()));
        let size = layers.bounds().map_or(board, |bounds| bounds.size());
        let shift = Cell::new((board.width + 1 - size.width) / 2, (board.height + 1 - size.height) / 2);
        layers = layers.moved(shift.x.max(0), shift.y.max(0));
    }
    Ok(Draft { cells: Cells::Layers(layers), place: Place::Board, ..draft })
}
