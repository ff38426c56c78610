//! What the mouse does.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::app::{App, Drag, Mode};
use crate::geometry::Cell;

impl App {
    /// Says whether the screen may have changed.
    pub fn point(&mut self, event: MouseEvent) -> bool {
        let position = Position::new(event.column, event.row);
        let is_covered = matches!(self.mode, Mode::Menu(_) | Mode::Help | Mode::Confirm(_));
        let is_on_board = self.viewport.area.contains(position) && !is_covered;
        let (cell, is_stamping) = (self.viewport.cell_at(position), matches!(self.mode, Mode::Stamp(_)));
        match event.kind {
            MouseEventKind::ScrollUp | MouseEventKind::ScrollDown => {
                let steps = if event.kind == MouseEventKind::ScrollUp { -1 } else { 1 };
                match &mut self.mode {
                    Mode::Menu(menu) => menu.select_next(steps),
                    _ if is_on_board => self.viewport.zoom_at(steps as i32, position),
                    _ => self.scroll_by(2 * steps),
                }
            }
            MouseEventKind::Moved if is_stamping && is_on_board => self.cursor = Some(cell),
            MouseEventKind::Down(MouseButton::Left) if is_stamping && is_on_board => {
                self.cursor = Some(cell);
                self.accept(false);
            }
            MouseEventKind::Down(MouseButton::Left) if is_on_board && self.viewport.is_paintable() => {
                self.message = None;
                // In a running soup, what is under the pointer is chance, so a stroke always paints.
                let alive = self.is_playing() || !self.is_alive(cell);
                self.paint([cell].into_iter().collect(), alive, false);
                self.drag = Some(Drag::Paint { last: cell, alive });
            }
            MouseEventKind::Down(_) if is_on_board => {
                self.drag = Some(Drag::Pan { grabbed: cell, start: position, has_moved: false })
            }
            MouseEventKind::Drag(_) => self.drag_to(position, cell),
            MouseEventKind::Up(button) => match self.drag.take() {
                Some(Drag::Pan { has_moved: false, .. }) if !self.viewport.is_paintable() => {
                    self.notify("zoom in, with + or the wheel, to toggle cells")
                }
                Some(Drag::Pan { grabbed, has_moved: false, .. }) if button == MouseButton::Right => {
                    self.toggle(grabbed.moved(0, (self.viewport.zoom() == 0).into()));
                }
                _ => {}
            },
            _ => return false,
        }
        true
    }

    fn drag_to(&mut self, position: Position, cell: Cell) {
        match &mut self.drag {
            // A zoom in the middle of a stroke can put its last cell any distance away.
            Some(Drag::Paint { last, .. })
                if !self.viewport.window().contains(*last) || !self.viewport.is_paintable() =>
            {
                self.drag = None
            }
            Some(Drag::Paint { last, alive }) => {
                let (line, alive) = (std::mem::replace(last, cell).line_to(cell).skip(1).collect(), *alive);
                self.paint(line, alive, true);
            }
            Some(Drag::Pan { grabbed, start, has_moved }) => {
                *has_moved |= position != *start;
                self.viewport.pan(grabbed.x - cell.x, grabbed.y - cell.y);
                self.is_following = false;
            }
            None => {}
        }
    }
}
