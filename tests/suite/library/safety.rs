//! Kills, full disks, several writers, and files that are not a library of this version.

use std::fs;
use std::process::{Child, Command, Stdio};

use rusqlite::Connection;
use serde_json::json;

use super::column;
use crate::program::*;

const MANY_FUNCTIONS: usize = 30_000;

impl Sandbox {
    fn start(&self, program: &str, arguments: &[&str]) -> Child {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).args(arguments).stdout(Stdio::null()).stderr(Stdio::piped());
        command.env("TRACELOOM_CACHE_DIR", self.path("cache")).env("TRACELOOM_DATA_DIR", self.path("data"));
        command.env_remove("TRACELOOM_LIBRARY").spawn().unwrap()
    }

    fn start_library(&self, words: &str) -> Child {
        self.start(env!("CARGO_BIN_EXE_traceloom"), &Vec::from_iter(["library"].into_iter().chain(words.split(' '))))
    }

    /// Its trial is larger than SQLite's cache, and so reaches the file before it is committed.
    fn write_large_run(&self) {
        let call = |at| json!({"ph": "X", "name": format!("f{at:0200}"), "ts": 2 * at, "dur": 1, "pid": 1, "tid": 1});
        fs::write(self.path("large.json"), json!(Vec::from_iter((0..MANY_FUNCTIONS).map(call))).to_string()).unwrap();
    }

    fn sql(&self, statements: &str) {
        Connection::open(self.library_file()).unwrap().execute_batch(statements).unwrap();
    }

    fn data_files(&self) -> Vec<(std::path::PathBuf, Vec<u8>)> {
        let paths = self.path("data").read_dir().unwrap().map(|entry| entry.unwrap().path());
        let mut files = Vec::from_iter(paths.map(|path| (path.clone(), fs::read(path).unwrap())));
        files.sort();
        files
    }

    #[track_caller]
    fn assert_refused(&self, commands: &[&str], cause: &str) {
        let before = self.data_files();
        commands.iter().for_each(|command| self.library_fails(command, 1, &format!("library.sqlite: {cause}")));
        assert!(self.data_files() == before, "the file was changed");
    }
}

const ALL_KINDS: [&str; 5] = ["list", "show 1", "scaling heat", "add runs/np2", "remove 1"];

#[test]
fn a_kill_in_the_middle_of_a_write_loses_nothing() {
    let (sandbox, journal) = (Sandbox::with_series(), "data/library.sqlite-journal");
    sandbox.write_large_run();
    let (before, file) = (sandbox.library("show 3"), fs::read(sandbox.library_file()).unwrap());
    let has_grown = || sandbox.library_file().metadata().unwrap().len() > file.len() as u64;
    let is_caught_writing = |_| {
        fs::write(sandbox.library_file(), &file).unwrap();
        let mut import = sandbox.start_library("add large.json");
        while !has_grown() && import.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        import.kill().and_then(|()| import.wait()).unwrap();
        sandbox.path(journal).exists()
    };
    assert!((0..20).any(is_caught_writing) && has_grown());

    assert_eq!(sandbox.library("show 3"), before);
    assert!(fs::read(sandbox.library_file()).unwrap() == file && !sandbox.path(journal).exists());
    sandbox.library("add large.json");
    assert_eq!(sandbox.library("show large.json --part functions").as_array().unwrap().len(), MANY_FUNCTIONS);
    sandbox.library("remove large.json");
    assert!(sandbox.library_file().metadata().unwrap().len() < 2 * file.len() as u64);
}

#[cfg(unix)]
#[test]
fn a_write_that_finds_no_room_changes_nothing() {
    let sandbox = Sandbox::with_series();
    sandbox.write_large_run();
    sandbox.json(&["info", "large.json"]);
    let before = sandbox.library("list");
    let script = "ulimit -f 2000; exec \"$0\" library add large.json";
    let output = sandbox.start("sh", &["-c", script, env!("CARGO_BIN_EXE_traceloom")]).wait_with_output().unwrap();
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(1) && error.contains("library.sqlite: it cannot be written"), "{error}");
    assert_eq!(sandbox.library("list"), before);
}

