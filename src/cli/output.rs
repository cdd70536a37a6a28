//! Writing to the terminal and to files.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use throng::limits::MAX_FILE_BYTES;
use throng::runs::SavedRuns;
use throng::{Error, report};

use super::options::Common;

/// A reader that has stopped reading is no error.
pub fn print(text: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write the output"),
        _ => Ok(()),
    }
}

/// As JSON if the user asked for it, else as `text` has it.
pub fn print_result<T: Serialize>(result: &T, text: impl FnOnce(&T) -> String, common: &Common) -> Result<()> {
    print(&if common.json { report::json(result) } else { text(result) })
}

pub fn print_error(error: &Error, common: &Common) {
    // There is nowhere left to report a failure to report.
    writeln!(std::io::stderr(), "{error}").ok();
    if common.json {
        print(&report::error_json(error)).ok();
    }
}

/// Shows on standard error, and only if that is a terminal.
pub fn progress_bar(length: usize, things: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} {msg}, {elapsed}").expect("the template is valid");
    let bar = ProgressBar::new(length as u64).with_style(style).with_message(things);
    if !bar.is_hidden() {
        bar.enable_steady_tick(std::time::Duration::from_millis(500));
    }
    bar
}

/// Writes nothing that `replay` would refuse to read.
pub fn save_runs(path: &Path, runs: &SavedRuns) -> Result<()> {
    let document = report::json(runs);
    let fits = document.len() as u64 <= MAX_FILE_BYTES;
    ensure!(fits, "cannot write {}: the runs are past the limit of {} MiB", path.display(), MAX_FILE_BYTES >> 20);
    write_file(path, &document)
}

/// Replaces the file whole or not at all.
pub fn write_file(path: &Path, content: &str) -> Result<()> {
    let write = || -> std::io::Result<()> {
        // A link is followed, and a device or a pipe is written to, never replaced.
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let existing = path.metadata().ok();
        let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|stream| path.starts_with(stream));
        if is_stream || existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return std::fs::File::options().append(true).open(path)?.write_all(content.as_bytes());
        }
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut draft = tempfile::Builder::new().make_in(folder, |draft| std::fs::File::create_new(draft))?;
        draft.write_all(content.as_bytes())?;
        existing.map_or(Ok(()), |metadata| draft.as_file().set_permissions(metadata.permissions()))?;
        draft.persist(&target).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|error| anyhow::anyhow!("cannot write {}: {}", path.display(), error.kind()))
}
