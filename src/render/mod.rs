//! Colours, the area-true rasteriser, axes and labels. The same code draws canvas, mini-map and exported figure.

mod colour;
pub mod cuts;
pub mod figure;
mod image;
mod inks;
pub mod labels;
mod names;
mod own_colours;
mod palette;
pub mod raster;
mod rows;
pub mod ruler;
mod surface;
mod theme;

pub use colour::{CANVAS, Rgb};
pub use image::Image;
pub use inks::{Highlight, Inks, Mode, Style};
pub use names::{count_of, part_of, percent, short_name};
pub use palette::{ColourRule, Palette, RuleSet, Scheme};
pub use rows::{Rows, Spacing};
pub use surface::{Align, Area, Surface, draw_bar_names, fit_text};
pub use theme::{Colours, Theme};
