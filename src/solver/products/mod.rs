//! Queries with products, reduced to linear ones and to small calls of nlsat.
//!
//! The backend sees only the linear `relaxation`, and facts that are true of all numbers, so its `Unsat` stands. From
//! one of its models comes a `conjunction` of polynomial comparisons that would make the query true. `decide` either
//! solves that, or refutes a part of it, whose negation the backend learns before it is asked again. This is the lazy
//! scheme of DPLL(T), with the fallback of Cimatti et al., "Incremental Linearization for Satisfiability and
//! Verification Modulo Nonlinear Arithmetic and Transcendental Functions" (2018).
//!
//! `Sat` is answered only with a rational model, in which either each stand-in equals its monomial or the query has
//! been evaluated exactly. A query that has only irrational models is undecided.

mod conjunction;
mod decide;
mod pairs;
mod pin;
mod relaxation;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracing::debug;

use super::Answer;
use super::backend::Backend;
use crate::base::budget::GaveUp;
use crate::logic::{Evaluator, Op, Rational, Sort, Symbol, Term, Valuation};
use conjunction::Conjunction;
use decide::{Finding, decide};
use pairs::Refutation;
pub use pairs::SignRule;
use pin::Pin;
use relaxation::{Relaxation, halves};

/// What one round counts for, under a cap on effort.
const EFFORT_OF_A_ROUND: u32 = 10_000;
/// Rounds in one query, with no cap on effort.
const MAX_ROUNDS: u32 = 20_000;
/// Rounds in one query that learn only tangents. These need never end.
const MAX_TANGENT_ROUNDS: usize = 16;
/// Tangents are drawn only at numbers this short, since each round can double their length.
const MAX_TANGENT_BITS: u64 = 128;

/// New values for some cells, by their symbols and subscripts.
type Repairs = FxHashMap<(Symbol, Vec<Rational>), Rational>;

#[derive(Default)]
pub(super) struct Products {
    relaxation: Relaxation,
    /// The relaxed assertions that read numbers. No repair can change the truth of the others.
    numeric: Vec<Term>,
    has_quantifiers: bool,
    pin: Pin,
    /// Those that refutations have used, by their formulas.
    pub sign_rules: IndexMap<Term, SignRule>,
    /// What turns the backend's last model into one of the query.
    repairs: Repairs,
}

/// What comes of a model of the relaxation.
enum Round {
    /// With the repairs, it is a model of the query.
    Solved,
    /// The backend has learnt a clause that rules it out.
    Refuted,
    Open,
}

impl Products {
    pub fn assert(&mut self, formula: &Term, backend: &mut Backend) {
        let relaxed = self.relax(formula, backend);
        self.has_quantifiers |= relaxed.has_quantifier();
        if relaxed.has_numeric_read() {
            self.numeric.push(relaxed.clone());
        }
        backend.assert(relaxed);
    }

    fn relax(&mut self, formula: &Term, backend: &mut Backend) -> Term {
        let relaxed = self.relaxation.relax(formula);
        self.relaxation.facts.drain(..).for_each(|fact| backend.assert(fact));
        relaxed
    }

    /// Decides all that has been `asserted` together with `assumptions`. After `Unsat`, the backend has the core.
    pub fn check(&mut self, asserted: &[Term], assumptions: &[Term], backend: &mut Backend) -> Result<Answer, GaveUp> {
        if self.relaxation.monomials.is_empty() && !assumptions.iter().any(Term::has_product) {
            return backend.check(assumptions);
        }
        self.repairs.clear();
        let relaxed = assumptions.iter().map(|assumption| self.relax(assumption, backend)).collect_vec();
        let is_ground = !self.has_quantifiers && !relaxed.iter().any(Term::has_quantifier);
        let mut answer = self.pin.check(&relaxed, &mut self.relaxation, backend)?;
        let mut tangent_rounds = 0;
        for _ in 0..backend.effort.map_or(MAX_ROUNDS, |effort| 1 + effort / EFFORT_OF_A_ROUND) {
            if answer == Answer::Unsat {
                return Ok(answer);
            }
            let wrong = self.wrong_monomials(backend)?;
            if wrong.is_empty() {
                return Ok(Answer::Sat);
            }
            let tangents = points_of(&wrong, backend);
            let exact = asserted.iter().chain(assumptions);
            match if is_ground { self.examine(exact, &relaxed, backend)? } else { Round::Open } {
                Round::Solved => return Ok(Answer::Sat),
                Round::Refuted => {}
                Round::Open if tangent_rounds == MAX_TANGENT_ROUNDS || tangents.is_empty() => break,
                Round::Open => {
                    tangent_rounds += 1;
                    for (monomial, [a, b]) in tangents {
                        let signs = self.relaxation.signs_around(monomial, &a, &b);
                        let signs = self.relax(&signs, backend);
                        backend.assert(signs);
                    }
                }
            }
            answer = backend.check(&relaxed)?;
        }
        if answer == Answer::Unsat { Ok(answer) } else { Err(GaveUp::Undecided) }
    }

