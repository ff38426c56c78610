//! Larger than Life and HROT: rules that count, or weigh, the live cells in a wide neighbourhood.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};

use super::background::Background;
use crate::geometry::Rect;

const MOST_RANGE: i64 = 500;
const MOST_GAUSSIAN_RANGE: i64 = 50;
/// Beyond any sum, and far from overflow.
const FAR: i64 = 1 << 30;

/// Sums, as stretches from a least to a most, in order and apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counts(pub Vec<(i64, i64)>);

#[derive(Debug, PartialEq, Eq)]
pub struct Ranged {
    states: u16,
    shape: Shape,
    /// They count the cell itself only where the shape gives it a weight.
    birth: Counts,
    survival: Counts,
    /// The sum of all the shape's weights.
    total: i64,
}

#[derive(Debug, PartialEq, Eq)]
struct Shape {
    range: i64,
    /// What follows the `N`.
    spelling: String,
    /// In reading order, if they are spelt out.
    weights: Vec<i8>,
    /// Empty if only state 1 counts.
    state_weights: Vec<u8>,
}

impl Counts {
    fn new(mut stretches: Vec<(i64, i64)>) -> Counts {
        stretches.retain(|(least, most)| least <= most);
        stretches.sort_unstable();
        stretches.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1 + 1;
            kept.1 = if touches { kept.1.max(next.1) } else { kept.1 };
            touches
        });
        Counts(stretches)
    }

    pub fn contains(&self, sum: i64) -> bool {
        self.0.iter().any(|&(least, most)| (least..=most).contains(&sum))
    }

    fn mapped(&self, to: impl Fn(i64) -> i64) -> Counts {
        Counts::new(self.0.iter().map(|&(one, other)| (to(one).min(to(other)), to(one).max(to(other)))).collect())
    }

    fn others(&self) -> Counts {
        let firsts = [-FAR].into_iter().chain(self.0.iter().map(|stretch| stretch.1 + 1));
        Counts::new(firsts.zip(self.0.iter().map(|stretch| stretch.0 - 1).chain([FAR])).collect())
    }

    /// `2-3,5` or `2..3`, less `own` for a count that takes in the cell itself.
    fn parse(list: &str, own: i64, highest: i64) -> Result<Counts> {
        let stretch = |text: &str| {
            let (least, most) = text.split_once("..").or(text.split_once('-')).unwrap_or((text, text));
            let (least, most) = (number(least, "a count", 0..=highest)?, number(most, "a count", 0..=highest)?);
            ensure!(least <= most, "the counts {text} run backwards");
            Ok(((least - own).max(0), most - own))
        };
        list.split(',').filter(|text| !text.is_empty()).map(stretch).collect::<Result<_>>().map(Counts::new)
    }
}

fn number(text: &str, what: &str, allowed: std::ops::RangeInclusive<i64>) -> Result<i64> {
    let number = text.parse().ok().filter(|number| allowed.contains(number));
    number.with_context(|| format!("{what} must be from {} to {}, not '{text:.20}'", allowed.start(), allowed.end()))
}

impl Shape {
    fn parse(spelling: &str, range: i64, states: u16) -> Result<Shape> {
        let (letter, rest) = spelling.split_at_checked(1).context("a letter must follow the N")?;
        ensure!(!spelling.ends_with('L'), "triangular grids are not supported, unless a .rule file gives them");
        let digits = |text: &str| text.chars().map(|digit| Some(digit.to_digit(16)? as u8)).collect::<Option<Vec<_>>>();
        let hex = rest.strip_suffix('H').unwrap_or(rest);
        let (places, per_state) = hex.split_once(',').unwrap_or((hex, ""));
        let (places, state_weights) = digits(places).zip(digits(per_state)).context("expected hexadecimal digits")?;
        let area = ((2 * range + 1) * (2 * range + 1)) as usize;
        // The highest bit is a sign.
        let signed = |value: u8, sign: u8| if value < sign { value as i8 } else { -((value - sign) as i8) };
        let weights = match letter {
            "M" | "N" | "C" | "2" | "B" | "D" | "+" | "X" | "*" | "#" | "H" | "A" | "3" | "G" if rest.is_empty() => {
                Vec::new()
            }
            "W" if places.len() == area => places.iter().map(|&digit| signed(digit, 8)).collect(),
            "W" if places.len() == 2 * area => {
                places.chunks(2).map(|pair| signed(16 * pair[0] + pair[1], 128)).collect()
            }
            "W" => bail!("NW needs {area} or {} digits at this range", 2 * area),
            "@" if places.len() == area / 4 && state_weights.is_empty() => {
                let mut bits: Vec<_> =
                    places.iter().flat_map(|digit| [3, 2, 1, 0].map(|bit| (digit >> bit & 1) as i8)).collect();
                bits.insert(area / 2, 0);
                bits
            }
            "@" => bail!("N@ needs {} digits at this range", area / 4),
            _ => bail!("the neighbourhood must be N and one of M N C 2 B D + X * # H A 3 G W @"),
        };
        ensure!(letter != "G" || range <= MOST_GAUSSIAN_RANGE, "NG has a range of at most {MOST_GAUSSIAN_RANGE}");
        ensure!([0, states.into()].contains(&state_weights.len()), "it needs a weight for each of its {states} states");
        Ok(Shape { range, spelling: spelling.to_string(), weights, state_weights })
    }

