//! The shape of the board: where it ends, and what lies beyond each edge.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};

use super::cell::MAX_SIDE;
use super::{Cell, CellSet, MAX_COORDINATE, Rect, Size};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    X,
    Y,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Edges {
    #[default]
    Dead,
    /// Opposite edges are joined. Crossing the top or bottom moves x by `shift_x`; the sides, y by `shift_y`.
    Torus { shift_x: i64, shift_y: i64 },
    /// A torus on which crossing one pair of edges mirrors the `twist` coordinate, then moves it by `shift`.
    Klein { twist: Axis, shift: i64 },
    /// Both pairs of edges are joined with a twist.
    CrossSurface,
    /// The top is joined to the left, and the right to the bottom.
    Sphere,
}

impl Edges {
    pub const TORUS: Edges = Edges::Torus { shift_x: 0, shift_y: 0 };
}

/// A board is x in `0..width` and y in `0..height`. A missing side is unbounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Topology {
    width: Option<i64>,
    height: Option<i64>,
    edges: Edges,
}

impl Topology {
    pub const PLANE: Topology = Topology { width: None, height: None, edges: Edges::Dead };

    pub fn new(width: Option<i64>, height: Option<i64>, edges: Edges) -> Result<Self> {
        let sides_fit = [width, height].iter().flatten().all(|side| (1..=MAX_SIDE).contains(side));
        ensure!(sides_fit, "a side of the board must be from 1 to {}", MAX_SIDE);
        let edges = match (edges, width.zip(height)) {
            (Edges::Dead | Edges::TORUS, None) if width.or(height).is_none() => Edges::Dead,
            (Edges::Dead | Edges::TORUS, _) => edges,
            (_, None) => bail!("a shifted or twisted board needs both a width and a height"),
            (Edges::Torus { shift_x, shift_y }, Some((width, height))) => {
                ensure!(shift_x == 0 || shift_y == 0, "a torus can be shifted along only one pair of edges");
                Edges::Torus { shift_x: shift_x % width, shift_y: shift_y % height }
            }
            // As in Golly: any shift of an even edge is a shift of 1, and an odd edge cannot be shifted.
            (Edges::Klein { twist, shift }, Some((width, height))) => {
                let side = if twist == Axis::X { width } else { height };
                Edges::Klein { twist, shift: (shift % side != 0 && side % 2 == 0).into() }
            }
            (Edges::Sphere, Some((width, height))) if width != height => bail!("a sphere must be square"),
            (Edges::CrossSurface | Edges::Sphere, _) => edges,
        };
        Ok(Self { width, height, edges })
    }

    pub fn sized(size: Size, edges: Edges) -> Result<Self> {
        Self::new(Some(size.width), Some(size.height), edges)
    }

    pub fn width(self) -> Option<i64> {
        self.width
    }

    pub fn height(self) -> Option<i64> {
        self.height
    }

    pub fn edges(self) -> Edges {
        self.edges
    }

    pub fn is_plane(self) -> bool {
        self == Self::PLANE
    }

    /// The size of a board that is bounded both ways.
    pub fn size(self) -> Option<Size> {
        Some(Size { width: self.width?, height: self.height? })
    }

    /// Every cell of the board.
    pub fn extent(self) -> Rect {
        let span = |side: Option<i64>| side.map_or((-MAX_COORDINATE, MAX_COORDINATE), |side| (0, side - 1));
        let ((min_x, max_x), (min_y, max_y)) = (span(self.width), span(self.height));
        Rect::new(min_x, min_y, max_x, max_y)
    }

    /// Where Golly's (0, 0) lies on this board: Golly centres a board on its origin.
    pub fn golly_origin(self) -> Cell {
        Cell::new(self.width.unwrap_or(0) / 2, self.height.unwrap_or(0) / 2)
    }

