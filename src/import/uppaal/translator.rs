//! The state of one pass over an UPPAAL model, and what its names stand for.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::arrays::Place;
use super::ast::{File, Function, Template};
use super::declarations::Type;
use super::division::Quotients;
use super::inference::{Evidence, Reading};
use super::records::Record;
use super::size::{Range, Size};
use super::value::Value;
use crate::import::Imported;
use crate::import::tree::{self, Growth};
use crate::logic::Rational;
use crate::syntax::ast::Document;
use crate::syntax::expr::{Expr, Name};

pub type ScopeId = usize;
pub const GLOBAL: ScopeId = 0;

#[derive(Clone)]
pub enum Entity<'a> {
    Value(Value),
    /// A variable, a channel, an array or a part of one.
    Place(Place),
    Record(Record<'a>),
    /// A variable of a function, by its position in `locals`.
    Local(usize),
    Type(Type<'a>),
    Function(&'a Function, ScopeId),
}

#[derive(Default)]
struct Scope<'a> {
    parent: Option<ScopeId>,
    names: FxHashMap<&'a str, Entity<'a>>,
}

/// An automaton of the result, with the template that it comes from.
#[derive(Clone, Copy)]
pub struct Instance<'a> {
    pub automaton: usize,
    pub template: &'a Template,
    pub scope: ScopeId,
}

pub struct Translator<'a> {
    pub file: &'a File,
    pub reading: &'a Reading,
    pub evidence: Evidence,
    pub document: Document,
    scopes: Vec<Scope<'a>>,
    pub scope: ScopeId,
    /// The automaton whose declarations or edges are being read.
    pub owner: Option<usize>,
    /// By the name that a query uses, such as `Gate` or `P(1)`; with the process, if it is one of the N.
    pub instances: IndexMap<String, (Instance<'a>, Option<Value>)>,
    /// The array of locations of each further automaton over the ids.
    pub companions: FxHashMap<usize, Name>,
    /// Our names that mean something everywhere.
    pub taken: FxHashSet<String>,
    /// Our names for the quantified and selected processes in scope.
    pub binders: Vec<Name>,
    /// The value of `N` and of each numeric parameter.
    pub constants: FxHashMap<String, Size>,
    /// The parameters whose values shaped the translation.
    pub pinned: BTreeSet<String>,
    pub ranges: FxHashMap<String, Range>,
    /// The least N for which the fixed subscripts read so far are processes.
    pub least_size: Rational,
    /// The cells that the present edge has written, each with its new value in terms of the old state.
    pub writes: Vec<(Expr, Expr)>,
    /// The variables of functions, each with the length of the path where it was declared.
    pub locals: Vec<(usize, Value)>,
    /// The conditions under which the present statement runs.
    pub path: Vec<Expr>,
    /// The functions that are being expanded.
    pub calls: Vec<&'a Function>,
    /// `None` where nothing can be chosen.
    pub quotients: Option<Quotients>,
    pub growth: Growth,
    pub depth: usize,
}

impl<'a> Translator<'a> {
    pub fn new(file: &'a File, reading: &'a Reading) -> Self {
        let (evidence, document, instances, binders, pinned, ranges, writes, locals, path, calls, growth) =
            Default::default();
        let automata = file.system.iter().map(|name| name.text.as_str());
        Self {
            file,
            reading,
            evidence,
            document,
            scopes: vec![Scope::default()],
            scope: GLOBAL,
            owner: None,
            instances,
            companions: FxHashMap::default(),
            taken: automata.chain(["N", "q"]).map(str::to_owned).collect(),
            binders,
            constants: [("N".to_owned(), Size::processes_plus(Rational::ZERO))].into_iter().collect(),
            pinned,
            ranges,
            least_size: Rational::ONE,
            writes,
            locals,
            path,
            calls,
            quotients: None,
            growth,
            depth: 0,
        }
    }

    /// Runs `job` in a new scope inside `parent`.
    pub fn inside<T>(&mut self, parent: ScopeId, job: impl FnOnce(&mut Self) -> Imported<T>) -> Imported<T> {
        let (outer, binders) = (std::mem::replace(&mut self.scope, self.scopes.len()), self.binders.len());
        self.scopes.push(Scope { parent: Some(parent), ..Scope::default() });
        let result = job(self);
        self.scope = outer;
        self.binders.truncate(binders);
        result
    }

    pub fn define(&mut self, name: &'a Name, entity: Entity<'a>) -> Imported<()> {
        match self.scopes[self.scope].names.insert(&name.text, entity) {
            Some(_) => Err(name.span.error(format!("`{}` is already declared", name.text))),
            None => Ok(()),
        }
    }

    /// What `name` means in `scope` itself.
    pub fn declared_in(&self, scope: ScopeId, name: &str) -> Option<Entity<'a>> {
        self.scopes[scope].names.get(name).cloned()
    }

    pub fn lookup(&self, name: &Name) -> Imported<Entity<'a>> {
        let chain = || std::iter::successors(Some(self.scope), |&scope| self.scopes[scope].parent);
        chain().find_map(|scope| self.declared_in(scope, &name.text)).ok_or_else(|| {
            let known = chain().flat_map(|scope| self.scopes[scope].names.keys());
            name.span.error(format!("unknown name `{}`", name.text)).suggesting(&name.text, known)
        })
    }

    /// What the present automaton calls its own process, if it is the replicated one.
    pub fn own_process(&self) -> Option<&Name> {
        self.document.automata[self.owner?].process.as_ref()
    }

    /// A name that means nothing yet, anywhere.
    pub fn claim(&mut self, wanted: &Name) -> Name {
        let name = tree::fresh(wanted, |text| self.taken.contains(text));
        self.taken.insert(name.text.clone());
        name
    }

    /// A name for a process or a choice, until the present scope ends.
    pub fn bind(&mut self, wanted: &Name, range: Range) -> Imported<Name> {
        let name = tree::fresh(wanted, |text| {
            self.taken.contains(text) || self.binders.iter().any(|other| other.text == text)
        });
        self.ranges.insert(name.text.clone(), range);
        self.binders.push(name.clone());
        tree::check_width(&self.binders).map(|()| name)
    }
}
