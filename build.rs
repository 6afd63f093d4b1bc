//! Gives the remote protocol a version that changes with any source that its messages are made from. They carry no
//! names of fields, so two builds that differ could otherwise misread each other without a sign.

use std::io;
use std::path::Path;

const NOT_ON_THE_WIRE: [&str; 3] = ["app", "cli", "library"];

fn add(path: &Path, digest: &mut crc32fast::Hasher) -> io::Result<()> {
    if path.extension().is_some_and(|extension| extension == "rs") {
        // Line by line, since a checkout may have other line ends.
        std::fs::read_to_string(path)?.lines().for_each(|line| digest.update(line.as_bytes()));
    } else if path.is_dir() && !NOT_ON_THE_WIRE.iter().any(|name| path == Path::new("src").join(name)) {
        let mut entries = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        entries.sort();
        entries.iter().try_for_each(|entry| add(entry, digest))?;
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let mut digest = crc32fast::Hasher::new();
    add(Path::new("src"), &mut digest)?;
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=TRACELOOM_VERSION={}+{:08x}", env!("CARGO_PKG_VERSION"), digest.finalize());
    Ok(())
}
