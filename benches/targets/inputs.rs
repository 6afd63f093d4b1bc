//! Large seeded inputs, for a folder that does not have them yet.

use std::fs;
use std::io::Read;
use std::path::Path;

use traceloom::load::SAMPLE;

use crate::support::hpctoolkit::{Sample, Stacks, thread, write_v4};
use crate::support::run::Run;
use crate::support::{otf, otf2, paje};

const START: u64 = 1_700_000_000_000_000_000;
const KERNELS: u32 = 40;
const LINES_PER_KERNEL: u32 = 60;

pub fn ensure(folder: &Path, name: &str) {
    let (target, partial) = (folder.join(name), folder.join(format!("{name}.partial")));
    if target.exists() {
        return;
    }
    eprintln!("writing {}", target.display());
    match name {
        "deep" => sampled(&partial, 2_048, 100_000),
        "wide" => sampled(&partial, 131_072, 1_000),
        "paje" => paje::write(&partial, Run { ranks: 16, threads: 4, steps: 1_560, seed: 1 }),
        "otf" => {
            let form = otf::Form { streams: 64, is_long: false, is_compressed: false };
            otf::write(&partial, Run { ranks: 16, threads: 4, steps: 2_250, seed: 1 }, form);
        }
        "otf2" => otf2::write(&partial, Run { ranks: 64, threads: 4, steps: 2_800, seed: 1 }, otf2::USUAL),
        "names" => named_steps(&partial),
        _ => replayed_sample(&partial),
    }
    fs::rename(partial, target).unwrap();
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
            let line = 3 + (index as u32 / 3 % KERNELS) * LINES_PER_KERNEL + random.u32(..LINES_PER_KERNEL);
            (time, if random.u32(..10) < 3 { 1 + u32::from(lane % 8 != 0) } else { line })
        };
        (0..samples).map(sample).collect()
    });
}

/// 16 ranks with a million calls between them, each of a function of its own, as with names like `step#41`.
fn named_steps(folder: &Path) {
    let (mut text, mut random) =
        (paje::header(&paje::LAYOUTS) + "0 Process 0 P\n1 State P S\n", fastrand::Rng::with_seed(1));
    text.extend((0..16).map(|rank| format!("7 0 rank-{rank} P 0 r{rank}\n11 0 S r{rank} main\n")));
    for step in 0..1_000_000 {
        let (rank, start, length) = (step % 16, step / 16, random.u32(1..1000));
        text += &format!("11 {start} S r{rank} step_{step}\n12 {start}.{length:03} S r{rank}\n");
    }
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join("steps.paje"), text).unwrap();
}

/// The built-in TAU sample, 51 times in a row on four times its ranks: 256 files with 42 million records.
fn replayed_sample(folder: &Path) {
    const RECORD: usize = 24;
    const PERIOD_MICROS: u64 = 9_500_000;
    fs::create_dir_all(folder).unwrap();
    for entry in tar::Archive::new(flate2::read::GzDecoder::new(SAMPLE)).entries().unwrap() {
        let (mut entry, mut once) = (entry.unwrap(), Vec::new());
        entry.read_to_end(&mut once).unwrap();
        let name = entry.path().unwrap().file_name().unwrap().to_str().unwrap().to_owned();
        let [kind, rank, rest] = name.splitn(3, '.').collect::<Vec<_>>()[..] else { continue };
        let mut bytes = if kind == "events" { once.clone() } else { once.repeat(51) };
        for (index, record) in bytes.chunks_exact_mut(RECORD).enumerate().filter(|_| kind != "events") {
            let time = u64::from_le_bytes(record[16..].try_into().unwrap());
            record[16..].copy_from_slice(&(time + (index * RECORD / once.len()) as u64 * PERIOD_MICROS).to_le_bytes());
        }
        for copy in 0..4 {
            fs::write(folder.join(format!("{kind}.{}.{rest}", rank.parse::<u32>().unwrap() + 16 * copy)), &bytes)
                .unwrap();
        }
    }
}
