//! A random scope of a random trace, in every format, against its own profile and events.

use std::collections::BTreeMap;

use proptest::prelude::*;
use traceloom::formats::export::Target;
use traceloom::trace::*;

use super::{Exported, TRACES, whole_profile};
use crate::model::*;
use crate::program::Sandbox;
use crate::same_run::sandbox_of;
use crate::support::run::Run;

/// TAU has nothing finer than microseconds.
fn tick_of(target: Target) -> u64 {
    if target == Target::Tau { 1000 } else { 1 }
}

fn stretched(lane: Plain, tick: u64) -> Plain {
    lane.into_iter().map(|(time, stack)| (START + (time - START) * tick, stack)).collect()
}

fn random_samples(random: &mut fastrand::Rng) -> Plain {
    const FRAMES: [&str; 6] = ["a", "b", "loop at x.c:3", "x.c:7", "PMPI_Wait [libmpi.so]", "poll [libc.so]"];
    let mut time = START + random.u64(..50);
    let mut sample = |random: &mut fastrand::Rng| {
        time += random_duration(random, 6);
        (time, (0..random.usize(..5)).map(|_| FRAMES[random.usize(..FRAMES.len())]).collect())
    };
    (0..random.usize(..60)).map(|_| sample(random)).collect()
}

/// Ranks with gaps, threads with gaps, and both kinds of stream.
fn odd_place(lane: usize) -> Place {
    let units =
        [Unit::Thread(1), Unit::Thread(700), Unit::Stream { context: 2, stream: 14 }, Unit::StreamAsThread(500)];
    Place { rank: Some(5 + 3 * (lane / 4) as u32), unit: units[lane % 4], node: None }
}

/// Its edges are often those of segments, or of the trace.
fn random_scope(random: &mut fastrand::Rng, trace: &Trace, tick: u64) -> (TimeRange, Vec<LaneId>) {
    let ticks = trace.span.duration().0 / tick;
    let mut edges = [0, ticks].map(|own| if random.u8(..4) == 0 { own } else { random.u64(..=ticks) });
    edges.sort_unstable();
    let [start, end] = edges.map(|edge| trace.span.start + Nanos(edge * tick));
    (
        TimeRange::new(start, end),
        all_lanes(trace).into_iter().filter(|lane| lane.0 == 0 || random.u8(..4) > 0).collect(),
    )
}

fn times(profile: FlatCosts) -> BTreeMap<String, [u128; 2]> {
    profile.into_iter().map(|(name, [exclusive, inclusive, _])| (name, [exclusive, inclusive])).collect()
}

/// What a spreadsheet would sum up: exclusive time and calls.
fn sums_of_csv(text: &str) -> BTreeMap<String, [u128; 2]> {
    let mut sums = BTreeMap::<String, [u128; 2]>::new();
    for row in csv::Reader::from_reader(text.as_bytes()).deserialize::<BTreeMap<String, String>>().map(Result::unwrap) {
        if row["kind"] == "call" {
            let [exclusive, calls] = sums.entry(row["name"].clone()).or_default();
            (*exclusive, *calls) = (*exclusive + row["exclusive_ns"].parse::<u128>().unwrap(), *calls + 1);
        }
    }
    sums
}

/// The calls that began before `time` and still last in it, or make a call at its first instant.
fn calls_under_way(lane: &Plain, time: TimeRange) -> Vec<&'static str> {
    let is_call = |index: usize| lane[index].1.len() > index.checked_sub(1).map_or(0, |last| lane[last].1.len());
    let counts = |&(index, (start, end, _)): &(usize, (u64, u64, &[&str]))| {
        TimeRange::new(Time(start), Time(end)).overlap(time).0 > 0 || is_call(index) && time.contains(Time(start))
    };
    let first = intervals(lane).enumerate().find(counts);
    first.map_or(Vec::new(), |(index, (start, _, stack))| {
        stack[..stack.len() - usize::from(is_call(index) && time.contains(Time(start)))].to_vec()
    })
}

fn described(trace: &Trace, lanes: &[LaneId], time: TimeRange) -> Vec<(Place, BTreeMap<String, [u128; 2]>)> {
    let of_lane = |&lane: &LaneId| (trace.lanes[lane].place, times(profile(trace, Scope { time, lanes: &[lane] })));
    lanes.iter().map(of_lane).filter(|(_, times)| !times.is_empty()).collect()
}

