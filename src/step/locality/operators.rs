//! Following a plan's operators, to learn which cells each row that it returns depends on.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value as Json;

use super::distances::{Id, Span};
use super::values::{Coordinate, Facts, NOT_EVERYWHERE, Seams, Source, UNWRAPPED, Value, is_integer};
use crate::db::Connection;
use crate::db::sql::{filled, identifier, sql_file};
use crate::geometry::Axis;
use crate::step::plan::{items, name_of};

/// A CTE is followed afresh at each use, so a short query can have very many.
const MOST_OPERATORS: usize = 600;

type Row = Vec<Value>;

pub struct Walk<'a> {
    db: &'a Connection,
    pub facts: Facts,
    ctes: HashMap<&'a Json, &'a Json>,
    operators: usize,
}

fn coordinates(row: &[Value]) -> Vec<Coordinate> {
    row.iter().flat_map(Value::parts).filter_map(Value::coordinate).collect()
}

/// The columns that an operator passes on, if it names them.
fn picked(row: Row, map: &Json) -> Result<Row> {
    let pick = |index: &Json| row.get(index.as_u64()? as usize).cloned();
    let picked = items(map).iter().map(pick).collect::<Option<Row>>().context("has a plan that cannot be read")?;
    Ok(if picked.is_empty() { row } else { picked })
}

impl<'a> Walk<'a> {
    pub fn new(db: &'a Connection, seams: Seams) -> Self {
        Self { db, facts: Facts::new(seams), ctes: HashMap::new(), operators: 0 }
    }

    /// What an operator returns. The sources of its rows are added to the facts, after all others.
    pub fn row(&mut self, operator: &'a Json) -> Result<Row> {
        self.operators += 1;
        ensure!(self.operators <= MOST_OPERATORS, "is too long to be followed");
        let kind = operator["type"].as_str().unwrap_or_default().trim_start_matches("LOGICAL_");
        let (children, expressions) = (items(&operator["children"]), items(&operator["expressions"]));
        let first_source = self.facts.sources.len();
        match (kind, children) {
            ("GET", []) => self.scan(operator),
            ("DUMMY_SCAN", []) => Ok(vec![self.facts.number(None)]),
            ("EMPTY_RESULT", []) => Ok(items(&operator["bindings"]).iter().map(|_| self.facts.number(None)).collect()),
            ("CTE_REF", []) => self.row(self.ctes.get(&operator["cte_index"]).context("has a recursive CTE")?),
            ("MATERIALIZED_CTE", [cte, query]) => {
                self.ctes.insert(&operator["table_index"], cte);
                self.row(query)
            }
            ("EXPRESSION_GET", [child]) => {
                let row = self.row(child)?;
                let rows = expressions.iter().map(|values| self.facts.values(items(values), &row));
                let rows = rows.collect::<Result<Vec<_>>>()?;
                let column = |index: usize| rows.iter().map(|row: &Row| row[index].clone()).collect::<Row>();
                (0..items(&operator["expr_types"]).len()).map(|index| self.facts.any_of(&column(index))).collect()
            }
            ("PROJECTION", [child]) => self.row(child).and_then(|row| self.facts.values(expressions, &row)),
            ("UNNEST", [child]) if expressions.len() == 1 => {
                let row = self.row(child)?;
                self.facts.values(expressions, &row).map(|items| [row, items].concat())
            }
            ("ORDER_BY", [child]) => picked(self.row(child)?, &operator["projections"]),
            ("FILTER", [child]) => {
                let (row, mut comparisons) = (self.row(child)?, Vec::new());
                expressions
                    .iter()
                    .try_for_each(|condition| self.facts.comparisons(condition, &row, &mut comparisons))?;
                self.facts.assume(&comparisons)?;
                picked(row, &operator["projection_map"])
            }
            ("DISTINCT", [child]) => {
                let row = self.row(child)?;
                ensure!(items(&operator["distinct_targets"]).len() == row.len(), "sorts by what it does not select");
                self.check_keys(&row).map(|()| row)
            }
            ("AGGREGATE_AND_GROUP_BY", [child]) if items(&operator["grouping_sets"]).len() < 2 => {
                let row = self.row(child)?;
                let mut result = self.facts.values(items(&operator["groups"]), &row)?;
                self.check_keys(&result)?;
                expressions.iter().try_for_each(|call| self.aggregate(call, &row).map(|value| result.push(value)))?;
                Ok(result)
            }
            ("WINDOW", [child]) => {
                let mut row = self.row(child)?;
                for call in expressions {
                    let keys = self.facts.values(items(&call["partitions"]), &row)?;
                    self.check_keys(&keys)?;
                    ensure!(call["start_expr"].is_null() && call["end_expr"].is_null(), "has a window with a frame");
                    row.push(self.aggregate(call, &row)?);
                    // The other rows of the partition share only its keys.
                    let keys: Vec<_> = coordinates(&keys).into_iter().map(|key| (key, key.id)).collect();
                    self.retether(first_source, &keys);
                }
                Ok(row)
            }
            ("UNION", _) => {
                let row = self.union(children)?;
                if operator["setop_all"] == true { Ok(row) } else { self.check_keys(&row).map(|()| row) }
            }
            ("EXCEPT" | "INTERSECT", [left, right]) => {
                let (left, first_source) = (self.row(left)?, self.facts.sources.len());
                let right = self.row(right)?;
                self.check_keys(&left).and_then(|()| self.check_keys(&right))?;
                let comparisons: Vec<_> =
                    left.iter().zip(right).map(|(a, b)| ("COMPARE_EQUAL", a.clone(), b)).collect();
                self.looking_up(&left, first_source, &[], |facts| facts.assume(&comparisons)).map(|_| left)
            }
            ("CROSS_PRODUCT", [left, right]) => Ok([self.row(left)?, self.row(right)?].concat()),
            ("COMPARISON_JOIN" | "ANY_JOIN", [left, right]) => self.join(operator, [left, right]),
            _ => bail!("uses {}, which cannot be followed", kind.replace('_', " ")),
        }
    }

