//! Fills egui's triangles on the CPU, as OpenGL would: by pixel centres, with premultiplied colours in gamma space.

use std::ops::Range;
use std::sync::Arc;

use egui::epaint::{ClippedPrimitive, ImageData, ImageDelta, Primitive, Vertex};
use egui::{Color32, ColorImage, Pos2, TextureFilter, TextureId, TextureOptions, TexturesDelta, Vec2, vec2};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Painter {
    textures: FxHashMap<TextureId, Texture>,
    pixels: Vec<u32>,
}

struct Texture {
    image: Arc<ColorImage>,
    options: TextureOptions,
}

/// The part of the frame that a mesh may touch.
struct Target<'a> {
    pixels: &'a mut [u32],
    width: usize,
    clip: [Range<usize>; 2],
}

/// Values that change evenly across a triangle.
struct Slope<const N: usize> {
    origin: Pos2,
    values: [f32; N],
    across: [f32; N],
    down: [f32; N],
}

impl Painter {
    /// Each pixel is `0x00rrggbb`.
    pub fn paint(
        &mut self,
        [width, height]: [usize; 2],
        scale: f32,
        meshes: &[ClippedPrimitive],
        mut changes: TexturesDelta,
    ) -> &[u32] {
        for (id, deltas) in changes.set.drain() {
            deltas.into_iter().for_each(|delta| self.change_texture(id, delta));
        }
        self.pixels.clear();
        self.pixels.resize(width * height, 0);
        for ClippedPrimitive { clip_rect, primitive } in meshes {
            let Primitive::Mesh(mesh) = primitive else { continue };
            let Some(texture) = self.textures.get(&mesh.texture_id) else { continue };
            let edge = |points: f32, side: usize| ((points * scale).round() as usize).min(side);
            let clip = [(0, width), (1, height)]
                .map(|(axis, side)| edge(clip_rect.min[axis], side)..edge(clip_rect.max[axis], side));
            let mut target = Target { pixels: &mut self.pixels, width, clip };
            for corners in mesh.indices.as_chunks::<3>().0 {
                let corners = corners.map(|index| mesh.vertices[index as usize]);
                target.fill(corners.map(|corner| Vertex { pos: corner.pos * scale, ..corner }), texture);
            }
        }
        changes.free.drain().for_each(|id| drop(self.textures.remove(&id)));
        &self.pixels
    }

    fn change_texture(
        &mut self,
        id: TextureId,
        ImageDelta { image: ImageData::Color(image), options, pos }: ImageDelta,
    ) {
        match (pos, self.textures.get_mut(&id)) {
            (Some([left, top]), Some(texture)) => {
                let (width, whole) = (texture.image.width(), Arc::make_mut(&mut texture.image).pixels_mut());
                for (row, patch) in whole.chunks_mut(width).skip(top).zip(image.pixels().chunks(image.width().max(1))) {
                    row[left..][..patch.len()].copy_from_slice(patch);
                }
            }
            _ => drop(self.textures.insert(id, Texture { image, options })),
        }
    }
}

impl Texture {
    /// Places are in texels.
    #[inline(always)]
    fn nearest(&self, [x, y]: [f32; 2]) -> Color32 {
        let [width, height] = self.image.resolution();
        self.image.pixels()[(y as u32 as usize).min(height - 1) * width + (x as u32 as usize).min(width - 1)]
    }

    fn smooth(&self, place: [f32; 2]) -> Color32 {
        let [x, y] = place.map(|own| (own - 0.5).max(0.0));
        let part = |own: f32| own - own as u32 as f32;
        let row = |y| self.nearest([x, y]).lerp_to_gamma(self.nearest([x + 1.0, y]), part(x));
        row(y).lerp_to_gamma(row(y + 1.0), part(y))
    }
}

impl<const N: usize> Slope<N> {
    fn new(corners: &[Vertex; 3], of: impl Fn(&Vertex) -> [f32; N]) -> Slope<N> {
        let ([values, b, c], origin) = (corners.each_ref().map(of), corners[0].pos);
        let (to_b, to_c) = (corners[1].pos - origin, corners[2].pos - origin);
        let area = to_b.x * to_c.y - to_b.y * to_c.x;
        let rate = |of_b: f32, of_c: f32| {
            std::array::from_fn(|at| ((b[at] - values[at]) * of_b + (c[at] - values[at]) * of_c) / area)
        };
        Slope { origin, values, across: rate(to_c.y, -to_b.y), down: rate(-to_c.x, to_b.x) }
    }

    /// At the centres of a row's pixels, from `x` on.
    #[inline(always)]
    fn along(&self, x: usize, y: usize) -> impl Iterator<Item = [f32; N]> {
        let (offset, across): (Vec2, _) = (Pos2::new(x as f32 + 0.5, y as f32 + 0.5) - self.origin, self.across);
        let first: [f32; N] =
            std::array::from_fn(|at| self.values[at] + across[at] * offset.x + self.down[at] * offset.y);
        (0..).map(move |step: i32| std::array::from_fn(|at| first[at] + across[at] * step as f32))
    }
}

