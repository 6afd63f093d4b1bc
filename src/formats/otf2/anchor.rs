//! The `.otf2` file, which says how the others are laid out.

use super::cursor::Cursor;
use crate::formats::{InputFile, ReadError};
use crate::trace::TraceBuilder;

const MAGIC: &[u8] = b"OTF2\0";

pub struct Anchor {
    pub event_chunk: usize,
    pub definition_chunk: usize,
    pub creator: String,
}

pub fn is_anchor(file: &InputFile) -> bool {
    Cursor::open(&file.head(7)).is_some_and(|mut cursor| cursor.bytes(MAGIC.len()) == Some(MAGIC))
}

impl Anchor {
    pub fn read(bytes: &[u8], file: &InputFile, builder: &TraceBuilder) -> Result<Anchor, ReadError> {
        let damaged = || file.error("this is not an OTF2 anchor file, or it is cut or damaged");
        let mut cursor = Cursor::open(bytes).filter(|_| is_anchor(file)).ok_or_else(damaged)?;
        let Some(&[.., layout, _, major, minor, bugfix]) = cursor.bytes(MAGIC.len() + 5) else { return Err(damaged()) };
        let mut chunk_size = || cursor.u64().filter(|size| (32..=1 << 30).contains(size)).map(|size| size as usize);
        let (event_chunk, definition_chunk) = chunk_size().zip(chunk_size()).ok_or_else(damaged)?;
        match cursor.bytes(18).ok_or_else(damaged)? {
            [1, 1, ..] => {}
            [2, ..] => {
                return Err(
                    file.error("its events are in a SIONlib container, which is not supported; record to plain files")
                );
            }
            [3, ..] => return Err(file.error("it was recorded without any files for its events (substrate `none`)")),
            _ => return Err(file.error("its files are stored or compressed in an unknown way")),
        }
        builder.describe("OTF2 version", &format!("{major}.{minor}.{bugfix}"));
        let describe = |key: &str, value: &str| (!value.is_empty()).then(|| builder.describe(key, value));
        let [machine, creator, description] = [(); 3].map(|()| cursor.text().unwrap_or_default());
        for (key, value) in [("Machine", &machine), ("Creator", &creator), ("Description", &description)] {
            describe(key, value);
        }
        for _ in 0..cursor.u32().filter(|_| layout >= 2).unwrap_or(0) {
            let Some((key, value)) = cursor.text().zip(cursor.text()) else { break };
            describe(&key, &value);
        }
        Ok(Anchor { event_chunk, definition_chunk, creator: creator.into_owned() })
    }
}
