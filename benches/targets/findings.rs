//! The analysis of a whole run, beside the trace's first opening.

use std::process::Stdio;

use traceloom::engine::{Region, Request};

use crate::measure::{answer_time, medians, peak_private_memory, read_all, run};
use crate::report::{judged, ratio_within, time};
use crate::subject::Subject;

const TABLE: &str = "Findings";

pub fn benchmark(subject: &Subject) {
    let findings = || {
        let mut command = subject.traceloom();
        command.arg("findings").arg(&subject.path).stdout(Stdio::null()).stderr(Stdio::null());
        command
    };
    read_all(&subject.path);
    let opening = &mut || {
        subject.empty_cache();
        run(&mut subject.render(&subject.path))
    };
    let [first, analysis] = medians([opening, &mut || run(&mut findings())]);
    subject.add(TABLE, "First `render`", time(first));
    subject.add(TABLE, "`findings`", ratio_within(analysis, first, subject.name.starts_with("otf2").then_some(2.0)));
    let peak = peak_private_memory(&mut findings());
    subject.add(
        TABLE,
        "Its memory",
        peak.map(|peak| judged(format!("{peak:.0} MB"), peak <= 300.0)).unwrap_or_default(),
    );

    let (mut engine, overview) = subject.open();
    let tenth = overview.span.edges(10)[4..6].to_owned();
    let tenth = || subject.unseen(traceloom::trace::TimeRange::new(tenth[0], tenth[1]));
    let [zoomed] =
        medians([&mut || answer_time(&mut engine, Request::Findings(Region::new(tenth(), Default::default())))]);
    subject.add(TABLE, "Then a tenth", time(zoomed));
}
