//! Run-length encoding, with Golly's `#CXRLE` line for position and generation.

use std::io::Write;

use anyhow::{Result, ensure};

use super::line::{Line, Lines};
use super::{Capacity, Cells, Draft, Pattern, Place};
use crate::geometry::{Cell, CellSetBuilder, Layers, MAX_COORDINATE, Run, Size, Topology};
use crate::rule::{RuleSpec, is_plain_two_state};

const LINE_LENGTH: usize = 70;
const LETTERS: u8 = 24;
const POSITION: &str = "#CXRLE Pos=";

/// What the letters other than `b` and `o` stand for.
#[derive(Clone, Copy)]
pub enum Letters {
    /// The states are A to X, after one of ten prefixes for each further 24.
    States {
        first_prefix: u8,
    },
    /// A to X are states, for the caller to make sense of, and the rest are live cells.
    OthersAlive,
    AllAlive,
}

pub fn is_header(line: Line) -> bool {
    line.after("x").is_some_and(|rest| rest.trim_start().starts_with('='))
}

pub fn read(lines: Lines, mut draft: Draft, capacity: Capacity) -> Result<Draft> {
    let mut body = Body::new(capacity);
    let (mut size, mut corner) = (Size::default(), None);
    let mut last = Line { number: 1, text: "" };
    for line in lines.filter(|line| !line.is_blank()) {
        if body.is_finished {
            draft.notes.add_tagged(line.after("#").unwrap_or(line.text));
        } else if let Some(fields) = line.after("#CXRLE") {
            for (key, value) in fields.split_whitespace().filter_map(|field| field.split_once('=')) {
                match key.to_lowercase().as_str() {
                    "pos" => corner = Some(line.cell(value)?),
                    "gen" => draft.generation = line.generation(value)?,
                    _ => {}
                }
            }
        } else if let Some(place) = line.after("#P").or(line.after("#R")).and_then(|place| line.cell(place).ok()) {
            corner.get_or_insert(place);
        } else if let Some(rule) = stated_rule(line) {
            draft.rule = Some(rule.to_string());
        } else if let Some(note) = line.after("#") {
            draft.notes.add_tagged(note);
        } else if is_header(line) {
            ensure!(!body.is_started, line.error("a second pattern starts before the first has ended with !"));
            size = read_header(line, &mut draft)?;
            if draft.rule.as_deref().is_none_or(is_plain_two_state) {
                body.letters = Letters::OthersAlive;
            }
        } else {
            let comment = body.read(line, 0)?;
            if !comment.trim().is_empty() {
                draft.notes.add_comment(comment);
            }
        }
        last = line;
    }
    ensure!(body.is_started || size == Size::default(), last.error("no cells follow the header"));
    ensure!(body.is_finished || body.count == 0, last.error("the file ends in the middle of a run"));
    let shift = corner.unwrap_or_default();
    let layers = body.finish().moved(shift.x, shift.y);
    let is_in_range = layers.bounds().is_none_or(|bounds| Topology::PLANE.extent().covers(bounds));
    ensure!(is_in_range, "the pattern is too far from the origin");
    let place = if corner.is_some() { Place::Golly } else { Place::Unstated(size) };
    Ok(Draft { cells: Cells::Layers(layers), place, ..draft })
}

/// The rule of a `#r` line. `#R` may be anything, and counts only if it is a rule.
fn stated_rule(line: Line<'_>) -> Option<&str> {
    line.value_of("#r").filter(|rule| line.text.trim_start().starts_with("#r") || rule.parse::<RuleSpec>().is_ok())
}

/// Reads `x = 3, y = 3, rule = B3/S23`. Other programs add keys of their own, and sizes below zero.
fn read_header(line: Line, draft: &mut Draft) -> Result<Size> {
    const SEPARATORS: [char; 5] = [' ', '\t', '=', ',', ';'];
    let text = line.text.split('#').next().unwrap_or_default();
    let (sizes, rule) = text.split_at(text.to_ascii_lowercase().find("rule").unwrap_or(text.len()));
    if let Some(rest) = rule.get(4..).map(|rest| rest.trim_matches(SEPARATORS)) {
        // A rule may have commas, spaces and a closing `==` of its own, so it ends at the next key.
        let next_key = rest.split_once('=').and_then(|(before, _)| before.trim_end().rfind(SEPARATORS));
        draft.rule = Some(rest[..next_key.unwrap_or(rest.len())].trim_matches(SEPARATORS).to_string());
    }
    let fields = sizes.split(SEPARATORS).filter(|field| !field.is_empty());
    if let ["x" | "X", width, "y" | "Y", height, ref others @ ..] = fields.collect::<Vec<_>>()[..]
        && others.len().is_multiple_of(2)
        && let (Ok(width @ ..=MAX_COORDINATE), Ok(height @ ..=MAX_COORDINATE)) = (width.parse(), height.parse())
    {
        return Ok(Size { width: width.max(0), height: height.max(0) });
    }
    Err(line.error("expected a header such as x = 3, y = 3, rule = B3/S23"))
}

