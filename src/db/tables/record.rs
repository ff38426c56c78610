//! The tables `board` and `custom_step`.

use anyhow::{Context, Result, bail};

use crate::db::sql::{literal, or_null};
use crate::db::{Connection, Transaction};
use crate::geometry::Topology;
use crate::pattern::BoardRule;
use crate::rule::{Nearby, Rule, built_in_rule};

const FORMAT_VERSION: i64 = 1;
/// The table that holds the file of a rule table, so that the board opens without that.
pub const RULE_FILE: &str = "ducklife_rule_file";

#[derive(PartialEq)]
pub struct Record {
    pub generation: u64,
    pub topology: Topology,
    pub seed: Option<u64>,
    pub rule: Rule,
    /// As `board.rule` spells it, which may be `custom`.
    pub rule_text: String,
    /// Its name and its text.
    pub custom_step: Option<(String, String)>,
}

pub(super) fn check_format_version(db: &Connection) -> Result<()> {
    match db.rows("SELECT format_version FROM life.main.board", |row| row.get::<_, Option<i64>>(0))?[..] {
        [Some(FORMAT_VERSION)] => Ok(()),
        [Some(version)] if version > FORMAT_VERSION => {
            bail!("its format, version {version}, is newer than this ducklife knows ({FORMAT_VERSION})")
        }
        [_] => bail!("board.format_version must be {FORMAT_VERSION}"),
        _ => bail!("the table `board` must have exactly one row"),
    }
}

pub fn read(db: &Connection) -> Result<Record> {
    check_format_version(db)?;
    type Text = Option<String>;
    let (generation, rule_text, width, height, edges, seed): (Option<i64>, Text, _, _, Text, _) =
        db.row("SELECT generation, rule, width, height, edges, seed FROM life.main.board", |row| row.try_into())?;
    let generation =
        generation.and_then(|number| number.try_into().ok()).context("board.generation must be 0 or more")?;
    let topology = Topology::new(width, height, edges.context("board.edges must not be NULL")?.parse()?)?;
    let rule_text = rule_text.context("board.rule must not be NULL")?;
    if rule_text != BoardRule::CUSTOM {
        return Ok(Record {
            generation,
            topology,
            seed,
            rule: find_rule(db, &rule_text)?,
            rule_text,
            custom_step: None,
        });
    }
    let steps: Vec<(Text, Text, Text)> =
        db.rows("SELECT name, query, rule FROM life.main.custom_step", |row| row.try_into())?;
    let Ok([(name, query, Some(rule))]) = <[_; 1]>::try_from(steps) else {
        bail!("board.rule can be 'custom' only while `custom_step` has one row, which --step puts there");
    };
    let custom_step = query.map(|query| (name.unwrap_or_default(), query));
    Ok(Record { generation, topology, seed, rule: find_rule(db, &rule)?, rule_text, custom_step })
}

fn find_rule(db: &Connection, name: &str) -> Result<Rule> {
    if let Some(rule) = built_in_rule(name) {
        return Ok(rule);
    }
    // A view or a generated column would run SQL out of the file.
    let is_plain = format!(
        "FROM duckdb_tables() WHERE (database_name, schema_name, table_name) = ('life', 'main', '{RULE_FILE}') AND sql NOT ILIKE '%generated%'"
    );
    let mut texts = Vec::new();
    if !db.rows(&is_plain, |_| Ok(()))?.is_empty() {
        texts = db.rows(&format!("SELECT text FROM life.main.{RULE_FILE} WHERE name = {}", literal(name)), |row| {
            row.get(0)
        })?;
    }
    texts.pop().map_or(Nearby::Nothing, Nearby::Text).rule(name)
}

/// Keeps the rule's file in the database, or drops that of the rule `before`.
pub fn keep_rule_file(tx: &Transaction, rule: &Rule, before: &Rule) -> Result<()> {
    let file = |rule: &Rule| match rule {
        Rule::Table(table) if built_in_rule(&table.name).is_none() => {
            Some((literal(&table.name), literal(table.source.as_ref()?)))
        }
        _ => None,
    };
    match (file(rule), file(before)) {
        (Some((name, text)), _) => {
            tx.run(&format!("CREATE OR REPLACE TABLE life.main.{RULE_FILE} AS SELECT {name} AS name, {text} AS text"))
        }
        (None, Some(_)) => tx.run(&format!("DROP TABLE IF EXISTS life.main.{RULE_FILE}")),
        (None, None) => Ok(()),
    }
}

pub fn write(tx: &Transaction, record: Record) -> Result<()> {
    let Record { generation, topology, seed, rule, rule_text, custom_step } = record;
    let (width, height, edges) = (or_null(topology.width()), or_null(topology.height()), topology.edges());
    tx.run(&format!(
        "UPDATE life.main.board SET generation = {generation}, rule = {}, width = {width}, height = {height}, \
         edges = '{edges}', seed = {}; DELETE FROM life.main.custom_step",
        literal(&rule_text),
        or_null(seed),
    ))?;
    if rule_text != BoardRule::CUSTOM {
        return Ok(());
    }
    let (name, query) = custom_step.map(|(name, query)| (literal(&name), literal(&query))).unzip();
    tx.insert(
        "custom_step",
        &format!(
            "SELECT {} AS name, {} AS query, {} AS rule",
            or_null(name),
            or_null(query),
            literal(&rule.to_string())
        ),
    )
}
