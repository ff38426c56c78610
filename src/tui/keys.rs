//! The one table of keys, which drives dispatch, the hint line and the help screen.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::worker::Build;
use crate::geometry::Turn;

/// What has the keyboard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Board,
    Stamp,
    Selection,
    Console,
    Menu,
    Lesson,
    Prompt,
    Help,
}

impl Scope {
    pub fn title(self) -> &'static str {
        match self {
            Scope::Board => "The board",
            Scope::Stamp => "Placing a pattern",
            Scope::Selection => "A selection",
            Scope::Console => "The SQL console",
            Scope::Menu => "Menus",
            Scope::Lesson => "How it works",
            Scope::Prompt => "Questions",
            Scope::Help => "This help",
        }
    }

    /// Whether keys that mean nothing here still act on the board, instead of being typed.
    fn lets_through(self) -> bool {
        matches!(self, Scope::Stamp | Scope::Selection | Scope::Lesson)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    PlayPause,
    Step,
    StepBack,
    GoTo,
    /// Faster, or slower.
    Speed(bool),
    SqlOnly,
    Move(i64, i64),
    Pan(i64, i64),
    /// Out, or in.
    Zoom(bool),
    Fit,
    Follow,
    Trail,
    Theme,
    Toggle,
    /// The next or previous state to paint in.
    Brush(i32),
    Undo,
    Redo,
    Clear,
    Reset,
    Soup,
    Patterns,
    Rules,
    Steps,
    Open,
    Save,
    Copy,
    Console,
    StepPane,
    EditStep,
    Lesson,
    Help,
    Quit,
    Abort,
    Suspend,
    Escape,
    Accept,
    /// Open the menu's pattern as the whole board.
    AcceptAlone,
    /// The next or previous page, menu item or earlier statement.
    Next(isize),
    Scroll(isize),
    ScrollSideways(isize),
    NewLine,
    Pin,
    Select,
    SelectAll,
    Paste,
    /// Done to the selection, or to the piece in hand.
    Build(Build),
    Complete,
}

pub struct Binding {
    pub scope: Scope,
    pub keys: &'static [(&'static str, Intent)],
    pub help: &'static str,
    /// Its word on the hint line, or "" if it is not there.
    pub hint: &'static str,
}

const fn bind(
    scope: Scope,
    keys: &'static [(&'static str, Intent)],
    hint: &'static str,
    help: &'static str,
) -> Binding {
    Binding { scope, keys, help, hint }
}

