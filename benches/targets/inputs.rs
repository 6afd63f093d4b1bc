//! Large seeded inputs, for a folder that does not have them yet.

use std::fs;
use std::io::Read;
use std::path::Path;

use rayon::prelude::*;
use traceloom::load::SAMPLE;

use crate::measure::memory_bytes;
use crate::profiles::write_large;
use crate::support::hpctoolkit::{Sample, Stacks, thread, write_v4};
use crate::support::otf2::Value::Number;
use crate::support::run::{FUNCTIONS, Run};
use crate::support::tau_profile::Form;
use crate::support::{chrome, jfr, otf, otf2, paje, paraver, tau};

const START: u64 = 1_700_000_000_000_000_000;
const KERNELS: u32 = 40;
const LINES_PER_KERNEL: u32 = 60;
/// Those of a kernel that one lane is sampled in. A real lane has 50 to 150 of the tree's contexts.
const HOT_LINES: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    Small,
    Usual,
    /// In one way.
    Extreme,
    /// These two are deleted after use.
    Tenfold,
    BeyondMemory,
}

pub struct Input {
    pub name: &'static str,
    pub size: Size,
    /// With its index and working files.
    gigabytes: u64,
    write: fn(&Path),
}

const fn input(name: &'static str, size: Size, gigabytes: u64, write: fn(&Path)) -> Input {
    Input { name, size, gigabytes, write }
}

const fn run(ranks: u32, steps: u64) -> Run {
    Run { ranks, threads: 4, steps, seed: 1 }
}

const OTF: otf::Form = otf::Form { streams: 64, is_long: false, is_compressed: false };

pub const INPUTS: [Input; 30] = [
    input("small", Size::Small, 1, |folder| sampled(folder, 64, 10_000)),
    input("sample", Size::Small, 1, |folder| replayed_sample(folder, 1, 1)),
    input("deep", Size::Usual, 3, |folder| sampled(folder, 2_048, 100_000)),
    input("wide", Size::Usual, 2, |folder| sampled(folder, 131_072, 1_000)),
    input("paje", Size::Usual, 1, |folder| paje::write(folder, run(16, 1_560))),
    input("otf", Size::Usual, 1, |folder| otf::write(folder, run(16, 2_250), OTF)),
    input("otf2", Size::Usual, 2, |folder| otf2::write(folder, run(64, 2_800), otf2::USUAL)),
    input("tau", Size::Usual, 2, |folder| replayed_sample(folder, 4, 51)),
    input("kineto", Size::Usual, 1, |folder| chrome::write_kineto(folder, run(1, 19_000))),
    input("paraver", Size::Usual, 1, |folder| paraver::write(folder, run(16, 1_300))),
    input("jfr", Size::Usual, 1, |folder| recording(folder, 1)),
    input("profile-text", Size::Usual, 1, |folder| write_large(folder, Form::Text)),
    input("profile-xml", Size::Usual, 1, |folder| write_large(folder, Form::Merged)),
    input("profile-ppk", Size::Usual, 1, |folder| write_large(folder, Form::Packed)),
    input("single", Size::Extreme, 3, |folder| sampled(folder, 1, 200_000_000)),
    input("billion", Size::Extreme, 13, |folder| sampled(folder, 2_048, 488_282)),
    input("files", Size::Extreme, 2, many_files),
    input("names", Size::Extreme, 1, named_steps),
    input("stacks", Size::Extreme, 1, deep_stacks),
    input("messages", Size::Extreme, 10, many_messages),
    input("deep10", Size::Tenfold, 26, |folder| sampled(folder, 2_048, 1_000_000)),
    input("wide10", Size::Tenfold, 17, |folder| sampled(folder, 131_072, 10_000)),
    input("paje10", Size::Tenfold, 5, |folder| paje::write(folder, run(16, 15_600))),
    input("otf10", Size::Tenfold, 4, |folder| otf::write(folder, run(16, 22_500), OTF)),
    input("otf2x10", Size::Tenfold, 14, |folder| otf2::write(folder, run(64, 28_000), otf2::USUAL)),
    input("tau10", Size::Tenfold, 17, |folder| replayed_sample(folder, 4, 510)),
    input("kineto10", Size::Tenfold, 8, |folder| chrome::write_kineto(folder, run(10, 19_000))),
    input("paraver10", Size::Tenfold, 6, |folder| paraver::write(folder, run(16, 13_000))),
    input("jfr10", Size::Tenfold, 2, |folder| recording(folder, 10)),
    input("huge", Size::BeyondMemory, 0, |folder| {
        sampled(folder, 2_048, (bytes_beyond_memory() / 12 / 2_048) as usize)
    }),
];

/// Half as much again as the machine has.
fn bytes_beyond_memory() -> u64 {
    memory_bytes().unwrap_or(32 << 30) / 2 * 3
}

