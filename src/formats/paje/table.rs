//! Things that records refer to by alias or by name.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

use super::header::{Field, Fields};

/// An alias hides a name, and a newer definition an older one.
pub struct Table<T> {
    items: Vec<T>,
    long: FxHashMap<Box<[u8]>, Meaning>,
    /// In a form that is hashed and compared in registers.
    short: FxHashMap<Packed, Meaning>,
}

/// An item, and whether the reference to it is an alias.
type Meaning = (u32, bool);

/// The first and the last bytes of a word, which may overlap, and its length.
type Packed = (u64, u64, u8);

#[inline(always)]
fn pack(word: &[u8]) -> Option<Packed> {
    let (first, last) = match word.len() {
        17.. => return None,
        8.. => (u64::from_le_bytes(*word.first_chunk()?), u64::from_le_bytes(*word.last_chunk()?)),
        4.. => (u32::from_le_bytes(*word.first_chunk()?).into(), u32::from_le_bytes(*word.last_chunk()?).into()),
        length => (u16::from_le_bytes([*word.first()?, word[length / 2]]).into(), (*word.last()?).into()),
    };
    Some((first, last, word.len() as u8))
}

fn unpack((first, last, length): Packed) -> Vec<u8> {
    let (mut word, ends) = (vec![0; length.into()], [1, 4, 8][usize::from(length / 4).min(2)]);
    word.iter_mut().zip(first.to_le_bytes()).for_each(|(place, byte)| *place = byte);
    word[usize::from(length) - ends..].copy_from_slice(&last.to_le_bytes()[..ends]);
    word
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Novelty {
    New,
    /// It says again what is known, as each of ViTE's files may.
    Repeat,
    /// It gives a new meaning to a name or alias.
    Redefinition,
}

/// Whether `word` is known, and not also the beginning of something else that is.
pub fn is_unmistakable<'a>(word: &[u8], known: impl Iterator<Item = &'a [u8]>) -> bool {
    known.filter(|known| known.starts_with(word)).map(<[u8]>::len).max() == Some(word.len())
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table { items: Vec::new(), long: FxHashMap::default(), short: FxHashMap::default() }
    }
}

impl<T> Table<T> {
    #[inline(always)]
    fn meaning(&self, reference: &[u8]) -> Option<Meaning> {
        match pack(reference) {
            Some(packed) => self.short.get(&packed).copied(),
            None => self.long.get(reference).copied(),
        }
    }

    #[inline(always)]
    pub fn find(&self, reference: &[u8]) -> Option<u32> {
        self.meaning(reference).map(|(index, _)| index)
    }

    pub fn is_unmistakable(&self, reference: &[u8]) -> bool {
        let short: Vec<Vec<u8>> =
            self.short.keys().copied().map(unpack).filter(|word| word.starts_with(reference)).collect();
        is_unmistakable(reference, self.long.keys().map(|known| &**known).chain(short.iter().map(Vec::as_slice)))
    }

    /// `is_same` says whether an item is what `fields` define.
    pub fn novelty(&self, fields: &Fields, is_same: impl Fn(&T) -> bool) -> Novelty {
        match (self.find(fields.reference()), self.meaning(fields[Field::Name])) {
            (Some(known), _) if is_same(&self[known]) => Novelty::Repeat,
            (None, None | Some((_, true))) => Novelty::New,
            _ => Novelty::Redefinition,
        }
    }

    pub fn add(&mut self, reference: &[u8], name: &[u8], item: T) -> u32 {
        let index = self.items.len() as u32;
        self.items.push(item);
        let hides_name = name == reference || matches!(self.meaning(name), Some((_, true)));
        for (word, is_alias) in (!hides_name).then_some((name, false)).into_iter().chain([(reference, true)]) {
            match pack(word) {
                Some(packed) => self.short.insert(packed, (index, is_alias)),
                None => self.long.insert(word.into(), (index, is_alias)),
            };
        }
        index
    }

    pub fn define(&mut self, fields: &Fields, item: T) -> u32 {
        self.add(fields.reference(), fields[Field::Name], item)
    }

    pub fn all(&self) -> &[T] {
        &self.items
    }
}

impl<T> Index<u32> for Table<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: u32) -> &T {
        &self.items[index as usize]
    }
}

impl<T> IndexMut<u32> for Table<T> {
    fn index_mut(&mut self, index: u32) -> &mut T {
        &mut self.items[index as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_word_comes_back_from_its_packed_form() {
        for word in (1..=16).map(|length| &b"abcdefghijklmnop"[..length]) {
            assert_eq!(pack(word).map(unpack).as_deref(), Some(word));
        }
    }
}
