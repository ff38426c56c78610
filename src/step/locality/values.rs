//! What kind of value each expression of a plan has, and what a condition says about distances.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value as Json;

use super::distances::{Distances, Id, Span};
use crate::geometry::Axis;
use crate::step::plan::{items, name_of};

pub const NOT_EVERYWHERE: &str = "uses x or y as a number, so it is not the same everywhere";
pub const UNWRAPPED: &str = "compares or returns places that have not gone through wrap_x and wrap_y together";
const WEIGHS_DIRECTIONS: &str = "tells directions apart without `deltas` and seen_as, which twisted edges need";

#[derive(Clone, Copy, PartialEq)]
pub enum Seams {
    /// The plane, or dead edges.
    None,
    Straight,
    /// What crosses one is mirrored or turned, so a direction means something only at one place.
    Twisted,
}

#[derive(Clone)]
pub enum Value {
    Plain(Plain),
    Coordinate(Coordinate),
    Tuple(Vec<Value>),
    /// With twisted seams, a column of one scan of `deltas`.
    Delta(Axis, Id),
    RowId,
}

/// A value that stays the same when the whole board is moved.
#[derive(Clone)]
pub struct Plain {
    pub id: Id,
    /// Known only of some whole numbers that are never NULL.
    pub span: Option<Span>,
    /// It is the first of these coordinates less the second.
    difference: Option<(Id, Id)>,
    /// It is at least the distance within each of these pairs.
    distances: Vec<(Id, Id)>,
}

#[derive(Clone, Copy)]
pub struct Coordinate {
    pub id: Id,
    pub axis: Axis,
    /// The place on the board that it belongs to, or was moved from. An x and a y of one place are partners.
    pub place: Id,
    /// What was last added to it, if it has not been wrapped since.
    pub moved_by: Option<Id>,
    /// The outer join that may make it NULL, and which of the two sides it came from.
    pub missing: Option<(Id, bool)>,
}

/// One coordinate of something that a row depends on.
#[derive(Clone)]
pub struct Source {
    pub axis: Axis,
    /// A cell, or else a place of which the board's edges were asked.
    pub is_cell: bool,
    /// It lies within each of these spans of these coordinates.
    pub tethers: Vec<(Id, Span)>,
}

/// All that has been learnt of a plan so far.
pub struct Facts {
    pub seams: Seams,
    pub distances: Distances,
    pub sources: Vec<Source>,
    /// Coordinates that are known to be on the board.
    pub inside: Vec<Id>,
    /// So that an expression that is written twice has one id.
    known: HashMap<(String, Vec<Id>), Id>,
    /// With twisted seams, the one place from which each scan of `deltas` may lead.
    origins: HashMap<Id, Id>,
    ids: usize,
}

impl Value {
    pub fn plain(&self) -> Result<&Plain> {
        match self {
            Value::Plain(plain) => Ok(plain),
            Value::Delta(..) => bail!(WEIGHS_DIRECTIONS),
            Value::RowId => bail!("reads `rowid`"),
            Value::Coordinate(_) | Value::Tuple(_) => bail!(NOT_EVERYWHERE),
        }
    }

    pub fn coordinate(&self) -> Option<Coordinate> {
        if let Value::Coordinate(coordinate) = self { Some(*coordinate) } else { None }
    }

    /// A tuple's parts, or any other value alone.
    pub fn parts(&self) -> &[Value] {
        if let Value::Tuple(parts) = self { parts } else { std::slice::from_ref(self) }
    }
}

pub fn is_integer(sql_type: &Json) -> bool {
    sql_type["id"].as_str().is_some_and(|name| ["TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT"].contains(&name))
}

/// A condition that holds: the kind of comparison, and its two sides.
pub type Comparison<'a> = (&'a str, Value, Value);

impl Facts {
    pub fn new(seams: Seams) -> Self {
        let (sources, inside, known, origins) = Default::default();
        Self { seams, distances: Distances::default(), sources, inside, known, origins, ids: 0 }
    }

