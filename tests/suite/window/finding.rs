//! Searching, measuring, following messages, and arranging lanes.

use egui::{Key, Modifiers, PointerButton};

use super::Window;
use super::panes::imbalanced;
use crate::paje::paje_of;
use crate::program::*;

#[test]
fn a_search_counts_steps_and_fits_and_a_bad_regex_loses_nothing() {
    let sandbox = imbalanced();
    let mut window = Window::open(&sandbox);
    window.press(Modifiers::COMMAND, Key::F);
    window.type_text("DOT");
    window.expect("3 calls in the whole run, the longest 10.0 µs");
    for expected in [
        "5.00 µs from 20.0 µs on Rank 0",
        "10.0 µs from 60 µs on Rank 1",
        "2.00 µs from 90.0 µs on Rank 0",
        "from 20.0 µs",
    ] {
        window.press(Modifiers::NONE, Key::Enter);
        window.expect(expected);
    }
    window.click("Previous");
    window.expect("from 90.0 µs");
    window.click("Longest");
    window.click("Fit");
    window.expect("59.00 µs to 71.00 µs");
    window.click("Next");
    window.expect("85.00 µs to 97.00 µs");

    window.click("Regex");
    window.fill("Search functions", "^(dot|solve");
    window.expect("unclosed group");
    window.type_text(")$");
    window.expect("5 calls in the whole run");
    window.fill("Search functions", "nothing");
    window.expect("No call on these lanes matches");
    window.press(Modifiers::NONE, Key::Escape);
    assert!(!window.has("Search functions"));
}

#[test]
fn a_measured_range_is_the_scope_of_the_panes_and_not_of_the_canvas() {
    let sandbox = imbalanced();
    let mut window = Window::open(&sandbox);
    window.click("Function table");
    window.drag_with(
        Modifiers::SHIFT,
        PointerButton::Primary,
        window.at("Timeline", [0.85, 0.2]),
        window.at("Timeline", [1.5, 0.3]),
    );
    ["Measured 15.", "measured range: 8", "0 s to 100.0 µs, 2 lanes", "dot | 2.00 µs", "dot: 2.00 µs"]
        .into_iter()
        .for_each(|text| window.expect(text));
    assert!(!window.has("solve |"));
    window.press(Modifiers::NONE, Key::Escape);
    window.expect("solve | 75.0 µs");
}

#[test]
fn an_arrow_tells_its_message_and_leads_to_its_other_end() {
    let sandbox =
        paje_of("10 0 S a f; 10 0 S b f; 40 1 L 0 a v k 64; 41 9 L 0 b v k; 20 5 E b boom; 12 10 S a; 12 10 S b");
    let mut window = Window::open(&sandbox);
    window.expect("1 message in view");
    window.hover(window.at("Timeline", [0.5, 0.5]));
    window.expect("Message from Rank 0 to Rank 1");
    window.expect("64 bytes, under way for 8.00 s");
    window.hover(window.at("Timeline", [0.5, 0.75]));
    window.expect("boom");
    window.drag_in("Time ruler", [0.2, 0.5], [-1.0, 0.5]);
    window.double_click(window.at("Timeline", [0.5, 0.25]));
    window.expect_scope(8.0, 10.0, "2 lanes in ranks 0-1");
    window.expect("Rank 1 at 9.0");
    window.press(Modifiers::NONE, Key::M);
    assert!(!window.has("in view"));
}

#[test]
fn many_messages_are_a_density() {
    let sandbox = Sandbox::new();
    let mut window = Window::sample(&sandbox);
    let strip = window.texts().into_iter().find(|text| text.ends_with("messages in view")).unwrap();
    window.hover(window.at(&strip, [0.2, 0.5]));
    window.expect("zoom in to see each");
}

#[test]
fn the_outlier_comes_to_the_top_and_threads_fold() {
    let sandbox = Sandbox::new();
    let mut window = Window::sample(&sandbox);
    window.open_menu(window.at_row("relax_rows: "));
    window.click("Lanes with most time in it first");
    window.drag_in("Lane labels", [0.5, 0.001], [0.5, 0.11]);
    window.press(Modifiers::NONE, Key::T);
    window.hover(window.at("Timeline", [0.5, 0.2]));
    window.expect("to Rank 5 Thread");
    window.expect("(4 lanes)");
    window.press(Modifiers::NONE, Key::ArrowDown);
    assert!(window.scope().2.starts_with("8 lanes") && !window.has("to Rank 5 Thread"));
    window.click("Most time in relax_rows first");
    window.expect_scope(0.0, 9.41, "64 lanes in ranks 0-15");
}

#[test]
fn a_pinned_lane_stays_and_an_unfolded_one_moves_no_other() {
    let sandbox = imbalanced();
    let mut window = Window::open(&sandbox);
    window.open_menu(window.at("Timeline", [0.5, 0.2]));
    window.click("Unfold its call stack");
    window.hover(window.at("Unfolded lane", [0.5, 0.5]));
    window.expect("50.0 µs from 30.0");
    window.hover(window.at("Timeline", [0.5, 0.9]));
    window.expect("Rank 1 at 5");
    window.click_in("Timeline", [0.5, 0.1]);
    window.press(Modifiers::NONE, Key::P);
    window.filter("rank=1");
    assert!(!window.has("Unfolded lane"));
    window.hover(window.at("Pinned lanes", [0.5, 0.5]));
    window.expect("Rank 0 at 5");
    window.expect("MPI_Wait()");
}
