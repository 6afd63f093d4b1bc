//! Pictures on their way. They go in strips, so that one which is overtaken soon makes way for the next. Where they
//! are too busy to compress, the last bits of their colours come after all the others.

use serde::{Deserialize, Serialize};

use crate::render::colour::Pixel;
use crate::render::raster::{Band, Frame};
use crate::render::{CANVAS, Image, Rgb};

/// About 70 kB on the wire, at worst.
const STRIP_PIXELS: usize = 32_000;
const PREVIEW_PIXELS: usize = 16_000;
/// Until they come, a channel is off by at most 4 of 255.
const LATE_BITS: u8 = 0b111;

/// What is to be added to a rectangle's pixels: to all green values, then to red and blue beyond that. That compresses
/// better than pixels do.
#[derive(Serialize, Deserialize)]
pub struct Strip {
    corner: [usize; 2],
    width: usize,
    planes: Vec<u8>,
}

impl Strip {
    /// Makes that part of `sent` the same as `band`.
    pub fn towards(Band { left, top, image }: &Band, sent: &mut Image) -> Strip {
        let (count, width) = (image.pixels.len(), image.width);
        let (mut planes, rows) = (vec![0; 3 * count], sent.pixels.chunks_mut(sent.width).skip(*top));
        for (at, (new, old)) in image.pixels.iter().zip(rows.flat_map(|row| &mut row[*left..][..width])).enumerate() {
            let [red, green, blue] = [0, 1, 2].map(|channel| new.0[channel].wrapping_sub(old.0[channel]));
            (planes[at], planes[count + at], planes[2 * count + at]) =
                (green, red.wrapping_sub(green), blue.wrapping_sub(green));
            *old = *new;
        }
        Strip { corner: [*left, *top], width, planes }
    }

    /// Gives what it has made of its rectangle, unless it is none within `image`.
    pub fn add_to(&self, image: &mut Image) -> Option<Band> {
        let (count, [left, top], width) = (self.planes.len() / 3, self.corner, self.width);
        let height =
            count.checked_div(width).filter(|&height| height > 0 && 3 * height * width == self.planes.len())?;
        (left.checked_add(width)? <= image.width && top.checked_add(height)? <= image.height).then_some(())?;
        let add = |(at, pixel): (usize, &mut Pixel)| {
            let [green, red, blue] = [0, 1, 2].map(|plane| self.planes[plane * count + at]);
            let change = [red.wrapping_add(green), green, blue.wrapping_add(green)];
            *pixel = Rgb([0, 1, 2].map(|channel| pixel.0[channel].wrapping_add(change[channel]))).pixel();
            *pixel
        };
        let rows = image.pixels.chunks_mut(image.width).skip(top).take(height);
        let pixels = rows.flat_map(|row| &mut row[left..][..width]).enumerate().map(add).collect();
        Some(Band { left, top, image: Image { width, height, pixels } })
    }
}

/// What both sides begin with.
pub fn blank(frame: Frame) -> Image {
    Image::filled(frame.width, frame.height, CANVAS)
}

/// Leaves out the late bits, if nearly every pixel differs from the one before it.
pub fn roughen(band: &mut Band) {
    let pixels = &mut band.image.pixels;
    if pixels.array_windows().filter(|[a, b]| a != b).count() > pixels.len() / 4 * 3 {
        pixels
            .iter_mut()
            .flat_map(|pixel| &mut pixel.0[..3])
            .for_each(|own| *own = *own & !LATE_BITS | LATE_BITS.div_ceil(2));
    }
}

/// Those that make `sent` the same as `image`, or as that is once `prepared`.
pub fn missing(image: &Image, sent: &mut Image, prepare: fn(&mut Band)) -> Vec<Strip> {
    let (width, rows) = (image.width, STRIP_PIXELS.div_ceil(image.width));
    let strip = |(number, own): (usize, &[Pixel])| {
        let mut band = Band {
            left: 0,
            top: number * rows,
            image: Image { width, height: own.len() / width, pixels: own.to_vec() },
        };
        prepare(&mut band);
        (band.image.pixels != sent.pixels[band.top * width..][..own.len()]).then(|| Strip::towards(&band, sent))
    };
    image.pixels.chunks(rows * width).enumerate().filter_map(strip).collect()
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

#[test]
fn a_busy_picture_comes_roughly_and_then_exactly() {
    let mut random = fastrand::Rng::with_seed(1);
    let pixel = |at| Rgb([(); 3].map(|()| if at < 64_000 { random.u8(..) } else { 90 })).pixel();
    let image = Image { width: 320, height: 310, pixels: (0..320 * 310).map(pixel).collect() };
    let [mut sent, mut received] = [(); 2].map(|()| Image::filled(320, 310, CANVAS));
    for (prepare, strips, error) in [(roughen as fn(&mut Band), 4, 4), (|_| {}, 2, 0)] {
        assert_eq!(
            missing(&image, &mut sent, prepare).iter().filter_map(|strip| strip.add_to(&mut received)).count(),
            strips
        );
        let channels = |image: &Image| Vec::from_iter(image.pixels.iter().flat_map(|pixel| pixel.0));
        assert_eq!(
            channels(&image).into_iter().zip(channels(&received)).map(|(a, b)| a.abs_diff(b)).max(),
            Some(error)
        );
    }
    assert!(Strip { corner: [319, 0], width: 2, planes: vec![0; 6] }.add_to(&mut received).is_none());
}
