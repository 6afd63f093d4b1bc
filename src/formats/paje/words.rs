//! The fields of lines, and the numbers in them.

use crate::trace::{Time, TimeUnit};

const ONES: u64 = u64::from_le_bytes([1; 8]);

/// Gives the fields of one line, and none beyond it until [`next_line`](Self::next_line).
pub struct Words<'a> {
    text: &'a [u8],
    position: usize,
}

impl<'a> Words<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Words { text, position: 0 }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn is_done(&self) -> bool {
        self.position >= self.text.len()
    }

    #[inline(always)]
    pub fn next_line(&mut self) {
        self.position += match self.text.get(self.position..).unwrap_or_default() {
            [b'\n', ..] => 1,
            rest => memchr::memchr2(b'\n', b'\r', rest).map_or(rest.len(), |end| end + 1),
        };
    }

    /// Moves to the next byte that `ends` a field. Those are all below `$`, so eight bytes are passed at a time.
    #[inline(always)]
    fn advance_to(&mut self, ends: impl Fn(u8) -> bool) {
        while let Some(eight) = self.text.get(self.position..).and_then(<[u8]>::first_chunk) {
            let word = u64::from_le_bytes(*eight);
            let low = word.wrapping_sub(ONES * u64::from(b'$')) & !word & (ONES << 7);
            self.position += low.trailing_zeros() as usize / 8;
            if low != 0 {
                if ends((word >> (low.trailing_zeros() & !7)) as u8) {
                    return;
                }
                self.position += 1;
            }
        }
        while self.text.get(self.position).is_some_and(|&byte| !ends(byte)) {
            self.position += 1;
        }
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        loop {
            let start = self.position;
            match *self.text.get(start)? {
                b' ' | b'\t' => self.position += 1,
                b'\n' | b'\r' | b'#' => return None,
                b'"' => {
                    self.position += 1;
                    self.advance_to(|byte| matches!(byte, b'"' | b'\n' | b'\r'));
                    let word = self
                        .text
                        .get(start + 1..self.position)
                        .filter(|_| self.text.get(self.position) == Some(&b'"'))?;
                    self.position += 1;
                    return Some(word);
                }
                _ => {
                    self.advance_to(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r' | b'#'));
                    return self.text.get(start..self.position);
                }
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadTime {
    Malformed,
    Negative,
    TooLate,
}

/// Appends the leading digits of `text` to `mantissa` as far as they fit. Gives how many did, and what follows all.
#[inline(always)]
fn take_digits<'a>(mantissa: &mut u64, text: &'a [u8]) -> (i32, i32, &'a [u8]) {
    let (mut rest, mut taken, mut dropped) = (text, 0, 0);
    while let Some((eight, after)) = rest.split_first_chunk().filter(|_| *mantissa < 10u64.pow(11)) {
        let digits = u64::from_le_bytes(*eight).wrapping_sub(ONES * u64::from(b'0'));
        if (digits | digits.wrapping_add(ONES * 0x76)) & (ONES << 7) != 0 {
            break;
        }
        let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        *mantissa = *mantissa * 100_000_000 + (fours & 0xffff) * 10_000 + (fours >> 32);
        (rest, taken) = (after, taken + 8);
    }
    while let [digit @ b'0'..=b'9', after @ ..] = rest {
        if *mantissa < 10u64.pow(18) {
            (*mantissa, taken) = (*mantissa * 10 + u64::from(digit - b'0'), taken + 1);
        } else {
            dropped += 1;
        }
        rest = after;
    }
    (taken, dropped, rest)
}

/// Rounds a decimal number of `unit` to nanoseconds. A float would lose them in a time that counts from 1970.
#[inline(always)]
pub fn parse_time(word: &[u8], unit: TimeUnit) -> Result<Time, BadTime> {
    const POWERS: [u64; 20] = {
        let (mut powers, mut index) = ([1; 20], 1);
        while index < 20 {
            (powers[index], index) = (powers[index - 1] * 10, index + 1);
        }
        powers
    };
    fn signed(text: &[u8]) -> (bool, &[u8]) {
        match text {
            [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
            _ => (false, text),
        }
    }
    let ((is_negative, text), mut mantissa) = (signed(word), 0);
    let (mut digits, mut exponent, mut rest) = take_digits(&mut mantissa, text);
    // A program that runs under a German or French locale writes a comma.
    if let [b'.' | b',', fraction @ ..] = rest {
        let (taken, _, after) = take_digits(&mut mantissa, fraction);
        (digits, exponent, rest) = (digits + taken, exponent - taken, after);
    }
    if let [b'e' | b'E', power @ ..] = rest {
        let ((is_small, power), mut value) = (signed(power), 0);
        let (taken, _, after) = take_digits(&mut value, power);
        let value = value.min(1 << 26) as i32;
        (exponent, rest) = (exponent + if is_small { -value } else { value }, if taken == 0 { rest } else { after });
    }
    if digits == 0 || !rest.is_empty() {
        return Err(BadTime::Malformed);
    }
    let shift = exponent + unit.digits() as i32;
    let nanos = match POWERS.get(shift.unsigned_abs() as usize) {
        Some(&power) if shift < 0 => Some((mantissa + power / 2) / power),
        Some(&power) => mantissa.checked_mul(power),
        None => (shift < 0 || mantissa == 0).then_some(0),
    };
    match nanos.filter(|&nanos| nanos <= i64::MAX as u64) {
        Some(1..) | None if is_negative => Err(BadTime::Negative),
        nanos => nanos.map(Time).ok_or(BadTime::TooLate),
    }
}

pub fn parse_number(word: &[u8]) -> Option<f64> {
    let text = str::from_utf8(word).ok()?;
    text.parse().or_else(|_| text.replace(',', ".").parse()).ok()
}

/// Three numbers from 0 to 1.
pub fn parse_colour(word: &[u8]) -> Option<[u8; 3]> {
    let parts = word.split(u8::is_ascii_whitespace).filter(|part| !part.is_empty());
    let mut parts = parts.map(|part| parse_number(part.strip_suffix(b",").unwrap_or(part)));
    let parts = [parts.next()??, parts.next()??, parts.next()??];
    let full = if parts.iter().any(|&part| part > 1.0) { 1.0 } else { 255.0 };
    Some(parts.map(|part| (part * full).round() as u8))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_exact() {
        for (text, nanos) in [
            ("7.6098790000000e-03", Ok(7_609_879)),
            ("1672924881.307000123", Ok(1_672_924_881_307_000_123)),
            ("0.00000000150000000000000000000001", Ok(2)),
            ("12", Ok(12_000_000_000)),
            (".5", Ok(500_000_000)),
            ("1,25", Ok(1_250_000_000)),
            ("+1E2", Ok(100_000_000_000)),
            ("-0.000", Ok(0)),
            ("0e999", Ok(0)),
            ("-1", Err(BadTime::Negative)),
            ("1e10", Err(BadTime::TooLate)),
            ("123456789012345678901234567890", Err(BadTime::TooLate)),
            ("1e", Err(BadTime::Malformed)),
            (".", Err(BadTime::Malformed)),
            ("nan", Err(BadTime::Malformed)),
        ] {
            assert_eq!(parse_time(text.as_bytes(), TimeUnit::Second), nanos.map(Time), "{text}");
        }
        let mut random = fastrand::Rng::with_seed(1);
        for nanos in (0..10_000).map(|_| random.u64(..1 << 63) >> random.u32(..64)) {
            let text = format!("{}.{:06}", nanos / 1_000_000, nanos % 1_000_000);
            assert_eq!(parse_time(text.as_bytes(), TimeUnit::Millisecond), Ok(Time(nanos)), "{text}");
        }
    }

    #[test]
    fn fields_end_at_blanks_quotes_and_comments() {
        let mut words = Words::new(b" 11\t\"a b#!c, and more\"  \"\" x!y\"z#rest\r\n\"open\n7");
        assert_eq!(words.by_ref().collect::<Vec<_>>(), [&b"11"[..], b"a b#!c, and more", b"", b"x!y\"z"]);
        (0..2).for_each(|_| words.next_line());
        assert_eq!(words.next(), None);
        words.next_line();
        assert_eq!(words.next(), Some(&b"7"[..]));
    }
}
