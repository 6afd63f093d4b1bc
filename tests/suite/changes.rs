//! A trace that changes on disk while it is open, and what the cache spares a trace that does not.

use std::fs::{self, File};

use traceloom::engine::*;
use traceloom::render::raster::Frame;
use traceloom::render::{Spacing, Style};
use traceloom::trace::{Nanos, TimeRange};

use crate::program::{ORIGIN, Sandbox};
use crate::support::hpctoolkit::{Stacks, thread, write_v4};

pub fn database(sandbox: &Sandbox, lanes: u32, samples: u64) {
    let (stacks, lanes) =
        (Stacks::new(&["main > a", "main > b"]), Vec::from_iter((0..lanes).map(|rank| thread(rank, 0))));
    let sample = |index: u64| (ORIGIN + 10 * index, 1 + u32::from(index.is_multiple_of(3)));
    write_v4(&sandbox.trace(), &stacks, &lanes, |_| (0..samples).map(sample).collect());
}

fn open(sandbox: &Sandbox) -> (Engine, TimeRange) {
    let mut engine = Engine::new(Cache::at(sandbox.path("cache")), |_| {});
    match engine.ask(Request::Open(sandbox.order()), drop) {
        Answer::Opened(overview) => (engine, overview.span),
        other => panic!("{other:?}"),
    }
}

/// All answers to the request for a picture.
fn paint(engine: &mut Engine, time: TimeRange, width: usize) -> Vec<Answer> {
    let (region, frame) = (Region::new(time, Default::default()), Frame::new(width, 40, Spacing::Gaps));
    let request = PictureRequest {
        subject: Subject::Lanes,
        region,
        style: Style::default(),
        frame,
        delivery: Delivery::Progressive,
    };
    let mut answers = Vec::new();
    let last = engine.ask(Request::Picture(request), |answer| answers.push(answer));
    answers.push(last);
    answers
}

#[cfg(unix)]
#[test]
fn a_file_that_is_cut_or_overwritten_ends_all_answers_until_it_is_opened_again() {
    let changes: [fn(&Sandbox); 4] = [
        |sandbox| File::options().write(true).open(sandbox.path("trace/trace.db")).unwrap().set_len(1 << 22).unwrap(),
        |sandbox| File::options().write(true).open(sandbox.path("trace/trace.db")).unwrap().set_len(70_000).unwrap(),
        |sandbox| database(sandbox, 3, 60_000),
        // Under a name that is not watched, so that only the fault tells.
        |sandbox| {
            fs::rename(sandbox.path("trace/trace.db"), sandbox.path("moved")).unwrap();
            File::create(sandbox.path("moved")).unwrap();
            database(sandbox, 1, 9);
        },
    ];
    for change in changes {
        let sandbox = Sandbox::new();
        database(&sandbox, 4, 20_000);
        let (mut engine, span) = open(&sandbox);
        change(&sandbox);
        for _ in 0..2 {
            let answers = paint(&mut engine, span, 100);
            assert!(matches!(&answers[..], [Answer::Spoiled(cause)] if cause.contains("trace.db")), "{answers:?}");
        }
        let Answer::Opened(overview) = engine.ask(Request::Open(sandbox.order()), drop) else { panic!() };
        assert!(matches!(paint(&mut engine, overview.span, 100)[..], [Answer::Picture(_)]));
    }
}

#[cfg(unix)]
#[test]
fn a_file_that_is_removed_or_replaced_is_reported_and_still_shown_as_it_was() {
    let changes: [fn(&Sandbox); 2] = [
        |sandbox| fs::remove_dir_all(sandbox.trace()).unwrap(),
        |sandbox| fs::rename(sandbox.path("trace/meta.db"), sandbox.path("trace/trace.db")).unwrap(),
    ];
    for change in changes {
        let sandbox = Sandbox::new();
        database(&sandbox, 4, 20_000);
        let (mut engine, span) = open(&sandbox);
        let [Answer::Picture(before)] = &paint(&mut engine, span, 100)[..] else { panic!() };
        change(&sandbox);
        let [Answer::Outdated(_), Answer::Picture(after)] = &paint(&mut engine, span, 100)[..] else { panic!() };
        assert_eq!(before, after);
    }
}

