//! The event loop of a window that is drawn on the CPU.

use std::error::Error;
use std::rc::Rc;
use std::time::{Duration, Instant};

use egui::{Context, ViewportBuilder, ViewportEvent, ViewportId, ViewportInfo};
use egui_winit::winit::application::ApplicationHandler;
use egui_winit::winit::event::WindowEvent;
use egui_winit::winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use egui_winit::winit::window::{Window, WindowId};

use super::painter::Painter;
use super::screen::Screen;
use crate::app::App;

const BETWEEN_FRAMES: Duration = Duration::from_millis(16);
const LARGEST_TEXTURE: usize = 16_384;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

struct Host<F> {
    context: Context,
    viewport: ViewportBuilder,
    create: Option<F>,
    shown: Option<Shown>,
    last_frame: Instant,
    next_frame: Option<Instant>,
    outcome: Outcome,
}

struct Shown {
    app: App,
    input: egui_winit::State,
    info: ViewportInfo,
    painter: Painter,
    screen: Screen,
    window: Rc<Window>,
}

pub fn run(viewport: ViewportBuilder, create: impl FnOnce(&Context) -> App) -> Outcome {
    let (events, context) = (EventLoop::<Instant>::with_user_event().build()?, Context::default());
    let proxy = parking_lot::Mutex::new(events.create_proxy());
    context.set_request_repaint_callback(move |wish| {
        let _ = Instant::now().checked_add(wish.delay).map(|time| proxy.lock().send_event(time));
    });
    let (create, last_frame) = (Some(create), Instant::now());
    let mut host =
        Host { context, viewport, create, shown: None, last_frame, next_frame: Some(last_frame), outcome: Ok(()) };
    events.run_app(&mut host)?;
    host.outcome
}

impl Shown {
    fn new(context: &Context, window: Window, create: impl FnOnce(&Context) -> App) -> Outcome<Shown> {
        let (window, mut info) = (Rc::new(window), ViewportInfo::default());
        let (screen, scale) = (Screen::of(&window)?, Some(window.scale_factor() as f32));
        let input = egui_winit::State::new(
            context.clone(),
            ViewportId::ROOT,
            &window,
            scale,
            window.theme(),
            Some(LARGEST_TEXTURE),
        );
        egui_winit::update_viewport_info(&mut info, context, &window, true);
        Ok(Shown { app: create(context), input, info, painter: Painter::default(), screen, window })
    }

    /// Gives whether the window is to stay.
    fn frame(&mut self, context: &Context) -> Outcome<bool> {
        egui_winit::update_viewport_info(&mut self.info, context, &self.window, false);
        let mut input = self.input.take_egui_input(&self.window);
        input.viewports.insert(ViewportId::ROOT, self.info.clone());
        let output = context.run_ui(input, |ui| self.app.ui(ui));
        self.input.handle_platform_output(&self.window, output.platform_output);
        let commands = output.viewport_output.into_values().flat_map(|viewport| viewport.commands);
        egui_winit::process_viewport_commands(context, &mut self.info, commands, &self.window, &mut Vec::new());
        let (size, scale) = (self.window.inner_size(), output.pixels_per_point);
        let (size, meshes) =
            ([size.width, size.height].map(|side| side as usize), context.tessellate(output.shapes, scale));
        self.screen.show(self.painter.paint(size, scale, &meshes, output.textures_delta), size)?;
        Ok(!self.info.events.contains(&ViewportEvent::Close))
    }
}

impl<F> Host<F> {
    fn paint_at(&mut self, time: Instant) {
        let time = time.max(self.last_frame + BETWEEN_FRAMES);
        self.next_frame = Some(self.next_frame.map_or(time, |next| next.min(time)));
    }

    fn end(&mut self, events: &ActiveEventLoop, outcome: Outcome) {
        (self.shown, self.outcome) = (None, outcome);
        events.exit();
    }
}

impl<F: FnOnce(&Context) -> App> ApplicationHandler<Instant> for Host<F> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let Some(create) = self.create.take() else { return };
        if let Some(monitor) = events.primary_monitor().or_else(|| events.available_monitors().next()) {
            let room = monitor.size().to_logical::<f32>(monitor.scale_factor());
            self.viewport.inner_size =
                self.viewport.inner_size.map(|size| size.min(egui::vec2(room.width, room.height)));
        }
        let window = egui_winit::create_window(&self.context, events, &self.viewport);
        match window.map_err(Into::into).and_then(|window| Shown::new(&self.context, window, create)) {
            Ok(shown) => self.shown = Some(shown),
            Err(error) => self.end(events, Err(error)),
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, time: Instant) {
        self.paint_at(time);
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(shown) = &mut self.shown else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => return self.end(events, Ok(())),
            // Only the display asks for that, when it has lost what the window showed.
            WindowEvent::RedrawRequested => shown.screen.forget(),
            _ => {}
        }
        if shown.input.on_window_event(&shown.window, &event).repaint {
            self.paint_at(Instant::now());
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if let Some(shown) = &mut self.shown
            && self.next_frame.take_if(|time| *time <= Instant::now()).is_some()
        {
            self.last_frame = Instant::now();
            match shown.frame(&self.context) {
                Ok(true) => {}
                ended => self.end(events, ended.map(drop)),
            }
        }
        events.set_control_flow(self.next_frame.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }
}
