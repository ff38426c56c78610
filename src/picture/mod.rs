//! Cells to pixels, for the viewer, `--print`, PNG and GIF.

mod image;
mod palette;
mod plot;
mod raster;
mod sketch;

pub use image::{Animation, write_png};
pub use palette::{Palette, Rgb};
pub use plot::{Plot, Plotter, colour_column, names_kinds};
pub use raster::Raster;
pub use sketch::{Framing, Scale, Sketch};
