//! Putting a certificate in a folder that may hold an earlier one, and other files.

use std::fs;
use std::io::{Error, ErrorKind, Read, Result, Write};
use std::path::{Path, PathBuf};

use super::{Certificate, MARK};

const STATEMENT_FILES: [&str; 2] = ["model.rha", "invariant.rha"];

impl Certificate {
    /// Replaces the certificate in `folder`, if there is one; with no files, it just removes that.
    /// Changes nothing if a file that is no part of a certificate is in the way.
    pub fn save(&self, folder: &Path) -> Result<()> {
        let files = || self.statement.iter().chain(&self.obligations);
        if files().next().is_some() {
            fs::create_dir_all(folder)?;
        }
        let earlier = earlier_files(folder)?;
        require_room(folder, files().map(|file| file.name.as_str()), &earlier)?;
        for path in &earlier {
            fs::remove_file(path)?;
        }
        for file in files() {
            fs::File::create_new(folder.join(&file.name))?.write_all(file.text.as_bytes())?;
        }
        Ok(())
    }

    /// The files that saving any certificate in `folder` deletes. Fails if another file is sure to be in the way.
    pub fn replaced_in(folder: &Path) -> Result<Vec<PathBuf>> {
        let earlier = earlier_files(folder)?;
        require_room(folder, STATEMENT_FILES, &earlier)?;
        Ok(earlier)
    }

    /// Whether a file of a certificate can have the name of `path`.
    pub fn may_use_name_of(path: &Path) -> bool {
        comment_sign(path).is_some()
    }
}

/// Fails if one of `names` is taken by anything but a file of the `earlier` certificate.
fn require_room<'a>(folder: &Path, names: impl IntoIterator<Item = &'a str>, earlier: &[PathBuf]) -> Result<()> {
    let is_in_the_way = |path: &PathBuf| path.symlink_metadata().is_ok() && !earlier.contains(path);
    match names.into_iter().map(|name| folder.join(name)).find(is_in_the_way) {
        Some(other) => Err(Error::other(format!("{} exists, and is no part of a certificate", other.display()))),
        None => Ok(()),
    }
}

fn earlier_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut earlier = Vec::new();
    for entry in entries {
        let entry = entry?;
        if entry.file_type()?.is_file() && is_part_of_a_certificate(&entry.path()) {
            earlier.push(entry.path());
        }
    }
    Ok(earlier)
}

/// What starts a comment in the file of a certificate that has this name, if one can.
fn comment_sign(path: &Path) -> Option<&'static str> {
    let name = path.file_name()?.to_str()?;
    let is_numbered = name.split_once('-').is_some_and(|(number, _)| number.parse::<usize>().is_ok());
    if STATEMENT_FILES.contains(&name) {
        Some("//")
    } else if name == "obligations.smt2" || (is_numbered && name.ends_with(".smt2")) {
        Some(";")
    } else {
        None
    }
}

/// By its name and its first line. A copy under another name is the user's own.
fn is_part_of_a_certificate(path: &Path) -> bool {
    let Some(sign) = comment_sign(path) else { return false };
    let mark = format!("{sign} {MARK}:");
    let mut start = vec![0; mark.len()];
    fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == mark.as_bytes()
}
