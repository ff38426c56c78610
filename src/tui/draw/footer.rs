//! The status line, and below it key hints, a message or a question.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect as Area};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Clear, Paragraph, Wrap};

use crate::text::{printable, shortened};
use crate::tui::app::{App, Mode, Question, Risk, SPEEDS};
use crate::tui::keys::{BINDINGS, Intent, Scope};
use crate::tui::theme::Role;

pub fn draw(frame: &mut Frame, area: Area, app: &App) {
    frame.render_widget(Block::new().style(app.theme.panel()), area);
    let [upper, lower] = Layout::vertical([Constraint::Length(1); 2]).areas(area);
    frame.render_widget(status(app, upper.width.into()), upper);
    let (text, role) = match (&app.mode, &app.message) {
        (Mode::Prompt(question, typed), None) => {
            let prompt = match question {
                Question::GoTo => " go to generation (1e6, 2^20, +100): ",
                Question::Open => " open file or pattern: ",
                Question::Save => " save as (.rle .mc .csv .png ..., or .sql for the step): ",
            };
            let short = format!("{}: ", prompt.split(" (").next().unwrap_or_default().trim_end_matches([':', ' ']));
            return super::widgets::input(
                frame,
                lower,
                if typed.is_empty() { prompt } else { &short },
                typed,
                &app.theme,
            );
        }
        (Mode::Confirm(Risk::Quit), _) => {
            let lost = if app.frame.snapshot.state.has_unsaved_tables {
                "edits and tables (only --db keeps tables)"
            } else {
                "edits"
            };
            (format!("Quit with unsaved {lost}? y quits, w saves, any other key stays"), Role::Accent)
        }
        (Mode::Confirm(Risk::Request(question, _)), _) => {
            (format!("{question} y goes ahead, any other key does not"), Role::Accent)
        }
        (Mode::Confirm(Risk::Overwrite(path)), _) => {
            (format!("Replace {}? y replaces, any other key keeps it", path.display()), Role::Accent)
        }
        (_, Some(message)) => (message.text.clone(), if message.is_failure { Role::Bad } else { Role::Text }),
        (_, None) => return frame.render_widget(hints(app, lower.width.into()), lower),
    };
    // A long message grows upwards, over the status line and the board.
    let text =
        Line::from(format!(" {}", printable(&shortened(&text, 600).split_whitespace().collect::<Vec<_>>().join(" "))));
    let rows = match text.width().div_ceil(usize::from(lower.width)) as u16 {
        1 => 1,
        rows => (rows + 1).min(lower.bottom()),
    };
    let area = Area { y: lower.bottom() - rows, height: rows, ..lower };
    frame.render_widget(Clear, area);
    frame.render_widget(
        Paragraph::new(text).wrap(Wrap { trim: false }).style(app.theme.panel().patch(app.theme.text(role))),
        area,
    );
}

fn status(app: &App, width: usize) -> Line<'static> {
    let (board, theme) = (app.frame.board(), &app.theme);
    let span = |text: String, role| Span::styled(text, theme.text(role));
    let mut line = Line::from(vec![
        span(" gen ".to_string(), Role::Faint),
        span(board.generation.to_string(), Role::Accent),
        span("  live ".to_string(), Role::Faint),
        span(board.stats.population.to_string(), Role::Accent),
    ]);
    if let Some(time) = app.step_time {
        line.extend([
            span(format!("  {:.1}", time.as_secs_f64() * 1e3), Role::Text),
            span(" ms/step".to_string(), Role::Faint),
        ]);
    }
    let speed = SPEEDS.get(app.speed).map_or("max".to_string(), |speed| format!("{speed}/s"));
    line.push_span(if app.is_playing() {
        span(format!("  ▶ {speed}"), Role::Good)
    } else {
        span("  paused".to_string(), Role::Literal)
    });

    // The rest, most wanted first, as far as there is room.
    let is_pointing = !app.is_playing() || matches!(app.mode, Mode::Stamp(_));
    let extras = [
        Some(span(shortened(&app.frame.snapshot.state.rule().to_string(), 24).into_owned(), Role::Text)),
        app.cursor.filter(|_| is_pointing).map(|cursor| span(cursor.to_string(), Role::Text)),
        app.is_pinned.then(|| span("pinned".to_string(), Role::Lit)),
        app.is_following.then(|| span("following".to_string(), Role::Text)),
        (app.viewport.zoom() != 0).then(|| span(app.viewport.scale(), Role::Faint)),
        (!board.topology.is_plane()).then(|| span(board.topology.to_string(), Role::Faint)),
        app.frame.snapshot.state.notes.name().map(|name| span(shortened(name, 44).into_owned(), Role::Faint)),
    ];
    let (mut right, mut room) = (Vec::new(), width.saturating_sub(line.width() + 1));
    let least_sparkline = (width / 8).min(room / 3);
    for extra in extras.into_iter().flatten() {
        if extra.width() + 2 + least_sparkline <= room {
            room -= extra.width() + 2;
            right.splice(0..0, [Span::raw("  "), extra]);
        }
    }
    let sparkline = sparkline(&app.frame.populations, room.saturating_sub(2).min(60));
    line.push_span(span(
        format!("{:room$}", if sparkline.is_empty() { sparkline } else { format!("  {sparkline}") }),
        Role::Glow,
    ));
    line.extend(right);
    line
}

/// The latest populations, two to a character.
fn sparkline(populations: &[u64], width: usize) -> String {
    const BARS: [[u32; 4]; 2] = [[0x40, 0x44, 0x46, 0x47], [0x80, 0xa0, 0xb0, 0xb8]];
    let shown = &populations[populations.len().saturating_sub(2 * width)..];
    let (Some(least), Some(most), 2..) = (shown.iter().min(), shown.iter().max(), shown.len()) else {
        return String::new();
    };
    let height = |population: &u64| ((population - least) as f64 / (most - least + 1) as f64 * 4.0) as usize;
    let dots =
        |pair: &[u64]| pair.iter().zip(BARS).map(|(population, bars)| bars[height(population).min(3)]).sum::<u32>();
    shown.chunks(2).filter_map(|pair| char::from_u32(0x2800 + dots(pair))).collect()
}

fn hints(app: &App, width: usize) -> Line<'static> {
    let scopes = [Some(app.scope()), (app.scope() == Scope::Lesson).then_some(Scope::Board)];
    let bindings =
        scopes.into_iter().flatten().flat_map(|scope| BINDINGS.iter().filter(move |binding| binding.scope == scope));
    let mut line = Line::default();
    for binding in bindings.filter(|binding| !binding.hint.is_empty()) {
        let hint = match binding.keys[0].1 {
            Intent::PlayPause if app.is_playing() => "pause",
            Intent::Lesson if app.scope() == Scope::Lesson => continue,
            _ => binding.hint,
        };
        let keys: Vec<_> = binding.keys.iter().take(2).map(|key| key.0).collect();
        let spans = [
            Span::styled(format!(" {}", keys.join(" ")), app.theme.text(Role::Keyword)),
            Span::styled(format!(" {hint} "), app.theme.text(Role::Faint)),
        ];
        if line.width() + spans.iter().map(Span::width).sum::<usize>() > width + 1 {
            break;
        }
        line.extend(spans);
    }
    line
}
