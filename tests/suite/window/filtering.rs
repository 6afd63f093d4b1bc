//! The filter dialog, and the mini-map under a filter.

use egui::{Key, Modifiers, PointerButton, vec2};
use traceloom::saved_view::SavedView;

use super::{WHOLE_SAMPLE, Window};
use crate::program::*;
use crate::support::hpctoolkit::{thread, write_v4};

#[test]
fn the_filter_dialog_counts_live_and_applies() {
    let sandbox = Sandbox::new();
    let mut window = Window::sample(&sandbox);
    window.click("Filter ranks…");
    window.fill("Ranks", "4 - 6 12");
    window.fill("Threads", "0");
    assert_eq!(window.value("Expression"), "rank=4-6,12 thread=0");
    window.expect("Shows 4 of 64 lanes");
    window.click("Hide the lanes that match");
    window.expect("Shows 60 of 64 lanes");
    window.click("Every nth rank");
    window.click("Apply");
    window.expect_scope(0.0, 9.41, "16 lanes in ranks 0:12:4");
    window.expect("Filter ranks: 16 of 64 lanes");
    window.click("Undo");
    window.expect(WHOLE_SAMPLE);
}

#[test]
fn a_wrong_or_void_filter_is_explained_and_not_applied() {
    let sandbox = Sandbox::new();
    let mut window = Window::sample(&sandbox);
    window.filter("rank=3 thred=1");
    window.expect("At character 8: `thred` is not a property");
    window.fill("Expression", "rank=99");
    window.press(Modifiers::NONE, Key::Enter);
    window.expect("No lane matches. This trace has ranks 0-15, threads 0-3 and no GPU streams.");
    window.click("Cancel");
    window.expect(WHOLE_SAMPLE);

    let view = SavedView { lanes: "kind=gpu".into(), time: "2s..3s".parse().ok(), ..SavedView::default() };
    let mut window = Window::start(&sandbox, view, 1.0);
    window.expect("`kind=gpu` was not applied");
    window.expect_scope(2.0, 3.0, "64 lanes in ranks 0-15");
    window.click("File");
    window.click("Open the sample");
    assert!(!window.has("not applied"), "it was about the trace before");
}

#[test]
fn check_boxes_write_the_expression_at_100_000_lanes() {
    let sandbox = Sandbox::new();
    let lanes: Vec<_> = (0..100_000).map(|lane| thread(lane / 4, lane % 4)).collect();
    write_v4(&sandbox.trace(), &small_stacks(), &lanes, |_| vec![(ORIGIN, 1), (ORIGIN + 1000, 0)]);
    let mut window = Window::open(&sandbox);
    window.click("Filter ranks…");
    assert!(window.texts().len() < 300, "only the rows in sight are laid out");
    for step in ["All lanes", "Node 2", "Unfold Node 1", "Unfold Rank 9", "Rank 9 Thread 3"] {
        window.click(step);
    }
    assert_eq!(window.value("Expression"), "rank=16-23 or rank=9 thread=3");
    window.expect("Shows 33 of 100,000 lanes");
}

#[test]
fn only_a_run_with_threads_has_a_thread_field() {
    let sandbox = tau_of(&[SMALL_CALLS[0], SMALL_CALLS[2]]);
    let mut window = Window::open(&sandbox);
    window.press(Modifiers::NONE, Key::F);
    assert!(window.has("Ranks") && !window.has("Threads"));
}

#[test]
fn the_minimap_box_is_right_under_a_scattered_filter_and_can_be_dragged() {
    let sandbox = Sandbox::new();
    let mut window = Window::sample(&sandbox);
    window.filter("rank=1,2,8,15");
    window.expect("16 of 64 lanes in ranks 1-2, 8, 15");
    window.drag_in("Mini-map", [0.3, 2.1 / 16.0], [0.5, 10.0 / 16.0]);
    let (from, to, lanes) = window.scope();
    assert_eq!(lanes, "8 lanes in ranks 2, 8");
    let (map, view) = (window.rect("Mini-map"), window.rect("View box"));
    let rank_at = |y: f32| (y - map.top()) / map.height() * 16.0;
    assert!(
        (rank_at(view.top()) - 2.0).abs() < 0.1 && (rank_at(view.bottom()) - 9.0).abs() < 0.1,
        "{view:?} in {map:?}"
    );

    window.drag(PointerButton::Primary, view.center(), view.center() + vec2(view.width(), 0.0));
    window.expect_scope(to, 2.0 * to - from, "8 lanes in ranks 2, 8");
    let view = window.rect("View box");
    window.drag(PointerButton::Primary, view.center(), view.center() + vec2(0.0, map.height()));
    window.expect_scope(to, 2.0 * to - from, "8 lanes in ranks 8, 15");
}
