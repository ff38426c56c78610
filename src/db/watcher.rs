//! Turns a [`Cancel`] into DuckDB interrupts.
//!
//! An interrupt that arrives between two statements is lost, so it is sent again and again. It is sent only while
//! the watcher is armed, so that it never hits a COMMIT or a ROLLBACK.

use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use duckdb::InterruptHandle;

use crate::cancel::Cancel;

pub struct Watcher {
    armed: Arc<Mutex<bool>>,
}

impl Watcher {
    pub fn start(connection: Arc<InterruptHandle>, cancel: Cancel) -> Self {
        let armed = Arc::new(Mutex::new(false));
        let watched = Arc::downgrade(&armed);
        thread::spawn(move || {
            while let Some(armed) = watched.upgrade() {
                let guard = armed.lock().unwrap_or_else(PoisonError::into_inner);
                if *guard && cancel.is_set() {
                    connection.interrupt();
                }
                drop(guard);
                thread::sleep(Duration::from_millis(20));
            }
        });
        Self { armed }
    }

    pub fn arm(&self, armed: bool) {
        *self.armed.lock().unwrap_or_else(PoisonError::into_inner) = armed;
    }
}
