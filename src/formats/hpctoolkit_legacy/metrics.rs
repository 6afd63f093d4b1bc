//! Metrics: their sums in `experiment.xml`, and each thread's values in a `.metric-db`. Both are stored with
//! descendants, and become what each node spent itself.

use bytes::Buf;
use quick_xml::events::BytesStart;
use rustc_hash::FxHashMap;

use crate::formats::xml::{attribute, number};
use crate::formats::{InputFile, ReadError};
use crate::trace::{ContextId, MetricKey, Tables};

const MAGIC: &[u8] = b"HPCPROF-metricdb__00.10b";
/// What is left of a value after its children's is only rounding, if it is less than this part of it.
const XML_ROUNDING: f64 = 1e-5;
const BINARY_ROUNDING: f64 = 1e-12;

type Entries = Vec<(ContextId, MetricKey, f64)>;

struct Node {
    /// The attribute `i`.
    id: Option<u32>,
    parent: usize,
    context: ContextId,
}

/// The nodes of the XML tree, without its call sites.
pub struct MetricTree {
    nodes: Vec<Node>,
    /// By the attribute `i`.
    sums: FxHashMap<u32, MetricKey>,
    /// With their positions in a thread's rows.
    columns: Vec<(usize, MetricKey)>,
    /// With their nodes.
    values: FxHashMap<MetricKey, Vec<(usize, f64)>>,
}

impl Default for MetricTree {
    fn default() -> Self {
        let root = Node { id: None, parent: MetricTree::ROOT, context: ContextId::NOTHING };
        MetricTree { nodes: vec![root], sums: FxHashMap::default(), columns: Vec::new(), values: FxHashMap::default() }
    }
}

impl MetricTree {
    pub const ROOT: usize = 0;

    /// Means, deviations and the like do not add up along the tree, and are left out.
    pub fn declare(&mut self, metric: &BytesStart, tables: &mut Tables) {
        let name = attribute(metric, "n").unwrap_or_default();
        let is_plain = attribute(metric, "v").is_some_and(|kind| kind == "final");
        let name = name.strip_suffix(":Sum (I)").or_else(|| name.strip_suffix(" (I)").filter(|_| is_plain));
        self.sums.extend(number(metric, "i").zip(name.and_then(|name| tables.intern_metric(name))));
    }

    pub fn declare_column(&mut self, column: &BytesStart, tables: &mut Tables) {
        let key = attribute(column, "n").and_then(|name| tables.intern_metric(name.strip_suffix(" (I)")?));
        self.columns.extend(number(column, "db-id").map(|position| position as usize).zip(key));
    }

    pub fn has_columns(&self) -> bool {
        !self.columns.is_empty()
    }

    pub fn add_node(&mut self, element: &BytesStart, parent: usize, context: ContextId) -> usize {
        self.nodes.push(Node { id: number(element, "i"), parent, context });
        self.nodes.len() - 1
    }

    pub fn add_value(&mut self, element: &BytesStart, node: usize, tables: &mut Tables) {
        let Some(&key) = number(element, "n").and_then(|metric| self.sums.get(&metric)) else { return };
        let value = attribute(element, "v").and_then(|value| value.trim().parse::<f64>().ok());
        match value.filter(|value| value.is_finite()) {
            Some(total) if node == Self::ROOT => tables.add_to_metric_total(key, total),
            Some(value) => self.values.entry(key).or_default().push((node, value)),
            None => {}
        }
    }

    pub fn summary(&self) -> Option<Entries> {
        let of_metric = |(&key, values): (&MetricKey, &Vec<(usize, f64)>)| self.own_parts(key, values, XML_ROUNDING);
        (!self.values.is_empty()).then(|| self.values.iter().flat_map(of_metric).collect())
    }

    pub fn of_thread(&self, bytes: &[u8], file: &InputFile) -> Result<Entries, ReadError> {
        let table = bytes.strip_prefix(MAGIC).and_then(|mut rest| {
            let (rows, width) = (rest.try_get_u32().ok()? as usize, rest.try_get_u32().ok()? as usize);
            Some((rest.as_chunks::<8>().0.get(..rows.checked_mul(width)?)?, width))
        });
        let (cells, width) =
            table.ok_or_else(|| file.error("a thread's metrics are cut or damaged, and were left out"))?;
        let of_column = |&(column, key): &(usize, MetricKey)| {
            let of_node = |(position, node): (usize, &Node)| {
                let value = f64::from_be_bytes(*cells.get(node.id?.checked_sub(1)? as usize * width + column)?);
                value.is_normal().then_some((position, value))
            };
            let values: Vec<(usize, f64)> = self.nodes.iter().enumerate().filter_map(of_node).collect();
            self.own_parts(key, &values, BINARY_ROUNDING)
        };
        Ok(self.columns.iter().filter(|(column, _)| *column < width).flat_map(of_column).collect())
    }

    fn own_parts(&self, key: MetricKey, values: &[(usize, f64)], rounding: f64) -> Entries {
        let mut of_children = vec![0.0; self.nodes.len()];
        values.iter().for_each(|&(node, value)| of_children[self.nodes[node].parent] += value);
        let own = |&(node, value): &(usize, f64)| {
            let own = value - of_children[node];
            (own > rounding * value).then_some((self.nodes[node].context, key, own))
        };
        values.iter().filter_map(own).collect()
    }
}