#[inline(always)]
fn blend(pixel: &mut u32, colour: Color32) {
    let ([red, green, blue, alpha], [_, below @ ..]) = (colour.to_array(), pixel.to_be_bytes());
    if alpha == u8::MAX {
        return *pixel = u32::from_be_bytes([0, red, green, blue]);
    }
    let over = |own: u8, below: u8| own.saturating_add(((u32::from(below) * u32::from(!alpha) + 127) / 255) as u8);
    *pixel = u32::from_be_bytes([0, over(red, below[0]), over(green, below[1]), over(blue, below[2])]);
}

/// The pixels whose centres lie from `start` to before `end`.
fn covered(start: f32, end: f32, clip: &Range<usize>) -> Range<usize> {
    let [start, end] = [start, end].map(|edge| (edge - 0.5).ceil() as usize);
    start.max(clip.start)..end.min(clip.end)
}

impl Target<'_> {
    fn fill(&mut self, corners: [Vertex; 3], texture: &Texture) {
        let ([a, b, c], size) = (corners, vec2(texture.image.width() as f32, texture.image.height() as f32));
        if size.min_elem() == 0.0 {
            return;
        }
        let (is_plain, is_even) = (a.uv == b.uv && a.uv == c.uv, a.color == b.color && a.color == c.color);
        let texel = |corner: &Vertex| [corner.uv.x * size.x, corner.uv.y * size.y];
        if is_plain && is_even {
            let colour = a.color * texture.nearest(texel(&a));
            return self.for_each_row(&corners, |row, _, _| row.iter_mut().for_each(|pixel| blend(pixel, colour)));
        }
        let (places, tints) =
            (Slope::new(&corners, texel), Slope::new(&corners, |own| own.color.to_array().map(f32::from)));
        // Text, and an exact picture, have a texel for each pixel.
        let is_smooth = match places.across[0].abs().max(places.down[1].abs()) {
            _ if is_plain || [places.across[0], places.down[1]].iter().all(|rate| (rate - 1.0).abs() < 1e-3) => false,
            ..1.0 => texture.options.magnification == TextureFilter::Linear,
            _ => texture.options.minification == TextureFilter::Linear,
        };
        self.for_each_row(&corners, |row, x, y| {
            let pixels = row.iter_mut().zip(places.along(x, y));
            if is_even && a.color == Color32::WHITE && !is_smooth {
                return pixels.for_each(|(pixel, place)| blend(pixel, texture.nearest(place)));
            }
            for ((pixel, place), tint) in pixels.zip(tints.along(x, y)) {
                let [red, green, blue, alpha] = tint.map(|own| (own + 0.5) as u8);
                let texel = if is_smooth { texture.smooth(place) } else { texture.nearest(place) };
                blend(pixel, Color32::from_rgba_premultiplied(red, green, blue, alpha) * texel);
            }
        });
    }

    /// Triangles that share an edge work it out alike, and so leave no pixel out and take none twice.
    #[inline(always)]
    fn for_each_row(&mut self, corners: &[Vertex; 3], mut paint: impl FnMut(&mut [u32], usize, usize)) {
        let mut points = corners.map(|corner| corner.pos);
        points.sort_unstable_by(|a, b| a.y.total_cmp(&b.y));
        let [top, middle, bottom] = points;
        for y in covered(top.y, bottom.y, &self.clip[1]) {
            let centre = y as f32 + 0.5;
            let edge = |from: Pos2, to: Pos2| from.x + (to.x - from.x) * (centre - from.y) / (to.y - from.y);
            let (long, short) =
                (edge(top, bottom), if centre < middle.y { edge(top, middle) } else { edge(middle, bottom) });
            let columns = covered(long.min(short), long.max(short), &self.clip[0]);
            if !columns.is_empty() {
                paint(&mut self.pixels[y * self.width..][columns.clone()], columns.start, y);
            }
        }
    }
}

#[test]
fn a_picture_keeps_its_pixels_and_a_veil_is_even() {
    use egui::{Mesh, Rect, pos2};

    let (id, whole) = (TextureId::Managed(1), Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)));
    let image =
        ColorImage::new([150, 40], (0..6000).map(|at| Color32::from_rgb(at as u8, (at >> 8) as u8, 200)).collect());
    let paint = |is_veiled: bool| {
        let (mut mesh, mut changes) = (Mesh::with_texture(id), TexturesDelta::default());
        changes.push(id, ImageDelta::full(image.clone(), TextureOptions::LINEAR));
        mesh.add_rect_with_uv(Rect::from_min_max(Pos2::ZERO, pos2(75.0, 20.0)), whole, Color32::WHITE);
        if is_veiled {
            mesh.add_rect_with_uv(
                Rect::from_min_max(pos2(-9.0, -9.0), pos2(99.0, 99.0)),
                Rect::ZERO,
                Color32::from_black_alpha(51),
            );
        }
        let clip_rect = Rect::from_min_max(pos2(5.0, -1.0), pos2(1e9, 1e9));
        Painter::default()
            .paint([150, 40], 2.0, &[ClippedPrimitive { clip_rect, primitive: Primitive::Mesh(mesh) }], changes)
            .to_vec()
    };
    for (at, (plain, veiled)) in (0u32..).zip(paint(false).into_iter().zip(paint(true))) {
        let wanted = if at % 150 < 10 { (0, 0) } else { ((at & 255) << 16 | at & 0xff00 | 200, 160) };
        assert_eq!((plain, veiled & 255), wanted, "pixel {at}");
    }
}
