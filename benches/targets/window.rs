//! Drives the window's own code, without a display, and times its frames.

use std::path::Path;
use std::time::Duration;

use egui::{Context, Event, Key, Modifiers, PointerButton, RawInput, Rect, pos2};
use traceloom::app::App;
use traceloom::engine::Source;
use traceloom::load::default_scratch;

use crate::measure::timed;

/// The median and the 99th percentile, in milliseconds, of laying out and tessellating a frame while the user opens,
/// hovers, zooms, pans and filters. Painting is the graphics driver's work and is left out.
pub fn print_frame_times(input: &Path) {
    let context = Context::default();
    let mut app = App::new(&context, Source::Path(input.to_owned()), Default::default(), default_scratch(), None);
    let mut times = Vec::new();
    let mut frame = |events: Vec<Event>| {
        let screen_rect = Some(Rect::from_min_max(pos2(0.0, 0.0), pos2(1920.0, 1080.0)));
        times.push(timed(|| {
            let mut output = context.run_ui(RawInput { screen_rect, events, ..RawInput::default() }, |ui| app.ui(ui));
            output.textures_delta.clear();
            context.tessellate(output.shapes, output.pixels_per_point);
        }));
        std::thread::sleep(Duration::from_millis(12));
    };
    let modifiers = Modifiers::NONE;
    let key = |key| vec![Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers }];
    let at = |step: usize| pos2(400.0 + 8.0 * step as f32, 300.0 + 3.0 * step as f32);
    let button =
        |step, pressed| vec![Event::PointerButton { pos: at(step), button: PointerButton::Middle, pressed, modifiers }];
    (0..80).for_each(|step| frame(vec![Event::PointerMoved(at(step))]));
    (0..80).for_each(|_| frame(vec![Event::Zoom(1.08)]));
    frame(button(79, true));
    (0..80).rev().for_each(|step| frame(vec![Event::PointerMoved(at(step))]));
    frame(button(0, false));
    frame(key(Key::F));
    (0..10).for_each(|_| frame(Vec::new()));
    "0-15,32:200:3".chars().for_each(|typed| frame(vec![Event::Text(typed.into())]));
    frame(key(Key::Enter));
    (0..40).for_each(|_| frame(Vec::new()));
    times.sort();
    println!("{:?}", [times.len() / 2, times.len() * 99 / 100].map(|index| times[index].as_secs_f64() * 1e3));
}
