use std::process::ExitCode;

use clap::Parser;
use traceloom::cli::{self, Cli};

fn main() -> ExitCode {
    let arguments = Cli::parse();
    if let Some(command) = &arguments.command {
        return cli::run(command);
    }
    #[cfg(feature = "gui")]
    let outcome = traceloom::app::launch(arguments.path, arguments.scope);
    #[cfg(not(feature = "gui"))]
    let outcome = Err("this build has no window; `traceloom --help` lists its commands".to_owned());
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            cli::tell("error", &cause);
            ExitCode::FAILURE
        }
    }
}
