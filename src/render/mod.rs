//! Colours, the area-true rasteriser, axes and labels. The same code draws canvas, mini-map and exported figure.

pub mod colour;
pub mod cuts;
pub mod events;
pub mod figure;
mod image;
mod inks;
pub mod labels;
mod numbers;
mod own_colours;
mod palette;
pub mod plot;
pub mod poster;
pub mod raster;
mod rows;
pub mod ruler;
mod strata;
mod surface;
mod theme;

pub use crate::query::short_name;
pub use colour::{CANVAS, Rgb};
pub use image::Image;
pub use inks::{Highlight, Inks, Mode, Style};
pub use numbers::{brief, bytes_text, count_of, part_of, percent, readable, value_text};
pub use palette::{ColourRule, Palette, RuleSet, Scheme};
pub use rows::{Opening, Rows, Spacing, fold_edges};
pub use surface::{Align, Area, Surface, draw_bar_names, fit_ends, fit_text};
pub use theme::{Colours, Theme};
