//! One input, with a cache of its own, and the measures that all inputs share.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use traceloom::engine::{
    self, Answer, Cache, Delivery, Engine, Order, Overview, PictureRequest, Region, Reply, Request, Snapshots, Source,
    Topic,
};
use traceloom::render::raster::Frame;
use traceloom::render::{Spacing, Style};
use traceloom::trace::{Nanos, TimeRange};

use crate::inputs::{Input, Size};
use crate::measure::memory_bytes;
use crate::report::Report;

pub struct Subject<'a> {
    pub name: &'static str,
    pub size: Size,
    pub path: PathBuf,
    /// Beside the inputs, so that the index is on a disk like theirs.
    pub scratch: tempfile::TempDir,
    report: &'a Report,
    round: Cell<u64>,
}

pub fn picture_of(time: TimeRange, delivery: Delivery) -> PictureRequest {
    let (region, frame) = (Region::new(time, Default::default()), Frame::new(1600, 900, Spacing::Gaps));
    PictureRequest { subject: engine::Subject::Lanes, region, style: Style::default(), frame, delivery }
}

impl Subject<'_> {
    pub fn new<'a>(folder: &Path, &Input { name, size, .. }: &Input, report: &'a Report) -> Subject<'a> {
        let (path, scratch) = (folder.join(name), tempfile::tempdir_in(folder).unwrap());
        Subject { name, size, path, scratch, report, round: Cell::new(0) }
    }

    pub fn add(&self, table: &'static str, column: &str, text: String) {
        self.report.add(table, self.name, column, text);
    }

    pub fn next_round(&self) -> u64 {
        self.round.update(|round| round + 1);
        self.round.get()
    }

    /// A nanosecond less each time, so that nothing is remembered.
    pub fn unseen(&self, time: TimeRange) -> TimeRange {
        TimeRange { start: time.start + Nanos(self.next_round()), ..time }
    }

    pub fn exceeds_memory(&self) -> bool {
        let file = self.path.join("trace.db").metadata().ok();
        memory_bytes().zip(file).is_some_and(|(most, file)| file.len() > most / 10 * 9)
    }

    pub fn cache(&self) -> Cache {
        Cache::at(self.scratch.path().join("cache"))
    }

    pub fn empty_cache(&self) {
        self.cache().clear().unwrap();
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env("TRACELOOM_DATA_DIR", self.scratch.path()).env("TRACELOOM_CACHE_DIR", self.cache().folder.0);
        command
    }

    pub fn traceloom(&self) -> Command {
        self.command(env!("CARGO_BIN_EXE_traceloom"))
    }

    pub fn render(&self, input: &Path) -> Command {
        let mut render = self.traceloom();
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

    /// Until the first picture of any kind, and until the exact one of the loaded trace. Asks as the window does.
    pub fn first_pictures(&self) -> [Duration; 2] {
        let (started, mut engine) = (Instant::now(), Engine::new(self.cache(), |_| {}));
        engine.submit(Topic::Open, self.order(Snapshots::AsLanesLoad));
        let (mut newest, mut asked, mut is_open, mut is_busy, mut shown) = (None, None, false, false, None);
        loop {
            let Reply { topic, answer, .. } = engine.replies().recv().unwrap();
            is_busy &= !(topic == Topic::Main && answer.is_last());
            is_open |= matches!(answer, Answer::Opened(_));
            match answer {
                Answer::Preview(_) | Answer::Picture(_) => shown = shown.or(Some(started.elapsed())),
                Answer::Loading(overview) | Answer::Opened(overview) => newest = Some(overview),
                Answer::Failed(cause) => panic!("{cause}"),
                _ => {}
            }
            let Some(overview) = newest.as_ref().filter(|_| !is_busy) else { continue };
            if asked.replace(overview.revision) != Some(overview.revision) {
                let delivery = if is_open { Delivery::Progressive } else { Delivery::Quick };
                engine.submit(Topic::Main, Request::Picture(picture_of(overview.span, delivery)));
                is_busy = true;
            } else if is_open {
                let exact = started.elapsed();
                drop(engine);
                // The trace is unmapped in the background, which must not slow the next job.
                std::thread::sleep((exact / 8).clamp(Duration::from_millis(150), Duration::from_secs(3)));
                return [shown.unwrap(), exact];
            }
        }
    }
}
