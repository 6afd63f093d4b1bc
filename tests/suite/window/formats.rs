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

#[test]
fn a_name_of_ten_kilobytes_is_shortened_wrapped_and_copied_in_full() {
    let name = "long_".repeat(2000);
    let sandbox = crate::chrome::holding(&format!(r#"[{{"ph":"X","name":"{name}","ts":0,"dur":9,"pid":1,"tid":1}}]"#));
    let mut window = Window::open(&sandbox);
    let row = window.at_row(&format!("{name}: 9.00 µs"));
    window.hover(row);
    window.0.run_steps(60);
    let tooltip = window.rect(&format!("{}…", &name[..1200]));
    assert!(window.0.ctx.content_rect().contains_rect(tooltip) && tooltip.height() > 100.0, "{tooltip:?}");
    window.open_menu(row);
    assert_eq!(window.copied_by("Copy the full name"), name);
}
