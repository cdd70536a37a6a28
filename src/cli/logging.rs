//! `-v`: the library's `tracing` events, on standard error.

use std::io::Write;

use tracing::Level;
use tracing_subscriber::fmt::time::Uptime;

use super::output::print_aside;

/// `verbosity` counts the `-v`s.
pub fn set_up(verbosity: u8) {
    let level = match verbosity {
        0 => return,
        1 => Level::INFO,
        _ => Level::DEBUG,
    };
    let log = tracing_subscriber::fmt().with_max_level(level).with_timer(Uptime::default());
    log.with_level(false).with_target(false).with_writer(|| Aside).init();
}

/// Events hold names from the model, so they go the way of all that is printed.
struct Aside;

impl Write for Aside {
    fn write(&mut self, event: &[u8]) -> std::io::Result<usize> {
        print_aside(&String::from_utf8_lossy(event));
        Ok(event.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
