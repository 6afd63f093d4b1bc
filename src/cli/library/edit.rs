//! The commands of `traceloom library` that change trials. Each prints those that it has changed.

use std::path::{Path, PathBuf};

use super::{AnnotationArgs, importer, list};
use crate::cli::output::OutputArgs;
use crate::cli::{Failure, tell};
use crate::library::{Annotation, Catalogue, Entry, Error, Experiment, Library, Name, Trial, TrialId};
use crate::render::{count_of, part_of};

#[derive(clap::Args)]
pub struct SetArgs {
    /// Trials, or whole experiments or applications
    #[arg(required = true, value_name = "TRIAL")]
    entries: Vec<String>,
    #[command(flatten)]
    annotation: AnnotationArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(clap::Args)]
pub struct RenameArgs {
    /// A trial, an APPLICATION/EXPERIMENT, or an application
    #[arg(value_name = "WHAT")]
    entry: String,
    /// Its new name
    name: Name,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(clap::Args)]
pub struct MoveArgs {
    /// Trials, or whole experiments or applications
    #[arg(required = true, value_name = "TRIAL")]
    entries: Vec<String>,
    /// It is made if it is new
    #[arg(value_name = "APPLICATION/EXPERIMENT")]
    to: Experiment,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(clap::Args)]
pub struct RelinkArgs {
    /// The trial, or with --folder the folder that has moved
    #[arg(value_name = "TRIAL|OLD")]
    old: String,
    /// Where its trace is now, or that folder
    path: PathBuf,
    /// Relink all trials whose traces were in or under a folder
    #[arg(long)]
    folder: bool,
    /// Link it even if it is another run, such as a converted copy. What the trial has stored stays
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(clap::Args)]
pub struct RemoveArgs {
    /// Each by its id or its name
    #[arg(required = true, value_name = "TRIAL")]
    entries: Vec<String>,
    /// Also take experiments and applications, with all their trials
    #[arg(short, long)]
    recursive: bool,
    #[command(flatten)]
    output: OutputArgs,
}

/// In the catalogue's order, and each once.
fn trials_in<'a>(catalogue: &'a Catalogue, references: &[String]) -> Result<Vec<&'a Trial>, Error> {
    let entries: Vec<Entry> = references.iter().map(|own| catalogue.entry(own)).collect::<Result<_, _>>()?;
    Ok(catalogue.trials.iter().filter(|trial| entries.iter().any(|entry| entry.holds(trial))).collect())
}

fn ids<'a>(trials: impl IntoIterator<Item = &'a Trial>) -> Vec<TrialId> {
    trials.into_iter().map(|trial| trial.id).collect()
}

pub fn set(library: &Library, args: &SetArgs) -> Result<(), Failure> {
    let annotation = args.annotation.annotation();
    if annotation == Annotation::default() {
        return Err(Failure::Usage("say what to set, with --notes or --field".to_owned()));
    }
    let trials = ids(trials_in(&library.catalogue()?, &args.entries)?);
    library.annotate(&trials, &annotation)?;
    list::print_ids(library, &trials, format!("Changed {}", count_of(trials.len(), "trial")), &args.output)
}

pub fn rename(library: &Library, args: &RenameArgs) -> Result<(), Failure> {
    let catalogue = library.catalogue()?;
    let entry = catalogue.entry(&args.entry)?;
    library.rename(&entry, &args.name)?;
    list::print_ids(library, &ids(catalogue.within(&entry)), "Renamed".to_owned(), &args.output)
}

pub fn move_trials(library: &Library, args: &MoveArgs) -> Result<(), Failure> {
    let trials = ids(trials_in(&library.catalogue()?, &args.entries)?);
    library.move_trials(&trials, &args.to)?;
    list::print_ids(library, &trials, format!("Moved {}", count_of(trials.len(), "trial")), &args.output)
}

pub fn remove(library: &Library, args: &RemoveArgs) -> Result<(), Failure> {
    let catalogue = library.catalogue()?;
    for reference in args.entries.iter().filter(|_| !args.recursive) {
        if let shelf @ (Entry::Application(_) | Entry::Experiment(_)) = catalogue.entry(reference)? {
            let trials = count_of(catalogue.within(&shelf).count(), "trial");
            return Err(Failure::Usage(format!("`{reference}` is no trial; --recursive removes it with its {trials}")));
        }
    }
    let trials = trials_in(&catalogue, &args.entries)?;
    library.remove(&ids(trials.iter().copied()))?;
    list::print(&trials, format!("Removed {}; no trace was touched", count_of(trials.len(), "trial")), &args.output)
}

pub fn relink(library: &Library, args: &RelinkArgs) -> Result<(), Failure> {
    let catalogue = library.catalogue()?;
    let moves = match args.folder {
        true => moved_with(&catalogue, Path::new(&args.old), &args.path)?,
        false => vec![(catalogue.trial(&args.old)?, args.path.clone())],
    };
    let mut linked = Vec::new();
    for (trial, path) in &moves {
        let recognised = importer()?.recognise(trial, path);
        let link = recognised.and_then(|(link, doubt)| match doubt.filter(|_| !args.force) {
            Some(doubt) => Err(Error::Trace(format!("{doubt}; --force links it all the same"))),
            None => Ok(link),
        });
        match link {
            Err(Error::Trace(cause)) if args.folder => tell("error", &format!("trial {}: {cause}", trial.id)),
            link => {
                library.relink(trial.id, &link?)?;
                linked.push(trial.id);
            }
        }
    }
    list::print_ids(library, &linked, format!("Relinked {}", count_of(linked.len(), "trial")), &args.output)?;
    match moves.len() - linked.len() {
        0 => Ok(()),
        failed => Err(Failure::Unusable(format!("{} trials were not relinked", part_of(failed, moves.len())))),
    }
}

/// The trials whose traces were under `old`, with their places under `new`.
fn moved_with<'a>(catalogue: &'a Catalogue, old: &Path, new: &Path) -> Result<Vec<(&'a Trial, PathBuf)>, Error> {
    // The library has paths without links, and the folder itself is usually gone.
    let absolute = crate::engine::absolute(old);
    let resolved = |known: &Path| Some(known.canonicalize().ok()?.join(absolute.strip_prefix(known).ok()?));
    let forms: Vec<PathBuf> =
        std::iter::once(absolute.clone()).chain(absolute.ancestors().find_map(resolved)).collect();
    let moved = |trial: &'a Trial| {
        let rest = forms.iter().find_map(|old| trial.trace.path.strip_prefix(old).ok())?;
        Some((trial, if rest.is_empty() { new.to_owned() } else { new.join(rest) }))
    };
    let moves: Vec<_> = catalogue.trials.iter().filter_map(moved).collect();
    let unknown = || Error::Unknown(format!("no trial has its trace under {}", absolute.display()));
    if moves.is_empty() { Err(unknown()) } else { Ok(moves) }
}
