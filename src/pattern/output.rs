//! Where a result is written: to a temporary file that replaces the real one only when it is whole.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::NamedTempFile;

use super::Format;

/// A file and the format that its extension stands for, or RLE on standard output.
#[derive(Clone, Debug)]
pub struct Destination {
    path: Option<PathBuf>,
    format: Format,
    gzipped: bool,
}

impl Destination {
    pub fn new(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self { path: None, format: Format::Rle, gzipped: false });
        }
        let gzipped = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
        let inner = if gzipped { path.with_extension("") } else { path.to_owned() };
        let format = inner.extension().and_then(|extension| Format::from_extension(extension.to_str()?));
        let format = format.with_context(|| format!("the extension must be one of {}", Format::list()))?;
        Ok(Self { path: Some(path.to_owned()), format, gzipped })
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// `None` for standard output.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Makes the temporary file now, so that a path that cannot be written fails before any long work.
    pub fn open(&self) -> Result<Output> {
        let file = self.path().map(|path| temporary_for(path).with_context(|| cannot_write(path))).transpose()?;
        Ok(Output { destination: self.clone(), file })
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// A temporary file beside the real one, and the real one's path with links followed.
fn temporary_for(path: &Path) -> Result<(NamedTempFile, PathBuf)> {
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let old = fs::metadata(&path).ok();
    ensure!(old.as_ref().is_none_or(|old| old.is_file()), "it is not an ordinary file");
    ensure!(old.as_ref().is_none_or(|old| !old.permissions().readonly()), "it is read-only");
    let directory = path.parent().filter(|directory| directory.is_dir()).context("its directory does not exist")?;
    let file = tempfile::Builder::new()
        .prefix(".ducklife-")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(directory)?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    Ok((file, path))
}

pub struct Output {
    destination: Destination,
    file: Option<(NamedTempFile, PathBuf)>,
}

impl Output {
    pub fn format(&self) -> Format {
        self.destination.format
    }

    pub fn write(self, contents: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let (Some(temporary), Some(path)) = (self.file, self.destination.path()) else {
            return buffered(io::stdout().lock(), contents);
        };
        let written = replace(temporary, |file| {
            if !self.destination.gzipped {
                return buffered(file, contents);
            }
            let mut gzip = GzEncoder::new(file, Compression::default());
            buffered(&mut gzip, contents)?;
            Ok(gzip.finish().map(drop)?)
        });
        written.with_context(|| cannot_write(path))
    }
}

/// Writes any file with the same care.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = temporary_for(path).and_then(|temporary| replace(temporary, |mut file| Ok(file.write_all(bytes)?)));
    written.with_context(|| cannot_write(path))
}

fn replace((file, path): (NamedTempFile, PathBuf), contents: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    contents(file.as_file())?;
    file.as_file().sync_data()?;
    Ok(file.persist(path).map(drop)?)
}

fn buffered(out: impl Write, contents: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    contents(&mut out)?;
    Ok(out.flush()?)
}
