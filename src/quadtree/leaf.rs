//! The smallest squares of a quadtree.

/// A node at level `n` is `2^n` cells wide.
pub type Level = u32;

/// What the leaves of a tree hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Grain {
    /// 32x32 cells. Bit `x` of a row is column `x`.
    #[default]
    Bits,
    /// 8x8 cells, a byte each.
    States,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Leaf(pub(super) [u32; 32]);

impl Leaf {
    pub fn row(&self, y: usize) -> u32 {
        self.0[y]
    }

    pub fn row_mut(&mut self, y: usize) -> &mut u32 {
        &mut self.0[y]
    }

    pub fn states(&self, y: usize) -> &[u8; 8] {
        &bytemuck::cast_slice(&self.0)[y]
    }

    pub fn states_mut(&mut self, y: usize) -> &mut [u8; 8] {
        &mut bytemuck::cast_slice_mut(&mut self.0)[y]
    }
}

impl Grain {
    /// That of a leaf.
    pub const fn level(self) -> Level {
        match self {
            Grain::Bits => 5,
            Grain::States => 3,
        }
    }

    pub const fn side(self) -> usize {
        1 << self.level()
    }

    /// Visits the cells in a leaf's row, as states with a bit for each column.
    #[inline]
    pub fn read(self, leaf: &Leaf, y: usize, mut visit: impl FnMut(u8, u32)) {
        match self {
            Grain::Bits if leaf.row(y) == 0 => {}
            Grain::Bits => visit(1, leaf.row(y)),
            Grain::States => {
                (0..).zip(leaf.states(y)).filter(|cell| *cell.1 != 0).for_each(|(x, &state)| visit(state, 1 << x))
            }
        }
    }

    #[inline]
    pub fn write(self, leaf: &mut Leaf, y: usize, state: u8, columns: u32) {
        match self {
            Grain::Bits => *leaf.row_mut(y) |= columns,
            Grain::States => (0..8).filter(|x| columns >> x & 1 == 1).for_each(|x| leaf.states_mut(y)[x] = state),
        }
    }
}