#[cfg(unix)]
#[test]
fn an_index_may_be_cleared_away_but_not_written_to() {
    let sandbox = Sandbox::new();
    database(&sandbox, 4, 100_000);
    let (mut engine, span) = open(&sandbox);
    sandbox.run(&["cache", "clear"]);
    let mut engines = [open(&sandbox).0, open(&sandbox).0];
    let index = sandbox.json(&["cache", "list"])[0]["index"].as_str().unwrap().to_owned();
    File::options().write(true).open(index).unwrap().set_len(100).unwrap();
    assert!(matches!(paint(&mut engine, span, 100)[..], [Answer::Picture(_)]));
    assert!(engines.iter_mut().all(|engine| matches!(paint(engine, span, 100)[..], [Answer::Spoiled(_)])));
}

#[cfg(unix)]
#[test]
fn new_permissions_and_links_are_no_change() {
    let sandbox = Sandbox::new();
    database(&sandbox, 4, 20_000);
    let ((mut engine, span), file) = (open(&sandbox), sandbox.path("trace/trace.db"));
    fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o664)).unwrap();
    fs::hard_link(file, sandbox.path("backup")).unwrap();
    assert!(matches!(paint(&mut engine, span, 100)[..], [Answer::Picture(_)]));
}

#[test]
fn a_time_of_all_ones_is_found_at_the_end_of_a_block_and_unknown_contexts_are_still_counted() {
    let sandbox = Sandbox::new();
    let sample =
        |index: u64| (if index == 8191 { u64::MAX } else { ORIGIN + index }, if index % 1000 == 7 { 999 } else { 1 });
    write_v4(&sandbox.trace(), &Stacks::new(&["main"]), &[thread(0, 0)], |_| (0..20_000).map(sample).collect());
    let warnings = sandbox.json(&["info", "trace"])["warnings"].to_string();
    assert!(warnings.contains("no valid time") && warnings.contains("unknown (20 in all)"), "{warnings}");
    assert_eq!(sandbox.json(&["profile", "trace"])[0]["exclusive_ns"], 19_979);
}

#[test]
fn the_sums_of_a_database_are_kept_and_give_the_same_answers_until_it_changes() {
    let sandbox = Sandbox::new();
    database(&sandbox, 4, 100_000);
    let answers = || {
        [&["info"][..], &["profile", "--spread"], &["profile", "--time=1us..900us"]]
            .map(|words| sandbox.json(&[words, &["trace"]].concat()))
    };
    let mut first = Sandbox::new();
    first.cache_limit = "0";
    database(&first, 4, 100_000);
    assert_eq!(first.json(&["profile", "--spread", "trace"]), answers()[1]);
    let (expected, listed) = (answers(), sandbox.json(&["cache", "list"]));
    assert!(listed[0]["bytes"].as_u64().is_some_and(|bytes| bytes < 50_000), "{listed}");
    assert_eq!(expected[2][0]["exclusive_ns"], 4 * 599_340);
    database(&sandbox, 4, 100_001);
    assert_eq!(answers()[0]["segments"], 400_004);
}

#[test]
fn a_slow_picture_is_remembered_and_that_of_the_whole_run_is_kept_for_the_next_opening() {
    let sandbox = Sandbox::new();
    database(&sandbox, 70_000, 6);
    let (mut engine, span) = open(&sandbox);
    let part = TimeRange::new(span.start, span.start + Nanos(25));
    let painted = [span, part].map(|time| match paint(&mut engine, time, 90).as_slice() {
        [Answer::Preview(_), .., Answer::Picture(picture)] => picture.clone(),
        other => panic!("{other:?}"),
    });
    for (time, expected) in [span, part].into_iter().zip(&painted) {
        assert!(matches!(&paint(&mut engine, time, 90)[..], [Answer::Picture(picture)] if picture == expected));
    }
    // It is written in the background.
    let is_kept =
        |_| matches!(&paint(&mut open(&sandbox).0, span, 90)[..], [Answer::Picture(picture)] if *picture == painted[0]);
    assert!((0..20).any(is_kept));
    assert!(
        matches!(&paint(&mut open(&sandbox).0, span, 120)[0], Answer::Preview(image) if *image == painted[0].image)
    );
    database(&sandbox, 70_000, 6);
    assert!(paint(&mut open(&sandbox).0, span, 90).len() > 1);
    sandbox.run(&["cache", "clear"]);
    assert_eq!(sandbox.json(&["cache", "list"]), serde_json::json!([]));
}
