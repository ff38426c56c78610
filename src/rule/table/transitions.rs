//! A `@TABLE`: transitions with variables and symmetries, of which the first that matches a block gives its fate.
//!
//! Each is spelt out as *tails*. A tail is the states that one cell may have, and the tail for the cells after it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::tree::{ORDER, Source, Tree, each_line};

/// With each value of the bound variables, and in each way that the symmetry can lay them.
const MOST_TRANSITIONS: usize = 1_000_000;
/// How many tails may be looked at while the tree grows: about two seconds' worth.
const MOST_WORK: usize = 200_000_000;

/// Where in the block a transition's neighbours lie, after the centre.
const NEIGHBOURHOODS: [(&str, &[usize]); 4] = [
    ("vonNeumann", &[1, 5, 7, 3]),
    ("Moore", &[1, 2, 5, 8, 7, 6, 3, 0]),
    ("hexagonal", &[1, 5, 8, 7, 3, 0]),
    ("oneDimensional", &[3, 5]),
];

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct States([u64; 4]);

impl States {
    fn of(states: impl IntoIterator<Item = u8>) -> States {
        let mut words = [0; 4];
        states.into_iter().for_each(|state| words[usize::from(state / 64)] |= 1 << (state % 64));
        States(words)
    }

    fn has(&self, state: u8) -> bool {
        self.0[usize::from(state / 64)] >> (state % 64) & 1 == 1
    }
}

#[derive(Clone, Copy)]
enum Symmetry {
    Laid { turns: usize, mirrors: bool },
    Permute,
}

#[derive(Clone, Copy, Default)]
struct Tail {
    first: States,
    rest: u32,
    /// Whether it matches whatever the cells are.
    is_open: bool,
}

#[derive(Default)]
struct Reader {
    states: Option<usize>,
    ring: Option<&'static [usize]>,
    symmetry: Option<Symmetry>,
    variables: BTreeMap<String, Vec<u8>>,
    /// The first 256 stand for the next states.
    tails: Vec<Tail>,
    known_tails: FxHashMap<(States, u32), u32>,
    transitions: Vec<u32>,
}

/// The tree, and whether the symmetry makes it the same however a pattern is turned or mirrored.
pub fn read(lines: &[(usize, &str)]) -> Result<(Tree, bool)> {
    let mut reader = Reader { tails: vec![Tail { is_open: true, ..Tail::default() }; 256], ..Reader::default() };
    each_line(lines, |line| reader.read(line))?;
    let (states, ring, symmetry) = reader.settings()?;
    let is_even = matches!(symmetry, Symmetry::Permute | Symmetry::Laid { turns: 4 | 8, mirrors: true });
    let source = Tails { last_seen: vec![0; reader.tails.len()], tails: reader.tails, work: 0 };
    Ok((Tree::grow(states, source, reader.transitions)?, is_even && ring.len() % 4 == 0))
}

impl Reader {
    fn settings(&self) -> Result<(usize, &'static [usize], Symmetry)> {
        let all = || Some((self.states?, self.ring?, self.symmetry?));
        all().context("n_states, neighborhood and symmetries must come first")
    }

    fn read(&mut self, line: &str) -> Result<()> {
        let words: Vec<_> = line.split([',', ' ', '\t', '=', '{', '}', ':']).filter(|word| !word.is_empty()).collect();
        match (words.first().map(|word| word.to_lowercase()).as_deref(), &words[..]) {
            (Some("n_states"), [_, count]) if self.states.is_none() => {
                let count = count.parse().ok().filter(|count| (2..=256).contains(count));
                self.states = Some(count.context("n_states must be from 2 to 256")?);
            }
            (Some("neighborhood" | "neighbourhood"), [_, name]) if self.ring.is_none() => {
                let known = NEIGHBOURHOODS.iter().find(|known| known.0.eq_ignore_ascii_case(name));
                self.ring =
                    Some(known.context("the neighborhood must be vonNeumann, Moore, hexagonal or oneDimensional")?.1);
            }
            (Some("symmetries"), [_, name]) => {
                self.symmetry = Some(symmetry(name, self.ring.context("the neighborhood must come first")?.len())?)
            }
            (Some("var"), [_, name, values @ ..]) if !values.is_empty() => {
                let (mut all, mut seen) = (Vec::new(), [false; 256]);
                values.iter().try_for_each(|value| self.values(value).map(|values| all.extend(values)))?;
                all.retain(|&state| !std::mem::replace(&mut seen[usize::from(state)], true));
                self.variables.insert(name.to_string(), all);
            }
            (_, [digits]) if digits.is_ascii() => {
                self.add(&Vec::from_iter((0..digits.len()).map(|at| &digits[at..=at])))?
            }
            _ => self.add(&words)?,
        }
        Ok(())
    }

    fn values(&self, word: &str) -> Result<Vec<u8>> {
        let states = self.settings()?.0;
        let state = || word.parse().ok().filter(|&state: &u8| usize::from(state) < states).map(|state| vec![state]);
        let values = self.variables.get(word).cloned().or_else(state);
        values.with_context(|| format!("'{word:.20}' is neither a variable nor a state below {states}"))
    }

