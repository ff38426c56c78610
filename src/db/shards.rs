//! A census in a directory: Parquet files, each of which has a range of soups that no other has.
//!
//! The soups are cut into *slots* of a fixed size, and no shard crosses from one into the next. Whoever works on a slot
//! holds its lock. So any number of processes can share the directory, and one that is killed leaves only whole files.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::Connection;
use super::sql::{filled, literal};
use crate::analysis::census::{Census, Finds, Haul, pieces};
use crate::cancel::Cancel;
use crate::pattern::census_soup::Symmetry;
use crate::rule::Rule;

const FORMAT_VERSION: u32 = 1;
const SLOT: u64 = 100_000;
/// For locks, and for files that are not whole yet.
const WORK: &str = ".work";

/// The shards of one rule and symmetry. They are called `STEM.PREFIX.FIRST-END.parquet`.
pub struct Shards {
    directory: PathBuf,
    stem: String,
    connection: Connection,
}

/// Counts a range of soups.
pub type Counter<'a> = &'a dyn Fn(Range<u64>) -> Result<Haul>;

impl Shards {
    pub fn open(directory: &Path, rule: &Rule, symmetry: Symmetry, cancel: &Cancel) -> Result<Shards> {
        fs::create_dir_all(directory.join(WORK)).with_context(|| format!("cannot make {}", directory.display()))?;
        let rule = rule.to_string();
        let letters: String = rule.chars().filter(char::is_ascii_alphanumeric).take(24).collect();
        let hash: String = Sha256::digest(&rule)[..6].iter().map(|byte| format!("{byte:02x}")).collect();
        let (directory, stem) = (std::path::absolute(directory)?, format!("{letters}-{hash}.{symmetry}"));
        Ok(Shards { directory, stem, connection: Connection::in_memory(cancel)? })
    }

    /// Each shard's prefix and soups.
    fn list(&self) -> Result<Vec<(String, Range<u64>)>> {
        let shard = |name: &str| {
            let (prefix, range) =
                name.strip_prefix(&self.stem)?.strip_prefix('.')?.strip_suffix(".parquet")?.split_once('.')?;
            let (first, end) = range.split_once('-')?;
            Some((prefix.to_string(), first.parse().ok()?..end.parse().ok()?))
        };
        let names = fs::read_dir(&self.directory)?.map(|entry| Ok(entry?.file_name())).collect::<Result<Vec<_>>>()?;
        Ok(names.iter().filter_map(|name| shard(name.to_str()?)).collect())
    }

    fn path(&self, prefix: &str, soups: &Range<u64>) -> PathBuf {
        self.directory.join(format!("{}.{prefix}.{:012}-{:012}.parquet", self.stem, soups.start, soups.end))
    }

    fn work_file(&self, name: &str) -> PathBuf {
        self.directory.join(WORK).join(format!("{}.{name}", self.stem))
    }

