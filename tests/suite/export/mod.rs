//! Exports, by opening them again.

mod files;
mod round_trips;
mod spelling;

use std::path::PathBuf;

use traceloom::formats::export::{Export, Report, Target};
use traceloom::trace::*;

use crate::model::all_lanes;
use crate::program::Sandbox;

/// Those that Traceloom reads.
const TRACES: [Target; 5] = [Target::Paje, Target::Vite, Target::Otf, Target::Tau, Target::Chrome];

struct Exported {
    sandbox: Sandbox,
    path: PathBuf,
    report: Report,
}

impl Exported {
    fn new(trace: &Trace, scope: Scope, target: Target) -> Exported {
        let (sandbox, progress) = (Sandbox::new(), &Progress::default());
        std::fs::remove_dir(sandbox.trace()).unwrap();
        let (path, scratch) = (sandbox.trace(), &Scratch(sandbox.path("cache")));
        let export =
            Export { trace, scope, sites: &[], target, name: "cut", colour: &|_| [1, 2, 3], scratch, progress };
        let report = export.write(&path).unwrap();
        assert_eq!(progress.bytes().0, progress.bytes().1);
        Exported { sandbox, path, report }
    }

    fn whole(trace: &Trace, target: Target) -> Exported {
        Exported::new(trace, Scope { time: trace.span, lanes: &all_lanes(trace) }, target)
    }

    fn open(&self) -> Trace {
        let trace = self.sandbox.load();
        assert_eq!(trace.warnings, [""; 0]);
        trace
    }

    fn text(&self) -> String {
        std::fs::read_to_string(&self.path).unwrap()
    }

    #[track_caller]
    fn assert_lost(&self, parts: &[&str]) {
        let (losses, has) =
            (&self.report.losses, |part: &&str| self.report.losses.iter().any(|loss| loss.contains(part)));
        assert!(parts.iter().all(has) && losses.len() == parts.len(), "{losses:#?} are not {parts:?}");
    }
}

fn whole_profile(trace: &Trace) -> crate::model::FlatCosts {
    crate::model::profile(trace, Scope { time: trace.span, lanes: &all_lanes(trace) })
}
