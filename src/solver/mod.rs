//! Satisfiability of terms. The only code that names a solver library.
//!
//! A solver starts on a SAT core, which is enough for enums and for ids and data that are only
//! compared, and moves to Z3 for good at the first arithmetic or quantifier.

mod lower;
mod parallel;
mod sat;
mod smt;

use crate::base::budget::{Budget, GaveUp};
use crate::logic::{Evaluator, Op, Rational, Sort, Symbol, Term, Valuation};

use lower::Lowering;
use sat::{NeedsSmt, SatCore};
use smt::Smt;
pub use smt::{HornAnswer, isolated, solve_horn, z3_version};

/// What `N` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Population {
    Any,
    Exactly(usize),
}

/// A decided query. An undecided one is an error, so it cannot be mistaken for either.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Sat,
    Unsat,
}

impl Answer {
    pub fn is_sat(self) -> bool {
        self == Self::Sat
    }
}

enum Backend {
    Sat(Box<SatCore>),
    Smt(Box<Smt>),
}

/// An incremental solver. Assertions stay; what should come and go is put behind a flag.
pub struct Solver {
    lowering: Lowering,
    backend: Backend,
    /// Lowered, and kept for the next backend.
    asserted: Vec<Term>,
    budget: Budget,
    effort: Option<u32>,
    has_quantifiers: bool,
}

impl Solver {
    pub fn new(population: Population, budget: &Budget) -> Self {
        let backend = Backend::Sat(Box::new(SatCore::new(budget)));
        Self {
            lowering: Lowering::new(population),
            backend,
            asserted: Vec::new(),
            budget: budget.clone(),
            effort: None,
            has_quantifiers: false,
        }
    }

    /// Tunes it for formulas with quantifiers. Call it first.
    pub fn expect_quantifiers(&mut self) {
        self.has_quantifiers = true;
    }

    /// Caps each later query at about this many elementary steps, the same on every machine.
    pub fn limit_effort(&mut self, effort: Option<u32>) {
        self.effort = effort;
    }

    /// A new Boolean that nothing else mentions.
    pub fn flag(&mut self) -> Term {
        Term::read(self.lowering.fresh_symbol(), Sort::Bool, [])
    }

    pub fn assert(&mut self, formula: &Term) {
        let lowered = self.lowering.lower(formula);
        self.assert_side_facts();
        self.assert_lowered(lowered);
    }

    /// All that has been asserted, with enums as Booleans and with what the sorts promise.
    pub fn asserted(&self) -> &[Term] {
        &self.asserted
    }

    /// Makes every model give these ids values that fit their sorts, even if no formula mentions them.
    pub fn introduce(&mut self, ids: &[Term]) {
        ids.iter().for_each(|id| drop(self.lowering.lower(id)));
    }

    /// Returns a flag which, while it is assumed, makes `formula` hold.
    pub fn guarded(&mut self, formula: &Term) -> Term {
        let flag = self.flag();
        self.assert(&flag.implies(formula));
        flag
    }

    fn assert_side_facts(&mut self) {
        for fact in self.lowering.take_facts() {
            self.assert_lowered(fact);
        }
    }

    fn assert_lowered(&mut self, formula: Term) {
        self.asserted.push(formula.clone());
        match &mut self.backend {
            Backend::Smt(smt) => smt.assert(&formula),
            Backend::Sat(core) => {
                if core.assert(&formula).is_err() {
                    self.start_z3();
                }
            }
        }
    }

    fn start_z3(&mut self) {
        let mut smt = Smt::new(self.lowering.size(), self.has_quantifiers, &self.budget);
        self.asserted.iter().for_each(|formula| smt.assert(formula));
        self.backend = Backend::Smt(Box::new(smt));
    }

    /// Decides the assertions together with `assumptions`, which may be any formulas.
    pub fn check(&mut self, assumptions: &[Term]) -> Result<Answer, GaveUp> {
        self.budget.check()?;
        let assumed: Vec<Term> = assumptions.iter().map(|assumption| self.lowering.lower(assumption)).collect();
        self.assert_side_facts();
        loop {
            let answer = match &mut self.backend {
                Backend::Smt(smt) if smt.is_spoilt() => {
                    self.start_z3();
                    continue;
                }
                Backend::Smt(smt) => smt.check(&assumed, self.effort),
                Backend::Sat(core) => match core.check(&assumed, self.effort) {
                    Ok(answer) => answer.ok_or(GaveUp::Undecided),
                    Err(NeedsSmt) => {
                        self.start_z3();
                        continue;
                    }
                },
            };
            // Z3 drops assertions when it is stopped, so a stopped Z3 is never asked or believed again.
            self.budget.check()?;
            if answer.is_err() && matches!(self.backend, Backend::Smt(_)) {
                self.start_z3();
            }
            return answer;
        }
    }

    /// After `Unsat`: the positions of assumptions that are enough for it.
    pub fn core(&self) -> Vec<usize> {
        match &self.backend {
            Backend::Sat(core) => core.core(),
            Backend::Smt(smt) => smt.core(),
        }
    }

    /// After `Sat`, and until the next assertion or query: evaluates quantifier-free terms.
    pub fn model(&self) -> Evaluator<'_, Self> {
        Evaluator::new(self)
    }

    /// How often Z3 has instantiated a quantifier.
    pub fn instantiations(&self) -> u64 {
        match &self.backend {
            Backend::Sat(_) => 0,
            Backend::Smt(smt) => smt.instantiations(),
        }
    }

    fn valuation(&self) -> &dyn Valuation {
        match &self.backend {
            Backend::Sat(core) => &**core,
            Backend::Smt(smt) => &**smt,
        }
    }
}

impl Valuation for Solver {
    fn process(&self, name: &Op) -> Rational {
        match (name, self.lowering.size().as_value()) {
            (Op::Size, Some(size)) => size.clone(),
            _ => self.valuation().process(name),
        }
    }

    fn read(&self, symbol: Symbol, sort: Sort, subscripts: &[Rational]) -> Rational {
        match sort {
            Sort::Enum { size, .. } => {
                let is_set = |bit| !self.valuation().read(bit, Sort::Bool, subscripts).is_zero();
                self.lowering.decode(symbol, size, is_set).into()
            }
            _ => self.valuation().read(symbol, sort, subscripts),
        }
    }
}

#[cfg(test)]
mod tests;
