//! The tables `board` and `custom_step`.

use anyhow::{Context, Result, bail};

use crate::db::sql::{literal, or_null};
use crate::db::{Connection, Transaction};
use crate::geometry::Topology;
use crate::pattern::BoardRule;
use crate::rule::Rule;

const FORMAT_VERSION: i64 = 1;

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
        return Ok(Record { generation, topology, seed, rule: rule_text.parse()?, rule_text, custom_step: None });
    }
    let steps: Vec<(Text, Text, Text)> =
        db.rows("SELECT name, query, rule FROM life.main.custom_step", |row| row.try_into())?;
    let Ok([(name, query, Some(rule))]) = <[_; 1]>::try_from(steps) else {
        bail!("board.rule can be 'custom' only while `custom_step` has one row, which --step puts there");
    };
    let custom_step = query.map(|query| (name.unwrap_or_default(), query));
    Ok(Record { generation, topology, seed, rule: rule.parse()?, rule_text, custom_step })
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
        &format!("SELECT {} AS name, {} AS query, '{rule}' AS rule", or_null(name), or_null(query)),
    )
}
