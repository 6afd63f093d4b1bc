//! A text file as parts of whole lines, which can be parsed side by side. A compressed one is unpacked as it is read.

use std::io::{self, Cursor, Read};

use bytes::{Buf, Bytes};
use flate2::bufread::{MultiGzDecoder, ZlibDecoder};

use super::InputFile;
use super::folder::CUT_PACKING;
use super::growth::{Growth, OVERGROWN};
use super::input::GZIP_MAGIC;
use crate::trace::TraceBuilder;

const LONGEST_LINE: usize = 16 << 20;
/// GTG and OTF flush their zlib streams and never finish them. This is how a flush ends.
const ZLIB_FLUSH: [u8; 4] = [0, 0, 0xff, 0xff];

pub struct TextFile {
    /// Unpacked and not yet handed out.
    pending: Bytes,
    decoder: Option<Decoder>,
    is_packed: bool,
    growth: Growth,
    /// Stored bytes that have been unpacked and that no part has been charged with.
    uncharged: u64,
    ending: Ending,
}

enum Decoder {
    Gzip(MultiGzDecoder<Cursor<Bytes>>),
    Zlib(ZlibDecoder<Cursor<Bytes>>),
}

#[derive(Clone)]
pub struct Part {
    pub text: Bytes,
    /// Its share of the file's size.
    pub stored_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Whole,
    /// A last line without a line end, which no part has.
    Unterminated(Bytes),
    /// With the cause. The rest of the file cannot be read.
    Broken(&'static str),
}

impl Decoder {
    fn parts(&mut self) -> (&Cursor<Bytes>, bool) {
        match self {
            Decoder::Gzip(decoder) => (decoder.get_ref(), false),
            Decoder::Zlib(decoder) => (decoder.get_ref(), decoder.get_ref().get_ref().ends_with(&ZLIB_FLUSH)),
        }
    }

    fn reader(&mut self) -> &mut dyn Read {
        match self {
            Decoder::Gzip(decoder) => decoder,
            Decoder::Zlib(decoder) => decoder,
        }
    }
}

impl InputFile {
    /// The first `length` bytes of a text, or fewer.
    pub fn text_head(&self, length: usize) -> Bytes {
        let mut text = TextFile::new(self.stored_bytes(&Default::default()).unwrap_or_default(), Growth::default());
        text.unpack(length);
        text.pending.slice(..length.min(text.pending.len()))
    }
}

impl TextFile {
    pub(super) fn new(stored: Bytes, growth: Growth) -> TextFile {
        let decoder = match *stored {
            _ if stored.starts_with(&GZIP_MAGIC) => {
                Some(Decoder::Gzip(MultiGzDecoder::new(Cursor::new(stored.clone()))))
            }
            [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..] => Some(Decoder::Zlib(ZlibDecoder::new(Cursor::new(stored.clone())))),
            _ => None,
        };
        let (is_packed, ending) = (decoder.is_some(), Ending::Whole);
        let mut text = TextFile {
            pending: if is_packed { Bytes::new() } else { stored },
            decoder,
            is_packed,
            growth,
            uncharged: 0,
            ending,
        };
        text.unpack(3);
        if text.pending.starts_with("\u{feff}".as_bytes()) {
            text.pending.advance(3);
        }
        text
    }

    /// Until `length` bytes are pending.
    fn unpack(&mut self, length: usize) {
        let Some(decoder) = self.decoder.as_mut().filter(|_| self.pending.len() < length) else { return };
        let (mut text, before) = (Vec::with_capacity(length), decoder.parts().0.position());
        text.extend_from_slice(&self.pending);
        let outcome = decoder.reader().take((length - text.len()) as u64).read_to_end(&mut text);
        let (stored, may_be_unfinished) = decoder.parts();
        self.uncharged += stored.position() - before;
        if outcome.is_err_and(|error| !may_be_unfinished || error.kind() != io::ErrorKind::UnexpectedEof) {
            self.ending = Ending::Broken(CUT_PACKING);
        }
        if !self.growth.admits(text.len() - self.pending.len(), stored.position()) {
            self.ending = Ending::Broken(OVERGROWN);
        }
        if text.len() < length || self.ending != Ending::Whole {
            self.decoder = None;
        }
        self.pending = text.into();
    }

