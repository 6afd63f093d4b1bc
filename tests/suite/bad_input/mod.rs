//! Every format, spoiled at random, cut, and kept in the ways that users keep files.

mod cuts;
mod fuzz;
mod keeping;
mod limits;
mod typed;

use std::path::Path;

use crate::program::*;
use crate::same_run::sandbox_of;
use crate::support::hpctoolkit::{write_hpctraces, write_merged};
use crate::support::run::Run;
use crate::support::tau;
use crate::support::tau_profile::Form;
use crate::support::{chrome, paraver};
use crate::tau_profiles::profile_of;
use crate::{measurements, metrics};

const RUN: Run = Run { ranks: 2, threads: 2, steps: 1, seed: 7 };

fn written(write: impl FnOnce(&Path)) -> Sandbox {
    let sandbox = Sandbox::new();
    write(&sandbox.trace());
    sandbox
}

type Seed = (&'static str, fn() -> Sandbox);

const SEEDS: [Seed; 26] = [
    ("hpctoolkit", small_v4),
    ("hpctoolkit metrics", || metrics::profile_only(metrics::WRITERS[0])),
    ("hpctoolkit-legacy", || small_legacy(write_hpctraces)),
    ("hpctoolkit-legacy merged", || small_legacy(write_merged)),
    ("hpctoolkit-legacy metrics", || metrics::profile_only(metrics::WRITERS[1])),
    ("hpcrun", || measurements::measurements().0),
    ("hpcrun metrics", || metrics::profile_only(metrics::WRITERS[2])),
    ("tau", || tau_of(&SMALL_CALLS)),
    ("tau merged", || written(|folder| tau::write_merged(folder, "tau", ORIGIN_MICROS, &SMALL_CALLS, tau::USUAL))),
    ("paje", || sandbox_of(RUN, 0)),
    ("paje unsorted", || sandbox_of(RUN, 7)),
    ("vite", || sandbox_of(RUN, 1)),
    ("otf", || sandbox_of(RUN, 2)),
    ("otf long", || sandbox_of(RUN, 3)),
    ("otf compressed", || sandbox_of(RUN, 4)),
    ("otf2", || sandbox_of(RUN, 5)),
    ("otf2 big-endian", || sandbox_of(RUN, 6)),
    ("paraver", || written(|folder| paraver::write(folder, RUN))),
    ("chrome", crate::chrome::launches),
    ("chrome halves", || written(|folder| chrome::write_halves(folder, RUN))),
    ("jfr", crate::jfr::all_kinds),
    ("tau-profile", || profile_of(RUN, 2, Form::Text)),
    ("tau-profile folders", || profile_of(RUN, 2, Form::MetricFolders)),
    ("tau-profile merged", || profile_of(RUN, 2, Form::Merged)),
    ("tau-profile snapshots", || profile_of(RUN, 2, Form::Snapshots)),
    ("tau-profile packed", || profile_of(RUN, 2, Form::Packed)),
];

/// The seeds of the cases to try. `TRACELOOM_FUZZ=A..B` gives others, such as many more.
pub fn rounds(usual: u64) -> std::ops::Range<u64> {
    let given = std::env::var("TRACELOOM_FUZZ").ok();
    let ends = given.as_deref().map(|range| range.split_once("..").expect("TRACELOOM_FUZZ is A..B"));
    ends.map_or(0..usual, |(start, end)| start.parse().unwrap()..end.parse().unwrap())
}

const NUMBERS: [&str; 14] = [
    "0", "-1", "1", "255", "65536", "99999999", "2147483648", "4294967295", "9223372036854775807",
    "18446744073709551615", "ffffffff", "1e308", "NaN", "0.0000000001",
];

/// One to four changes, of the kinds that get past a parser's first checks.
pub fn spoil(bytes: &mut Vec<u8>, random: &mut fastrand::Rng) {
    for _ in 0..1 + random.usize(..4) * random.usize(..2) {
        let Some(at) = (!bytes.is_empty()).then(|| random.usize(..bytes.len())) else { return };
        let around = |at: usize, is_part: fn(&u8) -> bool| {
            let start = bytes[..at].iter().rposition(|byte| !is_part(byte)).map_or(0, |before| before + 1);
            start..at + bytes[at..].iter().take_while(|byte| is_part(byte)).count()
        };
        let (line, other) =
            (around(at, |&byte| byte != b'\n'), around(random.usize(..bytes.len()), |&byte| byte != b'\n'));
        let stretch = at..bytes.len().min(at + random.usize(1..40));
        let (place, with): (_, Vec<u8>) = match random.u8(..10) {
            0 => (at..bytes.len(), Vec::new()),
            1 => (at..at + 1, vec![random.u8(..)]),
            2 => (at..at + 1, vec![bytes[at] ^ 1 << random.u8(..8)]),
            3 => (at..at + 1, vec![bytes[at].wrapping_add_signed(random.i8(-2..=2))]),
            4 => {
                let place = at..bytes.len().min(at + (2 << random.u8(..3)));
                (place.clone(), vec![[0, 0x7f, 0xff][random.usize(..3)]; place.len()])
            }
            5 | 6 if let Some(digit) = bytes[at..].iter().position(u8::is_ascii_digit) => {
                (around(at + digit, u8::is_ascii_digit), NUMBERS[random.usize(..NUMBERS.len())].into())
            }
            7 => (line, bytes[other].to_vec()),
            8 => (stretch, Vec::new()),
            _ => (at..at, bytes[stretch].repeat(1 << random.u8(..8))),
        };
        bytes.splice(place, with);
    }
}