    /// The board cell that is seen at `cell`, which may be just beyond an edge; `None` beyond a dead edge.
    ///
    /// The macros in `sql/boards/` say the same in SQL.
    pub fn wrap(self, cell: Cell) -> Option<Cell> {
        let laps = |value: i64, side: Option<i64>| side.map_or(0, |side| value.div_euclid(side));
        let (laps_x, laps_y) = (laps(cell.x, self.width), laps(cell.y, self.height));
        let mirror = |value: i64, laps: i64, shift: i64| if laps % 2 == 0 { value } else { -1 - value - shift };
        let (x, y) = match self.edges {
            _ if (laps_x, laps_y) == (0, 0) => return Some(cell),
            Edges::Dead => return None,
            Edges::Torus { shift_x, shift_y } => (cell.x + shift_x * laps_y, cell.y + shift_y * laps_x),
            Edges::Klein { twist: Axis::X, shift } => (mirror(cell.x, laps_y, shift), cell.y),
            Edges::Klein { twist: Axis::Y, shift } => (cell.x, mirror(cell.y, laps_x, shift)),
            Edges::CrossSurface => (mirror(cell.x, laps_y, 0), mirror(cell.y, laps_x, 0)),
            Edges::Sphere => (mirror(cell.y, laps_y, 0), mirror(cell.x, laps_x, 0)),
        };
        // On a sphere a corner is its own diagonal neighbour, which swapping x and y would miss.
        let (x, y) = if self.edges == Edges::Sphere && laps_x != 0 && laps_y != 0 { (y, x) } else { (x, y) };
        let fold = |value: i64, side: Option<i64>| side.map_or(value, |side| value.rem_euclid(side));
        Some(Cell::new(fold(x, self.width), fold(y, self.height)))
    }

    /// Cuts an area into parts, and visits each with the bounds of the board's cells that are seen there. On a torus
    /// those are the part itself, moved. What lies beyond a dead edge is left out.
    pub fn for_each_view(self, area: Rect, visit: &mut dyn FnMut(Rect, Rect)) {
        let (board, Rect { min, max }) = (self.extent(), area);
        if self.edges == Edges::Dead || board.covers(area) {
            let part = Some(area.within(board)).filter(|_| board.touches(area));
            return part.into_iter().for_each(|part| visit(part, part));
        }
        let seen = |cell| self.wrap(cell).unwrap_or(cell);
        let lap_end = |at: i64, side: Option<i64>| side.map_or(i64::MAX, |side| (at.div_euclid(side) + 1) * side - 1);
        let (mut right, mut bottom) = (lap_end(min.x, self.width), lap_end(min.y, self.height));
        if right >= max.x && bottom >= max.y {
            let (first, last) = (seen(min), seen(max));
            match self.edges {
                // A shift can break a part in two.
                Edges::Torus { .. } if last.x - first.x != max.x - min.x => right = min.x + board.max.x - first.x,
                Edges::Torus { .. } if last.y - first.y != max.y - min.y => bottom = min.y + board.max.y - first.y,
                Edges::Torus { .. } => return visit(area, Rect::between(first, last)),
                _ => return visit(area, area.cells().map(seen).map(Rect::of).fold(Rect::of(first), Rect::union)),
            }
        }
        let halves = match right < max.x {
            true => [Rect::new(min.x, min.y, right, max.y), Rect::new(right + 1, min.y, max.x, max.y)],
            false => [Rect::new(min.x, min.y, max.x, bottom), Rect::new(min.x, bottom + 1, max.x, max.y)],
        };
        halves.into_iter().for_each(|half| self.for_each_view(half, visit));
    }

    /// The places just beyond the edges at which `cells` are seen.
    pub fn ghosts(self, cells: impl Iterator<Item = Cell>) -> CellSet {
        if self.edges == Edges::Dead {
            return CellSet::EMPTY;
        }
        let (board, around) = (self.extent(), |cell| Rect::of(cell).widened(1).cells());
        let on_edge = cells.filter(|&cell| !board.widened(-1).contains(cell));
        let ghosts = on_edge.flat_map(|cell| {
            // Seeing is mutual, so a cell's ghost lies next to one of the cells that it sees beyond the edge.
            let seen =
                around(cell).filter(move |&place| !board.contains(place)).filter_map(move |place| self.wrap(place));
            seen.flat_map(around).filter(move |&place| !board.contains(place) && self.wrap(place) == Some(cell))
        });
        ghosts.collect()
    }

