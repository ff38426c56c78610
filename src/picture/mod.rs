//! Cells to pixels, for the viewer, `--print`, PNG and GIF.

mod image;
mod palette;
mod raster;

pub use image::{Animation, write_png};
pub use palette::{Palette, Rgb};
pub use raster::{Raster, Sketch, shrink_to_fit};
