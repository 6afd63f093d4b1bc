//! Counts, shares and measured values, made short enough to read.

use crate::query::tree::Value;

/// `1 lane` or `131,072 lanes`.
pub fn count_of(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count as u64), if count == 1 { "" } else { "s" })
}

/// `16 of 131,072`.
pub fn part_of(part: usize, whole: usize) -> String {
    format!("{} of {}", indicatif::HumanCount(part as u64), indicatif::HumanCount(whole as u64))
}

/// Never rounds a part to nothing or to everything.
pub fn percent(share: f64) -> String {
    match share {
        _ if 0.0 < share && share < 0.0005 => "<0.1%".to_owned(),
        0.9995..1.0 => ">99.9%".to_owned(),
        _ => format!("{:.1}%", share * 100.0),
    }
}

/// Whole numbers in full, and others to about five digits.
pub fn readable(value: f64) -> String {
    match value.abs() {
        ..1e15 if value.fract() == 0.0 => format!("{value}"),
        size @ 1e-3..1e15 => format!("{value:.*}", (4.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.4e}"),
    }
}

/// Three digits and a prefix such as `M`, for axes and narrow columns.
pub fn brief(value: f64) -> String {
    let thousands = (value.abs() * 1.0005).log10().div_euclid(3.0);
    match ["n", "µ", "m", "", "k", "M", "G", "T", "P"].get((thousands as isize).wrapping_add(3) as usize) {
        _ if value == 0.0 => "0".to_owned(),
        Some(prefix) => {
            let (scaled, prefix) = if value.abs() >= 0.01 && thousands < 0.0 {
                (value, "")
            } else {
                (value / 1e3f64.powf(thousands), *prefix)
            };
            let digits = format!("{scaled:.*}", (2.0 - (scaled.abs() * 1.0005).log10().floor()).max(0.0) as usize);
            let digits =
                if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { &digits };
            format!("{digits} {prefix}").trim_end().to_owned()
        }
        None => format!("{value:.2e}"),
    }
}

/// A cost in a table or a legend, in its own unit.
pub fn value_text(value: Value) -> String {
    match value {
        Value::Time(time) => time.to_string(),
        Value::Bytes(bytes) => bytes_text(bytes as f64),
        Value::Count(count @ ..10_000_000) => indicatif::HumanCount(count).to_string(),
        Value::Count(count) => brief(count as f64),
        Value::Number(number) => brief(number),
        Value::Share(share) if share.abs() >= 10.0 => format!("{}×", brief(share)),
        Value::Share(share) => percent(share),
        Value::Missing => String::new(),
    }
}

/// Such as `16 KiB`.
pub fn bytes_text(bytes: f64) -> String {
    bytesize::ByteSize(bytes.round() as u64).display().iec().to_string().replace(".0 ", " ")
}

#[test]
fn brief_numbers_keep_three_digits() {
    let values = [0.0, 7.0, 100.0, 999.7, 1234.0, -2.5e9, 0.25, 0.00031, 3e20];
    assert_eq!(values.map(brief), ["0", "7", "100", "1 k", "1.23 k", "-2.5 G", "0.25", "310 µ", "3.00e20"]);
}
