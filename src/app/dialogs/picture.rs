//! The choices for a figure, and a preview of the very figure that they give.

use egui::{DragValue, Rect, Sense, TextureHandle, Ui, vec2};

use crate::app::action::{Action, Actions};
use crate::app::document::Sight;
use crate::app::pictures::{paint_texture, upload_for_shrinking};
use crate::app::widgets::{fade_unless, named_area};
use crate::engine::{FigureRequest, Request, Topic};
use crate::files::typed_path;
use crate::render::figure::{FigureFormat, LEAST_SIZE, text_sizes, usual_text_size};
use crate::render::raster::MAX_SIDE;
use crate::render::{Image, Theme};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PictureOptions {
    pub size: [usize; 2],
    pub text_size: Option<u16>,
    pub theme: Theme,
}

const PRESETS: [(&str, [usize; 2], Option<u16>, &str); 3] = [
    ("Slide", [1600, 900], None, "For a screen"),
    ("Page", [2100, 900], Some(30), "7 inches wide at 300 dpi, with text of 7 points"),
    ("Column", [1000, 750], Some(30), "3.3 inches wide at 300 dpi, with text of 7 points"),
];

#[derive(Default)]
pub struct Preview(Option<(PictureOptions, TextureHandle)>);

impl PictureOptions {
    /// A larger figure gets no preview.
    pub const LONGEST_PREVIEW: usize = 4096;

    pub fn request(self, sight: &Sight, format: FigureFormat) -> Request {
        Request::Figure(FigureRequest {
            title: sight.document.title.clone(),
            size: self.size,
            text_size: self.text_size,
            spacing: sight.spacing,
            theme: self.theme,
            format,
            shows_events: sight.document.shows_events,
            shows_path: sight.document.shows_path && !sight.document.is_loading,
            region: sight.region.clone(),
            style: sight.style.clone(),
        })
    }

    /// The format is the ending of the `typed` path.
    pub fn format_ui(&mut self, ui: &mut Ui, typed: &mut String) {
        let path = typed_path(typed);
        for (format, name, about) in [
            (FigureFormat::Png, "PNG", "Pixels, for slides and the web"),
            (FigureFormat::Svg, "SVG", "Text and lines that stay sharp and can be edited, around the picture's pixels"),
        ] {
            if ui.radio(FigureFormat::of(&path) == Ok(format), name).on_hover_text(about).clicked() {
                *typed = path.with_extension(name.to_lowercase()).display().to_string();
            }
        }
        ui.separator();
        PictureOptions::theme_ui(ui, &mut self.theme);
    }

    pub fn size_ui(&mut self, ui: &mut Ui) {
        for (name, size, text_size, about) in PRESETS {
            ui.selectable_value(self, PictureOptions { size, text_size, ..*self }, name).on_hover_text(about);
        }
        ui.separator();
        let about = "In pixels. Drag it or type it";
        for ((side, least), name) in self.size.iter_mut().zip(LEAST_SIZE).zip(["Width", "Height"]) {
            let (label, field) = (ui.label(name), ui.add(DragValue::new(side).range(least..=MAX_SIDE).speed(10)));
            field.labelled_by(label.id).on_hover_text(about);
        }
        let (label, mut text_size) = (ui.label("Text"), self.text_size.unwrap_or(usual_text_size(self.size) as u16));
        let field = ui.add(DragValue::new(&mut text_size).range(text_sizes(self.size)).speed(0.2));
        if field.labelled_by(label.id).on_hover_text(about).changed() {
            self.text_size = Some(text_size);
        }
    }

    pub fn theme_ui(ui: &mut Ui, theme: &mut Theme) {
        ui.radio_value(theme, Theme::Light, "On white").on_hover_text("Dark text, for paper");
        ui.radio_value(theme, Theme::Dark, "On dark").on_hover_text("Light text, for dark slides");
    }
}

impl Preview {
    pub fn receive(&mut self, context: &egui::Context, options: PictureOptions, image: Image) {
        self.0 = Some((options, upload_for_shrinking(context, image)));
    }

    pub fn ui(&self, ui: &mut Ui, options: PictureOptions) {
        let height = (ui.content_rect().height() - 315.0).clamp(60.0, 400.0);
        let (room, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
        ui.painter().rect_filled(room, 4.0, ui.visuals().faint_bg_color);
        match self.0.as_ref().filter(|_| can_show(ui, options)) {
            Some((shown, texture)) => {
                let (size, ui) = (texture.resolution_vec2(), &mut ui.new_child(egui::UiBuilder::new().max_rect(room)));
                let rect = Rect::from_center_size(room.center(), size * (room.shrink(6.0).size() / size).min_elem());
                fade_unless(ui, *shown == options);
                paint_texture(ui.painter(), texture, rect);
                named_area(ui, rect, &format!("Preview of {} by {}", shown.size[0], shown.size[1]), Sense::hover());
            }
            None => {
                let why = if can_show(ui, options) { "Drawing it…" } else { "It is too large for a preview." };
                let (font, ink) = (egui::TextStyle::Body.resolve(ui.style()), ui.visuals().weak_text_color());
                ui.painter().text(room.center(), egui::Align2::CENTER_CENTER, why, font, ink);
            }
        }
    }

    pub fn ask(ui: &Ui, options: PictureOptions, sight: &Sight, actions: &mut Actions) {
        if can_show(ui, options) {
            actions.push(Action::ask(Topic::Export, options.request(sight, FigureFormat::Png)));
        }
    }
}

fn can_show(ui: &Ui, options: PictureOptions) -> bool {
    let longest = ui.input(|input| input.max_texture_side).min(PictureOptions::LONGEST_PREVIEW);
    options.size.iter().all(|&side| side <= longest)
}
