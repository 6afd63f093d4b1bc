//! The commands that need no display. Results go to standard output, progress and warnings to standard error.

mod cache;
pub mod compare;
mod counters;
mod export;
mod findings;
mod info;
mod installing;
mod lanes;
mod library;
mod opened;
mod output;
mod profile;
mod remote;
mod render;
mod scope;
mod stack;
mod view;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

pub use counters::write_counters;
pub use findings::FindingsOutput;
pub use info::{facts, write_facts};
pub use opened::UnitArgs;
pub use output::{Cell, Table, tell, tell_usage};
pub use profile::{PLACE_COLUMNS, place_cells};
pub use remote::RemoteArgs;
pub use scope::ScopeArgs;
pub use view::ViewArgs;

#[derive(clap::Parser)]
#[command(version = crate::engine::remote::VERSION, about, args_conflicts_with_subcommands = true, max_term_width = 110)]
#[command(
    after_help = "Exit status: 0 done, 1 nothing usable could be read, 2 wrong usage, 3 warnings under --strict."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// The trace to open in the window: its folder or any file of it, here or as HOST:PATH. Without one, the
    /// library opens, or a sample if there is none yet
    pub path: Option<PathBuf>,
    /// The library of runs [default: library.sqlite in the data folder]
    #[arg(long, value_name = "FILE")]
    pub library: Option<PathBuf>,
    /// A second run, to show under the first
    #[arg(long, value_name = "PATH")]
    pub compare: Option<PathBuf>,
    #[command(flatten)]
    pub unit: UnitArgs,
    #[command(flatten)]
    pub remote: RemoteArgs,
    #[command(flatten)]
    pub view: ViewArgs,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Say what a trace holds
    Info(info::Args),
    /// List the lanes
    Lanes(lanes::Args),
    /// Print each lane's call stack at one time
    Stack(stack::Args),
    /// Print each function's time or metric, as a list or a call tree
    Profile(profile::Args),
    /// Print the count, extremes, mean and deviation of each counter
    Counters(counters::Args),
    /// Say which ranks are slow, who waits for whom, and what it costs
    Findings(findings::Args),
    /// Say how a second run differs from a first, the largest change first
    Compare(compare::Args),
    /// Draw an exact picture into a PNG or SVG file
    Render(render::Args),
    /// Write the scope as a Paje, ViTE, OTF, TAU or Chrome trace, or as CSV
    Export(export::Args),
    /// Keep runs in a catalogue, and see how they scale
    Library(library::Args),
    /// List or remove the indexes that make traces open again at once
    #[command(subcommand)]
    Cache(cache::Command),
    /// Answer a Traceloom on another machine, which starts this through ssh
    Serve,
    /// Print a script that completes commands and options in a shell
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Write the man pages into a folder
    Manual { folder: PathBuf },
}

/// A command that did its work, on a trace that may have had warnings.
enum Done {
    Clean,
    WarnedStrictly,
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("{0}")]
    Unusable(String),
    #[error("{0}")]
    Usage(String),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

pub fn run(command: &Command) -> ExitCode {
    let outcome = match command {
        Command::Info(args) => info::run(args),
        Command::Lanes(args) => lanes::run(args),
        Command::Stack(args) => stack::run(args),
        Command::Profile(args) => profile::run(args),
        Command::Counters(args) => counters::run(args),
        Command::Findings(args) => findings::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Cache(command) => cache::run(command),
        Command::Library(args) => library::run(args),
        Command::Render(args) => render::run(args),
        Command::Export(args) => export::run(args),
        Command::Serve => remote::serve(),
        Command::Completions { shell } => installing::completions(*shell),
        Command::Manual { folder } => installing::manual(folder),
    };
    match outcome {
        Ok(Done::Clean) => ExitCode::SUCCESS,
        Ok(Done::WarnedStrictly) => ExitCode::from(3),
        // The reader has what it wanted, as with `| head`.
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(Failure::Usage(message)) => {
            tell_usage(&message);
            ExitCode::from(2)
        }
        Err(failure) => {
            tell("error", &failure.to_string());
            ExitCode::FAILURE
        }
    }
}
