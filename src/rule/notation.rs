//! The ways in which people write rules, and the one way in which ducklife does.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::block::{CENTRE, HEXAGONAL, MOORE, Neighbourhood, VON_NEUMANN, images};
use super::hensel;
use super::table::Rule;
use crate::geometry::Topology;
use crate::text::{nearest, shortened};

/// Name, notation, and what to expect.
pub const NAMED_RULES: &[(&str, &str, &str)] = &[
    ("Life", "B3/S23", "Conway's rule"),
    ("HighLife", "B36/S23", "like Life, with a small replicator"),
    ("Seeds", "B2/S", "nothing survives, yet nearly everything explodes"),
    ("Day & Night", "B3678/S34678", "live and dead regions behave alike"),
    ("Life without Death", "B3/S012345678", "ink blots that put out ladders"),
    ("Maze", "B3/S12345", "grows corridors"),
    ("Mazectric", "B3/S1234", "grows longer, straighter corridors"),
    ("Replicator", "B1357/S1357", "every pattern copies itself"),
    ("Fredkin", "B1357/S02468", "every pattern copies itself, and stays"),
    ("2x2", "B36/S125", "patterns of 2x2 blocks remain so"),
    ("34 Life", "B34/S34", "small oscillators in a boiling sea"),
    ("Morley", "B368/S245", "slow, with many natural spaceships"),
    ("Move", "B368/S245", "another name for Morley"),
    ("Diamoeba", "B35678/S5678", "diamonds with restless edges"),
    ("Amoeba", "B357/S1358", "large regions of chaos"),
    ("Anneal", "B4678/S35678", "smooths a soup into blobs"),
    ("Coral", "B3/S45678", "grows slowly, with a rough skin"),
    ("Coagulations", "B378/S235678", "spreads and leaves clots"),
    ("Assimilation", "B345/S4567", "settles into filled diamonds"),
    ("Long Life", "B345/S5", "oscillators of very long period"),
    ("Stains", "B3678/S235678", "settles into solid patches"),
    ("Walled Cities", "B45678/S2345", "busy districts behind still walls"),
    ("Serviettes", "B234/S", "symmetric starts become lace"),
    ("Gnarl", "B1/S1", "one cell makes a fractal"),
    ("Live Free or Die", "B2/S0", "only lone cells survive"),
    ("DryLife", "B37/S23", "like Life, but soups tend to grow"),
    ("Pedestrian Life", "B38/S23", "like Life, with natural guns"),
    ("tlife", "B3/S2-i34q", "the T-tetromino is a spaceship"),
    ("Just Friends", "B2-a/S12", "two parents, who must not touch"),
    ("Brian's Brain", "/2/3", "Generations: a sky full of spaceships"),
    ("Star Wars", "345/2/4", "Generations: forts that fire at each other"),
    ("Frogs", "12/34/3", "Generations: small hopping ships"),
    ("Bloomerang", "234/34678/24", "Generations: soft swirling blooms"),
];

/// The letter that ends a rule, the neighbours that count, and the bits of a block in the order that indexes its MAP.
const NEIGHBOURHOODS: [(&str, Neighbourhood, &[u32]); 3] = [
    ("", MOORE, &[8, 7, 6, 5, 4, 3, 2, 1, 0]),
    ("H", HEXAGONAL, &[1, 0, 5, 4, 3, 8, 7]),
    ("V", VON_NEUMANN, &[7, 5, 4, 3, 1]),
];

/// Suffixes that give a two-state rule further states, to mark cells with, and the highest of those.
const MARKINGS: [(&str, u8); 2] = [("history", 6), ("super", 25)];

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_encode_padding(false)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// A rule, and the board that its suffix asks for: `B3/S23:T100,60`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RuleSpec {
    pub rule: Rule,
    pub topology: Option<Topology>,
}

