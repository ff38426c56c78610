//! Pieces that several panes share.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect as Area};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders};
use ratatui_textarea::TextArea;

use crate::text::printable_lines;
use crate::tui::theme::{Role, Theme};

/// Draws a titled panel, and returns the area inside it.
pub fn panel(frame: &mut Frame, area: Area, borders: Borders, title: &str, theme: &Theme) -> Area {
    let block = Block::new()
        .borders(borders)
        .border_type(ratatui::widgets::BorderType::Rounded)
        .border_style(theme.text(Role::Faint))
        .title(Span::styled(format!(" {} ", crate::text::printable(title)), theme.text(Role::Accent)))
        .padding(ratatui::widgets::Padding::horizontal(1))
        .style(theme.panel());
    let inside = block.inner(area);
    frame.render_widget(ratatui::widgets::Clear, area);
    frame.render_widget(block, area);
    inside
}

/// Text that may come from a file or a query, a line at a time.
pub fn plain_lines(text: &str, style: Style) -> Vec<Line<'static>> {
    printable_lines(text).lines().map(|line| Line::styled(line.to_string(), style)).collect()
}

/// Draws a prompt and, after it, what is being typed.
pub fn input(frame: &mut Frame, area: Area, prompt: &str, typed: &TextArea, theme: &Theme) {
    let prompt = Span::styled(prompt, theme.text(Role::Accent));
    let [left, right] =
        Layout::horizontal([Constraint::Length(prompt.width() as u16), Constraint::Fill(1)]).areas(area);
    frame.render_widget(prompt, left);
    frame.render_widget(typed, right);
    // The editor underlines the line with the cursor, which is every line here.
    frame.buffer_mut().set_style(right, Style::new().not_underlined());
}