    pub fn fresh(&mut self) -> Id {
        self.ids += 1;
        Id(self.ids)
    }

    pub fn id_of(&mut self, function: &str, arguments: &[Id]) -> Id {
        let fresh = self.fresh();
        *self.known.entry((function.to_string(), arguments.to_vec())).or_insert(fresh)
    }

    pub fn number(&mut self, span: Option<Span>) -> Value {
        let id = match span {
            Some(Span(least, most)) if least == most => self.id_of(&least.to_string(), &[]),
            _ => self.fresh(),
        };
        Value::Plain(Plain { id, span, difference: None, distances: Vec::new() })
    }

    /// A plain value that is one of these.
    pub fn any_of(&mut self, values: &[Value]) -> Result<Value> {
        let spans = values.iter().map(|value| Ok(value.plain()?.span)).collect::<Result<Vec<_>>>()?;
        let span = spans.into_iter().reduce(|all, span| Some(all?.or(span?))).flatten();
        Ok(self.number(span))
    }

    pub fn coincide(&self, one: Id, other: Id) -> bool {
        self.distances.between(one, other) == Span::ZERO
    }

    pub fn is_inside(&self, coordinate: Id) -> bool {
        self.inside.iter().any(|&inside| self.coincide(inside, coordinate))
    }

    /// Where a source can lie, seen from a coordinate.
    pub fn reach(&self, source: &Source, from: Id) -> Span {
        source.tethers.iter().map(|&(id, span)| self.distances.between(id, from) + span).fold(Span::ANY, Span::and)
    }

    pub fn values(&mut self, expressions: &[Json], row: &[Value]) -> Result<Vec<Value>> {
        expressions.iter().map(|expression| self.value(expression, row)).collect()
    }

    pub fn value(&mut self, expression: &Json, row: &[Value]) -> Result<Value> {
        let (kind, is_whole) =
            (expression["type"].as_str().unwrap_or_default(), is_integer(&expression["return_type"]));
        let arguments = self.values(items(&expression["children"]), row)?;
        match (kind, name_of(expression), &arguments[..]) {
            ("BOUND_REF", ..) => {
                let index = expression["index"].as_u64().unwrap_or(u64::MAX);
                row.get(index as usize).cloned().context("has a plan that cannot be read")
            }
            ("VALUE_CONSTANT", ..) => {
                let constant = &expression["value"];
                Ok(self.number(Span::around(constant["value"].as_f64().filter(|_| is_integer(&constant["type"])))))
            }
            ("CASE_EXPR", ..) => {
                let mut results = vec![self.value(&expression["else_expr"], row)?];
                for check in items(&expression["case_checks"]) {
                    self.value(&check["when_expr"], row)?.plain()?;
                    results.push(self.value(&check["then_expr"], row)?);
                }
                self.any_of(&results)
            }
            ("BOUND_UNNEST", ..) if name_of(&expression["child"]) == "list_value" => {
                self.values(items(&expression["child"]["children"]), row).and_then(|items| self.any_of(&items))
            }
            ("OPERATOR_CAST", _, [only]) if is_whole && expression["function_data"]["try_cast"] == false => {
                Ok(only.clone())
            }
            ("OPERATOR_CAST", _, [Value::Tuple(_)]) => bail!("compares rows of different types"),
            ("OPERATOR_IS_NULL" | "OPERATOR_IS_NOT_NULL", _, [Value::Coordinate(_)]) => Ok(self.number(None)),
            ("OPERATOR_COALESCE", _, [Value::Coordinate(one), Value::Coordinate(other)]) => {
                self.coalesced(*one, *other)
            }
            (_, "row", _) => Ok(Value::Tuple(arguments)),
            (_, "hash", [_, rest @ ..]) if marker(expression).is_some() => self.at_edges(marker(expression), rest),
            (_, sign @ ("+" | "-"), [Value::Coordinate(from), by @ (Value::Plain(_) | Value::Delta(..))])
            | (_, sign @ "+", [by, Value::Coordinate(from)]) => self.moved(*from, sign, by),
            (_, "-", [Value::Coordinate(to), Value::Coordinate(from)]) => self.difference(*to, *from),
            (_, _, [left, right]) if kind.starts_with("COMPARE") && kind != "COMPARE_IN" => {
                for pair in paired(left, right)? {
                    self.compared(pair)?;
                }
                Ok(self.number(None))
            }
            (_, function, _) => {
                let class = expression["expression_class"].as_str().unwrap_or_default();
                ensure!(
                    ["BOUND_FUNCTION", "BOUND_OPERATOR", "BOUND_CONJUNCTION"].contains(&class),
                    "uses an expression that cannot be followed"
                );
                let arguments = arguments.iter().map(Value::plain).collect::<Result<Vec<_>>>()?;
                Ok(Value::Plain(self.computed(if is_whole { function } else { "" }, &arguments)))
            }
        }
    }

