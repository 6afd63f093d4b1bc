//! From the path that a user gives to one trace of one format.

use std::path::Path;

use super::{FORMATS, Folder, Format, InputFile, ReadError, tau_profile};
use crate::trace::{Recording, Scratch, TraceBuilder};

const OTHER_PACKERS: [(&str, &[u8]); 4] =
    [("zip", b"PK\x03\x04"), ("xz", b"\xfd7zXZ"), ("zstd", b"\x28\xb5\x2f\xfd"), ("bzip2", b"BZh9")];
/// Where HPCToolkit keeps some of a trace's files.
const INNER_FOLDERS: [&str; 3] = ["src", "metrics", "structs"];

const MOST_SEARCHED: usize = 64;

/// A trace's format and main file.
pub type Found<'a> = (&'static Format, &'a InputFile);

/// The folder to look in. `path` is a trace's folder, any file of it, or a tar archive that holds it.
pub fn folder_of(path: &Path, scratch: &Scratch) -> Result<Folder, ReadError> {
    let folder = Folder::at(path, scratch.clone())?;
    if let Some(file) = folder.picked() {
        let head = file.check_readable().map(|()| file.head(8))?;
        // It is no file of whatever trace lies beside it.
        if let Some((packer, _)) = OTHER_PACKERS.iter().find(|(_, magic)| head.starts_with(magic)) {
            return Err(
                file.error(format!("it is packed with {packer}; unpack it first, as only tar and gzip are read"))
            );
        }
    }
    // A lone link to a file that has others beside it.
    let is_alone =
        |link: &InputFile| folder.all_files().iter().filter(|file| file.key.starts_with(link.stem())).count() == 1;
    if folder
        .picked()
        .is_some_and(|file| matches!(file.extension(), "otf" | "otf2" | "ept") && path.is_symlink() && is_alone(file))
        && let Ok(target) = path.canonicalize()
    {
        return Folder::at(&target, scratch.clone());
    }
    if let Some(outer) = with_all_metrics(&folder, scratch) {
        return Ok(outer);
    }
    if folder.picked().is_some_and(InputFile::is_archive) || is_trace(&folder) {
        return Ok(folder);
    }
    let own = folder.path().join(".").canonicalize().unwrap_or_default();
    let outer_of = |inner: &Path| {
        let name = inner.file_name()?.to_string_lossy().to_lowercase();
        let outer = || Folder::list(inner.parent()?, path, scratch.clone()).ok();
        // OTF2 keeps the events of `NAME.otf2` in `NAME`.
        if inner == own && is_of_otf2(&folder) {
            return Folder::at(&outer()?.file(&format!("{name}.otf2"))?.path, scratch.clone()).ok();
        }
        let outer = INNER_FOLDERS.contains(&name.as_str()).then(outer)??;
        candidates(&outer).first().is_some_and(|(format, _)| format.name.starts_with("hpctoolkit")).then_some(outer)
    };
    let only_inner = || {
        let [inner] = traces_within(&folder)[..] else { return None };
        Folder::list(inner.path(), inner.path(), scratch.clone()).ok()
    };
    Ok(own.ancestors().find_map(outer_of).or_else(only_inner).unwrap_or(folder))
}

/// The folders one down that hold a trace, if a folder was given and it has few enough to look into them all.
fn traces_within(folder: &Folder) -> Vec<&Folder> {
    let is_searched = folder.picked().is_none() && folder.subfolder_keys().nth(MOST_SEARCHED).is_none();
    let keys = folder.subfolder_keys().filter(|key| is_searched && !key.starts_with('.'));
    keys.filter_map(|key| folder.subfolder(key)).filter(|inner| is_trace(inner)).collect()
}

/// The folder above, if this one has one metric of a TAU profile.
fn with_all_metrics(folder: &Folder, scratch: &Scratch) -> Option<Folder> {
    folder.name().to_lowercase().starts_with(tau_profile::METRIC_FOLDER).then_some(())?;
    let parent = folder.path().join("..").canonicalize().ok()?;
    // A file that is named must be the profile's, and a trace up there is not what was asked for.
    let is_profile =
        |own: &Folder| candidates(own).first().is_some_and(|(format, _)| format.name == tau_profile::PER_THREAD.name);
    let outer = Folder::list(&parent, &parent, scratch.clone()).ok()?;
    (is_profile(folder) && is_profile(&outer) && tau_profile::has_metric_folders(&outer)).then_some(outer)
}

fn is_of_otf2(folder: &Folder) -> bool {
    folder
        .all_files()
        .iter()
        .any(|file| matches!(file.extension(), "evt" | "def") && file.stem().parse::<u64>().is_ok())
}

pub fn is_trace(folder: &Folder) -> bool {
    !candidates(folder).is_empty()
}

