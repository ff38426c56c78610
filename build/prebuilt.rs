//! Fetches the DuckDB library that DuckDB's makers publish.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};

pub const NPM_VERSION: &str = "2.0.0-r.1";
const RELEASE_URL: &str = "https://install.duckdb.org/v2.0.1";

/// Rust target, npm platform, release platform, and the SHA-256 of the npm package.
#[rustfmt::skip]
const PLATFORMS: [(&str, &str, &str, &str); 4] = [
    ("x86_64-unknown-linux-gnu", "linux-x64", "linux-amd64", "2f9b6e86ad150db10be37ba9488840ef80d13e5bc19cc9c38a67f0969ef3e556"),
    ("aarch64-unknown-linux-gnu", "linux-arm64", "linux-arm64", "7beb1a3497a24a5ae4de0fbd530d369ef32c557e64fef2ccf332ae4e1308a2d5"),
    ("x86_64-apple-darwin", "darwin-x64", "osx-universal", "ecbc922062aaea4150916e35d242553aa5dcfe22f9009867b27b9c7303bdabec"),
    ("aarch64-apple-darwin", "darwin-arm64", "osx-universal", "8a9423d21189b73bdff0436eebbf42aeaa2ae6b13fc97c0d9ca293e27ba06877"),
];

/// The two places that the library can come from, in the order they are tried.
pub struct Sources {
    pub npm_package: String,
    pub npm_sha256: String,
    pub release_archive: String,
    pub file_name: &'static str,
}

impl Sources {
    pub fn for_target(target: &str) -> Result<Self> {
        let Some((_, npm, release, sha256)) = PLATFORMS.iter().find(|platform| platform.0 == target) else {
            bail!("no prebuilt library is known for {target}");
        };
        Ok(Self {
            npm_package: format!("@duckdb/node-bindings-{npm}@{NPM_VERSION}"),
            npm_sha256: sha256.to_string(),
            release_archive: format!("{RELEASE_URL}/duckdb-shared-libs-{release}.tar.gz"),
            file_name: if target.ends_with("darwin") { "libduckdb.dylib" } else { "libduckdb.so" },
        })
    }

    /// Puts the library in `directory`, unless it is there already, and returns its path.
    pub fn install(&self, directory: &Path) -> Result<PathBuf> {
        let library = directory.join(self.file_name);
        if library.exists() {
            return Ok(library);
        }
        fs::create_dir_all(directory).with_context(|| format!("cannot create {}", directory.display()))?;
        let scratch = tempfile::tempdir_in(directory)?;
        let archive = match self.pack(scratch.path()) {
            Ok(archive) => self.verified(archive)?,
            Err(npm) => self.download().with_context(|| format!("{npm:#}; then the release archive failed too"))?,
        };
        // Renamed into place, so that an interrupted build leaves no half library.
        fs::rename(self.unpack(&archive, scratch.path())?, &library)?;
        Ok(library)
    }

    fn pack(&self, scratch: &Path) -> Result<Vec<u8>> {
        let mut npm = Command::new("npm");
        let name = output_of(npm.args(["pack", "--loglevel=error", &self.npm_package]).current_dir(scratch))?;
        Ok(fs::read(scratch.join(String::from_utf8(name)?.trim()))?)
    }

    fn verified(&self, archive: Vec<u8>) -> Result<Vec<u8>> {
        let found: String = Sha256::digest(&archive).iter().map(|byte| format!("{byte:02x}")).collect();
        ensure!(found == self.npm_sha256, "{} has the checksum {found}, not {}", self.npm_package, self.npm_sha256);
        Ok(archive)
    }

    fn download(&self) -> Result<Vec<u8>> {
        output_of(Command::new("curl").args([
            "--fail",
            "--silent",
            "--show-error",
            "--location",
            &self.release_archive,
        ]))
    }

    fn unpack(&self, archive: &[u8], scratch: &Path) -> Result<PathBuf> {
        for entry in tar::Archive::new(flate2::read::GzDecoder::new(archive)).entries()? {
            let mut entry = entry?;
            if entry.path()?.ends_with(self.file_name) {
                let path = scratch.join(self.file_name);
                entry.unpack(&path)?;
                return Ok(path);
            }
        }
        bail!("the archive holds no {}", self.file_name)
    }
}

fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}
