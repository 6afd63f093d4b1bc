//! Exporting a region as a trace.

use egui::{Key, Modifiers};

use super::Window;
use crate::program::*;

#[test]
fn the_region_in_view_is_exported_and_what_was_lost_is_listed() {
    let sandbox = Sandbox::new();
    let mut window = Window::sample(&sandbox);
    window.filter("rank=4-5");
    window.press(Modifiers::NONE, Key::Plus);
    ["File", "Export region…", "Paje"].into_iter().for_each(|label| window.click(label));
    assert!(window.value("File").ends_with("solver-region.trace"));
    window.fill("File", sandbox.path("cut.json").to_str().unwrap());
    window.expect("for Perfetto");
    window.press(Modifiers::NONE, Key::Enter);
    for part in ["Wrote ", "frames are open at the start", "collectives were left out"] {
        window.expect(part);
    }
    window.click("Close");
    let (info, (from, to, _)) = (sandbox.json(&["info", "cut.json"]), window.scope());
    assert_eq!((&info["format"], &info["lanes"], &info["ranks"]), (&"chrome".into(), &8.into(), &2.into()));
    let seconds = |key: &str| info[key].as_f64().unwrap() / 1e9;
    assert!(from > 1.0 && (seconds("start_ns") - from).abs() < 0.01 && (seconds("end_ns") - to).abs() < 0.01);
}

#[test]
fn it_asks_before_it_replaces_and_keeps_out_of_the_trace() {
    let sandbox = tau_of(&SMALL_CALLS);
    std::fs::write(sandbox.path("taken"), "mine").unwrap();
    let mut window = Window::open(&sandbox);
    window.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::E);
    assert!(!std::path::Path::new(&window.value("Folder")).starts_with(sandbox.trace()));
    for (name, complaint) in [("trace/cut", "the trace's own folder"), ("taken", "of this name exists")] {
        window.fill("Folder", sandbox.path(name).to_str().unwrap());
        window.press(Modifiers::NONE, Key::Enter);
        window.expect(complaint);
    }
    assert_eq!(std::fs::read(sandbox.path("taken")).unwrap(), b"mine");
    window.click("Replace");
    window.expect("taken.otf");
    assert_eq!(sandbox.profile("taken"), SMALL_CALLS_PROFILE);
}
