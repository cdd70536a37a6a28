//! The cube around a solver's model. The model only picks among cases; no value of it is kept.
//!
//! It takes the place of the diagram in Karbyshev et al., "Property-Directed Inference of Universal Invariants" (2015),
//! with model-based projection for the numbers.

use itertools::Itertools;

use crate::kernel::semantics::{Choice, Semantics, Step};
use crate::logic::cube::{Cube, as_bounds};
use crate::logic::{Evaluator, Inexact, Literals, Op, Rational, Sort, Symbol, Term, Valuation, implicant, project};
use crate::model::Role;
use crate::solver::Solver;

/// Universals are instantiated again for the processes that the last pass brought in.
const PASSES: usize = 3;

/// A model, with slots for more and more of its processes.
pub struct Diagram<'a> {
    semantics: &'a Semantics<'a>,
    solver: &'a Solver,
    /// The ids that the query named, where existentials find their witnesses.
    named: &'a [Term],
    /// The process of the model that each slot stands for.
    slots: Vec<Rational>,
    /// What ties pointers to slots.
    links: Vec<Term>,
}

impl Valuation for Diagram<'_> {
    fn process(&self, name: &Op) -> Rational {
        if let Op::Slot(k) = name { self.slots[*k as usize].clone() } else { self.solver.process(name) }
    }

    fn read(&self, symbol: Symbol, sort: Sort, subscripts: &[Rational]) -> Rational {
        self.solver.read(symbol, sort, subscripts)
    }
}

impl<'a> Diagram<'a> {
    pub fn new(semantics: &'a Semantics<'a>, solver: &'a Solver, named: &'a [Term], width: usize) -> Self {
        let slots = (0..width).map(|k| solver.model().value(&Term::slot(k))).collect();
        Self { semantics, solver, named, slots, links: Vec::new() }
    }

    fn model(&self) -> Evaluator<'_, Self> {
        Evaluator::new(self)
    }

    /// The slot of the process that `id` is, if it is one. What that rests on joins the cube.
    pub fn include(&mut self, id: &Term) -> Option<Term> {
        if let Op::Slot(_) = id.op() {
            return Some(id.clone());
        }
        if !self.model().holds(&id.is_process()) {
            self.links.push(id.is_process().not());
            return None;
        }
        let value = self.model().value(id);
        let position = self.slots.iter().position(|known| *known == value);
        let slot = Term::slot(position.unwrap_or(self.slots.len()));
        if position.is_none() {
            self.slots.push(value);
        }
        if !matches!(id.op(), Op::Witness(_)) {
            self.links.push(id.equals(&slot));
        }
        Some(slot)
    }

    /// States from which `step`, taken as in the model, leads into `cube` and keeps the facts in `legal`.
    pub fn predecessor(mut self, step: &Step, cube: &Cube, legal: &[Term]) -> Cube {
        let movers = step.movers.iter().map(|mover| self.include(mover).expect("a mover is a process")).collect_vec();
        let taken = Choice::new(self.semantics, vec![step.taken_by(&movers)]);
        let arrives = Term::all(cube.literals.iter().map(|literal| taken.after(literal)).chain([taken.guard()]));
        let changed = legal.iter().filter(|fact| taken.after(fact) != **fact).collect_vec();
        self.cube(|diagram| {
            let mut conditions = Vec::new();
            for fact in changed.iter().flat_map(|fact| diagram.universal_instances(fact)) {
                // Where the step leaves an instance of an invariant as it was, the state before has it already.
                let after = taken.after(&fact);
                if after != fact {
                    conditions.push(after);
                }
            }
            conditions.push(arrives.clone());
            Term::all(conditions)
        })
    }

    /// `fact` with slots, in every way, for its outermost universals.
    fn universal_instances(&self, fact: &Term) -> Vec<Term> {
        let Op::Forall(binder) = fact.op() else { return vec![fact.clone()] };
        (0..self.slots.len())
            .flat_map(|k| self.universal_instances(&fact.args()[0].bind(&[*binder], &[Term::slot(k)])))
            .collect()
    }

    /// A cube that the model is in, and that implies `formula` as far as the slots can say.
    pub fn cube(&mut self, formula: impl Fn(&Self) -> Term) -> Cube {
        let mut literals = Literals::default();
        for _ in 0..PASSES {
            let width = self.slots.len();
            let whole = formula(self);
            let mut found = Literals::default();
            for part in whole.conjuncts() {
                let part = self.instantiate(&part, true);
                if self.model().holds(&part) {
                    implicant(&part, &mut self.model(), &mut found);
                }
            }
            literals = found.iter().map(|literal| self.with_slots(literal)).collect();
            let has_universals = whole.has_quantifier() || self.semantics.legal.iter().any(Term::has_quantifier);
            if self.slots.len() == width || !has_universals {
                break;
            }
        }
        for link in self.links.clone() {
            implicant(&link, &mut self.model(), &mut literals);
        }
        let literals = Vec::from_iter(literals);
        let literals = project(literals, |part| self.is_unknown(part), Inexact::Relaxed, &mut self.model());
        Cube::new(literals.into_iter().flat_map(as_bounds))
    }

    /// Inputs, and what is read through `none`, are no part of the state.
    fn is_unknown(&self, term: &Term) -> bool {
        let through_none = || term.args().iter().any(|subscript| !matches!(subscript.op(), Op::Slot(_)));
        self.semantics.variable_of(term).is_some_and(|variable| variable.role == Role::Input || through_none())
    }

    /// Universals over the slots, less any instance that the query did not have and the model breaks.
    fn instantiate(&self, formula: &Term, positive: bool) -> Term {
        if !formula.has_quantifier() {
            return formula.clone();
        }
        // A cube cannot count.
        if !matches!(formula.op(), Op::Not | Op::And | Op::Or | Op::Forall(_)) {
            return Term::truth(positive);
        }
        let Op::Forall(binder) = formula.op() else {
            return formula.map_args(|arg| self.instantiate(arg, positive != (*formula.op() == Op::Not)));
        };
        let instance =
            |id: &Term| self.instantiate(&formula.args()[0].bind(&[*binder], std::slice::from_ref(id)), positive);
        let slots = (0..self.slots.len()).map(Term::slot);
        if positive {
            // A universal that a named process breaks is a branch that the model did not take.
            let is_taken = self.named_processes().all(|id| self.model().holds(&instance(id)));
            let instances = slots.map(|slot| instance(&slot)).filter(|instance| self.model().holds(instance));
            return if is_taken { Term::all(instances) } else { Term::truth(false) };
        }
        let mut candidates = slots.chain(self.named_processes().cloned()).map(|id| instance(&id));
        candidates.find(|instance| !self.model().holds(instance)).unwrap_or(Term::truth(true))
    }

    fn named_processes(&self) -> impl Iterator<Item = &Term> {
        self.named.iter().filter(|id| self.model().holds(&id.is_process()))
    }

    /// `term` with a slot for each witness, and for each subscript that is a process.
    fn with_slots(&mut self, term: &Term) -> Term {
        match term.op() {
            Op::Witness(_) => self.include(term).expect("a witness is a process"),
            Op::Read(_) => term.map_args(|subscript| {
                let subscript = self.with_slots(subscript);
                self.include(&subscript).unwrap_or(subscript)
            }),
            _ => term.map_args(|arg| self.with_slots(arg)),
        }
    }
}
