//! The state equation of a net, strengthened by traps: what every reachable marking satisfies.

use itertools::Itertools;

use super::net::{Net, Site};
use crate::base::budget::{Budget, GaveUp};
use crate::logic::{Frame, Linear, Rational, Relation, Sort, Symbol, Term};
use crate::model::family::{Comparison, Query};
use crate::solver::{Population, Solver};

/// The solver's steps for one question.
const EFFORT: u32 = 2_000_000;
const MOST_TRAPS: usize = 64;

pub struct Equation<'a> {
    net: &'a Net,
    solver: Solver,
    /// The tokens on each place.
    tokens: Vec<Term>,
    pub has_traps: bool,
}

impl<'a> Equation<'a> {
    pub fn new(net: &'a Net, budget: &Budget) -> Self {
        let mut solver = Solver::new(Population::Any, budget);
        solver.limit_effort(Some(EFFORT));
        let mut unknowns = (0..).map(|id| Term::read(Symbol { id, frame: Frame::NOW }, Sort::Int, []));
        let tokens = unknowns.by_ref().take(net.places.len()).collect_vec();
        let firings = unknowns.take(net.transitions.len()).collect_vec();
        let mut balances = tokens.iter().map(|tokens| vec![(tokens, -1)]).collect_vec();
        for (transition, firings) in net.transitions.keys().zip(&firings) {
            transition.take.iter().for_each(|&place| balances[place].push((firings, -1)));
            transition.put.iter().for_each(|&place| balances[place].push((firings, 1)));
        }
        for unknown in tokens.iter().chain(&firings) {
            solver.assert(&Term::int(0).at_most(unknown));
        }
        for (place, balance) in balances.into_iter().enumerate() {
            solver.assert(&linear(balance, (place == Net::START).into()).compare(Relation::Eq));
        }
        Self { net, solver, tokens, has_traps: false }
    }

    /// Whether no reachable marking of a whole instance is bad. `false` proves nothing.
    pub fn excludes(&mut self, query: &Query) -> Result<bool, GaveUp> {
        let holds = |sum: &Comparison| self.at_least(self.net.counted(sum), sum.at_least);
        let bad = Term::any(query.bad.iter().map(|conjunction| Term::all(conjunction.iter().map(holds))));
        let parts = self.net.places.iter().positions(|site| matches!(site, Site::Part { .. }));
        let question = [bad, self.at_least(parts, 1).not()];
        for _ in 0..=MOST_TRAPS {
            match self.is_satisfiable(&question)? {
                Some(false) => return Ok(true),
                Some(true) if self.add_trap() => {}
                _ => break,
            }
        }
        Ok(false)
    }

    /// Whether some reachable marking might have at least these tokens.
    pub fn may_cover(&mut self, marking: &[u32]) -> Result<bool, GaveUp> {
        let marked = marking.iter().enumerate().filter(|(_, tokens)| **tokens > 0);
        let question = marked.map(|(place, &tokens)| self.at_least([place], tokens)).collect_vec();
        Ok(self.is_satisfiable(&question)? != Some(false))
    }

    fn is_satisfiable(&mut self, question: &[Term]) -> Result<Option<bool>, GaveUp> {
        match self.solver.check(question) {
            Ok(answer) => Ok(Some(answer.is_sat())),
            Err(GaveUp::Undecided) => Ok(None),
            Err(stop) => Err(stop),
        }
    }

    fn at_least(&self, places: impl IntoIterator<Item = usize>, tokens: u32) -> Term {
        linear(places.into_iter().map(|place| (&self.tokens[place], -1)).collect(), tokens.into()).compare(Relation::Le)
    }

    /// Rules out the last solution if it leaves empty a trap that is marked at the start.
    fn add_trap(&mut self) -> bool {
        let mut model = self.solver.model();
        let mut trap = self.tokens.iter().map(|tokens| model.value(tokens).is_zero()).collect_vec();
        let mut shrunk = true;
        while shrunk {
            shrunk = false;
            for transition in self.net.transitions.keys().rev() {
                if !transition.put.iter().any(|&place| trap[place]) {
                    transition.take.iter().for_each(|&place| shrunk |= std::mem::take(&mut trap[place]));
                }
            }
        }
        if trap[Net::START] {
            self.solver.assert(&self.at_least(trap.iter().positions(|&inside| inside), 1));
            self.has_traps = true;
        }
        trap[Net::START]
    }
}

/// Adds up summands, among which an unknown may occur several times.
fn linear(summands: Vec<(&Term, i64)>, constant: i64) -> Linear {
    let merged =
        summands.into_iter().sorted().coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 + b.1)) } else { Err((a, b)) });
    let terms = merged.filter(|(_, factor)| *factor != 0).map(|(term, factor)| (term.clone(), Rational::from(factor)));
    Linear { terms: terms.collect(), constant: constant.into() }
}
