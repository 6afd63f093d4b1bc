//! Each command's name, keys and tooltip.

use std::sync::LazyLock;

use egui::{Key, KeyboardShortcut, Modifiers};

use super::Command;
use crate::app::action::{Action, Dialog, Edit, Navigation};
use crate::app::details::Tab;
use crate::app::dialogs::Export;
use crate::engine::Source;
use crate::query::Level;
use crate::render::{Mode, Scheme, Theme};
use crate::settings::Change;

const ZOOM_STEP: f64 = 1.5;

pub static COMMANDS: LazyLock<Vec<Command>> = LazyLock::new(|| {
    let panes =
        Tab::ALL.map(|tab| command(tab.name(), Action::ShowTab(Some(tab)), &[plain(tab.key())]).about(tab.about()));
    [for_moving(), for_the_picture(), for_lanes_and_panes(), panes.into(), for_files()].into_iter().flatten().collect()
});

fn plain(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::NONE, key)
}

fn shift(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::SHIFT, key)
}

fn ctrl(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::COMMAND, key)
}

fn ctrl_shift(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::COMMAND | Modifiers::SHIFT, key)
}

fn command(name: &'static str, action: impl Into<Action>, keys: &[KeyboardShortcut]) -> Command {
    Command { name, about: "", keys: keys.to_vec(), action: action.into() }
}

impl Command {
    fn about(self, about: &'static str) -> Command {
        Command { about, ..self }
    }
}

fn for_files() -> Vec<Command> {
    vec![
        command("Open…", Dialog::Open, &[ctrl(Key::O)]).about("Open a trace or a profile"),
        command("Open remote…", Dialog::OpenRemote, &[ctrl_shift(Key::O)])
            .about("Open a trace on another machine, over ssh"),
        command("Open again", Action::OpenAgain, &[plain(Key::F5), ctrl(Key::R)])
            .about("Read the trace as it is now, and keep the view"),
        command("Open the sample", Action::Open(Source::Sample), &[])
            .about("A hybrid MPI and OpenMP run with a slow rank"),
        command("Compare with…", Dialog::Compare, &[ctrl(Key::D)]).about("Show a second run under this one"),
        command("Swap the runs", Action::SwapRuns, &[]).about("Make B the first run, which the other panes are about"),
        command("End comparing", Action::EndComparison, &[]).about("Close run B"),
        command("Library", Action::ShowLibrary, &[ctrl(Key::L)])
            .about("The runs that you have kept, and how they scale"),
        command("Add to the library…", Action::AddToLibrary, &[]).about("Keep this run, to find and compare it later"),
        command("Open a view…", Dialog::OpenView, &[]).about("Apply a saved view to this trace"),
        command("Save the view…", Dialog::Save(Export::View), &[ctrl(Key::S)])
            .about("Save scope, level, colours and marks to a file"),
        command("Export the picture…", Dialog::Save(Export::PICTURE), &[ctrl(Key::E)])
            .about("Make a figure of what is in view, as PNG or SVG"),
        command("Export region…", Dialog::ExportRegion, &[ctrl_shift(Key::E)])
            .about("Write what is in view as a trace in another format"),
        command("Copy the view as a command line", Action::CopyCommandLine { renders: false }, &[])
            .about("It opens this view again"),
        command("Copy a command that renders it", Action::CopyCommandLine { renders: true }, &[])
            .about("It makes a figure of this view, without a window"),
        command("Quit", Action::Quit, &[ctrl(Key::Q)]).about("Close the window"),
    ]
}

fn for_moving() -> Vec<Command> {
    vec![
        command("Undo", Action::Undo, &[ctrl(Key::Z), plain(Key::Backspace)])
            .about("Back to the last view, filter or level"),
        command("Redo", Action::Redo, &[ctrl(Key::Y), ctrl_shift(Key::Z)]).about("Forward to the view that was undone"),
        command("Show the whole run", Navigation::Home, &[plain(Key::Home), plain(Key::H)])
            .about("Zoom out to all of the time and all lanes"),
        command("Fit the found call or measured range", Navigation::Fit, &[plain(Key::Z)])
            .about("Zoom to the outlined call, or else to the measured range"),
        command(
            "Zoom in on time",
            Navigation::zoom_centre(ZOOM_STEP, 1.0),
            &[plain(Key::Plus), plain(Key::Equals), plain(Key::E)],
        )
        .about("Around the middle of the view"),
        command("Zoom out of time", Navigation::zoom_centre(1.0 / ZOOM_STEP, 1.0), &[plain(Key::Minus), plain(Key::Q)])
            .about("Around the middle of the view"),
        command("Zoom in on lanes", Navigation::zoom_centre(1.0, ZOOM_STEP), &[plain(Key::PageUp), shift(Key::E)])
            .about("Show fewer lanes"),
        command(
            "Zoom out of lanes",
            Navigation::zoom_centre(1.0, 1.0 / ZOOM_STEP),
            &[plain(Key::PageDown), shift(Key::Q)],
        )
        .about("Show more lanes"),
        command("Pan left", Navigation::Step([-1.0, 0.0]), &[plain(Key::ArrowLeft), plain(Key::A)])
            .about("To earlier times"),
        command("Pan right", Navigation::Step([1.0, 0.0]), &[plain(Key::ArrowRight), plain(Key::D)])
            .about("To later times"),
        command("Pan up", Navigation::Step([0.0, -1.0]), &[plain(Key::ArrowUp), plain(Key::W)])
            .about("To the lanes above"),
        command("Pan down", Navigation::Step([0.0, 1.0]), &[plain(Key::ArrowDown), plain(Key::S)])
            .about("To the lanes below"),
        command("Search…", Action::ShowSearch(None), &[ctrl(Key::F), plain(Key::Slash)])
            .about("Highlight functions by name, and step through their calls"),
        command("Next call", Action::FindNext, &[plain(Key::F3), plain(Key::N)])
            .about("Go to the next call that the search finds"),
        command("Previous call", Action::FindPrevious, &[shift(Key::F3), shift(Key::N)])
            .about("Go to the previous call that the search finds"),
        command("Clear highlight, range, then crosshair", Action::Dismiss, &[plain(Key::Escape)])
            .about("One of them at a time"),
    ]
}

