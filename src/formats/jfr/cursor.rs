//! Numbers and strings as JFR encodes them.

use std::borrow::Cow;

/// `None` from any method means that the data ends or makes no sense.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub bytes: &'a [u8],
    pub at: usize,
}

pub enum Text<'a> {
    Here(Cow<'a, str>),
    /// A key into the pool of strings.
    Pooled(u64),
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn byte(&mut self) -> Option<u8> {
        self.take(1).map(|bytes| bytes[0])
    }

    #[inline(always)]
    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        let taken = self.bytes.get(self.at..)?.get(..length)?;
        self.at += length;
        Some(taken)
    }

    /// Seven bits from each byte, and all eight from a ninth.
    #[inline(always)]
    pub fn number(&mut self) -> Option<u64> {
        // Without a branch on its length, which the processor would often guess wrong.
        let word = self.bytes.get(self.at..)?.first_chunk().map_or(u64::MAX, |bytes| u64::from_le_bytes(*bytes));
        let stops = !word & 0x8080_8080_8080_8080;
        if stops == 0 {
            let mut after = *self;
            return after.long_number().inspect(|_| *self = after);
        }
        self.at += stops.trailing_zeros() as usize / 8 + 1;
        let sevens = word & (stops ^ (stops - 1));
        let fourteens = sevens & 0x007f_007f_007f_007f | (sevens & 0x7f00_7f00_7f00_7f00) >> 1;
        let halves = fourteens & 0x0000_3fff_0000_3fff | (fourteens & 0x3fff_0000_3fff_0000) >> 2;
        Some(halves & 0x0fff_ffff | halves >> 32 << 28)
    }

    /// For numbers that are mostly of one byte, which lets the processor run ahead.
    #[inline(always)]
    pub fn small_number(&mut self) -> Option<u64> {
        if *self.bytes.get(self.at)? < 0x80 { self.byte().map(u64::from) } else { self.number() }
    }

    #[inline(never)]
    fn long_number(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..56).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        Some(value | u64::from(self.byte()?) << 56)
    }

    /// Of things that take a byte or more each.
    #[inline(always)]
    pub fn count(&mut self) -> Option<usize> {
        usize::try_from(self.number()?).ok().filter(|&count| count <= self.bytes.len() - self.at)
    }

    /// Null is empty.
    pub fn text(&mut self) -> Option<Text<'a>> {
        Some(Text::Here(match self.byte()? {
            0 | 1 => "".into(),
            2 => return self.number().map(Text::Pooled),
            3 => String::from_utf8_lossy(self.count().and_then(|length| self.take(length))?),
            4 => {
                let units = (0..self.count()?).map(|_| Some(self.number()? as u16)).collect::<Option<Vec<u16>>>()?;
                String::from_utf16_lossy(&units).into()
            }
            5 => encoding_rs::mem::decode_latin1(self.count().and_then(|length| self.take(length))?),
            _ => return None,
        }))
    }
}
