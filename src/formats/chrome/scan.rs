//! Finds an event's fields in its text. Most of a trace is arguments that nobody has asked for yet, and passing over
//! them by their brackets alone is what makes reading fast.

use std::borrow::Cow;

use wide::u8x16;

/// Without it, each of many events that are never closed would be followed through all the others.
const MOST_NESTING: u64 = 256;

/// Each field is as written, but without quotes: a time may have more digits than a float holds, and an id may be a
/// number or a string.
#[derive(Default)]
pub struct Event<'a> {
    pub ph: &'a [u8],
    pub name: &'a [u8],
    pub cat: &'a [u8],
    pub ts: Option<&'a [u8]>,
    pub dur: Option<&'a [u8]>,
    pub pid: Option<&'a [u8]>,
    pub tid: Option<&'a [u8]>,
    pub id: Option<&'a [u8]>,
    pub args: Option<&'a [u8]>,
}

/// The text that a field stands for.
pub fn unescaped(written: &[u8]) -> Cow<'_, str> {
    let text = String::from_utf8_lossy(written);
    let decoded = text.contains('\\').then(|| serde_json::from_str(&format!("\"{text}\"")).ok());
    decoded.flatten().map_or(text, Cow::Owned)
}

/// With zeros beyond the end of `text`. A zero is also what a lost block reads as, and it stops every search.
#[inline(always)]
fn block_at(text: &[u8], at: usize) -> u8x16 {
    let rest = text.get(at..).unwrap_or_default();
    u8x16::from_array(rest.first_chunk().copied().unwrap_or_else(|| {
        std::hint::cold_path();
        std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0))
    }))
}

/// A bit for each byte of `block` that is one of `bytes`.
#[inline(always)]
fn mask<const N: usize>(block: u8x16, bytes: [u8; N]) -> u32 {
    bytes.iter().fold(u8x16::splat(0), |found, &byte| found | block.simd_eq(u8x16::splat(byte))).to_bitmask()
}

#[inline(always)]
fn find<const N: usize>(text: &[u8], mut at: usize, bytes: [u8; N]) -> usize {
    loop {
        match mask(block_at(text, at), bytes) {
            0 => at += 16,
            found => return at + found.trailing_zeros() as usize,
        }
    }
}

/// The first byte from `at` on that is not blank.
#[inline(always)]
fn next_token(text: &[u8], at: &mut usize) -> Option<u8> {
    loop {
        match *text.get(*at)? {
            b' ' | b'\n' | b'\r' | b'\t' => *at += 1,
            byte => return Some(byte),
        }
    }
}

/// From just inside a string to its closing quote.
#[inline(always)]
fn string_end(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at = find(text, at, *b"\"\\\0");
        match text.get(at)? {
            b'"' => return Some(at),
            b'\\' => at += 2,
            _ => return None,
        }
    }
}

/// From just inside an object or array to just after it.
#[inline(always)]
pub fn nest_end(text: &[u8], mut at: usize) -> Option<usize> {
    let (mut depth, mut in_string) = (1u64, 0u32);
    'blocks: loop {
        let block = block_at(text, at);
        let quoted =
            [1, 2, 4, 8].iter().fold(mask(block, *b"\""), |parity, shift| parity ^ parity << shift) ^ in_string;
        // Square and curly brackets differ in one bit.
        let brackets = mask(block | u8x16::splat(0x20), *b"{}") & !quoted;
        let mut stops = brackets | mask(block, *b"\\\0");
        while stops != 0 {
            let index = stops.trailing_zeros();
            match text.get(at + index as usize)? {
                b'{' | b'[' if depth < MOST_NESTING => depth += 1,
                b'}' | b']' if depth == 1 => return Some(at + index as usize + 1),
                b'}' | b']' => depth -= 1,
                b'\\' if quoted >> index & 1 == 1 => {
                    (at, in_string) = (at + index as usize + 2, u32::MAX);
                    continue 'blocks;
                }
                _ => return None,
            }
            stops &= stops - 1;
        }
        (at, in_string) = (at + 16, (quoted >> 15 & 1).wrapping_neg());
    }
}

/// The event that begins at `at`, and where it ends. `None` if it is cut, or no object.
#[inline(always)]
pub fn event_at(text: &[u8], mut at: usize) -> Option<(Event<'_>, usize)> {
    let (mut event, mut separator) = (Event::default(), b'{');
    loop {
        match next_token(text, &mut at)? {
            b'}' if separator == b',' => return Some((event, at + 1)),
            found if found == separator => (at, separator) = (at + 1, b','),
            _ => return None,
        }
        match next_token(text, &mut at)? {
            b'"' => {}
            b'}' => continue,
            _ => return None,
        }
        let key = &text[at + 1..string_end(text, at + 1)?];
        at += key.len() + 2;
        next_token(text, &mut at).filter(|&token| token == b':')?;
        at += 1;
        let (first, start) = (next_token(text, &mut at)?, at);
        let value;
        (value, at) = match first {
            b'"' => string_end(text, start + 1).map(|end| (&text[start + 1..end], end + 1))?,
            b'{' | b'[' => nest_end(text, start + 1).map(|end| (&text[start..end], end))?,
            _ => Some(find(text, start, *b",}\"\0")).map(|end| (text[start..end].trim_ascii_end(), end))?,
        };
        match key {
            _ if first == b'n' => {}
            b"ph" => event.ph = value,
            b"name" => event.name = value,
            b"cat" => event.cat = value,
            b"ts" => event.ts = Some(value),
            b"dur" => event.dur = Some(value),
            b"pid" => event.pid = Some(value),
            b"tid" => event.tid = Some(value),
            b"id" => event.id = Some(value),
            b"args" if first == b'{' && value.len() > 2 => event.args = Some(value),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    const AWKWARD: &str = r#"[a"\\{}\[\], :é\n]{0,20}"#;

    fn values() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![AWKWARD.prop_map(Value::from), any::<i32>().prop_map(Value::from), Just(Value::Null)];
        leaf.prop_recursive(4, 24, 4, |inner| {
            let object = prop::collection::vec((AWKWARD, inner.clone()), 0..4).prop_map(Value::from_iter);
            prop_oneof![prop::collection::vec(inner, 0..4).prop_map(Value::from), object]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn it_agrees_with_a_parser_and_knows_a_cut(name in AWKWARD, other in values(), inner in values(), is_pretty: bool) {
            let event = json!({"other": other, "name": name, "args": {"inner": inner}, "ts": 15});
            let text = if is_pretty { format!("{event:#}") } else { event.to_string() };
            let followed = format!("{text}, {text}");
            let (found, end) = event_at(followed.as_bytes(), 0).unwrap();
            prop_assert_eq!((end, unescaped(found.name), found.ts), (text.len(), name.into(), Some(&b"15"[..])));
            prop_assert_eq!(&serde_json::from_slice::<Value>(found.args.unwrap()).unwrap(), &event["args"]);
            prop_assert!((0..text.len()).all(|length| event_at(&text.as_bytes()[..length], 0).is_none()));
        }
    }
}