    fn scan(&mut self, scan: &Json) -> Result<Row> {
        let path: Vec<_> =
            ["catalog", "schema", "table"].map(|key| scan["function_data"][key].as_str().unwrap_or_default()).into();
        let is_table = |name: &str| path.join(".").eq_ignore_ascii_case(&format!("life.main.{name}"));
        let place = self.facts.fresh();
        let cell = [Axis::X, Axis::Y].map(|axis| Coordinate {
            id: self.facts.fresh(),
            axis,
            place,
            moved_by: None,
            missing: None,
        });
        for Coordinate { id, axis, .. } in cell.into_iter().filter(|_| is_table("cells")) {
            self.facts.sources.push(Source { axis, is_cell: true, tethers: vec![(id, Span::ZERO)] });
            self.facts.inside.push(id);
        }
        let is_twisting = is_table("deltas") && self.facts.seams == Seams::Twisted;
        let is_even = || self.db.row(sql_file!("engine/proof/even_deltas.sql"), |row| row.get(0));
        ensure!(
            !is_twisting || is_even()?,
            "has `deltas` that reach far or lean one way, which twisted edges do not allow"
        );
        let column = |column: &Json| {
            let index = column["index"].as_u64().unwrap_or(u64::MAX) as usize;
            let Some(name) = scan["names"][index].as_str() else { return Ok(Value::RowId) };
            let span = match name.to_ascii_lowercase().as_str() {
                "x" if is_table("cells") => return Ok(Value::Coordinate(cell[0])),
                "y" if is_table("cells") => return Ok(Value::Coordinate(cell[1])),
                "dx" if is_twisting => return Ok(Value::Delta(Axis::X, place)),
                "dy" if is_twisting => return Ok(Value::Delta(Axis::Y, place)),
                _ if is_table("cells") || !is_integer(&scan["returned_types"][index]) => None,
                _ if name_of(scan) == "seq_scan" => {
                    let table = path.iter().map(|part| identifier(part)).collect::<Vec<_>>().join(".");
                    let ends = filled!("engine/proof/span.sql", column = identifier(name), table = table);
                    Span::around(self.db.rows(&ends, |row| row.get(0))?)
                }
                _ => span_of_series(name_of(scan), items(&scan["parameters"])).filter(|_| index == 0),
            };
            Ok(self.facts.number(span))
        };
        items(&scan["column_indexes"]).iter().map(column).collect()
    }

