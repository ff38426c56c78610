//! What keys do to the selection, and to the piece in hand.

use anyhow::{Context, Result};

use super::app::{App, Mode, Selection};
use super::worker::{Build, Request};
use crate::geometry::Rect;
use crate::simulation::{Edit, Piece};

/// Starts a selection at the cursor, or drops the one that there is.
pub fn toggle_selection(app: &mut App) {
    let at = app.cursor_on_screen();
    app.leave_mode();
    match app.selection() {
        Some(_) => {
            app.worker.interrupt();
            app.select(None)
        }
        None => app.select(Some(Selection { anchor: at, corner: at })),
    }
}

pub fn select_all(app: &mut App) -> Result<()> {
    let Rect { min, max } = app.frame.board().stats.bounds.context("there is nothing to select")?;
    app.leave_mode();
    app.select(Some(Selection { anchor: min, corner: max }));
    Ok(())
}

pub fn paste(app: &mut App) -> Result<()> {
    let piece = app.copied.clone().context("nothing has been copied; v selects, and then y copies")?;
    app.hold(piece, None);
    Ok(())
}

pub fn build(app: &mut App, build: Build) -> Result<()> {
    match (&mut app.mode, build) {
        (Mode::Stamp(stamp), Build::Turn(turn)) => stamp.piece = stamp.piece.mapped(|cell| Some(turn.of(cell)))?,
        (Mode::Stamp(_), _) => at_cursor(app)?.into_iter().for_each(|(piece, _)| app.ask(Request::Advance(piece))),
        _ => {
            let selected = app.selected().context("the selection is off the board")?;
            app.pause();
            app.ask(Request::Build(selected, build));
        }
    }
    Ok(())
}

/// The piece in hand where it would be placed, and the rectangle that it was lifted from.
fn at_cursor(app: &App) -> Result<Option<(Piece, Option<Rect>)>> {
    let (Mode::Stamp(stamp), at) = (&app.mode, app.cursor_on_screen()) else { return Ok(None) };
    // On a torus, what hangs over one edge comes in at the other. Past a dead edge, cells that were on the board
    // stay where they are, so that the edit is refused and nothing is lost.
    let board = app.frame.board().topology;
    let placed =
        stamp.piece.mapped(|cell| board.wrap(cell.moved(at.x, at.y)).or(stamp.source.map(|_| cell.moved(at.x, at.y))));
    Ok(Some((placed?, stamp.source)))
}

pub fn place(app: &mut App) -> Result<()> {
    if let Some((piece, erased)) = at_cursor(app)? {
        app.worker.send(Request::Edit(Edit::Place { piece, erased }));
        app.leave_mode();
        app.cursor = None;
    }
    Ok(())
}
