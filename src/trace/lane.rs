//! The table of lanes: whose each one is, its layer and its label.

use std::ops::Index;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Place, Quantity, Recording, Site, SiteId, Time, Unit};

/// A lane's position in its [`LaneTable`].
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    zerocopy::FromBytes,
    zerocopy::IntoBytes,
    zerocopy::Immutable,
)]
#[repr(transparent)]
pub struct LaneId(pub u32);

impl LaneId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One of the ways in which a trace records its sites over the same time, such as a Paje state type.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    zerocopy::FromBytes,
    zerocopy::IntoBytes,
    zerocopy::KnownLayout,
    zerocopy::Immutable,
)]
#[repr(transparent)]
pub struct LayerId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Activity {
    /// Not read to its end yet. Shown, so that rows keep their places while they fill in.
    Pending,
    Active,
    /// Its file is missing or unreadable. Shown, so that the gap can be seen.
    Lost,
    /// Nothing ever happens on it. Hidden by default.
    Empty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lane {
    /// That of its site.
    pub place: Place,
    pub site: SiteId,
    pub layer: LayerId,
    pub activity: Activity,
    pub segments: u64,
    /// What happened from this time on is lost.
    pub cut: Option<Time>,
}

/// All lanes of a trace, sorted by rank, then threads before GPU streams, then by layer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LaneTable {
    lanes: Arc<[Lane]>,
    sites: Arc<[Site]>,
    layers: Arc<[Arc<str>]>,
    /// By layer. Time for those beyond its end.
    quantities: Arc<[Quantity]>,
    pub default_layer: LayerId,
    /// These three leave out the empty lanes.
    pub active_lanes: usize,
    pub active_ranks: usize,
    threaded: bool,
    pub has_cuts: bool,
    /// Its lanes are the bars of a profile, with no time along them.
    pub has_bars: bool,
    /// The rest is about the layers that are shown.
    mixes_layers: bool,
    /// Whether a rank's number alone does not name its lanes.
    pub has_units: bool,
    /// The one with about the longest name, for laying out labels.
    pub widest: Option<LaneId>,
}

impl LaneTable {
    pub fn new(lanes: Arc<[Lane]>, sites: Arc<[Site]>, layers: Arc<[Arc<str>]>, default_layer: LayerId) -> Self {
        let active: Vec<&Lane> = lanes.iter().filter(|lane| lane.activity != Activity::Empty).collect();
        let ranks = || active.chunk_by(|a, b| a.place.rank == b.place.rank);
        let has_threads = |rank: &[&Lane]| {
            let mut threads = rank.iter().filter(|lane| matches!(lane.place.unit, Unit::Thread(_)));
            let first = threads.next();
            first.is_some_and(|first| {
                threads.any(|lane| lane.place.unit != first.place.unit || lane.layer == first.layer)
            })
        };
        let table = LaneTable {
            active_lanes: active.len(),
            active_ranks: ranks().filter(|rank| rank[0].place.rank.is_some()).count().max(active.len().min(1)),
            threaded: ranks().any(has_threads),
            has_cuts: lanes.iter().any(|lane| lane.cut.is_some()),
            has_bars: false,
            mixes_layers: false,
            has_units: false,
            widest: None,
            lanes,
            sites,
            layers,
            quantities: Arc::default(),
            default_layer,
        };
        table.showing(Some(default_layer))
    }

    pub(super) fn measuring(self, quantities: Arc<[Quantity]>, recording: Recording) -> LaneTable {
        let has_bars = recording == Recording::Totals;
        // A thread has a bar for each metric, and still counts once.
        let threads =
            || self.lanes.iter().filter(|lane| lane.layer == self.default_layer && lane.activity != Activity::Empty);
        let active_lanes = if has_bars { threads().count() } else { self.active_lanes };
        LaneTable { quantities, has_bars, active_lanes, ..self }
    }