    /// Reads what follows the colon in a rule such as `B3/S23:T100,60`.
    pub fn from_suffix(suffix: &str) -> Result<Self> {
        let parse = || {
            let mut letters = suffix.trim().chars();
            let kind = letters.next().unwrap_or('T').to_ascii_uppercase();
            let (width, height) = match letters.as_str().split_once(',') {
                Some((width, height)) => (Side::parse(width)?, Side::parse(height)?),
                None => Side::parse(letters.as_str()).map(|side| (side, Side { length: side.length, ..Side::NONE }))?,
            };
            let edges = match (kind, width.twisted, height.twisted, width.shift, height.shift) {
                ('P', false, false, 0, 0) => Edges::Dead,
                ('T', false, false, shift_x, shift_y) => Edges::Torus { shift_x, shift_y },
                ('K', true, false, shift, 0) => Edges::Klein { twist: Axis::X, shift },
                ('K', false, _, 0, shift) => Edges::Klein { twist: Axis::Y, shift },
                ('C', false, false, 0, 0) => Edges::CrossSurface,
                ('S', false, false, 0, 0) => Edges::Sphere,
                _ => bail!("expected one like :P100,60 :T100,60 :T30+5,20 :K100*,60 :C100,60 or :S100"),
            };
            Self::new(width.length, height.length, edges)
        };
        parse().with_context(|| format!("bad board ':{suffix}'"))
    }

    /// What Golly appends to a rule for this board, colon included. Empty for the plane.
    pub fn suffix(self) -> String {
        let (width, height) = (self.width.unwrap_or(0), self.height.unwrap_or(0));
        match self.edges {
            _ if self.is_plane() => String::new(),
            Edges::Dead => format!(":P{width},{height}"),
            Edges::Torus { shift_x, shift_y } => format!(":T{width}{},{height}{}", signed(shift_x), signed(shift_y)),
            Edges::Klein { twist: Axis::X, shift } => format!(":K{width}*{},{height}", signed(shift)),
            Edges::Klein { twist: Axis::Y, shift } => format!(":K{width},{height}*{}", signed(shift)),
            Edges::CrossSurface => format!(":C{width},{height}"),
            Edges::Sphere => format!(":S{width}"),
        }
    }
}

fn signed(shift: i64) -> String {
    if shift == 0 { String::new() } else { format!("{shift:+}") }
}

/// One side in a rule's suffix: `30`, `30+5`, `30*` or `30*+1`.
#[derive(Clone, Copy)]
struct Side {
    length: Option<i64>,
    twisted: bool,
    shift: i64,
}

impl Side {
    const NONE: Side = Side { length: None, twisted: false, shift: 0 };

    fn parse(text: &str) -> Result<Side> {
        let number = |text: &str| match text.trim() {
            "" => Ok(0),
            digits => digits.parse::<i64>().with_context(|| format!("'{digits}' is no size")),
        };
        let (length, shift) = text.split_at(text.find(['+', '-']).unwrap_or(text.len()));
        let twisted = length.ends_with('*');
        let length = number(length.strip_suffix('*').unwrap_or(length))?;
        Ok(Side { length: (length != 0).then_some(length), twisted, shift: number(shift)? })
    }
}

impl fmt::Display for Topology {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let side = |side: Option<i64>| side.map_or("∞".to_string(), |side| side.to_string());
        let kind = match self.edges {
            _ if self.is_plane() => return f.write_str("plane"),
            Edges::Dead => "board",
            Edges::TORUS => "torus",
            Edges::Torus { .. } => "shifted torus",
            Edges::Klein { .. } => "Klein bottle",
            Edges::CrossSurface => "cross-surface",
            Edges::Sphere => "sphere",
        };
        write!(f, "{}x{} {kind}", side(self.width), side(self.height))
    }
}

