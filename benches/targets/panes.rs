//! Each pane beside an exact picture of the same scope.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use traceloom::engine::{self, *};
use traceloom::query::chart::Layout;
use traceloom::query::filter::LaneFilter;
use traceloom::query::messages::MatrixWindow;
use traceloom::query::tree::{Aspect, Column, Measure, RowId, Shape, Sort, TreeView, Unfolding};
use traceloom::query::{LaneOrder, Search, Seek};
use traceloom::render::raster::Frame;
use traceloom::render::{Spacing, Style};
use traceloom::trace::{Nanos, TimeRange};

use crate::measure::{medians, timed};
use crate::subject::{Subject, at_most, picture_of};

const MOST_PICTURES: f64 = 3.0;

type Pane<'a> = (&'static str, Box<dyn Fn(Region) -> Request + 'a>);

fn table(region: Region, view: TreeView, first_row: usize) -> TableRequest {
    let amounts = [Aspect::Exclusive, Aspect::ExclusiveShare, Aspect::Inclusive, Aspect::InclusiveShare, Aspect::Calls];
    let aspects = amounts.into_iter().chain(Aspect::SPREAD.into_iter().filter(|_| view == TreeView::Functions));
    let columns: Vec<Column> = aspects.map(|aspect| Column { measure: Measure::Time, aspect }).collect();
    let unfolding =
        Unfolding { hot_path: (view != TreeView::Functions).then_some(RowId::ROOT), ..Unfolding::default() };
    let shape = Shape {
        view,
        unfolding,
        sort: Sort { column: columns.get(if view == TreeView::Functions { 0 } else { 2 }).cloned(), reversed: false },
        ..Shape::default()
    };
    TableRequest { region, style: Some(Style::default()), columns, shape, rows: first_row..first_row + 600 }
}

/// `function` is the one to chart and search for.
fn panes<'a>(overview: &'a Overview, function: &'a str) -> Vec<Pane<'a>> {
    let picture = |region: Region, subject, frame| {
        Request::Picture(PictureRequest { subject, region, frame, ..picture_of(overview.span, Delivery::ExactOnly) })
    };
    let low = Frame::new(1600, 300, Spacing::Gaps);
    let tree = |view| Box::new(move |region| Request::Table(table(region, view, 0)));
    let mut panes: Vec<Pane> = vec![
        ("Depth", Box::new(move |region| picture(Region { rows: 0..1, ..region }, engine::Subject::Stack(0..20), low))),
        ("Summary", Box::new(move |region| picture(region, engine::Subject::Summary, low))),
        ("Function table", tree(TreeView::Functions)),
        (
            "Time per rank",
            Box::new(|region| {
                let (function, layout) = (function.into(), Layout::ByRank);
                Request::Distribution(DistributionRequest {
                    region,
                    function,
                    metric: None,
                    with_callees: false,
                    by_rank: true,
                    layout,
                })
            }),
        ),
        ("Call durations", Box::new(|region| Request::Durations { region, function: function.into() })),
        ("Top-down tree", tree(TreeView::TopDown)),
        ("Callers", tree(TreeView::Callers)),
        ("Flat tree", tree(TreeView::Flat)),
        ("Search", Box::new(|region| Request::Seek { region, search: Search::glob(function), seek: Seek::Longest })),
        (
            "Lane order",
            Box::new(|region| {
                let order = LaneOrder { function: function.to_owned(), time: region.time, least_first: false };
                Request::Lanes(LaneFilter { order: Some(order), ..region.filter })
            }),
        ),
        (
            "Folded threads",
            Box::new(move |region| picture(region, engine::Subject::Lanes, Frame::new(1600, 900, Spacing::Folded))),
        ),
    ];
    if overview.events.is_some_and(|events| events.messages > 0) {
        let window = || MatrixWindow { parties: MatrixWindow::WHOLE, most_cells: 128 };
        panes.push(("Arrows", Box::new(|region| Request::Overlay { region, columns: 533 })));
        panes.push(("Matrix", Box::new(move |region| Request::Matrix { region, window: window() })));
    }
    if let Some(counter) = overview.counters.last() {
        panes.push(("Counter table", Box::new(Request::Counters)));
        panes.push((
            "Counter plot",
            Box::new(|region| Request::Series { region, counters: vec![counter.name.clone()], columns: 1600 }),
        ));
        panes.push((
            "Heat map",
            Box::new(|region| Request::HeatMap { region, counter: counter.name.clone(), size: [1600, 300] }),
        ));
    }
    panes
}

