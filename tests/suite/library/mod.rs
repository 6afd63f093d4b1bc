//! The library of runs, through the command line.

mod catalogue;
mod safety;
mod scaling;
mod traces;

use std::path::PathBuf;

use serde_json::Value;

use crate::program::*;
use crate::support::tau;

impl Sandbox {
    pub fn library_file(&self) -> PathBuf {
        self.path("data/library.sqlite")
    }

    /// Each rank spends these microseconds in `solve`, `setup` and `MPI_Wait()`.
    pub fn write_run(&self, folder: &str, ranks: u16, [solve, setup, wait]: [u64; 3]) {
        let (solved, end) = (setup + solve, setup + solve + wait);
        let script = format!(
            "0 +main, 0 +setup, {setup} -setup, {setup} +solve, {solved} -solve, \
             {solved} +MPI_Wait(), {end} -MPI_Wait(), {end} -main"
        );
        let lanes: Vec<_> = (0..ranks).map(|rank| (rank, 0, script.as_str())).collect();
        tau::write_threads(&self.path(folder), ORIGIN_MICROS, &lanes, tau::USUAL);
    }

    /// `solve` scales perfectly, `setup` not at all, and `MPI_Wait()` grows.
    pub fn with_runs() -> Sandbox {
        let sandbox = Sandbox::new();
        for ranks in [2, 4, 8] {
            sandbox.write_run(&format!("runs/np{ranks}"), ranks, [1600 / u64::from(ranks), 100, 50 * u64::from(ranks)]);
        }
        sandbox
    }

    /// Those runs as `heat/strong`, with the ids 1 to 3.
    pub fn with_series() -> Sandbox {
        let sandbox = Sandbox::with_runs();
        sandbox.library("add runs/np2 runs/np4 runs/np8 -a heat -e strong");
        sandbox
    }

    #[track_caller]
    pub fn library(&self, words: &str) -> Value {
        let words = shlex::split(words).unwrap();
        self.json(&Vec::from_iter(["library"].into_iter().chain(words.iter().map(String::as_str))))
    }

    fn run_library(&self, words: &str) -> Run {
        let words = shlex::split(words).unwrap();
        self.run(&Vec::from_iter(["library"].into_iter().chain(words.iter().map(String::as_str))))
    }

    #[track_caller]
    fn library_fails(&self, words: &str, status: i32, cause: &str) {
        let run = self.run_library(words);
        assert!(run.status == status && run.err.contains(cause), "{words}: {}: {}", run.status, run.err);
    }

    pub fn addresses(&self, options: &str) -> Vec<String> {
        let address =
            |trial: &Value| ["application", "experiment", "name"].map(|key| trial[key].as_str().unwrap()).join("/");
        self.library(&format!("list {options}")).as_array().unwrap().iter().map(address).collect()
    }
}

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}
