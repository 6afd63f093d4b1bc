//! Traceloom, a timeline viewer for traces of parallel programs.
//!
//! Each module imports only those below it in this list; `docs/architecture.md` says what each is for. The library
//! exists for the program, its tests and its benchmark, and promises no stable interface.

#[cfg(feature = "gui")]
pub mod app;

pub mod cli;

pub mod library;

pub mod saved_view;

pub mod settings;

pub mod engine;

pub mod files;

pub mod render;

pub mod query;

pub mod load;

pub mod formats;

pub mod trace;

/// Traces with millions of names or files spend a third of their time in the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
