//! An export appears whole or not at all, and harms nothing.

use std::fs;
use std::path::Path;

use traceloom::engine::{Answer, Cache, Engine, ExportRequest, Region, Request, Target, Topic};
use traceloom::files::Existing;

use crate::program::*;
use crate::same_run::{SMALL_RUN, sandbox_of};
use crate::support::run::Run;

fn names_in(folder: &Path) -> Vec<String> {
    let names = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<String> = names.filter(|name| name != "cache").collect();
    names.sort();
    names
}

#[test]
fn the_format_comes_from_the_name_if_that_tells() {
    let sandbox = tau_of(&SMALL_CALLS);
    for (name, format) in [("a.trace", "paje"), ("b.JSON", "chrome"), ("c d.otf", "otf"), ("e.vite", "vite")] {
        assert_eq!(sandbox.run(&["export", "trace", "-o", name]).status, 0);
        assert_eq!(sandbox.json(&["info", name])["format"], format);
    }
    assert_eq!(names_in(&sandbox.path("c d.otf")), ["c-d.0.def", "c-d.1.events", "c-d.2.events", "c-d.otf"]);
    assert_eq!(names_in(&sandbox.path("e.vite")), ["e_proc0.ept", "e_proc1.ept", "e_root.ept"]);
    sandbox.assert_fails(&["export", "trace", "-o", "out"], 2, &["--to"]);
    sandbox.assert_fails(&["export", "trace", "-o", "x.csv", "--lanes", "rank=9"], 2, &["no lane"]);
    sandbox.assert_fails(&["export", "trace", "-o", "nowhere/x.csv"], 1, &["nowhere/x.csv", "does not exist"]);
}

#[test]
fn only_force_replaces_and_then_leaves_nothing_of_the_old() {
    let sandbox = tau_of(&SMALL_CALLS);
    fs::create_dir(sandbox.path("out")).unwrap();
    assert_eq!(sandbox.run(&["export", "trace", "-o", "out", "--to", "otf"]).status, 0);
    for target in ["otf", "vite", "tau", "paje", "chrome", "otf"] {
        let export = ["export", "trace", "-o", "out", "--to", target, "--lanes", "rank=1"];
        let before = sandbox.profile("out");
        sandbox.assert_fails(&export[..6], 1, &["out: it exists", "--force"]);
        assert_eq!(sandbox.profile("out"), before);
        assert_eq!(sandbox.run(&[&export[..], &["--force"]].concat()).status, 0);
        let info = sandbox.json(&["info", "out", "--strict"]);
        assert_eq!((&info["format"], &info["lanes"]), (&target.into(), &1.into()));
    }
    assert_eq!(names_in(&sandbox.path("")), ["out", "trace"]);
}

#[test]
fn force_replaces_no_folder_but_an_export() {
    let sandbox = tau_of(&SMALL_CALLS);
    let refuses = |name: &str| {
        let before = names_in(&sandbox.path(name));
        sandbox.assert_fails(&["export", "trace", "-o", name, "--to", "otf", "--force"], 1, &["never replaced"]);
        assert_eq!(names_in(&sandbox.path(name)), before);
    };
    for (name, added) in [("noted", "notes.txt"), ("other", "second.1.events")] {
        assert_eq!(sandbox.run(&["export", "trace", "-o", name, "--to", "otf"]).status, 0);
        fs::write(sandbox.path(name).join(added), "mine").unwrap();
        refuses(name);
    }
    // Recorded traces have the same names as exported ones.
    for (name, form) in [("vite", 1), ("otf", 2)] {
        fs::rename(sandbox_of(SMALL_RUN, form).trace(), sandbox.path(name)).unwrap();
        refuses(name);
    }
    sandbox.assert_fails(
        &["export", "trace", "-o", "vite/run_root.ept", "--to", "csv", "--force"],
        1,
        &["part of a trace"],
    );
}

