//! A zip that holds a pattern and its rules, as Golly's do. Nothing in it is run or written out.

use std::io::{Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};
use zip::ZipArchive;

use super::folders::name_of;
use crate::rule::Nearby;
use crate::text::shortened;

const DAMAGED: &str = "the zip archive cannot be read";

pub struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    /// Without folders, and without the hidden files that macOS adds.
    files: Vec<String>,
}

impl<'a> Archive<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let zip = ZipArchive::new(Cursor::new(bytes)).context(DAMAGED)?;
        let is_shown =
            |name: &String| name.rsplit('/').next().is_some_and(|name| !name.is_empty() && !name.starts_with('.'));
        Ok(Self { files: zip.file_names().flatten().map(String::from).filter(is_shown).collect(), zip })
    }

    /// The name, the stated length and the bytes of its one pattern.
    pub fn pattern(&mut self) -> Result<(String, u64, impl Read)> {
        let such = |is_one: fn(&Path) -> bool| Vec::from_iter(self.files.iter().filter(|name| is_one(Path::new(name))));
        let mut patterns = such(|path| {
            name_of(path).is_some() && !path.extension().is_some_and(|end| end.eq_ignore_ascii_case("zip"))
        });
        if patterns.is_empty() {
            patterns = such(|path| path.extension().is_none());
        }
        match patterns[..] {
            [name] => self.zip.by_name(name).map(|file| (name.clone(), file.size(), file)).context(DAMAGED),
            [] => bail!("this zip archive holds no pattern file, and its scripts are never run"),
            [first, ..] => bail!(
                "this zip archive holds {} patterns, such as {}; unpack it and open one",
                patterns.len(),
                shortened(first, 60)
            ),
        }
    }

    pub fn rule(&mut self, name: &str) -> Result<Nearby> {
        let wanted = format!("{name}.rule");
        match self
            .files
            .iter()
            .find(|path| path.rsplit('/').next().is_some_and(|name| name.eq_ignore_ascii_case(&wanted)))
        {
            Some(path) => Nearby::read(self.zip.by_name(path).context(DAMAGED)?).context(wanted),
            None => Ok(Nearby::Nothing),
        }
    }
}
