//! The list of what is in a folder.

use std::path::{Path, PathBuf};

use egui::{Align2, FontId, ScrollArea, Ui, vec2};

use super::as_folder;
use crate::app::widgets::{ROW_HEIGHT, list_row, why_empty};
use crate::engine::{Address, Entry, Listing, absolute};

pub enum Pick {
    Open(PathBuf),
    /// For the path field.
    Type(String),
}

/// The `typed` path, spelled as the listing's are.
fn in_full(typed: &Path, address: Option<&Address>, listing: &Listing) -> PathBuf {
    // Only the far side knows where a relative path leads.
    let Some(address) = address.filter(|address| !address.path.starts_with('/')) else { return absolute(typed) };
    let name = address.far_path().file_name().unwrap_or_default().to_owned();
    let is_folder = address.path.is_empty() || address.path.ends_with('/') || listing.folder.ends_with(&name);
    if is_folder { listing.folder.clone() } else { listing.folder.join(name) }
}

pub fn ui(ui: &mut Ui, listing: &Listing, typed: &Path, address: Option<&Address>) -> Option<Pick> {
    let path = in_full(typed, address, listing);
    // A name that is being typed narrows the list.
    let is_whole = path == listing.folder || listing.entries.iter().any(|own| own.path.as_os_str() == path.as_os_str());
    let start = if is_whole { &[] } else { path.as_os_str().as_encoded_bytes() };
    let entries =
        Vec::from_iter(listing.entries.iter().filter(|own| own.path.as_os_str().as_encoded_bytes().starts_with(start)));
    if entries.is_empty() {
        why_empty(ui, if is_whole { "This folder is empty." } else { "No name in this folder begins so." });
    }
    ui.spacing_mut().item_spacing.y = 0.0;
    let list = ScrollArea::vertical().id_salt(&listing.folder).auto_shrink(false);
    let rows = list.show_rows(ui, ROW_HEIGHT, entries.len(), |ui, visible| {
        entries[visible].iter().fold(None, |pick, entry| row_ui(ui, entry, entry.path == path).or(pick))
    });
    rows.inner
}

fn row_ui(ui: &mut Ui, entry: &Entry, is_typed: bool) -> Option<Pick> {
    let spell = |path: &Path| if entry.is_folder { as_folder(path) } else { path.display().to_string() };
    let name = spell(Path::new(entry.path.file_name().unwrap_or_default()));
    let (row, inks) = (list_row(ui, &name, is_typed), ui.visuals());
    let (left, right) = (row.rect.left_center() + vec2(6.0, 0.0), row.rect.right_center() - vec2(14.0, 0.0));
    let ink = if entry.is_folder { inks.text_color() } else { inks.weak_text_color() };
    ui.painter().text(left, Align2::LEFT_CENTER, &name, FontId::proportional(13.0), ink);
    if entry.is_trace {
        ui.painter().text(right, Align2::RIGHT_CENTER, "trace", FontId::proportional(12.0), inks.hyperlink_color);
    }
    let row = row.on_hover_text(match entry {
        Entry { is_trace: true, .. } => "Click to open it",
        Entry { is_folder: true, .. } => "Click to list it",
        _ => "Double-click to open it",
    });
    if entry.is_trace && row.clicked() || !entry.is_folder && row.double_clicked() {
        Some(Pick::Open(entry.path.clone()))
    } else {
        row.clicked().then(|| Pick::Type(spell(&entry.path)))
    }
}
