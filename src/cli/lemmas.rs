//! Saving lemmas, for `prove --lemmas` and for `save` in `explore`. Neither drops what a user wrote.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use throng::explore::holds_only_lemmas;
use throng::{Network, Source, lemma_file};

use super::files::{is_stream, write_file};

/// What is at `path` now, unless that is nothing or a stream.
fn existing(path: &Path) -> Result<Option<Arc<Source>>> {
    Ok(if path.is_file() && !is_stream(path) { Some(Source::read(path)?) } else { None })
}

/// Fails if `path` holds a model, or anything else that lemmas do not belong with.
pub fn require_only_lemmas(path: &Path) -> Result<()> {
    let is_fit = existing(path)?.is_none_or(|file| holds_only_lemmas(&file));
    ensure!(is_fit, "{} holds more than lemmas, so it is not replaced; choose another name", path.display());
    Ok(())
}

/// Saves what `prove` found. It replaces only its own earlier output, and that only if it was not an input.
pub fn save_found(path: &Path, lemmas: &str, is_input: bool, network: &Network) -> Result<()> {
    match existing(path)? {
        Some(file) if is_input || !(lemma_file::is_unedited(&file) || file.text().is_empty()) => {
            add(path, lemmas, &[], network)
        }
        _ if is_stream(path) => write_file(path, lemmas),
        _ => write_file(path, lemma_file::signed(lemmas)),
    }
}

/// Adds those of `lemmas` that the file lacks, and turns the `retracted` ones into comments.
pub fn add(path: &Path, lemmas: &str, retracted: &[String], network: &Network) -> Result<()> {
    let Some(file) = existing(path)? else { return write_file(path, lemmas) };
    let text = lemma_file::merged(&file, lemmas, retracted, network)?;
    let bytes = std::fs::read(path)?;
    let is_utf16 = encoding_rs::Encoding::for_bom(&bytes).is_some_and(|(found, _)| found != encoding_rs::UTF_8);
    match text.strip_prefix(file.text()) {
        Some("") => Ok(()),
        // This keeps the line endings, and comments in any encoding.
        Some(added) if !is_utf16 => write_file(path, [&bytes, added.as_bytes()].concat()),
        _ => {
            let is_decoded = !text.contains(char::REPLACEMENT_CHARACTER);
            ensure!(is_decoded, "{} is not all UTF-8, so it is not edited; choose another name", path.display());
            write_file(path, text)
        }
    }
}
