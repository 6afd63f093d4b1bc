//! `traceloom library`

mod add;
mod edit;
mod list;
mod scaling;
mod show;

use std::path::{Path, PathBuf};

use super::terminal::{READING, progress_bar};
use super::{Done, Failure};
use crate::engine::Cache;
use crate::library::{self, Annotation, Importer, Library};

#[derive(clap::Args)]
#[command(
    after_help = "A TRIAL is its id, APPLICATION/EXPERIMENT/TRIAL, or the end of that if only one trial ends so."
)]
pub struct Args {
    /// The library's file [default: $TRACELOOM_LIBRARY, or library.sqlite in the data folder]
    #[arg(long, value_name = "FILE", global = true, display_order = 900)]
    library: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Add traces or profiles as trials. The library is made on first use
    Add(add::Args),
    /// List the trials
    List(list::Args),
    /// Print what is stored of a trial, or write its profile as a TAU .ppk file
    Show(show::Args),
    /// Print or plot time, speed-up and efficiency against ranks, and the functions that scale worst
    Scaling(scaling::Args),
    /// Set the notes and fields of trials
    Set(edit::SetArgs),
    /// Rename a trial, an experiment or an application
    Rename(edit::RenameArgs),
    /// Move trials to another experiment
    Move(edit::MoveArgs),
    /// Say where a trial's trace is now
    Relink(edit::RelinkArgs),
    /// Remove trials from the library. No trace is touched
    Remove(edit::RemoveArgs),
}

#[derive(clap::Args)]
struct AnnotationArgs {
    /// Free text, in place of any before it
    #[arg(long, value_name = "TEXT", alias = "note")]
    notes: Option<String>,
    /// A field of your own, such as compiler=gcc-14. An empty value removes it
    #[arg(short, long = "field", value_name = "NAME=VALUE", value_parser = field)]
    fields: Vec<(String, String)>,
}

fn field(text: &str) -> Result<(String, String), &'static str> {
    let field = text.split_once('=').map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()));
    field.filter(|(name, _)| !name.is_empty()).ok_or("expected a field such as compiler=gcc-14")
}

impl AnnotationArgs {
    fn annotation(&self) -> Annotation {
        Annotation { notes: self.notes.clone(), fields: self.fields.clone() }
    }
}

impl From<library::Error> for Failure {
    fn from(error: library::Error) -> Failure {
        Failure::Unusable(match error {
            library::Error::Unknown(lack) => format!("{lack}; `traceloom library list` shows what there is"),
            other => other.to_string(),
        })
    }
}

fn file_of(named: Option<&Path>) -> Result<PathBuf, Failure> {
    let homeless =
        || Failure::Usage("there is no home folder to keep a library in; name one with --library".to_owned());
    named.map(Path::to_owned).or_else(library::standard_path).ok_or_else(homeless)
}

/// A mistyped name must not look like an empty library.
pub(super) fn existing_file(named: Option<&Path>) -> Result<PathBuf, Failure> {
    match named {
        Some(path) if path.try_exists().is_ok_and(|exists| !exists) => Err(Failure::Unusable(format!(
            "{}: there is no such library; `traceloom library add` makes one",
            path.display()
        ))),
        _ => file_of(named),
    }
}

pub(super) fn run(args: &Args) -> Result<Done, Failure> {
    let find = if let Command::Add(_) = args.command { file_of } else { existing_file };
    let library = Library::at(&find(args.library.as_deref())?);
    match &args.command {
        Command::Add(args) => return add::run(&library, args),
        Command::List(args) => list::run(&library, args),
        Command::Show(args) => show::run(&library, args),
        Command::Scaling(args) => scaling::run(&library, args),
        Command::Set(args) => edit::set(&library, args),
        Command::Rename(args) => edit::rename(&library, args),
        Command::Move(args) => edit::move_trials(&library, args),
        Command::Relink(args) => edit::relink(&library, args),
        Command::Remove(args) => edit::remove(&library, args),
    }?;
    Ok(Done::Clean)
}

/// With a progress bar for as long as it lives.
fn importer() -> Result<Importer, Failure> {
    let on_progress = Box::new(progress_bar(READING));
    Ok(Importer { on_progress, ..Importer::new(Cache::standard().map_err(Failure::Usage)?) })
}
