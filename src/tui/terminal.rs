//! Taking the terminal over, and giving it back whatever happens.

use std::io::{self, BufWriter, Stdout, Write};
use std::mem::ManuallyDrop;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture, Event,
};
use crossterm::terminal::{
    self, BeginSynchronizedUpdate, EndSynchronizedUpdate, EnterAlternateScreen, LeaveAlternateScreen,
};
use crossterm::{cursor, execute, queue};
use ratatui::backend::CrosstermBackend;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// Never dropped, since that panics once the terminal has closed.
type Screen = ManuallyDrop<ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>>;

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

    /// The next key or other event, if one comes within `patience`. Fails once the terminal has closed.
    pub fn event(&mut self, patience: Duration) -> Result<Option<Event>> {
        // crossterm sleeps for whole milliseconds and spins for the rest, and given no time at all it does not look.
        if event::poll(Duration::from_micros(patience.as_micros().next_multiple_of(1000) as u64 + 80))? {
            return Ok(Some(event::read()?));
        }
        let mut screen = libc::pollfd { fd: libc::STDOUT_FILENO, events: 0, revents: 0 };
        // SAFETY: poll is given one pollfd, and writes only to that.
        unsafe { libc::poll(&mut screen, 1, 0) };
        ensure!(screen.revents & libc::POLLHUP == 0, "the terminal has closed");
        Ok(None)
    }

    /// Gives the terminal back while `work` runs, during which Ctrl-Z stops us as it does any program.
    fn lend<T>(&mut self, work: impl FnOnce() -> T) -> Result<T> {
        let result = with_action(libc::SIGTSTP, libc::SIG_DFL, || {
            give_back();
            work()
        });
        enter()?;
        // Nothing is known of what the screen shows, so all of it is drawn again.
        let size = self.0.size()?;
        self.0.resize(size.into())?;
        Ok(result)
    }

    /// Stops our whole job, as Ctrl-Z would if the terminal were not raw, until the shell resumes it.
    pub fn suspend(&mut self) -> Result<()> {
        // SAFETY: kill takes only numbers.
        self.lend(|| _ = unsafe { libc::kill(0, libc::SIGTSTP) })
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
        // By convention the variable is a shell command, which may have arguments. The path stays an argument.
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(std::path::absolute(path)?);
        // SAFETY: signal may be called between fork and exec.
        unsafe { command.pre_exec(|| Ok(_ = libc::signal(libc::SIGINT, libc::SIG_DFL))) };
        // Ctrl-C is meant for the editor alone.
        let status = with_action(libc::SIGINT, libc::SIG_IGN, || self.lend(|| command.status()))?;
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

/// Runs `work` with another action for a signal.
fn with_action<T>(signal: i32, action: libc::sighandler_t, work: impl FnOnce() -> T) -> T {
    // SAFETY: both structs are plain data, and the action that is put back is the one that was there.
    unsafe {
        let mut usual = std::mem::zeroed();
        libc::sigaction(signal, &libc::sigaction { sa_sigaction: action, ..std::mem::zeroed() }, &mut usual);
        let result = work();
        libc::sigaction(signal, &usual, std::ptr::null_mut());
        result
    }
}

fn screen() -> io::Result<Screen> {
    ratatui::Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(1 << 18, io::stdout())))
        .map(ManuallyDrop::new)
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