#[rustfmt::skip]
pub const BINDINGS: &[Binding] = {
    use Intent::*;
    use {super::worker::Build as B, Scope as S};
    &[
        bind(S::Board, &[("Space", PlayPause)], "play", "play or pause"),
        bind(S::Board, &[("n", Step)], "step", "one generation on"),
        bind(S::Board, &[("?", Help)], "help", "this help"),
        bind(S::Board, &[("q", Quit)], "quit", "quit"),
        bind(S::Board, &[(":", Console)], "SQL", "the SQL console"),
        bind(S::Board, &[("i", Lesson)], "how it works", "how the query works"),
        bind(S::Board, &[("p", Patterns)], "patterns", "the pattern menu"),
        bind(S::Board, &[("s", StepPane)], "query", "show the step query"),
        bind(S::Board, &[("e", EditStep)], "edit it", "edit it in $EDITOR"),
        bind(S::Board, &[("PgUp", Scroll(-1)), ("PgDn", Scroll(1))], "", "scroll it"),
        bind(S::Board, &[("b", StepBack)], "back", "one generation back"),
        bind(S::Board, &[("g", GoTo)], "", "go to a generation"),
        bind(S::Board, &[("[", Speed(false)), ("]", Speed(true))], "speed", "slower, faster"),
        bind(S::Board, &[("S", SqlOnly)], "", "only SQL, or native too"),
        bind(S::Board, &[("-", Zoom(true)), ("+", Zoom(false)), ("=", Zoom(false))], "zoom", "zoom out, in"),
        bind(S::Board, &[("←", Move(-1, 0)), ("↓", Move(0, 1)), ("↑", Move(0, -1)), ("→", Move(1, 0))], "", "cursor; playing, pan"),
        bind(S::Board, &[("h", Move(-1, 0)), ("j", Move(0, 1)), ("k", Move(0, -1)), ("l", Move(1, 0))], "", "the same"),
        bind(S::Board, &[("H", Pan(-1, 0)), ("J", Pan(0, 1)), ("K", Pan(0, -1)), ("L", Pan(1, 0))], "", "pan"),
        bind(S::Board, &[("f", Fit)], "fit", "fit the pattern"),
        bind(S::Board, &[("F", Follow)], "", "keep following it"),
        bind(S::Board, &[("Enter", Toggle), ("x", Toggle)], "", "toggle the cursor's cell"),
        bind(S::Board, &[("<", Brush(-1)), (">", Brush(1))], "", "the state to paint in"),
        bind(S::Board, &[("v", Select)], "select", "select a rectangle"),
        bind(S::Board, &[("V", SelectAll)], "", "select everything"),
        bind(S::Board, &[("P", Paste)], "", "paste what was copied"),
        bind(S::Board, &[("u", Undo)], "undo", "undo"),
        bind(S::Board, &[("U", Redo), ("Ctrl-R", Redo)], "", "redo"),
        bind(S::Board, &[("c", Clear)], "clear", "clear the board"),
        bind(S::Board, &[("r", Reset)], "reset", "reset to the start"),
        bind(S::Board, &[("R", Soup)], "soup", "a new random soup"),
        bind(S::Board, &[("m", Rules)], "rules", "the rule menu"),
        bind(S::Board, &[("M", Steps)], "steps", "the step menu"),
        bind(S::Board, &[("o", Open)], "", "open a file"),
        bind(S::Board, &[("w", Save)], "", "save to a file"),
        bind(S::Board, &[("y", Copy)], "", "copy as RLE"),
        bind(S::Board, &[("t", Trail)], "", "the trail on or off"),
        bind(S::Board, &[("T", Theme)], "", "dark or light"),
        bind(S::Board, &[("Esc", Escape)], "", "stop work; unlight cells"),
        bind(S::Board, &[("Ctrl-C", Abort)], "", "quit; twice, at any cost"),
        bind(S::Board, &[("Ctrl-Z", Suspend)], "", "suspend"),
        bind(S::Stamp, &[("Enter", Accept)], "place", "place it; so does a click"),
        bind(S::Stamp, &[("r", Build(B::Turn(Turn::CLOCKWISE)))], "rotate", "rotate it"),
        bind(S::Stamp, &[("f", Build(B::Turn(Turn::FlipX))), ("F", Build(B::Turn(Turn::FlipY)))], "flip", "flip it across, or down"),
        bind(S::Stamp, &[("n", Build(B::Advance))], "advance", "advance it alone"),
        bind(S::Stamp, &[("Esc", Escape)], "cancel", "put it away"),
        bind(S::Selection, &[("y", Build(B::Copy))], "copy", "copy it, also as RLE"),
        bind(S::Selection, &[("d", Build(B::Cut))], "cut", "cut it"),
        bind(S::Selection, &[("m", Build(B::Lift))], "move", "move it"),
        bind(S::Selection, &[("r", Build(B::Turn(Turn::CLOCKWISE)))], "rotate", "rotate it"),
        bind(S::Selection, &[("f", Build(B::Turn(Turn::FlipX))), ("F", Build(B::Turn(Turn::FlipY)))], "flip", "flip it across, or down"),
        bind(S::Selection, &[("n", Build(B::Advance))], "advance", "advance it alone"),
        bind(S::Selection, &[("i", Build(B::Identify))], "identify", "identify it"),
        bind(S::Selection, &[("c", Build(B::Erase)), ("C", Build(B::EraseOutside))], "erase", "erase inside, outside"),
        bind(S::Selection, &[("R", Build(B::Fill))], "fill", "fill it at random"),
        bind(S::Selection, &[("Esc", Select), ("v", Select)], "drop", "drop the selection"),
        bind(S::Console, &[("Enter", Accept)], "run", "run a finished statement"),
        bind(S::Console, &[("Esc", Escape)], "stop or close", "interrupt, else close"),
        bind(S::Console, &[("Ctrl-P", Pin)], "pin", "pin or unpin the lit query"),
        bind(S::Console, &[("Tab", Complete)], "", "complete a name"),
        bind(S::Console, &[("↑", Next(-1)), ("↓", Next(1))], "history", "earlier statements"),
        bind(S::Console, &[("PgUp", Scroll(-1)), ("PgDn", Scroll(1))], "scroll", "scroll the result"),
        bind(S::Console, &[("Alt-←", ScrollSideways(-1)), ("Alt-→", ScrollSideways(1))], "", "scroll it sideways"),
        bind(S::Console, &[("Alt-Enter", NewLine)], "new line", "a new line"),
        bind(S::Menu, &[("Enter", Accept)], "choose", "choose; type to search"),
        bind(S::Menu, &[("↑", Next(-1)), ("↓", Next(1))], "move", "move"),
        bind(S::Menu, &[("Tab", AcceptAlone)], "on a fresh board", "choose, on a fresh board"),
        bind(S::Menu, &[("Esc", Escape)], "close", "close"),
        bind(S::Lesson, &[("←", Next(-1)), ("→", Next(1))], "page", "turn the page"),
        bind(S::Lesson, &[("Esc", Escape), ("i", Escape)], "close", "close"),
        bind(S::Prompt, &[("Enter", Accept)], "go ahead", "go ahead"),
        bind(S::Prompt, &[("Tab", Complete)], "complete", "complete the path"),
        bind(S::Prompt, &[("Esc", Escape)], "cancel", "cancel"),
        bind(S::Help, &[("↑", Scroll(-1)), ("↓", Scroll(1)), ("PgUp", Scroll(-1)), ("PgDn", Scroll(1))], "scroll", "scroll"),
        bind(S::Help, &[("Esc", Escape), ("?", Escape), ("q", Escape)], "close", "close"),
    ]
};