    /// Rows are gathered by these values, so those of one group must lie together.
    fn check_keys(&self, keys: &[Value]) -> Result<()> {
        keys.iter()
            .flat_map(Value::parts)
            .filter(|key| key.coordinate().is_none())
            .try_for_each(|key| key.plain().map(drop))?;
        let all = coordinates(keys);
        ensure!(all.iter().all(|key| key.missing.is_none()), "gathers rows by a place that may be NULL");
        for key in all.iter().filter(|_| self.facts.seams != Seams::None) {
            let has_partner = all.iter().any(|other| other.axis != key.axis && other.place == key.place);
            ensure!(key.moved_by.is_none() && has_partner, UNWRAPPED);
            let is_alone = all.iter().all(|other| other.axis != key.axis || self.facts.coincide(other.id, key.id));
            ensure!(is_alone, "gathers rows by two places, which a small board could make one");
        }
        Ok(())
    }

    fn aggregate(&mut self, call: &Json, row: &[Value]) -> Result<Value> {
        let is_count = ["count", "count_star"].contains(&name_of(call));
        // Counting tells only whether a coordinate is NULL.
        let is_blind = is_count && call["aggregate_type"] != "DISTINCT" && call["distinct"] != true;
        for argument in self.facts.values(items(&call["children"]), row)? {
            if !is_blind {
                argument.plain()?;
            }
        }
        let orders = items(&call["orders"]).iter().map(|order| &order["expression"]);
        for expression in
            orders.chain([&call["filter"], &call["filter_expr"]]).filter(|expression| !expression.is_null())
        {
            self.facts.value(expression, row)?.plain()?;
        }
        Ok(self.facts.number(is_count.then_some(Span(0.0, 1e12))))
    }

    /// Ties the sources from `first` on to other ids, each as it is now tied to the coordinate beside it.
    fn retether(&mut self, first: usize, ties: &[(Coordinate, Id)]) {
        for index in first..self.facts.sources.len() {
            let source = &self.facts.sources[index];
            let ties = ties.iter().filter(|(old, _)| old.axis == source.axis);
            self.facts.sources[index].tethers =
                ties.map(|&(old, new)| (new, self.facts.reach(source, old.id))).collect();
        }
    }

    fn union(&mut self, branches: &'a [Json]) -> Result<Row> {
        let (mut rows, mut ids) = (Vec::new(), Vec::new());
        for branch in branches {
            let first_source = self.facts.sources.len();
            let row = self.row(branch)?;
            self.check_keys(&row)?;
            ids.resize_with(row.len(), || self.facts.fresh());
            let ties: Vec<_> =
                row.iter().zip(&ids).filter_map(|(value, &id)| Some((value.coordinate()?, id))).collect();
            self.retether(first_source, &ties);
            rows.push(row);
        }
        let (mut merged, mut placed, union) = (Row::new(), Vec::<(Id, Vec<Coordinate>)>::new(), self.facts.fresh());
        for (index, id) in ids.into_iter().enumerate() {
            let column: Row = rows.iter().map(|row| row[index].clone()).collect();
            let Some(parts) = column.iter().map(Value::coordinate).collect::<Option<Vec<_>>>() else {
                merged.push(self.facts.any_of(&column)?);
                continue;
            };
            ensure!(parts.iter().all(|part| part.axis == parts[0].axis), NOT_EVERYWHERE);
            for (other, others) in &placed {
                let spans = parts.iter().zip(others).map(|(a, b)| self.facts.distances.between(a.id, b.id));
                let span = spans.reduce(Span::or).unwrap_or(Span::ANY);
                self.facts.distances.note(id, *other, span);
            }
            merged.push(Value::Coordinate(self.merged(id, union, &parts)));
            placed.push((id, parts));
        }
        Ok(merged)
    }

