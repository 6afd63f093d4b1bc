//! Pictures of a `trace.db`, beside the least that any scan of it takes.

use std::cell::RefCell;
use std::process::Command;

use traceloom::engine::{Answer, Delivery, PictureRequest, Request};
use traceloom::query::Search;
use traceloom::render::{Highlight, Style};

use crate::SUM_MAPPED;
use crate::measure::{medians, run, timed};
use crate::subject::{Subject, at_most, picture_of};

/// `targets` are for a whole `render` and for each further picture, as multiples of the limit.
pub fn benchmark(subject: &Subject, [first_target, further_target]: [f64; 2]) {
    let (mut limit, mut render) = (Command::new(std::env::current_exe().unwrap()), subject.render(&subject.path));
    limit.arg(SUM_MAPPED).arg(subject.path.join("trace.db"));
    let (engine, overview) = subject.open();
    let engine = RefCell::new(engine);
    let paint = |request: PictureRequest| {
        timed(|| assert!(matches!(engine.borrow_mut().ask(Request::Picture(request), drop), Answer::Picture(_))))
    };
    let whole = picture_of(overview.span, Delivery::ExactOnly);
    let highlighted = Style { highlight: Some(Highlight::Search(Search::glob("*MPI_*"))), ..Style::default() };
    let [limit, first, further, lit, preview] = medians([
        &mut || run(&mut limit),
        &mut || run(&mut render),
        &mut || paint(whole.clone()),
        &mut || paint(PictureRequest { style: highlighted.clone(), ..whole.clone() }),
        &mut || subject.first_preview(),
    ]);
    subject.row("The limit: map and sum the file", &format!("{limit:.0} ms"), "", "");
    for (measure, milliseconds, target) in [
        ("`render`, whole process", first, Some(first_target)),
        ("Each further exact picture", further, Some(further_target)),
        ("The same with a highlight", lit, None),
    ] {
        let (ratio, result) = (milliseconds / limit, format!("{milliseconds:.0} ms"));
        let target = target.map(|most| at_most(ratio, most, " x")).unwrap_or_default();
        subject.row(measure, &result, &format!("{ratio:.2} x the limit"), &target);
    }
    subject.report_preview("First preview after opening", preview);
}
