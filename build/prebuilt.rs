//! Fetches the DuckDB library that DuckDB's makers publish.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};

const NPM_VERSION: &str = "2.0.0-r.1";
const RELEASE_VERSION: &str = "2.0.1";

/// The SHA-256 of each release archive, as DuckDB's makers publish it.
const RELEASES: [(&str, &str); 3] = [
    ("linux-amd64", "e25502612fed533a243b61f23a2a574daad030e7e88906222a5f0ab30d06769e"),
    ("linux-arm64", "811e8b4d0226f5e531f583aadc798070ffb33b350e3823be563a2ebeb2c68593"),
    ("osx-universal", "9a4be5a2a31ad5bb8c92bf37f18d59b9c10a79b392d7848cabd6eb2e05837449"),
];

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
    pub release_sha256: String,
    pub target: String,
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
            release_archive: format!(
                "https://install.duckdb.org/v{RELEASE_VERSION}/duckdb-shared-libs-{release}.tar.gz"
            ),
            release_sha256: RELEASES.iter().filter(|known| known.0 == *release).map(|known| known.1).collect(),
            target: target.to_string(),
            file_name: if target.ends_with("darwin") { "libduckdb.dylib" } else { "libduckdb.so" },
        })
    }

    /// Puts the library under `data`, in a directory named for its version, unless it is there. Returns its path.
    pub fn install(&self, data: &Path) -> Result<PathBuf> {
        let [from_npm, from_release] = [NPM_VERSION, RELEASE_VERSION]
            .map(|version| data.join(format!("duckdb-{version}-{}", self.target)).join(self.file_name));
        if let Some(library) = [&from_npm, &from_release].into_iter().find(|library| library.exists()) {
            return Ok(library.clone());
        }
        fs::create_dir_all(data).with_context(|| format!("cannot create {}", data.display()))?;
        let scratch = tempfile::tempdir_in(data)?;
        let (archive, library) = match self.pack(scratch.path()) {
            Ok(archive) => (verified(archive, &self.npm_package, &self.npm_sha256)?, from_npm),
            Err(npm) => {
                let archive =
                    self.download().with_context(|| format!("{npm:#}; then the release archive failed too"))?;
                (verified(archive, &self.release_archive, &self.release_sha256)?, from_release)
            }
        };
        // Renamed into place, so that an interrupted build leaves no half library.
        let unpacked = self.unpack(&archive, scratch.path())?;
        library.parent().map(fs::create_dir_all).transpose()?;
        fs::rename(unpacked, &library)?;
        Ok(library)
    }

    fn pack(&self, scratch: &Path) -> Result<Vec<u8>> {
        let mut npm = Command::new("npm");
        let name = output_of(npm.args(["pack", "--loglevel=error", &self.npm_package]).current_dir(scratch))?;
        Ok(fs::read(scratch.join(String::from_utf8(name)?.trim()))?)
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

/// Whether a build with these environment variables links the prebuilt library. docs.rs links nothing, and is offline.
pub fn is_needed(is_set: impl Fn(&str) -> bool) -> bool {
    !is_set("CARGO_FEATURE_BUNDLED") && !is_set("DOCS_RS")
}

fn verified(archive: Vec<u8>, name: &str, sha256: &str) -> Result<Vec<u8>> {
    let found = checksum(&archive);
    ensure!(found == sha256, "{name} has the checksum {found}, not {sha256}");
    Ok(archive)
}

pub fn checksum(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}
