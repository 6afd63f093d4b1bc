//! Faults that have been reported against other viewers. A test without a module is in this file.
//!
//! | Report | Test |
//! |---|---|
//! | hpcviewer#72, kernels vanish on zooming | `short_kernels_show_at_every_zoom` |
//! | hpcviewer#81, numbers change with the size | `shares_do_not_depend_on_size_or_colours` |
//! | hpcviewer#60, brackets in a glob | `brackets_in_a_glob_are_literal` |
//! | hpctoolkit#33, unknown contexts | `damage::unknown_contexts_are_shown_and_counted` |
//! | perfetto#426, inexact times; #970, nesting | `wall_clock_times_differ_exactly_and_equal_ones_nest` |
//! | catapult#1865, edges at deep zoom | `slices_that_end_together_end_in_one_pixel_a_day_into_a_run` |
//! | perfetto#4280, overlapping kernels | `overlapping_kernels_both_stay` |
//! | perfetto#99, #2079, out of memory | `a_large_json_is_read_and_summed_in_less_memory_than_its_size` |
//! | trace-viewer#142, a fast counter | `a_fast_counter_keeps_its_extremes_and_its_mean` |
//! | wxparaver#26, an export's edges | `an_export_that_cuts_states_has_their_clipped_totals` |
//! | tracy#705, 16-bit ids | `functions_beyond_sixteen_bits_stay_apart`; 3 million are the benchmark `names` |
//! | tracy#513, display scales | `window::navigating::hover_and_click_pick_the_same_place_at_every_display_scale` |
//! | rerun#1324, amdgpu_top#86, `ssh -X` | `cli::without_a_display_there_is_a_message`, `.ci/check-window` |
//! | orbit#54, long names | `a_name_stays_text_and_a_long_one_leaves_room_for_the_numbers` |
//! | The same, in the window | `window::formats::a_name_of_ten_kilobytes_is_shortened_wrapped_and_copied_in_full` |
//! | Division by zero | `a_trace_without_time_has_no_undefined_number` |
//! | A filter that leaves no lane | `a_filter_that_leaves_no_lane_is_explained` |
//! | Records on the view's edge | `a_record_on_an_edge_is_in_just_one_of_two_neighbouring_ranges` |
//! | A label beside the wrong row | `a_label_marks_the_row_that_is_picked_there` |
//! | The mini-map's box | `window::filtering::the_minimap_box_is_right_under_a_scattered_filter_and_can_be_dragged` |
//! | A drag out of the window | `window::navigating::each_axis_zooms_alone_and_a_drag_may_leave_the_window` |
//! | A tick in the wrong place | `a_tick_stands_where_its_label_says` |
//! | Statistics without their range | `all_statistics_say_which_range_they_cover` |
//! | Half a file accepted | `bad_input::cuts::no_cut_that_shows_goes_unreported` |

use serde_json::{Value, json};
use traceloom::render::{Align, Area, Rgb, Rows, Spacing, Surface, Theme, labels, ruler};
use traceloom::trace::*;

use crate::chrome::holding;
use crate::model::{START, place, sampled, table_of};
use crate::pictures::{draw, primaries};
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
    let table = output(&sandbox, "profile trace");
    assert!(table.lines().any(|row| row.trim_start().starts_with("5.00 µs  35.7%")), "{table}");
    assert!(texts_of_figure(&sandbox, "").contains(&"35.7%".to_owned()));
    let svg = std::fs::read_to_string(sandbox.path("p.svg")).unwrap();
    assert!(svg.contains("求解") && !svg.contains("<b>") && !svg.contains('\u{1b}') && !svg.contains(&long[..300]));
}

/// The output of a command that succeeds.
#[track_caller]
fn output(sandbox: &Sandbox, words: &str) -> String {
    let run = sandbox.run(&Vec::from_iter(words.split(' ')));
    assert_eq!(run.status, 0, "{words}: {}", run.err);
    run.out
}

fn texts_of_figure(sandbox: &Sandbox, options: &str) -> Vec<String> {
    output(sandbox, format!("render trace -o p.svg {options}").trim());
    let svg = std::fs::read_to_string(sandbox.path("p.svg")).unwrap();
    let texts = svg.lines().filter_map(|line| Some(line.strip_suffix("</text>")?.split_once('>')?.1));
    texts.flat_map(|text| text.split("\u{200e}  ")).map(str::to_owned).collect()
}

