//! What opens over the board: the menus and the help.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect as Area};
use ratatui::style::Modifier;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Borders, List, ListState, Paragraph, Wrap};

use super::board;
use super::widgets::{self, panel, plain_lines};
use crate::text::printable;
use crate::tui::app::App;
use crate::tui::keys::{BINDINGS, GESTURES, Scope};
use crate::tui::menu::Menu;
use crate::tui::theme::{Role, Theme};

const HELP_COLUMN: u16 = 38;

pub fn menu(frame: &mut Frame, screen: Area, menu: &Menu, theme: &Theme) {
    let area = screen.centered(Constraint::Max(84), Constraint::Max(24));
    let inside = panel(frame, area, Borders::ALL, menu.title, theme);
    let [search, body] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).spacing(1).areas(inside);
    let [names, details] = Layout::horizontal([Constraint::Length(24), Constraint::Fill(1)]).spacing(2).areas(body);
    let [about, preview] = Layout::vertical([Constraint::Length(4), Constraint::Fill(1)]).areas(details);
    widgets::input(frame, search, "search: ", &menu.search, theme);

    let list = List::new(menu.found.iter().map(|item| printable(&item.name).into_owned()))
        .highlight_symbol("▸ ")
        .highlight_style(theme.text(Role::Accent).add_modifier(Modifier::BOLD));
    frame.render_stateful_widget(list, names, &mut ListState::default().with_selected(Some(menu.selected)));
    let Some(item) = menu.chosen() else {
        return frame.render_widget(
            Paragraph::new(plain_lines(&menu.excuse(), theme.text(Role::Faint))).wrap(Wrap { trim: true }),
            body,
        );
    };
    let says = menu.preview.as_ref().map(|preview| &preview.1).filter(|says| !says.is_empty()).unwrap_or(&item.about);
    frame.render_widget(Paragraph::new(printable(says)).wrap(Wrap { trim: true }), about);
    menu.preview.iter().for_each(|(cells, _)| board::preview(frame.buffer_mut(), preview, cells, theme));
}

pub fn help(frame: &mut Frame, screen: Area, app: &mut App) {
    let theme = &app.theme;
    let heading = |title| Line::styled(title, theme.text(Role::Accent).add_modifier(Modifier::BOLD));
    let entry = |keys: &str, help| {
        Line::from(vec![Span::styled(format!("{keys:>11} "), theme.text(Role::Keyword)), Span::raw(help)])
    };
    let mut lines = Vec::new();
    for scope in [Scope::Board, Scope::Console, Scope::Selection, Scope::Stamp, Scope::Menu, Scope::Lesson] {
        lines.push(heading(scope.title()));
        lines.extend(
            BINDINGS
                .iter()
                .filter(|binding| binding.scope == scope)
                .map(|binding| entry(&binding.label(), binding.help)),
        );
        if scope == Scope::Board {
            lines.push(heading("Mouse and clipboard"));
            lines.extend(GESTURES.map(|(gesture, help)| entry(gesture, help)));
        }
    }

    let columns = (screen.width.saturating_sub(4) / HELP_COLUMN).clamp(1, 3);
    let rows = lines.len().div_ceil(columns.into());
    let area = screen.centered(Constraint::Max(columns * HELP_COLUMN + 4), Constraint::Max(rows as u16 + 2));
    let hidden = rows.saturating_sub(area.height.saturating_sub(2).into());
    app.scroll = app.scroll.min(hidden);
    let inside =
        panel(frame, area, Borders::ALL, if app.scroll < hidden { "Keys (↓ for more)" } else { "Keys" }, theme);
    let areas = Layout::horizontal(vec![Constraint::Fill(1); columns.into()]).split(inside);
    for (column, area) in lines.chunks(rows).zip(areas.iter()) {
        frame.render_widget(Paragraph::new(column.to_vec()).scroll((app.scroll as u16, 0)), *area);
    }
}
