//! One file, and its bytes.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use flate2::bufread::MultiGzDecoder;

use super::growth::{Growth, OVERGROWN};
use crate::formats::ReadError;
use crate::trace::{Progress, Scratch, Stamp, Watch};

/// Larger unpacked files go to the scratch folder.
const UNPACKED_IN_MEMORY: u64 = 16 << 20;
/// Smaller files are read: unmapping interrupts every core, which adds up over 100,000 of them.
const LEAST_MAPPED: u64 = 128 << 10;
pub(super) const GZIP_MAGIC: [u8; 3] = [0x1f, 0x8b, 8];

pub struct InputFile {
    pub name: String,
    /// The name in lower case and without `.gz` or `.z`, since copies between systems change both.
    pub key: String,
    pub path: PathBuf,
    /// In the key.
    last_dot: Option<usize>,
    archived: Option<Bytes>,
    pub(super) growth: Growth,
    /// Taken before the file is first read, so that any later change shows.
    stamp: OnceLock<Option<Stamp>>,
    /// The system failed to give it, which it may yet do another time.
    pub(super) has_failed: AtomicBool,
}

impl InputFile {
    pub(super) fn new(path: PathBuf) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let key = key_of(&name);
        InputFile {
            last_dot: key.rfind('.'),
            key,
            name,
            path,
            archived: None,
            growth: Growth::default(),
            stamp: OnceLock::new(),
            has_failed: false.into(),
        }
    }

    pub(super) fn in_archive(path: PathBuf, stored: Bytes, growth: Growth) -> Self {
        InputFile { archived: Some(stored), growth, ..InputFile::new(path) }
    }

    pub fn is_archived(&self) -> bool {
        self.archived.is_some()
    }

    pub fn stamp(&self) -> Option<Stamp> {
        *self.stamp.get_or_init(|| self.path.metadata().ok().map(Stamp::from))
    }

    /// As stored, so before unpacking.
    pub fn size(&self) -> u64 {
        self.archived.as_ref().map_or_else(|| self.stamp().map_or(0, |stamp| stamp.size), |bytes| bytes.len() as u64)
    }

    /// The key without its extension.
    pub fn stem(&self) -> &str {
        &self.key[..self.last_dot.unwrap_or(self.key.len())]
    }

    pub fn extension(&self) -> &str {
        self.last_dot.map_or("", |dot| &self.key[dot + 1..])
    }

    pub fn error(&self, cause: impl ToString) -> ReadError {
        ReadError::input(&self.path, cause)
    }

    pub(super) fn stored_bytes(&self, watch: &Watch) -> Result<Bytes, ReadError> {
        let stored = self.archived.clone().map_or_else(|| map_path(&self.path, self.stamp(), watch), Ok);
        stored.inspect_err(|_| self.has_failed.store(true, Ordering::Relaxed))
    }

    pub fn check_readable(&self) -> Result<(), ReadError> {
        self.stored_bytes(&Watch::default()).map(drop)
    }

    /// The first `length` bytes of the content, or fewer. Unpacks no more than that.
    pub fn head(&self, length: u64) -> Vec<u8> {
        self.excerpt(0, length, &Progress::default()).unwrap_or_default()
    }

    /// The same from `offset` on. All before it has to be unpacked.
    pub fn excerpt(&self, mut offset: u64, length: u64, progress: &Progress) -> Result<Vec<u8>, ReadError> {
        let stored = self.stored_bytes(&Watch::default())?;
        if !stored.starts_with(&GZIP_MAGIC) {
            let rest = stored.get(offset as usize..).unwrap_or_default();
            return Ok(rest[..rest.len().min(length as usize)].to_vec());
        }
        let (mut content, mut excerpt) = (MultiGzDecoder::new(&*stored), Vec::new());
        while offset > 0 {
            progress.check()?;
            let step = offset.min(UNPACKED_IN_MEMORY);
            offset -= step;
            let _ = io::copy(&mut (&mut content).take(step), &mut io::sink());
        }
        let _ = content.take(length).read_to_end(&mut excerpt);
        Ok(excerpt)
    }
}

pub(super) fn key_of(name: &str) -> String {
    let mut key = name.to_lowercase();
    let unzipped = key.strip_suffix(".gz").unwrap_or(&key);
    key.truncate(unzipped.strip_suffix(".z").unwrap_or(unzipped).len());
    key
}

pub(super) fn describe(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "no such file or folder".to_owned(),
        _ => format!("cannot be read: {error}"),
    }
}

fn map_path(path: &Path, stamp: Option<Stamp>, watch: &Watch) -> Result<Bytes, ReadError> {
    let mapped = match stamp.map_or(0, |stamp| stamp.size) {
        // Opening a pipe would wait for a writer.
        0 if path.metadata().is_ok_and(|metadata| !metadata.is_file()) => {
            Err(io::Error::other("it is not a regular file"))
        }
        ..LEAST_MAPPED => std::fs::read(path).map(Bytes::from),
        _ => watch.map(path, stamp),
    };
    mapped.map_err(|error| ReadError::input(path, describe(&error)))
}

fn map_nameless(file: &File) -> io::Result<Bytes> {
    // SAFETY: the file has no name, so nothing else can change it.
    Ok(Bytes::from_owner(unsafe { memmap2::Mmap::map(file)? }))
}

/// The content of `stored`, and whether it is all there.
pub(super) fn unpack(
    path: &Path,
    stored: Bytes,
    mut growth: Growth,
    scratch: &Scratch,
    progress: &Progress,
) -> Result<(Bytes, bool), ReadError> {
    if !stored.starts_with(&GZIP_MAGIC) {
        return Ok((stored, true));
    }
    let mut decoder = MultiGzDecoder::new(&*stored);
    let (mut part, mut spilled) = (Vec::new(), None);
    let mut is_admitted = growth.admits(0, 0);
    while is_admitted {
        progress.check()?;
        part.clear();
        let complete = (&mut decoder).take(UNPACKED_IN_MEMORY).read_to_end(&mut part).is_ok();
        is_admitted = growth.admits(part.len(), (stored.len() - decoder.get_ref().len()) as u64);
        let is_last = !complete || (part.len() as u64) < UNPACKED_IN_MEMORY;
        let file = match &mut spilled {
            None if is_last => return Ok((part.into(), complete)),
            None => spilled.insert(scratch.file()?),
            Some(file) => file,
        };
        file.write_all(&part)?;
        if is_last {
            return Ok((map_nameless(file)?, complete));
        }
    }
    Err(ReadError::input(path, OVERGROWN))
}
