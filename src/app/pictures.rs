//! The pictures that the engine has sent for one view. Until the next is ready, the last is shifted and scaled.

use std::ops::Range;

use egui::{
    Color32, ColorImage, Context, Painter, Rect, TextureFilter, TextureHandle, TextureOptions, emath::GuiRounding, pos2,
};

use super::look::colour;
use super::widgets::{Screen, area};
use crate::engine::{Answer, PictureRequest, Region, Subject};
use crate::render::raster::{Bar, Frame, MAX_SIDE};
use crate::render::{Area, CANVAS, Image, Rgb, Spacing, draw_bar_names};

/// Stretched by no more than this, an exact picture is still sharper than a preview.
const USEFUL_MAGNIFICATION: f64 = 4.0;
const ALL_OF_A_TEXTURE: Rect = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
const MOST_EARLIER_PREVIEWS: usize = 4;

#[derive(Default)]
pub struct Pictures {
    exact: Option<(Layer, Vec<Bar>)>,
    /// A preview that is newer than `exact`, and the exact bands that have come for it.
    draft: Option<(Layer, Vec<(Part, TextureHandle)>)>,
    /// These show where the others have nothing: the exact picture that covered the most, and the last few previews.
    widest: Option<Layer>,
    earlier: Vec<Layer>,
}

#[derive(Clone)]
struct Layer {
    request: PictureRequest,
    texture: TextureHandle,
}

/// From 0 to 1 across a picture and down it.
type Part = [Range<f64>; 2];
const WHOLE: Part = [0.0..1.0, 0.0..1.0];

/// `rect` on whole pixels, and a frame with one pixel for each of them.
pub fn frame_for(context: &Context, rect: Rect, spacing: Spacing) -> (Rect, Frame) {
    let scale = context.pixels_per_point();
    let rect = rect.round_to_pixels(scale);
    let longest = context.input(|input| input.max_texture_side).min(MAX_SIDE);
    let pixels = |points: f32| ((points * scale).round() as usize).clamp(1, longest);
    (rect, Frame::new(pixels(rect.width()), pixels(rect.height()), spacing))
}

fn upload(context: &Context, image: Image) -> TextureHandle {
    upload_with(context, image, TextureOptions { magnification: TextureFilter::Nearest, ..TextureOptions::LINEAR })
}

pub fn upload_with(context: &Context, image: Image, options: TextureOptions) -> TextureHandle {
    context.load_texture(
        "picture",
        ColorImage::new([image.width, image.height], bytemuck::cast_vec(image.pixels)),
        options,
    )
}

/// For a picture that is shown much smaller than it is.
pub fn upload_for_shrinking(context: &Context, image: Image) -> TextureHandle {
    upload_with(context, image, TextureOptions::LINEAR.with_mipmap_mode(Some(TextureFilter::Linear)))
}

pub fn paint_texture(painter: &Painter, texture: &TextureHandle, rect: Rect) {
    painter.image(texture.id(), rect, ALL_OF_A_TEXTURE, Color32::WHITE);
}

/// `None` unless it is such as Traceloom writes, with no side above `longest`.
pub fn decode_png(png: &[u8], longest: usize) -> Option<Image> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().ok()?;
    let (width, height) = (reader.info().width as usize, reader.info().height as usize);
    let mut bytes = vec![0; reader.output_buffer_size().filter(|_| width.max(height) <= longest)?];
    reader.next_frame(&mut bytes).ok()?;
    let pixels = Vec::from_iter(bytes.as_chunks().0.iter().map(|&channels| Rgb(channels).pixel()));
    (pixels.len() == width * height).then_some(Image { width, height, pixels })
}

impl Pictures {
    pub fn receive(&mut self, context: &Context, request: &PictureRequest, answer: Answer) {
        match (answer, &mut self.draft) {
            (Answer::Preview(image), _) => {
                // Rows that stand for many lanes have no edges worth keeping.
                let texture = match image.height < request.region.rows.len() {
                    true => upload_with(context, image, TextureOptions::LINEAR),
                    false => upload(context, image),
                };
                let last = self.draft.replace((Layer { request: request.clone(), texture }, Vec::new()));
                self.earlier.extend(last.map(|(preview, _)| preview));
                self.earlier.drain(..self.earlier.len().saturating_sub(MOST_EARLIER_PREVIEWS));
            }
            (Answer::Band(band), Some((preview, bands))) if preview.request == *request => {
                let part = |first: usize, length: usize, whole: usize| {
                    first as f64 / whole as f64..(first + length) as f64 / whole as f64
                };
                let (x, y) = (
                    part(band.left, band.image.width, request.frame.width),
                    part(band.top, band.image.height, request.frame.height),
                );
                bands.push(([x, y], upload(context, band.image)));
            }
            (Answer::Picture(picture), _) => {
                let exact = Layer { request: request.clone(), texture: upload(context, picture.image) };
                let is_wider =
                    |old: &Layer| is_alike(&old.request, request) && area_of(&old.request) > area_of(request);
                let widest = self.widest.take().filter(is_wider).unwrap_or_else(|| exact.clone());
                *self = Pictures { exact: Some((exact, picture.bars)), widest: Some(widest), ..Pictures::default() }
            }
            _ => {}
        }
    }

