//! Lanes that are long enough for blocks of sums, condensed pictures and searches in slices, against plain loops.

use proptest::prelude::*;
use traceloom::query::*;
use traceloom::render::{Highlight, Style};
use traceloom::trace::*;

use crate::model::*;
use crate::numbers::plain_profile;
use crate::pictures::{draw, is_near, linear, primaries, slow_picture};

/// Calls of `b` and `c` up to three deep, with `a` as rare as one call in the lane. With a `typical` duration of 0
/// nearly all happens at a few instants.
fn long_calls(random: &mut fastrand::Rng, typical: u64) -> Plain {
    let (length, mut stack, mut time) = (random.usize(3_000..90_000), Vec::new(), START);
    let mut steps = Plain::new();
    while steps.len() < length || !stack.is_empty() {
        if steps.len() < length && (stack.len() < 2 || stack.len() < 3 && random.bool()) {
            stack.push(if random.usize(..length) < 3 { "a" } else { ["b", "c"][random.usize(..2)] });
        } else {
            stack.pop();
        }
        steps.push((time, stack.clone()));
        time += random_duration(random, typical) + u64::from(random.u16(..3_000) == 0);
    }
    steps
}

/// Its ends are often just where a block begins.
fn view_of(random: &mut fastrand::Rng, lane: &Plain, span: TimeRange) -> TimeRange {
    let [a, b] = [span.start, span.end].map(|end| match random.u8(..3) {
        0 => end,
        1 => Time(lane[random.usize(..lane.len()) / 4096 * 4096].0),
        _ => Time(random.u64(span.start.0..=span.end.0)),
    });
    TimeRange::new(a.min(b), a.max(b).max(a.min(b) + Nanos(1)))
}

proptest! {
    #![proptest_config(crate::seeded(24))]

    #[test]
    fn a_time_is_found_however_unevenly_the_segments_lie(seed: u64, spread in 1u32..56) {
        let (mut random, mut time) = (fastrand::Rng::with_seed(seed), 0u64);
        let mut step = |_| {
            let most = 1 << random.u32(..spread);
            time = time.saturating_add(random.u64(..most));
            Segment::sample(Time(time), ContextId(1))
        };
        let segments: Vec<Segment> = (0..seed % 5_000).map(&mut step).collect();
        let lane = Segments::new(zerocopy::IntoBytes::as_bytes(&segments[..]).to_vec().into(), Recording::Samples);
        for time in segments.iter().flat_map(|segment| [segment.time(), segment.time() + Nanos(1)]).chain([Time(0)]) {
            prop_assert_eq!(lane.steps().count_before(time), segments.partition_point(|own| own.time() < time));
        }
    }

    #[test]
    fn numbers_equal_a_plain_scan(seed: u64, typical in prop::sample::select(vec![0, 3, 1 << 40]), is_sampled: bool) {
        let (random, progress) = (&mut fastrand::Rng::with_seed(seed), Progress::default());
        let plain: Vec<Plain> = (0..random.usize(1..3)).map(|_| long_calls(random, typical)).collect();
        let trace = if is_sampled { sampled(&plain, place) } else { called(&plain) };
        let chosen = functions_named(&trace, "b");
        for time in [(); 3].map(|()| view_of(random, &plain[0], trace.span)) {
            let scope = Scope { time, lanes: &[LaneId(0)] };
            let expected = plain_profile(&[&plain[0]], time.start.0, time.end.0, trace.span.end.0, trace.recording);
            prop_assert_eq!(&profile(&trace, scope), &expected);
            let [_, inclusive, calls] = expected.get("b").copied().unwrap_or_default();
            let times = time_by_lane(&trace, scope, &Extent::new(&trace, &chosen, true), &progress).unwrap();
            prop_assert_eq!(u128::from(times[0].0), inclusive);
            let found = Calls::new(&trace, &chosen, &progress).durations(scope).unwrap().count();
            prop_assert!(is_sampled || u128::from(found) == calls, "{found}, not {calls}");
        }
    }

    #[test]
    fn pictures_equal_the_slow_ones(seed: u64, typical in prop::sample::select(vec![0, 3, 1 << 30]), width in 1usize..7) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let innermost = |(time, stack): (u64, Vec<&'static str>)| (time, stack.last().into_iter().copied().collect());
        let plain = [long_calls(random, typical).into_iter().map(innermost).collect::<Plain>()];
        let trace = sampled(&plain, place);
        let time = view_of(random, &plain[0], trace.span);
        let (image, slow) = (draw(&trace, time, [width, 1], &primaries()).image, slow_picture(&plain, time, [width, 1], false));
        prop_assert!((0..width).all(|x| is_near(image.get(x, 0), slow[x])), "{image:?}, not {slow:?}");

        let style = Style { highlight: Some(Highlight::Search(Search::glob("a"))), ..primaries() };
        let (lit, span) = (draw(&trace, time, [width, 1], &style).image, u128::from(time.duration().0));
        for (x, [share, ..]) in slow.into_iter().enumerate() {
            let column = |instant: u64| (u128::from(instant - time.start.0) * width as u128 / span) as usize;
            let is_here = |start: u64| start >= time.start.0 && (column(start) == x || start == trace.span.end.0 && x + 1 == width && time.end == trace.span.end);
            let has_instant = intervals(&plain[0]).any(|(start, end, stack)| start == end && stack == ["a"] && is_here(start));
            prop_assert_eq!(linear(lit.get(x, 0))[0] > 0.15, share > 0.0 || has_instant, "column {}", x);
        }
    }
}
