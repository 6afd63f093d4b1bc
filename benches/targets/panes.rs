//! Each pane beside an exact picture of the same scope.

use std::cell::RefCell;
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

use crate::measure::{answer_time, medians, timed};
use crate::report::{ratio_within, time, time_within};
use crate::subject::{Subject, picture_of};

const TABLE: &str = "Panes";
const MOST_PICTURES: f64 = 3.0;
/// A pane that takes less than a frame meets its target, however quick the picture is.
const FRAME_MILLISECONDS: f64 = 16.0;

type Pane<'a> = (&'static str, Box<dyn Fn(Region) -> Request + 'a>);

pub fn table(region: Region, view: TreeView, first_row: usize) -> TableRequest {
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

/// How long a request goes on after it is cancelled, which is a third of the way through.
fn time_to_stop(engine: &mut Engine, request: Request, milliseconds: f64) -> Duration {
    let ticket = engine.submit(Topic::Main, request);
    std::thread::sleep(Duration::from_secs_f64(milliseconds / 3e3));
    engine.cancel(Topic::Main);
    timed(|| _ = engine.replies().iter().find(|reply| reply.ticket == ticket && reply.answer.is_last()))
}

/// Reports the slowest pane of each scope, and logs them all.
pub fn benchmark(subject: &Subject) {
    let (mut engine, overview) = subject.open();
    let whole = Region::new(overview.span, LaneFilter::default());
    let Answer::Table(top) = engine.ask(Request::Table(table(whole, TreeView::Functions, 0)), drop) else { panic!() };
    let most_frequent =
        top.rows.iter().max_by_key(|entry| entry.row.values[4].size() as u64).filter(|_| overview.events.is_some());
    let panes = panes(&overview, &most_frequent.unwrap_or(&top.rows[0]).row.name);
    let (engine, span) = (RefCell::new(engine), overview.span);
    let ask = |request| answer_time(&mut engine.borrow_mut(), request);
    let canvas: Pane = ("Picture", Box::new(|region| Request::Picture(picture_of(region.time, Delivery::ExactOnly))));
    let tenth = TimeRange::new(span.middle(), span.middle() + Nanos(span.duration().0 / 10));
    let mut slowest_stop = (0.0, "");
    // Both are too much for a trace that is read from the disk each time.
    for (scope, range) in [("Whole run", span), ("A tenth", tenth)].into_iter().skip(subject.exceeds_memory().into()) {
        let region = || Region::new(subject.unseen(range), LaneFilter::default());
        let mut measure = |(name, request): &Pane| {
            let [milliseconds] = medians([&mut || ask(request(region()))]);
            let stop = || time_to_stop(&mut engine.borrow_mut(), request(region()), milliseconds);
            let mut stops = [(); 3].map(|()| stop().as_secs_f64() * 1e3);
            stops.sort_by(f64::total_cmp);
            eprintln!("  {scope}, {name}: {}, stops in {}", time(milliseconds), time(stops[1]));
            slowest_stop = if stops[1] > slowest_stop.0 { (stops[1], *name) } else { slowest_stop };
            (milliseconds, *name)
        };
        let (picture, _) = measure(&canvas);
        let (slowest, name) = panes.iter().map(measure).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let most = (slowest > FRAME_MILLISECONDS).then_some(MOST_PICTURES);
        subject.add(TABLE, &format!("{scope}: picture"), time(picture));
        subject.add(
            TABLE,
            &format!("{scope}: slowest pane"),
            format!("{name}, {}", ratio_within(slowest, picture, most)),
        );
    }
    subject.add(TABLE, "Slowest to stop", format!("{}, {}", slowest_stop.1, time_within(slowest_stop.0, 20.0)));
}
