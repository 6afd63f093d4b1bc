//! Both ends of a connection: how other machines are reached, and `traceloom serve`.

use std::io::{self, IsTerminal};
use std::sync::LazyLock;

use super::{Done, Failure, saved_settings};
use crate::engine::{Cache, remote};

#[derive(clap::Args)]
pub struct RemoteArgs {
    /// What starts Traceloom on the host of a remote trace, such as a path or 'srun -u traceloom' [default: the one
    /// last used for it in the window, or traceloom]
    #[arg(long, value_name = "COMMAND", global = true)]
    remote_command: Option<String>,
}

impl RemoteArgs {
    pub fn apply(&self) {
        let mut reach = remote::reach();
        reach.command = self.remote_command.clone().or(reach.command.take());
        reach.saved_commands = LazyLock::new(|| saved_settings().remote_commands);
    }
}

pub(super) fn serve() -> Result<Done, Failure> {
    if io::stdin().is_terminal() {
        let version = remote::VERSION;
        return Err(Failure::Usage(format!(
            "serve (version {version}) is not for a terminal, nor for srun --pty. On your own machine, run `traceloom HOST:PATH`"
        )));
    }
    let cache = Cache::standard().map_err(Failure::Usage)?;
    remote::serve(&cache, io::stdin(), io::stdout()).map_err(|error| Failure::Unusable(error.to_string()))?;
    Ok(Done::Clean)
}