/// The runs of a pattern, read a line at a time.
pub struct Body {
    pub letters: Letters,
    layers: Vec<CellSetBuilder>,
    next: Cell,
    /// Where each row starts.
    left: i64,
    /// The digits read so far of the next run's length.
    count: i64,
    population: u128,
    capacity: Capacity,
    is_started: bool,
    is_finished: bool,
}

impl Body {
    pub fn new(capacity: Capacity) -> Self {
        let layers = vec![CellSetBuilder::with_capacity(16)];
        let letters = Letters::States { first_prefix: b'p' };
        Self {
            letters,
            layers,
            next: Cell::default(),
            left: 0,
            count: 0,
            population: 0,
            capacity,
            is_started: false,
            is_finished: false,
        }
    }

    /// Reads `line` from `offset` on, and returns what follows a closing `!`.
    pub fn read<'a>(&mut self, line: Line<'a>, mut offset: usize) -> Result<&'a str> {
        self.is_started = true;
        let bytes = line.text.as_bytes();
        // In MCell's files it is a prefix.
        let b_is_dead = !matches!(self.letters, Letters::States { first_prefix: b'a' });
        loop {
            if b_is_dead {
                offset += self.read_short_runs(&bytes[offset..]).map_err(|error| line.error(error))?;
            }
            let Some(&byte) = bytes.get(offset) else { return Ok("") };
            let byte = if b_is_dead && byte == b'b' { b'.' } else { byte };
            let length = self.count.max(1);
            match byte {
                b'0'..=b'9' => self.count = self.count.saturating_mul(10).saturating_add((byte - b'0').into()),
                b'.' => (self.next.x, self.count) = (self.next.x.saturating_add(length), 0),
                b'$' => (self.next, self.count) = (Cell::new(self.left, self.next.y.saturating_add(length)), 0),
                b'!' => {
                    self.is_finished = true;
                    return Ok(&line.text[offset + 1..]);
                }
                b' ' | b'\t' => {}
                _ => {
                    let state = self
                        .letters
                        .state(bytes, &mut offset)
                        .ok_or_else(|| line.unexpected(offset, "b, o, $ or !"))?;
                    self.add(state, length).map_err(|error| line.error_at(offset, error))?;
                }
            }
            offset += 1;
        }
    }

    /// Reads runs of `b` and `o` for as long as they fit in one word, and returns how many bytes that took.
    ///
    /// In a soup the next character is a coin toss, so this does the same work for each and never branches on it.
    #[inline]
    fn read_short_runs(&mut self, bytes: &[u8]) -> Result<usize> {
        const DIGIT: u8 = 1;
        const DEAD: u8 = 2;
        const LIVE: u8 = 6;
        const KINDS: [u8; 256] = {
            let (mut kinds, mut digit) = ([0; 256], b'0');
            while digit <= b'9' {
                (kinds[digit as usize], digit) = (DIGIT, digit + 1);
            }
            (kinds[b'b' as usize], kinds[b'o' as usize]) = (DEAD, LIVE);
            kinds
        };
        let (mut bits, mut width, mut count, mut taken) = (0u64, 0, self.count as u64, 0);
        for &byte in bytes {
            let kind = u64::from(KINDS[usize::from(byte)]);
            let all_if = |bit: u32| (kind >> bit & 1).wrapping_neg();
            let end = width + (count.max(1) & all_if(1));
            if (kind == 0) | (end.max(count) >= 64) {
                break;
            }
            bits |= ((1 << end) - (1 << width)) & all_if(2);
            (width, count, taken) = (end, (10 * count + u64::from(byte & 15)) & all_if(0), taken + 1);
        }
        if bits != 0 {
            self.make_room(bits.count_ones().into())?;
            self.layers[0].add_bits(self.next, bits);
        }
        (self.next.x, self.count) = (self.next.x.saturating_add(width as i64), count as i64);
        Ok(taken)
    }

    #[inline]
    fn make_room(&mut self, cells: i64) -> Result<()> {
        self.population += cells as u128;
        ensure!(self.next.x.max(self.next.y) <= MAX_COORDINATE, "this run is too far from the origin");
        self.capacity.check(self.population)
    }

    #[inline]
    fn add(&mut self, state: u8, length: i64) -> Result<()> {
        self.make_room(length)?;
        Layers::builder(&mut self.layers, state).add_run(Run { start: self.next, length });
        (self.next.x, self.count) = (self.next.x + length, 0);
        Ok(())
    }

    pub fn finish(self) -> Layers {
        Layers::finish(self.layers)
    }
}

impl Letters {
    /// The state whose letters start at `offset`, which is left on the last of them.
    #[inline]
    fn state(self, bytes: &[u8], offset: &mut usize) -> Option<u8> {
        match (self, bytes[*offset], bytes.get(*offset + 1)) {
            (Letters::AllAlive, letter, _) => letter.is_ascii_alphabetic().then_some(1),
            (Letters::States { first_prefix }, prefix, Some(letter @ b'A'..=b'X'))
                if prefix.wrapping_sub(first_prefix) < 10 =>
            {
                *offset += 1;
                ((prefix - first_prefix + 1) * LETTERS).checked_add(letter - b'A' + 1)
            }
            (_, letter @ b'A'..=b'X', _) => Some(letter - b'A' + 1),
            (_, b'o'..=b'y', _) | (Letters::OthersAlive, b'a'..=b'z' | b'Y' | b'Z', _) => Some(1),
            _ => None,
        }
    }
}

