//! Completing what is being typed.

use crate::text::expand_path;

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
