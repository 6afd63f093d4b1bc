//! Listing a large library, as a whole process and as the start page does.

use std::path::Path;
use std::process::Command;

use traceloom::engine::Cache;
use traceloom::library::{Annotation, Experiment, Importer, Library, Name, Naming};

use crate::measure::{medians, run, timed};
use crate::report::{Report, time, time_within};

const TRIALS: u32 = 1000;
const TRIALS_PER_EXPERIMENT: u32 = 10;
const MOST_MILLISECONDS: f64 = 50.0;

pub fn benchmark(folder: &Path, report: &Report) {
    std::fs::create_dir_all(folder).unwrap();
    let scratch = tempfile::tempdir_in(folder).unwrap();
    let file = scratch.path().join("library.sqlite");
    fill(&Library::at(&file), scratch.path());
    let command = |arguments: &[&str]| {
        run(Command::new(env!("CARGO_BIN_EXE_traceloom")).args(["library", "--library"]).arg(&file).args(arguments))
    };
    let [table, json, page, scaling, change] = medians([
        &mut || command(&["list"]),
        &mut || command(&["list", "--json"]),
        &mut || timed(|| assert_eq!(Library::at(&file).catalogue().unwrap().trials.len(), TRIALS as usize)),
        &mut || command(&["scaling", "series 7"]),
        &mut || command(&["set", "1", "--notes", "changed"]),
    ]);
    let add = |column, text| report.add("A library of 1,000 trials", "library", column, text);
    add("file", format!("{} MB", file.metadata().unwrap().len() / 1_000_000));
    add("list", time_within(table, MOST_MILLISECONDS));
    add("list --json", time_within(json, MOST_MILLISECONDS));
    add("the start page's list", time_within(page, MOST_MILLISECONDS));
    add("scaling of 10", time(scaling));
    add("set", time(change));
}

/// Every trial has the sample's profile and thumbnail.
fn fill(library: &Library, folder: &Path) {
    tar::Archive::new(flate2::read::GzDecoder::new(traceloom::load::SAMPLE)).unpack(folder).unwrap();
    let importer = Importer::new(Cache::at(folder.join("cache")));
    let mut record = importer.read(&folder.join("solver-hybrid"), None).unwrap();
    for number in 0..TRIALS {
        let series = number / TRIALS_PER_EXPERIMENT;
        let experiment: Experiment = format!("application {}/series {series}", series / 10).parse().unwrap();
        let fields = ["compiler", "flags", "commit"].map(|name| (name.to_owned(), format!("value {number}")));
        let annotation = Annotation { notes: Some("A line of notes on this run.".to_owned()), fields: fields.into() };
        record.summary.ranks = 1 << (number % TRIALS_PER_EXPERIMENT);
        library.add(&record, &experiment, &Naming::Chosen(Name::like(&format!("run {number}"))), &annotation).unwrap();
    }
}
