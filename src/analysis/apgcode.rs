//! Catagolue's names for periodic objects: `xs4_33` is the block, `xq4_153` the glider.
//!
//! After the prefix comes the picture in strips of five rows, a character for each column, in whichever phase and
//! orientation makes it shortest, and then first in the alphabet.

use super::{Kind, Motion, Species};
use crate::geometry::{Cell, Layers, Rect};
use crate::rule::Rule;

const DIGITS: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";
/// A longer code is replaced by `ov_`, for oversized.
const MAX_LENGTH: usize = 1280;
/// So is the code of an object that takes more room than this in every phase, with a border.
const MAX_AREA: u128 = 40_000;

#[rustfmt::skip]
const NAMES_IN_LIFE: [(&str, &str); 40] = [
    ("xs4_33", "block"), ("xs6_696", "beehive"), ("xs7_2596", "loaf"), ("xs5_253", "boat"), ("xs6_356", "ship"),
    ("xs4_252", "tub"), ("xs8_6996", "pond"), ("xs7_25ac", "long boat"), ("xs12_g8o653z11", "ship-tie"),
    ("xs6_25a4", "barge"), ("xs14_g88m952z121", "half-bakery"), ("xs8_69ic", "mango"), ("xs7_178c", "eater 1"),
    ("xs8_25ak8", "long barge"), ("xs6_39c", "aircraft carrier"), ("xs14_69bqic", "paperclip"),
    ("xs8_35ac", "long ship"), ("xs9_31ego", "integral sign"), ("xs8_3pm", "shillelagh"),
    ("xs10_g8o652z01", "boat-tie"), ("xs6_bd", "snake"), ("xs14_g88b96z123", "big S"),
    ("xs16_g88m996z1221", "bi-pond"), ("xs9_178ko", "trans-boat with tail"), ("xs11_g8o652z11", "boat tie ship"),
    ("xs9_4aar", "hat"), ("xs8_178k8", "tub with tail"),
    ("xp2_7", "blinker"), ("xp2_7e", "toad"), ("xp2_318c", "beacon"), ("xp2_2a54", "clock"),
    ("xp3_co9nas0san9oczgoldlo0oldlogz1047210127401", "pulsar"), ("xp8_gk2gb3z11", "figure eight"),
    ("xp15_4r4z4r4", "pentadecathlon"),
    ("xq4_153", "glider"), ("xq4_6frc", "lightweight spaceship"), ("xq4_27dee6", "middleweight spaceship"),
    ("xq4_27deee6", "heavyweight spaceship"),
    ("yl144_1_16_afb5f3db909e60548f086e22ee3353ac", "block-laying switch engine"),
    ("yl384_1_59_7aeb1999980c43b4945fb7fcdb023326", "glider-producing switch engine"),
];

/// `phases` are one whole period of an object that starts with `population` cells, or none if that is too much.
pub fn species(motion: Motion, population: u64, phases: &[Layers], rule: &Rule) -> Species {
    let (orientations, turn): (usize, fn(Cell) -> Cell) = match orientations(rule) {
        12 => (12, |cell| Cell::new(cell.x - cell.y, cell.x)),
        count => (count, |cell| Cell::new(-cell.y, cell.x)),
    };
    // Where the background flashes, only even generations are spelt.
    let phases = Vec::from_iter(phases.iter().filter(|phase| !rule.flashes() || phase.highest() == 1));
    let fits = |phase: &&Layers| phase.bounds().is_some_and(|bounds| bounds.widened(1).size().area() <= MAX_AREA);
    let (mut shortest, mut columns) = (None::<Vec<u8>>, Vec::new());
    for phase in phases.into_iter().filter(fits) {
        let mut cells: Vec<_> = phase.cells().collect();
        for orientation in 0..orientations {
            // Every other one is the mirror image of the one before.
            let is_mirrored = orientation % 2 == 1;
            let code = picture(&cells, is_mirrored, &mut columns);
            if code.len() <= MAX_LENGTH && shortest.as_ref().is_none_or(|best| (code.len(), &code) < (best.len(), best))
            {
                shortest = Some(code);
            }
            cells.iter_mut().filter(|_| is_mirrored).for_each(|(cell, _)| *cell = turn(*cell));
        }
    }
    let prefix = match motion.kind() {
        Kind::StillLife => format!("s{population}"),
        Kind::Oscillator => format!("p{}", motion.period),
        Kind::Spaceship => format!("q{}", motion.period),
    };
    let apgcode = shortest.map_or(format!("ov_{prefix}"), |picture| format!("x{prefix}_{}", picture.escape_ascii()));
    Species { motion, name: name(&apgcode, rule), apgcode }
}

pub fn name(apgcode: &str, rule: &Rule) -> Option<&'static str> {
    NAMES_IN_LIFE.iter().find(|named| named.0 == apgcode && rule.is_life()).map(|named| named.1)
}

/// In how many ways a pattern can be turned and mirrored without changing its fate.
fn orientations(rule: &Rule) -> usize {
    match rule {
        _ if rule.is_life() || rule.is_isotropic() => 8,
        Rule::LifeLike(rule) if rule.is_hexagonal() => 12,
        _ => 1,
    }
}

/// With more states there is a picture for each bit of the state, and `_` between them. `columns` is room to work in.
fn picture(cells: &[(Cell, u8)], is_mirrored: bool, columns: &mut Vec<u8>) -> Vec<u8> {
    let placed =
        || cells.iter().map(|&(cell, state)| (if is_mirrored { Cell::new(cell.y, cell.x) } else { cell }, state));
    let bounds = placed().map(|(cell, _)| Rect::of(cell)).reduce(Rect::union).unwrap_or(Rect::of(Cell::default()));
    let (width, mut code) = (bounds.size().width as usize, Vec::new());
    for bit in 0..=placed().map(|cell| cell.1).max().unwrap_or(1).ilog2() {
        columns.clear();
        columns.resize(width * (bounds.size().height as usize).div_ceil(5), 0);
        for (cell, state) in placed() {
            let (x, y) = ((cell.x - bounds.min.x) as usize, (cell.y - bounds.min.y) as usize);
            columns[y / 5 * width + x] |= (state >> bit & 1) << (y % 5);
        }
        for strip in columns.chunks(width) {
            spell(strip, &mut code);
            code.push(b'z');
        }
        while code.pop_if(|letter| *letter == b'z').is_some() {}
        code.push(b'_');
    }
    code.pop();
    code
}

fn spell(strip: &[u8], code: &mut Vec<u8>) {
    let mut gap = 0;
    for &column in strip {
        while column != 0 && gap > 0 {
            match gap.min(39) {
                short @ ..=3 => code.push(b" 0wx"[short]),
                long => code.extend([b'y', DIGITS[long - 4]]),
            }
            gap -= gap.min(39);
        }
        if column == 0 { gap += 1 } else { code.push(DIGITS[usize::from(column)]) }
    }
}
