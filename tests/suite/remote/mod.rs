//! Traces on another machine. A shell stands in for `ssh`, unless `TRACELOOM_TEST_SSH` names a real one, as
//! `.ci/check-remote` does. Each test has a host of its own name.

mod answers;
mod commands;
mod spoiled;

use std::path::Path;
use std::sync::LazyLock;

use traceloom::engine::remote::reach;

use crate::program::*;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_traceloom");
/// Hosts whose names begin so ask for this.
pub const LOCKED: [&str; 2] = ["locked", "open sesame"];

fn quoted(path: impl AsRef<Path>) -> String {
    shlex::try_quote(path.as_ref().to_str().unwrap()).unwrap().into_owned()
}

fn process_file(host: &str) -> String {
    format!("{}/{host}", quoted(Path::new(env!("CARGO_TARGET_TMPDIR")).join("ssh")))
}

static SSH: LazyLock<String> = LazyLock::new(|| ssh(std::env::var("TRACELOOM_TEST_SSH").ok()));

/// For `TRACELOOM_SSH`. Without a `real` one, it runs the far command here. It leaves its process id in a file.
pub fn ssh(real: Option<String>) -> String {
    std::fs::create_dir_all(Path::new(env!("CARGO_TARGET_TMPDIR")).join("ssh")).unwrap();
    let ([locked, password], file) = (LOCKED, process_file("$host"));
    let connect = real.map(|ssh| format!(r#"exec {ssh} "$@""#)).unwrap_or(format!(
        r#"case $host in {locked}*) [ "$("$SSH_ASKPASS" 'Enter passphrase:')" = '{password}' ] ||
            {{ echo 'Permission denied' >&2; exit 255; }};; esac; exec sh -c "$far""#
    ));
    let script = format!("for word; do host=$far; far=$word; done; echo $$ >{file}; {connect}");
    shlex::try_join(["sh", "-c", &script, "ssh"]).unwrap()
}

impl Sandbox {
    /// Makes the sandbox the far side's home.
    pub fn far_command(&self) -> String {
        format!(
            "cd {} && TRACELOOM_CACHE_DIR={} exec {}",
            quoted(self.path("")),
            quoted(self.path("cache")),
            quoted(PROGRAM)
        )
    }

    /// For this process. Gives the trace's address.
    pub fn serve_as(&self, host: &str) -> String {
        let mut reach = reach();
        reach.ssh = Some(SSH.clone());
        reach.commands.insert(host.to_owned(), self.far_command());
        format!("ssh://{host}{}", self.trace().display())
    }

    fn run_remotely(&self, command: &str, arguments: &[&str]) -> Run {
        self.run_with(&[("TRACELOOM_SSH", &SSH)], &[arguments, &["--remote-command", command]].concat())
    }
}

pub fn cut_link(host: &str) {
    let kill = format!("kill -9 $(cat {})", process_file(host));
    assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}
