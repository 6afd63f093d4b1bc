use std::process::ExitCode;

use clap::Parser;
use traceloom::cli::{self, Cli};

fn main() -> ExitCode {
    // With a handler, a file that outgrows `ulimit -f` is an error like a full disk, and does not end the program.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
    let arguments = Cli::parse();
    if let Some(command) = &arguments.command {
        return cli::run(command);
    }
    #[cfg(feature = "gui")]
    let outcome = traceloom::app::launch(arguments.path, arguments.unit.time_unit, arguments.scope);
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
