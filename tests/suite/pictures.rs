//! The rasteriser against a slow, obvious one, and the promises that the picture makes.

use proptest::prelude::*;
use traceloom::query::{Level, Search};
use traceloom::render::raster::{Frame, Picture, paint, paint_flame, paint_summary, preview};
use traceloom::render::{CANVAS, ColourRule, Highlight, Image, Mode, Opening, Rgb, Rows, Spacing, Style};
use traceloom::trace::*;

use crate::model::*;

/// In the order in which they are stacked. Each has one channel to itself.
const NAMES: [&str; 3] = ["a", "b", "c"];
const A_DAY: u64 = 86_400_000_000_000;

pub fn primaries() -> Style {
    let rule = |(channel, name): (usize, &&str)| ColourRule {
        pattern: name.to_string(),
        colour: Rgb(std::array::from_fn(|own| if own == channel { 255 } else { 0 })),
        exact: false,
    };
    Style { rules: NAMES.iter().enumerate().map(rule).collect(), ..Style::default() }
}

pub fn linear(colour: Rgb) -> [f64; 3] {
    let decode = |value: f64| if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
    colour.0.map(|value| decode(f64::from(value) / 255.0))
}

pub fn draw(trace: &Trace, time: TimeRange, [width, height]: [usize; 2], style: &Style) -> Picture {
    let (scope, frame) = (Scope { time, lanes: &all_lanes(trace) }, Frame::new(width, height, Spacing::Tight));
    paint(trace, scope, frame, &inks(trace, style), &Progress::default(), |_| {}).unwrap()
}

/// With `gaps`, lanes start late, end early and are idle in between.
fn random_lanes(random: &mut fastrand::Rng, lanes: usize, span: u64, gaps: bool) -> Vec<Plain> {
    let mut lane = || {
        let typical = (span / [1, 5, 40, 700][random.usize(..if lanes > 50 { 3 } else { 4 })]).max(1);
        let (mut time, end) = if gaps { (random.u64(..=span / 4), span - random.u64(..=span / 4)) } else { (0, span) };
        let mut samples = Plain::new();
        while time < end {
            samples.push((
                START + time,
                NAMES.get(random.usize(..if gaps { 5 } else { 3 })).into_iter().copied().collect(),
            ));
            time += random_duration(random, typical);
        }
        samples.push((START + end, Vec::new()));
        samples
    };
    (0..lanes).map(|_| lane()).collect()
}

/// Each function's part of one pixel column of one lane, in exact arithmetic up to the last division.
fn shares(lane: &Plain, time: TimeRange, column: usize, width: usize) -> [f64; 3] {
    let span = i128::from(time.duration().0);
    let scaled = |instant: u64| (i128::from(instant) - i128::from(time.start.0)) * width as i128;
    let (left, right) = (column as i128 * span, (column as i128 + 1) * span);
    NAMES.map(|name| {
        let own = intervals(lane).filter(|(.., stack)| stack == &[name]);
        own.map(|(start, end, _)| (scaled(end).min(right) - scaled(start).max(left)).max(0)).sum::<i128>() as f64
            / span as f64
    })
}

/// Each function's part of each pixel, row by row.
pub fn slow_picture(lanes: &[Plain], time: TimeRange, [width, height]: [usize; 2], stacked: bool) -> Vec<[f64; 3]> {
    let mut pixels = vec![[0.0; 3]; width * height];
    let lane_height = height as f64 / lanes.len() as f64;
    for (index, lane) in lanes.iter().enumerate() {
        for x in 0..width {
            let (shares, lane_top) = (shares(lane, time, x, width), index as f64 * lane_height);
            for y in lane_top as usize..height.min((lane_top + lane_height) as usize + 1) {
                let overlap = |top: f64, tall: f64| ((top + tall).min(y as f64 + 1.0) - top.max(y as f64)).max(0.0);
                for channel in 0..3 {
                    let top = lane_top + (1.0 - shares[channel..].iter().sum::<f64>()) * lane_height;
                    pixels[y * width + x][channel] += match stacked {
                        true => overlap(top, shares[channel] * lane_height),
                        false => overlap(lane_top, lane_height) * shares[channel],
                    };
                }
            }
        }
    }
    pixels
}

