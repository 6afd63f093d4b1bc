//! The command line's contract.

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
fn the_readmes_commands_run() {
    let (sandbox, runs) = (Sandbox::with_sample(), Sandbox::with_runs());
    let lines = include_str!("../../README.md").lines().filter(|line| line.starts_with("traceloom "));
    let commands = Vec::from_iter(lines.flat_map(|line| line.split(" && ")).map(|line| shlex::split(line).unwrap()));
    let series = ["runs/np2", "runs/np4"].map(|run| runs.path(run).display().to_string());
    assert!(commands.len() > 5);
    for words in commands {
        let filled = words[1..].iter().flat_map(|word| match word.as_str() {
            "PATH" | "BEFORE" | "AFTER" => vec!["trace"],
            "RUN.." => series.iter().map(String::as_str).collect(),
            other => vec![other],
        });
        let run = sandbox.run(&Vec::from_iter(filled));
        assert_eq!(run.status, 0, "{words:?}: {}", run.err);
    }
}
