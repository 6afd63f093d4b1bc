//! A chunk's constant pools. Only the places of their entries are kept, and an entry is decoded when it is wanted.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::chunk::Chunk;
use super::cursor::Text;
use super::schema::{ClassId, Picker, Schema};

const DENSE_KEYS_PER_STACK: usize = 8;

#[derive(Clone, Copy)]
pub enum Pool {
    Stacks,
    Methods,
    Classes,
    Symbols,
    Threads,
    States,
    Strings,
}

impl Pool {
    const CLASSES: [&str; 7] = [
        "jdk.types.StackTrace", "jdk.types.Method", "java.lang.Class", "jdk.types.Symbol", "java.lang.Thread",
        "jdk.types.ThreadState", "java.lang.String",
    ];
}

/// A stack's position among those of its chunk. 0 is none.
#[derive(Clone, Copy, Default)]
pub struct StackIndex(pub u32);

pub struct Pools<'a> {
    pub chunk: &'a Chunk<'a>,
    pub schema: &'a Schema,
    /// By [`Pool`] and key.
    places: [FxHashMap<u64, u64>; Pool::CLASSES.len()],
    stack_indices: FxHashMap<u64, StackIndex>,
    /// The same for the keys from this one on, if they lie close enough. It stays in the processor's cache.
    dense_indices: (u64, Vec<StackIndex>),
    /// By [`StackIndex`].
    pub stack_places: Vec<Option<u64>>,
    pub is_whole: bool,
}

impl<'a> Pools<'a> {
    pub fn read(chunk: &'a Chunk, schema: &'a Schema, events: &[usize]) -> Pools<'a> {
        let classes = Pool::CLASSES.map(|name| schema.find(name));
        let mut places: [FxHashMap<u64, u64>; _] = Default::default();
        let mut read_event = |at: usize| {
            let mut cursor = chunk.cursor(at as u64);
            let (_start, _duration, _previous, _flags) =
                (cursor.number()?, cursor.number()?, cursor.number()?, cursor.byte()?);
            for _ in 0..cursor.count()? {
                let class = ClassId(cursor.number()?);
                let pool = classes.iter().position(|&own| own == Some(class));
                for _ in 0..cursor.count()? {
                    let (key, place) = (cursor.number()?, cursor.at as u64);
                    schema.skip(class, &mut cursor)?;
                    pool.map(|pool| places[pool].insert(key, place));
                }
            }
            Some(())
        };
        let is_whole = events.iter().filter(|&&at| read_event(at).is_none()).count() == 0;
        let mut stacks: Vec<(u64, u64)> = places[Pool::Stacks as usize].drain().collect();
        stacks.sort_unstable_by_key(|&(_, place)| place);
        let stack_indices: FxHashMap<_, _> =
            stacks.iter().zip(1..).map(|(&(key, _), index)| (key, StackIndex(index))).collect();
        let [least, most] =
            [stack_indices.keys().min(), stack_indices.keys().max()].map(|key| key.copied().unwrap_or(0));
        let dense = (least..=most).take(DENSE_KEYS_PER_STACK * stacks.len());
        let dense_indices = (least, dense.map(|key| stack_indices.get(&key).copied().unwrap_or_default()).collect());
        let stack_places = [None].into_iter().chain(stacks.iter().map(|&(_, place)| Some(place))).collect();
        Pools { chunk, schema, places, stack_indices, dense_indices, stack_places, is_whole }
    }

    #[inline(always)]
    pub fn stack(&self, key: u64) -> StackIndex {
        let (least, dense) = &self.dense_indices;
        let near = usize::try_from(key.wrapping_sub(*least)).ok().and_then(|at| dense.get(at));
        near.or_else(|| self.stack_indices.get(&key)).copied().unwrap_or_default()
    }

    pub fn picker<const N: usize>(&self, pool: Pool, fields: [&str; N]) -> Picker<'a, N> {
        self.schema.picker(Pool::CLASSES[pool as usize], fields)
    }

    pub fn entry<const N: usize>(&self, pool: Pool, key: u64, picker: &Picker<N>) -> Option<[u64; N]> {
        picker.read(&mut self.chunk.cursor(*self.places[pool as usize].get(&key)?))
    }

    /// The string at a place that a [`Picker`] gave. Empty if there is none.
    pub fn text(&self, place: u64) -> Cow<'a, str> {
        let at = |place: u64| self.chunk.cursor(place).text().filter(|_| place > 0);
        let pooled = |key| at(*self.places[Pool::Strings as usize].get(&key)?);
        match at(place) {
            Some(Text::Here(text)) => text,
            Some(Text::Pooled(key)) if let Some(Text::Here(text)) = pooled(key) => text,
            _ => "".into(),
        }
    }
}
