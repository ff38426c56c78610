//! What is done to a selection, and to pieces that are to be placed.

use anyhow::{Result, ensure};

use super::messages::{Build, Reply};
use crate::analysis::{self, Report};
use crate::geometry::{Cell, Rect, Topology, Turn};
use crate::pattern::{Capacity, Cells, Format, Overrides, Pattern, Soup};
use crate::simulation::{Edit, Piece, Simulation, Source};
use crate::text::counted;

const MAX_HELD_CELLS: u128 = 250_000;
const MAX_CLIPBOARD_BYTES: usize = 1 << 20;

/// Each change to the board is one edit.
pub fn build(simulation: &mut Simulation, selection: Rect, build: Build) -> Result<Vec<Reply>> {
    let topology = simulation.board().topology;
    let piece = match build {
        Build::Erase | Build::EraseOutside | Build::Fill => Piece::default(),
        _ => simulation.piece(selection)?,
    };
    let pattern = simulation.state().pattern(Cells::Layers(piece.layers.clone()));
    let (placed, replies) = match build {
        Build::Identify => {
            simulation.state().check_rule("identifying")?;
            let report = Report::of(&pattern, analysis::DEFAULT_LIMIT, simulation.cancel())?;
            return Ok(vec![Reply::Notice(report.to_string())]);
        }
        Build::Lift => return Ok(vec![Reply::Hold(holdable(piece)?, Some(selection))]),
        Build::Copy | Build::Cut => {
            let replies = vec![
                Reply::Copied(holdable(piece)?),
                clipboard(&pattern).unwrap_or_else(|error| Reply::Notice(format!("copied for P, but {error}"))),
            ];
            if build == Build::Copy {
                return Ok(replies);
            }
            (Piece::default(), replies)
        }
        Build::EraseOutside => return simulation.edit(&Edit::Crop(selection)).map(|()| Vec::new()),
        Build::Erase => (piece, Vec::new()),
        Build::Fill => {
            let Rect { min, .. } = selection;
            let soup = Soup { size: selection.size(), density: Soup::DEFAULT_DENSITY, seed: Soup::fresh_seed() };
            (
                Piece::new(soup.draft(Capacity::Table)?.cells.into_layers(Capacity::Table)?.moved(min.x, min.y), None),
                Vec::new(),
            )
        }
        Build::Turn(turn) => {
            let to = about_centre(selection, turn);
            // Past a dead edge a cell stays where it is, so that the edit is refused and nothing is lost.
            let turned = piece.mapped(|cell| topology.wrap(to(cell)).or(Some(to(cell))))?;
            (turned, vec![Reply::Selected(Rect::between(to(selection.min), to(selection.max)))])
        }
        Build::Advance => {
            let later = simulation.advanced(&piece)?;
            let grown = later.layers.bounds().map_or(selection, |bounds| bounds.union(selection));
            (later, vec![Reply::Selected(grown)])
        }
    };
    simulation.edit(&Edit::Place { piece: placed, erased: Some(selection) }).map(|()| replies)
}

/// Turns a rectangle where it lies. Rounding towards zero brings it back to the same place after four quarter turns.
fn about_centre(rect: Rect, turn: Turn) -> impl Fn(Cell) -> Cell {
    let turned = Rect::between(turn.of(rect.min), turn.of(rect.max));
    let (size, new_size) = (rect.size(), turned.size());
    let corner = rect.min.moved((size.width - new_size.width) / 2, (size.height - new_size.height) / 2);
    move |cell| turn.of(cell).moved(corner.x - turned.min.x, corner.y - turned.min.y)
}

fn holdable(piece: Piece) -> Result<Piece> {
    let population = piece.layers.population();
    ensure!(population > 0, "the selection has no live cells");
    ensure!(
        u128::from(population) <= MAX_HELD_CELLS,
        "{} are too many to take in hand; the most is {MAX_HELD_CELLS}",
        counted(population, "cell")
    );
    Ok(piece)
}

pub fn clipboard(pattern: &Pattern) -> Result<Reply> {
    let (mut text, too_large) = (Vec::new(), "it is too large for a terminal's clipboard; w saves the board to a file");
    ensure!(pattern.cells.population() <= 64 * MAX_CLIPBOARD_BYTES as u128, too_large);
    Format::Rle.write(pattern, &mut text)?;
    ensure!(text.len() <= MAX_CLIPBOARD_BYTES, too_large);
    Ok(Reply::Clipboard(String::from_utf8(text)?))
}

pub fn fetch(simulation: &mut Simulation, source: Source) -> Result<Reply> {
    let loaded = simulation.load(source, Overrides { board: Some(Topology::PLANE), ..Overrides::default() })?;
    let population = loaded.pattern.cells.population();
    ensure!(population > 0, "the pattern has no live cells");
    ensure!(
        population <= MAX_HELD_CELLS,
        "the pattern has over {MAX_HELD_CELLS} cells; put it in a file and open that with o"
    );
    let is_foreign = loaded.states_rule && simulation.state().is_stock();
    let rule = Some(loaded.rule()).filter(|rule| is_foreign && *rule != simulation.board().rule);
    Ok(Reply::Hold(Piece::new(loaded.pattern.cells.into_layers(Capacity::Table)?, rule), None))
}
