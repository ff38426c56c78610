//! The real program in a pseudo-terminal, with an emulator that keeps its screen. The benchmarks use this too.

use std::io::{Read, Write};
use std::num::NonZero;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

pub struct Pty {
    master: Box<dyn MasterPty + Send>,
    child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    output: Arc<Mutex<Output>>,
}

struct Output {
    emulator: vt100::Parser,
    bytes: Vec<u8>,
}

fn side(length: u16) -> NonZero<u16> {
    NonZero::new(length).unwrap()
}

impl Pty {
    /// Runs a line of `sh`.
    pub fn start(line: &str, (cols, rows): (u16, u16), directory: &Path, environment: &[(&str, String)]) -> Pty {
        let pair = portable_pty::native_pty_system().openpty(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new("sh");
        command.args(["-c", line]);
        command.cwd(directory);
        ["NO_COLOR", "COLORTERM", "COLORFGBG", "VISUAL"].into_iter().for_each(|name| command.env_remove(name));
        command.env("TERM", "xterm-256color");
        environment.iter().for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).unwrap();
        let output =
            Arc::new(Mutex::new(Output { emulator: vt100::Parser::new(side(rows), side(cols), 0), bytes: Vec::new() }));
        let (mut reader, shared) = (pair.master.try_clone_reader().unwrap(), Arc::clone(&output));
        std::thread::spawn(move || {
            let mut buffer = [0; 1 << 16];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                let mut output = shared.lock().unwrap();
                output.emulator.process(&buffer[..length]);
                output.bytes.extend(&buffer[..length]);
            }
        });
        Pty { keyboard: pair.master.take_writer().unwrap(), master: pair.master, child, output }
    }

    pub fn send(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn screen(&self) -> vt100::Screen {
        self.output.lock().unwrap().emulator.screen().clone()
    }

    /// Everything that the program has written.
    pub fn transcript(&self) -> String {
        String::from_utf8_lossy(&self.output.lock().unwrap().bytes).into_owned()
    }

    /// Waits for a whole frame of which `is_so` holds.
    #[track_caller]
    pub fn until(&mut self, what: &str, is_so: impl Fn(&vt100::Screen) -> bool) -> &mut Self {
        let started = Instant::now();
        loop {
            let output = self.output.lock().unwrap();
            let is_whole = !output.emulator.screen().alternate_screen() || output.bytes.ends_with(b"\x1b[?2026l");
            if is_whole && is_so(output.emulator.screen()) {
                break;
            }
            drop(output);
            assert!(started.elapsed() < Duration::from_secs(20), "never saw {what} on:\n{}", self.screen().contents());
            std::thread::sleep(Duration::from_millis(1));
        }
        self
    }

    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Self {
        self.until(&format!("{text:?}"), |screen| screen.contents().contains(text))
    }

    #[track_caller]
    pub fn loses(&mut self, text: &str) -> &mut Self {
        self.until(&format!("the end of {text:?}"), |screen| !screen.contents().contains(text))
    }

    pub fn resize(&mut self, cols: u16, rows: u16) -> &mut Self {
        self.output.lock().unwrap().emulator.screen_mut().set_size(side(rows), side(cols));
        self.master.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        self
    }

    pub fn process(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    /// Waits for the end, checks that the terminal is as it was found, and returns the exit status.
    #[track_caller]
    pub fn ends(&mut self) -> u32 {
        self.until("the usual screen", |screen| {
            !screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste()
        });
        let status = self.child.wait().unwrap().exit_code();
        assert_eq!(self.screen().mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        let modes = self.master.get_termios().unwrap().local_flags.bits();
        assert_eq!(modes & (libc::ECHO | libc::ICANON), libc::ECHO | libc::ICANON, "the terminal is still raw");
        status
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}

/// The number after a word of the status line, such as `gen`.
pub fn status(screen: &vt100::Screen, word: &str) -> Option<u64> {
    let line = screen.rows(0, screen.size().1.get()).find(|line| line.starts_with(" gen "))?;
    line.split_whitespace().skip_while(|&found| found != word).nth(1)?.replace(',', "").parse().ok()
}
