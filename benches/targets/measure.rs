//! Timing beside a yardstick, and the memory of a process.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use traceloom::engine::{Answer, Engine, Request};

const ROUNDS: usize = 9;
/// Slow jobs get fewer rounds.
const PATIENCE: Duration = Duration::from_secs(5);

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
    let (started, mut rounds) = (Instant::now(), Vec::new());
    while rounds.is_empty()
        || rounds.len() <= ROUNDS && started.elapsed() < PATIENCE * (1 + u32::from(rounds.len() < 2))
    {
        rounds.push(jobs.each_mut().map(|job| job()));
    }
    std::array::from_fn(|job| {
        let mut times: Vec<Duration> = rounds.iter().skip((rounds.len() > 1).into()).map(|round| round[job]).collect();
        times.sort();
        times[(times.len() - 1) / 2].as_secs_f64() * 1e3
    })
}

pub fn answer_time(engine: &mut Engine, request: Request) -> Duration {
    timed(|| {
        let answer = engine.ask(request, drop);
        assert!(!matches!(answer, Answer::Failed(_) | Answer::Cancelled), "{answer:?}");
    })
}

/// As `ulimit -n 1024` does, also for the programs that this one starts.
pub fn limit_open_files() {
    use rustix::process::{Resource, Rlimit, setrlimit};
    setrlimit(Resource::Nofile, Rlimit { current: Some(1024), maximum: Some(1024) }).unwrap();
}

/// Drops a file, or all in a folder, from the page cache.
pub fn evict(path: &Path) {
    if let Ok(entries) = path.read_dir() {
        return entries.for_each(|entry| evict(&entry.unwrap().path()));
    }
    let file = File::open(path).unwrap();
    file.sync_all().unwrap();
    #[cfg(target_os = "linux")]
    rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed).unwrap();
}

/// Brings a file, or all in a folder, into the page cache.
pub fn read_all(path: &Path) {
    match path.read_dir() {
        Ok(entries) => entries.for_each(|entry| read_all(&entry.unwrap().path())),
        Err(_) => _ = std::io::copy(&mut File::open(path).unwrap(), &mut std::io::sink()).unwrap(),
    }
}

/// The most private memory, in megabytes, that the command is seen to hold. `None` where there is no `/proc`.
pub fn peak_private_memory(command: &mut Command) -> Option<f64> {
    let (mut child, mut peak) = (command.spawn().unwrap(), None);
    while child.try_wait().unwrap().is_none() {
        peak = peak.max(private_kilobytes(child.id()));
        std::thread::sleep(Duration::from_micros(500));
    }
    child.wait().unwrap();
    peak.map(|kilobytes| kilobytes as f64 / 1e3)
}

pub fn memory_bytes() -> Option<u64> {
    Some(1024 * std::fs::read_to_string("/proc/meminfo").ok()?.split_whitespace().nth(1)?.parse::<u64>().ok()?)
}

/// The least that keeping so many bytes in `folder` takes.
pub fn plain_write(folder: &Path, bytes: u64) -> Duration {
    let (mut file, block) = (tempfile::tempfile_in(folder).unwrap(), vec![1; 1 << 20]);
    timed(|| (0..bytes >> 20).for_each(|_| file.write_all(&block).unwrap()))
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
