//! Ctrl-C and SIGTERM: the first asks the work to stop, and a second ends the process at once.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use signal_hook::consts::SIGINT;
use signal_hook::flag;

use crate::cancel::Cancel;

static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(|| Arc::new(AtomicUsize::new(SIGINT as usize)));

/// Makes each of `signals` set `cancel`. Until then they end the process, as is right while it waits for input.
pub fn catch(signals: &[i32], cancel: &Cancel) -> Result<()> {
    for &signal in signals {
        flag::register_conditional_shutdown(signal, 128 + signal, cancel.flag())?;
    }
    note(signals, cancel)
}

/// Like [`catch`], but a second signal does no more than the first, for callers that must clean up.
pub fn note(signals: &[i32], cancel: &Cancel) -> Result<()> {
    for &signal in signals {
        flag::register_usize(signal, Arc::clone(&RECEIVED), signal as usize)?;
        flag::register(signal, cancel.flag())?;
    }
    Ok(())
}

/// Waits for input. A signal meanwhile counts as the second one, because a blocked read would not notice a first.
pub fn while_waiting<T>(cancel: &Cancel, wait: impl FnOnce() -> T) -> Result<T> {
    cancel.check()?;
    cancel.set();
    let input = wait();
    cancel.clear();
    Ok(input)
}

/// 130 after Ctrl-C, 143 after SIGTERM.
pub fn exit_status() -> u8 {
    128 + RECEIVED.load(Ordering::Relaxed) as u8
}
