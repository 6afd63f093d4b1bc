//! A far engine beside a local one.

use std::collections::BTreeSet;

use traceloom::engine::*;
use traceloom::files::Existing;
use traceloom::query::chart::Layout;
use traceloom::query::filter::LaneFilter;
use traceloom::query::messages::MatrixWindow;
use traceloom::query::tree::{Aspect, Column, Measure, RowId, Shape, TreeView, Unfolding};
use traceloom::query::{Level, Search, Seek};
use traceloom::render::figure::FigureFormat;
use traceloom::render::raster::Frame;
use traceloom::render::{ColourRule, Rgb, Spacing, Style, Theme};
use traceloom::trace::{Nanos, TimeRange};

use super::cut_link;
use crate::bad_input::{rounds, spoil};
use crate::program::*;
use crate::same_run::{SMALL_RUN, sandbox_of};
use crate::support::tau_profile::Form;
use crate::tau_profiles::profile_of;

pub fn open(engine: &mut Engine, path: &str) -> Answer {
    let order = Order { source: Source::at(path.into()), time_unit: None, snapshots: Snapshots::AsLanesLoad };
    match engine.ask(Request::Open(order), drop) {
        Answer::Opened(overview) => Answer::Opened(Overview { revision: Revision::default(), ..overview }),
        other => other,
    }
}

pub fn engine_of(sandbox: &Sandbox) -> Engine {
    Engine::new(Cache::at(sandbox.path("cache")), |_| {})
}

fn picture(subject: Subject, region: Region, level: Level) -> Request {
    let (style, frame) = (Style { level, ..Style::default() }, Frame::new(1100, 640, Spacing::Gaps));
    Request::Picture(PictureRequest { subject, region, style, frame, delivery: Delivery::Progressive })
}

/// All kinds but those that name a path on either side.
pub fn requests(overview: &Overview, function: &str) -> Vec<Request> {
    let (all, style) = (|| Region::new(overview.span, LaneFilter::default()), Style::default);
    let middle = TimeRange::new(overview.span.middle(), overview.span.middle() + Nanos(1));
    let spot = || Region { time: middle, rows: 0..1, ..all() };
    let counter = || overview.counters.last().map_or("none".into(), |counter| counter.name.clone());
    let table = |view| {
        let columns = [Aspect::Exclusive, Aspect::Calls].map(|aspect| Column { measure: Measure::Time, aspect }).into();
        let unfolding = Unfolding { hot_path: Some(RowId::ROOT), ..Unfolding::default() };
        let shape = Shape { view, unfolding, ..Shape::default() };
        Request::Table(TableRequest { region: all(), style: Some(style()), columns, shape, rows: 0..usize::MAX })
    };
    vec![
        Request::Lanes(LaneFilter::showing("rank=")),
        Request::Lanes(LaneFilter::showing("rank=1-2")),
        picture(Subject::Lanes, all(), Level::Auto),
        picture(Subject::Lanes, all(), Level::Waits),
        picture(Subject::Summary, all(), Level::Group),
        picture(Subject::Stack(0..9), Region { rows: 0..1, ..all() }, Level::Auto),
        Request::Figure(FigureRequest {
            region: all(),
            style: style(),
            title: "Run".to_owned(),
            size: [900, 500],
            text_size: Some(20),
            spacing: Spacing::Gaps,
            theme: Theme::Light,
            format: FigureFormat::Svg,
            shows_events: true,
            shows_path: true,
        }),
        Request::Legend(LegendRequest {
            region: all(),
            style: style(),
            search: String::new(),
            order: Default::default(),
            rows: 2..9,
        }),
        Request::Probe { region: spot(), style: style(), depth: None },
        Request::Stacks { region: Region { time: middle, ..all() }, style: style() },
        Request::Arguments { region: spot(), function: function.into() },
        table(TreeView::Functions),
        table(TreeView::TopDown),
        table(TreeView::Callers),
        Request::Distribution(DistributionRequest {
            region: all(),
            function: function.into(),
            metric: None,
            with_callees: false,
            by_rank: true,
            layout: Layout::ByRank,
        }),
        Request::Durations { region: all(), function: function.into() },
        Request::Seek { region: all(), search: Search::glob("*MPI*"), seek: Seek::Longest },
        Request::Overlay { region: all(), columns: 300 },
        Request::Findings(all()),
        Request::CriticalPath { region: all(), columns: 300 },
        Request::Matrix { region: all(), window: MatrixWindow { parties: MatrixWindow::WHOLE, most_cells: 5 } },
        Request::Series { region: all(), counters: vec![counter()], columns: 300 },
        Request::HeatMap { region: all(), counter: counter(), size: [300, 7] },
        Request::Source(SourceRequest {
            file: "solver.c".into(),
            roots: vec![concat!(env!("CARGO_MANIFEST_DIR"), "/assets").into()],
            allowed: Vec::new(),
        }),
        Request::Counters(all()),
        Request::Differing { region: all(), most: 1 },
        Request::Pack(all()),
        Request::CountMatches(vec![ColourRule { pattern: "*MPI*".to_owned(), colour: Rgb([1, 2, 3]), exact: false }]),
    ]
}

fn kind_of(answer: &Answer) -> String {
    let json = serde_json::to_value(answer).unwrap();
    json.as_object().map_or(json.to_string(), |fields| fields.keys().next().unwrap().clone())
}