fn on_canvas(parts: [f64; 3]) -> [f64; 3] {
    std::array::from_fn(|channel| parts[channel] + linear(CANVAS)[channel] * (1.0 - parts.iter().sum::<f64>()))
}

/// One step of sRGB near white is 0.009.
pub fn is_near(pixel: Rgb, parts: [f64; 3]) -> bool {
    linear(pixel)
        .iter()
        .zip(on_canvas(parts))
        .all(|(got, wanted)| (got - wanted).abs() < 0.0006 + 0.006 * wanted.abs().sqrt())
}

fn mean(lights: impl ExactSizeIterator<Item = [f64; 3]>) -> [f64; 3] {
    let count = lights.len() as f64;
    lights.fold([0.0; 3], |sum, light| std::array::from_fn(|channel| sum[channel] + light[channel] / count))
}

fn mean_light(image: &Image) -> [f64; 3] {
    mean(image.pixels.iter().map(|pixel| linear(pixel.rgb())))
}

fn random_view(random: &mut fastrand::Rng, span: u64) -> TimeRange {
    let from = if random.bool() { 0 } else { random.u64(..span) };
    TimeRange::new(Time(START + from), Time(START + if random.bool() { span } else { random.u64(from + 1..=span) }))
}

fn spans() -> impl Strategy<Value = u64> {
    prop::sample::select(vec![7, 150, 10_007, 3_000_000_019, A_DAY])
}

