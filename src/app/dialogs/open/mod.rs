//! The Open dialog: a path field and a browser of its own, since many clusters have no system dialog to offer.

mod entries;
mod system;

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use egui::{Label, RichText, TextEdit, Ui};

use crate::app::action::{Action, Actions};
use crate::app::remote::ConnectionForm;
use crate::app::widgets::{button, confirm_or_cancel, focus_on, is_entered};
use crate::engine::remote::reach;
use crate::engine::{Address, Answer, Host, Listing, Request, Source, Topic};
use crate::files::typed_path;
use entries::Pick;
use system::{SystemDialog, Verdict};

pub struct OpenDialog {
    typed: String,
    listing: Option<Result<Listing, String>>,
    message: Option<String>,
    system_dialog: Option<SystemDialog>,
    wants_focus: bool,
    purpose: Purpose,
    connection: Option<ConnectionForm>,
    /// The user has asked for it. No other host is connected to while a name is being typed.
    wanted_host: Option<Host>,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Trace,
    View,
    Comparison,
}

fn as_folder(path: &Path) -> String {
    format!("{}{MAIN_SEPARATOR}", path.display().to_string().trim_end_matches(MAIN_SEPARATOR))
}

/// The folder that it is in. Nothing is above a host's root.
fn parent_of(path: &Path) -> Option<PathBuf> {
    let Some(address) = Address::of(path) else { return path.parent().map(Path::to_owned) };
    let folder = Path::new(&address.path).parent().map(|folder| folder.to_string_lossy().into_owned());
    Some(Address { path: folder.unwrap_or(address.path.clone()), ..address }.to_path())
}

impl OpenDialog {
    /// Starts beside the trace that was opened last.
    pub fn new(latest: Option<&Path>) -> OpenDialog {
        let folder = latest.and_then(parent_of).unwrap_or_else(|| std::env::current_dir().unwrap_or_default());
        OpenDialog {
            typed: as_folder(&folder),
            listing: None,
            message: None,
            system_dialog: None,
            wants_focus: true,
            purpose: Purpose::Trace,
            connection: Address::of(&folder).map(|address| ConnectionForm::new(Some(&address.host))),
            wanted_host: None,
        }
    }

    /// Starts on the host that was used last.
    pub fn for_remote(recent: &[PathBuf]) -> OpenDialog {
        let latest = recent.iter().find(|path| Address::of(path).is_some());
        let mut dialog = OpenDialog { wants_focus: false, ..OpenDialog::new(latest.map(|path| &**path)) };
        dialog.connection.get_or_insert_with(|| ConnectionForm::new(None)).wants_focus = true;
        dialog.typed.retain(|_| latest.is_some());
        dialog
    }

    pub fn after_failure(source: &Source, cause: String) -> OpenDialog {
        let path = source.clone().into_path();
        let mut dialog = OpenDialog { message: Some(cause), ..OpenDialog::new(path.as_deref()) };
        path.into_iter().for_each(|path| dialog.typed = path.display().to_string());
        dialog
    }

    pub fn receive(&mut self, answer: Answer) {
        match answer {
            Answer::Listing(listing) => {
                // The far side knows where home is.
                let is_home = Address::of(&self.path())
                    .is_some_and(|own| own.path.is_empty() && Some(own.host) == self.wanted_host);
                if is_home && Address::of(&listing.folder).is_some() {
                    self.go_to(as_folder(&listing.folder));
                }
                self.listing = Some(Ok(listing));
            }
            Answer::Failed(cause) => self.listing = Some(Err(cause)),
            Answer::Disconnected(cause) => (self.message, self.listing, self.wanted_host) = (Some(cause), None, None),
            _ => {}
        }
    }

    fn connect(&mut self, host: Host) {
        let known = Address::of(&self.path()).filter(|address| address.host == host);
        self.go_to(known.unwrap_or(Address { host: host.clone(), path: String::new() }).to_string());
        (self.wanted_host, self.listing) = (Some(host), None);
    }

    /// Why there is no list, if that is because of the host.
    fn obstacle(&self, address: Option<&Address>) -> Option<String> {
        match address {
            Some(Address { host, .. }) if self.wanted_host.as_ref() != Some(host) && !reach().is_connected(host) => {
                Some(format!("Connect to {host} to see its folders."))
            }
            None if self.connection.is_some() && self.typed.trim().is_empty() => {
                Some("Connect to a host to see its folders. Traceloom must be installed there too.".to_owned())
            }
            _ => None,
        }
    }

    pub fn for_view(self) -> OpenDialog {
        OpenDialog { purpose: Purpose::View, ..self }
    }

    pub fn for_comparison(self) -> OpenDialog {
        OpenDialog { purpose: Purpose::Comparison, ..self }
    }

    fn path(&self) -> PathBuf {
        typed_path(&self.typed)
    }

    fn go_to(&mut self, typed: String) {
        (self.typed, self.message, self.wants_focus) = (typed, None, true);
    }

