//! Drives the window's own code, without a display, and times its frames.

use std::path::Path;
use std::time::Duration;

use egui::{Context, Event, Key, Modifiers, PointerButton, RawInput, Rect, pos2};
use traceloom::app::App;
use traceloom::engine::Cache;
use traceloom::saved_view::SavedView;

use crate::measure::timed;

fn thread_time() -> Duration {
    rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().unwrap()
}

/// Lays out and tessellates frames while a user opens, hovers, zooms, pans, filters and scrolls each pane; painting is the graphics
/// driver's work. Prints the median, 99th percentile and maximum in milliseconds, of the thread's own work and of the
/// time that passes, which includes waiting for a core.
pub fn print_frame_times(input: &Path) {
    let context = Context::default();
    let view = SavedView { trace: Some(input.to_owned()), ..SavedView::default() };
    let mut app = App::new(&context, view, Cache::standard().unwrap(), None);
    let (mut worked, mut passed) = (Vec::new(), Vec::new());
    let mut frame = |events: Vec<Event>| {
        let screen_rect = Some(Rect::from_min_max(pos2(0.0, 0.0), pos2(1920.0, 1080.0)));
        let before = thread_time();
        passed.push(timed(|| {
            let mut output = context.run_ui(RawInput { screen_rect, events, ..RawInput::default() }, |ui| app.ui(ui));
            output.textures_delta.clear();
            context.tessellate(output.shapes, output.pixels_per_point);
        }));
        worked.push(thread_time() - before);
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
    let (unit, phase, source) = (egui::MouseWheelUnit::Point, egui::TouchPhase::Move, egui::MouseWheelSource::Unknown);
    let wheel = Event::MouseWheel { unit, delta: egui::vec2(0.0, -3000.0), phase, source, modifiers };
    frame(key(Key::Home));
    for tab in [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6] {
        frame(key(tab));
        (0..60)
            .for_each(|step| frame(vec![Event::PointerMoved(pos2(300.0 + 5.0 * step as f32, 900.0)), wheel.clone()]));
    }
    let summary = |mut times: Vec<Duration>| {
        times.sort();
        [50, 99, 100].map(|percent| times[(times.len() - 1) * percent / 100].as_secs_f64() * 1e3)
    };
    println!("{:?}", [worked, passed].map(summary));
}
