//! A set of small arrays, each known by its index, which several threads can add to at once.
//!
//! Unlike a general hash table it lets several look-ups overlap their waits for memory, which is most of what
//! HashLife does. It can grow only while no thread is using it.

use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use rayon::prelude::*;

/// How many bytes of free nodes a thread takes at a time.
const BLOCK_BYTES: usize = 4096;
/// In bytes. Less is not worth filling on several threads.
const SMALL_ARRAY: usize = 1 << 17;
/// The highest bit of an index, and an eighth of the indices below it, are left to the store.
pub const MOST_NODES: usize = 7 << 28;
const HUGE_PAGE: usize = 2 << 20;
const HUGE_ARRAY: usize = 2 * HUGE_PAGE;
const SALT: u64 = 0x9e37_79b9_7f4a_7c15;
/// The note of a new node.
pub const NO_NOTE: u32 = u32::MAX;

/// The arena must grow before it can take another node.
#[derive(Debug)]
pub struct Full;

/// Free nodes that only one thread will fill.
pub type Block = Range<u32>;

/// Node 0 is all zeros, and ends every chain. Any other node of zeros is free.
struct Node<const N: usize> {
    words: [AtomicU64; N],
    note: AtomicU32,
    /// The next node in the same bucket.
    next: AtomicU32,
}

impl<const N: usize> Node<N> {
    fn new(words: [u64; N], note: u32) -> Self {
        Self { words: words.map(AtomicU64::new), note: AtomicU32::new(note), next: AtomicU32::new(0) }
    }

    #[inline(always)]
    fn holds(&self, words: &[u64; N]) -> bool {
        self.words.iter().zip(words).fold(0, |any, (stored, word)| any | (stored.load(Relaxed) ^ word)) == 0
    }
}

pub struct Arena<const N: usize> {
    nodes: Vec<Node<N>>,
    /// The newest node for each hash.
    buckets: Vec<AtomicU32>,
    /// Where the nodes that no thread has been given start.
    unclaimed: AtomicUsize,
}

impl<const N: usize> Default for Arena<N> {
    fn default() -> Self {
        Self::of(vec![Node::new([0; N], 0)])
    }
}

impl<const N: usize> Clone for Arena<N> {
    fn clone(&self) -> Self {
        Self::of((0..self.len() as u32).map(|index| Node::new(self.words(index), self.note(index))).collect())
    }
}

impl<const N: usize> Arena<N> {
    const BLOCK: usize = BLOCK_BYTES / size_of::<Node<N>>();