proptest! {
    #![proptest_config(crate::seeded(150))]

    #[test]
    fn thin_lanes_equal_the_slow_picture(seed: u64, span in spans(), width in 1usize..100, height in 1usize..40, lanes in 3usize..200) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (plain, time) = (random_lanes(random, if random.clone().bool() { lanes } else { 3 + lanes % 6 }, span, false), random_view(random, span));
        let image = draw(&sampled(&plain, place), time, [width, height], &primaries()).image;
        for (at, parts) in slow_picture(&plain, time, [width, height], false).into_iter().enumerate() {
            prop_assert!(is_near(image.pixels[at].rgb(), parts), "pixel {at}: {:?}, not {parts:?}", image.pixels[at]);
        }
    }

    #[test]
    fn tall_lanes_equal_the_slow_stacks(seed: u64, span in spans(), width in 1usize..150, lane_height in 16usize..40, lanes in 1usize..5) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (plain, time, size) = (random_lanes(random, lanes, span, false), random_view(random, span), [width, lanes * lane_height]);
        let image = draw(&sampled(&plain, place), time, size, &primaries()).image;
        let (stacked, blended) = (slow_picture(&plain, time, size, true), slow_picture(&plain, time, size, false));
        for (at, pixel) in image.pixels.iter().enumerate() {
            let is_solid = |at: usize| blended[at].iter().any(|&share| share > 0.999_999);
            let may_be_edge = (1..width - 1).contains(&(at % width)) && is_solid(at - 1) && is_solid(at + 1);
            prop_assert!(is_near(pixel.rgb(), stacked[at]) || may_be_edge && is_near(pixel.rgb(), blended[at]), "pixel {at}");
        }
    }

    #[test]
    fn shares_of_the_picture_are_shares_of_time(seed: u64, span in spans(), width in 1usize..300, height in 1usize..200, lanes_log in 0.0..7.5) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (plain, time) = (random_lanes(random, f64::exp(lanes_log) as usize, span, true), random_view(random, span));
        let is_gpu = |rank: usize| Place { unit: if rank % 3 == 1 { Unit::StreamAsThread(500) } else { Unit::Thread(0) }, ..place(rank) };
        let got = mean_light(&draw(&sampled(&plain, is_gpu), time, [width, height], &primaries()).image);
        let wanted = on_canvas(mean(plain.iter().map(|lane| shares(lane, time, 0, 1))));
        prop_assert!(got.iter().zip(wanted).all(|(got, wanted)| (got - wanted).abs() < 0.005), "{got:?}, not {wanted:?}");
    }

    #[test]
    fn a_highlight_lights_just_the_pixels_that_it_touches(seed: u64, span in spans(), width in 1usize..100, height in 1usize..60, lanes in 1usize..90) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (mut plain, time) = (random_lanes(random, lanes, span, true), random_view(random, span));
        // The slow picture knows only what has a duration.
        for lane in &mut plain {
            *lane = intervals(lane).filter(|(start, end, stack)| start < end || stack.is_empty()).map(|(start, _, stack)| (start, stack.to_vec())).collect();
        }
        let style = Style { highlight: Some(Highlight::Search(Search::glob("a"))), ..primaries() };
        let image = draw(&sampled(&plain, place), time, [width, height], &style).image;
        for (at, pixel) in image.pixels.iter().enumerate() {
            let (x, y) = (at % width, at / width);
            let touches = (y * lanes / height..((y + 1) * lanes).div_ceil(height)).any(|lane| shares(&plain[lane], time, x, width)[0] > 0.0);
            prop_assert_eq!(linear(pixel.rgb())[0] > 0.15, touches, "pixel {}, {}", x, y);
        }
    }

    #[test]
    fn the_summary_and_a_folded_rank_equal_the_slow_stack_of_their_lanes(
        seed: u64, span in spans(), width in 1usize..120, height in 16usize..60, lanes in 2usize..70, is_folded: bool,
    ) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (plain, time) = (random_lanes(random, lanes, span, !is_folded), random_view(random, span));
        let trace = sampled(&plain, |thread| Place { unit: Unit::Thread(thread as u32), ..place(0) });
        let (scope, frame) = (Scope { time, lanes: &all_lanes(&trace) }, Frame::new(width, height, Spacing::Folded));
        let (inks, progress) = (inks(&trace, &primaries()), Progress::default());
        let picture = if is_folded { paint(&trace, scope, frame, &inks, &progress, |_| {}) } else { paint_summary(&trace, scope, frame, &inks, &progress) };
        let image = picture.unwrap().image;
        for x in 0..width {
            let shares = mean(plain.iter().map(|lane| shares(lane, time, x, width)));
            for y in 0..height {
                let above = |channel: usize| ((1.0 - shares[channel..].iter().sum::<f64>()) * height as f64 - y as f64).clamp(0.0, 1.0);
                let parts = std::array::from_fn(|channel| above(channel + 1) - above(channel));
                prop_assert!(is_near(image.get(x, y), parts), "{x}, {y}: {:?}, not {parts:?}", image.get(x, y));
            }
        }
    }

    #[test]
    fn each_row_of_a_flame_chart_is_the_slow_picture_of_its_depth(seed: u64, width in 1usize..150, first in 0usize..3) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (plain, time) = (random_calls(random), random_view(random, 300));
        let trace = called(std::slice::from_ref(&plain));
        let (inks, frame) = (inks(&trace, &Style { level: Level::Leaf, ..primaries() }), Frame::new(width, 5, Spacing::Gaps));
        let picture = paint_flame(&trace, LaneId(0), time, first..first + 5, frame, &inks, &Progress::default()).unwrap();
        let lasting = intervals(&plain).filter(|&(start, end, _)| TimeRange::new(Time(start), Time(end)).overlap(time).0 > 0);
        prop_assert_eq!(picture.depths, lasting.map(|(.., stack)| stack.len()).max().unwrap_or(0));
        for row in 0..5 {
            let at_depth: Plain = plain.iter().map(|(time, stack)| (*time, stack.get(first + row).into_iter().copied().collect())).collect();
            prop_assert!((0..width).all(|x| is_near(picture.image.get(x, row), shares(&at_depth, time, x, width))), "row {row}");
        }
    }

    #[test]
    fn picking_finds_the_lanes_that_are_drawn_there(
        height in 1usize..900, lanes in 1usize..2000, threads in 1usize..9, is_few: bool, is_folded: bool,
        opened in prop::option::of((any::<prop::sample::Index>(), 1usize..300)),
    ) {
        let count = if is_few { 1 + lanes % 100 } else { lanes };
        let table = table_of((0..count).map(|index| (place(index / threads), 1)));
        let opening = opened.map(|(row, pixels)| Opening { row: row.index(count), pixels });
        let rows = Rows::new(&table, &table.iter().map(|(id, _)| id).collect::<Vec<_>>(), height, Spacing::folded_if(is_folded), opening);
        prop_assert!(rows.extent(0..count).end <= height as f64);
        for row in 0..count {
            let (extent, lanes) = (rows.extent(row..row + 1), rows.fold_of(row).len() as f64);
            prop_assert!((extent.end - extent.start - lanes * rows.lane_height()).abs() < if rows.is_folded() { 2.001 } else { 1e-9 }, "row {row}");
            prop_assert!((extent.start as usize..(extent.end - 1e-9).ceil() as usize).all(|y| rows.within(y..y + 1).contains(&row)), "row {row}");
            prop_assert!(rows.opened().is_none_or(|opened| extent.end <= opened.start as f64 || extent.start + 1e-9 >= opened.end as f64));
        }
    }
}

