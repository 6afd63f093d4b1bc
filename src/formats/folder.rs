//! The files of one trace, in a folder or a tar archive, each plain or gzipped. Nothing here writes to them.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use flate2::read::MultiGzDecoder;

use super::{ReadError, is_trace};
use crate::trace::{Progress, Scratch, TraceBuilder};

/// Larger unpacked files go to the scratch folder.
const UNPACKED_IN_MEMORY: u64 = 16 << 20;
/// Smaller files are read: unmapping interrupts every core, which adds up over 100,000 of them.
const LEAST_MAPPED: u64 = 128 << 10;
const GZIP_MAGIC: [u8; 3] = [0x1f, 0x8b, 8];
const OTHER_PACKERS: [(&str, &[u8]); 4] =
    [("zip", b"PK\x03\x04"), ("xz", b"\xfd7zXZ"), ("zstd", b"\x28\xb5\x2f\xfd"), ("bzip2", b"BZh9")];

pub struct Folder {
    path: PathBuf,
    /// What the user asked for: the folder or one of its files.
    requested: PathBuf,
    /// Sorted by key.
    files: Vec<InputFile>,
    has_subfolders: bool,
    scratch: Scratch,
    /// The name of an archive that ends early.
    cut_archive: Option<String>,
}

pub struct InputFile {
    pub name: String,
    /// The name in lower case and without `.gz`, since copies between systems change both.
    pub key: String,
    pub path: PathBuf,
    archived: Option<Bytes>,
}

impl InputFile {
    fn new(path: PathBuf, archived: Option<Bytes>) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        InputFile { key: key_of(&name), name, path, archived }
    }

    /// As stored, so before unpacking.
    pub fn size(&self) -> u64 {
        let on_disk = || self.path.metadata().map_or(0, |metadata| metadata.len());
        self.archived.as_ref().map_or_else(on_disk, |bytes| bytes.len() as u64)
    }

    pub fn error(&self, cause: impl ToString) -> ReadError {
        ReadError::input(&self.path, cause)
    }

    fn stored_bytes(&self) -> Result<Bytes, ReadError> {
        self.archived.clone().map_or_else(|| map_path(&self.path), Ok)
    }

    /// The first `length` bytes of the content, or fewer. Unpacks no more than that.
    pub fn head(&self, length: u64) -> Vec<u8> {
        let stored = self.stored_bytes().unwrap_or_default();
        let mut head = Vec::new();
        let content: &mut dyn Read =
            if stored.starts_with(&GZIP_MAGIC) { &mut MultiGzDecoder::new(&*stored) } else { &mut &*stored };
        let _ = content.take(length).read_to_end(&mut head);
        head
    }
}

fn key_of(name: &str) -> String {
    let lower = name.to_lowercase();
    lower.strip_suffix(".gz").unwrap_or(&lower).to_owned()
}

impl Folder {
    /// `path` is a trace's folder, any file of it, or a tar archive that holds it.
    pub fn open(path: &Path, scratch: Scratch, progress: &Progress) -> Result<Folder, ReadError> {
        let metadata = path.metadata().map_err(|error| ReadError::input(path, describe(&error)))?;
        let file = InputFile::new(path.to_owned(), None);
        let head = if metadata.is_file() { file.head(262) } else { Vec::new() };
        if head.get(257..) == Some(b"ustar") {
            return Folder::from_archive(path, file.stored_bytes()?, scratch, progress);
        }
        // It is no file of whatever trace lies beside it.
        if let Some((packer, _)) = OTHER_PACKERS.iter().find(|(_, magic)| head.starts_with(magic)) {
            return Err(
                file.error(format!("it is packed with {packer}; unpack it first, as only tar and gzip are read"))
            );
        }
        let directory = if metadata.is_dir() { path } else { path.parent().unwrap_or(path) };
        let folder = Folder::list(directory, path, scratch.clone())?;
        if is_trace(&folder) {
            return Ok(folder);
        }
        // A database keeps some of its files in subfolders.
        let absolute = std::path::absolute(directory).unwrap_or_default();
        let inner = absolute.ancestors().filter(|ancestor| ancestor.ends_with("src") || ancestor.ends_with("metrics"));
        let mut outer = inner.filter_map(|inner| Folder::list(inner.parent()?, path, scratch.clone()).ok());
        Ok(outer.find(|outer| outer.file("meta.db").or(outer.file("experiment.xml")).is_some()).unwrap_or(folder))
    }

