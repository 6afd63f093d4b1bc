//! Runs the real program on files in a temporary folder.

use std::path::{Path, PathBuf};

use serde_json::Value;
use traceloom::load::{self, Cache, LoadEvent, Order, Snapshots, Source};
use traceloom::trace::{Progress, Trace};

use crate::support::hpctoolkit::{Lane, Sample, Stacks};

/// Beyond 2^53, so that any trip through a float shows.
pub const ORIGIN: u64 = 1_700_000_000_000_000_001;
pub const ORIGIN_MICROS: u64 = 1_672_924_880_617_000;

pub struct Sandbox {
    folder: tempfile::TempDir,
    pub cache_limit: &'static str,
}

pub struct Run {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        let sandbox = Sandbox { folder: tempfile::tempdir().unwrap(), cache_limit: "" };
        std::fs::create_dir(sandbox.trace()).unwrap();
        sandbox
    }

    pub fn with_sample() -> Sandbox {
        let sandbox = Sandbox::new();
        tar::Archive::new(flate2::read::GzDecoder::new(traceloom::load::SAMPLE)).unpack(sandbox.path("")).unwrap();
        std::fs::rename(sandbox.path("solver-hybrid"), sandbox.trace()).unwrap();
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The folder that commands know as `trace`.
    pub fn trace(&self) -> PathBuf {
        self.path("trace")
    }

    /// Those of the trace, also in its subfolders.
    pub fn files(&self) -> Vec<String> {
        let (mut files, mut folders) = (Vec::new(), vec![self.trace()]);
        while let Some(folder) = folders.pop() {
            for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
                match path.is_dir() {
                    true => folders.push(path),
                    false => files.push(path.strip_prefix(self.trace()).unwrap().to_str().unwrap().to_owned()),
                }
            }
        }
        files.sort();
        files
    }

    pub fn order(&self) -> Order {
        Order { source: Source::Path(self.trace()), time_unit: None, snapshots: Snapshots::WhenComplete }
    }

    /// In this process.
    pub fn load(&self) -> Trace {
        match load::start(self.order(), Cache::at(self.path("cache")), Default::default(), Progress::default())
            .iter()
            .last()
        {
            Some(LoadEvent::Complete(trace, _)) => trace,
            Some(LoadEvent::Failed(error)) => panic!("{error}"),
            _ => panic!("the trace does not load"),
        }
    }

    pub fn edit(&self, name: &str, change: impl FnOnce(&mut Vec<u8>)) {
        let mut bytes = std::fs::read(self.trace().join(name)).unwrap();
        change(&mut bytes);
        std::fs::write(self.trace().join(name), bytes).unwrap();
    }

    pub fn remove(&self, name: &str) {
        std::fs::remove_file(self.trace().join(name)).unwrap();
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.run_with(&[], arguments)
    }

    pub fn run_with(&self, variables: &[(&str, &str)], arguments: &[&str]) -> Run {
        self.run_program(env!("CARGO_BIN_EXE_traceloom"), variables, arguments)
    }

    /// `traceloom` is on the script's path, after the sandbox's `bin`.
    pub fn run_script(&self, variables: &[(&str, &str)], script: &str) -> Run {
        let built = Path::new(env!("CARGO_BIN_EXE_traceloom")).parent().unwrap();
        let path = format!("{}:{}:{}", self.path("bin").display(), built.display(), std::env::var("PATH").unwrap());
        self.run_program("sh", &[variables, &[("PATH", &path)]].concat(), &["-c", script])
    }

    /// The status is -1 if it was killed, or took a minute.
    fn run_program(&self, program: &str, variables: &[(&str, &str)], arguments: &[&str]) -> Run {
        let mut command = assert_cmd::Command::new(program);
        command.current_dir(self.folder.path()).args(arguments).timeout(std::time::Duration::from_secs(60));
        for developers_own in ["DISPLAY", "WAYLAND_DISPLAY", "TRACELOOM_LIBRARY", "TRACELOOM_REMOTE_COMMAND"] {
            command.env_remove(developers_own);
        }
        command.env("TRACELOOM_CACHE_DIR", self.path("cache")).env("TRACELOOM_DATA_DIR", self.path("data"));
        command.env("TRACELOOM_CACHE_LIMIT", self.cache_limit).envs(variables.iter().copied());
        let (output, text) = (command.output().unwrap(), |bytes| String::from_utf8(bytes).unwrap());
        Run { status: output.status.code().unwrap_or(-1), out: text(output.stdout), err: text(output.stderr) }
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        let run = self.run(&[arguments, &["--json"]].concat());
        assert_eq!(run.status, 0, "{}", run.err);
        serde_json::from_str(&run.out).unwrap()
    }

    /// A line per function: exclusive and inclusive nanoseconds, calls or samples, group and name.
    pub fn profile(&self, path: &str) -> Vec<String> {
        let line = |row: &Value| {
            let count = if row["calls"].is_null() { &row["samples"] } else { &row["calls"] };
            let [group, name] = ["group", "function"].map(|key| row[key].as_str().unwrap());
            format!("{} {} {count} {group} {name}", row["exclusive_ns"], row["inclusive_ns"])
        };
        self.json(&["profile", path]).as_array().unwrap().iter().map(line).collect()
    }

    pub fn labels(&self, options: &[&str]) -> Vec<String> {
        let lanes = self.json(&[&["lanes", "trace"], options].concat());
        lanes.as_array().unwrap().iter().map(|lane| lane["label"].as_str().unwrap().to_owned()).collect()
    }

    #[track_caller]
    pub fn assert_warns(&self, parts: &[&str]) {
        let warnings = self.json(&["info", "trace"])["warnings"].clone();
        let has_all = |warning: &Value| parts.iter().all(|part| warning.as_str().unwrap().contains(part));
        assert!(warnings.as_array().unwrap().iter().any(has_all), "no {parts:?} in {warnings}");
        assert_eq!(self.run(&["info", "trace", "--strict"]).status, 3);
    }

    #[track_caller]
    pub fn assert_fails(&self, arguments: &[&str], status: i32, parts: &[&str]) {
        let run = self.run(arguments);
        assert!(run.status == status && parts.iter().all(|part| run.err.contains(part)), "{}: {}", run.status, run.err);
    }
}

