//! The window's two themes, in the colours that figures have too.

use egui::{Color32, Context, CornerRadius, FontId, Stroke, TextStyle, Visuals, vec2};

use crate::render::{Rgb, Theme};

pub fn colour(Rgb([red, green, blue]): Rgb) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

fn egui_theme(theme: Theme) -> egui::Theme {
    if theme == Theme::Dark { egui::Theme::Dark } else { egui::Theme::Light }
}

pub fn set_theme(context: &Context, theme: Theme) {
    context.set_theme(egui_theme(theme));
}

pub fn install(context: &Context, chosen: Theme) {
    for theme in [Theme::Light, Theme::Dark] {
        context.style_mut_of(egui_theme(theme), |style| {
            style.visuals = visuals(theme);
            style.text_styles.insert(TextStyle::Heading, FontId::proportional(17.0));
            style.text_styles.insert(TextStyle::Small, FontId::proportional(11.5));
            style.spacing.button_padding = vec2(8.0, 3.0);
            style.spacing.item_spacing = vec2(8.0, 5.0);
            style.spacing.interact_size.y = 22.0;
            style.interaction.selectable_labels = false;
            style.interaction.tooltip_delay = 0.25;
        });
    }
    set_theme(context, chosen);
}

fn visuals(theme: Theme) -> Visuals {
    let colours = theme.colours();
    let (paper, text, accent) = (colour(colours.paper), colour(colours.text), colour(colours.accent));
    let shade = |amount: f32| paper.lerp_to_gamma(colour(colours.line), amount);
    let mut visuals = egui_theme(theme).default_visuals();
    // Blinking would keep an idle window painting.
    visuals.text_cursor.blink = false;
    visuals.panel_fill = paper;
    visuals.window_fill = paper;
    visuals.window_stroke = Stroke::new(1.0, shade(0.7));
    visuals.faint_bg_color = shade(0.12);
    visuals.extreme_bg_color = if theme == Theme::Dark { colour(crate::render::CANVAS) } else { shade(0.12) };
    visuals.weak_text_color = Some(colour(colours.faint_text));
    visuals.selection.bg_fill = paper.lerp_to_gamma(accent, 0.28);
    visuals.selection.stroke = Stroke::new(1.0, text);
    visuals.hyperlink_color = accent;
    visuals.warn_fg_color =
        if theme == Theme::Dark { Color32::from_rgb(0xf2, 0xb8, 0x4b) } else { Color32::from_rgb(0x9a, 0x5b, 0) };
    visuals.error_fg_color =
        if theme == Theme::Dark { Color32::from_rgb(0xff, 0x82, 0x7a) } else { Color32::from_rgb(0xc0, 0x1c, 0x28) };
    let widgets = &mut visuals.widgets;
    widgets.noninteractive.bg_stroke = Stroke::new(1.0, shade(0.45));
    for (widget, fill) in [
        (&mut widgets.noninteractive, 0.0),
        (&mut widgets.inactive, 0.32),
        (&mut widgets.hovered, 0.55),
        (&mut widgets.active, 0.75),
        (&mut widgets.open, 0.45),
    ] {
        (widget.bg_fill, widget.weak_bg_fill) = (shade(fill), shade(fill));
        widget.fg_stroke.color = text;
        widget.corner_radius = CornerRadius::same(4);
    }
    visuals
}