/// Without what follows the order of loading: the ids of a table's rows, and the order of a packed profile's lists.
fn essence(answer: &Answer, sandbox: &Sandbox) -> Vec<u8> {
    if let Answer::Table(table) = answer {
        let mut table = table.clone();
        let ids = table.rows.iter_mut().map(|own| &mut own.row.id).chain(&mut table.hot_path);
        ids.chain(table.hot_end.iter_mut().map(|(id, _)| id)).for_each(|id| *id = RowId::ROOT);
        return postcard::to_vec(&table).unwrap();
    }
    let Answer::Packed(bytes) = answer else { return postcard::to_vec(answer).unwrap() };
    std::fs::write(sandbox.path("packed.ppk"), bytes).unwrap();
    ["profile", "counters"].map(|command| sandbox.json(&[command, "packed.ppk"]).to_string()).concat().into_bytes()
}

/// Whatever becomes of its bytes, decoding them ends, and takes no more memory than they can fill.
fn spoil_on_the_way(answer: &Answer) {
    let sound = postcard::to_vec(answer).unwrap();
    for round in rounds(3).filter(|_| sound.len() < 100_000) {
        let mut bytes = sound.clone();
        spoil(&mut bytes, &mut fastrand::Rng::with_seed(round));
        if let Ok(answer) = postcard::from_bytes::<Answer>(&bytes) {
            assert!(postcard::to_vec(&answer).unwrap().len() <= bytes.len());
        }
    }
}

#[test]
fn every_request_has_the_local_answer_also_after_the_link_is_cut() {
    let mut kinds = BTreeSet::new();
    let sandboxes =
        [Sandbox::with_sample(), small_v4(), sandbox_of(SMALL_RUN, 5), profile_of(SMALL_RUN, 3, Form::Merged)];
    for (number, sandbox) in sandboxes.iter().enumerate() {
        let (host, path) = (format!("same{number}"), sandbox.trace().display().to_string());
        let (address, mut near, mut far) = (sandbox.serve_as(&host), engine_of(sandbox), engine_of(sandbox));
        let function = sandbox.json(&["profile", "trace"])[0]["function"].as_str().unwrap().to_owned();
        let Answer::Opened(overview) = open(&mut near, &path) else { panic!() };
        for _ in 0..2 {
            assert_eq!(format!("{:?}", open(&mut far, &address)), format!("Opened({overview:?})"));
            for request in requests(&overview, &function) {
                let [near, far] = [&mut near, &mut far].map(|engine| engine.ask(request.clone(), drop));
                kinds.insert(kind_of(&far));
                let is_same = essence(&near, sandbox) == essence(&far, sandbox);
                spoil_on_the_way(&far);
                assert!(is_same, "{host}, {request:?}: {:.300}", format!("{far:?}"));
            }
            cut_link(&host);
            let answer = far.ask(Request::Lanes(LaneFilter::default()), drop);
            assert!(matches!(&answer, Answer::Disconnected(cause) if cause.contains(&host)), "{answer:?}");
        }
    }
    let wanted = "Arguments Chart Counters CriticalPath Differing Failed Figure Findings Found HeatMap Lanes Legend \
                  Matches Matrix Overlay Packed Picture Probe Series Source Stacks Table";
    assert_eq!(Vec::from_iter(kinds).join(" "), wanted);
}

#[test]
fn folders_are_listed_and_exports_arrive_here() {
    let (sandbox, here) = (Sandbox::with_sample(), Sandbox::new());
    let (address, mut far) = (sandbox.serve_as("folders"), engine_of(&here));
    let Answer::Listing(listing) = far.ask(Request::Browse("folders:".into()), drop) else { panic!() };
    let entry = listing.entries.iter().find(|entry| entry.is_trace).unwrap();
    assert_eq!(entry.path.to_str(), Some(&*address));

    let Answer::Opened(overview) = open(&mut far, &address) else { panic!() };
    let mut export = |target, path| {
        let region = Region::new(overview.span, LaneFilter::default());
        far.ask(Request::Export(ExportRequest { region, target, path, existing: Existing::Keep }), drop)
    };
    for (target, name) in [(Target::Otf, "cut"), (Target::Chrome, "cut.json")] {
        assert!(
            matches!(export(target, here.path(name)), Answer::Exported(Exported::Written(own)) if own.file.is_file())
        );
        assert!(matches!(export(target, here.path(name)), Answer::Exported(Exported::Exists)));
        assert!(here.run(&["compare", name, sandbox.trace().to_str().unwrap()]).out.contains("No difference"));
    }
    let beside = export(Target::Csv, sandbox.trace().join("cut.csv"));
    assert!(matches!(beside, Answer::Failed(cause) if cause.contains("trace's own folder")));
}

#[test]
fn the_last_of_many_pictures_is_whole_and_a_failed_opening_leaves_the_trace() {
    let (sandbox, other) = (Sandbox::with_sample(), small_v4());
    let (address, mut near, mut far) = (sandbox.serve_as("drag"), engine_of(&sandbox), engine_of(&sandbox));
    let Answer::Opened(overview) = open(&mut near, sandbox.trace().to_str().unwrap()) else { panic!() };
    open(&mut far, other.trace().to_str().unwrap());
    open(&mut far, &address);
    assert!(matches!(open(&mut far, "/nowhere"), Answer::Failed(_)));
    let step = |number: u64| {
        let time = TimeRange { start: overview.span.start + Nanos(number * 50_000_000), ..overview.span };
        picture(Subject::Lanes, Region::new(time, LaneFilter::default()), Level::Auto)
    };
    for number in 0..40 {
        far.submit(Topic::Main, step(number));
        std::thread::sleep(std::time::Duration::from_millis(number % 8));
    }
    let [Answer::Picture(near), Answer::Picture(far)] = [&mut near, &mut far].map(|own| own.ask(step(40), drop)) else {
        panic!()
    };
    assert!(near.image.pixels == far.image.pixels);
}
