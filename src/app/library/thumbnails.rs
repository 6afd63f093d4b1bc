//! The trials' pictures, read as they come into view.

use crossbeam_channel::Receiver;
use egui::{Color32, Rect, TextureFilter, TextureHandle, TextureOptions, Ui, emath::GuiRounding, pos2};
use rustc_hash::FxHashMap;

use super::clerk::Clerk;
use crate::app::look::colour;
use crate::app::pictures::upload_with;
use crate::library::{Trial, TrialId};
use crate::render::{CANVAS, Image, Rgb};

/// About 50 MB of textures.
const MOST_KEPT: usize = 200;
const MOST_BYTES: usize = 4 << 20;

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
            let coming = clerk.read(move |library| decode(&library.thumbnail(id).ok()??));
            Thumbnail { coming, texture: None, last_pass: pass }
        });
        thumbnail.last_pass = pass;
        if let Ok(Some(image)) = thumbnail.coming.try_recv() {
            let options = TextureOptions::LINEAR.with_mipmap_mode(Some(TextureFilter::Linear));
            thumbnail.texture = Some(upload_with(ui.ctx(), image, options));
        }
        let rect = rect.round_to_pixels(ui.pixels_per_point());
        match &thumbnail.texture {
            Some(texture) => ui.painter().image(
                texture.id(),
                rect,
                Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
                Color32::WHITE,
            ),
            None => ui.painter().rect_filled(rect, 0.0, colour(CANVAS)),
        };
    }
}

fn decode(png: &[u8]) -> Option<Image> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().ok()?;
    let mut bytes = vec![0; reader.output_buffer_size().filter(|&size| size <= MOST_BYTES)?];
    let frame = reader.next_frame(&mut bytes).ok()?;
    let (width, height) = (frame.width as usize, frame.height as usize);
    let pixels: Vec<_> = bytes.as_chunks().0.iter().map(|&channels| Rgb(channels).pixel()).collect();
    (pixels.len() == width * height && width.max(height) <= 2048).then_some(Image { width, height, pixels })
}
