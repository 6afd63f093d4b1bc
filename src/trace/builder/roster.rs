//! The sites, layers and lanes that readers have announced, and the table of lanes that they make.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::store::Stored;
use super::{Limit, MOST_LAYERS, TraceBuilder};
use crate::trace::{
    Activity, Lane, LaneTable, LayerId, Place, Quantity, Recording, Segments, Site, SiteId, Time, TimeRange,
};

/// A lane that has been announced. Unlike a `LaneId`, it counts in the order of announcement.
#[derive(Clone, Copy, Debug)]
pub struct LaneSlot(pub(super) usize);

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Roster {
    pub sites: Vec<Site>,
    /// Machines by name, in formats that do not number nodes.
    hosts: FxHashMap<SiteId, Arc<str>>,
    layers: Vec<Arc<str>>,
    quantities: Vec<Quantity>,
    preferred_layer: Option<LayerId>,
    pub lanes: Vec<Draft>,
    /// As a survey leaves them.
    #[serde(skip)]
    pub pages: Vec<Stored>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Draft {
    site: SiteId,
    /// `None` once the lane is withdrawn.
    layer: Option<LayerId>,
    pub activity: Activity,
    #[serde(skip)]
    pub segments: Stored,
    pub span: Option<TimeRange>,
    pub is_cut: bool,
    pub blocks: Range<u32>,
}

impl Draft {
    pub fn segments(&self, recording: Recording) -> Segments {
        Segments::new(self.segments.bytes.clone(), recording)
    }
}

impl TraceBuilder {
    pub fn add_site(&self, site: Site) -> SiteId {
        let sites = &mut self.roster.lock().sites;
        sites.push(site);
        self.admits_lanes(sites.len());
        SiteId(sites.len() as u32 - 1)
    }

    /// For formats in which a site's place depends on what is read later.
    pub fn revise_site(&self, id: SiteId, site: Site) {
        self.roster.lock().sites[id.index()] = site;
    }

    /// Nodes are numbered in the order of their first ranks.
    pub fn set_host(&self, site: SiteId, host: Arc<str>) {
        self.roster.lock().hosts.insert(site, host);
    }

    /// Equal names are one layer.
    pub fn layer(&self, name: &str) -> LayerId {
        let layers = &mut self.roster.lock().layers;
        LayerId(match layers.iter().position(|known| **known == *name) {
            Some(known) => known,
            None if layers.len() == MOST_LAYERS => {
                self.refuse(Limit::Layers);
                0
            }
            None => {
                layers.push(name.into());
                layers.len() - 1
            }
        } as u32)
    }

    /// A layer that may measure something other than time.
    pub fn layer_of(&self, name: &str, quantity: Quantity) -> LayerId {
        let layer = self.layer(name);
        let roster = &mut *self.roster.lock();
        roster.quantities.resize(roster.layers.len(), Quantity::Time);
        roster.quantities[layer.0 as usize] = quantity;
        layer
    }

    /// Otherwise the layer with the most segments is the default.
    pub fn prefer_layer(&self, layer: LayerId) {
        self.roster.lock().preferred_layer = Some(layer);
    }

    /// Announces a lane, which gets its row at once. Lanes with equal places keep the order of their sites.
    pub fn add_lane_in(&self, site: SiteId, layer: LayerId) -> LaneSlot {
        let slot = self.roster.lock().add_lane(site, layer);
        self.admits_lanes(slot.0 + 1);
        slot
    }

    /// In a format with one layer.
    pub fn add_lane_of(&self, site: SiteId) -> LaneSlot {
        self.add_lane_in(site, self.layer(self.recording.layer()))
    }

    /// With a site of its own that has no name.
    pub fn add_lane(&self, place: Place) -> LaneSlot {
        self.add_lane_of(self.add_site(place.into()))
    }

    pub fn site_of(&self, slot: LaneSlot) -> SiteId {
        self.roster.lock().lanes[slot.0].site
    }

    /// For a site that turns out to have no timeline.
    pub fn withdraw_lane(&self, slot: LaneSlot) {
        self.roster.lock().lanes[slot.0].layer = None;
    }

    /// Says that the lane went on after its last record that could be read, if any could.
    pub fn mark_cut(&self, slot: LaneSlot) {
        self.roster.lock().lanes[slot.0].is_cut = true;
    }

    /// For lanes that end inside calls. If the run goes on for more than a hundredth after that, they were cut.
    pub fn mark_cut_if_early(&self, slots: &[LaneSlot]) {
        let lanes = &mut self.roster.lock().lanes;
        let run = lanes.iter().filter_map(|lane| lane.span).reduce(TimeRange::hull).unwrap_or_default();
        for slot in slots {
            let lane = &mut lanes[slot.0];
            lane.is_cut |= lane.span.is_some_and(|span| (run.end - span.end).0 > run.duration().0 / 100);
        }
    }

    pub fn is_cut(&self, slot: LaneSlot) -> bool {
        self.roster.lock().lanes[slot.0].is_cut
    }
}

impl Roster {
    pub fn add_lane(&mut self, site: SiteId, layer: LayerId) -> LaneSlot {
        let (activity, segments) = (Activity::Pending, Stored::default());
        self.lanes.push(Draft {
            site,
            layer: Some(layer),
            activity,
            segments,
            span: None,
            is_cut: false,
            blocks: 0..0,
        });
        LaneSlot(self.lanes.len() - 1)
    }

    pub fn default_layer(&self) -> LayerId {
        let mut sizes = vec![0; self.layers.len()];
        for (layer, draft) in self.lanes.iter().filter_map(|draft| Some((draft.layer?, draft))) {
            sizes[layer.0 as usize] += draft.segments.bytes.len();
        }
        let largest = (0..).map(LayerId).zip(sizes).min_by_key(|&(_, size)| Reverse(size));
        self.preferred_layer.or(largest.map(|(layer, _)| layer)).unwrap_or(LayerId(0))
    }

    pub fn lanes_in(&self, layer: LayerId) -> impl Iterator<Item = (LaneSlot, &Draft)> {
        (0..).map(LaneSlot).zip(&self.lanes).filter(move |(_, draft)| draft.layer == Some(layer))
    }

    /// The table, and the segments in its order. A lane of which nothing was read is cut at `start`.
    pub fn into_table(mut self, recording: Recording, start: Time) -> (LaneTable, Vec<Segments>) {
        self.number_hosts();
        let default_layer = self.default_layer();
        let Roster { sites, layers, quantities, lanes: mut drafts, .. } = self;
        drafts.retain(|draft| draft.layer.is_some());
        drafts.sort_by_cached_key(|draft| (sites[draft.site.index()].place, draft.site, draft.layer));
        let lane = |draft: &Draft| Lane {
            place: sites[draft.site.index()].place,
            site: draft.site,
            layer: draft.layer.unwrap_or(default_layer),
            activity: if draft.is_cut && draft.segments.bytes.is_empty() { Activity::Lost } else { draft.activity },
            segments: Segments::count_in(&draft.segments.bytes),
            cut: draft.is_cut.then(|| draft.span.map_or(start, |span| span.end)),
        };
        let table = LaneTable::new(drafts.iter().map(lane).collect(), sites.into(), layers.into(), default_layer);
        (
            table.measuring(quantities.into(), recording),
            drafts
                .into_iter()
                .map(|draft| Segments::new(draft.segments.bytes, recording).with_blocks(draft.blocks))
                .collect(),
        )
    }

    /// A site that does not know its host is on that of its rank.
    fn number_hosts(&mut self) {
        if self.hosts.is_empty() {
            return;
        }
        let mut order: Vec<(Place, SiteId)> = self.sites.iter().map(|site| site.place).zip((0..).map(SiteId)).collect();
        order.sort_unstable();
        let mut numbers: FxHashMap<&str, u32> = FxHashMap::default();
        let (unranked, ranked) = order.split_at(order.partition_point(|(place, _)| place.rank.is_none()));
        for rank in ranked.chunk_by(|a, b| a.0.rank == b.0.rank).chain(unranked.chunks(1)) {
            let Some(rank_host) = rank.iter().find_map(|(_, site)| self.hosts.get(site)) else { continue };
            for (_, site) in rank {
                let (host, next) = (self.hosts.get(site).unwrap_or(rank_host), numbers.len() as u32);
                self.sites[site.index()].place.node = Some(*numbers.entry(host).or_insert(next));
            }
        }
    }
}
