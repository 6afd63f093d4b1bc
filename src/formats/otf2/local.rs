//! A location's own definitions: how its ids map to the global ones, and how its clock differs from theirs.

use super::cursor::Cursor;
use crate::formats::ids::IdMap;

/// An id that it lacks stands for itself.
#[derive(Default)]
pub struct Mapping(Option<IdMap<u32>>);

impl Mapping {
    #[inline(always)]
    pub fn global(&self, local: u32) -> u32 {
        self.0.as_ref().and_then(|table| table.get(local.into()).copied()).unwrap_or(local)
    }
}

#[derive(Default)]
pub struct Local {
    pub regions: Mapping,
    pub metrics: Mapping,
    pub communicators: Mapping,
    pub calling_contexts: Mapping,
    /// Ticks, and what to add to them then.
    offsets: Vec<(u64, i64)>,
}

impl Local {
    pub fn add(&mut self, id: u8, mut record: Cursor) -> Option<()> {
        match id {
            5 => {
                let mapping = match record.u8()? {
                    3 => &mut self.regions,
                    5 => &mut self.metrics,
                    6 => &mut self.communicators,
                    10 => &mut self.calling_contexts,
                    _ => return Some(()),
                };
                let (count, is_sparse) = (record.c64()?, record.u8()? == 1);
                let pair = |index| Some((if is_sparse { record.c64()? } else { index }, record.c64()? as u32));
                mapping.0 = Some((0..count).map(pair).collect::<Option<_>>()?);
            }
            6 => self.offsets.push((record.u64()?, record.c64()? as i64)),
            _ => {}
        }
        Some(())
    }

    pub fn correction(&self) -> Correction<'_> {
        // One offset alone is not applied, as in OTF2's own reader.
        Correction { later: &self.offsets, start: 0, end: 0, offset: 0, slope: 0.0, is_needed: self.offsets.len() > 1 }
    }
}

/// Interpolates between clock offsets, for ticks that come in order.
pub struct Correction<'a> {
    /// From the end of the current interval on.
    later: &'a [(u64, i64)],
    start: u64,
    end: u64,
    offset: i64,
    slope: f64,
    is_needed: bool,
}

impl Correction<'_> {
    #[inline(always)]
    pub fn apply(&mut self, ticks: u64) -> u64 {
        if !self.is_needed {
            return ticks;
        }
        if ticks >= self.end {
            self.move_to(ticks);
        }
        // Rounds to even. The method for that is a call into the C library on processors before SSE4.1.
        const ROUNDING: f64 = (3u64 << 51) as f64;
        let drift = (self.slope * ticks.wrapping_sub(self.start) as i64 as f64 + ROUNDING) - ROUNDING;
        ticks.saturating_add_signed(self.offset.saturating_add(drift as i64))
    }

    #[cold]
    fn move_to(&mut self, ticks: u64) {
        while let [(start, offset), (end, next_offset), ..] = *self.later
            && ticks >= self.end
        {
            let length = end.wrapping_sub(start) as i64;
            self.slope = if length > 0 { next_offset.wrapping_sub(offset) as f64 / length as f64 } else { 0.0 };
            self.later = &self.later[1..];
            (self.start, self.offset) = (start, offset);
            self.end = if self.later.len() > 1 { end.saturating_add(1) } else { u64::MAX };
        }
    }
}
