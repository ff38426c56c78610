//! What the mouse does.

use crossterm::event::{KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::actions::{accept, attempt, paint, scroll_by, toggle};
use super::app::{App, Drag, Mode, Selection};
use crate::geometry::{Cell, Rect};

/// Says whether the screen may have changed.
pub fn point(app: &mut App, event: MouseEvent) -> bool {
    let position = Position::new(event.column, event.row);
    let is_covered = matches!(app.mode, Mode::Menu(_) | Mode::Help | Mode::Confirm(_));
    let is_on_board = app.viewport.area.contains(position) && !is_covered;
    let (cell, is_stamping) = (app.viewport.cell_at(position, false), matches!(app.mode, Mode::Stamp(_)));
    let is_selecting =
        app.selection().is_some() || event.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT);
    let pointer_before = std::mem::replace(&mut app.pointer, is_on_board.then_some(cell));
    match event.kind {
        MouseEventKind::ScrollUp | MouseEventKind::ScrollDown => {
            let steps = if event.kind == MouseEventKind::ScrollUp { -1 } else { 1 };
            match &mut app.mode {
                Mode::Menu(menu) => menu.select_next(steps),
                _ if is_on_board => app.viewport.zoom_at(steps > 0, position),
                _ => scroll_by(app, 2 * steps),
            }
        }
        MouseEventKind::Moved if is_stamping && is_on_board => app.cursor = Some(cell),
        MouseEventKind::Down(MouseButton::Left) if is_stamping && is_on_board => {
            app.cursor = Some(cell);
            attempt(app, |app| accept(app, false));
        }
        MouseEventKind::Down(MouseButton::Left) if is_selecting && is_on_board => {
            app.select(Some(Selection { anchor: cell, corner: cell }));
            app.drag = Some(Drag::Select);
        }
        MouseEventKind::Down(MouseButton::Left) if is_on_board && app.viewport.is_paintable() => {
            app.message = None;
            // In a running soup, what is under the pointer is chance, so a stroke always paints.
            let alive = app.is_playing() || !app.is_alive(cell);
            paint(app, [cell].into_iter().collect(), alive, false);
            app.drag = Some(Drag::Paint { last: cell, alive });
        }
        MouseEventKind::Down(_) if is_on_board => {
            app.drag = Some(Drag::Pan { grabbed: cell, start: position, has_moved: false })
        }
        MouseEventKind::Drag(_) => drag_to(app, position, cell),
        MouseEventKind::Up(button) => match app.drag.take() {
            Some(Drag::Pan { has_moved: false, .. }) if !app.viewport.is_paintable() => {
                app.notify("zoom in, with + or the wheel, to toggle cells")
            }
            Some(Drag::Pan { has_moved: false, .. }) if button == MouseButton::Right => {
                toggle(app, app.viewport.cell_at(position, true));
            }
            _ => {}
        },
        _ => return app.pointer != pointer_before,
    }
    true
}

fn drag_to(app: &mut App, position: Position, cell: Cell) {
    match &mut app.drag {
        // A zoom in the middle of a stroke can put its last cell any distance away.
        Some(Drag::Paint { last, .. }) if !app.viewport.window().contains(*last) || !app.viewport.is_paintable() => {
            app.drag = None
        }
        Some(Drag::Paint { last, alive }) => {
            let (line, alive) = (std::mem::replace(last, cell).line_to(cell).skip(1).collect(), *alive);
            paint(app, line, alive, true);
        }
        Some(Drag::Pan { grabbed, start, has_moved }) => {
            *has_moved |= position != *start;
            app.viewport.pan(grabbed.x - cell.x, grabbed.y - cell.y);
            app.is_following = false;
        }
        Some(Drag::Select) => {
            // The whole character under the pointer is taken in.
            let last = Rect::of(app.viewport.cell_at(position, true).divided(app.viewport.side()))
                .multiplied(app.viewport.side())
                .max;
            let corner = |anchor: Cell| {
                Cell::new(
                    if cell.x < anchor.x { cell.x } else { last.x },
                    if cell.y < anchor.y { cell.y } else { last.y },
                )
            };
            app.select(app.selection().map(|Selection { anchor, .. }| Selection { anchor, corner: corner(anchor) }));
        }
        None => {}
    }
}
