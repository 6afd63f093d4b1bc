//! A track is a process and a thread as one file names them. Here they get their ranks, and become lanes.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use rustc_hash::FxHashMap;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::document::About;
use super::lanes::Slice;
use super::marks::Mark;
use crate::formats::InputFile;
use crate::formats::export::marks::site_named;
use crate::trace::{Identity, LaneSlot, NativeId, Place, Site, SiteId, Time, TraceBuilder, Unit};

static RANK_IN_NAME: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"rank[-_]?(\d+)").ok());

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct TrackId(u32);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Traits(u8);

impl Traits {
    pub const HAS_SLICES: Traits = Traits(1);
    pub const ON_GPU: Traits = Traits(2);
    pub const NO_THREAD: Traits = Traits(4);
    /// Of a slice that only spans others.
    pub const NO_WORK: Traits = Traits(8);

    pub fn with(self, other: Traits) -> Traits {
        Traits(self.0 | other.0)
    }

    pub fn has(self, other: Traits) -> bool {
        self.with(other) == self
    }
}

struct Track {
    file: usize,
    process: String,
    thread: String,
    traits: Traits,
}

#[derive(Default)]
pub struct Tracks {
    all: Vec<Track>,
    ids: FxHashMap<(usize, [String; 2]), TrackId>,
}

/// By track.
pub struct Layout(Vec<Placed>);

#[derive(Clone, Copy)]
pub struct Placed {
    /// Without slices, it is that of a lane nearby.
    pub site: SiteId,
    pub slot: Option<LaneSlot>,
    /// The first track of its lane. Windows of one rank share their lanes.
    pub first: TrackId,
    base: i64,
}

/// Numbers by their values, and before texts.
fn natural(id: &str) -> (bool, i64, &str) {
    id.parse().map_or((true, 0, id), |number| (false, number, id))
}

fn number_in(id: &str) -> u32 {
    id.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(0)
}

impl Tracks {
    pub fn note(&mut self, file: usize, ids: [String; 2], traits: Traits) -> TrackId {
        let id = *self.ids.entry((file, ids)).or_insert_with_key(|(_, [process, thread])| {
            self.all.push(Track { file, process: process.clone(), thread: thread.clone(), traits });
            TrackId(self.all.len() as u32 - 1)
        });
        self.all[id.0 as usize].traits = self.all[id.0 as usize].traits.with(traits);
        id
    }

    /// With Kineto a file is one rank, and otherwise each process is.
    fn ranks(&self, files: &[&InputFile], abouts: &[About], is_kineto: bool) -> Vec<Option<u32>> {
        if is_kineto {
            let stated = |(file, about): (&&InputFile, &About)| {
                about.rank.or_else(|| RANK_IN_NAME.as_ref()?.captures(&file.key)?[1].parse().ok())
            };
            let stated: Vec<Option<u32>> = files.iter().zip(abouts).map(stated).collect();
            // A worker's windows have the same name up to the first dot.
            let worker = |file: usize| files[file].key.split('.').next();
            let mut workers: Vec<_> = (0..files.len()).filter(|&file| stated[file].is_none()).map(worker).collect();
            workers.dedup();
            let first_free = stated.iter().flatten().max().map_or(0, |last| last.saturating_add(1));
            let by_order =
                |file| Some(first_free.saturating_add(workers.iter().position(|own| *own == worker(file))? as u32));
            let of_file = Vec::from_iter(
                (0..files.len()).map(|file| stated[file].or(by_order(file).filter(|_| files.len() > 1))),
            );
            return self.all.iter().map(|track| of_file[track.file]).collect();
        }
        let order = |track: &Track| abouts[track.file].labels.get(&(track.process.clone(), None))?.order;
        let key = |track| (order(track).unwrap_or(0), natural(&track.process));
        let mut processes: Vec<_> =
            self.all.iter().filter(|track| track.traits.has(Traits::HAS_SLICES)).map(key).collect();
        processes.sort_unstable();
        processes.dedup();
        let named = |track: &Track| {
            let name = abouts[track.file].labels.get(&(track.process.clone(), None))?.name.as_deref()?;
            name.to_ascii_lowercase().strip_prefix("rank ")?.parse::<u32>().ok()
        };
        if self.all.iter().all(|track| named(track).is_some() || !track.traits.has(Traits::HAS_SLICES)) {
            return self.all.iter().map(named).collect();
        }
        let rank =
            |track| processes.binary_search(&key(track)).ok().filter(|_| processes.len() > 1).map(|rank| rank as u32);
        self.all.iter().map(rank).collect()
    }