    /// What the exact picture on screen was asked for, unless a newer preview has come.
    pub fn exact(&self) -> Option<&PictureRequest> {
        self.exact.as_ref().filter(|_| self.draft.is_none()).map(|(layer, _)| &layer.request)
    }

    pub fn newest(&self) -> Option<&PictureRequest> {
        self.draft.as_ref().map(|(layer, _)| &layer.request).or(self.exact())
    }

    /// Shows `region` in `rect` as well as can be done with what has come.
    pub fn draw(&self, painter: &Painter, rect: Rect, region: &Region) {
        let painter = &painter.with_clip_rect(rect);
        painter.rect_filled(rect, 0.0, colour(CANVAS));
        let draw = |layer: &Layer| draw_part(painter, rect, &layer.placed(region), &WHOLE, &layer.texture);
        // The exact picture of this very region hides all that is behind it.
        let is_covered = self.exact().is_some_and(|exact| exact.region == *region);
        let has_backdrop = |newest: &&PictureRequest| {
            !is_covered && newest.subject == Subject::Lanes && newest.region.filter == region.filter
        };
        if let Some(newest) = self.newest().filter(has_backdrop) {
            let behind = self.widest.iter().chain(self.exact.iter().map(|(exact, _)| exact)).chain(&self.earlier);
            behind.filter(|old| is_alike(&old.request, newest)).for_each(draw);
        }
        self.draft.iter().for_each(|(preview, _)| draw(preview));
        if let Some((exact, bars)) = &self.exact {
            let (placed, old) = (exact.placed(region), &exact.request);
            let is_sharp = placed.iter().all(|extent| extent.end - extent.start <= USEFUL_MAGNIFICATION);
            if self
                .draft
                .as_ref()
                .is_none_or(|(preview, _)| is_sharp && is_alike(old, &preview.request) && !old.is_partial())
            {
                draw(exact);
                if is_sharp && old.frame.spacing != Spacing::Tight {
                    let (pixels, whole) = ([old.frame.width, old.frame.height], area(rect_of(rect, &placed)));
                    if matches!(old.subject, Subject::Stack(_)) {
                        draw_bar_edges(painter, bars, pixels, whole);
                    }
                    draw_bar_names(&mut Screen::new(painter.clone()), bars, pixels, whole, area(rect));
                }
            }
        }
        if let Some((preview, bands)) = &self.draft {
            let placed = preview.placed(region);
            bands.iter().for_each(|(part, texture)| draw_part(painter, rect, &placed, part, texture));
        }
    }
}

/// Whether they differ only in what part of the trace they show, and in size.
fn is_alike(a: &PictureRequest, b: &PictureRequest) -> bool {
    (&a.style, &a.region.filter, &a.region.hidden) == (&b.style, &b.region.filter, &b.region.hidden)
        && a.frame.spacing == b.frame.spacing
}

fn area_of(request: &PictureRequest) -> f64 {
    request.region.time.duration().0 as f64 * request.region.rows.len() as f64
}

impl Layer {
    /// Where the picture lies in a view of `region`.
    fn placed(&self, region: &Region) -> Part {
        let own = &self.request.region;
        let along = |own: Range<u64>, view: Range<u64>| {
            let at = |value: u64| {
                (i128::from(value) - i128::from(view.start)) as f64 / (view.end - view.start).max(1) as f64
            };
            at(own.start)..at(own.end)
        };
        let rows = |region: &Region| region.rows.start as u64..region.rows.end as u64;
        let times = |region: &Region| region.time.start.0..region.time.end.0;
        [
            along(times(own), times(region)),
            if own.filter == region.filter && self.request.subject == Subject::Lanes {
                along(rows(own), rows(region))
            } else {
                0.0..1.0
            },
        ]
    }
}

/// Neighbouring frames may be alike in colour.
fn draw_bar_edges(painter: &Painter, bars: &[Bar], [width, height]: [usize; 2], whole: Area) {
    for bar in bars.iter().filter(|bar| bar.x.start > 0) {
        let [top, bottom] = [bar.y.start, bar.y.end].map(|y| whole.top + y / height as f32 * whole.height());
        let x = whole.left + bar.x.start as f32 / width as f32 * whole.width();
        painter.vline(x, top..=bottom, (1.0, Color32::from_black_alpha(110)));
    }
}

fn rect_of(whole: Rect, [x, y]: &Part) -> Rect {
    Rect::from_min_max(
        whole.lerp_inside([x.start as f32, y.start as f32]),
        whole.lerp_inside([x.end as f32, y.end as f32]),
    )
}

/// Clips before it leaves `f64`: after a deep zoom the old picture is billions of pixels wide.
fn draw_part(painter: &Painter, rect: Rect, placed: &Part, part: &Part, texture: &TextureHandle) {
    let clip = |axis: usize| {
        let at = |fraction: f64| placed[axis].start + fraction * (placed[axis].end - placed[axis].start);
        let (start, end) = (at(part[axis].start), at(part[axis].end));
        let visible = start.max(0.0)..end.min(1.0);
        (((visible.start - start) / (end - start))..((visible.end - start) / (end - start)), visible)
    };
    let ((u, x), (v, y)) = (clip(0), clip(1));
    if !x.is_empty() && !y.is_empty() {
        let uv = rect_of(ALL_OF_A_TEXTURE, &[u, v]);
        painter.image(texture.id(), rect_of(rect, &[x, y]), uv, Color32::WHITE);
    }
}
