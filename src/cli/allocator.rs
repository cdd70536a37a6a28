//! Fitting mimalloc to the limits on memory.

use std::ffi::{c_int, c_void};
use std::os::unix::process::CommandExt;
use std::process::Command;

use throng::memory;

pub fn set_up() {
    // mimalloc reserves address space a gibibyte at a time, which under `ulimit -v` leaves none for stacks.
    if memory::address_space_limit().is_some() {
        restart_with(&[("MIMALLOC_ARENA_RESERVE", "64MiB")]);
    }
    memory::release_with(release);
    // Safety: `on_error` is safe to call from inside the allocator.
    unsafe { libmimalloc_sys::mi_register_error(Some(on_error), std::ptr::null_mut()) };
}

/// Returns the memory that has been freed to the system.
pub fn release() {
    // Safety: any thread may call `mi_collect`.
    unsafe { libmimalloc_sys::mi_collect(true) };
}

/// This hears of Z3's failed allocations too.
extern "C" fn on_error(code: c_int, _: *mut c_void) {
    if code == libc::ENOMEM {
        memory::note_shortage();
    }
}

/// Gives up huge pages, and returns freed memory at once. Call it before anything is read or written.
///
/// Huge pages make Z3 quick to start, but hold about 20 MB that is never used.
pub fn keep_small() {
    restart_with(&[("MIMALLOC_ALLOW_THP", "0"), ("MIMALLOC_PURGE_DELAY", "0")]);
}

/// mimalloc reads its settings before `main` starts, so only a new start can change them.
///
/// This start goes on if the environment has them all already, or if that fails.
fn restart_with(settings: &[(&str, &str)]) {
    let missing = settings.iter().copied().filter(|(name, _)| std::env::var_os(name).is_none());
    if missing.clone().next().is_some()
        && let Ok(program) = std::env::current_exe()
    {
        let _ = Command::new(program).args(std::env::args_os().skip(1)).envs(missing).exec();
    }
}
