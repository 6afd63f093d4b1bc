//! Pictures of a `trace.db`, beside the least that any scan of it takes.

use std::process::Command;

use traceloom::engine::{Delivery, PictureRequest, Request};
use traceloom::query::Search;
use traceloom::render::{Highlight, Style};

use crate::SUM_MAPPED;
use crate::measure::{answer_time, medians, run};
use crate::report::{ratio_within, time};
use crate::subject::{Subject, picture_of};

const TABLE: &str = "Drawing a `trace.db`";

pub fn benchmark(subject: &Subject) {
    let file = subject.path.join("trace.db");
    if !file.exists() {
        return;
    }
    let (mut limit, mut render) = (Command::new(std::env::current_exe().unwrap()), subject.render(&subject.path));
    limit.arg(SUM_MAPPED).arg(file);
    let (engine, overview) = subject.open();
    let engine = std::cell::RefCell::new(engine);
    let paint = |highlight| {
        let whole = picture_of(subject.unseen(overview.span), Delivery::ExactOnly);
        let request = PictureRequest { style: Style { highlight, ..Style::default() }, ..whole };
        answer_time(&mut engine.borrow_mut(), Request::Picture(request))
    };
    let [limit, first, again, further, lit] = medians([
        &mut || run(&mut limit),
        &mut || {
            subject.empty_cache();
            run(&mut render)
        },
        &mut || run(subject.render(&subject.path).arg("--level=leaf")),
        &mut || paint(None),
        &mut || paint(Some(Highlight::Search(Search::glob("*MPI_*")))),
    ]);
    let [first_target, further_target] = match subject.name {
        "deep" => [3.5, 1.5].map(Some),
        "wide" => [5.0, 2.5].map(Some),
        _ => [None; 2],
    };
    subject.add(TABLE, "The limit", time(limit));
    subject.add(TABLE, "First `render`", ratio_within(first, limit, first_target));
    subject.add(TABLE, "Another `render`", ratio_within(again, limit, None));
    subject.add(TABLE, "Each further picture", ratio_within(further, limit, further_target));
    subject.add(TABLE, "With a highlight", ratio_within(lit, limit, None));
}