    /// Whether all its ids lead somewhere, which one from another machine has to show.
    pub fn is_sound(&self) -> bool {
        let is_layer = |layer: LayerId| (layer.0 as usize) < self.layers.len();
        self.lanes.iter().all(|lane| lane.site.index() < self.sites.len() && is_layer(lane.layer))
            && (self.layers.is_empty() || is_layer(self.default_layer))
            && self.widest.is_none_or(|lane| lane.index() < self.lanes.len())
            && self.active_lanes.max(self.active_ranks) <= self.lanes.len()
    }

    pub fn empty_lanes(&self) -> usize {
        self.lanes.iter().filter(|lane| lane.activity == Activity::Empty).count()
    }

    /// The same lanes, labelled for a view of one layer or of all.
    pub fn showing(&self, layer: Option<LayerId>) -> LaneTable {
        let mixes_layers = layer.is_none() && self.layers.len() > 1;
        let shown = || self.iter().filter(|(_, lane)| layer.is_none_or(|layer| lane.layer == layer));
        let breadth = |&(id, lane): &(LaneId, &Lane)| {
            let layer = if mixes_layers { self.layer_name(lane.layer).len() } else { 0 };
            // About that of `GPU 0.14`.
            let uncaptioned = if lane.place.unit.is_gpu() { 8 } else { 0 };
            (self.site(id).caption().map_or(uncaptioned, str::len) + layer, lane.place.unit)
        };
        LaneTable {
            mixes_layers,
            has_units: mixes_layers || shown().any(|(_, lane)| lane.place.unit != Unit::Thread(0)),
            widest: shown().max_by_key(breadth).map(|(id, _)| id),
            ..self.clone()
        }
    }

    pub fn count(&self) -> usize {
        self.lanes.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (LaneId, &Lane)> {
        (0..).map(LaneId).zip(self.lanes.iter())
    }

    pub fn sites(&self) -> impl Iterator<Item = (SiteId, &Site)> {
        (0..).map(SiteId).zip(self.sites.iter())
    }

    pub fn place(&self, id: SiteId) -> Option<Place> {
        self.sites.get(id.index()).map(|site| site.place)
    }

    pub fn site(&self, id: LaneId) -> &Site {
        &self.sites[self[id].site.index()]
    }

    /// The default layer comes first.
    pub fn layers(&self) -> impl Iterator<Item = (LayerId, &str)> {
        let all = || (0..).map(LayerId).zip(self.layers.iter().map(|name| &**name));
        all().filter(|(id, _)| *id == self.default_layer).chain(all().filter(|(id, _)| *id != self.default_layer))
    }

    pub fn layer_name(&self, layer: LayerId) -> &str {
        &self.layers[layer.0 as usize]
    }

    pub fn quantity(&self, layer: LayerId) -> Quantity {
        self.quantities.get(layer.0 as usize).copied().unwrap_or_default()
    }

    pub fn has_weights(&self) -> bool {
        self.quantities.iter().any(|quantity| quantity.is_weight())
    }

    /// What numbers for these lanes are in. Weights of different layers cannot be added up, and so that is time.
    pub fn quantity_of(&self, lanes: &[LaneId]) -> Quantity {
        let layer = lanes.first().map(|&first| self[first].layer).filter(|&layer| !self.quantity(layer).is_nanos());
        let layer = layer.filter(|&layer| lanes.iter().all(|&lane| self[lane].layer == layer));
        layer.map_or(Quantity::Time, |layer| self.quantity(layer))
    }

    pub fn mixes_layers(&self) -> bool {
        self.mixes_layers
    }

    /// Several ranks, one of them with several threads.
    pub fn is_hybrid(&self) -> bool {
        self.active_ranks > 1 && self.threaded
    }

    /// Whether some rank has several threads.
    pub fn is_threaded(&self) -> bool {
        self.threaded
    }

    /// The rank that a filter knows a place by. A program without MPI is its own rank 0.
    pub fn rank_of(&self, place: Place) -> Option<u32> {
        place.rank.or_else(|| self.lanes.last().is_some_and(|last| last.place.rank.is_none()).then_some(0))
    }

    /// The rank that a lane's label names: none in a run of one process with several threads.
    pub fn labelled_rank(&self, id: LaneId) -> Option<u32> {
        self.labelled_rank_of(self[id].place)
    }

    fn labelled_rank_of(&self, place: Place) -> Option<u32> {
        place.rank.filter(|&rank| rank != 0 || self.active_ranks > 1 || !self.threaded)
    }

    pub fn label(&self, id: LaneId) -> String {
        self.site_label(self[id].site)
    }

    /// `Rank 3`, or the lane's own label in a run of one process.
    pub fn rank_label(&self, id: LaneId) -> String {
        self.labelled_rank(id).map_or_else(|| self.label(id), |rank| format!("Rank {rank}"))
    }

    /// `Rank 3`, `Rank 3 Thread 1`, `Thread 1`, `Rank 3 GPU 0 Stream 14`, or with a caption in place of the unit.
    pub fn site_label(&self, id: SiteId) -> String {
        let Some(site) = self.sites.get(id.index()) else { return "unknown".to_owned() };
        let (unit, caption) = (site.place.unit, site.caption().map(str::to_owned));
        match self.labelled_rank_of(site.place) {
            Some(rank) if !self.threaded && unit == Unit::Thread(0) => {
                caption.unwrap_or_else(|| format!("Rank {rank}"))
            }
            Some(rank) => format!("Rank {rank} {}", caption.unwrap_or_else(|| unit.to_string())),
            None => caption.unwrap_or_else(|| unit.to_string()),
        }
    }

    /// The label, with the layer if several are shown.
    pub fn title(&self, id: LaneId) -> String {
        self.with_layer(id, self.label(id))
    }

    /// What tells a lane from the others of its rank, in few letters.
    pub fn short_title(&self, id: LaneId) -> String {
        self.with_layer(id, self.site(id).caption().map_or_else(|| self[id].place.unit.abbreviation(), str::to_owned))
    }

    fn with_layer(&self, id: LaneId, name: String) -> String {
        if self.mixes_layers { format!("{name}, {}", self.layer_name(self[id].layer)) } else { name }
    }
}

impl Index<LaneId> for LaneTable {
    type Output = Lane;

