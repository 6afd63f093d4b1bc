//! Timing beside a yardstick, and the memory of a process.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rayon::prelude::*;

const ROUNDS: usize = 9;

pub fn timed(work: impl FnOnce()) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

pub fn run(command: &mut Command) -> Duration {
    timed(|| assert!(command.stdout(Stdio::null()).status().unwrap().success(), "{command:?} failed"))
}

/// The median of each job, in milliseconds. They take turns, after one round to warm up, so that a slow spell of the
/// machine hits all of them.
pub fn medians<const N: usize>(mut jobs: [&mut dyn FnMut() -> Duration; N]) -> [f64; N] {
    let rounds: Vec<[Duration; N]> = (0..=ROUNDS).map(|_| jobs.each_mut().map(|job| job())).collect();
    std::array::from_fn(|job| {
        let mut times: Vec<Duration> = rounds[1..].iter().map(|round| round[job]).collect();
        times.sort();
        times[ROUNDS / 2].as_secs_f64() * 1e3
    })
}

/// The most private memory, in megabytes, that the command is seen to hold. `None` where there is no `/proc`.
pub fn peak_private_memory(command: &mut Command) -> Option<f64> {
    let (mut child, mut peak) = (command.stdout(Stdio::null()).spawn().unwrap(), None);
    while child.try_wait().unwrap().is_none() {
        peak = peak.max(private_kilobytes(child.id()));
        std::thread::sleep(Duration::from_micros(500));
    }
    child.wait().unwrap();
    peak.map(|kilobytes| kilobytes as f64 / 1e3)
}

fn private_kilobytes(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?.split_whitespace().next()?.parse().ok()
}

/// The least that any exact scan must do: map the file and add up its words on every core.
pub fn sum_mapped(path: &Path) {
    // SAFETY: nothing changes the benchmark's inputs while it runs.
    let map = unsafe { memmap2::Mmap::map(&File::open(path).unwrap()) }.unwrap();
    let words: &[u64] = bytemuck::cast_slice(&map[..map.len() / 8 * 8]);
    let add = |words: &[u64]| words.iter().fold(0u64, |sum, word| sum.wrapping_add(*word));
    println!("{}", words.par_chunks(1 << 22).map(add).reduce(|| 0, u64::wrapping_add));
}
