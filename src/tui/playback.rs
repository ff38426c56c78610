//! The clock of a run: when the next frame is due, and how fast the board really goes.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::worker::{Advance, Request};

pub const DEFAULT_SPEED: u64 = 30;
const MAX_SPEED: u64 = 1 << 60;
/// The rate is that of the frames in about this long.
const RATE_TIME: Duration = Duration::from_secs(1);

pub struct Playback {
    /// In generations a second.
    pub speed: u64,
    run: Option<Run>,
    /// What one generation takes in SQL, smoothed over the last few frames.
    pub step_time: Option<Duration>,
    /// Whether the native engines made the latest frame.
    pub is_native: bool,
}

/// Play, from one pause to the next.
struct Run {
    due: Instant,
    /// When the latest frame was asked for.
    asked: Option<Instant>,
    /// When each recent frame came, and how many generations on it was.
    frames: VecDeque<(Instant, u64)>,
}

impl Playback {
    pub fn new(speed: u64) -> Self {
        Self { speed: speed.clamp(1, MAX_SPEED), run: None, step_time: None, is_native: false }
    }

    pub fn is_playing(&self) -> bool {
        self.run.is_some()
    }

    pub fn set_playing(&mut self, is_playing: bool) {
        if is_playing != self.is_playing() {
            self.run = is_playing.then(|| Run { due: Instant::now(), asked: None, frames: VecDeque::new() });
        }
    }

    /// Doubles or halves the speed. Between 8 and 15 it changes over, so that 30 and 60 are on the way.
    pub fn change_speed(&mut self, is_faster: bool) {
        self.speed = match (self.speed, is_faster) {
            (8, true) => 15,
            (speed, true) => (2 * speed).min(MAX_SPEED),
            (speed, false) => speed.div_ceil(2),
        };
        self.run.iter_mut().for_each(|run| run.frames.clear());
    }

    /// The request for the next frame, if that is due.
    pub fn request(&mut self) -> Option<Request> {
        let run = self.run.as_mut().filter(|run| run.due <= Instant::now())?;
        Some(Request::Play { speed: self.speed, continues: run.asked.replace(Instant::now()).is_some() })
    }

    pub fn time_to_next(&self) -> Option<Duration> {
        self.run.as_ref().map(|run| run.due.saturating_duration_since(Instant::now()))
    }

    pub fn note(&mut self, Advance { generations, took, is_native }: Advance) {
        let each = took.div_f64(generations as f64);
        self.step_time = (!is_native).then(|| self.step_time.map_or(each, |average| (3 * average + each) / 4));
        self.is_native = is_native;
        let Some(run @ Run { asked: Some(_), .. }) = &mut self.run else { return };
        // A frame that was late is made up for, but not a backlog.
        run.due = run
            .asked
            .unwrap_or(run.due)
            .max(run.due + Duration::from_secs_f64((generations as f64 / self.speed as f64).min(1.0)));
        run.frames.push_back((Instant::now(), generations));
        while run.frames.len() > 2 && run.frames[1].0.elapsed() > RATE_TIME {
            run.frames.pop_front();
        }
    }

    /// The generations a second that have lately been reached.
    pub fn rate(&self) -> Option<f64> {
        let frames = &self.run.as_ref().filter(|run| run.frames.len() > 1)?.frames;
        let generations: f64 = frames.iter().skip(1).map(|frame| frame.1 as f64).sum();
        Some(generations / (frames[frames.len() - 1].0 - frames[0].0).as_secs_f64())
    }
}
