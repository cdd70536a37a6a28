//! Decides a conjunction of polynomial comparisons, showing nlsat as little of it as will do.
//!
//! Once some factors are fixed, the conjunction is linear. If it has no solution at the relaxed model's values, `pairs`
//! tries to refute it. Failing that, the literals to blame join a *hard* set. nlsat either refutes that set, or proposes
//! values for the factors that satisfy it, which are tried next. The set grows in each round, so this ends. Of nlsat,
//! only `unsat` is trusted: its values are mere proposals, and a solution comes from exact linear arithmetic.

use std::cmp::Reverse;

use itertools::Itertools;
use tracing::debug;

use super::conjunction::{Conjunction, position};
use super::pairs::{Pairs, Refutation};
use crate::base::budget::{Budget, GaveUp};
use crate::logic::{Constraint, Evaluator, Linear, Op, Rational, Sort, Term};
use crate::solver::backend::Backend;
use crate::solver::smt::{RealAnswer, solve_over_reals};

pub(super) enum Finding {
    /// A value for each variable, and the variables that were fixed to make the literals linear.
    Solution {
        values: Vec<Rational>,
        fixed: Vec<usize>,
    },
    /// No numbers satisfy some of the literals together.
    Conflict(Refutation),
    Open,
}

/// A value for some of the variables, by position.
type Point = Vec<Option<Rational>>;

/// What the linear solver makes of the literals at a point.
enum Completion {
    /// A value for each variable.
    Found(Vec<Rational>),
    /// The positions of literals that cannot hold together there.
    Blocked(Vec<usize>),
}

pub(super) fn decide(conjunction: &Conjunction, effort: Option<u32>, budget: &Budget) -> Result<Finding, GaveUp> {
    let problem = Problem::new(conjunction, effort, budget);
    let mut hard: Vec<usize> = Vec::new();
    let mut proposals: Vec<Point> = vec![conjunction.values.iter().cloned().map(Some).collect()];
    loop {
        let known = hard.len();
        for proposal in proposals.iter().unique() {
            match problem.complete(proposal)? {
                Completion::Found(values) => return Ok(Finding::Solution { values, fixed: problem.fixed }),
                Completion::Blocked(blamed) => hard = hard.into_iter().chain(blamed).unique().collect(),
            }
        }
        // The hard set itself fails at values that were rounded.
        if hard.len() == known {
            return Ok(Finding::Open);
        }
        if known == 0 {
            let pairs = Pairs::new(&conjunction.literals, &problem.mentions, &problem.fixed);
            if let Some(refutation) = pairs.refute(|| problem.solver())? {
                return Ok(Finding::Conflict(refutation));
            }
        }
        problem.add_bounds(&mut hard);
        let variables = problem.variables_in(&hard);
        let unknowns = variables.iter().map(|&k| as_real(&conjunction.variable(k))).collect_vec();
        let literals = hard.iter().map(|&k| over_reals(&conjunction.literals[k])).collect_vec();
        debug!("nlsat gets {} comparisons in {} unknowns", literals.len(), unknowns.len());
        proposals = match solve_over_reals(&literals, &unknowns, effort, budget)? {
            RealAnswer::Unsat(core) => {
                let literals = core.into_iter().map(|k| hard[k]).collect();
                return Ok(Finding::Conflict(Refutation { literals, pairs: Vec::new() }));
            }
            RealAnswer::Between(enclosures) => problem.corners(&variables, &enclosures),
            RealAnswer::Undecided => return Ok(Finding::Open),
        };
    }
}

struct Problem<'a> {
    conjunction: &'a Conjunction,
    /// The variables of each literal.
    mentions: Vec<Vec<usize>>,
    /// Variables that leave each monomial at most one other factor.
    fixed: Vec<usize>,
    effort: Option<u32>,
    budget: &'a Budget,
}

impl<'a> Problem<'a> {
    fn new(conjunction: &'a Conjunction, effort: Option<u32>, budget: &'a Budget) -> Self {
        let variables = |literal: &Term| literal.collect(|part| part.as_symbol().is_some());
        let mentions = conjunction.literals.iter().map(|literal| variables(literal).iter().map(position).collect());
        Self { conjunction, mentions: mentions.collect(), fixed: factors_to_fix(conjunction), effort, budget }
    }

    fn solver(&self) -> Backend {
        let mut solver = Backend::new(Term::size(), self.budget);
        solver.effort = self.effort;
        solver
    }

