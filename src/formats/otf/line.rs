//! One line of an OTF file, in its short form (`S2L2000T0C1`) or its long one (`SEND 2 LEN 2000 TAG 0 COMM 1`).

use std::borrow::Cow;

/// The value of each byte as a hexadecimal digit, or 255. Capitals are keywords and no digits.
const DIGITS: [u8; 256] = {
    let (mut digits, mut value) = ([u8::MAX; 256], 0);
    while value < 16 {
        digits[b"0123456789abcdef"[value] as usize] = value as u8;
        value += 1;
    }
    digits
};

/// The number that `text` begins with, and what follows it.
#[inline(always)]
pub fn hex(text: &[u8]) -> Option<(u64, &[u8])> {
    let (mut value, mut rest) = (0u64, text);
    while let [byte, after @ ..] = rest
        && let digit @ ..16 = DIGITS[usize::from(*byte)]
    {
        (value, rest) = (value << 4 | u64::from(digit), after);
    }
    (1..=16).contains(&(text.len() - rest.len())).then_some((value, rest))
}

/// A keyword, a first value, and pairs of a keyword and a value.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub keyword: &'a [u8],
    rest: &'a [u8],
}

fn split_keyword(text: &[u8]) -> (&[u8], &[u8]) {
    let (keyword, rest) = text.split_at(text.iter().take_while(|byte| matches!(byte, b'A'..=b'Z' | b'#')).count());
    (keyword, rest.trim_ascii_start())
}

fn quoted(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let inner = text.strip_prefix(b"\"")?;
    memchr::memchr(b'"', inner).map(|end| (&inner[..end], &inner[end + 1..]))
}

impl<'a> Line<'a> {
    pub fn new(line: &'a [u8]) -> Self {
        let (keyword, rest) = split_keyword(line);
        Line { keyword, rest }
    }

    /// The line from the value of the field that has one of these names, its short and its long one.
    pub fn field(self, names: [&str; 2]) -> Option<Line<'a>> {
        let mut rest = self.rest;
        loop {
            rest = match rest.first()? {
                b'"' => quoted(rest)?.1,
                b'A'..=b'Z' => match Line::new(rest) {
                    line if names.iter().any(|name| name.as_bytes() == line.keyword) => return Some(line),
                    line => line.rest,
                },
                _ => &rest[1..],
            };
        }
    }

    pub fn number(self) -> Option<u64> {
        hex(self.rest).map(|(number, _)| number)
    }

    pub fn id(self) -> Option<u32> {
        self.number()?.try_into().ok()
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        quoted(self.rest).map(|(text, _)| String::from_utf8_lossy(text))
    }

    pub fn number_of(self, names: [&str; 2]) -> Option<u64> {
        self.field(names)?.number()
    }

    pub fn id_of(self, names: [&str; 2]) -> Option<u32> {
        self.field(names)?.id()
    }

    pub fn name(self) -> Option<Cow<'a, str>> {
        self.field(["NM", "NAME"])?.text()
    }

    /// Numbers with `separator` between them.
    pub fn list(self, separator: u8) -> impl Iterator<Item = u64> {
        self.rest.split(move |&byte| byte == separator).map_while(|item| Some(hex(item.trim_ascii_start())?.0))
    }
}
