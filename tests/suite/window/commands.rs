//! Menus, keys and the list of commands.

use egui::{Key, Modifiers};
use egui_kittest::kittest::{NodeT, Queryable};

use super::Window;
use crate::program::*;
use crate::same_run::SMALL_RUN;
use crate::support::tau_profile::Form;
use crate::tau_profiles::profile_of;

impl Window {
    fn look_for_command(&mut self, words: &str) {
        self.press(Modifiers::COMMAND, Key::K);
        self.type_text(words);
    }
}

#[test]
fn a_command_is_found_by_its_words() {
    let sandbox = tau_of(&SMALL_CALLS);
    let mut window = Window::open(&sandbox);
    window.press(Modifiers::COMMAND, Key::K);
    assert!(window.has("Pane: Summary") && !window.has("Pane: Source"));
    window.type_text("PIXEL each");
    window.press(Modifiers::NONE, Key::Enter);
    window.expect("longest function only");

    window.look_for_command("pixel");
    window.press(Modifiers::NONE, Key::ArrowDown);
    window.press(Modifiers::NONE, Key::Enter);
    assert!(!window.has("longest function only"));

    // `highlight` has these letters too, and comes first in the alphabet.
    window.look_for_command("light");
    window.press(Modifiers::NONE, Key::Enter);
    assert_eq!(window.0.ctx.theme(), egui::Theme::Light);
}

#[test]
fn what_cannot_be_done_says_why_by_key_in_the_list_and_in_the_menu() {
    let sandbox = profile_of(SMALL_RUN, 3, Form::Merged);
    let mut window = Window::open(&sandbox);
    window.press(Modifiers::NONE, Key::P);
    window.expect("Click a lane in the timeline first");

    window.look_for_command("export region");
    window.press(Modifiers::NONE, Key::Enter);
    window.expect("That needs a trace, and this is a profile");
    window.press(Modifiers::NONE, Key::Escape);

    window.click("File");
    assert!(window.0.get_by_label_contains("Export region…").accesskit_node().is_disabled());
    assert!(!window.has("End comparing"));
}

#[test]
fn every_menu_and_dialog_fits_the_smallest_window() {
    let sandbox = tau_of(&SMALL_CALLS);
    let mut window = Window::open(&sandbox);
    window.0.set_size(egui::vec2(760.0, 480.0));
    window.settle();
    let expect_inside = |window: &Window, what: &str| {
        let (context, screen) = (&window.0.ctx, window.0.ctx.content_rect());
        let layers = context.memory(|memory| memory.areas().visible_layer_ids());
        let shown = layers.into_iter().filter(|layer| layer.order == egui::Order::Foreground);
        let rects = Vec::from_iter(shown.filter_map(|layer| context.memory(|memory| memory.area_rect(layer.id))));
        assert!(!rects.is_empty() && rects.iter().all(|rect| screen.contains_rect(*rect)), "{what}: {rects:?}");
    };
    for menu in ["File", "View", "Lanes", "Panes", "Help"] {
        window.click(menu);
        expect_inside(&window, menu);
        window.press(Modifiers::NONE, Key::Escape);
    }
    for command in [
        "open…", "open remote", "compare with", "save the view", "export the picture", "export region", "filter ranks",
        "hide frames", "metrics…", "keys and",
    ] {
        window.look_for_command(command);
        expect_inside(&window, "the list");
        window.press(Modifiers::NONE, Key::Enter);
        assert!(!window.has("Part of a command"), "{command}");
        expect_inside(&window, command);
        window.click(if window.has("Cancel") { "Cancel" } else { "Close" });
    }
}
