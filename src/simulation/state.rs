//! All that is known of a board without reading its cells.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::db::tables::record::{self, Record};
use crate::db::tables::timeline::{self, Stretch};
use crate::db::tables::{Board, Stats, cells, deltas, macros};
use crate::db::{Column, Connection, Transaction};
use crate::geometry::Layers;
use crate::pattern::{BoardRule, Capacity, Cells, Notes, Pattern};
use crate::picture::Palette;
use crate::rule::{self, Rule};
use crate::step::{Program, Step, Stock};

/// A tree of more cells than this is not expanded unless it has to be.
const HELD_CELLS: u64 = 250_000;

#[derive(Clone, Default)]
pub struct State {
    pub board: Board,
    pub step: Step,
    pub notes: Arc<Notes>,
    /// The cells, while the engines hold them. `cells` and the timeline are then behind.
    pub(super) held: Option<Arc<Cells>>,
    /// The rule that the macros and views are for.
    pub(super) installed: Option<Rule>,
    /// A custom step's rule, or why it has none. It is learnt after the commit, so snapshots share it.
    pub(super) proof: Arc<OnceLock<Result<Rule, String>>>,
    /// Only memory has tables or views that the user's statements have made or filled.
    pub has_unsaved_tables: bool,
    /// How often something other than `cells` that a step may read has been written.
    pub(super) writes: u64,
    /// The step came out of a file, and the user has not asked to run it.
    pub(super) is_step_withheld: bool,
    /// The extra columns are as a pattern file gave them, so nothing is lost if a stock step drops them.
    pub(super) has_imported_columns: bool,
    /// A guess on the safe side, because DuckDB tells only by binding every view, which is slow.
    pub(super) may_have_column_comments: bool,
    pub(super) tables_with_checks: Vec<&'static str>,
    /// What the user should be told, once this state has been committed.
    pub(super) notices: Vec<String>,
}

impl State {
    pub fn is_stock(&self) -> bool {
        self.board.has_stock_deltas && self.step.stock().is_some()
    }

    pub fn rule(&self) -> BoardRule {
        self.proved_rule().map_or(BoardRule::Custom, BoardRule::Known)
    }

    /// The rule that the step is known to compute, or else why it has none, in words that follow "it".
    pub(super) fn proved_rule(&self) -> Result<Rule, &str> {
        match self.proof.get() {
            _ if self.is_stock() => Ok(self.board.rule.clone()),
            _ if self.is_step_withheld => Err("came out of a file, and is looked at only with --step stored"),
            Some(proof) => proof.as_ref().cloned().map_err(String::as_str),
            None => Err("has not been examined"),
        }
    }

    pub(super) fn is_proof_due(&self) -> bool {
        !self.is_stock() && !self.is_step_withheld && self.proof.get().is_none()
    }

    /// If it finds no rule, the transaction must not be committed.
    pub(super) fn prove(&self, tx: &Transaction, program: Option<&Program>) {
        let rule = |program: &Program| program.rule(tx, &self.board);
        let proof =
            program.map_or_else(|| rule(&Program::compile(tx, &self.step, &self.board).context("cannot run")?), rule);
        if !tx.cancel.is_set() {
            self.proof.get_or_init(|| proof.map_err(|reason| format!("{reason:#}")));
        }
    }

    pub fn is_held(&self) -> bool {
        self.held.is_some()
    }

    /// Unlike the one in `board`, this can pass 2^64.
    pub fn population(&self) -> u128 {
        self.held.as_ref().map_or(self.board.stats.population.into(), |cells| cells.population())
    }

    pub(super) fn hold(&mut self, cells: Arc<Cells>) {
        self.board.stats =
            Stats { population: cells.population().try_into().unwrap_or(u64::MAX), bounds: cells.bounds() };
        self.held = Some(cells);
    }

    /// Whether such cells should stay out of the table until SQL needs them.
    pub(super) fn would_hold(&self, cells: &Cells, tx: &Transaction) -> bool {
        let stats = Stats { population: cells.population().try_into().unwrap_or(u64::MAX), bounds: cells.bounds() };
        let is_large =
            (matches!(cells, Cells::Tree(_)) && stats.population > HELD_CELLS) || self.board.check_fits(stats).is_err();
        is_large && tx.file_name.is_none() && self.check_native("holding").is_ok() && self.has_only_states()
    }

    /// Fails, with the reason, if the table cannot hold the board.
    pub fn check_storable(&self) -> Result<()> {
        self.board
            .check_fits(self.board.stats)
            .with_context(|| format!("`cells` cannot hold generation {}", self.board.generation))
    }

