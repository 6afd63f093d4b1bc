//! The window, driven as a user would drive it, and read through its accessibility tree.

mod causes;
mod colours;
mod commands;
mod comparing;
mod exporting;
mod filtering;
mod finding;
mod formats;
mod keeping;
mod layers;
mod library;
mod navigating;
mod opening;
mod panes;
#[cfg(unix)]
mod remote;
mod wandering;

use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers, PointerButton, Pos2, Rect, Role};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use traceloom::app::{App, Start};
use traceloom::engine::Cache;
use traceloom::saved_view::SavedView;
use traceloom::settings::SettingsFile;

use crate::program::*;

const WHOLE_SAMPLE: &str = "0 s to 9.41 s, 64 lanes in ranks 0-15";

fn view_of(sandbox: &Sandbox) -> SavedView {
    SavedView { trace: Some(sandbox.trace()), ..SavedView::default() }
}

struct Window(Harness<'static, Option<App>>);

impl Window {
    fn start(sandbox: &Sandbox, view: SavedView, scale: f32) -> Window {
        Window::starting(sandbox, Start::View(Box::new(view)), scale)
    }

    fn starting(sandbox: &Sandbox, start: Start, scale: f32) -> Window {
        let (mut start, library) = (Some(start), sandbox.library_file());
        let (cache, settings) = (Cache::at(sandbox.path("cache")), SettingsFile::in_folder(&sandbox.path("data")));
        let frame = move |ui: &mut egui::Ui, app: &mut Option<App>| {
            let new = || {
                App::starting(
                    ui.ctx(),
                    start.take().unwrap(),
                    cache.clone(),
                    Some(settings.clone()),
                    Some(library.clone()),
                )
            };
            app.get_or_insert_with(new).ui(ui);
        };
        let builder =
            Harness::builder().with_size([1400.0, 900.0]).with_pixels_per_point(scale).with_step_dt(1.0 / 60.0);
        let mut window = Window(builder.with_max_steps(10_000).build_ui_state(frame, None));
        window.settle();
        window
    }

    fn sample(sandbox: &Sandbox) -> Window {
        Window::start(sandbox, SavedView::default(), 1.0)
    }

    fn open(sandbox: &Sandbox) -> Window {
        Window::start(sandbox, view_of(sandbox), 1.0)
    }

    /// Runs frames until the engine has had nothing to do for several in a row.
    fn settle(&mut self) {
        let (deadline, mut quiet) = (Instant::now() + Duration::from_secs(120), 0);
        while quiet < 5 {
            assert!(Instant::now() < deadline, "the window does not come to rest");
            self.0.step();
            quiet = if self.0.state().as_ref().unwrap().is_busy() { 0 } else { quiet + 1 };
            std::thread::sleep(Duration::from_millis(1));
        }
        assert_eq!(self.controls_without_a_tooltip(), [""; 0]);
    }

    /// Checked whenever the window rests, and so in every state that any test reaches.
    fn controls_without_a_tooltip(&self) -> Vec<String> {
        use Role::*;
        const MENUS: [&str; 7] = ["File", "View", "Lanes", "Panes", "Help", "Open recent", "Unit of the trace's times"];
        const EGUIS_OWN: [&str; 4] = ["R", "G", "B", "Close window"];
        let controls =
            [Button, CheckBox, RadioButton, ComboBox, SpinButton, TextInput, MultilineTextInput, PasswordInput];
        let bare = self.0.query_all_by(move |node| {
            controls.contains(&node.role()) && node.description().is_none_or(|own| own.is_empty())
        });
        let names = bare.map(|node| node.accesskit_node().label().unwrap_or_default());
        names
            .filter(|name| !MENUS.iter().chain(&EGUIS_OWN).any(|own| name.trim_end_matches([' ', '⏵']) == *own))
            .collect()
    }

    fn texts(&self) -> Vec<String> {
        let text = |node: egui_kittest::Node| node.accesskit_node().label().or(node.accesskit_node().value());
        self.0.query_all_by(|_| true).filter_map(text).collect()
    }

    fn has(&self, part: &str) -> bool {
        self.texts().iter().any(|text| text.contains(part))
    }

    #[track_caller]
    fn expect(&self, part: &str) {
        assert!(self.has(part), "no `{part}` among {:#?}", self.texts());
    }

    fn click(&mut self, label: &str) {
        let exact = self.0.query_all_by_label(label).next();
        exact
            .or_else(|| self.0.query_all_by_label_contains(label).next())
            .unwrap_or_else(|| panic!("no `{label}` among {:#?}", self.texts()))
            .click();
        self.settle();
    }

    fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.0.key_press_modifiers(modifiers, key);
        self.settle();
    }

    fn focus(&mut self, field: &str) {
        let is_field = |role| matches!(role, Role::TextInput | Role::MultilineTextInput);
        self.0.get_all_by_label(field).find(|node| is_field(node.accesskit_node().role())).unwrap().focus();
        self.settle();
    }

    fn type_text(&mut self, text: &str) {
        self.0.event(Event::Paste(text.to_owned()));
        self.settle();
    }

    /// At its end.
    fn type_in(&mut self, field: &str, text: &str) {
        self.focus(field);
        self.press(Modifiers::NONE, Key::End);
        self.type_text(text);
    }

    fn fill(&mut self, field: &str, text: &str) {
        self.focus(field);
        self.press(Modifiers::COMMAND, Key::A);
        self.0.event(Event::Text(text.to_owned()));
        self.settle();
    }

    /// What a click on `label` puts on the clipboard.
    fn copied_by(&mut self, label: &str) -> String {
        self.0.get_by_label(label).click();
        self.0.step();
        let copied = |command: &egui::OutputCommand| {
            if let egui::OutputCommand::CopyText(text) = command { Some(text.clone()) } else { None }
        };
        self.0.output().platform_output.commands.iter().find_map(copied).unwrap()
    }

    fn value(&self, field: &str) -> String {
        self.0.get_by_role_and_label(Role::TextInput, field).value().unwrap()
    }

    /// In points, whatever the display's scale.
    fn rect(&self, label: &str) -> Rect {
        let bounds = self.0.get_by_label(label).accesskit_node().raw_bounds().unwrap();
        Rect::from_x_y_ranges(bounds.x0 as f32..=bounds.x1 as f32, bounds.y0 as f32..=bounds.y1 as f32)
    }

    fn at(&self, label: &str, part: [f32; 2]) -> Pos2 {
        self.rect(label).lerp_inside(part)
    }

    fn hover(&mut self, pos: Pos2) {
        self.0.hover_at(pos);
        self.settle();
    }

    /// In the middle of the first row whose label begins so.
    fn at_row(&self, start: &str) -> Pos2 {
        self.at(&self.texts().into_iter().find(|text| text.starts_with(start)).unwrap(), [0.5; 2])
    }

    fn click_in(&mut self, label: &str, part: [f32; 2]) {
        self.drag_in(label, part, part);
    }

    fn open_menu(&mut self, at: Pos2) {
        self.hover(at);
        self.drag(PointerButton::Secondary, at, at);
    }

    fn double_click(&mut self, pos: Pos2) {
        // Long after any earlier click.
        self.0.run_steps(60);
        self.hover(pos);
        for pressed in [true, false, true, false] {
            self.0.event(Event::PointerButton {
                pos,
                button: PointerButton::Primary,
                pressed,
                modifiers: Modifiers::NONE,
            });
            self.0.step();
        }
        self.settle();
    }

    fn drag(&mut self, button: PointerButton, from: Pos2, to: Pos2) {
        self.drag_with(Modifiers::NONE, button, from, to);
    }

    fn drag_with(&mut self, modifiers: Modifiers, button: PointerButton, from: Pos2, to: Pos2) {
        let event = |pos, pressed| Event::PointerButton { pos, button, pressed, modifiers };
        for event in [
            Event::ModifiersChanged(modifiers),
            Event::PointerMoved(from),
            event(from, true),
            Event::PointerMoved(from.lerp(to, 0.5)),
            Event::PointerMoved(to),
            event(to, false),
            Event::ModifiersChanged(Modifiers::NONE),
        ] {
            self.0.event(event);
            self.0.step();
        }
        self.settle();
    }

    fn drag_in(&mut self, label: &str, from: [f32; 2], to: [f32; 2]) {
        self.drag(PointerButton::Primary, self.at(label, from), self.at(label, to));
    }

    fn filter(&mut self, expression: &str) {
        self.click("Filter ranks");
        self.fill("Expression", expression);
        self.press(Modifiers::NONE, Key::Enter);
    }

    /// The status bar's seconds and lanes.
    fn scope(&self) -> (f64, f64, String) {
        let status = self.texts().into_iter().find(|text| text.contains("s to ") && text.contains(", ")).unwrap();
        let ((from, to), lanes) =
            status.split_once(", ").map(|(time, lanes)| (time.split_once(" to ").unwrap(), lanes)).unwrap();
        let seconds = |text: &str| text.parse::<traceloom::trace::Nanos>().unwrap().0 as f64 / 1e9;
        (seconds(from), seconds(to), lanes.to_owned())
    }

    #[track_caller]
    fn expect_scope(&self, from: f64, to: f64, lanes: &str) {
        let scope = self.scope();
        assert!((scope.0 - from).abs() < 0.06 && (scope.1 - to).abs() < 0.06 && scope.2 == lanes, "{scope:?}");
        self.expect("exact");
    }
}
