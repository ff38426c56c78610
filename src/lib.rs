//! Conway's Life where the board is a DuckDB table and a generation is a SQL query.

pub mod cancel;
pub mod geometry;
pub mod pattern;
pub mod picture;
pub mod quadtree;
pub mod rule;
pub mod text;
