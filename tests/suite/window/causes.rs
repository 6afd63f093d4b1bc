//! The Findings pane.

use egui::{Key, Modifiers};

use super::{WHOLE_SAMPLE, Window};
use crate::program::*;

#[test]
fn a_click_leads_to_a_finding_and_the_list_stays_until_the_view_is_analysed() {
    let sandbox = Sandbox::new();
    let mut window = Window::sample(&sandbox);
    window.click("Findings");
    window.click("Rank 5 spends 2.5 times the median in relax_rows");
    window.expect_scope(3.28, 8.14, "64 lanes in ranks 0-15");
    window.expect("Rank 5 Thread");
    window.expect(&format!("still for {WHOLE_SAMPLE}"));
    window.press(Modifiers::NONE, Key::Z);
    assert!((0.09..0.12).contains(&(window.scope().1 - window.scope().0)), "{:?}", window.scope());
    window.click("Rank 0 works alone in read_input");
    window.expect_scope(1.09, 1.31, "64 lanes in ranks 0-15");
    window.click("Analyse this view");
    assert!(!window.has("Rank 5 spends") && window.has("Rank 0 works alone in read_input"));
    window.click("Home");
    window.expect("Rank 5 spends");

    window.filter("rank=0-3");
    window.click("Rank 5 comes late");
    assert_eq!(window.scope().2, "64 lanes in ranks 0-15");
}

#[test]
fn its_pages_paint_waiting_draw_the_path_and_narrow_the_lanes() {
    let sandbox = Sandbox::new();
    let mut window = Window::sample(&sandbox);
    window.press(Modifiers::NONE, Key::Num9);
    window.click("Efficiency");
    window.expect("load balance 68.0%");
    window.click("MPI 57.7%");
    window.expect("load balance 78.9%");
    window.click("Waiting");
    window.expect("Rank 5 in relax_rows (late sender)");
    window.click("Paint waiting apart from transfer");
    window.expect("MPI transfer and overhead");
    window.press(Modifiers::NONE, Key::B);
    assert!(!window.has("MPI transfer and overhead"));
    window.click("Critical path");
    window.click("Draw it over the timeline");
    window.click("File");
    assert!(window.copied_by("Copy the view as a command line").ends_with("--critical-path"));
    window.click("Similar lanes");
    window.click("Show one of each, and the outliers");
    assert!(window.scope().2.starts_with("7 lanes"), "{:?}", window.scope());
    window.expect("Threads 1-3 of rank 5 (outlier)");
}

#[test]
fn the_plot_of_idle_gpus_says_when_they_idle() {
    let sandbox = crate::chrome::holding(
        r#"[{"ph":"X","cat":"cpu_op","name":"load","ts":0,"dur":1000,"pid":7,"tid":7},
            {"ph":"X","cat":"kernel","name":"gemm","ts":500,"dur":500,"pid":0,"tid":3,"args":{"device":0,"stream":3}}]"#,
    );
    let mut window = Window::open(&sandbox);
    window.click("Findings");
    window.click("GPU idle");
    for (across, text) in [(0.25, "GPUs idle 100.0%"), (0.75, "GPUs idle 0.0%")] {
        window.hover(window.at("GPU idle plot", [across, 0.5]));
        window.expect(text);
    }
}
