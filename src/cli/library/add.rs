//! `traceloom library add`

use std::path::PathBuf;

use super::{AnnotationArgs, importer, list};
use crate::cli::output::OutputArgs;
use crate::cli::{Done, Failure, UnitArgs, saved_settings, tell};
use crate::library::{Error, Experiment, Importer, Library, Name, Naming};
use crate::render::{count_of, part_of};
use crate::saved_view::SavedView;

#[derive(clap::Args)]
pub struct Args {
    /// The traces or profiles: each a folder, any file of it, or a tar archive of it, here or as HOST:PATH
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The program that was run
    #[arg(short, long, alias = "app", value_name = "NAME", default_value_t = Experiment::default().application)]
    application: Name,
    /// The series that the runs belong to. Scaling is over one experiment
    #[arg(short, long, value_name = "NAME", default_value_t = Experiment::default().name)]
    experiment: Name,
    /// The trial's name [default: that of its folder or file]
    #[arg(short, long, alias = "trial")]
    name: Option<Name>,
    #[command(flatten)]
    annotation: AnnotationArgs,
    /// Leave out traces that have warnings, and exit with status 3 if there are any
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    unit: UnitArgs,
    #[command(flatten)]
    output: OutputArgs,
}

/// Each trial is kept as soon as it is read, whatever becomes of the others.
pub fn run(library: &Library, args: &Args) -> Result<Done, Failure> {
    if args.name.is_some() && args.paths.len() > 1 {
        return Err(Failure::Usage("--name is for one trace; several are named after their folders".to_owned()));
    }
    library.check()?;
    let experiment = Experiment { application: args.application.clone(), name: args.experiment.clone() };
    let naming = args.name.clone().map_or(Naming::Automatic, Naming::Chosen);
    let settings = saved_settings();
    let (mut trials, mut new, mut unread, mut done) = (Vec::new(), 0, 0, Done::Clean);
    for path in &args.paths {
        let read =
            Importer { style: SavedView::default().style(&settings), ..importer()? }.read(path, args.unit.time_unit);
        let record = match read {
            Err(Error::Trace(cause)) if args.paths.len() > 1 => {
                tell("error", &cause);
                unread += 1;
                continue;
            }
            read => read?,
        };
        record.contents.warnings.iter().for_each(|warning| tell("warning", warning));
        if args.strict && !record.contents.warnings.is_empty() {
            tell("note", &format!("{} is left out for its warnings", path.display()));
            done = Done::WarnedStrictly;
            continue;
        }
        let added = library.add(&record, &experiment, &naming, &args.annotation.annotation())?;
        if !added.is_new {
            tell("note", &format!("{} is in this experiment already, as trial {}", path.display(), added.id));
        }
        new += usize::from(added.is_new);
        trials.push(added.id);
    }
    let caption = format!("Added {} to {}", count_of(new, "trial"), library.path().display());
    list::print_ids(library, &trials, caption, &args.output)?;
    match unread {
        0 => Ok(done),
        _ => Err(Failure::Unusable(format!("{} paths could not be read", part_of(unread, args.paths.len())))),
    }
}
