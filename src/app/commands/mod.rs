//! The commands that have a name. One table binds the keys, and fills the menus, the help and the list of commands.

mod situation;
mod table;

use egui::{Event, Key, KeyboardShortcut, Ui};

pub use situation::{Mark, Situation};
pub use table::COMMANDS;

use super::action::{Action, Actions};

pub struct Command {
    pub name: &'static str,
    pub about: &'static str,
    keys: Vec<KeyboardShortcut>,
    pub action: Action,
}

impl Command {
    pub fn of(action: &Action) -> Option<&'static Command> {
        COMMANDS.iter().find(|command| command.action == *action)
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

    /// Empty if it has none.
    pub fn key_name(&self) -> String {
        self.key_names().next().unwrap_or_default()
    }
}

/// For a tooltip: what the action does, and its key.
pub fn hint(action: &Action) -> String {
    match Command::of(action) {
        Some(command) if command.keys.is_empty() => command.about.to_owned(),
        Some(command) => format!("{} ({})", command.about, command.key_name()),
        None => String::new(),
    }
}

/// A button that asks for `action`, and says why not if that cannot be done.
pub fn command_button(ui: &mut Ui, button: egui::Button, action: Action, situation: &Situation, actions: &mut Actions) {
    let obstacle = situation.obstacle(&action);
    let button = ui.add_enabled(obstacle.is_none(), button).on_hover_text(hint(&action));
    if button.on_disabled_hover_text(obstacle.unwrap_or_default()).clicked() {
        actions.push(action);
    }
}

/// While the user `is_typing`, only F1 and F3 count. A key that cannot do its work says why.
pub fn read_keys(ui: &Ui, is_typing: bool, situation: &Situation, actions: &mut Actions) {
    let has_keys = ui.input(|input| input.events.iter().any(|event| matches!(event, Event::Key { .. })));
    // Escape belongs to the drag or the menu, if there is one.
    if !has_keys || ui.dragged_id().is_some() || egui::Popup::is_any_open(ui.ctx()) {
        return;
    }
    let mut bindings = Vec::from_iter(COMMANDS.iter().flat_map(|own| own.keys.iter().map(|key| (key, &own.action))));
    bindings.retain(|(key, _)| !is_typing || [Key::F1, Key::F3].contains(&key.logical_key));
    // egui ignores a Shift that a shortcut does not ask for.
    bindings.sort_by_key(|(key, _)| !key.modifiers.shift);
    for (key, action) in bindings {
        let action = match situation.obstacle(action) {
            None => action.clone(),
            Some(why) if situation.document.is_some() => Action::Explain(why),
            // The library has uses of its own for these keys.
            Some(_) => continue,
        };
        let presses = ui.input_mut(|input| input.count_and_consume_key(key.modifiers, key.logical_key));
        actions.extend(std::iter::repeat_n(action, presses));
    }
}