    fn computed(&mut self, function: &str, arguments: &[&Plain]) -> Plain {
        let spans: Option<Vec<_>> = arguments.iter().map(|argument| argument.span).collect();
        let ends = match (function, spans.as_deref().unwrap_or_default()) {
            ("+", &[a, b]) => vec![a.0 + b.0, a.1 + b.1],
            ("-", &[a, b]) => vec![a.0 - b.1, a.1 - b.0],
            ("-", &[a]) => vec![-a.0, -a.1],
            ("*", &[a, b]) => vec![a.0 * b.0, a.0 * b.1, a.1 * b.0, a.1 * b.1],
            ("%", &[a, b]) if a.0 >= 0.0 && b.0 > 0.0 => vec![0.0, b.1 - 1.0],
            ("//", &[a, b]) if a.0 >= 0.0 && b.0 > 0.0 => vec![0.0, (a.1 / b.0).floor()],
            _ => Vec::new(),
        };
        let distances = match (function, arguments) {
            ("abs", [only]) => only.difference.into_iter().collect(),
            ("+" | "greatest", [a, b]) if !a.distances.is_empty() && !b.distances.is_empty() => {
                [&a.distances[..], &b.distances].concat()
            }
            _ => Vec::new(),
        };
        Plain { id: self.fresh(), span: Span::around(ends), difference: None, distances }
    }

    fn moved(&mut self, from: Coordinate, sign: &str, by: &Value) -> Result<Value> {
        let (offset, span) = match (by, self.seams) {
            (&Value::Delta(axis, scan), _) if axis == from.axis && from.moved_by.is_none() => {
                ensure!(*self.origins.entry(scan).or_insert(from.place) == from.place, WEIGHS_DIRECTIONS);
                (scan, Span(-1.0, 1.0))
            }
            (_, Seams::Twisted) => bail!(WEIGHS_DIRECTIONS),
            _ => (by.plain()?.id, by.plain()?.span.context("moves places by an amount that has no known limit")?),
        };
        let id = self.id_of(sign, &[from.id, offset]);
        self.distances.note(id, from.id, if sign == "+" { span } else { -span });
        Ok(Value::Coordinate(Coordinate { id, moved_by: Some(self.id_of(sign, &[offset])), ..from }))
    }

    fn difference(&mut self, to: Coordinate, from: Coordinate) -> Result<Value> {
        ensure!(to.axis == from.axis, NOT_EVERYWHERE);
        ensure!(self.seams == Seams::None, "subtracts or compares places, which goes wrong across a joined edge");
        let Span(least, most) = self.distances.between(to.id, from.id);
        let difference = to.missing.or(from.missing).is_none().then_some((to.id, from.id));
        let span = difference.and(Span::around([least, most]));
        Ok(Value::Plain(Plain { id: self.fresh(), span, difference, distances: Vec::new() }))
    }

