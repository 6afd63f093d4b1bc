//! `cargo bench -- [FOLDER] [deep|wide|tau]..`: times Traceloom beside its yardsticks. `docs/performance.md` explains
//! the rows.

mod inputs;
mod measure;
#[path = "../../tests/support/mod.rs"]
mod support;
mod window;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use measure::{medians, peak_private_memory, run, timed};
use traceloom::engine::{Answer, Delivery, Engine, PictureRequest, Region, Request, Snapshots, Source, Topic};
use traceloom::load::default_scratch;
use traceloom::render::raster::Frame;
use traceloom::render::{Highlight, Spacing, Style};
use traceloom::trace::TimeRange;

/// For these two the benchmark starts itself again, as they need a process of their own.
const SUM_MAPPED: &str = "--sum-mapped";
const FRAMES: &str = "--frames";
/// TAU's own reader counts the records of `tau` in this part of the time that `count_otf2` takes for its input.
const TAU_READER_PER_COUNT_OTF2: f64 = 0.90 / 1.03;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match arguments.split_first() {
        Some((mode, files)) if mode == SUM_MAPPED => {
            return measure::sum_mapped(&files.iter().map(PathBuf::from).collect::<Vec<_>>());
        }
        Some((mode, [input])) if mode == FRAMES => return window::print_frame_times(Path::new(input)),
        _ => {}
    }
    let folder = arguments.first().map_or_else(|| Path::new(env!("CARGO_TARGET_TMPDIR")).join("inputs"), PathBuf::from);
    println!("| Input | Measure | Result | Ratio | Target |\n|---|---|---|---|---|");
    for (name, targets) in [("deep", Some([3.5, 1.5])), ("wide", Some([5.0, 2.5])), ("tau", None)] {
        if arguments.len() < 2 || arguments.iter().any(|argument| argument == name) {
            inputs::ensure(&folder, name);
            benchmark(&folder, name, targets);
        }
    }
}

fn verdict(value: f64, most: f64, unit: &str) -> String {
    format!("{most}{unit}: {}", if value <= most { "met" } else { "**missed**" })
}

