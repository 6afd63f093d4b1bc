//! A rectangle of pixels.

use serde::{Deserialize, Serialize};

use super::Rgb;
use super::colour::Pixel;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    pub width: usize,
    pub height: usize,
    /// Row by row, from the top.
    pub pixels: Vec<Pixel>,
}

impl Image {
    pub fn filled(width: usize, height: usize, colour: Rgb) -> Image {
        Image { width, height, pixels: vec![colour.pixel(); width * height] }
    }

    pub fn get(&self, x: usize, y: usize) -> Rgb {
        self.pixels[y * self.width + x].rgb()
    }

    /// `part` must lie within this image.
    pub fn paste(&mut self, part: &Image, left: usize, top: usize) {
        for (row, source) in self.pixels.chunks_mut(self.width).skip(top).zip(part.pixels.chunks(part.width)) {
            row[left..left + part.width].copy_from_slice(source);
        }
    }

    pub fn to_png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
        encoder.set_compression(png::Compression::Fast);
        let channels: Vec<[u8; 3]> = self.pixels.iter().map(|pixel| pixel.rgb().0).collect();
        let mut writer = encoder.write_header()?;
        writer.write_image_data(channels.as_flattened())?;
        writer.finish()?;
        Ok(bytes)
    }
}
