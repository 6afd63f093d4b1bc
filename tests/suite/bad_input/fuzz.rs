//! No spoiled file stops the engine, takes 10 s or takes 2 GB.

use std::fs;
use std::io::Read;
use std::path::Path;
use std::time::{Duration, Instant};

use crossbeam_channel::RecvTimeoutError;
use traceloom::engine::*;
use traceloom::render::Spacing;
use traceloom::render::raster::Frame;

use super::{SEEDS, rounds, spoil};
use crate::program::Sandbox;
use crate::support::fuzzing::{self, bundle, try_out};
use crate::support::tau_profile::gzipped;

const LONGEST: Duration = Duration::from_secs(10);
const MOST_KILOBYTES: u64 = 2 << 20;

fn private_kilobytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.split_once("RssAnon:")?.1.split_whitespace().next()?.parse().ok()
}

/// Work that runs away cannot be stopped, and so ends the whole process.
fn within_limits<T: Send + 'static>(case: &str, work: impl FnOnce() -> T + Send + 'static) -> T {
    let ((sender, outcome), started) = (crossbeam_channel::bounded(1), Instant::now());
    std::thread::spawn(move || sender.send(work()));
    loop {
        match outcome.recv_timeout(Duration::from_millis(50)) {
            Err(RecvTimeoutError::Timeout)
                if started.elapsed() < LONGEST && private_kilobytes() < Some(MOST_KILOBYTES) => {}
            Err(RecvTimeoutError::Timeout) => {
                let message =
                    format!("{case} has run away, to {:?} kB after {:?}\n", private_kilobytes(), started.elapsed());
                std::io::Write::write_all(&mut std::io::stderr(), message.as_bytes()).unwrap();
                std::process::abort()
            }
            outcome => return outcome.unwrap(),
        }
    }
}

#[test]
fn no_spoiled_file_stops_the_engine() {
    let (seeds, mut faults) = (SEEDS.map(|(name, make)| (name, make())), Vec::new());
    for (round, (name, sandbox)) in rounds(60).flat_map(|round| seeds.iter().map(move |seed| (round, seed))) {
        let mut random = fastrand::Rng::with_seed(round << 32 | u64::from(crc32fast::hash(name.as_bytes())));
        let path = sandbox.trace().join(random.choice(sandbox.files()).unwrap());
        let (sound, mut bytes) = (fs::read(&path).unwrap(), Vec::new());
        let is_packed = random.u8(..4) > 0 && flate2::read::GzDecoder::new(&sound[..]).read_to_end(&mut bytes).is_ok();
        if !is_packed {
            bytes.clone_from(&sound);
        }
        spoil(&mut bytes, &mut random);
        fs::write(&path, if is_packed { gzipped(&bytes) } else { bytes }).unwrap();
        let (case, order, scratch) =
            (format!("{name}, round {round}, {}", path.display()), sandbox.order(), sandbox.path(""));
        let fault = within_limits(&case, move || try_out(order, &scratch, round as usize));
        faults.extend(fault.map(|fault| format!("{case}: {fault}")).inspect(|fault| println!("{fault}")));
        fs::write(path, sound).unwrap();
    }
    assert!(faults.is_empty(), "{} faults, the first: {}", faults.len(), faults[0]);
}

/// `fuzz/run` starts from the files that this leaves.
#[test]
fn the_seeds_of_every_fuzz_target_pass() {
    let mut seeds = fuzzing::other_seeds();
    for (name, make) in SEEDS {
        let (sandbox, format) = (make(), name.split(' ').next().unwrap());
        let whole = bundle(&sandbox.trace(), &sandbox.files());
        seeds.extend([(format, whole.clone()), ("queries", whole)]);
    }
    seeds.sort();
    for of_target in seeds.chunk_by(|a, b| a.0 == b.0) {
        let (name, scratch) = (of_target[0].0, Sandbox::new());
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz-seeds").join(name);
        fs::create_dir_all(&folder).unwrap();
        let mut target = fuzzing::target(name, &scratch.path("scratch"));
        for (number, (_, seed)) in of_target.iter().enumerate() {
            assert!(target(seed), "{name} refuses its seed {number}");
            fs::write(folder.join(number.to_string()), seed).unwrap();
        }
    }
}

#[test]
fn no_spoiled_index_changes_what_is_shown() {
    let scratch = Sandbox::new();
    for indexed in fuzzing::indexed(&scratch.trace()) {
        let shown = || {
            let mut engine = fuzzing::engine_in(&indexed.scratch);
            let Answer::Opened(overview) = engine.ask(Request::Open(indexed.order()), drop) else { panic!() };
            let region = Region::new(overview.span, Default::default());
            let (style, frame) = (Default::default(), Frame::new(400, 8, Spacing::folded_if(false)));
            let request =
                PictureRequest { subject: Subject::Lanes, region, style, frame, delivery: Delivery::ExactOnly };
            let Answer::Picture(picture) = engine.ask(Request::Picture(request), drop) else { panic!() };
            (overview, picture.image.pixels)
        };
        let wanted = shown();
        for round in rounds(15) {
            let mut bytes = indexed.sound.clone();
            spoil(&mut bytes, &mut fastrand::Rng::with_seed(round));
            indexed.replace(&bytes);
            assert!(shown() == wanted, "{}, round {round}", indexed.scratch.display());
        }
    }
}

/// Under a seal, nothing checks the columns before the queries see them.
#[test]
fn no_spoiled_column_of_a_sealed_index_stops_the_engine() {
    let scratch = Sandbox::new();
    let mut target = fuzzing::target("index", &scratch.path("scratch"));
    let seeds = Vec::from_iter(fuzzing::other_seeds().into_iter().filter(|(name, _)| *name == "index"));
    for (round, (_, seed)) in rounds(15).flat_map(|round| seeds.iter().map(move |seed| (round, seed))) {
        let mut columns = seed[1..].to_vec();
        spoil(&mut columns, &mut fastrand::Rng::with_seed(round));
        assert!(target(&[&seed[..1], &columns].concat()), "round {round}");
    }
}
