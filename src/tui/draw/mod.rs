//! Drawing the state. Nothing here changes it, except to note where the board went and to limit scrolling.

mod board;
mod dialogs;
mod footer;
mod gauges;
mod panes;
mod pen;
mod widgets;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect as Area};
use ratatui::widgets::{Paragraph, Wrap};

use super::app::{App, Mode};
use super::viewport::Zoom;

pub const FOOTER_ROWS: u16 = 2;
const SMALLEST: (u16, u16) = (24, 6);
/// Wide enough for the shipped queries' longest lines.
const SIDE_COLUMNS: u16 = 83;

pub struct Panes {
    pub board: Area,
    side: Area,
    console: Area,
    footer: Area,
}

impl Panes {
    pub fn of(app: &App, screen: Area) -> Panes {
        let has_side = app.shows_step || matches!(app.mode, Mode::Lesson(_));
        let side_columns = if has_side { SIDE_COLUMNS.min(screen.width / 2 + screen.width / 12) } else { 0 };
        let console_rows =
            if let Mode::Console = app.mode { app.console.rows_wanted(screen.width).min(screen.height / 2) } else { 0 };
        let rows = [Constraint::Fill(1), Constraint::Length(console_rows), Constraint::Length(FOOTER_ROWS)];
        let [top, console, footer] = Layout::vertical(rows).areas(screen);
        let [board, side] = Layout::horizontal([Constraint::Fill(1), Constraint::Length(side_columns)]).areas(top);
        Panes { board, side, console, footer }
    }
}

/// Whether the step's pane can open by itself without crowding the board.
pub fn has_room_for_step(app: &App) -> bool {
    let board = app.frame.board();
    let needed = board.topology.width().or(board.stats.bounds.map(|bounds| bounds.size().width)).unwrap_or(0);
    app.viewport.zoom == Zoom::USUAL && i64::from(app.viewport.area.width) >= i64::from(SIDE_COLUMNS) + needed.max(76)
}

pub fn screen(frame: &mut Frame, app: &mut App) {
    let screen = frame.area();
    if screen.width < SMALLEST.0 || screen.height < SMALLEST.1 {
        return frame.render_widget(Paragraph::new("Window too small. q quits.").wrap(Wrap { trim: true }), screen);
    }
    let panes = Panes::of(app, screen);
    app.viewport.area = panes.board;
    let gallery = app.console.gallery.as_ref().filter(|_| matches!(app.mode, Mode::Console));
    if let Some(cells) = gallery.and_then(|gallery| gallery.preview.as_ref()) {
        board::preview(frame.buffer_mut(), panes.board, cells, &app.theme);
    } else {
        board::Scene::live(app).draw(frame.buffer_mut(), &app.theme);
        gauges::legend(frame, panes.board, app);
    }
    match app.mode {
        Mode::Lesson(_) => panes::lesson(frame, panes.side, app),
        _ if app.shows_step => panes::step(frame, panes.side, app),
        _ => {}
    }
    let above_footer = Area { height: screen.height - FOOTER_ROWS, ..screen };
    match &app.mode {
        Mode::Console => panes::console(frame, panes.console, app),
        Mode::Menu(menu) => dialogs::menu(frame, above_footer, menu, &app.theme),
        Mode::Help => dialogs::help(frame, above_footer, app),
        _ => {}
    }
    footer::draw(frame, panes.footer, app);
}
