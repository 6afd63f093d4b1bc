//! The window, driven as a user would drive it, and read through its accessibility tree.

use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers, PointerButton, Pos2, Rect, Role, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use traceloom::app::App;
use traceloom::cli::ScopeArgs;
use traceloom::engine::Source;
use traceloom::render::{ColourRule, Rgb, Theme};
use traceloom::settings::SettingsFile;
use traceloom::trace::Scratch;

use crate::program::*;
use crate::support::hpctoolkit::{thread, write_v4};

const WHOLE_SAMPLE: &str = "0 s to 9.41 s, 64 lanes in ranks 0-15";

struct Window(Harness<'static, Option<App>>);

impl Window {
    fn start(sandbox: &Sandbox, source: Source, scope: ScopeArgs, scale: f32) -> Window {
        let (scratch, settings) = (Scratch(sandbox.path("cache")), SettingsFile::in_folder(&sandbox.path("data")));
        let frame = move |ui: &mut egui::Ui, app: &mut Option<App>| {
            let new = || App::new(ui.ctx(), source.clone(), scope.clone(), scratch.clone(), Some(settings.clone()));
            app.get_or_insert_with(new).ui(ui);
        };
        let builder =
            Harness::builder().with_size([1400.0, 900.0]).with_pixels_per_point(scale).with_step_dt(1.0 / 60.0);
        let mut window = Window(builder.with_max_steps(10_000).build_ui_state(frame, None));
        window.settle();
        window
    }

    fn sample(sandbox: &Sandbox) -> Window {
        Window::start(sandbox, Source::Sample, ScopeArgs::default(), 1.0)
    }

    fn open(sandbox: &Sandbox) -> Window {
        Window::start(sandbox, Source::Path(sandbox.trace()), ScopeArgs::default(), 1.0)
    }

    /// Runs frames until the engine has had nothing to do for several in a row.
    fn settle(&mut self) {
        let (deadline, mut quiet) = (Instant::now() + Duration::from_secs(120), 0);
        while quiet < 5 {
            assert!(Instant::now() < deadline, "the window does not come to rest");
            self.0.step();
            quiet = if self.0.state().as_ref().unwrap().is_busy() { 0 } else { quiet + 1 };
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    fn texts(&self) -> Vec<String> {
        let text = |node: egui_kittest::Node| node.accesskit_node().label().or(node.accesskit_node().value());
        self.0.query_all_by(|_| true).filter_map(text).collect()
    }

    fn has(&self, part: &str) -> bool {
        self.texts().iter().any(|text| text.contains(part))
    }

    #[track_caller]
    fn expect(&self, part: &str) {
        assert!(self.has(part), "no `{part}` among {:#?}", self.texts());
    }

    fn click(&mut self, label: &str) {
        let exact = self.0.query_all_by_label(label).next();
        exact
            .or_else(|| self.0.query_all_by_label_contains(label).next())
            .unwrap_or_else(|| panic!("no {label}"))
            .click();
        self.settle();
    }

    fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.0.key_press_modifiers(modifiers, key);
        self.settle();
    }

    fn fill(&mut self, field: &str, text: &str) {
        self.0.get_by_role_and_label(Role::TextInput, field).focus();
        self.settle();
        self.press(Modifiers::COMMAND, Key::A);
        self.0.event(Event::Text(text.to_owned()));
        self.settle();
    }

    fn value(&self, field: &str) -> String {
        self.0.get_by_role_and_label(Role::TextInput, field).value().unwrap()
    }

    /// In points, whatever the display's scale.
    fn rect(&self, label: &str) -> Rect {
        let bounds = self.0.get_by_label(label).accesskit_node().raw_bounds().unwrap();
        Rect::from_x_y_ranges(bounds.x0 as f32..=bounds.x1 as f32, bounds.y0 as f32..=bounds.y1 as f32)
    }

    fn at(&self, label: &str, part: [f32; 2]) -> Pos2 {
        self.rect(label).lerp_inside(part)
    }

    fn hover(&mut self, pos: Pos2) {
        self.0.hover_at(pos);
        self.settle();
    }

    fn drag(&mut self, button: PointerButton, from: Pos2, to: Pos2) {
        let event = |pos, pressed| Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE };
        for event in [
            Event::PointerMoved(from),
            event(from, true),
            Event::PointerMoved(from.lerp(to, 0.5)),
            Event::PointerMoved(to),
            event(to, false),
        ] {
            self.0.event(event);
            self.0.step();
        }
        self.settle();
    }

    fn drag_in(&mut self, label: &str, from: [f32; 2], to: [f32; 2]) {
        self.drag(PointerButton::Primary, self.at(label, from), self.at(label, to));
    }

    fn filter(&mut self, expression: &str) {
        self.click("Filter ranks");
        self.fill("Expression", expression);
        self.press(Modifiers::NONE, Key::Enter);
    }

    /// The status bar's seconds and lanes.
    fn scope(&self) -> (f64, f64, String) {
        let status = self.texts().into_iter().find(|text| text.contains("s to ") && text.contains(", ")).unwrap();
        let ((from, to), lanes) =
            status.split_once(", ").map(|(time, lanes)| (time.split_once(" to ").unwrap(), lanes)).unwrap();
        let seconds = |text: &str| text.parse::<traceloom::trace::Nanos>().unwrap().0 as f64 / 1e9;
        (seconds(from), seconds(to), lanes.to_owned())
    }

    #[track_caller]
    fn expect_scope(&self, from: f64, to: f64, lanes: &str) {
        let scope = self.scope();
        assert!((scope.0 - from).abs() < 0.06 && (scope.1 - to).abs() < 0.06 && scope.2 == lanes, "{scope:?}");
        self.expect("exact");
    }
}

#[test]
fn the_sample_opens_exact_with_its_legend_and_then_rests() {
    let sandbox = Sandbox::new();
    let mut window = Window::sample(&sandbox);
    for part in [WHOLE_SAMPLE, "exact", "Open trace…", "relax_rows: 167 s, 27.8%", ".TAU application (idle): 173 s"] {
        window.expect(part);
    }
    assert!(!window.has("warning"));
    window.0.run();
    assert_eq!(window.0.run(), 1, "an idle window asks for no more frames");
}

#[test]
fn a_dragged_rectangle_zooms_both_axes_and_can_be_undone() {
    let sandbox = Sandbox::new();
    let mut window = Window::sample(&sandbox);
    window.drag_in("Timeline", [0.4, 5.1 / 16.0], [0.7, 5.85 / 16.0]);
    window.expect_scope(3.76, 6.59, "4 lanes in rank 5");
    window.click("Undo");
    window.expect(WHOLE_SAMPLE);
    window.press(Modifiers::COMMAND, Key::Y);
    window.expect_scope(3.76, 6.59, "4 lanes in rank 5");
    window.press(Modifiers::NONE, Key::Home);
    window.expect(WHOLE_SAMPLE);
}

#[test]
fn each_axis_zooms_alone_and_a_drag_may_leave_the_window() {
    let sandbox = Sandbox::new();
    let mut window = Window::sample(&sandbox);
    window.drag_in("Time ruler", [0.5, 0.5], [3.0, 9.0]);
    window.expect_scope(4.70, 9.41, "64 lanes in ranks 0-15");
    window.drag_in("Lane labels", [0.5, 0.49], [4.0, -1.0]);
    window.expect_scope(4.70, 9.41, "32 lanes in ranks 0-7");
}

#[test]
fn pinch_wheel_drag_and_keys_move_the_view() {
    let sandbox = Sandbox::new();
    let mut window = Window::sample(&sandbox);
    window.hover(window.at("Timeline", [0.25, 0.5]));
    window.0.event(Event::Zoom(4.0));
    window.settle();
    window.expect_scope(1.76, 4.12, "16 lanes in ranks 6-9");
    window.drag(PointerButton::Middle, window.at("Timeline", [0.75, 0.75]), window.at("Timeline", [0.25, 0.5]));
    window.expect_scope(2.94, 5.29, "16 lanes in ranks 7-10");
    window.press(Modifiers::NONE, Key::A);
    window.expect_scope(2.59, 4.94, "16 lanes in ranks 7-10");

    window.hover(window.at("Timeline", [0.001, 0.5]));
    let (unit, phase) = (egui::MouseWheelUnit::Point, egui::TouchPhase::Move);
    window.0.event(Event::MouseWheel {
        unit,
        delta: vec2(0.0, 120.0),
        phase,
        source: egui::MouseWheelSource::Unknown,
        modifiers: Modifiers::NONE,
    });
    window.0.run_steps(60);
    window.settle();
    window.expect_scope(2.59, 3.77, "16 lanes in ranks 7-10");
}

#[test]
fn hover_and_click_pick_the_same_place_at_every_display_scale() {
    let sandbox = tau_of(&[
        (0, 0, "0 +main, 100 -main"),
        (1, 0, "0 +main, 50 +solve, 50 +MPI_Wait(), 52 -MPI_Wait(), 60 -solve, 100 -main"),
    ]);
    for scale in [1.0, 1.5, 2.0] {
        let mut window = Window::start(&sandbox, Source::Path(sandbox.trace()), ScopeArgs::default(), scale);
        let spot = window.at("Timeline", [0.51, 0.52]);
        window.hover(spot);
        window.expect("Rank 1 at 5");
        window.expect("2.00 µs from 50.0");
        window.drag(PointerButton::Primary, spot, spot);
        window.expect("Depth 2: MPI_Wait()");
        window.click("Depth 1: solve");
        window.expect("solve: 10.0 µs, 5.0%");
        window.click("Undo");
        window.expect("solve: 8.00 µs, 4.0%");
    }
}

#[test]
fn the_filter_dialog_counts_live_and_applies() {
    let sandbox = Sandbox::new();
    let mut window = Window::sample(&sandbox);
    window.click("Filter ranks…");
    window.fill("Ranks", "4 - 6 12");
    window.fill("Threads", "0");
    assert_eq!(window.value("Expression"), "rank=4-6,12 thread=0");
    window.expect("Shows 4 of 64 lanes");
    window.click("Hide the lanes that match");
    window.expect("Shows 60 of 64 lanes");
    window.click("Every nth rank");
    window.click("Apply");
    window.expect_scope(0.0, 9.41, "16 lanes in ranks 0:12:4");
    window.expect("Filter ranks: 16 of 64 lanes");
    window.click("Undo");
    window.expect(WHOLE_SAMPLE);
}

#[test]
fn a_wrong_or_void_filter_is_explained_and_not_applied() {
    let sandbox = Sandbox::new();
    let mut window = Window::sample(&sandbox);
    window.filter("rank=3 thred=1");
    window.expect("At character 8: `thred` is not a property");
    window.fill("Expression", "rank=99");
    window.press(Modifiers::NONE, Key::Enter);
    window.expect("No lane matches. This trace has ranks 0-15, threads 0-3 and no GPU streams.");
    window.click("Cancel");
    window.expect(WHOLE_SAMPLE);

    let scope = ScopeArgs { lanes: Some("kind=gpu".into()), time: "2s..3s".parse().ok(), ..ScopeArgs::default() };
    let mut window = Window::start(&sandbox, Source::Sample, scope, 1.0);
    window.expect("`kind=gpu` was not applied");
    window.expect_scope(2.0, 3.0, "64 lanes in ranks 0-15");
    window.click("File");
    window.click("Open the sample");
    assert!(!window.has("not applied"), "it was about the trace before");
}

#[test]
fn check_boxes_write_the_expression_at_100_000_lanes() {
    let sandbox = Sandbox::new();
    let lanes: Vec<_> = (0..100_000).map(|lane| thread(lane / 4, lane % 4)).collect();
    write_v4(&sandbox.trace(), &small_stacks(), &lanes, |_| vec![(ORIGIN, 1), (ORIGIN + 1000, 0)]);
    let mut window = Window::open(&sandbox);
    window.click("Filter ranks…");
    assert!(window.texts().len() < 300, "only the rows in sight are laid out");
    for step in ["All lanes", "Node 2", "Unfold Node 1", "Unfold Rank 9", "Rank 9 Thread 3"] {
        window.click(step);
    }
    assert_eq!(window.value("Expression"), "rank=16-23 or rank=9 thread=3");
    window.expect("Shows 33 of 100,000 lanes");
}

#[test]
fn only_a_run_with_threads_has_a_thread_field() {
    let sandbox = tau_of(&[SMALL_CALLS[0], SMALL_CALLS[2]]);
    let mut window = Window::open(&sandbox);
    window.press(Modifiers::NONE, Key::F);
    assert!(window.has("Ranks") && !window.has("Threads"));
}

#[test]
fn the_minimap_box_is_right_under_a_scattered_filter_and_can_be_dragged() {
    let sandbox = Sandbox::new();
    let mut window = Window::sample(&sandbox);
    window.filter("rank=1,2,8,15");
    window.expect("16 of 64 lanes in ranks 1-2, 8, 15");
    window.drag_in("Mini-map", [0.3, 2.1 / 16.0], [0.5, 10.0 / 16.0]);
    let (from, to, lanes) = window.scope();
    assert_eq!(lanes, "8 lanes in ranks 2, 8");
    let (map, view) = (window.rect("Mini-map"), window.rect("View box"));
    let rank_at = |y: f32| (y - map.top()) / map.height() * 16.0;
    assert!(
        (rank_at(view.top()) - 2.0).abs() < 0.1 && (rank_at(view.bottom()) - 9.0).abs() < 0.1,
        "{view:?} in {map:?}"
    );

    window.drag(PointerButton::Primary, view.center(), view.center() + vec2(view.width(), 0.0));
    window.expect_scope(to, 2.0 * to - from, "8 lanes in ranks 2, 8");
    let view = window.rect("View box");
    window.drag(PointerButton::Primary, view.center(), view.center() + vec2(0.0, map.height()));
    window.expect_scope(to, 2.0 * to - from, "8 lanes in ranks 8, 15");
}

#[test]
fn the_function_list_sorts_searches_and_highlights() {
    let sandbox = tau_of(&SMALL_CALLS);
    let mut window = Window::open(&sandbox);
    let rows = |window: &Window| {
        let rows = window.texts().into_iter().filter(|text| text.ends_with('%'));
        rows.map(|row| row.split(':').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(rows(&window), ["<no activity>", "MPI_Wait()", "f", ".TAU application (idle)", ".TAU application"]);
    window.click("Sort by name");
    window.click("Sort by name");
    assert_eq!(rows(&window)[..2], ["MPI_Wait()", "f"]);
    window.click("MPI_Wait(): ");
    window.expect("Highlighting MPI_Wait");
    window.press(Modifiers::NONE, Key::Escape);
    assert!(!window.has("Highlighting"));
    window.fill("Find a function", "wait");
    assert_eq!(rows(&window), ["MPI_Wait()"]);
}

#[test]
fn a_highlight_follows_its_function_to_other_levels_or_ends() {
    let sandbox = tau_of(&[(0, 0, "0 +main, 1 +f, 2 +g, 3 -g, 4 -f, 5 -main")]);
    let mut window = Window::open(&sandbox);
    window.click("f: ");
    window.press(Modifiers::NONE, Key::OpenBracket);
    window.expect("main: 5.00 µs");
    window.expect("Highlighting f");
    window.press(Modifiers::NONE, Key::L);
    window.click("main: ");
    window.click("Level");
    window.click("group");
    window.click("user: ");
    window.press(Modifiers::NONE, Key::L);
    assert!(!window.has("Highlighting"));
}

#[test]
fn a_swatch_edits_its_colour() {
    let sandbox = tau_of(&SMALL_CALLS);
    let mut window = Window::open(&sandbox);
    window.click("Colour of MPI_Wait()");
    window.fill("Hex code", "#0a1b2c");
    drop(window);
    let rules = SettingsFile::in_folder(&sandbox.path("data")).load().unwrap().rules;
    assert_eq!(rules, [ColourRule { pattern: "MPI_Wait()".into(), colour: Rgb([0x0a, 0x1b, 0x2c]), exact: true }]);
}

#[test]
fn a_key_pans_by_at_least_one_lane() {
    let sandbox = Sandbox::new();
    let mut window = Window::sample(&sandbox);
    window.drag_in("Lane labels", [0.5, 0.002], [0.5, 0.011]);
    window.press(Modifiers::NONE, Key::ArrowDown);
    window.expect_scope(0.0, 9.41, "Rank 0 Thread 1");
}

#[test]
fn rules_theme_and_recent_files_persist() {
    let sandbox = Sandbox::with_sample();
    let mut window = Window::open(&sandbox);
    window.click("View");
    window.click("Light");
    window.press(Modifiers::NONE, Key::C);
    for (field, pattern) in [("Pattern of rule 1", "MPI_*send*"), ("Pattern of rule 2", "MPI_I*")] {
        window.click("Add a rule");
        window.fill(field, pattern);
    }
    window.expect("2 of 3 functions");
    drop(window);

    let saved = SettingsFile::in_folder(&sandbox.path("data")).load().unwrap();
    assert_eq!(saved.rules.iter().map(|rule| &rule.pattern).collect::<Vec<_>>(), ["MPI_*send*", "MPI_I*"]);
    assert_eq!((saved.theme, &saved.recent[..]), (Theme::Light, &[sandbox.trace()][..]));
    let mut window = Window::sample(&sandbox);
    window.click("File");
    window.click("Open recent");
    window.click(sandbox.trace().to_str().unwrap());
    assert!(!window.has("Sample"));
}

#[test]
fn the_open_dialog_browses_and_reports_what_it_cannot_open() {
    let sandbox = tau_of(&SMALL_CALLS);
    std::fs::create_dir(sandbox.path("void")).unwrap();
    let mut window = Window::sample(&sandbox);
    window.click("Open trace…");
    window.fill("Path", &format!(" '{}' ", sandbox.path("void").display()));
    window.press(Modifiers::NONE, Key::Enter);
    window.expect("void: the folder is empty");
    window.expect(WHOLE_SAMPLE);
    window.click("Up");
    window.click("trace/");
    window.expect("3 lanes in ranks 0-1");
}

#[test]
fn a_dropped_file_opens_with_its_warnings() {
    #[derive(Debug)]
    struct Dropped(std::path::PathBuf);
    impl egui::DroppedFile for Dropped {
        fn path(&self) -> &std::path::Path {
            &self.0
        }

        fn bytes(&self) -> Result<Vec<u8>, String> {
            std::fs::read(&self.0).map_err(|error| error.to_string())
        }
    }
    let sandbox = tau_of(&[(0, 0, "0 +main, 5 +f")]);
    let mut window = Window::sample(&sandbox);
    window.0.input_mut().dropped_files.push(std::sync::Arc::new(Dropped(sandbox.path("trace/events.0.edf"))));
    window.settle();
    window.expect("1 warning");
    window.expect("tautrace.0.0.0.trc: the trace ends inside open calls");
}

#[test]
fn a_database_without_a_trace_says_so_and_help_lists_the_keys() {
    let sandbox = small_v4();
    sandbox.remove("trace.db");
    let mut window = Window::open(&sandbox);
    window.expect("no trace was recorded");
    window.press(Modifiers::NONE, Key::F1);
    window.expect("Left  or  A");
}

#[test]
fn a_trace_of_one_instant_can_be_shown_and_zoomed() {
    let sandbox = tau_of(&[(0, 0, "0 +main, 0 -main")]);
    let mut window = Window::open(&sandbox);
    window.drag_in("Timeline", [0.2, 0.2], [0.8, 0.8]);
    window.drag_in("Mini-map", [0.2, 0.2], [0.8, 0.8]);
    window.press(Modifiers::NONE, Key::Plus);
    window.expect("main: 0 ns");
    window.expect("exact");
}
