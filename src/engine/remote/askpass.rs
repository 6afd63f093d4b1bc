//! Lets `ssh` ask its questions in the window. It runs this program as its `SSH_ASKPASS`, and that passes them on
//! through a socket in a folder that only the user can enter.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use crossbeam_channel::Sender;
use serde::{Deserialize, Serialize};

const SOCKET: &str = "TRACELOOM_ASKPASS";
#[cfg(unix)]
const SOCKET_NAME: &str = "askpass";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum QuestionKind {
    /// A password, a passphrase or a one-time code.
    Secret,
    YesOrNo,
    /// Such as to touch a security key. It ends by itself.
    Notice,
}

/// Dropping it says no.
pub struct Question {
    pub text: String,
    pub kind: QuestionKind,
    reply: Sender<Option<String>>,
    /// Closes when `ssh` no longer waits.
    waiting: crossbeam_channel::Receiver<()>,
}

impl Question {
    pub fn answer(self, text: String) {
        let _ = self.reply.send(Some(text));
    }

    pub fn is_open(&self) -> bool {
        self.waiting.try_recv() != Err(crossbeam_channel::TryRecvError::Disconnected)
    }
}

/// How `ssh` gets its questions to the user.
#[derive(Clone)]
pub struct Asker {
    /// It must be Traceloom.
    pub program: PathBuf,
    /// Gets each question, and `None` when one is no longer open.
    pub hand_over: Arc<dyn Fn(Option<Question>) + Send + Sync>,
}

/// Takes the questions of one `ssh` until it is dropped.
#[cfg_attr(not(unix), allow(dead_code))]
pub struct Counter(tempfile::TempDir);

#[cfg(unix)]
impl Asker {
    pub(super) fn stand_by(self, ssh: &mut Command) -> io::Result<Counter> {
        use std::io::{Read, Write};
        use std::os::unix::{fs::PermissionsExt, net::UnixListener};

        let folder =
            tempfile::Builder::new().prefix("traceloom-").permissions(PermissionsExt::from_mode(0o700)).tempdir()?;
        let socket = folder.path().join(SOCKET_NAME);
        let listener = UnixListener::bind(&socket)?;
        ssh.env("SSH_ASKPASS", &self.program).env("SSH_ASKPASS_REQUIRE", "force").env(SOCKET, socket);
        // A caller who asks nothing ends it.
        std::thread::spawn(move || -> io::Result<()> {
            loop {
                let (mut stream, hand_over) = (listener.accept()?.0, self.hand_over.clone());
                let (((kind, text), _), mut watched) = (super::wire::receive(&mut stream)?, stream.try_clone()?);
                let ((reply, answer), (waits, waiting)) =
                    (crossbeam_channel::bounded(1), crossbeam_channel::bounded(0));
                hand_over(Some(Question { text, kind, reply, waiting }));
                std::thread::spawn(move || {
                    drop((watched.read(&mut [0]), waits));
                    hand_over(None);
                });
                std::thread::spawn(move || stream.write_all(&super::wire::frame(&answer.recv().ok().flatten())?));
            }
        });
        Ok(Counter(folder))
    }
}

#[cfg(unix)]
impl Drop for Counter {
    fn drop(&mut self) {
        let _ = std::os::unix::net::UnixStream::connect(self.0.path().join(SOCKET_NAME));
    }
}

/// Elsewhere `ssh` asks in its console.
#[cfg(not(unix))]
impl Asker {
    pub(super) fn stand_by(self, _: &mut Command) -> io::Result<Counter> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// `None` unless it is `ssh` that has started this program. Otherwise the user's answer, if there is one.
pub fn answer_for_ssh() -> Option<Option<String>> {
    let (socket, text) = (std::env::var_os(SOCKET)?, std::env::args_os().nth(1)?.to_string_lossy().into_owned());
    let kind = match std::env::var("SSH_ASKPASS_PROMPT").as_deref() {
        // A far command that runs on this machine inherits the variable.
        _ if text == "serve" || text.starts_with('-') => return None,
        Ok("none") => QuestionKind::Notice,
        Ok("confirm") => QuestionKind::YesOrNo,
        _ if text.contains("(yes/no") => QuestionKind::YesOrNo,
        _ => QuestionKind::Secret,
    };
    Some(relay(Path::new(&socket), kind, text).ok().flatten())
}

#[cfg(unix)]
fn relay(socket: &Path, kind: QuestionKind, text: String) -> io::Result<Option<String>> {
    let mut stream = std::os::unix::net::UnixStream::connect(socket)?;
    io::Write::write_all(&mut stream, &super::wire::frame(&(kind, text))?)?;
    super::wire::receive(&mut stream).map(|(answer, _)| answer)
}

#[cfg(not(unix))]
fn relay(_: &Path, _: QuestionKind, _: String) -> io::Result<Option<String>> {
    Err(io::ErrorKind::Unsupported.into())
}