    /// Moves the cells from the engines to the table.
    pub(super) fn store(&mut self, tx: &Transaction) -> Result<()> {
        let Some(held) = self.held.clone() else { return Ok(()) };
        self.check_storable()?;
        self.held = None;
        self.write_states(tx, &*held.layers(Capacity::Table)?)?;
        self.rewrite_timeline(tx, self.board.generation, None)
    }

    /// Removes the generations from `first` on, puts `earlier` ones back, and adds the board's own once it is stored.
    pub(super) fn rewrite_timeline(&mut self, tx: &Transaction, first: u64, earlier: Option<&Stretch>) -> Result<()> {
        timeline::cut(tx, &self.board, first, earlier)?;
        if self.is_held() { Ok(()) } else { timeline::extend(tx, &mut self.board) }
    }

    /// The guard for all that computes the rule without running the step. `user` is what needs that.
    pub fn check_rule(&self, user: &str) -> Result<Rule> {
        let (name, deltas) = (self.step.name(), if self.board.has_stock_deltas { "" } else { " with edited `deltas`" });
        let refusal =
            |reason| anyhow!("{user} needs a rule, and the custom step '{name}'{deltas} has none: it {reason}");
        self.proved_rule().map_err(refusal)
    }

    /// Fails unless the native engines, which `user` needs, would do to this board what its step does.
    pub fn check_native(&self, user: &str) -> Result<()> {
        ensure!(!self.board.is_recording, "{user} skips generations, but this board records each one");
        let rule = self.check_rule(user)?;
        self.step.check_computes(&self.board.rule)?;
        let (spare, states) = (self.spare_columns(), self.states_under(&rule));
        let is_lost = |column: &&Column| !spare.contains(column) && Some(*column) != states;
        let Some(Column { name, .. }) = self.board.extras.iter().find(is_lost) else {
            return Ok(());
        };
        bail!("{user} knows only places and states, and would lose the column `{name}`")
    }

    fn states_under(&self, rule: &Rule) -> Option<&Column> {
        self.board.state_column().or(self.board.kind_column()).filter(|_| rule.has_states())
    }

    /// The column that holds the states of the step's rule.
    pub(super) fn states(&self) -> Option<&Column> {
        self.states_under(&self.proved_rule().ok()?)
    }

    /// Whether the engines' cells say all that the table's rows do.
    pub(super) fn has_only_states(&self) -> bool {
        self.board.extras.iter().all(|column| Some(column) == self.states())
    }

    /// The table's cells as the engines take them.
    pub(super) fn read_states(&self, db: &Connection) -> Result<Layers> {
        cells::read_by(db, self.states(), "true")
    }

    /// Fills the table with the engines' cells.
    pub(super) fn write_states(&mut self, tx: &Transaction, layers: &Layers) -> Result<()> {
        let column = self.states().map(|column| column.name.clone());
        cells::clear(tx, &mut self.board)?;
        cells::add_as(tx, &mut self.board, layers, column.as_deref())
    }

    /// After cells were written by hand. A stock step refuses states that its rule lacks, and a proof is void.
    pub(super) fn check_states(&mut self, tx: &Transaction) -> Result<()> {
        let (Ok(rule), Some(column)) = (self.proved_rule(), self.states()) else { return Ok(()) };
        if cells::has_stray_state(tx, column, rule.states())? {
            ensure!(!self.is_stock(), "under {rule} a state must be from 1 to {}", rule.states() - 1);
            self.proof = Arc::default();
        }
        Ok(())
    }

    pub(super) fn palette(&self) -> Palette {
        self.board.palette().unwrap_or_default()
    }

    /// A file's columns that the step has no use for. Those that may tell dead cells from live ones are never spare.
    pub(super) fn spare_columns(&self) -> Vec<Column> {
        let mut columns = Program::dropped_columns(&self.step, &self.board);
        columns.retain(|column| {
            self.has_imported_columns && !["state", "alive", "live"].iter().any(|name| column.is(name))
        });
        columns
    }

    pub(super) fn spare_notices(&self) -> impl Iterator<Item = String> + use<> {
        let notice =
            |Column { name, .. }| format!("the step knows nothing of the file's column `{name}`, which is left out");
        self.spare_columns().into_iter().map(notice)
    }

    pub(super) fn drop_spare_columns(&mut self, tx: &Transaction) -> Result<()> {
        self.notices.extend(self.spare_notices());
        self.spare_columns().iter().try_for_each(|column| cells::drop_column(tx, &mut self.board, column))
    }

