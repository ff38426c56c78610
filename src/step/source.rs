//! Step queries: the ones that ship, and the user's own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::bitwise;
use crate::db::sql::sql_file;
use crate::lexer::{self, Statement};
use crate::rule::{Background, Rule, built_in_rule};
use crate::text::{decode, nearest};

/// A shipped step that computes exactly the board's rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stock {
    Life,
    RuleTable,
    Generations,
    Bitwise,
    B0,
    Table,
    Range,
    RangeGenerations,
}

impl Stock {
    fn usual_for(rule: &Rule) -> Stock {
        match rule {
            Rule::Table(_) => Stock::Table,
            Rule::Range(_) if rule.has_states() => Stock::RangeGenerations,
            Rule::Range(_) => Stock::Range,
            _ if rule.has_states() => Stock::Generations,
            _ if rule.background() != Background::Dead => Stock::B0,
            _ if rule.is_life() => Stock::Life,
            _ => Stock::RuleTable,
        }
    }

    /// The rules that it computes, in words, and one to show it with.
    fn scope(self) -> (&'static str, &'static str) {
        match self {
            Stock::Life => ("B3/S23", "Life"),
            Stock::RuleTable => ("two-state rules on the 3x3 block without B0", "Life"),
            Stock::Generations => ("Generations rules", "Star Wars"),
            Stock::Bitwise => ("totalistic B/S rules without B0", "Life"),
            Stock::B0 => ("B0 rules", "B013568/S01"),
            Stock::Table => ("rule tables", "WireWorld"),
            Stock::Range => ("two-state range rules", "Bosco"),
            Stock::RangeGenerations => ("range rules with more states", "R3,C6,S10-24,B12-17"),
        }
    }

    pub fn keeps_states(self) -> bool {
        matches!(self, Stock::Generations | Stock::Table | Stock::RangeGenerations)
    }
}

/// Fixed here, not computed from the embedded files, so that an edit to those makes a step custom.
const FINGERPRINTS: [(Stock, u64); 8] = [
    (Stock::Life, 0x2588_6e51_18ee_72df),
    (Stock::RuleTable, 0x68ad_4d2e_5e69_85a8),
    (Stock::Generations, 0x20ce_d335_018f_c851),
    (Stock::Bitwise, 0x11bc_08ec_4c05_c33b),
    (Stock::B0, 0xda08_2ed5_d78c_37bc),
    (Stock::Table, 0xe957_eb3f_fb6b_4285),
    (Stock::Range, 0x1083_f67f_6605_0025),
    (Stock::RangeGenerations, 0xce6c_1aa1_418c_622c),
];

/// Name and text, with the stock steps first and in their order.
pub const BUILT_IN_STEPS: &[(&str, &str)] = &[
    ("life", sql_file!("step.sql")),
    ("rule", sql_file!("step_rule.sql")),
    ("generations", sql_file!("step_generations.sql")),
    ("bitwise", bitwise::TEXT),
    ("b0", sql_file!("step_b0.sql")),
    ("table", sql_file!("step_table.sql")),
    ("range", sql_file!("step_range.sql")),
    ("range-generations", sql_file!("step_range_generations.sql")),
    ("highlife", sql_file!("examples/highlife.sql")),
    ("age", sql_file!("examples/age.sql")),
    ("immigration", sql_file!("examples/immigration.sql")),
    ("wireworld", sql_file!("examples/wireworld.sql")),
    ("walls", sql_file!("examples/walls.sql")),
    ("noisy", sql_file!("examples/noisy.sql")),
    ("radius-2", sql_file!("examples/radius-2.sql")),
    ("sandpile", sql_file!("examples/sandpile.sql")),
    ("ant", sql_file!("examples/ant.sql")),
    ("rule-30", sql_file!("examples/rule-30.sql")),
    ("lenia", sql_file!("examples/lenia.sql")),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    name: String,
    text: Arc<str>,
    path: Option<PathBuf>,
    stock: Option<Stock>,
}

impl Default for Step {
    fn default() -> Self {
        Step::default_for(&Rule::life())
    }
}

impl Step {
    pub fn new(name: &str, text: &str) -> Step {
        let fingerprint = lexer::fingerprint(text);
        let stock = FINGERPRINTS.iter().find(|known| known.1 == fingerprint).map(|known| known.0);
        Step { name: name.to_string(), text: text.into(), path: None, stock }
    }

    pub fn built_in(name: &str) -> Result<Step> {
        let names = || BUILT_IN_STEPS.iter().map(|step| step.0);
        match (BUILT_IN_STEPS.iter().find(|step| step.0.eq_ignore_ascii_case(name)), nearest(name, names())) {
            (Some((name, text)), _) => Ok(Step::new(name, text)),
            (None, Some(nearest)) => bail!("no built-in step is called '{name}'; did you mean '{nearest}'?"),
            (None, None) => {
                bail!("no built-in step is called '{name}'; there are {}", names().collect::<Vec<_>>().join(", "))
            }
        }
    }

