//! Saving and opening views, and exporting pictures and tables.

use std::fs;

use egui::{Key, Modifiers, PointerButton};
use egui_kittest::kittest::Queryable;

use super::Window;
use super::panes::imbalanced;
use crate::program::*;

impl Window {
    fn save_as(&mut self, sandbox: &Sandbox, name: &str) {
        self.fill("File", sandbox.path(name).to_str().unwrap());
        self.press(Modifiers::NONE, Key::Enter);
    }

    fn open_view(&mut self, sandbox: &Sandbox, name: &str) {
        ["File", "Open a view…"].into_iter().for_each(|label| self.click(label));
        self.fill("Path", sandbox.path(name).to_str().unwrap());
        self.press(Modifiers::NONE, Key::Enter);
    }
}

#[test]
fn a_saved_view_opens_with_its_trace_and_renders_as_the_window_exports_it() {
    let sandbox = imbalanced();
    let mut window = Window::open(&sandbox);
    window.drag_in("Timeline", [0.5, 0.6], [1.5, 0.9]);
    window.drag_with(
        Modifiers::SHIFT,
        PointerButton::Primary,
        window.at("Timeline", [0.1, 0.5]),
        window.at("Timeline", [0.5, 0.5]),
    );
    window.click_in("Timeline", [0.3, 0.5]);
    window.click("dot: ");
    window.press(Modifiers::NONE, Key::P);
    let before = window.texts();
    window.press(Modifiers::COMMAND, Key::S);
    window.save_as(&sandbox, "slow.view.json");
    window.press(Modifiers::COMMAND, Key::E);
    window.save_as(&sandbox, "window.svg");
    assert_eq!(sandbox.run(&["render", "trace", "--view", "slow.view.json", "-o", "command.svg"]).status, 0);
    assert_eq!(fs::read(sandbox.path("window.svg")).unwrap(), fs::read(sandbox.path("command.svg")).unwrap());

    let mut other = Window::sample(&sandbox);
    other.open_view(&sandbox, "slow.view.json");
    let kept = ["µs to ", "Measured", "Highlighting", "Depth 2", "Pinned lanes", "dot: "];
    before.iter().filter(|text| kept.iter().any(|part| text.contains(part))).for_each(|text| other.expect(text));
}

#[test]
fn a_bad_view_says_where_its_fault_is_and_changes_nothing() {
    let sandbox = imbalanced();
    let mut window = Window::open(&sandbox);
    window.filter("rank=1");
    fs::write(sandbox.path("bad"), "{\"version\": 1,\n\"level\": \"deep\"}").unwrap();
    window.open_view(&sandbox, "bad");
    window.expect("such as 3 at line 2");
    window.click("Cancel");
    window.expect("100.0 µs, Rank 1");
    fs::write(
        sandbox.path("other"),
        r#"{"version": 1, "pinned": [99], "time": "1h..", "columns": [{"metric": "flops"}]}"#,
    )
    .unwrap();
    window.open_view(&sandbox, "other");
    window.expect("2 warnings");
    window.click("Undo");
    window.expect("100.0 µs, Rank 1");
}

#[test]
fn a_table_is_exported_whole_and_replaces_a_file_only_when_told_to() {
    let sandbox = imbalanced();
    let mut window = Window::open(&sandbox);
    fs::write(sandbox.path("tree.csv"), "precious").unwrap();
    ["Call tree", "Fold all", "Export…"].into_iter().for_each(|label| window.click(label));
    window.save_as(&sandbox, "nowhere/tree.csv");
    window.expect("no such folder");
    window.save_as(&sandbox, "tree.csv");
    window.expect("A file of this name exists");
    assert_eq!(fs::read_to_string(sandbox.path("tree.csv")).unwrap(), "precious");
    window.click("Replace");
    let table = fs::read_to_string(sandbox.path("tree.csv")).unwrap();
    let lines: Vec<&str> = table.lines().collect();
    assert_eq!(
        (lines.len(), lines[0]),
        (6, "function,group,depth,inclusive_ns,inclusive_share,exclusive_ns,share,calls,kind,source,call_site")
    );
    assert_eq!(lines[3], "dot,user,2,15000,0.075,15000,0.075,2,function,,");
}

#[test]
fn the_copied_command_line_has_the_view() {
    let sandbox = imbalanced();
    let mut window = Window::open(&sandbox);
    window.filter("rank=1 or rank=7");
    window.click("File");
    let line = window.copied_by("Copy a command that renders it");
    assert_eq!(
        line,
        format!("traceloom render {} --lanes 'rank=1 or rank=7' -o figure.png", sandbox.trace().display())
    );
}

#[test]
fn a_figure_is_previewed_as_its_size_changes_and_then_saved() {
    let sandbox = tau_of(&SMALL_CALLS);
    let mut window = Window::open(&sandbox);
    window.press(Modifiers::COMMAND, Key::E);
    window.expect("Preview of 1600 by 900");
    window.0.get_by_role_and_label(egui::Role::SpinButton, "Width").focus();
    window.settle();
    window.press(Modifiers::COMMAND, Key::A);
    window.type_text("800");
    window.press(Modifiers::NONE, Key::Tab);
    let preview = window.rect("Preview of 800 by 900");
    assert!((preview.aspect_ratio() - 8.0 / 9.0).abs() < 0.01);

    window.click("Column");
    window.fill("File", sandbox.path("figure.png").to_str().unwrap());
    window.click("Save");
    let render = |text_size| {
        let run = sandbox
            .run(&["render", "trace", "-o", "own.png", "--size", "1000x750", "--text-size", text_size, "--messages"]);
        (run, fs::read(sandbox.path("own.png")).unwrap())
    };
    let saved = fs::read(sandbox.path("figure.png")).unwrap();
    assert!(render("30").1 == saved && render("20").1 != saved);
    assert!(render("40").0.err.contains("--text-size from 8 to 39"));
}