impl Input {
    pub fn write_if_there_is_room(&self, folder: &Path) -> bool {
        let (target, partial) = (folder.join(self.name), folder.join(format!("{}.partial", self.name)));
        fs::create_dir_all(folder).unwrap();
        let disk = rustix::fs::statvfs(folder).unwrap();
        let bytes =
            if self.size == Size::BeyondMemory { bytes_beyond_memory() } else { self.gigabytes * 1_000_000_000 };
        let has_room = disk.f_bavail * disk.f_frsize > bytes + 2_000_000_000;
        eprintln!("{} {}", if has_room { "writing" } else { "no room for" }, target.display());
        if has_room {
            (self.write)(&partial);
            fs::rename(partial, target).unwrap();
        }
        has_room
    }
}

/// Ranks of 8 threads that go through the same kernels, with waits between them and jitter in every sample.
pub fn sampled(folder: &Path, lanes: u32, samples: usize) {
    let kernel = |index: u32| format!("main > step > phase_{} > kernel_{index}", index / 5);
    let waits =
        ["main > step > PMPI_Waitall [libmpi.so] > opal_progress [libopen-pal.so]", "main > step > <omp barrier wait>"];
    let lines = (0..KERNELS * LINES_PER_KERNEL).map(|line| kernel(line / LINES_PER_KERNEL));
    let stacks: Vec<String> = waits.map(str::to_owned).into_iter().chain(lines).collect();
    let lanes: Vec<_> = (0..lanes).map(|lane| thread(lane / 8, lane % 8)).collect();
    write_v4(folder, &Stacks::new(&stacks), &lanes, |lane| {
        let (mut random, mut time) = (fastrand::Rng::with_seed(lane as u64), START);
        let sample = |index: usize| -> Sample {
            time += random.u64(5_000_000..7_500_000);
            let line = 3
                + (index as u32 / 3 % KERNELS) * LINES_PER_KERNEL
                + (lane as u32 + random.u32(..HOT_LINES)) % LINES_PER_KERNEL;
            (time, if random.u32(..10) < 3 { 1 + u32::from(lane % 8 != 0) } else { line })
        };
        (0..samples).map(sample).collect()
    });
}

/// 16 ranks with three million calls between them, each of a function of its own, as with names like `step#41`.
fn named_steps(folder: &Path) {
    let (mut text, mut random) =
        (paje::header(&paje::LAYOUTS) + "0 Process 0 P\n1 State P S\n", fastrand::Rng::with_seed(1));
    text.extend((0..16).map(|rank| format!("7 0 rank-{rank} P 0 r{rank}\n11 0 S r{rank} main\n")));
    for step in 0..3_000_000 {
        let (rank, start, length) = (step % 16, step / 16, random.u32(1..1000));
        text += &format!("11 {start} S r{rank} step_{step}\n12 {start}.{length:03} S r{rank}\n");
    }
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join("steps.paje"), text).unwrap();
}

/// Chunks of four million samples of 64 threads, in 20,000 stacks of about 30 frames.
fn recording(folder: &Path, chunks: u64) {
    const ROUNDS: u64 = 62_500;
    let mut random = fastrand::Rng::with_seed(1);
    let mut stacks = vec!["java/lang/Thread.run".to_owned()];
    while stacks.len() < 20_000 {
        let outer = &stacks[random.usize(stacks.len() / 2..stacks.len())];
        let inner =
            (0..random.usize(1..3)).map(|_| format!(" > shop/Part{}.step{}", random.u32(..300), random.u32(..10)));
        stacks.push(outer.clone() + &inner.collect::<String>());
    }
    let mut bytes = Vec::new();
    for first in (0..chunks).map(|chunk| chunk * ROUNDS) {
        let mut chunk = jfr::Chunk::of_profiler(START + first * 10_000_000, &[("event", "cpu")]);
        let keys: Vec<u64> = stacks.iter().map(|stack| chunk.stack(stack)).collect();
        (1..=64).for_each(|thread| chunk.thread(7000 + thread, &format!("worker-{thread}")));
        for (round, thread) in (0..ROUNDS).flat_map(|round| (1..=64).map(move |thread| (round, thread))) {
            let stack = keys[(random.f64().powi(4) * keys.len() as f64) as usize];
            chunk.event(
                "jdk.ExecutionSample",
                round * 10_000_000 + random.u64(..2_000_000),
                &[7000 + thread, stack, 1],
            );
        }
        bytes.extend(chunk.finish());
    }
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join("shop.jfr"), bytes).unwrap();
}