impl RuleSpec {
    /// The rule's text and the board, for callers that may not need the rule to be one that ducklife knows.
    pub fn split(text: &str) -> Result<(&str, Option<Topology>)> {
        Ok(match text.split_once(':') {
            Some((rule, suffix)) => (rule.trim(), Some(Topology::from_suffix(suffix)?)),
            None => (text.trim(), None),
        })
    }
}

impl FromStr for RuleSpec {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (rule, topology) = Self::split(text)?;
        Ok(Self { rule: rule.parse()?, topology })
    }
}

impl FromStr for Rule {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let rule = parse(text).with_context(|| format!("cannot run the rule '{}'", shortened(text, 60)))?;
        ensure!(
            !rule.lives(0),
            "cannot run the rule '{text}': B0 rules, where empty space comes alive, are not supported"
        );
        Ok(rule)
    }
}

/// For a rule such as `LifeHistory` or `B36/S23Super`: the two-state rule beneath it, and its highest state.
pub fn marked_rule(text: &str) -> Option<(Rule, u8)> {
    MARKINGS.into_iter().find_map(|(suffix, highest)| {
        let (base, end) = text.split_at_checked(text.len().checked_sub(suffix.len())?)?;
        let base = end.eq_ignore_ascii_case(suffix).then(|| parse_unmarked(base).ok())??;
        base.is_two_state().then_some((base, highest))
    })
}

/// Whether a file's rule is known to have only two states, and no marks.
pub fn is_plain_two_state(rule: &str) -> bool {
    let rule = rule.split(':').next().unwrap_or_default().trim();
    marked_rule(rule).is_none() && rule.parse::<Rule>().is_ok_and(|rule| rule.is_two_state())
}

fn parse(text: &str) -> Result<Rule> {
    marked_rule(text).map_or_else(|| parse_unmarked(text), |(rule, _)| Ok(rule))
}

fn parse_unmarked(text: &str) -> Result<Rule> {
    let squeezed: String = text.to_lowercase().split_whitespace().collect();
    let is_larger_than_life = squeezed.starts_with(['r', 'R']) && squeezed.contains(",c");
    if let Some(notation) = named(text) {
        parse_unmarked(notation)
    } else if squeezed.strip_prefix('w').is_some_and(|number| number.parse::<u8>().is_ok()) {
        bail!("Wolfram's one-dimensional rules are not supported")
    } else if is_larger_than_life {
        bail!("Larger than Life rules are not supported")
    } else if squeezed.starts_with("map") {
        parse_map(text.get(3..).unwrap_or_default())
    } else if is_counts(&squeezed) {
        parse_counts(&squeezed)
    } else if let Some(name) = nearest(text, NAMED_RULES.iter().map(|named| named.0)) {
        bail!("it is not a known name, and rule tables are not supported; the nearest name is '{name}'")
    } else {
        bail!("it is neither a known name nor notation such as B3/S23, and rule tables are not supported")
    }
}

fn named(text: &str) -> Option<&'static str> {
    let key = |name: &str| name.to_lowercase().replace('&', "and").replace(|c: char| !c.is_alphanumeric(), "");
    match key(text).as_str() {
        "conway" | "conwayslife" => Some("B3/S23"),
        typed => NAMED_RULES.iter().find(|named| key(named.0) == typed).map(|named| named.1),
    }
}

fn is_counts(text: &str) -> bool {
    let after_letter = text.strip_prefix(['b', 's']).unwrap_or(text);
    after_letter.starts_with(|c: char| c.is_ascii_digit() || c == '/')
}

/// `b3/s23`, `s23b3`, `23/3`, `b2/s34h`, `b2-a/s12`, `b2/s/c3` or `/2/3`.
fn parse_counts(text: &str) -> Result<Rule> {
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
    let rule =
        Rule::from_fn(|block| if block & CENTRE == 0 { &birth } else { &survival }[usize::from(block & neighbours)]);
    with_states(rule, states)
}

