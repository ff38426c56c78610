//! One generation of a rectangle of bytes, by whichever method suits the rule's family.

use fearless_simd::{Level, Simd, prelude::*, u8x32, u8x64, u64x4, u64x8};

use super::lookups::Lookups;
use super::sums::Sums;
use crate::native::kernel::{self, LANES, Table};
use crate::rule::{Background, LifeLike, Rule};

/// `to` has rows of `width` cells. `from` has rows of `stride`, and starts a margin above and to the left of them.
pub struct Rows<'a> {
    pub from: &'a [u8],
    pub stride: usize,
    pub to: &'a mut [u8],
    pub width: usize,
}

/// Memory that is used again.
pub type Scratch = Vec<i32>;

pub struct Stencil {
    pub level: Level,
    pub range: i64,
    background: Background,
    states: u16,
    method: Method,
}

enum Method {
    /// For even generations, and for odd ones.
    Blocks(Box<[Table; 2]>),
    Lookups(Lookups),
    Sums(Sums),
}

impl Stencil {
    pub fn new(rule: &Rule, level: Level) -> Self {
        let table = |rule: &LifeLike, is_odd| Table::new(&LifeLike::from_fn(|block| rule.keeps(block, is_odd)));
        let method = match rule {
            Rule::LifeLike(rule) => Method::Blocks(Box::new([table(rule, false), table(rule, true)])),
            Rule::Table(rule) => Method::Lookups(Lookups::new(&rule.tree)),
            Rule::Range(rule) => Method::Sums(Sums::new(rule)),
        };
        Self { level, range: rule.range(), background: rule.background(), states: rule.states(), method }
    }

    /// How far it reads around the cells that it computes. What lies beyond the range makes no difference.
    pub fn margin(&self) -> i64 {
        if let Method::Sums(sums) = &self.method { sums.margin } else { 1 }
    }

    #[inline(always)]
    pub fn step<S: Simd>(&self, simd: S, Rows { from, stride, to, width }: Rows, scratch: &mut Scratch) {
        let flashes = self.background == Background::Flashing;
        let is_odd = flashes && from.iter().fold(0, |any, state| any | state) > 1;
        let ageing = Ageing {
            alive: self.background.state(is_odd),
            born: self.background.state(!is_odd),
            last: if flashes { self.background.state(is_odd) } else { (self.states - 1) as u8 },
        };
        if let Method::Sums(sums) = &self.method {
            sums.prepare(from, stride, ageing.alive, scratch);
        }
        let margin = self.margin() as usize;
        for (y, row) in to.chunks_exact_mut(width).enumerate() {
            for (x, to) in (0..).step_by(LANES).zip(row.as_chunks_mut::<LANES>().0) {
                let corner = y * stride + x;
                let own = u8x64::from_slice(simd, &from[corner + margin * (stride + 1)..][..LANES]);
                let lives = match &self.method {
                    Method::Lookups(lookups) => {
                        lookups.next(&from[corner..], stride, to);
                        continue;
                    }
                    Method::Blocks(tables) => {
                        blocks(simd, &tables[usize::from(is_odd)], &from[corner..], stride, ageing.alive)
                    }
                    Method::Sums(sums) => {
                        u8x64::from_slice(simd, &sums.lives(&scratch[corner..], stride, own.as_slice(), is_odd))
                    }
                };
                ageing.next(own, lives).store_slice(to);
            }
        }
    }
}

/// The states of a live cell now, of one in the next generation, and of one that is about to vanish.
struct Ageing {
    alive: u8,
    born: u8,
    last: u8,
}

impl Ageing {
    #[inline(always)]
    fn next<S: Simd>(&self, own: u8x64<S>, lives: u8x64<S>) -> u8x64<S> {
        let (zero, is_empty) = (u8x64::splat(own.simd, 0), own.simd_eq(0));
        let older = (is_empty | own.simd_eq(self.last)).select(zero, own + 1u8);
        ((is_empty | own.simd_eq(self.alive)) & !lives.simd_eq(0)).select(u8x64::splat(own.simd, self.born), older)
    }
}

/// Anything but 0 for each cell that the table keeps alive.
#[inline(always)]
fn blocks<S: Simd>(simd: S, table: &Table, from: &[u8], stride: usize, alive: u8) -> u8x64<S> {
    if const { S::u8s::LEN == LANES } {
        return some_blocks::<S, u64x8<S>>(simd, table, from, stride, alive);
    }
    let left: u8x32<S> = some_blocks::<S, u64x4<S>>(simd, table, from, stride, alive);
    left.combine(some_blocks::<S, u64x4<S>>(simd, table, &from[LANES / 2..], stride, alive))
}

#[inline(always)]
fn some_blocks<S: Simd, V: kernel::Rows<S>>(
    simd: S,
    table: &Table,
    from: &[u8],
    stride: usize,
    alive: u8,
) -> V::ByteVector {
    let [mut outer, mut middle] = [V::ByteVector::splat(simd, 0); 2];
    for x in 0..3 {
        for (y, shift) in [(0, 0), (1, 0), (2, 3)] {
            let is_alive =
                V::ByteVector::from_slice(simd, &from[y * stride + x..][..V::ByteVector::LEN]).simd_eq(alive);
            let bits = if y == 1 { &mut middle } else { &mut outer };
            *bits = is_alive.select(*bits + (1u8 << (x + shift)), *bits);
        }
    }
    table.fates::<S, V>(simd, outer, middle)
}
