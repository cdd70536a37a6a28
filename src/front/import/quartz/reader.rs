//! The state in which a file is inlined into a `Program`: what each name means, and how large the program has grown.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::expressions::Typed;
use super::parse::{self, Pair};
use super::program::{Symbols, Variable};
use crate::base::limits::{MAX_PROGRAM_BYTES, MAX_STATEMENTS};
use crate::base::source::{InputError, Span};
use crate::front::import::Imported;
use crate::front::import::text::Text;
use crate::front::import::tree::{self, Growth};
use crate::front::syntax::expr::{Expr, Name};

/// What a written name stands for.
#[derive(Clone)]
pub enum Meaning {
    /// A macro, or the argument for an input.
    Value(Typed),
    Variable(Declared),
}

/// A variable as it is written, which may be an array.
#[derive(Clone)]
pub struct Declared {
    pub shape: Shape,
    /// One for each cell of a fixed array, and otherwise just one.
    pub cells: Vec<Variable>,
    pub is_writable: bool,
}

/// How many cells a variable has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    Fixed(usize),
    /// Of length N.
    Unbounded,
}

/// The names that one block, one interface or the macros declare.
pub type Names = FxHashMap<String, Meaning>;

/// One call of a module, while it is read.
#[derive(Default)]
pub struct Instance {
    /// Goes before the names that it declares: empty in the main module, and otherwise as in `left.`.
    pub prefix: String,
    /// The parameters, and then the variables of each enclosing block.
    pub scopes: Vec<Names>,
}

/// Reads the main module from top to bottom, and the body of each other module wherever it is called.
pub struct Reader<'i> {
    pub text: &'i Text,
    pub symbols: Symbols,
    pub macros: Names,
    pub modules: IndexMap<&'i str, Pair<'i>>,
    /// The call that is being read.
    pub instance: Instance,
    /// The modules that are being read, to catch one that calls itself.
    pub callers: Vec<&'i str>,
    pub growth: Growth,
    /// How many statements are around the present one.
    pub depth: usize,
    /// How many statements and variables there are so far.
    size: usize,
    /// The bytes of all modules so far, each counted once for each call.
    inlined_bytes: usize,
}

impl<'i> Reader<'i> {
    pub fn new(text: &'i Text) -> Self {
        Self {
            text,
            symbols: Symbols::default(),
            macros: Names::default(),
            modules: IndexMap::new(),
            instance: Instance::default(),
            callers: Vec::new(),
            growth: Growth::default(),
            depth: 0,
            size: 0,
            inlined_bytes: 0,
        }
    }

    /// What `name` means in the innermost scope that declares it.
    pub fn meaning(&self, name: &Name) -> Imported<&Meaning> {
        let scopes = || self.instance.scopes.iter().rev().chain([&self.macros]);
        if let Some(meaning) = scopes().find_map(|names| names.get(&name.text)) {
            return Ok(meaning);
        }
        let known = scopes().flat_map(Names::keys).sorted();
        Err(name.span.error(format!("unknown name `{}`", name.text)).suggesting(&name.text, known))
    }

    /// The name in the whole program, such as `left.x`, for one that the present call declares.
    pub fn qualified(&self, name: &Name) -> Imported<Name> {
        tree::qualified(&self.instance.prefix, name)
    }

    /// An `expr` or a `cell`, with its names as they are written.
    pub fn written(&self, pair: &Pair) -> Imported<Expr> {
        parse::expression(self.text, pair)
    }

    /// Counts statements or variables against the limit. Calls can double them at each level.
    pub fn grow(&mut self, more: usize, span: &Span) -> Imported<()> {
        self.size += more;
        if self.size > MAX_STATEMENTS {
            let message =
                format!("here the program expands past the limit of {MAX_STATEMENTS} statements and variables");
            return Err(span.error(message));
        }
        Ok(())
    }

    /// Counts the text of `module` against the limit: a few long statements cost as much as many short ones.
    pub fn count_text(&mut self, module: &Pair, call: &Span) -> Imported<()> {
        self.inlined_bytes += module.as_str().len();
        if self.inlined_bytes > MAX_PROGRAM_BYTES {
            return Err(too_long(call));
        }
        Ok(())
    }
}

/// Declares `name` among `names`, which must not have it yet.
pub fn add(names: &mut Names, name: &Name, meaning: Meaning) -> Imported<()> {
    match names.insert(name.text.clone(), meaning) {
        Some(_) => Err(name.span.error(format!("`{}` is already declared", name.text))),
        None => Ok(()),
    }
}

/// The error for a program whose text passes the limit at `span`.
pub fn too_long(span: &Span) -> InputError {
    span.error(format!("here the program, with its calls inlined, passes the limit of {} MiB", MAX_PROGRAM_BYTES >> 20))
}