    fn of(nodes: Vec<Node<N>>) -> Self {
        let mut arena = Self { unclaimed: AtomicUsize::new(nodes.len()), nodes, buckets: Vec::new() };
        arena.index(arena.len());
        arena
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    #[inline(always)]
    pub fn words(&self, index: u32) -> [u64; N] {
        let mut words = [0; N];
        for (word, stored) in words.iter_mut().zip(&self.nodes[index as usize].words) {
            *word = stored.load(Relaxed);
        }
        words
    }

    /// A note may name a node, which is then whole for any thread that reads the note.
    #[inline(always)]
    pub fn note(&self, index: u32) -> u32 {
        self.nodes[index as usize].note.load(Acquire)
    }

    #[inline(always)]
    pub fn set_note(&self, index: u32, note: u32) {
        self.nodes[index as usize].note.store(note, Release);
    }

    #[inline(always)]
    fn bucket(&self, words: &[u64; N]) -> &AtomicU32 {
        &self.buckets[hash(words) & (self.buckets.len() - 1)]
    }

    /// Starts to fetch what [`Self::first_guess`] will read.
    #[inline(always)]
    pub fn expect(&self, words: &[u64; N]) {
        prefetch(self.bucket(words));
    }

    /// The first node in an array's bucket, which most often is that array if any is. It starts to be fetched.
    #[inline(always)]
    pub fn first_guess(&self, words: &[u64; N]) -> u32 {
        self.fetched(std::hint::select_unpredictable(*words == [0; N], 0, self.bucket(words).load(Acquire)))
    }

    /// The same node if it is the array, and else the next in the bucket, or 0.
    #[inline(always)]
    pub fn better_guess(&self, guess: u32, words: &[u64; N]) -> u32 {
        let node = &self.nodes[guess as usize];
        self.fetched(std::hint::select_unpredictable(node.holds(words), guess, node.next.load(Relaxed)))
    }

    #[inline(always)]
    fn fetched(&self, index: u32) -> u32 {
        // A node may lie across two lines of the cache.
        let start = self.nodes.as_ptr().wrapping_add(index as usize);
        prefetch(start);
        prefetch(start.wrapping_add(1).wrapping_byte_sub(1));
        index
    }

    /// The index of an array, which is added if it is new.
    #[inline]
    pub fn intern(&self, words: &[u64; N], block: &mut Block) -> Result<u32, Full> {
        if *words == [0; N] {
            return Ok(0);
        }
        let bucket = self.bucket(words);
        loop {
            let first = bucket.load(Acquire);
            let mut index = first;
            while index != 0 {
                if self.nodes[index as usize].holds(words) {
                    return Ok(index);
                }
                index = self.nodes[index as usize].next.load(Relaxed);
            }
            if block.start == block.end {
                let start = self.unclaimed.fetch_add(Self::BLOCK, Relaxed);
                if start + Self::BLOCK > self.len() {
                    return Err(Full);
                }
                *block = start as u32..(start + Self::BLOCK) as u32;
            }
            let node = &self.nodes[block.start as usize];
            node.words.iter().zip(words).for_each(|(stored, &word)| stored.store(word, Relaxed));
            node.next.store(first, Relaxed);
            if bucket.compare_exchange(first, block.start, AcqRel, Relaxed).is_ok() {
                block.start += 1;
                return Ok(block.start - 1);
            }
            // Another thread came first, perhaps with the same words.
            node.words.iter().for_each(|stored| stored.store(0, Relaxed));
        }
    }

    pub fn bytes(&self) -> usize {
        Self::bytes_for(self.len())
    }

    fn bytes_for(nodes: usize) -> usize {
        let bytes = nodes * size_of::<Node<N>>();
        // The last huge page is resident even if hardly used.
        bytes + if 2 * bytes >= HUGE_ARRAY { HUGE_PAGE } else { 0 } + Self::buckets_for(nodes) * size_of::<AtomicU32>()
    }

    fn buckets_for(nodes: usize) -> usize {
        (nodes + nodes / 2).next_power_of_two()
    }

    /// If a thread has found it full: adds a few blocks and `share` of its size, or what fits in `room` further bytes.
    pub fn grow_if_full(&mut self, share: f64, room: usize) -> Result<(), Full> {
        let old = self.len();
        if *self.unclaimed.get_mut() <= old {
            return Ok(());
        }
        *self.unclaimed.get_mut() = old;
        let blocks = std::iter::successors(Some(4 + (share * old as f64) as usize / Self::BLOCK), |&blocks| {
            (blocks > 1).then_some(blocks / 2)
        });
        let fits = |&length: &usize| length < MOST_NODES && Self::bytes_for(length) - self.bytes() <= room;
        let length = blocks.map(|blocks| old + blocks * Self::BLOCK).find(fits).ok_or(Full)?;
        if length > self.nodes.capacity() {
            reserve_huge(&mut self.nodes, 2 * length);
        }
        if Self::buckets_for(length) > self.buckets.len() {
            self.index(length);
        }
        lengthen(&mut self.nodes, length, || Node::new([0; N], NO_NOTE));
        Ok(())
    }

    /// Makes buckets enough for `length` nodes.
    fn index(&mut self, length: usize) {
        // Resized and not replaced, because the allocator would keep the old memory.
        self.buckets.clear();
        self.buckets.shrink_to(Self::buckets_for(length));
        reserve_huge(&mut self.buckets, Self::buckets_for(length));
        lengthen(&mut self.buckets, Self::buckets_for(length), AtomicU32::default);
        let mask = self.buckets.len() - 1;
        for (index, node) in (0..).zip(&mut self.nodes) {
            let words = node.words.each_mut().map(|word| *word.get_mut());
            if words != [0; N] {
                *node.next.get_mut() = std::mem::replace(self.buckets[hash(&words) & mask].get_mut(), index);
            }
        }
    }

    /// Starts to collect garbage. Until the sweep, each node's link holds its mark, so nothing can be looked up.
    pub fn unmark(&mut self) {
        self.nodes.iter_mut().for_each(|node| *node.next.get_mut() = 0);
    }

    /// Whether the node was not marked before.
    pub fn mark(&mut self, index: u32) -> bool {
        std::mem::replace(self.nodes[index as usize].next.get_mut(), 1) == 0
    }

    /// Turns each mark into the index that the node will have after the sweep.
    pub fn number_marked(&mut self) {
        let marks = self.nodes.iter_mut().map(|node| node.next.get_mut()).filter(|mark| **mark != 0);
        marks.zip(1..).for_each(|(mark, index)| *mark = index);
    }

    /// 0 for a node that is not marked.
    pub fn new_index(&self, index: u32) -> u32 {
        self.nodes[index as usize].next.load(Relaxed)
    }

    pub fn rewrite(&mut self, index: u32, words: [u64; N], note: u32) {
        let node = &mut self.nodes[index as usize];
        (node.words, node.note) = (words.map(AtomicU64::new), AtomicU32::new(note));
    }

    /// Drops the nodes that are not marked. All blocks are then void.
    pub fn sweep(&mut self) {
        *self.nodes[0].next.get_mut() = 1;
        self.nodes.retain_mut(|node| std::mem::take(node.next.get_mut()) != 0);
        self.nodes.shrink_to_fit();
        *self.unclaimed.get_mut() = self.len();
        self.index(self.len());
    }
}

#[inline(always)]
fn prefetch<T>(_place: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: this is only a hint, and any address will do.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_place.cast())
    };
}

