//! Conjunctions of polynomial comparisons over the reals, decided by nlsat (Jovanović and de Moura, "Solving Non-Linear
//! Arithmetic", 2012).

use itertools::Itertools;
use z3::ast::{Ast, Dynamic};
use z3_sys::*;

use super::context::Context;
use super::{Answer, Setting, Smt};
use crate::base::budget::{Budget, GaveUp};
use crate::logic::{Rational, Term};

/// The effort of each try. All but the first shuffle the variables, whose order often decides between an instant and
/// an age.
const EFFORTS: [u32; 6] = [30_000, 30_000, 30_000, 100_000, 300_000, 3_000_000];
/// Decimal places to which an irrational value is enclosed.
const PLACES: u32 = 4;

pub(in crate::solver) enum RealAnswer {
    /// The positions of literals that were refuted with no others.
    Unsat(Vec<usize>),
    /// For each unknown, rationals below and above its value in one solution. They are equal if that is rational.
    Between(Vec<[Rational; 2]>),
    Undecided,
}

/// `literals` compare polynomials in the real `unknowns`. No try takes more than `effort`.
pub(in crate::solver) fn solve_over_reals(
    literals: &[Term],
    unknowns: &[Term],
    effort: Option<u32>,
    budget: &Budget,
) -> Result<RealAnswer, GaveUp> {
    let allowed = EFFORTS.into_iter().map(|own| own.min(effort.unwrap_or(own)));
    for (seed, effort) in (0..).zip(allowed) {
        let mut nlsat = Smt::for_nlsat(seed, budget);
        match nlsat.try_literals(literals, effort)? {
            None => {}
            Some(Answer::Sat) => {
                let enclosures: Option<Vec<_>> = unknowns.iter().map(|unknown| nlsat.enclose(unknown)).collect();
                return Ok(enclosures.map_or(RealAnswer::Undecided, RealAnswer::Between));
            }
            Some(Answer::Unsat) => {
                // The core has been traced through Z3's preprocessing, so it counts only if it is refuted by itself.
                let core = nlsat.core();
                let fewer = core.iter().map(|&k| literals[k].clone()).collect_vec();
                let suffices = core.len() < literals.len()
                    && Smt::for_nlsat(seed, budget).try_literals(&fewer, effort)? == Some(Answer::Unsat);
                return Ok(RealAnswer::Unsat(if suffices { core } else { (0..literals.len()).collect() }));
            }
        }
    }
    Ok(RealAnswer::Undecided)
}

impl Smt {
    fn for_nlsat(seed: u32, budget: &Budget) -> Self {
        let context = Context::new(Term::size());
        let raw = context.raw;
        // Safety: the context is live. The tactic is held until the solver has its own reference to it, and releasing
        // it then frees nothing.
        let mut smt = unsafe {
            let tactic = Z3_mk_tactic(raw, c"qfnra-nlsat".as_ptr()).expect("Z3 has nlsat");
            Z3_tactic_inc_ref(raw, tactic);
            let smt = Self::around(Z3_mk_solver_from_tactic(raw, tactic), context, budget);
            Z3_tactic_dec_ref(raw, tactic);
            smt
        };
        smt.configure(&[
            (c"unsat_core", Setting::Flag(true)),
            (c"shuffle_vars", Setting::Flag(seed > 0)),
            (c"seed", Setting::Count(seed)),
        ]);
        smt
    }

    /// `None` if the effort runs out.
    fn try_literals(&mut self, literals: &[Term], effort: u32) -> Result<Option<Answer>, GaveUp> {
        let assumed = literals.iter().map(|literal| self.context.translate(literal)).collect();
        let answer = self.check_translated(assumed, Some(effort));
        self.budget.check()?;
        match answer {
            Err(GaveUp::Undecided) => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// Rationals below and above the value of `unknown` in the model.
    fn enclose(&mut self, unknown: &Term) -> Option<[Rational; 2]> {
        let unknown = self.context.translate(unknown);
        let value = self.value_of(&unknown)?;
        let raw = self.context.raw;
        // Safety: `value` is kept alive by its wrapper.
        if !unsafe { Z3_is_algebraic_number(raw, value.get_z3_ast()) } {
            let exact = self.context.rational(&value)?;
            return Some([exact.clone(), exact]);
        }
        let [below, above]: [Dynamic; 2] = [Z3_get_algebraic_number_lower, Z3_get_algebraic_number_upper]
            // Safety: `value` is an algebraic number, as both functions require.
            .map(|bound| self.context.own(unsafe { bound(raw, value.get_z3_ast(), PLACES) }));
        Some([self.context.rational(&below)?, self.context.rational(&above)?])
    }
}
