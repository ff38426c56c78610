//! From what a user or a file calls a rule, to the rule.

use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::family::Rule;
use super::library::{self, Nearby, WIREWORLD};
use super::life_like::LifeLike;
use super::names::{NAMED_RULES, notation_of};
use super::notation;
use super::range::Ranged;
use crate::geometry::Topology;
use crate::text::{nearest, shortened};

/// Suffixes that give a two-state rule further states, to mark cells with, and the highest of those.
const MARKINGS: [(&str, u8); 2] = [("history", 6), ("super", 25)];
/// Golly has these as code, and no file for them.
const VON_NEUMANNS_RULES: [&str; 3] = ["JvN29", "Nobili32", "Hutton32"];

/// A rule, and the board that its suffix asks for: `B3/S23:T100,60`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuleSpec {
    pub rule: Rule,
    pub topology: Option<Topology>,
}

impl RuleSpec {
    /// The rule's text and the board, for callers that may not need the rule to be one that ducklife knows.
    pub fn split(text: &str) -> Result<(&str, Option<Topology>)> {
        Ok(match text.split_once(':') {
            Some((rule, suffix)) => (rule.trim(), Some(Topology::from_suffix(suffix)?)),
            None => (text.trim(), None),
        })
    }

    pub fn find(text: &str, nearby: &Nearby) -> Result<Self> {
        let (rule, topology) = Self::split(text)?;
        Ok(Self { rule: nearby.rule(rule)?, topology })
    }
}

impl FromStr for RuleSpec {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::find(text, &Nearby::Nothing)
    }
}

impl FromStr for Rule {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        Nearby::Nothing.rule(text)
    }
}

impl Nearby {
    /// Notation and the built-in names come before any file.
    pub fn rule(&self, text: &str) -> Result<Rule> {
        let text = text.trim();
        let find = || match marked_rule(text).map(|marked| Ok(Rule::LifeLike(marked.0))).or_else(|| built_in(text)) {
            Some(Ok(rule)) => Ok(rule),
            mistyped => library::find(text, self)?.or_else(|folders| {
                let folders = Vec::from_iter(folders.iter().map(|folder| folder.display().to_string())).join(", ");
                mistyped.unwrap_or_else(|| not_found(text, &folders))
            }),
        };
        find().with_context(|| format!("cannot run the rule '{}'", shortened(text, 60)))
    }
}

fn not_found(name: &str, folders: &str) -> Result<Rule> {
    let looked = format!("no .rule file has that name in {folders}; --rules DIR adds a folder");
    match nearest(name, NAMED_RULES.iter().map(|named| named.0)) {
        _ if VON_NEUMANNS_RULES.iter().any(|known| known.eq_ignore_ascii_case(name)) => {
            bail!("it is not built in, and {looked}")
        }
        Some(nearest) => bail!("the nearest built-in name is '{nearest}', and {looked}"),
        None => bail!("it is neither a built-in name nor notation such as B3/S23, and {looked}"),
    }
}

/// `None` if the text is no name of ours, and looks like no notation.
fn built_in(text: &str) -> Option<Result<Rule>> {
    match notation_of(text).unwrap_or(text) {
        "WireWorld" => Some(Ok(Rule::Table(Arc::clone(&WIREWORLD)))),
        text if Ranged::is_one(text) => Some(text.parse().map(|rule| Rule::Range(Arc::new(rule)))),
        text => notation::parse(text).map(|rule| rule.map(Rule::LifeLike)),
    }
}

/// For a rule such as `LifeHistory` or `B36/S23Super`: the two-state rule beneath it, and its highest state.
pub fn marked_rule(text: &str) -> Option<(LifeLike, u8)> {
    MARKINGS.into_iter().find_map(|(suffix, highest)| {
        let (base, end) = text.split_at_checked(text.len().checked_sub(suffix.len())?)?;
        match end.eq_ignore_ascii_case(suffix).then(|| built_in(base))?? {
            Ok(Rule::LifeLike(base)) if base.states() == 2 => Some((base, highest)),
            _ => None,
        }
    })
}

/// A rule that needs no file.
pub fn built_in_rule(text: &str) -> Option<Rule> {
    built_in(text.trim())?.ok()
}

/// Whether a file's rule is known to have only two states, and no marks.
pub fn is_plain_two_state(rule: &str) -> bool {
    built_in_rule(rule.split(':').next().unwrap_or_default()).is_some_and(|rule| !rule.has_states())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn canonical(text: &str) -> String {
        text.parse::<Rule>().unwrap().to_string()
    }

    #[test]
    fn every_spelling_of_life_is_life() {
        let map = "MAPARYXfhZofugWaH7oaIDogBZofuhogOiAaIDogIAAgAAWaH7oaIDogGiA6ICAAIAAaIDogIAAgACAAIAAAAAAAA";
        for text in ["B3/S23", "b3s23", "S23/B3", "s23b3", "23/3", "B3 / S32", "b3_s23", "Life", "23/3/2", map] {
            assert_eq!(canonical(text), "B3/S23", "{text}");
        }
    }

    #[test]
    fn other_families_have_one_spelling() {
        for (text, expected) in [
            ("DayAndNight", "B3678/S34678"),
            ("seeds", "B2/S"),
            ("B234", "B234/S"),
            ("b2/s34h", "B2/S34H"),
            ("B2/S013V", "B2/S013V"),
            ("B2cekin/S12", "B2-a/S12"),
            ("B3/S2-i34q", "B3/S2-i34q"),
            ("B2/S/C3", "/2/3"),
            ("starwars", "345/2/4"),
            ("w30", "W30"),
            ("5,34,45,34,58", "R5,C0,M1,S34..58,B34..45,NM"),
            ("r5, c2, s33-57, b34-45", "R5,C0,M1,S34..58,B34..45,NM"),
            ("R2,C3,S9-12,4-7,8,B11-12,4,NB", "R2,C3,S4-12,B4,11-12,NB"),
            ("R2,C0,S,B3,N@891891", "R2,C0,S,B3,N@891891"),
        ] {
            assert_eq!(canonical(text), expected);
        }
    }

    #[test]
    fn named_rules_are_listed_in_canonical_form() {
        NAMED_RULES.iter().for_each(|(name, notation, _)| assert_eq!(canonical(name), *notation));
    }

    #[test]
    fn what_cannot_run_is_refused_by_name() {
        for (text, reason) in [
            ("B013/S23/C3", "B0"),
            ("R501,C0,S2,B3", "from 1 to 500"),
            ("R2,C0,S2,B3,NL", "triangular"),
            ("R1,C0,S2,B9", "from 0 to 8"),
            ("R1,C0,S2,B3,NW123", "9 or 18 digits"),
            ("JvN29", "not built in"),
            ("../../rules/Codd", "no .rule file"),
            ("hihglife", "HighLife"),
            ("B9/S", "0 to 8"),
            ("B2z/S", "'z' cannot follow 2"),
            ("B3/B2", "found 'b'"),
            ("MAPabc", "base64"),
            ("W23", "even numbers"),
            ("B2o/S2m34H", "not supported in H and V rules"),
        ] {
            let error = format!("{:#}", text.parse::<Rule>().unwrap_err());
            assert!(error.contains(reason), "{error}");
        }
    }
}
