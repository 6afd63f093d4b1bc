//! The index cache: that it is used, and that nothing makes it give a wrong answer.

use std::fs;
use std::path::PathBuf;

use crate::program::Sandbox;
use crate::same_run::{SMALL_RUN, sandbox_of, write_form};
use crate::support::run::Run;

/// Just large enough to be kept, in any format.
const RUN: Run = Run { ranks: 4, threads: 2, steps: 800, seed: 3 };

fn indexes(sandbox: &Sandbox) -> Vec<PathBuf> {
    sandbox
        .json(&["cache", "list"])
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["index"].as_str().unwrap().into())
        .collect()
}

fn answers(sandbox: &Sandbox) -> [String; 4] {
    ["info", "lanes", "profile", "counters"].map(|command| sandbox.json(&[command, "trace"]).to_string())
}

/// Whether `work` leaves the one index as the file that it was.
fn reuses_index(sandbox: &Sandbox, work: impl FnOnce()) -> bool {
    let link = sandbox.path("link");
    fs::hard_link(&indexes(sandbox)[0], &link).unwrap();
    work();
    // Only the same file has the time that is given to its link.
    fs::File::options().append(true).open(&link).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    fs::remove_file(link).unwrap();
    indexes(sandbox)[0].metadata().unwrap().modified().unwrap() == std::time::UNIX_EPOCH
}

#[test]
fn a_trace_is_decoded_once_until_one_of_its_files_changes() {
    let sandbox = sandbox_of(RUN, 5);
    let (files, first) = (sandbox.files(), answers(&sandbox));
    assert_eq!((indexes(&sandbox).len(), sandbox.files()), (1, files));
    fs::write(sandbox.path("trace/figure.png"), "unrelated").unwrap();
    assert!(reuses_index(&sandbox, || {
        assert_eq!(answers(&sandbox), first);
        sandbox.json(&["info", "trace/traces/0.evt"]);
    }));

    let definitions = sandbox.path("trace/traces.def");
    let modified = definitions.metadata().unwrap().modified().unwrap();
    sandbox.edit("traces.def", |bytes| {
        let name = memchr::memmem::find(bytes, b"daxpy").unwrap();
        bytes[name] = b's';
    });
    fs::File::options().append(true).open(definitions).unwrap().set_modified(modified).unwrap();
    assert!(!reuses_index(&sandbox, || assert!(answers(&sandbox)[2].contains("saxpy"))));

    fs::rename(sandbox.path("trace/traces/1.evt"), sandbox.path("1.evt")).unwrap();
    (0..2).for_each(|_| sandbox.assert_warns(&["1.evt", "missing"]));
    fs::rename(sandbox.path("1.evt"), sandbox.path("trace/traces/1.evt")).unwrap();
    assert_eq!(answers(&sandbox)[0], first[0]);
}

#[test]
fn another_time_unit_is_another_index() {
    let sandbox = sandbox_of(RUN, 0);
    let end = |unit| sandbox.json(&["info", "trace", "--time-unit", unit])["end_ns"].as_u64().unwrap();
    assert_eq!([end("s"), end("ms"), end("s")], [RUN.end(), RUN.end() / 1000, RUN.end()]);
}

#[test]
fn a_damaged_index_is_replaced() {
    let sandbox = sandbox_of(RUN, 2);
    let expected = sandbox.profile("trace");
    let (path, mut random) = (indexes(&sandbox).remove(0), fastrand::Rng::with_seed(1));
    let length = path.metadata().unwrap().len() as usize;
    for round in 0..12 {
        let (mut bytes, at) = (fs::read(&path).unwrap(), length - 1 - (random.usize(..length) >> (round / 2 * 4)));
        let at = at.min(bytes.len() - 1);
        if round % 4 == 3 {
            bytes.truncate(at);
        } else {
            bytes[at] ^= 0x10;
        }
        fs::write(&path, bytes).unwrap();
        assert!(!reuses_index(&sandbox, || assert_eq!(sandbox.profile("trace"), expected)), "round {round}, byte {at}");
    }
}

#[test]
fn programs_that_open_one_trace_at_once_agree_and_leave_one_index() {
    let sandbox = sandbox_of(RUN, 5);
    let profiles: Vec<_> = std::thread::scope(|scope| {
        let runs: Vec<_> = (0..4).map(|_| scope.spawn(|| sandbox.profile("trace"))).collect();
        runs.into_iter().map(|run| run.join().unwrap()).collect()
    });
    assert_eq!(profiles, vec![sandbox.profile("trace"); 4]);
    let names = sandbox.path("cache").read_dir().unwrap().map(|entry| entry.unwrap().path());
    assert_eq!(names.filter(|name| name.extension().unwrap() != "annex").count(), 1);
}

#[test]
fn without_a_usable_cache_folder_or_room_in_it_a_trace_still_opens() {
    let mut sandbox = sandbox_of(RUN, 5);
    fs::write(sandbox.path("cache"), "not a folder").unwrap();
    let expected = answers(&sandbox);
    fs::remove_file(sandbox.path("cache")).unwrap();
    sandbox.cache_limit = "1 MB";
    assert_eq!((answers(&sandbox), sandbox.path("cache").read_dir().unwrap().count()), (expected, 0));
    sandbox.cache_limit = "plenty";
    sandbox.assert_fails(&["info", "trace"], 2, &["TRACELOOM_CACHE_LIMIT", "plenty"]);
}

#[cfg(unix)]
#[test]
fn an_index_that_cannot_be_written_out_is_not_kept() {
    let sandbox = sandbox_of(RUN, 5);
    let mut limited = std::process::Command::new("sh");
    limited
        .args(["-c", r#"ulimit -f 100; exec "$0" profile "$1" --json"#, env!("CARGO_BIN_EXE_traceloom")])
        .arg(sandbox.trace());
    let output = limited.env("TRACELOOM_CACHE_DIR", sandbox.path("cache")).output().unwrap();
    assert_eq!((output.status.code(), sandbox.path("cache").read_dir().unwrap().count()), (Some(0), 0));
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap(),
        sandbox.json(&["profile", "trace"])
    );
}

#[test]
fn the_index_that_was_used_longest_ago_makes_room() {
    let mut sandbox = Sandbox::new();
    sandbox.cache_limit = "12MB";
    ["a", "b", "c"].iter().for_each(|name| write_form(&sandbox.path(name), RUN, 5));
    write_form(&sandbox.path("tiny"), SMALL_RUN, 5);
    ["a", "b", "a", "c", "tiny"].iter().for_each(|name| drop(sandbox.json(&["info", name])));
    let listed = sandbox.json(&["cache", "list"]);
    let name =
        |entry: &serde_json::Value| PathBuf::from(entry["trace"].as_str().unwrap()).file_name().unwrap().to_owned();
    assert_eq!(listed.as_array().unwrap().iter().map(name).collect::<Vec<_>>(), ["c", "a"]);

    let [foreign, abandoned, in_progress] =
        ["traceloom-notes.index", "traceloom-index-aaaaaa.unfinished", "traceloom-index-bbbbbb.unfinished"]
            .map(|name| sandbox.path("cache").join(name));
    [&foreign, &abandoned, &in_progress].iter().for_each(|path| fs::write(path, "x").unwrap());
    let writer = fs::File::open(&in_progress).unwrap();
    writer.lock().unwrap();
    assert!(sandbox.run(&["cache", "clear"]).out.contains("2 indexes"));
    assert_eq!(
        (indexes(&sandbox), [foreign, abandoned, in_progress].map(|path| path.exists())),
        (vec![], [true, false, true])
    );
}
