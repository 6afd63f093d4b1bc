//! One input, with a cache of its own, and the measures that all inputs share.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use traceloom::engine::{
    self, Answer, Cache, Delivery, Engine, Order, Overview, PictureRequest, Region, Request, Snapshots, Source, Topic,
};
use traceloom::render::raster::Frame;
use traceloom::render::{Spacing, Style};
use traceloom::trace::TimeRange;

use crate::FRAMES;
use crate::measure::peak_private_memory;

pub struct Subject {
    pub name: &'static str,
    pub path: PathBuf,
    /// Beside the inputs, so that the index is on a disk like theirs.
    pub scratch: tempfile::TempDir,
}

pub fn at_most(value: f64, most: f64, unit: &str) -> String {
    format!("{most}{unit}: {}", if value <= most { "met" } else { "**missed**" })
}

pub fn picture_of(time: TimeRange, delivery: Delivery) -> PictureRequest {
    let (region, frame) = (Region::new(time, Default::default()), Frame::new(1600, 900, Spacing::Gaps));
    PictureRequest { subject: engine::Subject::Lanes, region, style: Style::default(), frame, delivery }
}

impl Subject {
    pub fn new(folder: &Path, name: &'static str) -> Subject {
        Subject { name, path: folder.join(name), scratch: tempfile::tempdir_in(folder).unwrap() }
    }

    pub fn row(&self, measure: &str, result: &str, ratio: &str, target: &str) {
        println!("| `{}` | {measure} | {result} | {ratio} | {target} |", self.name);
    }

    fn cache(&self) -> Cache {
        Cache::at(self.scratch.path().join("cache"))
    }

    pub fn empty_cache(&self) {
        self.cache().clear().unwrap();
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env("TRACELOOM_DATA_DIR", self.scratch.path()).env("TRACELOOM_CACHE_DIR", self.cache().folder.0);
        command
    }

    pub fn render(&self, input: &Path) -> Command {
        let mut render = self.command(env!("CARGO_BIN_EXE_traceloom"));
        render.arg("render").arg(input).arg("-o").arg(self.scratch.path().join("figure.png"));
        render
    }

    fn order(&self, snapshots: Snapshots) -> Request {
        Request::Open(Order { source: Source::Path(self.path.clone()), time_unit: None, snapshots })
    }

    pub fn open(&self) -> (Engine, Overview) {
        let mut engine = Engine::new(self.cache(), |_| {});
        let Answer::Opened(overview) = engine.ask(self.order(Snapshots::WhenComplete), drop) else {
            panic!("{} does not open", self.path.display())
        };
        (engine, overview)
    }

    /// Asks as the window does: for a quick picture of the first snapshot.
    pub fn first_preview(&self) -> Duration {
        let (started, mut engine) = (Instant::now(), Engine::new(self.cache(), |_| {}));
        engine.submit(Topic::Open, self.order(Snapshots::AsLanesLoad));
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

    pub fn report_preview(&self, measure: &str, milliseconds: f64) {
        self.row(measure, &format!("{milliseconds:.0} ms"), "", &at_most(milliseconds, 200.0, " ms"));
    }

    /// Each from an empty cache.
    pub fn report_window_and_memory(&self) {
        let mut window = self.command(std::env::current_exe().unwrap());
        self.empty_cache();
        let frames = window.arg(FRAMES).arg(&self.path).stderr(Stdio::inherit()).output().unwrap();
        let [worked, passed]: [[f64; 3]; 2] = serde_json::from_slice(&frames.stdout).unwrap();
        let listed = |times: [f64; 3]| times.map(|time| format!("{time:.1}")).join(", ") + " ms";
        self.row(
            "UI thread's work per frame: median, 99%, most",
            &listed(worked),
            "",
            &at_most(worked[1], 4.0, " ms at 99%"),
        );
        self.row("The same with waiting for a core", &listed(passed), "", "");
        for (whose, mut command) in [("`render`", self.render(&self.path)), ("the window", window)] {
            self.empty_cache();
            if let Some(peak) = peak_private_memory(&mut command) {
                self.row(
                    &format!("Private memory of {whose}"),
                    &format!("{peak:.0} MB"),
                    "",
                    &at_most(peak, 300.0, " MB"),
                );
            }
        }
    }
}