/// `targets` are for a whole `render` and for each further picture, as multiples of the limit.
fn benchmark(folder: &Path, name: &str, targets: Option<[f64; 2]>) {
    let input = folder.join(name);
    let is_scanned =
        |path: &PathBuf| path.ends_with("trace.db") || path.extension().is_some_and(|extension| extension == "trc");
    let mut limit = Command::new(std::env::current_exe().unwrap());
    limit.arg(SUM_MAPPED).args(input.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(is_scanned));
    let output = tempfile::tempdir().unwrap();
    let mut render = Command::new(env!("CARGO_BIN_EXE_traceloom"));
    render
        .arg("render")
        .arg(&input)
        .arg("-o")
        .arg(output.path().join("figure.png"))
        .env("TRACELOOM_DATA_DIR", output.path());

    let mut engine = Engine::new(default_scratch(), |_| {});
    let open = Request::Open { source: Source::Path(input.clone()), snapshots: Snapshots::WhenComplete };
    let Answer::Opened(overview) = engine.ask(open, drop) else { panic!("{} does not open", input.display()) };
    let engine = std::cell::RefCell::new(engine);
    let paint = |request: PictureRequest| {
        timed(|| assert!(matches!(engine.borrow_mut().ask(Request::Picture(request), drop), Answer::Picture(_))))
    };
    let whole = picture_of(overview.span, Delivery::ExactOnly);
    let highlighted = Style { highlight: Some(Highlight::Glob("*MPI_*".to_owned())), ..Style::default() };

    let [limit, first, further, lit, preview] = medians([
        &mut || run(&mut limit),
        &mut || run(&mut render),
        &mut || paint(whole.clone()),
        &mut || paint(PictureRequest { style: highlighted.clone(), ..whole.clone() }),
        &mut || first_preview(&input),
    ]);
    let row = |measure: &str, milliseconds: f64, target: Option<f64>| {
        let target = target.map(|most| verdict(milliseconds / limit, most, " x")).unwrap_or_default();
        println!(
            "| `{name}` | {measure} | {milliseconds:.0} ms | {:.2} x the limit | {target} |",
            milliseconds / limit
        );
    };
    println!("| `{name}` | The limit: map and sum the files | {limit:.0} ms | | |");
    let counter = folder.join("bin/count_otf2");
    if name == "tau" && counter.exists() {
        let mut count = Command::new(counter);
        count.arg(folder.join("otf2/traces.otf2"));
        let [counted, first] = medians([&mut || run(&mut count), &mut || run(&mut render)]);
        let reader = counted * TAU_READER_PER_COUNT_OTF2;
        let (ratio, target) =
            (format!("{:.2} x TAU's reader ({reader:.0} ms)", first / reader), verdict(first / reader, 0.5, " x"));
        println!("| `{name}` | `render`, whole process | {first:.0} ms | {ratio} | {target} |");
    } else {
        row("`render`, whole process", first, targets.map(|[first, _]| first));
    }
    row("Each further exact picture", further, targets.map(|[_, further]| further));
    row("The same with a highlight", lit, None);
    println!("| `{name}` | First preview after opening | {preview:.0} ms | | {} |", verdict(preview, 200.0, " ms"));
    let mut window = Command::new(std::env::current_exe().unwrap());
    let frames = window.arg(FRAMES).arg(&input).stderr(std::process::Stdio::inherit()).output().unwrap();
    let [worked, passed]: [[f64; 3]; 2] = serde_json::from_slice(&frames.stdout).unwrap();
    let listed = |times: [f64; 3]| times.map(|time| format!("{time:.1}")).join(", ");
    let target = verdict(worked[1], 4.0, " ms at 99%");
    println!("| `{name}` | UI thread's work per frame: median, 99%, most | {} ms | | {target} |", listed(worked));
    println!("| `{name}` | The same with waiting for a core | {} ms | | |", listed(passed));
    for (whose, command) in [("`render`", &mut render), ("the window", &mut window)] {
        if let Some(peak) = peak_private_memory(command) {
            println!("| `{name}` | Private memory of {whose} | {peak:.0} MB | | {} |", verdict(peak, 300.0, " MB"));
        }
    }
}

fn picture_of(time: TimeRange, delivery: Delivery) -> PictureRequest {
    let region = Region { time, filter: Default::default(), rows: Region::ALL_ROWS };
    PictureRequest {
        region,
        style: Style::default(),
        frame: Frame { width: 1600, height: 900, spacing: Spacing::Gaps },
        delivery,
    }
}

/// Asks as the window does: for a quick picture of the first snapshot.
fn first_preview(input: &Path) -> Duration {
    let (started, mut engine) = (Instant::now(), Engine::new(default_scratch(), |_| {}));
    engine.submit(
        Topic::Open,
        Request::Open { source: Source::Path(input.to_owned()), snapshots: Snapshots::AsLanesLoad },
    );
    let (mut is_asked, mut is_open, mut shown) = (false, false, None);
    loop {
        match engine.replies().recv().unwrap().answer {
            Answer::Preview(_) | Answer::Picture(_) => shown = shown.or(Some(started.elapsed())),
            ref answer @ (Answer::Loading(ref overview) | Answer::Opened(ref overview)) => {
                is_open = answer.is_last();
                if !std::mem::replace(&mut is_asked, true) {
                    engine.submit(Topic::Main, Request::Picture(picture_of(overview.span, Delivery::Quick)));
                }
            }
            _ => {}
        }
        if let Some(shown) = shown.filter(|_| is_open) {
            drop(engine);
            // The trace is unmapped in the background, which must not slow the next job.
            std::thread::sleep(Duration::from_millis(150));
            return shown;
        }
    }
}
