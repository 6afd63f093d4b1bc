//! The colours around the picture.

use serde::{Deserialize, Serialize};

use super::Rgb;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Theme {
    Light,
    #[default]
    Dark,
}

#[derive(Clone, Copy)]
pub struct Colours {
    pub paper: Rgb,
    pub text: Rgb,
    pub faint_text: Rgb,
    pub line: Rgb,
    pub accent: Rgb,
}

impl Theme {
    pub fn colours(self) -> Colours {
        match self {
            Theme::Light => Colours {
                paper: Rgb([0xff, 0xff, 0xff]),
                text: Rgb([0x14, 0x17, 0x1c]),
                faint_text: Rgb([0x4d, 0x54, 0x60]),
                line: Rgb([0xa9, 0xaf, 0xba]),
                accent: Rgb([0x1c, 0x66, 0xd6]),
            },
            Theme::Dark => Colours {
                paper: Rgb([0x1e, 0x21, 0x28]),
                text: Rgb([0xe4, 0xe7, 0xec]),
                faint_text: Rgb([0x9d, 0xa4, 0xb1]),
                line: Rgb([0x55, 0x5c, 0x6a]),
                accent: Rgb([0x74, 0xb2, 0xff]),
            },
        }
    }
}
