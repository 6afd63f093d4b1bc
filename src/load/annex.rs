//! Small results that are kept beside a trace's index, each in a file of its own, and that go when the index does.

use std::io::Write;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cache::{Cache, digest};

/// Of one index. The one that was written longest ago makes room.
const MOST_ITEMS: usize = 16;

#[derive(Clone)]
pub struct Annex {
    pub(super) cache: Cache,
    /// The digest of the index's key.
    pub(super) index: u64,
    /// Differs for another state of the trace's files, and for another build of the program.
    pub(super) edition: u64,
}

impl Annex {
    /// The file, and what must precede the value in it.
    fn place_of(&self, key: &impl Serialize) -> Option<(PathBuf, Vec<u8>)> {
        let heading = postcard::to_vec(&(self.edition, key)).ok()?;
        Some((self.cache.item_path(self.index, digest(&heading)), heading))
    }

    pub fn get<Value: DeserializeOwned>(&self, key: &impl Serialize) -> Option<Value> {
        let (path, heading) = self.place_of(key)?;
        let bytes = std::fs::read(path).ok()?;
        let (content, checksum) = bytes.split_last_chunk()?;
        let is_sound = crc32fast::hash(content) == u32::from_le_bytes(*checksum);
        postcard::from_bytes(content.strip_prefix(&*heading).filter(|_| is_sound)?).ok()
    }

    /// `None` if it could not be kept, which only costs time later.
    pub fn put(&self, key: &impl Serialize, value: &impl Serialize) -> Option<()> {
        let (path, mut bytes) = self.place_of(key).filter(|_| self.cache.index_path(self.index).exists())?;
        postcard::to_extend(value, &mut bytes).ok()?;
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        let (mut file, name) = self.cache.folder.unfinished_index().ok()?;
        file.write_all(&bytes).ok()?;
        name.persist(path).ok()?;
        self.cache.trim_items(self.index, MOST_ITEMS).ok()
    }
}
