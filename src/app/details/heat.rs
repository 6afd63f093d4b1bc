//! Values as colours, for the communication matrix and a counter's heat map.

use std::sync::LazyLock;

use egui::{Context, Rect, TextureHandle, TextureOptions, Ui};

use crate::app::pictures::{paint_texture, upload_with};
use crate::app::widgets::Screen;
use crate::render::{Align, Area, CANVAS, Colours, Image, Rgb, Surface};

/// Viridis without its darkest part, so that the least value differs from none.
static SHADES: LazyLock<[Rgb; 256]> = LazyLock::new(|| {
    std::array::from_fn(|step| Rgb(colorous::VIRIDIS.eval_continuous(0.08 + 0.92 * step as f64 / 255.0).into_array()))
});

pub struct Heat {
    texture: TextureHandle,
    least: f64,
    most: f64,
}

impl Heat {
    /// `values` go row by row, and are not a number where there is none. `None` if there is no value at all.
    pub fn new(context: &Context, width: usize, values: &[f64], is_logarithmic: bool) -> Option<Heat> {
        let known = values.iter().copied().filter(|value| !value.is_nan());
        let (least, most) =
            known.map(|value| (value, value)).reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)))?;
        let scaled = |value: f64| if is_logarithmic { value.ln_1p() } else { value };
        let (floor, range) = (scaled(least), scaled(most) - scaled(least));
        let shades = SHADES.map(Rgb::pixel);
        let shade = |value: f64| if range > 0.0 { ((scaled(value) - floor) / range * 255.0) as u8 } else { 160 };
        let pixels =
            values.iter().map(|&value| if value.is_nan() { CANVAS.pixel() } else { shades[usize::from(shade(value))] });
        Some(Heat {
            texture: upload_with(
                context,
                Image { width, height: values.len() / width, pixels: pixels.collect() },
                TextureOptions::NEAREST,
            ),
            least,
            most,
        })
    }

    pub fn paint(&self, ui: &Ui, rect: Rect, clip: Rect) {
        paint_texture(&ui.painter_at(clip), &self.texture, rect);
    }

    /// The scale, between its least and its greatest value.
    pub fn legend_ui(&self, ui: &mut Ui, text_of: impl Fn(f64) -> String, colours: &Colours) {
        const STEPS: usize = 32;
        let ([least, most], mut screen) = ([self.least, self.most].map(text_of), Screen::new(ui.painter().clone()));
        let [before, after] = [&least, &most].map(|text| screen.text_width(text, 11.5) + 5.0);
        let (rect, response) =
            ui.allocate_exact_size(egui::vec2(before + 2.0 * STEPS as f32 + after, 12.0), egui::Sense::hover());
        response.widget_info(|| {
            egui::WidgetInfo::labeled(egui::Role::Label, true, format!("Colours from {least} to {most}"))
        });
        screen.text([rect.left(), rect.center().y], Align::Left, &least, 11.5, colours.faint_text);
        screen.text([rect.right(), rect.center().y], Align::Right, &most, 11.5, colours.faint_text);
        for step in 0..STEPS {
            let shade = if self.least < self.most { step * 255 / (STEPS - 1) } else { 160 };
            screen.fill(
                Area::sized(rect.left() + before + 2.0 * step as f32, rect.top(), 2.0, rect.height()),
                SHADES[shade],
            );
        }
    }
}
