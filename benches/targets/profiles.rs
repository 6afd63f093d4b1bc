//! Opening a TAU profile of 10,000 threads, beside only reading it and splitting it into fields.

use std::io::Read;
use std::path::Path;

use crate::measure::{medians, peak_private_memory, read_all, run};
use crate::report::{ratio_within, time};
use crate::subject::Subject;
use crate::support::tau_profile::{Form, Thread, gzipped, write};

const TABLE: &str = "A TAU profile of 10,000 threads";
pub const SPLIT: &str = "--split-fields";
/// Of the yardstick: about as long.
const MOST: f64 = 1.5;

/// Each thread has 100 functions, as many call paths, 20 user events and 60 entries of metadata, 4 of them its own.
pub fn write_large(folder: &Path, form: Form) {
    let thread = |number: u32| {
        let (mut random, rank) = (fastrand::Rng::with_seed(number.into()), number / 4);
        let function = |index: u32| {
            format!(
                "void solver::kernel_{index}(Grid &, int) [{{kernels.cpp}} {{{},1}}-{{{},1}}]",
                20 * index,
                20 * index + 9
            )
        };
        let mut rows = |index| {
            let (calls, own) =
                (f64::from(random.u32(1..5000)), f64::from(random.u32(..900_000)) + 0.25 * f64::from(index % 4));
            [function(index), format!("{} => {}", function(index / 8), function(index))]
                .map(|name| (name, [calls, own, own]))
        };
        let entry = |index| {
            (
                format!("Property {index}"),
                format!("a value of the usual length, {}", if index < 4 { rank } else { index }),
            )
        };
        Thread {
            rank,
            thread: number % 4,
            rows: (0..100).flat_map(&mut rows).collect(),
            events: (0..20)
                .map(|index| (format!("Message size in step {index}"), vec![8.0, f64::from(number), 4096.0]))
                .collect(),
            metadata: (0..60).map(entry).collect(),
        }
    };
    write(folder, &Vec::from_iter((0..10_000).map(thread)), form);
    let merged = folder.join("tauprofile.xml");
    if let Ok(xml) = std::fs::read(&merged) {
        std::fs::write(merged.with_extension("xml.gz"), gzipped(&xml))
            .and_then(|()| std::fs::remove_file(merged))
            .unwrap();
    }
}

/// On one thread. A packed file's fields have fixed places, so unpacking is all.
pub fn split_fields(folder: &Path) {
    let mut fields = 0;
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let mut bytes = std::fs::read(&path).unwrap();
        if bytes.starts_with(&[0x1f, 0x8b]) {
            let stored = std::mem::take(&mut bytes);
            flate2::bufread::GzDecoder::new(&stored[..]).read_to_end(&mut bytes).unwrap();
        }
        let is_text = path.extension().is_none_or(|extension| extension != "ppk");
        fields += if is_text {
            bytes.split(u8::is_ascii_whitespace).filter(|own| !own.is_empty()).count()
        } else {
            bytes.len() / 8
        };
    }
    println!("{fields}");
}

pub fn benchmark(subject: &Subject) {
    if !subject.name.starts_with("profile") {
        return;
    }
    read_all(&subject.path);
    let info = || {
        let mut command = subject.traceloom();
        command.arg("info").arg(&subject.path).stdout(std::process::Stdio::null());
        command
    };
    let first = |mut command| {
        subject.empty_cache();
        run(&mut command)
    };
    let [split, opening, picture, again, table] = medians([
        &mut || run(subject.command(std::env::current_exe().unwrap()).arg(SPLIT).arg(&subject.path)),
        &mut || first(info()),
        &mut || first(subject.render(&subject.path)),
        &mut || run(&mut subject.render(&subject.path)),
        &mut || run(subject.traceloom().arg("profile").arg(&subject.path).arg("--spread")),
    ]);
    subject.add(TABLE, "Only splitting it", time(split));
    subject.add(TABLE, "First `info`", ratio_within(opening, split, Some(MOST)));
    subject.add(TABLE, "First `render`", time(picture));
    subject.add(TABLE, "Another `render`", time(again));
    subject.add(TABLE, "`profile --spread`", time(table));
    subject.empty_cache();
    subject.add(
        TABLE,
        "Memory",
        peak_private_memory(&mut info()).map(|peak| format!("{peak:.0} MB")).unwrap_or_default(),
    );
}
