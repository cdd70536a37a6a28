//! The state of one pass over an UPPAAL model, and what its names stand for.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::arrays::Place;
use super::ast::{File, Function, Template, Variable};
use super::faults::Fault;
use super::in_range::Risk;
use super::inference::{Evidence, Reading};
use super::intervals::Interval;
use super::lets::Lets;
use super::levels::Levels;
use super::records::Record;
use super::size::{Range, Size};
use super::store::Store;
use super::types::Type;
use super::value::Value;
use crate::base::limits::{MAX_UNROLLED, MAX_UNROLLED_AS_WRITTEN};
use crate::front::import::Imported;
use crate::front::import::tree::{self, Growth};
use crate::front::syntax::ast::Document;
use crate::front::syntax::expr::{Expr, Name, Operator};
use crate::logic::Rational;

pub type ScopeId = usize;
pub const GLOBAL: ScopeId = 0;

/// What a name stands for.
#[derive(Clone)]
pub enum Entity<'a> {
    Value(Value),
    /// A variable, a channel, an array or a part of one.
    Place(Place),
    Record(Record<'a>),
    Type(Type<'a>),
    Function(&'a Function, ScopeId),
}

#[derive(Default)]
struct Scope<'a> {
    parent: Option<ScopeId>,
    /// How many of the parent's names are declared before it. It sees no others.
    inherited: usize,
    names: IndexMap<&'a str, Entity<'a>>,
}

/// An automaton of the result, with the template that it comes from.
#[derive(Clone, Copy)]
pub struct Instance<'a> {
    pub automaton: usize,
    pub template: &'a Template,
    pub scope: ScopeId,
}

/// What a name on the `system` line stands for in a query.
#[derive(Clone)]
pub struct NamedInstance<'a> {
    pub instance: Instance<'a>,
    /// The id that the name comes with, if it is one of the N processes.
    pub id: Option<Value>,
    /// The `P` and the `1, 2` of `P(1, 2)`, if it has such a name and exists once.
    pub arguments: Option<(String, Vec<Rational>)>,
}

/// Translates by symbolic execution: an expression becomes a term over the state before its edge.
pub struct Translator<'a> {
    pub file: &'a File,
    pub reading: &'a Reading,
    pub has_loops: bool,
    pub evidence: Evidence,
    pub document: Document,
    scopes: Vec<Scope<'a>>,
    pub scope: ScopeId,
    /// The automaton whose declarations or edges are being read.
    pub owner: Option<usize>,
    /// By the name that a query uses, such as `Gate` or `P(1)`.
    pub instances: IndexMap<String, NamedInstance<'a>>,
    /// Further names for them, which count unless they are ambiguous.
    pub aliases: Vec<NamedInstance<'a>>,
    /// The array of locations of each further automaton over the ids.
    pub companions: FxHashMap<usize, Name>,
    /// Our names that mean something everywhere.
    pub taken: FxHashSet<String>,
    /// Our names for the quantified and selected processes in scope.
    pub binders: Vec<Name>,
    /// Every name that has been bound anywhere.
    pub quantified: FxHashSet<String>,
    /// The value of `N` and of each numeric parameter.
    pub constants: FxHashMap<String, Size>,
    /// The parameters whose values shaped the translation.
    pub pinned: BTreeSet<String>,
    pub ranges: FxHashMap<String, Range>,
    /// The least N for which the fixed subscripts read so far are processes.
    pub least_size: Rational,
    /// The values that a variable, a choice or a `let` may have anywhere, if they are the same for every N.
    pub intervals: FxHashMap<String, Interval>,
    /// The parameter for a constant, by where it is declared and what it is defined as. Instances share it.
    pub parameters: FxHashMap<(*const Variable, String), Name>,
    pub lets: Lets,
    pub levels: Levels,
    /// Our names for the variables.
    pub variables: FxHashSet<String>,
    /// Our names for the `meta` variables, each with its written name.
    pub meta: FxHashMap<String, String>,
    /// What the present edge has done so far.
    pub store: Store,
    /// The guards of the present edge, if they still hold when its updates start.
    pub guards: Vec<Expr>,
    /// The ways in which what has just been translated can be invalid.
    pub faults: Vec<Fault>,
    /// The faults of all edges, invariants and queries that may happen.
    pub risks: Vec<Risk>,
    /// For an automaton that needs one, the variable that an invalid step would set.
    pub error_flags: FxHashMap<usize, Expr>,
    /// The conditions under which the present statement runs.
    pub path: Vec<Expr>,
    /// The functions that are being expanded.
    pub calls: Vec<&'a Function>,
    pub growth: Growth,
    pub depth: usize,
}

impl<'a> Translator<'a> {
    pub fn new(file: &'a File, reading: &'a Reading) -> Self {
        let automata = file.system.iter().chain(file.templates.iter().map(|template| &template.name));
        Self {
            file,
            reading,
            has_loops: file.has_loops(),
            evidence: Evidence::default(),
            document: Document::default(),
            scopes: vec![Scope::default()],
            scope: GLOBAL,
            owner: None,
            instances: IndexMap::new(),
            aliases: Vec::new(),
            companions: FxHashMap::default(),
            taken: automata.map(|name| name.text.as_str()).chain(["N", "q"]).map(str::to_owned).collect(),
            binders: Vec::new(),
            quantified: FxHashSet::default(),
            constants: [("N".to_owned(), Size::processes_plus(Rational::ZERO))].into_iter().collect(),
            pinned: BTreeSet::new(),
            ranges: FxHashMap::default(),
            least_size: Rational::ONE,
            intervals: FxHashMap::default(),
            parameters: FxHashMap::default(),
            lets: Lets::default(),
            levels: Levels::default(),
            variables: FxHashSet::default(),
            meta: FxHashMap::default(),
            store: Store::default(),
            guards: Vec::new(),
            faults: Vec::new(),
            risks: Vec::new(),
            error_flags: FxHashMap::default(),
            path: Vec::new(),
            calls: Vec::new(),
            growth: Growth::default(),
            depth: 0,
        }
    }

