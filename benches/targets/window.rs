//! Drives the window's own code, without a display, and times its frames.

use std::cell::RefCell;
use std::path::Path;
use std::time::Duration;

use egui::{Context, Event, Key, Modifiers, PointerButton, RawInput, Rect, pos2};
use traceloom::app::App;
use traceloom::engine::Cache;
use traceloom::saved_view::SavedView;

use crate::FRAMES;
use crate::measure::{medians, peak_private_memory};
use crate::report::{judged, time_within};
use crate::subject::Subject;

const TABLE: &str = "The window, and private memory";

pub fn benchmark(subject: &Subject) {
    let from_empty_cache = &mut || {
        subject.empty_cache();
        subject.first_pictures()[0]
    };
    let [first, again] = medians([from_empty_cache, &mut || subject.first_pictures()[0]]);
    subject.add(TABLE, "First preview", time_within(first, 200.0));
    subject.add(TABLE, "On opening again", time_within(again, 200.0));
    let (mut window, output) =
        (subject.command(std::env::current_exe().unwrap()), subject.scratch.path().join("frames"));
    window.arg(FRAMES).arg(&subject.path).stdout(std::fs::File::create(&output).unwrap());
    let peaks = [&mut window, &mut subject.render(&subject.path)].map(|command| {
        subject.empty_cache();
        peak_private_memory(command)
    });
    let [median, most_of_them, most, moving]: [f64; 4] =
        serde_json::from_slice(&std::fs::read(output).unwrap()).unwrap();
    let frames = judged(format!("{median:.1}, {most_of_them:.1}, {most:.1} ms"), most_of_them <= 4.0);
    subject.add(TABLE, "Frames: median, 99%, most", frames);
    subject.add(TABLE, "Most in a zoom or drag", time_within(moving, 4.0));
    for (column, peak) in ["Memory of the window", "Of `render`"].into_iter().zip(peaks) {
        subject.add(TABLE, column, peak.map(|peak| judged(format!("{peak:.0} MB"), peak <= 300.0)).unwrap_or_default());
    }
}

fn thread_time() -> Duration {
    rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().unwrap()
}

/// Lays out and tessellates frames while a user opens, hovers, zooms, pans, changes the level, searches, filters and
/// scrolls each pane; painting is the graphics driver's work. Prints the median, 99th percentile and maximum of the
/// thread's own work in milliseconds, and the maximum while zooming and panning.
pub fn print_frame_times(input: &Path) {
    let context = Context::default();
    let view = SavedView { trace: Some(input.to_owned()), ..SavedView::default() };
    let app = RefCell::new(App::new(&context, view, Cache::standard().unwrap(), None));
    let worked = RefCell::new(Vec::new());
    let frame = |events: Vec<Event>| {
        let screen_rect = Some(Rect::from_min_max(pos2(0.0, 0.0), pos2(1920.0, 1080.0)));
        let (before, input) = (thread_time(), RawInput { screen_rect, events, ..RawInput::default() });
        let mut output = context.run_ui(input, |ui| app.borrow_mut().ui(ui));
        output.textures_delta.clear();
        context.tessellate(output.shapes, output.pixels_per_point);
        worked.borrow_mut().push(thread_time() - before);
        std::thread::sleep(Duration::from_millis(12));
    };
    let modifiers = Modifiers::NONE;
    let key = |key| vec![Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers }];
    let at = |step: usize| pos2(400.0 + 8.0 * step as f32, 300.0 + 3.0 * step as f32);
    let button =
        |step, pressed| vec![Event::PointerButton { pos: at(step), button: PointerButton::Middle, pressed, modifiers }];
    (0..80).for_each(|step| frame(vec![Event::PointerMoved(at(step))]));
    while app.borrow().is_busy() {
        frame(Vec::new());
        std::thread::sleep(Duration::from_millis(50));
    }
    let before_moving = worked.borrow().len();
    (0..80).for_each(|_| frame(vec![Event::Zoom(1.08)]));
    frame(button(79, true));
    (0..80).rev().for_each(|step| frame(vec![Event::PointerMoved(at(step))]));
    frame(button(0, false));
    let moving = *worked.borrow()[before_moving..].iter().max().unwrap();
    for step in [Key::CloseBracket, Key::OpenBracket, Key::L, Key::Slash] {
        frame(key(step));
        (0..10).for_each(|_| frame(Vec::new()));
    }
    "MPI".chars().for_each(|typed| frame(vec![Event::Text(typed.into())]));
    for step in [Key::Enter, Key::F3, Key::Escape, Key::Escape] {
        frame(key(step));
        (0..10).for_each(|_| frame(Vec::new()));
    }
    frame(key(Key::F));
    (0..10).for_each(|_| frame(Vec::new()));
    "0-15,32:200:3".chars().for_each(|typed| frame(vec![Event::Text(typed.into())]));
    frame(key(Key::Enter));
    (0..40).for_each(|_| frame(Vec::new()));
    let (unit, phase, source) = (egui::MouseWheelUnit::Point, egui::TouchPhase::Move, egui::MouseWheelSource::Unknown);
    let wheel = Event::MouseWheel { unit, delta: egui::vec2(0.0, -3000.0), phase, source, modifiers };
    frame(key(Key::Home));
    for tab in [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6, Key::Num9] {
        frame(key(tab));
        (0..60)
            .for_each(|step| frame(vec![Event::PointerMoved(pos2(300.0 + 5.0 * step as f32, 900.0)), wheel.clone()]));
    }
    let mut worked = worked.take();
    worked.sort();
    let [median, most_of_them, most] = [50, 99, 100].map(|percent| worked[(worked.len() - 1) * percent / 100]);
    println!("{:?}", [median, most_of_them, most, moving].map(|time| time.as_secs_f64() * 1e3));
}
