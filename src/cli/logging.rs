//! The library's `tracing` events: on standard error for `-v`, and as files for `--dump-queries`.

use std::fmt::Debug;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, ensure};
use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::{Event, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::time::Uptime;
use tracing_subscriber::layer::{self, Layer, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;

use super::output::print_aside;

/// `verbosity` counts the `-v`s. With neither that nor a folder for `queries`, no event is even made.
pub fn set_up(verbosity: u8, queries: Option<&Path>) -> anyhow::Result<()> {
    let level = match verbosity {
        0 if queries.is_none() => return Ok(()),
        0 => LevelFilter::OFF,
        1 => LevelFilter::INFO,
        _ => LevelFilter::DEBUG,
    };
    let log = tracing_subscriber::fmt::layer().with_timer(Uptime::default());
    let log = log.with_level(false).with_target(false).with_writer(|| Aside).with_filter(level);
    let only_queries = Targets::new().with_target(throng::QUERY_TARGET, LevelFilter::TRACE);
    let dump = queries.map(QueryFiles::new).transpose()?;
    tracing_subscriber::registry().with(log).with(dump.map(|files| files.with_filter(only_queries))).init();
    Ok(())
}

/// Writes the message of each event to a numbered file.
struct QueryFiles {
    folder: PathBuf,
    count: AtomicUsize,
    complaint: Once,
}

impl QueryFiles {
    /// Refuses a folder that holds anything, so that no file is overwritten and no two runs mix.
    fn new(folder: &Path) -> anyhow::Result<Self> {
        let entries = fs::create_dir_all(folder).and_then(|()| fs::read_dir(folder));
        let mut entries = entries.with_context(|| format!("cannot write queries to {}", folder.display()))?;
        ensure!(entries.next().is_none(), "cannot write queries to {}: it is not empty", folder.display());
        Ok(Self { folder: folder.to_owned(), count: AtomicUsize::new(0), complaint: Once::new() })
    }
}

impl<S: Subscriber> Layer<S> for QueryFiles {
    fn on_event(&self, event: &Event<'_>, _: layer::Context<'_, S>) {
        let number = self.count.fetch_add(1, Ordering::Relaxed) + 1;
        let path = self.folder.join(format!("{number:06}.smt2"));
        event.record(&mut |_: &Field, script: &dyn Debug| {
            if let Err(error) = fs::write(&path, format!("{script:?}")) {
                self.complaint
                    .call_once(|| print_aside(&format!("warning: cannot write {}: {error}\n", path.display())));
            }
        });
    }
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