/// 100,000 ranks with a TAU file of 200 records each, and its definitions.
fn many_files(folder: &Path) {
    let (mut events, mut random) = (tau::Events::default(), fastrand::Rng::with_seed(1));
    let calls: String =
        (0..99).map(|step| format!("0 +{0}, 0 -{0}, ", ["MPI_Wait()", "solve", "pack"][step % 3])).collect();
    let mut records = events.records(0, 0, 0, &format!("0 +main, {calls}0 -main"));
    fs::create_dir_all(folder).unwrap();
    for rank in 0..100_000 {
        for (index, record) in (0..).zip(&mut records) {
            (record.node, record.micros) = (rank as u16, START / 1000 + 1000 * index + random.u64(..900));
        }
        fs::write(folder.join(format!("tautrace.{rank}.0.0.trc")), tau::encode(&records, tau::USUAL)).unwrap();
        fs::write(folder.join(format!("events.{rank}.edf")), events.edf()).unwrap();
    }
}

/// An OTF2 archive of ranks with one thread each, whose events `write` gives.
fn ranks_of_otf2(folder: &Path, ranks: u64, write: impl Fn(u64, &mut otf2::Chunks) + Sync) {
    let (mut definitions, ranks) = (otf2::Definitions::new(otf2::USUAL, 1_000_000_000), Vec::from_iter(0..ranks));
    (0..)
        .zip(FUNCTIONS)
        .for_each(|(id, name)| definitions.region(id, name, 1, if name.starts_with("MPI") { 4 } else { 2 }));
    for &rank in &ranks {
        definitions.location_group(rank, None);
        definitions.location(rank, "thread", 1, rank);
    }
    definitions.group(0, 4, &ranks);
    definitions.group(1, 5, &ranks);
    definitions.communicator(0, 1);
    definitions.save(folder, "the benchmark");
    ranks.into_par_iter().for_each(|rank| {
        let mut file = otf2::USUAL.file();
        write(rank, &mut file);
        file.save(&folder.join(format!("traces/{rank}.evt")));
        otf2::USUAL.file().save(&folder.join(format!("traces/{rank}.def")));
    });
}

/// 16 ranks that recurse 10,000 calls deep and back, 50 times.
fn deep_stacks(folder: &Path) {
    ranks_of_otf2(folder, 16, |rank, file| {
        let (mut random, mut time) = (fastrand::Rng::with_seed(rank), 0);
        let down_and_up = (0..10_000).map(|depth| (12, depth)).chain((0..10_000).rev().map(|depth| (13, depth)));
        for (kind, depth) in down_and_up.cycle().take(1_000_000) {
            time += random.u64(..2_000);
            file.event(time, kind, &[Number(4 + depth % 7)]);
        }
    });
}

/// 64 ranks that send 50 million messages in all, each to six neighbours in turn.
fn many_messages(folder: &Path) {
    ranks_of_otf2(folder, 64, |rank, file| {
        let mut random = fastrand::Rng::with_seed(rank);
        for step in 0..781_250 {
            let (start, hop) = (step * 10_000 + random.u64(..3_000), [1, 63, 4, 60, 16, 48][step as usize % 6]);
            let envelope = |peer: u64| [Number(peer % 64), Number(0), Number(step % 6), Number(8 << (step % 13))];
            file.event(start, 12, &[Number(2)]).event(start, 14, &envelope(rank + hop));
            let end = step * 10_000 + random.u64(4_000..7_000);
            file.event(end, 18, &envelope(rank + 64 - hop)).event(end, 13, &[Number(2)]);
        }
    });
}

/// The built-in TAU sample, so many `times` in a row on so many `copies` of its 16 ranks.
fn replayed_sample(folder: &Path, copies: u32, times: usize) {
    const RECORD: usize = 24;
    const PERIOD_MICROS: u64 = 9_500_000;
    fs::create_dir_all(folder).unwrap();
    for entry in tar::Archive::new(flate2::read::GzDecoder::new(SAMPLE)).entries().unwrap() {
        let (mut entry, mut once) = (entry.unwrap(), Vec::new());
        entry.read_to_end(&mut once).unwrap();
        let name = entry.path().unwrap().file_name().unwrap().to_str().unwrap().to_owned();
        let [kind, rank, rest] = name.splitn(3, '.').collect::<Vec<_>>()[..] else { continue };
        let mut bytes = if kind == "events" { once.clone() } else { once.repeat(times) };
        for (index, record) in bytes.as_chunks_mut::<RECORD>().0.iter_mut().enumerate().filter(|_| kind != "events") {
            let time = u64::from_le_bytes(record[16..].try_into().unwrap());
            record[16..].copy_from_slice(&(time + (index * RECORD / once.len()) as u64 * PERIOD_MICROS).to_le_bytes());
        }
        for copy in 0..copies {
            fs::write(folder.join(format!("{kind}.{}.{rest}", rank.parse::<u32>().unwrap() + 16 * copy)), &bytes)
                .unwrap();
        }
    }
}
