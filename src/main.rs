use std::io::Write;
use std::process::ExitCode;

use traceloom::cli::{self, Cli};
use traceloom::saved_view::SavedView;

fn main() -> ExitCode {
    // With a handler, a file that outgrows `ulimit -f` is an error like a full disk, and does not end the program.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
    if let Some(answer) = traceloom::engine::remote::answer_for_ssh() {
        let is_told = answer.is_some_and(|answer| writeln!(std::io::stdout(), "{answer}").is_ok());
        return if is_told { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    }
    let arguments = Cli::from_environment();
    arguments.remote.apply();
    if let Some(command) = &arguments.command {
        return cli::run(command);
    }
    let Ok(view) = arguments.view.view().inspect_err(|message| cli::tell_usage(message)) else {
        return ExitCode::from(2);
    };
    let view = SavedView {
        time_unit: arguments.unit.time_unit.or(view.time_unit),
        trace: arguments.path.or(view.trace),
        ..view
    };
    // A frame reads no file.
    std::sync::LazyLock::force(&traceloom::engine::remote::reach().saved_commands);
    #[cfg(feature = "gui")]
    let outcome = traceloom::app::launch(view, arguments.compare, arguments.library);
    #[cfg(not(feature = "gui"))]
    let outcome = Err(match view.trace {
        Some(path) => {
            format!(
                "this build has no window; run `traceloom HOST:{}` on your own machine, or see `traceloom --help`",
                path.display()
            )
        }
        None => "this build has no window; `traceloom --help` lists its commands".to_owned(),
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            cli::tell("error", &cause);
            ExitCode::FAILURE
        }
    }
}