    fn add(&mut self, words: &[&str]) -> Result<()> {
        let (_, ring, symmetry) = self.settings()?;
        let count = ring.len() + 2;
        let words = words.get(..count).with_context(|| format!("a transition needs {count} states"))?;
        let values = words.iter().map(|word| self.values(word)).collect::<Result<Vec<_>>>()?;
        // A variable that comes twice is bound. As in Golly, the first in the alphabet changes fastest.
        let is_bound =
            |word: &&str| self.variables.contains_key(*word) && words.iter().filter(|other| *other == word).count() > 1;
        let bound: BTreeMap<_, _> = words.iter().copied().zip(&values).filter(|pair| is_bound(&pair.0)).collect();
        let output = words[count - 1];
        ensure!(
            values[count - 1].len() == 1 || bound.contains_key(output),
            "the variable '{output:.20}' is a result, but no input"
        );
        let choices =
            bound.values().try_fold(1usize, |all, values| all.checked_mul(values.len())).unwrap_or(usize::MAX);
        self.check_room(choices)?;
        for mut choice in 0..choices {
            let mut pick = |values: &[u8]| (values[choice % values.len()], choice /= values.len()).0;
            let chosen: BTreeMap<_, _> = bound.iter().map(|(&name, values)| (name, pick(values))).collect();
            let states = |at: usize| {
                chosen.get(words[at]).map_or_else(|| States::of(values[at].clone()), |&state| States::of([state]))
            };
            let (centre, fate) = (states(0), chosen.get(output).copied().unwrap_or(values[count - 1][0]));
            symmetry
                .for_each_way((1..count - 1).map(states).collect(), |around| self.spell_out(centre, around, fate))?;
        }
        Ok(())
    }

    fn check_room(&self, more: usize) -> Result<()> {
        ensure!(
            more <= MOST_TRANSITIONS - self.transitions.len(),
            "its variables and symmetries would make over {MOST_TRANSITIONS} transitions"
        );
        Ok(())
    }

    fn spell_out(&mut self, centre: States, around: &[States], fate: u8) -> Result<()> {
        self.check_room(1)?;
        let (states, ring, _) = self.settings()?;
        let any = States(std::array::from_fn(|word| {
            u64::MAX.unbounded_shr((64 * word as u32 + 64).saturating_sub(states as u32))
        }));
        let mut block = [any; 9];
        ring.iter().zip(around).for_each(|(&at, &states)| block[at] = states);
        block[4] = centre;
        let (mut rest, mut is_open) = (u32::from(fate), true);
        for at in ORDER.into_iter().rev() {
            is_open &= block[at] == any;
            rest = *self.known_tails.entry((block[at], rest)).or_insert_with(|| {
                self.tails.push(Tail { first: block[at], rest, is_open });
                self.tails.len() as u32 - 1
            });
        }
        self.transitions.push(rest);
        Ok(())
    }
}

struct Tails {
    tails: Vec<Tail>,
    /// For each, the amount of work at which it was last put in a key.
    last_seen: Vec<usize>,
    work: usize,
}

impl Source for Tails {
    /// The tails that may still be the first to match.
    type Key = Vec<u32>;

    fn after(&mut self, _: usize, key: &Vec<u32>, state: u8) -> Result<Vec<u32>> {
        self.work += 10 + key.len();
        ensure!(self.work < MOST_WORK, "its transitions overlap in too many ways to be made a tree");
        let mut rests = Vec::new();
        for &Tail { rest, .. } in
            key.iter().map(|&tail| &self.tails[tail as usize]).filter(|tail| tail.first.has(state))
        {
            rests.extend(
                (std::mem::replace(&mut self.last_seen[rest as usize], self.work) != self.work).then_some(rest),
            );
            if self.tails[rest as usize].is_open {
                break;
            }
        }
        Ok(rests)
    }

    fn fate(&self, key: &Vec<u32>) -> u32 {
        key.first().copied().unwrap_or(Tree::UNCHANGED)
    }

    /// States are alike if they are in just the same sets.
    fn alike(&self, key: &Vec<u32>, states: usize) -> Vec<usize> {
        let mut lowest = vec![0; states];
        for set in FxHashSet::from_iter(key.iter().map(|&tail| self.tails[tail as usize].first)) {
            let mut halves = vec![[None; 2]; states];
            for (state, lowest) in lowest.iter_mut().enumerate() {
                *lowest = *halves[*lowest][usize::from(set.has(state as u8))].get_or_insert(state);
            }
        }
        lowest
    }
}

fn symmetry(name: &str, neighbours: usize) -> Result<Symmetry> {
    let lower = name.to_lowercase();
    let (turns, mirrors) = lower.strip_suffix("reflect").map_or((lower.as_str(), false), |turns| (turns, true));
    let turns = turns.strip_prefix("rotate").and_then(|turns| turns.parse::<usize>().ok());
    Ok(match (lower.as_str(), turns) {
        ("none", _) => Symmetry::Laid { turns: 1, mirrors: false },
        ("reflect" | "reflect_horizontal", _) if neighbours > 2 => Symmetry::Laid { turns: 1, mirrors: true },
        ("permute" | "reflect", _) => Symmetry::Permute,
        (_, Some(turns @ 2..)) if neighbours.is_multiple_of(turns) => Symmetry::Laid { turns, mirrors },
        _ => bail!("this neighborhood has no symmetry '{name:.20}'"),
    })
}

impl Symmetry {
    fn for_each_way(self, mut around: Vec<States>, mut visit: impl FnMut(&[States]) -> Result<()>) -> Result<()> {
        if let Symmetry::Laid { turns, mirrors } = self {
            for _ in 0..=u8::from(mirrors) {
                let step = around.len() / turns;
                (0..turns).try_for_each(|_| visit(&around).map(|()| around.rotate_left(step)))?;
                around[1..].reverse();
            }
            return Ok(());
        }
        // Each distinct order once, from the least to the greatest.
        around.sort();
        loop {
            visit(&around)?;
            let Some(rise) = around.windows(2).rposition(|pair| pair[0] < pair[1]) else { return Ok(()) };
            around[rise + 1..].reverse();
            let greater = rise + 1 + around[rise + 1..].partition_point(|states| *states <= around[rise]);
            around.swap(rise, greater);
        }
    }
}
