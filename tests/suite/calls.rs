//! Single calls, and time lane by lane, against plain loops.

use std::cmp::Reverse;

use proptest::prelude::*;
use traceloom::query::chart::{Chart, Layout, Party, Scale, Target};
use traceloom::query::*;
use traceloom::trace::*;

use crate::model::*;

/// Those of `a`, however deep. A sampled one ends when the stack up to it changes.
fn plain_calls(lanes: &[Plain]) -> Vec<Call> {
    let mut calls = Vec::new();
    for (lane, steps) in (0..).map(LaneId).zip(lanes) {
        for (index, (start, stack)) in steps.iter().enumerate() {
            for frames in (1..=stack.len()).map(|depth| &stack[..depth]).filter(|frames| frames.last() == Some(&"a")) {
                if index == 0 || !steps[index - 1].1.starts_with(frames) {
                    let end =
                        steps[index..].iter().find(|(_, later)| !later.starts_with(frames)).or(steps.last()).unwrap().0;
                    calls.push(Call { lane, time: TimeRange::new(Time(*start), Time(end)) });
                }
            }
        }
    }
    calls
}

fn random_trace(random: &mut fastrand::Rng, is_sampled: bool) -> (Vec<Plain>, Trace) {
    let mut plain: Vec<Plain> = (0..random.usize(1..5)).map(|_| random_calls(random)).collect();
    // Samples jump from any stack to any other.
    plain.iter_mut().filter(|_| is_sampled).for_each(|lane| lane.retain(|_| random.u8(..3) == 0));
    let trace = if is_sampled { sampled(&plain, place) } else { called(&plain) };
    (plain, trace)
}

proptest! {
    #![proptest_config(crate::seeded(400))]

    #[test]
    fn durations_and_searches_find_the_plain_calls(seed: u64, from in 0u64..300, length in 1u64..600, is_sampled: bool) {
        let ((plain, trace), progress) = (random_trace(&mut fastrand::Rng::with_seed(seed), is_sampled), Progress::default());
        let (all, lanes, calls) = (plain_calls(&plain), all_lanes(&trace), Calls::new(&trace, &functions_named(&trace, "a"), &progress));
        let time = TimeRange::new(Time(START + from), Time(START + from + length));
        let begun = || all.iter().filter(|call| trace.with_last_instant(time).contains(call.time.start));
        let chart = calls.durations(Scope { time, lanes: &lanes }).unwrap();
        prop_assert_eq!(chart.count(), begun().count() as u64);
        for bar in &chart.bars {
            prop_assert_eq!(bar.count, begun().filter(|call| bar.values.contains(&(call.time.duration().0 as f64))).count() as u64);
            let Some(Target::Call(longest)) = bar.target else { panic!() };
            prop_assert!(all.contains(&longest) && longest.time.duration().0 as f64 == *bar.values.end());
        }

        let seek = |seek| calls.seek(Scope { time: trace.span, lanes: &lanes }, seek).unwrap();
        let (place, here) = (|call: &Call| (call.time.start, Some(call.lane)), (time.start, Some(LaneId(1))));
        let places = || all.iter().map(place);
        let found = |wanted| seek(wanted).map(|found| place(&found.call));
        prop_assert_eq!(found(Seek::After(here.0, here.1)), places().filter(|place| *place > here).min().or(places().min()));
        prop_assert_eq!(found(Seek::Before(here.0, here.1)), places().filter(|place| *place < here).max().or(places().max()));
        let longest = all.iter().min_by_key(|call| (Reverse(call.time.duration()), place(call)));
        prop_assert_eq!(seek(Seek::Longest).map(|found| (found.call, found.count)), longest.map(|call| (*call, Some(all.len() as u64))));
    }

    #[test]
    fn lanes_are_ordered_by_their_plain_times(seed: u64, from in 0u64..200, length in 1u64..600, least_first: bool) {
        let (plain, trace) = random_trace(&mut fastrand::Rng::with_seed(seed), false);
        let time = TimeRange::new(Time(START + from), Time(START + from + length));
        let of_lane = |lane: &LaneId| -> u64 {
            let inside = intervals(&plain[lane.index()]).filter(|(.., stack)| stack.contains(&"a"));
            inside.map(|(start, end, _)| TimeRange::new(Time(start), Time(end)).overlap(time).0).sum()
        };
        let mut expected = all_lanes(&trace);
        expected.sort_by_key(|lane| (of_lane(lane) == 0, if least_first { of_lane(lane) } else { u64::MAX - of_lane(lane) }));
        let order = LaneOrder { function: "a".to_owned(), time, least_first };
        prop_assert_eq!(order.apply(&trace, &all_lanes(&trace), &Progress::default()).unwrap(), expected);
    }
}

#[test]
fn a_rank_stays_together_behind_its_most_extreme_thread() {
    let lanes: Vec<Plain> = [5, 6, 1, 9].map(|nanos| vec![(START, vec!["a"]), (START + nanos, vec![])]).to_vec();
    let trace = sampled(&lanes, |lane| Place { unit: Unit::Thread(lane as u32 % 2), ..place(lane / 2) });
    let order = LaneOrder { function: "user".to_owned(), time: trace.span, least_first: false };
    assert_eq!(order.apply(&trace, &all_lanes(&trace), &Progress::default()).unwrap(), [2, 3, 0, 1].map(LaneId));
}

#[test]
fn no_layout_of_a_chart_loses_the_outlier_among_many_ranks() {
    let values: Vec<(Party, f64)> =
        (0..100_000).map(|rank| (Party::Rank(rank), if rank == 77_777 { 9.0 } else { 1.0 })).collect();
    for layout in [Layout::ByRank, Layout::Sorted, Layout::Histogram] {
        let chart = Chart::of_parties(values.clone(), layout, Scale::Number, &table_of([]));
        let outliers: Vec<_> = chart.bars.iter().filter(|bar| *bar.values.end() == 9.0).map(|bar| bar.target).collect();
        assert_eq!((chart.count(), outliers), (100_000, vec![Some(Target::Party(Party::Rank(77_777)))]));
        assert!(chart.bars.len() <= 512);
    }
}
