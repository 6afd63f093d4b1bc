//! The keyboard. One table binds the keys, labels the menus and fills the help.

use egui::{Key, KeyboardShortcut, Modifiers, Ui};

use super::action::{Action, Actions, Navigation};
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
pub static BINDINGS: [Binding; 19] = [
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
    Binding { name: "Filter ranks…", keys: &[plain(Key::F)], action: Action::ShowFilter },
    Binding { name: "Colours…", keys: &[plain(Key::C)], action: Action::ShowColours(true) },
    Binding { name: "Open…", keys: &[command(Key::O)], action: Action::ShowOpen },
    Binding { name: "Keys and mouse", keys: &[plain(Key::F1), plain(Key::Questionmark)], action: Action::ShowHelp },
    Binding { name: "Clear highlight, then crosshair", keys: &[plain(Key::Escape)], action: Action::Dismiss },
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

pub fn read(ui: &Ui, actions: &mut Actions) {
    // Escape belongs to the drag or the menu, if there is one.
    if ui.dragged_id().is_some() || egui::Popup::is_any_open(ui.ctx()) {
        return;
    }
    ui.input_mut(|input| {
        for binding in &BINDINGS {
            let presses =
                binding.keys.iter().map(|key| input.count_and_consume_key(key.modifiers, key.logical_key)).sum();
            actions.extend(std::iter::repeat_n(binding.action.clone(), presses));
        }
    });
}
