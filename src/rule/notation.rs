//! The ways in which people write Life-like rules, and the one way in which ducklife does.

use std::fmt;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::block::{CENTRE, HEXAGONAL, MOORE, Neighbourhood, VON_NEUMANN, images};
use super::hensel;
use super::life_like::LifeLike;

/// The letter that ends a rule, the neighbours that count, and the bits of a block in the order that indexes its MAP.
const NEIGHBOURHOODS: [(&str, Neighbourhood, &[u32]); 3] = [
    ("", MOORE, &[8, 7, 6, 5, 4, 3, 2, 1, 0]),
    ("H", HEXAGONAL, &[1, 0, 5, 4, 3, 8, 7]),
    ("V", VON_NEUMANN, &[7, 5, 4, 3, 1]),
];

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_encode_padding(false)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// `None` if the text looks like none of these notations.
pub fn parse(text: &str) -> Option<Result<LifeLike>> {
    let squeezed: String = text.to_lowercase().split_whitespace().collect();
    let rule = match squeezed.strip_prefix('w').and_then(|number| number.parse::<u64>().ok()) {
        Some(number @ ..256) if number % 2 == 0 => Ok(wolfram(number as u8)),
        Some(_) => Err(anyhow!("Wolfram's rules are the even numbers from W0 to W254")),
        None if squeezed.starts_with("map") => parse_map(text.get(3..).unwrap_or_default()),
        None if is_counts(&squeezed) => parse_counts(&squeezed),
        None => return None,
    };
    Some(rule)
}

/// As in Golly, each generation adds a row below: a cell is born by the three above it, and never dies.
fn wolfram(number: u8) -> LifeLike {
    LifeLike::from_fn(|block| block & CENTRE != 0 || number >> (block >> 6) & 1 == 1)
}

fn is_counts(text: &str) -> bool {
    let after_letter = text.strip_prefix(['b', 's']).unwrap_or(text);
    after_letter.starts_with(|c: char| c.is_ascii_digit() || c == '/')
}

/// `b3/s23`, `s23b3`, `23/3`, `b2/s34h`, `b2-a/s12`, `b2/s/c3` or `/2/3`.
fn parse_counts(text: &str) -> Result<LifeLike> {
    let mut fields: Vec<&str> = text.split(['/', '_']).collect();
    // b3s23 has no slash. Neither letter is one of Hensel's, so they mark the fields just as well.
    if let Some((second, _)) = fields[0].match_indices(['b', 's']).nth(1) {
        let (first, second) = fields[0].split_at(second);
        fields.splice(..1, [first, second]);
    }
    let mut neighbours = MOORE;
    for field in &mut fields {
        for (letter, mask, _) in &NEIGHBOURHOODS[1..] {
            if let Some(rest) = field.strip_suffix(&letter.to_lowercase()) {
                (*field, neighbours) = (rest, *mask);
            }
        }
    }
    let (first, second, states) = match fields[..] {
        [only] if only.starts_with(['b', 's']) => (only, "", "2"),
        [first, second] => (first, second, "2"),
        [first, second, states] => (first, second, states.trim_start_matches(['c', 'g'])),
        _ => bail!("expected birth and survival counts, such as B3/S23"),
    };
    let (birth, survival) =
        if first.starts_with('b') || second.starts_with('s') { (first, second) } else { (second, first) };
    let birth = arrangements(birth.strip_prefix('b').unwrap_or(birth), neighbours)?;
    let survival = arrangements(survival.strip_prefix('s').unwrap_or(survival), neighbours)?;
    let rule = LifeLike::from_fn(
        |block| if block & CENTRE == 0 { &birth } else { &survival }[usize::from(block & neighbours)],
    );
    with_states(rule, states)
}

fn with_states(rule: LifeLike, states: &str) -> Result<LifeLike> {
    let states = states.parse().ok().filter(|states| (2..=256).contains(states));
    let states = states.context("the number of states must be from 2 to 256")?;
    ensure!(states == 2 || !rule.lives(0), "B0 needs a rule of two states");
    Ok(rule.with_states(states))
}

