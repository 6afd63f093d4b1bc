//! Layers, the unit of time, and lanes that are cut.

use egui::Role;
use egui_kittest::kittest::Queryable;

use super::Window;
use crate::paje::paje_of;
use crate::same_run::{SMALL_RUN, sandbox_of};

#[test]
fn a_layer_is_chosen_in_the_toolbar_and_undone_like_a_zoom() {
    let sandbox = paje_of("10 0 Ph a solving; 10 0 S a f; 10 1 S a g; 10 0 S b f; 10 4 S b g");
    let mut window = Window::open(&sandbox);
    window.expect_scope(0.0, 4.0, "2 lanes in ranks 0-1, layer State");
    for (layer, lanes) in [("Phase", "Rank 0, layer Phase"), ("all", "3 lanes in ranks 0-1, all layers")] {
        window.0.get_by_role_and_label(Role::ComboBox, "Layer").click();
        window.settle();
        window.click(layer);
        window.expect_scope(0.0, 4.0, lanes);
        window.expect("solving");
    }
    window.click("Undo");
    window.expect_scope(0.0, 4.0, "Rank 0, layer Phase");
}

#[test]
fn the_unit_of_a_paje_trace_can_be_changed() {
    let sandbox = paje_of("10 0 S a f; 12 2000 S a");
    let mut window = Window::open(&sandbox);
    assert!(!window.has("Layer"));
    ["File", "Unit of the trace's times", "ms"].into_iter().for_each(|label| window.click(label));
    window.expect_scope(0.0, 2.0, "Rank 0");
}

#[test]
fn a_lost_lane_keeps_its_row_and_says_so() {
    let sandbox = sandbox_of(SMALL_RUN, 5);
    sandbox.remove("traces/1.evt");
    let mut window = Window::open(&sandbox);
    window.expect("6 lanes");
    window.hover(window.at("Timeline", [0.5, 0.42]));
    window.expect("Rank 1 Thread 0 at");
    window.expect("cut off or missing");
}
