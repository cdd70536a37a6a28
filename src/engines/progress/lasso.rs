//! The search for a run that ends in a loop: Biere et al., "Symbolic Model Checking without BDDs" (1999), with drift.
//!
//! It unrolls the observed model, and asks for a last state that matches an earlier one in which a wait is pending. An
//! endless delay is a loop with no transition. Numbers need not match, provided that their drift takes no comparison on
//! the way towards its boundary. That is only a guess: the interpreter decides whether a loop repeats.

use itertools::Itertools;

use crate::base::budget::{Budget, GaveUp};
use crate::engines::bmc::Unrolling;
use crate::interpreter::Run;
use crate::kernel::progress::running;
use crate::kernel::semantics::{Choice, Semantics};
use crate::logic::{Constraint, Linear, Op, Relation, Sort, Term};
use crate::model::{Observer, VariableId, value_after};

/// A run whose moves from `from` on may repeat for ever.
pub struct Lasso {
    pub run: Run,
    pub from: usize,
}

/// A comparison that a loop may rely on, in a state in which `matters` holds.
struct Reliance {
    matters: Term,
    comparison: Constraint,
    /// It is part of a guard, so it is not asked of the last frame.
    is_guard: bool,
}

/// The lassos of one instance, a length at a time.
pub struct LassoSearch<'s> {
    semantics: &'s Semantics<'s>,
    unrolling: Unrolling<'s>,
    waited: Term,
    is_pending: Term,
    /// Each cell of the model's own state, with the formula that says that the next transition writes it.
    cells: Vec<(Term, Term)>,
    reliances: Vec<Reliance>,
}

fn is_number(term: &Term) -> bool {
    matches!(term.sort(), Sort::Int | Sort::Real)
}

impl<'s> LassoSearch<'s> {
    /// `semantics` is that of a model with `observer`. Each query gets this much `effort`.
    pub fn new(
        semantics: &'s Semantics<'s>,
        observer: Observer,
        n: usize,
        effort: Option<u32>,
        budget: &Budget,
    ) -> Result<Self, GaveUp> {
        let model = semantics.model;
        let mut unrolling = Unrolling::new(semantics, n, model.is_symmetric(), budget)?;
        unrolling.query.solver.limit_effort(effort);
        let choice = Choice::among(semantics, &semantics.transitions, n)?;
        let waited = model.variables[observer.waited].read([]);
        let is_flag = |cell: &Term| cell.as_symbol().is_some_and(|read| read.id as VariableId == observer.pending);
        let (flags, own): (Vec<Term>, Vec<Term>) = semantics.cells(n).filter(|it| *it != waited).partition(is_flag);
        let with_writers = |cell: Term| {
            let writers = choice.steps.iter().positions(|step| value_after(&step.updates, &cell) != cell);
            let is_written = Term::any(writers.map(|position| choice.selects(position)));
            (cell, is_written)
        };

        let mut demands = semantics.legal.iter().cloned().chain([running(model)]).map(|it| (it, false)).collect_vec();
        for (position, step) in choice.steps.iter().enumerate() {
            demands.extend(step.guard.conjuncts().iter().map(|guard| (choice.selects(position).implies(guard), true)));
        }
        let mut reliances = Vec::new();
        for (demand, is_guard) in demands.iter().filter(|(demand, _)| demand.has_numeric_read()) {
            let clauses = unrolling.query.ground(demand)?.conjuncts();
            reliances.extend(clauses.iter().flat_map(|clause| reliances_of(clause, *is_guard)));
        }
        let cells = own.into_iter().map(with_writers).collect();
        Ok(Self { semantics, unrolling, waited, is_pending: Term::any(flags), cells, reliances })
    }

    /// The number of transitions in the runs that it asks about, that of the observer included.
    pub fn depth(&self) -> usize {
        self.unrolling.depth as usize
    }

    pub fn deepen(&mut self) -> Result<(), GaveUp> {
        self.unrolling.deepen()
    }

