//! Numbers and names as the formats can hold them.

use std::io::Write;

use rustc_hash::FxHashSet;

use super::losses::Losses;
use crate::trace::{Nanos, TimeUnit};

/// Appends to what is being written. Calls can be chained.
pub trait Text {
    fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self;

    #[inline(always)]
    fn decimal(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.put(itoa::Buffer::new().format(number))
    }

    #[inline(always)]
    fn hex(&mut self, number: u64) -> &mut Self {
        let digits: [u8; 16] = std::array::from_fn(|at| b"0123456789abcdef"[(number >> (60 - 4 * at)) as usize & 15]);
        self.put(&digits[(number | 1).leading_zeros() as usize / 4..])
    }

    /// With every digit down to the nanosecond. `unit` must be longer than that.
    fn time(&mut self, time: Nanos, unit: TimeUnit) -> &mut Self;

    /// With just enough digits to be read back as it is. It must be finite.
    fn value(&mut self, value: f64) -> &mut Self;
}

impl Text for Vec<u8> {
    #[inline(always)]
    fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.extend_from_slice(text.as_ref());
        self
    }

    #[inline(always)]
    fn time(&mut self, time: Nanos, unit: TimeUnit) -> &mut Self {
        let one = unit.nanos();
        // The leading 1 keeps the fraction's zeros, and then makes way for the point.
        let point = self.decimal(time.0 / one).len();
        self.decimal(one + time.0 % one)[point] = b'.';
        self
    }

    fn value(&mut self, value: f64) -> &mut Self {
        if value.abs() < 1e15 && value as i64 as f64 == value {
            return self.decimal(value as i64);
        }
        let _ = write!(self, "{value:?}");
        self
    }
}

const UNNAMED: &str = "(unnamed)";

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
    let mut distinct = |name: &str, fitted: String| {
        let mut candidates = std::iter::once(fitted.clone()).chain((2u64..).map(|number| format!("{fitted}~{number}")));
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
        let mut text = Vec::new();
        text.time(Nanos(1_672_924_881_007_000_123), TimeUnit::Second).put(" ").time(Nanos(5), TimeUnit::Microsecond);
        text.put(" ").hex(0).put(" ").hex(0xf0a).put(" ").hex(u64::MAX);
        text.put(" ").value(-3.0).put(" ").value(0.1).put(" ").value(1e300);
        assert_eq!(text, b"1672924881.007000123 0.005 0 f0a ffffffffffffffff -3 0.1 1e300");
    }

    #[test]
    fn a_changed_name_gives_way_to_those_that_stay() {
        let spelled = spell(["a\"", "a'", "a'~2", "b\n", "b\t", ""], quotable, &mut Losses::default());
        assert_eq!(spelled, ["a'~3", "a'", "a'~2", "b ", "b ~2", UNNAMED]);
    }
}
