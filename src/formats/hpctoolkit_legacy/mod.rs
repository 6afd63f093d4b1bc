//! HPCToolkit databases before version 4: `experiment.xml`, with one `.hpctrace` file per thread or all of them in
//! `experiment.mt`.

mod experiment;
mod metrics;

use std::sync::Arc;

use bytes::Bytes;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use zerocopy::big_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, KnownLayout};

use super::hpctrace::{ThreadName, ThreadTrace};
use super::{FileFailures, Folder, Format, Input, InputFile, ReadError, warn_of_rank_gaps};
use crate::trace::{LaneSlot, Place, Recording, SiteId, TraceBuilder, Unit};
use experiment::Experiment;

pub const FORMAT: Format = Format {
    name: "hpctoolkit-legacy",
    recording: Recording::Samples,
    looks_like: "older HPCToolkit databases (experiment.xml)",
    find: |folder| folder.file(experiment::FILE).into_iter().collect(),
    read,
    ..Format::USUAL
};

const MERGED_END: &[u8] = &[0xff, 0xff, 0xff, 0xff, 0xde, 0xad, 0xf0, 0x0d];
const FIRST_GPU_THREAD: u32 = 500;

#[derive(FromBytes, Immutable, KnownLayout)]
#[repr(C)]
struct MergedEntry {
    rank: U32,
    thread: U32,
    offset: U64,
}

/// One thread's trace, or its metrics.
struct Part<'a> {
    rank: u32,
    thread: u32,
    host: Option<&'a str>,
    file: &'a InputFile,
    /// Its share of `experiment.mt` or of an `.mdb` file.
    merged: Option<Bytes>,
}

impl Part<'_> {
    fn bytes(&self, folder: &Folder, builder: &TraceBuilder) -> Result<Bytes, ReadError> {
        self.merged.clone().map_or_else(|| folder.read(self.file, builder), Ok)
    }

    fn size(&self) -> u64 {
        self.merged.as_ref().map_or_else(|| self.file.size(), |bytes| bytes.len() as u64)
    }
}

fn read(&Input { folder, main, .. }: &Input, builder: &TraceBuilder) -> Result<(), ReadError> {
    let failures = FileFailures::default();
    let experiment = Experiment::read(folder, main, builder)?;
    let mut parts = Vec::new();
    for file in folder.with_extension("hpctrace") {
        let unnamed = || file.error("the name does not give rank and thread (program-RANK-THREAD-host-pid.hpctrace)");
        parts.extend(failures.tolerate(builder, part_from_name(file).ok_or_else(unnamed))?);
    }
    // hpcviewer deletes the single files once it has merged them. If they are all there, it may not have finished.
    let lacks_singles = |merged: &&InputFile| {
        let lanes = <[U32; 2]>::read_from_bytes(&merged.head(8)).map_or(1, |[_, count]| count.get());
        parts.len() < lanes as usize
    };
    if let Some(file) = folder.file("experiment.mt").filter(lacks_singles) {
        let merged = folder.read(file, builder).and_then(|bytes| split_merged(file, bytes, builder));
        parts = failures.tolerate(builder, merged)?.unwrap_or(parts);
    }
    if parts.is_empty() && experiment.clock.is_some() {
        builder.warn(experiment::FILE, "a trace was recorded, but experiment.mt and the .hpctrace files are missing");
    }
    parts.sort_by_key(|part| (part.rank, part.thread));
    let profiled_ranks = folder.with_extension("metric-db").filter_map(part_from_name).map(|part| part.rank);
    let last_rank = profiled_ranks.max().filter(|_| !parts.is_empty());
    warn_of_rank_gaps(folder, parts.iter().map(|part| part.rank), last_rank, builder);
    let sizes: Vec<u64> = parts.par_iter().map(Part::size).collect();
    builder.progress().expect_bytes(sizes.iter().sum());

    let slots = announce(&parts, builder);
    parts.iter().zip(&slots).zip(sizes).par_bridge().try_for_each(|((part, &slot), size)| {
        builder.progress().check()?;
        let bytes = part.bytes(folder, builder);
        failures.tolerate_in(
            slot,
            builder,
            bytes.and_then(|bytes| read_lane(&bytes, part.file, slot, &experiment, builder)),
        )?;
        builder.progress().advance(size);
        Ok::<(), ReadError>(())
    })?;
    let sites = parts.iter().zip(slots).map(|(part, slot)| ((part.rank, part.thread), builder.site_of(slot)));
    read_metrics(folder, &experiment, sites.collect(), builder)?;
    failures.fail_if_nothing_was_read(builder)
}