/// Which arrangements of neighbours a field such as `2-a34q` stands for.
fn arrangements(mut field: &str, neighbours: Neighbourhood) -> Result<[bool; 512]> {
    let mut chosen = [false; 512];
    while let Some(digit) = field.chars().next() {
        let most = neighbours.count_ones();
        let count = digit.to_digit(10).filter(|&count| count <= most);
        let count = count.with_context(|| format!("expected a count from 0 to {most} but found '{digit}'"))?;
        let letters;
        (letters, field) =
            field[1..].split_at(field[1..].find(|c: char| c.is_ascii_digit()).unwrap_or(field.len() - 1));
        let excluding = letters.is_empty() || letters.starts_with('-');
        let mut listed = Vec::new();
        for letter in letters.strip_prefix('-').unwrap_or(letters).chars() {
            ensure!(
                neighbours == MOORE,
                "letters after a count are not supported in H and V rules, only in plain ones"
            );
            let known = hensel::letters(count).find(|known| known.0 == letter);
            listed.extend(images(known.with_context(|| format!("'{letter}' cannot follow {count}"))?.1));
        }
        for block in (0..512).filter(|block: &Neighbourhood| block.count_ones() == count) {
            chosen[usize::from(block)] |= listed.contains(&block) != excluding;
        }
    }
    Ok(chosen)
}

fn parse_map(text: &str) -> Result<LifeLike> {
    // A slash is a base64 digit too, so the map's length decides whether one introduces a number of states.
    let readings = [Some((text, "2")), text.rsplit_once('/')].into_iter().flatten();
    for (digits, states) in readings {
        let Ok(bytes) = BASE64.decode(digits) else { continue };
        let Some((.., bits)) = NEIGHBOURHOODS.iter().find(|known| 1 << known.2.len() == 8 * bytes.len()) else {
            continue;
        };
        let index = |block| bits.iter().fold(0, |index, bit| 2 * index + usize::from(block >> bit & 1u16));
        return with_states(LifeLike::from_fn(|block| bytes[index(block) / 8] << (index(block) % 8) >= 128), states);
    }
    bail!("MAP must be followed by 86, 22 or 6 digits of base64")
}

/// The shortest notation that Golly reads.
impl fmt::Display for LifeLike {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let digits = |counts: u16| (0..=8).filter(|n| counts >> n & 1 == 1).map(|n| n.to_string()).collect::<String>();
        let counted = NEIGHBOURHOODS.iter().find_map(|&(letter, neighbours, _)| {
            self.counts_among(neighbours).map(|counts| (digits(counts.birth), digits(counts.survival), letter))
        });
        let lettered = || self.is_isotropic().then(|| (hensel_field(self, 0), hensel_field(self, CENTRE), ""));
        let number = (0..8).map(|above| u8::from(self.lives(above << 6)) << above).sum();
        match (counted.or_else(lettered), self.states) {
            (Some((birth, survival, letter)), 2) => write!(f, "B{birth}/S{survival}{letter}"),
            (Some((birth, survival, letter)), states) => write!(f, "{survival}/{birth}/{states}{letter}"),
            (None, _) if wolfram(number) == *self && number % 2 == 0 => write!(f, "W{number}"),
            (None, states) => {
                let bytes: Vec<u8> = self.table.iter().flat_map(|word| word.reverse_bits().to_be_bytes()).collect();
                write!(
                    f,
                    "MAP{}{}",
                    BASE64.encode(bytes),
                    if states == 2 { String::new() } else { format!("/{states}") }
                )
            }
        }
    }
}

fn hensel_field(rule: &LifeLike, centre: Neighbourhood) -> String {
    let term = |count: u32| {
        let letters = |lives| hensel::letters(count).filter(move |(_, block)| rule.lives(block | centre) == lives);
        let [with, without] = [true, false].map(|lives| letters(lives).map(|known| known.0).collect::<String>());
        let unlettered = rule.lives(if count == 0 { centre } else { MOORE | centre });
        match (with.len(), without.len()) {
            (0, 0) if unlettered => count.to_string(),
            (0, _) => String::new(),
            (_, 0) => count.to_string(),
            (with, fewer) if fewer + 1 < with => format!("{count}-{without}"),
            _ => format!("{count}{with}"),
        }
    };
    (0..=8).map(term).collect()
}