    /// The last few lines, unless the file would have to be unpacked for them. The first may be incomplete.
    pub fn tail(&self, length: usize) -> Option<&[u8]> {
        (!self.is_packed).then(|| &self.pending[self.pending.len().saturating_sub(length)..])
    }

    /// Whole lines of at most `size` bytes in all, unless one line is longer.
    pub fn next_part(&mut self, mut size: usize) -> Option<Part> {
        loop {
            self.unpack(size);
            // What follows a lost block would be shown in the wrong call stacks.
            if let Some(zeros) = memchr::memmem::find(&self.pending[..size.min(self.pending.len())], &[0; 4]) {
                self.pending.truncate(zeros);
                (self.decoder, self.ending) = (
                    None,
                    Ending::Broken("the file has a block of zeros, as after a crash; what comes before it is shown"),
                );
            }
            if let Some(last) = memchr::memrchr2(b'\n', b'\r', &self.pending[..size.min(self.pending.len())]) {
                let stored_bytes = if self.is_packed { std::mem::take(&mut self.uncharged) } else { last as u64 + 1 };
                return Some(Part { text: self.pending.split_to(last + 1), stored_bytes });
            }
            if self.pending.len() >= size && size < LONGEST_LINE {
                size *= 2;
                continue;
            }
            let rest = std::mem::take(&mut self.pending);
            self.decoder = None;
            if rest.len() >= size {
                self.ending = Ending::Broken("a line is longer than 16 MB; what comes before it is shown");
            } else if self.ending == Ending::Whole && !rest.trim_ascii().is_empty() {
                self.ending = Ending::Unterminated(rest);
            }
            return None;
        }
    }

    pub fn is_packed(&self) -> bool {
        self.is_packed
    }

    /// Known once there are no more parts.
    pub fn ending(&self) -> &Ending {
        &self.ending
    }
}

/// Without their ends and outer blanks, and without the empty ones.
pub fn lines(text: &[u8]) -> Lines<'_> {
    Lines(text)
}

/// With the text that is left.
pub struct Lines<'a>(pub &'a [u8]);

impl<'a> Iterator for Lines<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let rest = Some(self.0.trim_ascii_start()).filter(|rest| !rest.is_empty())?;
        let line;
        (line, self.0) = rest.split_at(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()));
        Some(line.trim_ascii_end())
    }
}

impl DoubleEndedIterator for Lines<'_> {
    fn next_back(&mut self) -> Option<Self::Item> {
        let rest = Some(self.0.trim_ascii_end()).filter(|rest| !rest.is_empty())?;
        let line;
        (self.0, line) = rest.split_at(memchr::memrchr2(b'\n', b'\r', rest).unwrap_or(0));
        Some(line.trim_ascii_start())
    }
}

/// The lines of a file that were left out for one cause.
#[derive(Default)]
pub struct LineFaults {
    count: u64,
    first: String,
}

impl LineFaults {
    /// `text` begins with the line.
    #[cold]
    pub fn add(&mut self, text: &[u8]) {
        const SHOWN_BYTES: usize = 60;
        if self.count == 0 {
            let line = lines(&text[..text.len().min(SHOWN_BYTES)]).next().unwrap_or_default();
            self.first = String::from_utf8_lossy(line).replace(char::is_control, " ");
        }
        self.count += 1;
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// `later` are further on in the file.
    pub fn merge(&mut self, later: LineFaults) {
        if self.count == 0 {
            self.first = later.first;
        }
        self.count += later.count;
    }

    pub fn report(&self, file: &str, cause: &str, builder: &TraceBuilder) {
        if self.count > 0 {
            builder.warn_of_lines(file, cause, self.count, &self.first);
        }
    }
}