    /// The two sides of a comparison as plain values.
    fn compared(&mut self, pair: (&Value, &Value)) -> Result<[Plain; 2]> {
        Ok(match pair {
            (&Value::Coordinate(to), &Value::Coordinate(from)) => {
                // Two NULLs are not distinct, however far apart their rows are.
                ensure!(to.missing.and(from.missing).is_none(), "compares places that may both be NULL");
                let difference = self.difference(to, from)?.plain()?.clone();
                [
                    Plain { difference: Some((to.id, from.id)), ..difference },
                    self.number(Some(Span::ZERO)).plain()?.clone(),
                ]
            }
            (left, right) => [left.plain()?.clone(), right.plain()?.clone()],
        })
    }

    fn coalesced(&mut self, one: Coordinate, other: Coordinate) -> Result<Value> {
        ensure!(self.coincide(one.id, other.id) && one.moved_by.or(other.moved_by).is_none(), NOT_EVERYWHERE);
        let missing = match (one.missing, other.missing) {
            (Some((join, side)), Some(opposite)) if opposite != (join, !side) => Some((self.fresh(), true)),
            _ => None,
        };
        Ok(Value::Coordinate(Coordinate { missing, place: self.id_of("coalesce", &[one.place, other.place]), ..one }))
    }

    /// A call of one of the macros that know the board's edges.
    fn at_edges(&mut self, name: Option<&str>, arguments: &[Value]) -> Result<Value> {
        let [Value::Coordinate(x), Value::Coordinate(y), rest @ ..] = arguments else { bail!(NOT_EVERYWHERE) };
        ensure!((x.axis, y.axis) == (Axis::X, Axis::Y), NOT_EVERYWHERE);
        ensure!(self.seams == Seams::None || x.place == y.place, UNWRAPPED);
        ensure!(self.seams != Seams::Twisted || x.moved_by == y.moved_by, WEIGHS_DIRECTIONS);
        match (name, rest) {
            (Some(name @ ("wrap_x" | "wrap_y")), _) => {
                let (place, wrapped) = (self.id_of("wrap", &[x.id, y.id]), if name == "wrap_x" { x } else { y });
                let missing = x.missing.or(y.missing).map(|_| (self.fresh(), true));
                return Ok(Value::Coordinate(Coordinate { place, moved_by: None, missing, ..*wrapped }));
            }
            (Some("on_board"), _) if self.seams == Seams::None => {}
            // Where edges are joined, it is true of every place that has been wrapped.
            (Some("on_board"), _) if x.moved_by.or(y.moved_by).is_none() => return Ok(self.number(None)),
            (Some("on_board"), _) => bail!(UNWRAPPED),
            (_, &[Value::Delta(Axis::X, scan), Value::Delta(Axis::Y, same)])
                if scan == same && x.moved_by == Some(self.id_of("+", &[scan])) => {}
            _ => bail!(WEIGHS_DIRECTIONS),
        }
        let source = |at: &Coordinate| Source { axis: at.axis, is_cell: false, tethers: vec![(at.id, Span::ZERO)] };
        self.sources.extend([x, y].map(source));
        Ok(self.number(None))
    }