pub fn write(pattern: &Pattern, out: &mut dyn Write) -> Result<()> {
    let layers = pattern.cells.layers(Capacity::Memory)?;
    let mut notes = format!(" Gen={}\n", pattern.generation).into_bytes();
    pattern.notes.write(["#N", "#O", "#C"], &mut notes)?;
    let text = spell(&layers, pattern.topology, &notes, &pattern.rule_text(), pattern.has_states());
    Ok(out.write_all(&text).and_then(|()| out.write_all(b"\n"))?)
}

/// Only the cells, their place and the rule, so that equal boards are equal text. `is_odd` is for a rule that flashes.
pub fn write_bare(layers: &Layers, topology: Topology, rule: &str, has_states: bool, is_odd: bool) -> String {
    String::from_utf8(spell(layers, topology, if is_odd { b" Gen=1\n" } else { b"\n" }, rule, has_states))
        .unwrap_or_default()
}

/// What [`write_bare`] wrote: the cells where Golly has them, and the rule. `None` for anything else.
pub fn read_bare(text: &str) -> Option<(Layers, &str)> {
    let mut lines = text.strip_prefix(POSITION)?.split('\n');
    let ((x, y), header) = (lines.next()?.split_once(',')?, lines.next()?);
    let rule = header.strip_prefix("x = ")?.splitn(3, '=').nth(2)?.strip_prefix(' ')?;
    let is_near = |at: &i64| at.unsigned_abs() <= MAX_COORDINATE as u64;
    let mut body = Body::new(Capacity::Table);
    body.next = Cell::new(x.parse().ok().filter(is_near)?, y.parse().ok().filter(is_near)?);
    body.left = body.next.x;
    for text in lines {
        (!body.is_finished && body.read(Line { number: 1, text }, 0).ok()?.is_empty()).then_some(())?;
    }
    body.is_finished.then(|| (body.finish(), rule))
}

/// `notes` go after the position, and end its line.
fn spell(layers: &Layers, topology: Topology, notes: &[u8], rule: &str, has_states: bool) -> Vec<u8> {
    let origin = topology.golly_origin();
    let (corner, size) = layers.bounds().map_or((origin, Size::default()), |bounds| (bounds.min, bounds.size()));
    let mut text = Vec::with_capacity(160);
    let mut field = |name: &[u8], number: i64, end: &[u8]| {
        [name, itoa::Buffer::new().format(number).as_bytes(), end].iter().for_each(|part| text.extend_from_slice(part))
    };
    // Golly heeds this line only at the very top.
    field(POSITION.as_bytes(), corner.x - origin.x, b"");
    field(b",", corner.y - origin.y, notes);
    field(b"x = ", size.width, b"");
    field(b", y = ", size.height, b", rule = ");
    text.extend_from_slice(rule.as_bytes());
    text.push(b'\n');
    let mut body = BodyWriter { line_start: text.len(), text, left: corner.x, next: corner };
    if has_states {
        let mut runs = Vec::new();
        layers.iter().for_each(|(state, cells)| cells.for_each_run(|run| runs.push((run, state))));
        runs.sort_by_key(|(run, _)| run.start);
        for (run, state) in runs {
            let (prefix, letter) = ((state - 1) / LETTERS, (state - 1) % LETTERS);
            body.run(run, b".", &[b'o' + prefix, b'A' + letter][usize::from(prefix == 0)..]);
        }
    } else {
        layers.merged().for_each_run(|run| body.run(run, b"b", b"o"));
    }
    body.repeat(1, b"!");
    body.text
}

struct BodyWriter {
    text: Vec<u8>,
    line_start: usize,
    left: i64,
    next: Cell,
}

impl BodyWriter {
    #[inline(always)]
    fn run(&mut self, run: Run, dead: &[u8], live: &[u8]) {
        if run.start.y > self.next.y {
            self.repeat(run.start.y - self.next.y, b"$");
            self.next.x = self.left;
        }
        if run.start.x > self.next.x {
            self.repeat(run.start.x - self.next.x, dead);
        }
        self.repeat(run.length, live);
        self.next = run.start.moved(run.length, 0);
    }

    #[inline(always)]
    fn repeat(&mut self, count: i64, tag: &[u8]) {
        let start = self.text.len();
        if count < 10 {
            // Written and taken back, because in a soup a branch on the count is a coin toss.
            self.text.push(b'0' + count as u8);
            self.text.truncate(start + usize::from(count > 1));
        } else {
            self.text.extend_from_slice(itoa::Buffer::new().format(count).as_bytes());
        }
        self.text.extend_from_slice(tag);
        if self.text.len() - self.line_start > LINE_LENGTH {
            self.text.insert(start, b'\n');
            self.line_start = start + 1;
        }
    }
}
