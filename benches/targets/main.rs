//! `cargo bench -- [FOLDER] [INPUT].. [--panes]`: times Traceloom beside its yardsticks. `docs/performance.md` explains the rows.

mod drawing;
mod inputs;
mod measure;
mod opening;
mod panes;
mod subject;
#[path = "../../tests/support/mod.rs"]
mod support;
mod window;

use std::path::{Path, PathBuf};

use subject::Subject;

/// For these two the benchmark starts itself again, as they need a process of their own.
const SUM_MAPPED: &str = "--sum-mapped";
const FRAMES: &str = "--frames";

fn main() {
    let mut arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let lists_panes = arguments.extract_if(.., |argument| argument == "--panes").count() > 0;
    match arguments.split_first() {
        Some((mode, [file])) if mode == SUM_MAPPED => return measure::sum_mapped(Path::new(file)),
        Some((mode, [input])) if mode == FRAMES => return window::print_frame_times(Path::new(input)),
        _ => {}
    }
    let folder = arguments.first().map_or_else(|| Path::new(env!("CARGO_TARGET_TMPDIR")).join("inputs"), PathBuf::from);
    println!("| Input | Measure | Result | Ratio | Target |\n|---|---|---|---|---|");
    for name in ["deep", "wide", "paje", "otf", "otf2", "tau", "names"] {
        if arguments.len() < 2 || arguments.iter().any(|argument| argument == name) {
            inputs::ensure(&folder, name);
            let subject = Subject::new(&folder, name);
            if lists_panes {
                panes::benchmark(&subject, true);
                continue;
            }
            match name {
                "deep" => drawing::benchmark(&subject, [3.5, 1.5]),
                "wide" => drawing::benchmark(&subject, [5.0, 2.5]),
                "names" => panes::benchmark_long_table(&subject),
                _ => opening::benchmark(&subject, &folder),
            }
            panes::benchmark(&subject, false);
            subject.report_window_and_memory();
        }
    }
}
