//! The state equation of a net, strengthened by traps.
//!
//! If each transition t has fired x(t) times, in any order, the marking is m = m0 + C x, where C says what each
//! transition adds to each place. A *trap* is a set of places into which every transition that takes from it also puts.
//! Once marked, it stays marked.
//!
//! Invariant: every reachable marking, with its counts of firings, satisfies all that the solver holds. So no reachable
//! marking satisfies a question that has no solution. A solution need not be reachable.
//!
//! Both facts are standard in the theory of Petri nets, and no part of the talk.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::net::{Net, Site};
use crate::base::budget::{Budget, GaveUp};
use crate::logic::{Frame, Linear, Rational, Relation, Sort, Symbol, Term};
use crate::model::family::{Comparison, Query};
use crate::solver::{Population, Solver};

/// The solver's steps for one question.
const EFFORT: u32 = 2_000_000;
/// Traps that are added for one query, before it is left to backward coverability.
const MOST_TRAPS: usize = 64;

/// A solver that holds the state equation of one net, over the natural numbers, and the traps found so far.
pub struct Equation<'a> {
    net: &'a Net,
    solver: Solver,
    /// The tokens on each place.
    tokens: Vec<Term>,
    pub has_traps: bool,
}

/// What the solver says of a question. Only `Impossible` proves anything.
#[derive(PartialEq, Eq)]
enum Solution {
    Found,
    Impossible,
    Undecided,
}

impl<'a> Equation<'a> {
    pub fn new(net: &'a Net, budget: &Budget) -> Self {
        let mut solver = Solver::new(Population::Any, budget);
        solver.limit_effort(Some(EFFORT));
        let mut unknowns = (0..).map(|id| Term::read(Symbol { id, frame: Frame::NOW }, Sort::Int, []));
        let tokens = unknowns.by_ref().take(net.places.len()).collect_vec();
        let firings = unknowns.take(net.transitions.len()).collect_vec();
        for unknown in tokens.iter().chain(&firings) {
            solver.assert(&Term::int(0).at_most(unknown));
        }

        // For each place: m0 + C x - m = 0.
        let mut balances = tokens.iter().map(|tokens| vec![(tokens, -1)]).collect_vec();
        for (transition, firings) in net.transitions.keys().zip(&firings) {
            for &place in &transition.take {
                balances[place].push((firings, -1));
            }
            for &place in &transition.put {
                balances[place].push((firings, 1));
            }
        }
        for (place, balance) in balances.into_iter().enumerate() {
            let initial_tokens = i64::from(place == Net::START);
            solver.assert(&linear(balance, initial_tokens).compare(Relation::Eq));
        }
        Self { net, solver, tokens, has_traps: false }
    }

    /// Whether no reachable marking of a whole instance is bad. `false` proves nothing.
    pub fn excludes(&mut self, query: &Query) -> Result<bool, GaveUp> {
        let holds = |sum: &Comparison| self.at_least(self.net.counted(sum), sum.at_least);
        let bad = Term::any(query.bad.iter().map(|conjunction| Term::all(conjunction.iter().map(holds))));
        let parts = self.net.places.iter().positions(|site| matches!(site, Site::Part { .. }));
        let is_fully_derived = self.at_least(parts, 1).not();
        let question = [bad, is_fully_derived];
        for _ in 0..=MOST_TRAPS {
            match self.solve(&question)? {
                Solution::Impossible => return Ok(true),
                Solution::Undecided => break,
                Solution::Found => {
                    let Some(trap) = self.violated_trap() else { break };
                    self.solver.assert(&self.at_least(trap, 1));
                    self.has_traps = true;
                }
            }
        }
        Ok(false)
    }

    /// Whether some reachable marking might have at least these tokens.
    pub fn may_cover(&mut self, marking: &[u32]) -> Result<bool, GaveUp> {
        let marked = marking.iter().enumerate().filter(|(_, tokens)| **tokens > 0);
        let question = marked.map(|(place, &tokens)| self.at_least([place], tokens)).collect_vec();
        Ok(self.solve(&question)? != Solution::Impossible)
    }

    fn solve(&mut self, question: &[Term]) -> Result<Solution, GaveUp> {
        match self.solver.check(question) {
            Ok(answer) if answer.is_sat() => Ok(Solution::Found),
            Ok(_) => Ok(Solution::Impossible),
            Err(GaveUp::Undecided) => Ok(Solution::Undecided),
            Err(stop) => Err(stop),
        }
    }

    /// That `places` together hold at least so many tokens, as `tokens - sum <= 0`.
    fn at_least(&self, places: impl IntoIterator<Item = usize>, tokens: u32) -> Term {
        let summands = places.into_iter().map(|place| (&self.tokens[place], -1)).collect();
        linear(summands, tokens.into()).compare(Relation::Le)
    }

    /// A trap that is marked at the start and empty in the last solution, which is then not reachable.
    ///
    /// It finds the greatest trap among the empty places: a transition that puts nothing into the set must take nothing
    /// from it, so its inputs leave the set, until none is left to go.
    fn violated_trap(&mut self) -> Option<Vec<usize>> {
        let mut model = self.solver.model();
        let mut is_inside = self.tokens.iter().map(|tokens| model.value(tokens).is_zero()).collect_vec();
        let mut has_shrunk = true;
        while has_shrunk {
            has_shrunk = false;
            for transition in self.net.transitions.keys().rev() {
                if transition.put.iter().any(|&place| is_inside[place]) {
                    continue;
                }
                for &place in &transition.take {
                    has_shrunk |= is_inside[place];
                    is_inside[place] = false;
                }
            }
        }
        is_inside[Net::START].then(|| is_inside.iter().positions(|&inside| inside).collect())
    }
}

/// Adds up unknowns with their factors, and a constant. An unknown may occur several times.
fn linear(summands: Vec<(&Term, i64)>, constant: i64) -> Linear {
    let mut factors: BTreeMap<&Term, i64> = BTreeMap::new();
    for (unknown, factor) in summands {
        *factors.entry(unknown).or_default() += factor;
    }
    factors.retain(|_, factor| *factor != 0);
    let terms = factors.into_iter().map(|(unknown, factor)| (unknown.clone(), Rational::from(factor)));
    Linear { terms: terms.collect(), constant: constant.into() }
}
