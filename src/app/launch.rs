//! Starts the native window, or says why there cannot be one.

use std::path::PathBuf;

use super::{App, Start};
use crate::engine::{Cache, Source};
use crate::saved_view::SavedView;
use crate::settings::SettingsFile;

const WITHOUT_A_WINDOW: &str = "The commands, such as profile, findings and render, need none; see `traceloom --help`";

impl eframe::App for App {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        App::ui(self, ui);
    }
}

/// Returns when the window is closed.
pub fn launch(view: SavedView, rival: Option<PathBuf>, library: Option<PathBuf>) -> Result<(), String> {
    let viewport = egui::ViewportBuilder::default()
        .with_title("Traceloom")
        .with_app_id("traceloom")
        .with_inner_size([1500.0, 900.0])
        .with_min_inner_size([760.0, 480.0]);
    // Dithering would change the picture's pixels.
    let options = eframe::NativeOptions { viewport, dithering: false, ..Default::default() };
    let cache = Cache::standard()?;
    let (is_named, library) = (library.is_some(), library.or_else(crate::library::standard_path));
    let has_library = is_named || library.as_ref().is_some_and(|file| file.exists());
    let start = if has_library && rival.is_none() && view == SavedView::default() {
        Start::Library
    } else {
        Start::View(Box::new(view))
    };
    let create: eframe::AppCreator = Box::new(|creation| {
        let mut app = App::starting(&creation.egui_ctx, start, cache, SettingsFile::standard(), library);
        rival.into_iter().for_each(|path| app.compare_with(&creation.egui_ctx, Source::Path(path)));
        Ok(Box::new(app))
    });
    let run = || eframe::run_native("Traceloom", options, create).map_err(describe);
    check_display().and_then(|()| run()).map_err(|cause| format!("cannot open a window: {cause}. {WITHOUT_A_WINDOW}"))
}

fn describe(error: eframe::Error) -> String {
    match error {
        // Its own text is a path inside the library.
        eframe::Error::WinitEventLoop(_) => match std::env::var("DISPLAY") {
            Ok(display) => format!("the display {display} does not answer"),
            Err(_) => "the display does not answer".to_owned(),
        },
        other => format!("OpenGL is not usable on this display ({other})"),
    }
}

/// The windowing library loads these when it runs, and panics or does not say which if one is missing.
fn check_display() -> Result<(), String> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let libraries: &[&str] = if !cfg!(target_os = "linux") {
        &[]
    } else if is_set("WAYLAND_DISPLAY") || is_set("WAYLAND_SOCKET") {
        &["libxkbcommon.so.0", "libwayland-client.so.0"]
    } else if is_set("DISPLAY") {
        &[
            "libxkbcommon.so.0", "libxkbcommon-x11.so.0", "libX11.so.6", "libX11-xcb.so.1", "libXcursor.so.1",
            "libXi.so.6",
        ]
    } else {
        return Err("there is no display (neither DISPLAY nor WAYLAND_DISPLAY is set)".to_owned());
    };
    // SAFETY: loading runs a library's initialisers, and these are the system libraries that the window loads next.
    let missing =
        libraries.iter().find(|&&name| unsafe { libloading::Library::new(name) }.map(std::mem::forget).is_err());
    missing.map_or(Ok(()), |name| Err(format!("the library {name} is not installed")))
}