    pub fn from_file(path: &Path) -> Result<Step> {
        let bytes = std::fs::read(path).with_context(|| format!("cannot read the step {}", path.display()))?;
        Ok(Step { path: Some(path.to_owned()), ..Step::new(&path.display().to_string(), &decode(&bytes)) })
    }

    /// A file, else a built-in step of that name.
    pub fn find(path: &Path) -> Result<Step> {
        if path.exists() && !path.is_dir() {
            return Step::from_file(path);
        }
        Step::built_in(&path.to_string_lossy()).with_context(|| format!("{}: no such file", path.display()))
    }

    /// The step that runs a rule when none is chosen.
    pub fn default_for(rule: &Rule) -> Step {
        let (name, text) = BUILT_IN_STEPS[Stock::usual_for(rule) as usize];
        Step::new(name, text)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Whether this is a built-in step itself, and no copy.
    pub fn is_built_in(&self) -> bool {
        self.path.is_none() && BUILT_IN_STEPS.contains(&(&self.name, &self.text))
    }

    pub fn stock(&self) -> Option<Stock> {
        self.stock
    }

    /// Whether two steps differ in more than comments and spacing.
    pub fn differs_from(&self, other: &Step) -> bool {
        lexer::fingerprint(&self.text) != lexer::fingerprint(&other.text)
    }

    /// Fails if this is a stock step that would not compute `rule`.
    pub fn check_computes(&self, rule: &Rule) -> Result<()> {
        let Some(stock) = self.stock else { return Ok(()) };
        let (usual, scope) = (Stock::usual_for(rule), stock.scope().0);
        let fits = match (stock, usual) {
            (Stock::RuleTable, Stock::Life) => true,
            (Stock::Bitwise, Stock::Life | Stock::RuleTable) => {
                rule.life_like().is_some_and(|rule| rule.totalistic().is_some())
            }
            _ => stock == usual,
        };
        ensure!(fits, "the step '{}' computes only {scope}, not {rule}; leave out --step, or pass --rule", self.name);
        Ok(())
    }

    /// A rule to show this step with.
    pub fn usual_rule(&self) -> Rule {
        self.stock.and_then(|stock| built_in_rule(stock.scope().1)).unwrap_or_else(Rule::life)
    }

    /// The set-up statements and the query.
    pub fn parts(&self) -> Result<(Vec<Statement<'_>>, Statement<'_>)> {
        let mut statements = lexer::statements(&self.text);
        let query = statements.pop().context("it has no query")?;
        Ok((statements, query))
    }

    /// The comment that it starts with.
    pub fn description(&self) -> String {
        self.text.lines().map_while(|line| line.strip_prefix("-- ")).collect::<Vec<_>>().join(" ")
    }

    /// Whether its set-up has one of these names.
    pub fn sets_up(&self, names: &[&str]) -> bool {
        let tokens =
            self.parts().into_iter().flat_map(|parts| parts.0).flat_map(|statement| lexer::code(statement.text));
        tokens.into_iter().any(|token| names.iter().any(|name| token.names(name)))
    }

    /// Whether its set-up adds cells, and so has something to show on an empty board.
    pub fn brings_cells(&self) -> bool {
        let adds = |statement: &Statement| {
            let tokens: Vec<_> = lexer::code(statement.text).collect();
            tokens.windows(2).any(|pair| pair[0].is("INTO") && pair[1].names("cells"))
        };
        self.parts().is_ok_and(|parts| parts.0.iter().any(adds))
    }

    /// The macros that a stock step rests on, beyond those that every step has.
    pub fn reserved_macros(&self) -> Vec<String> {
        if self.stock == Some(Stock::Bitwise) { bitwise::macro_names() } else { Vec::new() }
    }

    /// The context of an error in this step.
    pub fn cannot_run(&self) -> String {
        format!("the step '{}' cannot run", self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shipped_steps_are_stock() {
        for ((name, text), (_, fingerprint)) in BUILT_IN_STEPS.iter().zip(FINGERPRINTS) {
            let found = lexer::fingerprint(text);
            assert!(
                found == fingerprint,
                "the step '{name}' was edited; to ship the edit, its fingerprint is {found:#x}"
            );
        }
    }

    #[test]
    fn comments_and_line_ends_are_no_edit_but_a_digit_is() {
        let text = Step::default_for(&Rule::life()).text;
        assert_eq!(Step::new("copy", &format!("-- mine\r\n{};", text.replace('\n', "\r\n"))).stock, Some(Stock::Life));
        assert_eq!(Step::new("copy", &text.replace("n = 3", "n = 4")).stock, None);
    }
}
