//! The command line's contract.

use serde_json::json;
use unicode_width::UnicodeWidthStr;

use crate::program::*;

#[test]
fn a_time_scope_clips_time_and_counts_calls_where_they_are_entered() {
    let sandbox = tau_of(&SMALL_CALLS);
    let rows = sandbox.json(&["profile", "trace", "--time", "2us..3500ns", "--lanes", "rank=0 thread=0"]);
    assert_eq!([&rows[0]["exclusive_ns"], &rows[0]["inclusive_ns"], &rows[0]["calls"]], [1500, 1500, 1]);
    assert!(rows[0]["samples"].is_null());
    assert_eq!(sandbox.json(&["profile", "trace", "--time", "15us.."])[0]["exclusive_ns"], 5000);
}

#[test]
fn wrong_usage_exits_with_2_and_says_why() {
    let sandbox = tau_of(&SMALL_CALLS);
    for (arguments, says) in [
        (&["lanes", "trace", "--lanes", "rank=0 thred=1"][..], "rank=0 thred=1\n       ^^^^^"),
        (&["profile", "trace", "--time", "2..3"], "needs a unit"),
        (&["profile", "trace", "--time", "3s..2s"], "must end after"),
        (&["profile", "trace", "--time", "3s.."], "the trace ends at 20 µs"),
        (&["lanes", "trace", "--layer", "wall"], "its layer is `calls`"),
        (&["render", "trace", "-o", "a.png", "--size", "99999x9"], "16384"),
        (&["render", "trace", "-o", "a.png", "--colour", "f=red"], "#e04040"),
        (&["render", "trace", "-o", "a.png", "--lanes", "rank=7"], "This trace has ranks 0-1"),
        (&["render", "trace", "-o", "a.png", "--rows", "3.."], "the scope has 3 lanes"),
        (&["profile", "trace", "--depth", "2"], "add --view tree"),
        (&["render", "trace", "-o", "trace/events.0.edf"], ".png"),
    ] {
        sandbox.assert_fails(arguments, 2, &[says]);
    }
}

#[test]
fn tables_state_their_scope() {
    let out = tau_of(&SMALL_CALLS).run(&["profile", "trace", "--lanes", "rank=0"]).out;
    let expected = "0 s to 20.0 µs, 2 lanes in rank 0\n\
        exclusive  share  inclusive  calls  group  function\n  9.00 µs  22.5%    9.00 µs      3  user   f\n";
    assert!(out.starts_with(expected), "{out}");
}

#[test]
fn names_stay_text() {
    let sandbox = tau_of(&[(0, 0, "0 +=cmd|\"x\";\u{1b}[2J, 1 -=cmd|\"x\";\u{1b}[2J")]);
    assert!(
        sandbox
            .run(&["profile", "trace", "--csv"])
            .out
            .ends_with("1000,1,1000,1,,user,\"'=cmd|\"\"x\"\";\u{1b}[2J\"\n")
    );
    assert!(!sandbox.run(&["profile", "trace"]).out.contains('\u{1b}'));
    assert_eq!(sandbox.json(&["profile", "trace"])[0]["function"], "=cmd|\"x\";\u{1b}[2J");
}

