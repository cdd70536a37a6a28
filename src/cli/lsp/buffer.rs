//! The text of an open file, and the two ways to count places in it.
//!
//! The protocol counts from 0, in UTF-16 units, and with a byte-order mark. A [`Place`] counts from 1, in characters.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{Position, Range, TextDocumentContentChangeEvent, TextDocumentItem, TextEdit, Uri};
use throng::{Place, Source};

use crate::cli::input::FORMATS;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// One version of what an editor holds.
pub struct Buffer {
    pub version: i32,
    /// What the library reads.
    pub source: Arc<Source>,
    /// As the editor has it.
    text: String,
    /// The bytes of each line, without its ending. There is always one.
    lines: Vec<std::ops::Range<usize>>,
    origin: Origin,
}

/// What stays the same over all versions.
#[derive(Clone)]
struct Origin {
    name: String,
    /// `None` unless it is a file on the disk.
    path: Option<PathBuf>,
    format: &'static str,
}

impl Origin {
    /// The ending gives the format. Failing that the editor's name for the language does, or it is `.rha`.
    fn of(uri: &Uri, language: &str) -> Self {
        let decoded = uri.path().as_estr().decode().into_bytes();
        let path = Path::new(OsStr::from_bytes(&decoded));
        let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let known = |name: &str| FORMATS.into_iter().find(|format| *format == name);
        let is_file = uri.scheme().is_some_and(|scheme| scheme.eq_lowercase("file"));
        Self {
            name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            path: is_file.then(|| path.to_owned()),
            format: known(&ending).or(known(language)).unwrap_or("rha"),
        }
    }
}

impl Buffer {
    pub fn open(item: TextDocumentItem) -> Self {
        Self::new(Origin::of(&item.uri, &item.language_id), item.text, item.version)
    }

    fn new(origin: Origin, text: String, version: i32) -> Self {
        let mut source = Source::new(&origin.name, &text).with_format(origin.format);
        if let Some(path) = &origin.path {
            source = source.with_path(path);
        }
        Self { version, source, lines: lines_of(&text), text, origin }
    }

    /// The next version. Each of the `changes` counts in the text that those before it leave.
    pub fn edited(&self, changes: Vec<TextDocumentContentChangeEvent>, version: i32) -> Self {
        let mut text = self.text.clone();
        for change in changes {
            let Some(range) = change.range else {
                text = change.text;
                continue;
            };
            let lines = lines_of(&text);
            let start = offset_of(range.start, &text, &lines);
            let end = offset_of(range.end, &text, &lines).max(start);
            text.replace_range(start..end, &change.text);
        }
        Self::new(self.origin.clone(), text, version)
    }

    /// The line and the column of `position`, as in a [`Place`].
    pub fn line_and_column(&self, position: Position) -> (usize, usize) {
        let line = (position.line as usize).min(self.lines.len() - 1);
        let before = &self.text[self.lines[line].start..offset_of(position, &self.text, &self.lines)];
        (line + 1, before.chars().count().saturating_sub(self.marks_on(line)) + 1)
    }

    /// Whether `place` is in this text, and not in a file that is read with it.
    pub fn has(&self, place: &Place) -> bool {
        place.file == self.source.name() && (1..=self.lines.len()).contains(&place.line)
    }

    /// `places` are in this text.
    pub fn range(&self, places: &std::ops::Range<Place>) -> Range {
        let position = |place: &Place| self.position(place.line - 1, place.column - 1);
        Range::new(position(&places.start), position(&places.end))
    }

    /// From `place`, which is in this text, to the end of its line.
    pub fn rest_of_line(&self, place: &Place) -> Range {
        let line = place.line - 1;
        Range::new(self.position(line, place.column - 1), self.end_of(line))
    }

    pub fn first_line(&self) -> Range {
        Range::new(Position::new(0, 0), self.end_of(0))
    }

    /// The edit that adds `lines` at the end, after a blank line, with the file's own line ending.
    pub fn appending(&self, lines: &[String]) -> TextEdit {
        let ending = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        // Some editors do not show the empty line after a last line ending, and mishandle an edit there.
        let last = self.lines.iter().rposition(|line| !line.is_empty()).unwrap_or(0);
        let end = self.end_of(last);
        TextEdit::new(Range::new(end, end), format!("{ending}{ending}{}", lines.join(ending)))
    }

    fn line(&self, line: usize) -> &str {
        &self.text[self.lines[line].clone()]
    }

    /// The byte-order marks at the start of `line`, which a [`Source`] drops.
    fn marks_on(&self, line: usize) -> usize {
        if line == 0 { self.text.chars().take_while(|&first| first == BYTE_ORDER_MARK).count() } else { 0 }
    }

    fn position(&self, line: usize, characters: usize) -> Position {
        let before = self.line(line).chars().take(self.marks_on(line) + characters);
        Position::new(line as u32, before.map(char::len_utf16).sum::<usize>() as u32)
    }

    fn end_of(&self, line: usize) -> Position {
        Position::new(line as u32, self.line(line).encode_utf16().count() as u32)
    }
}

/// A line ends at `\n`, `\r\n` or `\r`, for the protocol and for a [`Source`] alike.
fn lines_of(text: &str) -> Vec<std::ops::Range<usize>> {
    let mut lines = Vec::new();
    let mut start = 0;
    while let Some(length) = text[start..].find(['\r', '\n']) {
        let end = start + length;
        lines.push(start..end);
        start = end + if text[end..].starts_with("\r\n") { 2 } else { 1 };
    }
    lines.push(start..text.len());
    lines
}

/// A position past the end of its line, or of the text, means that end.
fn offset_of(position: Position, text: &str, lines: &[std::ops::Range<usize>]) -> usize {
    let Some(line) = lines.get(position.line as usize) else { return text.len() };
    let mut units = 0;
    for (offset, character) in text[line.clone()].char_indices() {
        if units >= position.character as usize {
            return line.start + offset;
        }
        units += character.len_utf16();
    }
    line.end
}
