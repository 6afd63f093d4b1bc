//! What the files of a database share: header, sections, footer, and pointers that must all be checked.

use std::borrow::Cow;

use bytes::Bytes;

use crate::formats::{Folder, InputFile, MISSING_FILE, ReadError};
use crate::trace::TraceBuilder;

pub struct DbKind {
    pub name: &'static str,
    magic: &'static [u8],
    footer: &'static [u8],
}

pub const META: DbKind = DbKind { name: "meta.db", magic: b"HPCTOOLKITmeta", footer: b"_meta.db" };
pub const PROFILE: DbKind = DbKind { name: "profile.db", magic: b"HPCTOOLKITprof", footer: b"_prof.db" };
pub const TRACE: DbKind = DbKind { name: "trace.db", magic: b"HPCTOOLKITtrce", footer: b"trace.db" };

pub struct Db<'a> {
    pub file: &'a InputFile,
    pub bytes: Bytes,
    pub is_cut: bool,
}

impl<'a> Db<'a> {
    pub fn open(folder: &'a Folder, kind: &DbKind, builder: &TraceBuilder) -> Result<Self, ReadError> {
        let missing = || ReadError::input(folder.path().join(kind.name), MISSING_FILE);
        let file = folder.file(kind.name).ok_or_else(missing)?;
        let bytes = folder.read(file, builder)?;
        match bytes.strip_prefix(kind.magic) {
            Some([4, ..]) => {}
            Some([major, minor, ..]) => {
                return Err(file.error(format!("database version {major}.{minor} is not supported; version 4 is")));
            }
            _ if bytes.is_empty() => return Err(file.error("the file is empty")),
            _ => return Err(file.error(format!("this is not an HPCToolkit {}, or its header is damaged", kind.name))),
        }
        let is_cut = !bytes.ends_with(kind.footer);
        if is_cut {
            builder.warn(&file.name, "the file is cut short (its footer is missing); what is there is shown");
        }
        Ok(Db { file, bytes, is_cut })
    }

    pub fn section(&self, index: u64) -> Option<Fields<'_>> {
        Fields { file: &self.bytes, position: 0 }.follow(0x18 + 16 * index)
    }

    /// As much of it as the file has.
    pub fn slice(&self, start: Option<Fields>, length: u64) -> Bytes {
        let within = |position: u64| position.min(self.bytes.len() as u64) as usize;
        let of_start = |start: Fields| self.bytes.slice(within(start.position)..within(start.at(length).position));
        start.map(of_start).unwrap_or_default()
    }

    pub fn damaged(&self) -> ReadError {
        self.file.error(match self.is_cut {
            true => "the file is cut short, before the data that is needed to read it",
            false => "the file is damaged, or has the unsupported layout of a pre-release HPCToolkit",
        })
    }
}

/// A structure at some position in a file. Reading past the file's end gives `None`.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    file: &'a [u8],
    pub position: u64,
}

impl<'a> Fields<'a> {
    pub fn at(self, offset: u64) -> Fields<'a> {
        Fields { position: self.position.saturating_add(offset), ..self }
    }

    fn rest(self) -> Option<&'a [u8]> {
        self.file.get(usize::try_from(self.position).ok()?..)
    }

    fn bytes<const N: usize>(self, offset: u64) -> Option<[u8; N]> {
        self.at(offset).rest()?.first_chunk().copied()
    }

    pub fn u8(self, offset: u64) -> Option<u8> {
        self.bytes(offset).map(u8::from_le_bytes)
    }

    pub fn u16(self, offset: u64) -> Option<u16> {
        self.bytes(offset).map(u16::from_le_bytes)
    }

    pub fn u32(self, offset: u64) -> Option<u32> {
        self.bytes(offset).map(u32::from_le_bytes)
    }

    pub fn u64(self, offset: u64) -> Option<u64> {
        self.bytes(offset).map(u64::from_le_bytes)
    }

    /// What the pointer at `offset` points to, unless it is null.
    pub fn follow(self, offset: u64) -> Option<Fields<'a>> {
        Some(Fields { position: self.u64(offset).filter(|&position| position != 0)?, ..self })
    }

    /// The string that the pointer at `offset` points to.
    pub fn text(self, offset: u64) -> Option<Cow<'a, str>> {
        let rest = self.follow(offset)?.rest()?;
        Some(String::from_utf8_lossy(&rest[..memchr::memchr(0, rest)?]))
    }

    /// The array that this structure's first field points to, if it lies within the file.
    pub fn array(self, count: u32, stride: u16, least_stride: u16) -> Option<Array<'a>> {
        let first = Fields { position: self.u64(0)?, ..self };
        let fits = first.rest()?.len() as u64 >= u64::from(count) * u64::from(stride);
        (fits && stride >= least_stride).then_some(Array { first, count, stride })
    }
}

#[derive(Clone, Copy)]
pub struct Array<'a> {
    first: Fields<'a>,
    count: u32,
    stride: u16,
}

impl<'a> Array<'a> {
    pub fn get(self, index: u32) -> Option<Fields<'a>> {
        (index < self.count).then(|| self.first.at(u64::from(index) * u64::from(self.stride)))
    }

    pub fn iter(self) -> impl Iterator<Item = Fields<'a>> {
        (0..self.count).filter_map(move |index| self.get(index))
    }
}
