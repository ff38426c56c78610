//! The run so far, as an animation.

use anyhow::{Result, ensure};

use super::snapshot::Snapshot;
use super::state::State;
use super::travel::{Gap, NotKept};
use super::undo::Undo;
use crate::db::Connection;
use crate::picture::{Animation, Framing};

/// From the board's start to `now`. Of a gap that cannot be computed again, it has only the ends.
pub fn film(
    connection: &mut Connection,
    undo: &Undo,
    now: &State,
    framing: Framing,
    is_sql_only: bool,
) -> Result<Animation> {
    let (moments, mut animation) = (undo.descent(), Animation::new(framing));
    let first = moments[0].snapshot.generation();
    ensure!(now.board.generation > first, "a GIF shows the run so far, so play first; a .png shows one generation");
    let strides = Animation::strides(now.board.generation - first);
    let goals: Vec<_> = [0]
        .into_iter()
        .chain(strides)
        .scan(first, |at, stride| {
            *at += stride;
            Some(*at)
        })
        .collect();
    let mut add = |snapshot: &Snapshot| animation.add(&snapshot.pattern(), &snapshot.palette);
    for pair in moments.windows(2) {
        let (kept, end) = (&*pair[0].snapshot, pair[1].snapshot.generation());
        let wanted =
            &goals[goals.partition_point(|&goal| goal < kept.generation())..goals.partition_point(|&goal| goal < end)];
        let missing = wanted.strip_prefix(&[kept.generation()]).inspect(|_| add(kept)).unwrap_or(wanted);
        if missing.is_empty() {
            continue;
        }
        let gap = Gap { kept, cause: &pair[1].cause, is_sql_only };
        match connection.rehearse(|tx| gap.replay(tx, now, missing, &mut |_| {}, &mut |snapshot| add(&snapshot))) {
            Err(error) if error.is::<NotKept>() && missing.len() == wanted.len() => add(kept),
            Err(error) if !error.is::<NotKept>() => return Err(error),
            _ => {}
        }
    }
    add(undo.present());
    Ok(animation)
}
