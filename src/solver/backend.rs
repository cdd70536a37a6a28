//! Decides lowered formulas that have no products.
//!
//! It starts on a SAT core, which is enough for Booleans, for ids and data that are only compared, and for differences of
//! integers. It moves to Z3 for good at the first other arithmetic or quantifier.

use super::Answer;
use super::sat::{NeedsSmt, SatCore};
use super::smt::Smt;
use crate::base::budget::{Budget, GaveUp};
use crate::logic::{Term, Valuation};

enum Library {
    Sat(Box<SatCore>),
    Smt(Box<Smt>),
}

pub(super) struct Backend {
    library: Library,
    /// Kept for the next library, and for a Z3 that has to be made anew.
    asserted: Vec<Term>,
    /// Where quantifiers end.
    size: Term,
    pub budget: Budget,
    /// The cap on each query, in elementary steps.
    pub effort: Option<u32>,
    pub expects_quantifiers: bool,
}

impl Backend {
    pub fn new(size: Term, budget: &Budget) -> Self {
        Self {
            library: Library::Sat(Box::new(SatCore::new(budget))),
            asserted: Vec::new(),
            size,
            budget: budget.clone(),
            effort: None,
            expects_quantifiers: false,
        }
    }

    pub fn assert(&mut self, formula: Term) {
        let taken = match &mut self.library {
            Library::Sat(core) => core.assert(&formula),
            Library::Smt(smt) => {
                smt.assert(&formula);
                Ok(())
            }
        };
        self.asserted.push(formula);
        if taken.is_err() {
            self.start_z3();
        }
    }

    /// Gives all that has been asserted to a new Z3 solver.
    pub fn start_z3(&mut self) {
        let mut smt = Smt::new(self.size.clone(), self.expects_quantifiers, &self.budget);
        self.asserted.iter().for_each(|formula| smt.assert(formula));
        self.library = Library::Smt(Box::new(smt));
    }

    pub fn is_on_z3(&self) -> bool {
        matches!(self.library, Library::Smt(_))
    }

    pub fn check(&mut self, assumptions: &[Term]) -> Result<Answer, GaveUp> {
        let answer = loop {
            match &mut self.library {
                Library::Smt(smt) if smt.is_spoilt() => self.start_z3(),
                Library::Smt(smt) => break smt.check(assumptions, self.effort),
                Library::Sat(core) => match core.check(assumptions, self.effort) {
                    Ok(answer) => break answer.ok_or(GaveUp::Undecided),
                    Err(NeedsSmt) => self.start_z3(),
                },
            }
        };
        // Z3 drops assertions when it is stopped, so a stopped Z3 is never asked or believed again.
        self.budget.check()?;
        if answer.is_err() && self.is_on_z3() {
            self.start_z3();
        }
        answer
    }

    /// After `Unsat`: the positions of assumptions that are enough for it.
    pub fn core(&self) -> Vec<usize> {
        match &self.library {
            Library::Sat(core) => core.core(),
            Library::Smt(smt) => smt.core(),
        }
    }

    /// After `Sat`, and until the next assertion or query.
    pub fn valuation(&self) -> &dyn Valuation {
        match &self.library {
            Library::Sat(core) => &**core,
            Library::Smt(smt) => &**smt,
        }
    }

    /// How often Z3 has instantiated a quantifier.
    pub fn instantiations(&self) -> u64 {
        match &self.library {
            Library::Sat(_) => 0,
            Library::Smt(smt) => smt.instantiations(),
        }
    }
}
