//! The type checker: from a syntax tree to the typed model.

mod agreement;
mod arithmetic;
mod assertions;
mod broadcasts;
mod channels;
mod committed;
mod comparisons;
mod counts;
mod declarations;
mod expressions;
mod flows;
mod kinds;
mod labels;
mod locations;
mod names;
mod partners;
mod priorities;
mod progress;
mod properties;
mod recovery;
mod references;
mod transitions;

use rustc_hash::{FxHashMap, FxHashSet};

use super::syntax::ast::Document;
use super::syntax::expr::{Expr, Name};
use crate::base::source::InputError;
use crate::logic::{BinderId, Sort, Term};
use crate::model::{FIRST_WRITTEN_BINDER, Fact, Model, Observer, Role, VariableId};
pub use declarations::is_built_in_type;
pub use expressions::is_built_in_predicate;
use names::Meaning;
use priorities::Contenders;
use recovery::Recovery;
pub use recovery::examine;

type Checked<T> = Result<T, InputError>;

/// Resolves names, checks types, and turns channels and labels into plain transitions.
pub fn elaborate(document: &Document) -> Checked<Model> {
    let mut elaborator = Elaborator::new(document);
    elaborator.read(document)?;
    Ok(elaborator.model)
}

/// The model so far, and what is needed to read the rest of the document.
struct Elaborator<'a> {
    model: Model,
    types: FxHashMap<&'a str, Sort>,
    /// Enum members and locations, which different enums may share.
    members: FxHashMap<&'a str, Vec<Term>>,
    /// What each name means outside any automaton.
    globals: FxHashMap<String, Meaning<'a>>,
    /// For each name, the automata that declare it, but for an only replicated one. In `globals` it is `automaton.name`.
    owners: FxHashMap<&'a str, Vec<usize>>,
    scope: Scope<'a>,
    /// The definitions whose bodies are being read, to catch one that needs itself.
    expanding: Vec<String>,
    /// The variables that have been given a flow outside any location.
    with_default_rate: FxHashSet<VariableId>,
    /// While a flow is read, the cells that it has primed so far.
    primed: Option<Vec<Term>>,
    /// By the name of their property.
    observers: FxHashMap<&'a str, Observer>,
    /// The network itself is complete, and the properties are being read.
    is_in_properties: bool,
    next_binder: BinderId,
    /// Known once the transitions are read.
    contenders: Option<Contenders>,
    /// Whether terms may weigh far more than the work that they took.
    shares_terms: bool,
    /// The size of all that has been expanded so far.
    work: usize,
    /// How many expressions are being read, one inside another.
    depth: usize,
    /// `None` where a model is wanted, so that the first error ends the work.
    recovery: Option<Recovery>,
}

/// What the place of an expression adds to the global names.
#[derive(Clone, Default)]
struct Scope<'a> {
    /// Binders, movers, choices and the parameters of a predicate, the innermost last.
    locals: Vec<(&'a str, Meaning<'a>)>,
    /// The position of the automaton in which it is written.
    automaton: Option<usize>,
    /// The process that a bare `x` belongs to.
    own: Option<Term>,
    /// Quantified processes and movers, those around a use of a predicate included.
    width: usize,
}

impl<'a> Elaborator<'a> {
    fn new(document: &Document) -> Self {
        let predicates = document.predicates.iter().map(|predicate| predicate.name.text.clone()).collect();
        Self {
            model: Model { notes: document.notes.clone(), predicates, ..Model::default() },
            types: FxHashMap::default(),
            members: FxHashMap::default(),
            globals: FxHashMap::default(),
            owners: FxHashMap::default(),
            scope: Scope::default(),
            expanding: Vec::new(),
            with_default_rate: FxHashSet::default(),
            primed: None,
            observers: FxHashMap::default(),
            is_in_properties: false,
            next_binder: FIRST_WRITTEN_BINDER,
            contenders: None,
            shares_terms: !document.lets.is_empty(),
            work: 0,
            depth: 0,
            recovery: None,
        }
    }

    /// Adds all of `document` to the model.
    fn read(&mut self, document: &'a Document) -> Checked<()> {
        self.declare(document)?;
        self.locations(document)?;
        self.restrictions(document)?;
        if !self.is_incomplete() {
            self.restrict_kinds(document)?;
        }
        self.transitions(document)?;
        self.properties(document)?;
        self.count_kinds(document);
        Ok(())
    }

    /// Runs `job`, and then forgets what it added to the scope.
    fn scoped<T>(&mut self, job: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        let outer = self.scope.clone();
        let result = job(self);
        self.scope = outer;
        result
    }

    fn fact(&mut self, expr: &'a Expr) -> Checked<Fact> {
        let formula = self.formula(expr)?;
        Ok(Fact { formula: self.encoded(formula, &expr.span)?, span: expr.span.clone() })
    }

    /// Reads the assumptions, and the conditions on states that stand outside any automaton.
    fn restrictions(&mut self, document: &'a Document) -> Checked<()> {
        let labels = document.assumptions.iter().filter_map(|assumption| assumption.label.as_ref());
        self.recover_from_repeats(labels, "an assumption")?;
        for assumption in &document.assumptions {
            self.attempt(|this| this.assume(&assumption.formula))?;
        }
        for condition in &document.initially {
            let fact = self.attempt(|this| this.fact(condition))?;
            self.model.initial.extend(fact);
        }
        self.model.constraints = self.lasting_conditions(&document.constraints)?;
        self.model.stops = self.lasting_conditions(&document.stops)?;
        Ok(())
    }

    fn assume(&mut self, formula: &'a Expr) -> Checked<()> {
        let fact = self.fact(formula)?;
        self.require_constant(&fact.formula, formula, "an assumption")
            .map_err(|error| error.with_help("`constraint` restricts every state, and `initially` the first"))?;
        self.model.assumptions.push(fact);
        Ok(())
    }

    /// Fails if `term`, which was written as `expr`, reads anything that can change. `what` names it in the error.
    fn require_constant(&self, term: &Term, expr: &Expr, what: &str) -> Checked<()> {
        let changing = |part: &Term| self.model.variable(part.as_symbol()?).filter(|read| read.role != Role::Constant);
        let Some(read) = term.find(&mut |part| changing(part).is_some()).and_then(changing) else { return Ok(()) };
        Err(expr.span.error(format!("{what} may use only constants and `N`, but `{}` is a variable", read.name)))
    }
}

/// An error for each name that repeats an earlier one. `what` has its article, as in "a channel".
fn repeats<'n>(names: impl IntoIterator<Item = &'n Name>, what: &str) -> impl Iterator<Item = InputError> {
    let mut seen = FxHashSet::default();
    let repeated = names.into_iter().filter(move |name| !seen.insert(&name.text));
    repeated.map(move |name| name.span.error(format!("there is already {what} named `{}`", name.text)))
}

/// Fails at the second of two equal names.
fn reject_repeats<'n>(names: impl IntoIterator<Item = &'n Name>, what: &str) -> Checked<()> {
    repeats(names, what).next().map_or(Ok(()), Err)
}
