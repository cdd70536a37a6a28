//! Putting a certificate in a folder that may hold an earlier one, and other files.

use std::fs;
use std::io::{Error, ErrorKind, Read, Result, Write};
use std::path::{Path, PathBuf};

use super::{Certificate, MARK};

impl Certificate {
    /// Replaces the certificate in `folder`, if there is one; with no files, it just removes that.
    /// Changes nothing if a file that is no part of a certificate is in the way.
    pub fn save(&self, folder: &Path) -> Result<()> {
        let files = || self.statement.iter().chain(&self.obligations);
        if files().next().is_some() {
            fs::create_dir_all(folder)?;
        }
        let earlier = earlier_files(folder)?;
        let is_in_the_way = |path: &PathBuf| path.symlink_metadata().is_ok() && !earlier.contains(path);
        if let Some(other) = files().map(|file| folder.join(&file.name)).find(is_in_the_way) {
            return Err(Error::other(format!("{} exists, and is no part of a certificate", other.display())));
        }
        earlier.iter().try_for_each(fs::remove_file)?;
        files().try_for_each(|file| fs::File::create_new(folder.join(&file.name))?.write_all(file.text.as_bytes()))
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

/// By its name and its first line. A copy under another name is the user's own.
fn is_part_of_a_certificate(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_numbered = name.split_once('-').is_some_and(|(number, _)| number.parse::<usize>().is_ok());
    let sign = match &*name {
        "model.rha" | "invariant.rha" => "//",
        "obligations.smt2" => ";",
        _ if is_numbered && name.ends_with(".smt2") => ";",
        _ => return false,
    };
    let mark = format!("{sign} {MARK}:");
    let mut start = vec![0; mark.len()];
    fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == mark.as_bytes()
}
