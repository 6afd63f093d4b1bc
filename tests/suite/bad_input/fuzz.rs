//! No spoiled file stops the engine, takes 10 s or takes 2 GB.

use std::fs;
use std::io::Read;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crossbeam_channel::RecvTimeoutError;
use traceloom::engine::*;
use traceloom::files::Existing;
use traceloom::query::messages::MatrixWindow;
use traceloom::query::tree::{Aspect, Column, Measure, Shape, TreeView, Unfolding};
use traceloom::query::{Search, Seek};
use traceloom::render::raster::Frame;
use traceloom::render::{Highlight, Spacing, Style};

use super::{SEEDS, rounds, spoil};
use crate::support::tau_profile::gzipped;

const LONGEST: Duration = Duration::from_secs(10);
const MOST_KILOBYTES: u64 = 2 << 20;

fn every_request(overview: &Overview, height: usize) -> Vec<Request> {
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

/// What went wrong, if anything did.
fn try_out(order: Order, scratch: PathBuf, round: usize) -> Option<String> {
    let mut engine = Engine::new(Cache::at(scratch.join("cache")), |_| {});
    let overview = match engine.ask(Request::Open(order), drop) {
        Answer::Opened(overview) => overview,
        Answer::Failed(cause) if cause.contains("/trace") => return None,
        other => return Some(format!("opening gives {other:?}")),
    };
    let target = [Target::Paje, Target::Vite, Target::Otf, Target::Tau, Target::Chrome, Target::Csv][round % 6];
    let (region, path) = (Region::new(overview.span, Default::default()), scratch.join(format!("export{}", round % 6)));
    let export = Request::Export(ExportRequest { region, target, path, existing: Existing::Replace });
    if matches!(engine.ask(export, drop), Answer::Failed(cause) if cause.contains("bug")) {
        return Some(format!("{target:?} is not exported"));
    }
    every_request(&overview, 1 + round % 80).into_iter().find_map(|request| match engine.ask(request.clone(), drop) {
        Answer::Failed(cause) => Some(format!("{:.20}: {cause}", format!("{request:?}"))),
        _ => None,
    })
}

fn private_kilobytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.split_once("RssAnon:")?.1.split_whitespace().next()?.parse().ok()
}

/// Work that runs away cannot be stopped, and so ends the whole process.
fn within_limits<T: Send + 'static>(case: &str, work: impl FnOnce() -> T + Send + 'static) -> T {
    let ((sender, outcome), started) = (crossbeam_channel::bounded(1), Instant::now());
    std::thread::spawn(move || sender.send(work()));
    loop {
        match outcome.recv_timeout(Duration::from_millis(50)) {
            Err(RecvTimeoutError::Timeout)
                if started.elapsed() < LONGEST && private_kilobytes() < Some(MOST_KILOBYTES) => {}
            Err(RecvTimeoutError::Timeout) => {
                let message =
                    format!("{case} has run away, to {:?} kB after {:?}\n", private_kilobytes(), started.elapsed());
                std::io::Write::write_all(&mut std::io::stderr(), message.as_bytes()).unwrap();
                std::process::abort()
            }
            outcome => return outcome.unwrap(),
        }
    }
}

#[test]
fn no_spoiled_file_stops_the_engine() {
    let (seeds, mut faults) = (SEEDS.map(|(name, make)| (name, make())), Vec::new());
    for (round, (name, sandbox)) in rounds(60).flat_map(|round| seeds.iter().map(move |seed| (round, seed))) {
        let mut random = fastrand::Rng::with_seed(round << 32 | u64::from(crc32fast::hash(name.as_bytes())));
        let path = sandbox.trace().join(random.choice(sandbox.files()).unwrap());
        let (sound, mut bytes) = (fs::read(&path).unwrap(), Vec::new());
        let is_packed = random.u8(..4) > 0 && flate2::read::GzDecoder::new(&sound[..]).read_to_end(&mut bytes).is_ok();
        if !is_packed {
            bytes.clone_from(&sound);
        }
        spoil(&mut bytes, &mut random);
        fs::write(&path, if is_packed { gzipped(&bytes) } else { bytes }).unwrap();
        let (case, order, scratch) =
            (format!("{name}, round {round}, {}", path.display()), sandbox.order(), sandbox.path(""));
        let fault = within_limits(&case, move || try_out(order, scratch, round as usize));
        faults.extend(fault.map(|fault| format!("{case}: {fault}")).inspect(|fault| println!("{fault}")));
        fs::write(path, sound).unwrap();
    }
    assert!(faults.is_empty(), "{} faults, the first: {}", faults.len(), faults[0]);
}
