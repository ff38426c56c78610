//! Lets the screen's thread stop requests that are running or queued, without ever hitting one that must finish.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::cancel::Cancel;

#[derive(Clone)]
pub struct Interrupter {
    cancel: Cancel,
    /// Whether the work in hand may be stopped, and the number of the last request that is to be.
    state: Arc<Mutex<(bool, u64)>>,
}

impl Interrupter {
    pub fn new(cancel: Cancel) -> Self {
        Self { cancel, state: Arc::default() }
    }

    fn state(&self) -> MutexGuard<'_, (bool, u64)> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn stop_through(&self, number: u64) {
        let mut state = self.state();
        state.1 = number;
        if state.0 {
            self.cancel.set();
        }
    }

    /// Does work for the request with this number, which can be stopped if `is_allowed`.
    pub fn during<T>(&self, number: u64, is_allowed: bool, work: impl FnOnce() -> T) -> T {
        let mut state = self.state();
        state.0 = is_allowed;
        if is_allowed && number <= state.1 {
            self.cancel.set();
        }
        drop(state);
        let result = work();
        self.state().0 = false;
        self.cancel.clear();
        result
    }
}
