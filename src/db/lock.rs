//! A lock that lasts.
//!
//! DuckDB's lock on a file belongs to the process, which loses it on closing any other handle to that file, as
//! `read_patterns('*')` does. So one byte of it is exchanged for a lock that belongs to a handle of our own.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

/// DuckDB must have the file open for writing. Dropping the result before DuckDB lets go would end both locks.
pub fn secure(path: &Path) -> io::Result<File> {
    let file = OpenOptions::new().read(true).write(true).open(path)?;
    for (command, kind) in [(libc::F_SETLK, libc::F_UNLCK), (libc::F_OFD_SETLK, libc::F_WRLCK)] {
        // SAFETY: flock is plain numbers, and fcntl only reads it.
        unsafe {
            let byte = libc::flock { l_type: kind as _, l_start: 1 << 62, l_len: 1, ..std::mem::zeroed() };
            // On a file system that has no such locks, DuckDB's own is all there can be.
            libc::fcntl(file.as_raw_fd(), command, &byte);
        }
    }
    Ok(file)
}
