//! TAU profiles: a text or XML file per thread, one merged XML file, or one packed file.

mod bars;
mod collector;
mod metadata;
mod packed;
mod text;
mod tree;
pub mod writer;
mod xml;

use super::{Folder, Format, Input, InputFile, ReadError};
use crate::trace::{Recording, TraceBuilder};
use collector::{Collector, ThreadId};

pub const METRIC_FOLDER: &str = "multi__";
const TEXT_NAMES: [&str; 2] = ["profile.", "dump."];
const SNAPSHOT_NAME: &str = "snapshot.";

pub const PER_THREAD: Format = Format {
    name: "tau-profile",
    recording: Recording::Totals,
    looks_like: "TAU profiles (profile.N.C.T, MULTI__*)",
    find: |folder| Vec::from_iter(first_thread(folder)),
    owner_of: |folder, file| thread_files(folder, kind_of(file)?).first().map(|(_, first)| *first),
    read,
    ..Format::USUAL
};

pub const IN_ONE_FILE: Format = Format {
    looks_like: "merged TAU profiles (tauprofile.xml, .ppk)",
    owns_folder: false,
    find: |folder| {
        let merged = folder.with_extension("xml").filter(|file| xml::is_profile(file));
        folder.with_extension("ppk").chain(merged).collect()
    },
    owner_of: |_, file| (packed::is_profile(file) || xml::is_profile(file)).then_some(file),
    ..PER_THREAD
};

/// How the names of its set of files begin, if it is a thread's.
fn kind_of(file: &InputFile) -> Option<&'static str> {
    TEXT_NAMES.into_iter().chain([SNAPSHOT_NAME]).find(|kind| thread_of(file, kind).is_some())
}

fn thread_of(file: &InputFile, kind: &str) -> Option<ThreadId> {
    let numbers: Vec<&str> = file.key.strip_prefix(kind)?.split('.').collect();
    let [node, context, thread] = <[&str; 3]>::try_from(numbers).ok()?.map(|number| number.parse().ok());
    // A program that never says which node it is writes -1.
    let node = node.or(file.key[kind.len()..].starts_with("-1.").then_some(0));
    Some(ThreadId { node: node?, context: context?, thread: thread? })
}

/// Sorted by thread.
fn thread_files<'a>(folder: &'a Folder, kind: &str) -> Vec<(ThreadId, &'a InputFile)> {
    let mut files = Vec::from_iter(folder.with_prefix(kind).filter_map(|file| Some((thread_of(file, kind)?, file))));
    files.sort_by_key(|(thread, _)| *thread);
    files
}

fn metric_folders(folder: &Folder) -> Vec<&Folder> {
    let mut keys = Vec::from_iter(folder.subfolder_keys().filter(|key| key.starts_with(METRIC_FOLDER)));
    keys.sort_unstable();
    keys.into_iter().filter_map(|key| folder.subfolder(key)).collect()
}

fn first_thread(folder: &Folder) -> Option<&InputFile> {
    fn first<'a>(folder: &'a Folder, kind: &str) -> Option<&'a InputFile> {
        folder.with_prefix(kind).find(|file| thread_of(file, kind).is_some())
    }
    let of_text = |kind| first(folder, kind).or_else(|| metric_folders(folder).iter().find_map(|own| first(own, kind)));
    of_text(TEXT_NAMES[0]).or_else(|| first(folder, SNAPSHOT_NAME)).or_else(|| of_text(TEXT_NAMES[1]))
}

/// Whether `folder` has a profile whose metrics are in folders of their own.
pub fn has_metric_folders(folder: &Folder) -> bool {
    first_thread(folder).is_some_and(|file| file.path.parent() != Some(folder.path()))
}

fn read(&Input { folder, main, .. }: &Input, builder: &TraceBuilder) -> Result<(), ReadError> {
    let collector = Collector::new(builder);
    match kind_of(main) {
        Some(SNAPSHOT_NAME) => xml::read_snapshots(folder, &thread_files(folder, SNAPSHOT_NAME), &collector),
        Some(kind) => {
            let is_own = main.path.parent() == Some(folder.path());
            let folders = if is_own { vec![folder] } else { metric_folders(folder) };
            text::read(&Vec::from_iter(folders.into_iter().map(|own| (own, thread_files(own, kind)))), &collector)
        }
        None if xml::is_profile(main) => xml::read_merged(folder, main, &collector),
        None => packed::read(folder, main, &collector),
    }?;
    collector.finish(folder, main)
}

/// `None` where a word is no number, which is then the last.
#[inline]
fn numbers(mut text: &[u8]) -> impl Iterator<Item = Option<f64>> {
    std::iter::from_fn(move || {
        let rest = Some(std::mem::take(&mut text).trim_ascii_start()).filter(|rest| !rest.is_empty())?;
        let is_word = |&(_, length): &(f64, usize)| rest.get(length).is_none_or(u8::is_ascii_whitespace);
        let number = fast_float2::parse_partial(rest).ok().filter(is_word);
        Some(number.inspect(|(_, length)| text = &rest[*length..]).map(|(number, _)| number))
    })
}

#[inline]
fn take<const COUNT: usize>(numbers: &mut impl Iterator<Item = Option<f64>>) -> Option<[f64; COUNT]> {
    let mut values = [0.0; COUNT];
    for value in &mut values {
        *value = numbers.next()??;
    }
    Some(values)
}
