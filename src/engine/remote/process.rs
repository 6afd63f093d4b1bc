//! The `ssh` process, the threads on its three streams, and what to say when it ends.

use std::io::{self, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;

use super::askpass::{Asker, Counter};
use super::wire::{self, Call, VERSION, Word};
use crate::load::Host;

const KEPT_COMPLAINT: usize = 1000;
/// A connection that is shared keeps standard error open after this process has gone.
const LAST_WORDS: Duration = Duration::from_millis(300);
const SSH_FAILED: i32 = 255;
const NOT_FOUND: [i32; 2] = [126, 127];

pub enum Heard {
    Greeting,
    /// With the size of its frame.
    Word(Word, usize),
    End(End),
}

pub enum End {
    /// With the last line that came in its place.
    NoGreeting(String),
    OtherVersion(String),
    Broken(io::Error),
    Silent(Duration),
}

pub struct Process {
    child: Child,
    pub questions: Option<Counter>,
    calls: Sender<Call>,
    pub heard: Receiver<Heard>,
    last_byte: Arc<Mutex<Instant>>,
    complaint: Arc<Mutex<Vec<u8>>>,
    /// Closes with standard error.
    has_complained: Receiver<()>,
}

/// Notes when bytes last came: a long message is no silence.
struct Timed<R>(R, Arc<Mutex<Instant>>);

impl<R: Read> Read for Timed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|_| *self.1.lock() = Instant::now())
    }
}

impl Process {
    pub fn start(mut ssh: Command, asker: Option<Asker>) -> Result<Process, String> {
        // Without it, ssh asks in the terminal.
        let questions = asker.and_then(|asker| asker.stand_by(&mut ssh).ok());
        let started = ssh.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = started
            .map_err(|error| format!("cannot start `{}`, OpenSSH's client: {error}", ssh.get_program().display()))?;
        let (Some(mut input), Some(output), Some(mut errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err("ssh has no streams".to_owned());
        };
        let (last_byte, complaint) = (Arc::new(Mutex::new(Instant::now())), Arc::<Mutex<Vec<u8>>>::default());
        let ((calls, queue), (news, heard), (complaining, has_complained)) =
            (crossbeam_channel::unbounded::<Call>(), crossbeam_channel::bounded(4), crossbeam_channel::bounded(0));
        let (mut output, kept) = (BufReader::new(Timed(output, last_byte.clone())), complaint.clone());
        std::thread::spawn(move || queue.iter().try_for_each(|call| input.write_all(&wire::frame(&call)?)));
        std::thread::spawn(move || news.send(Heard::End(listen(&mut output, &news))).is_ok());
        std::thread::spawn(move || {
            let (_complaining, mut buffer) = (complaining, [0; 1024]);
            while let Ok(length @ 1..) = errors.read(&mut buffer) {
                let kept = &mut *kept.lock();
                kept.extend(&buffer[..length]);
                kept.drain(..kept.len().saturating_sub(KEPT_COMPLAINT));
            }
        });
        Ok(Process { child, questions, calls, heard, last_byte, complaint, has_complained })
    }

    pub fn call(&self, call: Call) {
        let _ = self.calls.send(call);
    }

    pub fn silence(&self) -> Duration {
        self.last_byte.lock().elapsed()
    }

    /// `command` is what was to start Traceloom there.
    pub fn explain(mut self, end: End, host: &Host, command: &str) -> String {
        let _ = self.has_complained.recv_timeout(LAST_WORDS);
        let deadline = Instant::now() + LAST_WORDS;
        while matches!((&end, self.child.try_wait()), (End::NoGreeting(_), Ok(None))) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
        }
        let status = self.child.try_wait().ok().flatten().and_then(|status| status.code());
        let complaint = String::from_utf8_lossy(&self.complaint.lock())
            .split_whitespace()
            .filter(|word| !word.starts_with('@'))
            .collect::<Vec<_>>()
            .join(" ");
        let said = |other: &str| {
            [&*complaint, other]
                .into_iter()
                .find(|own| !own.is_empty())
                .map(|own| format!(" ({own})"))
                .unwrap_or_default()
        };
        match end {
            End::NoGreeting(_) if status == Some(SSH_FAILED) => format!("ssh cannot connect to {host}{}", said("")),
            End::NoGreeting(last)
                if status.is_some_and(|status| NOT_FOUND.contains(&status))
                    || complaint.contains("ommand not found") =>
            {
                format!(
                    "`{command}` cannot be started on {host}{}. Install Traceloom there, and name its path with --remote-command or in File > Open remote",
                    said(&last)
                )
            }
            End::NoGreeting(last) => {
                format!("`{command} serve` on {host} did not answer as Traceloom {VERSION} does{}", said(&last))
            }
            End::OtherVersion(far) if far.trim_end() == VERSION => {
                format!(
                    "`{command}` on {host} runs in a terminal, which changes its output; start it without one, as without srun's --pty"
                )
            }
            End::OtherVersion(far) => format!(
                "{host} has Traceloom {}, and this is {VERSION}; install the same version on both",
                far.trim_end()
            ),
            End::Broken(error) if error.kind() == io::ErrorKind::InvalidData => {
                format!(
                    "the connection to {host} was closed, since {error}. Does something there print while Traceloom runs?"
                )
            }
            End::Broken(_) => format!("the connection to {host} was lost{}", said("")),
            End::Silent(time) => {
                format!("the connection to {host} was lost: nothing has come for {} s", time.as_secs())
            }
        }
    }
}

/// The server ends by itself when its input does.
impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn listen(output: &mut impl io::BufRead, news: &Sender<Heard>) -> End {
    match wire::greeting(output) {
        Ok(version) if version == VERSION => drop(news.send(Heard::Greeting)),
        Ok(other) => return End::OtherVersion(other),
        Err(last) => return End::NoGreeting(last),
    }
    loop {
        let passed_on =
            |(word, bytes)| news.send(Heard::Word(word, bytes)).map_err(|_| io::ErrorKind::BrokenPipe.into());
        if let Err(error) = wire::receive(output).and_then(passed_on) {
            return End::Broken(error);
        }
    }
}
