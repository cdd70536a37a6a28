//! The SAT library, with gates and limits.

use std::cell::Cell;

use batsat::{Callbacks, Lit, SolverInterface, SolverOpts, lbool};

use super::differences::Differences;
use crate::base::budget::Budget;
use crate::solver::Answer;

/// Decisions between two looks at the clock.
const CLOCK_INTERVAL: u64 = 1024;

/// What the library asks, before each decision, whether to stop.
struct Limits {
    budget: Budget,
    steps: Cell<u64>,
    last_step: u64,
}

impl Callbacks for Limits {
    fn stop(&self) -> bool {
        let steps = self.steps.get();
        let stop = steps >= self.last_step || (steps.is_multiple_of(CLOCK_INTERVAL) && self.budget.check().is_err());
        self.steps.set(steps + u64::from(!stop));
        stop
    }
}

pub(super) struct Clauses {
    solver: batsat::Solver<Limits>,
    pub differences: Differences,
    /// A literal that is always true.
    truth: Lit,
    buffer: Vec<Lit>,
}

impl Clauses {
    pub fn new(budget: &Budget) -> Self {
        let limits = Limits { budget: budget.clone(), steps: Cell::new(0), last_step: u64::MAX };
        let mut solver = batsat::Solver::new(SolverOpts::default(), limits);
        let truth = Lit::new(solver.new_var_default(), true);
        // The library reserves 4 MB for clauses, which costs a small query more than solving it does. It gives them back
        // when it collects garbage, so it is given some.
        let spare = Lit::new(solver.new_var(lbool::UNDEF, false), true);
        solver.add_clause_reuse(&mut vec![truth, spare]);
        solver.add_clause_reuse(&mut vec![truth]);
        solver.simplify();
        Self { solver, differences: Differences::new(), truth, buffer: Vec::new() }
    }

    pub fn constant(&self, truth: bool) -> Lit {
        self.truth ^ !truth
    }

    pub fn variable(&mut self) -> Lit {
        Lit::new(self.solver.new_var_default(), true)
    }

    pub fn add(&mut self, clause: impl IntoIterator<Item = Lit>) {
        self.buffer.clear();
        self.buffer.extend(clause);
        self.solver.add_clause_reuse(&mut self.buffer);
    }

    /// A literal that is true just when all `inputs` are.
    pub fn and(&mut self, inputs: &[Lit]) -> Lit {
        let output = self.variable();
        inputs.iter().for_each(|&input| self.add([!output, input]));
        self.add(inputs.iter().map(|&input| !input).chain([output]));
        output
    }

    pub fn ite(&mut self, condition: Lit, then: Lit, otherwise: Lit) -> Lit {
        if then == otherwise {
            return then;
        }
        let output = self.variable();
        for (taken, branch) in [(condition, then), (!condition, otherwise)] {
            self.add([!taken, !branch, output]);
            self.add([!taken, branch, !output]);
        }
        // These two follow from the others, and let the output propagate before the condition is known.
        self.add([!then, !otherwise, output]);
        self.add([then, otherwise, !output]);
        output
    }

    /// Sets how many decisions the following calls to `solve` may make in all.
    pub fn allow(&mut self, effort: Option<u32>) {
        let limits = self.solver.cb_mut();
        limits.last_step = effort.map_or(u64::MAX, |effort| limits.steps.get() + u64::from(effort));
    }

    pub fn has_used_its_allowance(&self) -> bool {
        let limits = self.solver.cb();
        limits.steps.get() >= limits.last_step
    }

    /// `None` if it was stopped.
    pub fn solve(&mut self, assumptions: &[Lit]) -> Option<Answer> {
        self.differences.restart();
        match self.solver.solve_limited_th(&mut self.differences, assumptions) {
            result if result == lbool::TRUE => Some(Answer::Sat),
            result if result == lbool::FALSE => Some(Answer::Unsat),
            _ => None,
        }
    }

    pub fn holds(&self, literal: Lit) -> bool {
        self.solver.value_lit(literal) == lbool::TRUE
    }

    pub fn in_core(&self, assumption: Lit) -> bool {
        self.solver.unsat_core_contains_var(assumption.var())
    }
}
