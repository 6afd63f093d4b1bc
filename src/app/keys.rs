//! The keyboard. One table binds the keys, labels the menus and fills the help.

use egui::{Key, KeyboardShortcut, Modifiers, Ui};

use super::action::{Action, Actions, Dialog, Edit, Navigation};
use super::details::Tab;
use super::save_dialog::Export;
use crate::query::Level;

const ZOOM_STEP: f64 = 1.5;

pub struct Binding {
    pub name: &'static str,
    pub keys: &'static [KeyboardShortcut],
    pub action: Action,
}

const fn plain(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::NONE, key)
}

const fn shift(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::SHIFT, key)
}

const fn command(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::COMMAND, key)
}

const fn go(name: &'static str, keys: &'static [KeyboardShortcut], navigation: Navigation) -> Binding {
    Binding { name, keys, action: Action::Navigate(navigation) }
}

/// egui ignores a Shift that a shortcut does not ask for, so those that do come before their plain forms.
pub static BINDINGS: [Binding; 38] = [
    Binding { name: "All commands…", keys: &[command(Key::K)], action: Action::Show(Dialog::Commands) },
    Binding { name: "Compare with…", keys: &[command(Key::D)], action: Action::Show(Dialog::Compare) },
    Binding { name: "Library", keys: &[command(Key::L)], action: Action::ShowLibrary },
    Binding { name: "Save the view…", keys: &[command(Key::S)], action: Action::Show(Dialog::Save(Export::View)) },
    Binding {
        name: "Export region…",
        keys: &[KeyboardShortcut::new(Modifiers::COMMAND.plus(Modifiers::SHIFT), Key::E)],
        action: Action::Show(Dialog::ExportRegion),
    },
    Binding {
        name: "Export the picture…",
        keys: &[command(Key::E)],
        action: Action::Show(Dialog::Save(Export::PICTURE)),
    },
    go("Pan left", &[plain(Key::ArrowLeft), plain(Key::A)], Navigation::Step([-1.0, 0.0])),
    go("Pan right", &[plain(Key::ArrowRight), plain(Key::D)], Navigation::Step([1.0, 0.0])),
    go("Pan up", &[plain(Key::ArrowUp), plain(Key::W)], Navigation::Step([0.0, -1.0])),
    go("Pan down", &[plain(Key::ArrowDown), plain(Key::S)], Navigation::Step([0.0, 1.0])),
    go("Zoom in on lanes", &[plain(Key::PageUp), shift(Key::E)], Navigation::zoom_centre(1.0, ZOOM_STEP)),
    go("Zoom out of lanes", &[plain(Key::PageDown), shift(Key::Q)], Navigation::zoom_centre(1.0, 1.0 / ZOOM_STEP)),
    go(
        "Zoom in on time",
        &[plain(Key::Plus), plain(Key::Equals), plain(Key::E)],
        Navigation::zoom_centre(ZOOM_STEP, 1.0),
    ),
    go("Zoom out of time", &[plain(Key::Minus), plain(Key::Q)], Navigation::zoom_centre(1.0 / ZOOM_STEP, 1.0)),
    go("Show the whole run", &[plain(Key::Home), plain(Key::H)], Navigation::Home),
    go("One level out", &[plain(Key::OpenBracket), plain(Key::Comma)], Navigation::Deeper(-1)),
    go("One level in", &[plain(Key::CloseBracket), plain(Key::Period)], Navigation::Deeper(1)),
    go("Automatic level", &[plain(Key::L)], Navigation::Level(Level::Auto)),
    Binding {
        name: "Redo",
        keys: &[command(Key::Y), KeyboardShortcut::new(Modifiers::COMMAND.plus(Modifiers::SHIFT), Key::Z)],
        action: Action::Redo,
    },
    Binding { name: "Undo", keys: &[command(Key::Z), plain(Key::Backspace)], action: Action::Undo },
    go("Fit the found call or measured range", &[plain(Key::Z)], Navigation::Fit),
    Binding { name: "Search…", keys: &[command(Key::F), plain(Key::Slash)], action: Action::ShowSearch(None) },
    Binding { name: "Previous call", keys: &[shift(Key::F3), shift(Key::N)], action: Action::FindPrevious },
    Binding { name: "Next call", keys: &[plain(Key::F3), plain(Key::N)], action: Action::FindNext },
    Binding { name: "Filter ranks…", keys: &[plain(Key::F)], action: Action::Show(Dialog::Filter) },
    go("Fold each rank's threads", &[plain(Key::T)], Navigation::ToggleFold),
    Binding {
        name: "Unfold the crosshair's lane",
        keys: &[plain(Key::U)],
        action: Action::Edit(Edit::ToggleUnfolded(None)),
    },
    Binding { name: "Pin the crosshair's lane", keys: &[plain(Key::P)], action: Action::Edit(Edit::TogglePin(None)) },
    Binding { name: "Messages and instant events", keys: &[plain(Key::M)], action: Action::Edit(Edit::ToggleEvents) },
    go("Paint waiting apart from transfer", &[plain(Key::B)], Navigation::ToggleWaits),
    Binding { name: "Critical path", keys: &[plain(Key::K)], action: Action::Edit(Edit::TogglePath) },
    Binding { name: "Hide the pane under the timeline", keys: &[plain(Key::Num0)], action: Action::ShowTab(None) },
    Binding { name: "Colours…", keys: &[plain(Key::C)], action: Action::ShowColours(true) },
    Binding { name: "Open again", keys: &[plain(Key::F5), command(Key::R)], action: Action::OpenAgain },
    Binding {
        name: "Open remote…",
        keys: &[KeyboardShortcut::new(Modifiers::COMMAND.plus(Modifiers::SHIFT), Key::O)],
        action: Action::Show(Dialog::OpenRemote),
    },
    Binding { name: "Open…", keys: &[command(Key::O)], action: Action::Show(Dialog::Open) },
    Binding {
        name: "Keys and mouse",
        keys: &[plain(Key::F1), plain(Key::Questionmark)],
        action: Action::Show(Dialog::Help),
    },
    Binding { name: "Clear highlight, range, then crosshair", keys: &[plain(Key::Escape)], action: Action::Dismiss },
];

