//! Separating a board into objects.
//!
//! The board is run on, and all the places that are alive meanwhile fall into *regions* that have nothing to do with
//! each other. A region that repeats is split into the parts that repeat by themselves. In one that does not, a
//! cluster is an object if it repeats alone and nothing disturbs it; the rest of the region has not settled.

use anyhow::Result;

use super::clusters::Clusters;
use super::cycle::{Object, Orbit, orbits};
use crate::cancel::Cancel;
use crate::geometry::{Cell, Edges, Layers, Rect, Topology};
use crate::native::World;

/// How many generations an object must last undisturbed.
pub const HORIZON: u64 = 128;
/// The longest period that is recognised. One beyond the horizon is looked for only on a board of few cells.
pub const LONGEST_PERIOD: u64 = 1024;
const FEW_CELLS: u64 = 20_000;

/// The board's objects, in reading order. Their populations add up to the board's.
pub fn objects(cells: &Layers, world: &World, cancel: &Cancel) -> Result<Vec<Object>> {
    with_periods_to(LONGEST_PERIOD, cells, world, cancel)
}

pub fn with_periods_to(longest: u64, cells: &Layers, world: &World, cancel: &Cancel) -> Result<Vec<Object>> {
    let board = Board { cells, world, cancel };
    let clusters = Clusters::of(&cells.merged(), world.topology, world.rule.range()).to_cells();
    let clusters: Vec<Layers> = clusters
        .into_iter()
        .map(|places| if cells.highest() == 1 { places.into() } else { cells.among(&places, true) })
        .collect();
    let mut objects = match board.if_all_repeat(&clusters)? {
        Some(orbits) => orbits.into_iter().map(|orbit| board.object(orbit)).collect(),
        None => board.by_region(clusters)?,
    };
    if longest > HORIZON && cells.population() <= FEW_CELLS && objects.iter().any(|object| object.orbit.is_none()) {
        objects = board.with_long_periods(objects, longest)?;
    }
    objects.sort_by_cached_key(|object| (object.corner, object.cells.population()));
    Ok(objects)
}

/// The cells of some orbits at a generation, unless one is then beyond a dead edge.
pub fn foreseen<'a>(
    orbits: impl IntoIterator<Item = &'a Orbit>,
    generation: i64,
    topology: Topology,
) -> Option<Layers> {
    let cells = Layers::together(orbits.into_iter().map(|orbit| orbit.at(generation)));
    if cells.bounds().is_none_or(|bounds| topology.extent().covers(bounds)) {
        return Some(cells);
    }
    cells.cells().map(|(cell, state)| Some((topology.wrap(cell)?, state))).collect()
}

fn together<'a>(parts: impl IntoIterator<Item = &'a Layers>) -> Layers {
    Layers::together(parts.into_iter().map(|part| (part, Cell::default())))
}

struct Board<'a> {
    cells: &'a Layers,
    world: &'a World,
    cancel: &'a Cancel,
}

