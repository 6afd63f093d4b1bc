//! A table by the ids that a trace gives its definitions: mostly small numbers, but any may occur.

use rustc_hash::FxHashMap;

pub struct IdMap<T> {
    dense: Vec<Option<T>>,
    sparse: FxHashMap<u64, T>,
    inserted: u64,
}

impl<T> Default for IdMap<T> {
    fn default() -> Self {
        IdMap { dense: Vec::new(), sparse: FxHashMap::default(), inserted: 0 }
    }
}

impl<T> IdMap<T> {
    /// An id this near to the others is looked up by index.
    const REACH: u64 = 1 << 10;
    /// Beyond a first few ids. Otherwise ids that are each just within reach would take a thousand times their room.
    const ROOM_PER_ID: u64 = 16;

    pub fn insert(&mut self, id: u64, value: T) {
        self.inserted += 1;
        if id >= (self.dense.len() as u64 + Self::REACH).min(Self::ROOM_PER_ID * (self.inserted + Self::REACH)) {
            self.sparse.insert(id, value);
            return;
        }
        self.dense.resize_with(self.dense.len().max(id as usize + 1), || None);
        self.dense[id as usize] = Some(value);
    }

    #[inline(always)]
    pub fn get(&self, id: u64) -> Option<&T> {
        match self.dense.get(id as usize) {
            Some(Some(value)) => Some(value),
            _ if self.sparse.is_empty() => None,
            _ => self.sparse.get(&id),
        }
    }
}

impl<T> FromIterator<(u64, T)> for IdMap<T> {
    fn from_iter<Pairs: IntoIterator<Item = (u64, T)>>(pairs: Pairs) -> Self {
        let mut map = IdMap::default();
        pairs.into_iter().for_each(|(id, value)| map.insert(id, value));
        map
    }
}

#[test]
fn ids_that_lie_far_apart_are_all_found_and_take_little_room() {
    let map = IdMap::from_iter((0..10_000).map(|number| (number * 1000, number)));
    assert!((0..10_000).all(|number| map.get(number * 1000) == Some(&number) && map.get(number * 1000 + 1).is_none()));
    assert!(map.dense.len() < 200_000);
}
