//! Fitting mimalloc to the limits on memory.

use std::ffi::{c_int, c_void};
use std::os::unix::process::CommandExt;
use std::process::Command;

use throng::memory;

const RESERVE_VARIABLE: &str = "MIMALLOC_ARENA_RESERVE";

pub fn set_up() {
    // mimalloc reserves address space a gibibyte at a time, which under `ulimit -v` leaves none for stacks.
    // It starts before `main` does, so only a new start can change that. If that fails, this one goes on.
    if memory::address_space_limit().is_some()
        && std::env::var_os(RESERVE_VARIABLE).is_none()
        && let Ok(program) = std::env::current_exe()
    {
        let _ = Command::new(program).args(std::env::args_os().skip(1)).env(RESERVE_VARIABLE, "64MiB").exec();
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
