//! Catagolue's names for periodic objects: `xs4_33` is the block, `xq4_153` the glider.
//!
//! After the prefix comes the picture in strips of five rows, a character for each column, in whichever phase and
//! orientation makes it shortest, and then first in the alphabet.

use std::collections::BTreeMap;

use super::{Kind, Motion, Species};
use crate::geometry::{Cell, CellSet};
use crate::rule::Rule;

const DIGITS: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";
/// A longer code is replaced by `ov_`, for oversized.
const MAX_LENGTH: usize = 1280;

#[rustfmt::skip]
const NAMES_IN_LIFE: [(&str, &str); 38] = [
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
];

/// `phases` are one whole period of an object that starts with `population` cells, or none if that is too much.
pub fn species(motion: Motion, population: u64, phases: impl Iterator<Item = CellSet>, rule: &Rule) -> Species {
    let (orientations, turn): (usize, fn(Cell) -> Cell) = match rule.is_hexagonal() {
        true => (12, |cell| Cell::new(cell.x - cell.y, cell.x)),
        false => (if rule.is_isotropic() { 8 } else { 1 }, |cell| Cell::new(-cell.y, cell.x)),
    };
    let pictures = phases.flat_map(|phase| {
        let turns = std::iter::successors(Some(phase), |cells| Some(cells.iter().map(turn).collect()));
        let transposed = |cells: &CellSet| cells.iter().map(|cell| Cell::new(cell.y, cell.x)).collect();
        turns.flat_map(move |cells| [cells.clone(), transposed(&cells)]).take(orientations).filter_map(picture)
    });
    let prefix = match motion.kind() {
        Kind::StillLife => format!("s{population}"),
        Kind::Oscillator => format!("p{}", motion.period),
        Kind::Spaceship => format!("q{}", motion.period),
    };
    let shortest = pictures.min_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    let apgcode = shortest.map_or(format!("ov_{prefix}"), |picture| format!("x{prefix}_{picture}"));
    let name = NAMES_IN_LIFE.iter().find(|named| named.0 == apgcode && rule.is_life()).map(|named| named.1);
    Species { motion, apgcode, name }
}

fn picture(cells: CellSet) -> Option<String> {
    let mut columns = BTreeMap::<(i64, i64), usize>::new();
    for cell in cells.at_origin().iter() {
        *columns.entry((cell.y / 5, cell.x)).or_default() |= 1 << (cell.y % 5);
    }
    let (mut code, mut strip, mut next_x) = (Vec::new(), 0, 0);
    for ((column_strip, x), bits) in columns {
        if column_strip > strip {
            code.extend(std::iter::repeat_n(b'z', MAX_LENGTH.min((column_strip - strip) as usize)));
            (strip, next_x) = (column_strip, 0);
        }
        let mut gap = (x - next_x) as usize;
        while gap > 0 && code.len() <= MAX_LENGTH {
            match gap.min(39) {
                short @ ..=3 => code.push(b" 0wx"[short]),
                long => code.extend([b'y', DIGITS[long - 4]]),
            }
            gap -= gap.min(39);
        }
        code.push(DIGITS[bits]);
        next_x = x + 1;
        if code.len() > MAX_LENGTH {
            return None;
        }
    }
    String::from_utf8(code).ok()
}
