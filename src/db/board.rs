//! Everything about a board but its cells: the `board` table, the step, and the macros that follow from them.

use anyhow::{Context, Result, bail, ensure};
use duckdb::Row;

use super::sql::{filled, literal, or_null, sql_file};
use super::{Column, Database, Step, Stock};
use crate::geometry::{Axis, Edges, Rect, Topology};
use crate::pattern::Law;
use crate::rule::Rule;

pub const FORMAT_VERSION: i64 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    pub population: u64,
    pub bounds: Option<Rect>,
}

impl Stats {
    /// From the five columns that start at `first`: population, min_x, min_y, max_x, max_y.
    pub(super) fn read(row: &Row, first: usize) -> duckdb::Result<Stats> {
        let corner = |offset: usize| row.get::<_, Option<i64>>(first + offset);
        let bounds = match [corner(1)?, corner(2)?, corner(3)?, corner(4)?] {
            [Some(min_x), Some(min_y), Some(max_x), Some(max_y)] => Some(Rect::new(min_x, min_y, max_x, max_y)),
            _ => None,
        };
        Ok(Stats { population: row.get(first)?, bounds })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum StepChoice {
    /// Whichever shipped step computes the rule.
    #[default]
    ByRule,
    Chosen(Step),
    /// A step that came out of a file, and that the user has not asked to run.
    Withheld(Step),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Board {
    pub generation: u64,
    /// The rule in `rule_table`, which a custom step is free to ignore.
    pub rule: Rule,
    pub topology: Topology,
    pub seed: Option<u64>,
    pub stats: Stats,
    pub choice: StepChoice,
    /// The columns of `cells` beyond x and y.
    pub extras: Vec<Column>,
    pub is_recording: bool,
    pub has_stock_deltas: bool,
    /// Whether `cells` has no default, constraint, index or comment that replacing the table would lose.
    pub(super) has_plain_cells: bool,
}

impl Default for Board {
    fn default() -> Self {
        Self {
            generation: 0,
            rule: Rule::life(),
            topology: Topology::PLANE,
            seed: None,
            stats: Stats::default(),
            choice: StepChoice::ByRule,
            extras: Vec::new(),
            is_recording: false,
            has_stock_deltas: true,
            has_plain_cells: true,
        }
    }
}

impl Board {
    pub fn step(&self) -> Step {
        match &self.choice {
            StepChoice::ByRule => Step::default_for(&self.rule),
            StepChoice::Chosen(step) | StepChoice::Withheld(step) => step.clone(),
        }
    }

    pub fn law(&self) -> Law {
        if self.has_stock_deltas && self.step().stock().is_some() { Law::Rule(self.rule) } else { Law::Custom }
    }

    /// The guard for all that computes the rule without running the step. `user` is what needs that.
    pub fn stock_rule(&self, user: &str) -> Result<Rule> {
        check_stock(&self.step(), user)?;
        ensure!(self.has_stock_deltas, "{user} assumes the eight usual neighbours, but `deltas` was edited");
        Ok(self.rule)
    }

    /// Fails unless the native engines, which `user` needs, would do to this board what its step does.
    pub fn check_native(&self, user: &str) -> Result<()> {
        let rule = self.stock_rule(user)?;
        self.step().check_computes(&rule)?;
        ensure!(
            rule.is_two_state(),
            "{user} knows only two states, and the rule {rule} has more; `run` steps it in SQL"
        );
        let Some(Column { name, .. }) = self.extras.first() else { return Ok(()) };
        bail!("{user} knows only x and y, and would lose the column `{name}`")
    }

    /// A stock step that cannot compute the new rule gives way to one that can.
    pub fn set_rule(&mut self, rule: Rule) {
        self.rule = rule;
        if self.step().check_computes(&rule).is_err() {
            self.choice = StepChoice::ByRule;
        }
    }

    /// This board under another rule and step, and with other columns.
    pub fn with(self, rule: Rule, choice: StepChoice, extras: &[Column]) -> Board {
        Board { rule, choice, extras: extras.to_vec(), ..self }
    }

    /// "x, y" and then the extra columns, quoted.
    pub(super) fn column_list(&self) -> String {
        format!("x, y{}", self.each_extra(|column| column.quoted()))
    }

    /// A piece of SQL for each extra column, each after a comma.
    pub(super) fn each_extra(&self, piece: impl Fn(&Column) -> String) -> String {
        self.extras.iter().map(|column| format!(", {}", piece(column))).collect()
    }

    pub(super) fn extra(&self, name: &str) -> Option<&Column> {
        self.extras.iter().find(|column| column.is(name))
    }
}

pub fn check_stock(step: &Step, user: &str) -> Result<()> {
    ensure!(
        step.stock().is_some(),
        "{user} does not run the step query, so it cannot follow the custom step '{}'",
        step.name()
    );
    Ok(())
}

/// What the tables `board` and `custom_step` say.
#[derive(PartialEq)]
pub(super) struct Record {
    generation: u64,
    topology: Topology,
    seed: Option<u64>,
    rule: Rule,
    /// As `board.rule` spells it.
    law: String,
    custom_step: Option<(String, String)>,
}

impl Record {
    fn of(board: &Board) -> Record {
        let step = board.step();
        let custom_step = step.stock().is_none().then(|| (step.name().to_string(), step.text().to_string()));
        let Board { generation, topology, seed, rule, .. } = *board;
        Record { generation, topology, seed, rule, law: board.law().to_string(), custom_step }
    }
}

impl Database {
    /// Makes the tables afresh, with no cells. Other tables in the database stay.
    pub fn create_board(&mut self, rule: Rule, topology: Topology, generation: u64, seed: Option<u64>) -> Result<()> {
        self.transaction(|db| {
            db.run(sql_file!("schema.sql"))?;
            db.board = Board { generation, rule, topology, seed, ..Board::default() };
            db.install_rule()?;
            db.install_topology()?;
            db.write_record()
        })
    }

    /// Changes the rule, the board, the step or anything else that the `board` table holds.
    ///
    /// With `set_up`, the step's set-up statements are run and its query is checked against the tables.
    pub fn change_board(&mut self, set_up: bool, change: impl FnOnce(&mut Board)) -> Result<()> {
        self.transaction(|db| {
            let before = db.board.clone();
            change(&mut db.board);
            db.follow(&before)?;
            db.write_record()?;
            // A mere choice of step leaves the tables as they were, and to go over a large board takes long.
            if (before.rule, before.topology) != (db.board.rule, db.board.topology) {
                db.settle()?;
            }
            if set_up { db.set_up_step() } else { Ok(()) }
        })
    }

    /// Starts to keep every generation in `history`.
    pub fn start_recording(&mut self) -> Result<()> {
        self.transaction(|db| {
            db.run("CREATE TABLE IF NOT EXISTS life.main.history (generation BIGINT, x INTEGER, y INTEGER)")?;
            db.board.is_recording = true;
            db.settle()
        })
    }

    /// Brings the macros into line with a rule or a board that has changed.
    pub(super) fn install_changes(&mut self, before: &Board) -> Result<()> {
        self.plan = None;
        if self.board.topology != before.topology {
            self.install_topology()?;
        }
        if self.board.rule != before.rule {
            self.install_rule()?;
        }
        Ok(())
    }

    /// Also adds or drops the column `state`, on entering or leaving a Generations rule.
    fn follow(&mut self, before: &Board) -> Result<()> {
        self.install_changes(before)?;
        if self.board.rule == before.rule {
            return Ok(());
        }
        let [was_fading, is_fading] =
            [before, &self.board].map(|board| board.step().stock() == Some(Stock::Generations));
        if is_fading && !was_fading {
            self.add_state_column()?;
        } else if was_fading && !is_fading && self.has_state_column()? {
            self.run(sql_file!("engine/drop_states.sql"))?;
        }
        Ok(())
    }

    fn has_state_column(&self) -> Result<bool> {
        Ok(self.columns("life.main.cells")?.iter().any(|column| column.is("state")))
    }

    pub(super) fn add_state_column(&mut self) -> Result<()> {
        if !self.has_state_column()? {
            self.run("ALTER TABLE life.main.cells ADD COLUMN state INTEGER DEFAULT 1")?;
            self.board.extras.push(Column { name: "state".to_string(), sql_type: "INTEGER".to_string() });
            self.board.has_plain_cells = false;
            if self.board.is_recording {
                self.provide_columns("history", &self.board.extras)?;
            }
        }
        Ok(())
    }

    pub(super) fn install_rule(&self) -> Result<()> {
        let rule = self.board.rule;
        let table: String = (0..512).map(|block| if rule.lives(block) { '1' } else { '0' }).collect();
        self.run(&filled!("engine/rule.sql", table = table, states = rule.states()))
    }

    pub(super) fn install_topology(&self) -> Result<()> {
        let topology = self.board.topology;
        let within = |axis, side: Option<i64>| side.map(|side| format!("{axis} BETWEEN 0 AND {}", side - 1));
        let limits: Vec<_> =
            [within("x", topology.width()), within("y", topology.height())].into_iter().flatten().collect();
        let inside = if limits.is_empty() { "true".to_string() } else { limits.join(" AND ") };
        let (width, height) = (or_null(topology.width()), or_null(topology.height()));
        let twisted = |twist_x: bool, twist_y: bool, shift: i64| {
            filled!(
                "boards/twisted.sql",
                width = width,
                height = height,
                twist_x = twist_x,
                twist_y = twist_y,
                shift = shift
            )
        };
        let seams = match topology.edges() {
            Edges::Dead => return self.run(&filled!("boards/flat.sql", inside = inside)),
            Edges::TORUS => filled!("boards/torus.sql", width = width, height = height),
            Edges::Torus { shift_x, shift_y } => {
                filled!("boards/shifted.sql", width = width, height = height, shift_x = shift_x, shift_y = shift_y)
            }
            Edges::Klein { twist, shift } => twisted(twist == Axis::X, twist == Axis::Y, shift),
            Edges::CrossSurface => twisted(true, true, 0),
            Edges::Sphere => filled!("boards/sphere.sql", width = width),
        };
        self.run(&(filled!("boards/joined.sql", inside = inside) + &seams))
    }

    pub(super) fn write_record(&self) -> Result<()> {
        let (board, record) = (&self.board, Record::of(&self.board));
        let (name, query) = record.custom_step.map(|(name, query)| (literal(&name), literal(&query))).unzip();
        self.run(&filled!(
            "engine/write_board.sql",
            generation = board.generation,
            law = literal(&record.law),
            width = or_null(board.topology.width()),
            height = or_null(board.topology.height()),
            edges = literal(&board.topology.edges().to_string()),
            seed = or_null(board.seed),
        ))?;
        if record.law == Law::CUSTOM {
            let (name, query, rule) = (or_null(name), or_null(query), literal(&board.rule.to_string()));
            self.run(&format!(
                "INSERT INTO life.main.custom_step (name, query, rule) VALUES ({name}, {query}, {rule})"
            ))?;
        }
        Ok(())
    }

    /// Takes on what a statement, or another program, has written to `board` and `custom_step`.
    pub(super) fn adopt_record(&mut self) -> Result<()> {
        let record = self.read_record()?;
        let before = self.board.clone();
        let step = before.step();
        let choice = match &record.custom_step {
            Some((_, query)) if query == step.text() => before.choice.clone(),
            Some((name, query)) => StepChoice::Withheld(Step::new(name, query)),
            None if step.stock().is_none() || step.check_computes(&record.rule).is_err() => StepChoice::ByRule,
            None => before.choice.clone(),
        };
        let Record { generation, topology, seed, rule, .. } = record;
        self.board = Board { generation, topology, seed, rule, choice, ..before.clone() };
        self.follow(&before)?;
        if Record::of(&self.board) == record { Ok(()) } else { self.write_record() }
    }

    pub(super) fn check_format_version(&self) -> Result<()> {
        match self.rows("SELECT format_version FROM life.main.board", |row| row.get::<_, Option<i64>>(0))?[..] {
            [Some(FORMAT_VERSION)] => Ok(()),
            [Some(version)] if version > FORMAT_VERSION => {
                bail!("its format, version {version}, is newer than this ducklife knows ({FORMAT_VERSION})")
            }
            [_] => bail!("board.format_version must be {FORMAT_VERSION}"),
            _ => bail!("the table `board` must have exactly one row"),
        }
    }

    fn read_record(&self) -> Result<Record> {
        self.check_format_version()?;
        type Text = Option<String>;
        let (generation, law, width, height, edges, seed): (Option<i64>, Text, _, _, Text, _) =
            self.row("SELECT generation, rule, width, height, edges, seed FROM life.main.board", |row| row.try_into())?;
        let generation =
            generation.and_then(|number| number.try_into().ok()).context("board.generation must be 0 or more")?;
        let topology = Topology::new(width, height, edges.context("board.edges must not be NULL")?.parse()?)?;
        let law = law.context("board.rule must not be NULL")?;
        if law != Law::CUSTOM {
            return Ok(Record { generation, topology, seed, rule: law.parse()?, law, custom_step: None });
        }
        let mut steps: Vec<(Text, Text, Text)> =
            self.rows("SELECT name, query, rule FROM life.main.custom_step", |row| row.try_into())?;
        let (Some((name, query, Some(rule))), None) = (steps.pop(), steps.pop()) else {
            bail!("board.rule can be 'custom' only while `custom_step` has one row, which --step puts there");
        };
        let custom_step = query.map(|query| (name.unwrap_or_default(), query));
        Ok(Record { generation, topology, seed, rule: rule.parse()?, law, custom_step })
    }
}