/// Lanes that are busy for a day, but for one nanosecond of `a` in the last.
fn a_nanosecond_in_a_day(lanes: usize, around: &[&'static str]) -> Trace {
    let mut plain = vec![vec![(START, around.to_vec()), (START + A_DAY, vec![])]; lanes];
    let at = START + A_DAY / 2 + 12_345;
    plain[lanes - 1].splice(1..1, [(at, vec!["a"]), (at + 1, around.to_vec())]);
    sampled(&plain, place)
}

fn count_reddish(image: &Image) -> usize {
    image.pixels.iter().filter(|pixel| pixel.0[0] > 150 && pixel.0[1] < 90).count()
}

#[test]
fn a_highlighted_nanosecond_in_a_day_lights_its_column() {
    let style = Style { highlight: Some(Highlight::Item("a".into())), ..primaries() };
    for (lanes, lit) in [(1, 100), (50, 2), (5000, 1)] {
        let trace = a_nanosecond_in_a_day(lanes, &["b"]);
        assert_eq!(count_reddish(&draw(&trace, trace.span, [640, 100], &style).image), lit, "{lanes} lanes");
    }
}

#[test]
fn a_glob_lights_a_function_that_the_level_hides() {
    let trace = sampled(
        &[vec![(START, vec!["PMPI_Wait"]), (START + 9, vec!["PMPI_Wait", "opal_progress"]), (START + 10, vec![])]],
        place,
    );
    let image = draw(
        &trace,
        trace.span,
        [10, 1],
        &Style { highlight: Some(Highlight::Search(Search::glob("opal_*"))), ..Style::default() },
    )
    .image;
    assert_eq!(
        image.pixels.iter().map(|pixel| pixel.0[0] > 150).collect::<Vec<_>>(),
        [[false; 9].as_slice(), &[true]].concat()
    );
}

#[test]
fn an_isolated_nanosecond_shows_without_a_highlight() {
    for (lanes, mode) in [(1, Mode::Shares), (50, Mode::Shares), (5000, Mode::Shares), (1, Mode::Longest)] {
        let trace = a_nanosecond_in_a_day(lanes, &[]);
        assert!(
            count_reddish(&draw(&trace, trace.span, [640, 100], &Style { mode, ..primaries() }).image) > 0,
            "{lanes} lanes"
        );
    }
}

#[test]
fn an_isolated_call_without_duration_shows_at_every_lane_height() {
    let trace = called(&[vec![
        (START + 500, vec!["a"]),
        (START + 500, vec![]),
        (START + 900, vec!["b"]),
        (START + 1000, vec![]),
    ]]);
    for height in [1, 9, 10, 100] {
        let time = TimeRange::new(Time(START), Time(START + 1000));
        assert!(count_reddish(&draw(&trace, time, [300, height], &primaries()).image) > 0, "{height} pixels");
    }
}

#[test]
fn kernels_in_every_column_show_but_do_not_swell_their_share() {
    let kernels = (0..2000)
        .flat_map(|index| [(START + index * 1_000_000_000, vec!["a"]), (START + index * 1_000_000_000 + 1000, vec![])]);
    let trace = sampled(&[kernels.collect()], place);
    let image = draw(&trace, trace.span, [500, 400], &primaries()).image;
    assert!(count_reddish(&image) >= 500);
    assert!(mean_light(&image)[0] - linear(CANVAS)[0] < 0.005);
}

#[test]
fn a_wait_of_thirty_percent_survives_unless_the_longest_is_asked_for() {
    let steps = (0..100_000).flat_map(|step| [(START + step * 10, vec!["c"]), (START + step * 10 + 7, vec!["a"])]);
    let trace = sampled(&[steps.chain([(START + 1_000_000, vec![])]).collect()], place);
    for size in [[1, 1], [100, 3], [1000, 50]] {
        assert!((mean_light(&draw(&trace, trace.span, size, &primaries()).image)[0] - 0.3).abs() < 0.005);
        let longest = draw(&trace, trace.span, size, &Style { mode: Mode::Longest, ..primaries() }).image;
        assert!(longest.pixels.iter().all(|pixel| pixel.rgb() == Rgb([0, 0, 255])));
    }
    let (scope, frame) = (Scope { time: trace.span, lanes: &[LaneId(0)] }, Frame::new(1000, 50, Spacing::Tight));
    assert!((mean_light(&preview(&trace, scope, frame, &inks(&trace, &primaries())))[0] - 0.3).abs() < 0.03);
}

#[test]
fn a_wide_bar_gets_one_name_across_all_tiles() {
    let trace = sampled(
        &[vec![
            (START, vec!["Mesh<3>::solve(int)"]),
            (START + 900, vec!["b"]),
            (START + 910, vec![]),
            (START + 1000, vec![]),
        ]],
        place,
    );
    let bars = draw(&trace, trace.span, [1000, 30], &Style::default()).bars;
    assert_eq!(
        bars.iter().map(|bar| (bar.name.as_str(), bar.x.clone())).collect::<Vec<_>>(),
        [("Mesh::solve", 0..900)]
    );
}

#[test]
fn the_summary_stays_area_true_with_far_more_functions_than_bands() {
    let random = &mut fastrand::Rng::with_seed(1);
    let names: Vec<&'static str> = (0..600).map(|index| &*format!("{}{index}", NAMES[index % 3]).leak()).collect();
    let mut lane = || {
        (0..=3000)
            .map(|step| (START + 10 * step, vec![names[random.usize(..600).min(random.usize(..600))]]))
            .collect::<Plain>()
    };
    let trace = sampled(&[lane(), lane(), lane()], place);
    let rules = primaries().rules.into_iter().map(|rule| ColourRule { pattern: rule.pattern + "*", ..rule }).collect();
    let (scope, inks) =
        (Scope { time: trace.span, lanes: &all_lanes(&trace) }, inks(&trace, &Style { rules, ..Style::default() }));
    let image =
        paint_summary(&trace, scope, Frame::new(97, 200, Spacing::Gaps), &inks, &Progress::default()).unwrap().image;
    let profile = profile(&trace, scope);
    let share = |letter| {
        profile.iter().filter(|(name, _)| name.starts_with(letter)).map(|(_, row)| row[0] as f64).sum::<f64>()
            / 90_000.0
    };
    let (got, wanted) = (mean_light(&image), NAMES.map(share));
    assert!(got.iter().zip(wanted).all(|(got, wanted)| (got - wanted).abs() < 0.002), "{got:?}, not {wanted:?}");
}

#[test]
fn names_in_any_script_differ_in_a_png_whatever_fonts_there_are() {
    let pixels = |name: &str| {
        let sandbox =
            crate::chrome::holding(&format!(r#"[{{"ph":"X","name":"{name}","ts":0,"dur":1,"pid":1,"tid":1}}]"#));
        sandbox.run(&["render", "trace", "-o", "p.png", "--size", "320x200", "--colour", "*=#ff0000"]);
        crate::program::read_png(&sandbox.path("p.png")).1
    };
    let figures = ["求解", "求和", "حل", "\u{10fffc}", "\u{10fffd}"].map(pixels);
    assert_eq!(std::collections::BTreeSet::from(figures).len(), 5);
}
