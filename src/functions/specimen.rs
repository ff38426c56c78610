//! A pattern as a value in SQL: RLE with its place and rule, and nothing else.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::datum::Datum;
use crate::geometry::{Cell, Layers, Topology};
use crate::native::{Options, World};
use crate::pattern::{self, BoardRule, Capacity, Contents, Draft, Overrides, Pattern};
use crate::rule::{self, Rule, RuleSpec};
use crate::text::shortened;

pub const MOST_CELLS: u128 = 10_000_000;
/// For the engines of one call.
const MOST_BYTES: usize = 1 << 30;
const REMEMBERED: usize = 256;

thread_local! {
    /// Row after row brings the same few rules, and the same few names.
    static SETTINGS: RefCell<FxHashMap<String, Rc<Setting>>> = RefCell::default();
    static CHANGES: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
    static SPECIMENS: RefCell<FxHashMap<String, Specimen>> = RefCell::default();
}

/// A rule and a board.
pub struct Setting {
    rule: BoardRule,
    pub topology: Topology,
    /// As it is written.
    pub text: String,
    world: OnceCell<World>,
}

#[derive(Clone)]
pub struct Specimen {
    /// [Phased](Rule::phased).
    pub cells: Layers,
    pub setting: Rc<Setting>,
}

fn remembered<T: Clone>(
    memory: &'static std::thread::LocalKey<RefCell<FxHashMap<String, T>>>,
    text: &str,
    read: impl FnOnce() -> Result<T>,
) -> Result<T> {
    if CHANGES.replace(rule::changes()) != CHANGES.get() {
        SETTINGS.take();
        SPECIMENS.take();
    }
    if let Some(known) = memory.with_borrow(|known| known.get(text).cloned()) {
        return Ok(known);
    }
    let value = read()?;
    memory.with_borrow_mut(|known| {
        if known.len() > REMEMBERED {
            known.clear();
        }
        known.extend((text.len() < 1000).then(|| (text.to_string(), value.clone())));
    });
    Ok(value)
}

pub fn check_size(population: u128) -> Result<()> {
    ensure!(population <= MOST_CELLS, "a pattern in SQL may have {MOST_CELLS} live cells, and this has {population}");
    Ok(())
}

impl Setting {
    pub fn of(text: &str) -> Result<Rc<Setting>> {
        remembered(&SETTINGS, text, || {
            let (rule, topology) = RuleSpec::split(text)?;
            let rule = if rule == BoardRule::CUSTOM { BoardRule::Custom } else { BoardRule::Known(rule.parse()?) };
            Ok(Setting::new(rule, topology.unwrap_or_default()))
        })
    }

    fn new(rule: BoardRule, topology: Topology) -> Rc<Setting> {
        let name = if let BoardRule::Known(rule) = &rule { rule.to_string() } else { rule.to_string() };
        Rc::new(Setting { text: name + &topology.suffix(), rule, topology, world: OnceCell::new() })
    }

    pub fn world(&self) -> Result<&World> {
        let BoardRule::Known(rule) = &self.rule else {
            bail!("the pattern's rule is custom; life_pattern(p, rule) gives it one")
        };
        let Some(world) = self.world.get() else {
            let options = Options { memory: Options::default().memory.min(MOST_BYTES), ..Options::default() };
            let world = World::new(rule.clone(), self.topology, &options)?;
            return Ok(self.world.get_or_init(|| world));
        };
        Ok(world)
    }

    fn has(&self, property: impl Fn(&Rule) -> bool) -> bool {
        matches!(&self.rule, BoardRule::Known(rule) if property(rule))
    }

