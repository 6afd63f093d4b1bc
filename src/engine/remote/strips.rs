//! Pictures on their way. They go in strips, so that one which is overtaken soon makes way for the next.

use serde::{Deserialize, Serialize};

use crate::render::raster::{Band, Frame};
use crate::render::{CANVAS, Image, Rgb};

/// About 50 kB on the wire, at worst.
const STRIP_PIXELS: usize = 32_000;
const PREVIEW_PIXELS: usize = 16_000;

/// All green values, then red and blue less their green. That compresses better than pixels do.
#[derive(Serialize, Deserialize)]
pub struct Strip {
    corner: [usize; 2],
    width: usize,
    planes: Vec<u8>,
}

impl Strip {
    pub fn of(Band { left, top, image }: &Band) -> Strip {
        let plane = |of: fn([u8; 3]) -> u8| image.pixels.iter().map(move |pixel| of(pixel.rgb().0));
        let [green, red, blue] =
            [|[_, g, _]: [u8; 3]| g, |[r, g, _]: [u8; 3]| r.wrapping_sub(g), |[_, g, b]: [u8; 3]| b.wrapping_sub(g)]
                .map(plane);
        Strip { corner: [*left, *top], width: image.width, planes: green.chain(red).chain(blue).collect() }
    }

    /// `None` unless it is a rectangle within `frame`.
    pub fn band(&self, frame: Frame) -> Option<Band> {
        let (count, [left, top], width) = (self.planes.len() / 3, self.corner, self.width);
        let height =
            count.checked_div(width).filter(|&height| height > 0 && 3 * height * width == self.planes.len())?;
        (left.checked_add(width)? <= frame.width && top.checked_add(height)? <= frame.height).then_some(())?;
        let pixel = |at: usize| {
            let [green, red, blue] = [0, 1, 2].map(|plane| self.planes[plane * count + at]);
            Rgb([red.wrapping_add(green), green, blue.wrapping_add(green)]).pixel()
        };
        Some(Band { left, top, image: Image { width, height, pixels: (0..count).map(pixel).collect() } })
    }
}

/// What both sides paste strips into.
pub fn blank(frame: Frame) -> Image {
    Image::filled(frame.width, frame.height, CANVAS)
}

/// The strips of `image` that differ from what has been `sent`.
pub fn missing(image: &Image, sent: &Image) -> Vec<Band> {
    let (width, rows) = (image.width, STRIP_PIXELS.div_ceil(image.width));
    let pairs = image.pixels.chunks(rows * width).zip(sent.pixels.chunks(rows * width)).enumerate();
    let band = |(number, (own, _)): (usize, (&[_], _))| Band {
        left: 0,
        top: number * rows,
        image: Image { width, height: own.len() / width, pixels: own.to_vec() },
    };
    pairs.filter(|(_, (own, sent))| own != sent).map(band).collect()
}

/// Small enough to come at once.
pub fn preview_of(image: &Image) -> Image {
    let factor = (image.pixels.len() as f64 / PREVIEW_PIXELS as f64).sqrt().max(1.0);
    let [width, height] = [image.width, image.height].map(|side| (side as f64 / factor).ceil() as usize);
    let part = |at: usize, of: usize, whole: usize| at * whole / of..((at + 1) * whole).div_ceil(of);
    let mean = |at: usize| {
        let (columns, rows) = (part(at % width, width, image.width), part(at / width, height, image.height));
        let (count, mut sums) = (columns.len() * rows.len(), [0; 4]);
        for pixel in rows.flat_map(|row| &image.pixels[row * image.width..][columns.clone()]) {
            sums.iter_mut().zip(pixel.0).for_each(|(sum, channel)| *sum += usize::from(channel));
        }
        bytemuck::cast(sums.map(|sum| (sum / count) as u8))
    };
    Image { width, height, pixels: (0..width * height).map(mean).collect() }
}
