//! A chart of the population and a count of the objects, below the step's text; and the legend of a lit query.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect as Area};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Sparkline, Wrap};

use crate::text::{grouped, printable};
use crate::tui::app::App;
use crate::tui::counter::Count;
use crate::tui::theme::Role;

pub fn draw(frame: &mut Frame, area: Area, app: &App) {
    let count_rows = if app.counter.latest.is_some() { (area.height / 3).min(6) } else { 0 };
    let rows = [Constraint::Length(1), Constraint::Max(12), Constraint::Length(count_rows), Constraint::Fill(0)];
    if area.height >= 5 {
        let [_, chart, objects, _] = Layout::vertical(rows).areas(area);
        population(frame, chart, app);
        app.counter.latest.iter().for_each(|count| self::objects(frame, objects, count, app));
    }
}

fn heading<'a>(title: &'a str, detail: String, app: &App) -> Line<'a> {
    Line::from(vec![
        Span::styled(title, app.theme.text(Role::Accent)),
        Span::styled(detail, app.theme.text(Role::Faint)),
    ])
}

fn population(frame: &mut Frame, area: Area, app: &App) {
    let shown = &app.populations[app.populations.len().saturating_sub(area.width.into())..];
    let (Some(&least), Some(&most)) = (shown.iter().min(), shown.iter().max()) else { return };
    let [title, bars] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
    frame.render_widget(heading("population", format!(" from {} to {}", grouped(least), grouped(most)), app), title);
    let heights = shown
        .iter()
        .map(|population| 100 + ((population - least) as f64 / (most - least).max(1) as f64 * 900.0) as u64);
    let colour = app.theme.colour(app.theme.dimmed(Role::Glow, 0.7));
    frame.render_widget(Sparkline::default().data(heights).max(1000).style(colour), bars);
}

fn objects(frame: &mut Frame, area: Area, count: &Count, app: &App) {
    let named = count.tallies.iter().take(40).map(|tally| (tally.count, tally.name.unwrap_or(&tally.apgcode)));
    let all = named.chain((count.unsettled > 0).then_some((count.unsettled as u64, "unsettled")));
    // Spaces that do not break keep each number with its name.
    let parts: Vec<_> = all.map(|(count, name)| format!("{} {name}", grouped(count)).replace(' ', "\u{a0}")).collect();
    let lines = vec![
        heading("objects", format!(" at generation {}", grouped(count.generation)), app),
        Line::from(parts.join(", ")),
    ];
    frame.render_widget(Paragraph::new(lines).wrap(Wrap { trim: true }), area);
}

/// In the board's top left corner. Without colour there is nothing to explain.
pub fn legend(frame: &mut Frame, board: Area, App { lit, theme, .. }: &App) {
    let mark = |(number, value): &(u8, String)| {
        [
            Span::styled(" █", theme.colour(theme.cell(&lit.palette, *number))),
            Span::raw(format!(" {} ", printable(value))),
        ]
    };
    let title = Span::styled(format!(" {} ", printable(&lit.title)), theme.text(Role::Accent));
    let line = Line::from_iter([title].into_iter().chain(lit.legend.iter().flat_map(mark))).style(theme.panel());
    if theme.has_colour() && !lit.legend.is_empty() {
        let width = board.width.min(line.width() as u16);
        frame.render_widget(line, Area { width, height: board.height.min(1), ..board });
    }
}
