//! Fitting mimalloc to the work at hand and to the limits on memory.

use std::ffi::{c_int, c_void};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use throng::memory;

/// A small run would clear 10 MB of huge pages to use 2 MB, and a virtual machine takes milliseconds to provide each one.
/// The first allocation precedes `main`, so the loader calls this.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static START_WITH_SMALL_PAGES: extern "C" fn() = {
    extern "C" fn start() {
        allow_huge_pages(false);
    }
    start
};

static KEEPS_SMALL: AtomicBool = AtomicBool::new(false);

pub fn set_up() {
    // mimalloc reserves address space a gibibyte at a time, which under `ulimit -v` leaves none for stacks.
    if memory::address_space_limit().is_some() {
        restart_with(&[("MIMALLOC_ARENA_RESERVE", "64MiB")]);
    }
    memory::release_with(release);
    memory::prepare_for_z3_with(|| allow_huge_pages(!KEEPS_SMALL.load(Relaxed)));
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

/// Only Linux has them.
fn allow_huge_pages(is_allowed: bool) {
    // Safety: it only sets a flag of this process.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::prctl(libc::PR_SET_THP_DISABLE, libc::c_ulong::from(!is_allowed), 0_usize, 0_usize, 0_usize)
    };
}

/// Gives up huge pages, and returns freed memory at once. Call it before anything is read or written.
///
/// Huge pages make Z3 quick to start, but hold about 20 MB that is never used.
pub fn keep_small() {
    restart_with(&[("MIMALLOC_PURGE_DELAY", "0")]);
    KEEPS_SMALL.store(true, Relaxed);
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
