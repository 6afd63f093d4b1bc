//! `traceloom export`

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::opened::{InputArgs, Opened};
use super::output_file::exists;
use super::terminal::tell;
use super::{Done, Failure, ScopeArgs};
use crate::engine::{Answer, ExportRequest, Exported, Request, Target};
use crate::files::Existing;
use crate::render::bytes_text;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// The file to write; for vite, otf and tau, the folder
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The format [default: by OUT's extension]
    #[arg(long, value_name = "FORMAT", value_enum, ignore_case = true)]
    to: Option<Target>,
    /// Replace OUT if it is a file, or a folder that holds an earlier export and nothing else
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    scope: ScopeArgs,
}

pub(super) fn run(args: &Args) -> Result<Done, Failure> {
    let path = args.output.clone();
    let target = args.to.or(Target::of(&path)).ok_or_else(|| {
        Failure::Usage(format!("the name `{}` tells no format; add --to paje|vite|otf|tau|chrome|csv", path.display()))
    })?;
    let mut opened = Opened::new(&args.input, &args.scope.view())?;
    if opened.lanes().is_empty() && opened.selection.table.active_lanes > 0 {
        return Err(Failure::Usage("there is no lane to export".to_owned()));
    }
    let existing = if args.force { Existing::Replace } else { Existing::Keep };
    let request = Request::Export(ExportRequest { region: opened.region.clone(), target, path, existing });
    let interruption = Interruption::catch();
    let answer = opened.ask_until(request, || interruption.signal().is_some());
    interruption.pass_on();
    let written = match answer {
        Answer::Exported(Exported::Written(written)) => written,
        Answer::Exported(Exported::Exists) => return Err(exists(&args.output)),
        other => return Err(other.into()),
    };
    written.losses.iter().for_each(|loss| tell("warning", loss));
    written.notes.iter().for_each(|note| tell("note", note));
    let (file, size) = (written.file.display(), bytes_text(written.bytes as f64));
    tell("note", &format!("wrote {file} ({size}): {}", opened.describe_scope()));
    Ok(if args.input.strict && !written.losses.is_empty() { Done::WarnedStrictly } else { opened.done() })
}

/// Puts off Ctrl+C and `kill` until the unfinished files have been removed.
struct Interruption(Arc<AtomicUsize>);

impl Interruption {
    fn catch() -> Interruption {
        let caught = Arc::default();
        #[cfg(unix)]
        for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
            let _ = signal_hook::flag::register_usize(signal, Arc::clone(&caught), signal as usize);
        }
        Interruption(caught)
    }

    fn signal(&self) -> Option<i32> {
        Some(self.0.load(Relaxed) as i32).filter(|&signal| signal != 0)
    }

    fn pass_on(self) {
        #[cfg(unix)]
        let _ = self.signal().map(signal_hook::low_level::emulate_default_handler);
    }
}
