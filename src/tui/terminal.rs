//! Taking the terminal over, and giving it back whatever happens.

use std::io::{self, BufWriter, Stdout, Write};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture};
use crossterm::terminal::{
    self, BeginSynchronizedUpdate, EndSynchronizedUpdate, EnterAlternateScreen, LeaveAlternateScreen,
};
use crossterm::{cursor, execute, queue};
use ratatui::backend::CrosstermBackend;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

type Screen = ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>;

pub struct Terminal(Screen);

impl Terminal {
    pub fn take() -> Result<Self> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report(panic);
        }));
        let terminal = Self(screen()?);
        enter()?;
        Ok(terminal)
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut ratatui::Frame)) -> Result<()> {
        queue!(self.0.backend_mut(), BeginSynchronizedUpdate)?;
        self.0.draw(draw)?;
        Ok(execute!(self.0.backend_mut(), EndSynchronizedUpdate)?)
    }

    /// Asks the terminal to put text on the clipboard, which works over ssh too.
    pub fn copy(&mut self, text: &str) -> Result<()> {
        Ok(execute!(self.0.backend_mut(), CopyToClipboard::to_clipboard_from(text))?)
    }

    /// Lends the terminal to the user's editor.
    pub fn edit(&mut self, path: &Path) -> Result<()> {
        let named = ["VISUAL", "EDITOR"]
            .into_iter()
            .filter_map(|name| std::env::var(name).ok())
            .find(|editor| !editor.is_empty());
        let editor = named.unwrap_or("vi".to_string());
        give_back();
        // By convention the variable is a shell command, which may have arguments. The path stays an argument.
        let status =
            Command::new("sh").args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(std::path::absolute(path)?).status();
        enter()?;
        // A new screen knows nothing of what was shown, and so draws all of it again.
        self.0 = screen()?;
        ensure!(
            status.context("cannot run sh")?.success(),
            "the editor '{editor}' failed; set $EDITOR to one that you have"
        );
        Ok(())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
    }
}

fn screen() -> io::Result<Screen> {
    ratatui::Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(1 << 18, io::stdout())))
}

fn enter() -> io::Result<()> {
    IS_TAKEN.store(true, Ordering::SeqCst);
    terminal::enable_raw_mode()?;
    execute!(
        io::stdout(),
        EnterAlternateScreen,
        terminal::Clear(terminal::ClearType::All),
        EnableMouseCapture,
        EnableBracketedPaste
    )
}

fn give_back() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        // The terminal may be gone, and then there is nobody to tell.
        let _ = queue!(
            io::stdout(),
            EndSynchronizedUpdate,
            DisableBracketedPaste,
            DisableMouseCapture,
            LeaveAlternateScreen,
            cursor::Show
        );
        let _ = io::stdout().flush();
        let _ = terminal::disable_raw_mode();
    }
}