    pub fn announce(self, files: &[&InputFile], abouts: &[About], is_kineto: bool, builder: &TraceBuilder) -> Layout {
        let ranks = self.ranks(files, abouts, is_kineto);
        let label = |track: &Track, process: &str, thread: Option<&str>| {
            abouts[track.file].labels.get(&(process.to_owned(), thread.map(str::to_owned))).cloned().unwrap_or_default()
        };
        let is_unit = |track: &Track| {
            label(track, &track.process, Some(&track.thread)).name.as_deref().and_then(site_named).is_some()
        };
        let all_are_units = self.all.iter().filter(|track| track.traits.has(Traits::HAS_SLICES)).all(is_unit);
        let mut lanes = BTreeMap::<_, Vec<usize>>::new();
        for (index, track) in self.all.iter().enumerate() {
            let Track { process, thread, traits, .. } = track;
            // A process's own thread comes first.
            let within = (thread != process, natural(process), natural(thread));
            lanes.entry((!traits.has(Traits::HAS_SLICES), ranks[index], within)).or_default().push(index);
        }
        let mut placed = vec![None; self.all.len()];
        let (mut counts, mut first_sites) = (FxHashMap::<_, u32>::default(), FxHashMap::default());
        for ((is_empty, rank, _), mut indices) in lanes {
            indices.sort_by_key(|&index| self.all[index].file);
            let track @ Track { process, thread, .. } = &self.all[indices[0]];
            let traits = indices.iter().fold(track.traits, |all, &index| all.with(self.all[index].traits));
            let near = || first_sites.get(&(rank, Some((process, thread)))).or(first_sites.get(&(rank, None))).copied();
            let (site, slot) = near().filter(|_| is_empty).map(|site| (site, None)).unwrap_or_else(|| {
                let is_thread = !is_empty && !traits.has(Traits::NO_THREAD);
                let mut next =
                    || counts.entry((rank, is_thread)).and_modify(|count| *count += 1).or_insert(0).to_owned();
                // uftrace names a thread in a record that has its id for the process's.
                let own_name =
                    label(track, process, Some(thread)).name.or_else(|| label(track, thread, Some(thread)).name);
                let named = own_name.as_deref().and_then(site_named).filter(|_| !is_kineto && all_are_units);
                let unit = named.as_ref().map(|site| site.place.unit).unwrap_or_else(|| match is_thread {
                    true if traits.has(Traits::ON_GPU) => {
                        Unit::Stream { context: number_in(process), stream: number_in(thread) }
                    }
                    true => Unit::Thread(next()),
                    false => Unit::Other(next()),
                });
                let caption = match unit {
                    _ if let Some(site) = &named => site.caption().map(str::to_owned),
                    Unit::Other(_) => label(track, process, None).name.filter(|_| !is_kineto).or(Some(process.clone())),
                    Unit::Thread(_) if !is_kineto => match (label(track, process, None).name, own_name.clone()) {
                        (Some(of_process), Some(own)) if rank.is_some() && of_process != own => {
                            Some(format!("{of_process}: {own}"))
                        }
                        (of_process, own) => own.or(of_process.map(|name| format!("{name} {thread}"))),
                    },
                    _ => None,
                };
                let id = Some(NativeId::Track { process: process.clone(), thread: thread.clone() });
                let identity = Identity { name: own_name.unwrap_or_default(), caption, id };
                let site = builder
                    .add_site(Site { place: Place { rank, unit, node: None }, identity: Some(Arc::new(identity)) });
                (site, (!is_empty).then(|| builder.add_lane_of(site)))
            });
            for key in [Some((process, thread)), None].into_iter().filter(|_| !is_empty) {
                first_sites.entry((rank, key)).or_insert(site);
            }
            slot.into_iter()
                .filter(|_| indices.iter().any(|&index| abouts[self.all[index].file].is_cut))
                .for_each(|slot| builder.mark_cut(slot));
            for &index in &indices {
                let base = abouts[self.all[index].file].base;
                placed[index] = Some(Placed { site, slot, first: TrackId(indices[0] as u32), base });
            }
        }
        Layout(placed.into_iter().flatten().collect())
    }
}

impl Layout {
    pub fn of(&self, track: TrackId) -> Placed {
        self.0[track.0 as usize]
    }

    /// What to add to all times so that none is negative.
    pub fn shift(&self, slices: &[Slice], marks: &[Mark], file: &str, builder: &TraceBuilder) -> i64 {
        let times = slices
            .iter()
            .map(|slice| (slice.track, slice.start))
            .chain(marks.iter().map(|mark| (mark.track, mark.time)));
        let shift = times
            .map(|(track, time)| time.saturating_add(self.of(track).base))
            .min()
            .unwrap_or(0)
            .min(0)
            .saturating_neg();
        if shift > 0 {
            builder.describe(&format!("Nanoseconds added to the negative times of {file}"), &shift.to_string());
        }
        shift
    }
}

impl Placed {
    pub fn time(&self, own: i64, shift: i64) -> Time {
        Time(own.saturating_add(self.base).saturating_add(shift).max(0) as u64)
    }
}
