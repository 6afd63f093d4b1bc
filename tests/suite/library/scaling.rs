//! Scaling, against numbers worked out by hand.

use serde_json::{Value, json};

use super::column;
use crate::program::*;
use crate::support::tau;

#[track_caller]
fn assert_near(rows: &Value, key: &str, expected: &[f64]) {
    let found: Vec<f64> = serde_json::from_value(column(rows, key)).unwrap();
    let is_near = found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9);
    assert!(is_near, "{key}: {found:?}, not {expected:?}");
}

#[test]
fn strong_scaling_charges_the_loss_to_functions() {
    let scaling = Sandbox::with_series().library("scaling heat/strong");
    let (points, functions) = (&scaling["points"], &scaling["functions"]);
    assert_near(points, "ranks", &[2.0, 4.0, 8.0]);
    assert_near(points, "time_ns", &[1e6, 7e5, 7e5]);
    assert_near(points, "speedup", &[1.0, 10.0 / 7.0, 10.0 / 7.0]);
    assert_near(points, "efficiency", &[1.0, 5.0 / 7.0, 2.5 / 7.0]);
    assert_eq!(column(functions, "function"), json!(["MPI_Wait()", "setup", "solve"]));
    // Together they are what the run loses: 700 less 250 µs.
    assert_near(functions, "lost_ns", &[375e3, 75e3, 0.0]);
    assert_near(&functions[0]["points"], "efficiency", &[1.0, 0.25, 0.0625]);
    assert_near(&functions[2]["points"], "speedup", &[1.0, 2.0, 4.0]);
}

#[test]
fn weak_scaling_wants_a_constant_time() {
    let scaling = Sandbox::with_series().library("scaling strong --weak --inclusive");
    assert_near(&scaling["points"], "efficiency", &[1.0, 10.0 / 7.0, 10.0 / 7.0]);
    assert_near(&scaling["points"], "speedup", &[1.0, 20.0 / 7.0, 40.0 / 7.0]);
    assert_eq!(column(&scaling["functions"], "function"), json!(["MPI_Wait()", "setup", "main", "solve"]));
    assert_near(&scaling["functions"], "lost_ns", &[300e3, 0.0, -300e3, -600e3]);
}

#[test]
fn trials_of_one_size_are_averaged_or_searched() {
    let sandbox = Sandbox::with_series();
    sandbox.write_run("noisy", 4, [400, 100, 400]);
    sandbox.library("add noisy -a heat -e strong");
    let scaling = sandbox.library("scaling heat --function MPI_*");
    let point = &scaling["points"][1];
    assert_eq!([&point["fastest_ns"], &point["time_ns"], &point["slowest_ns"]], [700_000, 800_000, 900_000]);
    assert_eq!((&point["trials"], column(&scaling["functions"], "function")), (&json!([2, 4]), json!(["MPI_Wait()"])));
    assert_near(&scaling["functions"][0]["points"], "time_ns", &[1e5, 3e5, 4e5]);
    assert_near(&sandbox.library("scaling heat -s runs/np")["points"], "time_ns", &[1e6, 7e5, 7e5]);
    sandbox.library_fails("scaling heat -s ranks=4", 1, "at least two sizes, and all have 4 ranks");
}

#[test]
fn threads_count_where_ranks_do_not_differ() {
    let sandbox = Sandbox::new();
    tau::write_threads(&sandbox.path("one"), ORIGIN_MICROS, &[(0, 0, "0 +f, 80 -f")], tau::USUAL);
    let script = "0 +f, 40 -f, 40 +barrier, 50 -barrier";
    tau::write_threads(&sandbox.path("two"), ORIGIN_MICROS, &[(0, 0, script), (0, 1, script)], tau::USUAL);
    sandbox.library("add one two");
    let scaling = sandbox.library("scaling Runs");
    assert_near(&scaling["points"], "threads", &[1.0, 2.0]);
    assert_near(&scaling["points"], "efficiency", &[1.0, 0.8]);
    let new = &scaling["functions"][0];
    assert_eq!((&new["function"], &new["lost_ns"]), (&json!("barrier"), &json!(10_000)));
    assert_eq!(column(&new["points"], "efficiency"), json!([null, null]));
    sandbox.library_fails("scaling Runs --by ranks", 1, "all have 1 rank");
}

#[test]
fn tables_and_figures_have_the_numbers() {
    let sandbox = Sandbox::with_series();
    let table = sandbox.run_library("scaling heat -o plots.svg").out;
    let has_row =
        |start: &str| table.lines().any(|line| Vec::from_iter(line.split_whitespace()).join(" ").starts_with(start));
    assert!(has_row("8 1 700 µs 1.43× 35.7%") && has_row("375 µs 53.6% 100 µs 400 µs 0.25× 6.2% MPI_Wait"), "{table}");
    let svg = std::fs::read_to_string(sandbox.path("plots.svg")).unwrap();
    for text in ["heat/strong", "Strong scaling from 2 to 8 ranks, 3 trials", "700 µs", "1.43×", "36%", "loses 53.6%"]
    {
        assert!(svg.contains(&format!(">{text}<")), "no {text}");
    }
    assert!(!svg.contains("NaN") && !svg.contains("inf"));
    let csv = sandbox.run_library("scaling heat --csv --top 1 -o plots.png --size 800x600 --theme dark").out;
    assert_eq!(csv.lines().last(), Some("MPI_Wait(),MPI,8,1,400000,0.25,0.0625,25000,375000"));
    let (width, pixels) = read_png(&sandbox.path("plots.png"));
    let colours = traceloom::render::Theme::Dark.colours();
    assert!(
        (width, pixels.len(), pixels[0]) == (800, 800 * 600, colours.paper.0) && pixels.contains(&colours.accent.0)
    );
    sandbox.library_fails("scaling heat -o plots.png --size 100x100", 2, "from 720x540");
}