impl Binding {
    pub fn of(action: &Action) -> Option<&'static Binding> {
        BINDINGS.iter().find(|binding| binding.action == *action)
    }

    pub fn key_names(&self) -> impl Iterator<Item = String> {
        self.keys.iter().map(|shortcut| {
            let key = shortcut.logical_key;
            let name = Some(key.symbol_or_name())
                .filter(|symbol| symbol.is_ascii() || key == Key::Minus)
                .unwrap_or(key.name());
            let modifiers = egui::ModifierNames::NAMES.format(&shortcut.modifiers, cfg!(target_os = "macos"));
            if modifiers.is_empty() { name.to_owned() } else { format!("{modifiers}+{name}") }
        })
    }
}

/// For a tooltip: what the action is called, and its key.
pub fn hint(action: &Action) -> String {
    let describe = |binding: &Binding| format!("{} ({})", binding.name, binding.key_names().next().unwrap_or_default());
    Binding::of(action).map(describe).unwrap_or_default()
}

/// While the user `is_typing`, only F1 and F3 count. Over the library, only what needs no trace does.
pub fn read(ui: &Ui, is_typing: bool, shows_library: bool, actions: &mut Actions) {
    // Escape belongs to the drag or the menu, if there is one.
    if ui.dragged_id().is_some() || egui::Popup::is_any_open(ui.ctx()) {
        return;
    }
    ui.input_mut(|input| {
        for binding in BINDINGS.iter().filter(|binding| !shows_library || !binding.action.needs_trace()) {
            let keys = binding.keys.iter().filter(|key| !is_typing || [Key::F1, Key::F3].contains(&key.logical_key));
            let presses = keys.map(|key| input.count_and_consume_key(key.modifiers, key.logical_key)).sum();
            actions.extend(std::iter::repeat_n(binding.action.clone(), presses));
        }
        let tabs = Tab::ALL
            .into_iter()
            .filter(|tab| !is_typing && !shows_library && input.consume_key(Modifiers::NONE, tab.key()));
        actions.extend(tabs.map(|tab| Action::ShowTab(Some(tab))));
    });
}
