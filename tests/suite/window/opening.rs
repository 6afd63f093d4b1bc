//! The ways to open a trace, and what the window says when there is little to show.

use egui::{Key, Modifiers};

use super::{WHOLE_SAMPLE, Window};
use crate::program::*;

#[test]
fn the_sample_opens_exact_with_its_legend_and_then_rests() {
    let sandbox = Sandbox::new();
    let mut window = Window::sample(&sandbox);
    for part in [WHOLE_SAMPLE, "exact", "Open trace…", "relax_rows: 167 s, 27.8%", ".TAU application (idle): 173 s"] {
        window.expect(part);
    }
    assert!(!window.has("warning"));
    window.0.run();
    assert_eq!(window.0.run(), 1, "an idle window asks for no more frames");
}

#[test]
fn the_open_dialog_browses_and_reports_what_it_cannot_open() {
    let sandbox = tau_of(&SMALL_CALLS);
    std::fs::create_dir(sandbox.path("void")).unwrap();
    let mut window = Window::sample(&sandbox);
    window.click("Open trace…");
    window.fill("Path", &format!(" '{}' ", sandbox.path("void").display()));
    window.press(Modifiers::NONE, Key::Enter);
    window.expect("void: the folder is empty");
    window.expect(WHOLE_SAMPLE);
    window.click("Up");
    window.click("trace/");
    window.expect("3 lanes in ranks 0-1");
}

#[test]
fn a_dropped_file_opens_with_its_warnings() {
    #[derive(Debug)]
    struct Dropped(std::path::PathBuf);
    impl egui::DroppedFile for Dropped {
        fn path(&self) -> &std::path::Path {
            &self.0
        }

        fn bytes(&self) -> Result<Vec<u8>, String> {
            std::fs::read(&self.0).map_err(|error| error.to_string())
        }
    }
    let sandbox = tau_of(&[(0, 0, "0 +main, 5 +f")]);
    let mut window = Window::sample(&sandbox);
    window.0.input_mut().dropped_files.push(std::sync::Arc::new(Dropped(sandbox.path("trace/events.0.edf"))));
    window.settle();
    window.expect("1 warning");
    window.expect("tautrace.0.0.0.trc: the trace ends inside open calls");
}

#[test]
fn a_database_without_a_trace_says_so_and_help_lists_the_keys() {
    let sandbox = small_v4();
    sandbox.remove("trace.db");
    let mut window = Window::open(&sandbox);
    window.expect("no trace was recorded");
    window.press(Modifiers::NONE, Key::F1);
    window.expect("Left  or  A");
}

#[cfg(unix)]
#[test]
fn a_trace_that_is_cut_while_it_is_open_is_closed_and_opens_again_in_the_same_view() {
    let sandbox = Sandbox::new();
    crate::changes::database(&sandbox, 4, 20_000);
    let mut window =
        Window::start(&sandbox, super::SavedView { lanes: "rank=1-2".to_owned(), ..super::view_of(&sandbox) }, 1.0);
    crate::changes::database(&sandbox, 3, 15_000);
    window.press(Modifiers::NONE, Key::CloseBracket);
    window.expect("trace.db: the file was cut short, overwritten or lost");
    assert!(!window.has("exact"));
    window.click("Open it again");
    window.expect("0 s to 150.0 µs, 2 lanes in ranks 1-2");

    std::fs::remove_dir_all(sandbox.trace()).unwrap();
    window.press(Modifiers::NONE, Key::Plus);
    ["as it was when it was opened", "exact"].into_iter().for_each(|text| window.expect(text));
}
