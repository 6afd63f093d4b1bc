//! The axis of a plot's values.

use crate::render::brief;
use crate::trace::{LaneTime, TimeUnit};

/// Values that lie closer together than this factor get a linear axis from zero.
const SPREAD_FOR_LOG: f64 = 2.5;
/// A part of the axis that is left free beyond the values.
const HEADROOM: f64 = 0.07;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Nanos,
    Factor,
    Share,
}

impl Unit {
    pub fn text(self, value: f64) -> String {
        match self {
            Unit::Nanos if value < 0.0 => format!("−{}", LaneTime::rounded(-value)),
            Unit::Nanos => LaneTime::rounded(value).to_string(),
            Unit::Factor => format!("{}×", plain(value)),
            Unit::Share if value < 0.0995 => format!("{}%", plain((value * 1e3).round() / 10.0)),
            Unit::Share => format!("{:.0}%", value * 100.0),
        }
    }

    fn tick_text(self, value: f64) -> String {
        match self {
            Unit::Nanos if value == 0.0 => "0".to_owned(),
            Unit::Nanos => {
                let unit = TimeUnit::fitting(value.round() as u128);
                format!("{} {}", exact(value / unit.nanos() as f64), unit.symbol())
            }
            Unit::Factor => format!("{}×", exact(value)),
            Unit::Share => format!("{}%", exact(value * 100.0)),
        }
    }
}

/// Three digits, and no prefix.
fn plain(value: f64) -> String {
    match value {
        0.0 | 0.01..999.5 => brief(value),
        999.5..1e7 => format!("{value:.0}"),
        _ => format!("{value:.0e}"),
    }
}

/// For a tick, which may be closer to the next than three digits tell.
fn exact(value: f64) -> String {
    if (0.01..1e7).contains(&value) { ((value * 1e6).round() / 1e6).to_string() } else { plain(value) }
}

pub struct Axis {
    unit: Unit,
    /// Logarithms, if it is logarithmic.
    ends: [f64; 2],
    is_logarithmic: bool,
}

impl Axis {
    /// For positive values. On a logarithmic axis, perfect scaling is a straight line.
    pub fn fitting(unit: Unit, values: impl Iterator<Item = f64>) -> Axis {
        let [least, most] = values.fold([f64::INFINITY, 0.0], |[least, most], own| [own.min(least), own.max(most)]);
        let is_logarithmic = match unit {
            Unit::Nanos => most > least * SPREAD_FOR_LOG,
            Unit::Factor => most > least,
            Unit::Share => most > SPREAD_FOR_LOG,
        };
        let ends = match is_logarithmic {
            true => {
                let room = (most / least).ln() * HEADROOM;
                [least.ln() - room, most.ln() + room]
            }
            false => [0.0, most.max(f64::MIN_POSITIVE) * (1.0 + 2.0 * HEADROOM)],
        };
        Axis { unit, ends, is_logarithmic }
    }

    /// From 0 at the bottom to 1 at the top.
    pub fn part(&self, value: f64) -> f32 {
        let [low, high] = self.ends;
        ((if self.is_logarithmic { value.ln() } else { value } - low) / (high - low)) as f32
    }

    /// Round values, and no more than about `most`.
    pub fn ticks(&self, most: usize) -> Vec<(f64, String)> {
        let [low, high] = if self.is_logarithmic { self.ends.map(f64::exp) } else { self.ends };
        let mut values = if self.is_logarithmic { self.powers(low, high, most) } else { Vec::new() };
        if values.len() < 2 {
            let rough = (high - low) / most.max(2) as f64;
            let steps = [1.0, 2.0, 2.5, 5.0, 10.0].map(|digit| digit * 10f64.powf(rough.log10().floor()));
            let step = steps.into_iter().find(|&step| step >= rough).unwrap_or(rough);
            let multiples = (0..=most + 1).map(|index| ((low / step).ceil() + index as f64) * step);
            values = multiples.filter(|&value| value <= high).collect();
        }
        values.into_iter().map(|value| (value, self.unit.tick_text(value))).collect()
    }

    fn powers(&self, low: f64, high: f64, most: usize) -> Vec<f64> {
        let series = |base: f64, digits: &[f64]| -> Vec<f64> {
            let powers = (low.log(base).floor() as i32..=high.log(base).ceil() as i32).map(|power| base.powi(power));
            let values = powers.flat_map(|power| digits.iter().map(move |digit| digit * power));
            values.filter(|value| (low..=high).contains(value)).collect()
        };
        // Ranks double, and so does a speed-up that is any good.
        let doubling = [2.0, 4.0].into_iter().filter(|_| self.unit == Unit::Factor && low > 0.2);
        let decimal =
            [(10.0, &[1.0, 2.0, 5.0][..]), (10.0, &[1.0, 3.0]), (10.0, &[1.0]), (100.0, &[1.0]), (1e3, &[1.0])];
        let choices = doubling.map(|base| (base, &[1.0][..])).chain(decimal);
        let sparsest = || series(1e6, &[1.0]);
        choices.map(|(base, digits)| series(base, digits)).find(|values| values.len() <= most).unwrap_or_else(sparsest)
    }
}

#[test]
fn ticks_are_round_and_within_the_axis() {
    let ticks = |unit, values: &[f64]| {
        let axis = Axis::fitting(unit, values.iter().copied());
        let (values, texts): (Vec<f64>, Vec<String>) = axis.ticks(6).into_iter().unzip();
        assert!(values.iter().all(|&value| (0.0..=1.0).contains(&axis.part(value))));
        texts.join(", ")
    };
    assert_eq!(ticks(Unit::Nanos, &[4e10, 7e11]), "50 s, 100 s, 200 s, 500 s");
    assert_eq!(ticks(Unit::Nanos, &[2e3, 4e9]), "10 µs, 1 ms, 100 ms, 10 s");
    assert_eq!(ticks(Unit::Nanos, &[1.1e9, 1.3e9]), "0, 250 ms, 500 ms, 750 ms, 1 s, 1.25 s");
    assert_eq!(ticks(Unit::Factor, &[1.0, 16.0]), "1×, 2×, 4×, 8×, 16×");
    assert_eq!(ticks(Unit::Factor, &[1.0, 1.5]), "1×, 1.1×, 1.2×, 1.3×, 1.4×, 1.5×");
    assert_eq!(ticks(Unit::Factor, &[1.0, 1.01]), "1×, 1.002×, 1.004×, 1.006×, 1.008×, 1.01×");
    assert_eq!(ticks(Unit::Share, &[0.4, 1.0]), "0%, 20%, 40%, 60%, 80%, 100%");
}
