//! Counting the board's objects for the side pane, on a thread of its own.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::{Duration, Instant};

use crate::analysis::{self, Tally};
use crate::native::World;
use crate::pattern::{BoardRule, Capacity};
use crate::simulation::Snapshot;

/// A larger board would take seconds.
const MOST_CELLS: u128 = 100_000;

pub struct Count {
    pub generation: u64,
    pub tallies: Vec<Tally>,
    pub unsettled: usize,
}

#[derive(Default)]
pub struct ObjectCounter {
    /// `None` if the board has no objects to speak of: its rule is unknown, or it is too large.
    pub latest: Option<Count>,
    counted: Option<Arc<Snapshot>>,
    running: Option<(Receiver<Option<Count>>, Instant)>,
    /// It rests between counts, so that it takes little from the run.
    rested: Option<Instant>,
}

impl ObjectCounter {
    /// Starts on the board if that is due. Says whether there is a new count.
    pub fn follow(&mut self, board: &Arc<Snapshot>) -> bool {
        if let Some((answer, started)) = &self.running {
            let answer = answer.try_recv();
            if matches!(answer, Err(TryRecvError::Empty)) {
                return false;
            }
            self.rested = Some(Instant::now() + Duration::from_millis(100).max(started.elapsed()));
            (self.latest, self.running) = (answer.ok().flatten(), None);
            return true;
        }
        let is_counted = self.counted.as_ref().is_some_and(|counted| Arc::ptr_eq(counted, board));
        if !is_counted && self.rested.is_none_or(|rested| rested <= Instant::now()) {
            let ((sender, answer), board) = (mpsc::channel(), Arc::clone(self.counted.insert(Arc::clone(board))));
            std::thread::spawn(move || sender.send(count(&board)));
            self.running = Some((answer, Instant::now()));
        }
        false
    }
}

fn count(Snapshot { state, cells, .. }: &Snapshot) -> Option<Count> {
    let (BoardRule::Known(rule), ..=MOST_CELLS) = (state.rule(), state.population()) else { return None };
    let layers = rule.phased(cells.layers(Capacity::Table).ok()?.into_owned(), state.board.generation);
    let world = World::new(rule, state.board.topology, &Default::default()).ok()?;
    let objects = analysis::objects(&layers, &world, &Default::default()).ok()?;
    let unsettled = objects.iter().filter(|object| object.species().is_none()).count();
    Some(Count { generation: state.board.generation, tallies: Tally::of(&objects), unsettled })
}
