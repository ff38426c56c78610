//! Places: cells, rectangles, sets of cells and the shape of the board. y grows downward.

mod cell;
mod cell_set;
mod layers;
mod topology;
mod turn;

pub use cell::{Cell, MAX_COORDINATE, MAX_SIDE, Rect, Size};
pub use cell_set::{CellSet, CellSetBuilder, Run, Word};
pub use layers::Layers;
pub use topology::{Axis, Edges, Topology};
pub use turn::Turn;
