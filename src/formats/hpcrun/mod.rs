//! HPCToolkit's measurement folders, straight from hpcrun: for each thread an `.hpcrun` file with its tree of
//! addresses, and an `.hpctrace` file with its samples.

mod profile;
mod stacks;
mod structure;

use rayon::prelude::*;

use super::hpctrace::{ThreadName, ThreadTrace};
use super::{FileFailures, Folder, Format, Input, InputFile, MISSING_FILE, ReadError, warn_of_rank_gaps};
use crate::trace::{Clock, ContextId, LaneSlot, MetricKey, Place, Recording, Time, TimeRange, TraceBuilder, Unit};
use profile::{MetricDefinition, Profile};
use stacks::Stacks;
use structure::Structures;

pub const FORMAT: Format = Format {
    name: "hpctoolkit-measurements",
    recording: Recording::Samples,
    looks_like: "HPCToolkit measurements (.hpcrun)",
    find: |folder| folder.with_extension("hpcrun").take(1).collect(),
    read,
    ..Format::USUAL
};

/// The entries of a profile's header that are about the run, with what to call them.
const METADATA: [(&str, &str); 3] = [("program-name", "Program"), ("program-path", "Program path"), ("job-id", "Job")];

struct Thread<'a> {
    profile: &'a InputFile,
    trace: Option<&'a InputFile>,
    slot: LaneSlot,
}

fn read(&Input { folder, .. }: &Input, builder: &TraceBuilder) -> Result<(), ReadError> {
    let sibling = |file: &InputFile, extension| folder.file(&format!("{}.{extension}", file.stem()));
    let (profiles, traces): (Vec<_>, Vec<_>) =
        (folder.with_extension("hpcrun").collect(), folder.with_extension("hpctrace").collect());
    for trace in traces.iter().filter(|trace| sibling(trace, "hpcrun").is_none()) {
        builder.warn(&trace.name, "its .hpcrun file is missing, as when a run is killed; it cannot be shown without");
        // A killed process leaves empty files that have the wrong rank in their names.
        if trace.size() > 0 {
            builder.mark_cut(builder.add_lane(place_in_name(trace, 0)));
        }
    }
    let failures = FileFailures::default();
    builder.progress().expect_bytes(profiles.par_iter().chain(&traces).map(|file| file.size()).sum());
    // Names give the rows at once. The files themselves have the last word.
    let announce = |(position, &profile)| {
        let slot = builder.add_lane(place_in_name(profile, position));
        Thread { profile, trace: sibling(profile, "hpctrace"), slot }
    };
    let threads: Vec<Thread> = (0..).zip(&profiles).map(announce).collect();
    let mut ranks: Vec<u32> = profiles.iter().filter_map(|file| Some(ThreadName::of(file)?.rank)).collect();
    ranks.sort_unstable();
    warn_of_rank_gaps(folder, ranks.into_iter(), None, builder);
    let structures = Structures::new(folder, builder);
    threads.iter().par_bridge().try_for_each(|thread| {
        builder.progress().check()?;
        failures.tolerate_in(thread.slot, builder, read_thread(folder, thread, &structures, builder))?;
        builder.progress().advance(thread.profile.size() + thread.trace.map_or(0, InputFile::size));
        Ok::<(), ReadError>(())
    })?;
    builder.total_metrics_up();
    failures.fail_if_nothing_was_read(builder)
}

fn place_in_name(file: &InputFile, position: u32) -> Place {
    let (rank, thread) = ThreadName::of(file).map_or((None, position), |name| (Some(name.rank), name.thread));
    Place { rank, unit: Unit::Thread(thread), node: None }
}

fn damaged(file: &InputFile) -> ReadError {
    file.error("the file is damaged")
}

/// Gives the time of the trace's last record, or 0 if none was recorded.
fn describe(profile: &Profile, file: &InputFile, builder: &TraceBuilder) -> Result<u64, ReadError> {
    let mut end = 0;
    for (key, value) in profile.header().ok_or_else(|| damaged(file))?.iter().filter(|(_, value)| !value.is_empty()) {
        METADATA.iter().filter(|(own, _)| own == key).for_each(|(_, name)| builder.describe(name, value));
        if key == "trace-max-time" {
            end = value.parse().unwrap_or(0);
        }
    }
    Ok(end)
}

fn metric_values(profile: &Profile, stacks: &mut Stacks) -> Option<Vec<(ContextId, MetricKey, f64)>> {
    let metrics = profile.metrics()?;
    if metrics.is_empty() {
        return Some(Vec::new());
    }
    let intern = |metric: &MetricDefinition| {
        (!metric.is_derived).then(|| stacks.builder.tables().intern_metric(&metric.name)).flatten()
    };
    let keys: Vec<Option<MetricKey>> = metrics.iter().map(intern).collect();
    let entry = |(node, metric, value): (u32, usize, f64)| keys[metric].map(|key| (stacks.context(node), key, value));
    Some(profile.values(&metrics)?.into_iter().filter_map(entry).collect())
}

fn read_thread(
    folder: &Folder,
    thread: &Thread,
    structures: &Structures,
    builder: &TraceBuilder,
) -> Result<(), ReadError> {
    let (file, site) = (thread.profile, builder.site_of(thread.slot));
    let bytes = folder.read(file, builder)?;
    let profile = Profile::parse(&bytes, file)?;
    let declared_end = describe(&profile, file, builder)?;
    let ((place, host), (nodes, modules)) =
        profile.place().zip(profile.tree().zip(profile.modules())).ok_or_else(|| damaged(file))?;
    builder.revise_site(site, place.into());
    host.into_iter().for_each(|host| builder.set_host(site, host.to_string().into()));

    let mut stacks = Stacks { nodes, contexts: Default::default(), modules, structures, builder };
    match metric_values(&profile, &mut stacks) {
        Some(entries) if entries.is_empty() => {}
        Some(entries) => drop(builder.add_metric_values(Some(site), entries)?),
        None => builder.warn(&file.name, "its metrics are damaged, and were left out"),
    }
    let Some(trace_file) = thread.trace else {
        return if declared_end > 0 {
            Err(ReadError::input(file.path.with_extension("hpctrace"), MISSING_FILE))
        } else {
            Ok(())
        };
    };
    let bytes = folder.read(trace_file, builder)?;
    let trace = ThreadTrace::parse(&bytes, trace_file)?;
    if trace.is_whole() && declared_end > 0 && !trace.records().rev().any(|(nanos, _)| nanos >= declared_end) {
        builder.warn(&trace_file.name, "the file is cut short: it ends before the time that its .hpcrun file gives");
        builder.mark_cut(thread.slot);
    }
    let [first, last] =
        [trace.records().next(), trace.records().next_back()].map(|record| record.map(|(nanos, _)| nanos));
    let clock = Clock::new(1, first);
    if let Some((first, last)) =
        first.zip(last.and_then(|last| clock.time(last))).filter(|(first, last)| (1..last.0).contains(first))
    {
        builder.expect_span(TimeRange::new(Time(first), last));
    }
    let mut was_idle = false;
    let context_of = |id| {
        let context = stacks.context(id);
        let repeats_idle =
            std::mem::replace(&mut was_idle, context == ContextId::NOTHING) && context == ContextId::NOTHING;
        (!repeats_idle).then_some(context)
    };
    trace.build(thread.slot, clock, context_of, builder)
}