    /// Splits a condition into the comparisons that it ANDs together, and checks the rest of it.
    pub fn comparisons<'a>(&mut self, condition: &'a Json, row: &[Value], all: &mut Vec<Comparison<'a>>) -> Result<()> {
        let (kind, children) = (condition["type"].as_str().unwrap_or_default(), items(&condition["children"]));
        match (kind, children) {
            ("CONJUNCTION_AND", _) => return children.iter().try_for_each(|child| self.comparisons(child, row, all)),
            ("COMPARE_IN", [sought, listed @ ..]) => {
                let listed = self.values(listed, row)?;
                all.push(("COMPARE_EQUAL", self.value(sought, row)?, self.any_of(&listed)?));
            }
            (_, [left, right]) if kind.starts_with("COMPARE") => {
                all.push((kind, self.value(left, row)?, self.value(right, row)?))
            }
            ("OPERATOR_CAST", [call]) if marker(call) == Some("on_board") => {
                self.value(call, row)?;
                let place = self.values(items(&call["children"]), row)?;
                self.inside.extend(place.iter().filter_map(Value::coordinate).map(|coordinate| coordinate.id));
            }
            _ => _ = self.value(condition, row)?.plain()?,
        }
        Ok(())
    }

    /// Takes in what holds of every row that passes these comparisons.
    pub fn assume(&mut self, comparisons: &[Comparison]) -> Result<()> {
        let mut equated = Vec::new();
        for (kind, left, right) in comparisons {
            let is_equal = ["COMPARE_EQUAL", "COMPARE_NOT_DISTINCT_FROM"].contains(kind);
            for pair in paired(left, right)? {
                if let (Value::Coordinate(a), Value::Coordinate(b), true) =
                    (pair.0, pair.1, is_equal && self.seams != Seams::None)
                {
                    equated.push((*a, *b));
                    continue;
                }
                let [a, b] = self.compared(pair)?;
                let (below, above) = (Span(f64::NEG_INFINITY, 0.0), Span(0.0, f64::INFINITY));
                let excess = match *kind {
                    _ if is_equal => Span::ZERO,
                    _ if left.parts().len() > 1 => continue,
                    "COMPARE_LESSTHANOREQUALTO" => below,
                    "COMPARE_LESSTHAN" => below + Span(-1.0, -1.0),
                    "COMPARE_GREATERTHANOREQUALTO" => above,
                    "COMPARE_GREATERTHAN" => above + Span(1.0, 1.0),
                    _ => continue,
                };
                self.limit(&a, b.span.unwrap_or(Span::ANY) + excess)?;
                self.limit(&b, a.span.unwrap_or(Span::ANY) + -excess)?;
            }
        }
        self.equate_across_seams(&equated)
    }

    fn limit(&mut self, value: &Plain, span: Span) -> Result<()> {
        let distances = value.distances.iter().map(|&pair| (pair, Span(-span.1, span.1)));
        for ((to, from), span) in value.difference.map(|pair| (pair, span)).into_iter().chain(distances) {
            ensure!(!self.distances.between(to, from).and(span).is_empty(), "has a condition that is never true");
            self.distances.note(to, from, span);
        }
        Ok(())
    }

    /// On a small board, places that would differ on the plane may be one. So only unrelated places may be equated.
    fn equate_across_seams(&mut self, pairs: &[(Coordinate, Coordinate)]) -> Result<()> {
        for (a, b) in pairs {
            let places =
                |one: &Coordinate, other: &Coordinate| [one.place.0.min(other.place.0), one.place.0.max(other.place.0)];
            let has_partner = pairs.iter().any(|(c, d)| c.axis != a.axis && places(c, d) == places(a, b));
            ensure!(a.axis == b.axis && has_partner && a.moved_by.or(b.moved_by).is_none(), UNWRAPPED);
            ensure!(a.missing.and(b.missing).is_none(), "compares places that may both be NULL");
            let known = self.distances.between(a.id, b.id);
            ensure!(known == Span::ANY || known == Span::ZERO, "compares two places that a small board could make one");
            self.distances.note(a.id, b.id, Span::ZERO);
        }
        Ok(())
    }
}

fn paired<'a>(left: &'a Value, right: &'a Value) -> Result<impl Iterator<Item = (&'a Value, &'a Value)>> {
    ensure!(left.parts().len() == right.parts().len(), NOT_EVERYWHERE);
    Ok(left.parts().iter().zip(right.parts()))
}

/// Which macro of `sql/engine/proof/` this call stands for.
fn marker(call: &Json) -> Option<&str> {
    call["children"][0]["value"]["value"]
        .as_str()
        .filter(|_| name_of(call) == "hash")?
        .strip_prefix("ducklife stands in for ")
}
