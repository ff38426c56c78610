//! The thread that holds the simulation, so that the screen and the keys never wait for DuckDB.

mod building;
mod interrupter;
mod messages;
mod queries;
mod rows;
mod service;

use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};

use crate::cancel::Cancel;
use crate::simulation::Simulation;
use interrupter::Interrupter;
pub use messages::{Advance, Answer, Build, Frame, Reply, Request};
pub use rows::Rows;

pub struct Worker {
    requests: Sender<(u64, Request)>,
    replies: Receiver<Reply>,
    thread: JoinHandle<Simulation>,
    interrupter: Interrupter,
    sent: u64,
    done: u64,
    /// When it began the request in hand.
    since: Instant,
}

impl Worker {
    pub fn start(simulation: Simulation) -> Result<(Worker, Frame)> {
        let ((requests, inbox), (outbox, replies)) = (mpsc::channel(), mpsc::channel());
        let interrupter = Interrupter::new(simulation.cancel().clone());
        let (service, first) = service::Service::new(simulation, outbox, interrupter.clone())?;
        let thread = thread::Builder::new().stack_size(8 << 20).spawn(move || service.serve(&inbox))?;
        Ok((Worker { requests, replies, thread, interrupter, sent: 0, done: 0, since: Instant::now() }, first))
    }

    /// Returns the request's number.
    pub fn send(&mut self, request: Request) -> u64 {
        self.since = if self.is_busy() { self.since } else { Instant::now() };
        self.sent += 1;
        // If the thread is gone, `receive` says so.
        let _ = self.requests.send((self.sent, request));
        self.sent
    }

    pub fn receive(&mut self) -> Result<Option<Reply>> {
        match self.replies.try_recv() {
            Ok(Reply::Done(number)) => {
                (self.done, self.since) = (number, Instant::now());
                Ok(Some(Reply::Done(number)))
            }
            Ok(reply) => Ok(Some(reply)),
            Err(TryRecvError::Empty) => Ok(None),
            Err(TryRecvError::Disconnected) => bail!("the simulation has stopped unexpectedly"),
        }
    }

    pub fn is_busy(&self) -> bool {
        self.done < self.sent
    }

    pub fn is_done_with(&self, number: u64) -> bool {
        self.done >= number
    }

    /// For how long it has been at one request.
    pub fn busy_time(&self) -> Duration {
        if self.is_busy() { self.since.elapsed() } else { Duration::ZERO }
    }

    /// Stops the steps and queries that have been sent so far.
    pub fn interrupt(&self) {
        self.interrupter.stop_through(self.sent);
    }

    /// Waits until edits that are still queued have been written.
    pub fn finish(self, impatience: &Cancel) -> Result<Simulation> {
        self.interrupt();
        drop(self.requests);
        while !self.thread.is_finished() {
            impatience.check()?;
            thread::sleep(Duration::from_millis(2));
        }
        self.thread.join().map_err(|_| anyhow!("the simulation has stopped unexpectedly"))
    }
}
