//! Errors in the input, and how a terminal shows them.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{Level, Message, Renderer, Snippet};

use super::{Place, Span};
use crate::base::wording::count;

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

impl Span {
    /// An error that points here.
    pub fn error(&self, message: impl Into<String>) -> InputError {
        let help = self.fault_of_typing();
        InputError(Box::new(Details { message: message.into(), help, span: Some(self.clone()), ..Details::default() }))
    }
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
