//! The events of one location.

use std::io;

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, END_OF_CHUNK, END_OF_FILE, UNDEFINED, open_chunk};
use super::local::{Correction, Local};
use super::meanings::Meanings;
use super::ranks::{Communicators, Member};
use crate::trace::{
    CallCache, Collective, ContextId, Envelope, EventLog, FunctionId, LaneBuilder, Pattern, ProcessId, TickRate, Time,
    TraceBuilder, Unit,
};

const TIMESTAMP: u8 = 5;
const ATTRIBUTES: u8 = 6;
const ENTER: u8 = 12;
const LEAVE: u8 = 13;

/// What all locations share.
pub struct Archive<'a> {
    pub rate: TickRate,
    pub meanings: Meanings,
    pub communicators: Communicators<'a>,
    pub builder: &'a TraceBuilder,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ChunkEnd {
    MoreFollow,
    Last,
    /// Nothing after this can be trusted.
    Damaged,
}

pub struct LocationReader<'a> {
    archive: &'a Archive<'a>,
    local: &'a Local,
    correction: Correction<'a>,
    process: ProcessId,
    /// Only on a worker thread.
    idle_root: Option<FunctionId>,
    lane: LaneBuilder<'a>,
    log: EventLog<'a>,
    collective_begin: Option<Time>,
    /// When each nonblocking collective began.
    requests: FxHashMap<u64, Time>,
    /// Messages that were matched by a probe and are yet to be received: by their own id, and by that of their request.
    probed: [FxHashMap<u64, (ProcessId, Envelope)>; 2],
    undefined: u64,
}

impl<'a> LocationReader<'a> {
    pub fn new(archive: &'a Archive, member: &Member, local: &'a Local, expected_segments: usize) -> Self {
        LocationReader {
            archive,
            local,
            correction: local.correction(),
            process: member.process,
            idle_root: archive.meanings.worker_root.filter(|_| member.place.unit != Unit::Thread(0)),
            lane: archive.builder.build_lane(member.slot, expected_segments),
            log: archive.builder.open_log(member.site, member.process),
            collective_begin: None,
            requests: FxHashMap::default(),
            probed: Default::default(),
            undefined: 0,
        }
    }

    pub fn read_chunk(&mut self, bytes: &[u8], cache: &mut CallCache) -> io::Result<ChunkEnd> {
        let Some((mut cursor, declared)) = open_chunk(bytes) else { return Ok(ChunkEnd::Damaged) };
        let (mut time, mut events) = (None, 0);
        loop {
            let end = self.read_block(&mut cursor, &mut time, &mut events, cache);
            self.lane.end_block()?;
            self.log.end_block()?;
            match end {
                Some(None) => {}
                // A block of zeros looks like the padding at a chunk's end, but leaves the count short.
                Some(Some(end)) if events >= declared || end == ChunkEnd::Last => return Ok(end),
                _ => return Ok(ChunkEnd::Damaged),
            }
        }
    }

    /// `None` at damage, and `Some(None)` if the chunk goes on.
    #[inline(never)]
    fn read_block(
        &mut self,
        position: &mut Cursor,
        last_time: &mut Option<Time>,
        events: &mut u64,
        cache: &mut CallCache,
    ) -> Option<Option<ChunkEnd>> {
        let (mut cursor, mut time, rate) = (*position, *last_time, self.archive.rate);
        let (functions, regions) = (&self.archive.meanings.functions, &self.local.regions);
        let (mut count, mut end) = (0, None);
        while count < LaneBuilder::BLOCK_RECORDS as u64 {
            let mut id = cursor.u8().unwrap_or(END_OF_CHUNK);
            if id == TIMESTAMP {
                time = Some(rate.time(self.correction.apply(cursor.u64()?))?);
                id = cursor.u8().unwrap_or(END_OF_CHUNK);
            }
            match id {
                ENTER => match functions.get(regions.global(cursor.c32()?).into()).copied() {
                    Some(function) if self.idle_root != Some(function) => self.lane.enter(time?, function, cache),
                    root => self.enter_rarely(time?, root, cache),
                },
                LEAVE => {
                    let function = functions.get(regions.global(cursor.c32()?).into()).copied();
                    self.lane.pop(time?, function);
                }
                END_OF_CHUNK | END_OF_FILE => {
                    end = Some(if id == END_OF_FILE { ChunkEnd::Last } else { ChunkEnd::MoreFollow });
                    break;
                }
                TIMESTAMP => {
                    time = Some(rate.time(self.correction.apply(cursor.u64()?))?);
                    continue;
                }
                ATTRIBUTES => {
                    cursor.record()?;
                    continue;
                }
                // These have one number and no length.
                16 | 17 | 20 | 21 | 24 | 28..=30 => {
                    cursor.c64()?;
                    self.lane.observe(time?);
                }
                _ => self.read_other(id, cursor.record()?, time?)?,
            }
            count += 1;
        }
        (*position, *last_time, *events) = (cursor, time, *events + count);
        Some(end)
    }

