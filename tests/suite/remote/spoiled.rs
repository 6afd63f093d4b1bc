//! Answers and requests that are spoiled and yet decode, so that they get past the wire.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Write};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use traceloom::engine::remote::wire::{self, Call, Part, Word};
use traceloom::engine::remote::{fits, reach, serve};
use traceloom::engine::*;

use super::answers::{engine_of, open, requests};
use super::quoted;
use crate::bad_input::rounds;
use crate::program::*;
use crate::same_run::sandbox_of;
use crate::support::run::Run as Shape;
use crate::support::tau_profile::Form;
use crate::tau_profiles::profile_of;

/// A process that asks for more than 2 GB ends.
const LIMIT_MEMORY: &str = "ulimit -d 2000000";

fn sandboxes() -> [Sandbox; 4] {
    let run = Shape { ranks: 3, threads: 2, steps: 2, seed: 7 };
    [sandbox_of(run, 5), small_v4(), profile_of(run, 3, Form::Merged), crate::chrome::launches()]
}

/// With one number, or the length of one list, changed. `None` if that does not decode.
fn spoiled<T: Serialize + DeserializeOwned>(sound: &T, random: &mut Rng) -> Option<T> {
    let mut bytes = postcard::to_vec(sound).unwrap();
    let at = random.usize(..bytes.len());
    // Whole numbers take seven bits a byte, and the last byte lacks the eighth.
    let number = 1 + bytes[at..].iter().take_while(|&&byte| byte >= 0x80).count();
    let (length, with) = match random.u8(..6) {
        0 => (1, vec![bytes[at].wrapping_add_signed(random.i8(-3..=3))]),
        1 => (number, vec![random.u8(..8)]),
        2 => (random.usize(1..200), vec![0]),
        3 => (8, random.choice([f64::NAN, f64::INFINITY, f64::MIN, -1.0, 1e-320])?.to_le_bytes().into()),
        _ => {
            let largest = u128::MAX >> (128 - random.choice([16, 31, 32, 40, 63, 64, 96, 128])?);
            (number, postcard::to_vec(&(largest - random.u128(..2))).unwrap())
        }
    };
    bytes.splice(at..bytes.len().min(at + length), with);
    postcard::from_bytes(&bytes).ok()
}

/// Stands between a command and a server, and spoils the answers. Most changes are kept only if the client's checks
/// let them through, since those reach the code that prints.
fn spoil_answers(cache: Cache, [calls, answers]: [std::path::PathBuf; 2], mut random: Rng) -> io::Result<()> {
    let (mut answers, mut calls) = (File::create(answers)?, File::open(calls)?);
    let ((input, mut to_server), (from_server, output)) = (io::pipe()?, io::pipe()?);
    let asked = Arc::new(Mutex::new(HashMap::new()));
    let noted = asked.clone();
    std::thread::spawn(move || serve(&cache, input, output));
    std::thread::spawn(move || -> io::Result<()> {
        loop {
            let (call, _): (Call, _) = wire::receive(&mut calls)?;
            if let Call::Submit(channel, _, ticket, request) = &call {
                noted.lock().insert((*channel, *ticket), Request::clone(request));
            }
            to_server.write_all(&wire::frame(&call)?)?;
        }
    });
    let (mut from_server, mut lanes) = (BufReader::new(from_server), None);
    writeln!(answers, "{}{}", wire::GREETING, wire::greeting(&mut from_server).unwrap())?;
    loop {
        let (mut word, _): (Word, _) = wire::receive(&mut from_server)?;
        match &mut word {
            Some((channel, ticket, Part::Answer(answer))) => {
                let request = asked.lock()[&(*channel, *ticket)].clone();
                for left in (0..random.choice([0, 20, 300]).unwrap()).rev() {
                    let is_unchecked = left == 0 && random.u8(..4) == 0;
                    let is_wanted = |new: &Answer| {
                        std::mem::discriminant(new) == std::mem::discriminant(&**answer)
                            && (fits(&request, new, lanes) || is_unchecked)
                    };
                    if let Some(new) = spoiled(&**answer, &mut random).filter(is_wanted) {
                        **answer = new;
                    }
                }
                if let Answer::Lanes(Ok(selection)) = &**answer {
                    lanes = Some(selection.table.count());
                }
            }
            Some((.., Part::File(name, _))) if random.u8(..4) == 0 => {
                *name = random.choice([None, Some("../out"), Some(""), Some("other")]).unwrap().map(str::to_owned)
            }
            _ => {}
        }
        answers.write_all(&wire::frame(&word)?)?;
    }
}

