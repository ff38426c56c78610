//! The SQL beside and below the board: the step query, the lesson and the console.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect as Area};
use ratatui::style::{Modifier, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Borders, Paragraph, Wrap};

use super::gauges;
use super::widgets::{self, panel, plain_lines};
use crate::lexer::{self, Kind};
use crate::text::{counted, printable, printable_lines};
use crate::tui::app::{App, Mode};
use crate::tui::console::{Shown, TextTable, WELCOME};
use crate::tui::theme::{Role, Theme};

/// SQL in colour, with one name picked out.
fn highlighted(sql: &str, picked: &str, width: u16, theme: &Theme) -> Vec<Line<'static>> {
    let sql = printable_lines(sql);
    let (mut lines, mut done) = (vec![Line::default()], 0);
    for token in lexer::tokens(&sql) {
        let style = match token.kind {
            Kind::Comment => theme.text(Role::Faint),
            Kind::Number | Kind::Text => theme.text(Role::Literal),
            Kind::Word if token.is(picked) => theme.text(Role::Accent).add_modifier(Modifier::BOLD),
            Kind::Word if token.is_one_of(lexer::KEYWORDS) => theme.text(Role::Keyword),
            _ => theme.text(Role::Text),
        };
        for (index, piece) in sql[done..token.end()].split('\n').enumerate() {
            lines.extend((index > 0).then(Line::default));
            lines.last_mut().into_iter().for_each(|line| line.push_span(Span::styled(piece.to_string(), style)));
        }
        done = token.end();
    }
    lines.into_iter().flat_map(|line| hanging(line, width.into())).collect()
}

