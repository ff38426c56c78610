//! All integration tests, in one program so that they are linked once.

mod analysis;
mod building;
mod commands;
mod custom_steps;
mod docs;
mod files;
mod golly;
mod inside;
mod large;
mod library;
mod lifewiki;
mod naive;
mod native;
mod play;
mod prebuilt;
mod proof;
mod pty;
mod queries;
mod screen;
mod stepping;
mod storage;
mod support;
mod undo;
mod unsaved;
mod viewer;
