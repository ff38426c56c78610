//! Links DuckDB's prebuilt library, because compiling DuckDB takes tens of minutes.

#[path = "build/prebuilt.rs"]
mod prebuilt;

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

const WAYS_OUT: &str = "\
ducklife needs DuckDB's library and could not get it. Any one of these will do:
  - install npm or curl, and build again while online
  - set DUCKDB_LIB_DIR to a directory that holds libduckdb 2.0
  - build with `--features bundled`, which compiles DuckDB from source (tens of minutes)";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=DUCKDB_LIB_DIR");
    // Tests that need a collection of patterns are reported as ignored without it.
    for (variable, flag) in [
        ("LIFEWIKI", "has_lifewiki"),
        ("GOLLY_PATTERNS", "has_golly"),
        ("GOLLY5", "has_golly5"),
        ("CENSUS", "has_census"),
    ] {
        println!("cargo::rerun-if-env-changed={variable}\ncargo::rustc-check-cfg=cfg({flag})");
        if env::var_os(variable).is_some() {
            println!("cargo::rustc-cfg={flag}");
        }
    }
    if !prebuilt::is_needed(|variable| env::var_os(variable).is_some()) {
        return;
    }
    match library_directory() {
        Ok(directory) => {
            println!("cargo::rustc-link-search=native={}", directory.display());
            println!("cargo::rustc-link-arg=-Wl,-rpath,{}", directory.display());
        }
        Err(error) => {
            eprintln!("{WAYS_OUT}\n\nWhat went wrong: {error:#}");
            std::process::exit(1);
        }
    }
}

fn library_directory() -> Result<PathBuf> {
    if let Some(directory) = env::var_os("DUCKDB_LIB_DIR") {
        return std::fs::canonicalize(&directory).with_context(|| format!("DUCKDB_LIB_DIR is {directory:?}"));
    }
    let target = env::var("TARGET")?;
    let sources = prebuilt::Sources::for_target(&target)?;
    // Outside target/, so that an installed binary outlives `cargo clean`.
    let data = dirs::data_dir().context("this user has no data directory")?;
    let library = sources.install(&data.join("ducklife"))?;
    println!("cargo::rerun-if-changed={}", library.display());
    Ok(library.with_file_name(""))
}
