//! The fuzzer's targets, which the tests run too. Each panics on a fault.

mod asking;
mod bundle;
mod index;

use std::fs;
use std::path::Path;

use traceloom::engine::*;
use traceloom::formats::{self, Folder, Input, ReadError};
use traceloom::query::Formula;
use traceloom::query::filter::LaneFilter;
use traceloom::render::Spacing;
use traceloom::render::raster::Frame;
use traceloom::saved_view::SavedView;
use traceloom::trace::{Lifetime, Progress, Scratch, Trace, TraceBuilder, Watch};

pub use asking::{engine_in, try_out};
pub use bundle::bundle;

use super::otf2;
use super::run::Run;
use asking::{every_request, order_of};
use bundle::unbundle;
use index::{Indexed, WRITERS};

const RUN: Run = Run { ranks: 2, threads: 2, steps: 1, seed: 7 };

/// Gives whether its input was accepted.
pub type Target = Box<dyn FnMut(&[u8]) -> bool>;

/// Any other name is that of a format. The target has `scratch` to itself.
pub fn target(name: &str, scratch: &Path) -> Target {
    let _ = fs::remove_dir_all(scratch);
    let (scratch, trace) = (scratch.to_owned(), scratch.join("trace"));
    let text = |input: &[u8]| String::from_utf8_lossy(input).into_owned();
    match name {
        "queries" => Box::new(move |input| {
            unbundle(input, &trace);
            assert_eq!(try_out(order_of(&trace), &scratch, input.len()), None);
            true
        }),
        "index" => {
            let all = indexed(&scratch);
            Box::new(move |input| {
                input.split_first().is_some_and(|(&choice, columns)| {
                    all[usize::from(choice) % all.len()].try_with(columns, usize::from(choice) / all.len())
                })
            })
        }
        "filter" => {
            otf2::write(&trace, RUN, otf2::USUAL);
            let lanes = read(&trace, &scratch).unwrap().lanes;
            Box::new(move |input| {
                let shown = LaneFilter::showing(&text(input)).select(&lanes);
                let shown = shown.inspect(|shown| assert!(shown.is_sorted() && shown.len() <= lanes.count()));
                shown.inspect_err(|fault| assert!(fault.pointing_into(&text(input)).contains('^'))).is_ok()
            })
        }
        "formula" => Box::new(move |input| {
            let formula = Formula::parse(&text(input), &["CPU é (s)".into()]);
            let formula = formula.inspect(|own| assert!(own.evaluate(&[2.0; 9]).is_none_or(f64::is_finite)));
            formula.inspect_err(|fault| assert!(fault.pointing_into(&text(input)).contains('^'))).is_ok()
        }),
        "view" => {
            let (mut engine, overview) = opened(&scratch);
            Box::new(move |input| try_view(&text(input), &mut engine, &overview).is_some())
        }
        "request" => {
            let (mut engine, _) = opened(&scratch);
            Box::new(move |input| match postcard::from_bytes(input) {
                // A path or a host that the fuzzer has made up could be anyone's.
                Err(_) | Ok(Request::Open(_) | Request::Browse(_) | Request::Export(_) | Request::Source(_)) => false,
                Ok(request) => !matches!(engine.ask(request, drop), Answer::Failed(_)),
            })
        }
        "answer" => Box::new(|input| match postcard::from_bytes(input) {
            Ok(Answer::Lanes(Ok(Selection { table, .. }))) if table.is_sound() => {
                table.iter().for_each(|(lane, _)| drop(table.title(lane)));
                true
            }
            answer => answer.is_ok(),
        }),
        _ => Box::new(move |input| {
            unbundle(input, &trace);
            read(&trace, &scratch).is_ok()
        }),
    }
}