    /// A coordinate that is one of `parts` in each row of an operator.
    fn merged(&mut self, id: Id, operator: Id, parts: &[Coordinate]) -> Coordinate {
        if parts.iter().all(|part| self.facts.is_inside(part.id)) {
            self.facts.inside.push(id);
        }
        let places: Vec<_> = parts.iter().map(|part| part.place).chain([operator]).collect();
        Coordinate { id, place: self.facts.id_of("merged", &places), moved_by: None, ..parts[0] }
    }

    fn join(&mut self, join: &'a Json, sides: [&'a Json; 2]) -> Result<Row> {
        let kind = join["join_type"].as_str().unwrap_or_default();
        // The side whose rows are kept comes first.
        let order = if kind == "RIGHT" { [1, 0] } else { [0, 1] };
        let (mut rows, mut first_sources) = ([Row::new(), Row::new()], [0; 2]);
        for side in order {
            first_sources[side] = self.facts.sources.len();
            rows[side] = self.row(sides[side])?;
        }
        let is_plain_lookup = first_sources[1] == self.facts.sources.len();
        let assume = |facts: &mut Facts| {
            let (both, mut comparisons) = (rows.concat(), Vec::new());
            for condition in items(&join["conditions"]) {
                let (left, right) = (&condition["left"], &condition["right"]);
                match condition["comparison"].as_str().filter(|_| !right.is_null()) {
                    Some(kind) => comparisons.push((kind, facts.value(left, &rows[0])?, facts.value(right, &rows[1])?)),
                    None => facts.comparisons(left, &both, &mut comparisons)?,
                }
            }
            if !join["condition"].is_null() {
                facts.comparisons(&join["condition"], &both, &mut comparisons)?;
            }
            // One NULL anywhere turns every false of IN into NULL.
            let tests = comparisons.iter().filter(|comparison| comparison.0 != "COMPARE_NOT_DISTINCT_FROM");
            let may_meet_null =
                tests.flat_map(|(_, left, right)| [left, right]).flat_map(Value::parts).any(may_be_null);
            ensure!(kind != "MARK" || is_plain_lookup || !may_meet_null, "uses IN on values that may be NULL");
            facts.assume(&comparisons)
        };
        let [kept, other] = order;
        let mut joined = rows.clone();
        match kind {
            "INNER" => assume(&mut self.facts)?,
            "SEMI" | "ANTI" | "MARK" => joined[1] = self.looking_up(&rows[0], first_sources[1], &[], assume)?,
            "LEFT" | "RIGHT" | "SINGLE" => {
                joined[other] = self.looking_up(&rows[kept], first_sources[other], &rows[other], assume)?
            }
            "FULL" | "OUTER" => joined = self.full_join(&rows, first_sources[0], assume)?,
            _ => bail!("uses a {kind} join, which cannot be followed"),
        }
        let [left, right] = joined;
        let right = match kind {
            "SEMI" | "ANTI" => Row::new(),
            "MARK" => vec![self.facts.number(None)],
            _ => picked(right, &join["right_projection_map"])?,
        };
        Ok([picked(left, &join["left_projection_map"])?, right].concat())
    }

    /// Each `kept` row looks for rows of `other`, whose sources start at `first_source`. It may find none, so what is
    /// assumed of a match tells where those sources lie, and nothing else. Returns `other` as it is in the result.
    fn looking_up(
        &mut self,
        kept: &[Value],
        first_source: usize,
        other: &[Value],
        assume: impl FnOnce(&mut Facts) -> Result<()>,
    ) -> Result<Row> {
        let (distances, inside, kept) = (self.facts.distances.0.len(), self.facts.inside.len(), coordinates(kept));
        assume(&mut self.facts)?;
        self.retether(first_source, &kept.iter().map(|&kept| (kept, kept.id)).collect::<Vec<_>>());
        let (join, mut ties, mut row) = (self.facts.fresh(), Vec::new(), Row::new());
        for value in other {
            let Some(old) = value.coordinate() else {
                row.push(value.plain().map(|_| self.facts.number(None))?);
                continue;
            };
            let spans = kept.iter().map(|kept| (kept.id, self.facts.distances.between(old.id, kept.id)));
            let (nearest, id) = (spans.min_by(|a, b| a.1.radius().total_cmp(&b.1.radius())), self.facts.fresh());
            ties.extend(nearest.map(|(kept, span)| (id, kept, span)));
            row.push(Value::Coordinate(Coordinate { id, missing: Some((join, true)), ..old }));
        }
        self.facts.distances.0.splice(distances.., ties);
        self.facts.inside.truncate(inside);
        Ok(row)
    }

    /// Only a full join on one place can be followed. Each of its rows is at that place.
    fn full_join(
        &mut self,
        rows: &[Row; 2],
        first_source: usize,
        assume: impl FnOnce(&mut Facts) -> Result<()>,
    ) -> Result<[Row; 2]> {
        let (join, all) = (self.facts.fresh(), coordinates(&rows.concat()));
        let on_axis = |axis| all.iter().filter(|part| part.axis == axis).copied().collect::<Vec<_>>();
        let is_one_place = |facts: &Facts, row: &[Coordinate]| {
            row.iter()
                .all(|a| a.missing.is_none() && row.iter().all(|b| a.axis != b.axis || facts.coincide(a.id, b.id)))
        };
        let sides = rows.each_ref().map(|row| coordinates(row));
        let has_place =
            |side: &Vec<Coordinate>| [Axis::X, Axis::Y].iter().all(|&axis| side.iter().any(|part| part.axis == axis));
        let refusal = "has a FULL JOIN that is not on one place";
        ensure!(sides.iter().all(|side| has_place(side) && is_one_place(&self.facts, side)), refusal);
        let place = [Axis::X, Axis::Y]
            .map(|axis| (self.facts.fresh(), axis))
            .map(|(id, axis)| self.merged(id, join, &on_axis(axis)));
        let ties: Vec<_> = all.iter().map(|&old| (old, place[usize::from(old.axis == Axis::Y)].id)).collect();
        self.retether(first_source, &ties);
        assume(&mut self.facts)?;
        ensure!(is_one_place(&self.facts, &all), refusal);
        let mut side = |row: &Row, side: bool| -> Result<Row> {
            let column = |value: &Value| match value.coordinate() {
                Some(old) => Ok(Value::Coordinate(Coordinate {
                    missing: Some((join, side)),
                    ..place[usize::from(old.axis == Axis::Y)]
                })),
                None => value.plain().map(|_| self.facts.number(None)),
            };
            row.iter().map(column).collect()
        };
        Ok([side(&rows[0], false)?, side(&rows[1], true)?])
    }
}

fn may_be_null(value: &Value) -> bool {
    value
        .coordinate()
        .map_or_else(|| value.plain().map_or(true, |plain| plain.span.is_none()), |at| at.missing.is_some())
}

/// What `range`, `generate_series` or `unnest` returns for these constants.
fn span_of_series(function: &str, parameters: &[Json]) -> Option<Span> {
    let numbers = |values: &[Json]| values.iter().map(|value| value["value"].as_f64()).collect::<Option<Vec<_>>>();
    match (function, parameters) {
        ("unnest", [list]) => Span::around(numbers(items(&list["value"]["children"]))?),
        ("range" | "generate_series", _) => match (numbers(parameters)?.as_slice(), f64::from(function == "range")) {
            (&[end], short) => Span::around([0.0, end - short]),
            (&[start, end], short) => Span::around([start, end - short]),
            (&[start, end, step], short) => Span::around([start, end - short * step.signum()]),
            _ => None,
        },
        _ => None,
    }
}