    /// Fails unless the cells are on the board, in states that the rule has.
    pub fn with(self: &Rc<Self>, cells: Layers) -> Result<Specimen> {
        if let BoardRule::Known(rule) = &self.rule {
            ensure!(
                !rule.is_odd(&cells) || cells.cells().next().is_some_and(|cell| cell.1 == 2),
                "under {rule}, even and odd generations do not mix"
            );
            rule.check_has_phased(&cells)?;
        }
        if let Some(bounds) = cells.bounds().filter(|&bounds| !self.topology.extent().covers(bounds)) {
            bail!("cells must be on the {}, but these reach from {} to {}", self.topology, bounds.min, bounds.max);
        }
        Ok(Specimen { cells, setting: Rc::clone(self) })
    }
}

impl Specimen {
    /// From a pattern's text in any format, or from its name. It is never a path.
    pub fn read(text: &str) -> Result<Specimen> {
        let bare = pattern::read_bare(text).and_then(|(cells, rule)| {
            let setting = Setting::of(rule).ok()?;
            let origin = setting.topology.golly_origin();
            setting.with(cells.moved(origin.x, origin.y)).ok()
        });
        bare.map_or_else(|| remembered(&SPECIMENS, text, || Self::read_with(text, &Overrides::default())), Ok)
    }

    /// The same, under another rule, and on its board if it has a suffix.
    pub fn read_under(text: &str, rule: &str) -> Result<Specimen> {
        let (setting, has_board) = (Setting::of(rule)?, rule.contains(':'));
        let BoardRule::Known(rule) = setting.rule.clone() else { bail!("`custom` is no rule") };
        match Self::read(text) {
            Ok(own) if own.setting.topology == setting.topology && own.cells.highest() <= 1 => setting.with(own.cells),
            _ => Self::read_with(
                text,
                &Overrides { rule: Some(rule), board: has_board.then_some(setting.topology), ..Overrides::default() },
            ),
        }
    }

    fn read_with(text: &str, overrides: &Overrides) -> Result<Specimen> {
        let name = format!("'{}'", shortened(text.trim(), 30));
        let draft = match pattern::named(text.trim()) {
            Some(draft) => draft?,
            None => draft(text.as_bytes(), &name).with_context(|| match pattern::library::nearest(text) {
                Some(nearest) => format!("no pattern is called {name}; did you mean '{nearest}'?"),
                None => "expected RLE, a built-in name, an apgcode or a census soup; files are for read_patterns"
                    .to_string(),
            })?,
        };
        Self::of(draft.resolve(overrides, &mut Vec::new()).context(name)?)
    }

    pub fn of(pattern: Pattern) -> Result<Specimen> {
        if let pattern::Cells::Tree(tree) = &pattern.cells {
            check_size(tree.population())?;
        }
        let (setting, cells) = (Setting::of(&pattern.rule_text())?, pattern.cells.into_layers(Capacity::Table)?);
        ensure!(setting.rule == pattern.rule, "another rule table is already known as {}", pattern.rule);
        setting.with(if let BoardRule::Known(rule) = pattern.rule {
            rule.phased(cells, pattern.generation)
        } else {
            cells
        })
    }

    /// The same cells at other places, across the board's joined edges if need be.
    pub fn mapped(&self, to: impl Fn(Cell) -> Cell) -> Result<Specimen> {
        let place = |cell| self.setting.topology.wrap(to(cell)).unwrap_or(to(cell));
        self.setting.with(self.cells.cells().map(|(cell, state)| (place(cell), state)).collect())
    }
}

/// The bytes of a pattern file.
pub fn draft(bytes: &[u8], name: &str) -> Result<Draft> {
    match pattern::parse(bytes, name, Capacity::Table)? {
        Contents::Draft(draft) => Ok(draft),
        Contents::Table(_) => bail!("{name}: this is a table; read_csv or read_parquet reads it"),
    }
}

impl From<Specimen> for Datum {
    fn from(Specimen { cells, setting }: Specimen) -> Self {
        let is_odd = setting.has(|rule| rule.is_odd(&cells));
        let has_states = !is_odd && (cells.highest() > 1 || setting.has(Rule::has_states));
        pattern::write_bare(&cells, setting.topology, &setting.text, has_states, is_odd).into()
    }
}
