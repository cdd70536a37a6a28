//! Input texts, places in them, and errors that point at those places.

mod errors;

use std::fmt;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;

use crate::base::escapes::unescaped;
use crate::base::limits::MAX_FILE_BYTES;
pub use errors::InputError;

/// A named text: a file, or something given on the command line.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    /// The file that it was read from, if any.
    path: Option<PathBuf>,
    format: String,
    text: String,
    line_starts: Vec<usize>,
}

impl Source {
    /// `name` is what errors call the text, and its ending gives the format. A leading byte-order mark is dropped.
    pub fn new(name: impl Into<String>, text: &str) -> Arc<Self> {
        let name = name.into();
        let format = Path::new(&name).extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Arc::new(Self { name, path: None, format, text, line_starts })
    }

    /// The same text, to be read as if its name had the ending `format`.
    pub fn with_format(self: Arc<Self>, format: &str) -> Arc<Self> {
        Arc::new(Self { format: format.to_owned(), ..Arc::unwrap_or_clone(self) })
    }

    /// The same text, as that of the file at `path`. A SpaceEx model finds its configuration beside that.
    pub fn with_path(self: Arc<Self>, path: &Path) -> Arc<Self> {
        Arc::new(Self { path: Some(path.to_owned()), ..Arc::unwrap_or_clone(self) })
    }

    /// Reads a file, as [`Self::from_reader`] does.
    pub fn read(path: &Path) -> Result<Arc<Self>, InputError> {
        let name = path.display().to_string();
        let file = std::fs::File::open(path).map_err(|error| unreadable(&name, &error))?;
        Ok(Self::from_reader(&name, file)?.with_path(path))
    }

    /// Reads UTF-8, unless a byte-order mark or an XML declaration names another encoding.
    ///
    /// Bytes that do not fit become U+FFFD, which does no harm in a comment and is no part of any name.
    pub fn from_reader(name: &str, reader: impl Read) -> Result<Arc<Self>, InputError> {
        let mut bytes = Vec::new();
        let size = reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(|error| unreadable(name, &error))?;
        if size as u64 > MAX_FILE_BYTES {
            return Err(too_large(name));
        }
        let (text, ..) = xmldecl::parse(&bytes).unwrap_or(encoding_rs::UTF_8).decode(&bytes);
        Ok(Self::new(name, &text))
    }

    /// The ending that says how to read it, such as `rha`, in lower case.
    pub fn format(&self) -> &str {
        &self.format
    }

    /// The file name, as it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The text, with `\n` for every line ending.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The offset of a line and a column, which count as in a [`Place`]. `None` if there is no such line.
    pub(crate) fn offset(&self, line: usize, column: usize) -> Option<usize> {
        let start = *self.line_starts.get(line.checked_sub(1)?)?;
        let before = self.text[start..].chars().take(column.saturating_sub(1)).take_while(|&it| it != '\n');
        Some(start + before.map(char::len_utf8).sum::<usize>())
    }

    pub(crate) fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        crate::base::threads::stop_if_abandoned();
        let clamp = |at| self.text.floor_char_boundary(at) as u32;
        Span { source: self.clone(), start: clamp(range.start), end: clamp(range.end.max(range.start)) }
    }
}

pub(crate) fn too_large(name: &str) -> InputError {
    InputError::new(format!("{name} is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20))
}

fn unreadable(name: &str, error: &std::io::Error) -> InputError {
    InputError::new(format!("cannot read {name}: {error}"))
}

/// A stretch of a source.
#[derive(Clone)]
pub struct Span {
    source: Arc<Source>,
    start: u32,
    end: u32,
}

impl Span {
    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of this to the end of `other`, if that is later in the same source.
    pub fn to(&self, other: &Span) -> Span {
        let end = if Arc::ptr_eq(&self.source, &other.source) { self.end.max(other.end) } else { self.end };
        Span { end, ..self.clone() }
    }

    pub fn text(&self) -> &str {
        &self.source.text[self.range()]
    }

    /// The text on one line, with the characters that XML has escaped written plainly.
    pub fn excerpt(&self) -> String {
        let text = if self.source.format == "xml" { &unescaped(self.text()) } else { self.text() };
        text.split_whitespace().join(" ")
    }

    pub fn line(&self) -> usize {
        self.source.line_starts.partition_point(|&start| start <= self.start as usize)
    }

    pub fn place(&self) -> Place {
        let line = self.line();
        let before = &self.source.text[self.source.line_starts[line - 1]..self.start as usize];
        Place { file: self.source.name.clone(), line, column: before.chars().count() + 1 }
    }

    /// From its first character to the place after its last.
    pub fn places(&self) -> Range<Place> {
        self.place()..Span { start: self.end, ..self.clone() }.place()
    }

    /// What an editor or a slip has left here that no reader takes, and that the line itself hardly shows.
    fn fault_of_typing(&self) -> Option<String> {
        let (before, rest) = self.source.text.split_at(self.start as usize);
        if rest.starts_with(char::REPLACEMENT_CHARACTER) {
            return Some("this is not UTF-8: save the file in that encoding".to_owned());
        }
        // After an operand, the `/` of a comment that never ends has been taken for a division.
        let opens_a_comment = rest.starts_with("/*") || (before.ends_with('/') && rest.starts_with('*'));
        if opens_a_comment && !rest.contains("*/") {
            return Some("this comment is never closed".to_owned());
        }
        let plain = match self.text() {
            "“" | "”" | "„" => "\"",
            // `.rha` reads the other signs, so there they are not the fault.
            _ if self.source.format == "rha" => return None,
            "‘" | "’" | "′" => "'",
            "–" | "—" | "−" => "-",
            "≤" => "<=",
            "≥" => ">=",
            "≠" => "!=",
            _ => return None,
        };
        Some(format!("this is a typographic sign: write `{plain}`"))
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.place())
    }
}

/// A position in a file. Lines and columns count from 1, and columns count characters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Place {
    /// The file name, as it was given.
    pub file: String,
    /// The line.
    pub line: usize,
    /// The column.
    pub column: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}:{}", self.file, self.line, self.column)
    }
}
