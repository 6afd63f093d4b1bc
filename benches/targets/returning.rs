//! What is to be instant once the first exact picture is done, and the same from a cold page cache.

use std::cell::RefCell;
use std::process::Command;

use traceloom::engine::{Delivery, Engine, Region, Request};
use traceloom::query::tree::TreeView;
use traceloom::trace::{Nanos, TimeRange};

use crate::SUM_MAPPED;
use crate::measure::{answer_time, evict, medians, run};
use crate::panes::table;
use crate::report::{ratio_within, time, time_within};
use crate::subject::{Subject, picture_of};

const MOST_MILLISECONDS: f64 = 100.0;
const LEAST_SEGMENTS: u64 = 100_000_000;

pub fn benchmark(subject: &Subject) {
    let (engine, overview) = subject.open();
    if overview.segments < LEAST_SEGMENTS {
        return;
    }
    let (engine, span, mut random) = (RefCell::new(engine), overview.span, fastrand::Rng::with_seed(1));
    let picture = |engine: &RefCell<Engine>, time| {
        answer_time(&mut engine.borrow_mut(), Request::Picture(picture_of(time, Delivery::Progressive)))
    };
    let functions = || Request::Table(table(Region::new(span, Default::default()), TreeView::Functions, 0));
    let tenth = Nanos(span.duration().0 / 10);
    picture(&engine, span);
    let times = medians([
        &mut || picture(&engine, span),
        &mut || {
            let start = span.start + Nanos(random.u64(..9 * tenth.0));
            picture(&engine, TimeRange::new(start, start + tenth))
        },
        // In a new engine, which has never made that table.
        &mut || answer_time(&mut subject.open().0, functions()),
    ]);
    for (column, milliseconds) in ["Back to the overview", "Into a tenth", "Whole-run function table"].iter().zip(times)
    {
        subject.add("After the first exact picture", column, time_within(milliseconds, MOST_MILLISECONDS));
    }
    drop(engine);
    if subject.path.join("trace.db").exists() {
        from_cold_cache(subject);
    }
}

fn from_cold_cache(subject: &Subject) {
    const TABLE: &str = "From a cold page cache";
    let go_cold = || [&subject.path, subject.scratch.path()].into_iter().for_each(evict);
    go_cold();
    let limit = run(Command::new(std::env::current_exe().unwrap()).arg(SUM_MAPPED).arg(subject.path.join("trace.db")));
    let limit = limit.as_secs_f64() * 1e3;
    subject.add(TABLE, "The limit", time(limit));
    subject.empty_cache();
    for (preview, exact) in [("First preview", "Exact picture"), ("Preview on opening again", "Exact picture again")] {
        go_cold();
        let [first, last] = subject.first_pictures().map(|time| time.as_secs_f64() * 1e3);
        subject.add(TABLE, preview, time_within(first, 200.0));
        subject.add(TABLE, exact, ratio_within(last, limit, None));
    }
}
