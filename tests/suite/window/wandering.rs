//! Long sequences of random actions.

use egui::{Event, Key, Modifiers, MouseWheelSource, MouseWheelUnit, PointerButton, TouchPhase, pos2, vec2};
use traceloom::engine::Source;

use super::Window;
use crate::bad_input::rounds;
use crate::program::*;
use crate::same_run::{SMALL_RUN, sandbox_of};
use crate::support::tau_profile::Form;
use crate::tau_profiles::profile_of;

const STEPS: usize = 60;
const KEYS: &str = "Left Right Up Down PageUp PageDown Plus Plus Minus Home OpenBracket CloseBracket L Backspace Z Slash N F T U P M B K \
                    C 0 1 2 3 4 5 6 7 8 9 F1 F5 Escape Escape Enter Tab";
const TEXTS: [&str; 6] = ["MPI", "rank=1", "*", "(", "0", "行"];

impl Window {
    fn act_at_random(&mut self, random: &mut fastrand::Rng) {
        let size = self.0.ctx.content_rect().size();
        let [from, to] = [(); 2].map(|()| pos2(random.f32() * size.x, random.f32() * size.y));
        let modifiers =
            [Modifiers::SHIFT, Modifiers::COMMAND, Modifiers::ALT].get(random.usize(..9)).copied().unwrap_or_default();
        match random.u8(..20) {
            0..7 => self.press(
                Modifiers::NONE,
                Key::from_name(random.choice(Vec::from_iter(KEYS.split_whitespace())).unwrap()).unwrap(),
            ),
            7..12 => self.drag(PointerButton::Primary, from, from),
            // Some end outside the window.
            12..15 => self.drag_with(modifiers, PointerButton::Primary, from, to * 1.2),
            15 => self.open_menu(from),
            16 => self.double_click(from),
            17 => self.type_text(TEXTS[random.usize(..TEXTS.len())]),
            18 => {
                self.hover(from);
                let (delta, unit) = (vec2(0.0, 4000.0 * (random.f32() - 0.3)), MouseWheelUnit::Point);
                self.0.event(Event::MouseWheel {
                    unit,
                    delta,
                    modifiers,
                    phase: TouchPhase::Move,
                    source: MouseWheelSource::Unknown,
                });
                self.settle();
            }
            _ => {
                self.0.set_size(vec2(random.u32(760..1920) as f32, random.u32(480..1080) as f32));
                self.settle();
            }
        }
    }
}

#[test]
fn no_sequence_of_actions_breaks_the_window() {
    let traces: [fn() -> Sandbox; 5] = [
        || sandbox_of(SMALL_RUN, 5),
        small_v4,
        crate::chrome::launches,
        crate::jfr::all_kinds,
        || profile_of(SMALL_RUN, 3, Form::Merged),
    ];
    for round in rounds(5) {
        println!("round {round}");
        let mut random = fastrand::Rng::with_seed(round);
        let (sandbox, rival) = (traces[round as usize % 5](), random.choice(traces).unwrap()());
        let mut window = Window::open(&sandbox);
        // As in the real window. The harness would panic at typed characters that its fonts lack.
        window.0.ctx.set_missing_glyph_policy(egui::MissingGlyphPolicy::Tofu);
        if round % 3 == 2 {
            let context = window.0.ctx.clone();
            window.0.state_mut().as_mut().unwrap().compare_with(&context, Source::Path(rival.trace()));
        }
        for _ in 0..STEPS {
            window.act_at_random(&mut random);
            // These dialogs lead out of the sandbox.
            while window.texts().iter().any(|text| ["Path", "Host", "Folder", "Save", "Trace"].contains(&text.as_str()))
            {
                window.press(Modifiers::NONE, Key::Escape);
            }
            assert!(!window.has("has a bug"), "round {round}");
        }
    }
}
