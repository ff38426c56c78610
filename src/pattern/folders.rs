//! The user's own directories of patterns.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::library;

const EXTENSIONS: [&str; 9] = ["rle", "cells", "lif", "life", "mc", "mcl", "csv", "parquet", "zip"];

/// Each pattern file in them, at any depth, with its name less the extension.
#[derive(Clone, Default)]
pub struct Folders(pub Vec<(String, PathBuf)>);

impl Folders {
    pub fn list(directories: &[PathBuf]) -> Result<Folders> {
        let mut files = Vec::new();
        for directory in directories {
            std::fs::read_dir(directory)
                .with_context(|| format!("cannot list the patterns in {}", directory.display()))?;
            let entries = walkdir::WalkDir::new(directory).follow_links(true).sort_by_file_name().into_iter();
            let entries = entries.flatten().filter(|entry| entry.file_type().is_file());
            files.extend(entries.filter_map(|entry| Some((name_of(entry.path())?, entry.into_path()))));
        }
        Ok(Folders(files))
    }

    /// The first of the files that `name` stands for, unless it is a file or a built-in pattern itself.
    pub fn resolve(&self, name: PathBuf) -> PathBuf {
        let typed = name.to_string_lossy();
        let is_meant = |(stem, path): &&(String, PathBuf)| stem.eq_ignore_ascii_case(&typed) || path.ends_with(&name);
        let found = self.0.iter().find(is_meant).filter(|_| !name.is_file() && library::find(&typed).is_none());
        found.map_or(name.clone(), |(_, path)| path.clone())
    }
}

pub(super) fn name_of(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_str()?;
    let (stem, extension) = name.strip_suffix(".gz").unwrap_or(name).rsplit_once('.')?;
    EXTENSIONS.contains(&extension.to_lowercase().as_str()).then(|| stem.to_string())
}
