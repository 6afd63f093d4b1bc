//! Starts the native window, with OpenGL or without, or says why there cannot be one.

mod display;
mod painter;
mod screen;
mod software;

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{App, SshQuestions, Start};
use crate::engine::{Cache, Source};
use crate::saved_view::SavedView;
use crate::settings::SettingsFile;

const WITHOUT_A_WINDOW: &str = "To see a trace that is here, run `traceloom HOST:PATH` on your own machine. The \
                                commands, such as profile, findings and render, need no window; see `traceloom --help`";
const NO_GL: &str = "TRACELOOM_NO_GL";

/// Until then, a panic is the windowing library's way to say that the display lacks something.
static HAS_WINDOW: AtomicBool = AtomicBool::new(false);

impl eframe::App for App {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        App::ui(self, ui);
    }
}

/// Returns when the window is closed.
pub fn launch(view: SavedView, rival: Option<PathBuf>, library: Option<PathBuf>) -> Result<(), String> {
    let cache = Cache::standard()?;
    let (is_named, library) = (library.is_some(), library.or_else(crate::library::standard_path));
    let has_library = is_named || library.as_ref().is_some_and(|file| file.exists());
    let start = if has_library && rival.is_none() && view == SavedView::default() {
        Start::Library
    } else {
        Start::View(Box::new(view))
    };
    let create = |context: &egui::Context| {
        HAS_WINDOW.store(true, Relaxed);
        context.add_font_provider(Arc::new(egui_system_font_provider::SystemFontProvider::new()));
        let ssh_questions = std::env::current_exe().ok().map(|program| SshQuestions::listen(context, program));
        let mut app = App { ssh_questions, ..App::starting(context, start, cache, SettingsFile::standard(), library) };
        rival.into_iter().for_each(|path| app.compare_with(context, Source::at(path)));
        app
    };
    display::check_libraries().and_then(|()| run(create)).map_err(|cause| match HAS_WINDOW.load(Relaxed) {
        true => format!("the window was lost: {cause}"),
        false => format!("cannot open a window: {cause}. {WITHOUT_A_WINDOW}"),
    })
}

fn run(create: impl FnOnce(&egui::Context) -> App) -> Result<(), String> {
    let viewport = egui::ViewportBuilder::default()
        .with_title("Traceloom")
        .with_app_id("traceloom")
        .with_icon(eframe::icon_data::from_png_bytes(include_bytes!("../../../assets/icon.png")).unwrap_or_default())
        .with_inner_size([1500.0, 900.0])
        .with_min_inner_size([760.0, 480.0]);
    let uses_gl = std::env::var_os(NO_GL).is_none_or(|value| value.is_empty() || value == "0");
    let show = || match uses_gl {
        true => {
            // Dithering would change the picture's pixels. Fonts are seen to for both kinds of window alike.
            let options =
                eframe::NativeOptions { viewport, dithering: false, system_font_fallback: false, ..Default::default() };
            let create: eframe::AppCreator = Box::new(|creation| Ok(Box::new(create(&creation.egui_ctx))));
            eframe::run_native("Traceloom", options, create).map_err(|error| error.to_string())
        }
        false => software::run(viewport, create).map_err(|error| error.to_string()),
    };
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if HAS_WINDOW.load(Relaxed) {
            usual_hook(panic)
        }
    }));
    let outcome = panic::catch_unwind(AssertUnwindSafe(show)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        Err(text.unwrap_or("the display cannot be used").to_owned())
    });
    match outcome {
        Err(_) if uses_gl && !HAS_WINDOW.load(Relaxed) => start_again_without_gl().map_err(|error| error.to_string()),
        Err(cause) => Err(display::diagnose().unwrap_or(cause)),
        Ok(()) => Ok(()),
    }
}

/// A process gets only one event loop.
fn start_again_without_gl() -> std::io::Result<()> {
    let mut again = Command::new(std::env::current_exe()?);
    again.args(std::env::args_os().skip(1)).env(NO_GL, "1");
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(&mut again));
    #[cfg(not(unix))]
    std::process::exit(again.status()?.code().unwrap_or(1))
}
