//! Starting the viewer, and short names for what tests do to it.

use crate::pty::Pty;
use crate::support::*;

pub const ESC: &str = "\x1b";
pub const CTRL_C: &str = "\x03";
pub const UP: &str = "\x1b[A";
pub const RIGHT: &str = "\x1b[C";
pub const PAGE_DOWN: &str = "\x1b[6~";

pub fn start(sandbox: &Sandbox, line: &str) -> Pty {
    Pty::start(line, (80, 24), sandbox.root(), &sandbox.environment())
}

/// Opens the viewer, paused and without colour, where each kind of cell has characters of its own.
pub fn view(sandbox: &Sandbox, arguments: &str) -> Pty {
    let mut viewer = start(sandbox, &format!("NO_COLOR=1 EDITOR='sh editor' exec ducklife --paused {arguments}"));
    viewer.sees("paused");
    viewer
}

/// A mouse report, with columns and rows counted from 0.
pub fn mouse(button: u8, (column, row): (u16, u16), is_down: bool) -> String {
    format!("\x1b[<{button};{};{}{}", column + 1, row + 1, if is_down { 'M' } else { 'm' })
}

pub fn drag(button: u8, from: (u16, u16), to: (u16, u16)) -> String {
    mouse(button, from, true) + &mouse(button + 32, to, true) + &mouse(button, to, false)
}

pub fn click(at: (u16, u16)) -> String {
    mouse(0, at, true) + &mouse(0, at, false)
}

pub fn paste(text: &str) -> String {
    format!("\x1b[200~{text}\x1b[201~")
}

impl Pty {
    /// Asks the console, waits for a text, and closes it again.
    #[track_caller]
    pub fn asks(&mut self, sql: &str, answer: &str) -> &mut Self {
        self.send(&format!(":{sql}\r")).sees(answer).loses("running").send(ESC).loses("life>")
    }

    #[track_caller]
    pub fn has_cells(&mut self, cells: &str) -> &mut Self {
        self.asks("SELECT '<' || string_agg(x || ',' || y, ' ' ORDER BY y, x) || '>' FROM cells", &format!("<{cells}>"))
    }

    /// Compares the screen with its stored snapshot. The status line's timing, and all after it, is left out.
    #[track_caller]
    pub fn looks_like(&mut self, name: &str) -> &mut Self {
        let steady = |line: String| {
            line.find(" ms/step")
                .and_then(|at| line[..at].rfind(' '))
                .map_or(line.clone(), |end| line[..end].to_string())
        };
        let lines: Vec<_> = self.screen().rows(0, 250).map(|line| steady(line).trim_end().to_string()).collect();
        insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(name, lines.join("\n"));
        });
        self
    }
}
