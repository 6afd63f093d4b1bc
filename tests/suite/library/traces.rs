//! Traces that are purged, moved or overwritten after they were added.

use std::fs;

use serde_json::json;
use traceloom::engine::Cache;
use traceloom::library::{Run as Resolved, resolve};

use super::column;
use crate::program::*;

impl Sandbox {
    fn resolve(&self, reference: &str) -> Resolved {
        resolve(&self.library_file(), &Cache::at(self.path("cache")), reference).unwrap()
    }

    #[track_caller]
    fn assert_stands_in(&self, reference: &str, cause: &str, profile: &[String]) {
        let run = self.resolve(reference);
        assert!(run.path.starts_with(self.path("cache")) && run.notice.as_ref().unwrap().contains(cause), "{run:?}");
        assert_eq!(self.profile(run.path.to_str().unwrap()), profile);
    }
}

#[test]
fn a_purged_trial_still_opens_and_scales() {
    let sandbox = Sandbox::with_series();
    let (profile, scaling) = (sandbox.profile("runs/np4"), sandbox.library("scaling heat"));
    assert_eq!(sandbox.resolve("np4").notice, None);
    fs::remove_dir_all(sandbox.path("runs")).unwrap();
    fs::create_dir_all(sandbox.path("runs/np4/left over")).unwrap();
    assert_eq!(column(&sandbox.library("list"), "trace_present"), json!([false, false, false]));
    assert_eq!(sandbox.library("scaling heat"), scaling);
    sandbox.assert_stands_in("heat/strong/np4", "is gone", &profile);
    fs::write(sandbox.resolve("2").path, "spoiled").unwrap();
    sandbox.assert_stands_in("2", "is gone", &profile);

    assert_eq!(sandbox.run_library("show 2 -o kept.ppk").status, 0);
    assert_eq!(sandbox.profile("kept.ppk"), profile);
    sandbox.library_fails("show 1 -o kept.ppk", 1, "--force replaces it");
}

#[test]
fn a_stored_profile_never_replaces_a_trace_or_the_library() {
    let sandbox = Sandbox::with_series();
    sandbox.run_library("show 1 -o kept.ppk");
    sandbox.library("add kept.ppk");
    sandbox.library_fails("show 2 --force -o kept.ppk", 1, "that is the trace of trial 4");
    sandbox.library_fails("show 2 -o runs/np2/beside.ppk", 1, "that is the trace of trial 1, or in its folder");
    sandbox.library_fails("show 2 --force -o data/library.sqlite", 2, "must end in .ppk");
}

#[test]
fn a_trace_that_is_no_longer_the_run_is_noticed() {
    let sandbox = Sandbox::with_series();
    let profiles = [2, 4, 8].map(|ranks| sandbox.profile(&format!("runs/np{ranks}")));
    sandbox.write_run("runs/np2", 2, [800, 100, 100]);
    fs::write(sandbox.path("runs/np2/job.out"), "done").unwrap();
    assert_eq!(sandbox.resolve("np2").notice, None);

    sandbox.write_run("runs/np2", 2, [700, 100, 100]);
    sandbox.assert_stands_in("np2", "it has 2 ranks, 900 µs, and the trial 2 ranks, 1.00 ms", &profiles[0]);
    fs::remove_file(sandbox.path("runs/np4/tautrace.3.0.0.trc")).unwrap();
    sandbox.assert_stands_in("np4", "is not the trial's run", &profiles[1]);
    (0..8).for_each(|rank| fs::remove_file(sandbox.path(&format!("runs/np8/tautrace.{rank}.0.0.trc"))).unwrap());
    sandbox.assert_stands_in("np8", "can no longer be read", &profiles[2]);
}

#[test]
fn relinking_checks_that_it_is_the_same_run() {
    let sandbox = Sandbox::with_series();
    fs::rename(sandbox.path("runs"), sandbox.path("archive")).unwrap();
    sandbox.library_fails("relink np2 archive/np4", 1, "it has 4 ranks, 700 µs, and the trial 2 ranks, 1.00 ms");
    sandbox.library_fails("relink np2 nowhere --force", 1, "nowhere");
    assert_eq!(column(&sandbox.library("relink np2 archive/np2"), "trace_present"), json!([true]));
    assert_eq!(column(&sandbox.library("relink --folder runs archive"), "id"), json!([2, 3]));
    assert_eq!(sandbox.resolve("np8").path, sandbox.path("archive/np8").canonicalize().unwrap());

    sandbox.library("relink np2 archive/np4 --force");
    assert_eq!((sandbox.resolve("np2").notice, &sandbox.library("show np2")["ranks"]), (None, &json!(2)));
}

#[test]
fn the_time_unit_stays_with_the_trial() {
    let sandbox = Sandbox::with_runs();
    assert_eq!(sandbox.run(&["export", "runs/np2", "-o", "run.paje", "--to", "paje"]).status, 0);
    sandbox.library("add run.paje --time-unit us");
    assert_eq!(sandbox.resolve("1").time_unit, Some(traceloom::trace::TimeUnit::Microsecond));
    fs::rename(sandbox.path("run.paje"), sandbox.path("moved.paje")).unwrap();
    assert_eq!(sandbox.library("relink 1 moved.paje")[0]["time_unit"], "µs");
}

#[cfg(target_os = "linux")]
#[test]
fn a_path_is_kept_without_links_and_in_any_encoding() {
    let sandbox = Sandbox::with_runs();
    let odd = sandbox
        .path("")
        .canonicalize()
        .unwrap()
        .join(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"r\xe9sultat"));
    fs::rename(sandbox.path("runs/np2"), &odd).unwrap();
    std::os::unix::fs::symlink(&odd, sandbox.path("latest")).unwrap();
    sandbox.library("add latest");
    fs::remove_file(sandbox.path("latest")).unwrap();
    assert_eq!(sandbox.resolve("1").path, odd);
}
