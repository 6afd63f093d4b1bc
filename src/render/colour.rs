//! Colours as they are stored, and as light, in which they may be added.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use palette::convert::FromColorUnclamped;
use palette::{IsWithinBounds, LinSrgb, Oklch, Srgb};
use serde::{Deserialize, Serialize};
use wide::f32x4;

/// Behind every picture, in both themes: mixing with a light background would wash thin lanes out.
pub const CANVAS: Rgb = Rgb([0x13, 0x15, 0x1a]);

/// Light is kept to this many steps, which is finer than sRGB's darkest. Sums of a thousand such values are exact in
/// an `f32`, so that adding a colour and taking it away again leaves nothing behind.
const LIGHT_STEPS: f32 = (1 << 14) as f32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Rgb(pub [u8; 3]);

/// Linear red, green and blue, each already multiplied by the fourth part: how much of the background it covers.
pub type Light = f32x4;

/// Red, green, blue and opacity, in the order of egui's textures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Pod, Zeroable)]
#[repr(C, align(4))]
pub struct Pixel(pub [u8; 4]);

impl Rgb {
    /// As pale as it has to be for a screen to show it.
    pub fn within_gamut(colour: Oklch) -> Rgb {
        let paler = (0..=20).rev().map(|step| Oklch { chroma: colour.chroma * step as f32 / 20.0, ..colour });
        let colour = paler.map(LinSrgb::from_color_unclamped).find(IsWithinBounds::is_within_bounds);
        Rgb(Srgb::<u8>::from_linear(colour.unwrap_or_default()).into())
    }

    pub fn linear(self) -> LinSrgb {
        Srgb::<u8>::from(self.0).into_linear()
    }

    pub fn light(self) -> Light {
        let LinSrgb { red, green, blue, .. } = self.linear();
        quantise(Light::from_array([red, green, blue, 1.0]))
    }

    pub fn pixel(self) -> Pixel {
        Pixel([self.0[0], self.0[1], self.0[2], 255])
    }

    /// Black or white, whichever is easier to read on this colour.
    pub fn contrasting(self) -> Rgb {
        if luminance(self.light()) > 0.22 { Rgb([0x10, 0x12, 0x16]) } else { Rgb([0xff; 3]) }
    }
}

impl Pixel {
    pub fn rgb(self) -> Rgb {
        Rgb([self.0[0], self.0[1], self.0[2]])
    }
}

pub fn quantise(light: Light) -> Light {
    (light * LIGHT_STEPS).round() / LIGHT_STEPS
}

pub fn cover(light: Light) -> f32 {
    light.to_array()[3]
}

pub fn luminance(light: Light) -> f32 {
    (light * Light::from_array([0.2126, 0.7152, 0.0722, 0.0])).reduce_add()
}

pub fn mix(from: Light, to: Light, amount: f32) -> Light {
    from + (to - from) * amount
}

/// Turns light on the canvas into pixels.
pub struct Encoder {
    background: Light,
    srgb: [u8; LIGHT_STEPS as usize + 1],
}

pub static ENCODER: LazyLock<Encoder> = LazyLock::new(|| Encoder {
    background: CANVAS.light(),
    srgb: std::array::from_fn(|step| Srgb::<u8>::from_linear(LinSrgb::from([step as f32 / LIGHT_STEPS; 3])).red),
});

impl Encoder {
    #[inline]
    pub fn encode(&self, light: Light) -> Pixel {
        let opaque = light + self.background * (1.0 - cover(light));
        let steps = (opaque.fast_max(Light::ZERO).fast_min(Light::ONE) * LIGHT_STEPS).fast_round_int().to_array();
        let encode = |channel: usize| self.srgb.get(steps[channel] as usize).copied().unwrap_or(0);
        Pixel([encode(0), encode(1), encode(2), 255])
    }
}

impl fmt::Display for Rgb {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "#{:x}", Srgb::<u8>::from(self.0))
    }
}

impl FromStr for Rgb {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let colour = Some(text.trim()).filter(|text| text.is_ascii()).and_then(|text| text.parse::<Srgb<u8>>().ok());
        colour.map(|colour| Rgb(colour.into())).ok_or_else(|| format!("`{text}` is not a colour such as #e04040"))
    }
}

impl From<Rgb> for String {
    fn from(colour: Rgb) -> String {
        colour.to_string()
    }
}

impl TryFrom<String> for Rgb {
    type Error = String;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

#[test]
fn every_colour_survives_being_light() {
    for value in 0..=255 {
        let colour = Rgb([value, 255 - value, value / 2]);
        assert_eq!(ENCODER.encode(colour.light()).rgb(), colour);
        assert_eq!(colour.to_string().parse(), Ok(colour));
    }
    assert_eq!(ENCODER.encode(Light::ZERO).rgb(), CANVAS);
}