/// What the mouse and the clipboard do.
pub const GESTURES: [(&str, &str); 6] = [
    ("click, drag", "toggle cells, paint"),
    ("right click", "toggle the lower cell"),
    ("Ctrl-drag", "select; so does Alt-drag"),
    ("right drag", "pan"),
    ("wheel", "zoom at the pointer"),
    ("paste", "place pasted RLE"),
];

impl Binding {
    pub fn label(&self) -> String {
        self.keys.iter().map(|key| key.0).collect::<Vec<_>>().join(" ")
    }
}

pub fn intent(scope: Scope, key: KeyEvent) -> Option<Intent> {
    let name = name(key)?;
    let find = |scope| {
        let mut keys = BINDINGS.iter().filter(|binding| binding.scope == scope).flat_map(|binding| binding.keys);
        keys.find(|key| key.0 == name).map(|key| key.1)
    };
    find(scope).or_else(|| {
        find(Scope::Board).filter(|&intent| scope.lets_through() || matches!(intent, Intent::Abort | Intent::Suspend))
    })
}

fn name(key: KeyEvent) -> Option<String> {
    let has = |modifier| key.modifiers.contains(modifier);
    let bare = match key.code {
        // A line feed, which some terminals and programs send for Enter.
        KeyCode::Char('j') if has(KeyModifiers::CONTROL) => return Some("Enter".to_string()),
        KeyCode::Char(letter) if has(KeyModifiers::CONTROL) => {
            return Some(format!("Ctrl-{}", letter.to_ascii_uppercase()));
        }
        KeyCode::Char(' ') => "Space",
        KeyCode::Char(letter) => &letter.to_string(),
        KeyCode::Enter => "Enter",
        KeyCode::Esc => "Esc",
        KeyCode::Tab => "Tab",
        KeyCode::Left => "←",
        KeyCode::Right => "→",
        KeyCode::Up => "↑",
        KeyCode::Down => "↓",
        KeyCode::PageUp => "PgUp",
        KeyCode::PageDown => "PgDn",
        _ => return None,
    };
    Some(if has(KeyModifiers::ALT) { format!("Alt-{bare}") } else { bare.to_string() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_has_two_meanings_in_one_scope() {
        let keys: Vec<_> =
            BINDINGS.iter().flat_map(|binding| binding.keys.iter().map(|key| (binding.scope, key.0))).collect();
        assert!(keys.iter().enumerate().all(|(index, key)| !keys[..index].contains(key)));
    }

    #[test]
    fn the_manual_lists_every_key() {
        let manual = include_str!("../../docs/viewer.md");
        for binding in BINDINGS.iter().filter(|binding| !matches!(binding.scope, Scope::Prompt | Scope::Help)) {
            let row = format!("| `{}` | {} |", binding.label(), binding.help);
            assert!(manual.contains(&row), "docs/viewer.md lacks the row\n{row}");
        }
    }
}
