//! What one process's records mean.

use rustc_hash::FxHashMap;

use super::decode::{Action, Decoder};
use super::line::Line;
use super::stream::Context;
use crate::formats::files::{LineFaults, lines};
use crate::trace::{
    CallCache, Collective, Envelope, EventLog, LaneBuilder, LaneSlot, Pattern, ProcessId, Time, TraceBuilder,
};

const COMMUNICATOR: [&str; 2] = ["C", "COMM"];

/// Not every writer records a process's beginning and end.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Life {
    #[default]
    Untold,
    Begun,
    Ended,
}

pub struct Timeline<'a> {
    id: u32,
    pub lane: LaneBuilder<'a>,
    pub log: EventLog<'a>,
    /// By handle.
    collectives: FxHashMap<u64, Collective>,
    pub life: Life,
    pub unreadable: LineFaults,
    pub undefined: LineFaults,
}

impl<'a> Timeline<'a> {
    pub fn new(id: u32, slot: LaneSlot, expected_segments: usize, builder: &'a TraceBuilder) -> Self {
        let (lane, log) =
            (builder.build_lane(slot, expected_segments), builder.open_log(builder.site_of(slot), ProcessId(id)));
        let (collectives, life, unreadable, undefined) = Default::default();
        Timeline { id, lane, log, collectives, life, unreadable, undefined }
    }

    pub fn add(
        &mut self,
        actions: &[(Time, Action)],
        text: &[u8],
        decoder: &Decoder,
        context: &Context,
        cache: &mut CallCache,
    ) {
        for &(time, action) in actions {
            match action {
                Action::EnterRoot(function) if context.processes.is_worker(self.id) => {
                    self.lane.enter_idle(time, function)
                }
                Action::Enter(function) | Action::EnterRoot(function) => self.lane.enter(time, function, cache),
                Action::Leave => self.lane.pop(time, None),
                Action::Other(start) => {
                    let line = lines(&text[start as usize..]).next().unwrap_or_default();
                    if self.add_other(time, line, decoder, context).is_none() {
                        self.unreadable.add(line);
                    }
                }
            }
        }
    }

    /// `None` if the line lacks what it must have.
    #[inline(never)]
    fn add_other(&mut self, time: Time, text: &[u8], decoder: &Decoder, context: &Context) -> Option<()> {
        let line = Line::new(text);
        let envelope = || {
            let (bytes, tag) = (line.number_of(["L", "LEN"])?, line.id_of(["T", "TAG"])?);
            Some(Envelope { bytes, tag, communicator: line.id_of(COMMUNICATOR)? })
        };
        let collective = || {
            let root = line.id_of(["RT", "ROOT"]).and_then(|root| context.processes.site(root));
            Some(Collective {
                begin: time,
                end: time,
                bytes_sent: line.number_of(["S", "SENT"]).unwrap_or(0),
                bytes_received: line.number_of(["R", "RECVD"]).unwrap_or(0),
                communicator: line.id_of(COMMUNICATOR)?,
                root: root.unwrap_or(Collective::NO_ROOT),
                pattern: *context.definitions.patterns.get(&line.id()?).unwrap_or(&Pattern::OTHER),
            })
        };
        match line.keyword {
            b"K" | b"KEY" => return Some(()),
            b"S" | b"SEND" => self.log.send(time, ProcessId(line.id()?), envelope()?),
            b"R" | b"RECEIVE" => self.log.receive(time, ProcessId(line.id()?), envelope()?),
            b"CNT" | b"COUNTER" => match decoder.counter(line.number()?) {
                Some(counter) => self.log.sample(time, counter.id, counter.value(line.number_of(["V", "VALUE"])?)),
                None => self.undefined.add(text),
            },
            b"COP" | b"COLLOP" => {
                let duration = decoder.rate.time(line.number_of(["D", "DUR"]).unwrap_or(0))? - Time(0);
                self.log.collective(Collective { end: time + duration, ..collective()? });
            }
            b"COPB" | b"COLLOPBEGIN" => _ = self.collectives.insert(line.number_of(["H", "HANDLEID"])?, collective()?),
            b"COPE" | b"COLLOPEND" => {
                if let Some(collective) = self.collectives.remove(&line.number()?) {
                    self.log.collective(Collective { end: time, ..collective });
                }
            }
            b"#" | b"#EVTCOMMENT" => self.log.instant(time, context.builder.tables().intern_instant(&line.text()?)),
            b"PB" | b"PROCESSBEGIN" => self.life = Life::Begun,
            b"PE" | b"PROCESSEND" => self.life = Life::Ended,
            b"E" | b"ENTER" => return None,
            _ => {}
        }
        self.lane.observe(time);
        Some(())
    }
}
