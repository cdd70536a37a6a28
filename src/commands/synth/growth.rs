//! A response time that grows with N.
//!
//! Each size moves the border further, so ruling out what runs show would never end. Instead a line is laid through the
//! borders of the two greatest sizes, proved for every N, and then held against one more size.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::freed::Attempt;
use super::refine::{MAX_RUNS, Refinement, Stop};
use super::space::Space;
use crate::base::budget::{Budget, GaveUp};
use crate::logic::{Constraint, Linear, Rational, Term};

/// Lines that are proved, and then found not to be the least.
const MAX_LINES: usize = 3;

/// For each size, the values that surely have a run of that size.
#[derive(Default)]
pub struct UnsafeBySize(BTreeMap<usize, Term>);

fn has_size(n: usize) -> Term {
    Term::size().equals(&Term::id(n))
}

impl UnsafeBySize {
    pub fn add(&mut self, n: usize, values: &Term) {
        let known = self.at(n).or(values);
        self.0.insert(n, known);
    }

    pub fn at(&self, n: usize) -> Term {
        self.0.get(&n).cloned().unwrap_or(Term::truth(false))
    }

    pub fn formula(&self) -> Term {
        Term::any(self.0.iter().map(|(&n, values)| has_size(n).and(values)))
    }

    /// What is unsafe for each N, if `subject` has one lower bound for each of the two greatest sizes, and it goes on so.
    fn line(&self, subject: &Term, space: &mut Space) -> Result<Option<Term>, GaveUp> {
        let Some(((&high, of_high), (&low, of_low))) = self.0.iter().rev().next_tuple() else { return Ok(None) };
        let Some((at_low, at_high)) = border(of_low, subject, space)?.zip(border(of_high, subject, space)?) else {
            return Ok(None);
        };
        let rise = at_high.expression.to_term().minus(&at_low.expression.to_term());
        let slope = rise.times(&(&Rational::ONE / &((high - low) as i64).into()));
        let further = Term::size().minus(&Term::int(high as i64));
        let expression = at_high.expression.to_term().plus(&slope.multiplied_by(&further));
        Ok(Some(Linear::of(&expression).compare(at_high.relation)))
    }
}

/// `values` as `subject - bound < 0` or `<= 0`, if they are just that.
fn border(values: &Term, subject: &Term, space: &mut Space) -> Result<Option<Constraint>, GaveUp> {
    let [only] = &space.cover(values)?[..] else { return Ok(None) };
    Ok(Constraint::of(only).and_then(|Constraint { expression, relation }| {
        let coefficient = expression.coefficient(subject).filter(|it| it.sign().is_gt())?;
        Some(Constraint { expression: expression.scaled(&(&Rational::ONE / coefficient)), relation })
    }))
}

impl Refinement<'_> {
    /// Whether a condition has been proved by following the runs so far to greater sizes.
    pub fn extrapolate(&mut self, budget: &Budget) -> Result<bool, Stop> {
        let Some(subject) = self.freed.response_time.clone() else { return Ok(false) };
        let mut lines = 0;
        while lines < MAX_LINES && self.result.runs.len() < MAX_RUNS {
            let Some(below) = self.by_size.line(&subject, &mut self.space)? else { break };
            // A small size may lie above the line.
            let mut safe = below.not();
            if !self.space.excludes(&[safe.clone(), self.by_size.formula()])? {
                safe = safe.and(&self.by_size.formula().not());
            }
            let condition = self.space.written(&safe)?;
            self.budget.report(|| format!("trying `{condition}`"));
            match self.freed.attempt(&condition, budget)? {
                Attempt::Broken(run) => self.learn_from(*run, budget)?,
                Attempt::Empty(_) | Attempt::Open(_) => break,
                Attempt::Proved { lemmas, sizes } => {
                    lines += 1;
                    let first = sizes.as_ref().map_or(1, |sizes| sizes.least);
                    self.accept(safe, condition, lemmas, sizes)?;
                    if !self.safe.has_size() || self.is_least_from(first, budget)? {
                        break;
                    }
                }
            }
        }
        Ok(lines > 0)
    }

    /// Whether all values outside the condition have a run, for one size more than the runs have had.
    ///
    /// It looks at the sizes from `first` on too, and says in the result for which the condition is exact.
    fn is_least_from(&mut self, first: usize, budget: &Budget) -> Result<bool, Stop> {
        let next = self.by_size.0.keys().max().map_or(first, |greatest| greatest + 1);
        let mut exact_for = Vec::new();
        let mut is_least = false;
        self.result.reason = Some("smaller bounds may do for some N".to_owned());
        for n in first..=next {
            is_least = self.has_runs_for_all_unsafe(n, budget)?;
            exact_for.extend(is_least.then_some(n));
            if !exact_for.is_empty() {
                let sizes = exact_for.iter().format(", ");
                self.result.reason =
                    Some(format!("it is the least bound for N = {sizes}, and may not be for other sizes"));
            }
        }
        self.result.known_unsafe = self.space.written(&self.by_size.formula())?;
        self.result.exact = self.space.excludes(&[self.safe.not(), self.by_size.formula().not()])?;
        Ok(is_least)
    }

    fn has_runs_for_all_unsafe(&mut self, n: usize, budget: &Budget) -> Result<bool, Stop> {
        self.by_size.add(n, &Term::truth(false));
        while self.result.runs.len() < MAX_RUNS {
            let in_doubt = Term::all([has_size(n), self.safe.not(), self.by_size.at(n).not()]);
            if self.space.excludes(std::slice::from_ref(&in_doubt))? {
                return Ok(true);
            }
            let values = self.space.written(&in_doubt.replace(&Term::size(), &Term::id(n)))?;
            match self.freed.attempt(&format!("N = {n} and ({values})"), budget)? {
                Attempt::Broken(run) => self.learn_from(*run, budget)?,
                Attempt::Empty(_) => return Ok(true),
                Attempt::Proved { .. } | Attempt::Open(_) => break,
            }
        }
        Ok(false)
    }
}