#[test]
fn programs_that_write_at_once_all_succeed() {
    let sandbox = Sandbox::with_runs();
    let all_at_once = |words: &dyn Fn(usize) -> String| {
        for writer in Vec::from_iter((0..8).map(|number| sandbox.start_library(&words(number)))) {
            let output = writer.wait_with_output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
    };
    // They also race to make the file, and in pairs to add the same runs.
    all_at_once(&|number| format!("add runs/np2 runs/np4 runs/np8 -e e{}", number / 2));
    all_at_once(&|number| format!("set Unsorted -f f{number}=1"));
    let fields = column(&sandbox.library("list"), "fields");
    assert_eq!(Vec::from_iter(fields.as_array().unwrap().iter().map(|own| own.as_object().unwrap().len())), [8; 12]);
}

#[test]
fn a_newer_library_is_refused() {
    let sandbox = Sandbox::with_series();
    sandbox.sql("PRAGMA user_version = 2");
    sandbox.assert_refused(&ALL_KINDS, "this library has version 2 and is from a newer Traceloom");
}

#[test]
fn other_files_are_refused() {
    let sandbox = Sandbox::with_runs();
    fs::create_dir(sandbox.path("data")).unwrap();
    // With all its tables still in its log, which opening it would move.
    let database = Connection::open(sandbox.path("other.db")).unwrap();
    database.execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE trial (id)").unwrap();
    fs::copy(sandbox.path("other.db"), sandbox.library_file()).unwrap();
    fs::copy(sandbox.path("other.db-wal"), sandbox.path("data/library.sqlite-wal")).unwrap();
    sandbox.assert_refused(&ALL_KINDS, "this is not a Traceloom library, but another program's database");
    sandbox.sql("PRAGMA journal_mode = DELETE");
    sandbox.assert_refused(&ALL_KINDS, "this is not a Traceloom library, but another program's database");
    fs::write(sandbox.library_file(), "x").unwrap();
    sandbox.assert_refused(&ALL_KINDS, "this is not a Traceloom library, but another kind of file");
    sandbox.library_fails("add runs/np2 --library runs", 1, "runs: this is not a Traceloom library, but a folder");

    fs::write(sandbox.library_file(), "").unwrap();
    assert_eq!(sandbox.library("list"), json!([]));
    assert_eq!(sandbox.library("add runs/np2")[0]["id"], 1);
}

#[test]
fn a_damaged_library_is_refused() {
    let sandbox = Sandbox::with_series();
    let sound = fs::read(sandbox.library_file()).unwrap();
    for length in [50, 5000, sound.len() - 4096] {
        fs::write(sandbox.library_file(), &sound[..length]).unwrap();
        sandbox.assert_refused(&ALL_KINDS, "this library is damaged");
    }
    // No write goes ahead, whichever page is hit.
    for page in 1..sound.len() / 4096 {
        let mut bytes = sound.clone();
        bytes[page * 4096..][..4096].fill(0xa5);
        fs::write(sandbox.library_file(), bytes).unwrap();
        sandbox.assert_refused(&["set 1 --notes x"], "this library is damaged");
    }
    fs::write(sandbox.library_file(), &sound).unwrap();
    sandbox.sql("DROP TABLE field");
    sandbox.assert_refused(&["list"], "this library is damaged (no such table: field)");
}

#[test]
fn a_library_of_the_first_version_is_read_and_written() {
    let sandbox = Sandbox::with_runs();
    fs::create_dir(sandbox.path("data")).unwrap();
    fs::write(sandbox.library_file(), include_bytes!("../../data/library-1.sqlite")).unwrap();
    assert_eq!(sandbox.addresses(""), ["heat/strong/np1", "heat/strong/np2"]);
    let trial = sandbox.library("show np2");
    assert_eq!((&trial["notes"], &trial["fields"]), (&json!("Größer"), &json!({"compiler": "gcc-14"})));
    assert_eq!((&trial["metadata"]["Hostname"], &trial["user_events"][0]["count"]), (&json!("node1"), &json!(8)));
    assert_eq!(column(&trial["machines"], "node"), json!([0, 1]));
    assert_eq!(column(&sandbox.library("scaling heat")["points"], "efficiency"), json!([1.0, 0.8]));
    sandbox.run_library("show np2 -o kept.ppk");
    assert_eq!(sandbox.profile("kept.ppk")[0], "8000000 8000000 2 user solve");
    assert_eq!(sandbox.library("add runs/np4 -a heat -e strong")[0]["id"], 3);
}
