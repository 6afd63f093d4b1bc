//! Faults that have been reported against other viewers, where no other test has them.

use serde_json::json;

use crate::chrome::holding;
use crate::program::*;

fn slices(all: &[(&str, &str, &str, u32)]) -> Sandbox {
    let slice = |(name, start, length, thread): &(&str, &str, &str, u32)| {
        format!(r#"{{"ph":"X","name":{},"ts":{start},"dur":{length},"pid":1,"tid":{thread}}}"#, json!(name))
    };
    holding(&format!("[{}]", Vec::from_iter(all.iter().map(slice)).join(",")))
}

#[test]
fn wall_clock_times_differ_exactly_and_equal_ones_nest() {
    let sandbox = holding(
        r#"[{"ph":"B","name":"outer","ts":1672924880617000,"pid":1,"tid":1},
            {"ph":"X","name":"inner","ts":1672924880617000,"dur":1000,"pid":1,"tid":1},
            {"ph":"E","ts":1672924881307000,"pid":1,"tid":1}]"#,
    );
    assert_eq!(sandbox.json(&["profile", "trace"])[0]["inclusive_ns"], 690_000_000);
    assert_eq!(sandbox.json(&["stack", "trace", "--at", "0s"])[0]["stack"], json!(["outer", "inner"]));
}

#[test]
fn slices_that_end_together_end_in_one_pixel_a_day_into_a_run() {
    let sandbox =
        slices(&[("f", "0", "86400000000.037", 1), ("f", "86399999999.999", "0.038", 2), ("g", "86400000001", "1", 2)]);
    let picture = ["render", "trace", "-o", "p.png", "--bare", "--size", "100x2", "--colour", "f=#ff0000"];
    sandbox.run(&[&picture[..], &["--time", "86400s..86400000000100ns"]].concat());
    for row in read_png(&sandbox.path("p.png")).1.chunks(100) {
        assert_eq!(row.iter().position(|pixel| *pixel != [255, 0, 0]), Some(37));
    }
}

#[test]
fn a_name_stays_text_and_a_long_one_leaves_room_for_the_numbers() {
    let (odd, long) = ("=1+1 \"<b>\u{1b}[31m 求解", "n".repeat(10_000));
    let sandbox = slices(&[(odd, "0", "9", 1), (&long, "9", "5", 1)]);
    assert_eq!([0, 1].map(|row| sandbox.json(&["profile", "trace"])[row]["function"].clone()), [odd, &long]);
    for words in
        ["profile trace", "profile trace --view tree", "stack trace --at 1us", "compare trace trace", "findings trace"]
    {
        assert!(!sandbox.run(&Vec::from_iter(words.split(' '))).out.contains('\u{1b}'), "{words}");
    }
    assert!(sandbox.run(&["profile", "trace", "--csv"]).out.contains("\"'=1+1 \"\"<b>"));
    sandbox.run(&["render", "trace", "-o", "p.svg"]);
    let svg = std::fs::read_to_string(sandbox.path("p.svg")).unwrap();
    assert!(svg.contains("求解") && !svg.contains("<b>") && !svg.contains('\u{1b}') && !svg.contains(&long[..300]));
}
