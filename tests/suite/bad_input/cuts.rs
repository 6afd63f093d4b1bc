//! A file that is cut gives a warning or an error, unless nothing is lost or the format cannot show it.

use std::fs;

use traceloom::engine::*;

use super::SEEDS;
use crate::program::Sandbox;

const CUTS_PER_FILE: usize = 23;

/// `None` if the user is told of a fault.
fn silent_reading(sandbox: &Sandbox) -> Option<String> {
    let mut engine = Engine::new(Cache::at(sandbox.path("cache")), |_| {});
    let Answer::Opened(overview) = engine.ask(Request::Open(sandbox.order()), drop) else { return None };
    let Overview { span, segments, events, metrics, groups, warnings, .. } = overview;
    let totals = Vec::from_iter(metrics.iter().map(|metric| metric.total));
    warnings.is_empty().then(|| format!("{span:?} {segments} {events:?} {totals:?} {groups:?}"))
}

#[test]
fn no_cut_that_shows_goes_unreported() {
    let mut silent = Vec::new();
    for (name, make) in SEEDS {
        let sandbox = make();
        let whole = silent_reading(&sandbox);
        for file in sandbox.files() {
            let (path, sound) = (sandbox.trace().join(&file), fs::read(sandbox.trace().join(&file)).unwrap());
            // Records and lines have no count, so a cut between two of them leaves a sound file.
            let is_between = |length: usize| match file.ends_with(".hpctrace") {
                true => length >= 32 && (length - 32).is_multiple_of(12),
                false => str::from_utf8(&sound).is_ok() && sound[..length].ends_with(b"\n"),
            };
            for length in
                (1..=CUTS_PER_FILE).map(|cut| sound.len() * cut / (CUTS_PER_FILE + 1)).filter(|&own| !is_between(own))
            {
                fs::write(&path, &sound[..length]).unwrap();
                if silent_reading(&sandbox).is_some_and(|reading| Some(reading) != whole) {
                    let end = String::from_utf8_lossy(&sound[length.saturating_sub(16)..length]).into_owned();
                    silent.push(format!("{name}: {file} at {length} of {}: {end:?}", sound.len()));
                }
            }
            fs::write(path, sound).unwrap();
        }
    }
    assert!(silent.is_empty(), "{}", silent.join("\n"));
}