    fn letter(&self) -> u8 {
        self.spelling.as_bytes()[0]
    }

    fn weight(&self, dx: i64, dy: i64) -> i64 {
        let (range, across, down) = (self.range, dx.abs(), dy.abs());
        i64::from(match self.letter() {
            _ if across.max(down) > range => false,
            b'W' | b'@' => return self.weights[((dy + range) * (2 * range + 1) + dx + range) as usize].into(),
            b'G' => return (range + 1 - across) * (range + 1 - down),
            _ if (dx, dy) == (0, 0) => false,
            b'N' => across + down <= range,
            b'C' => dx * dx + dy * dy <= range * range + range,
            b'2' => dx * dx + dy * dy <= range * range,
            b'B' => (across + down) % 2 == 1,
            b'D' => (across + down) % 2 == 0,
            b'+' => dx == 0 || dy == 0,
            b'X' => across == down,
            b'*' => dx == 0 || dy == 0 || across == down,
            b'#' => across == 1 || down == 1,
            b'H' => (dx - dy).abs() <= range,
            b'A' => dx == 0 || dy == 0 || dx == dy,
            b'3' => (dx == 0 && dy < 0) || (dy == 0 && dx < 0) || (dx == dy && dx > 0),
            _ => true,
        })
    }

    fn all_weights(&self) -> impl Iterator<Item = i64> {
        Rect::new(0, 0, 0, 0).widened(self.range).cells().map(|at| self.weight(at.x, at.y))
    }

    fn state_weight(&self, state: u8) -> i64 {
        self.state_weights.get(usize::from(state)).map_or((state == 1).into(), |&weight| weight.into())
    }
}

impl Ranged {
    /// Whether a text is meant as such a rule.
    pub(super) fn is_one(text: &str) -> bool {
        text.contains(',') && text.strip_prefix(['R', 'r']).unwrap_or(text).starts_with(|c: char| c.is_ascii_digit())
    }

    pub fn range(&self) -> i64 {
        self.shape.range
    }

    pub fn states(&self) -> u16 {
        self.states
    }

    /// What a cell at this distance counts for.
    pub fn weight(&self, dx: i64, dy: i64) -> i64 {
        self.shape.weight(dx, dy)
    }

    /// Whether a cell's place changes what it counts for.
    pub fn is_weighted(&self) -> bool {
        matches!(self.shape.letter(), b'W' | b'G')
    }

    /// What that is multiplied by, for a kept cell in this state. Empty places send nothing.
    pub fn sent_by(&self, state: u8) -> i64 {
        self.shape.state_weight(if self.states == 2 { state.min(1) } else { state }) - self.shape.state_weight(0)
    }

    /// The rule's own sum, amid cells that are all alive or all dead.
    fn sum_amid(&self, are_alive: bool) -> i64 {
        self.total * self.shape.state_weight(are_alive.into())
    }

    pub fn background(&self) -> Background {
        Background::of(self.birth.contains(self.sum_amid(false)), self.survival.contains(self.sum_amid(true)))
    }

