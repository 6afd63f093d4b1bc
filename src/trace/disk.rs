//! For quick looks at mapped records that may still be on a slow disk.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// Lets work that can be left unfinished wait only so long for the disk. Work that is merely slow goes on.
pub struct Patience {
    deadline: Instant,
    is_spent: AtomicBool,
}

impl Patience {
    pub fn new(limit: Duration) -> Patience {
        Patience { deadline: Instant::now() + limit, is_spent: AtomicBool::new(false) }
    }

    /// `steps` on this thread, until it or another has had to wait and the time is over.
    pub fn allow<Step>(&self, steps: impl Iterator<Item = Step>) -> impl Iterator<Item = Step> {
        let waits = waits_for_disk();
        steps.take_while(move |_| {
            let is_over = Instant::now() > self.deadline && waits_for_disk() > waits;
            !(self.is_spent.fetch_or(is_over, Relaxed) | is_over)
        })
    }

    pub fn is_spent(&self) -> bool {
        self.is_spent.load(Relaxed)
    }
}

/// The major page faults of this thread, or where only those are known, of the process.
#[cfg(unix)]
fn waits_for_disk() -> u64 {
    #[cfg(not(target_os = "linux"))]
    use libc::RUSAGE_SELF as WHO;
    #[cfg(target_os = "linux")]
    use libc::RUSAGE_THREAD as WHO;
    // SAFETY: zeros are a valid `rusage`, and the call writes only to that.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(WHO, &raw mut usage);
        usage
    };
    usage.ru_majflt as u64
}

#[cfg(not(unix))]
fn waits_for_disk() -> u64 {
    0
}

/// Has the system fetch `records` in the background. Touching scattered records one after the other would wait for
/// each, and for all that the system reads around it.
pub fn read_soon<T>(_records: &[T]) {
    #[cfg(unix)]
    // SAFETY: this advice changes no memory, and the pages are those of a live slice.
    unsafe {
        let lead = _records.as_ptr().addr() % libc::sysconf(libc::_SC_PAGESIZE).max(1) as usize;
        let page = _records.as_ptr().wrapping_byte_sub(lead).cast_mut().cast();
        libc::madvise(page, lead + size_of_val(_records), libc::MADV_WILLNEED);
    }
}