    /// Lists `directory` without opening any file.
    pub fn list(directory: &Path, requested: &Path, scratch: Scratch) -> Result<Folder, ReadError> {
        let unreadable = |error: io::Error| ReadError::input(directory, describe(&error));
        let listed = if directory.as_os_str().is_empty() { Path::new(".") } else { directory };
        let (mut files, mut has_subfolders) = (Vec::new(), false);
        for entry in listed.read_dir().map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                has_subfolders = true;
            } else {
                files.push(InputFile::new(directory.join(entry.file_name()), None));
            }
        }
        Ok(Folder { has_subfolders, ..Folder::new(directory, requested, files, scratch) })
    }

    /// Opens the one trace in a tar archive, which may be gzipped.
    pub fn from_archive(
        path: &Path,
        stored: Bytes,
        scratch: Scratch,
        progress: &Progress,
    ) -> Result<Folder, ReadError> {
        let (content, mut complete) = unpack(stored, &scratch, progress)?;
        let mut files = Vec::new();
        let mut archive = tar::Archive::new(io::Cursor::new(&*content));
        for entry in archive.entries_with_seek().map_err(|error| ReadError::input(path, error))? {
            let Ok(entry) = entry else {
                complete = false;
                break;
            };
            let start = content.len().min(entry.raw_file_position() as usize);
            let end = content.len().min(start.saturating_add(entry.size() as usize));
            complete &= (end - start) as u64 == entry.size();
            if let Ok(inner) = entry.path()
                && entry.header().entry_type().is_file()
            {
                files.push(InputFile::new(path.join(inner), Some(content.slice(start..end))));
            }
        }
        let mut directories = std::collections::BTreeMap::<PathBuf, Vec<InputFile>>::new();
        for file in files {
            directories.entry(file.path.parent().unwrap_or(path).to_owned()).or_default().push(file);
        }
        let folders = directories.into_iter().map(|(inner, files)| Folder::new(&inner, path, files, scratch.clone()));
        let mut traces: Vec<Folder> = folders.filter(is_trace).collect();
        let cut_archive = (!complete).then(|| InputFile::new(path.to_owned(), None).name);
        match (traces.pop(), traces.len()) {
            (Some(folder), 0) => Ok(Folder { cut_archive, ..folder }),
            (Some(_), others) => {
                Err(ReadError::input(path, format!("the archive holds {} traces; unpack it and open one", others + 1)))
            }
            (None, _) if complete => Err(ReadError::input(path, "the archive holds no trace")),
            (None, _) => Err(ReadError::input(path, "the archive is cut or damaged before any trace in it")),
        }
    }

    fn new(path: &Path, requested: &Path, mut files: Vec<InputFile>, scratch: Scratch) -> Folder {
        // macOS leaves a `._name` beside every file that it copies to another file system.
        files.retain(|file| !file.name.starts_with("._"));
        files.sort_unstable_by(|a, b| (&a.key, a.name.len(), &a.name).cmp(&(&b.key, b.name.len(), &b.name)));
        files.dedup_by(|a, b| a.key == b.key);
        let (path, requested) = (path.to_owned(), requested.to_owned());
        Folder { path, requested, files, has_subfolders: false, scratch, cut_archive: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn requested(&self) -> &Path {
        &self.requested
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && !self.has_subfolders
    }

    pub fn file(&self, key: &str) -> Option<&InputFile> {
        self.files.binary_search_by(|file| file.key.as_str().cmp(key)).ok().map(|index| &self.files[index])
    }

    /// The file that the user named, if they named one.
    pub fn picked(&self) -> Option<&InputFile> {
        let name = self.requested.file_name().filter(|_| self.requested.parent() == Some(&self.path))?;
        self.file(&key_of(&name.to_string_lossy()))
    }

    pub fn with_extension<'a>(&'a self, extension: &'a str) -> impl Iterator<Item = &'a InputFile> {
        self.files.iter().filter(move |file| file.key.rsplit_once('.').is_some_and(|(_, own)| own == extension))
    }

    /// A file's content, mapped. It needs no file descriptor while it is held.
    pub fn read(&self, file: &InputFile, builder: &TraceBuilder) -> Result<Bytes, ReadError> {
        let (content, complete) = unpack(file.stored_bytes()?, &self.scratch, builder.progress())?;
        if let Some(name) = self.cut_archive.as_ref().or((!complete).then_some(&file.name)) {
            builder.warn(name, "the packed data is cut or damaged; what comes before that is shown");
        }
        Ok(content)
    }
}

fn describe(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "no such file or folder".to_owned(),
        _ => format!("cannot be read: {error}"),
    }
}

fn map_path(path: &Path) -> Result<Bytes, ReadError> {
    let mapped = path.metadata().and_then(|metadata| match metadata.is_file() {
        true if metadata.len() < LEAST_MAPPED => std::fs::read(path).map(Bytes::from),
        true => map(&File::open(path)?),
        // Opening a pipe would wait for a writer.
        false => Err(io::Error::other("it is not a regular file")),
    });
    mapped.map_err(|error| ReadError::input(path, describe(&error)))
}

fn map(file: &File) -> io::Result<Bytes> {
    // SAFETY: traces may be larger than memory, so they are mapped. Every byte is treated as untrusted, and a finished
    // trace is not expected to change while it is open.
    Ok(Bytes::from_owner(unsafe { memmap2::Mmap::map(file)? }))
}

/// The content of `stored`, and whether it is all there.
fn unpack(stored: Bytes, scratch: &Scratch, progress: &Progress) -> Result<(Bytes, bool), ReadError> {
    if !stored.starts_with(&GZIP_MAGIC) {
        return Ok((stored, true));
    }
    let mut decoder = MultiGzDecoder::new(&*stored);
    let (mut part, mut spilled) = (Vec::new(), None);
    loop {
        progress.check()?;
        part.clear();
        let complete = (&mut decoder).take(UNPACKED_IN_MEMORY).read_to_end(&mut part).is_ok();
        let is_last = !complete || (part.len() as u64) < UNPACKED_IN_MEMORY;
        let file = match &mut spilled {
            None if is_last => return Ok((part.into(), complete)),
            None => spilled.insert(scratch.file()?),
            Some(file) => file,
        };
        file.write_all(&part)?;
        if is_last {
            return Ok((map(file)?, complete));
        }
    }
}