fn with_states(rule: Rule, states: &str) -> Result<Rule> {
    let states = states.parse().ok().filter(|states| (2..=256).contains(states));
    Ok(Rule { states: states.context("the number of states must be from 2 to 256")?, ..rule })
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

fn parse_map(text: &str) -> Result<Rule> {
    // A slash is a base64 digit too, so the map's length decides whether one introduces a number of states.
    let readings = [Some((text, "2")), text.rsplit_once('/')].into_iter().flatten();
    for (digits, states) in readings {
        let Ok(bytes) = BASE64.decode(digits) else { continue };
        let Some((.., bits)) = NEIGHBOURHOODS.iter().find(|known| 1 << known.2.len() == 8 * bytes.len()) else {
            continue;
        };
        let index = |block| bits.iter().fold(0, |index, bit| 2 * index + usize::from(block >> bit & 1u16));
        return with_states(Rule::from_fn(|block| bytes[index(block) / 8] << (index(block) % 8) >= 128), states);
    }
    bail!("MAP must be followed by 86, 22 or 6 digits of base64")
}

/// The shortest notation that Golly reads.
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let digits = |counts: u16| (0..=8).filter(|n| counts >> n & 1 == 1).map(|n| n.to_string()).collect::<String>();
        let counted = NEIGHBOURHOODS.iter().find_map(|&(letter, neighbours, _)| {
            self.counts_among(neighbours).map(|counts| (digits(counts.birth), digits(counts.survival), letter))
        });
        let lettered = || self.is_isotropic().then(|| (hensel_field(self, 0), hensel_field(self, CENTRE), ""));
        match (counted.or_else(lettered), self.states) {
            (Some((birth, survival, letter)), 2) => write!(f, "B{birth}/S{survival}{letter}"),
            (Some((birth, survival, letter)), states) => write!(f, "{survival}/{birth}/{states}{letter}"),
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

fn hensel_field(rule: &Rule, centre: Neighbourhood) -> String {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn canonical(text: &str) -> String {
        text.parse::<Rule>().unwrap().to_string()
    }

    #[test]
    fn every_spelling_of_life_is_life() {
        let map = "MAPARYXfhZofugWaH7oaIDogBZofuhogOiAaIDogIAAgAAWaH7oaIDogGiA6ICAAIAAaIDogIAAgACAAIAAAAAAAA";
        for text in ["B3/S23", "b3s23", "S23/B3", "s23b3", "23/3", "B3 / S32", "b3_s23", "Life", "23/3/2", map] {
            assert_eq!(canonical(text), "B3/S23", "{text}");
        }
    }

    #[test]
    fn other_families_have_one_spelling() {
        for (text, expected) in [
            ("DayAndNight", "B3678/S34678"),
            ("seeds", "B2/S"),
            ("B234", "B234/S"),
            ("b2/s34h", "B2/S34H"),
            ("B2/S013V", "B2/S013V"),
            ("B2cekin/S12", "B2-a/S12"),
            ("B3/S2-i34q", "B3/S2-i34q"),
            ("B2/S/C3", "/2/3"),
            ("starwars", "345/2/4"),
        ] {
            assert_eq!(canonical(text), expected);
        }
    }

    #[test]
    fn named_rules_are_listed_in_canonical_form() {
        NAMED_RULES.iter().for_each(|(name, notation, _)| assert_eq!(canonical(name), *notation));
    }

    #[test]
    fn what_cannot_run_is_refused_by_name() {
        for (text, reason) in [
            ("B013/S23", "B0"),
            ("R5,C0,M1,S34..58,B34..45,NM", "Larger than Life"),
            ("WireWorld", "rule tables"),
            ("hihglife", "HighLife"),
            ("B9/S", "0 to 8"),
            ("B2z/S", "'z' cannot follow 2"),
            ("B3/B2", "found 'b'"),
            ("MAPabc", "base64"),
            ("W22", "one-dimensional"),
            ("B2o/S2m34H", "not supported in H and V rules"),
        ] {
            let error = format!("{:#}", text.parse::<Rule>().unwrap_err());
            assert!(error.contains(reason), "{error}");
        }
    }
}