    /// Those that differ from their stand-ins in the backend's model. Under a quantifier that cannot be told.
    fn wrong_monomials(&self, backend: &Backend) -> Result<Vec<Term>, GaveUp> {
        let mut model = Evaluator::new(backend.valuation());
        let mut wrong = Vec::new();
        for (stand_in, monomial) in &self.relaxation.monomials {
            if monomial.has_bound() {
                return Err(GaveUp::Undecided);
            }
            if model.value(stand_in) != model.value(monomial) {
                wrong.push(monomial.clone());
            }
        }
        Ok(wrong)
    }

    /// Repairs the backend's model so that the `exact` formulas hold, or rules it out.
    fn examine<'t>(
        &mut self,
        exact: impl Iterator<Item = &'t Term>,
        assumptions: &[Term],
        backend: &mut Backend,
    ) -> Result<Round, GaveUp> {
        let formulas = self.numeric.iter().chain(assumptions);
        let conjunction = Conjunction::new(formulas, &self.relaxation, backend.valuation());
        match decide(&conjunction, backend.effort, &backend.budget)? {
            Finding::Solution { values, fixed } => {
                self.repairs = conjunction.repairs(&values);
                let repaired = self.model(backend);
                let mut changeable = exact.filter(|formula| formula.has_numeric_read() || formula.has_product());
                if !changeable.all(|formula| Evaluator::new(&repaired).holds(formula)) {
                    self.repairs.clear();
                    return Ok(Round::Open);
                }
                self.pin.move_to(fixed.iter().map(|&k| (conjunction.cells[k].clone(), values[k].clone())).collect());
                Ok(Round::Solved)
            }
            Finding::Conflict(Refutation { literals, pairs }) => {
                debug!(
                    "refuted {} of {} comparisons, by {} products",
                    literals.len(),
                    conjunction.literals.len(),
                    pairs.len()
                );
                let reasons = literals.iter().flat_map(|&k| conjunction.reasons_for(k));
                let clause = self.relax(&Term::all(reasons).not(), backend);
                backend.assert(clause);
                // The products serve wherever their two literals hold, so they save many rounds.
                for rule in pairs.into_iter().filter_map(|pair| SignRule::new(pair.map(|k| &conjunction.sources[k]))) {
                    let formula = rule.formula();
                    if self.sign_rules.insert(formula.clone(), rule).is_none() {
                        let relaxed = self.relax(&formula, backend);
                        backend.assert(relaxed);
                    }
                }
                Ok(Round::Refuted)
            }
            Finding::Open => Ok(Round::Open),
        }
    }

    /// After `Sat`: the model of the query.
    pub fn model<'a>(&'a self, backend: &'a Backend) -> Repaired<'a> {
        Repaired { base: backend.valuation(), repairs: &self.repairs }
    }
}

/// Each of `monomials` with the values of its halves in the backend's model, if they are short.
fn points_of<'t>(monomials: &'t [Term], backend: &Backend) -> Vec<(&'t Term, [Rational; 2])> {
    let mut model = Evaluator::new(backend.valuation());
    let points = monomials.iter().map(|monomial| (monomial, halves(monomial).map(|half| model.value(&half))));
    points.filter(|(_, point)| point.iter().all(|value| value.bits() <= MAX_TANGENT_BITS)).collect()
}

/// A model of the backend, with new values for some numbers.
pub(super) struct Repaired<'a> {
    base: &'a dyn Valuation,
    repairs: &'a Repairs,
}

impl Valuation for Repaired<'_> {
    fn process(&self, name: &Op) -> Rational {
        self.base.process(name)
    }

    fn read(&self, symbol: Symbol, sort: Sort, subscripts: &[Rational]) -> Rational {
        if !self.repairs.is_empty()
            && let Some(value) = self.repairs.get(&(symbol, subscripts.to_vec()))
        {
            return value.clone();
        }
        self.base.read(symbol, sort, subscripts)
    }
}

#[cfg(test)]
mod tests;
