//! Every command, as a whole process, on a trace that has been opened before.

use crate::measure::{medians, run};
use crate::report::time;
use crate::subject::Subject;

pub fn benchmark(subject: &Subject) {
    let middle = format!("--at={}ns", subject.open().1.span.duration().0 / 2);
    // An index serves only the program that wrote it.
    run(subject.traceloom().arg("info").arg(&subject.path));
    for (column, words) in [
        ("`info`", &["info"][..]),
        ("`lanes`", &["lanes"]),
        ("`stack`", &["stack", &middle]),
        ("`profile`", &["profile"]),
        ("with `--spread`", &["profile", "--spread"]),
        ("`--view tree`", &["profile", "--view=tree"]),
        ("`counters`", &["counters"]),
    ] {
        let mut command = subject.traceloom();
        command.args(words).arg(&subject.path).stderr(std::process::Stdio::null());
        let [milliseconds] = medians([&mut || run(&mut command)]);
        subject.add("Commands", column, time(milliseconds));
    }
}
