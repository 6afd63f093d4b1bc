//! Each export as a whole process, beside a plain write of as many bytes.

use std::path::Path;
use std::process::Stdio;

use traceloom::engine::Target;

use crate::measure::{medians, peak_private_memory, plain_write, read_all, run};
use crate::report::judged;
use crate::subject::Subject;

const LEAST_MEGABYTES_PER_SECOND: f64 = 300.0;
/// Of a longer trace only the start is exported, since text is up to 25 times as large as the segments.
const MOST_SEGMENTS: u64 = 16_000_000;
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
    // Consecutive samples may have nothing in common, and then each is two records for every frame.
    let most = MOST_SEGMENTS / if overview.events.is_none() { u64::from(overview.max_depth).max(1) } else { 1 };
    let time = format!("--time=..{}ns", overview.span.duration().0 / overview.segments.div_ceil(most).max(1));
    if !subject.exceeds_memory() {
        read_all(&subject.path);
    }
    for target in Target::ALL {
        let name = format!("{target:?}").to_lowercase();
        let export = || {
            let _ = std::fs::remove_dir_all(&folder);
            std::fs::create_dir(&folder).unwrap();
            let mut command = subject.traceloom();
            command.arg("export").arg(&subject.path).args([&time, "--to", &name, "-o"]).arg(folder.join("out"));
            command.stderr(Stdio::null());
            command
        };
        // An index serves only the program that wrote it.
        run(&mut export());
        let bytes = size_of(&folder);
        let [own, plain] = medians([&mut || run(&mut export()), &mut || plain_write(&folder, bytes)]);
        let [rate, plain_rate] = [own, plain].map(|milliseconds| bytes as f64 / 1e3 / milliseconds);
        let is_met = rate >= LEAST_MEGABYTES_PER_SECOND || bytes < FEWEST_BYTES_TO_JUDGE;
        subject.add("Export, MB/s", &name, judged(format!("{rate:.0}"), is_met));
        subject.add("A plain write of as much, MB/s", &name, format!("{plain_rate:.0} for {} MB", bytes / 1_000_000));
        let peak = peak_private_memory(&mut export());
        subject.add("Export, private memory", &name, peak.map(|peak| format!("{peak:.0} MB")).unwrap_or_default());
    }
    std::fs::remove_dir_all(folder).unwrap();
}