#[test]
fn short_kernels_show_at_every_zoom() {
    const GAP: u64 = 100_000_000_000;
    let kernels = (0..9).flat_map(|index| [(START + index * GAP, vec!["a"]), (START + index * GAP + 1000, vec![])]);
    let trace = sampled(&[kernels.collect()], |rank| Place { unit: Unit::StreamAsThread(500), ..place(rank) });
    let middle = START + 4 * GAP + 500;
    for reach in std::iter::successors(Some(4 * GAP), |reach| Some(reach / 3)).take_while(|&reach| reach > 0) {
        for height in [2, 40] {
            let time = TimeRange::new(Time(middle - reach), Time(middle + reach));
            let image = draw(&trace, time, [301, height], &primaries()).image;
            assert!(image.get(150, height - 1).0[0] > 100, "{reach} ns to each side, {height} pixels");
        }
    }
}

#[test]
fn shares_do_not_depend_on_size_or_colours() {
    let sandbox = tau_of(&SMALL_CALLS);
    for options in [
        "--size 500x350",
        "--size 1601x333 --theme dark --mode longest",
        "--size 2400x1350 --scheme red-green-safe --colour f=#ffffff",
    ] {
        let texts = texts_of_figure(&sandbox, &format!("--time 2us..12us {options}"));
        let share_of = |name: &str| &texts[texts.iter().rposition(|text| text == name).unwrap() + 1];
        assert_eq!(["MPI_Wait", "f"].map(share_of), ["33.3%", "26.7%"], "{options}");
    }
}

#[test]
fn brackets_in_a_glob_are_literal() {
    let sandbox = slices(&[("solve x", "0", "9", 1), ("_stext [vmlinux]", "1", "2", 1)]);
    let rows = sandbox.json(&["profile", "trace", "--hide", "* [vmlinux]"]);
    assert_eq!(
        (&rows[0]["function"], &rows[0]["exclusive_ns"], &rows[1]),
        (&json!("solve x"), &json!(9000), &Value::Null)
    );
}

#[test]
fn overlapping_kernels_both_stay() {
    let kernel = |name, ts, dur| json!({"ph": "X", "cat": "kernel", "name": name, "ts": ts, "dur": dur, "pid": 0, "tid": 7, "args": {"stream": 7}});
    let sandbox = holding(&json!([kernel("a", 0, 5), kernel("b", 3, 4)]).to_string());
    assert_eq!(sandbox.profile("trace"), ["4000 4000 1 kernel b", "3000 5000 1 kernel a"]);
}

/// A look may miss the peak, but can never overstate it.
#[cfg(target_os = "linux")]
#[test]
fn a_large_json_is_read_and_summed_in_less_memory_than_its_size() {
    use std::io::Write;

    let (sandbox, note) = (holding("["), "x".repeat(1000));
    let file = std::fs::File::options().append(true).open(sandbox.path("trace/t.json")).unwrap();
    let mut file = std::io::BufWriter::new(file);
    for ts in 0..150_000 {
        writeln!(file, r#"{{"ph":"X","name":"f","ts":{ts},"dur":1,"pid":1,"tid":1,"args":{{"note":"{note}"}}}},"#)
            .unwrap();
    }
    let size = file.into_inner().unwrap().metadata().unwrap().len();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_traceloom"));
    command.args(["profile", "--csv"]).arg(sandbox.trace()).stdout(std::process::Stdio::piped());
    command.env("TRACELOOM_CACHE_DIR", sandbox.path("cache")).env("TRACELOOM_DATA_DIR", sandbox.path("data"));
    let (mut child, mut peak) = (command.env("RAYON_NUM_THREADS", "2").spawn().unwrap(), 0);
    while child.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kilobytes = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.strip_suffix("kB"));
        peak = peak.max(kilobytes.map_or(0, |own| 1024 * own.trim().parse::<u64>().unwrap()));
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    let table = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(table.contains("150000000,1,150000000,150000,") && peak < size * 2 / 3, "{peak} of {size} bytes: {table}");
}

