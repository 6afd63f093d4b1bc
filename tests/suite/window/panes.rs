//! The panes under the canvas.

use egui::{Key, Modifiers, PointerButton, Role};
use egui_kittest::kittest::Queryable;

use super::Window;
use crate::metrics::profile_only;
use crate::paje::paje_of;
use crate::program::*;
use crate::same_run::{SMALL_RUN, sandbox_of};
use crate::support::measured;

/// Rank 1 is slow in `solve`, and rank 0 waits for it.
pub fn imbalanced() -> Sandbox {
    tau_of(&[
        (
            0,
            0,
            "0 +main, 10 +solve, 20 +dot, 25 -dot, 30 -solve, 30 +MPI_Wait(), 80 -MPI_Wait(), 90 +dot, 92 -dot, 100 -main",
        ),
        (1, 0, "0 +main, 10 +solve, 60 +dot, 70 -dot, 80 -solve, 100 -main"),
    ])
}

#[test]
fn depth_shows_the_crosshairs_whole_stack_and_zooms_to_a_frame() {
    let sandbox = imbalanced();
    let mut window = Window::open(&sandbox);
    window.click_in("Timeline", [0.65, 0.75]);
    window.click("Depth");
    window.expect("0 s to 100.0 µs, Rank 1");
    window.hover(window.at("Flame chart", [0.65, 0.5]));
    window.expect("depth 1");
    window.expect("70.0 µs from 10.0");
    window.hover(window.at("Flame chart", [0.2, 0.9]));
    assert!(!window.has("depth 2"), "the stack is shorter there");
    window.double_click(window.at("Flame chart", [0.65, 0.9]));
    window.expect("60.00 µs to 70.00 µs, 2 lanes");
    window.click("Hide");
    assert!(!window.has("Flame chart"));
}

#[test]
fn the_summary_lists_the_shares_of_all_lanes_and_moves_the_view() {
    let sandbox = imbalanced();
    let mut window = Window::open(&sandbox);
    window.press(Modifiers::NONE, Key::Num2);
    window.click("By group");
    window.hover(window.at("Summary chart", [0.5, 0.5]));
    ["Rank 0 to Rank 1 (2 lanes)", "50.0%", "MPI"].into_iter().for_each(|text| window.expect(text));
    window.drag_in("Summary chart", [0.5, 0.2], [1.5, 0.8]);
    window.expect("to 100.0 µs, 2 lanes");
    window.expect("MPI_Wait(): 30.");
}

#[test]
fn the_function_table_has_the_spread_and_its_bars_lead_to_ranks_and_calls() {
    let sandbox = imbalanced();
    let mut window = Window::open(&sandbox);
    window.click("Function table");
    window.expect("solve | 75.0 µs | 37.5% | 90.0 µs | 45.0% | 2 | 15.0 µs | 37.5 µs | 60.0 µs | 22.5 µs");
    window.click("Sort by Calls");
    assert!(window.texts().iter().find(|text| text.contains(" | ")).unwrap().starts_with("dot |"));
    window.click_in("Function chart", [0.6, 0.5]);
    window.expect("Rank 1: 60.0 µs");
    window.expect("Rank 1 at 50.0");

    window.click("dot |");
    window.0.get_by_role_and_label(Role::ComboBox, "Kind of chart").click();
    window.settle();
    window.click("Call durations");
    window.click_in("Function chart", [0.02, 0.5]);
    window.expect("1 call: 2.00 µs");
    window.press(Modifiers::NONE, Key::Z);
    window.expect("89.80 µs to 92.20 µs");
    window.fill("Part of a name", "WAIT");
    window.expect("No function in the scope has that in its name");
}

#[test]
fn the_call_tree_follows_the_scope_in_each_view_and_hides_frames() {
    let sandbox = imbalanced();
    let mut window = Window::open(&sandbox);
    window.click("Call tree");
    window.expect("solve | 90.0 µs | 45.0% | 75.0 µs");
    window.click("Unfold solve");
    window.expect("dot | 15.0 µs");
    window.click("solve |");
    window.click("Zoom in");
    assert!(!window.has("main |") && window.has("dot | 15.0 µs"));
    window.drag_in("Lane labels", [0.5, 0.6], [0.5, 0.9]);
    window.expect("dot | 10.0 µs | 10.0%");
    window.click("Undo");

    window.click("Callers");
    window.click("dot | 17.0 µs");
    window.click("Hot path");
    window.expect("solve | 15.0 µs");
    window.expect("main | 2.00 µs");
    window.click("Flat");
    window.expect("MPI | 50.0 µs | 25.0%");

    window.click("Top-down");
    window.click("Zoom out");
    window.click("Hide frames…");
    window.type_text("s?lve\nMPI_*");
    window.click("Apply");
    window.expect("main | 200 µs | 100.0% | 183 µs");
    window.expect("main: 183 µs, 91.5%");
    window.click("Hiding 2 patterns");
    window.expect("main: 58.0 µs");
}

