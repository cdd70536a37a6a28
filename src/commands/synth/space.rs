//! Sets of values of the parameters: comparing them and writing them down, given the assumptions.

use itertools::Itertools;

use crate::base::budget::{Budget, GaveUp};
use crate::base::minimise::minimal_subset;
use crate::front::syntax::expr::{Expr, Operator};
use crate::front::syntax::unparse;
use crate::kernel::semantics::legal_facts;
use crate::logic::cube::as_bounds;
use crate::logic::{Constraint, Linear, Op, Rational, Relation, Sort, Term};
use crate::model::{Model, Role};
use crate::solver::{Population, Solver};

/// The values that the assumptions allow.
pub struct Space<'m> {
    model: &'m Model,
    /// Has the assumptions without quantifiers. Leaving the others out only makes it simplify less.
    solver: Solver,
    /// The parameter that a bound is written for, as in `W >= A + 1`.
    subject: Option<Term>,
}

impl<'m> Space<'m> {
    pub fn new(model: &'m Model, subject: Option<Term>, budget: &Budget) -> Self {
        let varies = |part: &Term| {
            let variable = part.as_symbol().and_then(|symbol| model.variable(symbol));
            variable.is_some_and(|variable| variable.role != Role::Constant)
        };
        let mut solver = Solver::new(Population::Any, budget);
        for fact in legal_facts(model).iter().flat_map(|fact| fact.formula.conjuncts()) {
            if !fact.has_quantifier() && !fact.contains(varies) {
                solver.assert(&fact);
            }
        }
        Self { model, solver, subject }
    }

    /// Whether no allowed values are in all of `sets`.
    pub fn excludes(&mut self, sets: &[Term]) -> Result<bool, GaveUp> {
        Ok(!self.solver.check(sets)?.is_sat())
    }

    /// A short `.rha` formula for the allowed values in `set`.
    pub fn written(&mut self, set: &Term) -> Result<String, GaveUp> {
        let inside = self.cover(set)?;
        let outside = self.cover(&set.not())?;
        let expr = |formula: &Term| {
            self.solved_for_subject(formula).unwrap_or_else(|| unparse(self.model, &with_strict_bounds(formula)))
        };
        let span = expr(&Term::truth(true)).span;
        let alternatives = Expr::any(inside.iter().map(expr), &span).to_string();
        let requirements = Expr::all(outside.iter().map(|cube| expr(&cube.not())), &span).to_string();
        Ok(if requirements.len() < alternatives.len() { requirements } else { alternatives })
    }

    /// `formula` as a lower bound on the subject, if it is one.
    fn solved_for_subject(&self, formula: &Term) -> Option<Expr> {
        let subject = self.subject.as_ref()?;
        let Constraint { expression, relation } = Constraint::of(formula)?;
        let operator = match relation {
            _ if expression.coefficient(subject)?.sign().is_gt() => return None,
            Relation::Le => Operator::Ge,
            Relation::Lt => Operator::Gt,
            Relation::Eq | Relation::Ne => return None,
        };
        let bound = expression.solved_for(subject)?.to_term();
        Some(unparse(self.model, subject).infix(operator, unparse(self.model, &bound)))
    }

    /// Conjunctions that make up `set`. None can be left out, and none can lose a literal.
    pub fn cover(&mut self, set: &Term) -> Result<Vec<Term>, GaveUp> {
        let atoms = atoms_of(set);
        let mut cubes = Vec::new();
        let outside_of = |cubes: &[Term]| cubes.iter().map(Term::not).chain([set.clone()]).collect_vec();
        while !self.excludes(&outside_of(&cubes))? {
            let mut model = self.solver.model();
            let literals = atoms.iter().map(|atom| atom.with_sign(model.holds(atom))).collect_vec();
            // The tightest bounds go first, so that the widest stay.
            let slack = |literal: &Term| match Constraint::of(literal) {
                Some(bound) => (model.value(&bound.expression.to_term()).abs(), bound.relation != Relation::Lt),
                None => (Rational::ZERO, !literal.atom().1),
            };
            let literals = literals.into_iter().sorted_by_cached_key(slack).collect_vec();
            let needed = minimal_subset(&literals, |rest| self.excludes(&[rest, &[set.not()]].concat()))?;
            cubes.push(Term::all(needed.into_iter().sorted_by_cached_key(reading_order)));
        }
        let cubes = minimal_subset(&cubes, |rest| self.excludes(&outside_of(rest)))?;
        Ok(cubes.into_iter().sorted_by_cached_key(|cube| cube.conjuncts().first().map(reading_order)).collect())
    }
}

/// Tests whose truths decide `set`, with two bounds for each equation of numbers.
pub fn atoms_of(set: &Term) -> Vec<Term> {
    let is_atom = |part: &Term| {
        part.sort() == Sort::Bool && matches!(part.op(), Op::Compare(_) | Op::Eq | Op::Less | Op::Read(_))
    };
    let split = set.collect(is_atom).into_iter().flat_map(|atom| match atom.op() {
        Op::Compare(Relation::Eq) => as_bounds(atom),
        _ => vec![atom],
    });
    split.map(|literal| literal.atom().0.clone()).unique().collect()
}

/// By the parameters in the order of their declaration, then from low bounds to high ones.
fn reading_order(literal: &Term) -> (Vec<Term>, Option<Rational>, Term) {
    let bound = Constraint::of(literal.atom().0).map(|bound| -&bound.expression.constant);
    (literal.collect(|part| part.as_symbol().is_some()), bound, literal.clone())
}

/// Terms keep `A < B` on integers as `A + 1 <= B`, which nobody writes.
fn with_strict_bounds(formula: &Term) -> Term {
    formula.rewrite(&mut |part| {
        let Op::Compare(Relation::Le) = part.op() else { return None };
        let Linear { terms, constant } = Linear::of(&part.args()[0]);
        (part.args()[0].sort() == Sort::Int && constant == Rational::ONE && terms.len() > 1).then(|| {
            Term::raw(Op::Compare(Relation::Lt), Sort::Bool, [Linear { terms, constant: Rational::ZERO }.to_term()])
        })
    })
}
