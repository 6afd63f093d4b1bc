//! However a trace has been copied, packed or filed, it reads the same.

use std::fs;
use std::path::PathBuf;

use super::SEEDS;
use crate::program::Sandbox;
use crate::support::tau_profile::gzipped;

type Way = (&'static str, fn(&Sandbox) -> &'static str);

fn paths(sandbox: &Sandbox) -> impl Iterator<Item = PathBuf> {
    sandbox.files().into_iter().map(|file| sandbox.trace().join(file))
}

fn edit_texts(sandbox: &Sandbox, edit: fn(&str) -> String) -> &'static str {
    for path in paths(sandbox) {
        let text = fs::read_to_string(&path).ok().filter(|text| !text.contains(|c: char| c < '\t'));
        text.into_iter().for_each(|text| fs::write(&path, edit(&text)).unwrap());
    }
    "trace"
}

fn moved(sandbox: &Sandbox, to: &str) {
    fs::create_dir_all(sandbox.path(to).parent().unwrap()).unwrap();
    fs::rename(sandbox.trace(), sandbox.path(to)).unwrap();
}

const WAYS: &[Way] = &[
    ("CRLF", |sandbox| edit_texts(sandbox, |text| text.replace('\n', "\r\n"))),
    ("a byte-order mark", |sandbox| edit_texts(sandbox, |text| format!("\u{feff}{text}"))),
    ("blank lines", |sandbox| edit_texts(sandbox, |text| text.replace('\n', "\n\n"))),
    ("upper case", |sandbox| {
        paths(sandbox).for_each(|path| {
            fs::rename(&path, path.with_file_name(path.file_name().unwrap().to_ascii_uppercase())).unwrap()
        });
        "trace"
    }),
    ("gzip", |sandbox| {
        for path in paths(sandbox).filter(|path| path.extension().is_none_or(|own| own != "z" && own != "ppk")) {
            fs::write(path.with_added_extension("gz"), gzipped(&fs::read(&path).unwrap())).unwrap();
            fs::remove_file(path).unwrap();
        }
        "trace"
    }),
    ("spaces and accents, a folder down", |sandbox| {
        moved(sandbox, "Läufe 2027/größer (2) 行");
        "Läufe 2027"
    }),
    ("stray files", |sandbox| {
        for (name, text) in [
            ("notes.txt", "slow\n"),
            (".DS_Store", "\0\0"),
            ("slurm-7.out", "%\n"),
            ("config.json", "{\"n\": 4}"),
            ("._x.trc", "\0"),
        ] {
            fs::write(sandbox.trace().join(name), text).unwrap();
        }
        "trace"
    }),
    ("a tar archive", |sandbox| {
        let mut archive = tar::Builder::new(Vec::new());
        archive.append_dir_all("run", sandbox.trace()).unwrap();
        fs::write(sandbox.path("run.tgz"), gzipped(&archive.into_inner().unwrap())).unwrap();
        "run.tgz"
    }),
    #[cfg(unix)]
    ("symbolic links", |sandbox| {
        for (number, path) in paths(sandbox).enumerate() {
            fs::rename(&path, sandbox.path(&number.to_string())).unwrap();
            std::os::unix::fs::symlink(sandbox.path(&number.to_string()), path).unwrap();
        }
        std::os::unix::fs::symlink("trace", sandbox.path("latest")).unwrap();
        "latest"
    }),
];

#[test]
fn every_format_reads_the_same_however_it_is_kept() {
    let mut faults = Vec::new();
    for (name, make) in SEEDS {
        let read = |sandbox: &Sandbox, path| sandbox.run(&["profile", path, "--view", "tree", "--json"]);
        let plain = read(&make(), "trace");
        assert_eq!(plain.status, 0, "{name}: {}", plain.err);
        for (way, keep) in WAYS {
            let sandbox = make();
            let kept = read(&sandbox, keep(&sandbox));
            if kept.out != plain.out || kept.err.lines().count() != plain.err.lines().count() {
                faults.push(format!("{name}, {way}: {}", kept.err.trim()));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn two_traces_in_one_folder_are_named_and_each_opens_by_its_file() {
    let sandbox = crate::same_run::sandbox_of(super::RUN, 0);
    let wanted = sandbox.profile("trace");
    fs::copy(sandbox.path("trace/run.trace"), sandbox.path("trace/other.paje")).unwrap();
    sandbox.assert_fails(&["info", "trace"], 1, &["run.trace", "other.paje"]);
    assert_eq!(sandbox.profile("trace/run.trace"), wanted);
    crate::same_run::write_form(&sandbox.path("second"), super::RUN, 5);
    sandbox.assert_fails(&["info", "."], 1, &["2 of its folders hold traces", "second"]);
}

#[test]
fn a_file_that_unpacks_without_end_is_refused() {
    let sandbox = Sandbox::new();
    let parts = [gzipped(br#"{"traceEvents": [{"ph": "X"},"#), gzipped(&vec![b' '; 16 << 20]).repeat(2000)];
    fs::write(sandbox.trace().join("run.json.gz"), parts.concat()).unwrap();
    sandbox.assert_fails(&["info", "trace"], 1, &["run.json.gz", "times its size"]);
}
