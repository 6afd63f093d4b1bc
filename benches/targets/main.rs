//! `cargo bench -- [FOLDER] [INPUT | SIZE | PART]..`: times Traceloom beside its yardsticks. `docs/performance.md`
//! explains the tables.

mod commands;
mod drawing;
mod export;
mod findings;
mod inputs;
mod library;
mod measure;
mod opening;
mod panes;
mod profiles;
mod remote;
mod report;
mod returning;
mod subject;
#[path = "../../tests/support/mod.rs"]
mod support;
mod window;

use std::path::{Path, PathBuf};

use inputs::{INPUTS, Input, Size};
use report::Report;
use subject::Subject;

/// For these two the benchmark starts itself again, as they need a process of their own.
const SUM_MAPPED: &str = "--sum-mapped";
const FRAMES: &str = "--frames";

type Part = (&'static str, fn(&Subject));
const PARTS: [Part; 10] = [
    ("drawing", drawing::benchmark),
    ("opening", opening::benchmark),
    ("profiles", profiles::benchmark),
    ("returning", returning::benchmark),
    ("commands", commands::benchmark),
    ("panes", panes::benchmark),
    ("findings", findings::benchmark),
    ("export", export::benchmark),
    ("remote", remote::benchmark),
    ("window", window::benchmark),
];

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let (folder, words) = match arguments.split_first() {
        Some((mode, [file])) if mode == SUM_MAPPED => return measure::sum_mapped(Path::new(file)),
        Some((mode, [folder])) if mode == profiles::SPLIT => return profiles::split_fields(Path::new(folder)),
        Some((mode, [input])) if mode == FRAMES => return window::print_frame_times(Path::new(input)),
        Some((mode, [.., command])) if mode == remote::SLOW_LINK => return remote::run_behind_slow_link(command),
        Some((folder, words)) => (PathBuf::from(folder), words),
        None => (Path::new(env!("CARGO_TARGET_TMPDIR")).join("inputs"), &[][..]),
    };
    let is_named = |name: &str| words.iter().any(|word| word == name);
    let is_chosen = |input: &Input| is_named(input.name) || is_named(&format!("{:?}", input.size).to_lowercase());
    let (all_inputs, all_parts) =
        (!INPUTS.iter().any(is_chosen) && !is_named("library"), !PARTS.iter().any(|(name, _)| is_named(name)));
    measure::limit_open_files();
    let report = Report::default();
    for input in INPUTS.iter().filter(|input| all_inputs || is_chosen(input)) {
        let was_there = folder.join(input.name).exists();
        if !was_there && !input.write_if_there_is_room(&folder) {
            continue;
        }
        let subject = Subject::new(&folder, input, &report);
        // A profile has no timeline for the other parts.
        let suits = |name: &str| !input.name.starts_with("profile") || name == "profiles";
        PARTS
            .iter()
            .filter(|(name, _)| (all_parts || is_named(name)) && suits(name))
            .for_each(|(_, part)| part(&subject));
        if matches!(input.size, Size::Tenfold | Size::BeyondMemory) && !was_there {
            std::fs::remove_dir_all(&subject.path).unwrap();
        }
    }
    if is_named("library") || all_inputs && all_parts {
        library::benchmark(&folder, &report);
    }
    report.print();
}
