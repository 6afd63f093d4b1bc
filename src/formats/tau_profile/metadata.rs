//! Each thread's keys and values. Most are the same on all threads, and are decoded and kept once.

use memchr::memmem::Finder;
use rustc_hash::FxHashMap;

use super::collector::{Collector, Known};
use crate::formats::xml::children;
use crate::trace::{Differing, SiteId};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FactId(u32);

#[derive(Clone, PartialEq, Eq, Hash)]
struct Fact {
    key: String,
    value: String,
    /// It came as the name of a user event, which may be cut short and has its spaces collapsed.
    is_echo: bool,
}

#[derive(Default)]
pub struct Facts {
    list: Vec<Fact>,
    ids: FxHashMap<Fact, FactId>,
}

impl Facts {
    pub fn intern(&mut self, key: &str, value: &str) -> FactId {
        self.add(Fact { key: key.trim().to_owned(), value: value.trim().to_owned(), is_echo: false })
    }

    pub fn echo(&mut self, key: &str, value: &str) -> FactId {
        self.add(Fact { key: key.to_owned(), value: value.to_owned(), is_echo: true })
    }

    fn add(&mut self, fact: Fact) -> FactId {
        *self.ids.entry(fact).or_insert_with_key(|fact| {
            self.list.push(fact.clone());
            FactId(self.list.len() as u32 - 1)
        })
    }

    /// Of a key that a thread has twice, the first counts. Values are in the order of their first threads.
    pub fn by_key<'a>(self, threads: impl Iterator<Item = (SiteId, &'a [FactId])>) -> Differing {
        let mut numbers = FxHashMap::<&str, usize>::default();
        let key_of = Vec::from_iter(self.list.iter().map(|fact| {
            let next = numbers.len();
            *numbers.entry(&fact.key).or_insert(next)
        }));
        let (mut last_site, mut is_stated) = (vec![None; numbers.len()], vec![false; numbers.len()]);
        self.list.iter().zip(&key_of).for_each(|(fact, &key)| is_stated[key] |= !fact.is_echo);
        let mut sites = vec![Vec::new(); self.list.len()];
        for (site, facts) in threads {
            for fact in facts.iter().map(|fact| fact.0 as usize) {
                let is_needless = self.list[fact].is_echo && is_stated[key_of[fact]];
                if !is_needless && last_site[key_of[fact]].replace(site) != Some(site) {
                    sites[fact].push(site);
                }
            }
        }
        let mut entries = Differing::new();
        for (fact, sites) in self.list.into_iter().zip(sites).filter(|(_, sites)| !sites.is_empty()) {
            entries.entry(fact.key).or_default().push((fact.value, sites));
        }
        entries.values_mut().for_each(|values| values.sort_unstable_by_key(|(_, sites)| sites[0]));
        entries.retain(|key, values| !key.is_empty() && values.iter().any(|(value, _)| !value.is_empty()));
        entries
    }
}

/// Those of the `attribute` elements in `xml`.
pub fn read(xml: &[u8], known: &mut Known<Option<FactId>>, collector: &Collector, facts: &mut Vec<FactId>) {
    let (tag, mut start) = (Finder::new("attribute>"), None);
    for at in tag.find_iter(xml) {
        let before = xml[..at].strip_suffix(b"tau:").unwrap_or(&xml[..at]);
        if before.ends_with(b"<") {
            start = Some(at + tag.needle().len());
        } else if let Some(inside) = start.take().and_then(|start| before.strip_suffix(b"</")?.get(start..)) {
            facts.extend(known.get(inside, || decode(inside, collector)));
        }
    }
}

fn decode(attribute: &[u8], collector: &Collector) -> Option<FactId> {
    let children = children(&String::from_utf8_lossy(attribute));
    let child = |wanted: &str| children.iter().find(|(name, _)| name == wanted).map(|(_, text)| text.as_str());
    // An entry may belong to one call of a timer.
    let owner =
        ["timer_context", "call_number"].into_iter().filter_map(child).map(|part| format!("{} : ", part.trim()));
    let key = String::from_iter(owner) + child("name")?;
    Some(collector.facts.lock().intern(&key, child("value").unwrap_or_default()))
}

/// The value of one key, without interning anything.
pub fn find(xml: &[u8], key: &str) -> Option<String> {
    let after = &xml[memchr::memmem::find(xml, format!(">{key}</").as_bytes())? + 1..];
    let rest = after.get(memchr::memchr(b'>', after)? + 1..memchr::memmem::find(after, b"attribute>")?)?;
    children(&String::from_utf8_lossy(rest)).into_iter().find(|(name, _)| name == "value").map(|(_, value)| value)
}
