use std::process::ExitCode;

use clap::Parser;
use traceloom::cli::{self, Cli};

fn main() -> ExitCode {
    let arguments = Cli::parse();
    match &arguments.command {
        Some(command) => cli::run(command),
        None => ExitCode::FAILURE,
    }
}