fn answer_time(engine: &RefCell<Engine>, request: Request) -> Duration {
    timed(|| {
        let answer = engine.borrow_mut().ask(request, drop);
        assert!(!matches!(answer, Answer::Failed(_) | Answer::Cancelled), "{answer:?}");
    })
}

/// Reports the slowest pane of each scope. With `is_listed`, all of them.
pub fn benchmark(subject: &Subject, is_listed: bool) {
    let (engine, overview) = subject.open();
    let (engine, span, nudge) = (RefCell::new(engine), overview.span, Cell::new(0));
    let whole = Region::new(span, LaneFilter::default());
    let Answer::Table(top) = engine.borrow_mut().ask(Request::Table(table(whole, TreeView::Functions, 0)), drop) else {
        panic!()
    };
    let most_frequent =
        top.rows.iter().max_by_key(|entry| entry.row.values[4].size() as u64).filter(|_| overview.events.is_some());
    let function = &most_frequent.unwrap_or(&top.rows[0]).row.name;
    let tenth = Nanos(span.duration().0 / 10);
    for (scope, time) in [("the whole run", span), ("a tenth", TimeRange::new(span.middle(), span.middle() + tenth))] {
        // A nanosecond less each time, so that nothing is remembered.
        let region = || {
            nudge.set(nudge.get() + 1);
            Region::new(TimeRange { start: time.start + Nanos(nudge.get()), ..time }, LaneFilter::default())
        };
        let measure = |(name, request): &Pane| {
            let [picture, pane] = medians([
                &mut || answer_time(&engine, Request::Picture(picture_of(region().time, Delivery::ExactOnly))),
                &mut || answer_time(&engine, request(region())),
            ]);
            (*name, pane, pane / picture)
        };
        let mut results: Vec<(&str, f64, f64)> = panes(&overview, function).iter().map(measure).collect();
        results.sort_by(|a, b| b.2.total_cmp(&a.2));
        for (name, milliseconds, ratio) in results.into_iter().take(if is_listed { usize::MAX } else { 1 }) {
            let what = if is_listed { format!("{name}, {scope}") } else { format!("Slowest pane for {scope}: {name}") };
            subject.row(
                &what,
                &format!("{milliseconds:.0} ms"),
                &format!("{ratio:.2} x a picture"),
                &at_most(ratio, MOST_PICTURES, " x"),
            );
        }
    }
}

/// For an input with a million functions.
pub fn benchmark_long_table(subject: &Subject) {
    let (engine, overview) = subject.open();
    let (engine, round) = (RefCell::new(engine), Cell::new(0));
    let request = |first_row, aspect| {
        let region = Region::new(
            TimeRange { start: overview.span.start + Nanos(round.get()), ..overview.span },
            LaneFilter::default(),
        );
        let mut request = table(region, TreeView::Functions, first_row);
        request.shape.sort.column = Some(Column { measure: Measure::Time, aspect });
        answer_time(&engine, Request::Table(request))
    };
    let times = medians([
        &mut || {
            round.set(round.get() + 1);
            request(0, Aspect::Exclusive)
        },
        &mut || request(0, Aspect::Max),
        &mut || request(700_000, Aspect::Max),
    ]);
    for (measure, milliseconds) in
        ["Function table for a new scope", "Sorting it anew", "Scrolling to another page"].into_iter().zip(times)
    {
        subject.row(measure, &format!("{milliseconds:.1} ms"), "", "");
    }
}
