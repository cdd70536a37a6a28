//! Satisfiability of terms. The only code that names a solver library.
//!
//! A formula passes three stages. `lower` turns enums into Booleans and states what the sorts promise, `products`
//! reduces polynomials to linear queries, and `backend` decides those with a SAT core or with Z3.

mod backend;
mod bits;
mod cases;
mod dump;
mod lower;
mod parallel;
mod products;
mod sat;
#[allow(unsafe_code, reason = "Z3 is called through its C interface")]
mod smt;

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::base::budget::{Budget, GaveUp};
use crate::logic::{Evaluator, Op, Rational, Sort, Symbol, Term, Valuation};

use backend::Backend;
pub use dump::QUERY_TARGET;
use lower::Lowering;
use products::{Products, SignRule};
pub use smt::{HornAnswer, isolated, solve_horn, z3_version};

/// With fewer members than this, a cell is decoded anew each time it is read.
const LARGE_ENUM: u32 = 12;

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

/// An incremental solver. Assertions stay; what should come and go is put behind a flag.
pub struct Solver {
    lowering: Lowering,
    /// Lowered, with their products.
    asserted: Vec<Term>,
    products: Products,
    backend: Backend,
    /// The members that the last model gives to cells of large enums. Reading one takes a look at each of its bits.
    decoded: RefCell<FxHashMap<(Symbol, Vec<Rational>), i64>>,
}

impl Solver {
    pub fn new(population: Population, budget: &Budget) -> Self {
        let lowering = Lowering::new(population);
        let backend = Backend::new(lowering.size(), budget);
        Self { lowering, asserted: Vec::new(), products: Products::default(), backend, decoded: RefCell::default() }
    }

    /// Tunes it for formulas with quantifiers. Call it first.
    pub fn expect_quantifiers(&mut self) {
        self.backend.expects_quantifiers = true;
    }

    /// Caps each later query at about this many elementary steps, the same on every machine.
    pub fn limit_effort(&mut self, effort: Option<u32>) {
        self.backend.effort = effort;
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
        for id in ids {
            self.lowering.lower(id);
        }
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
        self.products.assert(&formula, &mut self.backend);
        self.asserted.push(formula);
    }

    /// Decides the assertions together with `assumptions`, which may be any formulas.
    pub fn check(&mut self, assumptions: &[Term]) -> Result<Answer, GaveUp> {
        self.backend.budget.check()?;
        self.decoded.get_mut().clear();
        let assumed: Vec<Term> = assumptions.iter().map(|assumption| self.lowering.lower(assumption)).collect();
        self.assert_side_facts();
        let answer = self.products.check(&self.asserted, &assumed, &mut self.backend);
        dump::query(self, &assumed, &answer);
        answer
    }

    /// After `Unsat`: the positions of assumptions that are enough for it.
    pub fn core(&self) -> Vec<usize> {
        self.backend.core()
    }

    /// After `Sat`, and until the next assertion or query: evaluates quantifier-free terms.
    pub fn model(&self) -> Evaluator<'_, Self> {
        Evaluator::new(self)
    }

    /// The products of comparisons that its answers have needed so far, as formulas to print. Each is true of all numbers.
    pub fn sign_rules(&self) -> impl Iterator<Item = Term> {
        self.products.sign_rules.values().map(SignRule::as_written)
    }

    /// How often Z3 has instantiated a quantifier.
    pub fn instantiations(&self) -> u64 {
        self.backend.instantiations()
    }
}

impl Valuation for Solver {
    fn process(&self, name: &Op) -> Rational {
        match (name, self.lowering.size().as_value()) {
            (Op::Size, Some(size)) => size.clone(),
            _ => self.backend.valuation().process(name),
        }
    }

    fn read(&self, symbol: Symbol, sort: Sort, subscripts: &[Rational]) -> Rational {
        let model = self.products.model(&self.backend);
        let decode = || self.lowering.decode(symbol, |bit| !model.read(bit, Sort::Bool, subscripts).is_zero());
        match sort {
            Sort::Enum { size, .. } if size >= LARGE_ENUM => {
                Rational::from(*self.decoded.borrow_mut().entry((symbol, subscripts.to_vec())).or_insert_with(decode))
            }
            Sort::Enum { .. } => decode().into(),
            _ => model.read(symbol, sort, subscripts),
        }
    }
}

#[cfg(test)]
mod tests;
