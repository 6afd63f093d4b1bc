//! Each export as a whole process, beside a plain write of as many bytes.

use std::path::Path;
use std::process::Stdio;

use traceloom::engine::Target;

use crate::measure::{medians, peak_private_memory, plain_write, read_all, run};
use crate::report::judged;
use crate::subject::Subject;

const LEAST_MEGABYTES_PER_SECOND: f64 = 300.0;
/// Of a longer trace only as much of the start is exported, since text may be 25 times as large as the segments.
const ENOUGH_BYTES: u64 = 1_000_000_000;
/// That part is found by trying, from so many segments upwards.
const FIRST_SEGMENTS: f64 = 1e5;
/// With less, the time is that of starting the program and opening the trace.
const FEWEST_BYTES_TO_JUDGE: u64 = 50_000_000;

fn size_of(path: &Path) -> u64 {
    match path.read_dir() {
        Ok(entries) => entries.map(|entry| size_of(&entry.unwrap().path())).sum(),
        Err(_) => path.metadata().unwrap().len(),
    }
}

pub fn benchmark(subject: &Subject) {
    let (overview, folder) = (subject.open().1, subject.scratch.path().join("export"));
    if !subject.exceeds_memory() {
        read_all(&subject.path);
    }
    for target in Target::ALL {
        let name = format!("{target:?}").to_lowercase();
        let export = |part: f64| {
            let time = format!("--time=..{:.0}ns", (overview.span.duration().0 as f64 * part).ceil());
            let _ = std::fs::remove_dir_all(&folder);
            std::fs::create_dir(&folder).unwrap();
            let mut command = subject.traceloom();
            command.arg("export").arg(&subject.path).args([&time, "--to", &name, "-o"]).arg(folder.join("out"));
            command.stderr(Stdio::null());
            command
        };
        let mut part = (FIRST_SEGMENTS / overview.segments as f64).min(1.0);
        let bytes = loop {
            run(&mut export(part));
            let bytes = size_of(&folder);
            if bytes > ENOUGH_BYTES / 2 || part == 1.0 {
                break bytes;
            }
            part = (part * (ENOUGH_BYTES as f64 / bytes as f64).min(8.0)).min(1.0);
        };
        let [own, plain] = medians([&mut || run(&mut export(part)), &mut || plain_write(&folder, bytes)]);
        let [rate, plain_rate] = [own, plain].map(|milliseconds| bytes as f64 / 1e3 / milliseconds);
        let is_met = rate >= LEAST_MEGABYTES_PER_SECOND || bytes < FEWEST_BYTES_TO_JUDGE;
        subject.add("Export, MB/s", &name, judged(format!("{rate:.0}"), is_met));
        subject.add("A plain write of as much, MB/s", &name, format!("{plain_rate:.0} for {} MB", bytes / 1_000_000));
        let peak = peak_private_memory(&mut export(part));
        subject.add("Export, private memory", &name, peak.map(|peak| format!("{peak:.0} MB")).unwrap_or_default());
    }
    std::fs::remove_dir_all(folder).unwrap();
}
