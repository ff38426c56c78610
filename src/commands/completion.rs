//! Completing what is being typed.

use super::dots::COMMANDS;
use crate::db::tables::catalog;
use crate::functions;
use crate::lexer;
use crate::pattern::library::PATTERNS;
use crate::simulation::Simulation;
use crate::step::BUILT_IN_STEPS;
use crate::text::expand_path;

/// The names that SQL on this board can use: of tables, views and their columns.
pub fn names(simulation: &mut Simulation) -> Vec<String> {
    let tables = simulation.query(catalog::visible_tables).unwrap_or_default().into_iter();
    let names = tables.flat_map(|(table, columns)| columns.into_iter().map(|column| column.name).chain([table]));
    let functions = functions::names().chain(["life_board", "read_patterns"]).map(str::to_string);
    names.filter(|name| !name.contains(char::is_control)).chain(functions).collect()
}

/// Where the last word of `typed` starts, and what it could be.
pub fn candidates(typed: &str, names: &[String]) -> (usize, Vec<String>) {
    let argument =
        |command: &str| typed.split_once(' ').filter(|parts| parts.0 == command).map(|parts| parts.1.trim_start());
    let file = [".load", ".use", ".save"].into_iter().find_map(argument);
    let (start, known): (usize, Vec<&str>) = match file {
        Some(file) if argument(".load").is_some() => {
            (typed.len() - file.len(), PATTERNS.iter().map(|pattern| pattern.name).collect())
        }
        Some(file) if argument(".use").is_some() => {
            (typed.len() - file.len(), BUILT_IN_STEPS.iter().map(|step| step.0).collect())
        }
        Some(file) => (typed.len() - file.len(), Vec::new()),
        None if typed.starts_with('.') && !typed.contains(' ') => (0, COMMANDS.map(|command| command.0).to_vec()),
        None => (
            typed.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len(),
            names.iter().map(String::as_str).chain(lexer::KEYWORDS.iter().copied()).collect(),
        ),
    };
    let prefix = typed[start..].to_lowercase();
    let known = known.into_iter().filter(|word| word.to_lowercase().starts_with(&prefix)).map(str::to_string);
    let mut candidates: Vec<_> = known.chain(file.into_iter().flat_map(paths)).collect();
    candidates.sort();
    candidates.dedup();
    (start, candidates)
}

/// The paths that start as `typed` does, spelt as it is. A directory ends in a slash.
pub fn paths(typed: &str) -> Vec<String> {
    let (directory, start) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
    let entries =
        std::fs::read_dir(expand_path(if directory.is_empty() { "." } else { directory })).into_iter().flatten();
    let names =
        entries.flatten().filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path().is_dir())));
    let is_wanted = |name: &str| name.starts_with(start) && name.starts_with('.') == start.starts_with('.');
    let wanted = names.filter(|(name, _)| is_wanted(name) && !name.contains(char::is_control));
    let mut paths: Vec<_> = wanted
        .map(|(name, is_directory)| format!("{directory}{name}{}", if is_directory { "/" } else { "" }))
        .collect();
    paths.sort();
    paths
}

/// What all the candidates start with.
pub fn common_start(candidates: &[String]) -> Option<&str> {
    let first = candidates.first()?;
    let is_shared = |end: &usize| candidates.iter().all(|other| other.get(..*end) == first.get(..*end));
    (0..=first.len()).rev().filter(|&end| first.is_char_boundary(end)).find(is_shared).map(|end| &first[..end])
}
