//! From the options that choose a start to a board.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::{Pace, Simulation};
use crate::cancel::Cancel;
use crate::db::{Board, Column, Database, Step, StepChoice, check_stock};
use crate::pattern::{self, Capacity, Contents, Draft, Law, Overrides, Pattern, Soup, TableFile};
use crate::rule::Rule;

#[derive(Clone)]
pub enum Source {
    /// A file, a built-in name, or `-`.
    Named(PathBuf),
    Soup(Soup),
    /// The text of a pattern file, and what to call it in messages.
    Text {
        name: String,
        text: String,
    },
    Pattern(Box<Pattern>),
    Empty,
}

#[derive(Clone, Debug)]
pub enum StepRequest {
    Given(Step),
    /// The one that the database file holds.
    Stored,
}

#[derive(Clone, Debug)]
pub struct Storage {
    pub path: PathBuf,
    /// Start afresh, even if the file holds a board.
    pub replace: bool,
}

#[derive(Clone, Default)]
pub struct Start {
    /// Without one, the stored board is resumed, or else the board is empty.
    pub source: Option<Source>,
    pub overrides: Overrides,
    pub seed: Option<u64>,
    pub step: Option<StepRequest>,
    pub storage: Option<Storage>,
    pub record: bool,
}

/// A pattern that has been read and placed, but is in no table yet.
pub struct Loaded {
    pub pattern: Pattern,
    pub seed: Option<u64>,
    /// Whether the file names a rule, and is not just taken to be Life.
    pub states_rule: bool,
    /// The file, if it has columns beyond x and y, which only DuckDB can hold.
    table: Option<(TableFile, Vec<Column>)>,
}

impl Source {
    /// Reads the pattern. What the user should know about it goes into `notices`.
    pub fn load(self, overrides: &Overrides, cancel: &Cancel, notices: &mut Vec<String>) -> Result<Loaded> {
        let capacity = overrides.capacity;
        let (name, seed, contents) = match self {
            Source::Named(path) => (path.display().to_string(), None, pattern::read(&path, capacity)?),
            Source::Text { name, text } => (name.clone(), None, pattern::parse(text.as_bytes(), &name, capacity)?),
            Source::Soup(soup) => ("--soup".to_string(), Some(soup.seed), Contents::Draft(soup.draft(capacity)?)),
            Source::Empty => ("the empty board".to_string(), None, Contents::Draft(Draft::default())),
            Source::Pattern(pattern) => {
                return Ok(Loaded { pattern: *pattern, seed: None, states_rule: true, table: None });
            }
        };
        let resolve = || {
            let (draft, table) = match contents {
                Contents::Draft(draft) => (draft, None),
                Contents::Table(file) => {
                    let (draft, extras) = Database::in_memory(cancel)?.read_table_file(&file)?;
                    (draft, (!extras.is_empty()).then_some((file, extras)))
                }
            };
            let states_rule = draft.rule.is_some();
            anyhow::Ok(Loaded { pattern: draft.resolve(overrides, notices)?, seed, states_rule, table })
        };
        resolve().context(name)
    }
}

impl Loaded {
    pub fn rule(&self) -> Rule {
        if let Law::Rule(rule) = self.pattern.law { rule } else { Rule::life() }
    }

    /// Puts the cells in the table, at the given generation.
    fn fill(&self, database: &mut Database, generation: u64) -> Result<()> {
        match &self.table {
            Some((file, _)) => database.load_table_file(file, generation),
            None => database.load_cells(&*self.pattern.cells.layers(Capacity::Table)?, generation),
        }
    }
}

impl Start {
    pub fn given_step(&self) -> Option<&Step> {
        if let Some(StepRequest::Given(step)) = &self.step { Some(step) } else { None }
    }

    /// Whether the board is the one in a file.
    pub fn resumes(&self) -> bool {
        self.source.is_none() && self.storage.as_ref().is_some_and(|storage| !storage.replace && storage.path.exists())
    }

    /// Reads the source, or makes an empty board if there is none. `None` if a file's board is to be resumed.
    pub fn load(&mut self, cancel: &Cancel, notices: &mut Vec<String>) -> Result<Option<Loaded>> {
        let custom_step = self.given_step().is_some_and(|step| step.stock().is_none());
        let source = (!self.resumes()).then(|| self.source.take().unwrap_or(Source::Empty));
        source.map(|source| source.load(&Overrides { custom_step, ..self.overrides }, cancel, notices)).transpose()
    }

    /// Fails unless a native engine, which `user` names, would do to the pattern what the step does.
    pub fn check_native(&self, loaded: Option<&Loaded>, user: &str) -> Result<()> {
        let Some(loaded) = loaded else { return self.given_step().map_or(Ok(()), |step| check_stock(step, user)) };
        let choice = self.given_step().cloned().map_or(StepChoice::ByRule, StepChoice::Chosen);
        let extras = loaded.table.as_ref().map_or(&[][..], |table| &table.1);
        Board::default().with(loaded.rule(), choice, extras).check_native(user)
    }

