//! The commands and queries in the README and the manual run, and give what is printed there.

use crate::support::*;

fn read(page: &str) -> String {
    std::fs::read_to_string(format!("{}/{page}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The fenced blocks in one language.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// Runs each `$ command` of a page in one directory. Returns how many there were.
fn check_sessions(page: &str) -> usize {
    let (sandbox, text) = (Sandbox::new(), blocks(&read(page), "console").concat());
    let commands: Vec<_> = text.strip_prefix("$ ").unwrap().split("\n$ ").collect();
    for command in &commands {
        // A command goes on while its double quotes are open.
        let end = command.match_indices('\n').map(|(at, _)| at).find(|&at| command[..at].matches('"').count() % 2 == 0);
        let (line, expected) = command.split_at(end.unwrap_or(command.len()));
        let printed = sandbox.ok(line);
        let tidy = |text: &str| text.trim_matches('\n').lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
        assert!(tidy(&printed) == tidy(expected), "{page}: {line}\nprints\n{printed}");
    }
    commands.len()
}

#[test]
fn the_readme_is_true() {
    assert!(check_sessions("README.md") >= 3);
    assert_eq!(blocks(&read("README.md"), "sql"), [read("sql/step.sql")]);
}

#[test]
fn the_cookbook_is_true() {
    assert!(check_sessions("docs/cookbook.md") >= 15);
}

#[test]
fn the_census_page_is_true() {
    assert_eq!(check_sessions("docs/census.md"), 2);
}