    /// No SQL in a file runs unasked, and a write would run these.
    pub(super) fn drop_checks(&mut self, tx: &Transaction) -> Result<()> {
        for table in std::mem::take(&mut self.tables_with_checks) {
            tx.use_threads(false)?;
            tx.run(&format!("CREATE OR REPLACE TABLE life.main.{table} AS FROM life.main.{table}"))?;
            self.notices.push(format!(
                "`{table}` keeps its rows but loses its constraints, since only those of `cells` may run"
            ));
        }
        Ok(())
    }

    pub(super) fn compile(&self, tx: &Transaction) -> Result<Program> {
        ensure!(
            !self.is_step_withheld,
            "this board was made by a custom step, and SQL in a file never runs unasked; pass --step FILE, or \
             --step stored after reading it with:\n  ducklife sql --db {} --format csv \"SELECT query FROM custom_step\"",
            tx.file_name.as_deref().unwrap_or("FILE")
        );
        Program::compile(tx, &self.step, &self.board).with_context(|| self.step.cannot_run())
    }

    pub(super) fn set_step(&mut self, step: Step) {
        (self.step, self.is_step_withheld, self.proof) = (step, false, Arc::default());
    }

    /// The usual step for the old rule gives way to that for the new, and so does one that cannot compute it.
    pub(super) fn set_rule(&mut self, rule: Rule) {
        let is_usual = !self.is_step_withheld && self.step == Step::default_for(&self.board.rule);
        if is_usual || self.step.check_computes(&rule).is_err() {
            self.set_step(Step::default_for(&rule));
        }
        self.board.rule = rule;
    }

    pub(super) fn has_stock_states(&self) -> bool {
        self.step.stock().is_some_and(Stock::keeps_states)
    }

    /// Whether a program that was compiled for one state holds for the other.
    pub fn has_settings_of(&self, other: &State) -> bool {
        let Board { generation, stats, .. } = self.board;
        (&self.step, self.is_step_withheld, self.writes) == (&other.step, other.is_step_withheld, other.writes)
            && self.board == Board { generation, stats, ..other.board.clone() }
    }

    pub(super) fn record(&self) -> Record {
        let custom_step =
            self.step.stock().is_none().then(|| (self.step.name().to_string(), self.step.text().to_string()));
        let Board { generation, topology, seed, rule, .. } = self.board.clone();
        let rule_text = if self.is_stock() { rule.to_string() } else { BoardRule::CUSTOM.to_string() };
        Record { generation, topology, seed, rule, rule_text, custom_step }
    }

    /// Brings the macros and the `board` table into line with this state. `before` is what the tables were for.
    pub(super) fn install(&mut self, tx: &Transaction, before: Option<&Board>) -> Result<()> {
        self.proof = Arc::default();
        if before.is_none_or(|before| before.topology != self.board.topology) {
            tx.run(&macros::for_topology(self.board.topology))?;
        }
        let rule = &self.board.rule;
        rule.check_board(self.board.topology)?;
        rule::keep(rule);
        if self.installed.as_ref() != Some(rule) {
            let earlier = self.installed.replace(rule.clone());
            tx.run(&(earlier.as_ref().map_or("", macros::without_rule).to_string() + &macros::for_rule(rule)))?;
        }
        if let Some(before) = before.filter(|before| before.rule != *rule) {
            record::keep_rule_file(tx, rule, &before.rule)?;
            if self.board.has_stock_deltas && before.rule.deltas() != rule.deltas() {
                deltas::reset(tx, rule)?;
            }
        }
        if !self.is_held() {
            self.board.check_fits(self.board.stats)?;
        }
        if record::read(tx).is_ok_and(|stored| stored == self.record()) {
            return Ok(());
        }
        self.drop_checks(tx)?;
        record::write(tx, self.record())
    }

    /// After a change of rule or step: adds the column `state`, or removes the states that are no more.
    pub(super) fn fit_states(&mut self, tx: &Transaction, before: &State) -> Result<()> {
        let has_new_rule = self.board.rule != before.board.rule;
        if self.has_stock_states() {
            cells::add_state_column(tx, &mut self.board)?;
        }
        let is_fitted = has_new_rule && (self.has_stock_states() || before.has_stock_states());
        if is_fitted && self.board.state_column().is_some() { cells::fit_states(tx, &mut self.board) } else { Ok(()) }
    }

    /// The board as a pattern with these cells.
    pub fn pattern(&self, cells: Cells) -> Pattern {
        let Board { topology, generation, .. } = self.board;
        Pattern { cells, rule: self.rule(), topology, generation, notes: Notes::clone(&self.notes) }
    }
}
