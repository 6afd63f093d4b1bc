//! Reading a mapped page that its file no longer has, or that the disk fails to give, raises SIGBUS. For a guarded
//! mapping the handler puts zeros in its place and sets its flag, so that the read goes on and the result is dropped.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// Lengths and flags by address. The handler may lock it, since no mapped byte is read while it is locked.
static GUARDED: Mutex<BTreeMap<usize, (usize, Arc<AtomicBool>)>> = Mutex::new(BTreeMap::new());
static EARLIER_HANDLER: OnceLock<libc::sigaction> = OnceLock::new();

fn guarded() -> MutexGuard<'static, BTreeMap<usize, (usize, Arc<AtomicBool>)>> {
    GUARDED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn guard(mapping: &[u8], has_faulted: Arc<AtomicBool>) {
    // SAFETY: all zeros are a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` calls for.
    EARLIER_HANDLER.get_or_init(|| unsafe {
        let [mut action, mut earlier]: [libc::sigaction; 2] = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (handle as *const () as usize, libc::SA_SIGINFO | libc::SA_ONSTACK);
        libc::sigaction(libc::SIGBUS, &action, &mut earlier);
        earlier
    });
    guarded().insert(mapping.as_ptr() as usize, (mapping.len(), has_faulted));
}

/// Before it is unmapped.
pub fn release(mapping: &[u8]) {
    guarded().remove(&(mapping.as_ptr() as usize));
}

extern "C" fn handle(_: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes a valid `siginfo_t`.
    let (address, guarded) = (unsafe { (*info).si_addr() } as usize, guarded());
    let found = guarded.range(..=address).next_back().filter(|&(start, (length, _))| address < start + length);
    let is_mended = found.is_some_and(|(&start, (length, has_faulted))| {
        has_faulted.store(true, Ordering::SeqCst);
        let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: it replaces exactly one read-only mapping of ours, which the lock keeps from being unmapped.
        unsafe { libc::mmap(start as *mut c_void, *length, libc::PROT_READ, flags, -1, 0) != libc::MAP_FAILED }
    });
    if let Some(earlier) = EARLIER_HANDLER.get().filter(|_| !is_mended) {
        // SAFETY: it is what `sigaction` gave. The fault then happens again, and goes to that handler.
        unsafe { libc::sigaction(libc::SIGBUS, earlier, std::ptr::null_mut()) };
    }
}