/// The spelling in `board.edges`.
impl fmt::Display for Edges {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Edges::Dead => write!(f, "dead"),
            Edges::TORUS => write!(f, "torus"),
            Edges::Torus { shift_x, shift_y: 0 } => write!(f, "torus x{shift_x:+}"),
            Edges::Torus { shift_y, .. } => write!(f, "torus y{shift_y:+}"),
            Edges::Klein { twist: Axis::X, shift } => write!(f, "klein x{}", signed(shift)),
            Edges::Klein { twist: Axis::Y, shift } => write!(f, "klein y{}", signed(shift)),
            Edges::CrossSurface => write!(f, "cross-surface"),
            Edges::Sphere => write!(f, "sphere"),
        }
    }
}

impl std::str::FromStr for Edges {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (kind, shift) = text.split_at_checked(7).filter(|_| text.contains(' ')).unwrap_or((text, ""));
        let shift = if shift.is_empty() { Ok(0) } else { shift.parse() };
        Ok(match (kind, shift) {
            ("dead", _) => Edges::Dead,
            ("torus" | "torus x", Ok(shift_x)) => Edges::Torus { shift_x, shift_y: 0 },
            ("torus y", Ok(shift_y)) => Edges::Torus { shift_x: 0, shift_y },
            ("klein x", Ok(shift)) => Edges::Klein { twist: Axis::X, shift },
            ("klein y", Ok(shift)) => Edges::Klein { twist: Axis::Y, shift },
            ("cross-surface", _) => Edges::CrossSurface,
            ("sphere", _) => Edges::Sphere,
            _ => bail!("'{text}' is no kind of edges; expected dead, torus, klein x, klein y, cross-surface or sphere"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The board's cells as letters in reading order, inside the ring of cells that they see beyond the edges.
    fn with_border(suffix: &str) -> String {
        let topology = Topology::from_suffix(suffix).unwrap();
        let Size { width, height } = topology.size().unwrap();
        let letter = |x, y| topology.wrap(Cell::new(x, y)).map_or('.', |c| (b'a' + (c.y * width + c.x) as u8) as char);
        (-1..=height).map(|y| (-1..=width).map(|x| letter(x, y)).collect()).collect::<Vec<String>>().join(" ")
    }

    #[test]
    fn each_kind_of_edge_shows_the_right_cells() {
        assert_eq!(with_border("P2,2"), ".... .ab. .cd. ....");
        assert_eq!(with_border("T3,2"), "fdefd cabca fdefd cabca");
        assert_eq!(with_border("T3+1,2"), "efdef cabca fdefd abcab");
        assert_eq!(with_border("K3*,2"), "dfedf cabca fdefd acbac");
        assert_eq!(with_border("C3,2"), "afedc fabcd cdefa dcbaf");
        assert_eq!(with_border("S3"), "aadgc aabcg bdefh cghii gcfii");
    }

    #[test]
    fn suffixes_and_edges_read_back_as_written() {
        for suffix in ["P30,0", "T0,20", "T30+5,20", "T30,20-2", "K30*+1,20", "K30,20*", "C3,2", "S30"] {
            let topology = Topology::from_suffix(suffix).unwrap();
            assert_eq!(topology.suffix(), format!(":{suffix}"));
            assert_eq!(topology.edges().to_string().parse::<Edges>().unwrap(), topology.edges());
        }
    }

    #[test]
    fn impossible_boards_are_refused() {
        for suffix in ["Q3,3", "T3+1,3+1", "T0+1,3", "K3*,3*", "K0*,3", "S3,4", "P3+1,3", "T3000000000", "T3,x"] {
            assert!(Topology::from_suffix(suffix).is_err(), "{suffix}");
        }
    }
}
