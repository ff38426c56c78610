//! A pattern's name, author and comments.

use std::io;

use crate::text::printable;

/// What a file says about its pattern in words. Each entry is one line with no control characters.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Notes {
    name: Option<String>,
    author: Option<String>,
    comments: Vec<String>,
}

impl Notes {
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    pub fn author(&self) -> Option<&str> {
        self.author.as_deref()
    }

    pub fn comments(&self) -> &[String] {
        &self.comments
    }

    pub fn set_name(&mut self, name: &str) {
        let replaced = self.name.replace(Self::line(name.trim()));
        self.comments.extend(replaced);
    }

    pub fn set_author(&mut self, author: &str) {
        let replaced = self.author.replace(Self::line(author.trim()));
        self.comments.extend(replaced);
    }

    pub fn add_comment(&mut self, comment: &str) {
        self.comments.push(Self::line(comment.strip_prefix(' ').unwrap_or(comment).trim_end()));
    }

    /// Takes what follows the `#` of a line in an RLE or macrocell file.
    pub(super) fn add_tagged(&mut self, line: &str) {
        match line.split_at_checked(1).filter(|(_, text)| text.is_empty() || text.starts_with([' ', '\t'])) {
            Some(("N" | "n", name)) => self.set_name(name),
            Some(("O" | "o", author)) => self.set_author(author),
            Some(("C" | "c" | "D" | "d", comment)) => self.add_comment(comment),
            _ => self.add_comment(line),
        }
    }

    /// Writes each note on a line of its own, after the marks for a name, an author and a comment.
    pub(super) fn write(&self, [name, author, comment]: [&str; 3], out: &mut dyn io::Write) -> io::Result<()> {
        let names = self.name.iter().map(|text| (name, text)).chain(self.author.iter().map(|text| (author, text)));
        let mut lines = names.chain(self.comments.iter().map(|text| (comment, text)));
        lines.try_for_each(|(mark, text)| writeln!(out, "{}", format!("{mark} {text}").trim_end()))
    }

    fn line(text: &str) -> String {
        printable(&text.replace('\t', " ")).into_owned()
    }
}
