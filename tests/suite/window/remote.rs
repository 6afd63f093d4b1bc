//! Opening a trace on another machine, and losing that.

use egui::{Key, Modifiers};
use traceloom::app::SshQuestions;
use traceloom::saved_view::SavedView;
use traceloom::settings::SettingsFile;

use super::{WHOLE_SAMPLE, Window};
use crate::program::*;
use crate::remote::{LOCKED, PROGRAM, cut_link};

#[test]
fn a_host_is_logged_in_to_and_browsed() {
    let (sandbox, [host, password]) = (tau_of(&SMALL_CALLS), LOCKED);
    let (address, mut window) = (sandbox.serve_as(host), Window::sample(&sandbox));
    let questions = SshQuestions::listen(&window.0.ctx, PROGRAM.into());
    window.0.state_mut().as_mut().unwrap().ssh_questions = Some(questions);
    window.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::O);
    window.type_text(host);
    window.expect("Connect to a host to see its folders");
    let command = format!("true; {}", sandbox.far_command());
    window.fill("Command", &command);
    window.click("Connect");
    window.expect("Enter passphrase");
    window.click("Cancel");
    window.expect("Permission denied");

    window.click("Connect");
    window.type_text(password);
    window.press(Modifiers::NONE, Key::Enter);
    assert_eq!(window.value("Path") + "trace", address);
    window.click("trace/");
    window.expect("3 lanes in ranks 0-1");
    window.expect("trace on locked");
    drop(window);
    let settings = SettingsFile::in_folder(&sandbox.path("data")).load().unwrap();
    assert_eq!((settings.recent[0].to_str(), &settings.remote_commands[host]), (Some(&*address), &command));
}

#[test]
fn every_pane_answers_and_a_lost_link_keeps_the_view() {
    let sandbox = Sandbox::with_sample();
    let view = SavedView { trace: Some(sandbox.serve_as("panes").into()), ..SavedView::default() };
    let mut window = Window::start(&sandbox, view, 1.0);
    window.expect(WHOLE_SAMPLE);
    window.drag_in("Timeline", [0.4, 0.2], [0.6, 0.6]);
    window.click_in("Timeline", [0.5, 0.5]);
    for tab in ["Depth", "Summary", "Function table", "Call tree", "Messages", "Counters", "Metadata", "Findings"] {
        window.click(tab);
        assert!(window.has("exact") && !window.has("does not fit"), "{tab}: {:#?}", window.texts());
    }
    window.expect("Rank 5 spends");

    cut_link("panes");
    window.press(Modifiers::NONE, Key::Plus);
    window.expect("Disconnected: the connection to panes was lost");
    let scope = window.scope();
    assert!(!window.has("exact"));
    window.click("Reconnect");
    assert!(window.has("exact") && !window.has("Disconnected"));
    assert_eq!(window.scope(), scope);
}