/// Wraps a line of SQL between words, with the rest a little further in than its start.
fn hanging(line: Line<'static>, width: usize) -> Vec<Line<'static>> {
    let indent = (line.to_string().bytes().take_while(|&byte| byte == b' ').count() + 2).min(width / 2);
    let letters: Vec<_> = line
        .styled_graphemes(Style::new())
        .map(|letter| Span::styled(letter.symbol.to_string(), letter.style))
        .collect();
    let mut lines = vec![Line::default()];
    for word in letters.split_inclusive(|letter| letter.content == " ") {
        let used = lines[lines.len() - 1].width();
        if used > indent
            && used + word.iter().filter(|letter| letter.content != " ").map(Span::width).sum::<usize>() > width
        {
            lines.push(Line::from(" ".repeat(indent)));
        }
        lines.last_mut().into_iter().for_each(|line| line.extend(word.iter().cloned()));
    }
    for line in &mut lines {
        line.spans.pop_if(|letter| letter.content == " ");
    }
    lines
}

/// Draws wrapped lines from `scroll` on, having first kept that within them. Returns the area that is left.
fn scrolled(frame: &mut Frame, area: Area, lines: Vec<Line>, scroll: &mut usize) -> Area {
    let text = Paragraph::new(lines).wrap(Wrap { trim: false });
    let rows = text.line_count(area.width);
    let hidden = rows.saturating_sub(area.height.into());
    *scroll = hidden.min(*scroll);
    frame.render_widget(text.scroll((*scroll as u16, 0)), area);
    if *scroll < hidden && area.width > 8 {
        frame.render_widget(
            Line::from(" ↓ PgDn").right_aligned(),
            Area { y: area.y.saturating_sub(1), height: 1, ..area },
        );
    }
    let used = (rows - hidden) as u16;
    Area { y: area.y + used, height: area.height - used, ..area }
}

pub fn step(frame: &mut Frame, area: Area, app: &mut App) {
    let (step, theme) = (app.frame.step(), &app.theme);
    let inside = panel(frame, area, Borders::LEFT, &format!("step: {}", step.name()), theme);
    let mut lines = Vec::new();
    if let Some(failure) = &app.editor.failure {
        lines.extend(plain_lines(failure, theme.text(Role::Bad)));
        lines.extend([
            Line::styled("The board and this step are as they were; e edits.", theme.text(Role::Accent)),
            Line::default(),
        ]);
    }
    let fact = |(topic, text): &(&str, String)| {
        let spans =
            vec![Span::styled(format!("{topic}: "), theme.text(Role::Accent)), Span::raw(printable(text).into_owned())];
        hanging(spans.into(), inside.width.into())
    };
    let facts = app.explanation.iter().flatten().skip(1).flat_map(fact);
    // What an edit has made of the step should be seen without scrolling.
    let (text, gap) = (highlighted(step.text(), "", inside.width, theme), [Line::default()]);
    match app.frame.snapshot.state.is_stock() {
        true => lines.extend(text.into_iter().chain(gap).chain(facts)),
        false => lines.extend(facts.chain(gap).chain(text)),
    }
    let rest = scrolled(frame, inside, lines, &mut app.scroll);
    gauges::draw(frame, rest, app);
}

pub fn lesson(frame: &mut Frame, area: Area, app: &mut App) {
    let Mode::Lesson(lesson) = &app.mode else { return };
    let (page, theme) = (lesson.page(), &app.theme);
    let title = format!("How it works {}/{}: {}", lesson.turned + 1, lesson.pages.len(), printable(&page.name));
    let inside = panel(frame, area, Borders::LEFT, &title, theme);
    let mut lines =
        if page.explanation.is_empty() { Vec::new() } else { vec![page.explanation.into(), Line::default()] };
    lines.extend(highlighted(&page.excerpt, &page.name, inside.width, theme));
    lines.push(Line::default());
    match &lesson.result {
        None => {}
        Some(Err(failure)) => lines.extend(plain_lines(failure, theme.text(Role::Bad))),
        Some(Ok(rows)) => {
            let place = if rows.places().is_none() { "" } else { " on screen" };
            lines.push(Line::styled(
                format!("{}{place}:", counted(rows.values.len() as u64, "row")),
                theme.text(Role::Accent),
            ));
            let table = TextTable::new(rows, 8);
            lines.extend(table.header.map(|line| Line::styled(line, theme.text(Role::Faint))));
            lines.extend(
                table.lines.into_iter().chain((rows.values.len() > 8).then(|| " …".to_string())).map(Line::from),
            );
        }
    }
    scrolled(frame, inside, lines, &mut app.scroll);
}

pub fn console(frame: &mut Frame, area: Area, app: &mut App) {
    let (console, theme) = (&mut app.console, &app.theme);
    let title = match &console.shown {
        _ if console.running.is_some() => "SQL: running; Esc interrupts".to_string(),
        _ if console.chosen().is_some() => "SQL: ↑ ↓ choose a pattern, Enter takes it, Tab opens it".to_string(),
        Shown::Table(table) if table.is_cut => format!("SQL: cut after the first {} rows", table.lines.len()),
        Shown::Table(table) => format!("SQL: {}", counted(table.lines.len() as u64, "row")),
        _ => "SQL".to_string(),
    };
    let title = [title].into_iter().chain(console.time.clone()).collect::<Vec<_>>().join(", ");
    let inside = panel(frame, area, Borders::TOP, &title, theme);
    let input_rows = (console.input.lines().len() as u16).min(inside.height.saturating_sub(1).max(1));
    let [result, input] = Layout::vertical([Constraint::Fill(1), Constraint::Length(input_rows)]).areas(inside);
    widgets::input(frame, input, "life> ", &console.input, theme);
    let lines = match &console.shown {
        Shown::Welcome => plain_lines(WELCOME, theme.text(Role::Faint)),
        Shown::Text(text) => plain_lines(text, theme.text(Role::Text)),
        Shown::Did(what) => plain_lines(what, theme.text(Role::Good)),
        Shown::Failed(failure) => plain_lines(failure, theme.text(Role::Bad)),
        Shown::Table(table) => {
            let (room, (top, left)) = (usize::from(result.height.saturating_sub(2)), &mut console.scroll);
            let chosen = console.gallery.as_ref().map(|gallery| gallery.row);
            *top = chosen.map_or(*top, |row| (*top).clamp((row + 1).saturating_sub(room.max(1)), row));
            *top = table.lines.len().saturating_sub(room).min(*top);
            *left = table.header[1].chars().count().saturating_sub(result.width.into()).min(*left);
            let header = table
                .header
                .iter()
                .zip([Role::Keyword, Role::Faint])
                .map(|(line, role)| Line::styled(line, theme.text(role)));
            let style = |row| if Some(row) == chosen { Modifier::REVERSED } else { Modifier::empty() };
            let rows = table.lines.iter().enumerate().map(|(row, line)| Line::styled(line, style(row)));
            let lines: Vec<_> = header.chain(rows.skip(*top).take(room)).collect();
            if table.lines.len() > room {
                let shown = format!(" rows {}-{} ", *top + 1, *top + room);
                frame.render_widget(Line::from(shown).right_aligned(), Area { height: 1, ..area });
            }
            return frame.render_widget(Paragraph::new(lines).scroll((0, *left as u16)), result);
        }
    };
    scrolled(frame, result, lines, &mut console.scroll.0);
}
