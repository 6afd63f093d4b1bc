//! `traceloom library`

mod add;
mod edit;
mod list;
mod scaling;
mod show;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{Done, Failure};
use crate::engine::Cache;
use crate::files::{Existing, write_whole};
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
        Failure::Unusable(error.to_string())
    }
}

pub(super) fn file_of(named: Option<&Path>) -> Result<PathBuf, Failure> {
    let homeless =
        || Failure::Usage("there is no home folder to keep a library in; name one with --library".to_owned());
    named.map(Path::to_owned).or_else(library::standard_path).ok_or_else(homeless)
}

pub(super) fn run(args: &Args) -> Result<Done, Failure> {
    let library = Library::at(&file_of(args.library.as_deref())?);
    // A mistyped name must not look like an empty library.
    if args.library.is_some()
        && !matches!(args.command, Command::Add(_))
        && library.path().try_exists().is_ok_and(|is| !is)
    {
        return Err(Failure::Unusable(format!("{}: there is no such library", library.path().display())));
    }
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

/// With a progress bar for as long as it lives, if standard error is a terminal.
fn importer() -> Result<Importer, Failure> {
    let style = ProgressStyle::with_template("reading {bar:40} {bytes} of {total_bytes}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    let on_progress = Box::new(move |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    });
    Ok(Importer { on_progress, ..Importer::new(Cache::standard().map_err(Failure::Usage)?) })
}

fn write_file(path: &Path, existing: Existing, bytes: &[u8]) -> Result<(), Failure> {
    write_whole(path, existing, |out: &mut dyn Write| out.write_all(bytes)).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => Failure::Usage(format!("{} exists; --force replaces it", path.display())),
        _ => Failure::Unusable(format!("{}: cannot be written: {error}", path.display())),
    })
}