    /// What `confirm` makes of the first lasso of the present length that it accepts.
    pub fn find<T>(&mut self, confirm: impl Fn(Lasso) -> Option<T>) -> Result<Option<T>, GaveUp> {
        let has_counters = self.cells.iter().any(|(cell, is_written)| self.is_counter(cell) && !is_written.is_false());
        // A drifting counter is the likelier to be refused, and must not hide a loop that needs none.
        for counters_drift in [false].into_iter().chain(has_counters.then_some(true)) {
            let depth = self.unrolling.depth;
            let closures: Vec<Term> = (1..=depth).map(|start| self.closes(start, counters_drift)).try_collect()?;
            if !self.unrolling.query.is_sat(&[Term::any(closures.iter().cloned())])? {
                continue;
            }
            let shortest = closures.iter().rposition(|closure| self.unrolling.query.solver.model().holds(closure));
            let shortest = shortest.ok_or_else(|| GaveUp::Internal("a model closes no loop".to_owned()))?;
            let run = self.unrolling.run(&closures[shortest..=shortest], None)?;
            let from = (shortest + 1) * (self.semantics.delays.len() + 1);
            if let Some(confirmed) = confirm(Lasso { run, from }) {
                return Ok(Some(confirmed));
            }
        }
        Ok(None)
    }

    /// Whether `cell` is a number that only transitions change.
    fn is_counter(&self, cell: &Term) -> bool {
        is_number(cell) && !self.semantics.model.reads_continuous(cell)
    }

    /// That the end of the run leads back to the state after `start` transitions.
    fn closes(&mut self, start: u32, counters_drift: bool) -> Result<Term, GaveUp> {
        let semantics = self.semantics;
        let depth = self.unrolling.depth;
        let at_start = |term: &Term| semantics.shifted(term, start);
        let in_some_frame = |term: &Term, end: u32| Term::any((start..end).map(|it| semantics.shifted(term, it)));

        let takes_time = at_start(&self.waited).less(&self.unrolling.at_end(&self.waited)?);
        let mut conditions = vec![at_start(&self.is_pending), takes_time];
        for (cell, is_written) in &self.cells {
            let returns = self.unrolling.at_end(cell)?.equals(&at_start(cell));
            if semantics.model.reads_continuous(cell) {
                conditions.push(in_some_frame(is_written, depth).implies(&returns));
            } else if !(counters_drift && self.is_counter(cell)) {
                conditions.push(returns);
            }
        }
        for Reliance { matters, comparison, is_guard } in &self.reliances {
            let of_state = |(term, _): &(Term, _)| !term.contains(|part| semantics.is_input(part));
            let terms = comparison.expression.terms.iter().filter(|it| of_state(it)).cloned().collect();
            let value = Linear { terms, ..comparison.expression.clone() }.to_term();
            let drift = self.unrolling.at_end(&value)?.minus(&at_start(&value));
            let is_harmless = never_falsifies(&at_start(&value), &drift, comparison.relation);
            let end = if *is_guard { depth } else { depth + 1 };
            conditions.push(in_some_frame(matters, end).implies(&is_harmless));
        }
        Ok(Term::all(conditions))
    }
}

/// The comparisons in a ground `clause`. They matter where its other cases are false.
fn reliances_of(clause: &Term, is_guard: bool) -> Vec<Reliance> {
    let cases = if *clause.op() == Op::Or { clause.args() } else { std::slice::from_ref(clause) };
    let matters = Term::any(cases.iter().filter(|case| !case.has_numeric_read()).cloned()).not();
    let comparisons = clause.literals(&Term::has_numeric_read).into_iter().filter_map(|it| Constraint::of(&it));
    comparisons.map(|comparison| Reliance { matters: matters.clone(), comparison, is_guard }).collect()
}

/// That `value relation 0`, if it is true, stays so however often `drift` is added.
fn never_falsifies(value: &Term, drift: &Term, relation: Relation) -> Term {
    let zero = Term::int(0);
    let rises_away = zero.less(value).and(&zero.less(drift));
    match relation {
        Relation::Le | Relation::Lt => drift.at_most(&zero).or(&rises_away),
        Relation::Eq | Relation::Ne => {
            Term::any([drift.equals(&zero), rises_away, value.less(&zero).and(&drift.less(&zero))])
        }
    }
}
