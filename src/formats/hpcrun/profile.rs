//! A thread's `.hpcrun` file: who the thread is, and the tree that the ids in its trace refer to.

use std::borrow::Cow;

use bytes::Buf;
use rustc_hash::FxHashMap;

use crate::formats::hpctoolkit::place_from;
use crate::formats::{InputFile, ReadError};
use crate::trace::Place;

const MAGIC: &[u8] = b"HPCRUN-profile____";
const FOOTER_MAGIC: &[u8] = b"HPCRUNsm";
const FOOTER_BYTES: usize = 112;

#[derive(Clone, Copy)]
enum Section {
    Header,
    Modules,
    Tree,
    Metrics,
    KindNames,
    Values,
}

#[derive(Clone, Copy)]
pub struct Node {
    pub parent: u32,
    pub module: u16,
    pub offset: u64,
}

pub struct MetricDefinition<'a> {
    pub name: Cow<'a, str>,
    /// It is only a formula over the others.
    pub is_derived: bool,
    is_real: bool,
    period: u64,
}

pub struct Profile<'a> {
    bytes: &'a [u8],
}

fn text<'a>(bytes: &mut &'a [u8]) -> Option<Cow<'a, str>> {
    let length = bytes.try_get_u32().ok()?;
    bytes.split_off(..length as usize).map(String::from_utf8_lossy)
}

impl<'a> Profile<'a> {
    pub fn parse(bytes: &'a [u8], file: &InputFile) -> Result<Self, ReadError> {
        match bytes.strip_prefix(MAGIC).and_then(|rest| rest.get(..5)) {
            Some(b"04.00") if bytes.ends_with(FOOTER_MAGIC) && bytes.len() >= FOOTER_BYTES => Ok(Profile { bytes }),
            Some(b"04.00") => Err(file.error("the file is cut short, as when a run is killed")),
            Some(version) => {
                let version = version.escape_ascii();
                Err(file.error(format!(
                    "version {version} is not supported, only 04.00; open the database that hpcprof makes of it"
                )))
            }
            None if bytes.len() < MAGIC.len() + 5 => {
                Err(file.error("the file is empty or cut, as when a run is killed"))
            }
            None => Err(file.error("this is not an HPCToolkit profile, or its header is damaged")),
        }
    }

    fn section(&self, section: Section) -> Option<&'a [u8]> {
        let mut bounds = self.bytes.get(self.bytes.len() - FOOTER_BYTES + 16 * section as usize..)?;
        self.bytes.get(bounds.try_get_u64().ok()? as usize..)
    }

    pub fn header(&self) -> Option<Vec<(Cow<'a, str>, Cow<'a, str>)>> {
        let mut rest = self.section(Section::Header)?.get(MAGIC.len() + 6..)?;
        (0..rest.try_get_u32().ok()?).map(|_| text(&mut rest).zip(text(&mut rest))).collect()
    }

    pub fn modules(&self) -> Option<FxHashMap<u16, Cow<'a, str>>> {
        let mut rest = self.section(Section::Modules)?;
        let count = rest.try_get_u32().ok()?;
        let module = |_| {
            let (id, path, _flags) = (rest.try_get_u16().ok()?, text(&mut rest)?, rest.try_get_u64().ok()?);
            Some((id, path))
        };
        (0..count).map(module).collect()
    }

    pub fn tree(&self) -> Option<FxHashMap<u32, Node>> {
        let mut rest = self.section(Section::Tree)?;
        let count = rest.try_get_u64().ok()?;
        let node = |record: &[u8; 19]| {
            let mut node = &record[..];
            (node.get_u32(), Node { parent: node.get_u32(), module: node.get_u16(), offset: node.get_u64() })
        };
        let nodes = rest.as_chunks().0.get(..usize::try_from(count).ok()?)?;
        Some(FxHashMap::from_iter(nodes.iter().map(node))).filter(|tree| !tree.contains_key(&0))
    }

    pub fn metrics(&self) -> Option<Vec<MetricDefinition<'a>>> {
        const REAL: u8 = 2;
        let mut rest = self.section(Section::Metrics)?;
        let count = rest.try_get_u32().ok()?;
        let definition = |_| {
            let (name, _about, flags) = (text(&mut rest)?, text(&mut rest)?, rest.split_off(..16)?);
            let (period, formula, _format) = (rest.try_get_u64().ok()?, text(&mut rest)?, text(&mut rest)?);
            rest.split_off(..20)?;
            Some(MetricDefinition { name, is_derived: !formula.is_empty(), is_real: flags[2] == REAL, period })
        };
        (0..count).map(definition).collect()
    }

    /// What each node spent itself, with the metric's position in `metrics`.
    pub fn values(&self, metrics: &[MetricDefinition]) -> Option<Vec<(u32, usize, f64)>> {
        let mut rest = self.section(Section::Values)?;
        let tuple_items = usize::from(rest.try_get_u16().ok()?);
        rest.split_off(..18 * tuple_items)?;
        let (count, nodes) = (usize::try_from(rest.try_get_u64().ok()?).ok()?, rest.try_get_u32().ok()? as usize);
        let values = rest.split_off(..count.checked_mul(10)?)?.as_chunks::<10>().0;
        let run = |run: &[u8; 12]| ((&run[..]).get_u32(), (&run[4..]).get_u64() as usize);
        let runs: Vec<(u32, usize)> = rest.as_chunks().0.get(..=nodes)?.iter().map(run).collect();
        let mut found = Vec::new();
        for &[(node, first), (_, end)] in runs.array_windows() {
            for mut value in values.get(first..end)?.iter().map(|value| &value[..]) {
                let (bits, position) = (value.get_u64(), usize::from(value.get_u16()));
                let metric = metrics.get(position)?;
                let stored = if metric.is_real { f64::from_bits(bits) } else { bits as f64 };
                found.push((node, position, stored * metric.period as f64));
            }
        }
        Some(found)
    }

    /// And the id of its host.
    pub fn place(&self) -> Option<(Place, Option<u64>)> {
        let mut rest = self.section(Section::KindNames)?;
        let count = rest.try_get_u16().ok()?;
        let kinds: FxHashMap<u16, Cow<str>> =
            (0..count).map(|_| rest.try_get_u16().ok().zip(text(&mut rest))).collect::<Option<_>>()?;
        let (mut rest, mut items, mut host) = (self.section(Section::Values)?, Vec::new(), None);
        for _ in 0..rest.try_get_u16().ok()? {
            let (kind, physical, logical) =
                (rest.try_get_u16().ok()? & 0x3fff, rest.try_get_u64().ok()?, rest.try_get_u64().ok()?);
            match kinds.get(&kind).map(|name| &**name) {
                Some("NODE") => host = Some(physical),
                Some(name) => items.push((name, logical as u32)),
                None => {}
            }
        }
        Some((place_from(items), host))
    }
}
