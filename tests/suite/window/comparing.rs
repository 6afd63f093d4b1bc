//! Two runs, one above the other; and a profile in place of a timeline.

use super::*;
use crate::support::tau_profile::Form;

impl Window {
    fn comparing(sandbox: &Sandbox, [a, b]: [&str; 2]) -> Window {
        let mut window =
            Window::start(sandbox, SavedView { trace: Some(sandbox.path(a)), ..SavedView::default() }, 1.0);
        window.press(Modifiers::COMMAND, Key::D);
        window.fill("Path", sandbox.path(b).to_str().unwrap());
        window.press(Modifiers::NONE, Key::Enter);
        window
    }

    /// In A's canvas or B's.
    fn in_canvas(&self, side: usize, part: [f32; 2]) -> Pos2 {
        let bounds = self.0.query_all_by_label("Timeline").nth(side).unwrap().accesskit_node().raw_bounds().unwrap();
        Rect::from_x_y_ranges(bounds.x0 as f32..=bounds.x1 as f32, bounds.y0 as f32..=bounds.y1 as f32)
            .lerp_inside(part)
    }

    fn choose_alignment(&mut self, name: &str) {
        self.0.get_by_role_and_label(Role::ComboBox, "Aligned at").click();
        self.settle();
        self.click(name);
    }
}

#[test]
fn differences_are_per_rank_at_first_and_follow_a_zoom_in_either_run() {
    let sandbox = Sandbox::with_runs();
    let mut window = Window::comparing(&sandbox, ["runs/np2", "runs/np8"]);
    window.expect("Time per rank, of 2 ranks in A and 8 in B");
    window.expect("solve | 800 µs | 200 µs | -600 µs | -75.0%");
    window.click("Total");
    window.expect("MPI_Wait() | 200 µs | 3.20 ms | +3.00 ms | 16×");
    window.click("Call paths");
    window.expect("main | 2.00 ms | 5.60 ms");
    window.click("Fold main");
    assert!(!window.has("MPI_Wait() | "));
    window.click("Efficiency and metadata");
    window.expect("-300 µs (-30.0%)");

    window.click("Functions");
    window.drag(PointerButton::Primary, window.in_canvas(1, [0.35, 0.5]), window.in_canvas(1, [0.6, 0.5]));
    let (from, to, _) = window.scope();
    assert!((from - 350e-6).abs() < 3e-6 && (to - 600e-6).abs() < 3e-6, "{from} {to}");
    assert!(
        window.texts().iter().any(|text| text.starts_with("solve | 50") && text.contains("| 0 ns |")),
        "{:?}",
        window.texts()
    );
    window.click("Swap");
    window.expect("8 ranks in A and 2 in B");
    window.click("End comparing");
    assert!(!window.has("Differences") && window.scope().2 == "8 lanes in ranks 0-7");
}

#[test]
fn runs_are_aligned_at_a_first_call_or_at_two_crosshairs() {
    let sandbox = Sandbox::new();
    sandbox.write_run("early", 1, [400, 100, 100]);
    sandbox.write_run("late", 1, [400, 500, 100]);
    let mut window = Window::comparing(&sandbox, ["early", "late"]);
    let functions_at = |window: &mut Window, x| {
        [0, 1].map(|side| {
            window.hover(window.in_canvas(side, [x, 0.5]));
            ["setup", "solve", "MPI_Wait()"].into_iter().find(|name| window.texts().iter().any(|text| text == name))
        })
    };
    assert_eq!(functions_at(&mut window, 0.3), [Some("solve"), Some("setup")]);
    assert_eq!(functions_at(&mut window, 0.8), [None, Some("solve")]);
    window.choose_alignment("a first call");
    window.fill("Function to align at", "nothing");
    window.expect("not called in A");
    window.fill("Function to align at", "MPI_Wait");
    assert_eq!(functions_at(&mut window, 0.3), [None, Some("setup")]);
    assert_eq!(functions_at(&mut window, 0.91), [Some("MPI_Wait()"); 2]);

    window.choose_alignment("a chosen point");
    for (side, x) in [(0, 0.95), (1, 0.6)] {
        window.drag(PointerButton::Primary, window.in_canvas(side, [x, 0.5]), window.in_canvas(side, [x, 0.5]));
    }
    window.click("Join the crosshairs");
    assert_eq!(functions_at(&mut window, 0.6), [Some("MPI_Wait()"), Some("solve")]);
}

#[test]
fn a_second_run_that_cannot_be_read_leaves_the_first() {
    let sandbox = Sandbox::with_runs();
    let window = Window::comparing(&sandbox, ["runs/np2", "nowhere"]);
    window.expect("nowhere: no such file or folder");
    window.expect("solve: 1.60 ms");
}

#[test]
fn a_profile_has_bars_tables_user_events_and_differing_metadata() {
    let sandbox = crate::tau_profiles::profile_of(crate::same_run::SMALL_RUN, 3, Form::Packed);
    let mut window = Window::open(&sandbox);
    window.expect("the whole run, 6 lanes in ranks 0-2, bars of TIME");
    assert!(!window.has("Summary") && !window.has("Depth"));
    window.hover(window.at("Timeline", [0.05, 0.05]));
    window.expect(" in all, without what it calls");
    window.click("Call tree");
    window.expect("main | 30.0 s | 100.0%");
    window.0.get_by_role_and_label(Role::ComboBox, "Metric").click();
    window.settle();
    window.click("PAPI_FP_INS");
    window.expect("main | 75 G | 100.0%");
    window.click("Counters");
    window.expect("Heap (bytes) | 12 |");
    window.click("Metadata");
    window.expect("4 lanes in ranks 0-1");

    window.click("Call tree");
    window.click("Hide frames…");
    window.click("Only BLAS");
    window.click("Apply");
    assert!(window.has("ddot: ") && window.has("<hidden frames>: ") && !window.has("pack: "));
}
