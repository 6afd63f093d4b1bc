//! The files of a trace, in a folder or a tar archive, plain or compressed. Nothing here writes to them.

mod archive;
mod folder;
mod growth;
mod input;
mod text;

pub use folder::{CUT_PACKING, Folder, Questions};
pub use input::InputFile;
pub use text::{Ending, LineFaults, Lines, Part, TextFile, lines};