    /// `None` if another process has it. It is let go when the file is closed, however that comes about.
    fn try_lock(&self, name: &str) -> Result<Option<File>> {
        let path = self.work_file(&format!("{name}.lock"));
        let file = File::options()
            .append(true)
            .create(true)
            .open(&path)
            .with_context(|| format!("cannot write {}", path.display()))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            locked => locked.map(|()| Some(file)).with_context(|| format!("cannot lock {}", path.display())),
        }
    }

    fn wait(&self) -> Result<()> {
        std::thread::sleep(Duration::from_millis(50));
        Ok(self.connection.cancel.check()?)
    }

    /// The prefix that the directory has. Without one it takes `fresh`, and so do processes that start meanwhile.
    pub fn prefix(&self, fresh: String) -> Result<String> {
        let _lock = loop {
            match self.try_lock("prefix")? {
                Some(lock) => break lock,
                None => self.wait()?,
            }
        };
        let prefixes = Vec::from_iter(self.list()?.into_iter().map(|shard| shard.0).collect::<BTreeSet<_>>());
        let chosen = self.work_file("prefix");
        match (&prefixes[..], fs::read_to_string(&chosen).unwrap_or_default().strip_suffix('\n')) {
            ([only], _) => Ok(only.clone()),
            ([], Some(chosen)) => Ok(chosen.to_string()),
            ([], None) => fs::write(&chosen, format!("{fresh}\n"))
                .map(|()| fresh)
                .with_context(|| format!("cannot write {}", chosen.display())),
            (several, _) => {
                bail!("{} has the prefixes {}; choose with --prefix", self.directory.display(), several.join(", "))
            }
        }
    }

    /// The haul of just these soups. What no shard has is counted and stored. `skipped` is told of each number that is not.
    pub fn gather(
        &mut self,
        census: &Census,
        soups: Range<u64>,
        count: Counter,
        skipped: &dyn Fn(u64),
    ) -> Result<Haul> {
        let (mut haul, mut wanted) = (Haul::default(), vec![soups]);
        let mut stored = self.ranges(census)?;
        while !wanted.is_empty() {
            for part in std::mem::take(&mut wanted).into_iter().flat_map(|soups| pieces(soups, SLOT)) {
                // Shards are never taken away, so what is there already needs no lock, nor a second look.
                let mut lock = None;
                if !gaps(&part, overlapping(&stored, &part)).is_empty() {
                    lock = self.try_lock(&format!("{}.{}", census.prefix, part.start / SLOT))?;
                    if lock.is_none() {
                        wanted.push(part);
                        continue;
                    }
                    stored = self.ranges(census)?;
                }
                for shard in overlapping(&stored, &part) {
                    // A shard has only totals, so a part of one is counted again, and not stored.
                    let shared = shard.start.max(part.start)..shard.end.min(part.end);
                    haul.merge(if shared == *shard {
                        self.read(census, shard).inspect(|_| skipped(shard.end - shard.start))?
                    } else {
                        count(shared)?
                    });
                }
                for gap in gaps(&part, overlapping(&stored, &part)) {
                    let counted = count(gap.clone())?;
                    self.write(census, &gap, &counted).map(|()| haul.merge(counted))?;
                }
                drop(lock);
            }
            wanted.first().map_or(Ok(()), |_| self.wait())?;
        }
        Ok(haul)
    }

    /// In order.
    fn ranges(&self, census: &Census) -> Result<Vec<Range<u64>>> {
        let mut ranges: Vec<_> =
            self.list()?.into_iter().filter(|shard| shard.0 == census.prefix).map(|shard| shard.1).collect();
        ranges.sort_by_key(|range| range.start);
        if let Some([one, other]) = ranges.windows(2).find(|pair| pair[0].end > pair[1].start) {
            let [one, other] = [one, other].map(|soups| self.path(&census.prefix, soups).display().to_string());
            bail!("{one} and {other} have soups in common, which a sum would count twice; move one away");
        }
        Ok(ranges)
    }

    fn write(&mut self, census: &Census, soups: &Range<u64>, haul: &Haul) -> Result<()> {
        let (path, unfinished) = (
            self.path(&census.prefix, soups),
            self.work_file(&format!("{}.{}.part", census.prefix, soups.start / SLOT)),
        );
        let object = |(apgcode, finds): (&String, &Finds)| json!({"apgcode": apgcode, "name": census.name_of(apgcode), "count": finds.count, "samples": finds.soups});
        let longest_lived: Vec<_> =
            haul.longest_lived.iter().map(|(lifespan, soup)| format!("row({soup}, {lifespan})")).collect();
        let sql = filled!(
            "engine/census/write.sql",
            rule = literal(&census.rule().to_string()),
            symmetry = literal(census.symmetry.name),
            prefix = literal(&census.prefix),
            first = soups.start,
            soups = soups.end - soups.start,
            objects = literal(&serde_json::to_string(&Vec::from_iter(haul.ranked().into_iter().map(object)))?),
            longest_lived = format!("[{}]", longest_lived.join(", ")),
            path = literal(&unfinished.to_string_lossy()),
        );
        let written = self.connection.transaction(|tx| tx.run(&sql)).and_then(|()| {
            File::open(&unfinished)?.sync_data()?;
            Ok(fs::rename(&unfinished, &path)?)
        });
        written
            .inspect_err(|_| _ = fs::remove_file(&unfinished))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    fn read(&mut self, census: &Census, soups: &Range<u64>) -> Result<Haul> {
        let path = self.path(&census.prefix, soups);
        // DuckDB takes a path for a pattern.
        let plain: String = path
            .to_string_lossy()
            .chars()
            .map(|c| if "*?[".contains(c) { format!("[{c}]") } else { c.into() })
            .collect();
        let read = |db: &Connection| {
            let mut haul = Haul::default();
            type Row = (u32, String, String, String, String, u64, String, String);
            for row in db.rows(&filled!("engine/census/read.sql", paths = literal(&plain)), |row| Row::try_from(row))? {
                let (version, rule, symmetry, prefix, apgcode, count, samples, longest_lived) = row;
                ensure!(version <= FORMAT_VERSION, "it has format {version}, which is newer than this ducklife");
                let is_own =
                    (&rule, &*symmetry, &prefix) == (&census.rule().to_string(), census.symmetry.name, &census.prefix);
                ensure!(is_own, "it holds {symmetry}/{prefix} in {rule}, which its name does not say");
                haul.add(&apgcode, Finds { count, soups: serde_json::from_str(&samples)? });
                haul.longest_lived = serde_json::from_str(&longest_lived)?;
            }
            Ok(haul)
        };
        self.connection.read(read).with_context(|| format!("cannot read {}", path.display()))
    }
}

/// Of ranges that are in order and apart.
fn overlapping<'a>(ranges: &'a [Range<u64>], part: &Range<u64>) -> &'a [Range<u64>] {
    &ranges[ranges.partition_point(|range| range.end <= part.start)
        ..ranges.partition_point(|range| range.start < part.end)]
}

fn gaps(part: &Range<u64>, covered: &[Range<u64>]) -> Vec<Range<u64>> {
    let starts = [part.start].into_iter().chain(covered.iter().map(|range| range.end));
    let ends = covered.iter().map(|range| range.start).chain([part.end]);
    starts.zip(ends).map(|(start, end)| start..end).filter(|gap| !gap.is_empty()).collect()
}