/// Without the loader's threads and the cache, which would take most of the time.
fn read(path: &Path, scratch: &Path) -> Result<Trace, ReadError> {
    let (scratch, progress) = (Scratch(scratch.join("cache")), Progress::default());
    let mut folder = Folder::at(path, scratch.clone())?;
    if let Some(archive) = folder.file("run.tar") {
        folder = folder.unpack(archive, &Watch::default(), &progress)?;
    }
    let (format, main) = formats::recognise(&folder)?;
    let builder = TraceBuilder::new(format.name, format.recording, scratch, Lifetime::Process, progress);
    format.read_into(&Input { folder: &folder, main, time_unit: None }, &builder)?;
    builder.total_up();
    Ok(builder.finish())
}

pub fn indexed(scratch: &Path) -> Vec<Indexed> {
    WRITERS.iter().enumerate().map(|(number, &write)| Indexed::new(scratch.join(number.to_string()), write)).collect()
}

fn opened(scratch: &Path) -> (Engine, Overview) {
    otf2::write(&scratch.join("trace"), RUN, otf2::USUAL);
    let mut engine = engine_in(scratch);
    match engine.ask(Request::Open(order_of(&scratch.join("trace"))), drop) {
        Answer::Opened(overview) => (engine, overview),
        other => panic!("{other:?}"),
    }
}

fn try_view(text: &str, engine: &mut Engine, overview: &Overview) -> Option<()> {
    let view = SavedView::parse(text).ok()?;
    SavedView::parse(&view.to_json().unwrap()).unwrap();
    view.to_command_line(&["traceloom"]);
    let picture = PictureRequest {
        subject: Subject::Lanes,
        region: view.region(overview.span).ok()?,
        style: view.style(&Default::default()),
        frame: Frame::new(20, 8, Spacing::folded_if(false)),
        delivery: Delivery::ExactOnly,
    };
    matches!(engine.ask(Request::Picture(picture), drop), Answer::Picture(_)).then_some(())
}

/// With their targets' names: all but the traces.
pub fn other_seeds() -> Vec<(&'static str, Vec<u8>)> {
    let scratch = tempfile::tempdir().unwrap();
    let view = r##"{"version": 2, "time": "1us..20us", "lanes": "rank=0-1", "layer": "all", "hide": ["f*"], "fold": true,
        "rows": {"start": 0, "end": 3}, "order": {"function": "MPI*", "time": "2us..", "least_first": true},
        "level": "waits", "mode": "longest", "colours": [{"pattern": "MPI_*", "colour": "#ff0000", "exact": false}],
        "search": {"text": "^MPI_(Wait|Test)", "syntax": "regex"}, "crosshair": {"lane": 1, "time_ns": 16},
        "columns": ["time", {"derived": {"name": "per call", "formula": "time / calls"}}]}"##;
    let mut seeds = Vec::from(
        [
            ("filter", r#"rank=0:15:2,7-9 thread>=1 or !kind=gpu name="Tä*" or segments>10 name~a+"#),
            ("formula", "-max({CPU é (s)} / 1e9, sqrt(calls)^2) * (time - 3)"),
            ("view", view),
        ]
        .map(|(name, text)| (name, text.as_bytes().to_vec())),
    );
    let (mut engine, overview) = opened(scratch.path());
    for request in every_request(&overview, 9) {
        seeds.push(("request", postcard::to_vec(&request).unwrap()));
        seeds.push(("answer", postcard::to_vec(&engine.ask(request, drop)).unwrap()));
    }
    seeds.push(("answer", postcard::to_vec(&Answer::Opened(overview)).unwrap()));
    for (choice, own) in (0..).zip(indexed(scratch.path())) {
        seeds.push(("index", [&[choice], own.columns()].concat()));
    }
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_dir_all("run", scratch.path().join("trace")).unwrap();
    fs::write(scratch.path().join("run.tar"), archive.into_inner().unwrap()).unwrap();
    seeds.push(("archive", bundle(scratch.path(), &["run.tar".to_owned()])));
    seeds
}