    /// The sums of what is sent at which a place will be kept: if it is empty, and if it is in state 1.
    pub fn counts(&self, is_odd_generation: bool) -> [Counts; 2] {
        let [now, next] = [is_odd_generation, !is_odd_generation].map(|is_odd| self.background().is_alive(is_odd));
        [false, true].map(|is_kept| {
            let (own, base) = (if is_kept != now { &self.survival } else { &self.birth }, self.sum_amid(now));
            let living = own.mapped(|sum| if now { base - sum } else { sum - base });
            if next { living.others() } else { living }
        })
    }

    pub(super) fn keeps(&self, block: [u8; 9], is_odd_generation: bool) -> bool {
        let sent = (0..).zip(block).map(|(at, state)| self.weight(at % 3 - 1, at / 3 - 1) * self.sent_by(state));
        self.counts(is_odd_generation)[usize::from(block[4] > 0)].contains(sent.sum())
    }

    pub fn is_isotropic(&self) -> bool {
        let is_even = |dx: i64, dy: i64| [self.weight(-dx, dy), self.weight(dy, dx)] == [self.weight(dx, dy); 2];
        Rect::new(0, 0, 0, 0).widened(self.range()).cells().all(|at| is_even(at.x, at.y))
    }
}

/// `R5,C0,M1,S34..58,B34..45,NM`, `R5,C2,S33-57,B34-45` or `5,34,45,34,58`.
impl FromStr for Ranged {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut text = text.to_uppercase().replace(char::is_whitespace, "");
        if let (false, [range, b1, b2, s1, s2]) = (text.starts_with('R'), &text.split(',').collect::<Vec<&str>>()[..]) {
            text = format!("R{range},C0,M1,S{s1}..{s2},B{b1}..{b2}");
        }
        let (text, spelling) = text.split_once(",N").unwrap_or((&text, "M"));
        let fields = || {
            let (range, rest) = text.strip_prefix('R')?.split_once(",C")?;
            let (head, lists) = rest.split_once(",S")?;
            Some((range, head.split_once(",M").unwrap_or((head, "0")), lists.split_once(",B")?))
        };
        let (range, (states, middle), (survival, birth)) =
            fields().context("expected one like R5,C0,M1,S34..58,B34..45,NM or R5,C2,S33-57,B34-45")?;
        let states = number(states, "the number of states", 0..=256)?.max(2) as u16;
        let shape = Shape::parse(spelling, number(range, "the range", 1..=MOST_RANGE)?, states)?;
        let middle = number(middle, "M", 0..=1)?;
        let heaviest = shape.state_weights.iter().copied().max().map_or(1, i64::from);
        ensure!(heaviest * shape.all_weights().map(i64::abs).sum::<i64>() < FAR, "its weights add up to 2^30 or more");
        let highest = heaviest * shape.all_weights().filter(|&weight| weight > 0).sum::<i64>() + middle;
        let own = if shape.letter() == b'W' { 0 } else { middle };
        let (birth, survival) = (Counts::parse(birth, 0, highest)?, Counts::parse(survival, own, highest)?);
        let rule = Ranged { states, total: shape.all_weights().sum(), shape, birth, survival };
        ensure!(states == 2 || rule.background() == Background::Dead, "B0 needs a rule of two states");
        Ok(rule)
    }
}

/// In MCell's notation, which older programs read too, if that can say it.
impl fmt::Display for Ranged {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Shape { range, spelling, .. }, states) = (&self.shape, if self.states == 2 { 0 } else { self.states });
        if let (&[(s1, s2)], &[(b1, b2)], false) =
            (&self.survival.0[..], &self.birth.0[..], self.shape.letter() == b'W')
        {
            return write!(f, "R{range},C{states},M1,S{}..{},B{b1}..{b2},N{spelling}", s1 + 1, s2 + 1);
        }
        let stretch =
            |&(least, most): &(i64, i64)| if least == most { least.to_string() } else { format!("{least}-{most}") };
        let list = |counts: &Counts| Vec::from_iter(counts.0.iter().map(stretch)).join(",");
        write!(f, "R{range},C{states},S{},B{}", list(&self.survival), list(&self.birth))?;
        if spelling == "M" { Ok(()) } else { write!(f, ",N{spelling}") }
    }
}
