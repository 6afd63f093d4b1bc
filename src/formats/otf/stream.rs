//! The events of one stream. Its parts are decoded side by side, and then its processes are built side by side.

use std::io;

use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::decode::{Batch, Decoder, Setting};
use super::definitions::Definitions;
use super::processes::Processes;
use super::timeline::{Life, Timeline};
use crate::formats::files::{CUT_PACKING, Ending, Part, TextFile};
use crate::formats::{CUT_RECORD, Folder, InputFile, ReadError, UNREADABLE_LINES};
use crate::trace::{InstantName, LaneSlot, Time, TraceBuilder};

const PART_BYTES: usize = 256 << 10;
/// Few enough for short records and a coarse clock.
const BYTES_PER_SEGMENT: u64 = 10;

pub struct Context<'a> {
    pub definitions: &'a Definitions,
    pub processes: &'a Processes<'a>,
    /// By process.
    pub markers: &'a FxHashMap<u32, Vec<(Time, InstantName)>>,
    pub builder: &'a TraceBuilder,
    /// How many parts of one stream are decoded at a time.
    pub width: usize,
    /// Lanes that end inside calls, in streams that show no other sign of a cut.
    pub left_open: Mutex<Vec<LaneSlot>>,
}

impl<'a> Context<'a> {
    /// `members` are those that the master file puts in the stream.
    pub fn read(
        &self,
        folder: &Folder,
        file: &InputFile,
        stream: u32,
        members: &[(u32, LaneSlot)],
    ) -> Result<(), ReadError> {
        let (builder, definitions) = (self.builder, self.definitions);
        let mut text = folder.read_text(file, builder)?;
        let (local, known_processes) = (definitions.local.get(&stream), text.is_packed().then_some(self.processes));
        let decoder = Decoder {
            rate: definitions.rate,
            processes: if members.is_empty() { usize::MAX } else { members.len() },
            shared: &definitions.shared,
            local,
            known_processes,
        };
        let expected = (file.size() / BYTES_PER_SEGMENT) as usize / members.len().max(1);
        let mut processes: FxHashMap<u32, Timeline> =
            members.iter().map(|&(id, slot)| (id, Timeline::new(id, slot, expected, builder))).collect();
        for (id, process) in &mut processes {
            self.markers.get(id).into_iter().flatten().for_each(|&(time, name)| process.log.instant(time, name));
        }
        let (mut setting, mut faults, mut done) = (Setting::default(), Batch::default(), 0);
        let width = self.width.max(members.len() / 64).min(256);
        let mut read_parts = |text: &mut TextFile| {
            let with_setting = |part: Part| {
                let after = setting.after(&part.text);
                (std::mem::replace(&mut setting, after), part)
            };
            std::iter::from_fn(|| text.next_part(PART_BYTES)).take(width).map(with_setting).collect::<Vec<_>>()
        };
        let mut parts = read_parts(&mut text);
        while !parts.is_empty() && !faults.is_garbled && builder.progress().check().is_ok() {
            let decode_all = || parts.par_iter().map(|(setting, part)| decoder.decode(&part.text, *setting)).collect();
            let (mut batches, next): (Vec<Batch>, _) = if width > 1 {
                rayon::join(decode_all, || read_parts(&mut text))
            } else {
                (decode_all(), read_parts(&mut text))
            };
            batches.truncate(batches.iter().position(|batch| batch.is_garbled).map_or(width, |last| last + 1));
            for (&id, _) in
                batches.iter().flat_map(|batch| &batch.by_process).filter(|(_, actions)| !actions.is_empty())
            {
                processes
                    .entry(id)
                    .or_insert_with(|| Timeline::new(id, self.processes.add_lane(id, &file.name), 0, builder));
            }
            let stored_bytes: u64 = parts.iter().map(|(_, part)| part.stored_bytes).sum();
            done += stored_bytes;
            processes.iter_mut().collect::<Vec<_>>().into_par_iter().try_for_each(|(id, process)| {
                builder.with_call_cache(|cache| {
                    for (batch, (_, part)) in batches.iter().zip(&parts) {
                        process.add(
                            batch.by_process.get(id).map_or(&[], Vec::as_slice),
                            &part.text,
                            &decoder,
                            self,
                            cache,
                        );
                    }
                });
                process.log.end_block()?;
                process.lane.publish_expecting(file.size() as f64 / done.max(1) as f64)
            })?;
            for batch in batches {
                faults.unreadable.merge(batch.unreadable);
                faults.undefined.merge(batch.undefined);
                faults.is_garbled |= batch.is_garbled;
            }
            builder.progress().advance(stored_bytes);
            parts = next;
        }
        Ok(self.finish(file, text.ending(), processes, faults)?)
    }

    fn finish(
        &self,
        file: &InputFile,
        ending: &Ending,
        processes: FxHashMap<u32, Timeline>,
        mut faults: Batch,
    ) -> io::Result<()> {
        let builder = self.builder;
        let is_last_end =
            matches!(ending, Ending::Unterminated(line) if matches!(line.trim_ascii(), b"PE" | b"PROCESSEND"));
        let running = processes.values().filter(|process| process.life == Life::Begun).count();
        let damage = match ending {
            _ if builder.progress().check().is_err() => None,
            _ if faults.is_garbled => Some(CUT_PACKING),
            Ending::Broken(cause) => Some(*cause),
            Ending::Unterminated(_) if !is_last_end => Some(CUT_RECORD),
            _ if running > is_last_end.into() => {
                Some("the closing record is missing, as when a run is killed or a file is cut")
            }
            _ if file.size() == 0 => Some("the file is empty"),
            _ => None,
        };
        damage.into_iter().for_each(|cause| builder.warn(&file.name, cause));
        let mut processes: Vec<(u32, Timeline)> = processes.into_iter().collect();
        processes.sort_unstable_by_key(|(id, _)| *id);
        for (id, process) in processes {
            let slot = process.lane.slot();
            if damage.is_some() && (process.life == Life::Begun || running == 0) {
                builder.mark_cut(slot);
            } else if process.lane.has_open_calls() && process.life != Life::Ended {
                self.left_open.lock().push(slot);
            }
            self.processes.settle(id, slot, !process.lane.is_empty());
            process.lane.finish(&file.name)?;
            process.log.finish()?;
            faults.unreadable.merge(process.unreadable);
            faults.undefined.merge(process.undefined);
        }
        faults.unreadable.report(&file.name, UNREADABLE_LINES, builder);
        faults.undefined.report(&file.name, "records refer to a function or counter that is not defined", builder);
        Ok(())
    }
}
