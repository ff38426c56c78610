//! From what a file says to the board that the user asked for.

use anyhow::{Result, bail, ensure};

use super::{BoardRule, Capacity, Cells, Notes, Pattern};
use crate::geometry::{Cell, CellSet, Edges, Layers, Rect, Size, Topology};
use crate::rule::{Nearby, Rule, RuleSpec, is_plain_two_state, marked_rule};
use crate::text::counted;

/// A pattern as its file gives it.
#[derive(Default)]
pub struct Draft {
    pub cells: Cells,
    pub place: Place,
    /// With any board suffix. It is kept as text because the user may override a rule that ducklife cannot run.
    pub rule: Option<String>,
    pub nearby: Nearby,
    pub generation: u64,
    pub notes: Notes,
}

/// What a draft's coordinates mean.
#[derive(Clone, Copy, Default)]
pub enum Place {
    /// Golly's, in which a bounded board is centred on the origin.
    #[default]
    Golly,
    /// Those of the `cells` table.
    Board,
    /// None: the pattern's corner is at (0, 0), and the file gives it this size, which may be zero or wrong.
    Unstated(Size),
}

/// The user's options, which win over the file.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub rule: Option<Rule>,
    pub board: Option<Topology>,
    /// Join the edges of whichever board there is.
    pub wrap: bool,
    /// If there is no board to wrap: the least size of the torus, which grows to hold the pattern.
    pub wrap_size: Option<Size>,
    /// A custom step takes the place of the file's rule, whatever that is.
    pub custom_step: bool,
    pub capacity: Capacity,
}

#[derive(Debug)]
pub struct WrapWithoutBoard;

impl std::fmt::Display for WrapWithoutBoard {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("--wrap needs a board whose edges it can join; add --board WxH")
    }
}

impl std::error::Error for WrapWithoutBoard {}

impl Overrides {
    /// The board to use in place of `own`, for a pattern of this size.
    pub fn topology(&self, own: Topology, pattern: Size) -> Result<Topology> {
        let topology = self.board.unwrap_or(own);
        if !self.wrap {
            return Ok(topology);
        }
        let (width, height) = match (topology.is_plane(), self.wrap_size) {
            (false, _) => (topology.width(), topology.height()),
            (true, Some(size)) => (Some(size.width.max(pattern.width)), Some(size.height.max(pattern.height))),
            (true, None) => return Err(WrapWithoutBoard.into()),
        };
        Topology::new(width, height, Edges::TORUS)
    }
}

impl Draft {
    /// Has its rule looked for beside its file, unless one came with it.
    pub fn beside(mut self, path: &std::path::Path) -> Draft {
        if let Nearby::Nothing = self.nearby {
            self.nearby = Nearby::beside(path);
        }
        self
    }

    /// The board that the file asks for.
    pub fn own_topology(&self) -> Result<Topology> {
        Ok(RuleSpec::split(self.rule.as_deref().unwrap_or(""))?.1.unwrap_or_default())
    }

    /// Chooses the rule and the board, and places the cells. What the user should know goes into `notices`.
    pub fn resolve(self, overrides: &Overrides, notices: &mut Vec<String>) -> Result<Pattern> {
        let own_topology = self.own_topology()?;
        let own_rule = Some(RuleSpec::split(self.rule.as_deref().unwrap_or(""))?.0).filter(|rule| !rule.is_empty());
        let size = if overrides.wrap { self.cells.bounds().map(Rect::size) } else { None };
        let (rule, topology) = (
            board_rule(own_rule, &self.nearby, overrides)?,
            overrides.topology(own_topology, size.unwrap_or_default())?,
        );
        let mut cells = match self.cells {
            Cells::Tree(tree) if matches!(&rule, BoardRule::Known(rule) if rule.check_has_state(tree.highest()).is_ok()) => {
                Cells::Tree(tree)
            }
            Cells::Tree(tree) if tree.highest() <= 1 => Cells::Tree(tree),
            cells => Cells::Layers(states(cells.into_layers(Capacity::Memory)?, own_rule, &rule)?),
        };
        if let BoardRule::Known(rule) = &rule {
            rule.check_board(topology)?;
        }
        if !own_topology.is_plane() && overrides.board.is_none() {
            let placed = placed(cells.into_layers(overrides.capacity)?, self.place, topology, false);
            let before = placed.population();
            let cropped = placed.map(|cells| cells.cropped(topology.extent()));
            if cropped.population() < before {
                let lost = counted(before - cropped.population(), "cell");
                notices.push(format!("cropped {lost} that lay outside the file's own {topology}"));
            }
            cells = Cells::Layers(cropped);
        } else if !topology.is_plane() {
            let placed = placed(cells.into_layers(overrides.capacity)?, self.place, topology, true);
            if let Some(bounds) = placed.bounds().filter(|&bounds| !topology.extent().covers(bounds)) {
                let (size, min, max) = (bounds.size(), bounds.min, bounds.max);
                bail!("the pattern does not fit the {topology}: it is {size}, and would reach from {min} to {max}");
            }
            cells = Cells::Layers(placed);
        }
        Ok(Pattern { cells, rule, topology, generation: self.generation, notes: self.notes })
    }
}