impl Board<'_> {
    fn orbits(&self, cells: &Layers, longest: u64) -> Result<Option<Vec<Orbit>>> {
        orbits(&self.unwrapped(cells), self.world, longest, self.cancel)
    }

    fn object(&self, orbit: Orbit) -> Object {
        let cells = foreseen([&orbit], 0, self.world.topology).unwrap_or_default();
        Object { orbit: Some(orbit), ..self.unsettled(cells) }
    }

    fn unsettled(&self, cells: Layers) -> Object {
        let corner = self.unwrapped(&cells).bounds().map(|bounds| bounds.min).unwrap_or_default();
        Object { corner: self.world.topology.wrap(corner).unwrap_or(corner), cells, orbit: None }
    }

    /// Puts together what lies across the seams of a torus.
    fn unwrapped<'a>(&self, cells: &'a Layers) -> std::borrow::Cow<'a, Layers> {
        let topology = self.world.topology;
        let Some((first, _)) = cells.cells().next().filter(|_| topology.edges() == Edges::TORUS) else {
            return std::borrow::Cow::Borrowed(cells);
        };
        let near = |value: i64, to: i64, side: Option<i64>| {
            side.map_or(value, |side| to + (value - to + side / 2).rem_euclid(side) - side / 2)
        };
        let near =
            |cell: Cell| Cell::new(near(cell.x, first.x, topology.width()), near(cell.y, first.y, topology.height()));
        std::borrow::Cow::Owned(cells.cells().map(|(cell, state)| (near(cell), state)).collect())
    }

    /// The usual case of a settled board, which needs no regions: each cluster repeats, and does so in company.
    fn if_all_repeat(&self, clusters: &[Layers]) -> Result<Option<Vec<Orbit>>> {
        let mut all = Vec::with_capacity(clusters.len());
        for cluster in clusters {
            let Some(orbits) = self.orbits(cluster, HORIZON)? else { return Ok(None) };
            all.extend(orbits);
        }
        let longest = all.iter().map(|orbit| orbit.motion().period).max().unwrap_or(0);
        let (mut stepper, mut now) = (self.world.start(self.cells)?, 0);
        for generation in (1..=longest).chain([HORIZON]) {
            stepper.advance(generation - std::mem::replace(&mut now, generation), self.cancel)?;
            if foreseen(&all, generation as i64, self.world.topology) != Some(stepper.cells()) {
                return Ok(None);
            }
        }
        Ok(Some(all))
    }

    /// Sorts parts of the board by the region that they are in for so many generations. What explodes is all one.
    fn regions<T>(&self, parts: Vec<T>, cells_of: fn(&T) -> &Layers, generations: u64) -> Result<Vec<Vec<T>>> {
        let (mut stepper, mut visited) = (self.world.start(self.cells)?, self.cells.merged().into_owned());
        for generation in 0..generations {
            stepper.advance(1, self.cancel)?;
            let cells = stepper.cells().into_merged();
            if generation >= HORIZON && cells.population() > 4 * FEW_CELLS {
                return Ok(vec![parts]);
            }
            visited = visited.union(&cells);
        }
        let clusters = Clusters::of(&visited, self.world.topology, self.world.rule.range());
        let mut regions: Vec<_> = (0..clusters.count).map(|_| Vec::new()).collect();
        for part in parts {
            let number = cells_of(&part).cells().next().and_then(|(first, _)| clusters.number_of(first));
            regions[number.unwrap_or_default()].push(part);
        }
        Ok(regions)
    }

    fn by_region(&self, clusters: Vec<Layers>) -> Result<Vec<Object>> {
        let (mut objects, mut unsettled, mut doubtful) = (Vec::new(), Vec::new(), Vec::new());
        for (index, clusters) in self.regions(clusters, |cells| cells, HORIZON)?.into_iter().enumerate() {
            unsettled.push(Vec::new());
            match self.orbits(&together(&clusters), HORIZON)? {
                Some(orbits) if self.are_clear_of_edges(&orbits) => objects.extend(orbits),
                Some(orbits) => doubtful.push((index, orbits)),
                None => {
                    for cluster in clusters {
                        match self.orbits(&cluster, HORIZON)? {
                            Some(orbits) => doubtful.push((index, orbits)),
                            None => unsettled[index].push(cluster),
                        }
                    }
                }
            }
        }
        for (index, orbits) in self.take_disturbed(&mut doubtful, HORIZON)? {
            unsettled[index].extend(foreseen(&orbits, 0, self.world.topology));
        }
        let settled = objects.into_iter().chain(doubtful.into_iter().flat_map(|(_, orbits)| orbits));
        let unsettled = unsettled.iter().filter(|parts| !parts.is_empty()).map(|parts| self.unsettled(together(parts)));
        Ok(settled.map(|orbit| self.object(orbit)).chain(unsettled).collect())
    }

    /// What lay still for the horizon may yet be part of something with a longer period.
    fn with_long_periods(&self, objects: Vec<Object>, longest: u64) -> Result<Vec<Object>> {
        let mut all = Vec::new();
        for region in self.regions(objects, |object| &object.cells, longest)? {
            let is_settled = region.iter().all(|object| object.orbit.is_some());
            let cells = together(region.iter().map(|object| &object.cells));
            let mut found =
                Vec::from_iter(if is_settled { None } else { self.orbits(&cells, longest)?.map(|orbits| (0, orbits)) });
            if !self.world.topology.is_plane() {
                self.take_disturbed(&mut found, longest)?;
            }
            match found.pop() {
                Some((_, orbits)) => all.extend(orbits.into_iter().map(|orbit| self.object(orbit))),
                None => all.extend(region),
            }
        }
        Ok(all)
    }

    fn are_clear_of_edges(&self, orbits: &[Orbit]) -> bool {
        let reach =
            |orbit: &Orbit| orbit.bounds_at(0).union(orbit.bounds_at(HORIZON as i64)).widened(self.world.rule.range());
        orbits.iter().all(|orbit| self.world.topology.extent().covers(reach(orbit)))
    }

    /// Runs the board, and takes out the groups of orbits that do not go as they would alone on the plane.
    fn take_disturbed(
        &self,
        groups: &mut Vec<(usize, Vec<Orbit>)>,
        generations: u64,
    ) -> Result<Vec<(usize, Vec<Orbit>)>> {
        let (mut stepper, mut disturbed) = (self.world.start(self.cells)?, Vec::new());
        for generation in 1..=generations as i64 {
            if groups.is_empty() {
                break;
            }
            stepper.advance(1, self.cancel)?;
            let board = stepper.cells();
            disturbed.extend(groups.extract_if(.., |(_, orbits)| {
                !self.has_alone(&board, &Layers::together(orbits.iter().map(|orbit| orbit.at(generation))))
            }));
        }
        Ok(disturbed)
    }

    /// Whether the board has these cells, and no others that touch them.
    fn has_alone(&self, board: &Layers, cells: &Layers) -> bool {
        let state_at = |place| self.world.topology.wrap(place).map_or(0, |place| board.number_at(place));
        let mut around = cells.cells().flat_map(|(cell, _)| Rect::of(cell).widened(1).cells());
        cells.bounds().is_some_and(|bounds| board.cropped(bounds.widened(1)) == *cells)
            || around.all(|place| state_at(place) == cells.number_at(place))
    }
}
