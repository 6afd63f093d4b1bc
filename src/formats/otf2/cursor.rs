//! OTF2's ways of writing numbers, and the chunks that its files are made of.

use std::borrow::Cow;

const CHUNK_HEADER: u8 = 3;
const LITTLE_ENDIAN: u8 = 0x42;
const BIG_ENDIAN: u8 = 0x23;
pub const END_OF_CHUNK: u8 = 0;
pub const END_OF_FILE: u8 = 2;
/// Of a reference to nothing.
pub const UNDEFINED: u32 = u32::MAX;

/// Every read gives `None` at the end of the bytes, or where they cannot be what was asked for.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    rest: &'a [u8],
    is_big_endian: bool,
}

impl<'a> Cursor<'a> {
    /// After the two bytes with which the anchor file and every chunk begin.
    pub fn open(bytes: &'a [u8]) -> Option<Self> {
        match bytes {
            [CHUNK_HEADER, order @ (LITTLE_ENDIAN | BIG_ENDIAN), rest @ ..] => {
                Some(Cursor { rest, is_big_endian: *order == BIG_ENDIAN })
            }
            _ => None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline(always)]
    pub fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..count)
    }

    #[inline(always)]
    pub fn u8(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.number(4).map(|number| number as u32)
    }

    #[inline(always)]
    pub fn u64(&mut self) -> Option<u64> {
        let (bytes, rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        Some(if self.is_big_endian { u64::from_be_bytes(*bytes) } else { u64::from_le_bytes(*bytes) })
    }

    #[inline(always)]
    fn number(&mut self, size: usize) -> Option<u64> {
        if let Some(eight) = self.rest.first_chunk().filter(|_| size < 8 && !self.is_big_endian) {
            self.rest = &self.rest[size..];
            return Some(u64::from_le_bytes(*eight) & ((1 << (8 * size)) - 1));
        }
        let (bytes, append) = (self.bytes(size)?.iter(), |number: u64, &byte| number << 8 | u64::from(byte));
        Some(if self.is_big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) })
    }

    #[inline(always)]
    fn compressed(&mut self, longest: u8) -> Option<u64> {
        match self.u8()? {
            size if size <= longest => self.number(size.into()),
            size => (size == u8::MAX).then_some(u64::MAX),
        }
    }

    #[inline(always)]
    pub fn c32(&mut self) -> Option<u32> {
        self.compressed(4).map(|number| number as u32)
    }

    #[inline(always)]
    pub fn c64(&mut self) -> Option<u64> {
        self.compressed(8)
    }

    pub fn text(&mut self) -> Option<Cow<'a, str>> {
        let text = self.bytes(memchr::memchr(0, self.rest)?)?;
        self.u8().map(|_| String::from_utf8_lossy(text))
    }

    /// The fields of a record that begins with its length.
    #[inline(always)]
    pub fn record(&mut self) -> Option<Cursor<'a>> {
        let length = match self.u8()? {
            u8::MAX => self.u64()?.try_into().ok()?,
            short => short.into(),
        };
        Some(Cursor { rest: self.bytes(length)?, ..*self })
    }
}

/// A chunk's records, and how many events it says that they are.
pub fn open_chunk(bytes: &[u8]) -> Option<(Cursor<'_>, u64)> {
    let mut cursor = Cursor::open(bytes)?;
    let (first, last) = (cursor.u64()?, cursor.u64()?);
    Some((cursor, last.wrapping_sub(first).wrapping_add(1)))
}

/// Visits the records of a `.def` file. `None` if it is cut, or if `visit` finds a record that makes no sense.
pub fn for_each_definition<'a>(
    bytes: &'a [u8],
    chunk_size: usize,
    mut visit: impl FnMut(u8, Cursor<'a>) -> Option<()>,
) -> Option<()> {
    for chunk in bytes.chunks(chunk_size) {
        let (mut cursor, _) = open_chunk(chunk)?;
        loop {
            match cursor.u8() {
                None | Some(END_OF_CHUNK) => break,
                Some(END_OF_FILE) => return Some(()),
                Some(id) => visit(id, cursor.record()?)?,
            }
        }
    }
    None
}