pub fn read_png(path: &Path) -> (usize, Vec<[u8; 3]>) {
    let mut reader = png::Decoder::new(std::io::Cursor::new(std::fs::read(path).unwrap())).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut bytes).unwrap().width as usize;
    (width, bytes.as_chunks().0.to_vec())
}

pub fn small_stacks() -> Stacks {
    Stacks::new(&["main > solve", "main > solve > PMPI_Wait [libmpi.so] > poll [libc.so]", "main > f<a&b> > f<a&b>"])
}

/// Two ranks, the first with two threads.
pub fn small_lanes() -> Vec<Lane> {
    let from_origin = |samples: &[Sample]| samples.iter().map(|&(time, context)| (ORIGIN + time, context)).collect();
    vec![
        (0, 0, from_origin(&[(0, 1), (100, 2), (130, 0), (200, 3), (207, 1)])),
        (0, 1, from_origin(&[(50, 3), (60, 0)])),
        (1, 0, from_origin(&[(10, 2), (300, 2)])),
    ]
}

pub const SMALL_PROFILE: [&str; 6] = [
    "320 320 3 system poll [libc.so]",
    "100 420 2 user solve",
    "17 17 2 user f<a&b>",
    "0 437 0 system <program root>",
    "0 437 0 user main",
    "0 320 0 MPI PMPI_Wait [libmpi.so]",
];

pub const SMALL_CALLS: [(u16, u16, &str); 3] = [
    (0, 0, "0 +.TAU application, 1 +f, 3 +f, 4 -f, 4 +MPI_Wait(), 4 -MPI_Wait(), 9 -f, 10 -.TAU application"),
    (0, 1, "2 +.TAU application, 5 +f, 6 -f, 8 -.TAU application"),
    (1, 0, "0 +.TAU application, 0 +MPI_Wait(), 20 -MPI_Wait(), 20 -.TAU application"),
];

pub const SMALL_CALLS_PROFILE: [&str; 3] =
    ["20000 20000 2 MPI MPI_Wait()", "9000 9000 3 user f", "7000 36000 3 user .TAU application"];

pub fn small_v4() -> Sandbox {
    let (sandbox, lanes) = (Sandbox::new(), small_lanes());
    let who: Vec<_> = lanes.iter().map(|lane| crate::support::hpctoolkit::thread(lane.0, lane.1)).collect();
    crate::support::hpctoolkit::write_v4(&sandbox.trace(), &small_stacks(), &who, |lane| lanes[lane].2.clone());
    sandbox
}

pub fn small_legacy(write_lanes: fn(&Path, &[Lane])) -> Sandbox {
    let sandbox = Sandbox::new();
    crate::support::hpctoolkit::write_experiment(&sandbox.trace(), &small_stacks());
    write_lanes(&sandbox.trace(), &small_lanes());
    sandbox
}

pub fn tau_of(lanes: &[(u16, u16, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    crate::support::tau::write_threads(&sandbox.trace(), ORIGIN_MICROS, lanes, crate::support::tau::USUAL);
    sandbox
}
