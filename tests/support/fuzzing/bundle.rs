//! A trace's files as one input for the fuzzer: each under a heading with its name, and unpacked, since a change to
//! packed bytes would only ever be noticed by gzip.

use std::fs;
use std::io::Read;
use std::path::{Component, Path};

use crate::support::tau_profile::gzipped;

const HEADING: &[u8] = b"\n==> ";
/// After the name of a file that is to be gzipped.
const PACKED: &str = " packed";
const MOST_FILES: usize = 64;

pub fn bundle(folder: &Path, files: &[String]) -> Vec<u8> {
    let entry = |name: &String| {
        let (stored, mut plain) = (fs::read(folder.join(name)).unwrap(), Vec::new());
        let is_packed = flate2::read::GzDecoder::new(&stored[..]).read_to_end(&mut plain).is_ok();
        let (mark, content) = if is_packed { (PACKED, plain) } else { ("", stored) };
        [HEADING, format!("{name}{mark}\n").as_bytes(), &content].concat()
    };
    files.iter().flat_map(entry).collect()
}

/// In place of what `folder` has. A file is left out if its name would lead elsewhere or the system refuses it.
pub fn unbundle(bundle: &[u8], folder: &Path) {
    let _ = fs::remove_dir_all(folder);
    fs::create_dir_all(folder).unwrap();
    let write = |entry: &[u8]| {
        let (heading, content) = entry.split_at(memchr::memchr(b'\n', entry)? + 1);
        let heading = str::from_utf8(heading).ok()?.trim_end();
        let name = Path::new(heading.strip_suffix(PACKED).unwrap_or(heading));
        name.components().all(|part| matches!(part, Component::Normal(_))).then_some(())?;
        fs::create_dir_all(folder.join(name.parent()?)).ok()?;
        fs::write(folder.join(name), if heading.ends_with(PACKED) { gzipped(content) } else { content.to_vec() }).ok()
    };
    let starts = Vec::from_iter(memchr::memmem::find_iter(bundle, HEADING).chain([bundle.len()]));
    for [start, end] in starts.array_windows().take(MOST_FILES) {
        write(&bundle[start + HEADING.len()..*end]);
    }
}