    /// How many values of a fixed range are spelled out at most.
    pub fn most_unrolled(&self) -> usize {
        if self.reading.is_flat() { MAX_UNROLLED_AS_WRITTEN } else { MAX_UNROLLED }
    }

    /// Forgets what the last edge, invariant, query or declaration did, or left behind as it failed.
    pub fn start_afresh(&mut self) {
        self.store = Store::default();
        self.path.clear();
    }

    /// A new scope that sees the first `inherited` names of `parent`.
    pub fn scope_after(&mut self, parent: ScopeId, inherited: usize) -> ScopeId {
        self.scopes.push(Scope { parent: Some(parent), inherited, names: IndexMap::new() });
        self.scopes.len() - 1
    }

    /// Its body will see the names up to its own, wherever it is called.
    pub fn define_function(&mut self, function: &'a Function) -> Imported<()> {
        let scope = self.scope_after(self.scope, self.scopes[self.scope].names.len() + 1);
        self.define(&function.name, Entity::Function(function, scope))
    }

    /// Runs `job` in a new scope inside `parent`.
    pub fn inside<T>(&mut self, parent: ScopeId, job: impl FnOnce(&mut Self) -> Imported<T>) -> Imported<T> {
        let inner = self.scope_after(parent, self.scopes[parent].names.len());
        let outer = std::mem::replace(&mut self.scope, inner);
        let binders = self.binders.len();
        let result = job(self);
        self.scope = outer;
        self.binders.truncate(binders);
        result
    }

    /// Runs `job` with `name` standing for `value`, as one case of a quantifier or a `for`. The present scope is the
    /// case's own. It is emptied afterwards, since nested ranges have millions of cases.
    pub fn in_case<T>(
        &mut self,
        name: &'a Name,
        value: Value,
        job: impl FnOnce(&mut Self) -> Imported<T>,
    ) -> Imported<T> {
        self.define(name, Entity::Value(value))?;
        let result = job(self);
        self.scopes[self.scope].names = IndexMap::new();
        result
    }

    /// Declares `name` in the present scope.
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

    /// What `name` means in the present scope.
    pub fn lookup(&self, name: &Name) -> Imported<Entity<'a>> {
        let chain = || std::iter::successors(Some(&self.scopes[self.scope]), |scope| Some(&self.scopes[scope.parent?]));
        let mut visible = usize::MAX;
        let mut is_declared_later = false;
        for scope in chain() {
            match scope.names.get_full(name.text.as_str()) {
                Some((position, _, entity)) if position < visible => return Ok(entity.clone()),
                Some(_) => is_declared_later = true,
                None => {}
            }
            visible = scope.inherited;
        }
        if is_declared_later {
            return Err(name.span.error(format!("`{}` is used before it is declared", name.text)));
        }
        let known = chain().flat_map(|scope| scope.names.keys());
        Err(name.span.error(format!("unknown name `{}`", name.text)).suggesting(&name.text, known))
    }

    /// What the present automaton calls its own process, if it is the replicated one.
    pub fn own_process(&self) -> Option<&Name> {
        self.document.automata[self.owner?].process.as_ref()
    }

    /// The formula that says that `automaton` is at `location`; `process` says which copy, if it has several.
    pub fn is_at(&self, automaton: usize, process: Option<Expr>, location: &Name) -> Expr {
        let span = &location.span;
        let whose = process.unwrap_or_else(|| tree::placed(tree::named(&self.document.automata[automaton].name), span));
        let array = self.companions.get(&automaton).map_or("q", |array| &array.text);
        Expr::reference(&Name::new(array, span), [whose]).infix(Operator::Eq, tree::named(location))
    }

    /// A name that means nothing yet, anywhere.
    pub fn claim(&mut self, wanted: &Name) -> Name {
        let name = tree::fresh(wanted, |text| self.taken.contains(text));
        self.taken.insert(name.text.clone());
        name
    }

    /// Whether this name of ours means something here.
    pub fn is_in_use(&self, name: &str) -> bool {
        self.taken.contains(name) || self.binders.iter().any(|binder| binder.text == name)
    }

    /// A name for a process or a choice, until the present scope ends.
    pub fn bind(&mut self, wanted: &Name, range: Range) -> Imported<Name> {
        let name = tree::fresh(wanted, |text| self.is_in_use(text));
        match Interval::of(&range) {
            Some(interval) => self.intervals.insert(name.text.clone(), interval),
            None => self.intervals.remove(&name.text),
        };
        self.ranges.insert(name.text.clone(), range);
        self.quantified.insert(name.text.clone());
        self.binders.push(name.clone());
        tree::check_width(&self.binders)?;
        Ok(name)
    }
}
