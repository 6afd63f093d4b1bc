//! Remembers the last few results of a computation.

use parking_lot::Mutex;

/// Enough for canvas, mini-map and a dialog to differ. The values may be as large as the context tree.
const CAPACITY: usize = 3;

pub struct Memo<Key, Value>(Mutex<Vec<(Key, Value)>>);

impl<Key, Value> Default for Memo<Key, Value> {
    fn default() -> Self {
        Memo(Mutex::new(Vec::new()))
    }
}

impl<Key: PartialEq + Clone, Value: Clone> Memo<Key, Value> {
    /// Computes without the lock, so that a slow result never holds up a known one.
    pub fn try_get<Error>(&self, key: &Key, compute: impl FnOnce() -> Result<Value, Error>) -> Result<Value, Error> {
        let known = self.0.lock().iter().find(|(known, _)| known == key).map(|(_, value)| value.clone());
        let value = known.map_or_else(compute, Ok)?;
        let mut entries = self.0.lock();
        entries.retain(|(known, _)| known != key);
        entries.insert(0, (key.clone(), value.clone()));
        entries.truncate(CAPACITY);
        Ok(value)
    }

    pub fn get(&self, key: &Key, compute: impl FnOnce() -> Value) -> Value {
        let Ok(value) = self.try_get(key, || Ok::<_, std::convert::Infallible>(compute()));
        value
    }
}
