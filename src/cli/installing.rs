//! `traceloom completions` and `traceloom manual`: what a package installs beside the program.

use std::io::Write;
use std::path::Path;

use clap::CommandFactory;

use super::{Cli, Done, Failure};

pub(super) fn completions(shell: clap_complete::Shell) -> Result<Done, Failure> {
    // It would panic at a pipe that is closed.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "traceloom", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(Done::Clean)
}

pub(super) fn manual(folder: &Path) -> Result<Done, Failure> {
    let written = std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(Cli::command(), folder));
    written
        .map(|()| Done::Clean)
        .map_err(|error| Failure::Unusable(format!("{}: cannot be written: {error}", folder.display())))
}