    fn create(&self, loaded: &Loaded, database: &mut Database) -> Result<()> {
        ensure!(!matches!(self.step, Some(StepRequest::Stored)), "--step stored is for resuming a board with --db");
        let pattern = &loaded.pattern;
        database.transaction(|db| {
            db.create_board(loaded.rule(), pattern.topology, pattern.generation, loaded.seed.or(self.seed))?;
            // The cells come first, because a step's set-up may look at them or colour them.
            loaded.fill(db, pattern.generation)?;
            self.adjust(db, |_| {})
        })
    }

    fn resume(&self, database: &mut Database) -> Result<()> {
        let topology = self.overrides.topology(database.board().topology, Default::default())?;
        let is_withheld = matches!(database.board().choice, StepChoice::Withheld(_));
        ensure!(
            is_withheld || !matches!(self.step, Some(StepRequest::Stored)),
            "--step stored: this board has no stored step"
        );
        database.transaction(|db| {
            self.adjust(db, |board| {
                (board.topology, board.seed) = (topology, self.seed.or(board.seed));
                match (self.overrides.rule, &self.step, &board.choice) {
                    (_, Some(StepRequest::Stored), StepChoice::Withheld(step)) => {
                        board.choice = StepChoice::Chosen(step.clone())
                    }
                    (Some(_), ..) => board.choice = StepChoice::ByRule,
                    _ => {}
                }
                board.rule = self.overrides.rule.unwrap_or(board.rule);
            })
        })
    }

    /// Applies `change`, the step and --record. A board that they leave as it is, is not written to.
    fn adjust(&self, database: &mut Database, change: impl Fn(&mut Board)) -> Result<()> {
        let change = |board: &mut Board| {
            change(board);
            self.given_step().into_iter().for_each(|step| board.choice = StepChoice::Chosen(step.clone()));
        };
        let mut changed = database.board().clone();
        change(&mut changed);
        let is_withheld = matches!(changed.choice, StepChoice::Withheld(_));
        // An edit to an embedded step is custom too, and may have brought set-up statements.
        let set_up = self.step.is_some() || (!is_withheld && changed.step().stock().is_none());
        if set_up || changed != *database.board() {
            database.change_board(set_up, change)?;
        }
        if self.record && !database.board().is_recording { database.start_recording() } else { Ok(()) }
    }
}

impl Simulation {
    /// What the user should know about the start goes into `notices`.
    pub fn start(mut start: Start, cancel: &Cancel, notices: &mut Vec<String>) -> Result<Simulation> {
        let loaded = start.load(cancel, notices)?;
        Self::with_loaded(&start, loaded, cancel)
    }

    /// The second half of [`Self::start`], after [`Start::load`].
    pub fn with_loaded(start: &Start, loaded: Option<Loaded>, cancel: &Cancel) -> Result<Simulation> {
        let simulation = |database: Database, notes| Simulation {
            pace: Pace::of(database.board().step()),
            database,
            cancel: cancel.clone(),
            notes,
        };
        let mut database = match (&start.storage, &loaded) {
            (None, _) => Database::in_memory(cancel)?,
            (Some(storage), Some(loaded)) if !storage.path.exists() => {
                let database = Database::create(&storage.path, cancel, |db| start.create(loaded, db))?;
                return Ok(simulation(database, loaded.pattern.notes.clone()));
            }
            (Some(Storage { path, replace }), _) => match Database::open(path, !replace, cancel)? {
                (database, true) if loaded.is_some() && !replace => bail!(
                    "{} already holds a board at generation {}; leave out the pattern to resume it, or pass --replace",
                    path.display(),
                    database.board().generation
                ),
                (_, false) if loaded.is_none() => {
                    bail!("{} holds no board yet; give a pattern to start one", path.display())
                }
                (database, _) => database,
            },
        };
        match &loaded {
            Some(loaded) => start.create(loaded, &mut database)?,
            None => start.resume(&mut database)?,
        }
        Ok(simulation(database, loaded.map(|loaded| loaded.pattern.notes).unwrap_or_default()))
    }

    /// Reads a pattern to take the place of this board's cells. A custom step stays in force.
    pub fn read(&self, source: Source, overrides: Overrides, notices: &mut Vec<String>) -> Result<Loaded> {
        let custom_step = self.board().step().stock().is_none();
        source.load(&Overrides { custom_step, ..overrides }, &self.cancel, notices)
    }

    /// Replaces the cells, the rule and the board.
    ///
    /// A stored or recording board keeps its generation, because going back would delete its timeline.
    pub fn load(&mut self, loaded: Loaded) -> Result<()> {
        let is_stored = self.is_stored();
        self.database.transaction(|db| {
            let keeps_timeline = is_stored || db.board().is_recording;
            let generation = if keeps_timeline { db.board().generation } else { loaded.pattern.generation };
            db.clear_cells()?;
            db.change_board(false, |board| {
                if let Law::Rule(rule) = loaded.pattern.law {
                    board.set_rule(rule);
                }
                (board.topology, board.seed) = (loaded.pattern.topology, loaded.seed.or(board.seed));
            })?;
            if !keeps_timeline {
                db.clear_stats()?;
            }
            loaded.fill(db, generation)
        })?;
        self.notes = loaded.pattern.notes;
        Ok(())
    }
}
