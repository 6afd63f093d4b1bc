//! Opening a trace that has to be decoded, beside its format's own reader, and opening it again.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use traceloom::engine::{Answer, Request};

use crate::inputs::{self, Size};
use crate::measure::{medians, plain_write, read_all, run};
use crate::report::{judged, ratio_within, time};
use crate::subject::Subject;

const TABLE: &str = "Opening a trace that has to be decoded";

/// How long `count_otf2` took for `otf2` when three readers that Debian lacks were timed: TAU's own for `tau`,
/// Perfetto for `kineto`, and `jfrconv` for a recording as large as `jfr`.
const COUNT_OTF2_SECONDS: f64 = 1.03;
const PARAVER_BYTES_PER_SECOND: f64 = 300e6;

struct Yardstick {
    name: &'static str,
    command: Command,
    scale: f64,
    /// How many times faster Traceloom is to be.
    target: f64,
}

/// `None` if it is not installed.
fn yardstick(input: &str, folder: &Path) -> Option<Yardstick> {
    let scaled = |name, seconds: f64, target| {
        (name, folder.join("bin/count_otf2"), ("otf2", "otf2"), seconds / COUNT_OTF2_SECONDS, target)
    };
    let (name, program, (input, extension), scale, target) = match input {
        "paje" | "paje10" => ("`pj_dump -q`", "pj_dump".into(), (input, "trace"), 1.0, 10.0),
        "otf" | "otf10" => ("`count_otf`", folder.join("bin/count_otf"), (input, "otf"), 1.0, 2.0),
        "otf2" | "otf2x10" => ("`count_otf2`", folder.join("bin/count_otf2"), (input, "otf2"), 1.0, 2.0),
        "tau" => scaled("TAU's reader", 0.90, 2.0),
        "kineto" => scaled("Perfetto", 8.3, 10.0),
        "jfr" if folder.join("bin/jfrconv").exists() => {
            ("`jfrconv`", folder.join("bin/jfrconv"), (input, "jfr"), 1.0, 2.0)
        }
        "jfr" => scaled("`jfrconv` (scaled)", 0.24, 2.0),
        _ => return None,
    };
    let mut files = folder.join(input).read_dir().ok()?.filter_map(|entry| Some(entry.ok()?.path()));
    let mut command = Command::new(program);
    command
        .args((extension == "trace").then_some("-q"))
        .arg(files.find(|file| file.extension() == Some(extension.as_ref()))?)
        .args((extension == "jfr").then(|| folder.join("flames.html")));
    command.stdout(Stdio::null()).stderr(Stdio::null()).status().ok()?.success().then_some(Yardstick {
        name,
        command,
        scale,
        target,
    })
}

pub fn benchmark(subject: &Subject) {
    if subject.path.join("trace.db").exists() {
        return;
    }
    let database = (subject.size == Size::Usual).then(|| {
        let (mut engine, overview) = subject.open();
        let Answer::Lanes(Ok(all)) = engine.ask(Request::Lanes(Default::default()), drop) else { panic!("no lanes") };
        let database = subject.scratch.path().join("database");
        inputs::sampled(&database, all.lanes.len() as u32, overview.segments as usize / all.lanes.len());
        database
    });
    // A slow job gets no round to warm up in.
    read_all(&subject.path);
    let mut yardstick = yardstick(subject.name, subject.path.parent().unwrap());
    // Another picture each time, so that it is not the one in the cache.
    let other_picture =
        |input: &Path| run(subject.render(input).arg(format!("--colour=none{}=#000000", subject.next_round())));
    let [reader, first, again, in_place] = medians([
        &mut || {
            yardstick.as_mut().map_or(Duration::ZERO, |yardstick| run(&mut yardstick.command).mul_f64(yardstick.scale))
        },
        &mut || {
            subject.empty_cache();
            run(&mut subject.render(&subject.path))
        },
        &mut || other_picture(&subject.path),
        &mut || database.as_deref().map_or(Duration::ZERO, other_picture),
    ]);
    subject.add(TABLE, "First `render`", time(first));
    // Not in turns with the others, since it takes the free memory that they would have found.
    let bytes = subject.cache().list().unwrap().iter().map(|index| index.bytes).max().unwrap_or(0);
    let [writing] = medians([&mut || plain_write(subject.scratch.path(), bytes)]);
    subject.add(TABLE, "Only writing its index", time(writing));
    let against = yardstick.map(|Yardstick { name, target, .. }| {
        judged(format!("{:.1} x {name}, {}", reader / first, time(reader)), reader / first >= target)
    });
    let rate = subject.path.join("run.prv").metadata().ok().map(|file| file.len() as f64 / (first / 1000.0));
    let rate = rate.map(|rate| judged(format!("{:.0} MB/s", rate / 1e6), rate >= PARAVER_BYTES_PER_SECOND));
    subject.add(TABLE, "Faster than", against.or(rate).unwrap_or_default());
    let again = if database.is_some() { ratio_within(again, in_place, Some(1.0)) } else { time(again) };
    subject.add(TABLE, "Another `render`, and beside a `trace.db`", again);
}