    #[cold]
    fn enter_rarely(&mut self, time: Time, idle_root: Option<FunctionId>, cache: &mut CallCache) {
        self.undefined += u64::from(idle_root.is_none());
        match idle_root {
            Some(root) => self.lane.enter_idle(time, root),
            None => self.lane.enter(time, FunctionId::UNKNOWN, cache),
        }
    }

    #[inline(never)]
    fn read_other(&mut self, id: u8, mut record: Cursor, time: Time) -> Option<()> {
        const BY_MESSAGE: usize = 0;
        const BY_REQUEST: usize = 1;
        let r = &mut record;
        match id {
            10 => self.instant(time, "Buffer flush"),
            11 => self.instant(time, if r.u8()? == 1 { "Measurement on" } else { "Measurement off" }),
            83 => self.instant(time, "Program begin"),
            84 => self.instant(time, "Program end"),
            14 | 15 => {
                let (peer, envelope) = self.envelope(r)?;
                self.log.send(time, peer, envelope);
            }
            18 | 19 => {
                let (peer, envelope) = self.envelope(r)?;
                self.log.receive(time, peer, envelope);
            }
            // A probe has a message's id where the others have its size.
            89 => {
                let (peer, envelope) = self.envelope(r)?;
                self.probed[BY_MESSAGE].insert(envelope.bytes, (peer, envelope));
            }
            91 => {
                let (probed, request) = (self.probed[BY_MESSAGE].remove(&r.c64()?), r.c64()?);
                self.probed[BY_REQUEST].extend(probed.map(|probed| (request, probed)));
            }
            90 | 92 => {
                let (probed, bytes) =
                    (self.probed[if id == 90 { BY_MESSAGE } else { BY_REQUEST }].remove(&r.c64()?), r.c64()?);
                let (peer, envelope) = probed.unwrap_or((ProcessId::UNKNOWN, Envelope::UNKNOWN));
                self.log.receive(time, peer, Envelope { bytes, ..envelope });
            }
            22 => self.collective_begin = Some(time),
            85 => drop(self.requests.insert(r.c64()?, time)),
            23 | 86 => {
                let collective = self.collective(r, time)?;
                let begin = if id == 23 { self.collective_begin.take() } else { self.requests.remove(&r.c64()?) };
                self.log.collective(Collective { begin: begin.unwrap_or(time), ..collective });
            }
            31 => self.metric(r, time)?,
            66..=68 => {
                let context =
                    self.archive.meanings.calling_contexts.get(self.local.calling_contexts.global(r.c32()?).into());
                self.undefined += u64::from(context.is_none());
                let context =
                    context.map(|context| [context.entered, context.left, context.sampled][usize::from(id - 66)]);
                self.lane.jump(time, context.unwrap_or(ContextId::UNKNOWN), id != 67);
            }
            _ => {}
        }
        self.lane.observe(time);
        Some(())
    }

    fn instant(&mut self, time: Time, name: &str) {
        self.log.instant(time, self.archive.builder.tables().intern_instant(name));
    }

    fn envelope(&self, r: &mut Cursor) -> Option<(ProcessId, Envelope)> {
        let (rank, communicator) = (r.c32()?, self.local.communicators.global(r.c32()?));
        let peer = self.archive.communicators.process(communicator, rank, self.process);
        Some((peer, Envelope { tag: r.c32()?, bytes: r.c64()?, communicator }))
    }

    fn collective(&self, r: &mut Cursor, end: Time) -> Option<Collective> {
        let pattern = match r.u8()? {
            0 => Pattern::BARRIER,
            1 | 4 | 5 => Pattern::ONE_TO_ALL,
            2 | 3 | 12 => Pattern::ALL_TO_ONE,
            6..=11 | 13 | 16 => Pattern::ALL_TO_ALL,
            _ => Pattern::OTHER,
        };
        let (communicator, root, all) =
            (self.local.communicators.global(r.c32()?), r.c32()?, &self.archive.communicators);
        let root = (root != UNDEFINED).then(|| all.main_site(all.process(communicator, root, self.process))).flatten();
        let root = root.unwrap_or(Collective::NO_ROOT);
        Some(Collective {
            begin: end,
            end,
            bytes_sent: r.c64()?,
            bytes_received: r.c64()?,
            communicator,
            root,
            pattern,
        })
    }

    fn metric(&mut self, r: &mut Cursor, time: Time) -> Option<()> {
        const SIGNED: u8 = 8;
        const DOUBLE: u8 = 10;
        let members = self.archive.meanings.metrics.get(self.local.metrics.global(r.c32()?).into());
        for index in 0..usize::from(r.u8()?) {
            let value = match (r.u8()?, r.c64()?) {
                (DOUBLE, bits) => f64::from_bits(bits),
                (SIGNED, bits) => bits as i64 as f64,
                (_, bits) => bits as f64,
            };
            match members.and_then(|members| *members.get(index)?) {
                Some((counter, scale)) => self.log.sample(time, counter, value * scale),
                None => self.undefined += 1,
            }
        }
        Some(())
    }

    pub fn finish(self, file: &str) -> io::Result<()> {
        let cause = "events refer to a region, calling context or metric that is not defined";
        self.archive.builder.warn_counted(file, cause, self.undefined);
        self.lane.finish(file)?;
        self.log.finish()
    }
}