fn board_rule(own_rule: Option<&str>, nearby: &Nearby, overrides: &Overrides) -> Result<BoardRule> {
    match (overrides.rule.clone(), own_rule.filter(|_| overrides.rule.is_none()).map(|name| nearby.rule(name))) {
        (Some(rule), _) | (None, Some(Ok(rule))) => Ok(BoardRule::Known(rule)),
        (None, None) => Ok(BoardRule::Known(Rule::life())),
        (None, Some(Err(_))) if overrides.custom_step => Ok(BoardRule::Custom),
        (None, Some(Err(_))) if own_rule == Some(BoardRule::CUSTOM) => {
            bail!("it was made by a custom step; give that step with --step, or another rule with --rule")
        }
        (None, Some(Err(error))) => bail!("{error:#} (--rule runs the file under another)"),
    }
}

/// Keeps the states that the rule has, and refuses others.
fn states(layers: Layers, own_rule: Option<&str>, rule: &BoardRule) -> Result<Layers> {
    const CAPITAL_B: u8 = 2;
    const CAPITAL_O: u8 = 15;
    let used: Vec<u8> = layers.iter().filter(|(_, cells)| !cells.is_empty()).map(|(state, _)| state).collect();
    let only = |wanted: &[u8]| {
        let kept = layers.iter().filter(|(state, _)| wanted.contains(state));
        Layers::from(kept.fold(CellSet::EMPTY, |all, (_, cells)| all.union(cells)))
    };
    let BoardRule::Known(rule) = rule else { return Ok(layers) };
    if let Some((name, (_, highest))) = own_rule.and_then(|name| Some((name, marked_rule(name)?))) {
        ensure!(!used.contains(&6), "{name}'s state F kills its neighbours, which no two-state rule can imitate");
        ensure!(layers.highest() <= highest, "{name} has no state {}", layers.highest());
        return Ok(only(&used.iter().copied().filter(|state| state % 2 == 1).collect::<Vec<_>>()));
    }
    // In a two-state file any capital is alive. But B is dead in RLE that was typed in capitals, and else in doubt.
    match used[..] {
        _ if rule.has_states() || !own_rule.is_none_or(is_plain_two_state) => {}
        [CAPITAL_B, CAPITAL_O] => return Ok(only(&[CAPITAL_O])),
        [_, ..] if layers.highest() > 1 && !used.contains(&CAPITAL_B) => return Ok(only(&used)),
        _ => {}
    }
    rule.check_has_state(layers.highest()).map(|()| layers)
}

/// Moves cells onto a bounded board. One of the user's choosing centres the cells whatever size the file claims.
fn placed(layers: Layers, place: Place, topology: Topology, is_chosen: bool) -> Layers {
    let origin = topology.golly_origin();
    let centred = |size: Size| origin.moved(-(size.width / 2), -(size.height / 2));
    let fits = |size: Size| {
        let fits = |length: i64, side: Option<i64>| length > 0 && side.is_none_or(|side| length <= side);
        fits(size.width, topology.width()) && fits(size.height, topology.height())
    };
    let shift = match (place, layers.bounds()) {
        (Place::Golly, _) => origin,
        (Place::Unstated(size), Some(bounds)) if is_chosen => {
            let whole = Size { width: size.width.max(bounds.max.x + 1), height: size.height.max(bounds.max.y + 1) };
            if fits(whole) { centred(whole) } else { centred(bounds.size()).moved(-bounds.min.x, -bounds.min.y) }
        }
        (Place::Unstated(size), _) if fits(size) => centred(size),
        (Place::Unstated(_) | Place::Board, _) => Cell::default(),
    };
    layers.moved(shift.x, shift.y)
}
