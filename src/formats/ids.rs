//! A table by the ids that a trace gives its definitions: mostly small numbers, but any may occur.

use rustc_hash::FxHashMap;

pub struct IdMap<T> {
    dense: Vec<Option<T>>,
    sparse: FxHashMap<u64, T>,
}

impl<T> Default for IdMap<T> {
    fn default() -> Self {
        IdMap { dense: Vec::new(), sparse: FxHashMap::default() }
    }
}

impl<T> IdMap<T> {
    /// An id this near to the others is looked up by index.
    const REACH: u64 = 1 << 10;

    pub fn insert(&mut self, id: u64, value: T) {
        if id >= self.dense.len() as u64 + Self::REACH {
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
