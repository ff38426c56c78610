//! Life and its kin: for each of the 512 ways to fill a 3x3 block, is its centre alive next?

use super::background::Background;
use super::block::{CENTRE, MOORE, Neighbourhood, images};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LifeLike {
    pub(super) table: [u64; 8],
    /// 2, or more in a Generations rule, where a cell that fails to survive ages through the further states.
    pub(super) states: u16,
}

/// A rule that looks only at how many neighbours are alive. Bit `n` is set if `n` neighbours qualify.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Totalistic {
    pub birth: u16,
    pub survival: u16,
}

impl Totalistic {
    pub const LIFE: Self = Self { birth: 1 << 3, survival: 1 << 2 | 1 << 3 };
}

impl LifeLike {
    pub fn life() -> LifeLike {
        static LIFE: std::sync::LazyLock<LifeLike> =
            std::sync::LazyLock::new(|| LifeLike::counting(MOORE, Totalistic::LIFE));
        *LIFE
    }

    pub fn from_fn(lives: impl Fn(Neighbourhood) -> bool) -> LifeLike {
        let mut table = [0; 8];
        for block in (0..512).filter(|&block| lives(block)) {
            table[usize::from(block / 64)] |= 1 << (block % 64);
        }
        LifeLike { table, states: 2 }
    }

    fn counting(neighbours: Neighbourhood, counts: Totalistic) -> LifeLike {
        LifeLike::from_fn(|block| {
            let wanted = if block & CENTRE == 0 { counts.birth } else { counts.survival };
            wanted >> (block & neighbours).count_ones() & 1 == 1
        })
    }

    pub fn lives(&self, block: Neighbourhood) -> bool {
        self.table[usize::from(block / 64)] >> (block % 64) & 1 == 1
    }

    pub fn background(&self) -> Background {
        Background::of(self.lives(0), self.lives(511))
    }

    /// [`Self::lives`] for the cells that are kept, which are those that differ from the background.
    pub fn keeps(&self, block: Neighbourhood, is_odd_generation: bool) -> bool {
        let [now, next] = [is_odd_generation, !is_odd_generation].map(|is_odd| self.background().is_alive(is_odd));
        self.lives(if now { block ^ 511 } else { block }) != next
    }

    pub fn with_states(self, states: u16) -> LifeLike {
        LifeLike { states, ..self }
    }

    pub fn states(&self) -> u16 {
        self.states
    }

    pub fn is_life(&self) -> bool {
        *self == LifeLike::life()
    }

    /// The rule's counts, if it depends only on how many of the eight neighbours are alive.
    pub fn totalistic(&self) -> Option<Totalistic> {
        self.counts_among(MOORE)
    }

    /// Whether turning or mirroring a pattern leaves its fate the same.
    pub fn is_isotropic(&self) -> bool {
        (0..512).all(|block| images(block).into_iter().all(|image| self.lives(image) == self.lives(block)))
    }

    /// Whether the cells are hexagons, which a pattern can be turned and mirrored on in twelve ways.
    pub fn is_hexagonal(&self) -> bool {
        // The neighbours in order round the hexagon: NW, N, E, SE, S, W.
        const RING: [usize; 6] = [8, 7, 3, 0, 1, 5];
        let image = |block: Neighbourhood, to: fn(usize) -> usize| {
            (0..6).fold(block & CENTRE, |image, at| image | (block >> RING[at] & 1) << RING[to(at)])
        };
        let images = |block| [image(block, |at| (at + 1) % 6), image(block, |at| 5 - at)];
        !self.is_isotropic()
            && (0..512).all(|block| images(block).map(|image| self.lives(image)) == [self.lives(block); 2])
    }

    pub(super) fn counts_among(&self, neighbours: Neighbourhood) -> Option<Totalistic> {
        let counts = |centre| {
            let living = (0..512).filter(|&block| block & CENTRE == centre && self.lives(block));
            living.fold(0, |counts, block| counts | 1 << (block & neighbours).count_ones())
        };
        let counts = Totalistic { birth: counts(0), survival: counts(CENTRE) };
        (LifeLike::counting(neighbours, counts).table == self.table).then_some(counts)
    }
}
