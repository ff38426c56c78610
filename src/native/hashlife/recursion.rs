//! HashLife's recursion, as one thread runs it.
//!
//! A square's future takes three stages: the futures of nine overlapping squares of half its width, those of four
//! squares made of the nine, and the square made of the four. A step need not be a power of two: the part that is not
//! goes into the second stage.
//!
//! Nearly all the time would go in waiting for memory, a few squares at a time. So the recursion keeps its own *frames*,
//! which take turns: each asks for the memory that it needs next, and lets the others work until that has come.
//!
//! Threads need no shared queue. All start from the root, and mark the squares that they are working on. A thread
//! leaves another's squares until it has nothing else to do, and then joins in. Should two compute the same future,
//! they get the same node.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::base;
use crate::cancel::Cancel;
use crate::native::field::Compiled;
use crate::quadtree::{Claim, Full, Future, Level, NodeId, Quadrants, Root, Store};

/// The generations in the future of four leaves of bits. A shorter step saves nothing.
pub const BASE_STEP: u64 = 16;
/// How many frames are worked on at once, if there are so many.
const AT_ONCE: usize = 12;
/// Past this many, a frame is begun only if no other can go on.
const MANY_FRAMES: usize = 1 << 14;
/// How many turns pass between looks at the clock, and at what other threads have finished.
const TURNS_PER_LOOK: u32 = 128;

/// Why a step was abandoned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Memory,
    Deadline,
    Cancelled,
}

impl From<Full> for Stop {
    fn from(_: Full) -> Self {
        Stop::Memory
    }
}

/// What all threads of a step have in common.
pub struct Shared<'a> {
    pub store: &'a Store,
    pub rule: &'a Compiled,
    pub cancel: &'a Cancel,
    pub deadline: Option<Instant>,
    /// Set when the threads that only help may stop.
    pub is_over: AtomicBool,
}

/// What a frame does next, once it has all the futures that it has asked for. The value is how many squares it makes.
#[derive(Clone, Copy, Default)]
enum Stage {
    #[default]
    Nine = 5,
    Four = 4,
    One = 1,
    /// The frame that asks for the root's future.
    Answer = 0,
}

/// The place of one future in a frame.
#[derive(Clone, Copy)]
struct Slot {
    frame: u32,
    index: u32,
}

/// The work on one square's future.
#[derive(Clone, Default)]
struct Frame {
    square: NodeId,
    /// The node whose note is that future.
    memo: NodeId,
    /// Whether another thread began on the square first.
    has_joined: bool,
    stage: Stage,
    /// The level of the squares that it asks about, the generations that it asks for now, and those for the next stage.
    level: Level,
    generations: u64,
    later: u64,
    futures: [NodeId; 9],
    /// The squares that this stage makes, from the first on, and their ids as far as they are known.
    joins: [Quadrants; 5],
    ids: [NodeId; 5],
    missing: u32,
    /// Whoever asked first. Others are rare.
    asker: Option<Slot>,
    others: Vec<Slot>,
}

#[derive(Clone, Copy)]
struct Question {
    square: NodeId,
    memo: NodeId,
    slot: Slot,
}

struct Recursion<'a> {
    shared: &'a Shared<'a>,
    store: &'a Store,
    claim: Claim,
    thread: u32,
    frames: Vec<Frame>,
    free: Vec<u32>,
    /// The frames that are waiting for memory: for their squares' buckets, and then for the nodes.
    expecting: VecDeque<u32>,
    guessing: VecDeque<u32>,
    /// The latest is taken up first, which keeps the frames few.
    questions: Vec<Question>,
    /// About squares that another thread is working on.
    put_off: Vec<Question>,
    /// The frames, by memo, with which it has joined in. To take over the marks would make the other thread join in too.
    joined: FxHashMap<NodeId, u32>,
}

impl Shared<'_> {
    /// The middle half of the root, after at most a quarter of its width in generations.
    pub fn future(&self, root: Root, generations: u64, claim: &mut Claim, thread: u32) -> Result<NodeId, Stop> {
        let frames = vec![Frame { stage: Stage::Answer, level: root.level, generations, ..Frame::default() }];
        let (free, expecting, guessing, questions, put_off, joined) = Default::default();
        // A copy of the claim, since the threads' claims lie side by side and each change would evict the others.
        let mut recursion = Recursion {
            shared: self,
            store: self.store,
            claim: claim.clone(),
            thread,
            frames,
            free,
            expecting,
            guessing,
            questions,
            put_off,
            joined,
        };
        let future = recursion.ask(0, [root.id]).and_then(|()| recursion.run());
        for (number, frame) in (0..).zip(&recursion.frames) {
            if self.store.future(frame.memo) == Future::under_way(thread, number) {
                self.store.set_future(frame.memo, Future::UNKNOWN);
            }
        }
        *claim = recursion.claim;
        future
    }

    fn check_limits(&self) -> Result<(), Stop> {
        match self.deadline {
            _ if self.cancel.is_set() || self.is_over.load(Ordering::Relaxed) => Err(Stop::Cancelled),
            Some(deadline) if Instant::now() > deadline => Err(Stop::Deadline),
            _ => Ok(()),
        }
    }
}

