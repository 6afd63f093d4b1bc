//! The trials' pictures, read as they come into view.

use crossbeam_channel::Receiver;
use egui::{Rect, TextureHandle, Ui, emath::GuiRounding};
use rustc_hash::FxHashMap;

use super::clerk::Clerk;
use crate::app::look::colour;
use crate::app::pictures::{decode_png, paint_texture, upload_for_shrinking};
use crate::library::{Trial, TrialId};
use crate::render::{CANVAS, Image};

/// About 50 MB of textures.
const MOST_KEPT: usize = 200;
const LONGEST_SIDE: usize = 1024;

#[derive(Default)]
pub struct Thumbnails(FxHashMap<(TrialId, u32), Thumbnail>);

struct Thumbnail {
    coming: Receiver<Option<Image>>,
    texture: Option<TextureHandle>,
    last_pass: u64,
}

impl Thumbnails {
    pub fn paint(&mut self, ui: &Ui, rect: Rect, trial: &Trial, clerk: &mut Clerk) {
        let (id, pass) = (trial.id, ui.ctx().cumulative_pass_nr());
        if self.0.len() > MOST_KEPT {
            self.0.retain(|_, thumbnail| thumbnail.last_pass + 1 >= pass);
        }
        // With the stamp, in case the library's file has been replaced by another.
        let thumbnail = self.0.entry((id, trial.trace.files_stamp)).or_insert_with(|| {
            let coming = clerk.read(move |library| decode_png(&library.thumbnail(id).ok()??, LONGEST_SIDE));
            Thumbnail { coming, texture: None, last_pass: pass }
        });
        thumbnail.last_pass = pass;
        if let Ok(Some(image)) = thumbnail.coming.try_recv() {
            thumbnail.texture = Some(upload_for_shrinking(ui.ctx(), image));
        }
        let rect = rect.round_to_pixels(ui.pixels_per_point());
        match &thumbnail.texture {
            Some(texture) => paint_texture(ui.painter(), texture, rect),
            None => _ = ui.painter().rect_filled(rect, 0.0, colour(CANVAS)),
        }
    }
}