    fn index(&self, id: LaneId) -> &Lane {
        &self.lanes[id.index()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(lanes: &[(Option<u32>, Unit, Activity)]) -> (bool, Vec<String>) {
        let lane = |(site, &(rank, unit, activity))| Lane {
            place: Place { rank, unit, node: None },
            site: SiteId(site),
            layer: LayerId(0),
            activity,
            segments: 1,
            cut: None,
        };
        let lanes: Arc<[Lane]> = (0..).zip(lanes).map(lane).collect();
        let sites = lanes.iter().map(|lane| lane.place.into()).collect();
        let table = LaneTable::new(lanes, sites, ["calls".into()].into(), LayerId(0));
        (table.is_hybrid(), table.iter().map(|(id, _)| table.label(id)).collect())
    }

    #[test]
    fn labels_name_what_tells_lanes_apart() {
        use Activity::{Active, Empty};
        let (main, worker, gpu) = (Unit::Thread(0), Unit::Thread(1), Unit::Stream { context: 0, stream: 14 });
        let (hybrid, names) = labels(&[(Some(0), main, Active), (Some(0), worker, Active), (Some(3), main, Active)]);
        assert!(hybrid);
        assert_eq!(names, ["Rank 0 Thread 0", "Rank 0 Thread 1", "Rank 3 Thread 0"]);

        let (hybrid, names) = labels(&[
            (Some(0), main, Active),
            (Some(0), worker, Empty),
            (Some(3), main, Active),
            (Some(3), gpu, Active),
        ]);
        assert!(!hybrid);
        assert_eq!(names, ["Rank 0", "Rank 0 Thread 1", "Rank 3", "Rank 3 GPU 0 Stream 14"]);

        assert_eq!(labels(&[(Some(0), main, Active), (Some(0), worker, Active)]).1, ["Thread 0", "Thread 1"]);
    }
}
