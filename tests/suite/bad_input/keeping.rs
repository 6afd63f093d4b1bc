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
    ("upper-case extensions", |sandbox| {
        for path in paths(sandbox) {
            let extension = path.extension().unwrap().to_ascii_uppercase();
            fs::rename(&path, path.with_extension(extension)).unwrap();
        }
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

fn seed(name: &str) -> Sandbox {
    SEEDS.iter().find(|(own, _)| *own == name).unwrap().1()
}

#[test]
fn a_trace_of_one_main_file_opens_without_its_extension() {
    for name in ["paje", "chrome halves", "jfr", "paraver", "tau merged", "tau-profile merged", "tau-profile packed"] {
        let sandbox = seed(name);
        let is_companion = |path: &PathBuf| ["pcf", "row", "edf"].iter().any(|own| path.extension().unwrap() == *own);
        let (wanted, main) = (sandbox.profile("trace"), paths(&sandbox).find(|path| !is_companion(path)).unwrap());
        fs::rename(&main, main.with_extension("")).unwrap();
        assert_eq!(sandbox.profile(main.with_extension("").to_str().unwrap()), wanted, "{name}");
    }
}

/// Permissions do not hold back root, so the stamps say that nothing was written.
#[cfg(unix)]
#[test]
fn a_read_only_trace_opens_and_is_left_as_it_was() {
    use std::os::unix::fs::PermissionsExt;

    use traceloom::trace::Stamp;
    for (name, make) in SEEDS {
        let sandbox = make();
        let all = Vec::from_iter(paths(&sandbox).flat_map(|path| [path.parent().unwrap().to_owned(), path]));
        let permit =
            |mode| all.iter().for_each(|path| fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap());
        let (wanted, stamps) = (sandbox.profile("trace"), || Vec::from_iter(all.iter().map(|path| Stamp::of(path))));
        permit(0o555);
        let before = stamps();
        assert_eq!((sandbox.profile("trace"), stamps()), (wanted, before), "{name}");
        permit(0o755);
    }
}

#[test]
fn a_trace_that_gives_way_to_another_in_its_folder_is_named() {
    for (name, other) in [("otf2", "paje"), ("otf2", "tau-profile"), ("tau", "otf2"), ("hpctoolkit", "chrome halves")] {
        let (sandbox, beside) = (seed(name), seed(other));
        let (wanted, of_other) = (sandbox.profile("trace"), beside.profile("trace"));
        for entry in beside.trace().read_dir().unwrap().map(Result::unwrap) {
            fs::rename(entry.path(), sandbox.trace().join(entry.file_name())).unwrap();
        }
        let info = sandbox.json(&["info", "trace"]);
        let (file, cause) = info["warnings"][0].as_str().unwrap().split_once(": ").unwrap();
        assert!(cause.contains("another trace") && info["format"] == name, "{info}");
        let file = format!("trace/{file}");
        assert_eq!([sandbox.profile("trace"), sandbox.profile(&file)], [wanted, of_other]);
        assert_eq!(sandbox.run(&["info", &file, "--strict"]).status, 0, "{other}");

        let mut archive = tar::Builder::new(fs::File::create(sandbox.path("run.tar")).unwrap());
        archive.append_dir_all("run", sandbox.trace()).and_then(|()| archive.finish()).unwrap();
        assert_eq!(sandbox.json(&["info", "run.tar"])["warnings"], info["warnings"]);
    }
}
