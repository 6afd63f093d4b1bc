//! Tells packed data from a small file that unpacks without end.

use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

/// Real traces stay under 100, and gzip cannot get much over 1,000.
const MOST_GROWTH: u64 = 500;
const ALWAYS_UNPACKED: u64 = 256 << 20;
pub(super) const OVERGROWN: &str =
    "it unpacks to over 500 times its size, as no trace does; if it is one, unpack it first";

/// Of one file as it is unpacked.
#[derive(Clone, Default)]
pub(super) struct Growth {
    unpacked: u64,
    /// What all packed files of its archive may still unpack to. Otherwise packing twice would square the limit.
    left_to_archive: Option<Arc<AtomicI64>>,
}

fn allowance(stored: u64) -> u64 {
    ALWAYS_UNPACKED.max(MOST_GROWTH * stored)
}

impl Growth {
    /// To be cloned for each file in an archive of this size.
    pub fn in_archive(stored: usize) -> Growth {
        Growth { unpacked: 0, left_to_archive: Some(Arc::new((allowance(stored as u64) as i64).into())) }
    }

    /// Notes `more` unpacked bytes. All so far have come from `read` stored ones.
    pub fn admits(&mut self, more: usize, read: u64) -> bool {
        self.unpacked += more as u64;
        let has_room = |left: &Arc<AtomicI64>| left.fetch_sub(more as i64, Relaxed) >= more as i64;
        self.left_to_archive.as_ref().is_none_or(has_room) && self.unpacked <= allowance(read)
    }
}
