//! Zooming, panning, hovering and picking.

use egui::{Event, Key, Modifiers, PointerButton, vec2};

use super::{WHOLE_SAMPLE, Window, view_of};
use crate::program::*;

#[test]
fn a_dragged_rectangle_zooms_both_axes_and_can_be_undone() {
    let sandbox = Sandbox::new();
    let mut window = Window::sample(&sandbox);
    window.drag_in("Timeline", [0.4, 5.1 / 16.0], [0.7, 5.85 / 16.0]);
    window.expect_scope(3.76, 6.59, "4 lanes in rank 5");
    window.click("Undo");
    window.expect(WHOLE_SAMPLE);
    window.press(Modifiers::COMMAND, Key::Y);
    window.expect_scope(3.76, 6.59, "4 lanes in rank 5");
    window.press(Modifiers::NONE, Key::Home);
    window.expect(WHOLE_SAMPLE);
}

#[test]
fn each_axis_zooms_alone_and_a_drag_may_leave_the_window() {
    let sandbox = Sandbox::new();
    let mut window = Window::sample(&sandbox);
    window.drag_in("Time ruler", [0.5, 0.5], [3.0, 9.0]);
    window.expect_scope(4.70, 9.41, "64 lanes in ranks 0-15");
    window.drag_in("Lane labels", [0.5, 0.49], [4.0, -1.0]);
    window.expect_scope(4.70, 9.41, "32 lanes in ranks 0-7");
}

#[test]
fn pinch_wheel_drag_and_keys_move_the_view() {
    let sandbox = Sandbox::new();
    let mut window = Window::sample(&sandbox);
    window.hover(window.at("Timeline", [0.25, 0.5]));
    window.0.event(Event::Zoom(4.0));
    window.settle();
    window.expect_scope(1.76, 4.12, "16 lanes in ranks 6-9");
    window.drag(PointerButton::Middle, window.at("Timeline", [0.75, 0.75]), window.at("Timeline", [0.25, 0.5]));
    window.expect_scope(2.94, 5.29, "16 lanes in ranks 7-10");
    window.press(Modifiers::NONE, Key::A);
    window.expect_scope(2.59, 4.94, "16 lanes in ranks 7-10");

    window.hover(window.at("Timeline", [0.001, 0.5]));
    let (unit, phase) = (egui::MouseWheelUnit::Point, egui::TouchPhase::Move);
    window.0.event(Event::MouseWheel {
        unit,
        delta: vec2(0.0, 120.0),
        phase,
        source: egui::MouseWheelSource::Unknown,
        modifiers: Modifiers::NONE,
    });
    window.0.run_steps(60);
    window.settle();
    window.expect_scope(2.59, 3.77, "16 lanes in ranks 7-10");
}

#[test]
fn hover_and_click_pick_the_same_place_at_every_display_scale() {
    let sandbox = tau_of(&[
        (0, 0, "0 +main, 100 -main"),
        (1, 0, "0 +main, 50 +solve, 50 +MPI_Wait(), 52 -MPI_Wait(), 60 -solve, 100 -main"),
    ]);
    for scale in [1.0, 1.5, 2.0] {
        let mut window = Window::start(&sandbox, view_of(&sandbox), scale);
        let spot = window.at("Timeline", [0.51, 0.52]);
        window.hover(spot);
        window.expect("Rank 1 at 5");
        window.expect("2.00 µs from 50.0");
        window.drag(PointerButton::Primary, spot, spot);
        window.expect("Depth 2: MPI_Wait()");
        window.click("Depth 1: solve");
        window.expect("solve: 10.0 µs, 5.0%");
        window.click("Undo");
        window.expect("solve: 8.00 µs, 4.0%");
    }
}

#[test]
fn a_key_pans_by_at_least_one_lane() {
    let sandbox = Sandbox::new();
    let mut window = Window::sample(&sandbox);
    window.drag_in("Lane labels", [0.5, 0.002], [0.5, 0.011]);
    window.press(Modifiers::NONE, Key::ArrowDown);
    window.expect_scope(0.0, 9.41, "Rank 0 Thread 1");
}

#[test]
fn a_trace_of_one_instant_can_be_shown_and_zoomed() {
    let sandbox = tau_of(&[(0, 0, "0 +main, 0 -main")]);
    let mut window = Window::open(&sandbox);
    window.drag_in("Timeline", [0.2, 0.2], [0.8, 0.8]);
    window.drag_in("Mini-map", [0.2, 0.2], [0.8, 0.8]);
    window.press(Modifiers::NONE, Key::Plus);
    window.expect("main: 0 ns");
    window.expect("exact");
}