    pub fn ui(&mut self, ui: &mut Ui, recent: &[PathBuf], actions: &mut Actions) {
        let mut chosen = self.poll_system_dialog();
        ui.set_width(660.0);
        self.heading_ui(ui);
        if let Some(host) = self.connection.as_mut().and_then(|form| form.ui(ui, actions)) {
            self.connect(host);
        }
        let is_confirmed = ui.horizontal(|ui| self.path_ui(ui)).inner;
        let taken = if self.connection.is_some() { 385.0 } else { 330.0 };
        egui::Frame::group(ui.style()).show(ui, |ui| {
            ui.set_height((ui.content_rect().height() - taken).clamp(100.0, 320.0));
            ui.take_available_width();
            chosen = chosen.take().or(self.browser_ui(ui, actions));
        });
        if self.purpose != Purpose::View {
            chosen = chosen.or(recent_ui(ui, recent));
        }
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            if self.connection.is_none() {
                let system = ui.add_enabled(self.system_dialog.is_none(), egui::Button::new("System dialog…"));
                if system.on_hover_text("Choose a file with the desktop's own dialog").clicked() {
                    self.system_dialog = Some(SystemDialog::start(ui.ctx(), self.path()));
                }
            }
            let open = confirm_or_cancel(ui, !self.typed.trim().is_empty(), "Open", "Open what the path names (Enter)");
            if open.clicked() || is_confirmed {
                chosen = Some(self.path());
            }
        });
        self.connection.iter_mut().filter(|_| chosen.is_some()).for_each(|form| form.keep_command(actions));
        actions.extend(chosen.map(|path| match self.purpose {
            Purpose::Trace => Action::Open(Source::at(path)),
            Purpose::View => Action::OpenView(path),
            Purpose::Comparison => Action::Compare(Source::at(path)),
        }));
    }

    fn heading_ui(&self, ui: &mut Ui) {
        ui.heading(match self.purpose {
            Purpose::Trace if self.connection.is_some() => "Open a remote trace",
            Purpose::Trace => "Open a trace",
            Purpose::View => "Open a view",
            Purpose::Comparison => "Compare with another run",
        });
        match &self.message {
            Some(message) => {
                // Further lines point at a fault in the first.
                let text =
                    if message.contains('\n') { RichText::new(message).monospace() } else { RichText::new(message) };
                ui.add(Label::new(text.color(ui.visuals().error_fg_color)).wrap().selectable(true))
            }
            None if self.purpose == Purpose::View => ui.weak("It is applied to the trace that is open."),
            None if self.connection.is_some() => ui.weak("It stays where it is, and is read and drawn there."),
            None => ui.weak(
                "HPCToolkit, TAU, OTF2, OTF, Paje, ViTE, Paraver, Chrome, PyTorch or JFR: a file, a folder or a tar archive.",
            ),
        };
    }

    /// Gives what was chosen in it.
    fn browser_ui(&mut self, ui: &mut Ui, actions: &mut Actions) -> Option<PathBuf> {
        let path = self.path();
        let address = Address::of(&path);
        if let Some(obstacle) = self.obstacle(address.as_ref()) {
            ui.weak(obstacle);
            // An address was typed into the plain dialog, which has no form with such a button.
            let host = address.filter(|_| self.connection.is_none())?.host;
            if button(ui, "Connect", ConnectionForm::CONNECTING) {
                self.connection = Some(ConnectionForm::new(Some(&host)));
                self.connect(host);
            }
            return None;
        }
        actions.push(Action::ask(Topic::Browse, Request::Browse(path.clone())));
        match (&self.listing, &address) {
            (None, Some(address)) => _ = ui.weak(format!("Waiting for {}…", address.host)),
            (None, None) => _ = ui.weak("Listing the folder…"),
            (Some(Err(cause)), _) => _ = ui.weak(cause),
            (Some(Ok(listing)), _) => {
                if listing.is_trace && self.message.is_none() {
                    ui.colored_label(ui.visuals().hyperlink_color, "This folder holds a trace.");
                }
                match entries::ui(ui, listing, &path, address.as_ref())? {
                    Pick::Open(path) => return Some(path),
                    Pick::Type(typed) => self.go_to(typed),
                }
            }
        }
        None
    }

    fn poll_system_dialog(&mut self) -> Option<PathBuf> {
        let verdict = self.system_dialog.as_ref()?.verdict()?;
        self.system_dialog = None;
        match verdict {
            Verdict::Picked(path) => return Some(path),
            Verdict::Cancelled => {}
            Verdict::Missing => {
                let advice = "This desktop has no file dialog to offer. Type a path, or pick from the list below.";
                self.message = Some(advice.to_owned());
            }
        }
        None
    }

    /// Returns whether Enter was pressed.
    fn path_ui(&mut self, ui: &mut Ui) -> bool {
        let label = ui.label("Path");
        if self.connection.is_some() {
            ui.add_space((ConnectionForm::LABEL_WIDTH - label.rect.width()).max(0.0));
        }
        let width = ui.available_width() - 48.0;
        let field = ui.add(TextEdit::singleline(&mut self.typed).desired_width(width)).labelled_by(label.id);
        let response = field.on_hover_text("A file, a folder, or HOST:PATH for another machine");
        if std::mem::take(&mut self.wants_focus) {
            let end = self.typed.chars().count();
            focus_on(&response, end..end);
        }
        if ui.button("Up").on_hover_text("List the folder above").clicked() {
            let listed = self.listing.as_ref().and_then(|listing| listing.as_ref().ok());
            let folder = listed.map_or_else(|| self.path(), |listing| listing.folder.clone());
            self.go_to(as_folder(&parent_of(&folder).unwrap_or(folder)));
        }
        is_entered(&response)
    }
}

fn recent_ui(ui: &mut Ui, recent: &[PathBuf]) -> Option<PathBuf> {
    if !recent.is_empty() {
        ui.weak("Opened recently");
    }
    let is_clicked = |path: &&PathBuf| {
        let text = RichText::new(path.display().to_string()).color(ui.visuals().hyperlink_color);
        ui.add(Label::new(text).truncate().sense(egui::Sense::click())).on_hover_text("Click to open it").clicked()
    };
    recent.iter().take(3).filter(is_clicked).last().cloned()
}
