//! Writing files, and making sure beforehand that this can be done and loses nothing.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use tempfile::NamedTempFile;
use throng::certificate::Certificate;
use throng::limits::MAX_FILE_BYTES;
use throng::report;
use throng::runs::SavedRuns;

use super::output::printable;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Equal for two paths to one file, whatever links lead there.
#[derive(PartialEq)]
enum Identity {
    Existing { device: u64, inode: u64 },
    Future(PathBuf),
}

impl Identity {
    fn of(path: &Path) -> Self {
        match path.metadata() {
            Ok(metadata) => Self::Existing { device: metadata.dev(), inode: metadata.ino() },
            Err(_) => Self::Future(resolved(path)),
        }
    }
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    Identity::of(a) == Identity::of(b)
}

/// `path` with no link in it, even if it ends in a file or in folders that are yet to be made.
fn resolved(path: &Path) -> PathBuf {
    let mut path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    for _ in 0..MAX_LINKS {
        let Ok(target) = path.read_link() else { break };
        path = folder_of(&path).join(target);
    }
    for ancestor in path.ancestors() {
        if let (Ok(real), Ok(rest)) = (ancestor.canonicalize(), path.strip_prefix(ancestor)) {
            return real.components().chain(rest.components()).collect();
        }
    }
    path
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Whether `path` is a device, a pipe or a stream of the process. Those are written to, and never replaced.
pub fn is_stream(path: &Path) -> bool {
    let is_special = |metadata: Metadata| !metadata.is_file() && !metadata.is_dir();
    let streams = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    streams.iter().any(|stream| path.starts_with(stream)) || path.metadata().is_ok_and(is_special)
}

/// The files of one command. Each output is tested against all that were named before it, so inputs come first.
pub struct Files {
    /// Each with what it is to the command.
    in_use: Vec<(Identity, String)>,
    certificate: Option<PathBuf>,
    json: bool,
}

impl Files {
    pub fn new(json: bool) -> Self {
        Self { in_use: Vec::new(), certificate: None, json }
    }

    pub fn input(&mut self, role: &str, path: &Path) {
        self.in_use.push((Identity::of(path), format!("{role}, {}", path.display())));
    }

    fn role_of(&self, path: &Path) -> Option<&str> {
        let identity = Identity::of(path);
        self.in_use.iter().find(|(other, _)| *other == identity).map(|(_, role)| role.as_str())
    }

    /// Fails unless `option` can write to `path`, and harms no other file of the command by that.
    pub fn output(&mut self, option: &str, path: Option<&Path>) -> Result<()> {
        let Some(path) = path else { return Ok(()) };
        self.require_free(path).with_context(|| format!("cannot write {} for `{option}`", path.display()))?;
        if !is_stream(path) {
            self.in_use.push((Identity::of(path), format!("the output of `{option}`")));
        }
        Ok(())
    }

    fn require_free(&self, path: &Path) -> Result<()> {
        let is_standard_output = is_same_file(path, "/dev/stdout".as_ref()) && path != "/dev/null";
        ensure!(!(is_standard_output && self.json), "with `--json`, standard output holds one document alone");
        // A device or a pipe has no content to lose.
        let holds_data = path.is_file() || !is_stream(path);
        if let Some(role) = self.role_of(path).filter(|_| holds_data) {
            bail!("it is the same file as {role}");
        }
        if is_stream(path) {
            return Ok(path.metadata().map(drop)?);
        }
        ensure!(!is_standard_output, "it is the same file as standard output");
        ensure!(!path.is_dir() && !path.as_os_str().as_encoded_bytes().ends_with(b"/"), "it is a folder");
        match path.metadata() {
            Ok(metadata) => ensure!(!metadata.permissions().readonly(), "it is read-only"),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => bail!(error),
        }
        let target = resolved(path);
        if let Some(certificate) = &self.certificate {
            let is_inside = folder_of(&target) == certificate;
            ensure!(!(is_inside && Certificate::may_use_name_of(&target)), "the certificate needs that name");
            ensure!(!certificate.starts_with(&target), "the certificate needs a folder of that name");
            // The folders of a certificate are made on demand, and other outputs may count on that.
            if certificate.starts_with(folder_of(&target)) {
                fs::create_dir_all(folder_of(&target))?;
            }
        }
        require_writable(folder_of(&target))
    }

    /// Like `output`, for the folder of a certificate. Call it before that.
    pub fn certificate(&mut self, folder: &Path) -> Result<()> {
        for earlier in Certificate::replaced_in(folder)? {
            if let Some(role) = self.role_of(&earlier) {
                bail!("that would delete {role}; choose another folder");
            }
        }
        let folder = resolved(folder);
        require_writable(folder.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&folder))?;
        self.certificate = Some(folder);
        Ok(())
    }
}

fn draft_in(folder: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))
}

fn require_writable(folder: &Path) -> Result<()> {
    draft_in(folder).map(drop).map_err(|error| anyhow!("{}: {}", folder.display(), error.kind()))
}

/// Writes nothing that `replay` would refuse to read.
pub fn save_runs(path: &Path, runs: &SavedRuns) -> Result<()> {
    let document = report::json(runs);
    let fits = document.len() as u64 <= MAX_FILE_BYTES;
    ensure!(fits, "cannot write {}: the runs are past the limit of {} MiB", path.display(), MAX_FILE_BYTES >> 20);
    write_file(path, document)
}

/// Replaces the file whole or not at all. A link is followed.
pub fn write_file(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let content = content.as_ref();
    let write = || -> io::Result<()> {
        if is_stream(path) {
            let text = printable(&String::from_utf8_lossy(content));
            return File::options().append(true).open(path)?.write_all(text.as_bytes());
        }
        let target = resolved(path);
        let mut draft = draft_in(folder_of(&target))?;
        draft.write_all(content)?;
        if let Ok(existing) = path.metadata() {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        draft.persist(&target).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|error| anyhow!("cannot write {}: {}", path.display(), error.kind()))
}