#[test]
fn a_fast_counter_keeps_its_extremes_and_its_mean() {
    let value = |ts: u32| json!({"ph": "C", "name": "busy", "ts": ts, "pid": 1, "args": {"on": u8::from(ts.is_multiple_of(4))}});
    let trace = holding(&Value::from_iter((0..=4000).map(value)).to_string()).load();
    let (sites, counter) =
        (Vec::from_iter(trace.events.sites.keys().copied()), trace.events.counters().next().unwrap());
    let series = traceloom::query::series(&trace, &sites, counter, trace.span, 10, &Progress::default()).unwrap();
    for [least, mean, most] in series.columns.into_iter().map(Option::unwrap) {
        assert_eq!([least, (mean * 1e6).round() / 1e6, most], [0.0, 0.25, 1.0]);
    }
}

#[test]
fn an_export_that_cuts_states_has_their_clipped_totals() {
    let sandbox = slices(&[("a", "0", "10", 1), ("b", "10", "10", 1), ("c", "20", "10", 1)]);
    for target in ["paje", "vite", "otf", "tau", "chrome"] {
        output(&sandbox, &format!("export trace -o {target} --to {target} --time 7us..22us"));
        assert_eq!(sandbox.profile(target), ["10000 10000 1 user b", "3000 3000 1 user a", "2000 2000 1 user c"]);
    }
}

#[test]
fn functions_beyond_sixteen_bits_stay_apart() {
    const COUNT: usize = 70_000;
    let texts = Vec::from_iter((0..COUNT).map(|index| (format!("f{index}"), (2 * index).to_string())));
    let sandbox = slices(&Vec::from_iter(texts.iter().map(|(name, start)| (&**name, &**start, "1", 1))));
    let table = output(&sandbox, "profile trace --csv");
    let rows = std::collections::BTreeSet::from_iter(table.lines().filter(|row| row.starts_with("1000,")));
    assert_eq!(rows.len(), COUNT);
    let picture = "render trace -o p.png --bare --size 1x1 --time 139998us..139999us --colour f69999=#ff0000";
    output(&sandbox, picture);
    assert_eq!(read_png(&sandbox.path("p.png")).1, [[255, 0, 0]]);
}