/// `sites` are those with a trace, by rank and thread.
fn read_metrics(
    folder: &Folder,
    experiment: &Experiment,
    mut sites: FxHashMap<(u32, u32), SiteId>,
    builder: &TraceBuilder,
) -> Result<(), ReadError> {
    let (tree, failures) = (&experiment.metrics, FileFailures::default());
    if let Some(summary) = tree.summary() {
        builder.add_metric_values(None, summary)?;
    }
    let mut parts: Vec<Part> = folder.with_extension("metric-db").filter_map(part_from_name).collect();
    if let Some(file) = folder.with_extension("mdb").next() {
        let merged = folder.read(file, builder).and_then(|bytes| split_merged(file, bytes, builder));
        parts = failures.tolerate(builder, merged)?.filter(|merged| merged.len() > parts.len()).unwrap_or(parts);
    }
    parts.retain(|_| tree.has_columns());
    parts.sort_by_key(|part| (part.rank, part.thread));
    let site_of = |part: &Part| {
        let place = Place { rank: Some(part.rank), unit: Unit::Thread(part.thread), node: None };
        sites.remove(&(part.rank, part.thread)).unwrap_or_else(|| builder.add_site(place.into()))
    };
    let sites: Vec<SiteId> = parts.iter().map(site_of).collect();
    builder.progress().expect_bytes(parts.iter().map(Part::size).sum());
    parts.par_iter().zip(sites).try_for_each(|(part, site)| {
        builder.progress().check()?;
        let entries = part.bytes(folder, builder).and_then(|bytes| tree.of_thread(&bytes, part.file));
        builder.progress().advance(part.size());
        Ok(failures
            .tolerate(builder, entries)?
            .map_or(Ok(()), |entries| builder.add_metric_values(Some(site), entries).map(drop))?)
    })
}

fn announce(parts: &[Part], builder: &TraceBuilder) -> Vec<LaneSlot> {
    // In a rank whose CPU threads count up to 500, that number does not start the GPU streams.
    let crowded: FxHashSet<u32> =
        parts.iter().filter(|part| part.thread == FIRST_GPU_THREAD - 1).map(|part| part.rank).collect();
    let add = |part: &Part| {
        let is_gpu = part.thread >= FIRST_GPU_THREAD && !crowded.contains(&part.rank);
        let unit = if is_gpu { Unit::StreamAsThread(part.thread) } else { Unit::Thread(part.thread) };
        let slot = builder.add_lane(Place { rank: Some(part.rank), unit, node: None });
        if let Some(host) = part.host {
            builder.set_host(builder.site_of(slot), Arc::from(host));
        }
        slot
    };
    parts.iter().map(add).collect()
}

fn part_from_name(file: &InputFile) -> Option<Part<'_>> {
    ThreadName::of(file).map(|ThreadName { rank, thread, host }| Part {
        rank,
        thread,
        host: Some(host),
        file,
        merged: None,
    })
}

fn split_merged<'a>(file: &'a InputFile, bytes: Bytes, builder: &TraceBuilder) -> Result<Vec<Part<'a>>, ReadError> {
    let table = <[U32; 2]>::ref_from_prefix(&bytes)
        .ok()
        .and_then(|([_, count], rest)| <[MergedEntry]>::ref_from_prefix_with_elems(rest, count.get() as usize).ok());
    let (entries, _) = table.ok_or_else(|| file.error("the file is cut or damaged in its table of threads"))?;
    if !entries.is_sorted_by_key(|entry| entry.offset.get()) {
        return Err(file.error("the table of threads is damaged"));
    }
    let end = bytes.strip_suffix(MERGED_END).map_or(bytes.len(), <[u8]>::len);
    if end == bytes.len() {
        builder.warn(&file.name, "the file is cut short (its end marker is missing); what is there is shown");
    }
    let start_of = |index: usize| entries.get(index).map_or(end, |entry| entry.offset.get().min(end as u64) as usize);
    let part = |(index, entry): (usize, &MergedEntry)| Part {
        rank: entry.rank.get(),
        thread: entry.thread.get(),
        host: None,
        file,
        merged: Some(bytes.slice(start_of(index)..start_of(index + 1))),
    };
    let parts: Vec<Part> = entries.iter().enumerate().map(part).filter(|part| part.size() > 0).collect();
    builder.warn_counted(&file.name, "lanes are missing", (entries.len() - parts.len()) as u64);
    Ok(parts)
}

fn read_lane(
    bytes: &[u8],
    file: &InputFile,
    slot: LaneSlot,
    experiment: &Experiment,
    builder: &TraceBuilder,
) -> Result<(), ReadError> {
    let trace = ThreadTrace::parse(bytes, file)?;
    let unknown_unit = || file.error("experiment.xml declares no trace, so the unit of its times is not known");
    trace.build(slot, experiment.clock.ok_or_else(unknown_unit)?, |id| Some(experiment.context(id)), builder)
}
