//! The status line, and below it key hints, a message or a question.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect as Area};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Clear, Paragraph, Wrap};

use crate::geometry::Rect;
use crate::text::{grouped, printable, shortened};
use crate::tui::app::{App, Mode, Question, Risk};
use crate::tui::keys::{BINDINGS, Intent, Scope};
use crate::tui::playback::Playback;
use crate::tui::theme::Role;
use crate::tui::viewport::Zoom;

pub fn draw(frame: &mut Frame, area: Area, app: &App) {
    frame.render_widget(Block::new().style(app.theme.panel()), area);
    let [upper, lower] = Layout::vertical([Constraint::Length(1); 2]).areas(area);
    match &app.suggestions[..] {
        [] | [_] => frame.render_widget(status(app, upper.width.into()), upper),
        several => {
            let names: Vec<_> =
                several.iter().take(100).filter_map(|path| path.split_inclusive('/').next_back()).collect();
            frame.render_widget(Line::styled(format!(" {}", names.join("  ")), app.theme.text(Role::Faint)), upper)
        }
    }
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
    // A long message goes above the status line, over the board.
    let text =
        Line::from(format!(" {}", printable(&shortened(&text, 600).split_whitespace().collect::<Vec<_>>().join(" "))));
    let area = match text.width().div_ceil(usize::from(lower.width)) as u16 {
        1 => lower,
        rows => Area { y: upper.y.saturating_sub(rows + 1), height: upper.y.min(rows + 1), ..lower },
    };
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
        span(grouped(board.generation), Role::Accent),
        span("  live ".to_string(), Role::Faint),
        span(grouped(app.frame.snapshot.state.population()), Role::Accent),
    ]);
    let Playback { speed, step_time, is_native, .. } = app.playback;
    let (engine, rate) = (if is_native { "native" } else { "SQL" }, app.playback.rate());
    line.push_span(match app.is_playing() {
        true if speed.is_power_of_two() && speed > 9999 => span(format!("  ▶ 2^{}/s", speed.ilog2()), Role::Good),
        true => span(format!("  ▶ {}/s", rounded(speed as f64)), Role::Good),
        false => span("  paused".to_string(), Role::Literal),
    });
    line.extend(rate.map(|rate| {
        span(format!("  {engine} at {}/s", rounded(rate)), if is_native { Role::Keyword } else { Role::Text })
    }));
    line.extend((rate.is_none() && is_native).then(|| span("  native".to_string(), Role::Keyword)));
    line.extend(app.is_busy().then(|| span("  busy".to_string(), Role::Bad)));
    if let Some(time) = step_time {
        line.extend([
            span(format!("  {:.1}", time.as_secs_f64() * 1e3), Role::Text),
            span(" ms/step".to_string(), Role::Faint),
        ]);
    }

    // The rest, most wanted first, as far as there is room.
    let is_pointing = !app.is_playing() || matches!(app.mode, Mode::Stamp(_));
    let signed = |at: i64| format!("{}{}", if at < 0 { "-" } else { "" }, grouped(at.unsigned_abs()));
    let place = app.pointer.or(app.cursor.filter(|_| is_pointing));
    let size = app.selected().map(Rect::size);
    let extras = [
        size.map(|size| span(format!("{}x{}", signed(size.width), signed(size.height)), Role::Keyword)),
        app.brush().map(|state| span(format!("paint {state}"), Role::Keyword)),
        place.map(|place| span(format!("({}, {})", signed(place.x), signed(place.y)), Role::Text)),
        Some(span(shortened(&app.frame.snapshot.state.rule().to_string(), 24).into_owned(), Role::Text)),
        app.is_pinned.then(|| span("pinned".to_string(), Role::Lit)),
        app.is_following.then(|| span("following".to_string(), Role::Text)),
        app.is_sql_only.then(|| span("SQL only".to_string(), Role::Text)),
        (app.viewport.zoom != Zoom::USUAL).then(|| span(app.viewport.zoom.to_string(), Role::Faint)),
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
    let sparkline = sparkline(&app.populations, room.saturating_sub(2).min(60));
    line.push_span(span(
        format!("{:room$}", if sparkline.is_empty() { sparkline } else { format!("  {sparkline}") }),
        Role::Glow,
    ));
    line.extend(right);
    line
}

/// A rate in a few characters: 0.5, 30, 1200, 45k, 1.0M.
fn rounded(rate: f64) -> String {
    let thousands = if rate < 9999.5 { 0 } else { (rate.log10() / 3.0).clamp(1.0, 6.0) as usize };
    let (number, prefix) = (rate / 1000f64.powi(thousands as i32), ["", "k", "M", "G", "T", "P", "E"][thousands]);
    let decimals = usize::from(number < 0.95 || (thousands > 0 && number < 9.95));
    format!("{number:.decimals$}{prefix}")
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