impl Recursion<'_> {
    fn run(&mut self) -> Result<NodeId, Stop> {
        for turn in (0..TURNS_PER_LOOK).cycle() {
            if turn == 0 {
                self.shared.check_limits()?;
            }
            self.gather(turn == 0)?;
            if self.frames[0].missing == 0 {
                break;
            }
            // Queues of equal length give both kinds of fetch the same time.
            while self.expecting.len() > self.guessing.len()
                && let Some(number) = self.expecting.pop_front()
            {
                let Frame { stage, joins, ids, .. } = &mut self.frames[number as usize];
                self.store.guess(&joins[..*stage as usize], ids);
                self.guessing.push_back(number);
            }
            if let Some(number) = self.guessing.pop_front() {
                self.advance(number)?;
            }
        }
        Ok(self.frames[0].futures[0])
    }

    fn count_ready(&self) -> usize {
        self.expecting.len() + self.guessing.len()
    }

    /// Takes up questions until enough frames can go on.
    fn gather(&mut self, looks_at_others: bool) -> Result<(), Stop> {
        let wanted = if self.frames.len() - self.free.len() < MANY_FRAMES { AT_ONCE } else { 1 };
        while self.count_ready() < wanted
            && let Some(question) = self.questions.pop()
        {
            self.take_up(question)?;
        }
        if self.put_off.is_empty() || !(looks_at_others || self.count_ready() == 0) {
            return Ok(());
        }
        let mut put_off = std::mem::take(&mut self.put_off);
        put_off.retain(|question| {
            self.store.future(question.memo).known().map(|known| self.answer(question.slot, known)).is_none()
        });
        // The largest square has the most that the other thread has not begun.
        let levels = put_off.iter().map(|question| self.frames[question.slot.frame as usize].level);
        if let Some((_, index)) = levels.zip(0..).max().filter(|_| self.count_ready() == 0) {
            let question = put_off.swap_remove(index);
            match self.joined.get(&question.memo) {
                Some(&frame) => self.frames[frame as usize].others.push(question.slot),
                None => self.begin(question, true)?,
            }
        }
        self.put_off = put_off;
        Ok(())
    }

    #[inline(always)]
    fn take_up(&mut self, question: Question) -> Result<(), Stop> {
        let future = self.store.future(question.memo);
        match (future.known(), future.worker()) {
            (Some(known), _) => self.answer(question.slot, known),
            (_, Some((thread, frame))) if thread == self.thread => {
                self.frames[frame as usize].others.push(question.slot)
            }
            (_, Some(_)) => self.put_off.push(question),
            (None, None) => self.begin(question, false)?,
        }
        Ok(())
    }

    #[inline(always)]
    fn begin(&mut self, Question { square, memo, slot }: Question, joins_in: bool) -> Result<(), Stop> {
        let Frame { level, generations, .. } = self.frames[slot.frame as usize];
        if level == self.store.grain.level() + 1 {
            let future = self.base_case(square, generations as u32)?;
            self.store.set_future(memo, Future::of(future));
            self.answer(slot, future);
            return Ok(());
        }
        let number =
            self.free.pop().unwrap_or_else(|| (self.frames.len() as u32, self.frames.push(Frame::default())).0);
        let half = 1u64.checked_shl(level - 3).unwrap_or(u64::MAX);
        let (frame, first) = (&mut self.frames[number as usize], if generations >= half { half } else { 0 });
        (frame.square, frame.memo, frame.stage, frame.asker) = (square, memo, Stage::Nine, Some(slot));
        (frame.level, frame.generations, frame.later) = (level - 1, first, generations - first);
        frame.has_joined = joins_in;
        match joins_in {
            true => _ = self.joined.insert(memo, number),
            false => self.store.set_future(memo, Future::under_way(self.thread, number)),
        }
        self.start_stage(number);
        Ok(())
    }

    #[inline(never)]
    fn base_case(&mut self, square: NodeId, generations: u32) -> Result<NodeId, Full> {
        let [nw, ne, sw, se] = self.store.quadrants(square);
        let leaves = [self.store.leaf(nw), self.store.leaf(ne), self.store.leaf(sw), self.store.leaf(se)];
        self.store.share_leaf(&base::future(self.shared.rule, &leaves, generations), &mut self.claim)
    }

    /// For a frame that has all the futures that it has asked for.
    fn start_stage(&mut self, number: u32) {
        let Frame { stage, square, futures: nine, joins, .. } = &mut self.frames[number as usize];
        match stage {
            Stage::Nine => {
                let [nw, ne, sw, se] = self.store.grandchildren(*square);
                *joins = [
                    [nw[1], ne[0], nw[3], ne[2]],
                    [nw[2], nw[3], sw[0], sw[1]],
                    [nw[3], ne[2], sw[1], se[0]],
                    [ne[2], ne[3], se[0], se[1]],
                    [sw[1], se[0], sw[3], se[2]],
                ];
                self.store.expect(joins);
            }
            Stage::Four => {
                for (join, corner) in joins.iter_mut().zip([0, 1, 3, 4]) {
                    *join = [nine[corner], nine[corner + 1], nine[corner + 3], nine[corner + 4]];
                }
                self.store.expect(&joins[..4]);
            }
            Stage::One => {
                joins[0] = [nine[0], nine[1], nine[2], nine[3]];
                self.store.expect(&joins[..1]);
            }
            Stage::Answer => return,
        }
        self.expecting.push_back(number);
    }

    /// Ends a frame's stage, unless it has to wait for more nodes.
    #[inline(always)]
    fn advance(&mut self, number: u32) -> Result<(), Stop> {
        let frame = &mut self.frames[number as usize];
        let Frame { joins, ids, .. } = frame;
        match frame.stage {
            Stage::Nine if self.store.confirm(joins, ids, &mut self.claim)? => {
                frame.stage = Stage::Four;
                let ([nw, ne, sw, se], [north, west, middle, east, south]) = (self.store.quadrants(frame.square), *ids);
                self.ask(number, [nw, north, ne, west, middle, east, sw, south, se])?;
            }
            Stage::Four if self.store.confirm(&joins[..4], ids, &mut self.claim)? => {
                (frame.stage, frame.generations) = (Stage::One, frame.later);
                let [nw, ne, sw, se, _] = *ids;
                self.ask(number, [nw, ne, sw, se])?;
            }
            Stage::One if self.store.confirm(&joins[..1], ids, &mut self.claim)? => {
                let future = ids[0];
                self.finish(number, future)
            }
            _ => self.guessing.push_back(number),
        }
        Ok(())
    }

    /// Fills in the futures that are known, and leaves a question for each of the others.
    #[inline(always)]
    fn ask<const N: usize>(&mut self, number: u32, squares: [NodeId; N]) -> Result<(), Stop> {
        let (frame, mut memos, mut unknown) = (&mut self.frames[number as usize], squares, 0u32);
        if frame.generations == 0 && frame.level > self.store.grain.level() + 1 {
            for (future, square) in frame.futures.iter_mut().zip(squares) {
                let [nw, ne, sw, se] = self.store.grandchildren(square);
                *future = self.store.share_branch([nw[3], ne[2], sw[1], se[0]], &mut self.claim)?;
            }
        } else {
            if 1u64.checked_shl(frame.level - 2) != Some(frame.generations) {
                for memo in memos.iter_mut().filter(|memo| **memo != NodeId::EMPTY) {
                    *memo = self.store.near_memo(*memo, frame.generations, &mut self.claim)?;
                }
            }
            for (index, &memo) in memos.iter().enumerate() {
                let future = self.store.future(memo).known();
                frame.futures[index] = future.unwrap_or_default();
                unknown |= u32::from(future.is_none()) << index;
            }
        }
        frame.missing = unknown.count_ones();
        if unknown == 0 {
            self.start_stage(number);
        }
        while unknown != 0 {
            // Two threads that start from opposite corners meet least.
            let index = if self.thread.is_multiple_of(2) { unknown.ilog2() } else { unknown.trailing_zeros() };
            unknown ^= 1 << index;
            let slot = Slot { frame: number, index };
            self.questions.push(Question { square: squares[index as usize], memo: memos[index as usize], slot });
        }
        Ok(())
    }

    #[inline(always)]
    fn answer(&mut self, slot: Slot, future: NodeId) {
        let frame = &mut self.frames[slot.frame as usize];
        frame.futures[slot.index as usize] = future;
        frame.missing -= 1;
        if frame.missing == 0 {
            self.start_stage(slot.frame);
        }
    }

    #[inline(always)]
    fn finish(&mut self, number: u32, future: NodeId) {
        let Frame { memo, has_joined, .. } = self.frames[number as usize];
        self.store.set_future(memo, Future::of(future));
        if has_joined {
            self.joined.remove(&memo);
        }
        while let frame = &mut self.frames[number as usize]
            && let Some(slot) = frame.asker.take().or_else(|| frame.others.pop())
        {
            self.answer(slot, future);
        }
        self.free.push(number);
    }
}
