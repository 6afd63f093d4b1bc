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
mod output_file;
mod profile;
mod remote;
mod render;
mod scope;
mod stack;
mod terminal;
mod view;

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::error::ContextKind;
use clap::{Parser, Subcommand};

pub use counters::write_counters;
pub use findings::FindingsOutput;
pub use info::{facts, write_facts};
pub use opened::UnitArgs;
pub use output::{Cell, Table};
pub use profile::{PLACE_COLUMNS, place_cells};
pub use remote::RemoteArgs;
pub use scope::ScopeArgs;
pub use terminal::{tell, tell_usage};
pub use view::ViewArgs;

use crate::engine::Address;
use crate::settings::{Settings, SettingsFile};

#[derive(Parser)]
#[command(version = crate::engine::remote::VERSION, about, args_conflicts_with_subcommands = true, max_term_width = 110)]
#[command(
    after_help = "Exit status: 0 done, 1 nothing usable could be read or written, 2 wrong usage, 3 warnings under --strict."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// The trace to open in the window: its folder or any file of it, here or as HOST:PATH. Without one, the
    /// library opens, or a sample if there is none yet
    pub path: Option<PathBuf>,
    /// The library of runs [default: $TRACELOOM_LIBRARY, or library.sqlite in the data folder]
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

#[derive(Subcommand)]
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
        /// The shell that is to read it
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Write the man pages into a folder
    Manual {
        /// It is made if it is new
        folder: PathBuf,
    },
}

impl Cli {
    /// Ends the program at a mistake, or after `--help`. Clap takes any word that is no command for the window's trace,
    /// and so its own messages would blame the word after it.
    pub fn from_environment() -> Cli {
        let first = std::env::args_os().nth(1).map(PathBuf::from);
        if let Some(mistake) = first.as_deref().and_then(misspelled_command) {
            mistake.exit();
        }
        Cli::try_parse().unwrap_or_else(|error| match error.get(ContextKind::InvalidSubcommand) {
            Some(word) if error.kind() == clap::error::ErrorKind::ArgumentConflict => {
                tell_usage(&format!(
                    "`{word}` is not expected here. A command comes first, as in `traceloom info PATH --json`, and the \
                     window takes a second trace with --compare. `traceloom --help` lists the commands"
                ));
                std::process::exit(2)
            }
            _ => error.exit(),
        })
    }
}

fn misspelled_command(word: &Path) -> Option<clap::Error> {
    let commands = Command::augment_subcommands(clap::Command::new("traceloom"));
    let is_trace = word.exists() || Address::of(word).is_some();
    let mistake = commands.try_get_matches_from([Path::new("traceloom"), word]).err();
    mistake.filter(|mistake| !is_trace && mistake.get(ContextKind::SuggestedSubcommand).is_some())
}

/// A file that cannot be read gets a warning, and the command goes on without it.
fn saved_settings() -> Settings {
    let saved = SettingsFile::standard().map_or(Ok(Settings::default()), |file| file.load());
    saved.inspect_err(|error| tell("warning", &error.to_string())).unwrap_or_default()
}

/// A command that did its work, on a trace that may have had warnings.
#[derive(PartialEq)]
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
