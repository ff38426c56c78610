//! Where the time of one generation goes, by DuckDB's own profile of it.

use std::collections::HashMap;
use std::fmt;
use std::time::Instant;

use anyhow::Result;
use serde_json::Value as Json;

use super::plan::items;
use crate::db::Connection;
use crate::db::sql::plain;
use crate::text::counted;

/// In seconds.
pub struct Profile {
    planning: f64,
    /// For each kind of operator: its time, and the rows that it gave.
    operators: Vec<(String, (f64, u64))>,
}

impl Profile {
    pub fn of(db: &Connection, query: &str) -> Result<Profile> {
        let started = Instant::now();
        db.raw().prepare(query).map_err(plain)?;
        let planning = started.elapsed().as_secs_f64();
        let answer: String = db.row(&format!("EXPLAIN (ANALYZE, FORMAT JSON) {query}"), |row| row.get(1))?;
        let mut operators = HashMap::new();
        add_up(&serde_json::from_str(&answer)?, &mut operators);
        let mut operators = Vec::from_iter(operators);
        operators.sort_by(|a, b| b.1.0.total_cmp(&a.1.0));
        Ok(Profile { planning, operators })
    }
}

fn add_up(node: &Json, operators: &mut HashMap<String, (f64, u64)>) {
    if let (Some(name), Some(seconds)) = (node["type"].as_str(), node["timing"].as_f64()) {
        let total = operators.entry(name.to_lowercase().replace('_', " ")).or_default();
        *total = (total.0 + seconds, total.1 + node["intermediate_rows"].as_u64().unwrap_or(0));
    }
    ["operator", "children"].iter().flat_map(|key| items(&node[key])).for_each(|child| add_up(child, operators));
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let running: f64 = self.operators.iter().map(|(_, (seconds, _))| seconds).sum();
        write!(f, "{:.1} ms to plan, {:.1} ms to run", self.planning * 1e3, running * 1e3)?;
        for (index, (name, (seconds, rows))) in self.operators.iter().take(3).filter(|_| running > 0.0).enumerate() {
            let lead = if index == 0 { ":" } else { "," };
            write!(f, "{lead} {:.0}% {name} ({})", 100.0 * seconds / running, counted(*rows, "row"))?;
        }
        Ok(())
    }
}