#[test]
fn the_open_trace_is_never_changed() {
    let sandbox = tau_of(&SMALL_CALLS);
    let refuses = |from: &str, to: &str, cause: &str| {
        sandbox.assert_fails(&["export", from, "-o", to, "--to", "paje", "--force"], 1, &[cause]);
    };
    let files = sandbox.files();
    refuses("trace", "trace", "never changes a trace");
    refuses("trace/events.0.edf", ".", "never changes a trace");
    refuses("trace", "trace/cut.trace", "trace's own folder");
    refuses("trace/events.0.edf", "trace/events.1.edf", "trace's own folder");
    refuses("trace/events.0.edf", "trace/tautrace.2.0.0.trc", "trace's own folder");
    assert_eq!(sandbox.files(), files);

    // A trace that is one file leaves its folder free.
    for (from, to) in [("trace", "one.trace"), ("one.trace", "two.trace"), ("one.trace", "two.trace")] {
        assert_eq!(sandbox.run(&["export", from, "-o", to, "--force"]).status, 0);
    }
    refuses("one.trace", "trace/../one.trace", "never changes a trace");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("one.trace", sandbox.path("link.trace")).unwrap();
        refuses("one.trace", "link.trace", "never changes a trace");
    }
    for rank in 0..2 {
        let slice = r#"{"ph": "X", "name": "f", "pid": 1, "tid": 1, "ts": 1, "dur": 1}"#;
        let text = format!(r#"{{"distributedInfo": {{"rank": {rank}}}, "traceEvents": [{slice}]}}"#);
        fs::write(sandbox.path(&format!("rank{rank}.json")), text).unwrap();
    }
    refuses("rank0.json", "rank1.json", "trace's own folder");
}

#[cfg(unix)]
fn export_under_limit(sandbox: &Sandbox, limit: &str, target: &str) -> (Option<i32>, String) {
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &format!(r#"ulimit {limit}; exec "$0" export trace -o out --force --to {target}"#)]);
    shell.arg(env!("CARGO_BIN_EXE_traceloom")).current_dir(sandbox.path(""));
    let output = shell.env("TRACELOOM_CACHE_DIR", sandbox.path("cache")).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
#[cfg(unix)]
fn a_full_disk_leaves_what_was_there() {
    let sandbox = sandbox_of(Run { steps: 200, ..SMALL_RUN }, 5);
    fs::write(sandbox.path("out"), "earlier").unwrap();
    for target in ["paje", "vite", "otf", "tau", "chrome", "csv"] {
        let (status, errors) = export_under_limit(&sandbox, "-f 100", target);
        assert!(status == Some(1) && errors.contains("out: cannot be written"), "{target}: {errors}");
        assert_eq!(names_in(&sandbox.path("")), ["out", "trace"]);
        assert_eq!(fs::read(sandbox.path("out")).unwrap(), b"earlier");
    }
}

#[test]
#[cfg(unix)]
fn many_ranks_need_few_open_files() {
    let sandbox = sandbox_of(Run { ranks: 300, threads: 1, steps: 1, seed: 1 }, 0);
    for target in ["vite", "otf"] {
        let (status, errors) = export_under_limit(&sandbox, "-n 40", target);
        assert_eq!(status, Some(0), "{errors}");
        assert_eq!(sandbox.profile("out"), sandbox.profile("trace"));
    }
}

fn opened(sandbox: &Sandbox) -> (Engine, Request) {
    let mut engine = Engine::new(Cache::at(sandbox.path("cache")), |_| {});
    let Answer::Opened(overview) = engine.ask(Request::Open(sandbox.order()), drop) else { panic!("it does not open") };
    let (region, path) = (Region::new(overview.span, Default::default()), sandbox.path("out"));
    (engine, Request::Export(ExportRequest { region, target: Target::Otf, path, existing: Existing::Keep }))
}

#[test]
fn a_trace_that_is_spoiled_while_it_is_open_gives_no_export() {
    let sandbox = Sandbox::new();
    crate::changes::database(&sandbox, 4, 50_000);
    let (mut engine, request) = opened(&sandbox);
    fs::File::options().write(true).open(sandbox.trace().join("trace.db")).unwrap().set_len(10_000).unwrap();
    assert!(matches!(engine.ask(request, drop), Answer::Spoiled(_)));
    assert_eq!(names_in(&sandbox.path("")), ["trace"]);
}

#[test]
fn an_export_that_is_abandoned_is_whole_or_gone() {
    let sandbox = Sandbox::new();
    crate::changes::database(&sandbox, 4, 200_000);
    let (mut engine, request) = opened(&sandbox);
    engine.submit(Topic::Excerpt, request);
    while names_in(&sandbox.path("")).len() < 2 {
        assert!(engine.replies().try_iter().all(|reply| !matches!(reply.answer, Answer::Failed(_))));
    }
    drop(engine);
    let names = names_in(&sandbox.path(""));
    assert!(names == ["trace"] || names == ["out", "trace"] && sandbox.run(&["info", "out", "--strict"]).status == 0);
}
