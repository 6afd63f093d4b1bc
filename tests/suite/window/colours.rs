//! The function list, highlights and colour rules.

use egui::{Key, Modifiers};
use traceloom::render::{ColourRule, Rgb, Theme};
use traceloom::settings::SettingsFile;

use super::Window;
use crate::program::*;

#[test]
fn the_function_list_sorts_searches_and_highlights() {
    let sandbox = tau_of(&SMALL_CALLS);
    let mut window = Window::open(&sandbox);
    let rows = |window: &Window| {
        let rows = window.texts().into_iter().filter(|text| text.ends_with('%'));
        rows.map(|row| row.split(':').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(rows(&window), ["<no activity>", "MPI_Wait()", "f", ".TAU application (idle)", ".TAU application"]);
    window.click("Sort by name");
    window.click("Sort by name");
    assert_eq!(rows(&window)[..2], ["MPI_Wait()", "f"]);
    window.click("MPI_Wait(): ");
    window.expect("Highlighting MPI_Wait");
    window.press(Modifiers::NONE, Key::Escape);
    assert!(!window.has("Highlighting"));
    window.fill("Find a function", "wait");
    assert_eq!(rows(&window), ["MPI_Wait()"]);
}

#[test]
fn a_highlight_follows_its_function_to_other_levels_or_ends() {
    let sandbox = tau_of(&[(0, 0, "0 +main, 1 +f, 2 +g, 3 -g, 4 -f, 5 -main")]);
    let mut window = Window::open(&sandbox);
    window.click("f: ");
    window.press(Modifiers::NONE, Key::OpenBracket);
    window.expect("main: 5.00 µs");
    window.expect("Highlighting f");
    window.press(Modifiers::NONE, Key::L);
    window.click("main: ");
    window.click("Level");
    window.click("group");
    window.click("user: ");
    window.press(Modifiers::NONE, Key::L);
    window.expect("Highlighting user");
    window.click("g: ");
    window.open_menu(window.at_row("g: "));
    window.click("Hide its frames");
    assert!(!window.has("Highlighting"));
}

#[test]
fn a_swatch_edits_its_colour() {
    let sandbox = tau_of(&SMALL_CALLS);
    let mut window = Window::open(&sandbox);
    window.click("Colour of MPI_Wait()");
    window.fill("Hex code", "#0a1b2c");
    drop(window);
    let rules = SettingsFile::in_folder(&sandbox.path("data")).load().unwrap().rules;
    assert_eq!(rules, [ColourRule { pattern: "MPI_Wait()".into(), colour: Rgb([0x0a, 0x1b, 0x2c]), exact: true }]);
}

#[test]
fn rules_theme_and_recent_files_persist() {
    let sandbox = Sandbox::with_sample();
    let mut window = Window::open(&sandbox);
    window.click("View");
    window.click("Light");
    window.press(Modifiers::NONE, Key::C);
    for (field, pattern) in [("Pattern of rule 1", "MPI_*send*"), ("Pattern of rule 2", "MPI_I*")] {
        window.click("Add a rule");
        window.fill(field, pattern);
    }
    window.expect("2 of 3 functions");
    drop(window);

    let saved = SettingsFile::in_folder(&sandbox.path("data")).load().unwrap();
    assert_eq!(saved.rules.iter().map(|rule| &rule.pattern).collect::<Vec<_>>(), ["MPI_*send*", "MPI_I*"]);
    assert_eq!((saved.theme, &saved.recent[..]), (Theme::Light, &[sandbox.trace()][..]));
    let mut window = Window::sample(&sandbox);
    window.click("File");
    window.click("Open recent");
    window.click(sandbox.trace().to_str().unwrap());
    assert!(!window.has("Sample"));
}
