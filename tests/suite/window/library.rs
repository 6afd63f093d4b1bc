//! The start page.

use std::fs;

use egui::{Key, Modifiers, PointerButton};
use traceloom::app::Start;

use super::Window;
use crate::program::*;

impl Window {
    fn library(sandbox: &Sandbox) -> Window {
        Window::starting(sandbox, Start::Library, 1.0)
    }

    /// The addresses in the list.
    fn trials(&self) -> Vec<String> {
        let address = |text: String| Some(text.strip_prefix("Trial ")?.split_once(", ")?.0.to_owned());
        self.texts().into_iter().filter_map(address).collect()
    }

    fn key(&mut self, key: Key) {
        self.press(Modifiers::NONE, key);
    }
}

#[test]
fn a_series_is_added_to_an_empty_library() {
    let sandbox = Sandbox::with_runs();
    let mut window = Window::library(&sandbox);
    window.expect("The library is empty");
    window.click("Add the first trace…");
    window.fill("Trace", sandbox.path("nowhere").to_str().unwrap());
    window.key(Key::Enter);
    window.expect("nowhere: ");
    assert!(!sandbox.library_file().exists());

    window.fill("Trace", sandbox.path("runs/np*").to_str().unwrap());
    window.fill("Application", "heat");
    window.click("Add");
    window.expect("Added 3 trials to heat/Runs");
    assert_eq!(window.trials(), ["heat/Runs/np2", "heat/Runs/np4", "heat/Runs/np8"]);
    window.expect("solve: 800 µs");
    window.0.run();
}

#[test]
fn the_open_trace_is_added_and_returned_to() {
    let sandbox = tau_of(&SMALL_CALLS);
    let mut window = Window::open(&sandbox);
    window.click("File");
    window.click("Add to the library…");
    window.fill("Name", "first");
    window.key(Key::Enter);
    assert_eq!(sandbox.addresses(""), ["Unsorted/Runs/first"]);
    window.key(Key::Escape);
    window.expect("3 lanes in ranks 0-1");
}

#[test]
fn trials_are_searched_sorted_and_opened_by_keys() {
    let sandbox = Sandbox::with_series();
    let mut window = Window::library(&sandbox);
    window.click("Sort by Time");
    assert_eq!(window.trials(), ["heat/strong/np4", "heat/strong/np8", "heat/strong/np2"]);
    window.press(Modifiers::COMMAND, Key::F);
    window.type_text("ranks=2");
    assert_eq!(window.trials(), ["heat/strong/np2"]);
    window.key(Key::Escape);
    window.key(Key::ArrowDown);
    window.key(Key::Enter);
    window.expect("8 lanes in ranks 0-7");

    sandbox.library("remove np4");
    window.press(Modifiers::COMMAND, Key::L);
    assert_eq!(window.trials(), ["heat/strong/np8", "heat/strong/np2"]);
    window.double_click(window.at_row("Trial heat/strong/np2"));
    window.expect("2 lanes in ranks 0-1");
}

#[test]
fn trials_are_renamed_moved_annotated_and_removed() {
    let sandbox = Sandbox::with_series();
    let mut window = Window::library(&sandbox);
    window.key(Key::F2);
    window.type_text("np4");
    window.key(Key::Enter);
    window.expect("That experiment has a trial `np4` already.");
    window.type_text("base");
    window.key(Key::Enter);

    window.click("Notes…");
    sandbox.library("set base -f meanwhile=kept");
    window.fill("Notes", "cold cache");
    window.fill("Name 1", "compiler");
    window.fill("Value 1", "gcc");
    window.click("Keep");
    ["cold cache", "compiler: gcc", "meanwhile: kept"].iter().for_each(|part| window.expect(part));

    window.click("Move…");
    window.fill("Experiment", "small");
    window.click("Move");
    window.open_menu(window.at_row("Application heat"));
    window.click("Rename the application…");
    window.type_text("wave");
    window.key(Key::Enter);
    assert_eq!(window.trials(), ["wave/small/base", "wave/strong/np4", "wave/strong/np8"]);

    window.click("Tick np4");
    let last = window.at_row("Trial wave/strong/np8");
    window.drag_with(Modifiers::COMMAND, PointerButton::Primary, last, last);
    window.click("Remove them…");
    window.expect("Remove 2 trials?");
    window.click("Remove");
    assert_eq!(sandbox.addresses(""), ["wave/small/base"]);
    assert_eq!(sandbox.profile("runs/np8").len(), 4);
}

#[test]
fn a_moved_trace_opens_as_its_profile_until_it_is_relinked() {
    let sandbox = Sandbox::with_series();
    fs::rename(sandbox.path("runs"), sandbox.path("archive")).unwrap();
    let mut window = Window::library(&sandbox);
    window.click("Open the profile");
    window.expect("2 lanes in ranks 0-1");
    window.expect("1 warning");

    window.press(Modifiers::COMMAND, Key::L);
    window.click("Relink…");
    window.fill("Trace", sandbox.path("archive/np4").to_str().unwrap());
    window.key(Key::Enter);
    window.expect("is not the trial's run: it has 4 ranks");
    window.expect("Link it all the same");
    window.click("Browse…");
    window.click("np2/");
    window.click("Relink");
    assert!(!window.has("The trace is gone"));
    assert!(sandbox.library("show np2")["trace"].as_str().unwrap().ends_with("archive/np2"));
}

#[test]
fn scaling_is_plotted_and_exported() {
    let sandbox = Sandbox::with_series();
    let mut window = Window::library(&sandbox);
    window.click("Experiment heat/strong");
    window.click("Scaling");
    window.expect("35.7% efficient on 8 ranks");
    window.hover(window.at("Whole run: Speed-up", [0.95, 0.5]));
    // A tooltip waits for the pointer to rest.
    window.0.run_steps(60);
    ["8 ranks, 1 trial", "1.43×", "4×"].iter().for_each(|part| window.expect(part));
    window.click("setup loses 75.0 µs, plotted");
    window.click("Weak");
    window.expect("MPI_Wait loses 300 µs, plotted");

    fs::write(sandbox.path("plots.svg"), "").unwrap();
    window.click("Export figure…");
    window.fill("File", sandbox.path("runs/np2/plots.svg").to_str().unwrap());
    window.click("Save");
    window.expect("or in its folder; choose another place");
    window.fill("File", sandbox.path("plots.svg").to_str().unwrap());
    window.click("Save");
    window.click("Replace");
    let svg = fs::read_to_string(sandbox.path("plots.svg")).unwrap();
    assert!(svg.contains("Weak scaling") && svg.contains(">MPI_Wait<") && !svg.contains(">setup<"));
    window.fill("Search trials", "np2");
    window.expect("Scaling needs trials of at least two sizes");
}

#[test]
fn a_library_that_is_refused_says_why() {
    let sandbox = Sandbox::with_series();
    let sound = fs::read(sandbox.library_file()).unwrap();
    fs::write(sandbox.library_file(), &sound[..5000]).unwrap();
    let mut window = Window::library(&sandbox);
    window.expect("this library is damaged");
    fs::write(sandbox.library_file(), sound).unwrap();
    window.click("Try again");
    assert_eq!(window.trials().len(), 3);
}
