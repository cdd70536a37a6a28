//! S-expressions, laid out for reading.

use std::fmt::{Display, Formatter, Result};

const LINE_WIDTH: usize = 110;

/// A symbol or a list, with the width that it takes on one line.
#[derive(Clone)]
pub struct Sexp {
    atom: String,
    items: Vec<Sexp>,
    width: usize,
}

impl Sexp {
    pub fn atom(text: impl Display) -> Self {
        let atom = text.to_string();
        Self { width: atom.len(), atom, items: Vec::new() }
    }

    pub fn list(items: impl IntoIterator<Item = Sexp>) -> Self {
        let items: Vec<Sexp> = items.into_iter().collect();
        if items.is_empty() {
            return Self::atom("()");
        }
        Self { atom: String::new(), width: items.iter().map(|item| item.width + 1).sum::<usize>() + 1, items }
    }

    /// With no arguments, the bare name. `function` may hold the first arguments, which then share its line.
    pub fn apply(function: &str, args: impl IntoIterator<Item = Sexp>) -> Self {
        let mut args = args.into_iter().peekable();
        if args.peek().is_none() {
            Self::atom(function)
        } else {
            Self::list([Self::atom(function)].into_iter().chain(args))
        }
    }

    /// `apply`, for an operator that leaves a single operand as it is.
    pub fn joined(operator: &str, mut operands: Vec<Sexp>) -> Self {
        if operands.len() == 1 { operands.remove(0) } else { Self::apply(operator, operands) }
    }

    /// On one line if `indent` is `None`.
    fn write(&self, out: &mut Formatter<'_>, indent: Option<usize>) -> Result {
        let Some((first, rest)) = self.items.split_first() else { return out.write_str(&self.atom) };
        // Deep nesting would otherwise fill the file with spaces.
        let inner =
            indent.filter(|indent| indent + self.width > LINE_WIDTH).map(|indent| (indent + 2).min(LINE_WIDTH / 2));
        out.write_str("(")?;
        first.write(out, inner)?;
        for item in rest {
            match inner {
                Some(indent) => write!(out, "\n{:indent$}", "")?,
                None => out.write_str(" ")?,
            }
            item.write(out, inner)?;
        }
        out.write_str(")")
    }
}

impl Display for Sexp {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        self.write(out, Some(0))
    }
}
