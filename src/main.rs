//! The `throng` command.

mod cli;

// It serves Z3 too, which then starts a context in under a millisecond.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main().into()
}
