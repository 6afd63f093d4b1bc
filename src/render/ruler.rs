//! The time ruler. Ticks and labels are worked out in whole nanoseconds, so they are right at any zoom.

use std::ops::Range;

use super::{Align, Area, Colours, Surface, brief};
use crate::trace::{Nanos, Quantity, TimeUnit};

pub const HEIGHT: f32 = 24.0;
const TEXT_SIZE: f32 = 12.0;
const LEAST_TICK_DISTANCE: f32 = 84.0;
/// Labels that would need more digits than this count from a common base.
const MOST_DIGITS: u32 = 5;

#[derive(Debug, PartialEq)]
pub struct Ticks {
    /// What the labels count from, if not from the trace's start.
    pub base: Option<String>,
    pub major: Vec<(Nanos, String)>,
    pub minor: Vec<Nanos>,
}

/// The least of 1, 2, 5, 10, 20 and so on that is at least `least`.
pub(super) fn round_step(least: u64) -> u64 {
    let power = 10u64.pow(least.max(1).ilog10());
    [1, 2, 5]
        .into_iter()
        .map(|factor| power.saturating_mul(factor))
        .find(|&step| step >= least)
        .unwrap_or(power.saturating_mul(10))
}

/// From five digits on, as times in tables are.
fn grouped(label: String) -> String {
    let (digits, rest) = label.split_at(label.bytes().take_while(u8::is_ascii_digit).count());
    match digits.parse() {
        Ok(whole @ 10_000..) => format!("{}{rest}", indicatif::HumanCount(whole)),
        _ => label,
    }
}

/// `range` counts from the trace's start.
pub fn ticks(range: Range<Nanos>, width: f32) -> Ticks {
    let (start, end) = (range.start.0, range.end.0);
    let least = (end - start) as f64 / f64::from((width / LEAST_TICK_DISTANCE).max(1.0));
    let step = round_step(least.ceil() as u64);
    let base_step = 1000u64.saturating_pow((end - start).max(1).ilog10() / 3 + 1);
    let base = if end / step >= 10u64.pow(MOST_DIGITS) { start / base_step * base_step } else { 0 };
    let unit = TimeUnit::fitting((end - base).into());
    let multiples = |step: u64| (start.div_ceil(step)..=end / step).map(move |count| Nanos(count * step));
    let label = |time: Nanos| {
        format!("{}{}", if base > 0 { "+" } else { "" }, grouped(unit.format((time.0 - base).into(), step.into())))
    };
    Ticks {
        base: (base > 0).then(|| grouped(Nanos(base).to_resolution(Nanos(base_step)))),
        major: multiples(step).map(|time| (time, label(time))).collect(),
        minor: multiples(round_step(step.div_ceil(5))).filter(|time| !time.0.is_multiple_of(step)).collect(),
    }
}

/// For an axis on which a nanosecond stands for so much of a metric.
fn scaled_ticks(range: Range<Nanos>, width: f32, per_nano: f64, is_time: bool) -> Ticks {
    let [start, end] = [range.start, range.end].map(|at| at.0 as f64 * per_nano);
    let least = (end - start) / f64::from((width / LEAST_TICK_DISTANCE).max(1.0));
    let power = 10f64.powf(least.log10().floor());
    let step =
        [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power).find(|&step| step >= least).unwrap_or(10.0 * power);
    let multiples = |step: f64| {
        let values = ((start / step).ceil() as u64..).map(move |count| count as f64 * step);
        values.take(width as usize).take_while(move |&value| value <= end && step > 0.0)
    };
    let label = |value: f64| match is_time {
        true => TimeUnit::fitting(end as u128).format(value.round() as u128, (step as u128).max(1)),
        // Only if its three digits are all that a tick has.
        false if end / power < 1000.0 => brief(value),
        false => format!("{value:.*}", (-power.log10()).round().max(0.0) as usize),
    };
    let place = |value: f64| Nanos((value / per_nano).round() as u64).clamp(range.start, range.end);
    Ticks {
        base: None,
        major: multiples(step).map(|value| (place(value), grouped(label(value)))).collect(),
        minor: multiples(step / 5.0).map(place).collect(),
    }
}

/// Draws the ruler in `area`, which is as wide as the canvas. The base, if there is one, begins at `margin_left`.
pub fn draw(
    surface: &mut impl Surface,
    (range, quantity): (Range<Nanos>, Quantity),
    area: Area,
    margin_left: f32,
    colours: &Colours,
) {
    let span = (range.end.0 - range.start.0).max(1) as f64;
    let x_of = |time: Nanos| {
        (area.left + ((time.0 - range.start.0) as f64 / span) as f32 * area.width()).min(area.right - 1.0)
    };
    let Ticks { base, major, minor } = match quantity {
        Quantity::Scaled { per_nano, is_time } => scaled_ticks(range.clone(), area.width(), per_nano, is_time),
        _ => ticks(range.clone(), area.width()),
    };
    let text_y = area.bottom - 13.0;
    let mut free_from = area.left;
    if let Some(base) = base {
        surface.text([margin_left, text_y], Align::Left, &base, TEXT_SIZE, colours.accent);
        free_from = free_from.max(margin_left + surface.text_width(&base, TEXT_SIZE) + 4.0);
    }
    for time in minor {
        surface.fill(Area::sized(x_of(time), area.bottom - 3.0, 1.0, 3.0), colours.line);
    }
    for (time, label) in major {
        let x = x_of(time);
        let has_room = x >= free_from && x + 4.0 + surface.text_width(&label, TEXT_SIZE) <= area.right;
        let height = if has_room { 19.0 } else { 6.0 };
        surface.fill(Area::sized(x, area.bottom - height, 1.0, height), colours.line);
        if has_room {
            surface.text([x + 4.0, text_y], Align::Left, &label, TEXT_SIZE, colours.text);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn labels_have_units_and_a_base_when_deep() {
        let labels = |ticks: &Ticks| ticks.major.iter().map(|(_, label)| label.clone()).collect::<Vec<_>>();
        assert_eq!(labels(&ticks(Nanos(0)..Nanos(1_700_000_000), 400.0)), ["0.0 s", "0.5 s", "1.0 s", "1.5 s"]);
        assert_eq!(labels(&ticks(Nanos(0)..Nanos(8_190_000_000), 400.0)), ["0 s", "2 s", "4 s", "6 s", "8 s"]);
        let hours = ticks(Nanos(0)..Nanos(20_000_000_000_000), 400.0);
        assert_eq!(labels(&hours), ["0 s", "5000 s", "10,000 s", "15,000 s", &hours.major[4].0.to_string()]);
        let a_day_in = ticks(Nanos(86_400_000_001_004)..Nanos(86_400_000_001_007), 400.0);
        assert_eq!(a_day_in.base.as_deref(), Some("86,400.000001 s"));
        assert_eq!(labels(&a_day_in), ["+4 ns", "+5 ns", "+6 ns", "+7 ns"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn every_label_reads_back_as_its_tick(start: u64, span: u64, start_bits in 4u32..64, span_bits in 4u32..64, width in 200f32..4000.0) {
            let (start, span) = (start >> start_bits, (span >> span_bits) + 1);
            let ticks = ticks(Nanos(start)..Nanos(start + span), width);
            let read = |label: &str| label.replace(['+', ','], "").parse::<Nanos>().unwrap().0;
            let base = ticks.base.as_deref().map_or(0, read);
            prop_assert!(ticks.major.len() <= (width / LEAST_TICK_DISTANCE) as usize + 1);
            for (time, label) in ticks.major {
                prop_assert_eq!(base + read(&label), time.0);
            }
        }
    }
}
