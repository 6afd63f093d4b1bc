//! Numbers and names as the formats can hold them.

use std::io::Write;
use std::ops::RangeFrom;

use rustc_hash::{FxHashMap, FxHashSet};

use super::losses::Losses;
use crate::trace::Nanos;

const ONES: u64 = u64::from_le_bytes([1; 8]);
/// The least number that has so many.
pub const NINE_DIGITS: u64 = 100_000_000;

/// A few bytes that are written often, and so are made beforehand. Copies of a length that varies were a quarter of an
/// export's time, so all `N` are appended and some taken back.
#[derive(Clone, Copy)]
pub struct Snippet<const N: usize> {
    bytes: [u8; N],
    spare: u8,
}

impl<const N: usize> Snippet<N> {
    /// `text` must fit.
    pub fn new(text: std::fmt::Arguments) -> Self {
        let mut bytes = [0; N];
        let mut rest = &mut bytes[..];
        let outcome = rest.write_fmt(text);
        debug_assert!(outcome.is_ok(), "`{text}` is too long");
        Snippet { spare: rest.len() as u8, bytes }
    }
}

/// Appends to what is being written. Calls can be chained.
pub trait Text {
    fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self;

    fn snippet<const N: usize>(&mut self, snippet: &Snippet<N>) -> &mut Self;

    fn decimal(&mut self, number: u64) -> &mut Self;

    fn hex(&mut self, number: u64) -> &mut Self;

    /// With three decimals.
    fn microseconds(&mut self, time: Nanos) -> &mut Self;

    /// The last eight digits, with any zeros before them.
    fn eight_digits(&mut self, number: u64) -> &mut Self;

    /// With just enough digits to be read back as it is. It must be finite.
    fn value(&mut self, value: f64) -> &mut Self;
}

/// A digit in each byte, the first in the lowest. Each step splits all parts at once, dividing by multiplying.
#[inline(always)]
fn decimal_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let twos = hundreds | ((fours - 100 * hundreds) << 16);
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | ((twos - 10 * tens) << 8)
}

#[inline(always)]
fn hex_digits(number: u32) -> u64 {
    let fours = (u64::from(number) | u64::from(number) << 16) & 0x0000_ffff_0000_ffff;
    let twos = (fours | fours << 8) & 0x00ff_00ff_00ff_00ff;
    ((twos | twos << 4) & (ONES * 0xf)).swap_bytes()
}

/// The last `count` of eight digits, or with `None` those from the first that is not 0.
#[inline(always)]
fn put_digits(text: &mut Vec<u8>, digits: u64, count: Option<u32>) -> &mut Vec<u8> {
    let skipped = count.map_or((digits | 1 << 56).trailing_zeros() / 8, |count| 8 - count);
    let letters = ((digits + ONES * 6) >> 4 & ONES) * u64::from(b'a' - b'0' - 10);
    let bytes = ((digits + ONES * u64::from(b'0') + letters) >> (8 * skipped)).to_le_bytes();
    text.snippet(&Snippet { bytes, spare: skipped as u8 })
}

impl Text for Vec<u8> {
    #[inline(always)]
    fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.extend_from_slice(text.as_ref());
        self
    }

    #[inline(always)]
    fn snippet<const N: usize>(&mut self, snippet: &Snippet<N>) -> &mut Self {
        let end = self.len() + N - usize::from(snippet.spare);
        self.extend_from_slice(&snippet.bytes);
        self.truncate(end);
        self
    }

    #[inline(always)]
    fn eight_digits(&mut self, number: u64) -> &mut Self {
        self.put((decimal_digits(number % NINE_DIGITS) + ONES * u64::from(b'0')).to_le_bytes())
    }

    #[inline(always)]
    fn decimal(&mut self, number: u64) -> &mut Self {
        match number {
            ..NINE_DIGITS => put_digits(self, decimal_digits(number), None),
            _ => self.put(itoa::Buffer::new().format(number)),
        }
    }

    #[inline(always)]
    fn hex(&mut self, number: u64) -> &mut Self {
        let [high, low] = [(number >> 32) as u32, number as u32];
        if high != 0 {
            put_digits(self, hex_digits(high), None);
        }
        put_digits(self, hex_digits(low), (high != 0).then_some(8))
    }

    #[inline(always)]
    fn microseconds(&mut self, time: Nanos) -> &mut Self {
        put_digits(self.decimal(time.0 / 1000).put("."), decimal_digits(time.0 % 1000), Some(3))
    }

    fn value(&mut self, value: f64) -> &mut Self {
        if value.abs() < 1e15 && value as i64 as f64 == value {
            return self.put(itoa::Buffer::new().format(value as i64));
        }
        let _ = write!(self, "{value:?}");
        self
    }
}

