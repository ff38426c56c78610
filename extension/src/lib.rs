//! ducklife's `life_*` functions as an extension for any DuckDB. `scripts/build-extension` builds it.
//!
//! It takes the modules in place, since a dependency on the package would link a second DuckDB.

#![allow(dead_code, unused_imports, reason = "the program uses the rest of these modules")]

#[path = "../../src/analysis/mod.rs"]
mod analysis;
#[path = "../../src/cancel.rs"]
mod cancel;
#[path = "../../src/functions/mod.rs"]
mod functions;
#[path = "../../src/geometry/mod.rs"]
mod geometry;
#[path = "../../src/native/mod.rs"]
mod native;
#[path = "../../src/pattern/mod.rs"]
mod pattern;
#[path = "../../src/quadtree/mod.rs"]
mod quadtree;
#[path = "../../src/rule/mod.rs"]
mod rule;
#[path = "../../src/text.rs"]
mod text;

#[duckdb::duckdb_entrypoint_c_api(ext_name = "ducklife", min_duckdb_version = "v1.2.0")]
pub fn load(connection: duckdb::Connection) -> Result<(), Box<dyn std::error::Error>> {
    Ok(functions::register(&connection, None)?)
}