fn candidates(folder: &Folder) -> Vec<Found<'_>> {
    let owner = |format: &'static Format| Some((format, (format.owner_of)(folder, folder.picked()?)?));
    if let Some(found) = FORMATS.into_iter().find_map(owner) {
        return vec![found];
    }
    let all_of =
        |format: &'static Format| (format.find)(folder).into_iter().map(|main| (format, main)).collect::<Vec<_>>();
    match FORMATS.into_iter().filter(|format| format.owns_folder).map(all_of).find(|found| !found.is_empty()) {
        Some(found) => found,
        None if folder.picked().is_some() => Vec::new(),
        None => FORMATS.into_iter().filter(|format| !format.owns_folder).flat_map(all_of).collect(),
    }
}

/// The trace in `folder`, or an error that says what is there instead.
pub fn recognise(folder: &Folder) -> Result<Found<'_>, ReadError> {
    let cause = match candidates(folder)[..] {
        [only] => return Ok(only),
        [] => why_none(folder),
        ref several => {
            let names: Vec<&str> = several.iter().take(5).map(|(_, main)| main.name.as_str()).collect();
            format!("there are {} traces ({}); open one", several.len(), names.join(", "))
        }
    };
    Err(ReadError::input(folder.requested(), cause))
}

/// Tells of the traces that have given way to the one that owns `folder`, unless the user has named a file.
pub fn warn_of_other_traces(folder: &Folder, builder: &TraceBuilder) {
    let Some((opened, _)) = folder.picked().is_none().then(|| recognise(folder).ok()).flatten() else { return };
    // TAU writes a profile beside its trace, and ParaProf packs one where it lies.
    let is_same_run = |other: &Format| other.recording == Recording::Totals && opened.name.starts_with("tau");
    for other in FORMATS.into_iter().filter(|other| other.name != opened.name && !is_same_run(other)) {
        // Only those that can be opened by a file: HPCToolkit's forms in one folder are of one run too.
        for main in (other.find)(folder).into_iter().filter(|main| (other.owner_of)(folder, main).is_some()) {
            let cause =
                format!("this is another trace than the {} one that is shown; open its file to see it", opened.name);
            builder.warn(&main.name, &cause);
        }
    }
}

fn why_none(folder: &Folder) -> String {
    // Of a named file, only what is said about that file is of use.
    let has = |extension: &str| match folder.picked() {
        Some(picked) => picked.extension() == extension,
        None => folder.with_extension(extension).next().is_some(),
    };
    let inner = || folder.subfolder_keys().take(16).filter_map(|key| folder.subfolder(key));
    let cause = if folder.is_empty() {
        "the folder is empty"
    } else if folder.picked().is_some_and(|file| file.size() == 0) {
        "the file is empty"
    } else if has("hpctrace") || has("mt") && folder.file("experiment.mt").is_some() {
        "experiment.xml is missing, and so are the .hpcrun files; one of them must define this HPCToolkit trace's functions"
    } else if has("db") && folder.file("trace.db").or(folder.file("profile.db")).is_some() {
        "meta.db is missing; it defines the functions of this HPCToolkit database"
    } else if has("edf") {
        "there are TAU event definitions (.edf) but no trace files (.trc)"
    } else if has("events") {
        "the master file (.otf) of this OTF trace is missing, empty or damaged"
    } else if has("ept") && folder.picked().is_none_or(|file| file.key.contains("_proc")) {
        "the root file (_root.ept) of this ViTE trace is missing"
    } else if is_of_otf2(folder) || (folder.picked().is_none() || has("def")) && inner().any(is_of_otf2) {
        "the anchor file (.otf2) of this OTF2 trace is missing, as when a run is killed; it cannot be shown without"
    } else if let several @ [_, _, ..] = &traces_within(folder)[..] {
        let names = Vec::from_iter(several.iter().take(5).map(|inner| inner.name()));
        return format!("{} of its folders hold traces ({}); open one", several.len(), names.join(", "));
    } else {
        let what = if folder.picked().is_some() { "this file is in no known format" } else { "no trace was found" };
        return format!("{what}. Traceloom reads {}", FORMATS.map(|format| format.looks_like).join(", "));
    };
    cause.to_owned()
}

/// Whether traces of some format all have a file of about this name.
pub fn is_standard_name(name: &str) -> bool {
    const FIXED: [&str; 12] = [
        "meta.db", "trace.db", "profile.db", "cct.db", "tau.trc", "tau.edf", "traces.otf2", "traces.def",
        "eztrace_log.otf2", "paje.trace", "tauprofile.xml", "tauprofile.xml.gz",
    ];
    FIXED.contains(&name)
        || [".hpctrace", ".hpcrun"].iter().any(|end| name.ends_with(end))
        || ["experiment.", "tautrace.", "events.", "profile.", "snapshot."].iter().any(|start| name.starts_with(start))
}
