//! Finding a rule table by its name.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};

use super::family::Rule;
use super::table::Table;
use crate::text::decode;

const MOST_FILE_BYTES: u64 = 64 << 20;

pub static WIREWORLD: LazyLock<Arc<Table>> = LazyLock::new(|| {
    Arc::new(Table::parse("WireWorld", include_str!("../../rules/WireWorld.rule")).expect("a test reads it"))
});

/// It is one for the process, because a pattern in SQL has only its rule's name.
static LIBRARY: LazyLock<Mutex<Library>> = LazyLock::new(Mutex::default);
static CHANGES: AtomicUsize = AtomicUsize::new(0);

#[derive(Default)]
struct Library {
    folders: Vec<PathBuf>,
    /// For each name: the board's table, or else the first that was read.
    kept: HashMap<String, Arc<Table>>,
}

/// What a rule's name came with, which is looked at first.
#[derive(Clone, Default)]
pub enum Nearby {
    #[default]
    Nothing,
    /// That of the pattern's file.
    Folder(PathBuf),
    /// The rule's own file, out of a zip or a stored board.
    Text(String),
}

impl Nearby {
    pub fn beside(pattern: &Path) -> Nearby {
        Nearby::Folder(pattern.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new(".")).to_owned())
    }

    pub fn read(file: impl Read) -> Result<Nearby> {
        text_of(file).map(Nearby::Text)
    }
}

fn text_of(file: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    file.take(MOST_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MOST_FILE_BYTES, "a rule file may be at most 64 MiB");
    Ok(decode(&bytes).into_owned())
}

fn library() -> MutexGuard<'static, Library> {
    LIBRARY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For `--rules`.
pub fn add_folders(folders: &[PathBuf]) -> Result<()> {
    for folder in folders {
        std::fs::read_dir(folder).with_context(|| format!("cannot list the rules in {}", folder.display()))?;
    }
    library().folders.extend_from_slice(folders);
    Ok(())
}

/// Makes a board's table the one that its name stands for.
pub fn keep(rule: &Rule) {
    if let Rule::Table(table) = rule
        && library().kept.insert(table.name.clone(), Arc::clone(table)).is_some_and(|before| before != *table)
    {
        CHANGES.fetch_add(1, Ordering::Relaxed);
    }
}

/// How often a name has come to stand for another table.
pub fn changes() -> usize {
    CHANGES.load(Ordering::Relaxed)
}

fn gollys_folders() -> impl Iterator<Item = PathBuf> {
    let own =
        [dirs::home_dir().map(|home| home.join(".golly/Rules")), dirs::data_dir().map(|data| data.join("Golly/Rules"))];
    let shipped = ["/usr/share/golly/Rules", "/usr/local/share/golly/Rules", "/Applications/Golly/Rules"];
    own.into_iter().flatten().chain(shipped.map(PathBuf::from))
}

/// The name is compared with what the folder lists, and never joined to a path.
fn file_in(folder: &Path, name: &str) -> Option<(String, PathBuf)> {
    let wanted = format!("{name}.rule");
    let entries = std::fs::read_dir(folder).ok()?.flatten();
    let files = entries.filter(|entry| entry.file_name().eq_ignore_ascii_case(&wanted) && entry.path().is_file());
    let path = files.max_by_key(|entry| (entry.file_name() == *wanted, entry.file_name()))?.path();
    Some((path.file_stem()?.to_str()?.to_string(), path))
}

fn compiled(name: &str, text: &str) -> Result<Rule> {
    let same = library().kept.get(name).filter(|kept| kept.source.as_deref() == Some(text)).cloned();
    let table = same.map_or_else(|| Table::parse(name, text).map(Arc::new), Ok)?;
    library().kept.entry(name.to_string()).or_insert(Arc::clone(&table));
    Ok(Rule::Table(table))
}

/// The table, or else the folders that do not have it.
pub(super) fn find(name: &str, nearby: &Nearby) -> Result<Result<Rule, Vec<PathBuf>>> {
    let beside = match nearby {
        Nearby::Text(text) => return compiled(name, text).with_context(|| format!("{name}.rule")).map(Ok),
        Nearby::Folder(folder) => Some(folder.clone()),
        Nearby::Nothing => None,
    };
    let kept = library().kept.get(name).cloned().map(Rule::Table);
    if let (None, Some(kept)) = (&beside, &kept) {
        return Ok(Ok(kept.clone()));
    }
    let given = library().folders.clone();
    let folders: Vec<_> = beside.into_iter().chain(given).chain(gollys_folders()).collect();
    let Some((name, path)) = folders.iter().find_map(|folder| file_in(folder, name)) else { return Ok(Err(folders)) };
    let read = || compiled(&name, &text_of(std::fs::File::open(&path)?)?);
    read().with_context(|| path.display().to_string()).map(Ok)
}