fn for_the_picture() -> Vec<Command> {
    vec![
        command("One level out", Navigation::Deeper(-1), &[plain(Key::OpenBracket), plain(Key::Comma)])
            .about("Colour by the frame one step nearer to main"),
        command("One level in", Navigation::Deeper(1), &[plain(Key::CloseBracket), plain(Key::Period)])
            .about("Colour by the frame one step deeper"),
        command("Automatic level", Navigation::Level(Level::Auto), &[plain(Key::L)])
            .about("The innermost function, but a call into MPI or another library as a whole"),
        command("Leaf level", Navigation::Level(Level::Leaf), &[]).about("The innermost function"),
        command("Group level", Navigation::Level(Level::Group), &[])
            .about("MPI, OpenMP, GPU, I/O or the program's own groups"),
        command("Paint waiting apart from transfer", Navigation::ToggleWaits, &[plain(Key::B)])
            .about("Colour by work, transfer and each kind of waiting"),
        command("Critical path", Edit::TogglePath, &[plain(Key::K)])
            .about("Draw the chain of work that decides how long the run takes"),
        command("Messages and instant events", Edit::ToggleEvents, &[plain(Key::M)])
            .about("Draw arrows and marks over the lanes"),
        command("Hide frames or groups…", Dialog::Hide, &[]).about("Count some functions as part of their callers"),
        command("Shares of time in each pixel", Edit::Mode(Mode::Shares), &[])
            .about("Each function gets as much of the picture as it has of the time"),
        command("Longest function in each pixel", Edit::Mode(Mode::Longest), &[])
            .about("Clearer colours, but short calls vanish"),
        command("Colours…", Action::ShowColours(true), &[plain(Key::C)]).about("Give colours to functions by patterns"),
        command("The trace's own colours", Edit::ToggleTraceColours, &[])
            .about("Use the colours that the trace gives its states"),
        command("Standard colours", Change::Scheme(Scheme::Standard), &[])
            .about("MPI is red, OpenMP amber, and your code blue and green"),
        command("Colours for red-green colour blindness", Change::Scheme(Scheme::RedGreenSafe), &[])
            .about("MPI is orange, OpenMP yellow, and your code blue"),
        command("Dark theme", Change::Theme(Theme::Dark), &[]).about("Light text on a dark window"),
        command("Light theme", Change::Theme(Theme::Light), &[])
            .about("Dark text on a light window. The timeline stays dark"),
    ]
}

fn for_lanes_and_panes() -> Vec<Command> {
    vec![
        command("Filter ranks…", Dialog::Filter, &[plain(Key::F)])
            .about("Choose the ranks, threads and GPU streams to show"),
        command("Fold each rank's threads", Navigation::ToggleFold, &[plain(Key::T)])
            .about("One row for each rank, with its threads' shares stacked"),
        command("Lanes by rank", Navigation::Order(None), &[]).about("End the order by a function's time"),
        command("Unfold the crosshair's lane", Edit::ToggleUnfolded(None), &[plain(Key::U)])
            .about("Show its whole call stack under it"),
        command("Pin the crosshair's lane", Edit::TogglePin(None), &[plain(Key::P)])
            .about("Keep it above the others, whatever the zoom and the filter"),
        command("Unpin all lanes", Edit::UnpinAll, &[]).about("Take away the lanes above the others"),
        command("Hide the pane under the timeline", Action::ShowTab(None), &[plain(Key::Num0)])
            .about("Give its room to the timeline"),
        command("Metrics…", Dialog::Metrics, &[]).about("Choose the tables' columns, or derive one by a formula"),
        command("All commands…", Dialog::Commands, &[ctrl(Key::K)]).about("Find a command by its words"),
        command("Keys and mouse", Dialog::Help, &[plain(Key::F1), plain(Key::Questionmark)])
            .about("List all keys and gestures"),
    ]
}

#[test]
fn no_key_or_action_has_two_commands() {
    for (position, command) in COMMANDS.iter().enumerate() {
        for earlier in &COMMANDS[..position] {
            let shares_key = command.keys.iter().any(|key| earlier.keys.contains(key));
            assert!(!shares_key && command.action != earlier.action, "{} and {}", earlier.name, command.name);
        }
    }
}
