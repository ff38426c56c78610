//! The build script's ways to get DuckDB, on archives made here.

#[path = "../../build/prebuilt.rs"]
mod script;

use std::fs;
use std::path::Path;

use script::Sources;

fn archive(path: &Path, files: &[(&str, &str)]) {
    let gzip = flate2::write::GzEncoder::new(fs::File::create(path).unwrap(), flate2::Compression::fast());
    let mut tar = tar::Builder::new(gzip);
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        tar.append_data(&mut header, name, content.as_bytes()).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap();
}

fn sources_in(directory: &Path) -> Sources {
    Sources {
        npm_package: directory.join("package.tgz").display().to_string(),
        release_archive: format!("file://{}", directory.join("release.tar.gz").display()),
        ..Sources::for_target("x86_64-unknown-linux-gnu").unwrap()
    }
}

#[test]
fn when_npm_fails_the_library_comes_from_the_release_archive() {
    let scratch = tempfile::tempdir().unwrap();
    archive(&scratch.path().join("release.tar.gz"), &[("duckdb.h", "header"), ("libduckdb.so", "library")]);
    let error = sources_in(scratch.path()).install(&scratch.path().join("data")).unwrap_err();
    assert!(error.to_string().contains("checksum"), "{error:#}");

    let release_sha256 = script::checksum(&fs::read(scratch.path().join("release.tar.gz")).unwrap());
    let library =
        Sources { release_sha256, ..sources_in(scratch.path()) }.install(&scratch.path().join("data")).unwrap();
    assert!(library.ends_with("duckdb-2.0.1-x86_64-unknown-linux-gnu/libduckdb.so"), "{library:?}");
    assert_eq!(fs::read_to_string(library).unwrap(), "library");
}

#[test]
fn a_package_with_another_checksum_is_not_installed() {
    if std::process::Command::new("npm").arg("--version").output().is_err() {
        return eprintln!("skipped: this machine has no npm");
    }
    let scratch = tempfile::tempdir().unwrap();
    let manifest = r#"{"name": "other", "version": "1.0.0"}"#;
    archive(&scratch.path().join("package.tgz"), &[("package/package.json", manifest), ("package/libduckdb.so", "")]);
    let error = sources_in(scratch.path()).install(&scratch.path().join("data")).unwrap_err();
    assert!(error.to_string().contains("checksum"), "{error:#}");
    assert_eq!(fs::read_dir(scratch.path().join("data")).unwrap().count(), 0);
}

#[test]
fn when_both_fail_the_error_names_both() {
    let scratch = tempfile::tempdir().unwrap();
    let error = format!("{:#}", sources_in(scratch.path()).install(&scratch.path().join("data")).unwrap_err());
    assert!(error.contains("npm") && error.contains("curl"), "{error}");
}

#[test]
fn docs_rs_needs_no_library() {
    assert!(script::is_needed(|_| false) && !script::is_needed(|variable| variable == "DOCS_RS"));
}