proptest! {
    #![proptest_config(crate::seeded(40))]

    #[test]
    fn a_region_of_calls_has_the_same_profile_in_every_format(seed: u64) {
        for target in Target::ALL {
            let (random, tick) = (&mut fastrand::Rng::with_seed(seed), tick_of(target));
            let plain: Vec<Plain> = (0..random.usize(1..6)).map(|_| stretched(random_calls(random), tick)).collect();
            let trace = called(&plain);
            let (time, lanes) = random_scope(random, &trace, tick);
            let mut expected = profile(&trace, Scope { time, lanes: &lanes });
            prop_assume!(!expected.is_empty());
            let under_way = lanes.iter().flat_map(|lane| calls_under_way(&plain[lane.index()], trace.with_last_instant(time)));
            let under_way = under_way.map(|name| expected.get_mut(name).unwrap()[2] += 1).count();
            let exported = Exported::new(&trace, Scope { time, lanes: &lanes }, target);
            let notes = exported.report.notes.concat();
            prop_assert_eq!(notes.ends_with(&format!("({under_way} in all)")), under_way > 0, "{}", notes);
            if target == Target::Csv {
                let expected = expected.into_iter().map(|(name, [exclusive, _, calls])| (name, [exclusive, calls])).collect();
                prop_assert_eq!(sums_of_csv(&exported.text()), expected);
            } else {
                prop_assert_eq!(whole_profile(&exported.open()), expected, "{:?}", target);
            }
        }
    }

    #[test]
    fn each_lane_keeps_its_place_and_times_with_samples_and_hidden_frames(seed: u64, has_calls: bool, hides: bool) {
        for target in TRACES {
            let (random, tick) = (&mut fastrand::Rng::with_seed(seed), tick_of(target));
            let lane = if has_calls { random_calls } else { random_samples };
            let plain: Vec<Plain> = (0..random.usize(1..10)).map(|_| stretched(lane(random), tick)).collect();
            let trace = if has_calls { called(&plain) } else { sampled(&plain, odd_place) };
            let trace = trace.hiding(|id| hides && &*trace.functions[id].name == "a");
            let (time, lanes) = random_scope(random, &trace, tick);
            let expected = described(&trace, &lanes, time);
            prop_assume!(!expected.is_empty());
            let again = Exported::new(&trace, Scope { time, lanes: &lanes }, target).open();
            // Hiding makes frames that last no time and are no calls, and an export has only calls.
            let lasting = |mut lanes: Vec<(Place, BTreeMap<String, [u128; 2]>)>| {
                lanes.iter_mut().for_each(|(_, times)| times.retain(|_, times| !hides || times[1] > 0));
                lanes.retain(|(_, times)| !times.is_empty());
                lanes
            };
            prop_assert_eq!(lasting(described(&again, &all_lanes(&again), again.span)), lasting(expected), "{:?}", target);
        }
    }
}

/// Sender, receiver, both times from the start, and the size.
fn messages_of(
    trace: &Trace,
    is_in: impl Fn(SiteId, Time) -> bool,
    start: Time,
) -> Vec<(Place, Place, Nanos, Nanos, u64)> {
    let place = |site| trace.lanes.place(site).unwrap();
    let all =
        trace.events.sites.iter().flat_map(|(&site, own)| own.messages.iter().map(move |&message| (site, message)));
    let mut found: Vec<_> = all
        .filter(|&(sender, Message { sent, received, receiver, .. })| is_in(sender, sent) && is_in(receiver, received))
        .map(|(sender, one)| {
            (place(sender), place(one.receiver), one.sent - start, one.received - start, one.envelope.bytes)
        })
        .collect();
    found.sort_unstable();
    found
}

#[test]
fn a_long_run_is_written_in_the_order_of_time_with_the_messages_that_have_both_ends_in_it() {
    let trace = sandbox_of(Run { ranks: 5, threads: 3, steps: 260, seed: 3 }, 5).load();
    let time = TimeRange::new(trace.span.start + Nanos(7_300_000), trace.span.start + Nanos(250_300_000));
    let lanes: Vec<LaneId> =
        all_lanes(&trace).into_iter().filter(|&lane| trace.lanes[lane].place.rank != Some(1)).collect();
    let is_in = |site, at| time.contains(at) && lanes.iter().any(|&lane| trace.lanes[lane].site == site);
    let (scope, messages) = (Scope { time, lanes: &lanes }, messages_of(&trace, is_in, time.start));
    let values = |trace: &Trace, sites: Vec<SiteId>, time| {
        let summary = traceloom::query::summarise_counters(trace, &sites, time, &Progress::default()).unwrap();
        summary.into_iter().map(|counter| (counter.count, counter.min, counter.max)).collect::<Vec<_>>()
    };
    let counters = values(&trace, lanes.iter().map(|&lane| trace.lanes[lane].site).collect(), time);
    assert!(messages.len() > 700 && counters[0].0 > 900);
    let ends = trace.events.sites.iter().flat_map(|(&site, own)| {
        own.messages.iter().map(move |one| [is_in(site, one.sent), is_in(one.receiver, one.received)])
    });
    let [leaving, arriving] = [("received", [true, false]), ("sent", [false, true])].map(|(end, wanted)| {
        let count = indicatif::HumanCount(ends.clone().filter(|ends| *ends == wanted).count() as u64);
        format!("but {end} outside it; they were left out ({count} in all)")
    });
    for target in TRACES {
        let exported = Exported::new(&trace, scope, target);
        let (again, notes) = (exported.open(), &exported.report.notes);
        assert!(notes[1].ends_with(&leaving) && notes[2].ends_with(&arriving), "{notes:?}");
        assert_eq!(again.span.duration(), time.duration(), "{target:?}");
        let coarse = |&(sender, receiver, sent, received, bytes): &(Place, Place, Nanos, Nanos, u64)| {
            let bytes = if target == Target::Chrome { 0 } else { bytes };
            (sender, receiver, sent.0 / tick_of(target), received.0 / tick_of(target), bytes)
        };
        let found = messages_of(&again, |_, _| true, again.span.start);
        assert!(found.iter().map(coarse).eq(messages.iter().map(coarse)), "{target:?}");
        assert_eq!(values(&again, again.events.sites.keys().copied().collect(), again.span), counters, "{target:?}");
        match target {
            Target::Tau => exported.assert_lost(&["rounded down"]),
            _ => assert_eq!(times(whole_profile(&again)), times(profile(&trace, scope)), "{target:?}"),
        }
        if target == Target::Paje {
            let text = exported.text();
            let timed = text.lines().skip_while(|line| !line.starts_with("6 "));
            assert!(timed.map(|line| line.split(' ').nth(1).unwrap().parse::<f64>().unwrap()).is_sorted());
        }
    }
}