#[inline(always)]
fn hash<const N: usize>(words: &[u64; N]) -> usize {
    let mut hash = 0u64;
    for (pair, &[a, b]) in (0..).zip(words.as_chunks().0) {
        let product = u128::from(a ^ SALT.rotate_left(7 * pair)) * u128::from(b ^ 0xd6e8_feb8_6659_fd93);
        hash = hash.wrapping_add(product as u64 ^ (product >> 64) as u64);
    }
    hash as usize
}

/// Lengthens a vector on all threads, since the first touch of its memory is slow.
fn lengthen<T: Send>(items: &mut Vec<T>, length: usize, item: impl Fn() -> T + Send + Sync) {
    if (length - items.len()) * size_of::<T>() < SMALL_ARRAY {
        return items.resize_with(length, item);
    }
    items.par_extend(
        (items.len()..length).into_par_iter().with_min_len(SMALL_ARRAY / 4 / size_of::<T>()).map(|_| item()),
    );
}

/// Makes room for `length` items. Look-ups go all over these arrays, so large ones ask for huge pages.
fn reserve_huge<T>(items: &mut Vec<T>, length: usize) {
    items.reserve_exact(length.saturating_sub(items.len()));
    #[cfg(target_os = "linux")]
    if let bytes @ HUGE_ARRAY.. = items.capacity() * size_of::<T>() {
        let offset = items.as_ptr().addr() % 4096;
        let start = items.as_mut_ptr().cast::<u8>().wrapping_sub(offset);
        // SAFETY: the advice covers the pages that the vector lies in, and changes no memory.
        unsafe { libc::madvise(start.cast(), bytes + offset, libc::MADV_HUGEPAGE) };
    }
}
