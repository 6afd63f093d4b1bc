//! Remembers the last few results of a computation.

use parking_lot::Mutex;

pub struct Memo<Key, Value, const CAPACITY: usize>(Mutex<Vec<(Key, Value)>>);

impl<Key, Value, const CAPACITY: usize> Default for Memo<Key, Value, CAPACITY> {
    fn default() -> Self {
        Memo(Mutex::new(Vec::new()))
    }
}

impl<Key: PartialEq + Clone, Value: Clone, const CAPACITY: usize> Memo<Key, Value, CAPACITY> {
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
