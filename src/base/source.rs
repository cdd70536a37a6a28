//! Input texts, places in them, and errors that point at those places.

use std::fmt;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use annotate_snippets::{Level, Message, Renderer, Snippet};
use itertools::Itertools;
use serde::Serialize;

use crate::base::escapes::unescaped;
use crate::base::limits::MAX_FILE_BYTES;
use crate::base::wording::count;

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

    pub fn error(&self, message: impl Into<String>) -> InputError {
        let help = self.fault_of_typing();
        InputError(Box::new(Details { message: message.into(), help, span: Some(self.clone()), ..Details::default() }))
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

/// Something is wrong with what the user gave. It displays with its place and the source line, and so do the
/// [others](Self::others).
#[derive(Clone, Debug)]
pub struct InputError(Box<Details>);

#[derive(Clone, Debug, Default)]
struct Details {
    message: String,
    help: Option<String>,
    span: Option<Span>,
    /// A name that was given from outside the model, so that only the caller knows its place.
    subject: Option<String>,
    /// The input is too deep or expands too far, so reading it again for more errors would take long.
    is_final: bool,
    /// The other errors of the same file.
    others: Vec<InputError>,
}

impl InputError {
    /// An error with no place in a file.
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), ..Details::default() }))
    }

    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Records that no more errors are to be looked for.
    pub(crate) fn made_final(mut self) -> Self {
        self.0.is_final = true;
        self
    }

    pub(crate) fn is_final(&self) -> bool {
        self.0.is_final
    }

    pub(crate) fn with_others(mut self, mut others: Vec<Self>) -> Self {
        others.sort_by_key(Self::offset);
        self.0.others = others;
        self
    }

    /// Records that the fault lies with `name`, which was given from outside the model.
    pub(crate) fn about(mut self, name: &str) -> Self {
        self.0.subject = Some(name.to_owned());
        self
    }

    /// The name that [`Self::about`] has recorded.
    pub(crate) fn subject(&self) -> Option<&str> {
        self.0.subject.as_deref()
    }

    /// Points at `span`, unless it has a place already.
    pub(crate) fn or_at(mut self, span: &Span) -> Self {
        self.0.span.get_or_insert_with(|| span.clone());
        self
    }

    /// Suggests the known name that is nearest to `wrong`, if one is near.
    pub(crate) fn suggesting<S: AsRef<str>>(self, wrong: &str, known: impl IntoIterator<Item = S>) -> Self {
        const LONGEST_COMPARED: usize = 100;
        if wrong.len() > LONGEST_COMPARED {
            return self;
        }
        let distance = |name: &str| strsim::osa_distance(&wrong.to_lowercase(), &name.to_lowercase());
        let nearest = known.into_iter().map(|name| (distance(name.as_ref()), name.as_ref().to_owned())).min();
        match nearest {
            Some((distance, name)) if distance <= wrong.chars().count().div_ceil(3) => {
                self.with_help(format!("did you mean `{name}`?"))
            }
            _ => self,
        }
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What might put it right.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// Where it is wrong.
    pub fn place(&self) -> Option<Place> {
        self.span().map(Span::place)
    }

    /// From the first character that is wrong to the place after the last.
    pub fn places(&self) -> Option<Range<Place>> {
        self.span().map(Span::places)
    }

    /// The other errors of the same `.rha` file, in its order.
    pub fn others(&self) -> &[Self] {
        &self.0.others
    }

    pub(crate) fn span(&self) -> Option<&Span> {
        self.0.span.as_ref()
    }

    pub(crate) fn offset(&self) -> Option<usize> {
        self.span().map(|span| span.range().start)
    }
}

/// The line on which a span starts, made fit for a terminal.
struct MarkedLine {
    text: String,
    /// The bytes of `text` that belong to the span.
    marked: Range<usize>,
}

impl MarkedLine {
    fn of(span: &Span) -> Self {
        /// Bytes shown on each side of the error, so that one huge line stays readable.
        const CONTEXT: usize = 200;
        let (before, after) = span.source.text().split_at(span.start as usize);
        let before = &before[span.source.line_starts[span.line() - 1]..];
        let before = &before[before.floor_char_boundary(before.len().saturating_sub(CONTEXT))..];
        let after = after[..after.floor_char_boundary(CONTEXT)].split('\n').next().unwrap_or_default();
        let inside = &after[..span.range().len().min(after.len())];
        let printable = |part: &str| part.replace(char::is_control, " ");
        let start = printable(before).len();
        // The space gives an error at the end of the line something to point at.
        Self { text: printable(&format!("{before}{after} ")), marked: start..start + printable(inside).len() }
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_SHOWN: usize = 10;
        self.fmt_alone(out)?;
        for other in self.others().iter().take(MOST_SHOWN - 1) {
            out.write_str("\n\n")?;
            other.fmt_alone(out)?;
        }
        match (1 + self.others().len()).saturating_sub(MOST_SHOWN) {
            0 => Ok(()),
            more => write!(out, "\n\nand {}", count(more, "more error")),
        }
    }
}

impl InputError {
    fn fmt_alone(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, help, span, .. } = &*self.0;
        let mut write = |report: Message| {
            let report = report.footers(help.iter().map(|help| Level::Help.title(help)));
            write!(out, "{}", Renderer::plain().render(report))
        };
        let Some(span) = span else { return write(Level::Error.title(message)) };
        let title = format!("{}: {message}", span.place());
        let line = MarkedLine::of(span);
        // The renderer cannot cope with a mark in the indentation, where there is nothing to see anyway.
        if line.text[..line.marked.end].trim().is_empty() {
            return write(Level::Error.title(&title));
        }
        let snippet = Snippet::source(&line.text).line_start(span.line()).annotation(Level::Error.span(line.marked));
        write(Level::Error.title(&title).snippet(snippet))
    }
}

impl std::error::Error for InputError {}
