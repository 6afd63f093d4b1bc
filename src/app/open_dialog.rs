//! The Open dialog: a path field and a browser of its own, since many clusters have no system dialog to offer.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use egui::{Align, Align2, FontId, Label, Layout, RichText, ScrollArea, TextEdit, Ui, vec2};

use super::action::{Action, Actions};
use super::remote::ConnectionForm;
use super::widgets::{ROW_HEIGHT, is_entered, list_row, primary_button};
use crate::engine::remote::reach;
use crate::engine::{Address, Answer, Entry, Host, Listing, Request, Source, Topic, absolute};
use crate::files::typed_path;

/// Where there is no system dialog, asking for one ends at once, just as if the user had cancelled it.
const FASTER_THAN_A_PERSON: Duration = Duration::from_millis(400);

pub struct OpenDialog {
    typed: String,
    listing: Option<Result<Listing, String>>,
    message: Option<String>,
    system_dialog: Option<(Instant, Receiver<Option<PathBuf>>)>,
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
    fn obstacle(&self) -> Option<String> {
        match Address::of(&self.path()) {
            Some(Address { host, .. }) if self.wanted_host.as_ref() != Some(&host) && !reach().is_connected(&host) => {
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
        ui.heading(match self.purpose {
            Purpose::Trace if self.connection.is_some() => "Open a remote trace",
            Purpose::Trace => "Open a trace",
            Purpose::View => "Open a view",
            Purpose::Comparison => "Compare with another run",
        });
        let recent = if self.purpose == Purpose::View { &[] } else { recent };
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
        if let Some(host) = self.connection.as_mut().and_then(|form| form.ui(ui, actions)) {
            self.connect(host);
        }
        let is_confirmed = ui.horizontal(|ui| self.path_ui(ui)).inner;
        let (obstacle, taken) = (self.obstacle(), if self.connection.is_some() { 385.0 } else { 330.0 });
        let height = (ui.content_rect().height() - taken).clamp(100.0, 320.0);
        egui::Frame::group(ui.style()).show(ui, |ui| {
            ui.set_height(height);
            ui.take_available_width();
            match (&obstacle, Address::of(&self.path())) {
                (Some(obstacle), address) => {
                    ui.weak(obstacle);
                    if let Some(address) = address
                        && self.connection.is_none()
                        && ui.button("Connect").on_hover_text("Log in with ssh, and list the host's folders").clicked()
                    {
                        self.connection = Some(ConnectionForm::new(Some(&address.host)));
                        self.connect(address.host);
                    }
                }
                (None, Some(address)) if self.listing.is_none() => {
                    drop(ui.weak(format!("Waiting for {}…", address.host)))
                }
                _ => chosen = chosen.take().or(self.entries_ui(ui)),
            }
        });
        if !recent.is_empty() {
            ui.weak("Opened recently");
        }
        for path in recent.iter().take(3) {
            let text = RichText::new(path.display().to_string()).color(ui.visuals().hyperlink_color);
            if ui.add(Label::new(text).truncate().sense(egui::Sense::click())).clicked() {
                chosen = Some(path.clone());
            }
        }
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            let button = egui::Button::new("System dialog…");
            if self.connection.is_none()
                && ui
                    .add_enabled(self.system_dialog.is_none(), button)
                    .on_hover_text("Choose a file with the desktop's own dialog")
                    .clicked()
            {
                self.start_system_dialog(ui.ctx());
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if primary_button(ui, !self.typed.trim().is_empty(), "Open").clicked() || is_confirmed {
                    chosen = Some(self.path());
                }
                if ui.button("Cancel").clicked() {
                    ui.close();
                }
            });
        });
        actions.extend(obstacle.is_none().then(|| Action::ask(Topic::Browse, Request::Browse(self.path()))));
        self.connection.iter_mut().filter(|_| chosen.is_some()).for_each(|form| form.keep_command(actions));
        actions.extend(chosen.map(|path| match self.purpose {
            Purpose::Trace => Action::Open(Source::at(path)),
            Purpose::View => Action::OpenView(path),
            Purpose::Comparison => Action::Compare(Source::at(path)),
        }));
    }

    /// Returns whether Enter was pressed.
    fn path_ui(&mut self, ui: &mut Ui) -> bool {
        let label = ui.label("Path");
        if self.connection.is_some() {
            ui.add_space((ConnectionForm::LABEL_WIDTH - label.rect.width()).max(0.0));
        }
        let width = ui.available_width() - 48.0;
        let mut field = TextEdit::singleline(&mut self.typed).desired_width(width).show(ui);
        let response = field.response.response.clone().labelled_by(label.id);
        if std::mem::take(&mut self.wants_focus) {
            let end = egui::text::CCursor::new(self.typed.chars().count());
            field.state.cursor.set_char_range(Some(egui::text::CCursorRange::one(end)));
            field.state.store(ui.ctx(), response.id);
            response.request_focus();
        }
        if ui.button("Up").on_hover_text("List the folder above").clicked() {
            let listed = self.listing.as_ref().and_then(|listing| listing.as_ref().ok());
            let folder = listed.map_or_else(|| self.path(), |listing| listing.folder.clone());
            self.go_to(as_folder(&parent_of(&folder).unwrap_or(folder)));
        }
        is_entered(&response)
    }

    /// Returns a trace that was clicked, or a file that was double-clicked.
    fn entries_ui(&mut self, ui: &mut Ui) -> Option<PathBuf> {
        let listing = match self.listing.as_ref()? {
            Ok(listing) => listing,
            Err(cause) => {
                ui.weak(cause);
                return None;
            }
        };
        let path = match Address::of(&self.path()) {
            // Only the far side knows where such a path leads.
            Some(address)
                if !address.path.starts_with('/') && (address.path.is_empty() || address.path.ends_with('/')) =>
            {
                listing.folder.clone()
            }
            Some(address) if !address.path.starts_with('/') => {
                let name = address.far_path().file_name().unwrap_or_default().to_owned();
                if listing.folder.ends_with(&name) { listing.folder.clone() } else { listing.folder.join(name) }
            }
            _ => absolute(&self.path()),
        };
        let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        // A name that is being typed narrows the list.
        let is_partial =
            path != listing.folder && !listing.entries.iter().any(|entry| entry.path.as_os_str() == path.as_os_str());
        let start = if is_partial { path.as_os_str().as_encoded_bytes() } else { &[] };
        let entries: Vec<&Entry> = listing
            .entries
            .iter()
            .filter(|entry| entry.path.as_os_str().as_encoded_bytes().starts_with(start))
            .collect();
        if listing.is_trace && self.message.is_none() {
            ui.colored_label(ui.visuals().hyperlink_color, "This folder holds a trace.");
        }
        let (mut chosen, mut typed) = (None, None);
        ui.spacing_mut().item_spacing.y = 0.0;
        ScrollArea::vertical().id_salt(&listing.folder).auto_shrink(false).show_rows(
            ui,
            ROW_HEIGHT,
            entries.len(),
            |ui, visible| {
                for entry in &entries[visible] {
                    let name = if entry.is_folder {
                        as_folder(Path::new(&name_of(&entry.path)))
                    } else {
                        name_of(&entry.path)
                    };
                    let row = list_row(ui, &name, entry.path == path);
                    let ink = if entry.is_folder { ui.visuals().text_color() } else { ui.visuals().weak_text_color() };
                    ui.painter().text(
                        row.rect.left_center() + vec2(6.0, 0.0),
                        Align2::LEFT_CENTER,
                        &name,
                        FontId::proportional(13.0),
                        ink,
                    );
                    if entry.is_trace {
                        let at = row.rect.right_center() - vec2(14.0, 0.0);
                        ui.painter().text(
                            at,
                            Align2::RIGHT_CENTER,
                            "trace",
                            FontId::proportional(12.0),
                            ui.visuals().hyperlink_color,
                        );
                    }
                    if entry.is_trace && row.clicked() || !entry.is_folder && row.double_clicked() {
                        chosen = Some(entry.path.clone());
                    } else if row.clicked() {
                        typed = Some(if entry.is_folder {
                            as_folder(&entry.path)
                        } else {
                            entry.path.display().to_string()
                        });
                    }
                }
            },
        );
        typed.into_iter().for_each(|typed| self.go_to(typed));
        chosen
    }

    fn start_system_dialog(&mut self, context: &egui::Context) {
        let picking =
            rfd::AsyncFileDialog::new().set_title("Open any file of a trace").set_directory(self.path()).pick_file();
        let ((sender, receiver), context) = (crossbeam_channel::bounded(1), context.clone());
        std::thread::spawn(move || {
            let _ = sender.send(pollster::block_on(picking).map(|file| file.path().to_owned()));
            context.request_repaint();
        });
        self.system_dialog = Some((Instant::now(), receiver));
    }

    fn poll_system_dialog(&mut self) -> Option<PathBuf> {
        let (started, receiver) = self.system_dialog.as_ref()?;
        let picked = receiver.try_recv().ok()?;
        if picked.is_none() && started.elapsed() < FASTER_THAN_A_PERSON {
            self.message =
                Some("This desktop has no file dialog to offer. Type a path, or pick from the list below.".to_owned());
        }
        self.system_dialog = None;
        picked
    }
}