const UNNAMED: &str = "<unnamed>";

/// For Paje and OTF, whose strings have no escapes.
pub fn quotable(name: &str) -> String {
    if name.is_empty() { UNNAMED.to_owned() } else { name.replace('"', "'").replace(char::is_control, " ") }
}

/// For TAU, whose readers trim a name and make each run of spaces one.
pub fn single_spaced(name: &str) -> String {
    let words: Vec<&str> = name.split(|c: char| c == ' ' || c.is_control()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { UNNAMED.to_owned() } else { words.join(" ") }
}

/// For a name that may be the same as another.
pub fn spell_one(name: &str, fit: impl Fn(&str) -> String, losses: &mut Losses) -> String {
    let fitted = fit(name);
    if fitted != name {
        losses.rename(name, &fitted);
    }
    fitted
}

/// What `fit` makes of each name. One that it changes into another's gets `~2` after it, or the next free number.
pub fn spell<'a>(
    names: impl IntoIterator<Item = &'a str>,
    fit: impl Fn(&str) -> String,
    losses: &mut Losses,
) -> Vec<String> {
    let pairs: Vec<(&str, String)> = names.into_iter().map(|name| (name, fit(name))).collect();
    let (mut kept, mut given) = (FxHashSet::default(), FxHashSet::<String>::default());
    let keeps: Vec<bool> = pairs.iter().map(|(name, fitted)| name == fitted && kept.insert(*name)).collect();
    // Each search goes on where the last for that name ended, or many alike would cost their square.
    let mut numbers = FxHashMap::<String, RangeFrom<u64>>::default();
    let mut distinct = |name: &str, fitted: String| {
        let numbered = |number| if number == 1 { fitted.clone() } else { format!("{fitted}~{number}") };
        let mut candidates = numbers.entry(fitted.clone()).or_insert(1..).map(numbered);
        let free = candidates.find(|candidate| !kept.contains(&**candidate) && given.insert(candidate.clone()));
        free.inspect(|free| losses.rename(name, free)).unwrap_or_default()
    };
    let spelled = |((name, fitted), keeps)| if keeps { fitted } else { distinct(name, fitted) };
    pairs.into_iter().zip(keeps).map(spelled).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_exact() {
        assert_eq!(Vec::new().value(-3.0).put(" ").value(0.1).put(" ").value(1e300), b"-3 0.1 1e300");
        let (mut random, edges) = (fastrand::Rng::with_seed(1), [0, NINE_DIGITS - 1, NINE_DIGITS, 1 << 32, u64::MAX]);
        for number in (0..100_000).map(|_| random.u64(..) >> random.u32(..64)).chain(edges) {
            let mut text = Vec::new();
            text.decimal(number)
                .put(" ")
                .hex(number)
                .put(" ")
                .microseconds(Nanos(number))
                .put(" ")
                .eight_digits(number);
            let (whole, fraction, last) = (number / 1000, number % 1000, number % NINE_DIGITS);
            assert_eq!(text, format!("{number} {number:x} {whole}.{fraction:03} {last:08}").into_bytes());
        }
    }

    #[test]
    fn a_changed_name_gives_way_to_those_that_stay() {
        let spelled = spell(["a\"", "a'", "a'~2", "b\n", "b\t", ""], quotable, &mut Losses::default());
        assert_eq!(spelled, ["a'~3", "a'", "a'~2", "b ", "b ~2", UNNAMED]);
        let alike = spell(std::iter::repeat_n("\n", 100_000), quotable, &mut Losses::default());
        assert_eq!(alike[99_999], " ~100000");
    }
}