#[test]
fn deep_stacks_and_many_calls_at_one_instant_come_back() {
    let deep = |name| Vec::from_iter(std::iter::once(name).chain(std::iter::repeat_n("f", 9_999)));
    let samples = (0..24).map(|index| (START + index * 1000, deep(["a", "b"][index as usize % 2]))).collect();
    let flicker = |index: u64| (START + index / 90_000 * 1000, ["a", "b"][..1 + index as usize % 2].to_vec());
    let calls: Plain = (0..100_001).map(flicker).chain([(START + 5000, Vec::new())]).collect();
    for (trace, has_calls) in [(sampled(&[samples], place), false), (called(&[calls.clone(), calls]), true)] {
        let expected = whole_profile(&trace);
        for target in TRACES {
            let found = whole_profile(&Exported::whole(&trace, target).open());
            assert!(!has_calls || found == expected, "{target:?}");
            assert_eq!(times(found), times(expected.clone()), "{target:?}");
        }
    }
}

#[test]
fn ranks_beyond_taus_sixteen_bits_keep_their_numbers() {
    let lanes = vec![vec![(1000, vec!["a"]), (2000, vec![])]; 4];
    let trace = sampled(&lanes, |lane| place([0, 1, 65_536, 131_072][lane]));
    let exported = Exported::whole(&trace, Target::Tau);
    exported.assert_lost(&["samples became calls", "under other numbers (2 in all)"]);
    let again = exported.open();
    assert_eq!(described(&again, &all_lanes(&again), again.span), described(&trace, &all_lanes(&trace), trace.span));
}

#[test]
fn the_sample_keeps_its_labels_groups_and_idle_workers() {
    let sandbox = Sandbox::with_sample();
    let (profile, labels) = (sandbox.profile("trace"), sandbox.labels(&[]));
    for target in ["paje", "vite", "otf", "tau", "chrome"] {
        let (again, from) = (Sandbox::new(), sandbox.trace());
        let run = again.run(&["export", from.to_str().unwrap(), "-o", "trace", "--to", target, "--force"]);
        assert_eq!((run.status, &*run.out), (0, ""), "{}", run.err);
        assert_eq!((again.profile("trace"), again.labels(&[])), (profile.clone(), labels.clone()), "{target}");
        let idles = again.load().contexts.top_down().any(|(_, context)| context.kind == ContextKind::IdleFrame);
        assert_eq!([idles, !run.err.contains("drawn as work")], [["otf", "tau"].contains(&target); 2], "{target}");
    }
}

#[test]
fn libraries_still_decide_what_the_automatic_level_shows() {
    let stack = vec!["main [a.out]", "PMPI_Wait [libmpi.so]", "poll [libc.so]"];
    let trace = sampled(&[vec![(START, stack), (START + 1000, vec![])]], place);
    let kinds = |trace: &Trace| {
        let real = trace.functions.iter().filter(|(id, _)| id.is_real());
        BTreeMap::from_iter(
            real.map(|(id, function)| (function.name.clone(), (trace.functions.kind(id), function.role))),
        )
    };
    for target in [Target::Paje, Target::Otf, Target::Tau] {
        assert_eq!(kinds(&Exported::whole(&trace, target).open()), kinds(&trace), "{target:?}");
    }
}