const COMMANDS: [&str; 13] = [
    "info FAR",
    "lanes FAR --empty-lanes",
    "stack FAR --at 50ns --arguments",
    "profile FAR --spread",
    "profile FAR --view tree --lines",
    "counters FAR",
    "findings FAR",
    "compare FAR trace",
    "compare trace FAR --view tree --per-rank",
    "compare FAR trace --view run",
    "library add FAR",
    "render FAR -o out.svg --size 320x200",
    "export FAR -o out --to otf --force",
];

#[test]
fn no_spoiled_answer_stops_a_command() {
    let (sandboxes, mut printed, mut refused) = (sandboxes(), 0, 0);
    for (round, command) in rounds(12).flat_map(|round| COMMANDS.map(|command| (round, command))) {
        let sandbox = &sandboxes[round as usize % sandboxes.len()];
        let link = tempfile::tempdir().unwrap();
        let pipes = ["calls", "answers"].map(|name| link.path().join(name));
        let ssh = format!("cat {} & exec cat >{}", quoted(&pipes[1]), quoted(&pipes[0]));
        for pipe in &pipes {
            rustix::fs::mkfifoat(rustix::fs::CWD, pipe, rustix::fs::Mode::RWXU).unwrap();
        }
        let cache = Cache::at(sandbox.path("cache"));
        let random = Rng::with_seed(round << 32 | u64::from(crc32fast::hash(command.as_bytes())));
        std::thread::spawn(move || spoil_answers(cache, pipes, random));

        let form = if command.contains(" -o ") { "" } else { ["", "--json", "--csv"][round as usize % 3] };
        let command = command.replace("FAR", &format!("spoiled:{}", quoted(sandbox.trace())));
        let run = sandbox.run_script(
            &[("TRACELOOM_SSH", &shlex::try_join(["sh", "-c", &ssh]).unwrap())],
            &format!("{LIMIT_MEMORY}; exec traceloom {command} {form}"),
        );
        let is_orderly =
            (0..=2).contains(&run.status) && !run.err.contains("panicked") && !run.err.contains("was lost");
        assert!(is_orderly, "round {round}, {command} {form}: {}: {}", run.status, run.err);
        let shown = if form.is_empty() { run.out + &run.err } else { run.err.clone() };
        assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "round {round}, {command}: {shown:?}");
        printed += usize::from(run.status == 0);
        refused += usize::from(run.err.contains("does not fit the request"));
    }
    assert!(printed > refused && refused > 0, "{printed} printed, {refused} refused");
}

/// A spoiled path could lead out of the sandbox, and a large picture is no fault but takes long.
fn is_for_a_test(request: &Request) -> bool {
    let is_small = |sides: [usize; 2]| sides.iter().all(|side| !(1200..=16_384).contains(side));
    match request {
        Request::Open(_) | Request::Browse(_) | Request::Source(_) | Request::Export(_) => false,
        Request::Picture(request) => is_small([request.frame.width, request.frame.height]),
        Request::Figure(request) => is_small(request.size),
        _ => true,
    }
}

#[test]
fn no_spoiled_request_stops_the_server() {
    let mut faults = Vec::new();
    for (number, sandbox) in sandboxes().iter().enumerate() {
        let host = format!("asked{number}");
        let (address, mut far) = (sandbox.serve_as(&host), engine_of(sandbox));
        let limited = format!("{LIMIT_MEMORY}; {}", sandbox.far_command());
        reach().commands.insert(host, limited);
        let Answer::Opened(overview) = open(&mut far, &address) else { panic!() };
        let function = sandbox.json(&["profile", "trace"])[0]["function"].as_str().unwrap().to_owned();
        for round in rounds(8) {
            let mut random = Rng::with_seed(round << 8 | number as u64);
            for mut request in requests(&overview, &function).into_iter().filter(is_for_a_test) {
                for _ in 0..random.usize(5..40) {
                    request = spoiled(&request, &mut random).filter(is_for_a_test).unwrap_or(request);
                }
                far.submit(Topic::Main, request.clone());
                let mut answers = std::iter::from_fn(|| far.replies().recv_timeout(Duration::from_secs(60)).ok());
                let case = format!("trace {number}, round {round}, {request:?}");
                match answers.find(|reply| reply.answer.is_last()).map(|reply| reply.answer) {
                    None | Some(Answer::Disconnected(_)) => panic!("the server is gone or hangs: {case}"),
                    Some(Answer::Failed(cause)) if cause.contains("a bug") || cause.contains("does not fit") => {
                        faults.push(format!("{cause}: {case}"))
                    }
                    Some(_) => {}
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
