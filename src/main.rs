//! The `throng` command.

mod cli;

use throng::memory::Patient;

// It serves Z3 too, which then starts a context in under a millisecond.
#[global_allocator]
static ALLOCATOR: Patient<mimalloc::MiMalloc> = Patient(mimalloc::MiMalloc);

fn main() {
    cli::main().now()
}
