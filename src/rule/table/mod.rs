//! Golly's `.rule` files: any rule on the 3x3 block, with up to 256 states.

mod transitions;
mod tree;

use std::hash::BuildHasher;

use anyhow::{Result, bail, ensure};

use crate::text::numbered_lines;
pub use tree::{ORDER, Tree};

/// Line numbers and lines, without comments and blanks.
type Section<'a> = Vec<(usize, &'a str)>;

#[derive(Debug)]
pub struct Table {
    pub name: String,
    pub tree: Tree,
    pub is_isotropic: bool,
    /// For each state from 1 on, if the file gives one.
    pub colours: Vec<Option<[u8; 3]>>,
    /// The file. A rule that was found in a step query has none.
    pub source: Option<String>,
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.tree) == (&other.name, &other.tree)
    }
}

impl Eq for Table {}

impl Table {
    /// `name` is the file's, which is what patterns know it by.
    pub fn parse(name: &str, text: &str) -> Result<Table> {
        let is_plain = name.chars().all(|c| c.is_ascii_graphic() || c.is_alphanumeric()) && name != "custom";
        ensure!(is_plain, "a rule's name must have no spaces or control characters, and must not be `custom`");
        let mut sections: Vec<(String, Section)> = Vec::new();
        for (number, line) in numbered_lines(text) {
            let line = line.split('#').next().unwrap_or_default().trim();
            match (line.strip_prefix('@'), sections.last_mut()) {
                (Some(title), _) => {
                    sections.push((title.split_whitespace().next().unwrap_or_default().to_uppercase(), Vec::new()))
                }
                (None, Some((_, lines))) if !line.is_empty() => lines.push((number, line)),
                _ => {}
            }
        }
        let first = |titles: &[&str]| sections.iter().find(|section| titles.contains(&section.0.as_str()));
        let (tree, is_isotropic) = match first(&["TABLE", "TREE"]) {
            Some((title, lines)) if title == "TABLE" => transitions::read(lines)?,
            Some((_, lines)) => (Tree::read(lines)?, false),
            None => bail!("it has neither a @TABLE nor a @TREE"),
        };
        ensure!(tree.next([0; 9]) == 0, "it changes empty space, which only B0 rules may");
        let colours = colours(first(&["COLORS"]).map_or(&[], |section| &section.1), tree.states());
        Ok(Table { name: name.to_string(), tree, is_isotropic, colours, source: Some(text.to_string()) })
    }

    pub fn nameless(tree: Tree) -> Table {
        let name = format!("custom-{:016x}", rustc_hash::FxBuildHasher.hash_one(&tree));
        let is_like = |block: [u8; 9], image: [usize; 9]| tree.next(image.map(|at| block[at])) == tree.next(block);
        let (mirrored, transposed) = ([2, 1, 0, 5, 4, 3, 8, 7, 6], [0, 3, 6, 1, 4, 7, 2, 5, 8]);
        let is_isotropic = tree.blocks().all(|block| is_like(block, mirrored) && is_like(block, transposed));
        Table { name, is_isotropic, tree, colours: Vec::new(), source: None }
    }
}

/// A line is a state and its colour, or the two ends of a gradient over all states. As in Golly, others are ignored.
fn colours(lines: &[(usize, &str)], states: u16) -> Vec<Option<[u8; 3]>> {
    let mut colours = vec![None; usize::from(states) - 1];
    for (_, line) in lines {
        let numbers: Vec<u8> =
            line.split([' ', '\t', ',']).filter(|word| !word.is_empty()).map_while(|word| word.parse().ok()).collect();
        match numbers[..] {
            [_, _, _, _, _, _, ..] => {
                let steps = (colours.len() as i32 - 1).max(1);
                let between = |step: i32, part: usize| {
                    let (from, to) = (i32::from(numbers[part]), i32::from(numbers[part + 3]));
                    (from + (to - from) * step / steps) as u8
                };
                (0..)
                    .zip(&mut colours)
                    .for_each(|(step, colour)| *colour = Some([0, 1, 2].map(|part| between(step, part))));
            }
            [state @ 1..=255, red, green, blue, ..] if u16::from(state) < states => {
                colours[usize::from(state) - 1] = Some([red, green, blue])
            }
            _ => {}
        }
    }
    colours
}
