//! What only some formats bring: arguments, flows, and layers of weights.

use egui::Role;
use egui_kittest::kittest::Queryable;

use super::Window;
use crate::{chrome, jfr};

#[test]
fn a_click_on_a_slice_shows_its_own_arguments() {
    let sandbox = chrome::launches();
    let mut window = Window::open(&sandbox);
    window.expect("1 flow in view");
    assert!(!window.has("Messages"));
    for (x, dimensions) in [(0.3, "[[8,2]]"), (0.8, "[[9,3]]")] {
        window.click_in("Timeline", [x, 0.15]);
        window.expect(dimensions);
    }
    window.click_in("Timeline", [0.3, 0.5]);
    assert!(window.has("Depth 0: sgemm") && !window.has("Arguments"));
}

#[test]
fn a_layer_of_allocations_is_in_bytes_and_a_click_near_a_sample_finds_it() {
    let sandbox = jfr::all_kinds();
    let mut window = Window::open(&sandbox);
    window.0.get_by_role_and_label(Role::ComboBox, "Layer").click();
    window.settle();
    window.click("alloc");
    window.expect("shop.Shop.churn: 4 KiB, 80.0%");
    window.click("Function table");
    window.expect("Shop.churn: bytes");
    window.click_in("Timeline", [0.752, 0.5]);
    window.expect("Depth 1: shop.Shop.work");
}