    fn variables_in(&self, literals: &[usize]) -> Vec<usize> {
        literals.iter().flat_map(|&k| &self.mentions[k]).copied().unique().collect()
    }

    /// Adds the literals that speak of just one variable of the hard set. They cost nlsat little, and save rounds.
    fn add_bounds(&self, hard: &mut Vec<usize>) {
        let variables = self.variables_in(hard);
        for (literal, mentioned) in self.mentions.iter().enumerate() {
            if matches!(mentioned[..], [only] if variables.contains(&only)) && !hard.contains(&literal) {
                hard.push(literal);
            }
        }
    }

    /// The lowest and the highest corner of a box around nlsat's model, with whole numbers for the integers.
    fn corners(&self, variables: &[usize], enclosures: &[[Rational; 2]]) -> Vec<Point> {
        let mut low = vec![None; self.conjunction.cells.len()];
        let mut high = low.clone();
        for (&variable, [below, above]) in variables.iter().zip(enclosures) {
            let is_whole = self.conjunction.variable(variable).sort() == Sort::Int;
            low[variable] = Some(if is_whole { below.floor() } else { below.clone() });
            high[variable] = Some(if is_whole { above.ceil() } else { above.clone() });
        }
        vec![low, high]
    }

    /// Looks for a solution that agrees with `proposal` on the factors to fix.
    fn complete(&self, proposal: &Point) -> Result<Completion, GaveUp> {
        let first = self.solve_linear_part(proposal)?;
        match first {
            // The factors that the proposal leaves open take the values that suit the linear part.
            Completion::Found(values) if self.fixed.iter().any(|&k| proposal[k].is_none()) => {
                self.solve_linear_part(&values.into_iter().map(Some).collect())
            }
            _ => Ok(first),
        }
    }

    /// Solves those literals that are linear once the factors to fix have the values that `point` has for them.
    fn solve_linear_part(&self, point: &Point) -> Result<Completion, GaveUp> {
        let value_of = |variable: usize| point[variable].clone().filter(|_| self.fixed.contains(&variable));
        let mut positions = Vec::new();
        let mut linear = Vec::new();
        for (k, literal) in self.conjunction.literals.iter().enumerate() {
            let literal = literal.rewrite(&mut |part| value_of(part.as_symbol()?.id as usize).map(Term::number));
            if literal.is_false() {
                return Ok(Completion::Blocked(vec![k]));
            }
            if !literal.is_true() && !literal.has_product() {
                positions.push(k);
                linear.push(literal);
            }
        }
        let mut solver = self.solver();
        if !solver.check(&linear)?.is_sat() {
            return Ok(Completion::Blocked(solver.core().into_iter().map(|k| positions[k]).collect()));
        }
        let mut model = Evaluator::new(solver.valuation());
        let values =
            (0..point.len()).map(|k| value_of(k).unwrap_or_else(|| model.value(&self.conjunction.variable(k))));
        Ok(Completion::Found(values.collect()))
    }
}

/// Chosen greedily: the factor of the most monomials that are not yet linear. Ties go to the cell that was declared
/// first, which favours parameters.
fn factors_to_fix(conjunction: &Conjunction) -> Vec<usize> {
    let everything = Term::raw(Op::And, Sort::Bool, conjunction.literals.iter().cloned());
    let monomials = everything.collect(|part| *part.op() == Op::Product);
    let mut open = monomials.iter().map(|monomial| monomial.args().iter().map(position).collect_vec()).collect_vec();
    let mut fixed = Vec::new();
    loop {
        let counts = open.iter().flatten().copied().counts();
        let best = counts.into_iter().max_by_key(|&(factor, count)| (count, Reverse(&conjunction.cells[factor])));
        let Some((best, _)) = best else { return fixed };
        fixed.push(best);
        open.iter_mut().for_each(|factors| factors.retain(|&factor| factor != best));
        open.retain(|factors| factors.len() > 1);
    }
}

fn as_real(variable: &Term) -> Term {
    Term::raw(variable.op().clone(), Sort::Real, [])
}

/// `literal` with its integers read as reals. Whatever satisfied it still does.
fn over_reals(literal: &Term) -> Term {
    let Some(Constraint { expression, relation }) = Constraint::of(literal) else { return literal.clone() };
    let polynomial = expression.to_term().rewrite(&mut |part| part.as_symbol().map(|_| as_real(part)));
    Linear::of(&polynomial).compare(relation)
}
