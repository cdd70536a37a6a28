//! Values that made an earlier query linear and true, tried first on the next.
//!
//! Where the products are of a few parameters with the state, one value of each serves most satisfiable queries, and
//! then these cost one linear query.

use super::relaxation::Relaxation;
use crate::base::budget::GaveUp;
use crate::logic::{Rational, Term};
use crate::solver::Answer;
use crate::solver::backend::Backend;

/// More factors than this are the state itself, whose values do not carry over.
pub(super) const MAX_PINNED: usize = 3;
/// Each pin leaves its equations behind in the backend.
const MAX_MOVES: usize = 6;

#[derive(Default)]
pub(super) struct Pin {
    values: Vec<(Term, Rational)>,
    /// While it is assumed, the factors have these values. Made when it is first needed.
    flag: Option<Term>,
    /// How many of the monomials have their equations.
    stated: usize,
    moves: usize,
}

impl Pin {
    pub fn move_to(&mut self, values: Vec<(Term, Rational)>) {
        let is_plain = |(factor, _): &(Term, Rational)| factor.as_symbol().is_some() && factor.args().is_empty();
        let suits = (1..=MAX_PINNED).contains(&values.len()) && values.iter().all(is_plain);
        if suits && self.moves < MAX_MOVES && values != self.values {
            *self = Self { values, flag: None, stated: 0, moves: self.moves + 1 };
        }
    }

    /// Decides the relaxation under `assumptions`, with a model at the pinned values if there is one.
    pub fn check(
        &mut self,
        assumptions: &[Term],
        relaxation: &mut Relaxation,
        backend: &mut Backend,
    ) -> Result<Answer, GaveUp> {
        if !self.values.is_empty() {
            let flag = self.state(relaxation, backend);
            let answer = backend.check(&[assumptions, &[flag]].concat())?;
            if answer.is_sat() || !backend.core().contains(&assumptions.len()) {
                return Ok(answer);
            }
        }
        backend.check(assumptions)
    }

    /// Returns the flag, once it also gives each monomial that the values make linear its stand-in.
    fn state(&mut self, relaxation: &mut Relaxation, backend: &mut Backend) -> Term {
        let flag = self.flag.get_or_insert_with(|| {
            let flag = relaxation.flag();
            for (factor, value) in &self.values {
                backend.assert(flag.implies(&factor.equals(&Term::number(value.clone()))));
            }
            flag
        });
        for (stand_in, monomial) in &relaxation.monomials[self.stated..] {
            let pinned = monomial.map_args(|factor| match self.values.iter().find(|(own, _)| own == factor) {
                Some((_, value)) => Term::number(value.clone()),
                None => factor.clone(),
            });
            if !pinned.has_product() {
                backend.assert(flag.implies(&stand_in.equals(&pinned).closed()));
            }
        }
        self.stated = relaxation.monomials.len();
        flag.clone()
    }
}