#[test]
fn a_database_without_a_trace_opens_in_the_tables_with_metrics_lines_and_source() {
    let sandbox = profile_only(measured::write_v4);
    let mut window = Window::open(&sandbox);
    ["no trace was recorded", "the whole run, all threads", "solve | 24.0 s | 64.9% | 24.0 s | 64.9% | 48 |"]
        .into_iter()
        .for_each(|text| window.expect(text));
    ["Loops and lines", "With source", "a.c:5 | 12.0 s |"].into_iter().for_each(|label| window.click(label));
    window.expect("no copy of this file");
    std::fs::create_dir(sandbox.path("src")).unwrap();
    std::fs::write(sandbox.path("src/a.c"), "1\n2\n3\n4\n\tx += y;\n6\n").unwrap();
    window.fill("Source folder", sandbox.path("src").to_str().unwrap());
    window.click("Add");
    window.expect("Line 5: x += y;");

    window.click("Metrics (2)…");
    window.fill("Formula", "cycles / (cputime");
    window.expect("this bracket is not closed");
    window.click("Add");
    window.type_in("Formula", ")");
    window.click("Add");
    window.click("Close");
    window.expect("Sort by cycles / (cputime) Inclusive");

    window.click("Function table");
    window.click_in("Function chart", [0.6, 0.5]);
    window.expect("the whole run, 1 thread with values");
    window.expect("solve | 20.0 s | 66.7%");
    window.click("Only rank=1");
    window.expect("solve | 24.0 s |");
}

#[test]
fn a_source_file_outside_the_roots_is_shown_only_when_the_user_says_so() {
    let sandbox = Sandbox::new();
    std::fs::write(sandbox.path("own.c"), "one\ntwo\n").unwrap();
    let name = format!("f [{{{}}} {{2}}]", sandbox.path("own.c").display());
    crate::support::tau::write_threads(
        &sandbox.trace(),
        ORIGIN_MICROS,
        &[(0, 0, &format!("0 +{name}, 9 -{name}"))],
        crate::support::tau::USUAL,
    );
    let mut window = Window::open(&sandbox);
    window.click("Source");
    window.click_in("Timeline", [0.5, 0.5]);
    assert!(window.has("outside the database") && !window.has("Line 2"));
    window.click("Show this file");
    window.expect("Line 2: two");
}

#[test]
fn the_matrix_counts_the_scope_and_zooms() {
    let sandbox = sandbox_of(SMALL_RUN, 5);
    let mut window = Window::open(&sandbox);
    window.click("Messages");
    window.expect("Sizes of 12 messages, 156 B");
    window.hover(window.at("Communication matrix", [0.15, 0.85]));
    window.expect("From Rank 2 to Rank 0");
    window.expect("4 messages, 56 B");
    window.click("Bytes");
    window.expect("Colours from 48 B to 56 B");
    window.drag_in("Communication matrix", [0.5, 0.1], [0.9, 0.5]);
    window.expect("Sizes of 8 messages");
    window.click("Whole matrix");
    window.drag_with(
        Modifiers::SHIFT,
        PointerButton::Primary,
        window.at("Timeline", [0.19, 0.5]),
        window.at("Timeline", [0.39, 0.5]),
    );
    window.expect("Sizes of 3 messages, 27 B");
}

#[test]
fn counters_are_plotted_mapped_and_listed_also_without_any_lane() {
    let sandbox = paje_of("30 0 V a 2; 30 0 V b 10; 30 2 V a 6; 30 4 V a 6");
    let mut window = Window::open(&sandbox);
    window.expect("no states or calls");
    window.hover(window.at("Counter plots", [0.25, 0.5]));
    window.expect("mean 6, from 2 to 10");
    window.click("Heat map");
    window.expect("Colours from 2 to 10");
    window.hover(window.at("Counter heat map", [0.75, 0.25]));
    window.expect("Rank 0: 6");
    window.drag_in("Time ruler", [0.4, 0.5], [1.5, 0.5]);
    window.click("Table");
    window.expect("| 2 | 6 | 6 | 6 | 0");
}

#[test]
fn metadata_is_listed_and_only_panes_with_something_to_show_are_offered() {
    let sandbox = small_v4();
    let mut window = Window::open(&sandbox);
    assert!(!window.has("Messages") && !window.has("Counters") && !window.has("Source"));
    window.click("Metadata");
    window.expect("made for a test");
}
