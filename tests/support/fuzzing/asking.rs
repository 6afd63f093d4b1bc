//! Asks an engine all that can be asked about a trace.

use std::path::Path;

use traceloom::engine::*;
use traceloom::files::Existing;
use traceloom::query::messages::MatrixWindow;
use traceloom::query::tree::{Aspect, Column, Measure, Shape, TreeView, Unfolding};
use traceloom::query::{Search, Seek};
use traceloom::render::raster::Frame;
use traceloom::render::{Highlight, Spacing, Style};

pub fn every_request(overview: &Overview, height: usize) -> Vec<Request> {
    let region = || Region { hidden: vec!["*l*".into(); height % 2], ..Region::new(overview.span, Default::default()) };
    let style = || Style { highlight: Some(Highlight::Search(Search::glob("*"))), ..Style::default() };
    let frame = Frame::new(50, height, Spacing::folded_if(height.is_multiple_of(3)));
    let picture = |subject| {
        Request::Picture(PictureRequest {
            subject,
            region: region(),
            style: style(),
            frame,
            delivery: Delivery::ExactOnly,
        })
    };
    let table = |view| {
        let measures = overview.metric_names().into_iter().map(Measure::Metric).chain([Measure::Time]);
        let columns = measures.flat_map(|measure| {
            [Aspect::InclusiveShare, Aspect::Deviation].map(|aspect| Column { measure: measure.clone(), aspect })
        });
        let shape = Shape {
            view,
            is_lexical: true,
            unfolding: Unfolding { depth: 99, ..Unfolding::default() },
            ..Shape::default()
        };
        Request::Table(TableRequest {
            region: region(),
            style: Some(style()),
            columns: columns.collect(),
            shape,
            rows: 0..99,
        })
    };
    let others = [
        Request::Lanes(Default::default()),
        Request::Counters(region()),
        Request::Findings(region()),
        Request::Pack(region()),
        Request::Stacks { region: region(), style: style() },
        Request::Durations { region: region(), function: "*".into() },
        Request::Seek { region: region(), search: Search::glob("*"), seek: Seek::Before(overview.span.start, None) },
        Request::Overlay { region: region(), columns: 9 },
        Request::Matrix { region: region(), window: MatrixWindow { parties: MatrixWindow::WHOLE, most_cells: 2 } },
        Request::Series {
            region: region(),
            counters: overview.counters.iter().map(|counter| counter.name.clone()).collect(),
            columns: 9,
        },
    ];
    let pictures = [Subject::Lanes, Subject::Summary, Subject::Stack(0..5)].map(picture);
    pictures
        .into_iter()
        .chain([TreeView::TopDown, TreeView::Callers, TreeView::Flat].map(table))
        .chain(others)
        .collect()
}

pub fn engine_in(scratch: &Path) -> Engine {
    Engine::new(Cache::at(scratch.join("cache")), |_| {})
}

pub fn order_of(path: &Path) -> Order {
    Order { source: Source::Path(path.to_owned()), time_unit: None, snapshots: Snapshots::WhenComplete }
}

/// What went wrong, if anything did. `variety` chooses among the sizes of pictures and the formats to export in.
pub fn try_out(order: Order, scratch: &Path, variety: usize) -> Option<String> {
    let mut engine = engine_in(scratch);
    let overview = match engine.ask(Request::Open(order), drop) {
        Answer::Opened(overview) => overview,
        Answer::Failed(cause) if cause.contains("/trace") => return None,
        other => return Some(format!("opening gives {other:?}")),
    };
    let target = [Target::Paje, Target::Vite, Target::Otf, Target::Tau, Target::Chrome, Target::Csv][variety % 6];
    let (region, path) =
        (Region::new(overview.span, Default::default()), scratch.join(format!("export{}", variety % 6)));
    let export = Request::Export(ExportRequest { region, target, path, existing: Existing::Replace });
    if matches!(engine.ask(export, drop), Answer::Failed(cause) if cause.contains("bug")) {
        return Some(format!("{target:?} is not exported"));
    }
    every_request(&overview, 1 + variety % 80).into_iter().find_map(|request| match engine.ask(request.clone(), drop) {
        Answer::Failed(cause) => Some(format!("{:.20}: {cause}", format!("{request:?}"))),
        _ => None,
    })
}
