//! A rule as its table.

use super::block::{CENTRE, MOORE, Neighbourhood, images};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule {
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

impl Rule {
    pub fn life() -> Rule {
        static LIFE: std::sync::LazyLock<Rule> = std::sync::LazyLock::new(|| Rule::counting(MOORE, Totalistic::LIFE));
        *LIFE
    }

    pub fn from_fn(lives: impl Fn(Neighbourhood) -> bool) -> Rule {
        let mut table = [0; 8];
        for block in (0..512).filter(|&block| lives(block)) {
            table[usize::from(block / 64)] |= 1 << (block % 64);
        }
        Rule { table, states: 2 }
    }

    fn counting(neighbours: Neighbourhood, counts: Totalistic) -> Rule {
        Rule::from_fn(|block| {
            let wanted = if block & CENTRE == 0 { counts.birth } else { counts.survival };
            wanted >> (block & neighbours).count_ones() & 1 == 1
        })
    }

    pub fn lives(&self, block: Neighbourhood) -> bool {
        self.table[usize::from(block / 64)] >> (block % 64) & 1 == 1
    }

    /// The next state of the middle one of nine cells, which are in reading order.
    pub fn next(&self, block: [u8; 9]) -> u8 {
        let is_alive =
            block[4] < 2 && self.lives(block.iter().fold(0, |bits, &state| 2 * bits + u16::from(state == 1)));
        match block[4] {
            _ if is_alive => 1,
            0 => 0,
            state => ((u16::from(state) + 1) % self.states) as u8,
        }
    }

    pub fn states(&self) -> u16 {
        self.states
    }

    pub fn is_two_state(&self) -> bool {
        self.states == 2
    }

    pub fn check_has_state(&self, state: u8) -> anyhow::Result<()> {
        let states = self.states;
        anyhow::ensure!(
            u16::from(state) < states,
            "it has cells in state {state}, but the rule {self} has only {states} states"
        );
        Ok(())
    }

    pub fn is_life(&self) -> bool {
        *self == Rule::life()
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
        (Rule::counting(neighbours, counts).table == self.table).then_some(counts)
    }
}
