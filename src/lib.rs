//! Conway's Life where the board is a DuckDB table and a generation is a SQL query.

pub mod analysis;
pub mod cancel;
pub mod cli;
pub mod commands;
pub mod csv;
pub mod db;
pub mod functions;
pub mod geometry;
pub mod lexer;
pub mod native;
pub mod pattern;
pub mod picture;
pub mod quadtree;
pub mod rule;
pub mod simulation;
pub mod step;
pub mod table;
pub mod text;
pub mod tui;