#[test]
fn every_table_keeps_its_columns_and_escapes_what_a_terminal_would_obey() {
    let (sandbox, names) = (Sandbox::new(), ["計算する", "e\u{301}\u{202e}", "=\u{1b}[2J\u{9b}"]);
    let events = names.iter().enumerate().flat_map(|(tid, name)| {
        [
            json!({"ph": "M", "name": "thread_name", "pid": 1, "tid": tid, "args": {"name": name}}),
            json!({"ph": "X", "name": name, "cat": name, "pid": 1, "tid": tid, "ts": 0, "dur": 1 + tid}),
            json!({"ph": "C", "name": name, "pid": 1, "ts": 0, "args": {"value": 1}}),
        ]
    });
    std::fs::write(sandbox.trace().join("run.json"), serde_json::Value::from_iter(events).to_string()).unwrap();
    let print = |words: &str| sandbox.run(&Vec::from_iter(words.split(' '))).out;
    let library = "--library \u{1b}[2J";
    for words in [
        "info trace",
        "lanes trace",
        "stack trace --at 0s",
        "profile trace --lanes thread=2",
        "counters trace",
        "findings trace --lanes thread=2",
        "compare trace trace --lanes thread=2",
        &format!("library add trace -n 計算 {library}"),
        &format!("library add trace -n plain {library}"),
        &format!("library show 1 {library}"),
    ] {
        let out = print(words);
        assert!(!out.is_empty() && !out.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{words}: {out:?}");
    }
    for (words, cell) in [("lanes trace", "cpu"), (&format!("library list {library}"), "chrome")] {
        let out = print(words);
        let starts = Vec::from_iter(out.lines().filter_map(|line| Some(line.split_once(cell)?.0.width())));
        assert!(starts.len() > 1 && starts.iter().all(|start| *start == starts[0]), "{out}");
    }
}

#[test]
fn sums_beyond_64_bits_are_printed() {
    let (sandbox, micros) = (Sandbox::new(), 5_000_000_000_000_000u64);
    let call = |pid| {
        let name = if pid == 0 { "solve" } else { "MPI_Barrier" };
        json!({"ph": "X", "name": name, "pid": pid, "tid": 1, "ts": 0, "dur": micros})
    };
    std::fs::write(sandbox.trace().join("run.json"), serde_json::Value::from_iter((0..8).map(call)).to_string())
        .unwrap();
    assert_eq!(sandbox.json(&["findings", "trace"])["waiting"]["mpi_ns"], 3.5e19);
    assert_eq!(sandbox.json(&["profile", "trace"])[0]["exclusive_ns"], 3.5e19);
}

#[test]
fn a_bare_picture_is_only_the_canvas() {
    let sandbox = tau_of(&[(0, 0, "0 +a, 3 -a, 3 +b, 4 -b"), (1, 0, "0 +b, 4 -b")]);
    let arguments = [
        "render", "trace", "-o", "a.png", "--bare", "--size", "400x200", "--colour", "a=#ff0000", "--colour",
        "*=#0000ff",
    ];
    assert_eq!(sandbox.run(&arguments).status, 0);
    let expected: Vec<[u8; 3]> =
        (0..400 * 200).map(|at| if at % 400 < 300 && at / 400 < 100 { [255, 0, 0] } else { [0, 0, 255] }).collect();
    assert!(read_png(&sandbox.path("a.png")) == (400, expected));
}

#[test]
fn a_figure_has_the_size_that_was_asked_for_and_leaves_the_trace_alone() {
    let sandbox = Sandbox::with_sample();
    let listing = || {
        sandbox
            .trace()
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().metadata().unwrap().modified().unwrap())
            .collect::<Vec<_>>()
    };
    let before = listing();
    for (size, width, height) in [("320x200", 320, 200), ("2001x1203", 2001, 1203)] {
        assert_eq!(
            sandbox.run(&["render", "trace", "-o", "a.png", "--size", size, "--colour", "relax_rows=#123456"]).status,
            0
        );
        let (read_width, pixels) = read_png(&sandbox.path("a.png"));
        assert_eq!((read_width, pixels.len()), (width, width * height));
        assert!(pixels.contains(&[0x12, 0x34, 0x56]) && pixels[0] == [255; 3]);
    }
    assert_eq!(listing(), before);
}

#[cfg(all(feature = "gui", target_os = "linux"))]
#[test]
fn without_a_display_there_is_a_message() {
    Sandbox::new().assert_fails(&[], 1, &["no display", "render"]);
}

#[test]
fn completions_and_man_pages_know_the_commands() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = sandbox.run(&["completions", shell]).out;
        assert!(script.contains("findings") && script.contains("remote-command"), "{shell}");
    }
    assert_eq!(sandbox.run(&["manual", "man"]).status, 0);
    assert!(std::fs::read_to_string(sandbox.path("man/traceloom-library-add.1")).unwrap().contains("experiment"));
}

#[test]
fn a_misspelled_or_misplaced_command_is_named_as_the_mistake() {
    let sandbox = small_v4();
    sandbox.assert_fails(&["profil", "trace"], 2, &["'profil'", "'profile'"]);
    sandbox.assert_fails(&["--remote-command", "x", "info", "trace"], 2, &["A command comes first"]);
    sandbox.assert_fails(&["trace", "trace"], 2, &["--compare"]);
    std::fs::rename(sandbox.trace(), sandbox.path("profiles")).unwrap();
    sandbox.assert_fails(&["profiles"], 1, &["window"]);
}

#[cfg(unix)]
#[test]
fn an_output_that_cannot_be_written_is_explained_and_left_alone() {
    use std::os::unix::fs::FileTypeExt;
    let sandbox = small_v4();
    sandbox.assert_fails(&["render", "trace", "-o", "no/a.png"], 1, &["no/a.png", "folder that it would be in"]);
    assert_eq!(sandbox.run_script(&[], "mkfifo pipe && ln -s pipe a.png").status, 0);
    sandbox.assert_fails(&["render", "trace", "-o", "a.png"], 1, &["a.png", "name a plain file"]);
    assert!(sandbox.path("pipe").metadata().unwrap().file_type().is_fifo());
}

#[cfg(unix)]
#[test]
fn a_home_that_cannot_be_written_stops_only_the_library() {
    let sandbox = small_v4();
    std::fs::write(sandbox.path("file"), "").unwrap();
    let run = |command: &str| {
        let unset = "unset TRACELOOM_DATA_DIR TRACELOOM_CACHE_DIR XDG_DATA_HOME XDG_CACHE_HOME";
        sandbox.run_script(&[], &format!("{unset}; HOME=$PWD/file traceloom {command}"))
    };
    assert_eq!([run("profile trace").status, run("render trace -o a.png").status], [0, 0]);
    let adding = run("library add trace");
    assert!(adding.status == 1 && adding.err.contains("--library"), "{}", adding.err);
}