#[test]
fn a_trace_without_time_has_no_undefined_number() {
    let (empty, instant) = (holding(r#"{"traceEvents":[]}"#), slices(&[("f", "5", "0", 1)]));
    for words in ["info trace", "profile trace --spread", "findings trace", "counters trace", "compare trace trace"] {
        for text in [&empty, &instant].map(|sandbox| output(sandbox, words)) {
            assert!(!text.contains("NaN") && !text.contains("inf"), "{words}: {text}");
        }
    }
    empty.assert_fails(&["render", "trace", "-o", "p.png"], 1, &["nothing happens", "no lane"]);
    output(&instant, "render trace -o p.svg");
    assert!(!std::fs::read_to_string(instant.path("p.svg")).unwrap().contains("\"NaN"));
}

#[test]
fn a_filter_that_leaves_no_lane_is_explained() {
    let sandbox = tau_of(&SMALL_CALLS);
    for (words, status) in [("profile", 0), ("findings", 0), ("render -o p.png", 2)] {
        let arguments = Vec::from_iter(words.split(' ').chain(["trace", "--lanes", "rank=7"]));
        sandbox.assert_fails(&arguments, status, &["No lane matches. This trace has ranks 0-1"]);
    }
}

/// A call of no length, an instant and a counter's value at the start, in the middle and at the end of 20 µs.
fn records_on_edges() -> Sandbox {
    let records = [0, 10, 20].map(|ts| {
        ["X", "i", "C"]
            .map(|ph| json!({"ph": ph, "name": "a", "ts": ts, "dur": 0, "pid": 1, "tid": 1, "args": {"v": 1}}))
    });
    holding(&json!(records.as_flattened()).to_string())
}

#[test]
fn a_record_on_an_edge_is_in_just_one_of_two_neighbouring_ranges() {
    let sandbox = records_on_edges();
    for (time, count) in [("0us..10us", 1), ("10us..20us", 2)] {
        assert_eq!(sandbox.json(&["profile", "trace", "--time", time])[0]["calls"], count);
        assert_eq!(sandbox.json(&["counters", "trace", "--time", time])[0]["count"], count);
        output(&sandbox, &format!("export trace -o cut.csv --force --time {time}"));
        let rows = std::fs::read_to_string(sandbox.path("cut.csv")).unwrap();
        assert_eq!(["\ncall,", "\ninstant,", "\ncounter,"].map(|kind| rows.matches(kind).count()), [count; 3]);
        output(
            &sandbox,
            &format!("render trace -o p.png --bare --size 9x1 --highlight a --colour a=#ff0000 --time {time}"),
        );
        assert_eq!(read_png(&sandbox.path("p.png")).1.iter().filter(|pixel| pixel[0] > 150).count(), count);
    }
}

#[test]
fn all_statistics_say_which_range_they_cover() {
    let (sandbox, range) = (records_on_edges(), "5.00 µs to 15.00 µs");
    for command in ["profile", "profile --view tree", "counters", "findings", "compare trace"] {
        let text = output(&sandbox, &format!("{command} trace --time 5us..15us"));
        assert!(text.lines().next().unwrap().contains(range), "{command}: {text}");
    }
    assert!(texts_of_figure(&sandbox, "--time 5us..15us").iter().any(|text| text.starts_with(range)));
}

#[derive(Default)]
struct Drawn {
    /// Each with the number of marks that were drawn before it.
    texts: Vec<(String, usize)>,
    marks: Vec<Area>,
}

impl Surface for Drawn {
    fn fill(&mut self, area: Area, _: Rgb) {
        self.marks.push(area);
    }

    fn line(&mut self, _: [[f32; 2]; 2], _: f32, _: Rgb) {
        panic!("axes have no slanted lines");
    }

    fn text(&mut self, _: [f32; 2], _: Align, text: &str, _: f32, _: Rgb) {
        self.texts.push((text.to_owned(), self.marks.len()));
    }

    fn char_width(&self, _: char, size: f32) -> f32 {
        size / 2.0
    }
}

#[test]
fn a_label_marks_the_row_that_is_picked_there() {
    let table = table_of((0..20_000).map(|rank| (place(rank), 1)));
    let all = Vec::from_iter(table.iter().map(|(id, _)| id));
    let scattered = Vec::from_iter(all.iter().copied().filter(|lane| lane.0 % 7 < 2 || lane.0 > 15_000));
    let mut ordered = all.clone();
    fastrand::Rng::with_seed(1).shuffle(&mut ordered);
    for lanes in [all, scattered, ordered] {
        let (rows, mut drawn) = (Rows::new(&table, &lanes, 300, Spacing::Gaps, None), Drawn::default());
        labels::draw(&mut drawn, &table, &lanes, &rows, Area::sized(0.0, 0.0, 100.0, 300.0), &Theme::Dark.colours());
        assert!(drawn.texts.len() >= 5);
        for (label, next) in drawn.texts {
            let y = drawn.marks[next].top.midpoint(drawn.marks[next].bottom) as usize;
            assert!(lanes[rows.within(y..y + 1)].iter().any(|&lane| table.title(lane) == label), "{label} at {y}");
        }
    }
}

#[test]
fn a_tick_stands_where_its_label_says() {
    let scaled = |per_nano| Quantity::Scaled { per_nano, is_time: false };
    for (quantity, per_nano, start, end) in [
        (Quantity::Time, 1.0, 0, 999),
        (Quantity::Time, 1.0, 3_700, 5_300),
        (scaled(1.0), 1.0, 0, 9_000),
        (scaled(1e-3), 1e-3, 1_000_500, 1_015_000),
        (scaled(1e-6), 1e-6, 123_450_000, 123_459_000),
    ] {
        let (mut drawn, area) = (Drawn::default(), Area::sized(0.0, 0.0, 1000.0, ruler::HEIGHT));
        ruler::draw(&mut drawn, (Nanos(start)..Nanos(end), quantity), area, 0.0, &Theme::Dark.colours());
        assert!(drawn.texts.len() >= 4);
        for (label, next) in drawn.texts {
            let (number, unit) = label.split_once(' ').unwrap_or((&label, ""));
            let value = number.parse::<f64>().unwrap() * if ["k", "µs"].contains(&unit) { 1e3 } else { 1.0 };
            let x = (value / per_nano - start as f64) / (end - start) as f64 * 1000.0;
            assert!((f64::from(drawn.marks[next - 1].left) - x).abs() < 0.5, "{label} is not at {x}");
        }
    }
}
