//! HPCToolkit databases of version 4: `meta.db` has the contexts, `profile.db` says who each lane is and has the
//! metrics, and `trace.db` is used in place.

mod db;
mod meta;
mod metrics;

use bytes::Bytes;
use rustc_hash::FxHashMap;

use super::{FileFailures, Format, Input, ReadError};
use crate::trace::{Clock, MappedLane, Place, Recording, Segment, SiteId, TraceBuilder, Unit};
use db::{Db, Fields};

pub const FORMAT: Format = Format {
    name: "hpctoolkit",
    recording: Recording::Samples,
    looks_like: "HPCToolkit databases (meta.db)",
    is_used_in_place: true,
    find: |folder| folder.file("meta.db").into_iter().collect(),
    read,
    ..Format::USUAL
};

fn read(&Input { folder, .. }: &Input, builder: &TraceBuilder) -> Result<(), ReadError> {
    let meta = Db::open(folder, &db::META, builder)?;
    let id_names = meta::read(&meta, builder)?;
    let trace = folder.file(db::TRACE.name).map(|_| Db::open(folder, &db::TRACE, builder)).transpose()?;
    let profile = FileFailures::default().tolerate(builder, Db::open(folder, &db::PROFILE, builder))?;
    let profiles = profile.as_ref().and_then(|profile| {
        let section = profile.section(0)?;
        section.array(section.u32(8)?, section.u8(0xc)?.into(), 0x28)
    });
    let place = |index: u32| place_of(profiles?.get(index)?.follow(0x20)?, &id_names);
    let mut sites = FxHashMap::default();
    if let Some(trace) = &trace {
        read_lanes(trace, place, &mut sites, builder)?;
    }
    if let Some((profile, profiles)) = profile.as_ref().zip(profiles) {
        let site_of = |index| sites.get(&index).copied().or_else(|| Some(builder.add_site(place(index)?.into())));
        metrics::read(&meta, profile, profiles, site_of, builder);
    }
    Ok(())
}

/// `place` and `sites` go by the index of a profile.
fn read_lanes(
    trace: &Db,
    place: impl Fn(u32) -> Option<Place>,
    sites: &mut FxHashMap<u32, SiteId>,
    builder: &TraceBuilder,
) -> Result<(), ReadError> {
    let headers = trace.section(0).and_then(|section| section.array(section.u32(8)?, section.u8(0xc)?.into(), 24));
    let headers = headers.ok_or_else(|| trace.damaged())?;
    let (mut anonymous, mut cut, mut claimed) = (0, 0, 0);
    let mut lanes = Vec::new();
    for (position, header) in (0..).zip(headers.iter()) {
        let place = header.u32(0).and_then(&place).unwrap_or_else(|| {
            anonymous += 1;
            Place { rank: None, unit: Unit::Thread(position), node: None }
        });
        let site = builder.add_site(place.into());
        sites.extend(header.u32(0).map(|profile| (profile, site)));
        let (records, complete) = records_of(header, trace);
        cut += u64::from(!complete);
        claimed += records.len();
        lanes.push(MappedLane { site, records, is_cut: !complete });
    }
    // Lanes that share their records would make a small file cost any amount of time.
    if claimed > trace.bytes.len() || (cut > 0 && claimed == 0) {
        return Err(trace.damaged());
    }
    builder.warn_counted(
        db::PROFILE.name,
        "lanes have no readable rank and thread; they are numbered in file order",
        anonymous,
    );
    builder.warn_counted(&trace.file.name, "lanes are incomplete or missing", cut);
    let clock = Clock::new(1, trace.section(0).and_then(|section| section.u64(0x10)));
    Ok(builder.add_mapped_lanes(&trace.file.name, lanes, clock)?)
}

/// As many of a lane's records as the file has, and whether that is all of them.
fn records_of(header: Fields, trace: &Db) -> (Bytes, bool) {
    let (start, end) = (header.u64(8).unwrap_or(0), header.u64(0x10).unwrap_or(0));
    let available = end.min(trace.bytes.len() as u64);
    if start == 0 || start >= available {
        return (Bytes::new(), start == end);
    }
    let whole_records = (end - start).is_multiple_of(size_of::<Segment>() as u64);
    (trace.bytes.slice(start as usize..available as usize), available == end && whole_records)
}

fn place_of(tuple: Fields, id_names: &[String]) -> Option<Place> {
    let item = |index| {
        let item = tuple.at(8 + 16 * index);
        Some((id_names.get(usize::from(item.u8(0)?)).map_or("", String::as_str), item.u32(4)?))
    };
    let mut is_whole = true;
    let items = (0..u64::from(tuple.u16(0)?)).map(item).inspect(|item| is_whole &= item.is_some());
    let place = place_from(items.map_while(|item| item));
    is_whole.then_some(place)
}

/// Tuples come in many shapes, so their items are found by the name of their kind.
pub(super) fn place_from<'a>(items: impl IntoIterator<Item = (&'a str, u32)>) -> Place {
    let (mut node, mut rank, mut thread, mut device, mut context, mut stream) = (None, None, None, None, None, None);
    for (kind, id) in items {
        let id = Some(id);
        match kind {
            "NODE" => node = id,
            "RANK" => rank = id,
            "THREAD" => thread = id,
            "GPUDEVICE" => device = id,
            "GPUCONTEXT" => context = id,
            "GPUSTREAM" => stream = id,
            _ => {}
        }
    }
    let unit = match (context.or(device), stream) {
        (None, None) => Unit::Thread(thread.unwrap_or(0)),
        (context, stream) => Unit::Stream { context: context.unwrap_or(0), stream: stream.unwrap_or(0) },
    };
    Place { rank, unit, node }
}
