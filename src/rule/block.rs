//! The 3x3 block around a cell.

/// A 3x3 block read row by row, its top-left cell in the highest of nine bits.
pub type Neighbourhood = u16;

pub const CENTRE: Neighbourhood = 0b000_010_000;
pub const MOORE: Neighbourhood = 0b111_101_111;
pub const HEXAGONAL: Neighbourhood = 0b110_101_011;
pub const VON_NEUMANN: Neighbourhood = 0b010_101_010;

/// The block's four rotations and their mirror images.
pub const fn images(block: Neighbourhood) -> [Neighbourhood; 8] {
    let (mut images, mut index) = ([0; 8], 0);
    while index < 8 * 9 {
        // Each image turns the rows round or not, the columns or not, and swaps the two or not.
        let (image, bit) = (index / 9, index % 9);
        let row = if image & 1 == 0 { bit / 3 } else { 2 - bit / 3 };
        let column = if image & 2 == 0 { bit % 3 } else { 2 - bit % 3 };
        images[image] |= (block >> bit & 1) << if image & 4 == 0 { 3 * row + column } else { 3 * column + row };
        index += 1;
    }
    images
}
