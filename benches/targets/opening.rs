//! Opening a trace that has to be decoded, beside its format's own reader, and opening it again.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use traceloom::engine::{Answer, Request};

use crate::inputs;
use crate::measure::{medians, run};
use crate::subject::{Subject, at_most};

/// TAU's own reader counts the records of `tau` in this part of the time that `count_otf2` takes for its input.
const TAU_READER_PER_COUNT_OTF2: f64 = 0.90 / 1.03;

struct Yardstick {
    name: &'static str,
    command: Command,
    scale: f64,
    /// How many times faster Traceloom is to be.
    target: f64,
}

/// `None` if it is not installed.
fn yardstick(input: &str, folder: &Path) -> Option<Yardstick> {
    let (name, program, (input, extension), scale, target) = match input {
        "paje" => ("`pj_dump -q`", "pj_dump".into(), ("paje", "trace"), 1.0, 10.0),
        "otf" => ("`count_otf`", folder.join("bin/count_otf"), ("otf", "otf"), 1.0, 2.0),
        "otf2" => ("`count_otf2`", folder.join("bin/count_otf2"), ("otf2", "otf2"), 1.0, 2.0),
        _ => ("TAU's reader", folder.join("bin/count_otf2"), ("otf2", "otf2"), TAU_READER_PER_COUNT_OTF2, 2.0),
    };
    let mut files = folder.join(input).read_dir().ok()?.filter_map(|entry| Some(entry.ok()?.path()));
    let mut command = Command::new(program);
    command
        .args((input == "paje").then_some("-q"))
        .arg(files.find(|file| file.extension() == Some(extension.as_ref()))?);
    command.stdout(Stdio::null()).status().ok()?.success().then_some(Yardstick { name, command, scale, target })
}

pub fn benchmark(subject: &Subject, folder: &Path) {
    let (mut engine, overview) = subject.open();
    let Answer::Lanes(Ok(all)) = engine.ask(Request::Lanes(Default::default()), drop) else { panic!("no lanes") };
    drop(engine);
    let database = subject.scratch.path().join("database");
    inputs::sampled(&database, all.lanes.len() as u32, overview.segments as usize / all.lanes.len());
    let mut yardstick = yardstick(subject.name, folder);
    let from_empty_cache = |work: &dyn Fn() -> Duration| {
        subject.empty_cache();
        work()
    };
    let [reader, first, again, in_place, first_preview, next_preview] = medians([
        &mut || {
            yardstick.as_mut().map_or(Duration::ZERO, |yardstick| run(&mut yardstick.command).mul_f64(yardstick.scale))
        },
        &mut || from_empty_cache(&|| run(&mut subject.render(&subject.path))),
        &mut || run(&mut subject.render(&subject.path)),
        &mut || run(&mut subject.render(&database)),
        &mut || from_empty_cache(&|| subject.first_preview()),
        &mut || subject.first_preview(),
    ]);
    let (ratio, target) = yardstick.map_or(("no yardstick is installed".to_owned(), String::new()), |yardstick| {
        let (ratio, Yardstick { name, target, .. }) = (reader / first, yardstick);
        let verdict = if ratio >= target { "met" } else { "**missed**" };
        (format!("{ratio:.1} x faster than {name} ({reader:.0} ms)"), format!("{target} x: {verdict}"))
    });
    subject.row("`render` from an empty cache", &format!("{first:.0} ms"), &ratio, &target);
    let ratio = format!("{:.2} x a `trace.db` ({in_place:.0} ms)", again / in_place);
    subject.row("`render` again", &format!("{again:.0} ms"), &ratio, &at_most(again / in_place, 1.0, " x"));
    subject.report_preview("First preview from an empty cache", first_preview);
    subject.report_preview("First preview again", next_preview);
}
